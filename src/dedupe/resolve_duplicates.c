#include "dedupe/resolve_duplicates.h"

#include <stdlib.h>

enum entry_rank {
    RANK_PUBLISHED,
    RANK_EXCLUDED,
    RANK_INPUT,
    RANK_IGNORED,
};

struct resolver_entry {
    struct duplicate_candidate candidate;
    size_t key_index;
    const char *cells; /* for dedupe.merge */
    bool is_resolved;
    bool lost_to_keeper;
    enum entry_rank rank; /* only for split_keys_by_occurrence */
};

/* The candidates that determine the results for one key. A pointer is null if there is no such
 * row. */
struct key_state {
    const struct duplicate_candidate *published; /* the first published row */
    const struct duplicate_candidate *keeper;
    /* the first row that conflicts with the keeper */
    const struct duplicate_candidate *first_conflict;
    const struct duplicate_candidate *superseded; /* the first row with CANDIDATE_SUPERSEDED */
    bool has_decided_keeper;                      /* see is_kept_by_decision */
    bool is_in_inputs;
};

void duplicate_resolver_free(struct duplicate_resolver *resolver)
{
    free(resolver->results.items);
    cell_fill_list_free(&resolver->fills);
    free(resolver->entries.items);
    free(resolver->keys.items);
    free(resolver->identical_rows.items);
    dict_free(&resolver->matched_sources);
    dict_free(&resolver->key_indexes);
    dict_free(&resolver->identical_row_indexes);
}

static void read_candidates(struct duplicate_resolver *resolver, struct str bytes)
{
    resolver->entries.count = resolver->keys.count = resolver->identical_rows.count = 0;
    dict_clear(&resolver->key_indexes);
    dict_clear(&resolver->identical_row_indexes);
    for (const char *cursor = bytes.ptr; cursor < bytes.ptr + bytes.len;) {
        struct resolver_entry *entry = LIST_ADD(resolver->entries);
        struct str key =
            duplicate_candidate_read(&cursor, resolver->dedupe, &entry->candidate, &entry->cells);
        entry->is_resolved = entry->lost_to_keeper = false;
        entry->key_index = dict_add_key(&resolver->key_indexes, key);
        if (entry->key_index == resolver->keys.count)
            *LIST_ADD(resolver->keys) = (struct key_state){};
    }
}

/* Orders the entries `left` and `right` by key, then published before excluded before input rows,
 * then by location. */
static int compare_entries(const void *left, const void *right)
{
    const struct resolver_entry *a = left;
    const struct resolver_entry *b = right;
    if (a->key_index != b->key_index)
        return a->key_index < b->key_index ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    uint64_t a_location = row_location_get_sort_key(a->candidate.sort_key.location);
    uint64_t b_location = row_location_get_sort_key(b->candidate.sort_key.location);
    return (a_location > b_location) - (a_location < b_location);
}

static bool is_matched_by_occurrence(const struct duplicate_resolver *resolver,
                                     const struct resolver_entry *entry)
{
    return resolver->dedupe->scope == DEDUPE_BETWEEN_FILES || entry->candidate.is_keyless;
}

/* Assigns a separate `key_index` to each pair of key and occurrence number within a file, for the
 * entries of `resolver` that are matched by occurrence. The rows of all other deliveries are
 * numbered as one file, because those rows are already deduplicated. */
