/* settings.c - selects the rule key that is most relevant to a row's problem or to a hold. */
#include "rules/keys.h"
#include "suggest/suggest.h"

/* A key that starts with a period is an option of the failing column. */
static const char *const reason_keys[REASON_COUNT] = {
    [REASON_PREAMBLE] = "input.check_preamble",
    [REASON_SKIPPED] = "input.skip",
    [REASON_CONTINUATION] = "input.continuation",
    [REASON_FOOTER] = "input.check_footer",
    [REASON_SUSPECT_FOOTER] = "input.skip",
    [REASON_BAD_ENCODING] = "input.encoding",
    [REASON_BAD_QUOTE] = "input.escape",
    [REASON_HIDDEN_ROW] = "input.hidden_rows",
    [REASON_MISSING] = ".required",
    [REASON_PATTERN] = ".pattern",
    [REASON_FORMULA] = ".formulas",
    [REASON_CELL_ERROR] = ".missing",
    [REASON_UNMAPPED] = ".values",
    [REASON_NOT_A_NUMBER] = ".missing",
    [REASON_NOT_PLAIN] = ".notation",
    [REASON_AMBIGUOUS_NUMBER] = ".decimal",
    [REASON_AMBIGUOUS_SIGN] = ".negative",
    [REASON_TOO_PRECISE] = ".scale",
    [REASON_WRONG_CURRENCY] = ".currency",
    [REASON_INVALID_DATE] = ".formats",
    [REASON_AMBIGUOUS_DATE] = ".order",
    [REASON_PLACEHOLDER_DATE] = ".placeholders",
    [REASON_INVALID_PHONE] = ".region",
    [REASON_DUPLICATE] = "dedupe.losers",
    [REASON_DUPLICATE_CONFLICT] = "dedupe.keep",
    [REASON_ALREADY_DELIVERED] = "dedupe.across",
    [REASON_BALANCE_ROW] = "balance.keep_rows",
    [REASON_OVERLAP] = "balance.across",
};

static const char *const hold_keys[HOLD_KIND_COUNT] = {
    [HOLD_ACROSS] = "dedupe.across",
    [HOLD_BALANCE] = "balance.column",
    [HOLD_FOOTER] = "input.check_footer",
    [HOLD_LIMIT] = "limits",
    [HOLD_RESENT] = "dedupe.across",
    [HOLD_TOTAL] = "input.skip",
    [HOLD_UNREAD_TABLE] = "input.ignore_sheets",
};

static bool is_above_maximum(const struct value_spec *spec, const struct value *value)
{
    struct decimal max;
    if (!spec->max || !spec->min)
        return spec->max != nullptr;
    if (type_is_date(spec->type))
        return str_compare(value->text, str_from_cstr(spec->max)) > 0;
    return decimal_parse(str_from_cstr(spec->max), &max) && decimal_compare(value->number, max) > 0;
}

static const char *find_column_key(const struct column_rule *column, const struct row *row,
                                   const struct row_problem *problem, struct arena *arena)
{
    const char *option = reason_keys[problem->reason];
    if (problem->reason == REASON_OUT_OF_RANGE)
        option = is_above_maximum(&column->spec, &row->values[problem->field]) ? ".max" : ".min";
    else if (problem->reason == REASON_SKIPPED)
        option = ".drop_values";
    if (option && *option != '.')
        return option;
    const struct rule_key *key =
        option ? key_find(&section_column, str_from_cstr(option + 1)) : nullptr;
    return arena_format_text(arena, "%s.%s", column->name,
                             key && key_applies_to_type(key, column->spec.type) ? key->name
                                                                                : "on_error");
}

const char *suggest_problem_setting(const struct rules *rules, const struct row *row,
                                    const struct row_problem *problem, struct arena *arena)
{
    if (problem->lookup)
        return arena_format_text(arena, "lookups.%td.%s",
                                 problem->lookup - rules->lookups.items + 1,
                                 problem->reason == REASON_LOOKUP_AMBIGUOUS ? "keep" : "on_error");
    if (problem->reason == REASON_WRONG_WIDTH)
        return row->record->count < row->width ? "input.short_rows" : "input.long_rows";
    for (size_t i = 0; problem->reason == REASON_CHECK_FAILED && i < rules->checks.count; i++)
        if (strcmp(rules->checks.items[i].name, problem->column) == 0)
            return arena_format_text(arena, "checks.%zu.rule", i + 1);
    if (problem->field < rules->columns.count)
        return find_column_key(&rules->columns.items[problem->field], row, problem, arena);
    for (size_t i = 0; i < rules->derived.count; i++)
        if (strcmp(rules->outputs.items[rules->derived.items[i].output].name, problem->column) == 0)
            return arena_format_text(arena, "derived.%zu.formula", i + 1);
    const char *key = reason_keys[problem->reason];
    if (key && *key == '.')
        return *problem->column ? arena_format_text(arena, "%s%s", problem->column, key) : nullptr;
    return key;
}

const char *suggest_hold_setting(const struct rules *rules, const struct hold *hold,
                                 struct arena *arena)
{
    size_t column = hold->kind == HOLD_CONVENTION ? rules_find_column(rules, hold->column) : NONE;
    if (column == NONE)
        return hold_keys[hold->kind];
    return arena_format_text(arena, "%s.%s", rules->columns.items[column].name,
                             type_is_date(rules->columns.items[column].spec.type) ? "order"
                                                                                  : "decimal");
}
