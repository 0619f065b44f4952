/* worksheet.c - converts one worksheet's XML to the format of sheet_text.h, one row at a time. */
#include <stdlib.h>

#include "input/limits.h"
#include "xlsx/sheet_rewrite.h"
#include "xlsx/xlsx.h"

enum {
    FLUSH_BYTES = 1 << 17,
    LETTERS = 26
};

enum cell_type {
    TYPE_NUMBER,
    TYPE_SHARED,
    TYPE_BOOLEAN,
    TYPE_ISO_DATE,
    TYPE_TEXT, /* also errors such as #N/A */
};

struct column_state {
    uint32_t unit_key;
    uint32_t last_placeholder_row; /* last row of an uncalculated array formula, or 0 */
};

struct worksheet_decoder {
    struct xlsx_workbook *workbook;
    const struct xlsx_sheet *sheet;
    struct xml_handler handler;
    uint32_t remaining_rows; /* non-empty rows left to decode */
    struct blob *to;
    struct buf out;
    bool in_data;

    /* `row` and `column` are 1-based. Trailing empty rows and cells are not written. */
    uint64_t row;
    uint64_t column;
    uint64_t written_row;
    uint64_t written_column; /* 0 until a cell is written */
    uint64_t max_width;
    bool row_is_hidden;
    bool row_is_numbered;
    LIST(struct column_state) columns;
    LIST(struct cell_range) merged_ranges;
    struct cell_range array_range; /* of the cell's array formula, if it has one */

    enum cell_type type;
    uint64_t style;
    bool has_formula;
    bool has_value;
    struct rich_text value;
    struct buf formula;
    struct buf cell;
};

static bool report_invalid_cell(const struct worksheet_decoder *decoder, const char *description,
                                struct error *error)
{
    struct xlsx_workbook *workbook = decoder->workbook;
    return package_report_corruption(&workbook->package,
                                     arena_format_text(&workbook->arena, "%s, in row %u of \"%s\"",
                                                       description, (unsigned)decoder->row,
                                                       decoder->sheet->name),
                                     error);
}

static bool start_row(struct worksheet_decoder *decoder, const char **attributes,
                      struct error *error)
{
    uint64_t row;
    decoder->row_is_numbered = str_to_uint(str_from_cstr(xml_get_attribute(attributes, "r")), &row);
    if (!decoder->row_is_numbered)
        row = decoder->row + 1;
    if (!row || row < decoder->row || row > INPUT_SHEET_ROWS)
        return report_invalid_cell(decoder, "the next row is out of place", error);
    /* Some producers continue a row in a second element. */
    if (row > decoder->row)
        decoder->column = 0;
    decoder->row = row;
    decoder->row_is_hidden = xml_attribute_is_true(attributes, "hidden") ||
                             excel_is_zero(str_from_cstr(xml_get_attribute(attributes, "ht")));
    decoder->handler.done = !decoder->remaining_rows;
    return true;
}

/* Parses a `reference` such as AB12 into `*row` and `*column`, and returns a pointer past the
 * reference. An absent row or column is 0. */
static const char *parse_reference(const char *reference, uint32_t *row, uint32_t *column)
{
    *row = *column = 0;
    for (reference += *reference == '$'; ascii_is_letter(*reference) && *column <= INPUT_COLUMNS;
         reference++)
        *column = *column * LETTERS + (uint32_t)(ascii_lower(*reference) - 'a' + 1);
    for (reference += *reference == '$'; ascii_is_digit(*reference) && *row <= INPUT_SHEET_ROWS;
         reference++)
        *row = *row * 10 + (uint32_t)(*reference - '0');
    return reference;
}

/* Returns the range in the `ref` entry of `attributes`, such as B2:C4; zeroed if there is no
 * range. */
static struct cell_range parse_range(const char **attributes)
{
    struct cell_range range;
    const char *rest = parse_reference(xml_get_attribute(attributes, "ref"), &range.first_row,
                                       &range.first_column);
    if (*rest != ':' || !range.first_row || !range.first_column)
        return (struct cell_range){};
    parse_reference(rest + 1, &range.last_row, &range.last_column);
    return range;
}

static enum cell_type parse_cell_type(const char *name)
{
    if (!name[0] || xml_equals(name, "n"))
        return TYPE_NUMBER;
    if (xml_equals(name, "s"))
        return TYPE_SHARED;
    if (xml_equals(name, "d"))
        return TYPE_ISO_DATE;
    return xml_equals(name, "b") ? TYPE_BOOLEAN : TYPE_TEXT;
}

