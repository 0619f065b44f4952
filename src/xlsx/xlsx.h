/* xlsx.h - reads an .xlsx or .xlsm file: its sheets, shared strings and styles. */
#ifndef ROWCALL_XLSX_XLSX_H
#define ROWCALL_XLSX_XLSX_H

#include "base/arena.h"
#include "xlsx/number_format.h"
#include "xlsx/package.h"

enum {
    SHEET_CELL_DATE = 128 /* extends enum cell_flag; see `flags_dates` */
};

struct xlsx_sheet {
    const char *name;
    const char *part;
    bool hidden;
};

struct xlsx_workbook {
    struct xlsx_package package;
    LIST(struct xlsx_sheet) sheets; /* the worksheets, in order */
    bool from_1904;
    /* fullCalcOnLoad is set, so a formula's saved 0 is a placeholder. */
    bool needs_calculation;
    bool ignores_format_text; /* omit number format literals; set before xlsx_load_tables */
    bool flags_dates;         /* set SHEET_CELL_DATE on each cell that stores a date or a time */
    const char *strings_part; /* this path and `styles_part` are null if the workbook has none */
    const char *styles_part;

    /* Filled by xlsx_load_tables. */
    bool loaded;
    LIST(struct excel_format) styles;
    struct buf strings; /* concatenated, each escaped as in sheet_text.h */
    LIST(uint32_t) string_ends;

    struct arena arena;
};

/* Reads the sheet list of `file`, which must outlive `workbook`. The caller closes `workbook` even
 * on failure. */
bool xlsx_open(struct xlsx_workbook *workbook, const struct blob *file, const char *name,
               struct error *error);
void xlsx_close(struct xlsx_workbook *workbook);

/* Loads the shared strings and styles of `workbook`, unless they are already loaded. */
bool xlsx_load_tables(struct xlsx_workbook *workbook, struct error *error);

/* Writes `sheet` to `to`, in the format of sheet_text.h. Stops after `rows` non-empty rows. Merged
 * cells are cleared only if the whole sheet is decoded. */
bool xlsx_decode_sheet(struct xlsx_workbook *workbook, const struct xlsx_sheet *sheet,
                       uint32_t rows, struct blob *to, struct error *error);

/* Collects the <t> elements of a string, excluding phonetic runs. Zero-initialize before use. */
struct rich_text {
    struct buf text;
    bool in_phonetic_run;
};

void rich_text_handle_start_tag(struct rich_text *rich, const char *tag,
                                struct xml_handler *handler);
void rich_text_handle_end_tag(struct rich_text *rich, const char *tag, struct xml_handler *handler);
/* Decodes workbook escapes such as _x000D_ in `text`, and appends the result to `out` in the format
 * of sheet_text.h. */
void xlsx_add_text(struct buf *out, struct str text);

#endif
