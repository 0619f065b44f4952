/* bundle_diff.h - lists the lines in which two bundles differ. */
#ifndef ROWCALL_RULES_BUNDLE_DIFF_H
#define ROWCALL_RULES_BUNDLE_DIFF_H

#include "base/text_list.h"
#include "rules/bundle.h"

/* Returns each line that is only in `old_bundle` as "- LINE", and each line that is only in
 * `new_bundle` as "+ LINE". A table's lines are prefixed with its name. The rules file is compared
 * in the layout of edit_print_rules. The order of lines is ignored. */
struct text_list bundle_diff_list_lines(const struct bundle *old_bundle,
                                        const struct bundle *new_bundle, struct arena *arena);

#endif
