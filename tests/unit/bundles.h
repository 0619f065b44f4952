/* bundles.h - builds rules for tests from JSON written with ' instead of ". */
#ifndef ROWCALL_TESTS_BUNDLES_H
#define ROWCALL_TESTS_BUNDLES_H

#include "rules/rules.h"

/* Returns a copy of `text` with each ' replaced by ". The caller frees the copy. */
char *bundles_convert_quotes(const char *text);
/* Initializes `bundle` from the rules `text`, with the path feed.json. Returns false and sets
 * `error` on failure. */
bool bundles_parse_rules_text(struct bundle *bundle, const char *text, struct error *error);
struct rules *bundles_compile_rules_text(const char *text, struct error *error);

#endif
