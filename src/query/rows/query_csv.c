#include "query/rows/query_csv.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/output/csv_rows.h"
#include "state/output_path.h"

enum {
    FLUSH_BYTES = 1 << 16
};

struct csv_output {
    const struct query_csv *csv;
    query_csv_sink *sink;
    void *context;
    struct buf out;
    size_t row_start; /* offset in `out` */
    struct buf cell;
    struct buf scratch;
};

static void add_text(struct csv_output *output, struct str text)
{
    csv_rows_add_escaped_cell(&output->out, text, &output->scratch);
    buf_add_char(&output->out, ',');
}

static void flush_cell(struct csv_output *output)
{
    add_text(output, buf_get_str(&output->cell));
    output->cell.len = 0;
}

/* Ends the current row. `written_count` of the `row_count` data rows are then written. */
static bool end_row(struct csv_output *output, size_t written_count, size_t row_count,
                    struct error *error)
{
    struct buf *out = &output->out;
    /* A single empty cell is quoted, because loaders skip a blank line. */
    out->len -= out->len > output->row_start;
    buf_add_cstr(out, out->len == output->row_start ? "\"\"\n" : "\n");
    bool ok = true;
    if (out->len >= FLUSH_BYTES || written_count == row_count) {
        ok = output->sink(output->context, buf_get_str(out), error) &&
             progress_report(&output->csv->progress, "Writing",
                             row_count ? (double)written_count / (double)row_count : 1, error);
        out->len = 0;
    }
    output->row_start = out->len;
    return ok;
}

static bool write_rows(struct csv_output *output, struct error *error)
{
    const struct query_csv *csv = output->csv;
    struct query_reader reader = {.table = csv->selection->table};
    for (size_t i = 0; i < csv->column_count; i++)
        add_text(output, str_from_cstr(reader.table->columns.items[csv->columns[i]].name));
    bool ok = end_row(output, 0, csv->row_count, error);
    for (size_t index = 0; ok && index < csv->row_count; index++) {
        const struct query_row *row =
            query_reader_read_row(&reader, query_selection_get_row(csv->selection, index), error);
        for (size_t i = 0; row && i < csv->column_count; i++)
            add_text(output, query_row_get_cell(row, csv->columns[i]).text);
        ok = row && end_row(output, index + 1, csv->row_count, error);
    }
    query_reader_free(&reader);
    return ok;
}

/* Adds the cells of `group` for the summed column `index`: one for each currency of the totals, and
 * one for the count of unreadable amounts if there are any. If `group` is null, adds the header
 * cells. */
static void add_sum_cells(struct csv_output *output, const struct query_group *group, size_t index)
{
    const struct query_totals *totals = output->csv->totals;
    const struct query_sums *overall_sums = &output->csv->groups->overall.sums[index];
    const char *name = output->csv->table->columns.items[totals->columns.items[index]].name;
    LIST_EACH(overall, overall_sums->amounts) {
        const struct decimal *sum =
            group ? currency_amount_list_find(&group->sums[index].amounts,
                                              str_from_cstr(overall->currency))
                  : nullptr;
        if (sum)
            decimal_print(&output->cell, *sum);
        else if (!group)
            buf_printf(&output->cell, "%s%s%s", name, *overall->currency ? " " : "",
                       overall->currency);
        flush_cell(output);
    }
    if (!overall_sums->unreadable_count)
        return;
    if (group)
        buf_add_uint(&output->cell, group->sums[index].unreadable_count);
    else
        buf_printf(&output->cell, "%s unreadable", name);
    flush_cell(output);
}

static bool write_totals(struct csv_output *output, struct error *error)
{
    const struct query_totals *totals = output->csv->totals;
    struct query_group_reader reader = {.groups = output->csv->groups};
    bool ok = true;
    for (size_t line = 0; ok && line <= reader.groups->count; line++) {
        const struct query_group *group =
            line ? query_group_reader_read_group(&reader, line - 1, error) : nullptr;
        ok = group || !line;
        for (size_t i = 0; i < totals->keys.count; i++)
            add_text(output, group ? group->texts[i] : str_from_cstr(totals->keys.items[i].source));
        if (group)
            buf_add_uint(&output->cell, group->row_count);
        else
            buf_add_cstr(&output->cell, "rows");
        flush_cell(output);
        for (size_t i = 0; i < totals->columns.count; i++)
            add_sum_cells(output, group, i);
        ok = ok && end_row(output, line, reader.groups->count, error);
    }
    query_group_reader_free(&reader);
    return ok;
}

bool query_csv_write(const struct query_csv *csv, query_csv_sink *sink, void *context,
                     struct error *error)
{
    struct csv_output output = {.csv = csv, .sink = sink, .context = context};
    bool ok = csv->selection ? write_rows(&output, error) : write_totals(&output, error);
    buf_free(&output.out);
    buf_free(&output.cell);
    buf_free(&output.scratch);
    return ok;
}

struct output_file {
    int fd;
    const char *path;
};

static bool write_to_file(void *context, struct str bytes, struct error *error)
{
    const struct output_file *file = context;
    return file_write(file->fd, file->path, bytes, error);
}

static bool check_path_is_unused(const char *path, struct error *error)
{
    struct stat info;
    return lstat(path, &info) != 0 ||
           error_set(error, STATUS_USAGE, "%s exists. Choose another name, or remove it first.",
                     path);
}

static bool save_through_temp_file(const struct query_csv *csv, char *temp_path, const char *path,
                                   struct error *error)
{
    struct output_file file = {mkostemp(temp_path, O_CLOEXEC), path};
    if (file.fd < 0)
        return error_errno(error, "cannot write %s", path);
    bool ok = query_csv_write(csv, write_to_file, &file, error);
    if (!ok)
        close(file.fd);
    ok = ok && file_sync_and_close(file.fd, path, error) && check_path_is_unused(path, error) &&
         (rename(temp_path, path) == 0 || error_errno(error, "cannot save %s", path));
    if (!ok)
        unlink(temp_path);
    return ok;
}

bool query_csv_save(const struct query_csv *csv, const struct workspace *workspace,
                    const char *path, struct error *error)
{
    char *absolute_path = output_path_resolve(workspace, path, error);
    char *directory = path_dirname(path);
    char *temp_path = mem_format_text("%s/.rowcall-save-XXXXXX", directory);
    bool ok = absolute_path && check_path_is_unused(path, error) &&
              save_through_temp_file(csv, temp_path, path, error) && file_sync(directory, error);
    free(temp_path);
    free(directory);
    free(absolute_path);
    return ok;
}
