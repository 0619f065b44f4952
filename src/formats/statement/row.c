#include "formats/statement/row.h"

#include <time.h>

#include "base/decimal.h"

enum {
    DIGIT_GROUP_LENGTH = 3,
    TM_BASE_YEAR = 1900
};

const char *statement_get_column_name(enum statement_column column)
{
    static const char *const names[STATEMENT_COLUMN_COUNT] = {
        [STATEMENT_ACCOUNT] = "account",
        [STATEMENT_DATE] = "date",
        [STATEMENT_AMOUNT] = "amount",
        [STATEMENT_CURRENCY] = "currency",
        [STATEMENT_ID] = "id",
        [STATEMENT_PAYEE] = "payee",
        [STATEMENT_DESCRIPTION] = "description",
        [STATEMENT_BALANCE] = "balance",
        [STATEMENT_ENTRY_TYPE] = "entry_type",
        [STATEMENT_VALUE_DATE] = "value_date",
        [STATEMENT_PAYEE_ACCOUNT] = "payee_account",
        [STATEMENT_REFERENCE] = "reference",
        [STATEMENT_TRANSACTION_CODE] = "transaction_code",
        [STATEMENT_ACCOUNT_TYPE] = "account_type",
        [STATEMENT_LABEL] = "statement",
    };
    return names[column];
}

void statement_row_reset(struct statement_row *row, const struct statement_row *defaults,
                         const char *entry_type, uint64_t offset)
{
    static const enum statement_column inherited[] = {STATEMENT_ACCOUNT, STATEMENT_CURRENCY,
                                                      STATEMENT_ACCOUNT_TYPE, STATEMENT_LABEL};
    row->offset = offset;
    for (size_t i = 0; i < STATEMENT_COLUMN_COUNT; i++)
        row->cells[i].len = 0;
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        buf_add_str(&row->cells[inherited[i]], buf_get_str(&defaults->cells[inherited[i]]));
    buf_add_cstr(&row->cells[STATEMENT_ENTRY_TYPE], entry_type);
}

void statement_row_free(struct statement_row *row)
{
    for (size_t i = 0; i < STATEMENT_COLUMN_COUNT; i++)
        buf_free(&row->cells[i]);
    *row = (struct statement_row){};
}

void statement_append_text(struct buf *cell, const char *separator, struct str text)
{
    const char *pending_separator = cell->len ? separator : "";
    size_t initial_length = cell->len;
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.ptr[i] > ' ') {
            buf_add_cstr(cell, pending_separator);
            buf_add_char(cell, text.ptr[i]);
            pending_separator = "";
        } else if (cell->len > initial_length) {
            pending_separator = " ";
        }
    }
}

void statement_set_text(struct buf *cell, struct str text)
{
    cell->len = 0;
    statement_append_text(cell, "", text);
}

void statement_set_reference(struct buf *cell, struct str text)
{
    text = str_strip(text);
    if (text.len && !str_equal_caseless(text, STR("NONREF")) &&
        !str_equal_caseless(text, STR("NOTPROVIDED")))
        statement_set_text(cell, text);
}

int statement_parse_digits(struct str text, size_t start, size_t length)
{
    uint64_t number;
    return start + length <= text.len &&
                   str_to_uint(str_slice(text, start, start + length), &number)
               ? (int)number
               : -1;
}

/* Returns true if `text[index]` is a thousands separator: a comma, period or space that differs
 * from `text[decimal_index]`, follows a digit and precedes exactly three digits. */
static bool is_group_separator(struct str text, size_t index, size_t decimal_index)
{
    char c = text.ptr[index];
    size_t group_end = index + 1 + DIGIT_GROUP_LENGTH;
    return (c == ',' || c == '.' || c == ' ') && index && index < decimal_index &&
           (decimal_index == text.len || c != text.ptr[decimal_index]) &&
           ascii_is_digit(text.ptr[index - 1]) &&
           statement_parse_digits(text, index + 1, DIGIT_GROUP_LENGTH) >= 0 &&
           (group_end == text.len || !ascii_is_digit(text.ptr[group_end]));
}

bool statement_set_amount(struct buf *cell, struct str text, bool negate)
{
    text = str_strip(text);
    bool is_negative = str_starts_with(text, STR("-"));
    if (is_negative || str_starts_with(text, STR("+")))
        text = str_strip(str_slice(text, 1, text.len));
    size_t decimal_index = text.len;
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] == '.' || text.ptr[i] == ',')
            decimal_index = i;
    cell->len = 0;
    buf_add_char(cell, is_negative != negate ? '-' : '+');
    for (size_t i = 0; i < text.len; i++)
        if (!is_group_separator(text, i, decimal_index))
            buf_add_char(cell, (char)(i == decimal_index ? '.' : text.ptr[i]));
    struct decimal number;
    if (!decimal_parse(buf_get_str(cell), &number) || !decimal_is_amount(number))
        return false;
    /* Some banks pad 12.50 to 12.5000. */
    struct decimal shortest = decimal_trim_zeros(number);
    cell->len = 0;
    decimal_print(cell, number.scale > 2 ? decimal_widen(shortest, 2) : number);
    return true;
}

bool statement_set_date(struct buf *cell, struct statement_date date)
{
    struct tm normalized = {
        .tm_year = date.year - TM_BASE_YEAR, .tm_mon = date.month - 1, .tm_mday = date.day};
    if (date.year < 1 || timegm(&normalized) == -1 || normalized.tm_mday != date.day ||
        normalized.tm_mon != date.month - 1)
        return false;
    cell->len = 0;
    buf_printf(cell, "%04d-%02d-%02d", date.year, date.month, date.day);
    return true;
}

bool statement_parse_date(struct buf *cell, struct str text)
{
    text = str_strip(text);
    size_t hyphen_length = text.len > 4 && text.ptr[4] == '-';
    return statement_set_date(
        cell, (struct statement_date){statement_parse_digits(text, 0, 4),
                                      statement_parse_digits(text, 4 + hyphen_length, 2),
                                      statement_parse_digits(text, 6 + 2 * hyphen_length, 2)});
}
