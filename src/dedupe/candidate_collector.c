#include "dedupe/candidate_collector.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/sort.h"
#include "dedupe/hash_prefilter.h"
#include "dedupe/reread.h"
#include "engine/checks/holds.h"

struct collection_context {
    const struct plan *plan;
    const struct published_rows *published;
    const struct applied_answers *answers;
    struct cleaner **cleaners;
    struct pass_stats *stats;
    struct hash_partitions *partitions;
    /* keys of rows that a reviewer dropped from another delivery */
    struct dict excluded_keys;
    struct dict revoked_rows; /* (source, ordinal) of each of the deliveries' `revoked_rows` */
    struct duplicate_candidates candidates;
    atomic_bool *has_keyless_row; /* indexed by source; element 0 stands for all inputs */
};

/* The key of a row with an empty key cell. No other key starts with `marker`, because it is not
 * valid UTF-8. */
struct substitute_key {
    uint64_t marker;
    uint64_t row_hash;
};

static struct str set_substitute_key(struct substitute_key *key, uint64_t row_hash)
{
    *key = (struct substitute_key){UINT64_MAX, row_hash};
    return STR_BYTES(*key);
}

/* Returns the key of `row`, which `rereader` has read. The result may point to `substitute`. */
static struct str get_reread_key(const struct collection_context *collector,
                                 const struct rereader *rereader, const struct row *row,
                                 struct substitute_key *substitute)
{
    return row->has_key ? row->key
                        : set_substitute_key(substitute, published_rows_hash_shared_columns(
                                                             collector->published,
                                                             rereader_get_schema(rereader), row));
}

static bool add_prefilter_key(struct hash_prefilter *prefilter, const struct row *row,
                              bool *may_match, struct error *error)
{
    return hash_prefilter_add_key(prefilter, row->has_key ? row->key : PREFILTER_EMPTY_KEY,
                                  may_match, error);
}

static uint32_t find_next_candidate_line(const struct collection_context *collector,
                                         const struct block *block, uint32_t line)
{
    return (uint32_t)bitset_find_next(collector->candidates.bitmap, block->base + line,
                                      block->base + block->end.line) -
           block->base;
}

static bool has_candidates(void *context, const struct block *block)
{
    return find_next_candidate_line(context, block, block->start.line) < block->end.line;
}

/* Adds `candidate` with `key`. `row` is required only for an eligible candidate. */
static bool add_candidate_with_row(struct collection_context *collector, size_t worker,
                                   struct duplicate_candidate *candidate, struct str key,
                                   const struct row *row, struct error *error)
{
    struct buf *partition =
        partition_writer_get_buffer(collector->partitions->writers[worker], str_hash(key), error);
    if (!partition)
        return false;
    duplicate_candidate_write(partition, candidate, key);
    duplicate_candidate_write_payload(partition, collector->plan, candidate, row);
    return true;
}

static bool add_candidate(struct collection_context *collector, size_t worker,
                          struct duplicate_candidate *candidate, struct str key,
                          struct error *error)
{
    bool is_revoked = candidate->state == CANDIDATE_PUBLISHED &&
                      dict_find_key(&collector->revoked_rows,
                                    STR_BYTES(candidate->sort_key.location)) != DICT_ABSENT;
    return is_revoked || add_candidate_with_row(collector, worker, candidate, key, nullptr, error);
}

static bool add_row_candidate(struct collection_context *collector, size_t worker,
                              struct error *error)
{
    const struct plan *plan = collector->plan;
    const struct cleaner *cleaner = collector->cleaners[worker];
    const struct row *row = &cleaner->row;
    /* Dropping a row that was already a duplicate does not affect the keeper. */
    bool is_dropped_by_reviewer =
        cleaner->dropped_by && cleaner->dropped_by->reason != REASON_DUPLICATE;
    if (!row->has_key && (!row->has_values || (row->fate != FATE_CLEAN && !is_dropped_by_reviewer)))
        return true;
    if (row->fate == FATE_DROPPED && !is_dropped_by_reviewer)
        return add_candidate(collector, worker,
                             &(struct duplicate_candidate){.state = CANDIDATE_IGNORED}, row->key,
                             error);
    struct duplicate_candidate candidate = duplicate_candidate_make(plan, row);
    candidate.shared_hash = published_rows_hash_row(collector->published, row);
    candidate.flags = (uint8_t)applied_answers_get_flags(collector->answers, row->location);
    if (is_dropped_by_reviewer || candidate.flags & CANDIDATE_SUPERSEDED)
        candidate.state = CANDIDATE_DROPPED;
    struct substitute_key substitute;
    struct str key = row->key;
    if (!row->has_key) {
        candidate.is_keyless = true;
        collector->has_keyless_row[0] = true;
        key = set_substitute_key(&substitute, plan->job->delivered_count
                                                  ? candidate.shared_hash
                                                  : keeper_hash_identity(&plan->schema, row));
    }
    if (dict_find_key(&collector->excluded_keys, key) != DICT_ABSENT &&
        !published_rows_find_location_in_superseded_run(plan->job, row->location,
                                                        &candidate.was_published, error))
        return false;
    return add_candidate_with_row(collector, worker, &candidate, key, row, error);
}