static void split_keys_by_occurrence(struct duplicate_resolver *resolver)
{
    struct resolver_entry *entries = resolver->entries.items;
    for (size_t i = 0; i < resolver->entries.count; i++) {
        enum candidate_state state = entries[i].candidate.state;
        entries[i].rank = state == CANDIDATE_PUBLISHED              ? RANK_PUBLISHED
                          : candidate_is_from_other_delivery(state) ? RANK_EXCLUDED
                          : state == CANDIDATE_IGNORED              ? RANK_IGNORED
                                                                    : RANK_INPUT;
    }
    if (resolver->entries.count)
        qsort(entries, resolver->entries.count, sizeof *entries, compare_entries);
    struct resolver_entry previous = {.key_index = NONE};
    size_t first_key = 0;
    size_t key = 0;
    resolver->keys.count = 0;
    for (struct resolver_entry *entry = entries; entry < entries + resolver->entries.count;
         entry++) {
        bool starts_file =
            entry->rank >= RANK_INPUT &&
            (entry->rank != previous.rank ||
             entry->candidate.sort_key.location.file != previous.candidate.sort_key.location.file);
        if (entry->key_index != previous.key_index)
            key = first_key = resolver->keys.count;
        else
            key = starts_file || !is_matched_by_occurrence(resolver, entry) ? first_key : key + 1;
        if (key == resolver->keys.count)
            *LIST_ADD(resolver->keys) = (struct key_state){};
        previous = *entry;
        entry->key_index = key;
    }
}

static bool is_earlier_candidate(const struct duplicate_candidate *candidate,
                                 const struct duplicate_candidate *earliest)
{
    return !earliest ||
           row_location_is_before(candidate->sort_key.location, earliest->sort_key.location);
}

/* Lookup key for the published or dropped row that is identical to a given row. */
struct identical_row_key {
    uint64_t key_index;
    uint64_t state;
    uint64_t row_hash;
};

static struct identical_row_key make_identical_row_key(const struct resolver_entry *entry,
                                                       enum candidate_state state)
{
    const struct duplicate_candidate *candidate = &entry->candidate;
    return (struct identical_row_key){
        entry->key_index, state,
        candidate_is_from_other_delivery(state) ? candidate->shared_hash : candidate->row_hash};
}

static void index_identical_row(struct duplicate_resolver *resolver, size_t index)
{
    const struct resolver_entry *entry = &resolver->entries.items[index];
    struct identical_row_key key = make_identical_row_key(entry, entry->candidate.state);
    size_t slot = dict_add_key(&resolver->identical_row_indexes, STR_BYTES(key));
    if (slot == resolver->identical_rows.count)
        *LIST_ADD(resolver->identical_rows) = (uint32_t)index;
    else if (is_earlier_candidate(
                 &entry->candidate,
                 &resolver->entries.items[resolver->identical_rows.items[slot]].candidate))
        resolver->identical_rows.items[slot] = (uint32_t)index;
}

static const struct duplicate_candidate *
find_identical_row(const struct duplicate_resolver *resolver, const struct resolver_entry *entry,
                   enum candidate_state state)
{
    if (!resolver->identical_rows.count)
        return nullptr;
    struct identical_row_key key = make_identical_row_key(entry, state);
    size_t index = dict_find_key(&resolver->identical_row_indexes, STR_BYTES(key));
    /* A reread row is hashed over all its columns; see published_rows_hash_reread_row. */
    if (index == DICT_ABSENT && key.row_hash != entry->candidate.row_hash) {
        key.row_hash = entry->candidate.row_hash;
        index = dict_find_key(&resolver->identical_row_indexes, STR_BYTES(key));
    }
    return index == DICT_ABSENT
               ? nullptr
               : &resolver->entries.items[resolver->identical_rows.items[index]].candidate;
}

static void add_result(struct duplicate_resolver *resolver, struct resolver_entry *entry,
                       enum reason reason, const struct duplicate_candidate *other)
{
    *LIST_ADD(resolver->results) = (struct duplicate_result){
        entry->candidate.sort_key.location, other->sort_key.location,    reason, other->state,
        entry->candidate.row_hash,          entry->candidate.shared_hash};
    entry->is_resolved = true;
}

