/* evaluation.c - evaluates keeper rules on the collected candidates with keeper_has_higher_rank. */
#include "query/keepers/candidates.h"

/* A rule, prepared for comparing candidates. */
struct rule_evaluator {
    struct candidate_collector *collector;
    const struct keeper_rule *rule;
    struct dedupe_rule dedupe; /* `priority_count` includes the rule's source */
    size_t sort_output;
};

static struct rule_evaluator make_evaluator(struct candidate_collector *collector,
                                            const struct keeper_rule *rule)
{
    struct rule_evaluator evaluator = {collector, rule, rule->dedupe,
                                       find_sort_output(collector->schema, rule)};
    if (!rule->source)
        return evaluator;
    size_t field = collector->rules->outputs.items[rule->source->output].owner;
    evaluator.dedupe.priority_count++;
    LIST_EACH(candidate, collector->candidates)
        candidate->ranks[0].is_present = candidate->fields[field].value_index == rule->source_value;
    return evaluator;
}

static struct keeper_sort_key get_sort_key(const struct rule_evaluator *evaluator, size_t index)
{
    const struct keeper_candidate *candidate = &evaluator->collector->candidates.items[index];
    struct keeper_sort_key sort_key = {.location = candidate->location,
                                       .preferred = candidate->preferred,
                                       .nonempty_count = candidate->filled_count,
                                       .ranks = candidate->ranks + !evaluator->rule->source};
    if (evaluator->sort_output != NONE) {
        const struct sort_column *column =
            &evaluator->collector->sort_columns[evaluator->sort_output];
        sort_key.by_number = column->numbers.items[index];
        sort_key.has_by = column->present.items[index];
        sort_key.by_currency = column->currencies.items[index];
    }
    return sort_key;
}

static bool has_higher_rank(const struct rule_evaluator *evaluator, size_t left, size_t right)
{
    struct keeper_sort_key a = get_sort_key(evaluator, left);
    struct keeper_sort_key b = get_sort_key(evaluator, right);
    return keeper_has_higher_rank(&evaluator->dedupe, &a, &b);
}

/* Returns the index of the keeper of `chain`, or NONE if all of its rows conflict. */
static size_t select_keeper(const struct rule_evaluator *evaluator,
                            const struct candidate_chain *chain)
{
    const struct keeper_candidate *candidates = evaluator->collector->candidates.items;
    size_t best = chain->first;
    for (size_t i = candidates[best].next; i != NONE; i = candidates[i].next)
        best = has_higher_rank(evaluator, i, best) ? i : best;
    struct keeper_sort_key best_key = get_sort_key(evaluator, best);
    for (size_t i = chain->first; i != NONE && !best_key.preferred; i = candidates[i].next) {
        struct keeper_sort_key sort_key = get_sort_key(evaluator, i);
        if (keeper_has_conflict(&evaluator->dedupe, &sort_key, &best_key,
                                candidates[i].identity == candidates[best].identity))
            return NONE;
    }
    return best;
}

/* The clean row of one key under one rule. All members are zero if there is no such row. */
struct key_outcome {
    const struct keeper_candidate *keeper;
    uint64_t hash;
    int64_t filled_count;
};

static struct key_outcome compute_outcome(const struct rule_evaluator *evaluator,
                                          const struct candidate_chain *chain)
{
    const struct keeper_candidate *candidates = evaluator->collector->candidates.items;
    size_t best = select_keeper(evaluator, chain);
    if (best == NONE)
        return (struct key_outcome){};
    struct key_outcome outcome = {.keeper = &candidates[best]};
    for (size_t field = 0; field < evaluator->collector->schema->field_count; field++) {
        size_t source = best;
        bool is_merged =
            evaluator->dedupe.merge && candidates[best].fields[field].role == MERGE_EMPTY;
        for (size_t i = chain->first; is_merged && i != NONE; i = candidates[i].next)
            if (candidates[i].fields[field].role == MERGE_FILLED &&
                (source == best || has_higher_rank(evaluator, i, source)))
                source = i;
        const struct field_summary *summary = &candidates[source].fields[field];
        outcome.hash = str_hash_with_seed(outcome.hash, STR_BYTES(summary->hash));
        outcome.filled_count += summary->filled_count;
    }
    return outcome;
}

/* Adds to `rule` the stake change from keeping `replacement` instead of `previous`. `previous` may
 * be null. */
static void add_stake_change(const struct candidate_collector *collector, struct keeper_rule *rule,
                             const struct keeper_candidate *previous,
                             const struct keeper_candidate *replacement)
{
    const struct str *currencies = collector->currencies.keys.items;
    struct decimal change = replacement->stake;
    rule->changed_row_count++;
    if (previous && previous->currency == replacement->currency) {
        change = decimal_subtract(change, previous->stake);
    } else if (previous && previous->stake.units) {
        currency_sums_add_amount(&rule->net, currencies[previous->currency],
                                 decimal_negate(previous->stake));
        currency_sums_add_amount(&rule->gross, currencies[previous->currency],
                                 decimal_abs(previous->stake));
    }
    if (change.units) {
        currency_sums_add_amount(&rule->net, currencies[replacement->currency], change);
        currency_sums_add_amount(&rule->gross, currencies[replacement->currency],
                                 decimal_abs(change));
    }
}

/* Fills the totals of `rule`, given the outcome of the current rule for each key. */
static void evaluate_rule(struct candidate_collector *collector, struct keeper_rule *rule,
                          const struct key_outcome *current_outcomes)
{
    struct rule_evaluator evaluator = make_evaluator(collector, rule);
    for (size_t i = 0; i < collector->key_order.count; i++) {
        const struct candidate_chain *chain = &collector->chains[collector->key_order.items[i]];
        /* Several rows of a key are clean only if they are distinct under every rule. */
        if (chain->identical || chain->clean_count > 1)
            continue;
        struct key_outcome before = current_outcomes[i];
        struct key_outcome after = compute_outcome(&evaluator, chain);
        if (before.hash == after.hash)
            continue;
        rule->filled_cell_change += after.filled_count - before.filled_count;
        /* If all rows of the key would be quarantined, the replacement stake is 0. */
        const struct keeper_candidate no_keeper = {.currency =
                                                       before.keeper ? before.keeper->currency : 0};
        add_stake_change(collector, rule, before.keeper, after.keeper ? after.keeper : &no_keeper);
    }
}

void candidates_evaluate_rules(struct candidate_collector *collector, keeper_rule_list *rules)
{
    struct rule_evaluator current = make_evaluator(collector, &rules->items[0]);
    struct key_outcome *outcomes =
        arena_calloc(&collector->arena, collector->key_order.count, sizeof *outcomes);
    for (size_t i = 0; i < collector->key_order.count; i++)
        outcomes[i] = compute_outcome(&current, &collector->chains[collector->key_order.items[i]]);
    for (size_t i = 1; i < rules->count; i++)
        evaluate_rule(collector, &rules->items[i], outcomes);
}