static bool add_input_candidates(struct collection_context *collector, size_t worker,
                                 const struct block *block, struct record_reader *reader,
                                 struct error *error)
{
    for (uint32_t line = find_next_candidate_line(collector, block, block->start.line);
         line < block->end.line; line = find_next_candidate_line(collector, block, line + 1))
        if (!record_reader_jump_to_line(reader, line, error) ||
            !cleaner_process_next_record(collector->cleaners[worker], block->file, reader, nullptr,
                                         error) ||
            !add_row_candidate(collector, worker, error))
            return false;
    return true;
}

static bool add_published_candidates(struct collection_context *collector, size_t worker,
                                     const struct block *block, struct record_reader *reader,
                                     struct error *error)
{
    uint32_t ordinal = (uint32_t)collector->candidates.ordinals[block->number];
    uint32_t line = find_next_candidate_line(collector, block, block->start.line);
    struct record record;
    for (; line < block->end.line; ordinal += record.start.line > 1) {
        if (!block_scan_read_record(reader, &record, error))
            return false;
        if (record.start.line != line)
            continue;
        struct duplicate_candidate candidate = {
            .sort_key = {.location = {block->file, ordinal}},
            .shared_hash = published_rows_hash_record(collector->published, block->file, &record),
            .state = CANDIDATE_PUBLISHED,
        };
        struct str key = published_rows_get_key(collector->published, block->file, &record,
                                                collector->cleaners[worker]);
        struct substitute_key substitute;
        if (!key.len) {
            candidate.is_keyless = true;
            collector->has_keyless_row[block->file] = true;
            /* Otherwise the cells may be outdated, and add_reread_keyless_candidates adds the row.
             */
            if (!job_get_earlier_delivery(collector->plan->job, block->file)->rules_changed)
                key = set_substitute_key(&substitute, candidate.shared_hash);
        }
        if (key.len && !add_candidate(collector, worker, &candidate, key, error))
            return false;
        line = find_next_candidate_line(collector, block, line + 1);
    }
    return true;
}

static bool add_block_candidates(void *context, size_t worker, size_t, const struct block *block,
                                 struct record_reader *reader, struct error *error)
{
    struct collection_context *collector = context;
    if (block->file < collector->plan->job->input_count)
        return add_input_candidates(collector, worker, block, reader, error);
    return add_published_candidates(collector, worker, block, reader, error);
}

/* Reads the row at `input_location` from `rereader`, and adds the row as `candidate` if `prefilter`
 * may contain the row's key. If `prefilter` is null, adds only a row without a key. */
static bool add_reread_candidate(struct collection_context *collector,
                                 struct hash_prefilter *prefilter, struct rereader *rereader,
                                 struct row_location input_location,
                                 struct duplicate_candidate candidate, struct error *error)
{
    const struct row *row = nullptr;
    bool may_match = false;
    if (!rereader_read_row(rereader, input_location, &row, error) ||
        (row && prefilter && !add_prefilter_key(prefilter, row, &may_match, error)))
        return false;
    if (!row || (prefilter ? !may_match : row->has_key))
        return true;
    struct substitute_key substitute;
    struct str key = get_reread_key(collector, rereader, row, &substitute);
    candidate.is_keyless = !row->has_key;
    if (candidate.state != CANDIDATE_PUBLISHED)
        dict_add_key(&collector->excluded_keys, key);
    candidate.shared_hash =
        published_rows_hash_reread_row(collector->published, rereader_get_schema(rereader), row);
    return add_candidate(collector, 0, &candidate, key, error);
}

/* Adds the published rows of source `file` as candidates, with keys recomputed under the current
 * rules. If `prefilter` is null, adds only the rows without a key. */
static bool add_rekeyed_candidates(struct collection_context *collector,
                                   struct hash_prefilter *prefilter, uint32_t file,
                                   struct error *error)
{
    const struct job *job = collector->plan->job;
    const struct earlier_delivery *earlier = job_get_earlier_delivery(job, file);
    struct rereader *rereader = nullptr;
    bool ok = rereader_open_with_current_rules(job, earlier, earlier->job, &rereader, error);
    if (ok && !rereader)
        holds_add_key_change(collector->stats,
                             job->rules->outputs.items[job->rules->dedupe.key[0]].name);
    for (uint32_t i = 0; ok && rereader && i < earlier->clean_row_count; i++) {
        struct row_location location;
        struct duplicate_candidate candidate = {.sort_key.location = {file, i},
                                                .state = CANDIDATE_PUBLISHED};
        ok = earlier->locate(earlier->context, i, &location, error) &&
             progress_report(&job->progress, "Comparing with other deliveries",
                             (double)i / (double)earlier->clean_row_count, error) &&
             add_reread_candidate(collector, prefilter, rereader, location, candidate, error);
    }
    rereader_close(rereader);
    return ok;
}

