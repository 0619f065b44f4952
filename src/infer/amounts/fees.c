/* fees.c - infers whether the stake includes the fee columns. If the running balance is
 * inconclusive, uses a column that differs from the stake by the fees, or a quantity times a
 * price. */
#include <math.h>

#include "infer/infer_context.h"

enum {
    FEE_COLUMNS_MAX = 8,
    NUMBER_COLUMNS_MAX = 24,
    MAJORITY_RATIO = 4, /* minimum ratio of a relation's matches to all other matches */
    ROUNDING_RATIO = 4  /* quantity times price has a tolerance of fee / ROUNDING_RATIO */
};

/* How the fees combine with the stake to give a row's net amount. */
enum fee_relation {
    FEE_INCLUDED,
    FEE_SUBTRACTED,
    FEE_ADDED,
    FEE_RELATION_COUNT,
};

struct fee_scan_column {
    struct inferred_column *column;
    size_t output;            /* index of `column` in the schema's outputs */
    uint64_t differs_by_fees; /* rows in which `column` is the stake plus or minus the fees */
};

struct fee_scan {
    struct fee_scan_column fees[FEE_COLUMNS_MAX];
    size_t fee_count;
    struct fee_scan_column others[NUMBER_COLUMNS_MAX];
    size_t other_count;
    bool has_outputs;
    uint64_t fee_row_count;
    uint64_t product_votes[FEE_RELATION_COUNT];
};

static bool is_fee_mostly_negative(const struct inferred_column *fee)
{
    return inferred_column_get_count(fee, FEATURE_NEGATIVE) * 2 >
           inferred_column_get_count(fee, FEATURE_NONZERO);
}

static bool has_same_magnitude(struct decimal a, struct decimal b)
{
    return decimal_compare(decimal_abs(a), decimal_abs(b)) == 0;
}

static void count_product_fee_matches(struct fee_scan *scan, const struct row *row,
                                      const struct amount *quantity, struct decimal stake,
                                      struct decimal fee)
{
    double fee_size = fabs(decimal_to_double(fee));
    for (size_t i = 0; i < scan->other_count; i++) {
        const struct amount *price = &row->amounts[scan->others[i].output];
        if (!price->present || price == quantity)
            continue;
        double product = decimal_to_double(quantity->number) * decimal_to_double(price->number);
        double difference = fabs(fabs(decimal_to_double(stake)) - fabs(product));
        scan->product_votes[FEE_INCLUDED] +=
            fabs(difference - fee_size) * ROUNDING_RATIO < fee_size;
        scan->product_votes[FEE_SUBTRACTED] += difference * ROUNDING_RATIO < fee_size;
    }
}

static void resolve_output_indexes(struct fee_scan *scan, const struct row_schema *schema)
{
    for (size_t i = 0; i < scan->fee_count; i++)
        scan->fees[i].output = row_schema_find_output(schema, scan->fees[i].column->name);
    for (size_t i = 0; i < scan->other_count; i++)
        scan->others[i].output = row_schema_find_output(schema, scan->others[i].column->name);
    scan->has_outputs = true;
}

static void count_row_fee_matches(void *context, size_t, const struct row_schema *schema,
                                  const struct row *row)
{
    struct fee_scan *scan = context;
    if (!row->has_values || row->fate == FATE_DROPPED)
        return;
    if (!scan->has_outputs)
        resolve_output_indexes(scan, schema);
    const struct amount *stake_amount = row_get_stake(schema, row);
    struct decimal stake = stake_amount->present ? stake_amount->number : (struct decimal){};
    struct decimal fee = {};
    bool has_unreadable_fee = false;
    for (size_t i = 0; i < scan->fee_count; i++) {
        const struct amount *amount = &row->amounts[scan->fees[i].output];
        has_unreadable_fee |= amount->unreadable;
        if (amount->present)
            fee = is_fee_mostly_negative(scan->fees[i].column)
                      ? decimal_subtract(fee, amount->number)
                      : decimal_add(fee, amount->number);
    }
    scan->fee_row_count += fee.units || has_unreadable_fee;
    for (struct fee_scan_column *other = scan->others; other < scan->others + scan->other_count;
         other++) {
        const struct amount *amount = &row->amounts[other->output];
        if (amount->present && fee.units && other->column->roles & ROLE_MEASURE)
            count_product_fee_matches(scan, row, amount, stake, fee);
        else if (amount->present && fee.units)
            other->differs_by_fees +=
                has_same_magnitude(amount->number, decimal_subtract(stake, fee)) ||
                has_same_magnitude(amount->number, decimal_add(stake, fee));
    }
}

