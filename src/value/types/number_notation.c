#include "value/types/number_notation.h"

#include "value/text_cursor.h"

enum {
    EXPONENT_DIGITS = 3,
    CURRENCY_DECIMALS = 2,
    INDIAN_GROUP = 2
};

#define CURLY_APOSTROPHE "\u2019"
#define MINUS_SIGN "\u2212"

struct notation_scanner {
    struct text_cursor cursor;
    struct text_list symbols;
    struct symbol_cache *cache;
    struct number_notation *notation;
    unsigned sign_count;
    bool open; /* a parenthesis is open */
};

static bool is_decimal_separator(char c)
{
    return c == '.' || c == ',';
}

static bool is_at_digits(const struct text_cursor *cursor)
{
    return ascii_is_digit(*cursor->position) ||
           (is_decimal_separator(*cursor->position) && ascii_is_digit(cursor_peek_byte(cursor, 1)));
}

static bool is_inside_word(struct str text, size_t offset)
{
    return offset < text.len && ascii_is_letter(text.ptr[offset - 1]) &&
           ascii_is_letter(text.ptr[offset]);
}

static bool set_currency_code(struct number_notation *notation, struct str code)
{
    if (notation->code.len && !str_equal(notation->code, code))
        return false;
    notation->code = code;
    return true;
}

/* Consumes the longest of `scan->symbols` that matches at `scan->cursor`. */
static bool consume_custom_symbol(struct notation_scanner *scan)
{
    struct str rest = cursor_get_remaining_text(&scan->cursor);
    size_t longest = 0;
    const char *code = nullptr;
    for (size_t i = 0; i + 1 < scan->symbols.count; i += 2) {
        struct str symbol = str_from_cstr(scan->symbols.items[i]);
        if (symbol.len > longest && symbol.len <= rest.len && !is_inside_word(rest, symbol.len) &&
            str_equal_caseless(str_slice(rest, 0, symbol.len), symbol)) {
            longest = symbol.len;
            code = scan->symbols.items[i + 1];
        }
    }
    if (!code || !set_currency_code(scan->notation, str_from_cstr(code)))
        return false;
    scan->cursor.position += longest;
    return true;
}

static const struct cached_symbol *find_cached_symbol(struct symbol_cache *cache, struct str text)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < text.len; i++)
        bytes = bytes << 8 | (unsigned char)text.ptr[i];
    for (size_t i = 0; i < SYMBOL_CACHE_SIZE; i++)
        if (cache->entries[i].bytes == bytes)
            return &cache->entries[i];
    struct cached_symbol symbol = {bytes, currency_find(text), currency_find_symbol(text)};
    if (!symbol.currency && !symbol.sign)
        return nullptr;
    cache->next = (cache->next + 1) % SYMBOL_CACHE_SIZE;
    cache->entries[cache->next] = symbol;
    return &cache->entries[cache->next];
}

/* Consumes a currency code or symbol from `scan`. A number may have one of each, as in "$5.00
 * CAD". */
static bool consume_currency(struct notation_scanner *scan)
{
    struct str rest = cursor_get_remaining_text(&scan->cursor);
    size_t len = 0;
    while (len < rest.len && len < CURRENCY_SIGN_MAX &&
           (rest.ptr[len] == '$' || (unsigned char)rest.ptr[len] >= 'A'))
        len++;
    for (; len; len--) {
        const struct cached_symbol *symbol =
            is_inside_word(rest, len) ? nullptr
                                      : find_cached_symbol(scan->cache, str_slice(rest, 0, len));
        if (!symbol)
            continue;
        scan->cursor.position += len;
        if (symbol->currency)
            return set_currency_code(scan->notation,
                                     (struct str){symbol->currency->code, CURRENCY_CODE_LEN});
        bool first = !scan->notation->sign;
        scan->notation->sign = symbol->sign;
        return first;
    }
    return false;
}

/* Returns the debit or credit indicator for `letter`. Accepts D, C, S or H only in upper case and
 * after two decimals, so that a typo such as 1S is not an amount. */
static enum negative_indicator parse_debit_credit_letter(const struct notation_scanner *scan,
                                                         char letter)
{
    struct str digits = scan->notation->digits;
    if (digits.len <= CURRENCY_DECIMALS ||
        !is_decimal_separator(digits.ptr[digits.len - CURRENCY_DECIMALS - 1]))
        return NEGATIVE_NONE;
    return letter == 'D' || letter == 'S'   ? NEGATIVE_DR
           : letter == 'C' || letter == 'H' ? NEGATIVE_CR
                                            : NEGATIVE_NONE;
}

static bool consume_debit_credit(struct notation_scanner *scan)
{
    struct text_cursor lookahead = scan->cursor;
    bool bracketed = cursor_consume_char(&lookahead, '(');
    struct str token = cursor_consume_letters(&lookahead);
    enum negative_indicator indicator = NEGATIVE_NONE;
    if (token.len == 1 && cursor_is_at_end(&lookahead))
        indicator = parse_debit_credit_letter(scan, token.ptr[0]);
    else if (str_equal_caseless(token, STR("cr")))
        indicator = NEGATIVE_CR;
    else if (str_equal_caseless(token, STR("dr")) || str_equal(token, STR("DB")))
        indicator = NEGATIVE_DR;
    if (!indicator || (bracketed && !cursor_consume_char(&lookahead, ')')))
        return false;
    if (cursor_get_remaining_text(&lookahead).len == 1)
        cursor_consume_char(&lookahead, '.');
    scan->cursor = lookahead;
    scan->notation->debit_credit = indicator;
    scan->notation->debit_credit_is_letter = token.len == 1;
    scan->sign_count++;
    return true;
}

