/* chain_search.c - finds the running balance column and the formula for its changes.
 *
 * A hypothesis is a signed sum of number columns, a column whose values negate the first term, and
 * a column whose values exclude rows. Hill climbing from each number column finds the hypothesis
 * that matches the most balance changes in a sample. Headers restrict the candidates and break
 * ties. */
#include <math.h>
#include <stdlib.h>

#include "infer/amounts/chain_sample.h"

enum {
    TERMS_MAX = 6,
    STATUS_VALUES_MAX = 8,
    MIN_MATCH_COUNT = 2,
    SMALL_INTEGER_LIMIT = 100,
    /* Weights of a hypothesis's rank. One match adds more than one term or filter subtracts. */
    RANK_ADJACENT_MATCH = 2048,
    RANK_DISTANT_MATCH = 1024,
    RANK_TERM = -100,
    RANK_VALUE_FILTER = -150,
    /* A running balance has at least one certain match in this many steps. */
    CERTAIN_MATCH_RATIO = 20,
};

/* The consecutive sample rows between one distinct balance and the next. */
struct balance_step {
    size_t first_row, row_count;
    int128 balance;
    /* False if a match may be coincidental: `balance` and the previous balance both recur, or
     * `balance` is small and its column has neither a balance header nor TYPE_MONEY. */
    bool is_specific;
};

/* Selects the rows whose value in a text column has its bit set in `values`. */
struct value_filter {
    size_t text; /* index into chain_sample.texts; valid if `values` is not 0 */
    uint64_t values;
};

struct hypothesis {
    struct hypothesis_term {
        size_t number; /* index into chain_sample.numbers */
        int factor;    /* 1 or -1 */
    } terms[TERMS_MAX];
    size_t term_count;
    struct value_filter negated, excluded;

    int64_t rank;
    size_t match_count;
    size_t certain_count;  /* specific adjacent matches with |balance| > |sum| */
    size_t opposite_count; /* steps that match with the opposite sign */
};

/* The search for one balance column and one row order. */
struct chain_search {
    const struct chain_sample *sample;
    size_t balance;             /* index into chain_sample.numbers */
    struct balance_step *steps; /* oldest first */
    size_t step_count;
    struct dict balances;   /* the distinct balances of `steps` */
    size_t *balance_counts; /* indexed like `balances` */
    struct hypothesis best;
};

static struct inferred_column *get_number_column(const struct chain_search *search, size_t number)
{
    return search->sample->numbers[number].column;
}

static bool has_balance_header(const struct chain_search *search)
{
    return get_number_column(search, search->balance)->roles & ROLE_BALANCE;
}

/* Fills `search->steps`. A row without a balance joins the next step, and a row that repeats the
 * balance joins the previous step. */
static void collect_steps(struct chain_search *search, bool is_newest_first)
{
    size_t row_count = search->sample->rows.count;
    search->steps = mem_calloc(row_count + 1, sizeof *search->steps);
    search->balance_counts = mem_calloc(row_count + 1, sizeof *search->balance_counts);
    for (size_t i = 0, assigned_count = 0; i < row_count; i++) {
        size_t index = is_newest_first ? row_count - 1 - i : i;
        const struct chain_row *row = &search->sample->rows.items[index];
        int128 balance = row->amounts[search->balance];
        if (!row->has_amounts[search->balance])
            continue;
        if (!search->step_count || search->steps[search->step_count - 1].balance != balance) {
            search->steps[search->step_count++] =
                (struct balance_step){.first_row = assigned_count, .balance = balance};
            search->balance_counts[dict_add_key(&search->balances, STR_BYTES(balance))]++;
        }
        struct balance_step *step = &search->steps[search->step_count - 1];
        step->first_row = is_newest_first ? index : step->first_row;
        step->row_count += i + 1 - assigned_count;
        assigned_count = i + 1;
    }
}

