/* query_reader.h - reads the rows of a query_table by number. Each thread needs its own reader. */
#ifndef ROWCALL_QUERY_ROWS_QUERY_READER_H
#define ROWCALL_QUERY_ROWS_QUERY_READER_H

#include "base/digits.h"
#include "input/csv/csv_reader.h"
#include "query/rows/query_table.h"

enum {
    QUERY_OPEN_INDEXES_MAX = 32
};

constexpr char FAILURE_PREFIX_INVALID = '!';
constexpr char FAILURE_PREFIX_UNREADABLE = '?';

/* The cell positions of one column in the rows of a segment; NONE if there is no such cell. */
struct column_positions {
    size_t value;
    size_t failure;
    size_t currency;
    struct str fixed_currency; /* used if `currency` is NONE */
    bool has_other_type;       /* this run's cells are not values of the column's type */
};

struct query_row {
    uint32_t number;
    struct row_location location;
    const struct query_segment *segment;
    const struct column_positions *positions; /* indexed by column */
    struct str text;                          /* the CSV text of the row */
    const struct cell *cells;
    size_t cell_count;
    char line_digits[DIGITS_MAX];
    size_t line_digit_count;
};

struct query_cell {
    struct str text;  /* the cleaned text, or the original text if the cell failed */
    struct str value; /* as in clean.csv; empty if the cell has no value */
    bool is_failed;
    bool is_unreadable; /* an amount that is excluded from all totals */
};

/* Set `table` and zero the other members. */
struct query_reader {
    const struct query_table *table;
    struct query_row row;
    struct csv_cells cells;

    /* `text` has the bytes at `text_offset` of the file of `text_segment`. */
    struct buf text;
    const struct query_segment *text_segment;
    uint64_t text_offset;

    const struct query_segment *open_segment; /* the segment whose clean.csv is `fd`, or null */
    int fd;
    struct {
        const struct query_segment *segment;
        struct index *index;
    } indexes[QUERY_OPEN_INDEXES_MAX];
};

/* Returns row `number`, which a scan must have reached. The row is valid until the next call. */
const struct query_row *query_reader_read_row(struct query_reader *reader, uint32_t number,
                                              struct error *error);
void query_reader_free(struct query_reader *reader);

/* Returns the text of the delivery, file or line `column` of `row`. */
struct str query_row_get_location_text(const struct query_row *row, size_t column);

/* The cell accessors are inline, because a scan calls them for every row. */
static inline struct str query_row_get_text(const struct query_row *row, size_t position)
{
    return position < row->cell_count ? cell_get_text(row->cells[position]) : STR("");
}

[[gnu::always_inline]] static inline struct query_cell
query_row_get_cell(const struct query_row *row, size_t column)
{
    const struct column_positions *positions = &row->positions[column];
    struct str value = column <= QUERY_LINE ? query_row_get_location_text(row, column)
                                            : query_row_get_text(row, positions->value);
    struct str failure = query_row_get_text(row, positions->failure);
    if (positions->has_other_type && value.len)
        return (struct query_cell){value, STR(""), true, true};
    if (!failure.len)
        return (struct query_cell){value, value, false, false};
    bool is_unreadable = failure.ptr[0] == FAILURE_PREFIX_UNREADABLE;
    return (struct query_cell){str_slice(failure, 1, failure.len), value,
                               failure.len > 1 || !is_unreadable, is_unreadable};
}

static inline struct str query_row_get_currency(const struct query_row *row, size_t column)
{
    const struct column_positions *positions = &row->positions[column];
    return positions->currency == NONE ? positions->fixed_currency
                                       : query_row_get_text(row, positions->currency);
}

const struct journal_run *query_row_get_run(const struct query_row *row);

/* Parses `value`, a non-empty query_cell.value of `type`, into `*number`. The number of a date is
 * the seconds since 1970. */
void query_parse_value(enum value_type type, struct str value, struct decimal *number);
/* Appends `value`, which has `type`, to `out` for display. Money and decimal values are formatted
 * with thousands separators. */
void query_format_value(struct buf *out, enum value_type type, struct str value);

#endif
