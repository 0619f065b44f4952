/* decision_kind.h - the kinds of review decision, and their properties. */
#ifndef ROWCALL_STORE_JOURNAL_DECISION_KIND_H
#define ROWCALL_STORE_JOURNAL_DECISION_KIND_H

#include "engine/job.h"

/* The journal stores the names, so the enumerator order is arbitrary. */
enum decision_kind {
    DECISION_MAP,
    DECISION_UNMAP,
    DECISION_SET,
    DECISION_UNSET,
    DECISION_DROP_ALWAYS,
    DECISION_EXAMPLE,
    DECISION_FIX,
    DECISION_REPAIR,
    DECISION_DROP,
    DECISION_WAIVE,
    DECISION_PREFER,
    DECISION_SAME,
    DECISION_DISTINCT,
    DECISION_PUBLISH,
    DECISION_DISMISS,
    DECISION_UNDO,
    DECISION_POLICY,
    DECISION_REOPEN,
    DECISION_RERUN,
    DECISION_KIND_COUNT,
};

enum decision_scope {
    DECISION_SCOPE_RULES, /* edits the rules, and so applies to every later delivery */
    DECISION_SCOPE_ROWS,
    DECISION_SCOPE_DELIVERY,
    DECISION_SCOPE_DECISION,
    DECISION_SCOPE_REQUEST, /* a request for another account's approval of a command */
};

struct decision_kind_info {
    const char *name; /* the subcommand of "rowcall decide", and the name stored in the journal */
    enum decision_scope scope;
    enum row_action row_action; /* for DECISION_SCOPE_ROWS */
    bool sets_key;              /* the decision's `column` is a rule key instead of a column name */
    bool needs_note;            /* a note is required; see decide_needs_note for a fix */
    bool needs_preview; /* the decision is validated against the current rules before being saved */
    bool needs_approval; /* under a policy, approval is required regardless of the amount */
};

const struct decision_kind_info *decision_get_kind_info(enum decision_kind kind);

static inline const char *decision_get_kind_name(enum decision_kind kind)
{
    return decision_get_kind_info(kind)->name;
}

static inline bool decision_edits_rules(enum decision_kind kind)
{
    return decision_get_kind_info(kind)->scope == DECISION_SCOPE_RULES;
}

static inline bool decision_covers_rows(enum decision_kind kind)
{
    return decision_get_kind_info(kind)->scope == DECISION_SCOPE_ROWS;
}

static inline bool decision_is_request(enum decision_kind kind)
{
    return decision_get_kind_info(kind)->scope == DECISION_SCOPE_REQUEST;
}

/* Returns true if `kind` is a "same" or "distinct" decision on possible duplicates. */
static inline bool decision_is_answer(enum decision_kind kind)
{
    return kind == DECISION_SAME || kind == DECISION_DISTINCT;
}

static inline bool decision_edits_mapping(enum decision_kind kind)
{
    return kind == DECISION_MAP || kind == DECISION_UNMAP;
}

static inline bool decision_sets_key(enum decision_kind kind)
{
    return decision_get_kind_info(kind)->sets_key;
}

#endif
