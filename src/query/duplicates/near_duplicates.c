#include "query/duplicates/near_duplicates.h"

#include <math.h>
#include <stdlib.h>

#include "decide/preview.h"
#include "dedupe/similar_rows.h"
#include "pass/pass.h"

/* A run whose rows are the records from `first_record` on. */
struct searched_run {
    size_t first_record;
    int64_t run;
    int64_t delivery;
    const char **file_names; /* in the arena of the result */
};

struct duplicate_search {
    struct near_duplicates *result;
    const struct progress *progress;
    struct similar_rows rows;
    LIST(struct searched_run) runs;
    /* By record: the offset in `stakes` of a NUL-terminated number followed by a NUL-terminated
     * currency. If the row has no stake, the number is "" and there is no currency. */
    LIST(size_t) stake_offsets;
    struct buf stakes;
    LIST(uint64_t) fingerprints; /* by record */
};

/* Returns whether `row` is clean, or would be without the `similar` rules. */
static bool is_searched_row(const struct row *row)
{
    for (size_t i = 0; i < row->problem_count; i++)
        if (!fate_keeps_row(row->problems[i].fate) &&
            row->problems[i].reason != REASON_POSSIBLE_DUPLICATE)
            return false;
    return row->has_values;
}

static void collect_row(void *context, const struct row_schema *schema, const struct row *row)
{
    struct duplicate_search *search = context;
    if (!is_searched_row(row))
        return;
    similar_rows_add_row(&search->rows, row);
    const struct amount *stake = row_get_stake(schema, row);
    *LIST_ADD(search->fingerprints) = row_compute_fingerprint(row);
    *LIST_ADD(search->stake_offsets) = search->stakes.len;
    if (stake->present) {
        char *digits = buf_reserve(&search->stakes, DECIMAL_TEXT_MAX);
        search->stakes.len += decimal_write(stake->number, digits);
        buf_add_char(&search->stakes, '\0');
        buf_add_str(&search->stakes, stake->currency);
    }
    buf_add_char(&search->stakes, '\0');
}

static bool collect_run(struct duplicate_search *search, struct run *run, struct error *error)
{
    struct run_rows *rows = run_get_rows(run, error);
    if (!rows)
        return false;
    struct arena *arena = &search->result->arena;
    const char **names = (const char **)arena_calloc(arena, run->job.input_count, sizeof *names);
    for (size_t i = 0; i < run->job.input_count; i++)
        names[i] = arena_strdup(arena, run->job.inputs[i].name);
    *LIST_ADD(search->runs) = (struct searched_run){
        search->rows.locations.count, run->record->number, run->record->delivery, names};
    similar_rows_set_schema(&search->rows, run_rows_get_schema(rows));
    const struct row_visitor visitor = {"Reading", search, nullptr, collect_row};
    return run_rows_visit(rows, &visitor, search->progress, error);
}

/* Collects the current run of each delivery in `run->history`. Skips pruned and held runs other
 * than `run`. */
static bool collect_all_runs(struct duplicate_search *search, struct run *run, struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < run->history.delivery_count; i++) {
        const struct journal_delivery *delivery = &run->history.deliveries[i];
        if (delivery->current == run->record) {
            ok = collect_run(search, run, error);
        } else if (!delivery->current->pruned && !delivery->current->held) {
            struct run *other =
                run_open_for_rows(run->workspace, &run->history, delivery->current->number, error);
            ok = other && collect_run(search, other, error);
            run_close(other);
        }
    }
    return ok;
}

/* Sets the amounts of `group` to the stakes of the `count` `records`. */
static void sum_stakes(const struct duplicate_search *search, const uint32_t *records, size_t count,
                       struct near_duplicate_group *group)
{
    struct currency_sums sums = {};
    for (size_t i = 0; i < count; i++) {
        struct str digits =
            str_from_cstr(search->stakes.ptr + search->stake_offsets.items[records[i]]);
        struct decimal number;
        if (digits.len && decimal_parse(digits, &number))
            currency_sums_add_amount(&sums, str_from_cstr(digits.ptr + digits.len + 1), number);
    }
    struct arena *arena = &search->result->arena;
    struct currency_amount *amounts = arena_calloc(arena, sums.list.count, sizeof *amounts);
    LIST_EACH(amount, sums.list)
        amounts[group->amount_count++] =
            (struct currency_amount){arena_strdup(arena, amount->currency), amount->sum};
    group->amounts = amounts;
    currency_sums_free(&sums);
}

