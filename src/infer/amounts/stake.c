/* stake.c - infers the stake: one amount column, an amount with a sign column, or credits minus
 * debits. */
#include "infer/infer_context.h"

enum {
    SCORE_FILLED = 3,
    SCORE_ALL_ZERO = -6 /* for a column that is 0 in every row */
};

static const struct {
    enum header_role role;
    int score;
} role_scores[] = {
    {ROLE_AMOUNT, 4},    {ROLE_DEBIT, 1},     {ROLE_CREDIT, 1},
    {ROLE_CHARGE, -5},   {ROLE_FOREIGN, -4},  {ROLE_MEASURE, -8},
    {ROLE_BALANCE, -20}, {ROLE_CURRENCY, -1}, {ROLE_PART, -1},
};

static int score_stake_column(const struct infer_context *inference,
                              const struct inferred_column *column)
{
    int sum = column->type == TYPE_MONEY ? 0 : -4;
    for (size_t i = 0; i < COUNT_OF(role_scores); i++)
        sum += column->roles & role_scores[i].role ? role_scores[i].score : 0;
    sum += inferred_column_get_count(column, FEATURE_NONZERO) ? 0 : SCORE_ALL_ZERO;
    uint64_t rows = inference->profile.row_count + 1;
    return inferred_column_get_count(column, FEATURE_VALUE)
               ? sum + (int)((inferred_column_get_count(column, FEATURE_VALUE) * SCORE_FILLED +
                              rows / 2) /
                             rows)
               : -100;
}

/* Returns the number of currencies in `column`; 0 if it has none. */
static size_t count_currencies(const struct inferred_column *column)
{
    return column->currency_column ? column->currency_column->profile->text_values.counts.count
                                   : column->currency != nullptr;
}

/* Equal scores prefer a signed column, then a single-currency column. */
bool infer_is_better_stake(const struct infer_context *inference, const struct inferred_column *a,
                           const struct inferred_column *b)
{
    int difference = score_stake_column(inference, a) - score_stake_column(inference, b);
    if (!difference)
        difference = (inferred_column_get_count(a, FEATURE_NEGATIVE) > 0) -
                     (inferred_column_get_count(b, FEATURE_NEGATIVE) > 0);
    return difference ? difference > 0 : count_currencies(a) == 1 && count_currencies(b) > 1;
}

static struct inferred_column *find_best_amount_column(const struct infer_context *inference)
{
    struct inferred_column *best = nullptr;
    FOR_COLUMNS(inference, column)
        if ((column->type == TYPE_MONEY ||
             (type_is_number(column->type) && column->roles & ROLE_AMOUNT)) &&
            (!best || infer_is_better_stake(inference, column, best)))
            best = column;
    return best;
}

static bool have_same_currency(const struct inferred_column *a, const struct inferred_column *b)
{
    return a->currency_column == b->currency_column &&
           str_equal(str_from_cstr(a->currency), str_from_cstr(b->currency)) &&
           !json_get_member(a->rule, "currency_as") == !json_get_member(b->rule, "currency_as");
}

static uint64_t count_nonzero_values(const struct inferred_column *column)
{
    return inferred_column_get_count(column, FEATURE_NONZERO);
}

static bool is_mostly_negative(const struct inferred_column *column)
{
    return inferred_column_get_count(column, FEATURE_NEGATIVE) * 2 > count_nonzero_values(column);
}

/* Returns the first money column with `role` that has the most nonzero values, or null. */
static struct inferred_column *find_column_with_role(const struct infer_context *inference,
                                                     enum header_role role)
{
    unsigned role_mask = ROLE_DEBIT | ROLE_CREDIT | ROLE_BALANCE | ROLE_FOREIGN | ROLE_CHARGE;
    struct inferred_column *found = nullptr;
    FOR_COLUMNS(inference, column)
        if (column->type == TYPE_MONEY && (column->roles & role_mask) == role &&
            (!found || count_nonzero_values(column) > count_nonzero_values(found)))
            found = column;
    return found;
}

