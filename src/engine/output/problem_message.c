/* problem_message.c - formats the message for a row's problem. */
#include "engine/row/evaluate_rules.h"

void row_location_describe(struct buf *out, const struct job *job, struct row_location from,
                           struct row_location location)
{
    if (location.file != from.file) {
        buf_add_cstr(out, job->inputs[location.file].name);
        buf_add_char(out, ' ');
    }
    buf_add_str(out, STR("line "));
    buf_add_uint(out, location.line);
}

static void describe_duplicate(struct buf *out, const struct job *job, const struct row *row,
                               const struct row_problem *problem)
{
    const struct dedupe_rule *dedupe = &job->rules->dedupe;
    if (problem->reason == REASON_OVERLAP) {
        buf_add_str(out, STR("the same booking as "));
    } else if (problem->reason == REASON_POSSIBLE_DUPLICATE) {
        buf_add_str(out, STR("it may repeat "));
    } else if (problem->reason == REASON_ALREADY_DELIVERED || !problem->value.len ||
               !row->has_key) {
        buf_add_str(out, STR("the same as "));
    } else {
        buf_add_str(out, STR("same "));
        for (size_t i = 0; i < dedupe->key_count; i++) {
            buf_add_cstr(out, i ? " and " : "");
            buf_add_cstr(out, job->rules->outputs.items[dedupe->key[i]].name);
        }
        buf_add_str(out, problem->reason == REASON_DUPLICATE ? STR(" as ")
                                                             : STR(" but other values than "));
    }
    if (problem->other_description) {
        buf_add_cstr(out, problem->other_description);
        return;
    }
    buf_add_cstr(out, problem->reason == REASON_DUPLICATE ? "the kept " : "");
    row_location_describe(out, job, row->location, problem->other);
}

/* Appends the values of the columns of `expr`, or both sides if it compares numbers or dates. */
static void describe_operands(struct buf *out, const struct expr *expr,
                              struct expr_evaluator *evaluator, const struct row_operands *operands)
{
    struct str sides[2];
    if (expr_evaluate_comparison_operands(expr, evaluator, sides)) {
        buf_printf(out, ": %.*s against %.*s", STR_ARG(sides[0]), STR_ARG(sides[1]));
        return;
    }
    for (size_t i = 0; i < expr->columns.count; i++) {
        size_t output =
            row_schema_map_output(operands->schema, operands->rules, expr->columns.items[i]);
        struct str text = operands->row->outputs[output];
        buf_printf(out, "%s %s is ", i ? "," : ":", operands->schema->outputs[output].name);
        if (text.len)
            buf_printf(out, "\"%.*s\"", STR_ARG(text));
        else
            buf_add_cstr(out, "empty");
    }
}

static void describe_check(struct buf *out, const struct rules *rules,
                           const struct row_schema *schema, const struct row *row, const char *name)
{
    const struct check_rule *check = rules->checks.items;
    while (strcmp(check->name, name) != 0)
        check++;
    struct arena arena = {};
    const struct row_operands operands = {rules, schema, row};
    struct expr_evaluator evaluator = row_create_evaluator(&operands, &arena);
    struct expr_value result;
    const struct expr *condition = check->rule;
    if (check->when)
        expr_evaluate(check->when, &evaluator, &result);
    if (check->when && evaluator.mixes_currencies)
        condition = check->when;
    else
        expr_evaluate(condition, &evaluator, &result);
    buf_printf(out, "%s is not true", condition->source);
    describe_operands(out, condition, &evaluator, &operands);
    if (evaluator.mixes_currencies)
        buf_add_cstr(out, ", in different currencies");
    expr_evaluator_free(&evaluator);
    arena_free(&arena);
}

static void describe_lookup(struct buf *out, const struct row_problem *problem)
{
    buf_printf(out, "\"%.*s\" %s %s", STR_ARG(problem->value),
               problem->reason == REASON_LOOKUP_MISSING ? "is not in" : "has rows that disagree in",
               problem->lookup->table_name);
}

