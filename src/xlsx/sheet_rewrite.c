#include "xlsx/sheet_rewrite.h"

#include <stdlib.h>

#include "base/sort.h"

enum {
    BLOCK_BYTES = 1 << 17
};

/* One line of a decoded sheet, with its cells still escaped. */
struct sheet_line {
    uint32_t row; /* 1-based row number */
    enum record_kind kind;
    LIST(struct str) cells;
};

typedef void line_editor(void *context, struct sheet_line *line);

static void split_line(struct sheet_line *line, struct str text)
{
    line->row++;
    line->kind = sheet_text_consume_kind(&text);
    line->cells.count = 0;
    for (size_t start = 0, i = 0; i <= text.len; i++) {
        if (i < text.len && text.ptr[i] != SHEET_TEXT_DELIMITER)
            continue;
        *LIST_ADD(line->cells) = str_slice(text, start, i);
        start = i + 1;
    }
}

static void join_line(struct buf *out, const struct sheet_line *line)
{
    size_t count = line->cells.count;
    while (count && !line->cells.items[count - 1].len)
        count--;
    sheet_text_add_kind(out, line->kind);
    for (size_t i = 0; i < count; i++) {
        if (i)
            buf_add_char(out, SHEET_TEXT_DELIMITER);
        buf_add_str(out, line->cells.items[i]);
    }
    buf_add_char(out, '\n');
}

static bool rewrite_lines(const struct blob *from, uint64_t size, line_editor *edit_line,
                          void *context, struct blob *to, struct error *error)
{
    struct sheet_line line = {};
    struct buf block = {};
    struct buf out = {};
    bool ok = true;
    for (uint64_t offset = 0; ok && offset < size;) {
        size_t length = size - offset < BLOCK_BYTES ? (size_t)(size - offset) : BLOCK_BYTES;
        size_t scanned = block.len;
        ok = blob_read(from, offset, buf_reserve(&block, length), length, error);
        offset += length;
        block.len += length;
        size_t start = 0;
        for (const char *end;
             ok && (end = memchr(block.ptr + scanned, '\n', block.len - scanned));) {
            split_line(&line, str_slice(buf_get_str(&block), start, (size_t)(end - block.ptr)));
            edit_line(context, &line);
            join_line(&out, &line);
            scanned = start = (size_t)(end - block.ptr) + 1;
        }
        if (start)
            memmove(block.ptr, block.ptr + start, block.len -= start);
        ok = ok && blob_write(to, buf_get_str(&out), error);
        out.len = 0;
    }
    free(line.cells.items);
    buf_free(&block);
    buf_free(&out);
    return ok;
}

struct merged_range_scan {
    const struct cell_range *ranges;
    uint32_t *order; /* indexes into `ranges`, sorted by first row */
    size_t range_count;
    size_t next_range;
    size_t width;
    struct cell_range *latest; /* by column: the range that started last */
};

static uint64_t get_first_row(const void *ranges, uint32_t index)
{
    return ((const struct cell_range *)ranges)[index].first_row;
}

static void clear_merged_cells(void *context, struct sheet_line *line)
{
    struct merged_range_scan *scan = context;
    for (; scan->next_range < scan->range_count; scan->next_range++) {
        const struct cell_range *range = &scan->ranges[scan->order[scan->next_range]];
        if (range->first_row > line->row)
            break;
        for (size_t i = range->first_column - 1; i < range->last_column && i < scan->width; i++)
            scan->latest[i] = *range;
    }
    for (size_t i = 0; i < line->cells.count && i < scan->width; i++) {
        const struct cell_range *range = &scan->latest[i];
        if (line->row <= range->last_row &&
            (line->row != range->first_row || i + 1 != range->first_column))
            line->cells.items[i].len = 0;
    }
}

bool sheet_rewrite_clear_merged_cells(const struct blob *from, uint64_t size, size_t width,
                                      const struct cell_range *ranges, size_t range_count,
                                      struct blob *to, struct error *error)
{
    struct merged_range_scan scan = {.ranges = ranges,
                                     .order = sort_new_index_array(range_count),
                                     .range_count = range_count,
                                     .width = width,
                                     .latest = mem_calloc(width, sizeof *ranges)};
    sort_by_key(scan.order, range_count, get_first_row, ranges);
    bool ok = rewrite_lines(from, size, clear_merged_cells, &scan, to, error);
    free(scan.order);
    free(scan.latest);
    return ok;
}

struct sheet_aligner {
    const struct sheet_alignment *alignment;
    LIST(struct str) cells;
    struct arena arena;
};

static void add_header_names(struct sheet_aligner *aligner)
{
    for (size_t i = 0; i < aligner->alignment->table_width; i++) {
        if (!aligner->alignment->added_names[i])
            continue;
        struct buf escaped = {};
        sheet_text_escape(&escaped, str_from_cstr(aligner->alignment->added_names[i]));
        aligner->cells.items[i] = str_from_cstr(arena_consume_buf(&aligner->arena, &escaped));
    }
}

static void align_cells(void *context, struct sheet_line *line)
{
    struct sheet_aligner *aligner = context;
    const struct sheet_alignment *alignment = aligner->alignment;
    for (aligner->cells.count = 0; aligner->cells.count < alignment->table_width;)
        *LIST_ADD(aligner->cells) = STR("");
    for (size_t i = 0; i < line->cells.count; i++) {
        if (i < alignment->target_count && alignment->targets[i] < aligner->cells.count)
            aligner->cells.items[alignment->targets[i]] = line->cells.items[i];
        else
            *LIST_ADD(aligner->cells) = line->cells.items[i];
    }
    if (alignment->added_names && line->row == alignment->header_line)
        add_header_names(aligner);
    if (!alignment->added_names && line->row <= alignment->header_line)
        line->kind = line->row == alignment->header_line ? RECORD_SHEET_HEADER : RECORD_SHEET_TITLE;
    for (line->cells.count = 0; line->cells.count < aligner->cells.count;) {
        struct str cell = aligner->cells.items[line->cells.count];
        *LIST_ADD(line->cells) = cell;
    }
}

bool sheet_rewrite_align_columns(const struct blob *from, uint64_t size,
                                 const struct sheet_alignment *alignment, struct blob *to,
                                 struct error *error)
{
    struct sheet_aligner aligner = {.alignment = alignment};
    bool ok = rewrite_lines(from, size, align_cells, &aligner, to, error);
    free(aligner.cells.items);
    arena_free(&aligner.arena);
    return ok;
}