bool infer_can_combine_columns(const struct inferred_column *a, const struct inferred_column *b)
{
    return have_same_currency(a, b) && !strpbrk(a->name, "[]") && !strpbrk(b->name, "[]") &&
           !inferred_column_get_count(a, FEATURE_DEBIT_CREDIT) &&
           !inferred_column_get_count(b, FEATURE_DEBIT_CREDIT);
}

static const char *make_net_column_name(struct infer_context *inference)
{
    return infer_make_unique_name(inference, "net amount");
}

/* Returns the "derived" array for `credit` minus `debit`. Some banks write debits as negative
 * numbers, in which case the columns are added. */
static cJSON *make_net_formula(struct infer_context *inference, const struct inferred_column *debit,
                               const struct inferred_column *credit)
{
    bool has_own_sign = is_mostly_negative(debit) != is_mostly_negative(credit);
    cJSON *list = cJSON_CreateArray();
    cJSON *derived = json_append_object(list);
    json_add_cstr(derived, "name", make_net_column_name(inference));
    json_add_cstr(derived, "formula",
                  infer_format(inference, "[%s] %c [%s]", credit->name, has_own_sign ? '+' : '-',
                               debit->name));
    return list;
}

static void set_net_stake(struct infer_context *inference, const struct inferred_column *debit,
                          const struct inferred_column *credit)
{
    cJSON *derived = make_net_formula(inference, debit, credit);
    inference->columns[debit - inference->columns].is_in_stake = true;
    inference->columns[credit - inference->columns].is_in_stake = true;
    if (debit == inference->proof.amount && is_mostly_negative(debit) == is_mostly_negative(credit))
        inference->proof.orientation *= -1;
    cJSON_AddItemToObject(inference->trailing_keys, "derived", derived);
    json_add_cstr(inference->trailing_keys, "stake", make_net_column_name(inference));
    infer_add_row_finding(
        inference, "Stake",
        infer_format(inference, "a new column, %s", make_net_column_name(inference)),
        infer_format(inference, "it is %s%s", json_get_text(derived->child, "formula"),
                     is_mostly_negative(debit) != is_mostly_negative(credit)
                         ? ", because one of them is already negative"
                         : ""));
}

void infer_copy_currency(struct infer_context *inference, const struct inferred_column *from,
                         struct inferred_column *to)
{
    if (from->currency && !to->currency && !to->currency_column &&
        !(inferred_column_get_count(to, FEATURE_CURRENCY) +
          inferred_column_get_count(to, FEATURE_AFFIXED)))
        infer_set_fixed_currency(inference, to, from->currency,
                                 infer_format(inference, "%s is", from->name));
}

/* Returns true if `amount` is a better stake than the pair `debit` and `credit`. `amount` must have
 * ROLE_AMOUNT and at least as many nonzero values as the pair, and must not be an unsigned copy of
 * the pair. */
static bool is_better_stake_than_pair(const struct infer_context *inference,
                                      const struct inferred_column *amount,
                                      const struct inferred_column *debit,
                                      const struct inferred_column *credit)
{
    uint64_t pair_count = count_nonzero_values(debit) + count_nonzero_values(credit);
    bool is_redundant = count_nonzero_values(amount) == pair_count &&
                        !inferred_column_get_count(amount, FEATURE_NEGATIVE) &&
                        !inferred_column_get_count(amount, FEATURE_DEBIT_CREDIT) &&
                        infer_are_mutually_exclusive(inference, debit, credit);
    return amount != debit && amount != credit && amount->roles & ROLE_AMOUNT &&
           !(amount->roles & (ROLE_BALANCE | ROLE_FOREIGN)) &&
           count_nonzero_values(amount) >= pair_count && !is_redundant;
}

static bool is_subtracted_from_balance(const struct inferred_column *column)
{
    return column->balance_factor == (is_mostly_negative(column) ? 1 : -1);
}

