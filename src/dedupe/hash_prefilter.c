#include "dedupe/hash_prefilter.h"

#include <stdlib.h>

#include "dedupe/hash_partitions.h"
#include "dedupe/published_blocks.h"
#include "engine/row/apply_decisions.h"

enum {
    WORD_BITS = 64,
    FILTER_WORDS_MAX = 1 << 21,
    BYTES_PER_FILTER_WORD = 512 /* input bytes per Bloom filter word; about ten rows */
};

/* 40 bits of a key's hash are compared: 32 in `hash`, and 8 in the partition index. */
struct prefilter_entry {
    uint32_t hash;
    uint32_t global_line;
};

/* The distinct hashes of one partition. Aligned, because each thread writes its own. */
struct hash_set {
    alignas(128) struct dict hashes; /* every key is empty, so only the hashes are compared */
    LIST(uint32_t) first_lines;      /* the global line of each hash's first entry */
};

struct hash_prefilter {
    const struct published_rows *published;
    struct cleaner **cleaners;
    struct duplicate_candidates *candidates;
    struct hash_partitions partitions;
    struct hash_set seen[PIPELINE_THREADS_MAX];
    struct record_batch *batches[PIPELINE_THREADS_MAX];
    size_t row_counts[PIPELINE_SLOTS_MAX]; /* row count of the block in each slot */
    LIST(uint64_t) ordinals;
    /* Bloom filters of the input keys, one per worker, merged into `filters[0]` after the input
     * scan. Used only to exclude non-matching published rows from `partitions`. */
    uint64_t *filters[PIPELINE_THREADS_MAX];
    size_t filter_word_count;
    struct published_blocks *cache; /* may be null */
    size_t input_block_count;
};

/* State of one worker while it scans one block. */
struct prefilter_scan {
    const struct hash_prefilter *prefilter;
    const struct block *block;
    struct cleaner *cleaner;
    struct partition_writer *writer;
    bool is_published;
    uint64_t *filter; /* Bloom filter; null if there are no published rows to compare with */
    size_t key_width;
    /* Non-null if the key is one cell, which cleaning may leave unchanged. */
    const struct value_reader *key_reader;
    size_t published_row_count;
    struct published_block *cached_block; /* receives the key hashes; may be null */
};

static inline uint64_t *get_filter_word(const struct hash_prefilter *prefilter, uint64_t *filter,
                                        uint64_t hash)
{
    return &filter[hash >> 32 & (prefilter->filter_word_count - 1)];
}

static inline uint64_t get_filter_bits(uint64_t hash)
{
    return bitset_make_single_bit(hash % WORD_BITS) |
           bitset_make_single_bit((hash >> 8) % WORD_BITS);
}

[[gnu::always_inline]] static inline bool add_key(const struct prefilter_scan *scan, struct str key,
                                                  uint32_t line, struct error *error)
{
    if (!key.len && scan->prefilter->published->plan->source_count == 1)
        return true;
    uint64_t hash = str_hash(key);
    if (scan->filter) {
        uint64_t *word = get_filter_word(scan->prefilter, scan->filter, hash);
        uint64_t bits = get_filter_bits(hash);
        if (scan->cached_block)
            *LIST_ADD(scan->cached_block->key_hashes) = hash;
        if (!scan->is_published)
            *word |= bits;
        else if (~*word & bits)
            return true;
    }
    struct buf *partition = partition_writer_get_buffer(scan->writer, hash, error);
    if (partition)
        buf_add_bytes(partition,
                      &(struct prefilter_entry){(uint32_t)hash, scan->block->base + line},
                      sizeof(struct prefilter_entry));
    return partition;
}

/* Returns false if the merged Bloom filter of the input keys excludes the key hash `hash`. */
static bool may_match_input_key(const struct hash_prefilter *prefilter, uint64_t hash)
{
    return !(~*get_filter_word(prefilter, prefilter->filters[0], hash) & get_filter_bits(hash));
}

