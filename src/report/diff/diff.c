/* The two files are read in lockstep, and pairs of equal rows are discarded. A differing row is
 * stored in `unmatched` of its stream. If the other stream later yields an equal row, the stored
 * row is cancelled and only that other stream advances. The rows in `unmatched` at end of file are
 * the difference, regardless of row order. */
#include "report/diff/diff.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/csv_writer.h"
#include "base/dict.h"
#include "base/file.h"
#include "input/csv/csv_reader.h"
#include "report/control_totals.h"
#include "report/diff/unmatched.h"
#include "store/receipt/receipt.h"

enum {
    WRITE_BUFFER_SIZE = 1 << 16,
    PROGRESS_ROWS = 1 << 16,
};

struct diff_stream {
    const struct diff_input *input;
    struct csv_reader file;
    struct csv_reader lookback; /* a second reader of the file, for unmatched rows */
    struct buf header;
    struct csv_cells names;

    /* Maps each column of the other stream to an index in `names`; null if the headers are
     * equal. */
    size_t *order;
    struct csv_cells cells;
    struct str *reordered_cells;
    struct buf reordered[2]; /* for `file` and `lookback` */

    struct str row; /* the current row, in comparison column order; empty at end of file */
    uint64_t offset;
    uint64_t rows_read;
    struct unmatched unmatched;
};

static bool open_stream(struct diff_stream *stream, const struct diff_input *input,
                        struct error *error)
{
    stream->input = input;
    struct str header;
    if (!input->path)
        return true;
    if ((input->sha256 && !receipt_check_file(input->path, input->sha256, error)) ||
        !csv_reader_open(&stream->file, input->path, error) ||
        !csv_reader_open(&stream->lookback, input->path, error) ||
        !csv_reader_read_row(&stream->file, &header, error))
        return false;
    buf_add_str(&stream->header, header);
    csv_reader_split_row(buf_get_str(&stream->header), &stream->names);
    return true;
}

static void close_stream(struct diff_stream *stream)
{
    csv_reader_close(&stream->file);
    csv_reader_close(&stream->lookback);
    buf_free(&stream->header);
    csv_cells_free(&stream->names);
    free(stream->order);
    csv_cells_free(&stream->cells);
    free(stream->reordered_cells);
    buf_free(&stream->reordered[0]);
    buf_free(&stream->reordered[1]);
    unmatched_free(&stream->unmatched);
}

/* Returns true if `before` and `after` have the same columns. If the column order differs, sets
 * `before->order`. */
static bool align_columns(struct diff_stream *before, const struct diff_stream *after)
{
    size_t count = after->names.list.count;
    if (!count || before->names.list.count != count)
        return false;
    if (str_equal(buf_get_str(&before->header), buf_get_str(&after->header)))
        return true;
    struct dict names = {};
    for (size_t i = 0; i < count; i++)
        dict_add_key(&names, before->names.list.items[i]);
    before->order = mem_calloc(count, sizeof *before->order);
    before->reordered_cells = mem_calloc(count, sizeof *before->reordered_cells);
    bool same = names.keys.count == count;
    for (size_t i = 0; same && i < count; i++) {
        before->order[i] = dict_find_key(&names, after->names.list.items[i]);
        same = before->order[i] != DICT_ABSENT;
    }
    dict_free(&names);
    return same;
}

static struct str reorder_row_cells(struct diff_stream *stream, struct str row, struct buf *scratch)
{
    if (!stream->order || !row.len)
        return row;
    size_t count = stream->names.list.count;
    csv_reader_split_row(row, &stream->cells);
    if (stream->cells.list.count != count)
        return row;
    for (size_t i = 0; i < count; i++)
        stream->reordered_cells[i] = stream->cells.list.items[stream->order[i]];
    scratch->len = 0;
    csv_writer_append_row(scratch, stream->reordered_cells, count);
    return buf_get_str(scratch);
}

static bool advance_stream(struct diff_stream *stream, struct error *error)
{
    stream->offset = stream->file.offset;
    stream->rows_read++;
    if (!csv_reader_read_row(&stream->file, &stream->row, error))
        return false;
    stream->row = reorder_row_cells(stream, stream->row, &stream->reordered[0]);
    return true;
}

struct row_search {
    struct diff_stream *stream;
    struct str row;
};

static bool matches_target_row(void *context, uint64_t offset, bool *same, struct error *error)
{
    const struct row_search *search = context;
    struct diff_stream *stream = search->stream;
    struct str row;
    stream->lookback.offset = offset;
    if (!csv_reader_read_row(&stream->lookback, &row, error))
        return false;
    *same = str_equal(reorder_row_cells(stream, row, &stream->reordered[1]), search->row);
    return true;
}

/* Cancels or stores the differing current rows of `streams`, and advances one stream or both. */
static bool resolve_mismatch(struct diff_stream streams[2], struct error *error)
{
    uint32_t hashes[2];
    for (size_t i = 0; i < 2; i++) {
        struct row_search search = {&streams[!i], streams[i].row};
        bool found = false;
        hashes[i] = (uint32_t)str_hash(search.row);
        if (search.row.len && !unmatched_cancel_row(&streams[!i].unmatched, hashes[i],
                                                    matches_target_row, &search, &found, error))
            return false;
        if (found)
            return advance_stream(&streams[i], error);
    }
    for (size_t i = 0; i < 2; i++) {
        if (!streams[i].row.len)
            continue;
        unmatched_add_row(&streams[i].unmatched, hashes[i], streams[i].offset,
                          streams[i].rows_read - 1);
        if (!advance_stream(&streams[i], error))
            return false;
    }
    return true;
}

