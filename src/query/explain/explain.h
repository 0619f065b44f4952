/* explain.h - explains one row: each raw cell, the steps that changed it, and the row's fate. */
#ifndef ROWCALL_QUERY_EXPLAIN_EXPLAIN_H
#define ROWCALL_QUERY_EXPLAIN_EXPLAIN_H

#include "state/run.h"

/* The result of one cleaning step on a cell. */
struct cell_change {
    /* One of: source, continuation, merge, fix, trim, replace, map, missing, default, parse,
     * factor, round, lookup, derived. */
    const char *step;
    struct str result;
    const char *description; /* such as "mapped by tables/units.csv line 2" */
};

/* A cell of an input, lookup or derived column. */
struct explained_cell {
    const char *column;
    size_t field; /* index in the schema's fields; NONE for a computed or unparsed cell */
    struct str raw;
    /* The output text, or empty if the cell is invalid; the two parts of a name are joined by " |
     * " */
    struct str cleaned;
    const struct cell_change *changes;
    size_t change_count;
    enum reason reason;      /* REASON_NONE if the cell is valid */
    const char *description; /* the problem message, else the list of changes, else "" */
};

struct explained_problem {
    enum reason reason;
    enum fate fate;
    const char *column;
    const char *message; /* as in the `_detail` column */
    const char *advice;
    /* for a duplicate, the kept or conflicting row; otherwise line 0 */
    struct row_location other_location;
};

/* A decision that applies to the row, or to the rule or value of a cell in the row. */
struct explained_decision {
    int64_t id;
    bool pending; /* true if the decision is not applied in this run */
    const char *description;
    const char *user;
    const char *timestamp;
    const char *note;
};

/* A zeroed struct is empty. All strings are allocated in `arena`. */
struct row_explanation {
    struct row_location location; /* first line of the record */
    const char *file;
    uint32_t line_count;
    struct str raw;
    bool is_header; /* if true, `fate` is meaningless */
    enum fate fate;
    LIST(struct explained_cell) cells; /* for a non-data record, only the raw cells */
    LIST(struct explained_problem) problems;
    LIST(struct explained_decision) decisions;
    struct arena arena;
};

/* Replaces the contents of `explanation` with the explanation of the record that contains
 * `location`. The caller frees `explanation` with row_explanation_free. */
bool explain_line(struct run *run, struct row_location location,
                  struct row_explanation *explanation, struct error *error);
void row_explanation_free(struct row_explanation *explanation);

/* Stores the locations of up to `*count` distinct random clean rows in `locations`, in input order.
 * Sets `*count` to the number of locations stored. */
bool explain_sample_clean_rows(struct run *run, struct row_location *locations, size_t *count,
                               struct error *error);

#endif
