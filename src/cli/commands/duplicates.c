#include <inttypes.h>
#include <math.h>

#include "base/shell.h"
#include "base/truncate.h"
#include "base/unicode.h"
#include "cli/commands/stored_run.h"
#include "cli/output/print.h"
#include "query/duplicates/near_duplicates.h"
#include "similarity/linkage/linkage.h"
#include "state/next_step.h"

enum {
    PRINTED_GROUPS_MAX = 20,
    PRINTED_ROWS_MAX = 8,
    SCORE_SCALE = 1000,
};

/* Splits `text`, which may be null, at commas. If all of `text` is the name of an output column of
 * `run`, returns that single name. */
static struct text_list split_column_names(const struct run *run, const char *text,
                                           struct arena *arena)
{
    ARENA_LIST(const char *) names = {};
    bool is_one_name = text && rules_find_output(run->rules, text) != NONE;
    while (text) {
        size_t length = is_one_name ? strlen(text) : strcspn(text, ",");
        *ARENA_LIST_ADD(arena, names) =
            arena_copy_str(arena, str_strip((struct str){text, length})).ptr;
        text = text[length] ? text + length + 1 : nullptr;
    }
    return (struct text_list){names.items, names.count};
}

static bool parse_request(const struct run *run, const struct invocation *invocation,
                          struct near_duplicate_request *request, struct arena *arena,
                          struct error *error)
{
    *request = (struct near_duplicate_request){
        .columns = split_column_names(run, invocation->options[OPTION_COLUMNS], arena),
        .exact = split_column_names(run, invocation->options[OPTION_EXACT], arena),
        .all_deliveries = invocation->options[OPTION_ALL] != nullptr,
    };
    if (request->all_deliveries && invocation->run)
        return error_set(error, STATUS_USAGE,
                         "--all searches every delivery, so it takes no --run. Give one of them.");
    const char *window = invocation->options[OPTION_WITHIN];
    if (!window)
        return true;
    const char *separator = strrchr(window, '=');
    uint64_t days = 0;
    if (!separator || !str_to_uint(str_from_cstr(separator + 1), &days) ||
        days > LINKAGE_WINDOW_DAYS_MAX)
        return error_set(error, STATUS_USAGE,
                         "--within takes a date column and a number of days up to %d, such as "
                         "date=14, not \"%s\".",
                         LINKAGE_WINDOW_DAYS_MAX, window);
    request->date_column =
        arena_copy_str(arena, (struct str){window, (size_t)(separator - window)}).ptr;
    request->window_days = (uint32_t)days;
    return true;
}

static void print_duplicates_json(const struct near_duplicates *result)
{
    for (size_t i = 0; i < result->groups.count; i++) {
        const struct near_duplicate_group *group = &result->groups.items[i];
        cJSON *object = cJSON_CreateObject();
        cJSON *rows = cJSON_AddArrayToObject(object, "rows");
        for (size_t j = 0; j < group->row_count; j++) {
            cJSON *row = json_append_object(rows);
            json_add_cstr(row, "file", group->rows[j].file_name);
            json_add_count(row, "line", group->rows[j].location.line);
            json_add_id(row, "delivery", group->rows[j].delivery);
        }
        cJSON_AddNumberToObject(object, "score", round(group->score * SCORE_SCALE) / SCORE_SCALE);
        cJSON_AddBoolToObject(object, "confident", group->is_confident);
        json_add_cstr(object, "evidence", group->evidence);
        cJSON_AddItemToObject(object, "amounts",
                              currency_sums_build_json(group->amounts, group->amount_count));
        print_json_array_element(object, i);
        cJSON_Delete(object);
    }
    print_json_array_end(result->groups.count);
}

static void add_duplicates_heading(struct buf *out, const struct near_duplicates *result)
{
    struct buf text = {};
    if (result->groups.count)
        buf_add_count_and_noun(&text, result->groups.count, "group");
    else
        buf_add_cstr(&text, "No group");
    buf_add_cstr(&text, " of similar rows among ");
    buf_add_count_and_noun(&text, result->searched_row_count, "row");
    if (result->groups.count) {
        buf_add_cstr(&text, "; ");
        buf_add_count(&text, result->confident_count);
        buf_add_cstr(&text, " confident");
    }
    for (size_t i = 0; i < result->columns.count; i++) {
        buf_add_cstr(&text, i ? text_list_get_separator(i, result->columns.count, " and ")
                              : ". Compared by similarity: ");
        buf_add_cstr(&text, result->columns.items[i]);
    }
    unicode_add_escaped_text(out, buf_get_str(&text));
    buf_add_cstr(out, ".\n");
    buf_free(&text);
}

/* Appends `row` to `out` as an operand of a decision on `run`. */
static void add_location(struct buf *out, const struct run *run,
                         const struct near_duplicate_row *row)
{
    if (row->run == run->record->number)
        stored_run_append_location(out, run, row->location);
    else
        buf_printf(out, "%s:%" PRIu32 "@%" PRId64, row->file_name, row->location.line,
                   row->delivery);
}

