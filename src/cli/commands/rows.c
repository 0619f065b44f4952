#include <stdlib.h>

#include "base/text_table.h"
#include "base/truncate.h"
#include "cli/commands/query_command.h"
#include "cli/output/print.h"

enum {
    TEXT_ROWS_DEFAULT = 100,
    TEXT_PAGE_ROWS = 10000, /* rows that are aligned together */
    CELL_LENGTH_MAX = 40,
};

struct row_listing {
    const struct query_table *table;
    struct query_selection selection;
    struct query_reader reader;
    LIST(size_t) columns;
    size_t row_count;
    const struct progress *progress;
};

static bool parse_order(const struct query_command *command, struct query_order *order,
                        struct error *error)
{
    const char *name = command->invocation->options[OPTION_SORT];
    *order = (struct query_order){.column = NONE};
    if (!name)
        return true;
    order->column = query_table_find_column(command->table, name, error);
    order->is_descending =
        *name == '-' &&
        (order->column == NONE || *command->table->columns.items[order->column].name != '-');
    if (order->is_descending)
        order->column = query_table_find_column(command->table, name + 1, error);
    return order->column != NONE || error_prefix(error, "--sort");
}

static const struct query_row *read_row(struct row_listing *listing, size_t index,
                                        struct error *error)
{
    return index % TEXT_PAGE_ROWS ||
                   progress_report(listing->progress, "Writing",
                                   (double)index / (double)listing->row_count, error)
               ? query_reader_read_row(&listing->reader,
                                       query_selection_get_row(&listing->selection, index), error)
               : nullptr;
}

static bool print_rows_json(struct row_listing *listing, struct error *error)
{
    for (size_t index = 0; index < listing->row_count; index++) {
        const struct query_row *row = read_row(listing, index, error);
        if (!row)
            return false;
        cJSON *object = cJSON_CreateObject();
        LIST_EACH(column, listing->columns) {
            const char *name = listing->table->columns.items[*column].name;
            if (*column == QUERY_LINE)
                json_add_count(object, name, row->location.line);
            else if (*column == QUERY_DELIVERY)
                json_add_id(object, name, query_row_get_run(row)->delivery);
            else
                json_add_text(object, name, query_row_get_cell(row, *column).text);
        }
        print_json_array_element(object, index);
        cJSON_Delete(object);
    }
    print_json_array_end(listing->row_count);
    return true;
}

/* Prints the rows with indexes in [`start`, `end`) as an aligned table. */
static bool print_text_page(struct row_listing *listing, size_t start, size_t end,
                            struct error *error)
{
    struct buf alignments = {};
    struct buf text = {};
    struct text_table table = {};
    LIST_EACH(index, listing->columns) {
        const struct query_column *column = &listing->table->columns.items[*index];
        buf_add_char(&alignments, type_is_number(column->type) ? 'r' : 'l');
        text_table_add_cstr(&table, column->name);
    }
    table.align = buf_get_cstr(&alignments);
    const struct query_row *row = nullptr;
    for (size_t index = start; index < end && (row = read_row(listing, index, error)); index++) {
        LIST_EACH(column, listing->columns) {
            struct query_cell cell = query_row_get_cell(row, *column);
            enum value_type type = listing->table->columns.items[*column].type;
            if (type_is_number(type) && !cell.is_failed)
                query_format_value(&text, type, cell.text);
            else
                truncate_append_text(&text, cell.text, CELL_LENGTH_MAX);
            text_table_add_buf(&table, &text);
        }
    }
    text_table_render(&table, 0, &text);
    if (row)
        print_result(buf_get_str(&text));
    buf_free(&alignments);
    buf_free(&text);
    return row;
}

