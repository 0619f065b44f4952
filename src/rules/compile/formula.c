/* formula.c - compiles derived columns and checks. */
#include "rules/compile/compiler.h"
#include "value/currency.h"

static bool find_expression_column(void *context, const char *name, struct expr_column *column,
                                   struct error *error)
{
    const struct rules *rules = context;
    column->index = rules_find_output(rules, name);
    if (column->index == NONE)
        return compiler_report_unknown_column(rules, name, error);
    const struct output_column *output = &rules->outputs.items[column->index];
    bool is_money_cell = output->kind == OUTPUT_VALUE && output->type == TYPE_MONEY;
    column->type = output->type;
    column->min_scale = is_money_cell ? rules->columns.items[output->owner].spec.scale : 0;
    return true;
}

/* Compiles the string `node` to an expression that the rules own. Returns null on failure. */
static const struct expr *compile_expression(struct rules_compiler *compiler, const cJSON *node)
{
    struct expr *expr = expr_compile(node->valuestring,
                                     &(struct expr_scope){find_expression_column, compiler->rules},
                                     compiler->error);
    if (!expr) {
        compiler_prefix_location(compiler, node);
        return nullptr;
    }
    *LIST_ADD(compiler->rules->expressions) = expr;
    if (expr->columns.count || expr->type == TYPE_TEXT)
        return expr;
    (void)compiler_fail(compiler, node,
                        "\"%s\" names no column. A name that is a number goes in square brackets.",
                        node->valuestring);
    return nullptr;
}

bool compile_derived_column(struct rules_compiler *compiler, const cJSON *object)
{
    struct rules *rules = compiler->rules;
    struct derived_column derived = {
        .output = rules->outputs.count,
        .formula = compile_expression(compiler, json_get_member(object, "formula"))};
    if (!derived.formula)
        return false;
    keys_load_values(&section_derived, object, &derived, &rules->arena);
    enum value_type type = derived.formula->type;
    if (derived.currency &&
        (!type_is_number(type) || !currency_find(str_from_cstr(derived.currency))))
        return compiler_fail(compiler, json_get_member(object, "currency"),
                             "\"currency\" needs a formula whose result is a number, and an ISO "
                             "4217 code such as EUR.");
    struct output_column output = {.kind = OUTPUT_DERIVED,
                                   .type = derived.currency         ? TYPE_MONEY
                                           : type == TYPE_CONDITION ? TYPE_TEXT
                                                                    : type,
                                   .owner = rules->derived.count};
    *LIST_ADD(rules->derived) = derived;
    return compiler_add_output(compiler, json_get_member(object, "name"), output);
}

/* Compiles the string `node` into `*condition`, unless `node` is null. */
static bool compile_condition(struct rules_compiler *compiler, const cJSON *node,
                              const struct expr **condition)
{
    if (!node)
        return true;
    *condition = compile_expression(compiler, node);
    return *condition &&
           ((*condition)->type == TYPE_CONDITION ||
            compiler_fail(compiler, node,
                          "\"%s\" is not a condition: one of = != < <= > >= is missing.",
                          node->valuestring));
}

bool compile_check(struct rules_compiler *compiler, const cJSON *object)
{
    struct rules *rules = compiler->rules;
    struct check_rule check = {.on_error = FATE_QUARANTINED};
    keys_load_values(&section_check, object, &check, &rules->arena);
    if (!compile_condition(compiler, json_get_member(object, "rule"), &check.rule) ||
        !compile_condition(compiler, json_get_member(object, "when"), &check.when))
        return false;
    const cJSON *name = json_get_member(object, "name");
    if (strchr(check.name, ';'))
        return compiler_fail(compiler, name, "a semicolon separates reasons. Leave it out here.");
    if (name_index_add_name(&compiler->check_names, check.name, rules->checks.count) <
        rules->checks.count)
        return compiler_fail(compiler, name, "an earlier check has this name. Rename one.");
    *LIST_ADD(rules->checks) = check;
    return true;
}