static bool start_cell(struct worksheet_decoder *decoder, const char **attributes,
                       struct error *error)
{
    uint32_t row = 0;
    uint32_t column = 0;
    decoder->type = TYPE_NUMBER;
    decoder->style = 0;
    for (; attributes[0]; attributes += 2)
        if (xml_equals(attributes[0], "r"))
            parse_reference(attributes[1], &row, &column);
        else if (xml_equals(attributes[0], "t"))
            decoder->type = parse_cell_type(attributes[1]);
        else if (xml_equals(attributes[0], "s") &&
                 !str_to_uint(str_from_cstr(attributes[1]), &decoder->style))
            decoder->style = 0;
    /* A row without an r attribute uses the row number of its first cell. */
    if (!decoder->row_is_numbered && !decoder->column && row > decoder->row &&
        row <= INPUT_SHEET_ROWS)
        decoder->row = row;
    column = column ? column : (uint32_t)decoder->column + 1;
    if (!decoder->row || column <= decoder->column || column > INPUT_COLUMNS)
        return report_invalid_cell(decoder, "a cell is out of place", error);
    decoder->column = column;
    decoder->has_formula = decoder->has_value = false;
    decoder->value.text.len = decoder->formula.len = 0;
    return true;
}

static bool start_sheet_element(void *context, const char *tag, const char **attributes,
                                struct error *error)
{
    struct worksheet_decoder *decoder = context;
    if (!decoder->in_data) {
        decoder->in_data = xml_equals(tag, "sheetData");
        if (xml_equals(tag, "mergeCell") && parse_range(attributes).last_row)
            *LIST_ADD(decoder->merged_ranges) = parse_range(attributes);
    } else if (xml_equals(tag, "c")) {
        return start_cell(decoder, attributes, error);
    } else if (xml_equals(tag, "v")) {
        decoder->handler.text = &decoder->value.text;
        decoder->has_value = true;
    } else if (xml_equals(tag, "row")) {
        return start_row(decoder, attributes, error);
    } else if (xml_equals(tag, "f")) {
        decoder->handler.text = &decoder->formula;
        decoder->has_formula = true;
        decoder->array_range = xml_equals(xml_get_attribute(attributes, "t"), "array")
                                   ? parse_range(attributes)
                                   : (struct cell_range){};
    } else if (xml_equals(tag, "is")) {
        decoder->type = TYPE_TEXT;
        decoder->value.text.len = 0;
    } else {
        rich_text_handle_start_tag(&decoder->value, tag, &decoder->handler);
    }
    return true;
}

static bool find_shared_string(const struct xlsx_workbook *workbook, struct str stored,
                               struct str *text)
{
    uint64_t index;
    if (!str_to_uint(str_strip(stored), &index) || index >= workbook->string_ends.count)
        return false;
    const uint32_t *ends = workbook->string_ends.items;
    *text = str_slice(buf_get_str(&workbook->strings), index ? ends[index - 1] : 0, ends[index]);
    return true;
}

static struct column_state *get_column_state(struct worksheet_decoder *decoder, uint64_t column)
{
    while (decoder->columns.count < column)
        *LIST_ADD(decoder->columns) = (struct column_state){};
    return &decoder->columns.items[column - 1];
}

static struct excel_format get_cell_format(const struct worksheet_decoder *decoder)
{
    const struct xlsx_workbook *workbook = decoder->workbook;
    return decoder->style < workbook->styles.count ? workbook->styles.items[decoder->style]
                                                   : (struct excel_format){};
}

/* Prepends SHEET_CELL_DATE to the date or time in `cell`. */
static void prepend_date_flag(struct buf *cell)
{
    struct buf flagged = {};
    sheet_text_add_flags(&flagged, SHEET_CELL_DATE);
    buf_add_str(&flagged, buf_get_str(cell));
    buf_free(cell);
    *cell = flagged;
}

static void print_number(struct worksheet_decoder *decoder, struct str text)
{
    const struct stored_number stored = {text, get_cell_format(decoder),
                                         decoder->workbook->from_1904, decoder->has_formula};
    if (!(decoder->type == TYPE_ISO_DATE ? excel_print_iso_date
                                         : excel_print_number)(&decoder->cell, &stored)) {
        xlsx_add_text(&decoder->cell, text);
    } else if (decoder->workbook->flags_dates && decoder->cell.len && decoder->cell.ptr[0] >= ' ' &&
               (stored.format.has_date || stored.format.has_time ||
                decoder->type == TYPE_ISO_DATE)) {
        prepend_date_flag(&decoder->cell);
    } else if (stored.format.literals) {
        struct column_state *column = get_column_state(decoder, decoder->column);
        column->unit_key = sheet_text_merge_units(
            column->unit_key, sheet_text_get_unit_key(str_from_cstr(stored.format.literals->unit)));
    }
}

