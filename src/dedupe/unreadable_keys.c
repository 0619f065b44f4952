#include "dedupe/unreadable_keys.h"

#include "dedupe/published_rows.h"

enum {
    MASK_BITS = 64
};

struct match_scan {
    const struct unreadable_keys *keys;
    struct published_rows published;
    bool *is_matched;                           /* indexed by source */
    uint32_t matched_files[PIPELINE_SLOTS_MAX]; /* by slot; 0 if the block has no match */
    struct str *outputs[PIPELINE_THREADS_MAX];  /* the cells of one published row */
};

static size_t get_key_output(const struct plan *plan, size_t key_index)
{
    return plan->outputs[plan->rules->dedupe.key[key_index]];
}

/* Returns true if `output` is read from a cell of the file, and is not a key cell in `key_mask`. */
static bool is_compared_output(const struct plan *plan, size_t output, uint64_t key_mask)
{
    const struct output_column *column = &plan->schema.outputs[output];
    BITS_EACH(key_index, key_mask)
        if (get_key_output(plan, key_index) == output)
            return false;
    return column->kind == OUTPUT_VALUE && !plan->schema.fields[column->owner].column->source;
}

/* Returns a hash of the compared `outputs`, or 0 if all of them are empty. */
static uint64_t hash_compared_outputs(const struct plan *plan, const struct str *outputs,
                                      uint64_t key_mask)
{
    uint64_t hash = key_mask;
    bool has_text = false;
    for (size_t i = 0; i < plan->schema.output_count; i++) {
        if (!is_compared_output(plan, i, key_mask))
            continue;
        hash = str_hash_with_seed(hash, outputs[i]);
        has_text |= outputs[i].len > 0;
    }
    return has_text ? hash : 0;
}

struct str unreadable_keys_strip_cell(struct cell cell)
{
    struct str text = str_strip(cell_get_text(cell));
    /* The cells of a record with an unmatched quote still include their quote characters. */
    text = str_slice(text, str_starts_with(text, STR("\"")), text.len);
    text.len -= str_ends_with(text, STR("\""));
    return text;
}

static void add_cell_hashes(struct unreadable_keys *keys, const struct record *record)
{
    for (size_t i = 0; i < record->count; i++) {
        struct str text = unreadable_keys_strip_cell(record->cells[i]);
        uint64_t hash = str_hash(text);
        if (text.len)
            dict_add_key(&keys->cell_hashes, STR_BYTES(hash));
    }
}

void unreadable_keys_add_row(struct unreadable_keys *keys, const struct cleaner *cleaner)
{
    const struct plan *plan = cleaner->plan;
    const struct row *row = &cleaner->row;
    if (!row->is_data)
        return;
    if (!row->has_values) {
        add_cell_hashes(keys, row->record);
        return;
    }
    uint64_t key_mask = 0;
    for (size_t i = 0; i < plan->rules->dedupe.key_count && i < MASK_BITS; i++) {
        size_t output = get_key_output(plan, i);
        if (row->has_key ? cleaner_has_failed_output(cleaner, output) : !row->outputs[output].len)
            key_mask |= bitset_make_single_bit(i);
    }
    uint64_t hash = key_mask ? hash_compared_outputs(plan, row->outputs, key_mask) : 0;
    if (hash) {
        dict_add_key(&keys->key_masks, STR_BYTES(key_mask));
        dict_add_key(&keys->row_hashes, STR_BYTES(hash));
    }
}

static void add_dict_keys(struct dict *target, const struct dict *source)
{
    for (size_t i = 0; i < source->keys.count; i++)
        dict_add_key(target, source->keys.items[i]);
}

void unreadable_keys_merge(struct unreadable_keys *keys, const struct unreadable_keys *other)
{
    add_dict_keys(&keys->row_hashes, &other->row_hashes);
    add_dict_keys(&keys->key_masks, &other->key_masks);
    add_dict_keys(&keys->cell_hashes, &other->cell_hashes);
}

