#include "formats/mt940/fields.h"

enum {
    DATE_LENGTH = 6,
    ENTRY_DATE_LENGTH = 4,
    CURRENCY_LENGTH = 3,
    TRANSACTION_TYPE_LENGTH = 4,
    REFERENCE_LENGTH = 16,
    FIRST_YEAR = 1980, /* SWIFT's two-digit years are 1980 to 2079 */
    HALF_YEAR_MONTHS = 6
};

/* Removes and returns up to `length` leading bytes of `text`. */
static struct str pop_bytes(struct str *text, size_t length)
{
    struct str prefix = str_slice(*text, 0, length < text->len ? length : text->len);
    *text = str_slice(*text, prefix.len, text->len);
    return prefix;
}

static bool pop_prefix(struct str *text, const char *prefix)
{
    return str_starts_with(*text, str_from_cstr(prefix)) && pop_bytes(text, strlen(prefix)).len;
}

static struct statement_date pop_date(struct str *text)
{
    struct str digits = pop_bytes(text, DATE_LENGTH);
    int year = statement_parse_digits(digits, 0, 2);
    return (struct statement_date){
        year < 0 ? year : FIRST_YEAR + (year + 100 - FIRST_YEAR % 100) % 100,
        statement_parse_digits(digits, 2, 2), statement_parse_digits(digits, 4, 2)};
}

/* Sets `cell` to `date`. An invalid 29 or 30 February, from banks that use 30-day months for
 * interest, becomes the last day of February. */
static bool set_date(struct buf *cell, struct statement_date date)
{
    while (!statement_set_date(cell, date)) {
        if (date.month != 2 || date.day < 29 || date.day > 30)
            return false;
        date.day--;
    }
    return true;
}

static bool pop_amount(struct str *text, bool is_debit, struct buf *cell)
{
    size_t length = 0;
    while (length < text->len && (ascii_is_digit(text->ptr[length]) || text->ptr[length] == ',' ||
                                  text->ptr[length] == '.'))
        length++;
    return statement_set_amount(cell, pop_bytes(text, length), is_debit);
}

bool mt940_parse_balance(struct str text, struct statement_row *row)
{
    bool is_debit = pop_prefix(&text, "D");
    if (!is_debit && !pop_prefix(&text, "C"))
        return false;
    /* The first statement of an account has no previous date. */
    if (!pop_prefix(&text, "000000") && !set_date(&row->cells[STATEMENT_DATE], pop_date(&text)))
        return false;
    /* Some banks state the currency only in the opening balance. */
    if (text.len > CURRENCY_LENGTH && ascii_is_letter(text.ptr[0]) &&
        ascii_is_letter(text.ptr[1]) && ascii_is_letter(text.ptr[2]))
        statement_set_text(&row->cells[STATEMENT_CURRENCY], pop_bytes(&text, CURRENCY_LENGTH));
    text = str_strip(text);
    return pop_amount(&text, is_debit, &row->cells[STATEMENT_BALANCE]) && !text.len;
}

/* Parses and removes the value date and entry date from `text`, and stores both in `row`. The entry
 * date has no year, so the year nearest to the value date is used. */
static bool pop_dates(struct str *text, struct statement_row *row)
{
    struct statement_date value_date = pop_date(text);
    struct statement_date entry_date = value_date;
    if (!pop_prefix(text, "    ") && !pop_prefix(text, "0000") &&
        statement_parse_digits(*text, 0, ENTRY_DATE_LENGTH) >= 0) {
        entry_date.month = statement_parse_digits(pop_bytes(text, 2), 0, 2);
        entry_date.day = statement_parse_digits(pop_bytes(text, 2), 0, 2);
        int month_difference = entry_date.month - value_date.month;
        entry_date.year +=
            (month_difference < -HALF_YEAR_MONTHS) - (month_difference > HALF_YEAR_MONTHS);
    }
    return set_date(&row->cells[STATEMENT_VALUE_DATE], value_date) &&
           set_date(&row->cells[STATEMENT_DATE], entry_date);
}

static void parse_references(struct str text, struct statement_row *row)
{
    const char *slashes = memmem(text.ptr, text.len, "//", 2);
    if (slashes) {
        size_t index = (size_t)(slashes - text.ptr);
        statement_set_reference(&row->cells[STATEMENT_ID], str_slice(text, index + 2, text.len));
        text.len = index;
    } else if (text.len > REFERENCE_LENGTH && text.ptr[REFERENCE_LENGTH - 1] == ' ') {
        /* A padded reference, followed by the counterparty's name. */
        statement_set_text(&row->cells[STATEMENT_PAYEE],
                           str_slice(text, REFERENCE_LENGTH, text.len));
        text.len = REFERENCE_LENGTH;
    }
    statement_set_reference(&row->cells[STATEMENT_REFERENCE], text);
}

bool mt940_parse_statement_line(struct str text, struct statement_row *row)
{
    if (!pop_dates(&text, row))
        return false;
    bool is_reversal = pop_prefix(&text, "R");
    if (!is_reversal && pop_prefix(&text, "E")) /* expected, not yet booked */
        statement_set_text(&row->cells[STATEMENT_ENTRY_TYPE], STR(STATEMENT_PENDING));
    bool is_debit = pop_prefix(&text, "D");
    if (!is_debit && !pop_prefix(&text, "C"))
        return false;
    /* The funds code is the currency's third letter: the R of "CR" is from EUR, not a reversal. */
    if (text.len && ascii_is_letter(text.ptr[0]))
        pop_bytes(&text, 1);
    text = str_strip(text);
    if (!pop_amount(&text, is_debit != is_reversal, &row->cells[STATEMENT_AMOUNT]))
        return false;
    text = str_strip(text);
    if (!text.len || !text.ptr[0] || !strchr("NFS", text.ptr[0]))
        return false;
    statement_set_text(&row->cells[STATEMENT_TRANSACTION_CODE],
                       pop_bytes(&text, TRANSACTION_TYPE_LENGTH));
    parse_references(text, row);
    return true;
}
