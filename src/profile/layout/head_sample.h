/* head_sample.h - samples the first records of a file, and classifies their cells. */
#ifndef ROWCALL_PROFILE_LAYOUT_HEAD_SAMPLE_H
#define ROWCALL_PROFILE_LAYOUT_HEAD_SAMPLE_H

#include "input/source.h"
#include "profile/column_profile.h"

/* The range of the years that are accepted as column names. */
enum {
    HEADER_YEAR_MIN = 1900,
    HEADER_YEAR_MAX = 2100
};

struct sample_row {
    uint32_t line;
    uint32_t end_line; /* line number after the row, and after any malformed records that follow */
    const struct cell *cells;
    const char *cell_classes; /* an enum cell_class for each cell */
    size_t count;
    size_t nonempty_count;
    size_t typed_count; /* cells that are numbers or dates */
};

/* The first nonblank records of a file, and the detected table layout. Zero-initialize before
 * use. */
struct head_sample {
    LIST(struct sample_row) rows;
    size_t record_count;  /* records read, including blank and malformed ones */
    bool is_size_limited; /* a byte limit ended the sample */
    char delimiter;
    struct quoting quoting;
    bool is_bank_format; /* the source is OFX, CAMT or MT940 */
    bool is_json;
    bool has_header;
    bool has_two_header_rows;
    size_t first_row; /* index of the first row after the header */
    size_t width;     /* column count of the table */
    uint64_t score;   /* Ranks delimiters and sheets; a higher score means a more probable table. */
    struct arena arena;
};

static inline bool sample_row_has_value(const struct sample_row *row, size_t column)
{
    return column < row->count && row->cell_classes[column] != CELL_CLASS_EMPTY;
}

bool sample_row_equal(const struct sample_row *a, const struct sample_row *b);

/* Fills `head->rows` with the first records of `source`, split at `head->delimiter`. */
bool head_sample_read_rows(struct head_sample *head, const struct source *source,
                           struct error *error);
/* Scales `head->score` to a full sample if a byte limit ended `head`. */
void head_sample_extrapolate_score(struct head_sample *head);
/* Counts the rows of `head` in [`from`, `to`) that have a date, an amount and at least one other
 * cell. */
size_t head_sample_count_bookings(const struct head_sample *head, size_t from, size_t to);
void head_sample_free(struct head_sample *head);

#endif
