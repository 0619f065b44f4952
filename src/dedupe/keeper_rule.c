#include "dedupe/keeper_rule.h"

bool keeper_is_eligible(const struct row *row)
{
    for (size_t i = 0; i < row->problem_count; i++)
        if (!fate_keeps_row(row->problems[i].fate) && !reason_is_duplicate(row->problems[i].reason))
            return false;
    return row->has_values && row->has_key;
}

struct keeper_sort_key keeper_make_sort_key(const struct row_schema *schema, const struct row *row,
                                            size_t by_output)
{
    struct keeper_sort_key sort_key = {.location = row->location, .preferred = row->preferred};
    for (size_t i = 0; i < schema->output_count; i++)
        sort_key.nonempty_count += row->outputs[i].len && schema->outputs[i].kind != OUTPUT_RAW;
    if (by_output == NONE || !row->outputs[by_output].len)
        return sort_key;
    const struct output_column *output = &schema->outputs[by_output];
    sort_key.has_by = true;
    if (output->type == TYPE_MONEY)
        sort_key.by_currency = (uint32_t)str_hash_with_seed(0, row->amounts[by_output].currency);
    sort_key.by_number = row_get_number(schema, row, by_output);
    return sort_key;
}

struct priority_rank keeper_make_priority_rank(const struct rules *rules,
                                               const struct priority_rule *priority,
                                               const struct row_schema *schema,
                                               const struct row *row)
{
    size_t output = row_schema_map_output(schema, rules, priority->output);
    struct str text = row->outputs[output];
    if (priority->kind == PRIORITY_FILLED || !text.len)
        return (struct priority_rank){.is_present = text.len > 0};
    if (priority->kind == PRIORITY_VALUES) {
        for (size_t i = 0; i < priority->values.count; i++)
            if (str_equal_caseless(text, str_from_cstr(priority->values.items[i])))
                return (struct priority_rank){.is_present = true, .number.units = -(int128)i};
        return (struct priority_rank){};
    }
    struct keeper_sort_key sort_key = keeper_make_sort_key(schema, row, output);
    return (struct priority_rank){true, sort_key.by_currency,
                                  priority->kind == PRIORITY_HIGHEST
                                      ? sort_key.by_number
                                      : decimal_negate(sort_key.by_number)};
}

/* Returns a positive number if `a` ranks above `b` by the priorities of `rule`, a negative number
 * if `a` ranks below `b`, and 0 for a tie. Sets `*mixes_currencies` if two compared amounts have
 * different currencies. */
static int compare_priorities(const struct dedupe_rule *rule, const struct keeper_sort_key *a,
                              const struct keeper_sort_key *b, bool *mixes_currencies)
{
    int order = 0;
    for (size_t i = 0; i < rule->priority_count && !order; i++) {
        struct priority_rank left;
        struct priority_rank right;
        memcpy(&left, (const char *)a->ranks + i * sizeof left, sizeof left);
        memcpy(&right, (const char *)b->ranks + i * sizeof right, sizeof right);
        if (left.is_present != right.is_present)
            return left.is_present - right.is_present;
        *mixes_currencies |= left.currency != right.currency;
        order = decimal_compare(left.number, right.number);
    }
    return order;
}

bool keeper_has_higher_rank(const struct dedupe_rule *rule, const struct keeper_sort_key *a,
                            const struct keeper_sort_key *b)
{
    enum keep_rule keep = rule->keep;
    bool is_earlier = row_location_is_before(a->location, b->location);
    if (a->preferred != b->preferred)
        return a->preferred > b->preferred;
    int priority_order = compare_priorities(rule, a, b, &(bool){});
    if (priority_order)
        return priority_order > 0;
    if (keep == KEEP_MOST_COMPLETE && a->nonempty_count != b->nonempty_count)
        return a->nonempty_count > b->nonempty_count;
    if (keep == KEEP_HIGHEST || keep == KEEP_LOWEST) {
        if (a->has_by != b->has_by)
            return a->has_by;
        int order = decimal_compare(a->by_number, b->by_number);
        if (order)
            return (order > 0) == (keep == KEEP_HIGHEST);
    }
    return keep == KEEP_LAST || keep == KEEP_HIGHEST ? !is_earlier : is_earlier;
}

bool keeper_has_conflict(const struct dedupe_rule *rule, const struct keeper_sort_key *a,
                         const struct keeper_sort_key *b, bool are_identical)
{
    bool mixes_currencies = false;
    if (compare_priorities(rule, a, b, &mixes_currencies) || mixes_currencies)
        return mixes_currencies;
    if (rule->keep == KEEP_HIGHEST || rule->keep == KEEP_LOWEST)
        return a->has_by && b->has_by && a->by_currency != b->by_currency;
    return rule->keep == KEEP_UNSTATED && !are_identical;
}

uint64_t keeper_hash_cells(const struct str *cells, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = str_hash_with_seed(hash, cells[i]);
    return hash;
}

bool keeper_is_location_output(const struct row_schema *schema, size_t output)
{
    if (schema->outputs[output].kind != OUTPUT_VALUE)
        return false;
    enum column_origin origin = schema->fields[schema->outputs[output].owner].column->origin;
    return origin == ORIGIN_FILE || origin == ORIGIN_LINE;
}

uint64_t keeper_hash_identity(const struct row_schema *schema, const struct row *row)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < schema->output_count; i++)
        if (!keeper_is_location_output(schema, i))
            hash = str_hash_with_seed(hash, row->outputs[i]);
    return hash;
}
