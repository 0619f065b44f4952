#include "engine/stats/rule_counters.h"

#include <stdlib.h>

enum counted_rule_kind {
    COUNTED_REPLACE,
    COUNTED_MAP,
    COUNTED_DEFAULT,
    COUNTED_PAD,
    COUNTED_CASE,
    COUNTED_LOOKUP,
    COUNTED_DERIVED,
};

static const struct {
    const char *key;
    const char *effect;
    unsigned value_flag; /* for a column's key: the flag that the rule sets on a cell */
} rule_kinds[] = {
    [COUNTED_REPLACE] = {"replace", "replaced", VALUE_REPLACED},
    [COUNTED_MAP] = {"map", "mapped", VALUE_MAPPED},
    [COUNTED_DEFAULT] = {"default", "defaulted", VALUE_DEFAULTED},
    [COUNTED_PAD] = {"pad", "padded", VALUE_PADDED},
    [COUNTED_CASE] = {"case", "recased", VALUE_RECASED},
    [COUNTED_LOOKUP] = {"lookups", "matched", 0},
    [COUNTED_DERIVED] = {"derived", "filled", 0},
};

struct counted_rule {
    enum counted_rule_kind kind;
    size_t owner;       /* index in the rules' columns, lookups or derived columns */
    size_t replacement; /* for COUNTED_REPLACE, its index in the column */
};

static void add_rule(struct rule_counters *counters, enum counted_rule_kind kind, size_t owner,
                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        *LIST_ADD(counters->rules) = (struct counted_rule){kind, owner, i};
}

void rule_counters_init(struct rule_counters *counters, const struct rules *rules)
{
    *counters = (struct rule_counters){};
    for (size_t i = 0; i < rules->columns.count; i++) {
        const struct value_spec *spec = &rules->columns.items[i].spec;
        add_rule(counters, COUNTED_REPLACE, i, spec->replacements.count);
        add_rule(counters, COUNTED_MAP, i, spec->map != nullptr);
        add_rule(counters, COUNTED_DEFAULT, i, spec->default_text != nullptr);
        add_rule(counters, COUNTED_PAD, i, spec->pad_width > 0);
        add_rule(counters, COUNTED_CASE, i, spec->letter_case != CASE_UNCHANGED);
    }
    for (size_t i = 0; i < rules->lookups.count; i++)
        add_rule(counters, COUNTED_LOOKUP, i, 1);
    for (size_t i = 0; i < rules->derived.count; i++)
        add_rule(counters, COUNTED_DERIVED, i, 1);
    counters->row_counts = mem_calloc_cache_aligned(counters->rules.count, sizeof(uint64_t));
}

void rule_counters_free(struct rule_counters *counters)
{
    free(counters->rules.items);
    free(counters->row_counts);
}

static bool is_row_affected(const struct counted_rule *rule, const struct cleaner *cleaner)
{
    const struct plan *plan = cleaner->plan;
    if (rule->kind == COUNTED_LOOKUP)
        return cleaner->lookup_entries[rule->owner] != DICT_ABSENT;
    if (rule->kind == COUNTED_DERIVED)
        return cleaner->outputs[plan->outputs[plan->rules->derived.items[rule->owner].output]].len;
    return cleaner->values[rule->owner].flags & rule_kinds[rule->kind].value_flag &&
           (rule->kind != COUNTED_REPLACE ||
            value_reader_has_replaced(cleaner->readers[rule->owner], rule->replacement));
}

void rule_counters_add_row(struct rule_counters *counters, const struct cleaner *cleaner)
{
    for (size_t i = 0; i < counters->rules.count; i++)
        counters->row_counts[i] += is_row_affected(&counters->rules.items[i], cleaner);
}

/* The fast path handles only the rules that set a value flag, and no row with VALUE_REPLACED. */
void rule_counters_add_batch(struct rule_counters *counters, const struct fast_path *fast_path)
{
    for (size_t i = 0; i < counters->rules.count; i++) {
        const struct counted_rule *rule = &counters->rules.items[i];
        counters->row_counts[i] += bitset_popcount(value_batch_select_rows(
            &fast_path->fields[rule->owner], fast_path->rows, rule_kinds[rule->kind].value_flag));
    }
}

void rule_counters_merge(struct rule_counters *into, const struct rule_counters *from)
{
    for (size_t i = 0; i < into->rules.count; i++)
        into->row_counts[i] += from->row_counts[i];
}

static const char *format_rule_key(const struct counted_rule *rule, const struct rules *rules,
                                   struct arena *arena)
{
    const char *key = rule_kinds[rule->kind].key;
    if (!rule_kinds[rule->kind].value_flag)
        return arena_format_text(arena, "%s.%zu", key, rule->owner + 1);
    const char *column = rules->columns.items[rule->owner].name;
    return rule->kind == COUNTED_REPLACE
               ? arena_format_text(arena, "%s.%s.%zu", column, key, rule->replacement + 1)
               : arena_format_text(arena, "%s.%s", column, key);
}

void rule_counters_finalize(const struct rule_counters *counters, const struct rules *rules,
                            struct pass_stats *stats)
{
    struct arena *arena = &stats->arena;
    for (size_t i = 0; i < counters->rules.count; i++) {
        const struct counted_rule *rule = &counters->rules.items[i];
        *ARENA_LIST_ADD(arena, stats->rule_counts) =
            (struct rule_stats){format_rule_key(rule, rules, arena), rule_kinds[rule->kind].effect,
                                counters->row_counts[i]};
    }
    for (size_t i = 0; i < rules->checks.count; i++) {
        struct rule_stats check = {arena_format_text(arena, "checks.%zu", i + 1), "failed", 0};
        LIST_EACH(item, stats->reasons)
            if (item->reason == REASON_CHECK_FAILED &&
                strcmp(item->column, rules->checks.items[i].name) == 0)
                check.rows += item->rows;
        *ARENA_LIST_ADD(arena, stats->rule_counts) = check;
    }
}
