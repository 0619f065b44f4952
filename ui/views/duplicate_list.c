#include "ui/views/duplicate_list.h"

#include <stdlib.h>

#include "base/unicode.h"
#include "dedupe/answers.h"
#include "query/rows/query_reader.h"

void duplicate_list_update_answers(struct duplicate_list *list)
{
    struct session *session = list->session;
    if (list->answers && list->revision == session->revision)
        return;
    struct arena *arena = &list->answer_arena;
    struct id_list applied = session->run->sources.decisions;
    struct error error;
    if (list->answers)
        answer_index_free(list->answers);
    arena_reset(arena);
    int64_t *ids = arena_calloc(arena, applied.count + session->pending.count + 1, sizeof *ids);
    size_t count = 0;
    LIST_EACH(id, applied)
        ids[count++] = *id;
    LIST_EACH(decision, session->pending)
        ids[count++] = decision->id;
    session_check_result(session,
                         run_job_set_answers(&list->answer_job, session->workspace,
                                             (struct id_list){ids, count}, arena, &error),
                         &error);
    list->answers = answer_index_new(&list->answer_job);
    list->revision = session->revision;
}

const struct row_decision *duplicate_list_find_answer(const struct duplicate_list *list,
                                                      size_t index)
{
    const struct near_duplicate_group *group = duplicate_list_get_group(list, index);
    size_t answer = NONE;
    for (size_t i = 1; i < group->row_count && (i == 1 || answer != NONE); i++)
        answer = answer_index_find_pair(list->answers, group->rows[0].fingerprint,
                                        group->rows[i].fingerprint);
    return answer == NONE ? nullptr : &list->answer_job.answers[answer];
}

bool duplicate_list_is_group_open(const struct duplicate_list *list, size_t index)
{
    return !duplicate_list_find_answer(list, index) && !selection_contains(&list->skipped, index);
}

/* Returns the row at `source` and sets `*schema`, or returns null if the row has no cells. */
static const struct row *read_row(struct session *session, const struct near_duplicate_row *source,
                                  const struct row_schema **schema)
{
    struct error error;
    struct run *run = delivery_rows_get_run(session->run, source->delivery, &error);
    const struct row *row = run ? run_rows_read(run->rows, source->location, &error) : nullptr;
    if (!session_check_result(session, row != nullptr, &error) || !row || !row->has_values)
        return nullptr;
    *schema = run_rows_get_schema(run->rows);
    return row;
}

void duplicate_list_add_summary(struct buf *out, const struct duplicate_list *list,
                                const struct near_duplicate_group *group)
{
    const struct row_schema *schema = nullptr;
    const struct row *row = read_row(list->session, group->rows, &schema);
    for (size_t i = 0; row && i < list->search->summary_columns.count; i++) {
        size_t output = row_schema_find_output(schema, list->search->summary_columns.items[i]);
        if (output == NONE || !row->outputs[output].len)
            continue;
        buf_add_cstr(out, out->len ? ", " : "");
        query_format_value(out, schema->outputs[output].type, row->outputs[output]);
    }
}

/* Returns true if a cell of `group` contains `folded`, as displayed or as in clean.csv. */
static bool contains_folded_text(struct session *session, const struct near_duplicate_group *group,
                                 struct str folded)
{
    struct buf text = {};
    struct buf scratch = {};
    bool found = false;
    for (size_t i = 0; !found && i < group->row_count; i++) {
        const struct row_schema *schema = nullptr;
        const struct row *row = read_row(session, &group->rows[i], &schema);
        for (size_t k = 0; row && !found && k < schema->output_count; k++) {
            text.len = 0;
            query_format_value(&text, schema->outputs[k].type, row->outputs[k]);
            found = unicode_contains_folded_text(buf_get_str(&text), folded, &scratch) ||
                    (text.len != row->outputs[k].len &&
                     unicode_contains_folded_text(row->outputs[k], folded, &scratch));
        }
    }
    buf_free(&text);
    buf_free(&scratch);
    return found;
}

