/* reason.h - the reasons for which a row is not clean, and the fates of rows. */
#ifndef ROWCALL_VALUE_REASON_H
#define ROWCALL_VALUE_REASON_H

#include "base/str.h"

enum fate {
    FATE_CLEAN,
    FATE_QUARANTINED,
    FATE_DROPPED,
    FATE_BLANKED, /* the cell is emptied, and its row stays clean */
    FATE_WARNED,  /* applies to a check: it is reported, and its row stays clean */
    FATE_COUNT,
};

/* The number of fates that a row can have: clean, quarantined and dropped. */
constexpr enum fate ROW_FATE_COUNT = FATE_DROPPED + 1;

/* Returns true if a problem with `fate` does not affect the fate of its row. */
static inline bool fate_keeps_row(enum fate fate)
{
    return fate == FATE_BLANKED || fate == FATE_WARNED;
}

/* Files store `reason_info.code`, never the enum value. */
enum reason {
    REASON_NONE,
    REASON_PREAMBLE,
    REASON_BLANK_ROW,
    REASON_REPEATED_HEADER,
    REASON_SKIPPED,
    REASON_CONTINUATION,
    REASON_FOOTER,
    REASON_SUSPECT_FOOTER,
    REASON_BAD_ENCODING,
    REASON_BAD_QUOTE,
    REASON_BAD_JSON,
    REASON_WRONG_WIDTH,
    REASON_HIDDEN_ROW,
    REASON_REVIEWER_DROPPED,
    REASON_STALE_DECISION,
    REASON_MISSING,
    REASON_PATTERN,
    REASON_OUT_OF_RANGE,
    REASON_FORMULA,
    REASON_UNCALCULATED_FORMULA,
    REASON_MANGLED_ID,
    REASON_CELL_ERROR,
    REASON_UNMAPPED,
    REASON_NOT_A_NUMBER,
    REASON_NOT_PLAIN,
    REASON_AMBIGUOUS_NUMBER,
    REASON_AMBIGUOUS_SIGN,
    REASON_TOO_PRECISE,
    REASON_WRONG_CURRENCY,
    REASON_INVALID_DATE,
    REASON_AMBIGUOUS_DATE,
    REASON_PLACEHOLDER_DATE,
    REASON_INVALID_EMAIL,
    REASON_INVALID_PHONE,
    REASON_INVALID_IBAN,
    REASON_LOOKUP_MISSING,
    REASON_LOOKUP_AMBIGUOUS,
    REASON_CHECK_FAILED,
    REASON_DUPLICATE,
    REASON_DUPLICATE_CONFLICT,
    REASON_ALREADY_DELIVERED,
    REASON_POSSIBLE_DUPLICATE,
    REASON_BALANCE_ROW,
    REASON_OVERLAP,
    REASON_COUNT,
};

struct reason_info {
    const char *code;   /* such as "INVALID_DATE"; written to files */
    const char *label;  /* such as "not a date"; at most 22 characters */
    const char *advice; /* the suggested corrective action */
    bool waivable;      /* true if a reviewer may waive the reason */
};

const struct reason_info *reason_get_info(enum reason reason);
/* Returns the reason with `code`, ignoring case, or REASON_NONE. */
enum reason reason_find(struct str code);

/* Returns the name of `fate`: "clean", "quarantined", "dropped", "blanked" or "warned". */
const char *fate_get_name(enum fate fate);
/* Returns the fate called `name`, or FATE_COUNT. */
enum fate fate_find(struct str name);

#endif
