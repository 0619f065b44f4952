/* verify_export.c - implements --data for an export: regenerates it and compares the files. */
#include <inttypes.h>
#include <stdlib.h>

#include "audit/verify_internal.h"
#include "base/file.h"
#include "export/reference.h"
#include "transfer/export/pack.h"
#include "xlsx/sheet_reader.h"

/* Appends the first cell difference between `expected` and `actual` to `difference`. `name` is the
 * sheet name. */
static void compare_sheets(struct sheet_reader *expected, struct sheet_reader *actual,
                           const char *name, struct buf *difference)
{
    for (bool has_row = true; has_row && !difference->len;) {
        has_row = sheet_reader_read_next(expected);
        has_row |= sheet_reader_read_next(actual);
        for (size_t i = 0;
             !difference->len && (i < expected->cells.count || i < actual->cells.count); i++) {
            struct str exported = cell_get_text(sheet_reader_get_cell(expected, i));
            struct str found = cell_get_text(sheet_reader_get_cell(actual, i));
            if (!str_equal(exported, found))
                buf_printf(difference,
                           "row %" PRIu32 " of the sheet %s has \"%.*s\" instead of \"%.*s\"",
                           actual->row_number + !actual->cells.count, name, STR_ARG(found),
                           STR_ARG(exported));
        }
    }
}

static bool compare_workbooks(struct xlsx_workbook workbooks[2], struct buf *difference,
                              struct error *error)
{
    bool ok = true;
    if (workbooks[0].sheets.count != workbooks[1].sheets.count)
        buf_add_cstr(difference, "a sheet has been added or removed");
    for (size_t i = 0; ok && !difference->len && i < workbooks[0].sheets.count; i++) {
        const char *name = workbooks[0].sheets.items[i].name;
        struct sheet_reader readers[2];
        for (size_t j = 0; j < 2; j++)
            ok &= sheet_reader_open(&readers[j], &workbooks[j], &workbooks[j].sheets.items[i],
                                    UINT32_MAX, error);
        if (strcmp(name, workbooks[1].sheets.items[i].name) != 0)
            buf_printf(difference, "the sheet %s has been renamed or moved", name);
        else if (ok)
            compare_sheets(&readers[0], &readers[1], name, difference);
        for (size_t j = 0; j < 2; j++)
            sheet_reader_close(&readers[j]);
    }
    return ok;
}

static bool compare_with_workbook_export(struct export_context *context, const char *path,
                                         struct buf *difference, struct error *error)
{
    char *directory = file_make_temp_directory(error);
    if (!directory)
        return false;
    const char *paths[2] = {arena_format_text(&context->arena, "%s/export.xlsx", directory), path};
    struct blob files[2] = {BLOB_EMPTY, BLOB_EMPTY};
    struct xlsx_workbook workbooks[2] = {};
    bool ok = export_write_workbook(&context->source, paths[0], paths[0], error);
    for (size_t i = 0; ok && i < 2; i++) {
        ok = blob_open(&files[i], paths[i], STR(""), error) &&
             xlsx_open(&workbooks[i], &files[i], paths[i], error);
        workbooks[i].ignores_format_text = true;
    }
    ok = ok && compare_workbooks(workbooks, difference, error);
    for (size_t i = 0; i < 2; i++) {
        xlsx_close(&workbooks[i]);
        blob_close(&files[i]);
    }
    struct error ignored;
    file_remove_tree(directory, &ignored);
    free(directory);
    return ok;
}

static bool compare_with_html_export(const struct export_context *context, const char *path,
                                     struct buf *difference, struct error *error)
{
    struct buf page = {};
    char sha256[SHA256_HEX_SIZE];
    char expected_sha256[SHA256_HEX_SIZE];
    bool ok =
        export_render_html(&context->source, &page, error) && digest_hash_file(path, sha256, error);
    digest_hash_bytes(buf_get_str(&page), expected_sha256);
    if (ok && strcmp(sha256, expected_sha256) != 0)
        buf_add_cstr(difference, "its bytes differ");
    buf_free(&page);
    return ok;
}

/* Appends an explanation to `message` if `source` lacks the requested run or, without --run,
 * contains a superseded run. */
