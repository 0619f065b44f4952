#include "query/rows/query_reader.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/calendar.h"
#include "base/file.h"
#include "query/rows/query_storage.h"
#include "value/datetime/datetime.h"

enum {
    TIME_LENGTH = sizeof "2025-03-14T12:00:00" - 1,
    INT64_SAFE_DIGITS = 18,
};

static void close_clean_file(struct query_reader *reader)
{
    if (reader->open_segment)
        close(reader->fd);
    reader->open_segment = nullptr;
}

void query_reader_free(struct query_reader *reader)
{
    close_clean_file(reader);
    for (size_t i = 0; i < QUERY_OPEN_INDEXES_MAX; i++)
        index_close(reader->indexes[i].index);
    csv_cells_free(&reader->cells);
    buf_free(&reader->text);
    *reader = (struct query_reader){};
}

void query_reader_set_window(struct query_reader *reader, const struct query_segment *segment,
                             uint64_t offset, size_t length)
{
    reader->text_segment = segment;
    reader->text_offset = offset;
    reader->text.len = length;
    memset(buf_reserve(&reader->text, CSV_PADDING), 0, CSV_PADDING);
}

bool query_reader_read_bytes(struct query_reader *reader, const struct query_segment *segment,
                             uint64_t offset, size_t length, struct error *error)
{
    const char *path = segment->clean_path;
    query_reader_set_window(reader, nullptr, 0, 0);
    if (path && reader->open_segment != segment) {
        close_clean_file(reader);
        if ((reader->fd = file_open(path, error)) < 0)
            return false;
        reader->open_segment = segment;
    }
    if (!file_read_at_offset(path ? reader->fd : reader->table->storage->scratch_fd,
                             path ? path : "a temporary file", (int64_t)offset,
                             buf_reserve(&reader->text, length + CSV_PADDING), length, &length,
                             error))
        return false;
    query_reader_set_window(reader, segment, offset, length);
    return true;
}

static uint64_t get_row_offset(const struct query_block *block, size_t index)
{
    return block->offset + (index < block->row_count ? block->row_offsets[index] : block->length);
}

bool query_reader_load_rows(struct query_reader *reader, const struct query_block *block,
                            size_t from, size_t to, struct error *error)
{
    uint64_t start = get_row_offset(block, from);
    uint64_t length = get_row_offset(block, to) - start;
    if (reader->text_segment == block->segment && start >= reader->text_offset &&
        start + length <= reader->text_offset + reader->text.len)
        return true;
    if (!query_reader_read_bytes(reader, block->segment, start, length, error))
        return false;
    return (reader->text.len == length && reader->text.ptr[length - 1] == '\n') ||
           error_set(error, STATUS_FAILED, "%s changed while it was read. Run rowcall verify.",
                     block->segment->directory);
}

void query_reader_split_row(struct query_reader *reader, const struct query_block *block,
                            size_t index, size_t cell_count)
{
    struct query_row *row = &reader->row;
    uint64_t start = get_row_offset(block, index);
    row->number = block->first_row + (uint32_t)index;
    row->segment = block->segment;
    row->positions = block->segment->positions;
    row->text = (struct str){reader->text.ptr + (start - reader->text_offset),
                             get_row_offset(block, index + 1) - start};
    row->cells =
        csv_reader_split_padded_row(row->text, cell_count, &reader->cells, &row->cell_count);
}

static struct index *get_segment_index(struct query_reader *reader,
                                       const struct query_segment *segment, struct error *error)
{
    auto entry = &reader->indexes[(size_t)segment->record->delivery % QUERY_OPEN_INDEXES_MAX];
    if (entry->segment != segment || !entry->index) {
        char *path = mem_format_text("%s/index.db", segment->directory);
        index_close(entry->index);
        entry->index = index_open(path, error);
        entry->segment = segment;
        free(path);
    }
    return entry->index;
}

