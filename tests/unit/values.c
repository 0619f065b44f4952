#include "unit/values.h"

#include "base/unicode.h"
#include "value/value_batch.h"

void values_format_result(struct buf *out, const struct value *value)
{
    if (value->reason) {
        buf_printf(out, "!%s", reason_get_info(value->reason)->code);
    } else {
        buf_add_str(out, value->text);
        if (value->second.len)
            buf_printf(out, "|%.*s", STR_ARG(value->second));
    }
    buf_add_cstr(out, value->flags & VALUE_DISAMBIGUATED ? " settled" : "");
    buf_add_cstr(out, value->flags & VALUE_CONTRADICTS_FORMAT ? " contrary" : "");
}

size_t values_count_specs(void)
{
    return (size_t)TYPE_COUNT * 2;
}

/* Returns the spec with index `number`: default options if `number` is below TYPE_COUNT, otherwise
 * the most permissive options. */
struct value_spec values_get_spec(size_t number)
{
    static const char *const formats[] = {"%d.%m.%y", "%a %e %B %Y %I:%M:%S.%f %p %z", "%Y+%j",
                                          "excel-serial", "unix"};
    static const char *const symbols[] = {"kr", "DKK", "Fr.", "CHF"};
    struct value_spec spec = spec_get_defaults((enum value_type)(number % TYPE_COUNT));
    spec.decimal = '.';
    spec.builtin = BUILTIN_COUNTRIES;
    if (number < TYPE_COUNT)
        return spec;
    spec.builtin = BUILTIN_CURRENCIES;
    spec.round = true;
    spec.negative = NEGATIVE_DR;
    spec.currency_from = CURRENCY_CELL;
    spec.symbols = (struct text_list){symbols, COUNT_OF(symbols)};
    spec.order = ORDER_DMY;
    spec.formats = (struct text_list){formats, COUNT_OF(formats)};
    spec.region = "AR";
    return spec;
}

static bool contains_any_byte(struct str text, const char *bytes)
{
    for (size_t i = 0; i < text.len; i++)
        if (strchr(bytes, text.ptr[i]))
            return true;
    return false;
}

static bool is_plain_text(struct str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] < ' ' || text.ptr[i] > '~' ||
            (text.ptr[i] == ' ' && (!i || i + 1 == text.len || text.ptr[i - 1] == ' ')))
            return false;
    return !contains_any_byte(text, ",\"");
}

static bool is_result_unchanged_by_plain_flag(struct value_reader *reader, struct str text,
                                              struct str expected)
{
    struct value value;
    struct buf hinted = {};
    value_read(reader, (struct cell){text.ptr, (uint32_t)text.len, CELL_PLAIN}, nullptr, &value);
    values_format_result(&hinted, &value);
    bool same = str_equal(buf_get_str(&hinted), expected);
    buf_free(&hinted);
    return same;
}

/* Returns false if value_batch_parse accepts `cell` with another result than value_read. Both
 * functions use `reader`, which reads `spec`. */
static bool is_batch_result_consistent(const struct value_spec *spec, struct value_reader *reader,
                                       struct cell cell)
{
    struct value_batch batch;
    struct arena arena = {};
    struct value value;
    value_batch_init(&batch, spec, 1);
    batch.cells = (struct record_batch_column){&cell, 1};
    batch.rows = 1;
    value_batch_parse(&batch, reader, &arena);
    value_read(reader, cell, nullptr, &value);
    bool is_consistent =
        !batch.rows ||
        (!value.reason && batch.changed_rows == ((value.flags & VALUE_CHANGES) != 0) &&
         batch.empty_rows == ((value.flags & VALUE_EMPTY) != 0) &&
         str_equal(value.text, cell_get_text(*batch.texts.first)) &&
         str_equal(value.second, cell_get_text(*batch.seconds.first)) &&
         (!(value.flags & VALUE_AMOUNT) || (batch.numbers->units == value.number.units &&
                                            batch.numbers->scale == value.number.scale)));
    value_batch_free(&batch);
    arena_free(&arena);
    return is_consistent;
}

/* Returns true if `reader` parses `clean` to the same text. Always true if `spec->type` is
 * TYPE_PHONE (each parse strips one repeated national prefix) or TYPE_NAME (the output does not
 * record the order of the name parts). */
static bool is_idempotent(const struct value_spec *spec, struct value_reader *reader,
                          struct str clean)
{
    struct value value;
    value_read(reader, cell_wrap_str(clean), nullptr, &value);
    return spec->type == TYPE_NAME || spec->type == TYPE_PHONE ||
           value.reason == REASON_PLACEHOLDER_DATE ||
           (!value.reason && str_equal(value.text, clean));
}

bool values_check_invariants(const struct value_spec *spec, struct value_reader *reader,
                             struct str text)
{
    struct value value;
    struct buf expected = {};
    struct buf clean = {};
    value_read(reader, cell_wrap_str(text), nullptr, &value);
    values_format_result(&expected, &value);
    bool holds =
        unicode_is_valid(value.text) && unicode_is_valid(value.second) &&
        !(value.flags & VALUE_NEEDS_NO_QUOTING &&
          (contains_any_byte(value.text, ",\"\r\n") || contains_any_byte(value.second, ",\"\r\n")));
    const struct cell bare = {text.ptr, (uint32_t)text.len, is_plain_text(text) ? CELL_PLAIN : 0};
    holds = holds &&
            (value.reason || !value_is_text_preserved(reader, bare) || str_equal(value.text, text));
    if (value.reason) {
        value_describe(&clean, spec, &value);
        holds = holds && clean.len && unicode_is_valid(buf_get_str(&clean));
    } else {
        buf_add_str(&clean, value.text);
        holds = holds && is_idempotent(spec, reader, buf_get_str(&clean));
    }
    holds = holds && (!is_plain_text(text) ||
                      is_result_unchanged_by_plain_flag(reader, text, buf_get_str(&expected)));
    holds = holds && is_batch_result_consistent(spec, reader, bare);
    buf_free(&expected);
    buf_free(&clean);
    return holds;
}
