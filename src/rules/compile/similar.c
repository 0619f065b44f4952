/* similar.c - compiles the "similar" rules. */
#include "rules/compile/compiler.h"
#include "similarity/linkage/linkage.h"

/* Checks that each string of `names` is an output name, and adds the string count to `*count`. */
static bool check_columns(struct rules_compiler *compiler, const cJSON *names, size_t *count)
{
    size_t output;
    JSON_EACH(name, names) {
        if (!compiler_find_output(compiler, name, name->valuestring, &output))
            return false;
        ++*count;
    }
    return true;
}

static bool compile_window(struct rules_compiler *compiler, const cJSON *object,
                           struct similar_rule *rule)
{
    const cJSON *column = json_get_member(object, "column");
    size_t output;
    keys_load_values(&section_within, object, rule, &compiler->rules->arena);
    if (!compiler_find_output(compiler, column, column->valuestring, &output))
        return false;
    enum value_type type = compiler->rules->outputs.items[output].type;
    return type_is_date(type) ||
           compiler_fail(compiler, column,
                         "\"%s\" is of type %s, which has no days. Name a date or datetime column.",
                         column->valuestring, type_get_name(type));
}

bool compile_similar_rule(struct rules_compiler *compiler, const cJSON *object)
{
    struct rules *rules = compiler->rules;
    struct similar_rule rule = {.on_match = FATE_QUARANTINED};
    keys_load_values(&section_similar, object, &rule, &rules->arena);
    LIST_EACH(other, rules->similar)
        if (strcmp(other->name, rule.name) == 0)
            return compiler_fail(compiler, json_get_member(object, "name"),
                                 "another similar rule is named \"%s\". Rename one.", rule.name);
    const cJSON *window = json_get_member(object, "within");
    size_t column_count = window != nullptr;
    if (!check_columns(compiler, json_get_member(object, "columns"), &column_count) ||
        !check_columns(compiler, json_get_member(object, "exact"), &column_count) ||
        (window && !compile_window(compiler, window, &rule)))
        return false;
    *ARENA_LIST_ADD(&rules->arena, rules->similar) = rule;
    return column_count <= LINKAGE_COLUMNS_MAX ||
           compiler_fail(compiler, object, "it names %zu columns. Name at most %d.", column_count,
                         LINKAGE_COLUMNS_MAX);
}
