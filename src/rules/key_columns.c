#include "rules/key_columns.h"

#include <stdlib.h>

bool key_columns_is_cell_output(const struct rules *rules, size_t index)
{
    const struct output_column *output = &rules->outputs.items[index];
    return output->kind == OUTPUT_VALUE && !rules->columns.items[output->owner].source;
}

bool key_columns_can_merge_change_key(const struct rules *rules)
{
    for (size_t i = 0; rules->dedupe.merge && i < rules->dedupe.key_count; i++)
        if (!key_columns_is_cell_output(rules, rules->dedupe.key[i]))
            return true;
    return false;
}

/* Sets the entries of `used_outputs` and `used_columns` that `output` reads directly. */
static void add_operands(const struct rules *rules, const struct output_column *output,
                         bool *used_outputs, bool *used_columns)
{
    if (output->kind == OUTPUT_DERIVED) {
        LIST_EACH(operand, rules->derived.items[output->owner].formula->columns)
            used_outputs[*operand] = true;
    } else if (output->kind == OUTPUT_LOOKUP) {
        const struct lookup_rule *lookup = &rules->lookups.items[output->owner];
        for (size_t i = 0; i < lookup->column_count; i++)
            used_outputs[lookup->columns[i]] = true;
        if (lookup->date_column != NONE)
            used_outputs[lookup->date_column] = true;
    } else {
        const char *source = rules->columns.items[output->owner].source;
        size_t source_column = source ? rules_find_column(rules, source) : NONE;
        used_columns[output->owner] = true;
        if (source_column != NONE)
            used_columns[source_column] = true;
    }
}

bool *key_columns_find_dependencies(const struct rules *rules)
{
    bool *used_outputs = mem_calloc(rules->outputs.count, sizeof *used_outputs);
    bool *used_columns = mem_calloc(rules->columns.count, sizeof *used_columns);
    for (size_t i = 0; i < rules->dedupe.key_count; i++)
        used_outputs[rules->dedupe.key[i]] = true;
    /* An output reads only earlier outputs. */
    for (size_t i = rules->outputs.count; i--;)
        if (used_outputs[i])
            add_operands(rules, &rules->outputs.items[i], used_outputs, used_columns);
    free(used_outputs);
    return used_columns;
}
