#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text_table.h"
#include "cli/command.h"
#include "cli/output/outcome.h"
#include "cli/output/print.h"
#include "ops/replay.h"
#include "report/report_json.h"

/* Maximum number of new runs that are printed as full summaries. Above this count, only the main
 * rerun has a full summary, and the other runs are listed in a table. */
enum {
    FULL_SUMMARY_COUNT_MAX = 3
};

static void print_changes(const struct replay_result *result, bool dry_run)
{
    if (result->applied_count)
        print_message("%s %zu %s.", dry_run ? "Would apply" : "Applied", result->applied_count,
                      result->applied_count == 1 ? "decision" : "decisions");
    for (size_t i = 0; i < result->edited_paths.count; i++)
        print_message("%s %s.", dry_run ? "Would change" : "Changed",
                      result->edited_paths.items[i]);
    if (result->approval_cause)
        print_message("The replay would wait for approval, because %s.", result->approval_cause);
    if (result->closed_count)
        print_message("Skipped %zu closed %s with open rows.", result->closed_count,
                      result->closed_count == 1 ? "delivery" : "deliveries");
    if (result->main_rerun->is_closed)
        print_message("The delivery of run %" PRId64 " is closed, so there is no new run.",
                      result->main_rerun->run);
    else if (result->main_rerun->unchanged)
        print_message("The rules and decisions of run %" PRId64
                      " are unchanged, so there is no new run.",
                      result->main_rerun->run);
}

/* Prints the report of `result->main_rerun`, with the reports of the other new runs under
 * "also". */
static void print_replay_json(const struct replay_result *result)
{
    cJSON *json = report_serialize_json(result->main_rerun->report);
    cJSON *others = cJSON_AddArrayToObject(json, "also");
    for (size_t i = 0; i < result->reruns.count; i++) {
        const struct rerun_result *rerun = &result->reruns.items[i];
        if (rerun != result->main_rerun && !rerun->unchanged)
            cJSON_AddItemToArray(others, report_serialize_json(rerun->report));
        if (rerun == result->main_rerun || !rerun->unchanged || rerun->held)
            outcome_print_alerts(rerun->report);
    }
    print_json(json);
    cJSON_Delete(json);
}

static uint64_t get_moved_row_count(const struct report *report, const char *direction)
{
    return json_get_count(json_get_member(report->moved, direction), "rows");
}

/* Returns true if the new or previous run of `rerun` is held, or if the new run releases or
 * withdraws rows or changes the quarantined row count. */
static bool has_hold_or_row_changes(const struct rerun_result *rerun)
{
    return rerun->held || report_is_held(rerun->previous_report) ||
           get_moved_row_count(rerun->report, "released") ||
           get_moved_row_count(rerun->report, "withdrawn") ||
           rerun->report->rows.by_fate[FATE_QUARANTINED] !=
               rerun->previous_report->rows.by_fate[FATE_QUARANTINED];
}

static void add_rerun_row(struct text_table *table, const struct rerun_result *rerun)
{
    static const char *const headings[] = {"Delivery", "Run",       "Status",
                                           "Released", "Withdrawn", "Quarantined"};
    for (size_t i = table->cells.count; i < COUNT_OF(headings); i++)
        text_table_add_cstr(table, headings[i]);
    struct buf cell = {};
    buf_printf(&cell, "%" PRId64, rerun->delivery);
    text_table_add_buf(table, &cell);
    buf_printf(&cell, "%" PRId64, rerun->run);
    text_table_add_buf(table, &cell);
    buf_free(&cell);
    text_table_add_cstr(table, rerun->held ? "held" : "published");
    text_table_add_count(table, get_moved_row_count(rerun->report, "released"));
    text_table_add_count(table, get_moved_row_count(rerun->report, "withdrawn"));
    text_table_add_count(table, rerun->report->rows.by_fate[FATE_QUARANTINED]);
}

/* Prints a line for each new run of `result` with row changes, except `result->main_rerun`, and the
 * count of the other new runs. */
