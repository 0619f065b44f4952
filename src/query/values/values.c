#include "query/values/values.h"

#include <stdlib.h>

#include "base/dict_batch.h"
#include "base/sort.h"
#include "base/sum_pool.h"
#include "state/columns.h"

/* Per-value data other than the text and row count. */
struct value_detail {
    struct row_location first_location;
    uint64_t clean_rows;
    uint32_t cleaned;   /* CLEANED_SAME, or an index in `cleaned_texts` plus 1 */
    uint32_t first_sum; /* link into `stake_sums` */
    uint8_t reason;
    bool has_unknown_amount;
};

enum {
    CLEANED_SAME = 0,
    /* Fewer texts, or texts with a longer common prefix, are sorted by comparison. */
    RADIX_COUNT_MIN = 32,
    RADIX_BYTES_MAX = 64,
};

struct value_details {
    LIST(struct value_detail) list; /* in order of first occurrence */
    uint32_t *detail_indexes;       /* index in `list`, by value index */
    struct sum_pool stake_sums;
    struct dict cleaned_texts;
    struct arena text_arena; /* owns the texts of `spellings` */
    struct arena arena;
};

/* A row that is not yet counted. Rows are counted in batches, so that cache misses overlap. */
struct pending_value {
    size_t text_length;
    size_t cleaned_length;
    struct row_location location;
    enum reason reason;
    bool is_clean;
    bool has_unknown_amount;
    bool has_amount;
    uint32_t currency; /* index in `stake_sums.currencies` */
    struct decimal amount;
};

struct value_counter {
    struct column_values *values;
    struct dict texts;
    LIST(uint64_t) rows; /* row counts, by index in `texts` */
    struct pending_value pending[DICT_BATCH_MAX];
    size_t pending_count;
    struct buf pending_texts; /* the text and the cleaned text of each of `pending` */
};

static bool find_column(struct value_counter *counter, const struct row_schema *schema,
                        const char *column, struct error *error)
{
    struct column_values *values = counter->values;
    if (!columns_find_by_name(schema, column, &values->field, &values->output, error))
        return false;
    values->mappable = values->field != NONE;
    const struct input_field *field = values->mappable ? &schema->fields[values->field] : nullptr;
    const char *name = field ? field->name : schema->outputs[values->output].name;
    values->column = arena_strdup(&values->details->arena, name);
    values->type = field ? field->column->spec.type : schema->outputs[values->output].type;
    return true;
}

struct str values_get_row_text(const struct column_values *values, const struct row *row)
{
    return values->mappable ? row->values[values->field].trimmed : row->outputs[values->output];
}

/* Adds the detail of the new value `text`, whose first row is `row`. `text` must be in
 * `counter->pending_texts`, where its cleaned text follows it. */
static void add_value_detail(struct value_counter *counter, const struct pending_value *row,
                             struct str text)
{
    struct value_details *details = counter->values->details;
    struct str cleaned = {text.ptr + text.len, row->cleaned_length};
    *LIST_ADD(details->list) = (struct value_detail){
        .first_location = row->location,
        .cleaned = str_equal(cleaned, text)
                       ? CLEANED_SAME
                       : (uint32_t)dict_add_key(&details->cleaned_texts, cleaned) + 1,
        .reason = (uint8_t)row->reason};
    *LIST_ADD(counter->rows) = 0;
}

