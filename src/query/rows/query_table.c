#include "query/rows/query_table.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/name_suggester.h"
#include "input/source.h"
#include "query/rows/query_storage.h"
#include "state/run_index.h"

static const struct query_column metadata_columns[QUERY_FIRST_DATA_COLUMN] = {
    [QUERY_DELIVERY] = {.name = "_delivery", .type = TYPE_INTEGER},
    [QUERY_FILE] = {.name = "_file", .type = TYPE_TEXT},
    [QUERY_LINE] = {.name = "_line", .type = TYPE_INTEGER},
    [QUERY_REASONS] = {.name = "_reasons", .type = TYPE_TEXT},
    [QUERY_RECORD] = {.name = "_record", .type = TYPE_TEXT},
};

static size_t find_report_output(const struct report *report, const char *name)
{
    for (size_t i = 0; *name && i < report->outputs.count; i++)
        if (strcmp(report->outputs.items[i].name, name) == 0)
            return i;
    return NONE;
}

static uint64_t count_problems(const struct report *report, enum fate fate)
{
    uint64_t count = 0;
    LIST_EACH(reason, report->stats.reasons) {
        count += reason->fate == fate ? reason->rows : 0;
    }
    return count;
}

/* Returns true if `output` may take its currency from several columns. The report names only the
 * first of them for a derived column. */
static bool may_mix_currency_sources(const struct report *report,
                                     const struct report_output *output)
{
    LIST_EACH(column, report->stats.columns) {
        if (strcmp(column->name, output->name) == 0)
            return false;
    }
    LIST_EACH(other, report->outputs) {
        if (other->type == TYPE_MONEY &&
            (strcmp(other->currency, output->currency) != 0 ||
             strcmp(other->currency_column, output->currency_column) != 0))
            return true;
    }
    return false;
}

/* Returns true if clean.csv and `report` determine the currency of every amount. */
static bool are_currencies_in_clean_file(const struct report *report)
{
    LIST_EACH(output, report->outputs) {
        if (report_find_totals(&report->stats.totals, output->name)->currencies.count < 2)
            continue;
        if (find_report_output(report, output->currency_column) == NONE ||
            count_problems(report, FATE_BLANKED) || may_mix_currency_sources(report, output))
            return false;
    }
    return true;
}

static bool add_segment(struct query_table *table, const struct journal_run *record,
                        struct error *error)
{
    struct query_storage *storage = table->storage;
    struct arena *arena = &storage->arena;
    enum fate fate = table->scope.fate;
    struct report *report = run_load_report(storage->workspace, record, error);
    if (!report)
        return false;
    struct query_segment *segment = LIST_ADD(storage->segments);
    *segment = (struct query_segment){
        .record = record,
        .report = report,
        .directory = run_job_get_directory(storage->workspace, record, arena),
        .max_row_count = fate < ROW_FATE_COUNT ? record->rows[fate] : count_problems(report, fate),
        .delivery_text =
            str_from_cstr(arena_format_text(arena, "%lld", (long long)record->delivery))};
    if (table->scope.group_id)
        segment->max_row_count = record->rows_in;
    if (fate == FATE_CLEAN && !record->held && are_currencies_in_clean_file(report) &&
        run_index_restore(storage->workspace, record))
        segment->clean_path = run_job_get_clean_path(storage->workspace, record, arena);
    segment->cell_count = segment->clean_path
                              ? report->outputs.count
                              : POSITION_FIRST_OUTPUT + report->outputs.count * PART_COUNT;
    table->max_row_count += segment->max_row_count;
    table->file_count += report->inputs.count;
    table->run_count++;
    return table->max_row_count <= UINT32_MAX ||
           error_set(error, STATUS_USAGE,
                     "The deliveries have more than %u rows. Query one run at a time.", UINT32_MAX);
}

