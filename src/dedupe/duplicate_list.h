/* duplicate_list.h - the duplicates of a job in input order, each with its other row. */
#ifndef ROWCALL_DEDUPE_DUPLICATE_LIST_H
#define ROWCALL_DEDUPE_DUPLICATE_LIST_H

#include "dedupe/answers.h"
#include "dedupe/published_rows.h"

struct duplicate {
    struct row_location location;
    struct row_location other;     /* line 0 if the other row is in another delivery */
    const char *other_description; /* as in struct row_problem */
    enum reason reason;
    bool is_decided;       /* a duplicate by a reviewer's decision, regardless of its key */
    bool is_warning;       /* for REASON_POSSIBLE_DUPLICATE: the row stays clean */
    const char *rule_name; /* for REASON_POSSIBLE_DUPLICATE */
};

/* A zero-initialized list is empty. */
struct duplicates {
    struct duplicate *items; /* in input order */
    size_t count;
    struct arena arena;
};

/* Fills the empty `duplicates` from the results of the `count` `resolvers`, which it modifies. */
bool duplicates_add_results(struct duplicates *duplicates, const struct published_rows *published,
                            struct duplicate_resolver *resolvers, size_t count,
                            struct error *error);
/* Adds the rows that `answers` make duplicates to `duplicates`. */
void duplicates_add_decided_rows(struct duplicates *duplicates, const struct job *job,
                                 const struct applied_answers *answers);
void duplicates_free(struct duplicates *duplicates);

/* Returns the first entry of `duplicates` at or after `location`, or the end of the array. */
const struct duplicate *duplicates_find_lower_bound(const struct duplicates *duplicates,
                                                    struct row_location location);

#endif
