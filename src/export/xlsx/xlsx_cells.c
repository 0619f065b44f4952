/* xlsx_cells.c - writes text, number and date cells, formatted to prevent truncation and type
 * conversion in spreadsheet programs. */
#include <inttypes.h>
#include <math.h>

#include "base/calendar.h"
#include "base/unicode.h"
#include "export/xlsx/headings.h"
#include "export/xlsx/xlsx_writer.h"

enum {
    EXACT_DIGITS = 15,
    /* A cell stores at most 32,767 characters, and an escaped character uses seven. */
    CELL_BYTES = 32767,
    PART_BYTES = CELL_BYTES / 7,
    EXCERPT_BYTES = 200,
    LONG_TEXT_WIDTH = 150,
    LINE_POINTS = 15,
    ROW_POINTS_MAX = 409,
    TIME_LEN = sizeof "2026-10-18T08:30:00" - 1,
    MILLISECONDS_LEN = sizeof ".000" - 1
};

/* Widens `column` to `width`, and returns true if the cell can be written. A column beyond the
 * sheet limit sets `writer->failure`. */
static bool reserve_cell(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet, size_t column,
                         size_t width)
{
    if (column >= LXW_COL_MAX)
        xlsx_writer_check_result(writer, LXW_ERROR_WORKSHEET_INDEX_OUT_OF_RANGE);
    xlsx_writer_widen_column(sheet, column, width);
    return !writer->failure;
}

static lxw_format *get_number_format(struct xlsx_writer *writer, enum cell_style style,
                                     struct str code)
{
    size_t index = dict_add_key(&writer->format_codes, code);
    if (index == writer->number_formats.count)
        *LIST_ADD(writer->number_formats) =
            xlsx_writer_create_format(writer, style, writer->format_codes.keys.items[index].ptr);
    return writer->number_formats.items[index];
}

static bool needs_no_escaping(struct str text)
{
    bool plain = true;
    for (size_t i = 0; i < text.len; i++)
        plain &= (unsigned char)(text.ptr[i] - ' ') < 0x5F && text.ptr[i] != '_';
    return plain;
}

/* Returns `text` in `writer->scratch`, with characters that XML cannot represent escaped as
 * _xHHHH_. An underscore that would start such an escape is escaped too. */
static struct str escape_cell_text(struct xlsx_writer *writer, struct str text)
{
    struct buf *out = &writer->scratch;
    out->len = 0;
    if (needs_no_escaping(text)) {
        buf_add_str(out, text);
        return buf_get_str(out);
    }
    while (text.len) {
        int32_t c = unicode_decode_character(&text);
        bool resembles_escape =
            c == '_' && text.len > 5 && text.ptr[0] == 'x' && text.ptr[5] == '_';
        if (resembles_escape || (c >= 0 && c < ' ' && c != '\n' && c != '\t') || (c | 1) == 0xFFFF)
            buf_printf(out, "_x%04X_", (unsigned)c);
        else
            unicode_add_character(out, c < 0 ? UNICODE_REPLACEMENT : c);
    }
    return buf_get_str(out);
}

/* Returns a prefix of `text` of at most `max_bytes`, ending on a character boundary. */
static struct str truncate_utf8(struct str text, size_t max_bytes)
{
    if (text.len <= max_bytes)
        return text;
    for (size_t back = 0; back < 3 && (text.ptr[max_bytes] & 0xC0) == 0x80; back++)
        max_bytes--;
    return str_slice(text, 0, max_bytes);
}

/* Makes `sheet->row` the current row of `sheet->data`. Returns false after any failure. */
static bool select_row(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet)
{
    if (!writer->failure && !sheet_data_select_row(sheet->data, sheet->row))
        writer->failure = LXW_ERROR_CREATING_TMPFILE;
    return !writer->failure;
}

static void write_string_cell(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                              size_t column, struct str text, lxw_format *format)
{
    if (select_row(writer, sheet))
        sheet_data_set_text(sheet->data, column, lxw_format_get_xf_index(format), text);
}

static void write_number_cell(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                              size_t column, struct str digits, lxw_format *format)
{
    if (select_row(writer, sheet))
        sheet_data_set_number(sheet->data, column, lxw_format_get_xf_index(format), digits);
}

static size_t get_text_width(struct str text)
{
    return unicode_is_ascii(text) ? text.len : unicode_get_width(text);
}