static bool add_segments(struct query_table *table, struct error *error)
{
    const struct history *history = &table->storage->history;
    if (!table->scope.all_deliveries || !history->run_count) {
        const struct journal_run *record = run_find_record(history, table->scope.run_number, error);
        return record && add_segment(table, record, error);
    }
    for (size_t i = 0; i < history->delivery_count; i++) {
        const struct journal_delivery *delivery = &history->deliveries[i];
        if (delivery->dismissed)
            continue;
        if (delivery->current->pruned)
            table->pruned_count++;
        else if (delivery->current->held && table->scope.fate == FATE_CLEAN)
            table->held_count++;
        else if (!add_segment(table, delivery->current, error))
            return false;
    }
    return true;
}

/* Adds the outputs of `report` that are not in `names`, whose indexes match the data columns. */
static void add_data_columns(struct query_table *table, const struct report *report,
                             struct dict *names)
{
    LIST_EACH(output, report->outputs) {
        size_t index = QUERY_FIRST_DATA_COLUMN + dict_add_key(names, str_from_cstr(output->name));
        if (index == table->columns.count)
            *LIST_ADD(table->columns) =
                (struct query_column){arena_strdup(&table->storage->arena, output->name),
                                      output->type, .is_listed = true};
        struct query_column *column = &table->columns.items[index];
        column->is_stake |=
            type_is_number(column->type) && strcmp(output->name, report->stake) == 0;
    }
}

static struct column_positions get_output_positions(const struct query_segment *segment,
                                                    size_t index)
{
    const struct report *report = segment->report;
    if (!segment->clean_path) {
        size_t first = POSITION_FIRST_OUTPUT + index * PART_COUNT;
        return (struct column_positions){.value = first + PART_VALUE,
                                         .failure = first + PART_FAILURE,
                                         .currency = first + PART_CURRENCY};
    }
    const struct report_output *output = &report->outputs.items[index];
    const struct report_column_totals *totals =
        report_find_totals(&report->stats.totals, output->name);
    struct column_positions positions = {.value = index, .failure = NONE, .currency = NONE};
    if (totals->currencies.count == 1)
        positions.fixed_currency = str_from_cstr(totals->currencies.items[0].currency);
    else
        positions.currency = find_report_output(report, output->currency_column);
    return positions;
}

static void set_positions(const struct query_table *table, struct query_segment *segment,
                          const struct dict *names)
{
    struct column_positions *positions =
        arena_calloc(&table->storage->arena, table->columns.count, sizeof *positions);
    for (size_t i = 0; i < table->columns.count; i++)
        positions[i] = (struct column_positions){.value = NONE, .failure = NONE, .currency = NONE};
    if (!segment->clean_path) {
        positions[QUERY_REASONS].value = POSITION_REASONS;
        positions[QUERY_RECORD].value = POSITION_RECORD;
    }
    for (size_t i = 0; i < segment->report->outputs.count; i++) {
        const struct report_output *output = &segment->report->outputs.items[i];
        size_t index = QUERY_FIRST_DATA_COLUMN + dict_find_key(names, str_from_cstr(output->name));
        enum value_type type = table->columns.items[index].type;
        positions[index] = get_output_positions(segment, i);
        positions[index].has_other_type = (type_is_number(type) && !type_is_number(output->type)) ||
                                          (type_is_date(type) && !type_is_date(output->type));
    }
    segment->positions = positions;
}

/* Sets the columns of `table` to those of all its runs. The newest run determines their order and
 * types. */
static void build_columns(struct query_table *table)
{
    struct query_storage *storage = table->storage;
    struct dict names = {};
    for (size_t i = 0; i < QUERY_FIRST_DATA_COLUMN; i++)
        *LIST_ADD(table->columns) = metadata_columns[i];
    for (size_t i = storage->segments.count; i-- > 0;)
        add_data_columns(table, storage->segments.items[i].report, &names);
    for (size_t i = 0; i < QUERY_FIRST_DATA_COLUMN; i++) {
        struct query_column *column = &table->columns.items[i];
        while (dict_find_key(&names, str_from_cstr(column->name)) != DICT_ABSENT)
            column->name = arena_format_text(&storage->arena, "_%s", column->name);
        column->is_listed = i == QUERY_DELIVERY  ? table->scope.all_deliveries
                            : i >= QUERY_REASONS ? table->scope.fate != FATE_CLEAN
                                                 : true;
    }
    LIST_EACH(segment, storage->segments) {
        set_positions(table, segment, &names);
    }
    dict_free(&names);
}

