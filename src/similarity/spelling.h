/* spelling.h - fuzzy matching of values: suggestions, completion and clustering. No function
 * modifies the input values. */
#ifndef ROWCALL_SIMILARITY_SPELLING_H
#define ROWCALL_SIMILARITY_SPELLING_H

#include "base/mem.h"
#include "base/str.h"

/* A set of spellings with known targets. Not thread-safe, because lookups modify internal
 * buffers. */
struct fuzzy_matcher;

struct fuzzy_matcher *fuzzy_matcher_new(void);
/* Maps `spelling` to `target`, which may be the same text. `rows` is the row count of `spelling`,
 * or 0 if unknown. Copies both texts. Add all spellings before the first lookup. */
void fuzzy_matcher_add_spelling(struct fuzzy_matcher *matcher, struct str spelling,
                                struct str target, uint64_t rows);
void fuzzy_matcher_free(struct fuzzy_matcher *matcher);

/* A match result. The strings are NUL-terminated, and valid until fuzzy_matcher_free. */
struct spelling_match {
    struct str target;
    struct str spelling;     /* the known spelling that matched */
    int score;               /* 1 to 100 */
    const char *explanation; /* a short label, such as "a typo" or "word order" */
};

/* Writes up to `capacity` matches for `value` to `matches`, one per target, by descending score.
 * Omits low-scoring and ambiguous matches. Returns the match count. */
size_t fuzzy_matcher_suggest_targets(struct fuzzy_matcher *matcher, struct str value,
                                     struct spelling_match *matches, size_t capacity);

/* Like fuzzy_matcher_suggest_targets, but completes `prefix`: first targets that start with
 * `prefix`, then targets with a spelling or word that starts with `prefix`, each by descending
 * frequency. An empty `prefix` gives the most frequent targets. */
size_t fuzzy_matcher_complete_prefix(struct fuzzy_matcher *matcher, struct str prefix,
                                     struct spelling_match *matches, size_t capacity);

/* Returns true if `target` is exactly one of the known targets. */
bool fuzzy_matcher_has_target(const struct fuzzy_matcher *matcher, struct str target);

struct spelling_count {
    struct str text;
    uint64_t rows;
};

struct cluster_member {
    size_t value_index;      /* index in the input values */
    bool is_ambiguous;       /* may have another meaning; excluded unless the user selects it */
    const char *explanation; /* the difference from the target; "" for the target itself */
    bool is_typo;            /* a typo or plural: the letters differ, so it may be another word */
};

/* Two or more similar values. The first member is the proposed target, and ambiguous members
 * come last. */
struct value_cluster {
    const struct cluster_member *members;
    size_t count;
    uint64_t rows; /* total row count of the unambiguous members */
};

struct cluster_list {
    LIST(struct value_cluster) list; /* by descending row count */
    struct cluster_member *members;
};

/* Groups the `count` distinct `values` into disjoint `clusters`. The caller frees `clusters` with
 * clusters_free. */
void clusters_find(struct cluster_list *clusters, const struct spelling_count *values,
                   size_t count);
void clusters_free(struct cluster_list *clusters);

/* Returns the members of `cluster`, followed by the other `values` that abbreviate its longest
 * member, such as FP and Firm Fixed for Firm Fixed Price. Abbreviations have `is_ambiguous` set to
 * false. Stores the array length in `*member_count`. The caller frees the array. */
struct cluster_member *abbreviations_extend_cluster(const struct value_cluster *cluster,
                                                    const struct spelling_count *values,
                                                    size_t count, size_t *member_count);

#endif