static void count_pending_values(struct value_counter *counter)
{
    struct value_details *details = counter->values->details;
    struct str texts[DICT_BATCH_MAX] = {};
    size_t indexes[DICT_BATCH_MAX];
    const char *cursor = buf_get_cstr(&counter->pending_texts);
    for (size_t i = 0; i < counter->pending_count; i++) {
        texts[i] = (struct str){cursor, counter->pending[i].text_length};
        cursor += texts[i].len + counter->pending[i].cleaned_length;
    }
    dict_add_batch(&counter->texts, texts, counter->pending_count, indexes);
    for (size_t i = 0; i < counter->pending_count; i++) {
        const struct pending_value *row = &counter->pending[i];
        if (indexes[i] == details->list.count)
            add_value_detail(counter, row, texts[i]);
        struct value_detail *detail = &details->list.items[indexes[i]];
        counter->rows.items[indexes[i]]++;
        detail->clean_rows += row->is_clean;
        detail->has_unknown_amount |= row->has_unknown_amount;
        if (row->has_amount)
            sum_pool_add_amount(&details->stake_sums, &detail->first_sum, row->currency,
                                row->amount);
    }
    counter->pending_count = counter->pending_texts.len = 0;
}

static void append_cleaned_value(struct buf *out, enum value_type type, const struct value *value)
{
    if (value->reason || value->flags & VALUE_EMPTY)
        return;
    buf_add_str(out, value->text);
    if (type == TYPE_NAME && value->second.len) {
        buf_add_char(out, ' ');
        buf_add_str(out, value->second);
    }
}

static void count_row(void *context, size_t, const struct row_schema *schema, const struct row *row)
{
    struct value_counter *counter = context;
    const struct column_values *values = counter->values;
    if (!row->has_values)
        return;
    struct str text = values_get_row_text(values, row);
    const struct value *value =
        values->mappable ? &row->values[values->field] : &(struct value){.text = text};
    buf_add_str(&counter->pending_texts, text);
    size_t cleaned_start = counter->pending_texts.len;
    append_cleaned_value(&counter->pending_texts, values->type, value);
    const struct amount *stake = row_get_stake(schema, row);
    bool has_amount = stake->present && !stake->unreadable;
    counter->pending[counter->pending_count++] = (struct pending_value){
        .text_length = text.len,
        .cleaned_length = counter->pending_texts.len - cleaned_start,
        .location = row->location,
        .reason = value->reason,
        .is_clean = row->fate == FATE_CLEAN,
        .has_unknown_amount = stake->unreadable || stake->unit_unknown,
        .has_amount = has_amount,
        .currency = has_amount
                        ? sum_pool_intern_currency(&values->details->stake_sums, stake->currency)
                        : 0,
        .amount = stake->number};
    if (counter->pending_count == DICT_BATCH_MAX)
        count_pending_values(counter);
}

static uint64_t get_frequency_key(const void *context, uint32_t index)
{
    return ~((const struct value_counter *)context)->rows.items[index];
}

/* Texts whose first `offset` bytes are equal. */
struct text_range {
    const struct str *texts;
    size_t offset;
};

/* Returns the 8 bytes at `offset` in text `index` of the text_range `context`, as a big-endian
 * integer. */
static uint64_t get_text_key(const void *context, uint32_t index)
{
    const struct text_range *range = context;
    struct str text = range->texts[index];
    uint64_t key = 0;
    for (size_t i = range->offset; i < range->offset + sizeof key; i++)
        key = key << 8 | (i < text.len ? (unsigned char)text.ptr[i] : 0U);
    return key;
}

static int compare_value_texts(const void *left, const void *right, void *context)
{
    const struct str *texts = ((const struct text_range *)context)->texts;
    return str_compare(texts[*(const uint32_t *)left], texts[*(const uint32_t *)right]);
}

/* Sorts the `count` text indexes in `order` by their bytes after `range.offset`. */
static void sort_by_text(uint32_t *order, size_t count, struct text_range range)
{
    if (count < RADIX_COUNT_MIN || range.offset >= RADIX_BYTES_MAX) {
        qsort_r(order, count, sizeof *order, compare_value_texts, &range);
        return;
    }
    uint64_t *keys = sort_and_get_keys(order, count, get_text_key, &range);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && keys[end] == keys[start])
            end++;
        if (end - start > 1)
            sort_by_text(order + start, end - start,
                         (struct text_range){range.texts, range.offset + sizeof *keys});
    }
    free(keys);
}

