/* value_message.c - formats the message that explains why a value failed. */
#include "value/datetime/datetime.h"
#include "value/type.h"

enum {
    QUOTED_MAX = 80 /* maximum bytes of a cell to quote in a message */
};

static void add_quoted_text(struct buf *out, struct str text)
{
    size_t len = text.len < QUOTED_MAX ? text.len : QUOTED_MAX;
    while (len && len < text.len && (text.ptr[len] & 0xC0) == 0x80)
        len--;
    buf_add_char(out, '"');
    buf_add_str(out, str_slice(text, 0, len));
    buf_add_cstr(out, len < text.len ? "...\"" : "\"");
}

static void add_range_message(struct buf *out, const struct value_spec *spec,
                              const struct value *value)
{
    if (!value->text.len) {
        buf_printf(out, " has more than %d digits before the point", DECIMAL_INTEGER_DIGITS);
        return;
    }
    bool low = spec->min && decimal_compare(value->number, spec->prepared->min) < 0;
    if (type_is_date(spec->type)) {
        buf_add_cstr(out, low ? " is before the minimum of " : " is after the maximum of ");
        buf_add_cstr(out, low ? spec->min : spec->max);
        return;
    }
    if (decimal_compare(value->number, value->written) != 0) {
        buf_add_cstr(out, " comes to ");
        decimal_print_money(out, STR(""), value->number);
        buf_add_cstr(out, ", which");
    }
    buf_add_cstr(out, low ? " is below the minimum of " : " is above the maximum of ");
    /* An integer may be a year or a code. */
    if (spec->type == TYPE_INTEGER)
        buf_add_cstr(out, low ? spec->min : spec->max);
    else
        decimal_print_money(out, STR(""), low ? spec->prepared->min : spec->prepared->max);
}

static void add_precision_message(struct buf *out, const struct value_spec *spec)
{
    if (!spec->scale) {
        buf_add_cstr(out, " is not a whole number");
        return;
    }
    if (spec->scale_from_currency && spec->currency_from != CURRENCY_NONE) {
        buf_printf(out, " comes to more decimals than are allowed for %s",
                   spec->currency ? spec->currency : "its currency");
        return;
    }
    buf_add_cstr(out, " comes to more than ");
    buf_add_count_and_noun(out, (uint64_t)spec->scale, "decimal");
}

static void add_currency_message(struct buf *out, const struct value_spec *spec)
{
    if (spec->currency_from == CURRENCY_FIXED)
        buf_printf(out, " is not in %s", spec->currency);
    else if (spec->currency_from == CURRENCY_COLUMN)
        buf_add_cstr(out, " is not in its row's currency");
    else if (spec->currency_from == CURRENCY_CELL)
        buf_add_cstr(out, " does not name one currency");
    else
        buf_add_cstr(out, " names a currency, and the rules give this column none");
}

static void add_date_interpretations(struct buf *out, struct str text)
{
    struct datetime dmy;
    struct datetime mdy;
    unsigned flags = 0;
    if (datetime_parse(text, ORDER_DMY, PIVOT_YEAR_DEFAULT, &dmy, &flags) ||
        datetime_parse(text, ORDER_MDY, PIVOT_YEAR_DEFAULT, &mdy, &flags) || dmy.day == mdy.day) {
        buf_add_cstr(out, " does not show which part is the day, the month and the year");
        return;
    }
    buf_printf(out, " could be %d %s or %s %d", dmy.day, datetime_get_month_name(dmy.month),
               datetime_get_month_name(mdy.month), mdy.day);
}

static const char *const message_suffixes[REASON_COUNT] = {
    [REASON_SKIPPED] = " is a value for which rows are dropped",
    [REASON_MISSING] = " means no value, and one is required",
    [REASON_FORMULA] = " would run as a formula in a spreadsheet",
    [REASON_CELL_ERROR] = " is a spreadsheet's error value, not an identifier",
    [REASON_UNCALCULATED_FORMULA] = " is a formula that no spreadsheet has calculated",
    [REASON_MANGLED_ID] = " has lost digits in a spreadsheet",
    [REASON_AMBIGUOUS_NUMBER] = " could have decimals or thousands",
    [REASON_AMBIGUOUS_SIGN] = " could be positive or negative",
    [REASON_PLACEHOLDER_DATE] = " is a placeholder date",
};

static void add_message_suffix(struct buf *out, const struct value_spec *spec,
                               const struct value *value)
{
    if (message_suffixes[value->reason]) {
        buf_add_cstr(out, message_suffixes[value->reason]);
    } else if (value->reason == REASON_OUT_OF_RANGE) {
        add_range_message(out, spec, value);
    } else if (value->reason == REASON_TOO_PRECISE) {
        add_precision_message(out, spec);
    } else if (value->reason == REASON_WRONG_CURRENCY) {
        add_currency_message(out, spec);
    } else if (value->reason == REASON_AMBIGUOUS_DATE) {
        add_date_interpretations(out, value->trimmed);
    } else if (value->reason == REASON_PATTERN) {
        buf_add_cstr(out, " does not match the pattern ");
        buf_add_cstr(out, pattern_get_source(spec->pattern));
    } else {
        buf_add_cstr(out, " is ");
        buf_add_cstr(out, reason_get_info(value->reason)->label);
    }
}

void value_describe(struct buf *out, const struct value_spec *spec, const struct value *value)
{
    if (!value->trimmed.len) {
        buf_add_cstr(out, value->reason == REASON_MISSING ? "it is empty, and a value is required"
                                                          : "it is empty");
        return;
    }
    add_quoted_text(out, value->trimmed);
    add_message_suffix(out, spec, value);
}
