/* currency_names.c - finds a currency code or symbol in a header or title. */
#include "profile/vocabulary/vocabulary.h"
#include "value/builtin.h"
#include "value/currency.h"

/* Returns the currency code or symbol in the range [`start`, `end`) of `text`, or an empty string.
 * Outside brackets, a code that is also an English word is ignored, and a lower-case code is
 * accepted only at the end of `text`. */
static struct str parse_currency_token(struct str text, size_t start, size_t end)
{
    struct str token = str_slice(text, start, end);
    const struct currency *currency = currency_find(token);
    if (str_equal_caseless(token, STR("euro")) || str_equal_caseless(token, STR("euros")))
        return STR("EUR");
    if (token.len == CURRENCY_CODE_LEN + 1 && token.ptr[CURRENCY_CODE_LEN] == '$')
        currency = currency_find(token = str_slice(token, 0, CURRENCY_CODE_LEN));
    if (!currency)
        return token.len && currency_find_symbol(token) ? token : STR("");
    bool bracketed = start && (text.ptr[start - 1] == '(' || text.ptr[start - 1] == '[');
    bool is_unambiguous =
        !strstr("ALL BAM BOB CUP GEL MAD MOP PEN RON SOS TOP TRY", currency->code) &&
        (str_equal(token, str_from_cstr(currency->code)) || (start && end == text.len));
    return currency->current && (bracketed || is_unambiguous) ? str_from_cstr(currency->code)
                                                              : STR("");
}

static bool is_word_byte(char c)
{
    return c == '$' || ascii_is_letter(c) || (signed char)c < 0;
}

struct str vocabulary_find_currency(struct str text)
{
    struct str found = STR("");
    for (size_t start = 0, end = 0; end <= text.len; end++) {
        if (end < text.len && is_word_byte(text.ptr[end]))
            continue;
        struct str symbol = parse_currency_token(text, start, end);
        start = end + 1;
        if (symbol.len && found.len && !str_equal(found, symbol))
            return STR("");
        found = symbol.len ? symbol : found;
    }
    return found;
}
