#include <stdlib.h>

#include "base/text_table.h"
#include "cli/commands/query_command.h"
#include "cli/commands/stored_run.h"
#include "cli/output/print.h"

enum {
    RENDERED_GROUPS_MAX = 1024
};

/* Appends `name` to `out` as the key of the member at `index` of a JSON object. */
static void add_member_key(struct buf *out, const char *name, size_t index)
{
    if (index)
        buf_add_char(out, ',');
    json_print_text(out, str_from_cstr(name));
    buf_add_char(out, ':');
}

static void add_sums_json(struct buf *out, const struct query_sums *sums)
{
    buf_add_char(out, '{');
    for (size_t i = 0; i < sums->amounts.count; i++) {
        add_member_key(out, sums->amounts.items[i].currency, i);
        buf_add_char(out, '"');
        decimal_print(out, sums->amounts.items[i].sum);
        buf_add_char(out, '"');
    }
    buf_add_char(out, '}');
}

/* Appends `group` to `out` as JSON text. Building a cJSON tree for each group would be slower than
 * the query. */
static void add_group_json(struct buf *out, const struct query_table *table,
                           const struct query_totals *totals, const struct query_group *group)
{
    buf_add_str(out, STR("{\"by\":["));
    for (size_t i = 0; i < totals->keys.count; i++) {
        if (i)
            buf_add_char(out, ',');
        json_print_text(out, group->texts[i]);
    }
    buf_add_str(out, STR("],\"rows\":"));
    buf_add_uint(out, group->row_count);
    buf_add_str(out, STR(",\"totals\":{"));
    for (size_t i = 0; i < totals->columns.count; i++) {
        add_member_key(out, table->columns.items[totals->columns.items[i]].name, i);
        add_sums_json(out, &group->sums[i]);
    }
    for (size_t i = 0, member_count = 0; i < totals->columns.count; i++) {
        if (!group->sums[i].unreadable_count)
            continue;
        if (!member_count)
            buf_add_cstr(out, "},\"unreadable\":{");
        add_member_key(out, table->columns.items[totals->columns.items[i]].name, member_count++);
        buf_add_uint(out, group->sums[i].unreadable_count);
    }
    buf_add_str(out, STR("}}"));
}

static bool print_totals_json(const struct query_table *table, const struct query_totals *totals,
                              struct error *error)
{
    struct query_group_reader reader = {.groups = &totals->groups};
    struct buf text = {};
    size_t index = 0;
    for (; index < totals->groups.count; index++) {
        const struct query_group *group = query_group_reader_read_group(&reader, index, error);
        if (!group)
            break;
        text.len = 0;
        add_group_json(&text, table, totals, group);
        print_json_array_text(buf_get_str(&text), index);
    }
    if (index == totals->groups.count)
        print_json_array_end(index);
    buf_free(&text);
    query_group_reader_free(&reader);
    return index == totals->groups.count;
}

/* Adds the lines of `group` to `text_table`: one line for each currency. */
static void add_group_lines(struct text_table *text_table, const struct query_totals *totals,
                            const struct query_group *group)
{
    struct buf cell = {};
    for (size_t line = 0; line < query_groups_count_lines(&totals->groups, group); line++) {
        for (size_t i = 0; i < totals->keys.count; i++) {
            if (!line && group->texts)
                stored_run_append_value(&cell, group->texts[i]);
            else if (!line && !i)
                buf_add_cstr(&cell, "Total");
            text_table_add_buf(text_table, &cell);
        }
        if (!line)
            buf_add_count(&cell, group->row_count);
        text_table_add_buf(text_table, &cell);
        for (size_t i = 0; i < totals->columns.count; i++) {
            const struct query_sums *sums = &group->sums[i];
            bool has_amount = line < sums->amounts.count;
            stored_run_append_stake(&cell, has_amount ? &sums->amounts.items[line] : nullptr,
                                    has_amount ? 1 : 0, !line && sums->unreadable_count > 0);
            text_table_add_buf(text_table, &cell);
        }
    }
    buf_free(&cell);
}

/* Renders the rows of `text_table`, and prints them if `is_printed` is true. */
static void flush_text_table(struct text_table *text_table, bool is_printed)
{
    struct buf out = {};
    text_table_render(text_table, 0, &out);
    if (is_printed)
        print_result(buf_get_str(&out));
    buf_free(&out);
}

