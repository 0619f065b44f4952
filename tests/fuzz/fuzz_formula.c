/* Compiles the input as a derived column's formula, and as a check. */
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "rules/edit/edit.h"
#include "rules/rules.h"

#define RULES                                                                                     \
    "{\"rowcall\": 1, \"columns\": [{\"name\": \"a\", \"type\": \"money\"}, {\"name\": \"b c\", " \
    "\"type\": \"integer\"}, {\"name\": \"d\", \"type\": \"date\"}, {\"name\": \"t\"}], "         \
    "\"derived\": [{\"name\": \"x\", \"formula\": \"a\"}], "                                      \
    "\"checks\": [{\"name\": \"y\", \"rule\": \"a = x\"}]}"

/* Gives each column an extreme value of its type. The date is 9999-12-31. */
static void load_extreme_column(const void *context, size_t index, struct expr_value *value)
{
    enum value_type type = ((const struct rules *)context)->outputs.items[index].type;
    value->present = true;
    value->text = type_is_date(type) ? STR("9999-12-31") : STR("Aß 1");
    value->number = type_is_date(type)     ? (struct decimal){253402214400, 0}
                    : type == TYPE_INTEGER ? (struct decimal){1 - decimal_pow10(18), 0}
                                           : (struct decimal){decimal_pow10(30) - 1, 12};
}

static void check_expression(const struct rules *rules, const struct expr *expr,
                             size_t output_count)
{
    for (size_t i = 0; i < expr->columns.count; i++)
        if (expr->columns.items[i] >= output_count)
            abort();
    struct arena arena = {};
    struct expr_evaluator evaluator = {
        .load_column = load_extreme_column, .context = rules, .arena = &arena};
    struct expr_value result;
    expr_evaluate(expr, &evaluator, &result);
    if (result.present &&
        (result.divisor != 1 || !expr_format_value(&arena, expr->type, &result).len))
        abort();
    expr_evaluator_free(&evaluator);
    arena_free(&arena);
}

static void compile_formula(const char *key, const char *text)
{
    struct bundle bundle;
    struct error error;
    if (!bundle_load_text(&bundle, "rules.json", STR(RULES), &error))
        abort();
    struct rules *rules =
        edit_set_key(&bundle, key, text, &error) ? rules_compile(&bundle, &error) : nullptr;
    if (rules) {
        check_expression(rules, rules->derived.items[0].formula, rules->derived.items[0].output);
        check_expression(rules, rules->checks.items[0].rule, rules->outputs.count);
    } else if (error.status != STATUS_USAGE) {
        abort();
    }
    rules_free(rules);
    bundle_free(&bundle);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = str_dup((struct str){(const char *)data, size});
    compile_formula("derived.1.formula", text);
    compile_formula("checks.1.rule", text);
    free(text);
    return 0;
}
