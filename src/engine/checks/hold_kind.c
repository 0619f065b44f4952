#include "engine/checks/hold_kind.h"

#include <string.h>

static const char *const kind_names[HOLD_KIND_COUNT] = {
    [HOLD_UNKNOWN] = "unknown",       [HOLD_ACROSS] = "across",
    [HOLD_ALTERED] = "altered",       [HOLD_BALANCE] = "balance",
    [HOLD_CONVENTION] = "convention", [HOLD_EXPECT] = "expect",
    [HOLD_FOOTER] = "footer",         [HOLD_HEADER] = "header",
    [HOLD_LIMIT] = "limit",           [HOLD_PRUNED] = "pruned",
    [HOLD_QUESTION] = "question",     [HOLD_RESENT] = "resent",
    [HOLD_TOTAL] = "total",           [HOLD_TRUNCATED] = "truncated",
    [HOLD_TWICE] = "twice",           [HOLD_UNREAD_TABLE] = "unread_table",
    [HOLD_WITHDRAWAL] = "withdrawal",
};

const char *hold_kind_get_name(enum hold_kind kind)
{
    return kind_names[kind];
}

enum hold_kind hold_kind_parse_name(const char *name)
{
    for (enum hold_kind kind = 0; kind < HOLD_KIND_COUNT; kind++)
        if (strcmp(kind_names[kind], name) == 0)
            return kind;
    return HOLD_UNKNOWN;
}
