/* verify_pack.c - verifies an audit pack by restoring it as a temporary workspace.
 *
 * The restored paths are read from the receipts. The workspace has no staging/ directory, so
 * recovery steps listed in the pack's journal are not executed. */
#include <stdio.h>
#include <stdlib.h>

#include "audit/verify_internal.h"
#include "base/file.h"
#include "transfer/export/audit_report.h"
#include "transfer/export/pack.h"
#include "transfer/export/pack_archive.h"

struct pack_verifier {
    struct verify_request request;
    struct pack_archive archive;
    const char *directory; /* of the restored workspace */
    cJSON *manifest;
    struct workspace *workspace;
    struct export_context context;
    cJSON *result;
};

/* Moves the pack entry `relative_path`, if it exists, to the same path in the restored
 * workspace. */
static bool restore_file(struct pack_verifier *verifier, const char *relative_path,
                         struct error *error)
{
    const struct pack_entry *entry = pack_archive_claim_entry(&verifier->archive, relative_path);
    char *path = mem_format_text("%s/%s", verifier->directory, relative_path);
    bool ok =
        !entry ||
        (path_for_each_parent(path, strlen(verifier->directory), file_make_directory, error) &&
         (rename(entry->path, path) == 0 || error_errno(error, "cannot write %s", path)));
    free(path);
    return ok;
}

static bool restore_receipts(struct pack_verifier *verifier, struct error *error)
{
    struct receipt_list receipts;
    bool ok = journal_read_receipts(verifier->workspace->journal, &verifier->archive.arena,
                                    &receipts, error);
    for (size_t i = 0; ok && i < 2 * receipts.count; i++) {
        char *path = receipt_make_path("receipts", (int64_t)(i / 2) + 1, i % 2 ? "sig" : "json");
        ok = restore_file(verifier, path, error);
        free(path);
    }
    return ok;
}

static bool read_manifest(struct pack_verifier *verifier, struct error *error)
{
    const char *name = verifier->archive.name;
    const struct pack_entry *entry =
        pack_archive_require_entry(&verifier->archive, PACK_MANIFEST_NAME, error);
    if (!entry)
        return false;
    verifier->manifest = json_load(entry->path, error);
    uint64_t format = json_get_count(verifier->manifest, "rowcall");
    if (format > PACK_FORMAT)
        return error_set(error, STATUS_REFUSED,
                         "%s was written by a newer rowcall (%s). Upgrade to read it.", name,
                         json_get_text(verifier->manifest, "version"));
    return format || error_set(error, STATUS_FAILED,
                               "%s: " PACK_MANIFEST_NAME " is not the manifest of a pack.", name);
}

static bool restore_workspace(struct pack_verifier *verifier, struct error *error)
{
    if (!read_manifest(verifier, error) ||
        !pack_archive_require_entry(&verifier->archive, PACK_JOURNAL_NAME, error) ||
        !file_make_directory(verifier->directory, error) ||
        !restore_file(verifier, PACK_JOURNAL_NAME, error))
        return false;
    verifier->workspace = workspace_open(verifier->directory, error);
    int64_t run = (int64_t)json_get_count(verifier->manifest, "run");
    struct export_context *context = &verifier->context;
    if (!verifier->workspace || !restore_receipts(verifier, error) ||
        !export_context_open(context, verifier->workspace,
                             &(struct export_scope){.run = run, .is_ledger = !run},
                             &verifier->request.progress, error) ||
        !audit_report_init_context(context, error))
        return false;
    struct dict paths = {};
    verifier->request.pack_roles = pack_assign_roles(context, error);
    bool ok = verifier->request.pack_roles &&
              pack_list_run_files(context, verifier->request.pack_roles, &paths, error);
    LIST_EACH(path, paths.keys)
        ok = ok && restore_file(verifier, path->ptr, error);
    dict_free(&paths);
    return ok;
}

static bool report_changed_document(struct pack_verifier *verifier, const char *name,
                                    struct error *error)
{
    const char *version = json_get_text(verifier->manifest, "version");
    if (strcmp(version, PACKAGE_VERSION) == 0)
        return error_set(
            error, STATUS_FAILED,
            "%s: %s does not match the pack's runs and decisions, so it or " PACK_JOURNAL_NAME
            " has been changed. Ask for a new pack.",
            verifier->archive.name, name);
    cJSON *caveat = json_append_object(json_get_member(verifier->result, "caveats"));
    json_add_cstr(caveat, "message",
                  arena_format_text(&verifier->archive.arena,
                                    "%s is checked only against " PACK_CHECKSUMS_NAME ": the pack "
                                    "names rowcall %s, and rowcall " PACKAGE_VERSION
                                    " writes another text.",
                                    name, version));
    return true;
}

static bool check_documents(struct pack_verifier *verifier, struct error *error)
{
    struct buf text = {};
    bool ok = true;
    for (enum audit_document document = AUDIT_README; ok && document < AUDIT_DOCUMENT_COUNT;
         document++) {
        const char *name = audit_report_get_file_name(document);
        const struct pack_entry *entry =
            pack_archive_require_entry(&verifier->archive, name, error);
        char sha256[SHA256_HEX_SIZE];
        text.len = 0;
        ok = entry && audit_report_render_document(&verifier->context, document, &text, error);
        digest_hash_bytes(buf_get_str(&text), sha256);
        if (ok && strcmp(sha256, entry->sha256) != 0)
            ok = report_changed_document(verifier, name, error);
    }
    buf_free(&text);
    return ok;
}

static bool check_pack(struct pack_verifier *verifier, struct error *error)
{
    if (!restore_workspace(verifier, error)) {
        if (error->status == STATUS_USAGE)
            error->status = STATUS_FAILED;
        return false;
    }
    verifier->result = verify_workspace(verifier->workspace, &verifier->request, error);
    return cJSON_IsTrue(json_get_member(verifier->result, "ok")) &&
           check_documents(verifier, error) &&
           pack_archive_check_all_claimed(&verifier->archive, error);
}

/* Replaces each occurrence of `directory` in `error->message` with `name`. */
static void replace_directory_in_message(struct error *error, const char *directory,
                                         const char *name)
{
    struct buf message = {};
    const char *rest = error->message;
    for (const char *match; (match = strstr(rest, directory)); rest = match + strlen(directory))
        buf_printf(&message, "%.*s%s", (int)(match - rest), rest, name);
    buf_add_cstr(&message, rest);
    error_write(error, error->status, "%s", buf_get_cstr(&message));
    buf_free(&message);
}

cJSON *verify_pack(const char *path, const struct verify_request *request, struct error *error)
{
    char *temp_directory = file_make_temp_directory(error);
    if (!temp_directory)
        return nullptr;
    char *directory = mem_format_text("%s/workspace", temp_directory);
    struct pack_verifier verifier = {.request = *request, .directory = directory};
    bool ok =
        pack_archive_extract(&verifier.archive, path, temp_directory, &request->progress, error) &&
        check_pack(&verifier, error);
    if (!ok)
        replace_directory_in_message(error, directory, path);
    cJSON *result = verifier.result ? verifier.result : cJSON_CreateObject();
    json_add_count(result, "pack_files", verifier.archive.entries.count);
    export_context_close(&verifier.context);
    workspace_close(verifier.workspace);
    cJSON_Delete(verifier.manifest);
    pack_archive_free(&verifier.archive);
    struct error ignored;
    file_remove_tree(temp_directory, &ignored);
    free(directory);
    free(temp_directory);
    return verify_finish_result(result, ok, error);
}
