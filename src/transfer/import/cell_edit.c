#include "transfer/import/cell_edit.h"

#include <math.h>
#include <stdlib.h>

#include "base/truncate.h"
#include "base/unicode.h"
#include "export/xlsx/headings.h"
#include "value/datetime/datetime.h"
#include "xlsx/xlsx.h"

#define RETYPE_ADVICE " Format the cell as Text, and type it again."

enum {
    QUOTED_CHARACTERS_MAX = 40,
    SERIAL_YEAR_MIN = 1950, /* earliest year accepted for an Excel date serial */
    SERIAL_YEAR_MAX = 2199,
    NUMBERS_MAX = 8,
};

/* The relative error of a number that a spreadsheet has rounded to 15 digits. */
static const double rounding_tolerance = 1e-14;

/* A cell's value under its column's rules. */
struct parsed_cell {
    bool is_readable; /* the cell has a value, even if that fails a range or a pattern */
    bool is_amount;
    struct str text;
    struct str currency; /* the currency or second name in the cell itself */
    struct decimal number;
};

struct comparison {
    const struct cell_versions *versions;
    struct str exported;
    struct str returned;
    struct parsed_cell old_value;
    struct value_reader *reader;
    struct arena arena;
    struct buf *out;
};

static struct parsed_cell parse_cell(struct comparison *comparison, struct cell cell)
{
    struct value value = {};
    value_read(comparison->reader, cell, nullptr, &value);
    if (value.reason && !reason_get_info(value.reason)->waivable)
        return (struct parsed_cell){};
    return (struct parsed_cell){true,
                                value.text.len && type_is_number(comparison->versions->spec->type),
                                arena_copy_str(&comparison->arena, value.text),
                                arena_copy_str(&comparison->arena, value.second), value.number};
}

static bool is_same_value(const struct parsed_cell *left, const struct parsed_cell *right)
{
    return left->is_readable && right->is_readable &&
           (left->is_amount && right->is_amount ? decimal_compare(left->number, right->number) == 0
                                                : str_equal(left->text, right->text));
}

static enum cell_edit_kind accept_edit(const struct comparison *comparison, struct str text)
{
    buf_add_str(comparison->out, text);
    return CELL_EDITED;
}

static enum cell_edit_kind report_cell_corruption(const struct comparison *comparison,
                                                  const char *explanation)
{
    buf_add_cstr(comparison->out, "was \"");
    truncate_append_text(comparison->out, comparison->exported, QUOTED_CHARACTERS_MAX);
    buf_add_cstr(comparison->out, "\" and is now \"");
    truncate_append_text(comparison->out, comparison->returned, QUOTED_CHARACTERS_MAX);
    buf_printf(comparison->out, "\": %s", explanation);
    return CELL_DAMAGED;
}

/* Removes the next character from `text` and returns it, with any line end as a line feed. */
static int32_t consume_character(struct str *text)
{
    if (str_starts_with(*text, STR("\r\n")))
        *text = str_slice(*text, 1, text->len);
    int32_t character = unicode_decode_character(text);
    return character == '\r' ? '\n' : character < 0 ? UNICODE_REPLACEMENT : character;
}

static const char *find_long_text_marker(struct str text)
{
    return memmem(text.ptr, text.len, LONG_TEXT_MARKER, strlen(LONG_TEXT_MARKER));
}

bool cell_edit_is_same_text(struct str exported, struct str returned)
{
    if (str_equal(exported, returned))
        return true;
    const char *marker = returned.len ? find_long_text_marker(returned) : nullptr;
    if (marker)
        returned.len = (size_t)(marker - returned.ptr);
    while (exported.len && returned.len)
        if (consume_character(&exported) != consume_character(&returned))
            return false;
    return !returned.len && (marker || !exported.len);
}

/* Returns the digits of `text`, without leading and trailing zeros. */
static struct str extract_significant_digits(struct arena *arena, struct str text)
{
    char *digits = arena_alloc_bytes(arena, text.len);
    size_t length = 0;
    for (size_t i = 0; i < text.len; i++)
        if (ascii_is_digit(text.ptr[i]) && (length || text.ptr[i] != '0'))
            digits[length++] = text.ptr[i];
    while (length && digits[length - 1] == '0')
        length--;
    return (struct str){digits, length};
}

