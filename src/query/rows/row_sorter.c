/* row_sorter.c - sorts each range of tied rows by its next key, until no tie can be resolved. */
#include <endian.h>
#include <stdlib.h>

#include "base/external_sort.h"
#include "query/rows/row_sorter_internal.h"

enum {
    PREFETCH_DISTANCE = 16,
    CHUNK_COUNT_MAX = 4, /* limits the number of scans */
};

/* Sets `is_first` at each change of key in the sorted `range`. Clears the key of a row that needs
 * no further chunk because it ties with no other row. Returns true if a row needs another chunk. */
static bool split_tied_range(struct row_sorter *sorter, struct sort_range range, bool *is_first)
{
    bool needs_more_chunks = false;
    for (size_t start = 0, end = 0; start < range.count; start = end) {
        uint64_t key = range.keys[range.rows[start]];
        for (; end < range.count && range.keys[range.rows[end]] == key; end++)
            __builtin_prefetch(
                &range.keys[range.rows[min_size(end + PREFETCH_DISTANCE, range.count - 1)]]);
        is_first[start] = true;
        if (end - start == 1)
            sorter->keys[range.rows[start]] = 0;
        else
            needs_more_chunks |= has_more_chunks(sorter, key);
    }
    return needs_more_chunks;
}

/* The state of one iteration, which sorts each range of tied rows by the current keys. */
struct sort_round {
    struct row_sorter *sorter;
    struct sort_range all;
    bool *is_first;
    const struct progress *progress;
    LIST(size_t)
    batch_starts; /* each batch is a sequence of whole ranges; the last entry is the end */
    atomic_bool needs_more_chunks;

    /* For sort_by_whole_keys. */
    struct external_sort *sort;
    size_t next_position; /* in `all.rows` */
    struct buf previous_key;
};

static bool needs_next_chunk(void *context, uint32_t number)
{
    const struct row_sorter *sorter = ((struct sort_round *)context)->sorter;
    return has_more_chunks(sorter, sorter->keys[number]);
}

static void load_next_chunk(void *context, size_t, size_t slot, struct query_evaluator *evaluator)
{
    row_sorter_add_row(((struct sort_round *)context)->sorter, slot, &evaluator->reader.row);
}

static bool finish_sort_block(void *context, size_t slot, struct error *)
{
    row_sorter_finish_block(((struct sort_round *)context)->sorter, slot);
    return true;
}

/* Calls `visit_row` for each row that ties with another and has more chunks. */
static bool scan_tied_rows(struct sort_round *round,
                           void (*visit_row)(void *, size_t, size_t, struct query_evaluator *),
                           struct error *error)
{
    const struct row_sorter *sorter = round->sorter;
    bool *is_column_used = mem_calloc(sorter->table->columns.count, sizeof *is_column_used);
    is_column_used[sorter->order.column] = true;
    bool ok = query_scan_run(&(struct query_scan){.table = sorter->table,
                                                  .is_column_used = is_column_used,
                                                  .stage = "Sorting",
                                                  .progress = round->progress,
                                                  .context = round,
                                                  .is_row_required = needs_next_chunk,
                                                  .visit_row = visit_row,
                                                  .finish_block = finish_sort_block},
                             error);
    free(is_column_used);
    return ok;
}

/* Adds a record for the current row to `round->sort`. The key is the row's sort key, with NUL bytes
 * escaped and a terminator, so that inverting its bytes reverses the order. The row number follows,
 * for a stable order. */
static void add_whole_key(void *context, size_t worker, size_t slot,
                          struct query_evaluator *evaluator)
{
    struct sort_round *round = context;
    const struct row_sorter *sorter = round->sorter;
    struct buf *record = &sorter->slots[slot]->bytes;
    evaluator->scratch.len = 0;
    struct str sort_key =
        row_sorter_append_sort_key(sorter, &evaluator->reader.row, &evaluator->scratch);
    for (const char *nul; (nul = memchr(sort_key.ptr, '\0', sort_key.len));) {
        size_t length = (size_t)(nul - sort_key.ptr) + 1;
        buf_add_bytes(record, sort_key.ptr, length);
        buf_add_char(record, '\1');
        sort_key = str_slice(sort_key, length, sort_key.len);
    }
    buf_add_str(record, sort_key);
    buf_add_bytes(record, "\0\0", 2);
    for (size_t i = 0; sorter->order.is_descending && i < record->len; i++)
        record->ptr[i] = (char)~record->ptr[i];
    uint32_t number = htobe32(evaluator->reader.row.number);
    buf_add_str(record, STR_BYTES(number));
    external_sort_add_record(round->sort, worker, buf_get_str(record), STR(""));
    record->len = 0;
}

