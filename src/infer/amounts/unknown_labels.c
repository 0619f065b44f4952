/* unknown_labels.c - detects, from the structure of the file, a direction or status column whose
 * values are not in the vocabulary. The meaning of the values cannot be inferred, so each detection
 * results in a question. */
#include "infer/infer_context.h"

enum {
    TRANSACTION_TYPES_MAX = 12,
    STATUS_LABELS_MAX = 4,
    DIRECTION_CODE_BYTES_MAX = 2,
    IBAN_LENGTH_MIN = 15,
    IBAN_LENGTH_MAX = 34,
    /* In a statement, at least one in this many amounts is outgoing. */
    OUTGOING_RATIO = 5,
    FIRST_NON_LATIN_LEAD_BYTE = 0xCE, /* UTF-8 lead byte of U+0380 */
};

/* Returns true if the headers of the main date and `amount` are not in a language whose
 * transaction types and statuses the vocabulary lists. */
static bool is_language_unlisted(const struct infer_context *inference,
                                 const struct inferred_column *amount)
{
    unsigned roles = vocabulary_get_roles(str_from_cstr(amount->header)) |
                     vocabulary_get_roles(str_from_cstr(inference->main_date->header));
    return roles & ROLE_HEADERS_ONLY_LANGUAGE || !(roles & (ROLE_MONEY | ROLE_DATE));
}

/* Returns true if `text` has two capitals, two digits, and then capitals, digits and spaces. */
static bool has_iban_format(struct str text)
{
    size_t length = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        bool is_capital = c >= 'A' && c <= 'Z';
        if (c == ' ')
            continue;
        if (length < 2 ? !is_capital : !ascii_is_digit(c) && (length < 4 || !is_capital))
            return false;
        length++;
    }
    return length >= IBAN_LENGTH_MIN && length <= IBAN_LENGTH_MAX;
}

/* Returns true if an IBAN is above the header, or is the only value of a column. */
static bool has_single_account_iban(const struct infer_context *inference)
{
    for (size_t i = 0; i < inference->head.first_row; i++)
        for (size_t j = 0; j < inference->head.rows.items[i].count; j++)
            if (has_iban_format(cell_get_text(inference->head.rows.items[i].cells[j])))
                return true;
    FOR_COLUMNS(inference, column) {
        const struct dict *values = &column->profile->text_values.texts;
        if (values->keys.count == 1 && has_iban_format(values->keys.items[0]))
            return true;
    }
    return false;
}

/* Returns true if a column is a quantity, or a price or tax, as in a list of sales or invoices. */
static bool has_line_item_column(const struct infer_context *inference)
{
    FOR_COLUMNS(inference, column)
        if (!column->is_in_stake && !(column->roles & (ROLE_FEE | ROLE_BALANCE)) &&
            inferred_column_get_count(column, FEATURE_NONZERO) &&
            (column->type == TYPE_INTEGER
                 ? column->profile->extents[EXTENT_WIDTH].max <= 2
                 : column->type == TYPE_MONEY && column->roles & ROLE_CHARGE))
            return true;
    return false;
}

/* Returns true if `column` has 2 to `max_count` distinct text values, has either no role or one of
 * `allowed_roles`, and has a value with CHAIN_UNTESTED. */
static bool is_label_column(const struct inferred_column *column, size_t max_count,
                            unsigned allowed_roles)
{
    size_t count = column->profile->text_values.counts.count;
    unsigned roles = column->roles & ~(unsigned)(ROLE_EAST_ASIAN | ROLE_HEADERS_ONLY_LANGUAGE);
    return column->type == TYPE_TEXT && column->rule && count >= 2 && count <= max_count &&
           (!roles || roles & allowed_roles) && !(roles & ROLE_PAYMENT_METHOD) &&
           !inferred_column_get_count(column, FEATURE_NUMBER) &&
           !inferred_column_get_count(column, FEATURE_DATE) &&
           !inferred_column_is_confirmed_by_balance(column);
}

/* Returns true if each value of `column` is a short code, or is in a non-Latin script under an
 * ASCII header. */
static bool has_coded_or_non_latin_values(const struct inferred_column *column)
{
    LIST_EACH(value, column->profile->text_values.texts.keys)
        if (value->len > DIRECTION_CODE_BYTES_MAX &&
            ((unsigned char)value->ptr[0] < FIRST_NON_LATIN_LEAD_BYTE ||
             !ascii_is_letter(column->header[0])))
            return false;
    return true;
}

/* Returns true if each value of `column` is a known transaction type, or one of them is known to
 * imply no direction. */
static bool has_known_values(const struct inferred_column *column)
{
    bool are_all_flows = true;
    LIST_EACH(value, column->profile->text_values.texts.keys) {
        if (vocabulary_is_keyword(KEYWORDS_UNDIRECTED, *value) ||
            vocabulary_is_keyword(KEYWORDS_PAYMENT_METHOD, *value))
            return true;
        are_all_flows &= vocabulary_get_flow(*value) != FLOW_UNKNOWN;
    }
    return are_all_flows;
}

