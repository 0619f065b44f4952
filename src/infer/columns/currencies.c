/* currencies.c - infers whether an amount's currency comes from the header, another column or the
 * amount cell. */
#include "base/unicode.h"
#include "infer/infer_context.h"
#include "value/builtin.h"
#include "value/currency.h"

/* Scores for pairing a currency column with an amount column. An adjacent column at the offset from
 * get_currency_column_offset scores 1 more. */
enum {
    SCORE_SAME_ROW = 1,
    SCORE_CURRENCY_HEADER = 2,
    SCORE_ADJACENT = 3,
    SCORE_SIMILAR_HEADER = 5
};

enum {
    MAX_COLUMN_DISTANCE = 64,   /* in columns, between an amount and its currency column */
    MISSING_CURRENCY_RATIO = 20 /* At most one amount in this many may lack a currency. */
};

/* Returns the currency code in the lines above the header, or an empty string if there are none
 * or several. */
static struct str find_title_currency(struct infer_context *inference)
{
    struct buf title = {};
    for (size_t i = 0; i + 1 < inference->head.first_row; i++)
        for (size_t j = 0; j < inference->head.rows.items[i].count; j++) {
            struct str code =
                vocabulary_find_currency(cell_get_text(inference->head.rows.items[i].cells[j]));
            if (currency_find(code))
                buf_printf(&title, "(%.*s)", STR_ARG(code));
        }
    struct str code =
        arena_copy_str(&inference->arena, vocabulary_find_currency(buf_get_str(&title)));
    buf_free(&title);
    return code;
}

static const char *find_currency_code_in_list(const char *codes, struct str code)
{
    for (; codes && *codes; codes += CURRENCY_CODE_LEN)
        if (str_equal((struct str){codes, CURRENCY_CODE_LEN}, code))
            return currency_find(code)->code;
    return nullptr;
}

/* Returns the only currency that both `sign` and `other` can denote, such as CNY for ¥ and 元.
 * Returns null if there are none or several. */
static const char *find_common_currency(const struct currency_sign *sign,
                                        const struct currency_sign *other)
{
    const char *found = nullptr;
    for (const char *code = other ? other->possible_codes : ""; *code; code += CURRENCY_CODE_LEN) {
        const char *common_code =
            find_currency_code_in_list(sign->possible_codes, (struct str){code, CURRENCY_CODE_LEN});
        if (common_code && found)
            return nullptr;
        found = common_code ? common_code : found;
    }
    return found;
}

/* Returns the ISO code for `symbol`, a code or built-in symbol in `column`. Returns null if
 * `symbol` is ambiguous. */
static const char *resolve_currency_symbol(struct infer_context *inference,
                                           const struct inferred_column *column, struct str symbol)
{
    const struct currency_sign *sign = currency_find_symbol(symbol);
    if (!sign)
        return currency_find(symbol)->code;
    const char *title_code =
        find_currency_code_in_list(sign->possible_codes, find_title_currency(inference));
    if (!title_code)
        title_code = find_common_currency(
            sign, currency_find_symbol(vocabulary_find_currency(str_from_cstr(column->header))));
    return title_code ? title_code : sign->code[0] ? sign->code : nullptr;
}

void infer_set_fixed_currency(struct infer_context *inference, struct inferred_column *column,
                              const char *code, const char *evidence)
{
    column->currency = code;
    inferred_column_set_key(column, "currency", code);
    infer_add_column_finding(column, infer_format(inference, "in %s", code), evidence);
}

/* Adds a question about `symbol` in `column`, with an answer for each of the concatenated `codes`.
 * The answer sets the "symbols" key if `as_symbol` is true, and the "currency" key otherwise. */
static void add_currency_question(struct infer_context *inference,
                                  const struct inferred_column *column, struct str symbol,
                                  const char *codes, bool as_symbol)
{
    cJSON *pair = cJSON_CreateObject();
    cJSON *code =
        cJSON_AddStringToObject(pair, infer_format(inference, "%.*s", STR_ARG(symbol)), "CODE");
    const char *example = json_print(&inference->arena, pair);
    const char *instructions =
        codes ? ""
              : infer_format(inference, " Answer %s, with its three letters for CODE.", example);
    cJSON *question =
        infer_add_question(inference, column->name, as_symbol ? "symbols" : "currency",
                           infer_format(inference, "Which currency is \"%.*s\" in %s?%s",
                                        STR_ARG(symbol), column->name, instructions));
    for (; codes && *codes; codes += CURRENCY_CODE_LEN) {
        const char *choice = infer_format(inference, "%.3s", codes);
        cJSON_SetValuestring(code, choice);
        const char *answer = json_print(&inference->arena, pair);
        infer_add_question_answer(question, as_symbol ? answer : choice, as_symbol ? choice : "");
    }
    cJSON_Delete(pair);
}