bool query_reader_locate_row(struct query_reader *reader, const struct query_block *block,
                             size_t index, struct error *error)
{
    struct query_row *row = &reader->row;
    if (block->segment->clean_path) {
        struct index *run_index = get_segment_index(reader, block->segment, error);
        if (!run_index ||
            !index_locate_clean_row(run_index, block->first_ordinal + index, &row->location, error))
            return false;
    } else {
        uint64_t file = 0;
        uint64_t line = 0;
        str_to_uint(query_row_get_text(row, POSITION_FILE), &file);
        str_to_uint(query_row_get_text(row, POSITION_LINE), &line);
        row->location = (struct row_location){(uint32_t)file, (uint32_t)line};
    }
    row->line_digit_count = digits_write(row->line_digits, row->location.line);
    return true;
}

const struct query_row *query_reader_read_row(struct query_reader *reader, uint32_t number,
                                              struct error *error)
{
    struct query_block block = query_storage_find_block(reader->table->storage, number);
    size_t index = number - block.first_row;
    bool is_sequential = number == reader->row.number + 1;
    if (!query_reader_load_rows(reader, &block, index, is_sequential ? block.row_count : index + 1,
                                error))
        return nullptr;
    query_reader_split_row(reader, &block, index, block.segment->cell_count);
    return query_reader_locate_row(reader, &block, index, error) ? &reader->row : nullptr;
}

struct str query_row_get_location_text(const struct query_row *row, size_t column)
{
    const struct report *report = row->segment->report;
    if (column == QUERY_DELIVERY)
        return row->segment->delivery_text;
    if (column == QUERY_LINE)
        return (struct str){row->line_digits, row->line_digit_count};
    return row->location.file < report->inputs.count
               ? str_from_cstr(report->inputs.items[row->location.file].name)
               : STR("");
}

const struct journal_run *query_row_get_run(const struct query_row *row)
{
    return row->segment->record;
}

static int parse_two_digits(const char *digits)
{
    return (digits[0] - '0') * 10 + (digits[1] - '0');
}

/* Parses the ISO 8601 `value`, whose fields are at fixed offsets, into `*seconds`. */
static void parse_timestamp(struct str value, struct decimal *seconds)
{
    const char *text = value.len < ISO_DATE_LENGTH ? "1970-01-01" : value.ptr;
    struct datetime date = {.year = parse_two_digits(text) * 100 + parse_two_digits(text + 2),
                            .month = parse_two_digits(text + 5),
                            .day = parse_two_digits(text + 8)};
    if (value.len >= TIME_LENGTH)
        date.second = parse_two_digits(text + 11) * 3600 + parse_two_digits(text + 14) * 60 +
                      parse_two_digits(text + 17);
    seconds->units = datetime_get_epoch_days(&date) * SECONDS_PER_DAY + date.second;
    seconds->scale = 0;
    struct decimal fraction;
    size_t end = value.len - (value.ptr[value.len - 1] == 'Z');
    if (end > TIME_LENGTH && decimal_parse(str_slice(value, TIME_LENGTH, end), &fraction))
        *seconds = decimal_add(*seconds, fraction);
}

/* Parses the valid `value`, which fits in 64 bits, into `*number`. Faster than decimal_parse. */
static void parse_short_number(struct str value, struct decimal *number)
{
    bool is_negative = value.ptr[0] == '-';
    int64_t units = 0;
    size_t point = value.len - 1;
    for (size_t i = is_negative; i < value.len; i++) {
        bool is_point = value.ptr[i] == '.';
        int64_t digit = value.ptr[i] & 0x0F;
        /* Arithmetic instead of a branch, because the position of the point is unpredictable. */
        units += (units * 9 + digit) & ((int64_t)is_point - 1);
        point = is_point ? i : point;
    }
    number->units = is_negative ? -units : units;
    number->scale = (int)min_size(value.len - 1 - point, DECIMAL_SCALE_MAX);
}

void query_parse_value(enum value_type type, struct str value, struct decimal *number)
{
    if (type_is_date(type))
        parse_timestamp(value, number);
    else if (value.len <= INT64_SAFE_DIGITS)
        parse_short_number(value, number);
    else
        decimal_parse(value, number);
}

void query_format_value(struct buf *out, enum value_type type, struct str value)
{
    struct decimal number;
    if ((type == TYPE_MONEY || type == TYPE_DECIMAL) && decimal_parse(value, &number))
        decimal_print_money(out, STR(""), number);
    else
        buf_add_str(out, value);
}
