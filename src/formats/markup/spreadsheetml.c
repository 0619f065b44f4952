#include "formats/markup/spreadsheetml.h"

#include <stdlib.h>

#include "formats/markup/markup_source.h"
#include "formats/markup/table_store.h"
#include "formats/statement/input.h"
#include "input/limits.h"
#include "input/sheet_text.h"
#include "input/xml/xml_parser.h"
#include "xlsx/number_format.h"
#include "xlsx/package.h"

enum {
    STYLES_MAX = 1 << 16,
    NAME_BYTES_MAX = 1024 /* of a sheet name, a style id or a format code */
};

enum data_type {
    DATA_ABSENT,
    DATA_STRING, /* also errors such as #N/A */
    DATA_NUMBER,
    DATA_DATETIME,
    DATA_BOOLEAN,
};

/* Format codes of the named number formats. Any other name is parsed as a format code. */
static const struct {
    const char *name;
    const char *code;
} named_formats[] = {
    {"General Date", "m/d/yy h:mm"},
    {"Long Date", "m/d/yy"},
    {"Medium Date", "m/d/yy"},
    {"Short Date", "m/d/yy"},
    {"Long Time", "h:mm:ss"},
    {"Medium Time", "h:mm"},
    {"Short Time", "h:mm"},
    {"Currency", "#,##0.00"},
    {"Euro Currency", "[$€]#,##0.00"},
    {"Fixed", "0.00"},
    {"Standard", "#,##0.00"},
    {"Percent", "0.00%"},
    {"Scientific", "0.00E+00"},
    {"General Number", "General"},
    {"Yes/No", "General"},
    {"True/False", "General"},
    {"On/Off", "General"},
};

struct spreadsheet_reader {
    struct markup_document *document;
    struct statement_input input;
    XML_Parser parser;
    uint64_t start_offset; /* offset of the first byte passed to `parser` */
    uint64_t last_tag_offset;
    bool ok;
    size_t depth;
    size_t comment_depth; /* of the open Comment element, or 0 */
    struct buf *capture;  /* receives character data; null to discard the data */

    struct dict style_ids;
    LIST(struct excel_format) styles; /* by index in `style_ids` */
    size_t open_style;                /* index in `styles`, or DICT_ABSENT */

    bool in_sheet;
    struct buf sheet_name;
    struct buf visibility;
    struct table_builder builder;
    LIST(size_t) column_styles; /* by column: index in `styles`, or DICT_ABSENT */
    size_t row_style;
    uint64_t row;
    uint64_t column; /* 1-based column of the last cell in the open row */

    struct markup_cell cell;
    size_t cell_style;
    enum data_type type;
    struct buf value;
    struct buf formula;
    struct buf cell_text;
    struct arena arena;
};

static uint64_t get_offset(const struct spreadsheet_reader *reader)
{
    XML_Index index = XML_GetCurrentByteIndex(reader->parser);
    return reader->start_offset + (index > 0 ? (uint64_t)index : 0);
}

static bool report_xml_corruption(const struct spreadsheet_reader *reader, const char *problem)
{
    return markup_report_corruption(reader->document, get_offset(reader), problem);
}

static bool report_limit(const struct spreadsheet_reader *reader, int limit, const char *unit)
{
    return markup_report_limit(reader->document, get_offset(reader), limit, unit);
}

/* Returns the attribute `name` as a number of at most INPUT_SHEET_ROWS, or 0. */
static uint64_t parse_count_attribute(const char **attributes, const char *name)
{
    uint64_t count;
    if (!str_to_uint(str_strip(str_from_cstr(xml_get_attribute(attributes, name))), &count))
        return 0;
    return count < INPUT_SHEET_ROWS ? count : INPUT_SHEET_ROWS;
}

static size_t find_style(const struct spreadsheet_reader *reader, const char **attributes,
                         const char *name)
{
    return dict_find_key(&reader->style_ids, str_from_cstr(xml_get_attribute(attributes, name)));
}

