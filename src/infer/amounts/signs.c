/* signs.c - finds the column that distinguishes debits from credits when the amounts are
 * unsigned. */
#include "base/unicode.h"
#include "infer/amounts/sign_questions.h"
#include "value/types/text.h"

enum {
    /* Minimum frequency of known keywords: one cell in KNOWN_VALUE_RATIO. */
    KNOWN_VALUE_RATIO = 4
};

static size_t find_value_index(struct sign_candidate *signs, struct str text, bool add)
{
    struct buf value = {};
    unicode_add_folded_text(&value, text);
    size_t number = add ? dict_add_key(&signs->values, buf_get_str(&value))
                        : dict_find_key(&signs->values, buf_get_str(&value));
    buf_free(&value);
    return number;
}

static bool collect_sign_values(struct sign_candidate *signs, struct inferred_column *column)
{
    const struct frequency_table *texts = &column->profile->text_values;
    dict_free(&signs->values);
    *signs = (struct sign_candidate){.column = column};
    if (column->type != TYPE_TEXT || !column->rule ||
        column->roles & (ROLE_PAYMENT_METHOD | ROLE_DATE) ||
        texts->counts.count > SIGN_VALUES_MAX ||
        inferred_column_get_count(column, FEATURE_NUMBER) +
            inferred_column_get_count(column, FEATURE_DATE))
        return false;
    for (size_t i = 0; i < texts->counts.count; i++) {
        struct str text = texts->texts.keys.items[i];
        if (text_is_formula(text))
            continue;
        size_t number = find_value_index(signs, text, true);
        if (!signs->row_counts[number] || str_compare(text, signs->spellings[number]) < 0)
            signs->spellings[number] = text;
        signs->row_counts[number] += texts->counts.items[i];
    }
    return texts->counts.count;
}

/* Returns the keyword at index `number` of `signs->values`. If a column with a sign header has an
 * unrecognized value, such as a bilingual label, returns the first token of the value. */
static struct str get_direction_keyword(const struct sign_candidate *signs, size_t number)
{
    struct str value = signs->values.keys.items[number];
    size_t match_count;
    if (inferred_column_has_sign_header(signs->column) &&
        !vocabulary_find_keyword_pair(&value, 1, &match_count))
        value.len = strcspn(value.ptr, " /");
    return value;
}

static int get_flow_direction(enum money_flow flow)
{
    return flow == FLOW_OUT || flow == FLOW_FEE ? -1 : flow == FLOW_IN || flow == FLOW_INCOME;
}

/* Adds to `sign_counts`, for each of `signs->values`, the counts of positive and negative cells of
 * `amount` in the rows with that value. */
static void count_value_signs(struct infer_context *inference, struct sign_candidate *signs,
                              const struct inferred_column *amount, struct value_signs *sign_counts)
{
    const struct frequency_table *texts = &signs->column->profile->text_values;
    const struct value_signs *counts =
        inferred_column_get_count(amount, FEATURE_NEGATIVE)
            ? infer_count_value_signs(inference, signs->column, amount, nullptr)
            : nullptr;
    for (size_t i = 0; i < texts->counts.count; i++) {
        size_t number = find_value_index(signs, texts->texts.keys.items[i], false);
        if (number == DICT_ABSENT)
            continue;
        struct value_signs *sum = &sign_counts[number];
        sum->positive_count += counts ? counts[i].positive_count : texts->counts.items[i];
        sum->negative_count += counts ? counts[i].negative_count : 0;
    }
}

static bool has_negative_majority(struct value_signs counts)
{
    return counts.negative_count > counts.positive_count;
}

/* Sets the unknown `signs->directions` from the vocabulary. A value whose `amount` cells are mostly
 * negative gets direction 1, which leaves the amounts unchanged. */
static void fill_unknown_directions(struct infer_context *inference, struct sign_candidate *signs,
                                    const struct inferred_column *amount)
{
    struct value_signs sign_counts[SIGN_VALUES_MAX] = {};
    count_value_signs(inference, signs, amount, sign_counts);
    for (size_t i = 0; i < signs->values.keys.count; i++) {
        if (!signs->directions[i])
            signs->directions[i] = get_flow_direction(vocabulary_get_flow(signs->spellings[i]));
        if (has_negative_majority(sign_counts[i]))
            signs->directions[i] = 1;
    }
}

/* Returns true if opposite transaction types, such as "BUY - MARKET" and "CASH TOP-UP", have the
 * same sign in `amount`. If so, sets `signs->directions` from the vocabulary. */