static void set_per_cell_currency(struct infer_context *inference, struct inferred_column *column)
{
    inferred_column_set_key(
        column, "currency_as",
        infer_make_unique_name(inference, infer_format(inference, "%s currency", column->name)));
    infer_add_column_finding(
        column, "currency from each cell",
        infer_format(
            inference, "such as \"%s\"",
            inferred_column_get_example(column, inferred_column_get_count(column, FEATURE_CURRENCY)
                                                    ? FEATURE_CURRENCY
                                                    : FEATURE_AFFIXED)));
}

static void infer_currency_from_symbols(struct infer_context *inference,
                                        struct inferred_column *column)
{
    const struct frequency_table *currency_symbols = &column->profile->currency_symbols;
    const char *single = nullptr;
    struct str ambiguous_symbol = STR("");
    bool has_multiple =
        currency_symbols->overflowed || inferred_column_get_count(column, FEATURE_AFFIXED);
    for (size_t i = 0; i < currency_symbols->counts.count; i++) {
        struct str symbol = currency_symbols->texts.keys.items[i];
        const char *code = resolve_currency_symbol(inference, column, symbol);
        if (!code && (!ambiguous_symbol.len || str_compare(symbol, ambiguous_symbol) < 0))
            ambiguous_symbol = symbol;
        has_multiple |= i && (!code || !single || strcmp(code, single) != 0);
        single = code;
    }
    if (has_multiple)
        set_per_cell_currency(inference, column);
    else if (single)
        infer_set_fixed_currency(
            inference, column, single,
            infer_format_example(inference, &column->profile->features[FEATURE_CURRENCY]));
    if (ambiguous_symbol.len && !inferred_column_get_count(column, FEATURE_AFFIXED))
        add_currency_question(inference, column, ambiguous_symbol,
                              currency_find_symbol(ambiguous_symbol)->possible_codes, has_multiple);
}

/* Resolves a symbol of `column` that is not built in, such as kr, or adds a question. */
static void resolve_unknown_symbol(struct infer_context *inference, struct inferred_column *column)
{
    uint64_t count;
    struct str affix = frequency_table_get_mode(&column->profile->affixes, &count);
    const char *codes = vocabulary_find_local_symbol(affix);
    if (!count || (!codes && count * 2 < inferred_column_get_count(column, FEATURE_VALUE)))
        return;
    if (!codes && ((affix.len <= 2 && unicode_is_ascii(affix)) || str_equal(affix, STR("–")))) {
        infer_add_column_finding(
            column, infer_format(inference, "\"%s\" is not understood", affix.ptr),
            infer_format(
                inference, "amounts such as %s will be quarantined",
                infer_format_example(inference, &column->profile->features[FEATURE_AFFIXED])))
            ->warning = true;
        return;
    }
    struct str known =
        column->currency_column
            ? frequency_table_get_mode(&column->currency_column->profile->text_values, &count)
            : str_from_cstr(column->currency);
    const char *code =
        find_currency_code_in_list(codes, known.len ? known : find_title_currency(inference));
    if (!code && codes && strlen(codes) == CURRENCY_CODE_LEN)
        code = codes;
    if (!column->currency && !column->currency_column &&
        !json_get_member(column->rule, "currency_as"))
        set_per_cell_currency(inference, column);
    if (!code) {
        add_currency_question(inference, column, affix, codes, true);
        return;
    }
    cJSON_AddStringToObject(cJSON_AddObjectToObject(column->rule, "symbols"), affix.ptr, code);
    infer_add_column_finding(
        column, infer_format(inference, "%s is %s", affix.ptr, code),
        infer_format_example(inference, &column->profile->features[FEATURE_AFFIXED]));
}

static bool is_money_column(const struct infer_context *inference,
                            const struct inferred_column *column)
{
    return column >= inference->columns && column < inference->columns + inference->width &&
           column->type == TYPE_MONEY;
}

/* Returns the most frequent offset from an amount column to an adjacent currency column: 1 or
 * -1. */
static ptrdiff_t get_currency_column_offset(const struct infer_context *inference)
{
    ptrdiff_t vote_sum = 0;
    FOR_COLUMNS(inference, unit)
        if (unit->is_currency_column)
            vote_sum += (unit > inference->columns && is_money_column(inference, unit - 1)) -
                        is_money_column(inference, unit + 1);
    return vote_sum >= 0 ? 1 : -1;
}

/* Returns the score of `unit` as the currency column of `amount`, or 0 if `unit` is ineligible.
 * `offset` is the result of get_currency_column_offset. */