/* Adds the rows that a reviewer dropped from source `file` as candidates. The rows are read from
 * `inputs_job` under the current rules, or under `inputs_job->rules` if the inputs are incompatible
 * with the current rules. */
static bool add_dropped_candidates(struct collection_context *collector,
                                   struct hash_prefilter *prefilter, uint32_t file,
                                   const struct job *inputs_job, struct error *error)
{
    const struct job *job = collector->plan->job;
    const struct earlier_delivery *earlier = job_get_earlier_delivery(job, file);
    struct rereader *rereader = nullptr;
    bool ok = rereader_open_with_current_rules(job, earlier, inputs_job, &rereader, error) &&
              (rereader || rereader_open(&rereader, job, inputs_job, inputs_job->rules, error));
    for (uint32_t i = 0; ok && rereader && i < earlier->drop_count; i++) {
        const struct row_decision *drop = &earlier->drops[i];
        struct duplicate_candidate candidate = {.sort_key.location = {file, i},
                                                .state = drop->reason == REASON_DUPLICATE
                                                             ? CANDIDATE_EXCLUDED_DUPLICATE
                                                             : CANDIDATE_EXCLUDED};
        if (drop->action == ROW_REPLACE)
            candidate.flags = CANDIDATE_SUPERSEDED;
        /* The keeper of a "same" group is published, and a row can be in several groups. */
        bool is_skipped = drop->action == ROW_SAME && i + 1 < earlier->drop_count &&
                          row_location_equal(drop[1].location, drop->location);
        ok = (drop->action != ROW_SAME ||
              published_rows_find_location(earlier, drop->location, &is_skipped, error)) &&
             (is_skipped || add_reread_candidate(collector, prefilter, rereader, drop->location,
                                                 candidate, error));
    }
    rereader_close(rereader);
    return ok;
}

static bool has_fix(const struct job *job)
{
    for (size_t i = 0; i < job->decision_count; i++)
        if (job->decisions[i].action == ROW_FIX)
            return true;
    return false;
}

static uint64_t get_decision_sort_key(const void *context, uint32_t index)
{
    return row_location_get_sort_key(((const struct row_decision *)context)[index].location);
}

/* Adds a candidate with the original key, read from `undecided_job`, for each published row of
 * source `file` whose key a reviewer fixed. A redelivered copy of such a row has the original
 * key. */
static bool add_pre_fix_candidates(struct collection_context *collector,
                                   struct hash_prefilter *prefilter, uint32_t file,
                                   const struct job *undecided_job, struct error *error)
{
    const struct job *job = collector->plan->job;
    const struct earlier_delivery *earlier = job_get_earlier_delivery(job, file);
    const struct row_decision *decisions = earlier->job->decisions;
    struct rereader *fixed_reader = nullptr;
    struct rereader *unfixed_reader = nullptr;
    uint32_t *order = sort_new_index_array(earlier->job->decision_count);
    sort_by_key(order, earlier->job->decision_count, get_decision_sort_key, decisions);
    bool ok = rereader_open_with_current_rules(job, earlier, earlier->job, &fixed_reader, error) &&
              rereader_open_with_current_rules(job, earlier, undecided_job, &unfixed_reader, error);
    struct row_location location = {};
    for (size_t i = 0; ok && fixed_reader && unfixed_reader && i < earlier->job->decision_count;
         i++) {
        if (decisions[order[i]].action != ROW_FIX ||
            row_location_equal(decisions[order[i]].location, location))
            continue;
        location = decisions[order[i]].location;
        const struct row *fixed = nullptr;
        const struct row *unfixed = nullptr;
        ok = rereader_read_row(fixed_reader, location, &fixed, error) &&
             rereader_read_row(unfixed_reader, location, &unfixed, error);
        if (!ok || !unfixed)
            continue;
        struct substitute_key substitutes[2];
        struct str key = get_reread_key(collector, unfixed_reader, unfixed, &substitutes[0]);
        if (fixed &&
            str_equal(get_reread_key(collector, fixed_reader, fixed, &substitutes[1]), key))
            continue;
        bool is_published = false;
        bool may_match = false;
        uint64_t ordinal = 0;
        ok = published_rows_find_ordinal(earlier, location, &is_published, &ordinal, error) &&
             (!is_published || add_prefilter_key(prefilter, unfixed, &may_match, error));
        struct duplicate_candidate candidate = {
            .sort_key.location = {file, (uint32_t)ordinal},
            .state = CANDIDATE_PUBLISHED,
            .is_before_fix = job->rules->dedupe.scope != DEDUPE_BETWEEN_FILES && unfixed->has_key,
            .is_keyless = !unfixed->has_key,
            .shared_hash = published_rows_hash_reread_row(
                collector->published, rereader_get_schema(unfixed_reader), unfixed)};
        ok = ok && (!may_match || add_candidate(collector, 0, &candidate, key, error));
    }
    rereader_close(fixed_reader);
    rereader_close(unfixed_reader);
    free(order);
    return ok;
}