static bool has_same_digits(struct comparison *comparison)
{
    return str_equal(extract_significant_digits(&comparison->arena, comparison->exported),
                     extract_significant_digits(&comparison->arena, comparison->returned));
}

static bool is_approximately_equal(double left, double right)
{
    return fabs(left - right) <= fabs(left) * rounding_tolerance;
}

/* Returns true if `text`, such as 007, +49 or 1E5, has the value `number` in a spreadsheet. */
static bool converts_to_number(struct str text, struct decimal number)
{
    text = str_strip(text);
    size_t mantissa_end = 0;
    while (mantissa_end < text.len && ascii_lower(text.ptr[mantissa_end]) != 'e')
        mantissa_end++;
    struct str mantissa = str_slice(text, str_starts_with(text, STR("+")), mantissa_end);
    struct str exponent = str_slice(text, mantissa_end + (mantissa_end < text.len), text.len);
    struct decimal value;
    struct decimal power = {};
    if (str_starts_with(exponent, STR("+")))
        exponent = str_slice(exponent, 1, exponent.len);
    while (mantissa.len > 1 && mantissa.ptr[0] == '0' && ascii_is_digit(mantissa.ptr[1]))
        mantissa = str_slice(mantissa, 1, mantissa.len);
    return decimal_parse(mantissa, &value) &&
           (mantissa_end == text.len || decimal_parse(exponent, &power)) &&
           is_approximately_equal(decimal_to_double(number),
                                  decimal_to_double(value) * pow(10, decimal_to_double(power)));
}

/* Appends `comparison->returned` to `comparison->out` in the column's number notation. Returns
 * CELL_CHANGE_DAMAGE if the text would not parse as `value`. */
static enum cell_edit_kind write_number(struct comparison *comparison,
                                        const struct parsed_cell *value)
{
    struct buf text = {};
    buf_add_str(&text, comparison->returned);
    char *point = text.len ? memchr(text.ptr, '.', text.len) : nullptr;
    if (point && comparison->versions->spec->decimal == ',')
        *point = ',';
    struct parsed_cell reparsed = parse_cell(comparison, cell_wrap_str(buf_get_str(&text)));
    /* Without a declared decimal separator, 1.234 is ambiguous and 1.2340 is not. */
    if (value->is_readable && !is_same_value(value, &reparsed) && point) {
        buf_add_char(&text, '0');
        reparsed = parse_cell(comparison, cell_wrap_str(buf_get_str(&text)));
    }
    enum cell_edit_kind change =
        value->is_readable && !is_same_value(value, &reparsed)
            ? report_cell_corruption(comparison, "the column has another notation." RETYPE_ADVICE)
            : accept_edit(comparison, buf_get_str(&text));
    buf_free(&text);
    return change;
}

static enum cell_edit_kind classify_amount(struct comparison *comparison)
{
    const struct parsed_cell *old_value = &comparison->old_value;
    struct parsed_cell value = parse_cell(comparison, comparison->versions->returned);
    struct decimal number = {};
    bool is_decimal = decimal_parse(comparison->returned, &number);
    if (is_same_value(old_value, &value) ||
        (!old_value->is_readable && !value.is_readable && is_decimal &&
         converts_to_number(comparison->exported, number)))
        return CELL_UNCHANGED;
    if (!old_value->is_amount)
        return write_number(comparison, &value);
    if (is_decimal &&
        is_approximately_equal(decimal_to_double(old_value->number), decimal_to_double(number)))
        return decimal_compare(old_value->number, number)
                   ? report_cell_corruption(comparison,
                                            "the spreadsheet has rounded it." RETYPE_ADVICE)
                   : CELL_UNCHANGED;
    if (!converts_to_number(comparison->exported, old_value->number) && has_same_digits(comparison))
        return report_cell_corruption(
            comparison, "the spreadsheet may have misread its notation." RETYPE_ADVICE);
    if (old_value->currency.len && !str_equal(old_value->currency, value.currency))
        return report_cell_corruption(comparison, "its currency is missing." RETYPE_ADVICE);
    return write_number(comparison, &value);
}

