#include <stdlib.h>

#include "cli/command.h"
#include "cli/output/print.h"
#include "ops/prune.h"

static void print_prune_json(const struct prune_result *result)
{
    cJSON *root = cJSON_CreateObject();
    cJSON *deliveries = cJSON_AddArrayToObject(root, "deliveries");
    for (size_t i = 0; i < result->deliveries.count; i++)
        cJSON_AddItemToArray(deliveries, cJSON_CreateNumber((double)result->deliveries.items[i]));
    json_add_count(root, "runs", result->run_count);
    json_add_count(root, "inputs", result->input_count);
    json_add_count(root, "kept_open", result->kept_open_count);
    json_add_count(root, "kept_for_across", result->kept_for_across_count);
    json_add_count(root, "kept_closed", result->kept_closed_count);
    print_json(root);
    cJSON_Delete(root);
}

static void append_delivery_count(struct buf *out, const char *prefix, size_t count,
                                  const char *suffix)
{
    if (!count)
        return;
    buf_printf(out, "%s ", prefix);
    buf_add_count_and_noun(out, count, "old delivery");
    buf_add_cstr(out, suffix);
}

static void print_prune_text(const struct prune_result *result, bool dry_run)
{
    struct buf text = {};
    append_delivery_count(&text, dry_run ? "Would prune" : "Pruned", result->deliveries.count,
                          ": ");
    if (result->deliveries.count) {
        buf_add_count_and_noun(&text, result->run_count, "run");
        buf_add_cstr(&text, " and ");
        buf_add_count_and_noun(&text, result->input_count, "input file");
        buf_add_cstr(&text, ". Receipts are kept.\n");
    } else {
        buf_add_cstr(&text, "There is nothing to prune.\n");
    }
    append_delivery_count(&text, "Kept", result->kept_open_count,
                          " with open rows or pending decisions.\n");
    append_delivery_count(&text, "Kept", result->kept_for_across_count,
                          " that dedupe.across or balance.across still compares with.\n");
    append_delivery_count(&text, "Kept", result->kept_closed_count,
                          " of closed periods; to prune them too, add --closed.\n");
    print_result(buf_get_str(&text));
    buf_free(&text);
}

static enum status run_prune(const struct invocation *invocation, struct error *error)
{
    const char *const *options = invocation->options;
    uint64_t keep = 0;
    if (!str_to_uint(str_from_cstr(options[OPTION_KEEP]), &keep) || !keep) {
        error_set(error, STATUS_USAGE,
                  "Say how many of the newest deliveries to keep, from 1, such as --keep 30.");
        return error->status;
    }
    const struct prune_request request = {.keep_count = keep,
                                          .key_path = options[OPTION_KEY],
                                          .includes_closed = options[OPTION_CLOSED] != nullptr,
                                          .dry_run = options[OPTION_DRY_RUN] != nullptr,
                                          .progress = print_get_progress()};
    struct workspace *workspace = workspace_open(options[OPTION_WORKSPACE], error);
    struct prune_result result = {};
    bool ok = workspace && prune_workspace(workspace, &request, &result, error);
    if (ok && options[OPTION_JSON])
        print_prune_json(&result);
    else if (ok)
        print_prune_text(&result, request.dry_run);
    free(result.deliveries.items);
    workspace_close(workspace);
    return ok ? STATUS_OK : error->status;
}

const struct command command_prune = {
    .name = "prune",
    .summary = "delete old deliveries that have nothing open",
    .examples = "rowcall prune --keep 90 --dry-run\n"
                "rowcall prune --keep 90",
    .usage = "--keep N",
    .description = "Deletes the runs and stored inputs of all but the newest N deliveries. A "
                   "delivery is kept if it has open rows or pending decisions, or if dedupe.across "
                   "needs it to check the newest delivery or an open one. A closed delivery is "
                   "kept unless --closed is given.\n\n"
                   "Receipts, decisions, totals and checksums are kept, so the receipt chain can "
                   "still be verified. If a pruned file is delivered again, its run is held. "
                   "Pruning writes its own receipt.",
    .options = {OPTION_KEEP, OPTION_CLOSED, OPTION_DRY_RUN, OPTION_WORKSPACE, OPTION_KEY,
                OPTION_NO_SIGN, OPTION_JSON},
    .run = run_prune,
};