/* Returns the relation whose count in `votes` exceeds MAJORITY_RATIO times the sum of the other
 * counts, or FEE_RELATION_COUNT if there is none. */
static enum fee_relation find_majority_relation(const uint64_t votes[FEE_RELATION_COUNT])
{
    uint64_t total = votes[FEE_INCLUDED] + votes[FEE_SUBTRACTED] + votes[FEE_ADDED];
    enum fee_relation relation = 0;
    while (relation < FEE_RELATION_COUNT &&
           votes[relation] <= (total - votes[relation]) * MAJORITY_RATIO)
        relation++;
    return relation;
}

/* Returns a rank from the roles of `column`. Of two columns that differ by the fees, the one with
 * the higher rank includes the fees. */
static int rank_fee_inclusion(const struct inferred_column *column)
{
    return column->roles & ROLE_NET     ? 2
           : column->roles & ROLE_GROSS ? -1
                                        : (column->roles & ROLE_TOTAL) != 0;
}

/* Returns a column that differs from the stake by the fees in most rows with a fee, or null. */
static struct inferred_column *find_column_differing_by_fees(const struct fee_scan *scan)
{
    for (size_t i = 0; i < scan->other_count; i++)
        if (scan->others[i].column->type == TYPE_MONEY &&
            scan->others[i].differs_by_fees * 2 > scan->fee_row_count)
            return scan->others[i].column;
    return nullptr;
}

/* Returns the column that is the stake, or null if the stake is derived. */
static struct inferred_column *get_stake_column(const struct infer_context *inference)
{
    FOR_COLUMNS(inference, column)
        if (strcmp(column->name, json_get_text(inference->trailing_keys, "stake")) == 0)
            return column;
    return nullptr;
}

static const char *format_formula(struct infer_context *inference, const struct fee_scan *scan,
                                  const char *stake, enum fee_relation relation)
{
    struct buf formula = {};
    buf_printf(&formula, "[%s]", stake);
    for (size_t i = 0; relation != FEE_INCLUDED && i < scan->fee_count; i++) {
        const struct inferred_column *fee = scan->fees[i].column;
        buf_printf(&formula, " %c [%s]",
                   is_fee_mostly_negative(fee) == (relation == FEE_SUBTRACTED) ? '+' : '-',
                   fee->name);
    }
    return arena_consume_buf(&inference->draft->arena, &formula);
}

static void add_fee_question(struct infer_context *inference, const struct fee_scan *scan,
                             const char *stake, bool can_derive)
{
    const struct inferred_column *fee = scan->fees[0].column;
    const char *text =
        infer_format(inference, "Does %s include %s, such as %s?", stake, fee->name,
                     infer_format_example(inference, &fee->profile->features[FEATURE_NONZERO]));
    if (!can_derive) {
        infer_add_question_answer(infer_add_question(inference, nullptr, "stake", text), stake,
                                  "yes, or the fees are totalled separately: leave it as it is");
        return;
    }
    const char *unchanged = format_formula(inference, scan, stake, FEE_INCLUDED);
    cJSON *question = infer_add_question(
        inference, infer_derive_stake(inference, unchanged, "unless the fees are outside it"),
        "formula", text);
    infer_add_question_answer(question, format_formula(inference, scan, stake, FEE_SUBTRACTED),
                              "no: subtract the fees");
    infer_add_question_answer(question, format_formula(inference, scan, stake, FEE_ADDED),
                              "no: add the fees, as the amounts are costs");
    infer_add_question_answer(question, unchanged, "yes: leave it as it is");
}

/* Fills `scan->others`, and fills `scan->fees` with the fee columns that do not have
 * `is_in_matched_row`. Returns an input column of the stake, or null if there is no stake. */