static int128 get_magnitude(int128 units)
{
    return units < 0 ? -units : units;
}

static bool has_fraction(int128 units)
{
    return units % decimal_pow10(DECIMAL_SCALE_MAX) != 0;
}

static bool is_unique_balance(const struct chain_search *search, int128 balance)
{
    size_t index = dict_find_key(&search->balances, STR_BYTES(balance));
    return index != DICT_ABSENT && search->balance_counts[index] == 1;
}

static void flag_specific_steps(struct chain_search *search)
{
    for (size_t i = 0; i < search->step_count; i++) {
        int128 balance = search->steps[i].balance;
        search->steps[i].is_specific =
            (is_unique_balance(search, balance) ||
             (i && is_unique_balance(search, search->steps[i - 1].balance))) &&
            (has_balance_header(search) ||
             get_number_column(search, search->balance)->type == TYPE_MONEY ||
             get_magnitude(balance) >= SMALL_INTEGER_LIMIT * decimal_pow10(DECIMAL_SCALE_MAX));
    }
}

static void chain_search_free(struct chain_search *search)
{
    free(search->steps);
    free(search->balance_counts);
    dict_free(&search->balances);
}

static bool is_row_selected(struct value_filter filter, const struct chain_row *row)
{
    return filter.values >> row->values[filter.text] & 1;
}

static int128 sum_step(const struct chain_search *search, const struct hypothesis *hypothesis,
                       const struct balance_step *step)
{
    int128 sum = 0;
    for (size_t i = 0; i < step->row_count; i++) {
        const struct chain_row *row = &search->sample->rows.items[step->first_row + i];
        if (is_row_selected(hypothesis->excluded, row))
            continue;
        for (size_t j = 0; j < hypothesis->term_count; j++) {
            struct hypothesis_term term = hypothesis->terms[j];
            bool is_negated =
                (term.factor < 0) != (!j && is_row_selected(hypothesis->negated, row));
            sum += is_negated ? -row->amounts[term.number] : row->amounts[term.number];
        }
    }
    return sum;
}

/* Returns the rank that `step` adds if its amounts total `sum`, or 0 for a mismatch. With unordered
 * days or interleaved accounts, the previous balance may be that of a nonadjacent step. Such a
 * balance must be unique, and have a fraction or a balance header. */
static int rank_step(const struct chain_search *search, const struct balance_step *step, int128 sum)
{
    int128 before = step->balance - sum;
    if (!sum || !(step->is_specific || has_balance_header(search)))
        return 0;
    if (step > search->steps && before == step[-1].balance)
        return RANK_ADJACENT_MATCH;
    return before && is_unique_balance(search, before) &&
                   (has_balance_header(search) || has_fraction(before))
               ? RANK_DISTANT_MATCH
               : 0;
}

static size_t count_values(const struct chain_search *search, size_t text)
{
    return search->sample->texts[text].column->profile->text_values.counts.count;
}

static int64_t rank_filter(const struct chain_search *search, struct value_filter filter)
{
    return filter.values ? RANK_VALUE_FILTER - (int64_t)count_values(search, filter.text) : 0;
}

/* Sets the rank and the counts of `hypothesis`. */
static void evaluate_hypothesis(const struct chain_search *search, struct hypothesis *hypothesis)
{
    hypothesis->rank = RANK_TERM * (int64_t)hypothesis->term_count +
                       rank_filter(search, hypothesis->negated) +
                       rank_filter(search, hypothesis->excluded);
    hypothesis->match_count = hypothesis->certain_count = hypothesis->opposite_count = 0;
    for (size_t i = 0; i < search->step_count; i++) {
        const struct balance_step *step = &search->steps[i];
        int128 sum = sum_step(search, hypothesis, step);
        int rank = rank_step(search, step, sum);
        hypothesis->rank += rank;
        hypothesis->match_count += rank > 0;
        hypothesis->certain_count += rank == RANK_ADJACENT_MATCH && step->is_specific &&
                                     get_magnitude(step->balance) > get_magnitude(sum);
        hypothesis->opposite_count +=
            i && step->is_specific && step->balance + sum == step[-1].balance;
    }
}

