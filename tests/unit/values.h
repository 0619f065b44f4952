/* values.h - parses single cells under a spec, for the type tests and fuzz target. */
#ifndef ROWCALL_TESTS_VALUES_H
#define ROWCALL_TESTS_VALUES_H

#include "value/value.h"

/* Appends `value` to `out` as "text", "text|second" or "!REASON", followed by " settled" for
 * VALUE_DISAMBIGUATED and " contrary" for VALUE_CONTRADICTS_FORMAT. */
void values_format_result(struct buf *out, const struct value *value);

/* Returns the number of specs that values_get_spec can return. */
size_t values_count_specs(void);
struct value_spec values_get_spec(size_t number);
/* Parses `text` with `reader`, which was created from `spec`. Returns true if every failure has a
 * message, the fast-path flags are correct and do not change the result, and cleaning is
 * idempotent. */
bool values_check_invariants(const struct value_spec *spec, struct value_reader *reader,
                             struct str text);

#endif