static unsigned score_currency_column(const struct infer_context *inference,
                                      const struct inferred_column *amount,
                                      const struct inferred_column *unit, ptrdiff_t offset)
{
    if (unit - amount > MAX_COLUMN_DISTANCE || amount - unit > MAX_COLUMN_DISTANCE ||
        infer_count_unpaired_amounts(inference, amount, unit) * MISSING_CURRENCY_RATIO >
            inferred_column_get_count(amount, FEATURE_NUMBER) + MISSING_CURRENCY_RATIO / 2)
        return 0;
    if (!unit->unnamed &&
        vocabulary_have_common_token(str_from_cstr(amount->header), str_from_cstr(unit->header)))
        return SCORE_SIMILAR_HEADER + (unit == amount + offset);
    if ((amount->roles ^ unit->roles) & ROLE_FOREIGN)
        return 0;
    if (unit == amount + offset || unit == amount - offset)
        return SCORE_ADJACENT + (unit == amount + offset);
    return unit->roles & ROLE_CURRENCY ? SCORE_CURRENCY_HEADER : SCORE_SAME_ROW;
}

static bool have_same_single_currency(const struct inferred_column *a,
                                      const struct inferred_column *b)
{
    const struct dict *first = &a->profile->text_values.texts;
    const struct dict *second = &b->profile->text_values.texts;
    return first->keys.count == 1 && second->keys.count == 1 &&
           str_equal(first->keys.items[0], second->keys.items[0]);
}

static void add_currency_column_question(struct infer_context *inference,
                                         const struct inferred_column *column, ptrdiff_t offset,
                                         unsigned best)
{
    cJSON *question = infer_add_question(
        inference, column->name, "currency_column",
        infer_format(
            inference,
            "Which column gives the currency of %s? Without one, its total would mix currencies.",
            column->name));
    FOR_COLUMNS(inference, unit)
        if (unit->is_currency_column &&
            score_currency_column(inference, column, unit, offset) == best)
            infer_add_question_answer(question, unit->name, "");
}

/* Sets the highest-scoring currency column for `column`, or adds a question if several tie. Returns
 * false if there is no candidate. */
static bool link_currency_column(struct infer_context *inference, struct inferred_column *column,
                                 ptrdiff_t offset)
{
    unsigned best = 0;
    bool is_ambiguous = false;
    FOR_COLUMNS(inference, unit) {
        unsigned score =
            unit->is_currency_column ? score_currency_column(inference, column, unit, offset) : 0;
        if (score > best) {
            best = score;
            column->currency_column = unit;
            is_ambiguous = false;
        } else if (score && score == best) {
            is_ambiguous |= !have_same_single_currency(unit, column->currency_column);
        }
    }
    if (is_ambiguous) {
        column->currency_column = nullptr;
        add_currency_column_question(inference, column, offset, best);
    } else if (column->currency_column) {
        inferred_column_set_key(column, "currency_column", column->currency_column->name);
        infer_add_column_finding(
            column, infer_format(inference, "currency from %s", column->currency_column->name),
            best >= SCORE_SIMILAR_HEADER ? "their headers go together"
            : best >= SCORE_ADJACENT     ? "it is the adjacent column"
                                         : "it gives the row's currency");
    }
    return best;
}

/* Adds a question about the currency of "$" in `column` if the file uses decimal commas. The
 * default is USD, but in decimal-comma locales "$" usually denotes a local currency. */
static void add_dollar_currency_question(struct infer_context *inference,
                                         const struct inferred_column *column)
{
    uint64_t commas = 0;
    uint64_t points = 0;
    FOR_COLUMNS(inference, other) {
        commas += other->type == TYPE_MONEY ? inferred_column_get_count(other, FEATURE_COMMA) : 0;
        points += other->type == TYPE_MONEY ? inferred_column_get_count(other, FEATURE_POINT) : 0;
    }
    if (column->currency && strcmp(column->currency, "USD") == 0 && commas && !points &&
        !find_title_currency(inference).len &&
        dict_find_key(&column->profile->currency_symbols.texts, STR("USD")) == DICT_ABSENT)
        add_currency_question(inference, column, STR("$"), "USDARSCADCLPCOPUYU", false);
}

