#include "export/xlsx/sheet_data.h"

#include <stdlib.h>
#include <xlsxwriter.h>

#include "export/xlsx/deflated_part.h"

struct cell_xml_range {
    size_t start;
    size_t end;
};

struct sheet_data {
    struct deflated_part part;
    uint32_t row;
    struct buf row_number; /* `row` + 1 as text */
    size_t row_height;     /* in points; 0 for the default */
    struct buf cell_xml;
    LIST(struct cell_xml_range) cells; /* by column: the current row's cell in `cell_xml` */
};

struct sheet_data *sheet_data_new(const char *directory, const char *name)
{
    struct sheet_data *data = mem_calloc(1, sizeof *data);
    deflated_part_init(&data->part, directory, name);
    buf_add_uint(&data->row_number, 1);
    return data;
}

void sheet_data_free(struct sheet_data *data)
{
    deflated_part_free(&data->part);
    buf_free(&data->row_number);
    buf_free(&data->cell_xml);
    free(data->cells.items);
    free(data);
}

static void flush_row(struct sheet_data *data)
{
    struct buf *out = &data->part.pending;
    if (!data->cells.count)
        return;
    buf_add_str(out, STR("<row r=\""));
    buf_add_str(out, buf_get_str(&data->row_number));
    if (data->row_height)
        buf_printf(out, "\" ht=\"%zu\" customHeight=\"1", data->row_height);
    buf_add_str(out, STR("\">"));
    LIST_EACH(cell, data->cells)
        buf_add_str(out, str_slice(buf_get_str(&data->cell_xml), cell->start, cell->end));
    buf_add_str(out, STR("</row>"));
    data->cells.count = data->cell_xml.len = 0;
    deflated_part_compress_if_full(&data->part);
}

bool sheet_data_select_row(struct sheet_data *data, uint32_t row)
{
    if (row != data->row) {
        flush_row(data);
        data->row = row;
        data->row_height = data->row_number.len = 0;
        buf_add_uint(&data->row_number, (uint64_t)row + 1);
    }
    return !data->part.has_failed;
}

void sheet_data_raise_row_height(struct sheet_data *data, size_t points)
{
    if (points > data->row_height)
        data->row_height = points;
}

/* Appends the start tag of a cell, up to the closing quote of its style. */
static void begin_cell(struct sheet_data *data, size_t column, int32_t style)
{
    struct buf *out = &data->cell_xml;
    char letters[LXW_MAX_COL_NAME_LENGTH];
    lxw_col_to_name(letters, (lxw_col_t)column, false);
    while (data->cells.count <= column)
        *LIST_ADD(data->cells) = (struct cell_xml_range){};
    data->cells.items[column].start = out->len;
    buf_add_str(out, STR("<c r=\""));
    buf_add_cstr(out, letters);
    buf_add_str(out, buf_get_str(&data->row_number));
    buf_add_str(out, STR("\" s=\""));
    buf_add_uint(out, (uint64_t)style);
}

static void end_cell(struct sheet_data *data, size_t column, struct str end_tags)
{
    buf_add_str(&data->cell_xml, end_tags);
    data->cells.items[column].end = data->cell_xml.len;
}

static void append_escaped_xml(struct buf *out, struct str text)
{
    size_t start = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c != '&' && c != '<' && c != '>')
            continue;
        buf_add_str(out, str_slice(text, start, i));
        buf_add_cstr(out, c == '&' ? "&amp;" : c == '<' ? "&lt;" : "&gt;");
        start = i + 1;
    }
    buf_add_str(out, str_slice(text, start, text.len));
}

void sheet_data_set_text(struct sheet_data *data, size_t column, int32_t style, struct str text)
{
    begin_cell(data, column, style);
    if (!text.len) {
        end_cell(data, column, STR("\"/>"));
        return;
    }
    bool has_outer_space =
        (unsigned char)text.ptr[0] <= ' ' || (unsigned char)text.ptr[text.len - 1] <= ' ';
    buf_add_str(&data->cell_xml, STR("\" t=\"inlineStr\"><is><t"));
    buf_add_str(&data->cell_xml, has_outer_space ? STR(" xml:space=\"preserve\">") : STR(">"));
    append_escaped_xml(&data->cell_xml, text);
    end_cell(data, column, STR("</t></is></c>"));
}

void sheet_data_set_number(struct sheet_data *data, size_t column, int32_t style, struct str digits)
{
    begin_cell(data, column, style);
    buf_add_str(&data->cell_xml, STR("\"><v>"));
    buf_add_str(&data->cell_xml, digits);
    end_cell(data, column, STR("</v></c>"));
}

static bool read_part(zip_t *archive, const char *part, struct buf *out)
{
    zip_stat_t info;
    zip_file_t *file = zip_stat(archive, part, 0, &info) ? nullptr : zip_fopen(archive, part, 0);
    if (!file)
        return false;
    bool ok = zip_fread(file, buf_reserve(out, info.size), info.size) == (zip_int64_t)info.size;
    out->len = ok ? info.size : 0;
    return zip_fclose(file) == 0 && ok;
}

bool sheet_data_insert(struct sheet_data *data, zip_t *archive, const char *part,
                       struct error *error)
{
    static const char empty_tag[] = "<sheetData/>";
    static const char end_tag[] = "</sheetData>";
    flush_row(data);
    struct buf xml = {};
    const char *start =
        read_part(archive, part, &xml) ? strstr(buf_get_cstr(&xml), "<sheetData") : nullptr;
    /* The library writes placeholder rows for merged cells. */
    const char *end = start ? strstr(start, end_tag) : nullptr;
    bool ok = start != nullptr;
    if (ok) {
        buf_add_cstr(&data->part.pending, end_tag);
        buf_add_cstr(&data->part.pending, end ? end + strlen(end_tag) : start + strlen(empty_tag));
        xml.len = (size_t)(start - xml.ptr);
        buf_add_cstr(&xml, "<sheetData>");
        ok = deflated_part_store(&data->part, buf_get_str(&xml), archive, part, error);
    } else {
        error_write(error, STATUS_FAILED, "cannot write %s: %s.", data->part.name,
                    zip_strerror(archive));
    }
    buf_free(&xml);
    return ok;
}
