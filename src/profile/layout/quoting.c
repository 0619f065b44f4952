#include "profile/layout/quoting.h"

#include "input/record_reader.h"

enum {
    ESCAPE_SAMPLE_RECORDS = 200
};

static bool resample_head(struct head_sample *head, const struct source *source,
                          struct quoting quoting, struct error *error)
{
    struct source variant = *source;
    bool improved;
    variant.quoting = quoting;
    head_sample_free(head);
    return head_sample_try_source(head, &variant, &improved, error);
}

static bool has_quoted_cell(const struct sample_row *row)
{
    for (size_t i = 0; i < row->count; i++)
        if (row->cells[i].flags & CELL_QUOTED)
            return true;
    return false;
}

/* Returns true if the header row of `head` has a quoted cell. Checks the first row if `head` has no
 * header. */
static bool is_header_quoted(const struct head_sample *head)
{
    return has_quoted_cell(&head->rows.items[head->first_row - head->has_header]);
}

static size_t count_quoted_rows(const struct head_sample *head)
{
    size_t count = 0;
    for (size_t i = 0; i < head->rows.count; i++)
        count += has_quoted_cell(&head->rows.items[i]);
    return count;
}

static bool has_leading_apostrophe(const struct head_sample *head)
{
    LIST_EACH(row, head->rows)
        for (size_t i = 0; i < row->count; i++)
            if (str_starts_with(str_strip(cell_get_text(row->cells[i])), STR("'")))
                return true;
    return false;
}

static size_t count_full_width_rows(const struct head_sample *head)
{
    size_t count = 0;
    for (size_t i = 0; i < head->rows.count; i++)
        count += head->rows.items[i].count == head->width;
    return count;
}

/* Resamples `head` with apostrophe quoting if no cell is double-quoted, and apostrophe quoting
 * either gives more full-width rows or matches a header cell. Apostrophes in data rows alone may be
 * a spreadsheet's text prefix for an account number. */
static bool infer_apostrophe_quoting(struct head_sample *head, const struct source *source,
                                     struct error *error)
{
    if (count_quoted_rows(head) || !has_leading_apostrophe(head))
        return true;
    struct head_sample other = {};
    bool ok = resample_head(&other, source, (struct quoting){true, true}, error);
    bool is_better =
        ok && count_quoted_rows(&other) && other.rows.count >= head->rows.count &&
        (is_header_quoted(&other) || count_full_width_rows(&other) > count_full_width_rows(head));
    head_sample_free(&other);
    if (is_better)
        return resample_head(head, source, (struct quoting){.uses_apostrophe = true}, error);
    return ok || error->status == STATUS_REFUSED;
}

static bool is_well_formed_record(const struct record *record, size_t width)
{
    return record->fault != RECORD_BAD_QUOTE && record->count == width;
}

/* Adds to `*net_count` the count of records of `source` that are well-formed only with backslash
 * escapes, minus the count that are well-formed only without backslash escapes. May read the whole
 * file. */
static bool compare_escape_modes(const struct head_sample *head, const struct source *source,
                                 int *net_count, struct error *error)
{
    struct source plain = *source;
    plain.delimiter = head->delimiter;
    plain.quoting = head->quoting;
    struct source escaped = plain;
    escaped.quoting.uses_backslash = true;
    struct record_reader *plain_reader = record_reader_new();
    struct record_reader *escaped_reader = record_reader_new();
    struct record record;
    struct record alternative;
    enum read_result result =
        record_reader_seek(plain_reader, &plain, plain.first, 0, error) ? READ_RECORD : READ_FAILED;
    for (size_t sampled = 0; sampled < ESCAPE_SAMPLE_RECORDS && result == READ_RECORD;) {
        result = record_reader_read_next(plain_reader, &record, error);
        if (result != READ_RECORD || !memchr(record.raw.ptr, '\\', record.raw.len))
            continue;
        result = record_reader_seek(escaped_reader, &escaped, record.start, 0, error)
                     ? record_reader_read_next(escaped_reader, &alternative, error)
                     : READ_FAILED;
        if (result != READ_RECORD)
            break;
        int difference = is_well_formed_record(&alternative, head->width) -
                         is_well_formed_record(&record, head->width);
        *net_count += difference;
        sampled += difference != 0;
    }
    record_reader_free(plain_reader);
    record_reader_free(escaped_reader);
    /* STATUS_REFUSED is ignored: the dry run reports any limit exceeded with the selected
     * quoting. */
    return result != READ_FAILED || error->status == STATUS_REFUSED;
}

bool quoting_infer(struct head_sample *head, const struct source *source, struct error *error)
{
    int net_count = 0;
    return source->transcoded || !head->rows.count ||
           (infer_apostrophe_quoting(head, source, error) &&
            compare_escape_modes(head, source, &net_count, error) &&
            (net_count <= 0 ||
             resample_head(head, source, (struct quoting){head->quoting.uses_apostrophe, true},
                           error)));
}
