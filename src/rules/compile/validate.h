/* validate.h - validates JSON against the table of rule keys.
 *
 * On failure, each function sets `error` to STATUS_USAGE, without a location prefix. `*error_node`
 * receives the invalid value. */
#ifndef ROWCALL_RULES_COMPILE_VALIDATE_H
#define ROWCALL_RULES_COMPILE_VALIDATE_H

#include "rules/keys.h"

bool validate_rules(const cJSON *root, const cJSON **error_node, struct error *error);
bool validate_value(const struct rule_key *key, const cJSON *value, const cJSON **error_node,
                    struct error *error);
/* Sets `error` to report that `section` has no key `name`, suggesting the most similar key. Returns
 * false. */
bool validate_report_unknown_key(const struct rule_section *section, struct str name,
                                 struct error *error);

#endif
