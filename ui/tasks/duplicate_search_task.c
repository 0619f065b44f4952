#include "ui/tasks/duplicate_search_task.h"

#include <stdlib.h>

#include "query/duplicates/exact_matches.h"
#include "query/keepers/keepers.h"
#include "ui/widgets/column_ranking.h"

enum {
    SAMPLED_GROUPS_MAX = 24
};

/* Sets `search->summary_columns`, ranked by their cells in the first SAMPLED_GROUPS_MAX groups. */
static bool set_summary_columns(struct duplicate_search_task *search, struct run *run,
                                struct error *error)
{
    struct text_list columns = search->result.columns;
    struct delivery_row rows[SAMPLED_GROUPS_MAX];
    size_t row_count = 0;
    for (; row_count < SAMPLED_GROUPS_MAX && row_count < search->result.groups.count; row_count++) {
        const struct near_duplicate_row *row = search->result.groups.items[row_count].rows;
        rows[row_count] = (struct delivery_row){row->delivery, row->location};
    }
    struct duplicate_comparison sample = {};
    bool ok = duplicate_comparison_read(run, rows, row_count, &sample, error);
    const struct row_schema *schema = run_rows_get_schema(run->rows);
    struct column_sample *samples =
        arena_calloc(&search->arena, columns.count + 1, sizeof *samples);
    size_t count = 0;
    for (size_t i = 0; ok && i < columns.count + (search->request.date_column != nullptr); i++) {
        const char *name = i < columns.count ? columns.items[i] : search->request.date_column;
        size_t output = row_schema_find_output(schema, name);
        if (output == NONE || (i == columns.count && text_list_contains(columns, name)))
            continue;
        samples[count] = (struct column_sample){.name = name, .type = schema->outputs[output].type};
        for (size_t row = 0; row < row_count; row++)
            column_sample_add_cell(&samples[count],
                                   sample.cells[row * sample.column_count + output], false);
        count++;
    }
    uint32_t *order = column_ranking_sort(samples, count);
    const char **names = arena_calloc(&search->arena, count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = samples[order[i]].name;
    search->summary_columns = (struct text_list){names, count};
    free(order);
    duplicate_comparison_free(&sample);
    return ok;
}

static bool run_search_task(struct task *task, struct worker_context *context, struct error *error)
{
    struct duplicate_search_task *search = (struct duplicate_search_task *)task;
    struct near_duplicates *result = &search->result;
    near_duplicates_free(result);
    if (!(search->kind == SEARCH_EXACT_MATCHES
              ? exact_matches_find(context->run, search->request.exact, &context->progress, result,
                                   error)
              : near_duplicates_find(context->run, &search->request, &context->progress, result,
                                     error)))
        return false;
    LIST_EACH(group, result->groups) {
        duplicate_totals_add_group(&search->totals, group);
    }
    return set_summary_columns(search, context->run, error);
}

static void free_search_task(struct task *task)
{
    struct duplicate_search_task *search = (struct duplicate_search_task *)task;
    near_duplicates_free(&search->result);
    currency_sums_free(&search->totals.repeat_amounts);
    arena_free(&search->arena);
    free(search);
}

struct duplicate_search_task *
duplicate_search_task_new(struct session *session, enum duplicate_search_kind kind,
                          const struct near_duplicate_request *request)
{
    struct duplicate_search_task *search = mem_calloc(1, sizeof *search);
    session_init_task(session, &search->task, run_search_task, free_search_task);
    search->kind = kind;
    search->request = *request;
    search->request.columns = text_list_copy(&search->arena, request->columns);
    search->request.exact = text_list_copy(&search->arena, request->exact);
    search->request.date_column = arena_strdup_or_null(&search->arena, request->date_column);
    return search;
}

void duplicate_totals_add_group(struct duplicate_totals *totals,
                                const struct near_duplicate_group *group)
{
    totals->group_count++;
    totals->repeat_count += group->row_count - 1;
    currency_sums_add_amounts(&totals->repeat_amounts, group->amounts, group->amount_count);
}

void duplicate_totals_describe(struct buf *out, const struct duplicate_totals *totals)
{
    const struct currency_sums *amounts = &totals->repeat_amounts;
    buf_add_count_and_noun(out, totals->group_count, "group");
    buf_add_cstr(out, ", with ");
    buf_add_count_and_noun(out, totals->repeat_count, "repeated row");
    if (!amounts->list.count)
        return;
    buf_add_cstr(out, " worth ");
    currency_sums_print(out, amounts->list.items, amounts->list.count, false);
}
