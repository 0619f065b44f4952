/* examples.h - reads and evaluates the examples file: cells with their expected results. */
#ifndef ROWCALL_RULES_EXAMPLES_H
#define ROWCALL_RULES_EXAMPLES_H

#include "rules/compile/table_reader.h"
#include "rules/rules.h"

enum example_field {
    EXAMPLE_COLUMN,
    EXAMPLE_INPUT,
    EXAMPLE_EXPECTED,
    EXAMPLE_FIELD_COUNT,
};

/* Opens the examples `file` like table_reader_open. */
bool examples_open_table(struct table_reader *table, const struct bundle_file *file,
                         const char *encoding, struct error *error);
/* Returns the `field` cell of the current row of `table`, without its escaping apostrophe. */
struct str examples_get_cell(const struct table_reader *table, enum example_field field);

/* Returns the cleaned text of `input` under `spec`, or "!CODE" if it fails, allocated in `arena`.
 */
const char *examples_compute_result(const struct value_spec *spec, struct str input,
                                    struct arena *arena);

struct example_failure {
    uint32_t line;
    const char *column;
    const char *input;
    const char *expected;
    const char *actual; /* null if the rules do not declare `column` */
};

/* Zero-initialize before use. */
struct example_results {
    const char *path; /* of the examples file; null if the rules have none */
    size_t example_count;
    ARENA_LIST(struct example_failure) failures;
    struct arena arena; /* freed by the caller, after success and after failure */
};

/* Evaluates every example of `rules`, which were compiled from `bundle`. An unreadable examples
 * file fails with STATUS_USAGE. */
bool examples_evaluate(const struct rules *rules, const struct bundle *bundle,
                       struct example_results *results, struct error *error);
/* Appends `failure` to `out`, as in: day: "3/4/25" gives "2025-03-04", not "2025-04-03". */
void examples_describe_failure(struct buf *out, const struct example_failure *failure);

/* Fails with STATUS_USAGE if an example of `rules`, compiled from `edited`, fails but did not fail
 * in `original`. */
bool examples_check_edits(const struct rules *rules, const struct bundle *edited,
                          const struct bundle *original, struct error *error);

#endif