static bool print_rows_text(struct row_listing *listing, struct error *error)
{
    for (size_t start = 0; start < listing->row_count; start += TEXT_PAGE_ROWS)
        if (!print_text_page(listing, start, min_size(start + TEXT_PAGE_ROWS, listing->row_count),
                             error))
            return false;
    struct buf summary = {};
    struct buf out = {};
    query_totals_format_summary(&summary, &listing->selection.totals,
                                &listing->selection.totals.groups.overall, listing->table);
    buf_add_cstr(&out, listing->row_count ? "\n" : "");
    unicode_add_escaped_text(&out, buf_get_str(&summary));
    if (listing->row_count < listing->selection.count)
        buf_printf(&out, "\nOnly the first %zu are listed; --limit N or --csv lists more.",
                   listing->row_count);
    buf_add_char(&out, '\n');
    print_result(buf_get_str(&out));
    buf_free(&summary);
    buf_free(&out);
    return true;
}

static bool print_rows(const struct query_command *command, struct row_listing *listing,
                       uint64_t limit, struct error *error)
{
    const struct invocation *invocation = command->invocation;
    bool is_text = !invocation->options[OPTION_JSON] && !query_command_writes_csv(command);
    if (!invocation->options[OPTION_LIMIT])
        limit = is_text ? TEXT_ROWS_DEFAULT : SIZE_MAX;
    listing->row_count = min_size(limit, listing->selection.count);
    for (size_t i = 0; i < listing->table->columns.count; i++)
        if (listing->table->columns.items[i].is_listed &&
            !(is_text && i == QUERY_FILE && listing->table->file_count == 1))
            *LIST_ADD(listing->columns) = i;
    if (is_text)
        return print_rows_text(listing, error);
    if (invocation->options[OPTION_JSON])
        return print_rows_json(listing, error);
    return query_command_write_csv(command,
                                   (struct query_csv){.selection = &listing->selection,
                                                      .row_count = listing->row_count,
                                                      .columns = listing->columns.items,
                                                      .column_count = listing->columns.count},
                                   error);
}

static bool list_rows(const struct query_command *command, struct error *error)
{
    const char *limit_text = command->invocation->options[OPTION_LIMIT];
    uint64_t limit = 0;
    struct query_order order;
    if (limit_text && !str_to_uint(str_from_cstr(limit_text), &limit))
        return error_set(error, STATUS_USAGE, "--limit needs a number of rows, not \"%s\".",
                         limit_text);
    if (!parse_order(command, &order, error))
        return false;
    struct row_listing listing = {
        .table = command->table, .reader.table = command->table, .progress = &command->progress};
    query_selection_init(&listing.selection, command->table, order);
    bool ok = query_command_add_conditions(command, &listing.selection.filter, error) &&
              query_selection_compute(&listing.selection, &command->progress, error) &&
              print_rows(command, &listing, limit, error);
    query_reader_free(&listing.reader);
    query_selection_free(&listing.selection);
    free(listing.columns.items);
    return ok;
}

static enum status run_rows(const struct invocation *invocation, struct error *error)
{
    return query_command_execute(invocation, error, list_rows);
}

const struct command command_rows = {
    .name = "rows",
    .summary = "list, filter and sort rows of any fate",
    .examples = "rowcall rows --sort -amount --limit 10\n"
                "rowcall rows --all --where 'amount > 1000' --csv\n"
                "rowcall rows --fate quarantined --search acme",
    .usage = "[--fate FATE] [--where EXPR] [--search TEXT]\n"
             "[--sort [-]COLUMN] [--limit N] [--all] [--csv]",
    .description =
        "Lists the clean rows of a run, or its rows of another fate, followed by the number and "
        "the money of all rows that match. Without --limit, the table has the first 100; --json, "
        "--csv and --save have all. --all covers the current run of every delivery.\n\n"
        "--where takes a condition in the expression language of the rules. Besides the columns of "
        "clean.csv, it may use _delivery, _file, _line and _reasons. --search matches a part of "
        "any cell, ignoring case. A - before the --sort column puts the largest first.\n\n"
        "A cell that failed is shown as it is in the file. In CSV, a cell that a spreadsheet would "
        "evaluate gets a leading apostrophe.",
    .options = {OPTION_FATE, OPTION_WHERE, OPTION_SEARCH, OPTION_SORT, OPTION_LIMIT, OPTION_ALL,
                OPTION_CSV, OPTION_SAVE, OPTION_WORKSPACE, OPTION_RUN, OPTION_JSON},
    .run = run_rows,
};
