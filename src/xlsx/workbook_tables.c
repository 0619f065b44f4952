/* workbook_tables.c - loads the shared strings and the styles, which cells refer to by index. */
#include <stdlib.h>

#include "base/dict.h"
#include "base/unicode.h"
#include "input/limits.h"
#include "input/sheet_text.h"
#include "xlsx/xlsx.h"

enum {
    ESCAPE_LEN = sizeof "_x000D_" - 1,
    STYLES_MAX = 1 << 20, /* Excel's limit is 65,490 */
    FORMAT_ID_DIGITS = 10
};

void rich_text_handle_start_tag(struct rich_text *rich, const char *tag,
                                struct xml_handler *handler)
{
    rich->in_phonetic_run |= xml_equals(tag, "rPh");
    if (xml_equals(tag, "t") && !rich->in_phonetic_run)
        handler->text = &rich->text;
}

void rich_text_handle_end_tag(struct rich_text *rich, const char *tag, struct xml_handler *handler)
{
    rich->in_phonetic_run &= !xml_equals(tag, "rPh");
    handler->text = nullptr;
}

/* Returns the UTF-16 code unit of an _xHHHH_ escape at the start of `text`, or -1. */
static int32_t parse_escape(struct str text)
{
    if (text.len < ESCAPE_LEN || !str_starts_with(text, STR("_x")) ||
        text.ptr[ESCAPE_LEN - 1] != '_' || strspn(text.ptr + 2, "0123456789ABCDEFabcdef") != 4)
        return -1;
    return (int32_t)strtol(text.ptr + 2, nullptr, 16);
}

/* Moves one escaped character, which may be a surrogate pair, from `text` to `out`. */
static void append_unescaped_character(struct buf *out, struct str *text)
{
    int32_t character = parse_escape(*text);
    *text = str_slice(*text, ESCAPE_LEN, text->len);
    int32_t low = parse_escape(*text);
    if ((character & ~0x3FF) == 0xD800 && (low & ~0x3FF) == 0xDC00) {
        character = 0x10000 + ((character & 0x3FF) << 10) + (low & 0x3FF);
        *text = str_slice(*text, ESCAPE_LEN, text->len);
    }
    /* An unpaired surrogate produces invalid UTF-8, which the record reader reports. */
    if (character < 0x80)
        sheet_text_escape(out, (struct str){&(char){(char)character}, 1});
    else
        unicode_add_character(out, character);
}

void xlsx_add_text(struct buf *out, struct str text)
{
    for (size_t offset = 0; offset < text.len;) {
        if (text.ptr[offset] != '_' || parse_escape(str_slice(text, offset, text.len)) < 0) {
            offset++;
            continue;
        }
        sheet_text_escape(out, str_slice(text, 0, offset));
        text = str_slice(text, offset, text.len);
        append_unescaped_character(out, &text);
        offset = 0;
    }
    sheet_text_escape(out, text);
}

struct shared_strings_parser {
    struct xlsx_workbook *workbook;
    struct xml_handler handler;
    struct rich_text rich;
};

static bool handle_string_start(void *context, const char *tag, const char **, struct error *)
{
    struct shared_strings_parser *parser = context;
    rich_text_handle_start_tag(&parser->rich, tag, &parser->handler);
    return true;
}

static bool handle_string_end(void *context, const char *tag, struct error *error)
{
    struct shared_strings_parser *parser = context;
    struct xlsx_workbook *workbook = parser->workbook;
    rich_text_handle_end_tag(&parser->rich, tag, &parser->handler);
    if (!xml_equals(tag, "si"))
        return true;
    xlsx_add_text(&workbook->strings, buf_get_str(&parser->rich.text));
    parser->rich.text.len = 0;
    *LIST_ADD(workbook->string_ends) = (uint32_t)workbook->strings.len;
    return (workbook->strings.len + workbook->string_ends.count * sizeof(uint32_t)) >> 20 <
               INPUT_SHARED_TEXT_MIB ||
           error_set(error, STATUS_REFUSED,
                     "%s contains more text than the limit of %d MiB. Save the sheet as CSV.",
                     workbook->package.name, INPUT_SHARED_TEXT_MIB);
}

