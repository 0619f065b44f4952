#include "transfer/export/pack.h"

#include <stdlib.h>
#include <zip.h>

#include "base/file.h"
#include "state/run_index.h"
#include "store/journal/journal_write.h"
#include "transfer/export/audit_report.h"

/* An input archive with this zip comment is rejected. */
#define ARCHIVE_COMMENT "rowcall audit pack"

enum {
    COMPRESSION_LEVEL = 1
};

/* Sets the entry of run `number` in `roles` to `role`, and sets its omitted comparison runs to
 * PACK_REFERENCED. Skips a run that is unknown, pruned or already PACK_COVERED. */
static bool include_run_with_comparisons(struct export_context *context, enum pack_role *roles,
                                         int64_t number, enum pack_role role, struct error *error)
{
    const struct history *history = &context->history;
    struct run_sources sources;
    if ((size_t)number - 1 >= history->run_count || history->runs[number - 1].pruned ||
        roles[number - 1] == PACK_COVERED)
        return true;
    roles[number - 1] = role;
    if (!journal_read_run_sources(context->workspace->journal, number, &context->arena, &sources,
                                  error))
        return false;
    LIST_EACH(compared, sources.across) {
        size_t index = (size_t)*compared - 1;
        if (index < history->run_count && !roles[index] && !history->runs[index].pruned)
            roles[index] = PACK_REFERENCED;
    }
    return true;
}

const enum pack_role *pack_assign_roles(struct export_context *context, struct error *error)
{
    const struct export_source *source = &context->source;
    const struct history *history = &context->history;
    enum pack_role *roles = arena_calloc(&context->arena, history->run_count, sizeof *roles);
    bool ok = true;
    for (size_t i = 0; ok && i < history->run_count; i++)
        if (source->is_ledger || history->runs[i].delivery == source->runs[0]->delivery)
            ok = include_run_with_comparisons(context, roles, (int64_t)i + 1, PACK_COVERED, error);
    for (size_t i = 0; ok && i < source->decisions.count; i++)
        if (source->applies_to_run[i])
            ok = include_run_with_comparisons(context, roles, source->decisions.items[i].run,
                                              PACK_REFERENCED, error);
    return ok ? roles : nullptr;
}

/* Adds `directory`/`name` to `paths`, unless the result has a ".." component. */
static bool add_path(struct dict *paths, const char *directory, const char *name,
                     struct error *error)
{
    char *path = mem_format_text("%s/%s", directory, name);
    bool ok = (!strstr(path, "/../") && !str_ends_with(str_from_cstr(path), STR("/.."))) ||
              error_set(error, STATUS_FAILED, "A receipt lists %s, which is outside its directory.",
                        path);
    if (ok)
        dict_add_key(paths, str_from_cstr(path));
    free(path);
    return ok;
}

static bool list_receipt_files(struct export_context *context, const cJSON *body,
                               const struct journal_run *run, struct dict *paths,
                               struct error *error)
{
    const char *directory =
        arena_format_text(&context->arena, "runs/%s", json_get_text(body, "folder"));
    if (strcmp(directory, run->directory) != 0)
        return error_set(error, STATUS_FAILED, "%s does not match " PACK_JOURNAL_NAME ".",
                         receipt_chain_get_path(&context->chain, body));
    bool ok = true;
    JSON_EACH(input, json_get_member(body, "inputs"))
        ok = ok && add_path(paths, "inputs", json_get_text(input, "sha256"), error);
    JSON_EACH(file, json_get_member(body, "files"))
        ok = ok && add_path(paths, directory, file->string ? file->string : "", error);
    return ok && add_path(paths, directory, REBUILT_INDEX_CHECKSUM, error);
}

bool pack_list_run_files(struct export_context *context, const enum pack_role *roles,
                         struct dict *paths, struct error *error)
{
    size_t index = 0;
    LIST_EACH(body, context->chain.bodies) {
        if (!receipt_has_kind(*body, "run") || index == context->history.run_count)
            continue;
        if (roles[index] &&
            !list_receipt_files(context, *body, &context->history.runs[index], paths, error))
            return false;
        index++;
    }
    return true;
}