static bool start_style(struct spreadsheet_reader *reader, const char **attributes)
{
    struct str id = str_from_cstr(xml_get_attribute(attributes, "ID"));
    size_t parent = find_style(reader, attributes, "Parent");
    struct excel_format format =
        parent == DICT_ABSENT ? (struct excel_format){} : reader->styles.items[parent];
    bool is_valid = id.len && id.len <= NAME_BYTES_MAX;
    reader->open_style = is_valid ? dict_add_key(&reader->style_ids, id) : DICT_ABSENT;
    if (reader->open_style == reader->styles.count)
        *LIST_ADD(reader->styles) = format;
    return reader->styles.count <= STYLES_MAX || report_limit(reader, STYLES_MAX, "styles");
}

static void set_number_format(struct spreadsheet_reader *reader, const char *code)
{
    if (reader->open_style == DICT_ABSENT || strlen(code) > NAME_BYTES_MAX)
        return;
    for (size_t i = 0; i < COUNT_OF(named_formats); i++)
        if (strcmp(code, named_formats[i].name) == 0)
            code = named_formats[i].code;
    struct excel_format format = excel_parse_format_code(code);
    if (!format.has_date && !format.has_time && !reader->document->ignores_format_text)
        format.literals = format_literals_parse(code, &reader->arena);
    reader->styles.items[reader->open_style] = format;
    reader->open_style = DICT_ABSENT;
}

static bool start_sheet(struct spreadsheet_reader *reader, const char **attributes)
{
    if (reader->in_sheet)
        return report_xml_corruption(reader, "a Worksheet is within another");
    reader->in_sheet = true;
    reader->row = reader->column_styles.count = 0;
    reader->sheet_name.len = reader->visibility.len = 0;
    buf_add_cstr(&reader->sheet_name, xml_get_attribute(attributes, "Name"));
    return reader->sheet_name.len <= NAME_BYTES_MAX ||
           report_xml_corruption(reader, "a sheet's name is too long");
}

static bool end_sheet(struct spreadsheet_reader *reader)
{
    bool ok = table_builder_finish(
        &reader->builder, reader->sheet_name.len ? buf_get_cstr(&reader->sheet_name) : nullptr,
        strstr(buf_get_cstr(&reader->visibility), "Hidden"));
    table_builder_free(&reader->builder);
    reader->in_sheet = false;
    return ok;
}

static void add_column_styles(struct spreadsheet_reader *reader, const char **attributes)
{
    uint64_t index = parse_count_attribute(attributes, "Index");
    while (reader->column_styles.count + 1 < index && reader->column_styles.count < INPUT_COLUMNS)
        *LIST_ADD(reader->column_styles) = DICT_ABSENT;
    size_t style = find_style(reader, attributes, "StyleID");
    for (uint64_t count = parse_count_attribute(attributes, "Span") + 1;
         count && reader->column_styles.count < INPUT_COLUMNS; count--)
        *LIST_ADD(reader->column_styles) = style;
}

static bool start_row(struct spreadsheet_reader *reader, const char **attributes)
{
    uint64_t index = parse_count_attribute(attributes, "Index");
    uint64_t row = index > reader->row ? index : reader->row + 1;
    reader->row = row + parse_count_attribute(attributes, "Span");
    reader->column = 0;
    reader->row_style = find_style(reader, attributes, "StyleID");
    bool is_hidden = xml_attribute_is_true(attributes, "Hidden") ||
                     excel_is_zero(str_from_cstr(xml_get_attribute(attributes, "Height")));
    return table_builder_start_row(&reader->builder, row, get_offset(reader), is_hidden);
}

static bool start_cell(struct spreadsheet_reader *reader, const char **attributes)
{
    reader->cell =
        (struct markup_cell){.column = parse_count_attribute(attributes, "Index"),
                             .column_span = parse_count_attribute(attributes, "MergeAcross") + 1,
                             .row_span = parse_count_attribute(attributes, "MergeDown") + 1};
    if (!reader->builder.has_open_row ||
        (reader->cell.column && reader->cell.column <= reader->column))
        return report_xml_corruption(reader, "a Cell is out of order");
    reader->column = table_builder_find_column(&reader->builder, reader->cell.column);
    reader->cell_style = find_style(reader, attributes, "StyleID");
    if (reader->cell_style == DICT_ABSENT)
        reader->cell_style = reader->row_style;
    if (reader->cell_style == DICT_ABSENT && reader->column <= reader->column_styles.count)
        reader->cell_style = reader->column_styles.items[reader->column - 1];
    reader->type = DATA_ABSENT;
    reader->value.len = reader->formula.len = 0;
    buf_add_cstr(&reader->formula, xml_get_attribute(attributes, "Formula"));
    return true;
}

