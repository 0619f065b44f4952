#include "decide/controls.h"

#include <inttypes.h>

#include "base/unicode.h"
#include "decide/decide.h"
#include "store/journal/checkpoint.h"
#include "store/journal/journal_write.h"
#include "store/receipt/signing.h"

bool controls_read(struct workspace *workspace, struct arena *arena, struct controls *controls,
                   struct error *error)
{
    *controls = (struct controls){.rules_sha256 = ""};
    if (!journal_read_control_events(workspace->journal, arena, &controls->events, error))
        return false;
    LIST_EACH(event, controls->events) {
        if (event->kind == CONTROL_POLICY)
            controls->has_policy =
                decimal_parse(str_from_cstr(event->threshold), &controls->threshold);
        if (event->kind == CONTROL_CLOSE || event->kind == CONTROL_REOPEN)
            controls->closed_through = event->closed_through;
        if (*event->rules_sha256)
            controls->rules_sha256 = event->rules_sha256;
    }
    return true;
}

void controls_hash_rules(const struct bundle *bundle, char hex[SHA256_HEX_SIZE])
{
    struct arena arena = {};
    const char **entries = arena_calloc(&arena, bundle->files.count, sizeof *entries);
    size_t count = 0;
    LIST_EACH(file, bundle->files) {
        if (file->unused)
            continue;
        digest_hash_bytes(buf_get_str(&file->bytes), hex);
        entries[count++] = arena_format_text(&arena, "%s  %s\n", hex,
                                             file == bundle->files.items ? "" : file->name);
    }
    text_list_sort(entries, count);
    struct digest *digest = digest_start();
    for (size_t i = 0; i < count; i++)
        digest_add_bytes(digest, str_from_cstr(entries[i]));
    digest_finish(digest, hex);
    arena_free(&arena);
}

bool controls_check_delivery_open(const struct journal_delivery *delivery, struct error *error)
{
    return !delivery->closed ||
           error_set(error, STATUS_USAGE,
                     "Delivery %" PRId64 " (%s) is closed, so it accepts no decision and no rerun."
                     " To change it, run rowcall reopen --note WHY.",
                     delivery->number, delivery->first_name);
}

cJSON *controls_create_receipt(enum control_kind kind, const char *summary, const char *note)
{
    cJSON *body = receipt_new(control_kind_get_name(kind));
    json_add_cstr(body, "summary", summary);
    json_add_text(body, "note", str_strip(str_from_cstr(note)));
    return body;
}

bool controls_add_decisions(struct workspace *workspace, cJSON *body, const char *key,
                            struct id_list ids, struct error *error)
{
    struct arena arena = {};
    struct receipt_decision *decisions = arena_calloc(&arena, ids.count, sizeof *decisions);
    bool ok = true;
    for (size_t i = 0; ok && i < ids.count; i++) {
        decisions[i].id = ids.items[i];
        ok = journal_hash_decision(workspace->journal, ids.items[i], decisions[i].sha256, error);
    }
    if (ok)
        receipt_add_decisions(body, key, decisions, ids.count);
    arena_free(&arena);
    return ok;
}

const struct journal_decision *controls_find_request(const struct decision_list *decisions,
                                                     enum decision_kind kind, const char *user)
{
    for (size_t i = decisions->count; i-- > 0;) {
        const struct journal_decision *decision = &decisions->items[i];
        if (decision->kind == kind && decision->state == DECISION_REQUESTED &&
            strcmp(decision->user, user) == 0)
            return decision;
    }
    return nullptr;
}

static bool insert_request(struct workspace *workspace, struct journal_decision *request,
                           struct arena *arena, struct error *error)
{
    struct decision_list decisions;
    if (!journal_read_decisions(workspace->journal, arena, &decisions, error) ||
        !journal_get_last_run(workspace->journal, &request->run, error))
        return false;
    const struct journal_decision *previous =
        controls_find_request(&decisions, request->kind, request->user);
    if (previous && strcmp(previous->value, request->value) == 0) {
        *request = *previous;
        return true;
    }
    if (previous &&
        !decide_cancel_decision(workspace, previous->id, "replaced by a newer request", error))
        return false;
    journal_add_decision(workspace->journal, request);
    return true;
}

bool controls_save_request(struct workspace *workspace, struct journal_decision *request,
                           struct arena *arena, struct error *error)
{
    request->state = DECISION_REQUESTED;
    request->user = workspace_get_account_name(arena);
    request->note = arena_copy_str(arena, str_strip(str_from_cstr(request->note))).ptr;
    request->column = request->factor = request->replaced_json = "";
    return checkpoint_check_journal(workspace, error) &&
           journal_begin_write(workspace->journal, error) &&
           journal_end_write(workspace->journal, insert_request(workspace, request, arena, error),
                             error);
}

bool controls_require_note(const struct control_options *options, const char *command,
                           struct error *error)
{
    return str_strip(str_from_cstr(options->note)).len ||
           error_set(error, STATUS_USAGE, "%s needs a note that says why. Add --note TEXT.",
                     command);
}

bool control_commit_begin(struct control_commit *commit, const struct control_options *options,
                          struct error *error)
{
    commit->user = workspace_get_account_name(&commit->arena);
    commit->receipts = cJSON_CreateArray();
    if (!unicode_is_valid(str_from_cstr(options->note)))
        return error_set(error, STATUS_USAGE,
                         "The note is not UTF-8. Type it again in a terminal that uses UTF-8.");
    if (signing_open_signer(commit->workspace, options->key_path, false, &commit->signer, error))
        commit->commit = commit_begin(commit->workspace, &options->progress, error);
    return commit->commit &&
           controls_read(commit->workspace, &commit->arena, &commit->controls, error);
}

bool control_commit_add_receipt(struct control_commit *commit, cJSON *body, struct error *error)
{
    cJSON_AddItemToArray(commit->receipts, body);
    return commit_add_receipt(commit->commit, body, commit->signer, error);
}

struct control_recorder {
    const cJSON *receipts;
    bool (*record)(void *context, struct journal *journal, struct error *error);
    void *context;
};

static bool record_events(void *context, struct journal *journal, struct error *error)
{
    const struct control_recorder *recorder = context;
    JSON_EACH(body, recorder->receipts)
        journal_add_control_event(journal, body);
    return !recorder->record || recorder->record(recorder->context, journal, error);
}

bool control_commit_finish(struct control_commit *commit,
                           bool (*record)(void *context, struct journal *journal,
                                          struct error *error),
                           void *context, struct error *error)
{
    struct control_recorder recorder = {commit->receipts, record, context};
    return commit_finish(commit->commit, record_events, &recorder, error);
}

void control_commit_free(struct control_commit *commit)
{
    commit_free(commit->commit);
    signer_close(commit->signer);
    cJSON_Delete(commit->receipts);
    arena_free(&commit->arena);
}

void control_result_move_receipts(struct control_result *result, struct control_commit *commit)
{
    result->receipts = commit->receipts;
    commit->receipts = nullptr;
}

void control_result_free(struct control_result *result)
{
    cJSON_Delete(result->receipts);
    arena_free(&result->arena);
    *result = (struct control_result){};
}
