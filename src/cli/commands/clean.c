#include "cli/commands/clean.h"

#include <inttypes.h>

#include "cli/output/outcome.h"
#include "cli/output/print.h"
#include "report/report_json.h"

static void print_clean_result(const struct invocation *invocation,
                               const struct clean_result *result)
{
    if (result->is_repeat)
        print_message("Nothing has changed since run %" PRId64 " cleaned this delivery, so there is"
                      " no new run.",
                      result->run);
    if (result->overdue_message)
        print_message("The feed is overdue. %s", result->overdue_message);
    if (invocation->options[OPTION_JSON]) {
        cJSON *json = report_serialize_json(result->report);
        print_json(json);
        cJSON_Delete(json);
        outcome_print_alerts(result->report);
    } else {
        outcome_print_run(result->workspace, result->report, result->is_default);
    }
    outcome_print_pending_count(result->pending_count, "");
}

bool clean_run_and_print_result(const struct invocation *invocation, struct clean_result *result,
                                struct error *error)
{
    struct input_list inputs = {};
    struct clean_request request = {
        .inputs = &inputs,
        .rules_path = invocation->options[OPTION_RULES],
        .workspace = invocation->options[OPTION_WORKSPACE],
        .expected_totals = {invocation->expected_totals.items, invocation->expected_totals.count},
        .origin = invocation->options[OPTION_ORIGIN],
        .key_path = invocation->options[OPTION_KEY],
        .strict = invocation->options[OPTION_STRICT] != nullptr,
        .dry_run = invocation->options[OPTION_DRY_RUN] != nullptr,
        .progress = print_get_progress(),
    };
    struct text_list operands = {invocation->operands.items, invocation->operands.count};
    if (!input_list_build(&inputs, operands.items, operands.count, error))
        request.inputs = nullptr;
    bool ok = request.inputs && clean_process_request(&request, result, error);
    struct error log_error;
    if (ok)
        print_clean_result(invocation, result);
    else if (error->status == STATUS_REFUSED && !request.dry_run &&
             !clean_log_rejected_delivery(&request, operands, error->message, &log_error) &&
             log_error.status != STATUS_REFUSED)
        print_message("The refusal could not be logged: %s", log_error.message);
    input_list_free(&inputs);
    return ok;
}

enum status clean_report_failure(const struct invocation *invocation, const struct error *error)
{
    if (error->status == STATUS_REFUSED && invocation->options[OPTION_JSON]) {
        cJSON *refusal = cJSON_CreateObject();
        json_add_cstr(refusal, "status", "refused");
        json_add_cstr(refusal, "message", error->message);
        print_json(refusal);
        cJSON_Delete(refusal);
    }
    return error->status;
}

static enum status run_clean(const struct invocation *invocation, struct error *error)
{
    if (!invocation->options[OPTION_RULES]) {
        error_set(error, STATUS_USAGE,
                  "clean needs rules. Name them with -r RULES, or draft some with rowcall init.");
        return error->status;
    }
    mem_tune_for_batch_job();
    struct clean_result result = {};
    enum status status = clean_run_and_print_result(invocation, &result, error)
                             ? result.status
                             : clean_report_failure(invocation, error);
    clean_result_free(&result);
    return status;
}

const struct command command_clean = {
    .name = "clean",
    .summary = "clean a delivery, and account for every row",
    .examples = "rowcall clean payments.csv -r payments.json\n"
                "rowcall clean inbox/ -r payments.json --expect amount=1520.40 --strict",
    .usage = "FILE... -r RULES",
    .description =
        "Reads the files as one table and creates a run in which every row is clean, quarantined "
        "or dropped. FILE may be a directory, or - for standard input. The workspace stores a copy "
        "of each file.\n\n"
        "If the files and rules are unchanged, no new run is created and the exit code is the same "
        "as before. A held run publishes nothing and exits with 2, but you can review it. A "
        "delivery that cannot be read is refused with exit code 2, and the refusal is logged. This "
        "command does not apply pending decisions; rowcall replay does.",
    .options = {OPTION_RULES, OPTION_WORKSPACE, OPTION_EXPECT, OPTION_ORIGIN, OPTION_STRICT,
                OPTION_DRY_RUN, OPTION_KEY, OPTION_NO_SIGN, OPTION_JSON},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run_clean,
};
