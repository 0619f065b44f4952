/* resolve_duplicates.h - determines which rows with the same key are duplicates. */
#ifndef ROWCALL_DEDUPE_RESOLVE_DUPLICATES_H
#define ROWCALL_DEDUPE_RESOLVE_DUPLICATES_H

#include "dedupe/duplicate_candidate.h"
#include "engine/row/merge.h"

/* The reason that the row at `location` is a duplicate of `other`. */
struct duplicate_result {
    struct row_location location;
    struct row_location other;
    enum reason reason;
    enum candidate_state other_state;
    uint64_t row_hash; /* both hashes are those of the candidate at `location` */
    uint64_t shared_hash;
};

/* The results and scratch buffers of one thread. Set the first two members, and zero the rest. */
struct duplicate_resolver {
    const struct dedupe_rule *dedupe;
    bool ignores_conflicts; /* a keeper is chosen even if `dedupe` cannot rank the rows */
    LIST(struct duplicate_result) results;
    struct cell_fill_list fills;
    LIST(struct resolver_entry) entries;
    LIST(struct key_state) keys;
    LIST(uint32_t) identical_rows;
    /* Source indexes (uint32_t) of other deliveries that share a key with the job. */
    struct dict matched_sources;
    struct dict key_indexes;
    struct dict identical_row_indexes;
};

/* Appends the duplicates among `candidates` to `resolver->results`. All candidates with the same
 * key must be passed in one call, in any order. */
void duplicate_resolver_process_candidates(struct duplicate_resolver *resolver,
                                           struct str candidates);
void duplicate_resolver_free(struct duplicate_resolver *resolver);

#endif