/* Evaluates `candidate`, and stores it in `*best` if it has a higher rank. */
static void try_hypothesis(const struct chain_search *search, struct hypothesis candidate,
                           struct hypothesis *best)
{
    evaluate_hypothesis(search, &candidate);
    if (candidate.rank > best->rank)
        *best = candidate;
}

static bool can_add_term(const struct chain_search *search, const struct hypothesis *hypothesis,
                         size_t number)
{
    for (size_t i = 0; i < hypothesis->term_count; i++)
        if (hypothesis->terms[i].number == number)
            return false;
    return hypothesis->term_count < TERMS_MAX && number != search->balance &&
           !(get_number_column(search, number)->roles & ROLE_BALANCE);
}

/* Tries `base` with each additional term whose column index is at least `first`, and updates
 * `*best`. If `allows_pair` is true, also tries each pair of charge columns, because two charges
 * may be nonzero in the same rows. Otherwise tries only charge columns. */
static void try_terms(const struct chain_search *search, const struct hypothesis *base,
                      size_t first, bool allows_pair, struct hypothesis *best)
{
    for (size_t number = first; number < search->sample->number_count; number++) {
        bool is_charge = get_number_column(search, number)->roles & ROLE_CHARGE;
        if (!can_add_term(search, base, number) || !(allows_pair || is_charge))
            continue;
        for (int factor = 1; factor >= -1; factor -= 2) {
            struct hypothesis candidate = *base;
            candidate.terms[candidate.term_count++] = (struct hypothesis_term){number, factor};
            try_hypothesis(search, candidate, best);
            if (allows_pair && is_charge)
                try_terms(search, &candidate, number + 1, false, best);
        }
    }
}

/* Returns `base` after toggling each value of the text column `text` in one filter, keeping each
 * toggle that raises the rank. The filter is `excluded` if `excludes` is true, and `negated`
 * otherwise. */
static struct hypothesis optimize_value_filter(const struct chain_search *search,
                                               struct hypothesis base, size_t text, bool excludes)
{
    for (size_t value = 0; value < count_values(search, text); value++) {
        struct hypothesis candidate = base;
        struct value_filter *filter = excludes ? &candidate.excluded : &candidate.negated;
        if (filter->values && filter->text != text)
            break;
        *filter = (struct value_filter){text, filter->values ^ UINT64_C(1) << value};
        try_hypothesis(search, candidate, &base);
    }
    return base;
}

static void try_filters(const struct chain_search *search, const struct hypothesis *base,
                        struct hypothesis *best)
{
    const struct inferred_column *amount = get_number_column(search, base->terms[0].number);
    for (size_t text = 0; text < search->sample->text_count; text++) {
        unsigned roles = search->sample->texts[text].column->roles;
        struct hypothesis candidate = optimize_value_filter(search, *base, text, false);
        /* With signed amounts, one opposite-sign row is a break, and does not imply a sign
         * column. */
        if (roles & (ROLE_KIND | ROLE_SIGN) ||
            (candidate.match_count > base->match_count + 1 &&
             candidate.match_count > base->opposite_count + 1) ||
            !inferred_column_get_count(amount, FEATURE_NEGATIVE))
            try_hypothesis(search, candidate, best);
        if (count_values(search, text) <= STATUS_VALUES_MAX &&
            (roles & (ROLE_STATUS | ROLE_KIND) || !(roles & ROLE_TEXT)))
            try_hypothesis(search, optimize_value_filter(search, *base, text, true), best);
    }
}