static void add_group(const struct duplicate_search *search, const struct linkage_group *source)
{
    struct near_duplicates *result = search->result;
    struct near_duplicate_row *rows =
        arena_calloc(&result->arena, source->record_count, sizeof *rows);
    const struct searched_run *run = search->runs.items;
    for (size_t i = 0; i < source->record_count; i++) {
        while (run + 1 < search->runs.items + search->runs.count &&
               run[1].first_record <= source->records[i])
            run++;
        struct row_location location = search->rows.locations.items[source->records[i]];
        rows[i] =
            (struct near_duplicate_row){run->run, run->delivery, run->file_names[location.file],
                                        location, search->fingerprints.items[source->records[i]]};
    }
    struct near_duplicate_group *group = LIST_ADD(result->groups);
    *group = (struct near_duplicate_group){
        .rows = rows,
        .row_count = source->record_count,
        .score = source->probability,
        .is_confident = source->is_confident,
        .evidence = arena_strdup(&result->arena, source->evidence),
    };
    sum_stakes(search, source->records + 1, source->record_count - 1, group);
    result->confident_count += source->is_confident;
}

static double get_absolute_stake(const struct near_duplicate_group *group)
{
    double total = 0;
    for (size_t i = 0; i < group->amount_count; i++)
        total += fabs(decimal_to_double(group->amounts[i].sum));
    return total;
}

static int compare_groups(const void *left, const void *right)
{
    const struct near_duplicate_group *a = left;
    const struct near_duplicate_group *b = right;
    double left_stake = get_absolute_stake(a);
    double right_stake = get_absolute_stake(b);
    if (left_stake != right_stake)
        return left_stake > right_stake ? -1 : 1;
    if (a->is_confident != b->is_confident)
        return a->is_confident ? -1 : 1;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    if (a->rows[0].delivery != b->rows[0].delivery)
        return a->rows[0].delivery < b->rows[0].delivery ? -1 : 1;
    return row_location_is_before(b->rows[0].location, a->rows[0].location) -
           row_location_is_before(a->rows[0].location, b->rows[0].location);
}

static bool add_groups(struct duplicate_search *search, struct error *error)
{
    struct near_duplicates *result = search->result;
    struct linkage_result groups;
    bool ok = linkage_find_groups(&search->rows.table, nullptr, search->progress, &groups, error);
    for (size_t i = 0; ok && i < groups.groups.count; i++)
        add_group(search, &groups.groups.items[i]);
    if (result->groups.count)
        qsort(result->groups.items, result->groups.count, sizeof *result->groups.items,
              compare_groups);
    result->searched_row_count = search->rows.locations.count;
    result->columns = text_list_copy(&result->arena, groups.compared_columns);
    linkage_result_free(&groups);
    return ok;
}

bool near_duplicates_find(struct run *run, const struct near_duplicate_request *request,
                          const struct progress *progress, struct near_duplicates *result,
                          struct error *error)
{
    *result = (struct near_duplicates){};
    const struct similar_rule rule = {.columns = request->columns,
                                      .exact = request->exact,
                                      .date_column = request->date_column,
                                      .window_days = request->window_days};
    struct duplicate_search search = {.result = result, .progress = progress};
    struct run_rows *rows = run_get_rows(run, error);
    /* The preview adds pending answers. Rules that no longer load have no preview. */
    struct preview *preview = rows ? preview_open(run, nullptr, 0, &(struct error){}) : nullptr;
    bool ok = rows &&
              similar_rows_init(&search.rows, &rule, &run->job, preview ? &preview->job : &run->job,
                                run_rows_get_schema(rows), error) &&
              (request->all_deliveries ? collect_all_runs(&search, run, error)
                                       : collect_run(&search, run, error)) &&
              add_groups(&search, error);
    preview_close(preview);
    similar_rows_free(&search.rows);
    free(search.runs.items);
    free(search.stake_offsets.items);
    free(search.fingerprints.items);
    buf_free(&search.stakes);
    return ok;
}

void near_duplicates_free(struct near_duplicates *result)
{
    free(result->groups.items);
    arena_free(&result->arena);
    *result = (struct near_duplicates){};
}