/* Returns the indexes of the values of `counter` by descending row count, then by text. The caller
 * frees the array. */
static uint32_t *sort_values(struct value_counter *counter)
{
    size_t count = counter->rows.count;
    uint32_t *order = sort_new_index_array(count);
    sort_by_text(order, count, (struct text_range){counter->texts.keys.items, 0});
    sort_by_key(order, count, get_frequency_key, counter);
    return order;
}

static void build_sorted_values(struct value_counter *counter)
{
    struct column_values *values = counter->values;
    struct value_details *details = values->details;
    values->count = details->list.count;
    details->detail_indexes = sort_values(counter);
    values->spellings = mem_calloc(values->count, sizeof *values->spellings);
    for (size_t i = 0; i < values->count; i++) {
        uint32_t index = details->detail_indexes[i];
        values->spellings[i] =
            (struct spelling_count){counter->texts.keys.items[index], counter->rows.items[index]};
    }
    details->text_arena = counter->texts.arena;
    counter->texts.arena = (struct arena){};
}

bool values_observe_rows(struct run *run, const struct progress *progress,
                         const struct pass_sink *sink, struct error *error)
{
    struct job job = run->job;
    struct pass_stats stats = {};
    job.threads = 1;
    job.progress = *progress;
    bool ok = pass_run(&job, sink, &stats, error);
    pass_stats_free(&stats);
    return ok;
}

bool values_read(struct run *run, const char *column, const struct progress *progress,
                 struct column_values *values, struct error *error)
{
    *values = (struct column_values){.details = mem_calloc(1, sizeof *values->details)};
    struct value_counter counter = {.values = values};
    struct run_rows *rows = run_get_rows(run, error);
    if (!rows || !find_column(&counter, run_rows_get_schema(rows), column, error))
        return false;
    bool ok = values_observe_rows(
        run, progress, &(struct pass_sink){.observe = count_row, .context = &counter}, error);
    count_pending_values(&counter);
    build_sorted_values(&counter);
    dict_free(&counter.texts);
    free(counter.rows.items);
    buf_free(&counter.pending_texts);
    return ok;
}

static const struct value_detail *get_detail(const struct column_values *values, size_t index)
{
    return &values->details->list.items[values->details->detail_indexes[index]];
}

struct column_value values_get_entry(const struct column_values *values, size_t index)
{
    const struct value_detail *detail = get_detail(values, index);
    struct str text = values->spellings[index].text;
    return (struct column_value){
        .text = text,
        .cleaned = detail->cleaned == CLEANED_SAME
                       ? text
                       : values->details->cleaned_texts.keys.items[detail->cleaned - 1],
        .reason = (enum reason)detail->reason,
        .rows = values->spellings[index].rows,
        .clean_rows = detail->clean_rows,
        .first_location = detail->first_location,
        .has_unknown_amount = detail->has_unknown_amount};
}

void values_add_stake_sums(const struct column_values *values, size_t index,
                           struct currency_sums *sums)
{
    sum_pool_copy_group(&values->details->stake_sums, get_detail(values, index)->first_sum, sums);
}

bool values_has_cleaned_value(const struct column_values *values, struct str target)
{
    if (dict_find_key(&values->details->cleaned_texts, target) != DICT_ABSENT)
        return true;
    for (size_t i = 0; i < values->count; i++)
        if (str_equal(values->spellings[i].text, target))
            return get_detail(values, i)->cleaned == CLEANED_SAME;
    return false;
}

void values_free(struct column_values *values)
{
    struct value_details *details = values->details;
    if (details) {
        free(details->list.items);
        free(details->detail_indexes);
        sum_pool_free(&details->stake_sums);
        dict_free(&details->cleaned_texts);
        arena_free(&details->text_arena);
        arena_free(&details->arena);
    }
    free(details);
    free(values->spellings);
    clusters_free(&values->clusters);
    *values = (struct column_values){};
}