static void start_data_element(struct spreadsheet_reader *reader, const char *type)
{
    reader->capture = &reader->value;
    reader->type = xml_equals(type, "Number")     ? DATA_NUMBER
                   : xml_equals(type, "DateTime") ? DATA_DATETIME
                   : xml_equals(type, "Boolean")  ? DATA_BOOLEAN
                                                  : DATA_STRING;
}

/* Appends the number or date `text` to `reader->cell_text`. Returns false if it does not parse. */
static bool print_number(struct spreadsheet_reader *reader, struct str text)
{
    struct stored_number stored = {text, .is_formula_result = reader->formula.len};
    if (reader->cell_style != DICT_ABSENT)
        stored.format = reader->styles.items[reader->cell_style];
    if (reader->type == DATA_DATETIME) {
        /* The date part that SpreadsheetML stores for a time-only value. */
        const struct str day_zero = STR("1899-12-31");
        if (str_starts_with(text, day_zero))
            stored.text = str_slice(text, day_zero.len, text.len);
        return excel_print_iso_date(&reader->cell_text, &stored);
    }
    if (stored.format.literals)
        reader->cell.unit_key =
            sheet_text_get_unit_key(str_from_cstr(stored.format.literals->unit));
    return excel_print_number(&reader->cell_text, &stored);
}

static bool end_cell(struct spreadsheet_reader *reader)
{
    struct buf *out = &reader->cell_text;
    struct str text = str_strip(buf_get_str(&reader->value));
    out->len = 0;
    if (reader->formula.len && !text.len && reader->type != DATA_STRING) {
        sheet_text_add_flags(out, CELL_UNCALCULATED);
        sheet_text_escape(out, buf_get_str(&reader->formula));
    } else if (text.len && reader->type == DATA_BOOLEAN) {
        bool is_true = str_equal(text, STR("1")) || str_equal_caseless(text, STR("true"));
        buf_add_cstr(out, is_true ? "TRUE" : "FALSE");
    } else if (!text.len || reader->type == DATA_STRING || !print_number(reader, text)) {
        sheet_text_escape(out, buf_get_str(&reader->value));
    }
    reader->cell.text = buf_get_str(out);
    return table_builder_add_cell(&reader->builder, &reader->cell);
}

static bool start_sheet_element(struct spreadsheet_reader *reader, const char *tag,
                                const char **attributes)
{
    if (xml_equals(tag, "Cell"))
        return start_cell(reader, attributes);
    if (xml_equals(tag, "Row"))
        return start_row(reader, attributes);
    if (xml_equals(tag, "Data"))
        start_data_element(reader, xml_get_attribute(attributes, "Type"));
    else if (xml_equals(tag, "Column"))
        add_column_styles(reader, attributes);
    else if (xml_equals(tag, "Visible"))
        reader->capture = &reader->visibility;
    else if (xml_equals(tag, "Comment"))
        reader->comment_depth = reader->depth;
    return true;
}

static bool start_element(struct spreadsheet_reader *reader, const char *tag,
                          const char **attributes)
{
    if (xml_equals(tag, "Worksheet"))
        return start_sheet(reader, attributes);
    if (reader->in_sheet)
        return start_sheet_element(reader, tag, attributes);
    if (xml_equals(tag, "NumberFormat"))
        set_number_format(reader, xml_get_attribute(attributes, "Format"));
    return !xml_equals(tag, "Style") || start_style(reader, attributes);
}

static bool end_element(struct spreadsheet_reader *reader, const char *tag)
{
    if (xml_equals(tag, "Data") || xml_equals(tag, "Visible"))
        reader->capture = nullptr;
    if (xml_equals(tag, "Cell") && reader->builder.has_open_row)
        return end_cell(reader);
    if (xml_equals(tag, "Row"))
        return table_builder_end_row(&reader->builder);
    return !xml_equals(tag, "Worksheet") || end_sheet(reader);
}

static void set_parser_status(struct spreadsheet_reader *reader, bool ok)
{
    reader->ok = ok;
    if (!ok)
        XML_StopParser(reader->parser, XML_FALSE);
}

