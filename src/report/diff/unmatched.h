/* unmatched.h - a hash set of the file offsets of rows with no match in the other file yet.
 * Zero-initialize before use. */
#ifndef ROWCALL_REPORT_DIFF_UNMATCHED_H
#define ROWCALL_REPORT_DIFF_UNMATCHED_H

#include "base/error.h"
#include "base/str.h"

struct unmatched_row {
    uint64_t offset;
    uint64_t ordinal;
    uint32_t hash;
    uint32_t next; /* the next row in the bucket: its index plus 1, or 0 */
};

/* The `offset` of a cancelled row. */
constexpr uint64_t UNMATCHED_CANCELLED = UINT64_MAX;

struct unmatched {
    LIST(struct unmatched_row) rows; /* in insertion order */
    uint32_t *buckets;
    size_t mask;
};

/* Sets `*same` if the row at `offset` equals the target row. */
typedef bool unmatched_test(void *context, uint64_t offset, bool *same, struct error *error);

void unmatched_add_row(struct unmatched *set, uint32_t hash, uint64_t offset, uint64_t ordinal);
/* Cancels one row of `set` that has `hash` and passes `test`, and sets `*found` if there is one.
 * Returns false if `test` sets `error`. */
bool unmatched_cancel_row(struct unmatched *set, uint32_t hash, unmatched_test *test, void *context,
                          bool *found, struct error *error);
void unmatched_free(struct unmatched *set);

#endif