/* Returns `hypothesis` after applying the best extension until none raises the rank. */
static struct hypothesis extend_hypothesis(const struct chain_search *search,
                                           struct hypothesis hypothesis)
{
    evaluate_hypothesis(search, &hypothesis);
    for (;;) {
        struct hypothesis best = hypothesis;
        try_terms(search, &hypothesis, 0, true, &best);
        if (hypothesis.match_count || hypothesis.opposite_count)
            try_filters(search, &hypothesis, &best);
        if (best.rank == hypothesis.rank)
            return best;
        hypothesis = best;
    }
}

/* Returns the sum of the absolute amounts of the column `number`, or 0 for a charge. */
static double sum_magnitudes(const struct chain_search *search, size_t number)
{
    double sum = 0;
    LIST_EACH(row, search->sample->rows)
        sum += fabs((double)row->amounts[number]);
    return get_number_column(search, number)->roles & ROLE_CHARGE ? 0 : sum;
}

/* Returns true if `a` ranks above `b`. Ties are resolved by the first term: by sum_magnitudes, then
 * by infer_is_better_stake, and then by the greater factor. */
static bool is_better_hypothesis(const struct chain_search *search, const struct hypothesis *a,
                                 const struct hypothesis *b)
{
    if (!b->term_count || a->rank != b->rank)
        return !b->term_count || a->rank > b->rank;
    double excess =
        sum_magnitudes(search, a->terms[0].number) - sum_magnitudes(search, b->terms[0].number);
    if (excess != 0)
        return excess > 0;
    const struct inferred_column *left = get_number_column(search, a->terms[0].number);
    const struct inferred_column *right = get_number_column(search, b->terms[0].number);
    const struct infer_context *inference = search->sample->inference;
    return infer_is_better_stake(inference, left, right) ||
           (!infer_is_better_stake(inference, right, left) &&
            a->terms[0].factor > b->terms[0].factor);
}

/* Returns false if the column `number` is constant and not money. A row counter next to a column of
 * ones is not a balance. */
static bool has_varying_amounts(const struct chain_search *search, size_t number)
{
    LIST_EACH(row, search->sample->rows)
        if (row->amounts[number] != search->sample->rows.items[0].amounts[number])
            return true;
    return get_number_column(search, number)->type == TYPE_MONEY;
}

static void find_best_hypothesis(struct chain_search *search)
{
    for (size_t number = 0; number < search->sample->number_count; number++) {
        if (!can_add_term(search, &(struct hypothesis){}, number) ||
            !has_varying_amounts(search, number))
            continue;
        for (int factor = 1; factor >= -1; factor -= 2) {
            struct hypothesis found = extend_hypothesis(
                search, (struct hypothesis){.terms = {{number, factor}}, .term_count = 1});
            if (is_better_hypothesis(search, &found, &search->best))
                search->best = found;
        }
    }
}

/* Returns true if `search->best` matches at least half of the balance changes, with either sign. */
static bool is_formula_confirmed(const struct chain_search *search)
{
    size_t count = search->best.match_count + search->best.opposite_count;
    return count >= (has_balance_header(search) ? 1 : MIN_MATCH_COUNT) &&
           count * 2 + 1 >= search->step_count;
}

static bool is_confirmed_balance(const struct chain_search *search)
{
    return (has_balance_header(search) || is_formula_confirmed(search)) &&
           search->best.certain_count >= MIN_MATCH_COUNT &&
           search->best.certain_count * CERTAIN_MATCH_RATIO >= search->step_count;
}

/* Returns the search with the best result in `sample`; `steps` is null if there is no running
 * balance. A column with a balance header has precedence. */
