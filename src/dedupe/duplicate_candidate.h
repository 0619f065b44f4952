/* duplicate_candidate.h - a row that may share its key with another, and its serialized form. */
#ifndef ROWCALL_DEDUPE_DUPLICATE_CANDIDATE_H
#define ROWCALL_DEDUPE_DUPLICATE_CANDIDATE_H

#include "dedupe/keeper_rule.h"
#include "engine/row/cleaner.h"

enum candidate_state {
    CANDIDATE_ELIGIBLE,
    CANDIDATE_QUARANTINED, /* quarantined for another reason */
    CANDIDATE_DROPPED,     /* dropped by a reviewer */
    CANDIDATE_PUBLISHED,   /* published by another delivery */
    CANDIDATE_EXCLUDED,    /* dropped from another delivery by a reviewer */
    /* Dropped from another delivery as a duplicate. Excludes an identical row only if that row
     * would conflict with a published row. */
    CANDIDATE_EXCLUDED_DUPLICATE,
    /* Already dropped; used only to record that the key occurs in the inputs. */
    CANDIDATE_IGNORED,
};

/* The effects of reviewers' decisions on a candidate. */
enum candidate_flag {
    CANDIDATE_DISTINCT = 1 << 0,            /* kept in addition to its key's keeper */
    CANDIDATE_OVERRIDES_PUBLISHED = 1 << 1, /* kept although another delivery published its key */
    CANDIDATE_GROUP_KEEPER = 1 << 2,        /* the keeper of a "same" group */
    /* Dropped in favor of a row with another key or in another delivery. No other row of its key
     * becomes the keeper without a decision. */
    CANDIDATE_SUPERSEDED = 1 << 3,
};

static inline bool candidate_is_from_other_delivery(enum candidate_state state)
{
    return state >= CANDIDATE_PUBLISHED && state <= CANDIDATE_EXCLUDED_DUPLICATE;
}

/* A row that may share its key with another row. */
struct duplicate_candidate {
    /* Hash of all output cells; 0 unless required by the keeper rule, a decision or another
     * delivery. */
    uint64_t row_hash;
    uint64_t shared_hash; /* hash of the columns that the published rows also have */
    uint32_t key_len;
    enum candidate_state state : 8;
    uint8_t flags; /* enum candidate_flag bits */
    /* Published by the superseded run. Set only if another delivery dropped the row's key. */
    bool was_published;
    /* A published row as it was before a reviewer fixed its key. Matches only an identical row,
     * because the incorrect key may belong to another row. */
    bool is_before_fix : 1;
    /* The row has an empty key cell, and a hash of all its cells as its key. It is matched as under
     * DEDUPE_BETWEEN_FILES. */
    bool is_keyless : 1;
    /* `location.line` is the row's ordinal in clean.csv for a published row, and an index into the
     * delivery's `drops` for an excluded row. */
    struct keeper_sort_key sort_key;
};

/* Returns the eligible or quarantined candidate for the input row `row`, without `shared_hash`. */
struct duplicate_candidate duplicate_candidate_make(const struct plan *plan, const struct row *row);

/* duplicate_candidate_write appends `candidate` and `key` to `out`.
 * duplicate_candidate_write_payload must be called next: it appends the priority ranks and
 * mergeable cells of `row` if `candidate` is CANDIDATE_ELIGIBLE. */
void duplicate_candidate_write(struct buf *out, struct duplicate_candidate *candidate,
                               struct str key);
void duplicate_candidate_write_payload(struct buf *out, const struct plan *plan,
                                       const struct duplicate_candidate *candidate,
                                       const struct row *row);

/* Reads the serialized candidate at `*cursor` into `candidate`, advances `*cursor`, and returns the
 * key. For an eligible candidate under `rule->merge`, sets `*cells` to its mergeable cells. The
 * results point into the serialized bytes. */
struct str duplicate_candidate_read(const char **cursor, const struct dedupe_rule *rule,
                                    struct duplicate_candidate *candidate, const char **cells);

#endif
