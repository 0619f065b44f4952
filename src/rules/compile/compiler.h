/* compiler.h - the state and helpers shared by the parts of rules_compile. Private to src/rules. */
#ifndef ROWCALL_RULES_COMPILE_COMPILER_H
#define ROWCALL_RULES_COMPILE_COMPILER_H

#include "rules/document.h"
#include "rules/keys.h"
#include "rules/rules.h"

/* `document` has passed validate_rules. */
struct rules_compiler {
    struct rules *rules;
    const struct bundle *bundle;
    struct json_document document;
    struct name_index check_names;
    bool *gives_currency; /* indexed by column: true for an amount's currency_column */
    bool *factor_used;    /* indexed by bundle file: true if a column applies the table's factors */
    struct error *error;
};

/* Prefixes `compiler->error` with the file, line and key of `node`. */
void compiler_prefix_location(struct rules_compiler *compiler, const cJSON *node);
/* Both macros evaluate to false. */
#define compiler_fail_at(compiler, node) \
    (compiler_prefix_location(compiler, node), error_return_false())
#define compiler_fail(compiler, node, ...) \
    (error_write((compiler)->error, STATUS_USAGE, __VA_ARGS__), compiler_fail_at(compiler, node))

/* Maps `name` to `number` in `index`, unless `name` is present. Returns the stored number. */
size_t name_index_add_name(struct name_index *index, const char *name, size_t number);
size_t name_index_find_name(const struct name_index *index, const char *name);
void name_index_free(struct name_index *index);

/* Adds `output` as a column of clean.csv, named by the string `node`. Fails on a duplicate name. */
bool compiler_add_output(struct rules_compiler *compiler, const cJSON *node,
                         struct output_column output);
/* Both functions store the index of `name` in `*column` or `*output`. If `name` is unknown,
 * `compiler->error` is set at `node`, with the most similar name as a suggestion. */
bool compiler_find_column(struct rules_compiler *compiler, const cJSON *node, const char *name,
                          size_t *column);
bool compiler_find_output(struct rules_compiler *compiler, const cJSON *node, const char *name,
                          size_t *output);
/* Compiles the string `node` to a pattern owned by `compiler->rules`. Returns null on failure. */
struct pattern *compiler_add_pattern(struct rules_compiler *compiler, const cJSON *node,
                                     bool anchored);

/* Sets `error` for the unknown column `name`, with the most similar name. Returns false. */
bool compiler_report_unknown_column(const struct rules *rules, const char *name,
                                    struct error *error);
/* Loads the keys of the column `object` that need no other column or table into `column`. */
bool compiler_load_column(struct rules_compiler *compiler, const cJSON *object,
                          struct column_rule *column);

/* The compilation steps, in execution order. */
bool compile_columns(struct rules_compiler *compiler, const cJSON *list);
bool compile_lookup(struct rules_compiler *compiler, const cJSON *object);
bool compile_derived_column(struct rules_compiler *compiler, const cJSON *object);
bool compile_check(struct rules_compiler *compiler, const cJSON *object);
bool compile_similar_rule(struct rules_compiler *compiler, const cJSON *object);
/* Compiles the "balance" `object`, which may be null. `compiler->rules->stake` must be set. */
bool compile_balance(struct rules_compiler *compiler, const cJSON *object);

/* Loads the mapping table of `column`, whose `gives_factor` must be set. `gives_currency` is true
 * for an amount's currency_column. */
bool compile_mapping(struct rules_compiler *compiler, struct column_rule *column,
                     bool gives_currency);

#endif
