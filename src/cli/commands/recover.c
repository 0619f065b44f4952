#include "audit/recover.h"
#include "cli/command.h"
#include "cli/output/print.h"

static void print_recovery(const cJSON *result)
{
    struct buf text = {};
    bool recovered = cJSON_IsTrue(json_get_member(result, "recovered"));
    buf_add_cstr(&text, recovered ? "Rebuilt review.db, with " : "review.db is up to date, with ");
    buf_add_count_and_noun(&text, json_get_count(result, "runs"), "run");
    buf_add_cstr(&text, " and ");
    buf_add_count_and_noun(&text, json_get_count(result, "decisions"), "applied decision");
    buf_add_cstr(&text, recovered ? ".\nDecisions made since the last clean or replay must be made"
                                    " again.\n"
                                  : ". Nothing was changed.\n");
    if (*json_get_text(result, "replaced_copy"))
        buf_printf(&text, "The file that it replaced is %s.\n",
                   json_get_text(result, "replaced_copy"));
    print_result(buf_get_str(&text));
    buf_free(&text);
}

static enum status run_recover(const struct invocation *invocation, struct error *error)
{
    struct progress progress = print_get_progress();
    cJSON *result = recover_journal(invocation->options[OPTION_WORKSPACE], &progress, error);
    if (!result)
        return error->status;
    (invocation->options[OPTION_JSON] ? print_json : print_recovery)(result);
    cJSON_Delete(result);
    return STATUS_OK;
}

const struct command command_recover = {
    .name = "recover",
    .summary = "rebuild an outdated, damaged or missing review.db",
    .examples = "rowcall recover\n"
                "rowcall recover -w payments.rowcall",
    .usage = "",
    .description = "Replaces review.db with the checkpoint saved by the last clean, replay, prune "
                   "or attest, after checking the checkpoint against every receipt. No run or "
                   "receipt is changed, and the replaced file is kept. If review.db already agrees "
                   "with the receipts, nothing is changed.",
    .options = {OPTION_WORKSPACE, OPTION_JSON},
    .run = run_recover,
};
