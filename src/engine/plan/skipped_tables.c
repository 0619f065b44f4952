#include "engine/plan/skipped_tables.h"

#include "base/binary_search.h"

enum {
    TITLE_ROWS_MAX = 3
};

size_t skipped_tables_format_header(struct buf *out, const struct record *record)
{
    size_t count = 0;
    for (size_t i = 0; i < record->count; i++) {
        struct str text = str_strip(cell_get_text(record->cells[i]));
        if (!text.len)
            continue;
        if (count++)
            buf_add_char(out, ',');
        buf_add_str(out, text);
    }
    return count;
}

static bool is_listed_header(struct text_list headers, struct str text)
{
    for (size_t i = 0; i < headers.count; i++)
        if (str_equal_caseless(str_from_cstr(headers.items[i]), text))
            return true;
    return false;
}

/* Returns true if `line` is the first of a sheet of `source`. `*sheet` is the index of the next
 * sheet, and advances with ascending lines. */
static bool is_sheet_start(const struct source *source, size_t *sheet, uint32_t line)
{
    bool is_start = false;
    for (; *sheet < source->sheet_count && source->sheets[*sheet].first_line <= line; ++*sheet)
        is_start = true;
    return is_start;
}

bool skipped_tables_find_ranges(const struct source *source, const struct header_matcher *header,
                                struct text_list headers, struct record_reader *reader,
                                line_range_list *ranges, struct error *error)
{
    if (!headers.count)
        return true;
    if (!record_reader_seek(reader, source, source->first, 0, error))
        return false;
    struct header_matcher_scratch scratch = {};
    struct buf text = {};
    struct line_range *open_range = nullptr;
    uint32_t title_line = 0; /* of the first one-cell record after a blank one, or 0 */
    size_t title_count = TITLE_ROWS_MAX;
    size_t sheet = 0;
    bool is_listed_by_title = false;
    bool has_rows = false; /* the open range has a record with several cells */
    struct record record;
    enum read_result result;
    while ((result = record_reader_read_next(reader, &record, error)) == READ_RECORD) {
        uint32_t line = record.start.line;
        bool starts_sheet = is_sheet_start(source, &sheet, line);
        text.len = 0;
        size_t cell_count = skipped_tables_format_header(&text, &record);
        bool is_header = open_range && header_matcher_match_record(header, &record, &scratch) !=
                                           HEADER_MATCH_NONE;
        /* A table that is listed by its title may repeat the header, and ends at the next title. */
        bool ends_table =
            is_listed_by_title ? has_rows && (is_header || cell_count == 1) : is_header;
        has_rows |= cell_count > 1;
        if (open_range && (starts_sheet || ends_table)) {
            open_range->end = line;
            open_range = nullptr;
        }
        if (open_range || line <= source->header_line)
            continue;
        if (cell_count && is_listed_header(headers, buf_get_str(&text))) {
            is_listed_by_title = cell_count == 1;
            has_rows = false;
            open_range = LIST_ADD(*ranges);
            *open_range = (struct line_range){title_line ? title_line : line, UINT32_MAX};
        }
        bool is_title = cell_count == 1 && title_count < TITLE_ROWS_MAX && !open_range;
        title_line = !is_title ? 0 : title_line ? title_line : line;
        title_count = !cell_count ? 0 : is_title ? title_count + 1 : TITLE_ROWS_MAX;
    }
    header_matcher_scratch_free(&scratch);
    buf_free(&text);
    return result != READ_FAILED;
}

bool skipped_tables_contain_line(const line_range_list *ranges, uint32_t line)
{
    size_t index;
    FIND_LOWER_BOUND(index, ranges->count, ranges->items[index].end <= line);
    return index < ranges->count && ranges->items[index].first <= line;
}