static void handle_start_tag(void *context, const char *tag, const char **attributes)
{
    struct spreadsheet_reader *reader = context;
    if (!reader->ok)
        return;
    reader->last_tag_offset = get_offset(reader);
    if (++reader->depth > INPUT_XML_DEPTH)
        set_parser_status(reader, report_limit(reader, INPUT_XML_DEPTH, "nested elements"));
    else if (!reader->comment_depth)
        set_parser_status(reader, start_element(reader, xml_strip_namespace(tag), attributes));
}

static void handle_end_tag(void *context, const char *tag)
{
    struct spreadsheet_reader *reader = context;
    if (reader->ok && !reader->comment_depth)
        set_parser_status(reader, end_element(reader, xml_strip_namespace(tag)));
    if (reader->comment_depth == reader->depth--)
        reader->comment_depth = 0;
}

static void handle_text(void *context, const char *text, int length)
{
    struct spreadsheet_reader *reader = context;
    if (!reader->ok || !reader->capture)
        return;
    buf_add_bytes(reader->capture, text, (size_t)length);
    if (reader->capture->len > INPUT_RECORD_BYTES)
        set_parser_status(reader, report_limit(reader, INPUT_RECORD_MIB, "MiB in a cell"));
}

static void handle_doctype(void *context, const char *, const char *, const char *, int)
{
    set_parser_status(context, report_xml_corruption(context, "the XML has a DOCTYPE"));
}

static bool parse_bytes(struct spreadsheet_reader *reader, struct str bytes)
{
    if (reader->input.offset - reader->last_tag_offset > INPUT_RECORD_BYTES)
        return report_limit(reader, INPUT_RECORD_MIB, "MiB in a cell");
    if (XML_Parse(reader->parser, bytes.ptr, (int)bytes.len, !bytes.len) == XML_STATUS_OK ||
        !reader->ok)
        return reader->ok;
    enum XML_Error code = XML_GetErrorCode(reader->parser);
    if (code == XML_ERROR_NO_MEMORY)
        mem_handle_exhaustion();
    return report_xml_corruption(
        reader,
        arena_format_text(&reader->arena, "the XML does not parse (%s)", XML_ErrorString(code)));
}

static bool parse_input(struct spreadsheet_reader *reader)
{
    struct str bytes;
    if (!statement_input_peek(&reader->input, &bytes))
        return false;
    /* Generated files often have whitespace before the XML declaration, which XML forbids. */
    const char *first_tag = memchr(bytes.ptr, '<', bytes.len);
    reader->input.offset = reader->start_offset = first_tag ? (uint64_t)(first_tag - bytes.ptr) : 0;
    do {
        if (!statement_input_peek(&reader->input, &bytes) || !parse_bytes(reader, bytes))
            return false;
        reader->input.offset += bytes.len;
    } while (bytes.len);
    return true;
}

static bool parse_document(struct markup_document *document)
{
    static const struct xml_callbacks callbacks = {handle_start_tag, handle_end_tag, handle_text,
                                                   handle_doctype};
    struct spreadsheet_reader reader = {
        .document = document,
        .input = {document->text, document->name, document->error, .offset = 0},
        .ok = true,
        .open_style = DICT_ABSENT,
        .builder.document = document};
    reader.parser = xml_parser_new("UTF-8", &callbacks, &reader);
    bool ok = parse_input(&reader) &&
              (document->table_count ||
               table_store_write_chunk(document->store, 0, CHUNK_DESCRIPTION,
                                       STR("a SpreadsheetML (XML) workbook with no sheet"),
                                       document->error));
    XML_ParserFree(reader.parser);
    table_builder_free(&reader.builder);
    dict_free(&reader.style_ids);
    free(reader.styles.items);
    free(reader.column_styles.items);
    struct buf *buffers[] = {&reader.input.window, &reader.sheet_name, &reader.visibility,
                             &reader.value,        &reader.formula,    &reader.cell_text};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buf_free(buffers[i]);
    arena_free(&reader.arena);
    return ok;
}

bool spreadsheetml_list_tables(struct source_properties *properties, const struct blob *file,
                               const char *name, struct error *error)
{
    return markup_source_list_tables(parse_document, properties, file, name, error);
}

bool spreadsheetml_transcode(struct source *source, const struct source_request *request,
                             struct blob *file, struct error *error)
{
    return markup_source_transcode(parse_document, source, request, file, error);
}
