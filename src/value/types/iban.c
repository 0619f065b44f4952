/* iban.c - parses an International Bank Account Number (ISO 13616). */
#include "value/type.h"

enum {
    IBAN_LENGTH_MIN = 15,
    IBAN_LENGTH_MAX = 34,
    IBAN_MODULUS = 97,
    HEADER_LENGTH = 4 /* the country code and the check digits */
};

/* Each entry is a country code and its length in the IBAN registry. Other countries are checked by
 * their check digits alone. */
static const char country_lengths[] =
    "AD24AE23AL28AT20AZ28BA20BE16BG22BH22BI27BR29BY28CH21CR22CY28CZ24DE22DJ27DK18DO28EE20EG29ES24"
    "FI18FK18FO18FR27GB22GE22GI23GL18GR27GT28HN28HR21HU28IE22IL23IQ23IS26IT27JO30KW30KZ20LB28LC32"
    "LI21LT20LU20LV21LY25MC27MD24ME22MK19MN20MR27MT31MU30NI28NL18NO15OM23PK24PL28PS29PT25QA29RO24"
    "RS22RU33SA24SC31SD18SE24SI19SK24SM27SO23ST25SV28TL23TN24TR26UA29VA22VG24XK20YE30";

static bool has_valid_length(struct str iban)
{
    if (iban.len < IBAN_LENGTH_MIN || iban.len > IBAN_LENGTH_MAX)
        return false;
    for (const char *entry = country_lengths; *entry; entry += HEADER_LENGTH)
        if (memcmp(entry, iban.ptr, 2) == 0)
            return iban.len == (size_t)(entry[2] - '0') * 10 + (size_t)(entry[3] - '0');
    return ascii_is_letter(iban.ptr[0]) && ascii_is_letter(iban.ptr[1]);
}

static bool has_valid_check_digits(struct str iban)
{
    int remainder = 0;
    for (size_t i = 0; i < iban.len; i++) {
        char character = iban.ptr[(i + HEADER_LENGTH) % iban.len];
        if (!ascii_is_alphanumeric(character))
            return false;
        remainder = ascii_is_digit(character) ? remainder * 10 + character - '0'
                                              : remainder * 100 + character - 'A' + 10;
        remainder %= IBAN_MODULUS;
    }
    return remainder == 1 && ascii_is_digit(iban.ptr[2]) && ascii_is_digit(iban.ptr[3]);
}

enum reason iban_read(struct value_reader *reader, struct str text, const struct value_context *,
                      struct value *value)
{
    reader->written.len = 0;
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] != ' ')
            buf_add_char(&reader->written, ascii_upper(text.ptr[i]));
    struct str iban = buf_get_str(&reader->written);
    if (!has_valid_length(iban) || !has_valid_check_digits(iban))
        return REASON_INVALID_IBAN;
    value->text = iban;
    return REASON_NONE;
}