static void index_published_and_dropped_rows(struct duplicate_resolver *resolver)
{
    for (size_t i = 0; i < resolver->entries.count; i++) {
        const struct duplicate_candidate *candidate = &resolver->entries.items[i].candidate;
        struct key_state *key = &resolver->keys.items[resolver->entries.items[i].key_index];
        key->is_in_inputs |= !candidate_is_from_other_delivery(candidate->state);
        if (candidate_is_from_other_delivery(candidate->state) ||
            candidate->state == CANDIDATE_DROPPED)
            index_identical_row(resolver, i);
        if (candidate->state == CANDIDATE_PUBLISHED && !candidate->is_before_fix &&
            is_earlier_candidate(candidate, key->published))
            key->published = candidate;
    }
}

/* Returns true if a "distinct" decision keeps `candidate` in addition to the keeper of `key`. */
static bool is_distinct_candidate(const struct key_state *key,
                                  const struct duplicate_candidate *candidate)
{
    return candidate->state == CANDIDATE_ELIGIBLE && candidate->flags & CANDIDATE_DISTINCT &&
           (!key->published || candidate->flags & CANDIDATE_OVERRIDES_PUBLISHED);
}

static bool is_kept_by_decision(const struct duplicate_candidate *candidate)
{
    return candidate->state == CANDIDATE_ELIGIBLE &&
           (candidate->sort_key.preferred ||
            candidate->flags & (CANDIDATE_DISTINCT | CANDIDATE_GROUP_KEEPER));
}

static void index_decided_rows(struct duplicate_resolver *resolver)
{
    for (size_t i = 0; i < resolver->entries.count; i++) {
        const struct duplicate_candidate *candidate = &resolver->entries.items[i].candidate;
        struct key_state *key = &resolver->keys.items[resolver->entries.items[i].key_index];
        key->has_decided_keeper |= is_kept_by_decision(candidate);
        if (is_distinct_candidate(key, candidate))
            index_identical_row(resolver, i);
        if (candidate->flags & CANDIDATE_SUPERSEDED &&
            is_earlier_candidate(candidate, key->superseded))
            key->superseded = candidate;
    }
}

static void record_matched_sources(struct duplicate_resolver *resolver)
{
    for (size_t i = 0; i < resolver->entries.count; i++) {
        const struct resolver_entry *entry = &resolver->entries.items[i];
        uint32_t file = entry->candidate.sort_key.location.file;
        if (candidate_is_from_other_delivery(entry->candidate.state) &&
            resolver->keys.items[entry->key_index].is_in_inputs)
            dict_add_key(&resolver->matched_sources, STR_BYTES(file));
    }
}

/* Returns a row identical to `entry` that a reviewer dropped from this or another delivery, or
 * null. */
static const struct duplicate_candidate *
find_dropped_copy(const struct duplicate_resolver *resolver, const struct resolver_entry *entry)
{
    const struct duplicate_candidate *dropped =
        find_identical_row(resolver, entry, CANDIDATE_DROPPED);
    if (dropped && dropped->flags & CANDIDATE_SUPERSEDED && is_kept_by_decision(&entry->candidate))
        dropped = nullptr;
    if (dropped || entry->candidate.was_published)
        return dropped;
    dropped = find_identical_row(resolver, entry, CANDIDATE_EXCLUDED);
    if (dropped || !resolver->keys.items[entry->key_index].published)
        return dropped;
    return find_identical_row(resolver, entry, CANDIDATE_EXCLUDED_DUPLICATE);
}

static void update_keeper(const struct duplicate_resolver *resolver, struct key_state *key,
                          const struct duplicate_candidate *candidate)
{
    if (!key->keeper ||
        keeper_has_higher_rank(resolver->dedupe, &candidate->sort_key, &key->keeper->sort_key))
        key->keeper = candidate;
}