static bool infer_signs_from_transaction_types(struct infer_context *inference,
                                               struct sign_candidate *signs,
                                               const struct inferred_column *amount)
{
    size_t count = signs->values.keys.count;
    enum money_flow flows[SIGN_VALUES_MAX];
    size_t known_count = 0;
    uint64_t known_row_count = 0;
    for (size_t i = 0; i < count; i++) {
        flows[i] = vocabulary_get_flow(signs->spellings[i]);
        known_count += flows[i] != FLOW_UNKNOWN;
        known_row_count += flows[i] != FLOW_UNKNOWN ? signs->row_counts[i] : 0;
        if (vocabulary_is_keyword(KEYWORDS_PAYMENT_METHOD, signs->spellings[i]))
            return false;
    }
    if (known_count < 2 ||
        known_row_count * KNOWN_VALUE_RATIO < sign_candidate_count_rows(signs, 0))
        return false;
    struct value_signs sign_counts[SIGN_VALUES_MAX] = {};
    /* Row counts by money_flow. `positive` counts only values that have no negative amount. */
    uint64_t positive[FLOW_PAYMENT + 1] = {};
    uint64_t negative[FLOW_PAYMENT + 1] = {};
    count_value_signs(inference, signs, amount, sign_counts);
    for (size_t i = 0; i < count; i++) {
        positive[flows[i]] += sign_counts[i].negative_count ? 0 : sign_counts[i].positive_count;
        negative[flows[i]] += sign_counts[i].negative_count;
    }
    bool is_unsigned = !inferred_column_get_count(amount, FEATURE_NEGATIVE);
    /* Positive purchases are treated as corrections if there are at least KNOWN_VALUE_RATIO times
     * as many negative purchases. */
    bool has_out = positive[FLOW_OUT] * KNOWN_VALUE_RATIO > negative[FLOW_OUT];
    bool has_in = positive[FLOW_IN] * KNOWN_VALUE_RATIO > negative[FLOW_IN];
    bool has_opposite = is_unsigned ? positive[FLOW_PAYMENT] || positive[FLOW_REVERSAL]
                                    : negative[FLOW_FEE] && !positive[FLOW_FEE];
    if (!(has_out && (has_in || has_opposite)) &&
        !(is_unsigned && has_in && (positive[FLOW_FEE] || positive[FLOW_PAYMENT])) &&
        !(is_unsigned && positive[FLOW_PAYMENT] && positive[FLOW_REVERSAL]))
        return false;
    /* If `has_in` is true, a payment is outgoing. Otherwise a payment is a card repayment or
     * merchant income. */
    int payment_direction = has_in ? -1 : 1;
    int reversal_direction = has_in || (has_out && !positive[FLOW_PAYMENT]) ? 1 : has_out ? 0 : -1;
    for (size_t i = 0; i < count; i++)
        signs->directions[i] = has_negative_majority(sign_counts[i]) ? 1
                               : flows[i] == FLOW_PAYMENT            ? payment_direction
                               : flows[i] == FLOW_REVERSAL           ? reversal_direction
                                                                     : get_flow_direction(flows[i]);
    signs->is_guess = true;
    signs->evidence = "it names transactions that go both ways";
    return true;
}

/* Sets `signs->directions` if `signs->values` match a known debit and credit keyword pair. A
 * one-letter keyword such as C requires a debit or credit header, unless the values are exactly the
 * pair. If the column has other values, both keywords must be present. */
static bool infer_signs_from_keyword_pair(struct infer_context *inference,
                                          struct sign_candidate *signs)
{
    struct str texts[SIGN_VALUES_MAX];
    size_t count = signs->values.keys.count;
    size_t match_count;
    for (size_t i = 0; i < count; i++)
        texts[i] = get_direction_keyword(signs, i);
    const struct keyword_pair *pair = vocabulary_find_keyword_pair(texts, count, &match_count);
    if (!pair)
        return false;
    bool is_unambiguous =
        strlen(pair->debit) > 1 || signs->column->roles & (ROLE_DEBIT | ROLE_CREDIT);
    if (match_count == count ? match_count < 2 && !is_unambiguous
                             : match_count < 2 || !is_unambiguous)
        return false;
    for (size_t i = 0; i < count; i++)
        signs->directions[i] = str_equal(texts[i], str_from_cstr(pair->credit)) ? 1
                               : str_equal(texts[i], str_from_cstr(pair->debit)) ||
                                       vocabulary_is_keyword(KEYWORDS_SPENDING, texts[i])
                                   ? -1
                                   : 0;
    for (size_t i = 0; i < count; i++)
        if (vocabulary_is_keyword(KEYWORDS_PAYMENT_METHOD, texts[i]))
            return false;
    signs->pair = pair;
    signs->evidence = infer_format(inference, "it says %s or %s", pair->debit, pair->credit);
    return (sign_candidate_count_rows(signs, 1) + sign_candidate_count_rows(signs, -1)) *
               KNOWN_VALUE_RATIO >=
           sign_candidate_count_rows(signs, 0);
}

