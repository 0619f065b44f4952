/* rule_changes.h - classifies the difference between two versions of the rules. */
#ifndef ROWCALL_RULES_RULE_CHANGES_H
#define ROWCALL_RULES_RULE_CHANGES_H

#include "rules/rules.h"

/* A change of "limits" or "examples" affects no row, and is not listed. */
struct rule_changes {
    /* Indexes of the columns with a changed table, or a changed option that affects only how the
     * column's own cells are parsed. The caller frees `columns.items`. */
    LIST(size_t) columns;
    bool changes_keeper; /* dedupe.keep, by, priority or losers differs */
    bool has_other_change;
};

/* Returns the changes from `old_bundle` to `new_bundle`, from which `new_rules` was compiled. */
struct rule_changes rule_changes_find(const struct bundle *old_bundle,
                                      const struct bundle *new_bundle,
                                      const struct rules *new_rules);

#endif