bool hash_prefilter_add_key(struct hash_prefilter *prefilter, struct str key, bool *may_match,
                            struct error *error)
{
    *may_match = may_match_input_key(prefilter, str_hash(key));
    /* The entry gets global line 0, which is not a valid line. */
    const struct prefilter_scan scan = {.prefilter = prefilter,
                                        .block = &(struct block){},
                                        .writer = prefilter->partitions.writers[0]};
    return !*may_match || add_key(&scan, key, 0, error);
}

static bool scan_record(struct prefilter_scan *scan, const struct record *record,
                        struct error *error)
{
    const struct row *row = &scan->cleaner->row;
    uint32_t file = scan->block->file;
    struct str key = PREFILTER_EMPTY_KEY;
    if (!scan->is_published) {
        cleaner_compute_key(scan->cleaner, file, record);
        if (row->has_key)
            key = row->key;
    } else if (record->start.line == 1) {
        return true;
    } else {
        scan->published_row_count++;
        key = published_rows_get_key(scan->prefilter->published, file, record, scan->cleaner);
    }
    return add_key(scan, key, record->start.line, error);
}

static bool scan_batch(struct prefilter_scan *scan, const struct record_batch *batch,
                       struct error *error)
{
    /* a local copy, which no store in the loop can alias */
    const struct prefilter_scan local_scan = *scan;
    const struct record_batch_column last_column = record_batch_get_column(batch, batch->width - 1);
    bool is_plain = local_scan.is_published &&
                    local_scan.prefilter->published->is_single_cell_key && batch->start.line > 1;
    scan->published_row_count += is_plain ? batch->count : 0;
    for (size_t row = 0; row < batch->count; row++) {
        struct cell cell = record_batch_get_cell(last_column, row);
        if (is_plain ||
            (local_scan.key_reader && value_is_text_preserved(local_scan.key_reader, cell))) {
            if (!add_key(&local_scan, cell_get_text(cell), batch->start.line + (uint32_t)row,
                         error))
                return false;
            continue;
        }
        struct record record;
        record_batch_get_record(batch, row, &record);
        if (!scan_record(scan, &record, error))
            return false;
    }
    return true;
}

/* Runs the full cleaner on the next record of `reader`, and adds the row's key to `scan`. Used if
 * the key requires all cleaning steps, or if the record has a decision. */
static bool scan_cleaned_row(const struct prefilter_scan *scan, struct record_reader *reader,
                             struct error *error)
{
    const struct row *row = &scan->cleaner->row;
    return cleaner_process_next_record(scan->cleaner, scan->block->file, reader, nullptr, error) &&
           add_key(scan, row->has_key ? row->key : PREFILTER_EMPTY_KEY, row->location.line, error);
}

static bool scan_next_records(struct prefilter_scan *scan, struct record_reader *reader,
                              struct record_batch *batch, struct error *error)
{
    const struct plan *plan = scan->prefilter->published->plan;
    uint32_t line = record_reader_get_position(reader).line;
    uint32_t end = scan->block->end.line;
    struct record record;
    if (!scan->is_published)
        end = decisions_find_next_line(&plan->files[scan->block->file], line, end);
    if (!scan->key_width || end == line)
        return scan_cleaned_row(scan, reader, error);
    record_reader_peek_batch(reader, end, scan->key_width, batch);
    if (!batch->count)
        return block_scan_read_record(reader, &record, error) && scan_record(scan, &record, error);
    record_reader_consume_batch(reader, batch);
    return scan_batch(scan, batch, error);
}

