/* edit_search.h - ranks the single edits that give a line the width of its file. The time is linear
 * in the length of the line. */
#ifndef ROWCALL_REPAIR_EDIT_SEARCH_H
#define ROWCALL_REPAIR_EDIT_SEARCH_H

#include "input/csv/record_splitter.h"
#include "repair/repair_column.h"

enum edit_kind {
    EDIT_INSERT_DELIMITER,
    EDIT_REMOVE_DELIMITER,
    EDIT_INSERT_QUOTE,
    EDIT_REMOVE_QUOTE,
    EDIT_QUOTE_CELL, /* encloses a cell that contains a delimiter in quotes */
};

struct line_edit {
    enum edit_kind kind;
    size_t offset;
    size_t end; /* for EDIT_QUOTE_CELL, the offset of the cell's end */
};

/* Appends `line` to `out`, with `edit` applied. */
void line_edit_apply(struct buf *out, struct str line, struct line_edit edit,
                     struct dialect dialect);

struct edit_candidate {
    struct line_edit edit;
    size_t position; /* of the first edited cell */
    /* The cost of all cells of the edited line; infinite for an edit that was only estimated. */
    double cost;
    /* A lower estimate of `cost`, used to test whether the best candidate is ambiguous. */
    double min_cost;
    uint64_t cells_hash; /* equal for edits that give the same trimmed cells */
    bool is_typical;     /* each edited cell parses and is typical of its column */
};

typedef LIST(struct edit_candidate) edit_candidate_list;

struct edit_request {
    struct str line;
    struct dialect dialect;              /* `dialect.width` is the required cell count */
    const struct repair_column *columns; /* by position */
    const struct cell_model *model;
    struct record_splitter *splitter; /* scratch */
};

/* Replaces `candidates` with the edits of `request->line` whose `min_cost` is within the ambiguity
 * margin of the lowest cost, sorted by `cost`. Edits that produce identical cells are merged. A
 * single candidate is unambiguous. */
void edit_search_find_candidates(const struct edit_request *request,
                                 edit_candidate_list *candidates);

#endif
