#include "engine/output/csv_rows.h"

#include "base/csv_writer.h"
#include "value/types/text.h"

void csv_rows_add_escaped_cell(struct buf *out, struct str text, struct buf *scratch)
{
    if (text_needs_formula_escape(text)) {
        scratch->len = 0;
        buf_add_char(scratch, '\'');
        buf_add_str(scratch, text);
        text = buf_get_str(scratch);
    }
    csv_writer_append_cell(out, text, ',');
}

void csv_rows_add_header(struct buf *out, const struct plan *plan, enum fate fate)
{
    struct buf scratch = {};
    size_t count = fate == FATE_CLEAN ? plan->schema.output_count : plan->raw_names.count;
    if (fate != FATE_CLEAN)
        buf_add_str(out, STR("_file,_line,_reasons,_detail,"));
    for (size_t i = 0; i < count; i++) {
        const char *name =
            fate == FATE_CLEAN ? plan->schema.outputs[i].name : plan->raw_names.items[i];
        /* Loaders select clean.csv columns by name, so a name such as -diff is not escaped in
         * clean.csv. */
        if (fate == FATE_CLEAN && !text_is_formula(str_from_cstr(name)))
            csv_writer_append_cell(out, str_from_cstr(name), ',');
        else
            csv_rows_add_escaped_cell(out, str_from_cstr(name), &scratch);
        buf_add_char(out, i + 1 < count ? ',' : '\n');
    }
    buf_free(&scratch);
}

/* Copies `text` to `destination`. Most cells are too short to be worth a call to memcpy, and are
 * copied in overlapping pieces of constant size. */
static inline void copy_cell_text(char *destination, struct str text)
{
    if (text.len > 16) {
        memcpy(destination, text.ptr, text.len);
    } else if (text.len >= 8) {
        memcpy(destination, text.ptr, 8);
        memcpy(destination + text.len - 8, text.ptr + text.len - 8, 8);
    } else if (text.len >= 2) {
        for (size_t i = 0; i < 8; i += 2) {
            size_t offset = min_size(i, text.len - 2);
            memcpy(destination + offset, text.ptr + offset, 2);
        }
    } else if (text.len) {
        *destination = *text.ptr;
    }
}

static inline void add_terminated_text(struct buf *out, struct str text, char terminator)
{
    char *destination = buf_reserve(out, text.len + 1);
    out->len += text.len + 1;
    destination[text.len] = terminator;
    copy_cell_text(destination, text);
}

static inline void add_cell(struct buf *out, struct str text, bool needs_no_quoting)
{
    if (needs_no_quoting) {
        add_terminated_text(out, text, ',');
    } else {
        csv_writer_append_cell(out, text, ',');
        buf_add_char(out, ',');
    }
}

/* Replaces the last cell's comma with a line end. `start` is the row's offset in `out`. */
static inline void terminate_row(struct buf *out, size_t start)
{
    if (--out->len == start)
        csv_writer_append_row(out, &STR(""), 1);
    else
        buf_add_char(out, '\n');
}

/* Returns true if `cleaner->record.raw` equals the row's line in clean.csv. */
static bool is_record_unchanged(const struct cleaner *cleaner)
{
    const struct record *record = &cleaner->record;
    return !(cleaner->value_flags & VALUE_CHANGES) && !cleaner->row.problem_count &&
           cleaner->row.cells == record->cells && cleaner->file->matches_clean_layout &&
           !memchr(record->raw.ptr, '"', record->raw.len);
}

static void add_clean_row(struct buf *out, const struct cleaner *cleaner)
{
    size_t count = cleaner->plan->schema.output_count;
    const struct str *cells = cleaner->outputs;
    if (is_record_unchanged(cleaner)) {
        add_terminated_text(out, cleaner->record.raw, '\n');
        return;
    }
    size_t start = out->len;
    for (size_t i = 0; i < count; i++)
        add_cell(out, cells[i], cleaner->needs_no_quoting[i]);
    terminate_row(out, start);
}

void csv_rows_add_batch(struct buf *out, const struct fast_path *fast_path, size_t from, size_t to)
{
    const struct record_batch *batch = &fast_path->batch;
    uint64_t rows_to_rewrite = fast_path->file->matches_clean_layout
                                   ? batch->quoted_rows | fast_path->changed_rows
                                   : UINT64_MAX;
    if (!((rows_to_rewrite | batch->carriage_return_rows) >> from & bitset_make_mask(to - from))) {
        buf_add_bytes(out, batch->starts[from], (size_t)(batch->starts[to] - batch->starts[from]));
        return;
    }
    for (size_t row = from; row < to; row++) {
        if (!(rows_to_rewrite & bitset_make_single_bit(row))) {
            add_terminated_text(out, record_batch_get_line(batch, row), '\n');
            continue;
        }
        size_t start = out->len;
        for (size_t i = 0; i < fast_path->plan->schema.output_count; i++) {
            struct cell cell = record_batch_get_cell(fast_path->outputs[i], row);
            add_cell(out, cell_get_text(cell), cell.flags & CELL_PLAIN);
        }
        terminate_row(out, start);
    }
}

static void add_raw_cell(struct buf *out, const struct record *record, size_t position,
                         struct buf *scratch)
{
    buf_add_char(out, ',');
    if (position >= record->count)
        return;
    struct cell cell = record->cells[position];
    if (cell.flags & CELL_PLAIN && !text_needs_formula_escape(cell_get_text(cell)))
        buf_add_str(out, cell_get_text(cell));
    else
        csv_rows_add_escaped_cell(out, cell_get_text(cell), scratch);
}

/* Returns true if `cleaner->row.record->raw` can be copied to a reject file unchanged. */
static bool can_copy_raw_record(const struct cleaner *cleaner)
{
    const struct record *record = cleaner->row.record;
    if (cleaner->row.location.file || record->fault || cleaner->file->source->delimiter != ',' ||
        !quoting_is_standard(cleaner->file->source->quoting) ||
        record->count != cleaner->plan->raw_names.count || record->count != cleaner->row.width)
        return false;
    for (size_t i = 0; i < record->count; i++) {
        struct cell cell = record->cells[i];
        if (cell.len && cell.ptr[0] < 'A' && !ascii_is_digit(cell.ptr[0]) &&
            text_needs_formula_escape(cell_get_text(cell)))
            return false;
    }
    return !memchr(record->raw.ptr, '"', record->raw.len);
}

static void add_raw_cells(struct buf *out, const struct cleaner *cleaner, struct buf *scratch)
{
    const struct row *row = &cleaner->row;
    if (can_copy_raw_record(cleaner)) {
        buf_add_char(out, ',');
        buf_add_str(out, row->record->raw);
        return;
    }
    for (size_t i = 0; i < cleaner->plan->raw_names.count; i++)
        add_raw_cell(out, row->record, cleaner->file->raw_positions[i], scratch);
    size_t count = row->record->count;
    while (count > row->width && !row->record->cells[count - 1].len)
        count--;
    for (size_t i = row->width; i < count; i++)
        add_raw_cell(out, row->record, i, scratch);
}

void csv_rows_add_row(struct buf *out, struct cleaner *cleaner, struct message_cache *message_cache)
{
    if (cleaner->row.fate == FATE_CLEAN) {
        add_clean_row(out, cleaner);
        return;
    }
    add_terminated_text(out, cleaner->file->name_cell, ',');
    buf_add_uint(out, cleaner->row.location.line);
    buf_add_char(out, ',');
    message_cache_add_cells(message_cache, out, &cleaner->row);
    add_raw_cells(out, cleaner, &cleaner->join_buffer);
    buf_add_char(out, '\n');
}