/* Appends to `out` the command line that saves a decision of `kind` for `group`. */
static void append_decide_command(struct buf *out, const struct run *run, const char *kind,
                                  const struct near_duplicate_group *group)
{
    struct buf command = {};
    struct buf location = {};
    buf_printf(&command, "  $ rowcall decide %s", kind);
    for (size_t i = 0; i < group->row_count; i++) {
        location.len = 0;
        add_location(&location, run, &group->rows[i]);
        shell_append_argument(&command, buf_get_str(&location));
    }
    buf_add_cstr(&command, " --note WHY");
    next_step_add_workspace_option(&command, run->workspace->path);
    if (run->is_explicit || run->history.delivery_count > 1)
        buf_printf(&command, " --run %" PRId64, run->record->number);
    unicode_add_escaped_text(out, buf_get_str(&command));
    buf_add_char(out, '\n');
    buf_free(&command);
    buf_free(&location);
}

static void add_group(struct buf *out, const struct run *run,
                      const struct near_duplicate_group *group)
{
    struct buf text = {};
    buf_add_cstr(&text, "Lines");
    for (size_t i = 0; i < min_size(group->row_count, PRINTED_ROWS_MAX); i++) {
        buf_add_cstr(&text, i ? ", " : " ");
        add_location(&text, run, &group->rows[i]);
    }
    if (group->row_count > PRINTED_ROWS_MAX)
        buf_printf(&text, " and %zu more", group->row_count - PRINTED_ROWS_MAX);
    buf_printf(&text, ": %s (%.2f)%s", group->is_confident ? "confident" : "possible", group->score,
               group->amount_count ? ", repeats " : "");
    currency_sums_print(&text, group->amounts, group->amount_count, false);
    buf_add_char(out, '\n');
    unicode_add_escaped_text(out, buf_get_str(&text));
    buf_add_cstr(out, "\n  ");
    truncate_append_escaped_text(out, str_from_cstr(group->evidence));
    buf_add_char(out, '\n');
    buf_free(&text);
}

static void print_duplicates_text(const struct run *run, const struct near_duplicates *result)
{
    struct buf out = {};
    add_duplicates_heading(&out, result);
    for (size_t i = 0; i < min_size(result->groups.count, PRINTED_GROUPS_MAX); i++)
        add_group(&out, run, &result->groups.items[i]);
    if (result->groups.count > PRINTED_GROUPS_MAX) {
        buf_add_char(&out, '\n');
        buf_add_count(&out, result->groups.count - PRINTED_GROUPS_MAX);
        buf_add_cstr(&out, " more; --json and the review's Duplicates tab list all.\n");
    }
    if (result->groups.count && result->groups.items[0].row_count <= PRINTED_ROWS_MAX) {
        buf_add_cstr(&out, "\nTo keep one row of the first group, or all of its rows:\n");
        append_decide_command(&out, run, "same", &result->groups.items[0]);
        append_decide_command(&out, run, "distinct", &result->groups.items[0]);
    }
    print_result(buf_get_str(&out));
    buf_free(&out);
}

static bool list_duplicates(struct run *run, const struct invocation *invocation,
                            struct error *error)
{
    struct arena arena = {};
    struct near_duplicate_request request;
    struct near_duplicates result = {};
    struct progress progress = print_get_progress();
    bool ok = parse_request(run, invocation, &request, &arena, error) &&
              near_duplicates_find(run, &request, &progress, &result, error);
    if (ok && invocation->options[OPTION_JSON])
        print_duplicates_json(&result);
    else if (ok)
        print_duplicates_text(run, &result);
    near_duplicates_free(&result);
    arena_free(&arena);
    return ok;
}

static enum status run_duplicates(const struct invocation *invocation, struct error *error)
{
    return stored_run_execute(invocation, error, list_duplicates);
}

const struct command command_duplicates = {
    .name = "duplicates",
    .summary = "list near duplicates and double payments",
    .examples = "rowcall duplicates\n"
                "rowcall duplicates --columns supplier,invoice --exact amount --within date=14",
    .usage = "[--columns A,B] [--exact A,B] [--within COLUMN=DAYS] [--all]",
    .description =
        "Searches the clean rows for groups that describe the same person, business or payment, "
        "despite typos, abbreviations and empty cells. Without options, it chooses the columns and "
        "learns their weights from the rows. Groups are listed with their evidence, most money "
        "first. A group's money is that of all its rows but the first.\n\n"
        "For double payments, name the amount in --exact and the date in --within, and add --all "
        "to search across deliveries. Instalments of a regular series, such as a monthly rent, are "
        "not listed.\n\n"
        "The command changes nothing. Answer a group with rowcall decide same or rowcall decide "
        "distinct, and it is not listed again.",
    .options = {OPTION_COLUMNS, OPTION_EXACT, OPTION_WITHIN, OPTION_ALL, OPTION_WORKSPACE,
                OPTION_RUN, OPTION_JSON},
    .run = run_duplicates,
};