/* Stores the row of `record` at the next position that has a tied row. */
static bool store_sorted_row(void *context, struct str record, struct str, struct error *)
{
    struct sort_round *round = context;
    uint32_t number;
    struct str key = str_slice(record, 0, record.len - sizeof number);
    memcpy(&number, key.ptr + key.len, sizeof number);
    while (!needs_next_chunk(round, round->all.rows[round->next_position]))
        round->next_position++;
    round->is_first[round->next_position] = !str_equal(key, buf_get_str(&round->previous_key));
    round->all.rows[round->next_position++] = be32toh(number);
    round->previous_key.len = 0;
    buf_add_str(&round->previous_key, key);
    return true;
}

/* Sorts the tied rows that have more chunks. Their ranges are already in the order of their whole
 * keys, so one sort serves all ranges. */
static bool sort_by_whole_keys(struct sort_round *round, struct error *error)
{
    round->sort = external_sort_new();
    bool ok =
        scan_tied_rows(round, add_whole_key, error) &&
        external_sort_merge_runs(round->sort, store_sorted_row, round, round->progress, error);
    external_sort_free(round->sort);
    buf_free(&round->previous_key);
    return ok;
}

/* Loads the next chunks for another iteration, or completes the sort. */
static bool resolve_ties(struct sort_round *round, struct error *error)
{
    struct row_sorter *sorter = round->sorter;
    sorter->chunk_offset += CHUNK_BITS;
    sorter->has_more_chunks = false;
    round->needs_more_chunks = sorter->chunk_offset / CHUNK_BITS < CHUNK_COUNT_MAX;
    return round->needs_more_chunks ? scan_tied_rows(round, load_next_chunk, error)
                                    : sort_by_whole_keys(round, error);
}

/* Returns the start of the first range after `position`, or `end`. */
static size_t find_next_range(const struct sort_round *round, size_t position, size_t end)
{
    const bool *next = memchr(round->is_first + position + 1, true, end - position - 1);
    return next ? (size_t)(next - round->is_first) : end;
}

static bool sort_batch(void *context, size_t worker, size_t batch, struct error *error)
{
    struct sort_round *round = context;
    struct row_sorter *sorter = round->sorter;
    size_t batch_end = round->batch_starts.items[batch + 1];
    bool is_only_batch = round->batch_starts.count == 2;
    bool needs_more_chunks = false;
    for (size_t start = round->batch_starts.items[batch], end = 0; start < batch_end; start = end) {
        end = find_next_range(round, start, batch_end);
        struct sort_range range = slice_range(round->all, start, end);
        if (range.count == 1)
            continue;
        if (!sort_range(range, is_only_batch ? round->progress : nullptr, error))
            return false;
        if (sorter->has_more_chunks || sorter->order.is_exact)
            needs_more_chunks |= split_tied_range(sorter, range, round->is_first + start);
    }
    if (needs_more_chunks)
        round->needs_more_chunks = true;
    return worker || progress_report(round->progress, "Sorting", 1, error);
}

bool row_sorter_sort(struct row_sorter *sorter, uint32_t *rows, size_t count, bool *is_first,
                     const struct progress *progress, struct error *error)
{
    if (sorter->uses_dictionary)
        row_sorter_switch_to_rank_keys(sorter);
    struct sort_round round = {.sorter = sorter,
                               .all = {sorter->keys, rows, mem_calloc(count, sizeof *rows), count},
                               .is_first = is_first,
                               .progress = progress,
                               .needs_more_chunks = true};
    bool ok = true;
    while (ok && round.needs_more_chunks) {
        round.needs_more_chunks = false;
        round.batch_starts.count = 0;
        for (size_t start = 0; start < count;
             start = find_next_range(&round, min_size(start + CACHED_SORT_MAX, count) - 1, count))
            *LIST_ADD(round.batch_starts) = start;
        *LIST_ADD(round.batch_starts) = count;
        ok = pipeline_for_each(round.batch_starts.count - 1, pipeline_count_cpus(), sort_batch,
                               &round, error) &&
             (!round.needs_more_chunks || resolve_ties(&round, error));
    }
    free(round.batch_starts.items);
    free(round.all.scratch);
    return ok;
}
