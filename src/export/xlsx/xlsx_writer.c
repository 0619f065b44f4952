#include "export/xlsx/xlsx_writer.h"

#include <stdlib.h>

#include "base/file.h"
#include "export/export.h"
#include "export/xlsx/headings.h"
#include "xlsx/properties.h"
#include "xlsx/xlsx.h"

#define LIBRARY_APP_VERSION "12.0000" /* the AppVersion that libxlsxwriter writes */

enum {
    PADDING = 3, /* characters, for wide capitals and the filter button */
    PAPER_A4 = 9,
    PAGE_CHARACTERS = 200, /* maximum legible width of a printed page */
};

static const struct cell_style_spec {
    bool bold;
    bool wrap;
    bool align_right;
    double font_size;
    lxw_color_t font_color;
    lxw_color_t fill_color;
} style_specs[CELL_STYLE_COUNT] = {
    [STYLE_EDITABLE] = {.wrap = true},
    [STYLE_ANSWER] = {.wrap = true, .fill_color = 0xFFF8DC},
    [STYLE_WRAPPED] = {.wrap = true},
    [STYLE_RIGHT] = {.align_right = true},
    [STYLE_HEADING] = {.bold = true, .wrap = true, .font_color = 0xFFFFFF, .fill_color = 0x28415E},
    [STYLE_HEADING_RIGHT] = {.bold = true,
                             .wrap = true,
                             .align_right = true,
                             .font_color = 0xFFFFFF,
                             .fill_color = 0x28415E},
    [STYLE_TITLE] = {.bold = true, .wrap = true, .font_size = 16, .font_color = 0x28415E},
    [STYLE_SECTION] = {.bold = true, .font_size = 13, .font_color = 0x28415E},
    [STYLE_NOTE] = {.wrap = true, .font_color = 0x5A6472},
    [STYLE_WARNING] = {.bold = true, .wrap = true, .font_color = 0xFFFFFF, .fill_color = 0xB3261E},
    [STYLE_INVALID] = {.wrap = true, .font_color = 0x9C0006, .fill_color = 0xFFD9DC},
};

lxw_format *xlsx_writer_create_format(struct xlsx_writer *writer, enum cell_style style,
                                      const char *code)
{
    const struct cell_style_spec *spec = &style_specs[style];
    lxw_format *format = workbook_add_format(writer->workbook);
    if (!format)
        mem_handle_exhaustion();
    format_set_align(format, LXW_ALIGN_VERTICAL_TOP);
    format_set_align(format, spec->align_right ? LXW_ALIGN_RIGHT : LXW_ALIGN_LEFT);
    format_set_indent(format, !spec->align_right);
    if (code)
        format_set_num_format(format, code);
    if (spec->bold)
        format_set_bold(format);
    if (spec->wrap)
        format_set_text_wrap(format);
    if (spec->font_size > 0)
        format_set_font_size(format, spec->font_size);
    if (spec->font_color)
        format_set_font_color(format, spec->font_color);
    if (spec->fill_color)
        format_set_bg_color(format, spec->fill_color);
    return format;
}

void xlsx_writer_check_result(struct xlsx_writer *writer, lxw_error result)
{
    if (result == LXW_ERROR_MEMORY_MALLOC_FAILED)
        mem_handle_exhaustion();
    if (!writer->failure)
        writer->failure = result;
}

void xlsx_writer_init(struct xlsx_writer *writer, const char *path, const char *name,
                      const char *keywords)
{
    *writer = (struct xlsx_writer){.path = path, .name = name, .directory = path_dirname(path)};
    writer->workbook = workbook_new_opt(path, &(lxw_workbook_options){.tmpdir = writer->directory});
    if (!writer->workbook)
        mem_handle_exhaustion();
    char author[] = WORKBOOK_AUTHOR;
    char *keywords_copy = mem_strdup(keywords);
    xlsx_writer_check_result(
        writer,
        workbook_set_properties(
            writer->workbook, &(lxw_doc_properties){.author = author, .keywords = keywords_copy}));
    free(keywords_copy);
    /* The text format "@" keeps a value such as 05401 as text when the cell is edited. */
    for (enum cell_style style = STYLE_TEXT; style < CELL_STYLE_COUNT; style++)
        writer->style_formats[style] =
            xlsx_writer_create_format(writer, style, style <= STYLE_ANSWER ? "@" : nullptr);
}

struct xlsx_output_sheet *xlsx_writer_add_sheet(struct xlsx_writer *writer, const char *name,
                                                size_t width_max)
{
    struct xlsx_output_sheet *sheet = mem_calloc(1, sizeof *sheet);
    *LIST_ADD(writer->sheets) = sheet;
    sheet->width_max = width_max;
    sheet->worksheet = workbook_add_worksheet(writer->workbook, name);
    if (!sheet->worksheet)
        mem_handle_exhaustion();
    sheet->data = sheet_data_new(writer->directory, writer->name);
    worksheet_set_paper(sheet->worksheet, PAPER_A4);
    worksheet_set_landscape(sheet->worksheet);
    xlsx_writer_check_result(writer, worksheet_ignore_errors(sheet->worksheet,
                                                             LXW_IGNORE_NUMBER_STORED_AS_TEXT,
                                                             "A1:XFD1048576"));
    return sheet;
}

void xlsx_writer_widen_column(struct xlsx_output_sheet *sheet, size_t column, size_t width)
{
    while (sheet->widths.count <= column)
        *LIST_ADD(sheet->widths) = 0;
    if (width > sheet->widths.items[column])
        sheet->widths.items[column] = width < sheet->width_max ? width : sheet->width_max;
}

