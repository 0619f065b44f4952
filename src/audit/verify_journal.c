/* verify_journal.c - checks review.db against the receipts. */
#include "audit/verify_internal.h"

#include <inttypes.h>

#include "base/file.h"

static bool report_journal_mismatch(struct verification *verification, const char *subject,
                                    uint64_t number, const cJSON *body, struct error *error)
{
    struct receipt_chain *chain = &verification->chain;
    return error_set(error, STATUS_FAILED,
                     "%s/review.db has been changed: %s %" PRIu64
                     " does not match %s." RECOVER_ADVICE,
                     chain->workspace->path, subject, number,
                     body ? receipt_chain_get_path(chain, body) : "the chain of receipts");
}

static bool matches_receipt_totals(const struct journal_run *run, const cJSON *body)
{
    const cJSON *totals = json_get_member(json_get_member(body, "totals"), run->stake_column);
    bool same = run->rows_in == json_get_count(json_get_member(body, "rows"), "in") &&
                run->total_count == (size_t)cJSON_GetArraySize(totals);
    for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++)
        same &=
            run->rows[fate] == json_get_count(json_get_member(body, "rows"), fate_get_name(fate));
    /* Both lists are sorted by currency. */
    const cJSON *total = totals ? totals->child : nullptr;
    for (size_t i = 0; same && total; i++, total = total->next)
        for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++)
            same &= !decimal_compare(run->totals[i].by_fate[fate],
                                     json_get_amount(total, fate_get_name(fate)));
    return same;
}

static bool matches_run_receipt(const struct receipt_chain *chain, const struct journal_run *run,
                                const cJSON *body)
{
    return (uint64_t)run->number == json_get_count(body, "run") &&
           (uint64_t)run->delivery == json_get_count(body, "delivery") &&
           (uint64_t)run->supersedes == json_get_count(body, "supersedes") &&
           run->held == (strcmp(json_get_text(body, "status"), "held") == 0) &&
           run->pruned == receipt_chain_is_pruned(chain, body) &&
           strcmp(path_basename(run->directory), json_get_text(body, "folder")) == 0 &&
           (run->held || strcmp(run->clean_sha256, receipt_get_output_sha256(body)) == 0) &&
           matches_receipt_totals(run, body);
}

static bool matches_receipt_sources(const struct run_sources *sources, const cJSON *body)
{
    const cJSON *inputs = json_get_member(body, "inputs");
    const cJSON *decisions = json_get_member(body, "decisions");
    bool same = sources->input_count == (size_t)cJSON_GetArraySize(inputs) &&
                sources->decisions.count == (size_t)cJSON_GetArraySize(decisions);
    size_t index = 0;
    for (const cJSON *input = inputs ? inputs->child : nullptr; same && input; input = input->next)
        same = strcmp(sources->inputs[index++].sha256, json_get_text(input, "sha256")) == 0;
    return same;
}

static bool check_runs(struct verification *verification, struct error *error)
{
    const struct history *history = &verification->history;
    struct arena arena = {};
    bool ok = true;
    for (size_t i = 0; ok && (i < history->run_count || i < verification->runs.count); i++) {
        const cJSON *body = i < verification->runs.count ? verification->runs.items[i] : nullptr;
        struct run_sources sources;
        arena_reset(&arena);
        if (!body || i >= history->run_count ||
            !matches_run_receipt(&verification->chain, &history->runs[i], body))
            ok = report_journal_mismatch(verification, "run", i + 1, body, error);
        else
            ok = journal_read_run_sources(verification->chain.workspace->journal, (int64_t)i + 1,
                                          &arena, &sources, error) &&
                 (matches_receipt_sources(&sources, body) ||
                  report_journal_mismatch(verification, "run", i + 1, body, error));
    }
    arena_free(&arena);
    return ok;
}

/* Checks the decision checksums in the receipt `body` against `decisions`. `digests` caches each
 * decision's checksum, computed on first use. */
static bool check_receipt_decisions(struct verification *verification, const cJSON *body,
                                    const struct decision_list *decisions,
                                    char (*digests)[SHA256_HEX_SIZE], struct error *error)
{
    JSON_EACH(item, json_get_member(body, "decisions")) {
        uint64_t id = json_get_count(item, "id");
        if (!id || id > decisions->count || decisions->items[id - 1].state == DECISION_PENDING)
            return report_journal_mismatch(verification, "decision", id, body, error);
        char *digest = digests[id - 1];
        if (!*digest && !journal_hash_decision(verification->chain.workspace->journal, (int64_t)id,
                                               digest, error))
            return false;
        if (strcmp(digest, json_get_text(item, "sha256")) != 0)
            return report_journal_mismatch(verification, "decision", id, body, error);
    }
    return true;
}

/* Returns true if `decision` and its undo reference each other. Decision checksums include `target`
 * but not `undone_by`, so `undone_by` needs this separate check. */
static bool is_undo_consistent(const struct decision_list *decisions,
                               const struct journal_decision *decision)
{
    const struct journal_decision *undo =
        decision->undone_by ? &decisions->items[decision->undone_by - 1] : nullptr;
    if (undo)
        return undo->kind == DECISION_UNDO && undo->target == decision->id;
    return decision->kind != DECISION_UNDO ||
           decisions->items[decision->target - 1].undone_by == decision->id;
}

static bool check_decisions(struct verification *verification, struct error *error)
{
    struct receipt_chain *chain = &verification->chain;
    struct decision_list decisions;
    if (!journal_read_decisions(chain->workspace->journal, &chain->arena, &decisions, error))
        return false;
    char (*digests)[SHA256_HEX_SIZE] =
        arena_calloc(&chain->arena, decisions.count + 1, SHA256_HEX_SIZE);
    for (size_t i = 0; i < chain->bodies.count; i++)
        if (!check_receipt_decisions(verification, chain->bodies.items[i], &decisions, digests,
                                     error))
            return false;
    uint64_t covered = 0;
    uint64_t pending = 0;
    for (size_t i = 0; i < decisions.count; i++) {
        if ((decisions.items[i].applied_run && !*digests[i]) ||
            !is_undo_consistent(&decisions, &decisions.items[i]))
            return report_journal_mismatch(verification, "decision", i + 1, nullptr, error);
        covered += *digests[i] != '\0';
        pending += decisions.items[i].state == DECISION_PENDING;
    }
    json_add_count(verification->result, "decisions", covered);
    json_add_count(verification->result, "pending", pending);
    return true;
}

bool verify_journal(struct verification *verification, struct error *error)
{
    return check_runs(verification, error) && check_decisions(verification, error) &&
           verify_control_events(verification, error);
}
