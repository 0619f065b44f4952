/* Each worker sums into its own hash table, whose key is the group's texts followed by the currency
 * of each summed column. A full table is flushed to an external sort, whose merge adds up the parts
 * of each group. */
#include "query/rows/query_aggregator.h"

#include <stdlib.h>

#include "base/dict_batch.h"
#include "base/external_sort.h"
#include "base/varint.h"
#include "query/rows/sort_key.h"

enum {
    TOTAL_TABLE_BYTES = 32 << 20, /* of all workers */
    /* The size of a table that fits in the CPU cache, for keys that seldom repeat. */
    CACHED_TABLE_BYTES = 256 << 10,
    ENTRY_OVERHEAD_BYTES = 40,
    REPEAT_INTERVAL_MAX = 8, /* keys seldom repeat if fewer than one row in this many does */
};

struct column_sum {
    struct decimal sum;
    uint32_t value_count;
    uint32_t unreadable_count;
};

struct partial_totals {
    struct dict keys;
    LIST(uint32_t) row_counts;    /* indexed like `keys` */
    LIST(struct column_sum) sums; /* for each key, one per summed column */
    size_t row_count;
    size_t byte_count; /* an estimate */
    size_t max_byte_count;

    /* The rows that are not yet added: their concatenated keys, and their amounts. */
    size_t pending_count;
    struct buf pending_keys;
    size_t pending_key_ends[DICT_BATCH_MAX];
    struct column_sum *pending_amounts;
};

struct query_aggregator {
    struct query_totals *totals;
    struct partial_totals *partials[PIPELINE_THREADS_MAX];
    struct external_sort *sort;
    /* During the merge: the sort key of the current group, and its serialized parts. */
    struct buf order_key;
    struct buf parts;
};

struct query_aggregator *query_aggregator_new(struct query_totals *totals, bool *is_column_used)
{
    struct query_aggregator *aggregator = mem_calloc(1, sizeof *aggregator);
    size_t max_byte_count = TOTAL_TABLE_BYTES / pipeline_count_cpus();
    aggregator->totals = totals;
    aggregator->sort = external_sort_new();
    query_groups_reset(&totals->groups, totals->keys.count, totals->columns.count);
    for (size_t i = 0; i < PIPELINE_THREADS_MAX; i++) {
        aggregator->partials[i] = mem_calloc_cache_aligned(1, sizeof(struct partial_totals));
        aggregator->partials[i]->max_byte_count = max_byte_count;
        aggregator->partials[i]->pending_amounts = mem_calloc_cache_aligned(
            DICT_BATCH_MAX * totals->columns.count + 1, sizeof(struct column_sum));
    }
    LIST_EACH(key, totals->keys) {
        query_key_flag_used_columns(key, is_column_used);
    }
    LIST_EACH(column, totals->columns) {
        is_column_used[*column] = true;
    }
    return aggregator;
}

/* Appends bytes that order the groups by `text`, and that differ for different texts. */
static void append_order_key(struct buf *out, enum value_type type, struct str text)
{
    struct decimal number;
    if (!text.len)
        buf_add_char(out, '\xFF');
    else if (type_is_number(type) && !decimal_parse(text, &number))
        buf_add_char(out, SORT_KEY_AFTER_VALUES);
    else
        sort_key_append_value(out, type_is_number(type) ? type : TYPE_TEXT, text);
    buf_add_char(out, '\0');
    buf_add_str(out, text);
    buf_add_char(out, '\0');
}

/* Moves the entries of the table of `worker` to `aggregator->sort`. */
static void flush_table(struct query_aggregator *aggregator, size_t worker)
{
    const struct query_totals *totals = aggregator->totals;
    struct partial_totals *partial = aggregator->partials[worker];
    size_t column_count = totals->columns.count;
    struct arena arena = {};
    struct str *texts = arena_calloc(&arena, totals->keys.count, sizeof *texts);
    struct query_sums *sums = arena_calloc(&arena, column_count, sizeof *sums);
    struct currency_amount *amounts = arena_calloc(&arena, column_count, sizeof *amounts);
    struct buf order_key = {};
    struct buf part = {};
    for (size_t index = 0; index < partial->row_counts.count; index++) {
        const char *cursor = partial->keys.keys.items[index].ptr;
        order_key.len = part.len = 0;
        for (size_t i = 0; i < totals->keys.count; i++) {
            texts[i] = varint_read_text(&cursor);
            append_order_key(&order_key, totals->keys.items[i].type, texts[i]);
        }
        for (size_t i = 0; i < column_count; i++) {
            const struct column_sum *sum = &partial->sums.items[index * column_count + i];
            amounts[i] = (struct currency_amount){varint_read_text(&cursor).ptr, sum->sum};
            cursor++; /* the NUL after the currency */
            sums[i] =
                (struct query_sums){{&amounts[i], sum->value_count > 0}, sum->unreadable_count};
        }
        query_groups_serialize_group(
            &part, &totals->groups,
            &(struct query_group){texts, partial->row_counts.items[index], sums});
        external_sort_add_record(aggregator->sort, worker, buf_get_str(&order_key),
                                 buf_get_str(&part));
    }
    buf_free(&order_key);
    buf_free(&part);
    arena_free(&arena);
    size_t repeat_count = partial->row_count - partial->row_counts.count;
    if (partial->max_byte_count > CACHED_TABLE_BYTES &&
        repeat_count * REPEAT_INTERVAL_MAX < partial->row_count) {
        partial->max_byte_count = CACHED_TABLE_BYTES;
        dict_free(&partial->keys);
    }
    dict_clear(&partial->keys);
    partial->row_counts.count = partial->sums.count = partial->row_count = partial->byte_count = 0;
}

