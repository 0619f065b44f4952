#include "ops/controls/policy.h"

#include "state/run_job.h"

/* Parses `text` into `policy->has_policy` and `policy->threshold`. */
static bool parse_threshold(const char *text, struct controls *policy)
{
    policy->has_policy = strcmp(text, POLICY_OFF) != 0;
    return !policy->has_policy ||
           (decimal_parse(str_from_cstr(text), &policy->threshold) &&
            policy->threshold.units >= 0 && decimal_is_amount(policy->threshold));
}

const char *policy_format_threshold(const struct controls *controls, struct arena *arena)
{
    if (!controls->has_policy)
        return POLICY_OFF;
    struct buf text = {};
    decimal_print_money(&text, STR(""), decimal_widen(controls->threshold, 2));
    return arena_consume_buf(arena, &text);
}

static const char *describe_policy(const struct controls *policy, struct arena *arena)
{
    return policy->has_policy ? arena_format_text(arena, "Require approval above %s",
                                                  policy_format_threshold(policy, arena))
                              : "Require no approvals";
}

static cJSON *build_receipt(const struct controls *policy, const char *note, struct arena *arena)
{
    cJSON *body = controls_create_receipt(CONTROL_POLICY, describe_policy(policy, arena), note);
    if (policy->has_policy)
        json_add_amount(body, "approve_above", policy->threshold);
    else
        cJSON_AddNullToObject(body, "approve_above");
    return body;
}

cJSON *policy_build_requested_receipt(const struct journal_decision *request, struct arena *arena)
{
    struct controls policy = {};
    parse_threshold(request->value, &policy);
    return build_receipt(&policy, request->note, arena);
}

/* Stores in `hex` the checksum of the newest run's rules, or "" if there is no such run. */
static bool hash_newest_rules(struct control_commit *commit, char hex[SHA256_HEX_SIZE],
                              struct error *error)
{
    struct history history;
    *hex = '\0';
    if (!journal_read_history(commit->workspace->journal, &commit->arena, &history, error))
        return false;
    if (!history.run_count || history.runs[history.run_count - 1].pruned)
        return true;
    const char *directory = run_job_get_directory(
        commit->workspace, &history.runs[history.run_count - 1], &commit->arena);
    struct bundle bundle = {};
    if (!bundle_read_copy(&bundle, arena_format_text(&commit->arena, "%s/rules", directory), error))
        return false;
    controls_hash_rules(&bundle, hex);
    bundle_free(&bundle);
    return true;
}

static bool commit_policy(struct control_commit *commit, const struct controls *policy,
                          const char *note, struct error *error)
{
    char rules_sha256[SHA256_HEX_SIZE] = "";
    if (!commit->controls.has_policy && !hash_newest_rules(commit, rules_sha256, error))
        return false;
    cJSON *body = build_receipt(policy, note, &commit->arena);
    json_add_cstr(body, "rules_sha256", rules_sha256);
    return control_commit_add_receipt(commit, body, error) &&
           control_commit_finish(commit, nullptr, nullptr, error);
}

/* Returns a positive number if `left` is less restrictive than `right`, 0 if the policies are
 * equal, and a negative number otherwise. */
static int compare_policies(const struct controls *left, const struct controls *right)
{
    return left->has_policy && right->has_policy
               ? decimal_compare(left->threshold, right->threshold)
               : right->has_policy - left->has_policy;
}

bool policy_set_threshold(struct workspace *workspace, const char *threshold,
                          const struct control_options *options, struct control_result *result,
                          struct error *error)
{
    struct controls policy = {};
    if (!parse_threshold(threshold, &policy))
        return error_set(error, STATUS_USAGE,
                         "The threshold \"%s\" is not a plain amount. Write it as 10000 or 2500.50,"
                         " or as " POLICY_OFF " to require no approvals.",
                         threshold);
    struct control_commit commit = {.workspace = workspace};
    bool ok = control_commit_begin(&commit, options, error);
    int order = ok ? compare_policies(&policy, &commit.controls) : 0;
    if (order > 0) {
        result->request =
            (struct journal_decision){.kind = DECISION_POLICY,
                                      .description = describe_policy(&policy, &result->arena),
                                      .note = options->note,
                                      .value = arena_strdup(&result->arena, threshold)};
        ok = controls_save_request(workspace, &result->request, &result->arena, error);
    } else if (order < 0) {
        ok = commit_policy(&commit, &policy, options->note, error);
        control_result_move_receipts(result, &commit);
    }
    control_commit_free(&commit);
    return ok;
}