static bool compare_streams(struct diff_stream streams[2], const struct progress *progress,
                            struct error *error)
{
    struct stat info;
    if (fstat(streams[1].file.fd, &info) != 0)
        return error_errno(error, "cannot read %s", streams[1].file.path);
    bool ok = advance_stream(&streams[0], error) && advance_stream(&streams[1], error);
    for (uint64_t iteration = 1; ok && (streams[0].row.len || streams[1].row.len); iteration++) {
        if (str_equal(streams[0].row, streams[1].row))
            ok = advance_stream(&streams[0], error) && advance_stream(&streams[1], error);
        else
            ok = resolve_mismatch(streams, error);
        if (ok && iteration % PROGRESS_ROWS == 0)
            ok = progress_report(progress, "Comparing",
                                 (double)streams[1].offset / (double)info.st_size, error);
    }
    return ok;
}

/* Output state for released.csv or withdrawn.csv. */
struct moved_row_writer {
    const struct diff_request *request;
    bool is_withdrawn;
    char *path; /* the output file; null to count rows without writing */
    int fd;
    struct buf pending;
    struct control_totals *control;
};

static bool flush_moved_rows(struct moved_row_writer *writer, struct error *error)
{
    bool ok =
        !writer->path || file_write(writer->fd, writer->path, buf_get_str(&writer->pending), error);
    writer->pending.len = 0;
    return ok;
}

static bool write_moved_row(struct moved_row_writer *writer, struct diff_stream *stream,
                            struct str row, uint64_t ordinal, struct error *error)
{
    const struct diff_request *request = writer->request;
    csv_reader_split_row(row, &stream->cells);
    control_totals_add_row(writer->control, stream->cells.list.items, stream->cells.list.count);
    buf_add_str(&writer->pending, row);
    return (writer->pending.len < WRITE_BUFFER_SIZE || flush_moved_rows(writer, error)) &&
           (!writer->is_withdrawn || !request->on_withdrawn ||
            request->on_withdrawn(request->context, ordinal, error));
}

static bool write_all_rows(struct moved_row_writer *writer, struct diff_stream *stream,
                           struct error *error)
{
    struct str row;
    for (uint64_t ordinal = 0; csv_reader_read_row(&stream->file, &row, error); ordinal++) {
        if (!row.len)
            return true;
        if (!write_moved_row(writer, stream, row, ordinal, error))
            return false;
    }
    return false;
}

static bool write_unmatched_rows(struct moved_row_writer *writer, struct diff_stream *stream,
                                 struct error *error)
{
    for (size_t i = 0; i < stream->unmatched.rows.count; i++) {
        const struct unmatched_row *left = &stream->unmatched.rows.items[i];
        struct str row;
        if (left->offset == UNMATCHED_CANCELLED)
            continue;
        stream->file.offset = left->offset;
        if (!csv_reader_read_row(&stream->file, &row, error) ||
            !write_moved_row(writer, stream, row, left->ordinal, error))
            return false;
    }
    return true;
}

/* Writes the unmatched rows of `streams[index]`, or every row if `all` is true. Adds the control
 * totals of the written rows to `moved`. */
static bool write_diff_file(const struct diff_request *request, struct diff_stream streams[2],
                            size_t index, bool all, cJSON *moved, struct error *error)
{
    struct diff_stream *stream = &streams[index];
    const char *name = index ? "released" : "withdrawn";
    struct moved_row_writer writer = {.request = request, .is_withdrawn = !index};
    if (request->directory) {
        writer.path = mem_format_text("%s/%s.csv", request->directory, name);
        writer.fd = file_create(writer.path, error);
    }
    const struct report *report = stream->input->report;
    writer.control = control_totals_new(report ? report->outputs : (report_output_list){},
                                        stream->names.list.items, stream->names.list.count);
    buf_add_str(&writer.pending,
                buf_get_str(stream->header.len ? &stream->header : &streams[!index].header));
    bool ok = writer.fd >= 0 &&
              (all ? write_all_rows : write_unmatched_rows)(&writer, stream, error) &&
              flush_moved_rows(&writer, error);
    if (writer.path && ok)
        ok = file_sync_and_close(writer.fd, writer.path, error);
    else if (writer.path && writer.fd >= 0)
        close(writer.fd);
    cJSON_AddItemToObject(moved, name, control_totals_finish(writer.control));
    buf_free(&writer.pending);
    free(writer.path);
    return ok;
}

cJSON *diff_files(const struct diff_request *request, struct error *error)
{
    struct diff_stream streams[2] = {};
    cJSON *moved = cJSON_CreateObject();
    bool ok = open_stream(&streams[0], &request->before, error) &&
              open_stream(&streams[1], &request->after, error);
    bool has_same_columns = ok && align_columns(&streams[0], &streams[1]);
    ok = ok && (!has_same_columns || compare_streams(streams, &request->progress, error)) &&
         write_diff_file(request, streams, 1, !has_same_columns, moved, error) &&
         write_diff_file(request, streams, 0, !has_same_columns, moved, error);
    close_stream(&streams[0]);
    close_stream(&streams[1]);
    if (ok)
        return moved;
    cJSON_Delete(moved);
    return nullptr;
}