static void set_row_height(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                           size_t points)
{
    if (select_row(writer, sheet))
        sheet_data_raise_row_height(sheet->data, min_size(points, ROW_POINTS_MAX));
}

/* Sets the height of the current row of `sheet` for wrapped `text`, because some spreadsheet
 * programs have no automatic row height. Returns true if `text` spans multiple lines. */
static bool adjust_row_height(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                              struct str text)
{
    size_t line_count = 0;
    for (size_t offset = 0, len; offset < text.len; offset += len + 1) {
        const char *end = memchr(text.ptr + offset, '\n', text.len - offset);
        len = end ? (size_t)(end - text.ptr) - offset : text.len - offset;
        size_t width = get_text_width(str_slice(text, offset, offset + len));
        line_count += width ? (width - 1) / sheet->width_max + 1 : 1;
    }
    if (line_count > 1)
        set_row_height(writer, sheet, line_count * LINE_POINTS);
    return line_count > 1;
}

/* Writes `text`, which exceeds the cell limit, in chunks to the "Long texts" sheet. Returns the
 * text's 1-based number on that sheet. */
static uint64_t write_long_text(struct xlsx_writer *writer, struct str text)
{
    if (!writer->long_texts)
        writer->long_texts = xlsx_writer_add_sheet(writer, "Long texts", LONG_TEXT_WIDTH);
    struct xlsx_output_sheet *sheet = writer->long_texts;
    writer->long_text_count++;
    for (unsigned part = 1; text.len; part++, sheet->row++) {
        writer->scratch.len = 0;
        buf_printf(&writer->scratch, "Text %" PRIu64 ", part %u", writer->long_text_count, part);
        xlsx_writer_widen_column(sheet, 0, writer->scratch.len);
        write_string_cell(writer, sheet, 0, buf_get_str(&writer->scratch),
                          writer->style_formats[STYLE_TEXT]);
        struct str chunk = truncate_utf8(text, PART_BYTES);
        xlsx_writer_widen_column(sheet, 1, chunk.len);
        adjust_row_height(writer, sheet, chunk);
        write_string_cell(writer, sheet, 1, escape_cell_text(writer, chunk),
                          writer->style_formats[STYLE_WRAPPED]);
        text = str_slice(text, chunk.len, text.len);
    }
    return writer->long_text_count;
}

static void write_text(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet, size_t column,
                       struct str text, lxw_format *format)
{
    escape_cell_text(writer, text);
    if (writer->scratch.len > CELL_BYTES) {
        uint64_t number = write_long_text(writer, text);
        escape_cell_text(writer, truncate_utf8(text, EXCERPT_BYTES));
        buf_printf(&writer->scratch, LONG_TEXT_MARKER "%" PRIu64 ")", number);
    }
    write_string_cell(writer, sheet, column, buf_get_str(&writer->scratch), format);
}

void xlsx_writer_put_text(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                          size_t column, struct str text, enum cell_style style)
{
    size_t width = get_text_width(text);
    if ((!text.len && style == STYLE_TEXT) || !reserve_cell(writer, sheet, column, width))
        return;
    if (adjust_row_height(writer, sheet, text) && style == STYLE_TEXT)
        style = STYLE_WRAPPED;
    write_text(writer, sheet, column, text, writer->style_formats[style]);
}

void xlsx_writer_put_invalid_cell(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                                  size_t column, struct str text, const char *reason)
{
    size_t width = get_text_width(text) + strlen(reason) + strlen(" < ");
    if (!reserve_cell(writer, sheet, column, width))
        return;
    writer->scratch.len = 0;
    buf_add_str(&writer->scratch, text);
    buf_printf(&writer->scratch, " < %s", reason);
    adjust_row_height(writer, sheet, buf_get_str(&writer->scratch));
    writer->scratch.len = 0;
    buf_printf(&writer->scratch, "@\"  ← %s\"", reason);
    /* Spreadsheets display a long text that has a number format as ####. */
    write_text(writer, sheet, column, text,
               text.len > EXCERPT_BYTES
                   ? writer->style_formats[STYLE_INVALID]
                   : get_number_format(writer, STYLE_INVALID, buf_get_str(&writer->scratch)));
}