/* Returns true if the current cell of `decoder` belongs to a formula that no spreadsheet has
 * calculated. */
static bool is_uncalculated_cell(struct worksheet_decoder *decoder)
{
    struct str stored = buf_get_str(&decoder->value.text);
    bool is_in_array =
        decoder->column <= decoder->columns.count &&
        decoder->row <= decoder->columns.items[decoder->column - 1].last_placeholder_row;
    if (!decoder->has_formula && !is_in_array)
        return false;
    if (!stored.len)
        return decoder->type != TYPE_TEXT || !decoder->has_value ||
               decoder->workbook->needs_calculation;
    return decoder->workbook->needs_calculation && decoder->type != TYPE_SHARED &&
           decoder->type != TYPE_BOOLEAN && excel_is_zero(stored);
}

/* Sets `last_placeholder_row` for each column of `decoder->array_range`, to flag the cells as
 * uncalculated. Only the first cell of the range contains the formula. */
static void set_array_range_uncalculated(struct worksheet_decoder *decoder)
{
    const struct cell_range *range = &decoder->array_range;
    for (uint64_t i = decoder->column; i <= range->last_column && i <= INPUT_COLUMNS; i++)
        get_column_state(decoder, i)->last_placeholder_row = range->last_row;
}

static bool is_text_constant(struct str formula)
{
    return formula.len >= 2 && formula.ptr[0] == '"' &&
           memchr(formula.ptr + 1, '"', formula.len - 1) == formula.ptr + formula.len - 1;
}

/* Appends the current cell to `decoder->cell` if it is a numeric constant formula or an
 * uncalculated formula. Returns false for any other cell. */
static bool print_formula(struct worksheet_decoder *decoder)
{
    struct str formula = str_strip(buf_get_str(&decoder->formula));
    if (str_starts_with(formula, STR("=")))
        formula = str_slice(formula, 1, formula.len);
    if (formula.len && excel_is_number(formula)) {
        decoder->type = TYPE_NUMBER;
        decoder->has_formula = false;
        print_number(decoder, formula);
    } else if (!is_uncalculated_cell(decoder)) {
        return false;
    } else if (is_text_constant(formula)) {
        xlsx_add_text(&decoder->cell, str_slice(formula, 1, formula.len - 1));
    } else {
        if (decoder->has_formula)
            set_array_range_uncalculated(decoder);
        sheet_text_add_flags(&decoder->cell, CELL_UNCALCULATED);
        buf_add_char(&decoder->cell, '=');
        xlsx_add_text(&decoder->cell, formula);
    }
    return true;
}

/* Appends the text cell `stored` to `decoder->cell` with the literals of its format, such as
 * "INV-"@. Returns false if `stored` refers to a shared string that does not exist. */
static bool print_text(struct worksheet_decoder *decoder, struct str stored)
{
    const struct format_literals *literals = get_cell_format(decoder).literals;
    const struct format_section *section = literals ? literals->text_section : nullptr;
    bool is_shared = decoder->type == TYPE_SHARED;
    if (is_shared && !find_shared_string(decoder->workbook, stored, &stored))
        return false;
    if (section && stored.len)
        buf_add_cstr(&decoder->cell, section->prefix);
    (is_shared ? buf_add_str : xlsx_add_text)(&decoder->cell, stored);
    if (section && stored.len)
        buf_printf(&decoder->cell, "%s%s", section->suffix, section->debit_credit);
    return true;
}

/* Sets `*text` to the current cell of `decoder` in the format of sheet_text.h. Returns false if the
 * cell refers to a shared string that does not exist. */
static bool format_cell(struct worksheet_decoder *decoder, struct str *text)
{
    struct str stored = buf_get_str(&decoder->value.text);
    decoder->cell.len = 0;
    if (!print_formula(decoder) && stored.len) {
        if (decoder->type == TYPE_NUMBER || decoder->type == TYPE_ISO_DATE) {
            print_number(decoder, stored);
        } else if (decoder->type == TYPE_BOOLEAN) {
            bool is_true = str_equal(stored, STR("1")) || str_equal_caseless(stored, STR("true"));
            buf_add_cstr(&decoder->cell, is_true ? "TRUE" : "FALSE");
        } else if (!print_text(decoder, stored)) {
            return false;
        }
    }
    *text = buf_get_str(&decoder->cell);
    return true;
}

