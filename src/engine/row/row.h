/* row.h - one input record and its cleaning results. */
#ifndef ROWCALL_ENGINE_ROW_ROW_H
#define ROWCALL_ENGINE_ROW_ROW_H

#include "engine/job.h"
#include "value/value.h"

/* An input column that is read. Declared columns come first, in rule order, followed by undeclared
 * columns. */
struct input_field {
    const char *name;
    const struct column_rule *column; /* `plan->undeclared` for an undeclared column */
};

/* The input fields and output columns of a job. */
struct row_schema {
    const struct input_field *fields;
    size_t field_count;
    /* The columns of clean.csv. For an undeclared column, `owner` is its field index. */
    const struct output_column *outputs;
    size_t output_count;
    size_t stake; /* index into `outputs`, or NONE */
};

/* One of a row's reasons. */
struct row_problem {
    enum reason reason;
    enum fate fate; /* the fate that this reason alone would cause */
    /* Name of a field, derived column or check; "" for the whole row. */
    const char *column;
    size_t field; /* index of the failing cell's field, or NONE */
    /* Identifies the problem's group: the trimmed cell, or the dedupe key. Empty for a row that is
     * a duplicate by a reviewer's decision. */
    struct str value;
    /* For a duplicate, the kept or conflicting row; `other.line` is 0 if there is none. */
    struct row_location other;
    const char *other_description; /* describes `other`; null for a kept row of this job */
    /* For SUSPECT_FOOTER: the number field whose cell did not parse, or null. */
    const struct input_field *unparsed_field;
    const struct lookup_rule *lookup; /* for LOOKUP_MISSING and LOOKUP_AMBIGUOUS */
};

/* A number and its currency. `currency` is "" if there is none, or the currency cell's text if that
 * cell failed. */
struct amount {
    bool present;
    bool unreadable;   /* the cell has text that could not be parsed */
    bool unit_unknown; /* the currency or sign cell failed, so the amount is unknown */
    struct decimal number;
    struct str currency;
};

/* A cell that dedupe.merge copies into an empty cell of the row at `location`. */
struct cell_fill {
    struct row_location location;
    struct row_location source;
    size_t field;
    struct cell cell;
};

struct row {
    struct row_location location;
    const struct record *record;
    /* Position in `record` for each field; NONE if the file lacks the field. */
    const size_t *positions;
    size_t width;   /* cell count of the file's header */
    enum fate fate; /* clean, quarantined or dropped */
    const struct row_problem *problems;
    size_t problem_count;
    int64_t preferred; /* id of the decision that makes the row the keeper of its key, or 0 */

    bool has_wrong_width; /* the row is rejected, and its cell count does not match the header */
    bool is_data;         /* false for a non-data record, such as a title, header or footer */
    /* False if the record is not data or could not be split. The following members are then
     * unset. */
    bool has_values;
    const struct cell *cells;   /* Indexed by field, after continuation lines and fixes. */
    const struct value *values; /* indexed by field */
    /* The cells of clean.csv, indexed by output; a failed cell is empty. */
    const struct str *outputs;
    const struct amount *amounts;  /* indexed by output; set for number outputs */
    const struct cell_fill *fills; /* the merged cells, which `cells` includes */
    size_t fill_count;
    const size_t *lookup_entries; /* by lookup: the entry of the row's key, or DICT_ABSENT */
    /* True if a dedupe key is configured and no key cell is empty or failed. */
    bool has_key;
    struct str key; /* the key's cells, joined by U+001F */
};

/* Converts `output`, an index into `rules->outputs`, which excludes undeclared columns, to an index
 * into `schema->outputs`. NONE maps to NONE. */
static inline size_t row_schema_map_output(const struct row_schema *schema,
                                           const struct rules *rules, size_t output)
{
    if (output == NONE || rules->outputs.items[output].kind <= OUTPUT_RAW)
        return output;
    return output + schema->output_count - rules->outputs.count;
}

/* Return the index of the field or output of `schema` named exactly `name`, or NONE. */
size_t row_schema_find_field(const struct row_schema *schema, const char *name);
size_t row_schema_find_output(const struct row_schema *schema, const char *name);

static inline bool reason_is_duplicate(enum reason reason)
{
    return reason == REASON_DUPLICATE || reason == REASON_DUPLICATE_CONFLICT ||
           reason == REASON_ALREADY_DELIVERED;
}

/* Returns the stake of `row`. The result's `present` is false if `row` has no stake. */
const struct amount *row_get_stake(const struct row_schema *schema, const struct row *row);

/* Returns the stake that `row` adds to the clean total if it is kept: none if its cell failed. */
const struct amount *row_get_clean_stake(const struct row_schema *schema, const struct row *row);
/* Returns the stake that `row` adds to the total of its own fate. */
const struct amount *row_get_fate_stake(const struct row_schema *schema, const struct row *row);

/* Returns a hash of the cells of `row->record` and of `row->has_wrong_width`. Workspaces store the
 * hash, so the algorithm must not change. */
uint64_t row_compute_fingerprint(const struct row *row);

/* Appends `location` to `out` as "line N", preceded by the file name if `location.file` differs
 * from `from.file`. */
void row_location_describe(struct buf *out, const struct job *job, struct row_location from,
                           struct row_location location);

/* Appends the message for `problem` to `out`, in the format of the _detail column. */
void row_describe_problem(struct buf *out, const struct job *job, const struct row_schema *schema,
                          const struct row *row, const struct row_problem *problem);

/* Returns true if the message for `problem` depends only on its column, reason, fate and value. */
static inline bool problem_is_cacheable_by_value(const struct row_problem *problem)
{
    return problem->field != NONE && !problem->lookup && problem->reason != REASON_OUT_OF_RANGE;
}

/* Returns true if the message for `problem` of `row` depends only on its reason, apart from the
 * trailing `problem->other.line`. */
static inline bool problem_is_cacheable_by_reason(const struct row *row,
                                                  const struct row_problem *problem)
{
    return problem->other.line && problem->other.file == row->location.file &&
           !problem->other_description;
}

/* Returns the number of `output`, which has a number or date type and is not empty in `row`. */
static inline struct decimal row_get_number(const struct row_schema *schema, const struct row *row,
                                            size_t output)
{
    const struct output_column *column = &schema->outputs[output];
    return column->kind == OUTPUT_VALUE ? row->values[column->owner].number
                                        : row->amounts[output].number;
}

/* The row from which an expression of `rules` reads its columns. */
struct row_operands {
    const struct rules *rules;
    const struct row_schema *schema;
    const struct row *row;
};

/* Returns an evaluator that borrows `operands` and `arena`. Free it with expr_evaluator_free. */
struct expr_evaluator row_create_evaluator(const struct row_operands *operands,
                                           struct arena *arena);

#endif
