#include "export/reference.h"

#include <inttypes.h>

#include "export/xlsx/headings.h"
#include "xlsx/properties.h"
#include "xlsx/sheet_reader.h"

#define PREFIX "rowcall:"

enum {
    SEARCHED_BYTES = 1 << 16,
    SEARCHED_ROW_COUNT = 20,
};

struct export_reference export_reference_make(const struct history *history,
                                              const struct journal_run *run)
{
    struct buf identity = {};
    char sha256[SHA256_HEX_SIZE];
    buf_printf(&identity, "%s %s %s", history->deliveries[run->delivery - 1].key, run->config_hash,
               run->clean_sha256);
    digest_hash_bytes(buf_get_str(&identity), sha256);
    buf_free(&identity);
    struct export_reference reference = {.run = (uint64_t)run->number};
    memcpy(reference.checksum, sha256, REFERENCE_CHECKSUM_LENGTH);
    return reference;
}

void export_reference_print(struct buf *out, const struct export_reference *reference)
{
    buf_printf(out, PREFIX "%" PRIu64 ":%s", reference->run, reference->checksum);
    if (reference->run_count)
        buf_printf(out, ":%s:%" PRIu64 ":%" PRIu64, reference->is_ledger ? "all" : "run",
                   reference->run_count, reference->decision_count);
}

/* Removes a leading colon and the alphanumeric field after it from `*text`, and returns the field.
 * Returns an empty string if `*text` does not start with a colon. */
static struct str consume_field(struct str *text)
{
    if (!str_starts_with(*text, STR(":")))
        return STR("");
    size_t end = 1;
    while (end < text->len && ascii_is_alphanumeric(text->ptr[end]))
        end++;
    struct str field = str_slice(*text, 1, end);
    *text = str_slice(*text, end, text->len);
    return field;
}

bool export_reference_parse(struct str text, struct export_reference *reference)
{
    const char *start;
    while (text.len && (start = memmem(text.ptr, text.len, PREFIX, strlen(PREFIX)))) {
        text = str_slice(text, (size_t)(start - text.ptr) + strlen(PREFIX) - 1, text.len);
        *reference = (struct export_reference){};
        bool has_run = str_to_uint(consume_field(&text), &reference->run);
        struct str checksum = consume_field(&text);
        if (!has_run || checksum.len != REFERENCE_CHECKSUM_LENGTH)
            continue;
        memcpy(reference->checksum, checksum.ptr, checksum.len);
        bool is_ledger = str_equal(consume_field(&text), STR("all"));
        uint64_t run_count;
        uint64_t decision_count;
        if (str_to_uint(consume_field(&text), &run_count) && run_count &&
            str_to_uint(consume_field(&text), &decision_count)) {
            reference->is_ledger = is_ledger;
            reference->run_count = run_count;
            reference->decision_count = decision_count;
        }
        return true;
    }
    return false;
}

const struct journal_run *export_reference_find_run(const struct export_reference *reference,
                                                    const struct history *history)
{
    if (!reference->run || reference->run > history->run_count)
        return nullptr;
    const struct journal_run *run = &history->runs[reference->run - 1];
    struct export_reference expected = export_reference_make(history, run);
    return strcmp(expected.checksum, reference->checksum) == 0 ? run : nullptr;
}

static bool search_sheet(struct xlsx_workbook *workbook, const struct xlsx_sheet *sheet,
                         struct export_reference *reference)
{
    struct error ignored;
    struct sheet_reader reader;
    bool found = sheet_reader_open(&reader, workbook, sheet, SEARCHED_ROW_COUNT, &ignored) &&
                 export_reference_parse(reader.remaining, reference);
    sheet_reader_close(&reader);
    return found;
}

/* Some programs remove the document properties, so the Quarantined sheet is searched too. */
static bool search_workbook(const struct blob *file, struct export_reference *reference)
{
    struct error ignored;
    struct xlsx_workbook workbook = {};
    bool is_open = xlsx_open(&workbook, file, file->path, &ignored);
    bool found =
        is_open && export_reference_parse(
                       str_from_cstr(package_read_property(&workbook.package, CORE_PROPERTIES_PART,
                                                           "keywords", &workbook.arena)),
                       reference);
    for (size_t i = 0; is_open && !found && i < workbook.sheets.count; i++)
        found = str_starts_with(str_from_cstr(workbook.sheets.items[i].name),
                                STR(QUARANTINED_SHEET_NAME)) &&
                search_sheet(&workbook, &workbook.sheets.items[i], reference);
    xlsx_close(&workbook);
    return found;
}

bool export_reference_read_file(const char *path, struct export_reference *reference)
{
    struct error ignored;
    struct blob file;
    struct buf start = {};
    bool found = blob_open(&file, path, STR(""), &ignored) &&
                 blob_read_chunk(&file, 0, SEARCHED_BYTES, &start, &ignored) &&
                 (str_starts_with(buf_get_str(&start), STR("PK\3\4"))
                      ? search_workbook(&file, reference)
                      : export_reference_parse(buf_get_str(&start), reference));
    buf_free(&start);
    blob_close(&file);
    return found;
}
