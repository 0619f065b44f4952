#include <stdlib.h>

#include "base/text_table.h"
#include "cli/commands/stored_run.h"
#include "cli/output/print.h"
#include "cli/output/suggestions.h"
#include "decide/decision_coverage.h"
#include "report/summary.h"
#include "rules/advice.h"
#include "state/groups.h"
#include "state/next_step.h"
#include "suggest/suggest.h"

enum {
    MAX_LISTED_GROUPS = 25, /* maximum groups printed per fate */
    MAX_GROUPS_WITH_SUGGESTIONS = 10,
    MAX_GROUPS_WITH_GUESSES = 4, /* maximum groups printed with low-confidence suggestions */
};

static const char *const levels[] = {[LEVEL_VALUE] = "value",
                                     [LEVEL_PATTERN] = "shape",
                                     [LEVEL_PROBLEM] = "problem",
                                     [LEVEL_REASON] = "reason",
                                     [LEVEL_COLUMN] = "column"};
static const char *const orders[] = {[GROUPS_BY_STAKE] = "amount",
                                     [GROUPS_BY_ROWS] = "rows",
                                     [GROUPS_BY_VALUE] = "value",
                                     [GROUPS_BY_LINE] = "line"};

struct group_listing {
    struct run *run;
    const struct invocation *invocation;
    struct group_query query;
    struct suggestion_context *suggester;
    struct decision_coverage *coverage;
    struct suggestions suggestions;
    struct impact_baseline *baseline;
    struct arena arena; /* reset for each group */
    struct buf out;
    struct buf suggestion_text;
    struct buf cell;
    bool has_covered_group;
    size_t suggestion_count;
};

/* Sets `*choice` to the index of `argument` among the `count` `choices` of `option`. Leaves
 * `*choice` unchanged if `argument` is null. */
static bool parse_choice(const char *option, const char *argument, const char *const *choices,
                         size_t count, size_t *choice, struct error *error)
{
    if (!argument)
        return true;
    for (*choice = 0; *choice < count; ++*choice)
        if (strcmp(argument, choices[*choice]) == 0)
            return true;
    struct buf all = {};
    for (size_t i = 0; i < count; i++)
        buf_printf(&all, "%s%s", text_list_get_separator(i, count, " or "), choices[i]);
    error_write(error, STATUS_USAGE, "%s takes %s, not \"%s\".", option, buf_get_cstr(&all),
                argument);
    buf_free(&all);
    return false;
}

static bool read_query(struct group_listing *listing, struct error *error)
{
    const char *const *options = listing->invocation->options;
    size_t level = options[OPTION_JSON] ? LEVEL_VALUE : LEVEL_PATTERN;
    size_t order = GROUPS_BY_STAKE;
    if (!parse_choice("--by", options[OPTION_BY], levels, COUNT_OF(levels), &level, error) ||
        !parse_choice("--sort", options[OPTION_SORT], orders, COUNT_OF(orders), &order, error))
        return false;
    listing->query = (struct group_query){.level = (enum group_level)level,
                                          .fate = FATE_COUNT,
                                          .search = options[OPTION_SEARCH],
                                          .order = (enum group_order)order};
    if (options[OPTION_REASON] &&
        !stored_run_parse_reason(options[OPTION_REASON], &listing->query.reason, error))
        return false;
    return !options[OPTION_COLUMN] || (listing->query.column = groups_find_column(
                                           listing->run, options[OPTION_COLUMN], error));
}

static bool read_group(struct group_listing *listing, int64_t id, struct group *group,
                       struct error *error)
{
    arena_reset(&listing->arena);
    if (!index_read_group(listing->run->index, id, &listing->arena, group, error))
        return false;
    if (reason_is_duplicate(group->reason)) {
        groups_add_key(&listing->cell, group->value);
        group->value = arena_copy_str(&listing->arena, buf_get_str(&listing->cell));
        listing->cell.len = 0;
    }
    return true;
}

static cJSON *build_group_json(struct group_listing *listing, const struct group *group)
{
    cJSON *object = cJSON_CreateObject();
    json_add_cstr(object, "fate", fate_get_name(group->fate));
    json_add_cstr(object, "reason", reason_get_info(group->reason)->code);
    json_add_cstr(object, "column", group->column);
    json_add_text(object, "value", group->value);
    json_add_count(object, "rows", group->row_count);
    if (group->level != LEVEL_VALUE)
        json_add_count(object, "values", group->value_count);
    if (listing->run->job.input_count > 1)
        json_add_cstr(object, "first_file", listing->run->job.inputs[group->first_row.file].name);
    json_add_count(object, "first_line", group->first_row.line);
    cJSON_AddItemToObject(object, "amounts",
                          currency_sums_build_json(group->amounts, group->amount_count));
    cJSON *keywords = cJSON_AddArrayToObject(object, "suggestions");
    for (size_t i = 0; i < listing->suggestions.list.count; i++)
        json_append_text(keywords, str_from_cstr(listing->suggestions.list.items[i].short_label));
    return object;
}

