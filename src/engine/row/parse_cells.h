/* parse_cells.h - runs the per-cell steps for a whole row. */
#ifndef ROWCALL_ENGINE_ROW_PARSE_CELLS_H
#define ROWCALL_ENGINE_ROW_PARSE_CELLS_H

#include "engine/row/cleaner.h"

/* Sets `cleaner->row.cells` from `cleaner->record`, padded or joined to the header's width. */
void cells_load_record(struct cleaner *cleaner);
/* Returns a writable cell of `cleaner->row` for `field`. The cells are copied on first use, so
 * `cleaner->record` stays unchanged. */
struct cell *cells_get_mutable_cell(struct cleaner *cleaner, size_t field);
/* Appends to the cells of `cleaner->row` the text of the continuation lines that follow the
 * position of `reader`, which is not advanced. */
bool cells_append_continuations(struct cleaner *cleaner, const struct record_reader *reader,
                                struct error *error);
/* Parses `cleaner->row.cells` into values, outputs and amounts, and replaces the row's problems. */
void cells_parse(struct cleaner *cleaner);
/* Copies each number, as written in its cell, from `cleaner->values` to `cleaner->raw_numbers`. */
void cells_save_raw_numbers(struct cleaner *cleaner);

/* Sets the currency and factor of `context` for an amount of `column`, from the row's `values`.
 * `context` may then point into `values` and to `factor`. */
void cells_apply_units(const struct column_rule *column, const struct value *values,
                       struct value_context *context, struct decimal *factor);

/* Returns the text of `value` for an output of `kind` OUTPUT_VALUE or OUTPUT_SECOND, or an empty
 * string if `value` failed to parse. */
static inline struct str value_get_output_text(const struct value *value, enum output_kind kind)
{
    const struct str *text = kind == OUTPUT_VALUE ? &value->text : &value->second;
    return (struct str){text->ptr, value->reason ? 0 : text->len};
}

#endif
