/* repair.h - finds repairs for quarantined rows with a missing or extra delimiter or quote.
 *
 * After a repair, the row is clean and each edited cell is typical of its column's clean cells. */
#ifndef ROWCALL_REPAIR_REPAIR_H
#define ROWCALL_REPAIR_REPAIR_H

#include "store/index/run_rows.h"

enum {
    REPAIR_CHOICES_MAX = 3,
    REPAIR_LINE_BYTES_MAX = 1 << 20, /* a longer record has no repair */
};

/* Excerpts of a raw line around an edit, short enough for a terminal line. */
struct line_diff {
    const char *before;
    const char *after;
    size_t offset; /* in bytes, of the first edited character in both excerpts */
};

/* A repair is applied like a fix of WHOLE_ROW. */
struct row_repair {
    struct row_location location;
    uint64_t fingerprint;    /* of the unrepaired row */
    const char *line;        /* the repaired raw text */
    const char *description; /* such as: add a separator between id and date */
    struct line_diff diff;
};

typedef LIST(struct row_repair) row_repair_list;

struct row_repairs {
    struct row_repair items[REPAIR_CHOICES_MAX]; /* most probable first */
    size_t count;
    bool is_unambiguous; /* `count` is 1, and every other edit exceeds the ambiguity margin */
};

/* Contains a model of a run's clean rows, trained on first use. Not thread-safe. */
struct repair_finder;

/* `rows` and `index` must outlive the result. */
struct repair_finder *repair_finder_new(struct run_rows *rows, struct index *index,
                                        uint64_t clean_row_count);
/* Frees `finder`, which may be null. */
void repair_finder_free(struct repair_finder *finder);

/* Returns true if a missing or extra delimiter or quote could have caused the quarantine of `row`,
 * which was read from `rows`. Reads no other row. */
bool repair_is_possible(const struct run_rows *rows, const struct row *row);
/* Fills `repairs` for the row at `location`, with strings in `arena`. Invalidates the last row that
 * was read from the finder's `rows`. */
bool repair_find_candidates(struct repair_finder *finder, struct row_location location,
                            struct arena *arena, struct row_repairs *repairs, struct error *error);

#endif
