/* value_parser.h - converts the command-line value of a rule key to JSON. */
#ifndef ROWCALL_RULES_EDIT_VALUE_PARSER_H
#define ROWCALL_RULES_EDIT_VALUE_PARSER_H

#include "rules/keys.h"

/* Parses `text` as a value for `key`. Returns the value, which the caller validates and deletes.
 * Returns null with STATUS_USAGE if `text` must be JSON and is not. */
cJSON *value_parser_parse_text(const struct rule_key *key, const char *text, struct error *error);

#endif
