#include "store/receipt/signing.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"

const char signing_disabled[] = "--no-sign";

/* Returns whether `account` signed receipt `number` in `directory`. Returns false if the signature
 * file is missing or the receipt is unreadable; rowcall verify reports corrupt receipts. */
static bool is_receipt_signed_by_account(const char *directory, int64_t number, const char *account)
{
    char *signature_path = receipt_make_path(directory, number, "sig");
    char *body_path = receipt_make_path(directory, number, "json");
    struct error ignored;
    cJSON *body = file_exists(signature_path) ? json_load(body_path, &ignored) : nullptr;
    bool is_signed =
        *json_get_text(body, "signer") && strcmp(json_get_text(body, "user"), account) == 0;
    cJSON_Delete(body);
    free(body_path);
    free(signature_path);
    return is_signed;
}

static bool check_account_never_signed(struct workspace *workspace, struct error *error)
{
    struct arena arena = {};
    const char *account = workspace_get_account_name(&arena);
    const char *directory = arena_format_text(&arena, "%s/receipts", workspace->path);
    struct receipt_list receipts = {};
    bool ok = journal_read_receipts(workspace->journal, &arena, &receipts, error) &&
              workspace_wait_for_commit(workspace, error);
    for (size_t i = receipts.count; ok && i-- > 0;) {
        if (!is_receipt_signed_by_account(directory, receipts.items[i].number, account))
            continue;
        char *default_path = signer_get_default_path();
        ok = error_set(error, STATUS_USAGE,
                       "%s signed receipt %" PRId64 " of %s, but there is no key now at %s. Give"
                       " --key FILE, or --no-sign to write an unsigned receipt.",
                       account, receipts.items[i].number, workspace->path,
                       default_path ? default_path : "$HOME/.config/rowcall/key");
        free(default_path);
    }
    arena_free(&arena);
    return ok;
}

bool signing_open_signer(struct workspace *workspace, const char *key_path, bool dry_run,
                         struct signer **signer, struct error *error)
{
    *signer = nullptr;
    return key_path == signing_disabled ||
           (signer_open(key_path, signer, error) &&
            (*signer || dry_run || check_account_never_signed(workspace, error)));
}
