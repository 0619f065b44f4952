/* mappings.c - rowcall mappings: the row count and amounts matched by each mapping entry. */
#include "base/text_table.h"
#include "base/unicode.h"
#include "cli/commands/stored_run.h"
#include "cli/output/print.h"
#include "query/rules/mapping_usage.h"

static void append_table_text(struct buf *out, const struct table_usage *table)
{
    struct buf cell = {};
    buf_printf(&cell, "%s: %s, ", table->column, table->name);
    buf_add_count_and_noun(&cell, table->mapping->rows.count, "entry");
    buf_add_cstr(&cell, ", ");
    buf_add_count(&cell, table->unused_count);
    buf_add_cstr(out, out->len ? "\n" : "");
    unicode_add_escaped_text(out, buf_get_str(&cell));
    buf_add_cstr(out, " unused\n");
    cell.len = 0;
    struct text_table lines = {.align = "rrlll"};
    static const char *const titles[] = {"Rows", "At stake", "Match", "From", "To"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        text_table_add_cstr(&lines, titles[i]);
    for (size_t i = 0; i < table->mapping->rows.count; i++) {
        const struct mapping_row *row = &table->mapping->rows.items[i];
        const struct entry_usage *entry = &table->entries[i];
        text_table_add_count(&lines, entry->row_count);
        stored_run_append_stake(&cell, entry->stake.items, entry->stake.count,
                                entry->has_unknown_amount);
        buf_add_cstr(&cell, entry->row_count ? "" : "unused");
        text_table_add_buf(&lines, &cell);
        text_table_add_cstr(&lines, match_kind_get_name(row->match));
        stored_run_append_value(&cell, row->from);
        text_table_add_buf(&lines, &cell);
        mapping_usage_format_target(&cell, row);
        text_table_add_buf(&lines, &cell);
    }
    text_table_render(&lines, 2, out);
    buf_free(&cell);
}

/* Prints the entries of `table` as elements of a JSON array that has `*count` elements so far. */
static void print_table_json(const struct table_usage *table, size_t *count)
{
    for (size_t i = 0; i < table->mapping->rows.count; i++) {
        const struct mapping_row *row = &table->mapping->rows.items[i];
        const struct entry_usage *entry = &table->entries[i];
        cJSON *object = cJSON_CreateObject();
        json_add_cstr(object, "column", table->column);
        json_add_cstr(object, "table", table->name);
        json_add_count(object, "line", row->line);
        json_add_cstr(object, "match", match_kind_get_name(row->match));
        json_add_text(object, "from", row->from);
        json_add_text(object, "to", row->to);
        if (row->has_factor)
            json_add_amount(object, "factor", row->factor);
        json_add_count(object, "rows", entry->row_count);
        cJSON_AddItemToObject(object, "amounts",
                              currency_sums_build_json(entry->stake.items, entry->stake.count));
        cJSON_AddBoolToObject(object, "unknown_amount", entry->has_unknown_amount);
        print_json_array_element(object, (*count)++);
        cJSON_Delete(object);
    }
}

static void print_tables(const struct mapping_usage *usage, const struct table_usage *selected,
                         bool is_json)
{
    struct buf out = {};
    size_t count = 0;
    LIST_EACH(table, usage->tables) {
        if (selected && table != selected)
            continue;
        if (is_json)
            print_table_json(table, &count);
        else
            append_table_text(&out, table);
    }
    if (is_json)
        print_json_array_end(count);
    else
        print_result(out.len ? buf_get_str(&out) : STR("The rules have no mapping table.\n"));
    buf_free(&out);
}

static bool print_mappings(struct run *run, const struct invocation *invocation,
                           struct error *error)
{
    const char *column = invocation->operands.count ? invocation->operands.items[0] : nullptr;
    struct progress progress = print_get_progress();
    struct mapping_usage usage;
    bool ok = mapping_usage_read(run, &progress, &usage, error);
    const struct table_usage *selected =
        ok && column ? mapping_usage_find_table(&usage, column) : nullptr;
    if (ok && column && !selected)
        ok = error_set(error, STATUS_USAGE,
                       "No column \"%s\" has a mapping table. rowcall mappings lists all tables.",
                       column);
    if (ok)
        print_tables(&usage, selected, invocation->options[OPTION_JSON]);
    mapping_usage_free(&usage);
    return ok;
}

static enum status run_mappings(const struct invocation *invocation, struct error *error)
{
    return stored_run_execute(invocation, error, print_mappings);
}

const struct command command_mappings = {
    .name = "mappings",
    .summary = "list mapping entries with their rows and money",
    .examples = "rowcall mappings\n"
                "rowcall mappings status --json",
    .usage = "[COLUMN]",
    .description =
        "Lists the entries of every mapping table, or of the table of COLUMN, with the rows and "
        "the money that each entry matches in one delivery. Rows of every fate count. An entry "
        "that "
        "matches no row is marked unused; other deliveries may still need it. The tables include "
        "your pending decisions.\n\n"
        "rowcall decide map changes an entry, and rowcall decide unmap removes one.",
    .options = {OPTION_RUN, OPTION_WORKSPACE, OPTION_JSON},
    .max_operands = 1,
    .run = run_mappings,
};
