#include "query/duplicates/exact_matches.h"

#include <math.h>
#include <stdlib.h>

#include "dedupe/keeper_rule.h"
#include "engine/row/evaluate_rules.h"

/* The first row with a key. */
struct first_row {
    struct row_location location;
    uint64_t fingerprint;
    uint64_t identity;
    size_t match; /* index in `matches`, or NONE if the key has not repeated */
};

/* A key with several rows. */
struct match {
    ARENA_LIST(struct near_duplicate_row) rows;
    currency_amount_list amounts;
    double absolute_stake;
    bool is_identical;
};

struct match_collector {
    const struct run *run;
    struct near_duplicates *result;
    const size_t *outputs;
    const char **file_names;
    struct dict keys;
    LIST(struct first_row) first_rows; /* indexed like `keys` */
    LIST(struct match) matches;
    struct buf key;
};

/* Returns whether `row` is clean, or would be without the dedupe key. */
static bool is_row_in_search_scope(const struct row *row)
{
    for (size_t i = 0; i < row->problem_count; i++) {
        const struct row_problem *problem = &row->problems[i];
        if (!fate_keeps_row(problem->fate) &&
            (!reason_is_duplicate(problem->reason) || problem->other_description))
            return false;
    }
    return row->has_values;
}

static bool build_key(struct match_collector *collector, const struct row_schema *schema,
                      const struct row *row)
{
    collector->key.len = 0;
    for (size_t i = 0; i < collector->result->columns.count; i++) {
        size_t output = collector->outputs[i];
        if (!row->outputs[output].len)
            return false;
        key_append_cell(&collector->key, i,
                        row_key_normalize_cell(schema, output, row->outputs[output]));
    }
    return true;
}

static void add_match_row(struct match_collector *collector, struct match *match,
                          struct row_location location, uint64_t fingerprint)
{
    *ARENA_LIST_ADD(&collector->result->arena, match->rows) =
        (struct near_duplicate_row){.run = collector->run->record->number,
                                    .delivery = collector->run->delivery->number,
                                    .file_name = collector->file_names[location.file],
                                    .location = location,
                                    .fingerprint = fingerprint};
}

static void add_match_stake(struct match *match, const struct amount *stake, struct arena *arena)
{
    currency_amount_list_add(&match->amounts, arena, stake->currency, stake->number);
    match->absolute_stake += fabs(decimal_to_double(stake->number));
}

static void collect_exact_row(void *context, size_t, const struct row_schema *schema,
                              const struct row *row)
{
    struct match_collector *collector = context;
    if (!is_row_in_search_scope(row))
        return;
    collector->result->searched_row_count++;
    if (!build_key(collector, schema, row))
        return;
    uint64_t identity = keeper_hash_identity(schema, row);
    uint64_t fingerprint = row_compute_fingerprint(row);
    size_t index = dict_add_key(&collector->keys, buf_get_str(&collector->key));
    if (index == collector->first_rows.count) {
        *LIST_ADD(collector->first_rows) =
            (struct first_row){row->location, fingerprint, identity, NONE};
        return;
    }
    struct first_row *first = &collector->first_rows.items[index];
    if (first->match == NONE) {
        first->match = collector->matches.count;
        *LIST_ADD(collector->matches) = (struct match){.is_identical = true};
        add_match_row(collector, &collector->matches.items[first->match], first->location,
                      first->fingerprint);
    }
    struct match *match = &collector->matches.items[first->match];
    add_match_row(collector, match, row->location, fingerprint);
    match->is_identical &= identity == first->identity;
    if (row_get_stake(schema, row)->present)
        add_match_stake(match, row_get_stake(schema, row), &collector->result->arena);
}

/* Orders the matches `left` and `right` by descending stake, then by their first rows. */
static int compare_matches(const void *left, const void *right)
{
    const struct match *a = left;
    const struct match *b = right;
    if (a->absolute_stake < b->absolute_stake || a->absolute_stake > b->absolute_stake)
        return a->absolute_stake < b->absolute_stake ? 1 : -1;
    return row_location_is_before(a->rows.items->location, b->rows.items->location) ? -1 : a != b;
}

static void add_exact_groups(struct match_collector *collector)
{
    struct near_duplicates *result = collector->result;
    struct buf text = {};
    buf_add_cstr(&text, "same ");
    for (size_t i = 0; i < result->columns.count; i++)
        buf_printf(&text, "%s%s", text_list_get_separator(i, result->columns.count, " and "),
                   result->columns.items[i]);
    buf_add_cstr(&text, "; other columns differ");
    const char *evidence = arena_consume_buf(&result->arena, &text);
    if (collector->matches.count)
        qsort(collector->matches.items, collector->matches.count, sizeof(struct match),
              compare_matches);
    LIST_EACH(match, collector->matches) {
        result->confident_count += match->is_identical;
        *LIST_ADD(result->groups) = (struct near_duplicate_group){
            .rows = match->rows.items,
            .row_count = match->rows.count,
            .score = match->is_identical,
            .is_confident = match->is_identical,
            .evidence = match->is_identical ? "equal in every column" : evidence,
            .amounts = match->amounts.items,
            .amount_count = match->amounts.count};
    }
}

bool exact_matches_find(struct run *run, struct text_list columns, const struct progress *progress,
                        struct near_duplicates *result, struct error *error)
{
    *result = (struct near_duplicates){};
    if (!run_get_rows(run, error))
        return false;
    struct arena *arena = &result->arena;
    size_t *outputs = arena_calloc(arena, columns.count, sizeof *outputs);
    for (size_t i = 0; i < columns.count; i++) {
        outputs[i] = row_schema_find_output(run_rows_get_schema(run->rows), columns.items[i]);
        if (outputs[i] == NONE)
            return error_set(error, STATUS_USAGE, "clean.csv has no column \"%s\".",
                             columns.items[i]);
    }
    result->columns = text_list_copy(arena, columns);
    struct match_collector collector = {
        .run = run,
        .result = result,
        .outputs = outputs,
        .file_names = arena_calloc(arena, run->job.input_count, sizeof(const char *))};
    for (size_t i = 0; i < run->job.input_count; i++)
        collector.file_names[i] = arena_strdup(arena, run->job.inputs[i].name);
    struct job job = run->job;
    job.threads = 1;
    job.progress = *progress;
    struct pass_stats stats = {};
    bool ok =
        pass_run(&job, &(struct pass_sink){.observe = collect_exact_row, .context = &collector},
                 &stats, error);
    if (ok)
        add_exact_groups(&collector);
    pass_stats_free(&stats);
    dict_free(&collector.keys);
    free(collector.first_rows.items);
    free(collector.matches.items);
    buf_free(&collector.key);
    return ok;
}
