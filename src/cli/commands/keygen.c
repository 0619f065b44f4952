#include "audit/keygen.h"
#include "base/text_table.h"
#include "cli/command.h"
#include "cli/output/print.h"

static void print_key(const cJSON *key)
{
    struct buf text = {};
    struct text_table table = {.align = "ll"};
    text_table_add_cstr(&table, "Private key, to keep secret");
    text_table_add_cstr(&table, json_get_text(key, "key"));
    text_table_add_cstr(&table, "Public key, for auditors");
    text_table_add_cstr(&table, json_get_text(key, "pub"));
    text_table_render(&table, 0, &text);
    buf_add_cstr(&text, cJSON_IsTrue(json_get_member(key, "default"))
                            ? "Your receipts are signed with it from now on.\n"
                            : "To sign with it, give --key to clean, replay, attest and prune.\n");
    print_result(buf_get_str(&text));
    buf_free(&text);
}

static enum status run_keygen(const struct invocation *invocation, struct error *error)
{
    cJSON *key = keygen_generate_key_pair(invocation->options[OPTION_KEY], error);
    if (!key)
        return error->status;
    (invocation->options[OPTION_JSON] ? print_json : print_key)(key);
    cJSON_Delete(key);
    return STATUS_OK;
}

const struct command command_keygen = {
    .name = "keygen",
    .summary = "generate a key for signing receipts",
    .examples = "rowcall keygen\n"
                "rowcall keygen --key nightly.key",
    .usage = "[--key FILE]",
    .description = "Generates an Ed25519 key pair as two PEM files. FILE is the private key, which "
                   "only you can read. FILE.pub is the public key, which auditors pass to verify "
                   "--pub. An existing key is never overwritten.\n\n"
                   "Without --key, the key is written to rowcall/key in your configuration "
                   "directory ($XDG_CONFIG_HOME, or ~/.config), and is used to sign every receipt "
                   "that you write afterwards.",
    .options = {OPTION_KEY, OPTION_JSON},
    .run = run_keygen,
};
