/* xlsx_writer.h - writes a workbook row by row in constant memory, without formula cells. */
#ifndef ROWCALL_EXPORT_XLSX_XLSX_WRITER_H
#define ROWCALL_EXPORT_XLSX_XLSX_WRITER_H

#include <xlsxwriter.h>

#include "base/decimal.h"
#include "base/dict.h"
#include "base/error.h"
#include "export/xlsx/sheet_data.h"

enum cell_style {
    STYLE_TEXT,
    STYLE_EDITABLE, /* like STYLE_TEXT, but an empty cell is written too */
    STYLE_ANSWER,   /* an empty cell to fill in */
    STYLE_WRAPPED,
    STYLE_RIGHT,
    STYLE_HEADING,
    STYLE_HEADING_RIGHT,
    STYLE_TITLE,
    STYLE_SECTION,
    STYLE_NOTE,
    STYLE_WARNING,
    STYLE_INVALID,
    CELL_STYLE_COUNT,
};

struct xlsx_output_sheet {
    lxw_worksheet *worksheet;
    struct sheet_data *data;
    uint32_t row; /* zero-based index of the current row; never decreases */
    size_t width_max;
    LIST(size_t) widths; /* indexed by column; in characters */
};

/* The first error is stored in `failure` and reported by xlsx_writer_finish, so callers need not
 * check each cell. */
struct xlsx_writer {
    lxw_workbook *workbook;
    const char *path;
    const char *name; /* for error messages */
    char *directory;
    lxw_error failure;
    lxw_format *style_formats[CELL_STYLE_COUNT];
    struct dict format_codes; /* index of `number_formats` by format code */
    LIST(lxw_format *) number_formats;
    LIST(struct xlsx_output_sheet *) sheets;
    struct xlsx_output_sheet *long_texts;
    uint64_t long_text_count;
    struct buf scratch;
};

/* Starts a workbook at `path`, called `name` in error messages; both are borrowed. Unnamed
 * temporary files are created in the same directory. `keywords` is stored as a document
 * property. */
void xlsx_writer_init(struct xlsx_writer *writer, const char *path, const char *name,
                      const char *keywords);
/* Writes the file at `writer->path`. */
bool xlsx_writer_finish(struct xlsx_writer *writer, struct error *error);
void xlsx_writer_free(struct xlsx_writer *writer);

/* Adds the sheet `name`, owned by `writer`. Column widths follow the cell contents up to
 * `width_max` characters; longer text wraps. */
struct xlsx_output_sheet *xlsx_writer_add_sheet(struct xlsx_writer *writer, const char *name,
                                                size_t width_max);
/* Stores `result` in `writer->failure`, unless an earlier error is stored. */
void xlsx_writer_check_result(struct xlsx_writer *writer, lxw_error result);
/* Returns a format, owned by `writer`, for `style` and the number format `code`, which may be
 * null. */
lxw_format *xlsx_writer_create_format(struct xlsx_writer *writer, enum cell_style style,
                                      const char *code);
/* Widens `column` to at least `width` characters, up to `sheet->width_max`. */
void xlsx_writer_widen_column(struct xlsx_output_sheet *sheet, size_t column, size_t width);

/* The remaining functions write the cell at `column` in the current row of `sheet`. */
void xlsx_writer_put_text(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                          size_t column, struct str text, enum cell_style style);
/* Writes `text` in red, with `reason` appended by the number format, so the cell's value is only
 * `text`. */
void xlsx_writer_put_invalid_cell(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                                  size_t column, struct str text, const char *reason);
/* Writes `number` as a numeric cell, or as text if it exceeds a spreadsheet's 15 digits.
 * `grouped` adds thousands separators. */
void xlsx_writer_put_number(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                            size_t column, struct decimal number, bool grouped);
/* Writes the ISO date or time `iso` as a date cell, or as text if `iso` is outside the range or
 * precision of a spreadsheet date. */
void xlsx_writer_put_datetime(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                              size_t column, struct str iso);
/* Writes `text` into the first `column_count` cells, merged, in a row `line_count` lines high. */
void xlsx_writer_put_merged_cell(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                                 size_t column_count, size_t line_count, struct str text,
                                 enum cell_style style);

#endif