/* Updates `signs->directions` from the `chain_effects` of `signs->column`. The balance may be a
 * liability, so `signs->pair` determines which direction is incoming. Returns false if the effects
 * partly contradict `signs->directions`, and the column is not `inference->proof.sign_column`. */
static bool apply_balance_directions(struct infer_context *inference, struct sign_candidate *signs)
{
    const struct dict *texts = &signs->column->profile->text_values.texts;
    int proved[SIGN_VALUES_MAX] = {};
    size_t agreement_count = 0;
    size_t conflict_count = 0;
    for (size_t i = 0; i < texts->keys.count; i++) {
        enum chain_effect effect = inferred_column_get_effect(signs->column, i);
        size_t number = find_value_index(signs, texts->keys.items[i], false);
        if (number == DICT_ABSENT || !effect)
            continue;
        proved[number] = effect == CHAIN_SUBTRACTED ? -1 : 1;
        agreement_count += effect != CHAIN_EXCLUDED && signs->directions[number] == proved[number];
        conflict_count += effect != CHAIN_EXCLUDED && signs->directions[number] == -proved[number];
    }
    if (agreement_count && conflict_count && signs->column != inference->proof.sign_column)
        return false;
    inference->proof.orientation = signs->pair && conflict_count > agreement_count ? -1 : 1;
    for (size_t i = 0; i < signs->values.keys.count; i++)
        if (proved[i])
            signs->directions[i] = proved[i] * inference->proof.orientation;
    return true;
}

static void link_sign_column(struct infer_context *inference, struct inferred_column *amount,
                             const struct sign_candidate *signs)
{
    struct inferred_column *sign = signs->column;
    for (size_t i = 0; i < signs->values.keys.count; i++)
        if (signs->directions[i])
            inferred_column_add_mapping(sign, signs->spellings[i].ptr, signs->spellings[i].ptr,
                                        signs->directions[i] < 0 ? "-1" : "1");
    /* A later delivery may contain the keyword of `signs->pair` that is absent from this
     * delivery. */
    if (signs->pair &&
        dict_find_key(&signs->values, str_from_cstr(signs->pair->debit)) == DICT_ABSENT)
        inferred_column_add_mapping(sign, signs->pair->debit, signs->pair->debit, "-1");
    if (signs->pair &&
        dict_find_key(&signs->values, str_from_cstr(signs->pair->credit)) == DICT_ABSENT)
        inferred_column_add_mapping(sign, signs->pair->credit, signs->pair->credit, "1");
    inferred_column_set_type(sign, TYPE_CATEGORY);
    sign->findings.count = 0;
    infer_add_column_finding(sign, "debit or credit", signs->evidence);
    inferred_column_set_key(amount, "sign_column", sign->name);
    infer_add_column_finding(
        amount,
        signs->pair       ? infer_format(inference, "negative for \"%s\"", signs->pair->debit)
        : signs->is_guess ? "negative for money out"
                          : "negative where the balance falls",
        infer_format(inference, "it lacks the signs, and %s distinguishes money out from money in",
                     sign->name));
    const char *first;
    if (signs->is_guess || sign_candidate_count_rows(signs, 0))
        cJSON_AddItemToObject(sign->rule, "values",
                              cJSON_Parse(sign_candidate_format_values(
                                  inference, signs, signs->is_guess, true, &first)));
    if (signs->is_guess)
        infer_ask_sign_table(inference, signs, amount);
    if (sign_candidate_count_rows(signs, 0))
        infer_ask_unknown_directions(inference, signs, amount);
}

/* Returns true if `amount` has no negative values, or if the negative count is less than half the
 * row count of each direction in `signs`. Such rare negative values are treated as reversals. */
static bool is_unsigned_amount_column(const struct inferred_column *amount,
                                      const struct sign_candidate *signs)
{
    uint64_t negative_count = inferred_column_get_count(amount, FEATURE_NEGATIVE);
    return !negative_count || (negative_count * 2 < sign_candidate_count_rows(signs, 1) &&
                               negative_count * 2 < sign_candidate_count_rows(signs, -1));
}