void xlsx_writer_put_merged_cell(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                                 size_t column_count, size_t line_count, struct str text,
                                 enum cell_style style)
{
    if (writer->failure)
        return;
    set_row_height(writer, sheet,
                   line_count * LINE_POINTS +
                       (style == STYLE_TITLE || style == STYLE_SECTION ? 8 : 2));
    xlsx_writer_check_result(writer,
                             worksheet_merge_range(sheet->worksheet, sheet->row, 0, sheet->row,
                                                   (lxw_col_t)(column_count - 1), "",
                                                   writer->style_formats[style]));
    write_text(writer, sheet, 0, text, writer->style_formats[style]);
    for (size_t i = 1; i < column_count; i++)
        write_string_cell(writer, sheet, i, STR(""), writer->style_formats[style]);
}

static bool is_exact_in_spreadsheet(struct decimal number)
{
    return decimal_abs(number).units < decimal_pow10(EXACT_DIGITS);
}

void xlsx_writer_put_number(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                            size_t column, struct decimal number, bool grouped)
{
    char digits[DECIMAL_TEXT_MAX];
    size_t len = decimal_write(number, digits);
    int display_scale = number.scale;
    for (; number.scale && !is_exact_in_spreadsheet(number) && number.units % 10 == 0;
         number.scale--)
        number.units /= 10;
    if (!is_exact_in_spreadsheet(number)) {
        xlsx_writer_put_text(writer, sheet, column, (struct str){digits, len}, STYLE_RIGHT);
        return;
    }
    if (!reserve_cell(writer, sheet, column, len + len / 4))
        return;
    struct buf *code = &writer->scratch;
    code->len = 0;
    buf_add_str(code, grouped ? STR("#,##0") : STR("0"));
    for (int i = 0; i < display_scale; i++)
        buf_add_str(code, i ? STR("0") : STR(".0"));
    write_number_cell(writer, sheet, column, (struct str){digits, len},
                      get_number_format(writer, STYLE_RIGHT, buf_get_str(code)));
}

/* Parses the `len` digits at `offset` in `iso`. Missing digits count as zeros. */
static int parse_iso_field(struct str iso, size_t offset, size_t len)
{
    int value = 0;
    for (; len--; offset++)
        value = value * 10 +
                (offset < iso.len && ascii_is_digit(iso.ptr[offset]) ? iso.ptr[offset] - '0' : 0);
    return value;
}

void xlsx_writer_put_datetime(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                              size_t column, struct str iso)
{
    bool utc = str_ends_with(iso, STR("Z"));
    size_t len = iso.len - utc;
    /* Date serials before March 1900 are not portable, and precision is limited to milliseconds. */
    if (len < ISO_DATE_LENGTH || len > TIME_LEN + MILLISECONDS_LEN ||
        str_compare(iso, STR("1900-03-01")) < 0) {
        xlsx_writer_put_text(writer, sheet, column, iso, STYLE_TEXT);
        return;
    }
    if (!reserve_cell(writer, sheet, column, len + (utc ? strlen(" UTC") : 0)))
        return;
    lxw_datetime datetime = {parse_iso_field(iso, 0, 4),
                             parse_iso_field(iso, 5, 2),
                             parse_iso_field(iso, 8, 2),
                             parse_iso_field(iso, 11, 2),
                             parse_iso_field(iso, 14, 2),
                             parse_iso_field(iso, 17, 2) + parse_iso_field(iso, 20, 3) / 1000.0};
    struct buf *code = &writer->scratch;
    code->len = 0;
    buf_add_cstr(code, len > ISO_DATE_LENGTH ? "yyyy\\-mm\\-dd\\ hh:mm:ss" : "yyyy\\-mm\\-dd");
    buf_add_cstr(code, len > TIME_LEN ? ".000" : "");
    buf_add_cstr(code, utc ? "\" UTC\"" : "");
    lxw_format *format = get_number_format(writer, STYLE_TEXT, buf_get_str(code));
    /* Eleven decimals of a day resolve a microsecond, and are faster to print than a double. */
    struct decimal serial = {llround(lxw_datetime_to_excel_datetime(&datetime) * 1e11), 11};
    if (len == ISO_DATE_LENGTH)
        serial = (struct decimal){serial.units / decimal_pow10(serial.scale), 0};
    char digits[DECIMAL_TEXT_MAX];
    write_number_cell(writer, sheet, column, (struct str){digits, decimal_write(serial, digits)},
                      format);
}