static void finish_sheet(struct xlsx_writer *writer, const struct xlsx_output_sheet *sheet)
{
    size_t total_width = 0;
    for (size_t i = 0; i < sheet->widths.count; i++) {
        size_t width = sheet->widths.items[i];
        width += width / 8 + PADDING;
        total_width += width;
        xlsx_writer_check_result(writer,
                                 worksheet_set_column(sheet->worksheet, (lxw_col_t)i, (lxw_col_t)i,
                                                      (double)width, nullptr));
    }
    worksheet_fit_to_pages(sheet->worksheet, (uint16_t)(total_width / PAGE_CHARACTERS + 1), 0);
    /* libxlsxwriter derives the sheet's dimension from its cells, so write both corner cells. */
    if (sheet->row && sheet->widths.count)
        xlsx_writer_check_result(writer, worksheet_write_blank(sheet->worksheet, sheet->row - 1,
                                                               (lxw_col_t)(sheet->widths.count - 1),
                                                               writer->style_formats[STYLE_TEXT]));
    xlsx_writer_check_result(
        writer, worksheet_write_blank(sheet->worksheet, 0, 0, writer->style_formats[STYLE_TEXT]));
}

static bool ignore_tag(void *, const char *, const char **, struct error *)
{
    return true;
}

/* Returns true if every sheet of the workbook at `path` parses. libxlsxwriter does not check
 * writes to its temporary files, so on a full disk it can report success for a truncated sheet. */
static bool verify_written_file(const char *path)
{
    struct error ignored;
    struct blob file;
    struct xlsx_workbook workbook = {};
    struct xml_handler handler = {.start = ignore_tag};
    bool ok = blob_open(&file, path, STR(""), &ignored) &&
              xlsx_open(&workbook, &file, path, &ignored) && xlsx_load_tables(&workbook, &ignored);
    for (size_t i = 0; ok && i < workbook.sheets.count; i++)
        ok = package_parse_part(&workbook.package, workbook.sheets.items[i].part, &handler,
                                &ignored);
    xlsx_close(&workbook);
    blob_close(&file);
    return ok;
}

/* Adds the rows of each sheet of `writer` to the workbook that libxlsxwriter has written. */
static bool insert_rows(const struct xlsx_writer *writer, struct error *error)
{
    zip_t *archive = zip_open(writer->path, 0, nullptr);
    if (!archive)
        return error_errno(error, "cannot write %s", writer->name);
    bool ok = true;
    for (size_t i = 0; ok && i < writer->sheets.count; i++) {
        char *part = mem_format_text("xl/worksheets/sheet%zu.xml", i + 1);
        ok = sheet_data_insert(writer->sheets.items[i]->data, archive, part, error);
        free(part);
    }
    ok =
        ok && (zip_close(archive) == 0 ||
               error_set(error, STATUS_FAILED, "cannot write %s: %s. Check that its disk has room.",
                         writer->name, zip_strerror(archive)));
    if (!ok)
        zip_discard(archive);
    return ok;
}

bool xlsx_writer_finish(struct xlsx_writer *writer, struct error *error)
{
    for (size_t i = 0; !writer->failure && i < writer->sheets.count; i++)
        finish_sheet(writer, writer->sheets.items[i]);
    if (writer->failure == LXW_ERROR_WORKSHEET_INDEX_OUT_OF_RANGE)
        return error_set(error, STATUS_REFUSED,
                         "%s would need more columns than a sheet has. Use the run's CSV files.",
                         writer->name);
    if (!writer->failure) {
        xlsx_writer_check_result(writer, workbook_close(writer->workbook));
        writer->workbook = nullptr;
    }
    if (writer->failure || !verify_written_file(writer->path))
        return error_set(error, STATUS_FAILED,
                         "cannot write %s. Check that its disk has room for the size of the input.",
                         writer->name);
    return insert_rows(writer, error);
}

void xlsx_writer_free(struct xlsx_writer *writer)
{
    for (size_t i = 0; i < writer->sheets.count; i++) {
        struct xlsx_output_sheet *sheet = writer->sheets.items[i];
        sheet_data_free(sheet->data);
        free(sheet->widths.items);
        free(sheet);
    }
    if (writer->workbook)
        lxw_workbook_free(writer->workbook);
    free((void *)writer->sheets.items);
    free((void *)writer->number_formats.items);
    free(writer->directory);
    dict_free(&writer->format_codes);
    buf_free(&writer->scratch);
}

static bool has_document_property(struct xlsx_package *package, const char *part, const char *tag,
                                  const char *value)
{
    struct arena arena = {};
    bool found = strcmp(package_read_property(package, part, tag, &arena), value) == 0;
    arena_free(&arena);
    return found;
}

/* Checks both lastModifiedBy and AppVersion in the file at `path`, because some programs preserve
 * lastModifiedBy on save, but all overwrite AppVersion. */
bool export_is_generated_workbook(const char *path)
{
    struct error ignored;
    struct blob file;
    struct xlsx_package package = {};
    bool is_generated =
        blob_open(&file, path, STR(""), &ignored) &&
        package_open(&package, &file, path, &ignored) &&
        has_document_property(&package, CORE_PROPERTIES_PART, "lastModifiedBy", WORKBOOK_AUTHOR) &&
        has_document_property(&package, APP_PROPERTIES_PART, "AppVersion", LIBRARY_APP_VERSION);
    package_close(&package);
    blob_close(&file);
    return is_generated;
}
