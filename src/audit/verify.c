#include "audit/verify.h"

#include <stdlib.h>

#include "audit/verify_internal.h"
#include "state/run.h"

enum {
    MAX_ATTEMPTS = 5
};

static bool check_signer(struct verification *verification, const cJSON *body,
                         const struct dict *keys, struct error *error)
{
    const char *signer = json_get_text(body, "signer");
    struct text_list paths = verification->request->public_key_paths;
    if (!paths.count || dict_find_key(keys, str_from_cstr(signer)) != DICT_ABSENT)
        return true;
    return error_set(
        error, STATUS_FAILED, "%s is %s %s. Ask %s, who wrote it, for the reason.",
        receipt_chain_get_path(&verification->chain, body),
        *signer ? "signed with another key than" : "not signed, so not with the key in",
        paths.count == 1 ? paths.items[0] : "any file of --pub", json_get_text(body, "user"));
}

/* Checks each receipt's signer against `keys`, the public keys of --pub, and adds the signers to
 * `verification->result`. */
static bool verify_signers(struct verification *verification, const struct dict *keys,
                           struct error *error)
{
    struct receipt_chain *chain = &verification->chain;
    struct dict signers = {};
    uint64_t count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < chain->bodies.count; i++) {
        const cJSON *body = chain->bodies.items[i];
        ok = check_signer(verification, body, keys, error);
        if (*json_get_text(body, "signer")) {
            dict_add_key(&signers, str_from_cstr(json_get_text(body, "signer")));
            count++;
        }
    }
    json_add_count(verification->result, "signed", count);
    cJSON *list = cJSON_AddArrayToObject(verification->result, "signers");
    for (size_t i = 0; i < signers.keys.count; i++)
        json_append_text(list, signers.keys.items[i]);
    dict_free(&signers);
    return ok;
}

bool verify_load_chain(struct verification *verification, struct workspace *workspace,
                       struct error *error)
{
    struct receipt_chain *chain = &verification->chain;
    if (!receipt_chain_read(chain, workspace, error))
        return false;
    for (size_t i = 0; i < chain->bodies.count; i++)
        if (receipt_has_kind(chain->bodies.items[i], "run"))
            *LIST_ADD(verification->runs) = chain->bodies.items[i];
    return journal_read_history(workspace->journal, &chain->arena, &verification->history, error);
}

static bool run_checks(struct verification *verification, struct workspace *workspace,
                       const struct dict *keys, struct error *error)
{
    const struct verify_request *request = verification->request;
    struct receipt_chain *chain = &verification->chain;
    if (!verify_load_chain(verification, workspace, error) ||
        (request->run && !run_find_record(&verification->history, request->run, error)))
        return false;
    size_t count = chain->links.count;
    json_add_cstr(verification->result, "head", count ? chain->links.items[count - 1].sha256 : "");
    json_add_count(verification->result, "receipts", count);
    if (!verify_signers(verification, keys, error) || !verify_journal(verification, error) ||
        !verify_controls(verification, error) || !verify_files(verification, error) ||
        (request->rerun && !verify_rerun(verification, error)))
        return false;
    if (request->warn_drift)
        verify_steps(verification);
    bool is_export;
    return !request->data_path || verify_exported_file(verification, &is_export, error) ||
           (!is_export && verify_data_file(verification, error));
}

/* Returns true if a writer has committed since `chain` was read. Readers take no lock, so a
 * concurrent commit can make a valid workspace fail verification. */
static bool has_concurrent_commit(struct receipt_chain *chain)
{
    struct receipt_list current;
    struct error ignored;
    return journal_read_receipts(chain->workspace->journal, &chain->arena, &current, &ignored) &&
           current.count != chain->links.count;
}

cJSON *verify_workspace(struct workspace *workspace, const struct verify_request *request,
                        struct error *error)
{
    struct dict keys = {};
    for (size_t i = 0; i < request->public_key_paths.count; i++) {
        char key[PUBLIC_KEY_TEXT];
        if (!signer_read_public_key(request->public_key_paths.items[i], key, error)) {
            dict_free(&keys);
            return nullptr;
        }
        dict_add_key(&keys, str_from_cstr(key));
    }
    cJSON *result = nullptr;
    struct error cause;
    bool ok = false;
    bool should_retry = true;
    for (int attempt = 0; should_retry && attempt < MAX_ATTEMPTS; attempt++) {
        cJSON_Delete(result);
        result = cJSON_CreateObject();
        cJSON_AddArrayToObject(result, "caveats");
        struct verification verification = {.request = request, .result = result};
        ok = run_checks(&verification, workspace, &keys, &cause);
        should_retry = !ok && has_concurrent_commit(&verification.chain);
        free(verification.runs.items);
        receipt_chain_free(&verification.chain);
    }
    dict_free(&keys);
    if (!ok)
        *error = cause;
    return verify_finish_result(result, ok, &cause);
}

cJSON *verify_finish_result(cJSON *result, bool ok, const struct error *cause)
{
    if (!ok && cause->status != STATUS_FAILED) {
        cJSON_Delete(result);
        return nullptr;
    }
    cJSON_DeleteItemFromObjectCaseSensitive(result, "ok");
    cJSON_DeleteItemFromObjectCaseSensitive(result, "broken");
    cJSON_AddBoolToObject(result, "ok", ok);
    cJSON_AddItemToObject(result, "broken",
                          ok ? cJSON_CreateNull() : json_new_string(str_from_cstr(cause->message)));
    return result;
}