static void print_rerun_table(const struct replay_result *result, bool dry_run)
{
    struct text_table table = {.align = "rrlrrr"};
    size_t omitted_count = 0;
    LIST_EACH(rerun, result->reruns) {
        if (rerun->unchanged || rerun == result->main_rerun)
            continue;
        if (has_hold_or_row_changes(rerun))
            add_rerun_row(&table, rerun);
        else
            omitted_count++;
    }
    struct buf text = {};
    buf_add_cstr(&text, dry_run ? "Other deliveries that would be rerun\n"
                                : "Other deliveries that were rerun\n");
    text_table_render(&table, 2, &text);
    if (omitted_count)
        buf_printf(&text, "  %zu %s the same clean rows and quarantined count as before.\n",
                   omitted_count, omitted_count == 1 ? "rerun has" : "reruns have");
    buf_add_char(&text, '\n');
    print_result(buf_get_str(&text));
    buf_free(&text);
}

static void print_replay_text(const struct replay_result *result, const char *workspace,
                              bool dry_run)
{
    size_t new_run_count = 0;
    LIST_EACH(rerun, result->reruns)
        new_run_count += !rerun->unchanged;
    bool has_table = new_run_count > FULL_SUMMARY_COUNT_MAX;
    if (has_table)
        print_rerun_table(result, dry_run);
    size_t summary_count = 0;
    LIST_EACH(rerun, result->reruns) {
        bool is_main = rerun == result->main_rerun;
        if (rerun->unchanged ? !is_main || summary_count : has_table && !is_main) {
            if (is_main || rerun->held)
                outcome_print_alerts(rerun->report);
            continue;
        }
        if (summary_count++)
            print_result(STR("\n"));
        outcome_print_run(workspace, rerun->report, rerun->is_default);
    }
}

/* Opens the workspace that -w or -r in `options` selects. If no workspace matches the name of the
 * rules file, for example after a rename, opens the default workspace. */
static struct workspace *open_workspace(const char *const *options, struct error *error)
{
    char *path = workspace_find(options[OPTION_WORKSPACE], options[OPTION_RULES], error);
    struct workspace *workspace =
        path ? workspace_open(file_exists(path) ? path : options[OPTION_WORKSPACE], error)
             : nullptr;
    free(path);
    return workspace;
}

static enum status run_replay(const struct invocation *invocation, struct error *error)
{
    mem_tune_for_batch_job();
    const char *const *options = invocation->options;
    const struct replay_request request = {.run = invocation->run,
                                           .all = options[OPTION_ALL] != nullptr,
                                           .dry_run = options[OPTION_DRY_RUN] != nullptr,
                                           .rules_path = options[OPTION_RULES],
                                           .key_path = options[OPTION_KEY],
                                           .progress = print_get_progress()};
    struct workspace *workspace = open_workspace(options, error);
    if (!workspace)
        return error->status;
    struct replay_result result;
    bool ok = replay_run(workspace, &request, &result, error);
    if (ok) {
        print_changes(&result, request.dry_run);
        if (options[OPTION_JSON])
            print_replay_json(&result);
        else
            print_replay_text(&result, workspace->path, request.dry_run);
        outcome_print_pending_count(result.other_pending_count, " by others");
    }
    enum status status = ok ? result.status : error->status;
    replay_result_free(&result);
    workspace_close(workspace);
    return status;
}

const struct command command_replay = {
    .name = "replay",
    .summary = "apply your pending decisions and show what changed",
    .examples = "rowcall replay --dry-run\n"
                "rowcall replay\n"
                "rowcall replay --all",
    .usage = "[--dry-run] [--all]",
    .description =
        "Writes your pending rule decisions to the rules and tables. It then cleans the stored "
        "copy of the newest delivery again, and any other delivery for which you have pending row "
        "decisions. Each new run has released.csv and withdrawn.csv, which contain the rows added "
        "to and removed from clean.csv.\n\n"
        "A rerun of an earlier delivery is held if it would change or withdraw a published row "
        "that has no row decision. -r is needed only if the rules file has moved.\n\n"
        "If the policy requires an approval that is missing, nothing changes and the exit code is "
        "3. --all skips closed deliveries.",
    .options = {OPTION_DRY_RUN, OPTION_ALL, OPTION_RUN, OPTION_RULES, OPTION_WORKSPACE, OPTION_KEY,
                OPTION_NO_SIGN, OPTION_JSON},
    .run = run_replay,
};