struct query_table *query_table_open(const char *workspace_path, struct query_scope scope,
                                     struct error *error)
{
    struct query_table *table = mem_calloc(1, sizeof *table);
    struct query_storage *storage = mem_alloc(sizeof *storage);
    *storage = (struct query_storage){.reference_count = 1,
                                      .workspace = workspace_open(workspace_path, error),
                                      .scratch_fd = -1,
                                      .lock = PTHREAD_MUTEX_INITIALIZER};
    table->scope = scope;
    table->storage = storage;
    if (!storage->workspace ||
        !journal_read_history(storage->workspace->journal, &storage->arena, &storage->history,
                              error) ||
        !add_segments(table, error)) {
        query_table_release(table);
        return nullptr;
    }
    build_columns(table);
    return table;
}

struct query_table *query_table_retain(struct query_table *table)
{
    table->storage->reference_count++;
    return table;
}

void query_table_release(struct query_table *table)
{
    if (!table || --table->storage->reference_count)
        return;
    struct query_storage *storage = table->storage;
    reconstruction_free(&storage->reconstruction);
    LIST_EACH(segment, storage->segments) {
        report_free(segment->report);
    }
    if (storage->scratch_fd >= 0)
        close(storage->scratch_fd);
    workspace_close(storage->workspace);
    free(storage->segments.items);
    free(storage->blocks.items);
    free(storage->row_offsets.items);
    arena_free(&storage->arena);
    free(storage);
    free(table->columns.items);
    free(table);
}

size_t query_table_find_column(const struct query_table *table, const char *name,
                               struct error *error)
{
    size_t match = NONE;
    struct name_suggester suggester = {.input = str_from_cstr(name)};
    for (size_t i = 0; i < table->columns.count; i++) {
        const char *candidate = table->columns.items[i].name;
        if (strcmp(candidate, name) == 0)
            return i;
        if (source_names_match(candidate, name) &&
            (match == NONE || match < QUERY_FIRST_DATA_COLUMN))
            match = i;
    }
    if (match != NONE)
        return match;
    struct buf names = {};
    LIST_EACH(column, table->columns) {
        if (!column->is_listed)
            continue;
        name_suggester_add_candidate(&suggester, column->name);
        buf_printf(&names, "%s%s", names.len ? ", " : "", column->name);
    }
    if (suggester.best)
        error_write(error, STATUS_USAGE, "There is no column \"%s\". Did you mean \"%s\"?", name,
                    suggester.best);
    else
        error_write(error, STATUS_USAGE,
                    "There is no column \"%s\"; text goes in single quotes. The columns are: %s.",
                    name, buf_get_cstr(&names));
    buf_free(&names);
    return NONE;
}

const struct journal_run *query_table_get_run(const struct query_table *table, size_t index)
{
    return table->storage->segments.items[index].record;
}

bool query_table_has_held_rerun(const struct query_table *table, const struct journal_run *run)
{
    return journal_get_held_rerun(&table->storage->history.deliveries[run->delivery - 1], run);
}

void query_table_describe_omissions(struct buf *out, const struct query_table *table)
{
    if (table->held_count)
        buf_add_count_and_noun(out, table->held_count, "held delivery");
    if (table->held_count && table->pruned_count)
        buf_add_cstr(out, " and ");
    if (table->pruned_count)
        buf_add_count_and_noun(out, table->pruned_count, "pruned delivery");
}
