/* balance.c - compiles the "balance" object. */
#include "rules/compile/compiler.h"

/* Stores in `*output` the index of the output named by `node`. Fails unless the output type
 * satisfies `has_type`. Does nothing if `node` is null. */
static bool find_typed_output(struct rules_compiler *compiler, const cJSON *node,
                              bool (*has_type)(enum value_type), const char *type_names,
                              size_t *output)
{
    return !node ||
           (compiler_find_output(compiler, node, node->valuestring, output) &&
            (has_type(compiler->rules->outputs.items[*output].type) ||
             compiler_fail(
                 compiler, node, "\"%s\" is of type %s. Name a %s column.", node->valuestring,
                 type_get_name(compiler->rules->outputs.items[*output].type), type_names)));
}

static bool validate_balance(struct rules_compiler *compiler, const cJSON *object)
{
    const struct rules *rules = compiler->rules;
    const struct balance_rule *rule = &rules->balance;
    if (rule->column == NONE && !balance_rule_has_labels(rule))
        return compiler_fail(compiler, object,
                             "\"balance\" needs \"column\": the running balance. Set "
                             "balance.column first.");
    if (rule->column != NONE && rules->outputs.items[rule->column].kind != OUTPUT_VALUE)
        return compiler_fail(compiler, json_get_member(object, "column"),
                             "a derived column is not a stated balance. Name a column of the "
                             "file.");
    return (rule->amount_column != NONE && rule->amount != rule->column) ||
           compiler_fail(compiler, object,
                         "\"balance\" needs \"amount\": a number column, other than the balance, "
                         "by which the balance changes.");
}

bool compile_balance(struct rules_compiler *compiler, const cJSON *object)
{
    struct rules *rules = compiler->rules;
    struct balance_rule *rule = &rules->balance;
    if (!object)
        return true;
    const cJSON *names = json_get_member(object, "account");
    size_t *account =
        arena_calloc(&rules->arena, (size_t)cJSON_GetArraySize(names), sizeof *account);
    *rule = (struct balance_rule){.is_enabled = true,
                                  .column = NONE,
                                  .amount = rules->stake,
                                  .date = NONE,
                                  .account = account,
                                  .across = RULES_ACROSS_MAX};
    keys_load_values(&section_balance, object, rule, &rules->arena);
    for (size_t i = 0; i < rules->outputs.count && rule->date == NONE; i++)
        if (type_is_date(rules->outputs.items[i].type))
            rule->date = i;
    JSON_EACH(name, names)
        if (!compiler_find_output(compiler, name, name->valuestring,
                                  &account[rule->account_count++]))
            return false;
    const char *numbers = "money, decimal or integer";
    if (!find_typed_output(compiler, json_get_member(object, "column"), type_is_number, numbers,
                           &rule->column) ||
        !find_typed_output(compiler, json_get_member(object, "amount"), type_is_number, numbers,
                           &rule->amount) ||
        !find_typed_output(compiler, json_get_member(object, "date"), type_is_date,
                           "date or datetime", &rule->date))
        return false;
    rule->amount_column = rules_find_amount_column(rules, rule->amount, false);
    return validate_balance(compiler, object);
}
