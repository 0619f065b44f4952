/* blocking.c - a multi-pass sorted neighbourhood. Each pass sorts the records by one field. Records
 * with the same term form a block. A small block yields all of its pairs; a large one is sorted by
 * each of several other fields, and yields the pairs of nearby records. */
#include "similarity/linkage/blocking.h"

#include <stdlib.h>

#include "base/sort.h"

enum {
    PASS_FIELDS_MAX = 7,
    SECONDARY_FIELDS_MAX = 5,
    ALTERNATE_FIELDS_MAX = 2,
    SMALL_BLOCK_MAX = 10,
    NEIGHBOUR_COUNT = 3,
    /* Above this record count, the window size is NEIGHBOUR_COUNT - 1. Adjacent records of a large
     * table are more similar and cause more cache misses, so each comparison is slower. */
    LARGE_TABLE_RECORDS = 250000,
    PREFETCH_DISTANCE = 16,
};

struct sorted_record {
    uint64_t key;
    uint32_t position; /* in the block, which breaks ties */
    uint32_t record;
};

struct blocker {
    const struct record_set *set;
    struct candidate_table *candidates;
    size_t fields[LINKAGE_COLUMNS_MAX]; /* compared fields, most informative first */
    size_t field_count;
    size_t pass; /* an index into `fields`; later passes use alternate keys */
    size_t pass_count;
    size_t neighbour_count;
    uint64_t *alternate_keys; /* by term of the field of the pass */
    uint32_t *order;
    const struct progress *progress;
    struct error *error;
};

/* Returns true if `first` and `second` share a block of at most SMALL_BLOCK_MAX records in an
 * earlier pass. */
static bool is_paired_by_earlier_pass(const struct blocker *blocker, uint32_t first,
                                      uint32_t second)
{
    const uint32_t *a = record_set_get_terms(blocker->set, first);
    const uint32_t *b = record_set_get_terms(blocker->set, second);
    for (size_t i = 0; i < min_size(blocker->pass, blocker->field_count); i++) {
        size_t field = blocker->fields[i];
        if (a[field] == b[field] && a[field] != TERM_MISSING &&
            blocker->set->fields[field].terms[a[field]].record_count <= SMALL_BLOCK_MAX)
            return true;
    }
    return false;
}

static bool report_progress(const struct blocker *blocker)
{
    return progress_report(blocker->progress, "Comparing rows",
                           (double)blocker->pass / (double)blocker->pass_count, blocker->error);
}

static bool add_pair(const struct blocker *blocker, uint32_t a, uint32_t b)
{
    if (is_paired_by_earlier_pass(blocker, a, b) ||
        !candidate_table_add_pair(blocker->candidates, a, b))
        return true;
    candidate_table_flush(blocker->candidates);
    return report_progress(blocker);
}

static bool may_records_agree(const struct record_set *set, size_t field, uint32_t first,
                              uint32_t second, bool skips_equal)
{
    uint32_t a = record_set_get_terms(set, first)[field];
    uint32_t b = record_set_get_terms(set, second)[field];
    if (a == TERM_MISSING || b == TERM_MISSING)
        return false;
    return a == b ? !skips_equal : comparison_may_agree(set, field, a, b);
}

/* Pairs each of the `count` `records` with the next `neighbour_count`, if they agree in `field`.
 * `field` may be FIELD_NONE. With `skips_equal`, equal terms do not count as agreement. */
static bool add_window_pairs(const struct blocker *blocker, const uint32_t *records, size_t count,
                             size_t neighbour_count, size_t field, bool skips_equal)
{
    const struct record_set *set = blocker->set;
    for (size_t i = 0; i + 1 < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(record_set_get_terms(set, records[i + PREFETCH_DISTANCE]));
        if (field != FIELD_NONE && i + PREFETCH_DISTANCE / 2 < count)
            __builtin_prefetch(
                &set->fields[field]
                     .terms[record_set_get_terms(set, records[i + PREFETCH_DISTANCE / 2])[field]]);
        for (size_t j = i + 1; j < min_size(count, i + 1 + neighbour_count); j++)
            if ((field == FIELD_NONE ||
                 may_records_agree(set, field, records[i], records[j], skips_equal)) &&
                !add_pair(blocker, records[i], records[j]))
                return false;
    }
    return true;
}