static void add_pending_rows(const struct query_aggregator *aggregator,
                             struct partial_totals *partial)
{
    size_t column_count = aggregator->totals->columns.count;
    size_t count = partial->pending_count;
    struct str keys[DICT_BATCH_MAX];
    size_t indexes[DICT_BATCH_MAX];
    for (size_t i = 0; i < count; i++)
        keys[i] = str_slice(buf_get_str(&partial->pending_keys),
                            i ? partial->pending_key_ends[i - 1] : 0, partial->pending_key_ends[i]);
    if (count)
        dict_add_batch(&partial->keys, keys, count, indexes);
    while (partial->row_counts.count < partial->keys.keys.count) {
        partial->byte_count += partial->keys.keys.items[partial->row_counts.count].len +
                               ENTRY_OVERHEAD_BYTES + column_count * sizeof(struct column_sum);
        *LIST_ADD(partial->row_counts) = 0;
        for (size_t i = 0; i < column_count; i++)
            *LIST_ADD(partial->sums) = (struct column_sum){};
    }
    for (size_t i = 0; column_count && i < count; i++)
        __builtin_prefetch(&partial->sums.items[indexes[i] * column_count]);
    for (size_t i = 0; i < count; i++) {
        partial->row_counts.items[indexes[i]]++;
        for (size_t column = 0; column < column_count; column++) {
            struct column_sum *sum = &partial->sums.items[indexes[i] * column_count + column];
            const struct column_sum *amount = &partial->pending_amounts[i * column_count + column];
            sum->value_count += amount->value_count;
            sum->unreadable_count += amount->unreadable_count;
            if (amount->value_count)
                decimal_store(&sum->sum, decimal_add(sum->sum, amount->sum));
        }
    }
    partial->pending_count = partial->pending_keys.len = 0;
    partial->row_count += count;
}

void query_aggregator_add_row(struct query_aggregator *aggregator, size_t worker,
                              struct query_evaluator *evaluator)
{
    const struct query_totals *totals = aggregator->totals;
    struct partial_totals *partial = aggregator->partials[worker];
    const struct query_row *row = &evaluator->reader.row;
    struct column_sum *amounts =
        &partial->pending_amounts[partial->pending_count * totals->columns.count];
    for (size_t i = 0; i < totals->keys.count; i++)
        varint_append_text(&partial->pending_keys,
                           query_key_evaluate(&totals->keys.items[i], evaluator));
    for (size_t i = 0; i < totals->columns.count; i++) {
        struct query_cell cell = query_row_get_cell(row, totals->columns.items[i]);
        varint_append_text(&partial->pending_keys,
                           query_row_get_currency(row, totals->columns.items[i]));
        buf_add_char(&partial->pending_keys, '\0');
        amounts[i].unreadable_count = cell.is_unreadable;
        amounts[i].value_count = cell.value.len > 0;
        if (cell.value.len)
            query_parse_value(TYPE_DECIMAL, cell.value, &amounts[i].sum);
    }
    partial->pending_key_ends[partial->pending_count++] = partial->pending_keys.len;
    if (partial->pending_count < DICT_BATCH_MAX)
        return;
    add_pending_rows(aggregator, partial);
    if (partial->byte_count > partial->max_byte_count)
        flush_table(aggregator, worker);
}

static void clear_table(struct partial_totals *partial)
{
    dict_free(&partial->keys);
    free(partial->row_counts.items);
    free(partial->sums.items);
    buf_free(&partial->pending_keys);
    free(partial->pending_amounts);
    *partial = (struct partial_totals){};
}

static bool finish_table(void *context, size_t, size_t index, struct error *)
{
    struct query_aggregator *aggregator = context;
    add_pending_rows(aggregator, aggregator->partials[index]);
    flush_table(aggregator, index);
    clear_table(aggregator->partials[index]);
    return true;
}

static bool add_merged_group(struct query_aggregator *aggregator, struct error *error)
{
    struct str parts = buf_get_str(&aggregator->parts);
    aggregator->order_key.len = aggregator->parts.len = 0;
    return !parts.len || query_groups_add_group(&aggregator->totals->groups, parts, error);
}

static bool merge_part(void *context, struct str order_key, struct str part, struct error *error)
{
    struct query_aggregator *aggregator = context;
    if (!str_equal(order_key, buf_get_str(&aggregator->order_key))) {
        if (!add_merged_group(aggregator, error))
            return false;
        buf_add_str(&aggregator->order_key, order_key);
    }
    buf_add_str(&aggregator->parts, part);
    return true;
}

bool query_aggregator_finish(struct query_aggregator *aggregator, const struct progress *progress,
                             struct error *error)
{
    struct query_groups *groups = &aggregator->totals->groups;
    /* Without keys, the group exists even if it has no rows. */
    if (!groups->key_count)
        query_groups_serialize_group(&aggregator->parts, groups, &groups->overall);
    return pipeline_for_each(PIPELINE_THREADS_MAX, pipeline_count_cpus(), finish_table, aggregator,
                             error) &&
           external_sort_merge_runs(aggregator->sort, merge_part, aggregator, progress, error) &&
           add_merged_group(aggregator, error) && query_groups_flush_page(groups, error);
}

void query_aggregator_free(struct query_aggregator *aggregator)
{
    for (size_t i = 0; i < PIPELINE_THREADS_MAX; i++) {
        clear_table(aggregator->partials[i]);
        free(aggregator->partials[i]);
    }
    external_sort_free(aggregator->sort);
    buf_free(&aggregator->order_key);
    buf_free(&aggregator->parts);
    free(aggregator);
}