static bool load_strings(struct xlsx_workbook *workbook, struct error *error)
{
    struct shared_strings_parser parser = {.workbook = workbook};
    parser.handler = (struct xml_handler){.context = &parser,
                                          .start = handle_string_start,
                                          .end = handle_string_end,
                                          .repeated_tag = "si"};
    bool ok =
        package_parse_part(&workbook->package, workbook->strings_part, &parser.handler, error);
    buf_free(&parser.rich.text);
    return ok;
}

struct styles_parser {
    struct xlsx_workbook *workbook;
    bool in_formats;
    bool in_styles;
    struct dict ids;
    LIST(struct excel_format) formats; /* by index in `ids` */
};

static struct excel_format find_format(const struct styles_parser *parser, struct str id)
{
    size_t custom = dict_find_key(&parser->ids, id);
    if (custom < parser->formats.count)
        return parser->formats.items[custom];
    uint64_t number;
    if (!str_to_uint(id, &number))
        number = 0;
    struct excel_format format = excel_get_builtin_format(number);
    if (!parser->workbook->ignores_format_text)
        format.literals = format_literals_get_by_format_id(number);
    return format;
}

static struct excel_format parse_custom_format(struct xlsx_workbook *workbook, const char *code)
{
    struct excel_format format = excel_parse_format_code(code);
    if (!format.has_date && !format.has_time && !workbook->ignores_format_text)
        format.literals = format_literals_parse(code, &workbook->arena);
    return format;
}

static bool handle_style_start(void *context, const char *tag, const char **attributes,
                               struct error *error)
{
    struct styles_parser *parser = context;
    struct xlsx_workbook *workbook = parser->workbook;
    parser->in_formats |= xml_equals(tag, "numFmts");
    parser->in_styles |= xml_equals(tag, "cellXfs");
    struct str id = str_from_cstr(xml_get_attribute(attributes, "numFmtId"));
    if (parser->in_formats && xml_equals(tag, "numFmt") && id.len <= FORMAT_ID_DIGITS &&
        dict_add_key(&parser->ids, id) == parser->formats.count)
        *LIST_ADD(parser->formats) =
            parse_custom_format(workbook, xml_get_attribute(attributes, "formatCode"));
    if (parser->in_styles && xml_equals(tag, "xf"))
        *LIST_ADD(workbook->styles) = find_format(parser, id);
    return workbook->styles.count + parser->formats.count <= STYLES_MAX ||
           package_report_corruption(&workbook->package, "it has over a million styles", error);
}

static bool handle_style_end(void *context, const char *tag, struct error *)
{
    struct styles_parser *parser = context;
    parser->in_formats &= !xml_equals(tag, "numFmts");
    parser->in_styles &= !xml_equals(tag, "cellXfs");
    return true;
}

static bool load_styles(struct xlsx_workbook *workbook, struct error *error)
{
    struct styles_parser parser = {.workbook = workbook};
    struct xml_handler handler = {
        .context = &parser, .start = handle_style_start, .end = handle_style_end};
    bool ok = package_parse_part(&workbook->package, workbook->styles_part, &handler, error);
    dict_free(&parser.ids);
    free(parser.formats.items);
    return ok;
}

bool xlsx_load_tables(struct xlsx_workbook *workbook, struct error *error)
{
    /* Some workbooks reference missing parts. Decoding fails only if a cell references a missing
     * shared string. */
    bool has_styles =
        workbook->styles_part && package_has_part(&workbook->package, workbook->styles_part);
    bool has_strings =
        workbook->strings_part && package_has_part(&workbook->package, workbook->strings_part);
    workbook->loaded = workbook->loaded || ((!has_strings || load_strings(workbook, error)) &&
                                            (!has_styles || load_styles(workbook, error)));
    return workbook->loaded;
}