static void infer_column_currency(struct infer_context *inference, struct inferred_column *column,
                                  ptrdiff_t offset)
{
    /* A header with "£000" means thousands of pounds, which must not be totalled as pounds. */
    struct str symbol = strstr(column->header, "000")
                            ? STR("")
                            : vocabulary_find_currency(str_from_cstr(column->header));
    const char *code = symbol.len ? resolve_currency_symbol(inference, column, symbol) : nullptr;
    /* A code in the header takes precedence over a currency column; a symbol such as $ does not. */
    if (!currency_find(symbol) && link_currency_column(inference, column, offset))
        return;
    if (code)
        infer_set_fixed_currency(inference, column, code, "its header says so");
    else if (inferred_column_get_count(column, FEATURE_CURRENCY))
        infer_currency_from_symbols(inference, column);
    if (!currency_find(symbol))
        add_dollar_currency_question(inference, column);
}

/* Sets the currency of the empty `column` if all nonempty money columns have the same fixed
 * currency. */
static void infer_empty_column_currency(struct infer_context *inference,
                                        struct inferred_column *column)
{
    const char *code = nullptr;
    FOR_COLUMNS(inference, other) {
        if (other->type != TYPE_MONEY || !inferred_column_get_count(other, FEATURE_VALUE))
            continue;
        if (!other->currency || (code && strcmp(code, other->currency) != 0))
            return;
        code = other->currency;
    }
    if (code)
        infer_set_fixed_currency(inference, column, code, "the other amounts are");
}

static bool is_currency_column_used(const struct infer_context *inference,
                                    const struct inferred_column *unit)
{
    FOR_COLUMNS(inference, column)
        if (column->currency_column == unit)
            return true;
    return false;
}

/* Adds mappings for local currency names in `unit`, and a warning for values that are not
 * currencies. */
static void map_currency_names(struct infer_context *inference, struct inferred_column *unit)
{
    const struct frequency_table *values = &unit->profile->text_values;
    struct frequency_table unknown = {};
    struct buf folded = {};
    for (size_t i = 0; i < values->counts.count; i++) {
        folded.len = 0;
        unicode_add_folded_text(&folded, values->texts.keys.items[i]);
        const char *code = vocabulary_find_local_symbol(values->texts.keys.items[i]);
        bool known = builtin_find_code(BUILTIN_CURRENCIES, buf_get_str(&folded));
        if (!known && code && strlen(code) == CURRENCY_CODE_LEN &&
            is_currency_column_used(inference, unit))
            inferred_column_add_mapping(unit, values->texts.keys.items[i].ptr, code, "1");
        else if (!known || currency_is_pence(values->texts.keys.items[i]))
            frequency_table_add(&unknown, values->texts.keys.items[i], values->counts.items[i]);
    }
    uint64_t rows;
    struct str most_frequent = frequency_table_get_mode(&unknown, &rows);
    if (rows)
        infer_add_column_finding(
            unit, infer_format(inference, "\"%s\" is left unmapped", most_frequent.ptr),
            infer_format(inference, "it is not a currency code; %s will be quarantined",
                         infer_format_plural(inference, rows, "row")))
            ->warning = true;
    frequency_table_free(&unknown);
    buf_free(&folded);
}

/* Sets ROLE_FOREIGN on the foreign-currency columns of a card statement. With the headers "Currency
 * amount, Currency, Amount", only "Amount" is in the card's currency. */
static void flag_foreign_currency_columns(struct infer_context *inference)
{
    struct inferred_column *unit = nullptr;
    size_t units = 0;
    unsigned roles = 0;
    bool has_account_amount = false;
    FOR_COLUMNS(inference, column) {
        units += column->is_currency_column;
        unit = column->is_currency_column ? column : unit;
        roles |= column->type == TYPE_MONEY ? column->roles : 0;
        has_account_amount |= column->type == TYPE_MONEY && column->roles & ROLE_AMOUNT &&
                              !(column->roles & ROLE_AS_PAID);
    }
    if (units != 1 || !has_account_amount || !(roles & ROLE_AS_PAID) ||
        unit->profile->text_values.counts.count < 2)
        return;
    FOR_COLUMNS(inference, column)
        if (column == unit || column->roles & ROLE_AS_PAID)
            column->roles |= ROLE_FOREIGN;
}

void infer_currencies(struct infer_context *inference)
{
    ptrdiff_t offset = get_currency_column_offset(inference);
    flag_foreign_currency_columns(inference);
    FOR_COLUMNS(inference, column) {
        if (column->type == TYPE_MONEY) {
            infer_column_currency(inference, column, offset);
            resolve_unknown_symbol(inference, column);
        }
    }
    FOR_COLUMNS(inference, column)
        if (column->is_currency_column)
            map_currency_names(inference, column);
    FOR_COLUMNS(inference, column)
        if (column->type == TYPE_MONEY && !inferred_column_get_count(column, FEATURE_VALUE) &&
            !column->currency && !column->currency_column)
            infer_empty_column_currency(inference, column);
}
