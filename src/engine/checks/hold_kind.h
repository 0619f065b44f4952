/* hold_kind.h - the kinds of cause for which a run is held. */
#ifndef ROWCALL_ENGINE_CHECKS_HOLD_KIND_H
#define ROWCALL_ENGINE_CHECKS_HOLD_KIND_H

/* Reports and decisions store a kind's name, never its number, so the enumerators can be
 * reordered. */
enum hold_kind {
    HOLD_UNKNOWN, /* read from the report of a newer version */
    HOLD_ACROSS,
    HOLD_ALTERED,
    HOLD_BALANCE,
    HOLD_CONVENTION,
    HOLD_EXPECT,
    HOLD_FOOTER,
    HOLD_HEADER,
    HOLD_LIMIT,
    HOLD_PRUNED,
    HOLD_QUESTION,
    HOLD_RESENT,
    HOLD_TOTAL,
    HOLD_TRUNCATED,
    HOLD_TWICE,
    HOLD_UNREAD_TABLE,
    HOLD_WITHDRAWAL,
    HOLD_KIND_COUNT
};

/* Returns the name of `kind`, which a report's hold entry stores under "kind". */
const char *hold_kind_get_name(enum hold_kind kind);
/* Returns the hold kind whose name is `name`, or HOLD_UNKNOWN. */
enum hold_kind hold_kind_parse_name(const char *name);

#endif
