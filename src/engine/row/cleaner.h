/* cleaner.h - converts one record to one row by running every step that is independent of other
 * rows. */
#ifndef ROWCALL_ENGINE_ROW_CLEANER_H
#define ROWCALL_ENGINE_ROW_CLEANER_H

#include "engine/row/record_classifier.h"
#include "input/csv/record_splitter.h"

/* A number as written in its cell, before any fix, factor or rounding. Footers are checked against
 * raw numbers. */
struct raw_number {
    bool present;
    bool unreadable;
    struct decimal number;
};

/* The reader, value and output index of one field. */
struct field_slot {
    struct value_reader *reader;
    struct value *value;
    size_t field;
    size_t output;
};

/* Per-thread state. The results are valid until the next call on the cleaner or on the record's
 * reader. */
struct cleaner {
    const struct plan *plan;
    struct row row;
    /* The record being processed: the input record, or the replacement from a whole-row fix. */
    struct record record;
    struct record_classification classification;
    bool is_header;
    unsigned value_flags;       /* union of the flags of all values */
    unsigned *needs_no_quoting; /* Indexed by output; nonzero if the cell needs no quotes. */
    /* Indexed by number field; set for a row with values and for a footer. */
    struct raw_number *raw_numbers;

    /* Set by the caller: the cells to merge into rows, sorted by location. */
    const struct cell_fill *fills;
    size_t fill_count;

    const struct row_decision *dropped_by;
    bool adjusted;                   /* a decision changed the row's amounts */
    struct amount *original_amounts; /* indexed by output; valid if `adjusted` */
    bool *fixed;                     /* indexed by field; valid if `adjusted` */

    /* Set if the rules have a balance rule. `present` is true only for a balance row. */
    struct amount stated_balance;
    enum balance_side balance_side;

    /* The remaining members are private to the files of engine/row. */
    const struct plan_file *file;
    struct record_classifier classifier;
    const struct input_field *unparsed_field; /* number field that failed to parse in a footer */
    struct value_reader **readers;
    /* Set if the dedupe key is the value of a single column. */
    const struct value_reader *key_reader;
    struct field_slot *field_slots; /* in parse order */
    /* Storage for the row's cells, unused if `row.cells` points to `record.cells`. */
    struct cell *cells;
    struct value *values;
    struct str *outputs;
    struct amount *amounts;
    size_t *lookup_entries;
    bool *failed; /* indexed by output; used for looked-up and derived outputs */
    LIST(struct row_problem) problems;
    LIST(const struct row_decision *) decisions; /* decisions for this row */
    const char *match_limit_name; /* of the rule that exceeded the match limit, or null */
    struct row_operands operands;
    struct expr_evaluator evaluator;
    struct record original_record;
    struct record_splitter splitter;
    struct record_reader *lookahead_reader;
    struct buf key;
    struct buf join_buffer; /* scratch buffer; never referenced by `row` */
    struct arena arena;
};

struct cleaner *cleaner_new(const struct plan *plan);
void cleaner_free(struct cleaner *cleaner);

/* Processes `cleaner->record`, which `reader` has just read from `file`. `tentative_decision` is an
 * additional decision for the record, or null. */
bool cleaner_process_record(struct cleaner *cleaner, uint32_t file,
                            const struct record_reader *reader,
                            const struct row_decision *tentative_decision, struct error *error);

/* Reads the next record of `file` from `reader`, and calls cleaner_process_record. Reaching the end
 * of input is an error. */
static inline bool cleaner_process_next_record(struct cleaner *cleaner, uint32_t file,
                                               struct record_reader *reader,
                                               const struct row_decision *tentative_decision,
                                               struct error *error)
{
    return block_scan_read_record(reader, &cleaner->record, error) &&
           cleaner_process_record(cleaner, file, reader, tentative_decision, error);
}

/* Computes only `cleaner->row.key`, from the first `key_width` cells of `record`, which must have
 * no decision. May produce a key where cleaner_process_record would produce none. */
void cleaner_compute_key(struct cleaner *cleaner, uint32_t file, const struct record *record);

/* Returns true if `cleaner->record`, read from another source, would be a clean row of `file` with
 * a number or a date. If the schema has no number or date field, at least 2 fields and more than
 * half of all fields must be nonempty instead. */
bool cleaner_is_clean_data_record(struct cleaner *cleaner, uint32_t file);

/* Adds `reason` with `fate` to `cleaner->row` and updates the row's fate. Returns the new problem
 * for the caller to complete. */
struct row_problem *cleaner_add_problem(struct cleaner *cleaner, enum reason reason,
                                        enum fate fate);

/* Like cleaner_add_problem, but first removes all problems from `cleaner->row`. */
struct row_problem *cleaner_replace_reasons(struct cleaner *cleaner, enum reason reason,
                                            enum fate fate);

/* Returns true if `output` is empty because its cell, or a source cell of a derived `output`,
 * failed to parse. */
static inline bool cleaner_has_failed_output(const struct cleaner *cleaner, size_t output)
{
    const struct output_column *column = &cleaner->plan->schema.outputs[output];
    return column->kind == OUTPUT_VALUE ? cleaner->values[column->owner].reason != REASON_NONE
                                        : cleaner->failed[output];
}

#endif
