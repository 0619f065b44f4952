#include "state/sheet_rows.h"

#include <inttypes.h>

static const struct report_input *get_report_input(const struct run *run, size_t file)
{
    static const struct report_input no_input = {.name = "", .sheet = ""};
    return file < run->report->inputs.count ? &run->report->inputs.items[file] : &no_input;
}

/* Returns true if `input` is an xlsx workbook. Rows of HTML and SpreadsheetML tables are numbered
 * by file line instead of by sheet row. */
static bool has_sheet_rows(const struct report_input *input)
{
    return str_equal(str_from_cstr(input->encoding), STR("xlsx"));
}

struct sheet_row sheet_rows_find_row(const struct run *run, struct row_location location)
{
    struct sheet_row found = {};
    const struct report_input *input = get_report_input(run, location.file);
    LIST_EACH(sheet, input->sheets) {
        uint32_t first_line = (uint32_t)sheet->first_line;
        if (first_line <= location.line && has_sheet_rows(input))
            found = (struct sheet_row){sheet->name, location.line - first_line + 1};
    }
    return found;
}

void sheet_rows_describe_location(struct buf *out, const struct run *run,
                                  struct row_location location)
{
    struct sheet_row found = sheet_rows_find_row(run, location);
    if (found.sheet)
        buf_printf(out, " (%s!%" PRIu32 ")", found.sheet, found.row);
}

bool sheet_rows_find_line(const struct run *run, size_t file, struct str name, uint64_t row,
                          uint64_t *line, struct error *error)
{
    const struct report_input *input = get_report_input(run, file);
    if (*input->sheet && !has_sheet_rows(input))
        return error_set(error, STATUS_USAGE,
                         "The rows of %s are numbered by line. Give the line's number alone.",
                         input->name);
    bool is_read = name.len && str_equal_caseless(name, str_from_cstr(input->sheet));
    uint64_t first_line = 1;
    uint64_t end_line = input->lines + 1;
    LIST_EACH(sheet, input->sheets) {
        if (!str_equal_caseless(name, str_from_cstr(sheet->name)))
            continue;
        is_read = true;
        first_line = sheet->first_line;
        end_line =
            sheet + 1 < input->sheets.items + input->sheets.count ? sheet[1].first_line : end_line;
    }
    if (!is_read)
        return error_set(error, STATUS_USAGE,
                         "Run %" PRId64 " read no sheet \"%.*s\" of %s. Name one that it read, or "
                         "give the line's number alone.",
                         run->record->number, STR_ARG(name), input->name);
    *line = first_line + row - 1;
    return row <= end_line - first_line ||
           error_set(error, STATUS_USAGE,
                     "The sheet \"%.*s\" has no row %" PRIu64 ": its last is row %" PRIu64 ".",
                     STR_ARG(name), row, end_line - first_line);
}
