#include "pass/key_overlap.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/bitset.h"
#include "base/sort.h"
#include "dedupe/hash_partitions.h"
#include "dedupe/unreadable_keys.h"
#include "engine/row/evaluate_rules.h"
#include "input/csv/csv_reader.h"
#include "pass/pass.h"
#include "rules/key_columns.h"

enum {
    WORD_BITS = 64
};

/* Delivery A overlaps delivery B if an ENTRY_QUERY entry of A and an ENTRY_TARGET entry of B have
 * the same hash. */
enum entry_role {
    ENTRY_QUERY = 1,
    ENTRY_TARGET = 2,
};

struct overlap_entry {
    uint64_t hash;
    uint32_t delivery;
    uint32_t roles; /* a mask of `enum entry_role` */
};

struct overlap_worker {
    struct partition_writer *writer;
    uint32_t delivery;
    struct str *cells; /* the current row, indexed like `rules->outputs` */
    struct buf key;
    bool has_failed;
    struct error error;
};

struct key_overlap {
    const struct rules *rules;
    /* Indexed like `rules->columns`: dedupe.merge changes a key if it fills this column. Null if it
     * cannot change a key. */
    bool *is_key_operand;
    bool has_answers;             /* the scanned job can also merge rows without a key */
    atomic_bool has_fillable_key; /* a scanned row has an empty cell in such a column */
    struct hash_partitions partitions;
    struct overlap_worker *workers[PIPELINE_THREADS_MAX];
    size_t word_count;       /* 64-bit words in one row of `pairs` */
    _Atomic uint64_t *pairs; /* a bit matrix, indexed by the query's and the target's delivery */
};

struct key_overlap *key_overlap_new(const struct rules *rules, const char *scratch_directory,
                                    size_t delivery_count)
{
    struct key_overlap *overlap = mem_calloc(1, sizeof *overlap);
    overlap->rules = rules;
    if (key_columns_can_merge_change_key(rules))
        overlap->is_key_operand = key_columns_find_dependencies(rules);
    overlap->word_count = delivery_count / WORD_BITS + 1;
    overlap->pairs = mem_calloc((delivery_count + 1) * overlap->word_count, sizeof(uint64_t));
    hash_partitions_init(&overlap->partitions,
                         &(struct job){.scratch_directory = scratch_directory},
                         PIPELINE_THREADS_MAX);
    for (size_t i = 0; i < PIPELINE_THREADS_MAX; i++) {
        struct overlap_worker *worker = mem_calloc_cache_aligned(1, sizeof *worker);
        worker->writer = overlap->partitions.writers[i];
        worker->cells = mem_calloc(rules->outputs.count, sizeof *worker->cells);
        overlap->workers[i] = worker;
    }
    return overlap;
}

void key_overlap_free(struct key_overlap *overlap)
{
    if (!overlap)
        return;
    for (size_t i = 0; i < PIPELINE_THREADS_MAX; i++) {
        buf_free(&overlap->workers[i]->key);
        free(overlap->workers[i]->cells);
        free(overlap->workers[i]);
    }
    hash_partitions_free(&overlap->partitions);
    free(overlap->is_key_operand);
    free(overlap->pairs);
    free(overlap);
}

static void set_worker_delivery(struct key_overlap *overlap, int64_t delivery)
{
    for (size_t i = 0; i < PIPELINE_THREADS_MAX; i++)
        overlap->workers[i]->delivery = (uint32_t)delivery;
}

static void add_entry(struct overlap_worker *worker, uint64_t hash, uint32_t roles)
{
    struct buf *partition = worker->has_failed
                                ? nullptr
                                : partition_writer_get_buffer(worker->writer, hash, &worker->error);
    worker->has_failed = !partition;
    if (partition)
        buf_add_bytes(partition, &(struct overlap_entry){hash, worker->delivery, roles},
                      sizeof(struct overlap_entry));
}

/* Returns a hash of the non-key input values in `cells`, which unreadable_keys.c compares for any
 * missing key cell. If dedupe.merge is set, hashes only numbers, because the other published cells
 * then depend on the comparison runs. */
static uint64_t hash_non_key_cells(const struct rules *rules, const struct str *cells)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < rules->outputs.count; i++) {
        bool is_compared = key_columns_is_cell_output(rules, i) &&
                           (!rules->dedupe.merge || type_is_number(rules->outputs.items[i].type));
        for (size_t j = 0; j < rules->dedupe.key_count; j++)
            is_compared &= rules->dedupe.key[j] != i;
        if (is_compared)
            hash = str_hash_with_seed(hash, cells[i]);
    }
    return hash;
}