static struct chain_search search_sample(const struct chain_sample *sample)
{
    struct chain_search best = {};
    for (size_t i = 0; i < sample->number_count * 2; i++) {
        struct chain_search search = {.sample = sample, .balance = i / 2};
        if (sample->numbers[i / 2].column->roles & ROLE_MONEY && !has_balance_header(&search))
            continue;
        collect_steps(&search, i % 2);
        flag_specific_steps(&search);
        find_best_hypothesis(&search);
        bool is_better =
            !best.steps || (has_balance_header(&search) == has_balance_header(&best)
                                ? is_better_hypothesis(&search, &search.best, &best.best)
                                : has_balance_header(&search));
        bool replaces =
            is_better && (is_formula_confirmed(&search) || is_confirmed_balance(&search));
        chain_search_free(replaces ? &best : &search);
        best = replaces ? search : best;
    }
    return best;
}

/* Records in the columns of the sample that `row` is part of a matching step. */
static void record_matched_row(const struct chain_search *search, const struct chain_row *row)
{
    const struct hypothesis *best = &search->best;
    bool is_excluded = is_row_selected(best->excluded, row);
    for (size_t i = 0; !is_excluded && i < search->sample->number_count; i++)
        get_number_column(search, i)->is_in_matched_row |= row->amounts[i] != 0;
    for (size_t i = 0; i < search->sample->text_count; i++) {
        enum chain_effect *effect = &search->sample->texts[i].column->chain_effects[row->values[i]];
        if (is_excluded && i == best->excluded.text)
            *effect = CHAIN_EXCLUDED;
        else if (!is_excluded && row->amounts[best->terms[0].number])
            *effect = (best->terms[0].factor < 0) != is_row_selected(best->negated, row)
                          ? CHAIN_SUBTRACTED
                          : CHAIN_ADDED;
    }
}

static void set_money_type(struct inferred_column *column)
{
    inferred_column_set_type(column, TYPE_MONEY);
    column->findings.items[0].description = type_get_name(TYPE_MONEY);
}

/* Stores the result of `search` in `inference->proof` and in the columns. */
static void apply_search_result(struct infer_context *inference, const struct chain_search *search)
{
    const struct hypothesis *best = &search->best;
    struct balance_proof *proof = &inference->proof;
    struct inferred_column *balance = get_number_column(search, search->balance);
    proof->balance = balance;
    proof->is_certain = is_confirmed_balance(search);
    if (!is_formula_confirmed(search))
        return;
    proof->amount = get_number_column(search, best->terms[0].number);
    proof->sign_column =
        best->negated.values ? search->sample->texts[best->negated.text].column : nullptr;
    proof->has_opposite_rows = best->opposite_count > 0;
    proof->orientation = best->terms[0].factor;
    if (!has_balance_header(search))
        infer_add_column_finding(
            balance, "a balance",
            infer_format(inference, "it moves by %s from row to row", proof->amount->name));
    balance->roles |= ROLE_BALANCE;
    set_money_type(balance);
    for (size_t i = 0; i < best->term_count; i++) {
        struct inferred_column *column = get_number_column(search, best->terms[i].number);
        column->balance_factor = best->terms[i].factor;
        set_money_type(column);
    }
    for (size_t i = 0; i < search->sample->text_count; i++)
        search->sample->texts[i].column->chain_effects =
            arena_calloc(&inference->arena, CHAIN_VALUE_NONE + 1, sizeof(enum chain_effect));
    for (size_t i = 0; i < search->step_count; i++) {
        const struct balance_step *step = &search->steps[i];
        size_t row_count =
            rank_step(search, step, sum_step(search, best, step)) ? step->row_count : 0;
        for (size_t j = 0; j < row_count; j++)
            record_matched_row(search, &search->sample->rows.items[step->first_row + j]);
    }
}

void infer_balance_proof(struct infer_context *inference)
{
    struct chain_sample sample;
    chain_sample_read_head(&sample, inference);
    struct chain_search search = search_sample(&sample);
    if (search.steps && inference->profile.row_count > sample.rows.count) {
        chain_search_free(&search);
        chain_sample_read_inputs(&sample);
        search = search_sample(&sample);
    }
    if (search.steps)
        apply_search_result(inference, &search);
    chain_search_free(&search);
    chain_sample_free(&sample);
}
