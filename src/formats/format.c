#include "formats/format.h"

#include "formats/camt/camt.h"
#include "formats/declared_encoding.h"
#include "formats/json/json_source.h"
#include "formats/markup/html.h"
#include "formats/markup/spreadsheetml.h"
#include "formats/mt940/mt940.h"
#include "formats/ofx/ofx.h"
#include "formats/signatures.h"
#include "formats/source_open.h"
#include "input/byte_order_mark.h"
#include "input/decode.h"
#include "input/source_text.h"

enum {
    PROBE_BYTES = 8192
};

#define MAGIC(literal) {"" literal, sizeof(literal) - 1}

static const char request_export[] = "Ask for the export as CSV or .xlsx.";
static const char request_json_objects[] =
    "Ask for an export with one object for each row, or for CSV.";
static const char save_as_xlsx[] =
    "Open it in your spreadsheet program, and save it as .xlsx with no password.";
static const char extract_first[] = "Unpack it first, or use gzip.";

/* The first match is used. The last entry matches every file. */
static const struct input_format formats[] = {
    {"a gzip file", MAGIC("\x1F\x8B"), .decompress = decode_gzip},
    /* input_list_build has already extracted each regular zip file that is not a document
     * package. */
    {"a workbook", MAGIC("PK\3\4"), .list_tables = source_inspect_workbook,
     .transcode = source_open_workbook},

    {"an old .xls workbook, or one with a password", MAGIC("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"),
     .advice = save_as_xlsx},
    {"a PDF document", MAGIC("%PDF-"), .advice = request_export},
    {"an RTF document", MAGIC("{\\rtf"), .advice = request_export},
    {"a Parquet file", MAGIC("PAR1\x15"), .advice = request_export},
    {"an Arrow file", MAGIC("ARROW1\0\0"), .advice = request_export},
    {"an Avro file", MAGIC("Obj\1"), .advice = request_export},
    {"a PNG image", MAGIC("\x89PNG\r\n"), .advice = request_export},
    {"a JPEG image", MAGIC("\xFF\xD8\xFF"), .advice = request_export},
    {"an SQLite database", MAGIC("SQLite format 3\0"), .advice = "Export the table as CSV."},
    {"an encrypted PGP message", MAGIC("-----BEGIN PGP MESSAGE"), .advice = "Decrypt it first."},
    {"an empty zip archive", MAGIC("PK\5\6"), .advice = "Fetch it again."},
    {"an xz file", MAGIC("\xFD\x37zXZ\0"), .advice = extract_first},
    {"a zstd file", MAGIC("\x28\xB5\x2F\xFD"), .advice = extract_first},
    {"an LZ4 file", MAGIC("\x04\x22\x4D\x18"), .advice = extract_first},
    {"a compress (.Z) file", MAGIC("\x1F\x9D"), .advice = extract_first},
    {"a 7z archive", MAGIC("7z\xBC\xAF\x27\x1C"), .advice = extract_first},
    {"a RAR archive", MAGIC("Rar!\x1A\x07"), .advice = extract_first},
    {"a bzip2 file", .detect = signature_is_bzip2, .advice = extract_first},
    {"a tar archive", .detect = signature_is_tar,
     .advice = "Unpack it first, and name the directory as the input."},

    {"an OFX statement", .detect = signature_is_ofx, .list_tables = declared_encoding_inspect_text,
     .transcode = ofx_transcode},
    {"a CAMT (ISO 20022) statement", .detect = signature_is_camt,
     .list_tables = declared_encoding_inspect_text, .transcode = camt_transcode},
    {"a SpreadsheetML (XML) workbook", .detect = signature_is_spreadsheetml,
     .list_tables = spreadsheetml_list_tables, .transcode = spreadsheetml_transcode},
    {"an HTML document", .detect = signature_is_html, .list_tables = html_list_tables,
     .transcode = html_transcode},
    {"an XML document", .detect = signature_is_xml, .advice = request_export},
    {"a MIME message or web archive", .detect = signature_is_mime, .advice = request_export},
    {"a QIF statement", .detect = signature_is_qif, .advice = request_export},
    {"an MT940 statement", .detect = signature_is_mt940,
     .list_tables = declared_encoding_inspect_text, .transcode = mt940_transcode},
    {"a BAI2 statement", .detect = signature_is_bai2, .advice = request_export},
    {"an EDI message", .detect = signature_is_edi, .advice = request_export},
    {"a vCard or iCalendar file", .detect = signature_is_vcard, .advice = request_export},
    {"an SQL dump", .detect = signature_is_sql, .advice = request_export},
    {"JSON Lines or a JSON array of objects", .detect = signature_is_json_objects,
     .list_tables = source_inspect_delimited_text, .transcode = json_source_transcode},
    {"a JSON Lines file whose lines are not objects", .detect = signature_is_json_lines,
     .advice = request_json_objects},
    {"a JSON document that is not an array of objects", .detect = signature_is_json,
     .advice = request_json_objects},

    {"delimited text", MAGIC(""), .list_tables = source_inspect_delimited_text,
     .transcode = source_open_delimited_text},
};

/* Returns format_probe.text for `bytes`. The result points into `bytes`, or into `buffer`, which
 * has `bytes.len` bytes. */
static struct str extract_probe_text(struct str bytes, char *buffer)
{
    bytes = str_slice(bytes, byte_order_mark_find(bytes)->bytes.len, bytes.len);
    if (!memchr(bytes.ptr, 0, bytes.len))
        return str_strip(bytes);
    size_t length = 0;
    for (size_t i = 0; i < bytes.len; i++)
        if (bytes.ptr[i])
            buffer[length++] = bytes.ptr[i];
    return str_strip((struct str){buffer, length});
}

const struct input_format *format_find(const struct blob *file, const char *name,
                                       struct error *error)
{
    char bytes[PROBE_BYTES];
    char text[PROBE_BYTES];
    size_t size = file->size < sizeof bytes ? (size_t)file->size : sizeof bytes;
    if (!blob_read(file, 0, bytes, size, error))
        return nullptr;
    struct format_probe probe = {.bytes = {bytes, size}};
    probe.text = extract_probe_text(probe.bytes, text);
    const struct input_format *format = formats;
    while (format->detect ? !format->detect(&probe) : !str_starts_with(probe.bytes, format->magic))
        format++;
    if (!format->advice)
        return format;
    error_set(error, STATUS_REFUSED, "%s is %s, which rowcall does not read. %s", name,
              format->description, format->advice);
    return nullptr;
}

const struct input_format *format_open_file(const struct source_request *request, struct blob *file,
                                            struct error *error)
{
    if (!blob_open(file, request->path, request->bytes, error))
        return nullptr;
    const struct input_format *format = format_find(file, request->name, error);
    if (!format || !format->decompress)
        return format;
    if (!source_text_convert(request, format->description, format->decompress, file, error))
        return nullptr;
    format = format_find(file, request->name, error);
    if (!format || !format->decompress)
        return format;
    error_set(error, STATUS_REFUSED, "%s is packed twice. Unpack it with gunzip first.",
              request->name);
    return nullptr;
}

bool source_open(struct source *source, const struct source_request *request, struct error *error)
{
    *source = (struct source){};
    source->name = arena_strdup(&source->arena, request->name);
    source->exact_quotes = request->exact_quotes;
    struct blob file;
    const struct input_format *format = format_open_file(request, &file, error);
    bool ok = format && format->transcode(source, request, &file, error);
    blob_close(&file);
    return ok;
}
