#include "store/receipt/receipt.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "base/timestamp.h"
#include "store/workspace/file_listing.h"

enum {
    RECEIPT_FORMAT = 1,
    RECEIPT_LIMIT = 1 << 30,
};

cJSON *receipt_new(const char *kind)
{
    cJSON *body = cJSON_CreateObject();
    json_add_count(body, "rowcall", RECEIPT_FORMAT);
    json_add_text(body, "version", STR(PACKAGE_VERSION));
    json_add_cstr(body, "kind", kind);
    return body;
}

static void copy_members(cJSON *to, const cJSON *from, const char *const *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (json_get_member(from, keys[i]))
            cJSON_AddItemToObject(to, keys[i],
                                  cJSON_Duplicate(json_get_member(from, keys[i]), true));
}

static void add_inputs(cJSON *body, const struct pass_stats *stats)
{
    cJSON *inputs = cJSON_AddArrayToObject(body, "inputs");
    for (size_t i = 0; i < stats->inputs.count; i++) {
        cJSON *entry = json_append_object(inputs);
        json_add_cstr(entry, "name", stats->inputs.items[i].name);
        json_add_cstr(entry, "sha256", stats->inputs.items[i].sha256);
    }
}

void receipt_add_decisions(cJSON *body, const char *key, const struct receipt_decision *decisions,
                           size_t count)
{
    cJSON *list = cJSON_AddArrayToObject(body, key);
    for (size_t i = 0; i < count; i++) {
        cJSON *entry = json_append_object(list);
        json_add_count(entry, "id", (uint64_t)decisions[i].id);
        json_add_cstr(entry, "sha256", decisions[i].sha256);
    }
}

cJSON *receipt_build_decisions_body(const struct receipt_decision *decisions, size_t count)
{
    cJSON *body = receipt_new("decisions");
    receipt_add_decisions(body, "decisions", decisions, count);
    return body;
}

/* Returns the checksum of the file `name` if `stats` has it, or else null. */
static const char *find_known_checksum(const struct pass_stats *stats, struct str name)
{
    for (enum fate fate = 0; fate < ROW_FATE_COUNT; fate++) {
        struct str stem = str_from_cstr(fate_get_name(fate));
        if (str_starts_with(name, stem) &&
            str_equal(str_slice(name, stem.len, name.len), STR(".csv")))
            return stats->file_sha256[fate];
    }
    return nullptr;
}

static bool add_file_checksums(cJSON *body, const struct receipt_run *run, struct error *error)
{
    cJSON *files = cJSON_AddObjectToObject(body, "files");
    struct dict names = {};
    bool ok = file_listing_read(run->staged_directory, true, &names, error);
    for (size_t i = 0; ok && i < names.keys.count; i++) {
        struct str name = names.keys.items[i];
        const char *known_checksum = find_known_checksum(run->stats, name);
        char *path = mem_format_text("%s/%s", run->staged_directory, name.ptr);
        char sha256[SHA256_HEX_SIZE];
        ok = known_checksum || digest_hash_file(path, sha256, error);
        if (ok)
            json_add_cstr(files, name.ptr, known_checksum ? known_checksum : sha256);
        free(path);
    }
    dict_free(&names);
    return ok;
}

cJSON *receipt_build_run_body(const struct receipt_run *run, struct error *error)
{
    static const char *const identity_keys[] = {"run", "supersedes", "delivery", "status",
                                                "origin"};
    static const char *const result_keys[] = {"outputs", "rows", "totals", "unreadable", "steps"};
    cJSON *body = receipt_new("run");
    copy_members(body, run->report, identity_keys, COUNT_OF(identity_keys));
    json_add_cstr(body, "folder", run->name);
    add_inputs(body, run->stats);
    receipt_add_decisions(body, "decisions", run->decisions, run->decision_count);
    if (!add_file_checksums(body, run, error)) {
        cJSON_Delete(body);
        return nullptr;
    }
    copy_members(body, run->report, result_keys, COUNT_OF(result_keys));
    return body;
}

cJSON *receipt_build_prune_body(struct text_list runs, struct text_list inputs)
{
    cJSON *body = receipt_new("prune");
    json_add_list(body, "removed_runs", runs);
    json_add_list(body, "removed_inputs", inputs);
    return body;
}

char *receipt_make_path(const char *directory, int64_t number, const char *extension)
{
    return mem_format_text("%s/%04" PRId64 ".%s", directory, number, extension);
}

