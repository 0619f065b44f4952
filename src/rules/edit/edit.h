/* edit.h - edits a bundle's rules and mapping tables in memory.
 *
 * An edit changes the minimum number of bytes, and sets `edited` on each changed or added file. An
 * invalid key, value or column fails with STATUS_USAGE and leaves the bundle unchanged. Edits do
 * not validate the complete rules: call rules_compile after the last edit.
 *
 * A key is COLUMN.option (the column name may contain dots and spaces, and is matched like a
 * header), input.option, dedupe.option, lookups.N.option (likewise derived, checks and limits, with
 * N from 1), or a top-level key such as stake, dedupe or limits. */
#ifndef ROWCALL_RULES_EDIT_EDIT_H
#define ROWCALL_RULES_EDIT_EDIT_H

#include "base/json.h"
#include "base/text_list.h"
#include "rules/bundle.h"
#include "value/mapping.h"

/* Sets `key` in `bundle` to `value`, in command-line syntax: plain text, true or false, a number, a
 * JSON or comma-separated list, or a JSON object. Declares the column of `key` if necessary, and
 * removes the question for `key`. If `key` has a question and `value` is empty, unsets `key`. */
bool edit_set_key(struct bundle *bundle, const char *key, const char *value, struct error *error);
/* Returns the JSON after the + if `value` is + followed by a JSON list or object, else null.
 * edit_set_key merges that JSON into the current value. */
const char *edit_get_append_operand(const char *value);
/* Removes `key` from `bundle`. Succeeds if `key` is not set. */
bool edit_unset_key(struct bundle *bundle, const char *key, struct error *error);
/* Returns the canonical spelling of `key` in `bundle`, for comparisons. The caller frees the
 * result. */
char *edit_get_canonical_key(const struct bundle *bundle, const char *key, struct error *error);

/* Appends the `count` `items` to the string list `key`, such as COLUMN.drop_values, skipping
 * duplicates. For COLUMN.missing, the type's default tokens are preserved. */
bool edit_extend_list(struct bundle *bundle, const char *key, const char *const *items,
                      size_t count, struct error *error);

/* A row of a mapping table. A null member is an empty cell. */
struct map_row {
    const char *from;
    const char *to;
    const char *factor;
    const char *by;
    const char *on;
    const char *note;
    enum match_kind match;
    /* Set only to restore a removed row: its 1-based index among the table's rows, which determines
     * the precedence of patterns, and all its cells, for the columns that rowcall does not read. */
    size_t position;
    struct text_list cells;
};

typedef ARENA_LIST(struct map_row) map_row_list;

/* Returns the table of `column` in `bundle`, or null if there is none or `column` is invalid. */
const struct bundle_file *edit_find_mapping_table(const struct bundle *bundle, const char *column);
/* Adds `rows` to the table of `column`, replacing any with the same `from` and `match`. A column
 * without a table gets tables/COLUMN.csv and the "map" key. */
bool edit_add_mapping_rows(struct bundle *bundle, const char *column, const struct map_row *rows,
                           size_t count, struct error *error);
/* Removes from the table of `column` the rows with the `from` and `match` of any of `rows`. */
bool edit_remove_mapping_rows(struct bundle *bundle, const char *column, const struct map_row *rows,
                              size_t count, struct error *error);

/* Inserts removed `rows` at their positions, like `edit_count` successive calls of
 * edit_add_mapping_rows, where call i adds the next `row_counts[i]` of `rows`. */
bool edit_restore_mapping_rows(struct bundle *bundle, const char *column,
                               const struct map_row *rows, const size_t *row_counts,
                               size_t edit_count, struct error *error);

/* Declares `column` as a category that reads the column `source`, unless it is declared already.
 * Fails if it is declared with another source. */
bool edit_declare_category(struct bundle *bundle, const char *column, const char *source,
                           struct error *error);

struct example_row {
    const char *column;
    const char *input;
    const char *expected;
};

/* An undo record is one line of JSON that reverts one edit and preserves later edits. The caller
 * creates the record immediately before the edit, stores it and frees it. */

/* Returns the undo record for edit_set_key or edit_unset_key of `key`. Applying the record also
 * restores the key's question, and removes a column that the edit declared. */
char *edit_create_key_undo_record(const struct bundle *bundle, const char *key,
                                  struct error *error);
/* Returns the undo record for edit_extend_list of `key` with the `count` `items`. */
char *edit_create_list_undo_record(const struct bundle *bundle, const char *key,
                                   const char *const *items, size_t count, struct error *error);
/* Fills `undo_records` for `edit_count` successive calls of edit_add_mapping_rows for `column`,
 * where call i adds the next `row_counts[i]` of `rows`. If `edit_count` exceeds 1, `column` must
 * have a table. Applying a record restores the replaced rows and removes the added rows. */
bool edit_create_mapping_undo_records(const struct bundle *bundle, const char *column,
                                      const struct map_row *rows, const size_t *row_counts,
                                      size_t edit_count, char **undo_records, struct error *error);
/* Like edit_create_mapping_undo_records, for calls of edit_remove_mapping_rows that have no row in
 * common. If `must_exist` is true, fails unless the table has each of `rows`. */
bool edit_create_removal_undo_records(const struct bundle *bundle, const char *column,
                                      const struct map_row *rows, const size_t *row_counts,
                                      size_t edit_count, bool must_exist, char **undo_records,
                                      struct error *error);

/* The rows that applying the undo record of a mapping edit removes and adds. */
struct mapping_undo {
    const char *column;
    map_row_list added_rows; /* to remove */
    map_row_list old_rows;
};

/* Parses `record` into `undo`, in `arena`. Returns false unless `record` is for the rows of a table
 * that existed before the edit. */
bool edit_parse_mapping_undo_record(const char *record, struct arena *arena,
                                    struct mapping_undo *undo);
/* Adds `row` to the examples of `bundle`, replacing any example with the same column and input. If
 * the rules have no "examples" key, creates tables/examples.csv and sets the key. Returns the undo
 * record. */
char *edit_add_example(struct bundle *bundle, const struct example_row *row, struct error *error);
bool edit_apply_undo_record(struct bundle *bundle, const char *record, struct error *error);

/* Appends `rules` to `out` as a complete rules file, with one line for each top-level key, column,
 * lookup, check, limit and question. */
void edit_print_rules(struct buf *out, const cJSON *rules);

/* Returns true if the key `inner` equals `outer` or is nested in `outer`, as "dedupe.keep" is in
 * "dedupe". */
bool edit_key_contains(const char *outer, const char *inner);

#endif