static void describe_width(struct buf *out, const struct row *row)
{
    buf_add_str(out, STR("the row has "));
    buf_add_count_and_noun(out, row->record->count, "cell");
    buf_add_str(out, STR(" and the header "));
    buf_add_count(out, row->width);
    if (row->record->count > row->width && !row->record->cells[row->record->count - 1].len)
        buf_add_str(out, STR(": a separator may be doubled, or unquoted inside a number or text"));
    else if (row->record->count >= row->width)
        buf_add_str(out, STR(": a separator may stand unquoted inside a number or text"));
}

static void describe_unparsed_total(struct buf *out, const struct row_schema *schema,
                                    const struct row *row, const struct input_field *field)
{
    buf_printf(out, "it is labelled like a total, but its %s does not parse: ", field->name);
    value_describe(out, &field->column->spec, &row->values[field - schema->fields]);
}

/* Constant messages for whole-record reasons, indexed by reason. */
static const char *const fixed_messages[REASON_COUNT] = {
    [REASON_PREAMBLE] = "it stands above the header",
    [REASON_BLANK_ROW] = "the row is empty",
    [REASON_REPEATED_HEADER] = "the header again",
    [REASON_SKIPPED] = "it matches input.skip or input.skip_tables",
    [REASON_CONTINUATION] = "its text belongs to the row above",
    [REASON_FOOTER] = "a total, not a row of data",
    [REASON_BALANCE_ROW] = "it states a balance, and books nothing",
    [REASON_SUSPECT_FOOTER] = "it is labelled like a total, but has text beside its label",
    [REASON_BAD_ENCODING] = "it has bytes that are not text in the file's encoding",
    [REASON_BAD_QUOTE] = "a quoted cell does not start or end properly",
    [REASON_HIDDEN_ROW] = "the row is hidden or filtered out in its sheet",
    [REASON_REVIEWER_DROPPED] = "a reviewer dropped it",
    [REASON_STALE_DECISION] = "the rules have changed what a reviewer's decision on it comes to",
    [REASON_WRONG_CURRENCY] = "it adds up amounts in different currencies",
    [REASON_OUT_OF_RANGE] = "the result has more than 18 digits before the point",
    [REASON_NOT_A_NUMBER] = "it divides by zero",
    [REASON_TOO_PRECISE] = "the result has more than 12 decimal places; use round()",
    [REASON_FORMULA] = "the text is a formula that a spreadsheet would run",
};

void row_describe_problem(struct buf *out, const struct job *job, const struct row_schema *schema,
                          const struct row *row, const struct row_problem *problem)
{
    enum reason reason = problem->reason;
    if (*problem->column) {
        buf_add_cstr(out, problem->column);
        buf_add_str(out, STR(": "));
    }
    if (reason_is_duplicate(reason) || reason == REASON_OVERLAP ||
        reason == REASON_POSSIBLE_DUPLICATE)
        describe_duplicate(out, job, row, problem);
    else if (reason == REASON_LOOKUP_MISSING || reason == REASON_LOOKUP_AMBIGUOUS)
        describe_lookup(out, problem);
    else if (reason == REASON_CHECK_FAILED)
        describe_check(out, job->rules, schema, row, problem->column);
    else if (reason == REASON_BAD_JSON)
        buf_add_str(out, problem->value);
    else if (reason == REASON_WRONG_WIDTH)
        describe_width(out, row);
    else if (reason == REASON_SUSPECT_FOOTER && problem->unparsed_field)
        describe_unparsed_total(out, schema, row, problem->unparsed_field);
    else if (problem->field != NONE)
        value_describe(out, &schema->fields[problem->field].column->spec,
                       &row->values[problem->field]);
    else
        buf_add_cstr(out, fixed_messages[reason]);
    if (reason == REASON_PREAMBLE && problem->fate == FATE_QUARANTINED)
        buf_add_str(out, STR(", yet reads as a row of data"));
    if (problem->fate == FATE_BLANKED)
        buf_add_str(out, STR(" (left empty)"));
}