static bool scan_block(void *context, size_t worker, size_t slot, const struct block *block,
                       struct record_reader *reader, struct error *error)
{
    struct hash_prefilter *prefilter = context;
    const struct plan *plan = prefilter->published->plan;
    bool is_published = block->file >= plan->job->input_count;
    struct prefilter_scan scan = {
        .prefilter = prefilter,
        .block = block,
        .cleaner = prefilter->cleaners[worker],
        .writer = prefilter->partitions.writers[worker],
        .is_published = is_published,
        .filter = prefilter->filters[is_published ? 0 : worker],
        .key_width = is_published ? prefilter->published->files[block->file].key_width
                                  : plan->files[block->file].key_width,
        .key_reader = is_published ? nullptr : prefilter->cleaners[worker]->key_reader,
    };
    if (is_published && prefilter->cache && !prefilter->cache->is_complete) {
        scan.cached_block = LIST_ADD(prefilter->cache->blocks);
        *scan.cached_block = (struct published_block){.block = *block};
    }
    bool ok = true;
    while (ok && (scan.key_width || !is_published) && block_has_more_records(block, reader))
        ok = scan_next_records(&scan, reader, prefilter->batches[worker], error);
    prefilter->row_counts[slot] = scan.published_row_count;
    if (scan.cached_block)
        scan.cached_block->row_count = scan.published_row_count;
    return ok;
}

static bool record_row_count(void *context, size_t slot, struct error *)
{
    struct hash_prefilter *prefilter = context;
    *LIST_ADD(prefilter->ordinals) = prefilter->row_counts[slot];
    return true;
}

/* Replaces each block's row count in `ordinals` with the number of preceding rows in its file. */
static void compute_prefix_sums(uint64_t *ordinals, const struct block_scan *scan)
{
    uint64_t preceding_rows = 0;
    for (size_t i = 0; i < scan->blocks.count; i++) {
        if (i && scan->blocks.items[i].file != scan->blocks.items[i - 1].file)
            preceding_rows = 0;
        uint64_t row_count = ordinals[i];
        ordinals[i] = preceding_rows;
        preceding_rows += row_count;
    }
}

static void set_candidate_bit(struct duplicate_candidates *candidates, uint32_t global_line)
{
    __atomic_fetch_or(&candidates->bitmap[global_line / WORD_BITS],
                      bitset_make_single_bit(global_line % WORD_BITS), __ATOMIC_RELAXED);
}

static void set_repeated_hash_bits(void *context, size_t worker, struct str bytes)
{
    struct hash_prefilter *prefilter = context;
    struct hash_set *seen = &prefilter->seen[worker];
    const struct prefilter_entry *entries = (const void *)bytes.ptr;
    dict_clear(&seen->hashes);
    seen->first_lines.count = 0;
    for (size_t i = 0; i < bytes.len / sizeof *entries; i++) {
        size_t index = dict_add_hashed_key(&seen->hashes, STR(""), entries[i].hash);
        if (index == seen->first_lines.count) {
            *LIST_ADD(seen->first_lines) = entries[i].global_line;
            continue;
        }
        set_candidate_bit(prefilter->candidates, seen->first_lines.items[index]);
        set_candidate_bit(prefilter->candidates, entries[i].global_line);
    }
}

static bool is_published_block(void *context, const struct block *block)
{
    return block->file >= ((struct hash_prefilter *)context)->published->plan->job->input_count;
}

static bool may_cached_block_match(void *context, const struct block *block)
{
    const struct hash_prefilter *prefilter = context;
    if (block->number < prefilter->input_block_count)
        return false;
    const struct published_block *cached =
        &prefilter->cache->blocks.items[block->number - prefilter->input_block_count];
    LIST_EACH(hash, cached->key_hashes)
        if (may_match_input_key(prefilter, *hash))
            return true;
    return false;
}

/* Runs `task` on the blocks of the published sources, or on those that `prefilter->cache` does not
 * exclude. */