enum sign_source {
    SIGNS_FROM_PAIR_OR_BALANCE,
    SIGNS_FROM_FLOWS,
};

static bool infer_directions(struct infer_context *inference, struct sign_candidate *signs,
                             const struct inferred_column *amount, enum sign_source source)
{
    const struct balance_proof *proof = &inference->proof;
    if (source == SIGNS_FROM_FLOWS)
        return !inferred_column_is_confirmed_by_balance(signs->column) &&
               infer_signs_from_transaction_types(inference, signs, amount);
    if (proof->sign_column && signs->column != proof->sign_column)
        return false;
    if (!infer_signs_from_keyword_pair(inference, signs) ||
        !is_unsigned_amount_column(amount, signs)) {
        if (!proof->sign_column)
            return false;
        memset(signs->directions, 0, sizeof signs->directions);
        signs->pair = nullptr;
        signs->evidence =
            infer_format(inference, "%s rises or falls with it", proof->balance->name);
    }
    fill_unknown_directions(inference, signs, amount);
    return !proof->amount || (proof->has_opposite_rows && !proof->sign_column) ||
           apply_balance_directions(inference, signs);
}

/* Sets the sign column of `amount` to the first column from which the method `source` infers a
 * direction for every row. Returns a column with directions for only some rows, or null. */
static const struct inferred_column *try_sign_columns(struct infer_context *inference,
                                                      struct inferred_column *amount,
                                                      enum sign_source source)
{
    const struct inferred_column *partial_column = nullptr;
    struct sign_candidate signs = {};
    FOR_COLUMNS(inference, column) {
        if (json_get_member(amount->rule, "sign_column") || !collect_sign_values(&signs, column))
            continue;
        bool has_signs = infer_directions(inference, &signs, amount, source);
        if (has_signs && signs.is_guess && !infer_has_recurring_values(inference, column)) {
            partial_column = partial_column || inferred_column_get_count(amount, FEATURE_NEGATIVE)
                                 ? partial_column
                                 : column;
            continue;
        }
        if (has_signs && !inference->profile.has_too_many_patterns &&
            !infer_count_unpaired_amounts(inference, amount, column)) {
            link_sign_column(inference, amount, &signs);
            continue;
        }
        partial_column = has_signs && !partial_column ? column : partial_column;
    }
    dict_free(&signs.values);
    return partial_column;
}

void infer_sign_column(struct infer_context *inference, struct inferred_column *amount)
{
    struct balance_proof *proof = &inference->proof;
    bool is_price = amount->roles & ROLE_CHARGE && !(amount->roles & ROLE_AMOUNT);
    bool is_unsigned = !inferred_column_get_count(amount, FEATURE_NEGATIVE);
    if (inferred_column_get_count(amount, FEATURE_DEBIT_CREDIT) ||
        (proof->amount ? !is_unsigned && !proof->sign_column : is_price))
        return;
    /* If `amount` only decreases the balance, an untested text value may denote incoming
     * amounts. */
    if (proof->orientation < 0 && !proof->sign_column && !proof->has_opposite_rows)
        proof->sign_column = infer_find_unknown_direction_column(inference, amount);
    const struct inferred_column *sign =
        try_sign_columns(inference, amount, SIGNS_FROM_PAIR_OR_BALANCE);
    sign = sign ? sign : try_sign_columns(inference, amount, SIGNS_FROM_FLOWS);
    if (json_get_member(amount->rule, "sign_column"))
        return;
    if (sign) {
        infer_ask_unsigned_total(
            inference, amount,
            infer_format(inference, "%s distinguishes debits from credits only in some rows",
                         sign->name));
    } else if (proof->has_opposite_rows || proof->sign_column) {
        infer_ask_unsigned_total(
            inference, amount,
            infer_format(inference, "%s both rises and falls by it", proof->balance->name));
    } else if (is_unsigned && (sign = infer_find_unknown_direction_column(inference, amount))) {
        if (sign->profile->text_values.counts.count <= 2 &&
            infer_can_combine_columns(amount, amount) && !strpbrk(sign->name, "[]"))
            infer_ask_outgoing_value(inference, amount,
                                     &inference->columns[sign - inference->columns]);
        else
            infer_ask_unsigned_total(
                inference, amount,
                infer_format(inference,
                             "%s gives the direction in words that rowcall does not recognise",
                             sign->name));
    }
}