static bool print_groups_json(struct group_listing *listing, struct error *error)
{
    struct group_list list = {};
    struct group group;
    bool ok = index_list_groups(listing->run->index, &listing->query, &list, error);
    for (size_t i = 0; ok && i < list.count; i++) {
        ok = read_group(listing, group_list_get_id(&list, i), &group, error) &&
             suggest_group_decisions(listing->suggester, &group, &listing->suggestions, error);
        cJSON *item = ok ? build_group_json(listing, &group) : nullptr;
        if (ok && listing->invocation->options[OPTION_PRICE] && i < MAX_LISTED_GROUPS) {
            struct suggestion_output output = {listing->run, listing->invocation, &group,
                                               &listing->suggestions, &listing->baseline};
            ok = suggestions_append_json(&output, cJSON_AddArrayToObject(item, "advice"), error);
        }
        if (ok)
            print_json_array_element(item, i);
        cJSON_Delete(item);
    }
    if (ok)
        print_json_array_end(list.count);
    free(list.ids);
    return ok;
}

static void add_group_row(struct group_listing *listing, struct text_table *table,
                          const struct group *group, enum coverage coverage)
{
    static const char *const symbols[] = {"", "~", "✓"};
    struct buf *cell = &listing->cell;
    text_table_add_cstr(table, symbols[coverage]);
    text_table_add_count(table, group->row_count);
    stored_run_append_stake(cell, group->amounts, group->amount_count, group->has_unknown_amount);
    text_table_add_buf(table, cell);
    groups_add_column(cell, listing->run->rules, group);
    text_table_add_buf(table, cell);
    if (group->level <= LEVEL_PROBLEM)
        groups_add_label(cell, group, stored_run_append_value);
    text_table_add_buf(table, cell);
    text_table_add_cstr(table,
                        group->level == LEVEL_REASON ? reason_get_info(group->reason)->code : "");
    text_table_add_cstr(table, reason_get_info(group->reason)->label);
    stored_run_append_location(cell, listing->run, group->first_row);
    text_table_add_buf(table, cell);
}

static bool add_suggestions(struct group_listing *listing, const struct group *group,
                            struct error *error)
{
    if (!suggest_group_decisions(listing->suggester, group, &listing->suggestions, error))
        return false;
    size_t count = listing->suggestions.list.count;
    bool is_confident = count && !listing->suggestions.list.items[0].is_guess;
    if (!is_confident && (listing->suggestion_count >= MAX_GROUPS_WITH_GUESSES || !group->reason ||
                          (!count && group->fate != FATE_QUARANTINED)))
        return true;
    listing->suggestion_count++;
    struct buf *heading = &listing->cell;
    groups_add_column(heading, listing->run->rules, group);
    buf_printf(heading, "%s%s", heading->len ? ": " : "", reason_get_info(group->reason)->label);
    if (group->value.len) {
        buf_add_cstr(heading, ": ");
        groups_add_label(heading, group, stored_run_append_value);
    }
    buf_add_char(&listing->suggestion_text, '\n');
    summary_wrap_text(&listing->suggestion_text, "", buf_get_str(heading));
    heading->len = 0;
    if (!count || (!is_confident && reason_get_info(group->reason)->waivable))
        summary_wrap_text(
            &listing->suggestion_text, "  ",
            str_from_cstr(rules_get_advice(listing->run->rules, group->reason, group->column)));
    struct suggestion_output output = {listing->run, listing->invocation, group,
                                       &listing->suggestions, &listing->baseline};
    return suggestions_append_text(&output, &listing->suggestion_text, error);
}