/* Returns the reason for which `key->superseded` rejects `candidate`, or REASON_NONE. */
static enum reason get_superseded_key_reason(const struct duplicate_resolver *resolver,
                                             const struct key_state *key,
                                             const struct duplicate_candidate *candidate)
{
    if (!key->superseded || key->has_decided_keeper)
        return REASON_NONE;
    if (candidate_is_from_other_delivery(key->superseded->state))
        return candidate->was_published ? REASON_NONE : REASON_DUPLICATE_CONFLICT;
    return resolver->dedupe->keep == KEEP_UNSTATED ? REASON_DUPLICATE_CONFLICT : REASON_DUPLICATE;
}

/* Rejects `entry` if it matches a published key or a dropped row. Otherwise stores `entry` as the
 * key's `keeper` if it ranks above the current `keeper`. */
static void rank_candidate(struct duplicate_resolver *resolver, struct resolver_entry *entry)
{
    struct key_state *key = &resolver->keys.items[entry->key_index];
    const struct duplicate_candidate *published =
        find_identical_row(resolver, entry, CANDIDATE_PUBLISHED);
    const struct duplicate_candidate *dropped = find_dropped_copy(resolver, entry);
    const struct keeper_sort_key *sort_key = &entry->candidate.sort_key;
    const struct duplicate_candidate *distinct =
        sort_key->preferred ? nullptr : find_identical_row(resolver, entry, CANDIDATE_ELIGIBLE);
    enum reason superseded_reason = get_superseded_key_reason(resolver, key, &entry->candidate);
    if (is_distinct_candidate(key, &entry->candidate) ||
        entry->candidate.flags & CANDIDATE_OVERRIDES_PUBLISHED) {
        update_keeper(resolver, key, &entry->candidate);
        return;
    }
    if (distinct) {
        add_result(resolver, entry, REASON_DUPLICATE, distinct);
    } else if (is_matched_by_occurrence(resolver, entry) && key->published) {
        /* Equal rows without an id may be distinct payments, so a decision is required. */
        if (!sort_key->preferred)
            add_result(resolver, entry, REASON_DUPLICATE, key->published);
        else if (!key->keeper)
            key->keeper = &entry->candidate;
    } else if (published)
        add_result(resolver, entry, REASON_ALREADY_DELIVERED, published);
    else if (dropped && (key->published || !sort_key->preferred))
        add_result(resolver, entry, REASON_DUPLICATE, dropped);
    else if (key->published)
        add_result(resolver, entry, REASON_DUPLICATE_CONFLICT, key->published);
    else if (superseded_reason)
        add_result(resolver, entry, superseded_reason, key->superseded);
    else
        update_keeper(resolver, key, &entry->candidate);
}

static bool has_keeper_conflict(const struct duplicate_resolver *resolver,
                                const struct duplicate_candidate *candidate,
                                const struct duplicate_candidate *keeper)
{
    return !resolver->ignores_conflicts &&
           keeper_has_conflict(resolver->dedupe, &candidate->sort_key, &keeper->sort_key,
                               candidate->row_hash == keeper->row_hash);
}

/* Stores `entry` in its key's `first_conflict` if it is the earliest row so far that conflicts with
 * the keeper. Unless a reviewer preferred a row, one conflict quarantines every row of the key. */
static void record_keeper_conflict(struct duplicate_resolver *resolver,
                                   const struct resolver_entry *entry)
{
    struct key_state *key = &resolver->keys.items[entry->key_index];
    if (!key->keeper->sort_key.preferred &&
        has_keeper_conflict(resolver, &entry->candidate, key->keeper) &&
        is_earlier_candidate(&entry->candidate, key->first_conflict))
        key->first_conflict = &entry->candidate;
}

