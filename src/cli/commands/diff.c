#include <inttypes.h>

#include "base/unicode.h"
#include "cli/command.h"
#include "cli/output/outcome.h"
#include "cli/output/print.h"
#include "query/diff_runs.h"
#include "report/summary.h"

static bool parse_run_number(const char *argument, int64_t *run, struct error *error)
{
    uint64_t number;
    if (!str_to_uint(str_from_cstr(argument), &number) || !number || number > INT64_MAX)
        return error_set(error, STATUS_USAGE,
                         "\"%s\" is not a run's number. \"rowcall log\" lists the runs.", argument);
    *run = (int64_t)number;
    return true;
}

static bool parse_run_operands(const struct invocation *invocation,
                               struct diff_runs_request *request, struct error *error)
{
    if (!invocation->operands.count)
        return true;
    if (invocation->operands.count != 2 || invocation->run)
        return error_set(error, STATUS_USAGE,
                         "Name two runs, as in \"rowcall diff 1 3\", or one with --run to compare "
                         "it with the run that it replaced.");
    return parse_run_number(invocation->operands.items[0], &request->from, error) &&
           parse_run_number(invocation->operands.items[1], &request->to, error);
}

static void print_diff_summary(const cJSON *moved, const char *directory)
{
    struct buf out = {};
    if (json_get_count(moved, "from"))
        buf_printf(&out, "From run %" PRIu64 " to run %" PRIu64 "%s\n",
                   json_get_count(moved, "from"), json_get_count(moved, "to"),
                   cJSON_IsTrue(json_get_member(moved, "same_delivery"))
                       ? ""
                       : ", which is of another delivery");
    else
        buf_printf(&out,
                   "Run %" PRIu64 " follows no published run, so all its clean rows are new\n",
                   json_get_count(moved, "to"));
    summary_write_moved_totals(&out, moved, json_get_text(moved, "stake"));
    if (directory) {
        buf_add_cstr(&out, "The rows are in released.csv and withdrawn.csv, in ");
        unicode_add_escaped_text(&out, str_from_cstr(directory));
        buf_add_char(&out, '\n');
    }
    print_result(buf_get_str(&out));
    buf_free(&out);
}

static enum status run_diff(const struct invocation *invocation, struct error *error)
{
    struct diff_runs_request request = {
        .to = invocation->run,
        .output_directory = invocation->options[OPTION_OUT],
        .progress = print_get_progress(),
    };
    if (!parse_run_operands(invocation, &request, error))
        return error->status;
    struct workspace *workspace = workspace_open(invocation->options[OPTION_WORKSPACE], error);
    cJSON *moved = workspace ? diff_runs_compare(workspace, &request, error) : nullptr;
    if (moved)
        outcome_print_held_rerun(workspace, (int64_t)json_get_count(moved, "to"));
    workspace_close(workspace);
    if (!moved)
        return error->status;
    if (invocation->options[OPTION_JSON])
        print_json(moved);
    else
        print_diff_summary(moved, request.output_directory);
    cJSON_Delete(moved);
    return STATUS_OK;
}

const struct command command_diff = {
    .name = "diff",
    .summary = "show the rows and money that moved between two runs",
    .examples = "rowcall diff\n"
                "rowcall diff 1 3 --out corrections",
    .usage = "[RUN RUN] [--out DIR]",
    .description = "Compares the clean rows of two runs. By default these are the current run and "
                   "the run that it replaced. Released rows are only in the second run, and "
                   "withdrawn rows are only in the first. Each copy of a repeated row is counted, "
                   "and a changed row is both withdrawn and released.\n\n"
                   "--out writes the rows to released.csv and withdrawn.csv in DIR, and overwrites "
                   "existing files with those names. For example, if you posted run 1 and then "
                   "replayed twice, diff 1 3 gives the net correction.",
    .options = {OPTION_OUT, OPTION_RUN, OPTION_WORKSPACE, OPTION_JSON},
    .max_operands = 2,
    .run = run_diff,
};