/* Adds the hash entries for `worker->cells` to `worker->writer`. `row` is null for a row of
 * clean.csv. */
static void add_row_hash_entries(const struct rules *rules, struct overlap_worker *worker,
                                 const struct row *row)
{
    const struct dedupe_rule *dedupe = &rules->dedupe;
    const struct row_schema schema = {.outputs = rules->outputs.items};
    bool has_empty_key_cell = false;
    worker->key.len = 0;
    for (size_t i = 0; i < dedupe->key_count; i++) {
        struct str cell = worker->cells[dedupe->key[i]];
        has_empty_key_cell |= !cell.len;
        cell = row_key_normalize_cell(&schema, dedupe->key[i], cell);
        if (dedupe->key_count == 1)
            buf_add_str(&worker->key, cell);
        else
            key_append_cell(&worker->key, i, cell);
    }
    struct str key = buf_get_str(&worker->key);
    if (key.len)
        add_entry(worker, str_hash(key), ENTRY_TARGET | (row && row->has_key ? ENTRY_QUERY : 0));
    /* The cells of a row that could not be split are compared with each key cell. */
    for (size_t i = 0; i < dedupe->key_count; i++)
        if (!str_equal(worker->cells[dedupe->key[i]], key))
            add_entry(worker, str_hash(worker->cells[dedupe->key[i]]), ENTRY_TARGET);
    bool has_unreadable_key = row && (row->problem_count || !row->has_key) && has_empty_key_cell;
    add_entry(worker, hash_non_key_cells(rules, worker->cells),
              ENTRY_TARGET | (has_unreadable_key ? ENTRY_QUERY : 0));
}

static void observe_row_key(void *context, size_t worker_index, const struct row_schema *schema,
                            const struct row *row)
{
    struct key_overlap *overlap = context;
    const struct rules *rules = overlap->rules;
    struct overlap_worker *worker = overlap->workers[worker_index];
    if (row->has_values) {
        for (size_t i = 0; i < rules->outputs.count; i++)
            worker->cells[i] = row->outputs[row_schema_map_output(schema, rules, i)];
        add_row_hash_entries(rules, worker, row);
        for (size_t i = 0; overlap->is_key_operand && i < rules->columns.count; i++)
            if (overlap->is_key_operand[i] &&
                row->values[i].flags & (VALUE_EMPTY | VALUE_DEFAULTED) &&
                (row->has_key || overlap->has_answers))
                overlap->has_fillable_key = true;
    } else if (row->is_data) {
        for (size_t i = 0; i < row->record->count; i++) {
            struct str text = unreadable_keys_strip_cell(row->record->cells[i]);
            if (text.len)
                add_entry(worker, str_hash(text), ENTRY_QUERY);
        }
    }
}

static bool scan_job_rows(struct key_overlap *overlap, const struct job *job, struct error *error)
{
    struct pass_stats stats = {};
    overlap->has_answers = job->answer_count;
    overlap->has_fillable_key = false;
    bool ok = pass_run(job, &(struct pass_sink){.observe = observe_row_key, .context = overlap},
                       &stats, error);
    if (ok && overlap->has_fillable_key &&
        (stats.rows_by_reason[REASON_DUPLICATE] ||
         stats.rows_by_reason[REASON_DUPLICATE_CONFLICT] || job->answer_count))
        ok = error_set(error, STATUS_REFUSED, "dedupe.merge may change a key of %s.",
                       job->inputs[0].name);
    pass_stats_free(&stats);
    return ok;
}

bool key_overlap_add_job(struct key_overlap *overlap, int64_t delivery, const struct job *job,
                         struct error *error)
{
    set_worker_delivery(overlap, delivery);
    /* Keys are compared before cells are merged. */
    struct rules unmerged_rules = *overlap->rules;
    unmerged_rules.dedupe.merge = false;
    struct job decided_job = *job;
    decided_job.rules = &unmerged_rules;
    struct job undecided_job = decided_job;
    undecided_job.decision_count = 0;
    return scan_job_rows(overlap, &decided_job, error) &&
           (!job->decision_count || scan_job_rows(overlap, &undecided_job, error));
}