static bool flush_output(struct worksheet_decoder *decoder, struct error *error)
{
    const struct xlsx_package *package = &decoder->workbook->package;
    /* Cells may repeat one long shared string, so the output can be much larger than the XML. */
    bool ok =
        blob_write(decoder->to, buf_get_str(&decoder->out), error) &&
        (decoder->to->size <= package->limit || package_report_expansion_limit(package, error));
    decoder->out.len = 0;
    return ok;
}

static bool end_cell(struct worksheet_decoder *decoder, struct error *error)
{
    struct str text;
    if (!format_cell(decoder, &text))
        return report_invalid_cell(decoder, "a cell's text is missing", error);
    if (!text.len)
        return true;
    if (decoder->written_row < decoder->row || !decoder->written_column) {
        for (; decoder->written_row < decoder->row; decoder->written_row++)
            buf_add_char(&decoder->out, '\n');
        sheet_text_add_kind(&decoder->out,
                            decoder->row_is_hidden ? RECORD_HIDDEN : RECORD_ORDINARY);
        decoder->written_column = 1;
        decoder->remaining_rows--;
    }
    for (; decoder->written_column < decoder->column; decoder->written_column++)
        buf_add_char(&decoder->out, SHEET_TEXT_DELIMITER);
    if (decoder->column > decoder->max_width)
        decoder->max_width = decoder->column;
    buf_add_str(&decoder->out, text);
    return decoder->out.len < FLUSH_BYTES || flush_output(decoder, error);
}

static bool end_sheet_element(void *context, const char *tag, struct error *error)
{
    struct worksheet_decoder *decoder = context;
    rich_text_handle_end_tag(&decoder->value, tag, &decoder->handler);
    decoder->in_data &= !xml_equals(tag, "sheetData");
    return !decoder->in_data || !xml_equals(tag, "c") || end_cell(decoder, error);
}

/* Rewrites `decoder->to` with only the first cell of each merged range. This is a second pass,
 * because the ranges follow the cells in a sheet's XML. */
static bool clear_merged_cells(struct worksheet_decoder *decoder, struct error *error)
{
    struct blob cleared = BLOB_EMPTY;
    bool ok = blob_create(&cleared, decoder->to->path, error) &&
              sheet_rewrite_clear_merged_cells(decoder->to, decoder->to->size, decoder->max_width,
                                               decoder->merged_ranges.items,
                                               decoder->merged_ranges.count, &cleared, error);
    blob_close(decoder->to);
    *decoder->to = cleared;
    return ok;
}

static bool finish_sheet(struct worksheet_decoder *decoder, struct error *error)
{
    if (decoder->max_width)
        buf_add_char(&decoder->out, '\n');
    struct sheet_trailer trailer = {decoder->max_width,
                                    decoder->max_width ? decoder->written_row : 0,
                                    mem_calloc(decoder->max_width, sizeof(uint32_t))};
    for (size_t i = 0; i < trailer.width; i++)
        trailer.unit_keys[i] = get_column_state(decoder, i + 1)->unit_key;
    bool ok = flush_output(decoder, error) &&
              (!decoder->merged_ranges.count || clear_merged_cells(decoder, error)) &&
              sheet_text_write_trailer(decoder->to, &trailer, error);
    free(trailer.unit_keys);
    return ok;
}

bool xlsx_decode_sheet(struct xlsx_workbook *workbook, const struct xlsx_sheet *sheet,
                       uint32_t rows, struct blob *to, struct error *error)
{
    struct worksheet_decoder decoder = {
        .workbook = workbook, .sheet = sheet, .remaining_rows = rows, .to = to, .written_row = 1};
    decoder.handler = (struct xml_handler){.context = &decoder,
                                           .start = start_sheet_element,
                                           .end = end_sheet_element,
                                           .repeated_tag = "row"};
    bool ok = xlsx_load_tables(workbook, error) &&
              package_parse_part(&workbook->package, sheet->part, &decoder.handler, error) &&
              finish_sheet(&decoder, error);
    buf_free(&decoder.out);
    buf_free(&decoder.value.text);
    buf_free(&decoder.formula);
    buf_free(&decoder.cell);
    free(decoder.columns.items);
    free(decoder.merged_ranges.items);
    return ok;
}
