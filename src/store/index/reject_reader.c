#include "store/index/reject_reader.h"

#include <stdlib.h>

#include "engine/plan/plan.h"
#include "value/types/text.h"

/* The leading cells of a line. */
enum stored_cell {
    STORED_FILE,
    STORED_LINE,
    STORED_REASONS,
    STORED_DETAIL,
    STORED_CELL_COUNT,
};

struct str reject_reader_unescape_cell(struct str text, const struct record *record)
{
    if (!text.len || text.ptr[0] != '\'' ||
        !text_needs_formula_escape(str_slice(text, 1, text.len)))
        return text;
    for (size_t i = 0; record && i < record->count; i++)
        if (str_equal(cell_get_text(record->cells[i]), text))
            return text;
    return str_slice(text, 1, text.len);
}

/* Fills `reader->stored_cells` from the next line, or empties it at the end of the file. */
static bool read_stored_cells(struct reject_reader *reader, struct error *error)
{
    struct str line;
    reader->stored_cells.list.count = 0;
    if (!csv_reader_read_row(&reader->csv, &line, error))
        return false;
    if (line.len)
        csv_reader_split_row(line, &reader->stored_cells);
    return true;
}

bool reject_reader_open(struct reject_reader *reader, struct run_rows *rows, const char *directory,
                        enum fate fate, struct error *error)
{
    *reader = (struct reject_reader){
        .rows = rows, .path = mem_format_text("%s/%s.csv", directory, fate_get_name(fate))};
    if (!csv_reader_open(&reader->csv, reader->path, error) || !read_stored_cells(reader, error))
        return false;
    for (size_t i = STORED_CELL_COUNT; i < reader->stored_cells.list.count; i++)
        dict_add_key(&reader->names,
                     reject_reader_unescape_cell(reader->stored_cells.list.items[i], nullptr));
    LIST_EACH(name, reader->names.keys)
        *LIST_ADD(reader->fields) = row_schema_find_field(run_rows_get_schema(rows), name->ptr);
    return true;
}

void reject_reader_close(struct reject_reader *reader)
{
    csv_reader_close(&reader->csv);
    csv_cells_free(&reader->stored_cells);
    dict_free(&reader->names);
    free(reader->cells.items);
    free(reader->fields.items);
    free(reader->path);
}

/* Sets `reader->location` from `reader->stored_cells`. Returns false if the run has no such file.
 * Lines are in input order, which distinguishes two inputs that have the same name. */
static bool locate_row(struct reject_reader *reader)
{
    const struct job *job = run_rows_get_plan(reader->rows)->job;
    const struct str *cells = reader->stored_cells.list.items;
    uint64_t line = 0;
    if (reader->stored_cells.list.count < STORED_CELL_COUNT ||
        !str_to_uint(cells[STORED_LINE], &line) || line > UINT32_MAX)
        return false;
    size_t first_file = reader->location.file + (line <= reader->location.line);
    for (size_t i = 0; i < job->input_count; i++) {
        uint32_t file = (uint32_t)((first_file + i) % job->input_count);
        struct str name = str_from_cstr(job->inputs[file].name);
        if (str_equal(name, cells[STORED_FILE]) ||
            str_equal(name, reject_reader_unescape_cell(cells[STORED_FILE], nullptr))) {
            reader->location = (struct row_location){file, (uint32_t)line};
            reader->file_name = name.ptr;
            return true;
        }
    }
    return false;
}

static void collect_cells(struct reject_reader *reader)
{
    const struct row *row = reader->row;
    bool uses_fields = row->fate == FATE_QUARANTINED && row->has_values;
    size_t count = reader->stored_cells.list.count - STORED_CELL_COUNT;
    reader->cells.count = 0;
    for (size_t i = 0; i < (uses_fields ? min_size(count, reader->fields.count) : count); i++)
        *LIST_ADD(reader->cells) =
            uses_fields && reader->fields.items[i] != NONE
                ? cell_get_text(row->cells[reader->fields.items[i]])
                : reject_reader_unescape_cell(
                      reader->stored_cells.list.items[STORED_CELL_COUNT + i], row->record);
}

bool reject_reader_read_next(struct reject_reader *reader, struct error *error)
{
    reader->row = nullptr;
    if (!read_stored_cells(reader, error))
        return false;
    if (!reader->stored_cells.list.count)
        return true;
    if (!locate_row(reader))
        return error_set(error, STATUS_FAILED,
                         "%s has been changed. To see how, type: rowcall verify", reader->path);
    reader->row = run_rows_read(reader->rows, reader->location, error);
    if (!reader->row)
        return false;
    reader->reasons = reader->stored_cells.list.items[STORED_REASONS];
    reader->detail = reader->stored_cells.list.items[STORED_DETAIL];
    collect_cells(reader);
    return true;
}

bool reject_reader_count_surplus_cells(struct reject_reader *reader, size_t *count,
                                       struct error *error)
{
    size_t header_width = STORED_CELL_COUNT + reader->names.keys.count;
    *count = 0;
    do {
        if (!read_stored_cells(reader, error))
            return false;
        if (reader->stored_cells.list.count > header_width + *count)
            *count = reader->stored_cells.list.count - header_width;
    } while (reader->stored_cells.list.count);
    return true;
}