void pack_append_checksum_line(struct buf *out, const char *sha256, const char *name)
{
    buf_printf(out, "%s%s  ", strpbrk(name, "\\\n") ? "\\" : "", sha256);
    for (; *name; name++)
        if (*name == '\\' || *name == '\n')
            buf_add_cstr(out, *name == '\n' ? "\\n" : "\\\\");
        else
            buf_add_char(out, *name);
    buf_add_char(out, '\n');
}

struct pack_writer {
    struct export_context *context;
    const char *name;
    zip_t *archive;
    struct buf checksums;
    bool is_cancelled;
};

static bool report_archive_error(const struct pack_writer *writer, struct error *error)
{
    return error_set(error, STATUS_FAILED, "cannot write %s: %s.", writer->name,
                     zip_strerror(writer->archive));
}

/* Adds the entry `name`, and takes ownership of `source`, which may be null after a failure. */
static bool add_entry(struct pack_writer *writer, const char *name, zip_source_t *source,
                      struct error *error)
{
    zip_int64_t index = source ? zip_file_add(writer->archive, name, source, ZIP_FL_ENC_GUESS) : -1;
    if (index < 0)
        zip_source_free(source);
    return (index >= 0 && zip_set_file_compression(writer->archive, (zip_uint64_t)index,
                                                   ZIP_CM_DEFLATE, COMPRESSION_LEVEL) == 0) ||
           report_archive_error(writer, error);
}

/* Adds the entry `name` with a copy of `bytes`, which may be `writer->checksums`. */
static bool add_bytes(struct pack_writer *writer, const char *name, struct str bytes,
                      struct error *error)
{
    char sha256[SHA256_HEX_SIZE];
    bytes = arena_copy_str(&writer->context->arena, bytes);
    digest_hash_bytes(bytes, sha256);
    pack_append_checksum_line(&writer->checksums, sha256, name);
    return add_entry(writer, name, zip_source_buffer(writer->archive, bytes.ptr, bytes.len, 0),
                     error);
}

static bool add_file(struct pack_writer *writer, const char *name, const char *path,
                     struct error *error)
{
    char sha256[SHA256_HEX_SIZE];
    if (!digest_hash_file(path, sha256, error))
        return false;
    pack_append_checksum_line(&writer->checksums, sha256, name);
    return add_entry(writer, name, zip_source_file(writer->archive, path, 0, -1), error);
}

static bool add_documents(struct pack_writer *writer, struct error *error)
{
    struct export_context *context = writer->context;
    struct buf text = {};
    bool ok = true;
    for (enum audit_document document = AUDIT_README; ok && document < AUDIT_DOCUMENT_COUNT;
         document++) {
        text.len = 0;
        ok = audit_report_render_document(context, document, &text, error) &&
             add_bytes(writer, audit_report_get_file_name(document), buf_get_str(&text), error);
    }
    buf_free(&text);
    cJSON *manifest = cJSON_CreateObject();
    json_add_count(manifest, "rowcall", PACK_FORMAT);
    json_add_cstr(manifest, "version", PACKAGE_VERSION);
    json_add_id(manifest, "run", context->source.is_ledger ? 0 : context->source.runs[0]->number);
    const char *line =
        arena_format_text(&context->arena, "%s\n", json_print(&context->arena, manifest));
    cJSON_Delete(manifest);
    return ok && add_bytes(writer, PACK_MANIFEST_NAME, str_from_cstr(line), error);
}

static void list_receipts(const struct receipt_chain *chain, struct dict *paths)
{
    for (size_t i = 0; i < chain->bodies.count; i++) {
        bool is_signed = *json_get_text(chain->bodies.items[i], "signer");
        for (int is_signature = 0; is_signature <= is_signed; is_signature++) {
            char *path =
                receipt_make_path("receipts", (int64_t)i + 1, is_signature ? "sig" : "json");
            dict_add_key(paths, str_from_cstr(path));
            free(path);
        }
    }
}