/* Returns the term of the balance formula whose effect is opposite to that of `amount`, or null. A
 * term that is mutually exclusive with `amount` has precedence. */
static struct inferred_column *find_opposite_term(const struct infer_context *inference,
                                                  const struct inferred_column *amount)
{
    struct inferred_column *found = nullptr;
    FOR_COLUMNS(inference, column) {
        if (!column->balance_factor || column->roles & ROLE_CHARGE ||
            inference->proof.sign_column ||
            is_subtracted_from_balance(column) == is_subtracted_from_balance(amount))
            continue;
        if (infer_are_mutually_exclusive(inference, amount, column))
            return column;
        if (is_subtracted_from_balance(amount) &&
            !inferred_column_get_count(amount, FEATURE_NEGATIVE))
            found = column;
    }
    return found;
}

/* Returns true if `first` is the debit column and `second` is the credit column. Headers have
 * precedence over the balance, which may be a liability. The default is true. */
static bool is_debit_of_pair(const struct inferred_column *first,
                             const struct inferred_column *second)
{
    int header_vote = !!(first->roles & ROLE_DEBIT) - !!(first->roles & ROLE_CREDIT) +
                      !!(second->roles & ROLE_CREDIT) - !!(second->roles & ROLE_DEBIT);
    return header_vote             ? header_vote > 0
           : first->balance_factor ? is_subtracted_from_balance(first)
                                   : !is_subtracted_from_balance(second);
}

/* Sets `*debit` and `*credit` to the two columns that replace `amount` as the stake. Returns false
 * if there are none. */
static bool find_debit_and_credit(const struct infer_context *inference,
                                  struct inferred_column *amount, struct inferred_column **debit,
                                  struct inferred_column **credit)
{
    struct inferred_column *opposite = find_opposite_term(inference, amount);
    if (opposite) {
        *debit = is_debit_of_pair(amount, opposite) ? amount : opposite;
        *credit = *debit == amount ? opposite : amount;
        return true;
    }
    *debit = find_column_with_role(inference, ROLE_DEBIT);
    *credit = find_column_with_role(inference, ROLE_CREDIT);
    return *debit && *credit &&
           (amount->balance_factor
                ? amount == *debit || amount == *credit
                : !is_better_stake_than_pair(inference, amount, *debit, *credit));
}

static bool derive_net_stake(struct infer_context *inference, struct inferred_column *amount)
{
    struct inferred_column *debit;
    struct inferred_column *credit;
    if (!find_debit_and_credit(inference, amount, &debit, &credit))
        return false;
    infer_copy_currency(inference, debit, credit);
    infer_copy_currency(inference, credit, debit);
    if (!infer_can_combine_columns(debit, credit)) {
        infer_add_row_finding(
            inference, "Net amount", "not derived",
            infer_format(inference,
                         "%s and %s are not written alike, so each has only its own total",
                         debit->name, credit->name))
            ->warning = true;
        return false;
    }
    if (!count_nonzero_values(debit)) {
        inferred_column_set_key(debit, "min", "0");
        infer_add_column_finding(debit, "no minus allowed",
                                 "no debit yet shows whether debits have a minus sign");
    }
    set_net_stake(inference, debit, credit);
    return true;
}

static bool is_complementary_amount_column(const struct infer_context *inference,
                                           const struct inferred_column *amount,
                                           const struct inferred_column *other)
{
    return other->type == TYPE_MONEY && !other->is_in_matched_row &&
           !((amount->roles | other->roles) & (ROLE_BALANCE | ROLE_CHARGE | ROLE_FOREIGN)) &&
           infer_can_combine_columns(amount, other) &&
           infer_are_mutually_exclusive(inference, amount, other) &&
           (count_nonzero_values(amount) + count_nonzero_values(other)) * 2 >
               inference->profile.row_count;
}