/* Sets `positions` to the index in `header` of each output of `rules`, or NONE. */
static bool find_output_positions(const struct rules *rules, const struct csv_cells *header,
                                  size_t *positions, struct error *error)
{
    for (size_t i = 0; i < rules->outputs.count; i++) {
        positions[i] = NONE;
        for (size_t position = header->list.count; position-- > 0;)
            if (str_equal(header->list.items[position],
                          str_from_cstr(rules->outputs.items[i].name)))
                positions[i] = position;
    }
    for (size_t i = 0; i < rules->dedupe.key_count; i++)
        if (positions[rules->dedupe.key[i]] == NONE)
            return error_set(error, STATUS_REFUSED, "clean.csv lacks the key column %s.",
                             rules->outputs.items[rules->dedupe.key[i]].name);
    return true;
}

bool key_overlap_add_clean_file(struct key_overlap *overlap, int64_t delivery, const char *path,
                                struct error *error)
{
    set_worker_delivery(overlap, delivery);
    const struct rules *rules = overlap->rules;
    struct overlap_worker *worker = overlap->workers[0];
    size_t *positions = mem_calloc(rules->outputs.count, sizeof *positions);
    struct csv_reader reader = {};
    struct csv_cells cells = {};
    struct str line = {};
    bool ok = csv_reader_open(&reader, path, error) && csv_reader_read_row(&reader, &line, error);
    if (ok && line.len)
        csv_reader_split_row(line, &cells);
    ok = ok && find_output_positions(rules, &cells, positions, error);
    while (ok && (ok = csv_reader_read_row(&reader, &line, error)) && line.len) {
        csv_reader_split_row(line, &cells);
        for (size_t i = 0; i < rules->outputs.count; i++)
            worker->cells[i] =
                positions[i] < cells.list.count ? cells.list.items[positions[i]] : STR("");
        add_row_hash_entries(rules, worker, nullptr);
    }
    csv_cells_free(&cells);
    csv_reader_close(&reader);
    free(positions);
    return ok;
}

static uint64_t get_entry_hash(const void *entries, uint32_t index)
{
    return ((const struct overlap_entry *)entries)[index].hash;
}

/* Sets a bit in `overlap->pairs` for each query and target among the `count` `entries` indexed by
 * `order`, which all have the same hash. `targets` is scratch space for one matrix row. */
static void set_hash_group_pairs(struct key_overlap *overlap, const struct overlap_entry *entries,
                                 const uint32_t *order, size_t count, uint64_t *targets)
{
    bool has_several_deliveries = false;
    for (size_t i = 1; i < count; i++)
        has_several_deliveries |= entries[order[i]].delivery != entries[order[0]].delivery;
    if (!has_several_deliveries)
        return;
    memset(targets, 0, overlap->word_count * sizeof *targets);
    for (size_t i = 0; i < count; i++) {
        const struct overlap_entry *entry = &entries[order[i]];
        if (entry->roles & ENTRY_TARGET)
            targets[entry->delivery / WORD_BITS] |=
                bitset_make_single_bit(entry->delivery % WORD_BITS);
    }
    for (size_t i = 0; i < count; i++) {
        const struct overlap_entry *entry = &entries[order[i]];
        _Atomic uint64_t *row = &overlap->pairs[entry->delivery * overlap->word_count];
        for (size_t word = 0; entry->roles & ENTRY_QUERY && word < overlap->word_count; word++)
            if (targets[word] & ~row[word])
                row[word] |= targets[word];
    }
}

static void set_partition_pairs(void *context, size_t, struct str bytes)
{
    struct key_overlap *overlap = context;
    const struct overlap_entry *entries = (const void *)bytes.ptr;
    size_t count = bytes.len / sizeof *entries;
    uint64_t *targets = mem_calloc(overlap->word_count, sizeof *targets);
    uint32_t *order = sort_new_index_array(count);
    sort_by_key(order, count, get_entry_hash, entries);
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && entries[order[end]].hash == entries[order[start]].hash)
            end++;
        set_hash_group_pairs(overlap, entries, order + start, end - start, targets);
    }
    free(order);
    free(targets);
}

bool key_overlap_finish(struct key_overlap *overlap, struct error *error)
{
    for (size_t i = 0; i < PIPELINE_THREADS_MAX; i++)
        if (overlap->workers[i]->has_failed) {
            *error = overlap->workers[i]->error;
            return false;
        }
    return hash_partitions_drain(&overlap->partitions, set_partition_pairs, overlap, error);
}

bool key_overlap_has_pair(const struct key_overlap *overlap, int64_t delivery, int64_t other)
{
    return overlap->pairs[(size_t)delivery * overlap->word_count + (size_t)other / WORD_BITS] &
           bitset_make_single_bit((size_t)other % WORD_BITS);
}
