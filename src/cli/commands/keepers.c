#include <inttypes.h>

#include "base/text_table.h"
#include "base/truncate.h"
#include "base/unicode.h"
#include "cli/commands/stored_run.h"
#include "cli/output/print.h"
#include "query/keepers/keepers.h"

enum {
    MAX_COMPARED_ROWS = 4
};

static cJSON *build_keepers_json(const struct keeper_comparison *keepers)
{
    cJSON *object = cJSON_CreateObject();
    json_add_cstr(object, "key", keepers->key);
    json_add_count(object, "rows", keepers->row_count);
    json_add_count(object, "identical_keys", keepers->identical_keys);
    json_add_count(object, "differing_keys", keepers->differing_keys);
    cJSON *list = cJSON_AddArrayToObject(object, "rules");
    for (size_t i = 0; i < keepers->rules.count; i++) {
        const struct keeper_rule *rule = &keepers->rules.items[i];
        cJSON *item = json_append_object(list);
        json_add_cstr(item, "keep", keepers_get_setting_value(rule->dedupe.keep));
        json_add_cstr(item, "by", rule->by);
        cJSON_AddItemToObject(item, "priority",
                              cJSON_Parse(rule->priority ? rule->priority : "[]"));
        cJSON_AddBoolToObject(item, "merge", rule->dedupe.merge);
        cJSON_AddBoolToObject(item, "current", rule->is_current);
        json_add_count(item, "rows", rule->changed_row_count);
        cJSON_AddNumberToObject(item, "cells", (double)rule->filled_cell_change);
        cJSON_AddItemToObject(
            item, "gross",
            currency_sums_build_json(rule->gross.list.items, rule->gross.list.count));
        cJSON_AddItemToObject(item, "net",
                              currency_sums_build_json(rule->net.list.items, rule->net.list.count));
    }
    return object;
}

static void add_keepers_heading(struct buf *out, const struct keeper_comparison *keepers)
{
    buf_add_cstr(out, "Duplicates on ");
    unicode_add_escaped_text(out, str_from_cstr(keepers->key));
    if (!keepers->groups.count) {
        buf_add_cstr(out, ": no rows compete for a key.\n");
        return;
    }
    buf_add_cstr(out, ": ");
    buf_add_count_and_noun(out, keepers->row_count, "row");
    buf_add_cstr(out, " in ");
    buf_add_count_and_noun(out, keepers->groups.count, "key");
    buf_add_cstr(out, "; ");
    buf_add_count_and_noun(out, keepers->identical_keys, "key");
    buf_add_cstr(out, " identical, ");
    buf_add_count(out, keepers->differing_keys);
    buf_add_cstr(out, keepers->differing_keys == 1 ? " differs\n" : " differ\n");
    if (!keepers->differing_keys)
        buf_add_cstr(out, "Every keeper rule gives the same rows and money.\n");
}

/* Adds `rule` to `table`, with one row per currency so that the amounts align. */
static void add_keeper_rule_rows(struct text_table *table, const struct keeper_rule *rule)
{
    struct buf cell = {};
    for (size_t i = 0; !i || i < rule->net.list.count; i++) {
        if (!i)
            buf_printf(&cell, "%s%s", rule->description, rule->is_current ? " (now)" : "");
        text_table_add_buf(table, &cell);
        if (!i && !rule->is_current)
            buf_add_count(&cell, rule->changed_row_count);
        text_table_add_buf(table, &cell);
        if (i < rule->net.list.count)
            currency_sums_print(&cell, &rule->net.list.items[i], 1, true);
        text_table_add_buf(table, &cell);
        if (i < rule->gross.list.count)
            currency_sums_print(&cell, &rule->gross.list.items[i], 1, false);
        text_table_add_buf(table, &cell);
        if (!i && rule->filled_cell_change)
            buf_printf(&cell, "%+" PRId64, rule->filled_cell_change);
        text_table_add_buf(table, &cell);
    }
    buf_free(&cell);
}

static void add_keeper_rule_table(struct buf *out, const struct run *run,
                                  const struct keeper_comparison *keepers)
{
    struct text_table table = {.align = "lrrrr"};
    bool has_money = run->rules->stake != NONE;
    text_table_add_cstr(&table, "Keeper rule");
    text_table_add_cstr(&table, "Rows");
    text_table_add_cstr(&table, has_money ? "Net change" : "");
    text_table_add_cstr(&table, has_money ? "Gross change" : "");
    text_table_add_cstr(&table, "Cells filled");
    for (size_t i = 0; i < keepers->rules.count; i++)
        add_keeper_rule_rows(&table, &keepers->rules.items[i]);
    buf_add_char(out, '\n');
    text_table_render(&table, 2, out);
}