static bool render_totals(struct text_table *text_table, const struct query_table *table,
                          const struct query_totals *totals, bool is_printed, struct error *error)
{
    LIST_EACH(key, totals->keys) {
        text_table_add_cstr(text_table, key->source);
    }
    text_table_add_cstr(text_table, "Rows");
    LIST_EACH(column, totals->columns) {
        text_table_add_cstr(text_table, table->columns.items[*column].name);
    }
    struct query_group_reader reader = {.groups = &totals->groups};
    bool ok = true;
    for (size_t index = 0; ok && index < totals->groups.count; index++) {
        const struct query_group *group = query_group_reader_read_group(&reader, index, error);
        ok = group;
        if (group)
            add_group_lines(text_table, totals, group);
        if ((index + 1) % RENDERED_GROUPS_MAX == 0)
            flush_text_table(text_table, is_printed);
    }
    if (ok && totals->keys.count)
        add_group_lines(text_table, totals, &totals->groups.overall);
    flush_text_table(text_table, is_printed);
    query_group_reader_free(&reader);
    return ok;
}

/* Renders `totals` twice, first only to measure the columns, so that memory use is bounded. */
static bool print_totals_text(const struct query_table *table, const struct query_totals *totals,
                              struct error *error)
{
    size_t column_count = totals->keys.count + 1 + totals->columns.count;
    struct buf alignments = {};
    for (size_t i = 0; i < column_count; i++)
        buf_add_char(&alignments, i < totals->keys.count ? 'l' : 'r');
    struct text_table text_table = {.align = buf_get_cstr(&alignments),
                                    .widths = mem_calloc(column_count, sizeof(size_t))};
    bool ok = render_totals(&text_table, table, totals, false, error) &&
              render_totals(&text_table, table, totals, true, error);
    bool has_unreadable = false;
    for (size_t i = 0; i < totals->columns.count; i++)
        has_unreadable |= totals->groups.overall.sums[i].unreadable_count > 0;
    if (ok && has_unreadable)
        print_result(STR("\nA sum with ? leaves out amounts that could not be read.\n"));
    buf_free(&alignments);
    free(text_table.widths);
    return ok;
}

static bool print_totals(const struct query_command *command, struct error *error)
{
    const struct query_table *table = command->table;
    struct query_totals totals = {};
    struct query_filter filter = {};
    bool ok = query_command_add_conditions(command, &filter, error);
    LIST_EACH(source, command->invocation->group_keys) {
        ok = ok && (query_totals_add_key(&totals, table, *source, error) ||
                    error_prefix(error, "--by %s", *source));
    }
    query_totals_add_columns(&totals, table, false);
    ok = ok && query_totals_compute(&totals, table, &filter, &command->progress, error);
    if (ok && query_command_writes_csv(command))
        ok = query_command_write_csv(
            command,
            (struct query_csv){.table = table, .totals = &totals, .groups = &totals.groups}, error);
    else if (ok && command->invocation->options[OPTION_JSON])
        ok = print_totals_json(table, &totals, error);
    else if (ok)
        ok = print_totals_text(table, &totals, error);
    query_filter_free(&filter);
    query_totals_free(&totals);
    return ok;
}

static enum status run_totals(const struct invocation *invocation, struct error *error)
{
    return query_command_execute(invocation, error, print_totals);
}

const struct command command_totals = {
    .name = "totals",
    .summary = "sum the amounts by any columns, or by month",
    .examples = "rowcall totals --by supplier\n"
                "rowcall totals --all --by 'month(date)' --by account\n"
                "rowcall totals --where 'amount < 0' --by 'year(date)' --csv",
    .usage = "[--by EXPR]... [--where EXPR] [--all]",
    .description =
        "Counts the clean rows of a run, or its rows of another fate, and sums each number column "
        "exactly. Each currency has its own sum. Each --by is a column or an expression, and the "
        "lines are in the order of their values. --all covers the current run of every "
        "delivery.\n\n"
        "--where and --search select rows as they do for rowcall rows.",
    .options = {OPTION_BY, OPTION_WHERE, OPTION_SEARCH, OPTION_FATE, OPTION_ALL, OPTION_CSV,
                OPTION_SAVE, OPTION_WORKSPACE, OPTION_RUN, OPTION_JSON},
    .run = run_totals,
};