static bool add_workspace_files(struct pack_writer *writer, struct error *error)
{
    struct export_context *context = writer->context;
    const enum pack_role *roles = pack_assign_roles(context, error);
    for (size_t i = 0; roles && i < context->history.run_count; i++)
        if (roles[i])
            run_index_restore(context->workspace, &context->history.runs[i]);
    struct dict paths = {};
    list_receipts(&context->chain, &paths);
    bool ok = roles && pack_list_run_files(context, roles, &paths, error);
    for (size_t i = 0; ok && i < paths.keys.count; i++) {
        const char *name = paths.keys.items[i].ptr;
        char *path = workspace_make_path(context->workspace, "%s", name);
        if (file_exists(path) || strcmp(path_basename(name), REBUILT_INDEX_CHECKSUM) != 0)
            ok = add_file(writer, name, path, error) &&
                 progress_report(&context->source.progress, "Hashing",
                                 (double)i / (double)paths.keys.count, error);
        free(path);
    }
    dict_free(&paths);
    return ok;
}

/* Adds a copy of the journal, saved at `path`. Fails if the journal has changed since `context` was
 * read, because the documents would not match the copy. */
static bool add_journal(struct pack_writer *writer, const char *path, struct error *error)
{
    struct export_context *context = writer->context;
    struct journal *journal = context->workspace->journal;
    struct receipt_list receipts;
    struct decision_list decisions;
    struct history history;
    struct control_event_list events;
    if (!journal_save_copy(journal, path, error) ||
        !journal_read_receipts(journal, &context->arena, &receipts, error) ||
        !journal_read_decisions(journal, &context->arena, &decisions, error) ||
        !journal_read_history(journal, &context->arena, &history, error) ||
        !journal_read_control_events(journal, &context->arena, &events, error))
        return false;
    if (receipts.count != context->chain.links.count ||
        decisions.count != context->source.decisions.count ||
        history.run_count != context->history.run_count ||
        events.count != context->controls.events.count)
        return error_set(error, STATUS_FAILED, "%s changed during the export. Export it again.",
                         context->workspace->path);
    return add_file(writer, PACK_JOURNAL_NAME, path, error);
}

static void report_progress(zip_t *, double ratio, void *opaque)
{
    struct pack_writer *writer = opaque;
    struct error ignored;
    writer->is_cancelled |=
        !progress_report(&writer->context->source.progress, "Packing", ratio, &ignored);
}

static int is_write_cancelled(zip_t *, void *opaque)
{
    return ((const struct pack_writer *)opaque)->is_cancelled;
}

static bool close_archive(struct pack_writer *writer, struct error *error)
{
    zip_register_progress_callback_with_state(writer->archive, 0.002, report_progress, nullptr,
                                              writer);
    zip_register_cancel_callback_with_state(writer->archive, is_write_cancelled, nullptr, writer);
    return (zip_set_archive_comment(writer->archive, ARCHIVE_COMMENT, strlen(ARCHIVE_COMMENT)) ==
                0 &&
            zip_close(writer->archive) == 0) ||
           report_archive_error(writer, error);
}

bool pack_write(struct export_context *context, const char *path, const char *name,
                struct error *error)
{
    struct pack_writer writer = {.context = context, .name = name};
    char *directory =
        audit_report_init_context(context, error) ? file_make_temp_directory(error) : nullptr;
    if (!directory)
        return false;
    writer.archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    bool ok =
        (writer.archive || error_errno(error, "cannot write %s", name)) &&
        add_journal(&writer, arena_format_text(&context->arena, "%s/" PACK_JOURNAL_NAME, directory),
                    error) &&
        add_documents(&writer, error) && add_workspace_files(&writer, error) &&
        add_bytes(&writer, PACK_CHECKSUMS_NAME, buf_get_str(&writer.checksums), error) &&
        close_archive(&writer, error);
    if (!ok && writer.archive)
        zip_discard(writer.archive);
    struct error ignored;
    file_remove_tree(directory, &ignored);
    free(directory);
    buf_free(&writer.checksums);
    return ok;
}

bool pack_is_audit_pack_file(const char *path)
{
    zip_t *archive = zip_open(path, ZIP_RDONLY, nullptr);
    if (!archive)
        return false;
    bool is_pack = zip_name_locate(archive, PACK_MANIFEST_NAME, 0) >= 0 &&
                   zip_name_locate(archive, PACK_CHECKSUMS_NAME, 0) >= 0;
    zip_discard(archive);
    return is_pack;
}
