/* workbook.c - the XLSX export: a Summary sheet, followed by the row sheets. */
#include "base/unicode.h"
#include "export/document.h"
#include "export/xlsx/row_sheets.h"

enum {
    SUMMARY_COLUMN_COUNT = 8, /* columns that a merged line spans */
    WIDTH_MIN = 11,
    FIRST_COLUMN_WIDTH = 34,
    SUMMARY_WIDTH_MAX = 40,
    /* Lower bound on the characters that fit on one merged line. */
    LINE_CHARACTERS = FIRST_COLUMN_WIDTH + SUMMARY_COLUMN_COUNT * WIDTH_MIN + 20,
    SECTION_ROWS_MAX = 50000 /* row limit per section, to stay below LXW_ROW_MAX */
};

static void add_merged_line(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                            const char *text, enum cell_style style)
{
    if (!text)
        return;
    size_t lines = 1 + unicode_get_width(str_from_cstr(text)) / LINE_CHARACTERS;
    xlsx_writer_put_merged_cell(writer, sheet, SUMMARY_COLUMN_COUNT, lines, str_from_cstr(text),
                                style);
    sheet->row++;
}

static void add_row(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                    const struct document_section *section, const struct document_cell *cells)
{
    if (!section->headings.count) {
        add_merged_line(writer, sheet, cells->text, STYLE_WRAPPED);
        return;
    }
    for (size_t i = 0; i < section->headings.count; i++)
        if (cells[i].text)
            xlsx_writer_put_text(writer, sheet, i, str_from_cstr(cells[i].text),
                                 section->headings.items[i][0] == '>' ? STYLE_RIGHT : STYLE_TEXT);
        else
            xlsx_writer_put_number(writer, sheet, i, cells[i].number, true);
    sheet->row++;
}

static void add_section(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet,
                        const struct document_section *section)
{
    sheet->row++;
    add_merged_line(writer, sheet, section->title, STYLE_SECTION);
    for (size_t i = 0; i < section->headings.count; i++) {
        const char *heading = section->headings.items[i];
        xlsx_writer_put_text(writer, sheet, i, str_from_cstr(heading + 1),
                             heading[0] == '>' ? STYLE_HEADING_RIGHT : STYLE_HEADING);
    }
    sheet->row += section->headings.count > 0;
    size_t width = export_document_count_columns(section);
    size_t rows = section->cells.count / width;
    for (size_t i = 0; i < rows && i < SECTION_ROWS_MAX; i++)
        add_row(writer, sheet, section, &section->cells.items[i * width]);
    if (rows > SECTION_ROWS_MAX)
        add_merged_line(writer, sheet, "The remaining entries are in the workspace.", STYLE_NOTE);
    add_merged_line(writer, sheet, section->note, STYLE_NOTE);
}

static void add_instructions(struct xlsx_writer *writer, struct xlsx_output_sheet *sheet)
{
    static const char *const lines[] = {
        "1. Open the sheet Quarantined. The column Problem says what is wrong with each row.",
        "2. To correct a row, type over its wrong cells, in the notation of the other rows.",
        "3. Or choose a Decision: drop leaves the row out, waive accepts a value that failed a "
        "range, pattern or check, and distinct keeps a row that only looks like a duplicate.",
        "4. Say why under Note, save the workbook as .xlsx, and send it back. The recipient runs: "
        "rowcall import FILE",
        "You may sort and filter, and delete rows that you do not answer: they stay quarantined. "
        "Leave File, Line and Export reference as they are. Changes on other sheets are not read.",
    };
    sheet->row++;
    add_merged_line(writer, sheet, "What to do", STYLE_SECTION);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        add_merged_line(writer, sheet, lines[i],
                        i + 1 < COUNT_OF(lines) ? STYLE_WRAPPED : STYLE_NOTE);
}

static void add_summary_sheet(struct xlsx_writer *writer, const struct export_document *document)
{
    struct xlsx_output_sheet *sheet = xlsx_writer_add_sheet(writer, "Summary", SUMMARY_WIDTH_MAX);
    if (writer->failure)
        return;
    worksheet_set_portrait(sheet->worksheet);
    worksheet_gridlines(sheet->worksheet, LXW_HIDE_ALL_GRIDLINES);
    for (size_t i = 0; i < SUMMARY_COLUMN_COUNT; i++)
        xlsx_writer_widen_column(sheet, i, i ? WIDTH_MIN : FIRST_COLUMN_WIDTH);
    add_merged_line(writer, sheet, document->title, STYLE_TITLE);
    add_merged_line(writer, sheet, document->subtitle, STYLE_NOTE);
    add_merged_line(writer, sheet, document->warning, STYLE_WARNING);
    if (document->report->rows.by_fate[FATE_QUARANTINED])
        add_instructions(writer, sheet);
    for (size_t i = 0; i < DOCUMENT_SECTION_COUNT; i++)
        if (document->sections[i].cells.count)
            add_section(writer, sheet, &document->sections[i]);
}

bool export_write_workbook(const struct export_source *source, const char *path, const char *name,
                           struct error *error)
{
    struct export_document document;
    bool ok = export_document_build(&document, source, error);
    if (ok) {
        struct xlsx_writer writer;
        xlsx_writer_init(&writer, path, name, document.reference);
        add_summary_sheet(&writer, &document);
        ok = row_sheets_write(&writer, source, error) &&
             progress_report(&source->progress, "Packing", 1, error) &&
             xlsx_writer_finish(&writer, error);
        xlsx_writer_free(&writer);
    }
    export_document_free(&document);
    return ok;
}