static const struct inferred_column *collect_fee_columns(struct infer_context *inference,
                                                         struct fee_scan *scan)
{
    const struct inferred_column *term = nullptr;
    FOR_COLUMNS(inference, column) {
        bool is_fee = column->type == TYPE_MONEY && column->roles & ROLE_FEE &&
                      !(column->roles & (ROLE_MEASURE | ROLE_BALANCE | ROLE_FEE_QUALIFIER));
        if (column->is_in_stake)
            term = column;
        else if (column->roles & ROLE_BALANCE || (is_fee && column->is_in_matched_row))
            continue;
        else if (is_fee && inferred_column_get_count(column, FEATURE_NONZERO) &&
                 scan->fee_count < FEE_COLUMNS_MAX)
            scan->fees[scan->fee_count++].column = column;
        else if (!is_fee && type_is_number(column->type) && scan->other_count < NUMBER_COLUMNS_MAX)
            scan->others[scan->other_count++].column = column;
    }
    return term;
}

static bool can_derive_stake(struct infer_context *inference, const struct fee_scan *scan,
                             const struct inferred_column *term)
{
    bool can_derive = true;
    JSON_EACH(question, inference->questions)
        can_derive &= strcmp(json_get_text(question, "key"), "derived") != 0;
    for (size_t i = 0; i < scan->fee_count; i++) {
        struct inferred_column *fee = scan->fees[i].column;
        infer_copy_currency(inference, term, fee);
        /* A row whose two currency columns disagree is quarantined by the pass. */
        can_derive &= infer_can_combine_columns(term, fee) ||
                      (term->currency_column && fee->currency_column &&
                       !strpbrk(term->name, "[]") && !strpbrk(fee->name, "[]"));
    }
    return can_derive;
}

/* Derives a stake from `stake` and the balance formula's other terms, or adds a question if no
 * stake can be derived. Returns false if the formula has no other terms. */
static bool add_balance_terms(struct infer_context *inference, const char *stake)
{
    struct fee_scan scan = {};
    const char *formula = infer_format(inference, "[%s]", stake);
    FOR_COLUMNS(inference, column) {
        if (!column->balance_factor || column->is_in_stake)
            continue;
        scan.fees[scan.fee_count++].column = column;
        formula = infer_format(inference, "%s %c [%s]", formula,
                               column->balance_factor == inference->proof.orientation ? '+' : '-',
                               column->name);
    }
    if (scan.fee_count && can_derive_stake(inference, &scan, inference->proof.amount))
        infer_derive_stake(inference, formula, "which the balance moves by");
    else if (scan.fee_count)
        add_fee_question(inference, &scan, stake, false);
    return scan.fee_count;
}

bool infer_fees(struct infer_context *inference)
{
    struct fee_scan scan = {};
    const struct inferred_column *term = collect_fee_columns(inference, &scan);
    const char *stake =
        infer_format(inference, "%s", json_get_text(inference->trailing_keys, "stake"));
    if (add_balance_terms(inference, stake))
        return true;
    if (!term || !scan.fee_count || term->roles & ROLE_FEE || !inference->main_date)
        return false;
    infer_scan_rows(inference, count_row_fee_matches, &scan);
    const struct inferred_column *stake_column = get_stake_column(inference);
    const struct inferred_column *counterpart = find_column_differing_by_fees(&scan);
    bool has_sign_column = json_get_member(term->rule, "sign_column");
    if (!scan.fee_row_count)
        return false;
    if (counterpart && stake_column) {
        int rank_difference = rank_fee_inclusion(counterpart) - rank_fee_inclusion(stake_column);
        bool has_signs =
            !has_sign_column && (inferred_column_get_count(counterpart, FEATURE_NEGATIVE) ||
                                 !inferred_column_get_count(term, FEATURE_NEGATIVE));
        if (rank_difference < 0)
            return false;
        if (rank_difference > 0 && has_signs) {
            infer_set_stake(inference, counterpart->name,
                            infer_format(inference, "it is %s with the fees", stake));
            return true;
        }
    }
    enum fee_relation relation = find_majority_relation(scan.product_votes);
    /* An unsigned amount "after fees" may be the amount received, not the amount debited. */
    bool is_named_net = stake_column && stake_column->roles & ROLE_NET && !has_sign_column;
    if (relation == FEE_INCLUDED || (relation == FEE_RELATION_COUNT && is_named_net))
        return false;
    bool can_derive = can_derive_stake(inference, &scan, term);
    /* Only a sign column guarantees that a purchase is negative. */
    if (can_derive && has_sign_column && relation != FEE_RELATION_COUNT)
        infer_derive_stake(inference, format_formula(inference, &scan, stake, relation),
                           "as quantity times price lacks the fees");
    else
        add_fee_question(inference, &scan, stake, can_derive);
    return true;
}