static int compare_sorted_records(const void *left, const void *right)
{
    const struct sorted_record *a = left;
    const struct sorted_record *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* Stably sorts the `count` `records` by the term of `field`, and then by day. */
static void sort_block(const struct record_set *set, uint32_t *records, size_t count, size_t field)
{
    struct sorted_record *sorted = mem_calloc(count, sizeof *sorted);
    for (uint32_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(&record_set_get_terms(set, records[i + PREFETCH_DISTANCE])[field]);
        int64_t day = set->date_field == FIELD_NONE ? 0 : record_set_get_day(set, records[i]);
        uint64_t term = record_set_get_terms(set, records[i])[field];
        sorted[i] = (struct sorted_record){term << 32 | (uint64_t)(day - INT32_MIN), i, records[i]};
    }
    qsort(sorted, count, sizeof *sorted, compare_sorted_records);
    for (size_t i = 0; i < count; i++)
        records[i] = sorted[i].record;
    free(sorted);
}

/* Adds the pairs of the `count` `records`, which agree in `field`. `field` may be FIELD_NONE. */
static bool add_block(const struct blocker *blocker, uint32_t *records, size_t count, size_t field)
{
    if (count <= SMALL_BLOCK_MAX)
        return add_window_pairs(blocker, records, count, count, FIELD_NONE, false);
    bool ok = true;
    if (blocker->set->date_field != FIELD_NONE || blocker->field_count <= 2)
        ok = add_window_pairs(blocker, records, count, blocker->neighbour_count, FIELD_NONE, false);
    if (field == FIELD_NONE)
        return ok;
    /* The sort is stable, so each field orders the ties of the next. */
    for (size_t i = min_size(blocker->field_count, SECONDARY_FIELDS_MAX); ok && i--;) {
        size_t secondary = blocker->fields[i];
        if (secondary == field)
            continue;
        sort_block(blocker->set, records, count, secondary);
        ok = add_window_pairs(blocker, records, count, blocker->neighbour_count, secondary, false);
    }
    return ok;
}

struct pass_key {
    const struct blocker *blocker;
    size_t field;
};

static uint64_t get_block_key(const void *context, uint32_t record)
{
    const struct pass_key *key = context;
    const struct record_set *set = key->blocker->set;
    return (uint64_t)set->partitions[record] << 32 |
           (key->field == FIELD_NONE ? 1 : record_set_get_terms(set, record)[key->field]);
}

static uint64_t get_alternate_key(const void *context, uint32_t record)
{
    const struct pass_key *key = context;
    const struct record_set *set = key->blocker->set;
    uint64_t term_key = key->blocker->alternate_keys[record_set_get_terms(set, record)[key->field]];
    return (uint64_t)set->partitions[record] << 40 | term_key >> 24;
}

/* Pairs the records that are equal in `field`, or similar and adjacent in sort order. With
 * FIELD_NONE, each partition is a block. */
static bool run_pass(struct blocker *blocker, size_t field)
{
    const struct pass_key key = {blocker, field};
    size_t count = blocker->set->record_count;
    uint32_t *order = memcpy(blocker->order, blocker->set->order, count * sizeof *order);
    sort_by_key(order, count, get_block_key, &key);
    bool ok = field == FIELD_NONE ||
              add_window_pairs(blocker, order, count, blocker->neighbour_count, field, true);
    for (size_t start = 0, end = 0; ok && start < count; start = end) {
        uint64_t block_key = get_block_key(&key, order[start]);
        for (; end < count && get_block_key(&key, order[end]) == block_key; end++)
            if (end + PREFETCH_DISTANCE < count)
                __builtin_prefetch(
                    record_set_get_terms(blocker->set, order[end + PREFETCH_DISTANCE]));
        if ((uint32_t)block_key != TERM_MISSING && block_key >> 32 != PARTITION_NONE)
            ok = add_block(blocker, order + start, end - start, field);
    }
    return ok;
}

/* Pairs the records whose terms in the text field `index` are similar but start differently. */
static bool run_alternate_pass(struct blocker *blocker, size_t index)
{
    const struct field *field = &blocker->set->fields[index];
    const struct pass_key key = {blocker, index};
    size_t count = blocker->set->record_count;
    blocker->alternate_keys = mem_calloc(field->term_count, sizeof *blocker->alternate_keys);
    for (uint32_t term = 1; term < field->term_count; term++)
        blocker->alternate_keys[term] = field_get_alternate_key(field, term);
    memcpy(blocker->order, blocker->set->order, count * sizeof *blocker->order);
    sort_by_key(blocker->order, count, get_alternate_key, &key);
    free(blocker->alternate_keys);
    return add_window_pairs(blocker, blocker->order, count, blocker->neighbour_count, index, true);
}

static void rank_fields(struct blocker *blocker)
{
    const struct field *fields = blocker->set->fields;
    for (size_t i = 0; i < blocker->set->field_count; i++) {
        if (!field_is_compared(&fields[i]))
            continue;
        size_t index = blocker->field_count++;
        for (; index && field_get_expected_bits(&fields[blocker->fields[index - 1]]) <
                            field_get_expected_bits(&fields[i]);
             index--)
            blocker->fields[index] = blocker->fields[index - 1];
        blocker->fields[index] = i;
    }
    blocker->field_count = min_size(blocker->field_count, PASS_FIELDS_MAX);
}

bool blocking_find_candidates(struct candidate_table *candidates, const struct progress *progress,
                              struct error *error)
{
    const struct record_set *set = candidates->model->set;
    struct blocker blocker = {
        .set = set,
        .candidates = candidates,
        .neighbour_count = NEIGHBOUR_COUNT - (set->record_count > LARGE_TABLE_RECORDS ? 1U : 0U),
        .order = mem_calloc(set->record_count, sizeof *blocker.order),
        .progress = progress,
        .error = error,
    };
    rank_fields(&blocker);
    blocker.pass_count = blocker.field_count + ALTERNATE_FIELDS_MAX;
    bool ok = run_pass(&blocker, FIELD_NONE);
    for (; ok && blocker.pass < blocker.field_count; blocker.pass++)
        ok = report_progress(&blocker) && run_pass(&blocker, blocker.fields[blocker.pass]);
    for (size_t i = 0; ok && i < blocker.field_count && blocker.pass < blocker.pass_count; i++) {
        if (set->fields[blocker.fields[i]].kind != FIELD_TEXT)
            continue;
        ok = run_alternate_pass(&blocker, blocker.fields[i]);
        blocker.pass++;
    }
    if (ok)
        candidate_table_flush(candidates);
    free(blocker.order);
    return ok;
}
