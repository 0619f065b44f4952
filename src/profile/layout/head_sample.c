#include "profile/layout/head_sample.h"

#include <stdlib.h>

#include "input/limits.h"
#include "input/record_reader.h"

enum {
    HEAD_RECORDS = INPUT_HEADER_RECORDS + 60,
    /* Sampling stops at this size once it has HEAD_MIN_ROWS rows. */
    HEAD_BYTES = 256 << 10,
    HEAD_MIN_ROWS = 40
};

void head_sample_free(struct head_sample *head)
{
    free(head->rows.items);
    arena_free(&head->arena);
    *head = (struct head_sample){};
}

static void add_row(struct head_sample *head, const struct record *record,
                    struct cell_classifier *classifier, struct column_profile *scratch)
{
    struct cell *cells = arena_calloc(&head->arena, record->count, sizeof *cells);
    char *cell_classes = arena_alloc_bytes(&head->arena, record->count);
    struct sample_row row = {record->start.line,
                             record->start.line + record->lines,
                             cells,
                             cell_classes,
                             record->count,
                             0,
                             0};
    for (size_t i = 0; i < record->count; i++) {
        cells[i] = record->cells[i];
        cells[i].ptr = arena_copy_str(&head->arena, cell_get_text(cells[i])).ptr;
        uint64_t compact = scratch->features[FEATURE_COMPACT_DATE].count;
        cell_classes[i] = (char)cell_classifier_add_cell(classifier, scratch, cells[i], record->raw,
                                                         (struct row_location){});
        if (scratch->features[FEATURE_COMPACT_DATE].count > compact)
            cell_classes[i] = CELL_CLASS_DATE;
        row.nonempty_count += cell_classes[i] != CELL_CLASS_EMPTY;
        row.typed_count += cell_class_is_typed(cell_classes[i]);
    }
    if (row.nonempty_count)
        *LIST_ADD(head->rows) = row;
}

bool head_sample_read_rows(struct head_sample *head, const struct source *source,
                           struct error *error)
{
    struct source source_copy = *source;
    struct record_reader *reader = record_reader_new();
    struct cell_classifier *classifier = cell_classifier_new();
    struct column_profile scratch = {.probes = PROBE_NUMBER | PROBE_DATE,
                                     .text_values.overflowed = true};
    struct record record;
    source_copy.delimiter = head->delimiter;
    enum read_result result = record_reader_seek(reader, &source_copy, source_copy.first, 0, error)
                                  ? READ_RECORD
                                  : READ_FAILED;
    for (; head->record_count < HEAD_RECORDS && result == READ_RECORD; head->record_count++) {
        uint64_t offset = record_reader_get_position(reader).offset;
        head->is_size_limited = input_sample_is_full(head->rows.count, offset) ||
                                (head->rows.count >= HEAD_MIN_ROWS && offset >= HEAD_BYTES);
        if (head->is_size_limited)
            break;
        result = record_reader_read_next(reader, &record, error);
        if (result != READ_RECORD)
            break;
        struct sample_row *last =
            head->rows.count ? &head->rows.items[head->rows.count - 1] : nullptr;
        if (record_has_valid_syntax(&record))
            add_row(head, &record, classifier, &scratch);
        else if (last && last->end_line == record.start.line)
            last->end_line += record.lines;
    }
    column_profile_free(&scratch);
    cell_classifier_free(classifier);
    record_reader_free(reader);
    return result != READ_FAILED;
}

void head_sample_extrapolate_score(struct head_sample *head)
{
    if (head->is_size_limited)
        head->score = head->score * HEAD_RECORDS / head->record_count;
}

bool sample_row_equal(const struct sample_row *a, const struct sample_row *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = str_equal(cell_get_text(a->cells[i]), cell_get_text(b->cells[i]));
    return same;
}

size_t head_sample_count_bookings(const struct head_sample *head, size_t from, size_t to)
{
    size_t count = 0;
    for (const struct sample_row *row = head->rows.items + from; row < head->rows.items + to; row++)
        count += row->nonempty_count > 2 &&
                 memchr(row->cell_classes, CELL_CLASS_DATE, row->count) &&
                 memchr(row->cell_classes, CELL_CLASS_NUMBER, row->count);
    return count;
}