static bool has_leading_zero(struct str text)
{
    text = str_strip(text);
    return text.len > 1 && text.ptr[0] == '0' && ascii_is_digit(text.ptr[1]);
}

/* Classifies a numeric cell in a column of identifiers or text. */
static enum cell_edit_kind classify_number_as_text(struct comparison *comparison)
{
    const struct cell_versions *versions = comparison->versions;
    struct parsed_cell value = parse_cell(comparison, cell_wrap_str(comparison->returned));
    if (is_same_value(&comparison->old_value, &value))
        return CELL_UNCHANGED;
    struct decimal number;
    if (versions->returned.flags & CELL_INEXACT || !decimal_parse(comparison->returned, &number))
        return report_cell_corruption(comparison, "the spreadsheet has rounded it." RETYPE_ADVICE);
    if (has_leading_zero(comparison->exported) && !has_leading_zero(comparison->returned) &&
        comparison->returned.len < comparison->exported.len)
        return report_cell_corruption(comparison, "its leading zeros are lost." RETYPE_ADVICE);
    bool is_converted = converts_to_number(comparison->exported, number);
    bool has_letter = false;
    for (size_t i = 0; i < comparison->exported.len; i++)
        has_letter |= ascii_is_letter(comparison->exported.ptr[i]);
    bool is_reformatted = !has_letter && number.units && has_same_digits(comparison) &&
                          (is_converted || !excel_is_number(comparison->exported));
    if (is_reformatted && versions->spec->type == TYPE_TEXT)
        return CELL_UNCHANGED;
    if (is_converted || is_reformatted)
        return report_cell_corruption(comparison,
                                      "the spreadsheet has made it a number." RETYPE_ADVICE);
    return accept_edit(comparison, comparison->returned);
}

/* Stores the nonzero integers in `text` in `numbers`, modulo 100, so that 2025 equals 25. Returns
 * their count. */
static size_t extract_numbers(struct str text, int numbers[NUMBERS_MAX])
{
    size_t count = 0;
    int number = 0;
    for (size_t i = 0; i <= text.len && count < NUMBERS_MAX; i++) {
        if (i < text.len && ascii_is_digit(text.ptr[i])) {
            number = (number * 10 + text.ptr[i] - '0') % 100;
        } else if (number) {
            numbers[count++] = number;
            number = 0;
        }
    }
    return count;
}

