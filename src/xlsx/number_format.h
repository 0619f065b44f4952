/* number_format.h - converts a workbook's numbers to text. The cell's format determines whether
 * a number is a date. */
#ifndef ROWCALL_XLSX_NUMBER_FORMAT_H
#define ROWCALL_XLSX_NUMBER_FORMAT_H

#include "xlsx/format_literals.h"

/* A zeroed struct is the General number format. */
struct excel_format {
    bool has_date;
    bool has_time;
    bool is_duration; /* hours may exceed 24 */
    bool has_subseconds;
    uint8_t padded_width;                   /* the digit count to which an integer is zero-padded */
    bool rounds;                            /* the format displays a fixed number of decimals */
    const struct format_literals *literals; /* null if the format has no literals */
};

/* These functions parse a custom format `code` or a built-in format `id`. `literals` is null in the
 * result. */
struct excel_format excel_parse_format_code(const char *code);
struct excel_format excel_get_builtin_format(uint64_t id);

/* The content of a cell that holds a number or an ISO 8601 date. */
struct stored_number {
    struct str text;
    struct excel_format format;
    bool from_1904;
    bool is_formula_result;
};

/* Appends `stored` to `out` as a cell of sheet_text.h: a number to 15 significant digits, with its
 * format's literals; or a date or time in ISO 8601. Returns false, with nothing appended, if
 * `stored->text` is not a number. */
bool excel_print_number(struct buf *out, const struct stored_number *stored);
/* Like excel_print_number, for the ISO 8601 text of a Strict workbook, with the same rounding. */
bool excel_print_iso_date(struct buf *out, const struct stored_number *stored);

bool excel_is_number(struct str text);
bool excel_is_zero(struct str text);

#endif