bool infer_has_direction_codes(const struct inferred_column *column, const struct dict *codes)
{
    /* Under a header that may name an amount, other numbers are amounts. */
    const char *digits = column->roles & ROLE_MONEY ? "012" : "+-0123456789";
    LIST_EACH(code, codes->keys)
        if (code->len > (column->roles & ROLE_MONEY ? 1 : DIRECTION_CODE_BYTES_MAX) ||
            strspn(code->ptr, digits) < code->len)
            return false;
    return codes->keys.count && codes->keys.count <= DIRECTION_CODES_MAX &&
           (column->roles & ROLE_ENTRY_TYPE || inferred_column_has_sign_header(column));
}

const struct inferred_column *
infer_find_unknown_direction_column(const struct infer_context *inference,
                                    const struct inferred_column *amount)
{
    FOR_COLUMNS(inference, column) {
        size_t count = column->profile->text_values.counts.count;
        if (column->type == TYPE_TEXT && count && count <= TRANSACTION_TYPES_MAX &&
            inferred_column_has_sign_header(column) && !(column->roles & ROLE_PAYMENT_METHOD) &&
            (count == 2 || !has_known_values(column)) &&
            !inferred_column_is_confirmed_by_balance(column))
            return column;
    }
    if (amount->type != TYPE_MONEY || has_line_item_column(inference))
        return nullptr;
    bool is_unlisted = inference->main_date && is_language_unlisted(inference, amount);
    bool has_account = has_single_account_iban(inference);
    const struct inferred_column *found = nullptr;
    FOR_COLUMNS(inference, column) {
        size_t count = column->profile->text_values.counts.count;
        if (!is_label_column(column, TRANSACTION_TYPES_MAX, ROLE_KIND | ROLE_ENTRY_TYPE) ||
            has_known_values(column))
            continue;
        if (count == 2 && column->roles & ROLE_ENTRY_TYPE)
            return column;
        if (!inference->main_date || count >= inference->profile.row_count ||
            infer_count_unpaired_amounts(inference, amount, column) ||
            (found && found->profile->text_values.counts.count <= count))
            continue;
        if (count == 2
                ? is_unlisted || has_account ||
                      (column->roles & ROLE_KIND && has_coded_or_non_latin_values(column))
                : is_unlisted && has_account && infer_has_recurring_values(inference, column))
            found = column;
    }
    return found;
}

/* Returns the stake's column if the stake has both directions as in a statement, or else null. */
static const struct inferred_column *find_statement_amount(const struct infer_context *inference)
{
    const struct inferred_column *found = nullptr;
    FOR_COLUMNS(inference, column) {
        if (!column->is_in_stake)
            continue;
        if (found || json_get_member(column->rule, "sign_column") ||
            inferred_column_get_count(column, FEATURE_NEGATIVE) * OUTGOING_RATIO >=
                inference->profile.row_count)
            return column;
        found = column;
    }
    return nullptr;
}

/* Returns true if a balance or date column is filled in exactly the rows in which `column` has the
 * value at `index`. */
static bool is_only_value_with_booking_cell(struct infer_context *inference,
                                            const struct inferred_column *column, size_t index)
{
    uint64_t row_count = column->profile->text_values.counts.items[index];
    FOR_COLUMNS(inference, other)
        if ((type_is_date(other->type)
                 ? inferred_column_get_count(other, FEATURE_DATE) == row_count
                 : other->roles & ROLE_BALANCE &&
                       inferred_column_get_count(other, FEATURE_NUMBER) == row_count) &&
            infer_count_value_signs(inference, column, nullptr, other)[index].filled_count ==
                row_count)
            return true;
    return false;
}

size_t infer_find_unknown_booked_value(struct infer_context *inference,
                                       const struct inferred_column *column)
{
    const struct frequency_table *values = &column->profile->text_values;
    const struct inferred_column *amount = find_statement_amount(inference);
    if (!inference->main_date || !amount ||
        !is_label_column(column, STATUS_LABELS_MAX, ROLE_STATUS))
        return NONE;
    uint64_t row_count;
    size_t index = dict_find_key(&values->texts, frequency_table_get_mode(values, &row_count));
    if (row_count * 2 <= inference->profile.row_count)
        return NONE;
    if (is_only_value_with_booking_cell(inference, column, index))
        return index;
    if (column->roles & ROLE_STATUS
            ? !is_language_unlisted(inference, amount) && !has_coded_or_non_latin_values(column)
            : !is_language_unlisted(inference, amount) || has_line_item_column(inference))
        return NONE;
    /* Unlike a transaction type or a category, the most frequent status occurs with both signs. */
    struct value_signs signs = infer_count_value_signs(inference, column, amount, nullptr)[index];
    uint64_t count = signs.positive_count + signs.negative_count;
    bool has_both_directions = (signs.positive_count && signs.negative_count) ||
                               (count && count < row_count) ||
                               json_get_member(amount->rule, "sign_column");
    return column->roles & ROLE_STATUS || has_both_directions ? index : NONE;
}
