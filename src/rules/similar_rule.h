/* similar_rule.h - the parameters of a search for near duplicates. */
#ifndef ROWCALL_RULES_SIMILAR_RULE_H
#define ROWCALL_RULES_SIMILAR_RULE_H

#include "base/text_list.h"
#include "value/reason.h"

/* The names are those of output columns, and are matched like headers. */
struct similar_rule {
    const char *name;
    struct text_list columns; /* compared approximately; empty selects all other usable columns */
    struct text_list exact;
    const char *date_column; /* null for no date window */
    size_t window_days;
    enum fate on_match; /* quarantined or warned */
};

#endif