static void resolve_candidate(struct duplicate_resolver *resolver, struct resolver_entry *entry)
{
    const struct key_state *key = &resolver->keys.items[entry->key_index];
    const struct duplicate_candidate *candidate = &entry->candidate;
    if (candidate->state == CANDIDATE_QUARANTINED) {
        const struct duplicate_candidate *published =
            key->published ? key->published
                           : find_identical_row(resolver, entry, CANDIDATE_PUBLISHED);
        if (published || (key->keeper && !key->first_conflict))
            add_result(resolver, entry, REASON_DUPLICATE, published ? published : key->keeper);
    } else if (is_distinct_candidate(key, candidate)) {
        return;
    } else if (key->first_conflict) {
        add_result(resolver, entry, REASON_DUPLICATE_CONFLICT,
                   has_keeper_conflict(resolver, candidate, key->keeper) ? key->keeper
                                                                         : key->first_conflict);
    } else if (candidate != key->keeper) {
        add_result(resolver, entry, REASON_DUPLICATE, key->keeper);
        entry->lost_to_keeper = true;
    }
}

/* Orders the entry indexes `left` and `right` by key, then by descending rank. */
static int compare_losers(const void *left, const void *right, void *context)
{
    const struct duplicate_resolver *resolver = context;
    const struct resolver_entry *a = &resolver->entries.items[*(const size_t *)left];
    const struct resolver_entry *b = &resolver->entries.items[*(const size_t *)right];
    if (a->key_index != b->key_index)
        return a->key_index < b->key_index ? -1 : 1;
    return keeper_has_higher_rank(resolver->dedupe, &a->candidate.sort_key, &b->candidate.sort_key)
               ? -1
               : a != b;
}

static struct merge_row get_merge_row(const struct resolver_entry *entry)
{
    return (struct merge_row){entry->candidate.sort_key.location, entry->cells};
}

static void merge_losers(struct duplicate_resolver *resolver)
{
    const struct resolver_entry *entries = resolver->entries.items;
    LIST(size_t) losers = {};
    LIST(struct merge_row) rows = {};
    for (size_t i = 0; i < resolver->entries.count; i++)
        if (entries[i].lost_to_keeper)
            *LIST_ADD(losers) = i;
    if (losers.count)
        qsort_r(losers.items, losers.count, sizeof *losers.items, compare_losers, resolver);
    for (size_t i = 0; i < losers.count; i++) {
        const struct resolver_entry *loser = &entries[losers.items[i]];
        *LIST_ADD(rows) = get_merge_row(loser);
        if (i + 1 < losers.count && entries[losers.items[i + 1]].key_index == loser->key_index)
            continue;
        /* `candidate` is the first member of its entry. */
        const void *keeper = resolver->keys.items[loser->key_index].keeper;
        merge_add_fills(&resolver->fills, get_merge_row(keeper), rows.items, rows.count);
        rows.count = 0;
    }
    free(losers.items);
    free(rows.items);
}

static bool is_unresolved_eligible_entry(const struct resolver_entry *entry)
{
    return entry->candidate.state == CANDIDATE_ELIGIBLE && !entry->is_resolved;
}

void duplicate_resolver_process_candidates(struct duplicate_resolver *resolver,
                                           struct str candidates)
{
    read_candidates(resolver, candidates);
    bool needs_split = false;
    LIST_EACH(entry, resolver->entries)
        needs_split |= is_matched_by_occurrence(resolver, entry);
    if (needs_split)
        split_keys_by_occurrence(resolver);
    index_published_and_dropped_rows(resolver);
    index_decided_rows(resolver);
    record_matched_sources(resolver);
    struct resolver_entry *entries = resolver->entries.items;
    size_t count = resolver->entries.count;
    for (size_t i = 0; i < count; i++)
        if (is_unresolved_eligible_entry(&entries[i]))
            rank_candidate(resolver, &entries[i]);
    for (size_t i = 0; i < count; i++)
        if (is_unresolved_eligible_entry(&entries[i]))
            record_keeper_conflict(resolver, &entries[i]);
    for (size_t i = 0; i < count; i++)
        if (is_unresolved_eligible_entry(&entries[i]) ||
            entries[i].candidate.state == CANDIDATE_QUARANTINED)
            resolve_candidate(resolver, &entries[i]);
    if (resolver->dedupe->merge)
        merge_losers(resolver);
}