static void add_row_comparison(struct buf *out, const struct run *run,
                               const struct duplicate_group *group,
                               const struct duplicate_comparison *comparison)
{
    char align[MAX_COMPARED_ROWS + 2] = "";
    struct text_table table = {.align = memset(align, 'l', comparison->row_count + 1)};
    struct buf cell = {};
    text_table_add_cstr(&table, "Line");
    for (size_t i = 0; i < comparison->row_count; i++) {
        stored_run_append_location(&cell, run, group->rows[i].location);
        buf_add_cstr(&cell, i == group->kept_index ? " (kept)" : "");
        text_table_add_buf(&table, &cell);
    }
    for (size_t column = 0; column < comparison->column_count; column++) {
        if (!comparison->differs[column])
            continue;
        text_table_add_cstr(&table, comparison->columns[column]);
        for (size_t i = 0; i < comparison->row_count; i++) {
            stored_run_append_value(&cell,
                                    comparison->cells[i * comparison->column_count + column]);
            text_table_add_buf(&table, &cell);
        }
    }
    text_table_render(&table, 2, out);
    buf_free(&cell);
}

static bool add_example_group(struct buf *out, struct run *run, const struct duplicate_group *group,
                              struct error *error)
{
    struct duplicate_comparison comparison = {};
    size_t count = group->count < MAX_COMPARED_ROWS ? group->count : MAX_COMPARED_ROWS;
    bool ok = duplicate_comparison_read(run, group->rows, count, &comparison, error);
    buf_add_cstr(out, "\nFor example, ");
    truncate_append_escaped_text(out, group->key);
    buf_add_cstr(out, " has ");
    buf_add_count_and_noun(out, group->count, "row");
    buf_add_cstr(out, ", which differ in:\n");
    if (ok)
        add_row_comparison(out, run, group, &comparison);
    duplicate_comparison_free(&comparison);
    return ok;
}

static void add_commands(struct buf *out, const struct run *run,
                         const struct invocation *invocation,
                         const struct keeper_comparison *keepers)
{
    const struct keeper_rule *rule = &keepers->rules.items[1];
    for (size_t i = keepers->rules.count; --i;)
        if (keepers->rules.items[i].by_date && keepers->rules.items[i].dedupe.keep == KEEP_HIGHEST)
            rule = &keepers->rules.items[i];
    const struct duplicate_group *group = &keepers->groups.items[0];
    struct row_selector rows = {.locations = &group->rows[group->kept_index == 0].location,
                                .location_count = 1};
    buf_add_cstr(out, "\nTo choose a rule, such as the ");
    unicode_add_escaped_text(out, str_from_cstr(rule->description));
    buf_add_cstr(out, ":\n");
    for (size_t i = 0; i < rule->decision_count; i++)
        stored_run_append_command(out, "  $ ", run, invocation, &rule->decisions[i]);
    const struct keeper_rule *ranking = nullptr;
    LIST_EACH(other, keepers->rules)
        ranking = !ranking && other->source ? other : ranking;
    if (ranking) {
        buf_add_cstr(out, "Or rank the values of a column, best first:\n");
        stored_run_append_command(out, "  $ ", run, invocation, ranking->decisions);
    }
    buf_add_cstr(out, "Or one row:\n");
    stored_run_append_command(out, "  $ ", run, invocation,
                              &(struct decision){.kind = DECISION_PREFER, .rows = rows});
}

static bool print_keepers_text(struct run *run, const struct invocation *invocation,
                               const struct keeper_comparison *keepers, struct error *error)
{
    struct buf out = {};
    bool ok = true;
    add_keepers_heading(&out, keepers);
    if (keepers->differing_keys) {
        add_keeper_rule_table(&out, run, keepers);
        ok = add_example_group(&out, run, &keepers->groups.items[0], error);
        add_commands(&out, run, invocation, keepers);
    }
    if (ok)
        print_result(buf_get_str(&out));
    buf_free(&out);
    return ok;
}

static bool compare_keeper_rules(struct run *run, const struct invocation *invocation,
                                 struct error *error)
{
    struct keeper_comparison keepers;
    struct progress progress = print_get_progress();
    bool ok = keepers_compare_rules(run, &progress, &keepers, error);
    if (ok && invocation->options[OPTION_JSON]) {
        cJSON *json = build_keepers_json(&keepers);
        print_json(json);
        cJSON_Delete(json);
    } else if (ok) {
        ok = print_keepers_text(run, invocation, &keepers, error);
    }
    keepers_free(&keepers);
    return ok;
}

static enum status run_keepers(const struct invocation *invocation, struct error *error)
{
    return stored_run_execute(invocation, error, compare_keeper_rules);
}

const struct command command_keepers = {
    .name = "keepers",
    .summary = "compare the rules for choosing among duplicates",
    .examples = "rowcall keepers",
    .usage = "",
    .description =
        "When several rows have the same dedupe key, a keeper rule selects the row to keep. This "
        "command compares each rule with the current run. It shows how many keys would keep a "
        "different row, the net change in the total, and the gross change, which is the sum of the "
        "absolute changes, and the change in the number of filled cells. The rules include ranking "
        "each value of a source column first (dedupe.priority), and filling the keeper's empty "
        "cells from its duplicates (dedupe.merge). Keys whose rows are identical have the same "
        "result under every rule.\n\n"
        "The command changes nothing. A row that a reviewer has preferred is kept under every "
        "rule.",
    .options = {OPTION_WORKSPACE, OPTION_RUN, OPTION_JSON},
    .run = run_keepers,
};