static bool matches_filter(const struct duplicate_list *list, size_t index)
{
    if (list->filter == DUPLICATES_UNANSWERED || list->filter == DUPLICATES_ANSWERED)
        return !duplicate_list_find_answer(list, index) == (list->filter == DUPLICATES_UNANSWERED);
    return list->filter == DUPLICATES_ALL || duplicate_list_get_group(list, index)->is_confident ==
                                                 (list->filter == DUPLICATES_CONFIDENT);
}

struct sort_context {
    const struct duplicate_list *list;
    struct str *summaries; /* case-folded, by group index; only for DUPLICATES_BY_SUMMARY */
};

static int compare_groups(const void *left, const void *right, void *context)
{
    const struct sort_context *sort = context;
    uint32_t i = *(const uint32_t *)left;
    uint32_t k = *(const uint32_t *)right;
    const struct near_duplicate_group *a = duplicate_list_get_group(sort->list, i);
    const struct near_duplicate_group *b = duplicate_list_get_group(sort->list, k);
    int order;
    if (sort->list->order == DUPLICATES_BY_ROWS)
        order = (a->row_count < b->row_count) - (a->row_count > b->row_count);
    else if (sort->list->order == DUPLICATES_BY_MATCH && a->is_confident != b->is_confident)
        order = b->is_confident - a->is_confident;
    else if (sort->list->order == DUPLICATES_BY_MATCH)
        order = (a->score < b->score) - (a->score > b->score);
    else if (sort->list->order == DUPLICATES_BY_SUMMARY)
        order = str_compare(sort->summaries[i], sort->summaries[k]);
    else if (a->rows->delivery != b->rows->delivery)
        order = a->rows->delivery < b->rows->delivery ? -1 : 1;
    else
        order = row_location_is_before(b->rows->location, a->rows->location) -
                row_location_is_before(a->rows->location, b->rows->location);
    return order ? order : (i > k) - (i < k);
}

static void sort_groups(struct duplicate_list *list)
{
    struct arena arena = {};
    struct buf summary = {};
    struct buf folded = {};
    struct sort_context sort = {
        list, arena_calloc(&arena, list->search->result.groups.count, sizeof(struct str))};
    for (size_t i = 0; list->order == DUPLICATES_BY_SUMMARY && i < list->indexes.count; i++) {
        summary.len = folded.len = 0;
        duplicate_list_add_summary(&summary, list,
                                   duplicate_list_get_group(list, list->indexes.items[i]));
        unicode_add_folded_text(&folded, buf_get_str(&summary));
        sort.summaries[list->indexes.items[i]] = arena_copy_str(&arena, buf_get_str(&folded));
    }
    qsort_r(list->indexes.items, list->indexes.count, sizeof *list->indexes.items, compare_groups,
            &sort);
    buf_free(&summary);
    buf_free(&folded);
    arena_free(&arena);
}

void duplicate_list_select_groups(struct duplicate_list *list, struct str search)
{
    list->is_selected = list->search->task.state == TASK_DONE;
    if (!list->is_selected)
        return;
    struct buf folded = {};
    unicode_add_folded_text(&folded, search);
    currency_sums_free(&list->totals.repeat_amounts);
    list->totals = (struct duplicate_totals){};
    list->indexes.count = 0;
    for (uint32_t index = 0; index < list->search->result.groups.count; index++) {
        const struct near_duplicate_group *group = duplicate_list_get_group(list, index);
        if (matches_filter(list, index) &&
            (!search.len || contains_folded_text(list->session, group, buf_get_str(&folded)))) {
            *LIST_ADD(list->indexes) = index;
            duplicate_totals_add_group(&list->totals, group);
        }
    }
    buf_free(&folded);
    if (list->order != DUPLICATES_BY_STAKE && list->indexes.count)
        sort_groups(list);
}

void duplicate_list_free(struct duplicate_list *list)
{
    worker_release_task(list->session->worker, &list->search->task);
    if (list->answers)
        answer_index_free(list->answers);
    selection_clear(&list->skipped);
    arena_free(&list->answer_arena);
    currency_sums_free(&list->totals.repeat_amounts);
    free(list->indexes.items);
}