static void add_chain_fields(cJSON *body, const char *user, const struct signer *signer,
                             const struct receipt_link *head)
{
    struct timestamp now = timestamp_format(time(nullptr), TIMESTAMP_ISO);
    json_add_count(body, "receipt", (uint64_t)head->number + 1);
    json_add_cstr(body, "time", now.text);
    json_add_cstr(body, "user", user);
    json_add_cstr(body, "signer", signer ? signer_get_public_key(signer) : "");
    json_add_cstr(body, "previous", head->sha256);
}

static bool save_receipt_file(const char *directory, int64_t number, const char *extension,
                              struct str bytes, struct error *error)
{
    char *path = receipt_make_path(directory, number, extension);
    bool ok = file_save(path, bytes, error);
    free(path);
    return ok;
}

bool receipt_write(cJSON *body, const char *user, const struct signer *signer,
                   const char *directory, struct receipt_link *link, struct error *error)
{
    add_chain_fields(body, user, signer, link);
    char *printed = cJSON_Print(body);
    char *text = mem_format_text("%s\n", printed);
    free(printed);
    bool ok = save_receipt_file(directory, link->number + 1, "json", str_from_cstr(text), error);
    if (ok && signer) {
        char signature[SIGNATURE_SIZE];
        signer_sign_message(signer, str_from_cstr(text), signature);
        ok = save_receipt_file(directory, link->number + 1, "sig",
                               (struct str){signature, SIGNATURE_SIZE}, error);
    }
    if (ok) {
        link->number++;
        digest_hash_bytes(str_from_cstr(text), link->sha256);
    }
    free(text);
    return ok;
}

static bool check_file_exists(const char *path, struct error *error)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return errno == ENOENT ? error_set(error, STATUS_FAILED,
                                           "%s is missing. Restore it from a backup.", path)
                               : error_errno(error, "cannot read %s", path);
    return S_ISREG(info.st_mode) ||
           error_set(error, STATUS_FAILED, "%s is no longer a file. Restore it from a backup.",
                     path);
}

static bool check_checksum(const char *path, const char *actual, const char *expected,
                           struct error *error)
{
    return strcmp(actual, expected) == 0 ||
           error_set(error, STATUS_FAILED,
                     "%s has been changed since it was written. Restore it from a backup.", path);
}

bool receipt_check_file(const char *path, const char *sha256, struct error *error)
{
    char actual[SHA256_HEX_SIZE];
    return check_file_exists(path, error) && digest_hash_file(path, actual, error) &&
           check_checksum(path, actual, sha256, error);
}

static bool load_receipt_file(const char *path, struct buf *bytes, struct error *error)
{
    return check_file_exists(path, error) && file_load(path, RECEIPT_LIMIT, bytes, error);
}

static bool check_signature(const char *path, const char *signer, struct str text,
                            struct error *error)
{
    if (!*signer)
        return !file_exists(path) ||
               error_set(error, STATUS_FAILED, "%s was added: its receipt is not signed.", path);
    struct buf signature = {};
    bool ok = load_receipt_file(path, &signature, error) &&
              (signer_verify_signature(signer, text, buf_get_str(&signature)) ||
               error_set(error, STATUS_FAILED,
                         "%s is not the signature of its receipt: one of them has been changed. "
                         "Restore both from a backup.",
                         path));
    buf_free(&signature);
    return ok;
}

static cJSON *parse_receipt(const char *path, struct buf *text, const struct receipt_link *link,
                            struct error *error)
{
    char sha256[SHA256_HEX_SIZE];
    digest_hash_bytes(buf_get_str(text), sha256);
    if (!check_checksum(path, sha256, link->sha256, error))
        return nullptr;
    cJSON *body = cJSON_Parse(buf_get_cstr(text));
    if (!body)
        error_write(error, STATUS_FAILED, "%s is not a receipt. Restore it from a backup.", path);
    if (json_get_count(body, "rowcall") <= RECEIPT_FORMAT)
        return body;
    error_write(error, STATUS_REFUSED,
                "%s was written by a newer rowcall (%s). Upgrade to read it.", path,
                json_get_text(body, "version"));
    cJSON_Delete(body);
    return nullptr;
}

cJSON *receipt_read(const char *directory, const struct receipt_link *link, struct error *error)
{
    char *path = receipt_make_path(directory, link->number, "json");
    char *signature_path = receipt_make_path(directory, link->number, "sig");
    struct buf text = {};
    cJSON *body =
        load_receipt_file(path, &text, error) ? parse_receipt(path, &text, link, error) : nullptr;
    if (body && !check_signature(signature_path, json_get_text(body, "signer"), buf_get_str(&text),
                                 error)) {
        cJSON_Delete(body);
        body = nullptr;
    }
    buf_free(&text);
    free(signature_path);
    free(path);
    return body;
}