/* Returns true if the published row with the cells `outputs` matches a row of `keys`. A date or
 * number key cell need not be in `keys->cell_hashes`, because unsplit rows are not normalized. */
static bool matches_published_row(const struct unreadable_keys *keys, const struct plan *plan,
                                  const struct str *outputs)
{
    for (size_t i = 0; i < keys->key_masks.keys.count; i++) {
        uint64_t key_mask;
        memcpy(&key_mask, keys->key_masks.keys.items[i].ptr, sizeof key_mask);
        uint64_t hash = hash_compared_outputs(plan, outputs, key_mask);
        if (dict_find_key(&keys->row_hashes, STR_BYTES(hash)) != DICT_ABSENT)
            return true;
    }
    bool has_match = false;
    for (size_t i = 0; i < plan->rules->dedupe.key_count; i++) {
        size_t output = get_key_output(plan, i);
        enum value_type type = plan->schema.outputs[output].type;
        uint64_t hash = str_hash(outputs[output]);
        if (dict_find_key(&keys->cell_hashes, STR_BYTES(hash)) != DICT_ABSENT)
            has_match = true;
        else if (!type_is_number(type) && !type_is_date(type))
            return false;
    }
    return has_match;
}

static bool is_unmatched_published_block(void *context, const struct block *block)
{
    const struct match_scan *scan = context;
    const struct job *job = scan->published.plan->job;
    return block->file >= job->input_count && scan->published.files[block->file].positions &&
           !job->matched_deliveries[job_get_earlier_delivery(job, block->file)->delivery];
}

static bool scan_published_block(void *context, size_t worker, size_t slot,
                                 const struct block *block, struct record_reader *reader,
                                 struct error *error)
{
    struct match_scan *scan = context;
    const struct plan *plan = scan->published.plan;
    const size_t *positions = scan->published.files[block->file].positions;
    struct str *outputs = scan->outputs[worker];
    scan->matched_files[slot] = 0;
    while (!scan->matched_files[slot] && block_has_more_records(block, reader)) {
        struct record record;
        if (!block_scan_read_record(reader, &record, error))
            return false;
        for (size_t i = 0; i < plan->schema.output_count; i++)
            outputs[i] =
                positions[i] < record.count ? cell_get_text(record.cells[positions[i]]) : STR("");
        if (record.start.line > 1 && matches_published_row(scan->keys, plan, outputs))
            scan->matched_files[slot] = block->file;
    }
    return true;
}

static bool record_block_match(void *context, size_t slot, struct error *)
{
    struct match_scan *scan = context;
    scan->is_matched[scan->matched_files[slot]] = true;
    return true;
}

bool unreadable_keys_match_deliveries(const struct unreadable_keys *keys, const struct plan *plan,
                                      struct block_scan *scan, struct error *error)
{
    if (!keys->row_hashes.keys.count && !keys->cell_hashes.keys.count)
        return true;
    const struct job *job = plan->job;
    struct match_scan match = {.keys = keys};
    struct arena *arena = &match.published.arena;
    published_rows_init(&match.published, plan, nullptr);
    match.is_matched = arena_calloc(arena, plan->source_count, sizeof *match.is_matched);
    for (size_t i = 0; i < scan->thread_count; i++)
        match.outputs[i] = arena_calloc(arena, plan->schema.output_count, sizeof(struct str));
    const struct block_scan_task task = {.stage = "Comparing with other deliveries",
                                         .file_count = plan->source_count,
                                         .context = &match,
                                         .should_process = is_unmatched_published_block,
                                         .process = scan_published_block,
                                         .ordered_stages = {record_block_match}};
    bool ok = block_scan_run(scan, &task, error);
    for (size_t i = job->input_count; i < plan->source_count; i++)
        job->matched_deliveries[job_get_earlier_delivery(job, i)->delivery] |= match.is_matched[i];
    published_rows_free(&match.published);
    return ok;
}

void unreadable_keys_free(struct unreadable_keys *keys)
{
    dict_free(&keys->row_hashes);
    dict_free(&keys->key_masks);
    dict_free(&keys->cell_hashes);
}