static int compare_numbers(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

/* Returns true if the dates or times `left` and `right` have the same numbers in any order. */
static bool has_same_numbers(struct str left, struct str right)
{
    int numbers[2][NUMBERS_MAX];
    size_t count = extract_numbers(left, numbers[0]);
    if (!count || count != extract_numbers(right, numbers[1]))
        return false;
    for (size_t i = 0; i < 2; i++)
        qsort(numbers[i], count, sizeof numbers[i][0], compare_numbers);
    return memcmp(numbers[0], numbers[1], count * sizeof numbers[0][0]) == 0;
}

/* Classifies a date cell, whose value is `iso`, in a column of dates. */
static enum cell_edit_kind classify_date(struct comparison *comparison, struct str iso)
{
    struct parsed_cell value = parse_cell(comparison, cell_wrap_str(iso));
    const struct parsed_cell *old_value = &comparison->old_value;
    if (is_same_value(old_value, &value))
        return CELL_UNCHANGED;
    if (old_value->is_readable && value.is_readable && !comparison->versions->is_failing &&
        has_same_numbers(old_value->text, value.text))
        return report_cell_corruption(comparison,
                                      "the spreadsheet may have misread its day and month, or "
                                      "its time zone." RETYPE_ADVICE);
    return accept_edit(comparison, iso);
}

/* Classifies a numeric cell in a column of dates: a date in one of the column's formats, or a date
 * serial whose cell has no date format. */
static enum cell_edit_kind classify_number_as_date(struct comparison *comparison)
{
    const struct cell returned = comparison->versions->returned;
    struct parsed_cell value = parse_cell(comparison, returned);
    struct datetime date = {};
    if (value.is_readable)
        return classify_date(comparison, value.text);
    if (!datetime_parse_serial(comparison->returned, returned.flags & CELL_FROM_1904, &date) ||
        date.year < SERIAL_YEAR_MIN || date.year > SERIAL_YEAR_MAX)
        return report_cell_corruption(comparison, "that is a number, not a date." RETYPE_ADVICE);
    const char *iso =
        arena_format_text(&comparison->arena, "%04d-%02d-%02d", date.year, date.month, date.day);
    if (date.second)
        iso = arena_format_text(&comparison->arena, "%sT%02d:%02d:%02d", iso, date.second / 3600,
                                date.second / 60 % 60, date.second % 60);
    return classify_date(comparison, str_from_cstr(iso));
}

static bool is_formula_error(struct str text)
{
    static const char *const errors[] = {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#N/A",    "#SPILL!"};
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (str_equal(text, str_from_cstr(errors[i])))
            return true;
    return false;
}

static enum cell_edit_kind classify_text(struct comparison *comparison)
{
    const struct cell_versions *versions = comparison->versions;
    struct str returned = comparison->returned;
    struct parsed_cell value = parse_cell(comparison, cell_wrap_str(returned));
    bool is_boolean = str_equal(returned, STR("TRUE")) || str_equal(returned, STR("FALSE"));
    if ((is_same_value(&comparison->old_value, &value) &&
         str_equal(comparison->old_value.currency, value.currency)) ||
        (is_boolean && str_equal_caseless(comparison->exported, returned)))
        return CELL_UNCHANGED;
    if (returned.len && find_long_text_marker(returned))
        return report_cell_corruption(comparison,
                                      "the cell has only the start of a long text. Correct it "
                                      "with rowcall decide fix.");
    if (returned.len && memchr(returned.ptr, '\0', returned.len))
        return report_cell_corruption(comparison, "it contains a NUL character." RETYPE_ADVICE);
    struct decimal number;
    if (versions->spec->type == TYPE_ID && !versions->is_failing &&
        has_leading_zero(comparison->exported) && !has_leading_zero(returned) &&
        decimal_parse(returned, &number) && converts_to_number(comparison->exported, number))
        return report_cell_corruption(comparison,
                                      "its leading zeros are lost. Type them again, or remove "
                                      "them with rowcall decide fix.");
    return accept_edit(comparison, returned);
}

static enum cell_edit_kind classify_change(struct comparison *comparison)
{
    enum value_type type = comparison->versions->spec->type;
    uint32_t flags = comparison->versions->returned.flags;
    if (flags & CELL_UNCALCULATED || is_formula_error(comparison->returned))
        return report_cell_corruption(comparison,
                                      "that formula has no result. Type a value instead.");
    if (flags & SHEET_CELL_DATE) {
        if (type_is_date(type))
            return classify_date(comparison, comparison->returned);
        return type == TYPE_TEXT && has_same_numbers(comparison->exported, comparison->returned)
                   ? CELL_UNCHANGED
                   : report_cell_corruption(comparison,
                                            "the spreadsheet has made it a date." RETYPE_ADVICE);
    }
    if (!(flags & (CELL_NUMBER | CELL_INEXACT)))
        return classify_text(comparison);
    return type_is_number(type) ? classify_amount(comparison)
           : type_is_date(type) ? classify_number_as_date(comparison)
                                : classify_number_as_text(comparison);
}

enum cell_edit_kind cell_edit_classify(const struct cell_versions *versions, struct buf *out)
{
    struct comparison comparison = {.versions = versions,
                                    .exported = cell_get_text(versions->exported),
                                    .returned = cell_get_text(versions->returned),
                                    .out = out};
    if (cell_edit_is_same_text(comparison.exported, comparison.returned))
        return CELL_UNCHANGED;
    comparison.reader = value_reader_new(versions->spec);
    comparison.old_value = parse_cell(&comparison, versions->exported);
    enum cell_edit_kind change = classify_change(&comparison);
    value_reader_free(comparison.reader);
    arena_free(&comparison.arena);
    return change;
}
