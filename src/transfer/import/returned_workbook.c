#include "transfer/import/returned_workbook.h"

#include <stdlib.h>

#include "xlsx/properties.h"
#include "xlsx/sheet_reader.h"

enum {
    HEADER_ROW_MAX = 20 /* number of non-empty rows that are searched for the headings */
};

struct cell returned_row_get_cell(const struct returned_row *row, size_t index)
{
    return index < row->cell_count ? row->cells[index] : cell_wrap_str(STR(""));
}

struct str returned_row_get_text(const struct returned_row *row, enum sheet_column column)
{
    return str_strip(cell_get_text(returned_row_get_cell(row, row->sheet->columns[column])));
}

/* Advances `reader` to the row of headings. Returns false if there is none. */
static bool find_header_row(struct sheet_reader *reader)
{
    while (sheet_reader_read_next(reader))
        LIST_EACH(cell, reader->cells)
            if (sheet_column_find(cell_get_text(*cell)) == SHEET_REFERENCE)
                return true;
    return false;
}

static bool read_headings(struct returned_workbook *workbook, struct returned_sheet *sheet,
                          const struct sheet_reader *reader, struct error *error)
{
    for (enum sheet_column column = SHEET_DELIVERY; column < SHEET_COLUMN_COUNT; column++)
        sheet->columns[column] = SIZE_MAX;
    for (size_t i = 0; i < reader->cells.count; i++) {
        struct str heading = cell_get_text(reader->cells.items[i]);
        if (!heading.len)
            continue;
        if (dict_add_key(&sheet->headings, heading) < sheet->heading_columns.count)
            return error_set(error, STATUS_REFUSED,
                             "the sheet %s has two columns headed \"%.*s\". Rename the added one.",
                             sheet->name, STR_ARG(heading));
        *ARENA_LIST_ADD(&workbook->arena, sheet->heading_columns) = i;
        if (sheet_column_find(heading) != SHEET_COLUMN_COUNT)
            sheet->columns[sheet_column_find(heading)] = i;
    }
    return (sheet->columns[SHEET_FILE] != SIZE_MAX && sheet->columns[SHEET_LINE] != SIZE_MAX) ||
           error_set(error, STATUS_REFUSED,
                     "the sheet %s needs its columns File and Line, which identify the rows. "
                     "Restore them, or export again.",
                     sheet->name);
}

static void add_row(struct returned_workbook *workbook, const struct returned_sheet *sheet,
                    const struct sheet_reader *reader)
{
    struct cell *cells = arena_calloc(&workbook->arena, reader->cells.count, sizeof *cells);
    for (size_t i = 0; i < reader->cells.count; i++) {
        cells[i] = reader->cells.items[i];
        cells[i].ptr = arena_copy_str(&workbook->arena, cell_get_text(cells[i])).ptr;
    }
    *LIST_ADD(workbook->rows) =
        (struct returned_row){sheet, reader->row_number, cells, reader->cells.count};
}

static bool read_sheet(struct returned_workbook *workbook, struct xlsx_workbook *file,
                       const struct xlsx_sheet *source, struct error *error)
{
    struct sheet_reader reader;
    bool ok = sheet_reader_open(&reader, file, source, HEADER_ROW_MAX, error);
    bool has_header = ok && find_header_row(&reader);
    sheet_reader_close(&reader);
    if (!has_header)
        return ok;
    struct returned_sheet *sheet = arena_calloc(&workbook->arena, 1, sizeof *sheet);
    *ARENA_LIST_ADD(&workbook->arena, workbook->sheets) = sheet;
    sheet->name = arena_strdup(&workbook->arena, source->name);
    ok = sheet_reader_open(&reader, file, source, UINT32_MAX, error);
    if (ok) {
        find_header_row(&reader);
        ok = read_headings(workbook, sheet, &reader, error) ||
             error_prefix(error, "%s", file->package.name);
    }
    while (ok && sheet_reader_read_next(&reader))
        add_row(workbook, sheet, &reader);
    sheet_reader_close(&reader);
    return ok;
}

bool returned_workbook_parse(struct returned_workbook *workbook, struct str bytes, const char *name,
                             struct error *error)
{
    *workbook = (struct returned_workbook){};
    digest_hash_bytes(bytes, workbook->sha256);
    if (!str_starts_with(bytes, STR("PK")))
        return error_set(error, STATUS_REFUSED,
                         "%s is not an .xlsx workbook. Save it as an Excel Workbook, without a "
                         "password.",
                         name);
    struct blob blob;
    struct xlsx_workbook file = {};
    bool ok = blob_open(&blob, nullptr, bytes, error) && xlsx_open(&file, &blob, name, error);
    file.ignores_format_text = file.flags_dates = true;
    for (size_t i = 0; ok && i < file.sheets.count; i++)
        ok = read_sheet(workbook, &file, &file.sheets.items[i], error);
    if (ok)
        workbook->last_editor = package_read_property(&file.package, CORE_PROPERTIES_PART,
                                                      "lastModifiedBy", &workbook->arena);
    if (ok && strcmp(workbook->last_editor, WORKBOOK_AUTHOR) == 0)
        workbook->last_editor = "";
    xlsx_close(&file);
    blob_close(&blob);
    return ok && (workbook->sheets.count ||
                  error_set(error, STATUS_REFUSED,
                            "%s has no Quarantined sheet with the column \"%s\". Enter the "
                            "corrections in a workbook from rowcall export.",
                            name, sheet_column_get_heading(SHEET_REFERENCE)));
}

void returned_workbook_free(struct returned_workbook *workbook)
{
    LIST_EACH(sheet, workbook->sheets)
        dict_free(&(*sheet)->headings);
    free(workbook->rows.items);
    arena_free(&workbook->arena);
}
