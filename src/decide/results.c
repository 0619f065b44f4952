/* results.c - computes the cleaned value of a fixed or waived cell under the current rules. */
#include <inttypes.h>

#include "decide/decide_internal.h"
#include "state/columns.h"

/* State for cleaning the rows of decisions under `preview`. */
struct cell_evaluator {
    const struct preview *preview;
    struct run_rows *rows;
    struct arena *arena;
    const char *column; /* the column name of the last lookup, whose result is cached in `field` */
    size_t field;
    const char *result; /* the last result copied to `arena`; reused for equal values */
};

static size_t find_field(struct cell_evaluator *evaluator, const char *column)
{
    if (column != evaluator->column) {
        evaluator->column = column;
        evaluator->field = columns_find_field(evaluator->preview->rules,
                                              run_rows_get_schema(evaluator->rows), column);
    }
    return evaluator->field;
}

static void record_cleaned_value(struct cell_evaluator *evaluator, const struct value *value,
                                 struct row_decision *decision)
{
    if (value->reason && !(value->flags & VALUE_AMOUNT))
        return;
    if (!str_equal(value->text, str_from_cstr(evaluator->result)))
        evaluator->result = arena_copy_str(evaluator->arena, value->text).ptr;
    decision->result = evaluator->result;
}

static bool report_unsplit_row(const struct cell_evaluator *evaluator, const struct row *row,
                               bool is_whole_row, struct error *error)
{
    const char *file_name = evaluator->preview->job.inputs[row->location.file].name;
    if (is_whole_row)
        return error_set(error, STATUS_USAGE,
                         "That text does not make a row of %s either. Give one line in the"
                         " file's format, with a value for each column.",
                         file_name);
    return error_set(error, STATUS_USAGE, "%s line %" PRIu32 " has no cells to fix (%s).%s",
                     file_name, row->location.line,
                     row->problem_count ? reason_get_info(row->problems[0].reason)->label
                                        : "header",
                     row->fate == FATE_QUARANTINED
                         ? " Type the whole line again, as the column " WHOLE_ROW ", or drop it."
                         : "");
}

static bool evaluate_fix(struct cell_evaluator *evaluator, struct row_decision *decision,
                         struct error *error)
{
    bool is_whole_row = strcmp(decision->column, WHOLE_ROW) == 0;
    size_t field = is_whole_row ? NONE : find_field(evaluator, decision->column);
    if (field == NONE && !is_whole_row)
        return error_set(error, STATUS_USAGE,
                         "The current rules omit the column %s, so there is nothing to fix.",
                         decision->column);
    const struct row *row =
        run_rows_try_fix(evaluator->rows, decision->location, field, decision->value, error);
    if (!row)
        return false;
    if (!row->has_values)
        return report_unsplit_row(evaluator, row, is_whole_row, error);
    if (!is_whole_row)
        record_cleaned_value(evaluator, &row->values[field], decision);
    return true;
}

static bool evaluate_waiver(struct cell_evaluator *evaluator, struct row_decision *decision,
                            struct error *error)
{
    size_t field =
        decision->reason == REASON_CHECK_FAILED ? NONE : find_field(evaluator, decision->column);
    if (field == NONE)
        return true;
    const struct row *row = run_rows_read(evaluator->rows, decision->location, error);
    if (row && row->has_values)
        record_cleaned_value(evaluator, &row->values[field], decision);
    return row != nullptr;
}

static bool evaluate_decision(struct cell_evaluator *evaluator, struct run *run,
                              struct resolved_decision *resolved, struct error *error)
{
    enum decision_kind kind = resolved->record.kind;
    if (kind != DECISION_FIX && kind != DECISION_WAIVE)
        return true;
    if (!evaluator->rows)
        evaluator->rows = run_rows_open(&evaluator->preview->job, run->index, error);
    bool ok = evaluator->rows != nullptr;
    for (size_t i = 0; ok && i < resolved->rows.count; i++)
        ok = (kind == DECISION_FIX ? evaluate_fix
                                   : evaluate_waiver)(evaluator, &resolved->rows.items[i], error);
    return ok;
}

bool decide_record_results(struct run *run, const struct preview *preview,
                           struct resolved_decision *resolved, size_t count, struct arena *arena,
                           struct error *error)
{
    struct cell_evaluator evaluator = {.preview = preview, .arena = arena, .result = ""};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = evaluate_decision(&evaluator, run, &resolved[i], error);
    run_rows_close(evaluator.rows);
    return ok;
}