static void add_group_headings(const struct group_listing *listing, struct text_table *table)
{
    enum group_level level = listing->query.level;
    const char *const headings[] = {"",
                                    "Rows",
                                    listing->run->rules->stake == NONE ? "" : "Amount",
                                    level == LEVEL_REASON ? "" : "Column",
                                    level <= LEVEL_PROBLEM ? "Value" : "",
                                    level == LEVEL_REASON ? "Reason" : "",
                                    level == LEVEL_COLUMN ? "" : "Problem",
                                    "Line"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        text_table_add_cstr(table, headings[i]);
}

static bool add_groups(struct group_listing *listing, const struct group_list *list,
                       struct error *error)
{
    struct text_table table = {.align = "lrrllllr"};
    bool ok = true;
    add_group_headings(listing, &table);
    for (size_t i = 0; ok && i < list->count && i < MAX_LISTED_GROUPS; i++) {
        struct group group;
        enum coverage coverage;
        ok =
            read_group(listing, group_list_get_id(list, i), &group, error) &&
            decision_coverage_check_group(listing->coverage, &group, &coverage, error) &&
            (coverage == COVERAGE_ALL || listing->suggestion_count == MAX_GROUPS_WITH_SUGGESTIONS ||
             add_suggestions(listing, &group, error));
        if (ok)
            add_group_row(listing, &table, &group, coverage);
        listing->has_covered_group |= ok && coverage != COVERAGE_NONE;
    }
    text_table_render(&table, 2, &listing->out);
    if (list->count > MAX_LISTED_GROUPS) {
        buf_add_cstr(&listing->out, "  and ");
        buf_add_count(&listing->out, list->count - MAX_LISTED_GROUPS);
        buf_add_cstr(&listing->out,
                     " more: narrow with --search or --column, or get all with --json\n");
    }
    return ok;
}

static bool add_fate_section(struct group_listing *listing, enum fate fate, struct error *error)
{
    static const char *const headings[FATE_COUNT] = {[FATE_QUARANTINED] = "Quarantined",
                                                     [FATE_DROPPED] = "Dropped",
                                                     [FATE_BLANKED] = "Blanked",
                                                     [FATE_WARNED] = "Warned"};
    struct group_list list = {};
    listing->query.fate = fate;
    bool ok = index_list_groups(listing->run->index, &listing->query, &list, error);
    if (ok && list.count) {
        buf_printf(&listing->out, "%s%s\n", listing->out.len ? "\n" : "", headings[fate]);
        ok = add_groups(listing, &list, error);
    }
    free(list.ids);
    return ok;
}

static bool print_groups_text(struct group_listing *listing, struct error *error)
{
    const struct group_query *query = &listing->query;
    bool filtered = query->search || query->column || query->reason;
    struct suggestion_output output = {listing->run, listing->invocation, nullptr,
                                       &listing->suggestions, &listing->baseline};
    listing->coverage = decision_coverage_open(listing->run, error);
    if (!listing->coverage || (!filtered && !suggestions_append_run_alerts(
                                                &output, listing->suggester, &listing->out, error)))
        return false;
    print_result(buf_get_str(&listing->out));
    listing->out.len = 0;
    for (enum fate fate = FATE_QUARANTINED; fate < FATE_COUNT; fate++)
        if (!add_fate_section(listing, fate, error))
            return false;
    if (!listing->out.len)
        buf_add_cstr(&listing->out, filtered ? "No group matches.\n" : "Every row is clean.\n");
    if (listing->has_covered_group) {
        buf_add_cstr(&listing->out, "\n✓ and ~: pending decisions deal with all or some. To apply "
                                    "them: rowcall replay");
        next_step_add_workspace_option(&listing->out, listing->run->workspace->path);
        buf_add_char(&listing->out, '\n');
    }
    buf_add_str(&listing->out, buf_get_str(&listing->suggestion_text));
    if (listing->suggestion_count)
        buf_add_cstr(&listing->out,
                     "\nSee a row with rowcall explain LINE; fix, drop or waive it with "
                     "rowcall decide.\n");
    print_result(buf_get_str(&listing->out));
    return true;
}

static bool list_groups(struct run *run, const struct invocation *invocation, struct error *error)
{
    struct group_listing listing = {
        .run = run, .invocation = invocation, .suggester = suggestion_context_new(run)};
    bool ok =
        read_query(&listing, error) &&
        (invocation->options[OPTION_JSON] ? print_groups_json : print_groups_text)(&listing, error);
    decision_coverage_close(listing.coverage);
    suggestion_context_free(listing.suggester);
    impact_baseline_free(listing.baseline);
    suggestions_free(&listing.suggestions);
    arena_free(&listing.arena);
    buf_free(&listing.out);
    buf_free(&listing.suggestion_text);
    buf_free(&listing.cell);
    return ok;
}

static enum status run_groups(const struct invocation *invocation, struct error *error)
{
    return stored_run_execute(invocation, error, list_groups);
}

const struct command command_groups = {
    .name = "groups",
    .summary = "list rejected rows by cause, with suggested fixes",
    .examples = "rowcall groups --price\n"
                "rowcall groups --by value --column country\n"
                "rowcall groups --reason UNMAPPED --json",
    .usage = "[--by WHAT] [--sort ORDER] [--reason REASON] [--column COLUMN] [--search TEXT]",
    .description =
        "Groups the quarantined rows, dropped rows and blanked cells by cause, largest amount "
        "first. Groups with an unknown amount are marked ? and listed at the top. A row with "
        "several reasons is in one group for each.\n\n"
        "For each hold, each open question and the top groups, the output shows the evidence and "
        "the command to run. --price also runs the rules with each suggestion and shows what it "
        "would release. With --json, it does so for the first 25 groups, under \"advice\".\n\n"
        "--by accepts value, shape, problem (a reason in one column), reason or column. The "
        "default is shape, which combines values of the same form, such as $9,999.99, on one line. "
        "With --json the default is value. --sort accepts amount, rows, value or line.",
    .options = {OPTION_BY, OPTION_SORT, OPTION_REASON, OPTION_COLUMN, OPTION_SEARCH, OPTION_PRICE,
                OPTION_WORKSPACE, OPTION_RUN, OPTION_JSON},
    .run = run_groups,
};