/* Rereads the rows of other deliveries that are missing from clean.csv or have outdated keys, and
 * adds the rows to `prefilter` and to the candidates. A row that was fixed and then dropped is
 * added twice: with and without the fix. */
static bool add_reread_candidates(void *context, struct hash_prefilter *prefilter,
                                  struct error *error)
{
    struct collection_context *collector = context;
    const struct plan *plan = collector->plan;
    for (uint32_t file = (uint32_t)plan->job->input_count; file < plan->source_count; file++) {
        const struct earlier_delivery *earlier = job_get_earlier_delivery(plan->job, file);
        struct job undecided_job = *earlier->job;
        undecided_job.decision_count = 0;
        if (earlier->key_changed && earlier->clean_row_count &&
            !add_rekeyed_candidates(collector, prefilter, file, error))
            return false;
        if (earlier->clean_row_count && has_fix(earlier->job) &&
            !add_pre_fix_candidates(collector, prefilter, file, &undecided_job, error))
            return false;
        if (earlier->drop_count &&
            (!add_dropped_candidates(collector, prefilter, file, &undecided_job, error) ||
             (has_fix(earlier->job) &&
              !add_dropped_candidates(collector, prefilter, file, earlier->job, error))))
            return false;
    }
    return true;
}

/* Adds the published rows without a key of each delivery whose rules have changed, unless the
 * inputs have no such row. add_rekeyed_candidates has added those of a changed key. */
static bool add_reread_keyless_candidates(struct collection_context *collector, struct error *error)
{
    const struct job *job = collector->plan->job;
    bool ok = true;
    for (uint32_t file = (uint32_t)job->input_count; ok && file < collector->plan->source_count;
         file++) {
        const struct earlier_delivery *earlier = job_get_earlier_delivery(job, file);
        if (!collector->has_keyless_row[0] || !collector->has_keyless_row[file] ||
            !earlier->rules_changed || earlier->key_changed)
            continue;
        ok = add_rekeyed_candidates(collector, nullptr, file, error);
    }
    return ok;
}

static bool find_revoked_rows(struct collection_context *collector, struct error *error)
{
    const struct plan *plan = collector->plan;
    for (uint32_t file = (uint32_t)plan->job->input_count; file < plan->source_count; file++) {
        const struct earlier_delivery *earlier = job_get_earlier_delivery(plan->job, file);
        for (size_t i = 0; i < earlier->revoked_count; i++) {
            bool is_published = false;
            uint64_t ordinal = 0;
            if (!published_rows_find_ordinal(earlier, earlier->revoked_rows[i], &is_published,
                                             &ordinal, error))
                return false;
            struct row_location location = {file, (uint32_t)ordinal};
            if (is_published)
                dict_add_key(&collector->revoked_rows, STR_BYTES(location));
        }
    }
    return true;
}

bool candidate_collector_run(const struct published_rows *published,
                             const struct applied_answers *answers, struct block_scan *scan,
                             struct cleaner **cleaners, struct pass_stats *stats,
                             struct hash_partitions *partitions, struct error *error)
{
    struct collection_context collector = {
        .plan = published->plan,
        .published = published,
        .answers = answers,
        .cleaners = cleaners,
        .stats = stats,
        .partitions = partitions,
        .has_keyless_row = mem_calloc(published->plan->source_count, sizeof(atomic_bool))};
    const struct block_scan_task task = {.stage = "Comparing duplicates",
                                         .file_count = collector.plan->source_count,
                                         .context = &collector,
                                         .should_process = has_candidates,
                                         .process = add_block_candidates};
    bool ok = find_revoked_rows(&collector, error) &&
              hash_prefilter_find_candidates(
                  published, scan, cleaners,
                  (struct prefilter_key_provider){add_reread_candidates, &collector},
                  &collector.candidates, error) &&
              block_scan_run(scan, &task, error) &&
              add_reread_keyless_candidates(&collector, error);
    free(collector.has_keyless_row);
    dict_free(&collector.excluded_keys);
    dict_free(&collector.revoked_rows);
    duplicate_candidates_free(&collector.candidates);
    return ok;
}
