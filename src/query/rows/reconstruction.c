/* reconstruction.c - generates CSV text for rows that cannot be read from clean.csv, by cleaning
 * their records again. Unlike quarantined.csv, the text has parsed values and currencies. */
#include <stdlib.h>

#include "base/csv_writer.h"
#include "engine/output/message_cache.h"
#include "query/rows/query_storage.h"

static int compare_sort_keys(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static bool add_group_members(struct reconstruction *state, int64_t group_id, struct error *error)
{
    struct run *run = state->run;
    struct group group;
    if (!index_read_group(run->index, group_id, &run->arena, &group, error))
        return false;
    for (uint64_t i = 0; i < group.member_count; i++) {
        struct row_location location;
        if (!index_read_member(run->index, &group, i, &location, error))
            return false;
        *LIST_ADD(state->sort_keys) = row_location_get_sort_key(location);
    }
    return true;
}

static bool list_locations(struct reconstruction *state, struct query_scope scope,
                           struct error *error)
{
    struct group_list groups = {.count = 1, .first = scope.group_id};
    bool ok = scope.group_id ||
              index_list_groups(state->run->index,
                                &(struct group_query){.level = LEVEL_REASON, .fate = scope.fate},
                                &groups, error);
    for (size_t i = 0; ok && i < groups.count; i++)
        ok = add_group_members(state, group_list_get_id(&groups, i), error);
    free(groups.ids);
    uint64_t *keys = state->sort_keys.items;
    size_t distinct_count = 0;
    if (keys)
        qsort(keys, state->sort_keys.count, sizeof *keys, compare_sort_keys);
    for (size_t i = 0; keys && i < state->sort_keys.count; i++)
        if (!i || keys[i] != keys[i - 1])
            keys[distinct_count++] = keys[i];
    state->sort_keys.count = distinct_count;
    return ok;
}

static void add_cell(struct buf *out, struct str text)
{
    buf_add_char(out, ',');
    csv_writer_append_cell(out, text, ',');
}

static void flush_text_cell(struct buf *out, struct buf *text)
{
    add_cell(out, buf_get_str(text));
    text->len = 0;
}

static const struct row_problem *find_output_problem(const struct row *row,
                                                     const struct output_column *output)
{
    for (size_t i = 0; output->kind == OUTPUT_VALUE && i < row->problem_count; i++)
        if (row->problems[i].field == output->owner)
            return &row->problems[i];
    return nullptr;
}

/* Appends a cell for each reconstructed_part of the output `index`. A failed cell that has no value
 * keeps its original text as its value, unless it was blanked or is a number or a date. */
static void add_output_cells(struct buf *out, const struct row_schema *schema,
                             const struct row *row, size_t index, bool shows_failures,
                             struct buf *scratch)
{
    const struct output_column *output = &schema->outputs[index];
    const struct row_problem *problem = shows_failures ? find_output_problem(row, output) : nullptr;
    struct str original = problem ? cell_get_text(row->cells[output->owner]) : STR("");
    struct amount amount = type_is_number(output->type) ? row->amounts[index] : (struct amount){};
    bool is_blanked = problem && problem->fate == FATE_BLANKED;
    if (row->outputs[index].len || is_blanked || !shows_failures || type_is_date(output->type))
        buf_add_str(scratch, row->outputs[index]);
    else if (amount.present)
        decimal_print(scratch, amount.number);
    else if (!type_is_number(output->type))
        buf_add_str(scratch, str_strip(original));
    flush_text_cell(out, scratch);
    bool is_unreadable = shows_failures && amount.unreadable && !is_blanked;
    if (problem || is_unreadable)
        buf_add_char(scratch, is_unreadable ? FAILURE_PREFIX_UNREADABLE : FAILURE_PREFIX_INVALID);
    buf_add_str(scratch, original);
    flush_text_cell(out, scratch);
    add_cell(out, amount.present ? amount.currency : STR(""));
}

static void add_row(struct buf *out, const struct row_schema *schema, const struct row *row,
                    bool shows_failures, struct buf *scratch)
{
    buf_add_uint(out, row->location.file);
    buf_add_char(out, ',');
    buf_add_uint(out, row->location.line);
    if (shows_failures)
        message_format_reasons(scratch, row);
    flush_text_cell(out, scratch);
    if (!row->has_values)
        unicode_add_repaired_text(scratch, row->record->raw);
    flush_text_cell(out, scratch);
    for (size_t i = 0; i < schema->output_count; i++) {
        if (row->has_values) {
            add_output_cells(out, schema, row, i, shows_failures, scratch);
            continue;
        }
        add_cell(out, STR(""));
        add_cell(out, (struct str){&FAILURE_PREFIX_UNREADABLE, row->is_data && i == schema->stake});
        add_cell(out, STR(""));
    }
    buf_add_char(out, '\n');
}

static bool open_run(const struct query_table *table, const struct query_segment *segment,
                     struct error *error)
{
    struct reconstruction *state = &table->storage->reconstruction;
    state->run = run_open_for_rows(table->storage->workspace, &table->storage->history,
                                   segment->record->number, error);
    return state->run && run_get_rows(state->run, error) &&
           (table->scope.fate == FATE_CLEAN || list_locations(state, table->scope, error));
}

bool reconstruction_append_rows(const struct query_table *table,
                                const struct query_segment *segment, struct buf *out,
                                struct error *error)
{
    struct reconstruction *state = &table->storage->reconstruction;
    enum fate fate = table->scope.fate;
    if (!state->run && !open_run(table, segment, error))
        return false;
    struct run *run = state->run;
    uint64_t count = fate == FATE_CLEAN ? segment->max_row_count : state->sort_keys.count;
    for (; state->next_index < count && out->len < QUERY_BLOCK_BYTES; state->next_index++) {
        uint64_t key = fate == FATE_CLEAN ? 0 : state->sort_keys.items[state->next_index];
        struct row_location location = {(uint32_t)(key >> 32), (uint32_t)key};
        if (fate == FATE_CLEAN &&
            !index_locate_clean_row(run->index, state->next_index, &location, error))
            return false;
        const struct row *row = run_rows_read(run->rows, location, error);
        if (!row)
            return false;
        /* A dropped row may also have a reason that would quarantine it. */
        if (row->fate == fate || fate == FATE_CLEAN || fate_keeps_row(fate) ||
            table->scope.group_id)
            add_row(out, run_rows_get_schema(run->rows), row, fate != FATE_CLEAN, &state->scratch);
    }
    return true;
}

void reconstruction_free(struct reconstruction *reconstruction)
{
    run_close(reconstruction->run);
    free(reconstruction->sort_keys.items);
    buf_free(&reconstruction->scratch);
    *reconstruction = (struct reconstruction){};
}