static void add_debit_column_question(struct infer_context *inference,
                                      const struct inferred_column *debit,
                                      const struct inferred_column *credit)
{
    cJSON *question = infer_add_question(
        inference, nullptr, "derived",
        infer_format(
            inference,
            "Each row has an amount in %s or in %s. Which is money out? The draft assumes %s.",
            debit->name, credit->name, debit->name));
    for (int choice = 0; choice < 2; choice++) {
        const struct inferred_column *out = choice ? credit : debit;
        infer_add_question_answer(
            question,
            infer_format_json(inference, make_net_formula(inference, out, choice ? debit : credit)),
            infer_format(
                inference, "%s, with amounts such as %s", out->name,
                infer_format_example(inference, &out->profile->features[FEATURE_NONZERO])));
    }
}

/* Derives the stake from `amount` and an adjacent, mutually exclusive money column. The two columns
 * are treated as debit and credit regardless of the headers. */
static bool derive_stake_from_exclusive_pair(struct infer_context *inference,
                                             const struct inferred_column *amount)
{
    const struct inferred_column *left = amount;
    if (amount > inference->columns &&
        is_complementary_amount_column(inference, amount, amount - 1))
        left--;
    else if (amount + 1 == inference->columns + inference->width ||
             !is_complementary_amount_column(inference, amount, amount + 1))
        return false;
    bool swapped = !is_debit_of_pair(left, left + 1);
    const struct inferred_column *debit = left + swapped;
    const struct inferred_column *credit = left + !swapped;
    set_net_stake(inference, debit, credit);
    if (is_mostly_negative(debit) == is_mostly_negative(credit) && !amount->balance_factor &&
        !((debit->roles | credit->roles) & (ROLE_DEBIT | ROLE_CREDIT)))
        add_debit_column_question(inference, debit, credit);
    return true;
}

void infer_set_stake(struct infer_context *inference, const char *name, const char *evidence)
{
    cJSON_DeleteItemFromObjectCaseSensitive(inference->trailing_keys, "stake");
    json_add_cstr(inference->trailing_keys, "stake", name);
    for (size_t i = 0; i < inference->row_findings.count; i++)
        if (strcmp(inference->row_findings.items[i].subject, "Stake") == 0)
            inference->row_findings.items[i] = (struct draft_finding){
                .subject = "Stake", .description = name, .evidence = evidence};
    JSON_EACH(question, inference->questions)
        if (strcmp(json_get_text(question, "key"), "stake") == 0)
            cJSON_SetValuestring(
                json_get_member(json_get_member(question, "answers")->child, "value"), name);
}

const char *infer_derive_stake(struct infer_context *inference, const char *formula,
                               const char *evidence)
{
    cJSON *list = json_get_member(inference->trailing_keys, "derived");
    const char *name =
        infer_make_unique_name(inference, list ? "net amount after fees" : "net amount");
    if (!list)
        list = cJSON_AddArrayToObject(inference->trailing_keys, "derived");
    cJSON *derived = json_append_object(list);
    json_add_cstr(derived, "name", name);
    json_add_cstr(derived, "formula", formula);
    infer_set_stake(inference, name, infer_format(inference, "it is %s, %s", formula, evidence));
    return infer_format(inference, "derived.%d", cJSON_GetArraySize(list));
}

void infer_stake(struct infer_context *inference)
{
    struct inferred_column *amount =
        inference->proof.amount ? inference->proof.amount : find_best_amount_column(inference);
    if (!amount || derive_net_stake(inference, amount) ||
        derive_stake_from_exclusive_pair(inference, amount))
        return;
    amount->is_in_stake = true;
    json_add_cstr(inference->trailing_keys, "stake", amount->name);
    infer_add_row_finding(inference, "Stake", amount->name,
                          amount->roles & ROLE_AMOUNT ? "its header names the amount"
                          : amount->balance_factor    ? "the balance moves by it"
                                                      : "it is the likeliest amount");
    infer_sign_column(inference, amount);
}