/* Consumes one space, sign, parenthesis, debit or credit indicator, or currency from `scan`.
 * `after` is true for a suffix and false for a prefix. */
static bool consume_affix(struct notation_scanner *scan, bool after)
{
    struct text_cursor *cursor = &scan->cursor;
    char c = *cursor->position;
    if (c == ' ' || (c == ')' && after && scan->open)) {
        scan->open &= c == ' ';
        cursor->position++;
    } else if (c == '-' || c == '+' || (c == '(' && !after)) {
        scan->notation->negative = c != '+';
        scan->open |= c == '(';
        scan->sign_count++;
        cursor->position++;
    } else if (cursor_consume_text(cursor, STR(MINUS_SIGN))) {
        scan->notation->negative = true;
        scan->sign_count++;
    } else {
        return (scan->symbols.count && consume_custom_symbol(scan)) || consume_debit_credit(scan) ||
               consume_currency(scan);
    }
    return true;
}

static struct str consume_digits(struct text_cursor *cursor)
{
    const char *start = cursor->position;
    while (!cursor_is_at_end(cursor)) {
        char c = *cursor->position;
        if (ascii_is_digit(c) || is_decimal_separator(c) || c == '\'' ||
            (c == ' ' && ascii_is_digit(cursor_peek_byte(cursor, 1))))
            cursor->position++;
        else if (!cursor_consume_text(cursor, STR(CURLY_APOSTROPHE)))
            break;
    }
    return (struct str){start, (size_t)(cursor->position - start)};
}

static void consume_exponent(struct text_cursor *cursor, struct number_notation *notation)
{
    struct text_cursor lookahead = *cursor;
    if (!cursor_consume_char(&lookahead, 'e') && !cursor_consume_char(&lookahead, 'E'))
        return;
    bool negative = !cursor_consume_char(&lookahead, '+') && cursor_consume_char(&lookahead, '-');
    if (!cursor_consume_number(&lookahead, EXPONENT_DIGITS, &notation->exponent))
        return;
    notation->exponent *= negative ? -1 : 1;
    notation->has_exponent = true;
    *cursor = lookahead;
}

bool notation_scan(struct str text, struct text_list symbols, struct symbol_cache *cache,
                   struct number_notation *notation)
{
    *notation = (struct number_notation){};
    struct notation_scanner scan = {cursor_wrap_text(text), symbols, cache, notation, 0, false};
    /* Exports put an apostrophe before a sign so that a spreadsheet does not evaluate the cell. */
    if (cursor_peek_byte(&scan.cursor, 1) == '-' || cursor_peek_byte(&scan.cursor, 1) == '+')
        cursor_consume_char(&scan.cursor, '\'');
    while (!cursor_is_at_end(&scan.cursor) && !is_at_digits(&scan.cursor))
        if (!consume_affix(&scan, false))
            return false;
    if (cursor_is_at_end(&scan.cursor))
        return false;
    notation->digits = consume_digits(&scan.cursor);
    notation->dash_for_cents =
        is_decimal_separator(scan.cursor.position[-1]) && cursor_peek_byte(&scan.cursor, 0) == '-';
    consume_exponent(&scan.cursor, notation);
    while (!cursor_is_at_end(&scan.cursor))
        if (!consume_affix(&scan, true))
            return false;
    return scan.sign_count <= 1 && !scan.open;
}

/* Returns true if `digits` is ungrouped, or has groups of three or Indian groups (12,34,567) with
 * one kind of separator. Sets `*separator` to the first byte of the group separator, or to 0. */
static bool is_grouped_integer(struct str digits, char *separator)
{
    struct text_cursor cursor = cursor_wrap_text(digits);
    size_t first = cursor_skip_digits(&cursor);
    *separator = cursor_peek_byte(&cursor, 0);
    if (!*separator)
        return true;
    if (!first || first > DIGIT_GROUP_SIZE || digits.ptr[0] == '0')
        return false;
    bool threes = true;
    bool indian = first <= INDIAN_GROUP;
    while (!cursor_is_at_end(&cursor)) {
        if (!(*separator == CURLY_APOSTROPHE[0]
                  ? cursor_consume_text(&cursor, STR(CURLY_APOSTROPHE))
                  : cursor_consume_char(&cursor, *separator)))
            return false;
        size_t len = cursor_skip_digits(&cursor);
        threes &= len == DIGIT_GROUP_SIZE;
        indian &= len == (cursor_is_at_end(&cursor) ? DIGIT_GROUP_SIZE : INDIAN_GROUP);
    }
    return threes || indian;
}

struct number_interpretations notation_get_interpretations(struct str digits)
{
    size_t tail = digits.len;
    while (tail && ascii_is_digit(digits.ptr[tail - 1]))
        tail--;
    if (!tail)
        return (struct number_interpretations){.as_integer = true};
    char separator;
    struct number_interpretations interpretations = {.as_integer =
                                                         digits.len - tail == DIGIT_GROUP_SIZE &&
                                                         is_grouped_integer(digits, &separator)};
    if (is_decimal_separator(digits.ptr[tail - 1])) {
        interpretations.separator = digits.ptr[tail - 1];
        interpretations.separator_offset = tail - 1;
        interpretations.as_fraction =
            is_grouped_integer(str_slice(digits, 0, tail - 1), &separator) &&
            separator != interpretations.separator;
    }
    return interpretations;
}
