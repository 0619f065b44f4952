#include "audit/attest.h"

#include <inttypes.h>

#include "cli/command.h"
#include "cli/output/print.h"
#include "report/summary.h"

enum {
    COMMAND_INDEX = 2 /* operand index of COMMAND, after NAME and OUT */
};

static void print_receipt(const cJSON *receipt, const char *out_path)
{
    struct buf line = {};
    struct buf out = {};
    buf_printf(&line, "Receipt %" PRIu64 "%s: step \"%s\" turned the output of %s into %s.",
               json_get_count(receipt, "receipt"),
               *json_get_text(receipt, "signer") ? ", signed" : "", json_get_text(receipt, "name"),
               json_get_text(json_get_member(receipt, "input"), "of"), out_path);
    const cJSON *replaces = json_get_member(receipt, "replaces");
    if (replaces)
        buf_printf(&line, " It replaces the output of receipt %" PRIu64 "%s.",
                   json_get_count(replaces, "receipt"),
                   cJSON_IsTrue(json_get_member(replaces, "changed")) ? ", which had been changed"
                                                                      : "");
    summary_wrap_text(&out, "", buf_get_str(&line));
    summary_write_control_totals(&out, json_get_member(receipt, "control"));
    print_result(buf_get_str(&out));
    buf_free(&out);
    buf_free(&line);
}

static enum status run_attest(const struct invocation *invocation, struct error *error)
{
    struct workspace *workspace = workspace_open(invocation->options[OPTION_WORKSPACE], error);
    if (!workspace)
        return error->status;
    const char *const *arguments = invocation->operands.items;
    struct attest_request request = {
        .name = arguments[0],
        .out = arguments[1],
        .from = invocation->options[OPTION_FROM],
        .command = {arguments + COMMAND_INDEX, invocation->operands.count - COMMAND_INDEX},
        .key_path = invocation->options[OPTION_KEY],
        .progress = print_get_progress(),
    };
    cJSON *receipt = attest_run_step(workspace, &request, error);
    workspace_close(workspace);
    if (!receipt)
        return error->status;
    if (invocation->options[OPTION_JSON])
        print_json(receipt);
    else
        print_receipt(receipt, request.out);
    cJSON_Delete(receipt);
    return STATUS_OK;
}

const struct command command_attest = {
    .name = "attest",
    .summary = "run a downstream step and record its receipt",
    .examples = "rowcall attest usd-only usd.csv -- grep -v EUR\n"
                "rowcall attest ledger ledger.csv --key nightly.key -- python3 to_ledger.py",
    .usage = "NAME OUT [--from RUN_OR_STEP] -- COMMAND...",
    .description = "Passes the output of the last receipt to COMMAND on standard input, writes "
                   "COMMAND's standard output to OUT, and adds a receipt with the checksum, row "
                   "count and totals of OUT. The next attest reads OUT. --from names another "
                   "input: a run's number or a step's NAME. A step that is run again with the same "
                   "NAME and OUT reads its own input again, unless there is a newer run, and "
                   "replaces OUT even if OUT has been changed.\n\n"
                   "If the input has been edited, COMMAND is not run and the exit "
                   "code is 2. If COMMAND fails, OUT is unchanged. The receipt records the program "
                   "name but not its arguments.",
    .options = {OPTION_FROM, OPTION_KEY, OPTION_NO_SIGN, OPTION_WORKSPACE, OPTION_JSON},
    .min_operands = COMMAND_INDEX + 1,
    .max_operands = SIZE_MAX,
    .run = run_attest,
};