static bool scan_published_sources(struct hash_prefilter *prefilter, struct block_scan *scan,
                                   struct block_scan_task task, struct error *error)
{
    struct published_blocks *cache = prefilter->cache;
    task.stage = "Comparing with other deliveries";
    task.file_count = prefilter->published->plan->source_count;
    task.should_process = is_published_block;
    if (cache && cache->is_complete) {
        prefilter->input_block_count = scan->blocks.count;
        published_blocks_add_to_scan(cache, scan);
        LIST_EACH(cached, cache->blocks)
            *LIST_ADD(prefilter->ordinals) = cached->row_count;
        task.should_process = may_cached_block_match;
        task.ordered_stages[0] = nullptr;
    }
    bool ok = block_scan_run(scan, &task, error);
    if (cache && ok)
        cache->is_complete = true;
    else if (cache && !cache->is_complete)
        published_blocks_free(cache);
    return ok;
}

static void init_filters(struct hash_prefilter *prefilter, size_t thread_count)
{
    const struct plan *plan = prefilter->published->plan;
    uint64_t bytes = 0;
    for (size_t i = 0; i < plan->job->input_count; i++)
        bytes += plan->sources[i].size;
    prefilter->filter_word_count = 1;
    while (prefilter->filter_word_count < FILTER_WORDS_MAX &&
           prefilter->filter_word_count < bytes / BYTES_PER_FILTER_WORD)
        prefilter->filter_word_count *= 2;
    for (size_t i = 0; i < thread_count; i++)
        prefilter->filters[i] = mem_calloc(prefilter->filter_word_count, sizeof(uint64_t));
}

static bool scan_sources(struct hash_prefilter *prefilter, struct block_scan *scan,
                         struct error *error)
{
    const struct plan *plan = prefilter->published->plan;
    struct block_scan_task task = {.stage = "Finding duplicates",
                                   .file_count = plan->job->input_count,
                                   .context = prefilter,
                                   .process = scan_block,
                                   .ordered_stages = {record_row_count}};
    if (plan->source_count == task.file_count)
        return block_scan_run(scan, &task, error);
    init_filters(prefilter, scan->thread_count);
    if (!block_scan_run(scan, &task, error))
        return false;
    for (size_t i = 1; i < scan->thread_count; i++)
        for (size_t word = 0; word < prefilter->filter_word_count; word++)
            prefilter->filters[0][word] |= prefilter->filters[i][word];
    return scan_published_sources(prefilter, scan, task, error);
}

bool hash_prefilter_find_candidates(const struct published_rows *published, struct block_scan *scan,
                                    struct cleaner **cleaners,
                                    struct prefilter_key_provider provider,
                                    struct duplicate_candidates *candidates, struct error *error)
{
    const struct plan *plan = published->plan;
    struct hash_prefilter prefilter = {.published = published,
                                       .cleaners = cleaners,
                                       .candidates = candidates,
                                       .cache = scan->published_blocks};
    hash_partitions_init(&prefilter.partitions, plan->job, scan->thread_count);
    for (size_t i = 0; i < scan->thread_count; i++)
        prefilter.batches[i] = mem_calloc_cache_aligned(1, sizeof(struct record_batch));
    bool ok = scan_sources(&prefilter, scan, error) &&
              provider.add_keys(provider.context, &prefilter, error);
    *candidates = (struct duplicate_candidates){.ordinals = prefilter.ordinals.items};
    if (ok) {
        compute_prefix_sums(candidates->ordinals, scan);
        candidates->bitmap =
            mem_calloc(scan->bases[plan->source_count] / WORD_BITS + 1, sizeof *candidates->bitmap);
        ok =
            hash_partitions_drain(&prefilter.partitions, set_repeated_hash_bits, &prefilter, error);
    }
    hash_partitions_free(&prefilter.partitions);
    for (size_t i = 0; i < scan->thread_count; i++) {
        dict_free(&prefilter.seen[i].hashes);
        free(prefilter.seen[i].first_lines.items);
        free(prefilter.filters[i]);
        free(prefilter.batches[i]->cells.items);
        free(prefilter.batches[i]);
    }
    return ok;
}

void duplicate_candidates_free(struct duplicate_candidates *candidates)
{
    free(candidates->bitmap);
    free(candidates->ordinals);
}