static void describe_outdated_runs(const struct verification *verification,
                                   const struct export_source *source, struct buf *message)
{
    const struct history *history = &verification->history;
    int64_t requested = verification->request->run;
    bool has_requested = false;
    for (size_t i = 0; i < source->run_count && !message->len; i++) {
        const struct journal_run *run = source->runs[i];
        const struct journal_run *current = history->deliveries[run->delivery - 1].current;
        has_requested |= run->number == requested;
        if (!requested && current->number != run->number)
            buf_printf(message,
                       ", but run %" PRId64 " has replaced run %" PRId64
                       ". Export it again, or add --run %" PRId64,
                       current->number, run->number, run->number);
    }
    if (requested && !has_requested)
        buf_printf(message, ", not of run %" PRId64, requested);
}

static bool check_export(struct verification *verification,
                         const struct export_reference *reference, struct buf *message,
                         struct error *error)
{
    const char *path = verification->request->data_path;
    const struct export_scope scope = {(int64_t)reference->run, reference->is_ledger,
                                       reference->run_count, reference->decision_count};
    struct export_context context;
    struct buf difference = {};
    struct buf failure_reason = {};
    bool ok = export_context_open(&context, verification->chain.workspace, &scope,
                                  &verification->request->progress, error);
    if (ok && !reference->run_count)
        buf_add_cstr(&difference, "it has been saved in another format");
    else if (ok && export_is_generated_html(path))
        ok = compare_with_html_export(&context, path, &difference, error);
    else if (ok)
        ok = compare_with_workbook_export(&context, path, &difference, error);
    if (ok && difference.len)
        buf_printf(&failure_reason, ": %s. rowcall import reads the corrections in a workbook",
                   buf_get_cstr(&difference));
    else if (ok)
        describe_outdated_runs(verification, &context.source, &failure_reason);
    buf_printf(message, "%s is %s export of ", path, difference.len ? "a changed" : "an unchanged");
    if (reference->is_ledger)
        buf_printf(message, "the ledger as of run %" PRIu64, reference->run_count);
    else
        buf_printf(message, "run %" PRIu64, reference->run);
    buf_printf(message, "%s.", buf_get_cstr(&failure_reason));
    if (failure_reason.len)
        ok = error_set(error, STATUS_FAILED, "%s", buf_get_cstr(message));
    buf_free(&failure_reason);
    buf_free(&difference);
    export_context_close(&context);
    return ok;
}

static bool check_exported_pack(const struct verification *verification, struct buf *message,
                                struct error *error)
{
    const char *path = verification->request->data_path;
    const struct receipt_list *links = &verification->chain.links;
    cJSON *result = verify_pack(
        path, &(struct verify_request){.progress = verification->request->progress}, error);
    uint64_t count = json_get_count(result, "receipts");
    bool ok = cJSON_IsTrue(json_get_member(result, "ok"));
    if (ok && (count - 1 >= links->count ||
               strcmp(links->items[count - 1].sha256, json_get_text(result, "head")) != 0))
        ok = error_set(error, STATUS_FAILED,
                       "%s is an audit pack whose receipts are not those of this workspace.", path);
    if (ok)
        buf_printf(message, "%s is an unchanged audit pack, up to receipt %" PRIu64 ".", path,
                   count);
    cJSON_Delete(result);
    return ok;
}

bool verify_exported_file(struct verification *verification, bool *is_export, struct error *error)
{
    const char *path = verification->request->data_path;
    struct export_reference reference;
    bool is_pack = pack_is_audit_pack_file(path);
    *is_export = is_pack || (export_reference_read_file(path, &reference) &&
                             export_reference_find_run(&reference, &verification->history));
    if (!*is_export)
        return false;
    struct buf message = {};
    bool matches = is_pack ? check_exported_pack(verification, &message, error)
                           : check_export(verification, &reference, &message, error);
    cJSON *data = cJSON_AddObjectToObject(verification->result, "data");
    json_add_cstr(data, "file", path);
    cJSON_AddNullToObject(data, "receipt");
    cJSON_AddBoolToObject(data, "matches", matches);
    cJSON_AddArrayToObject(data, "changes");
    json_add_cstr(data, "message", matches ? buf_get_cstr(&message) : error->message);
    buf_free(&message);
    return matches;
}
