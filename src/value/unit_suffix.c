#include "value/unit_suffix.h"

#include "base/unicode.h"
#include "value/currency.h"

enum {
    UNIT_CHARACTERS_MAX = 12
};

/* Returns true if removing `suffix` would change the meaning of the number before it. */
static bool is_part_of_number(struct str suffix)
{
    static const char *const suffixes[] = {
        "k",  "mn", "mio", "mln", "million", "b",  "bn", "mrd",   "billion",  "tsd",   "thousand",
        "cr", "dr", "c",   "d",   "p",       "ct", "st", "cents", "cent",     "pence", "nd",
        "rd", "th", "am",  "pm",  "e",       "万", "千", "亿",    "millions", "lakh",  "crore"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (str_equal_caseless(suffix, str_from_cstr(suffixes[i])))
            return true;
    return str_equal(suffix, STR("M")) || currency_find(suffix) || currency_find_symbol(suffix);
}

struct unit_suffix unit_suffix_split_cell(struct str cell)
{
    size_t end = 0;
    for (size_t i = 0; i < cell.len; i++) {
        if (ascii_is_digit(cell.ptr[i]))
            end = i + 1;
        else if (!cell.ptr[i] || !strchr(end ? ".,' " : "+-.", cell.ptr[i]))
            break;
    }
    struct str unit = str_strip(str_slice(cell, end, cell.len));
    unit.len -= str_ends_with(unit, STR("."));
    bool is_unit = end && unit.len && unicode_count_characters(unit) <= UNIT_CHARACTERS_MAX &&
                   !is_part_of_number(unit);
    for (size_t i = 0; is_unit && i < unit.len; i++) {
        char byte = unit.ptr[i];
        is_unit = ascii_is_letter(byte) || byte == '%' || byte & 0x80 ||
                  (i && byte && strchr(" ./", byte));
    }
    return is_unit ? (struct unit_suffix){str_slice(cell, 0, end), unit}
                   : (struct unit_suffix){cell, STR("")};
}

cJSON *unit_suffix_create_replacements(struct str unit)
{
    struct buf pattern = {};
    /* A single letter is case-sensitive: m is a metre, and M a million. */
    buf_printf(&pattern, "%s(?<=\\d) ?", unit.len > 1 ? "(?i)" : "");
    for (size_t i = 0; i < unit.len; i++)
        buf_printf(&pattern, "%s%c", unit.ptr[i] == '.' ? "\\" : "", unit.ptr[i]);
    buf_add_cstr(&pattern, "\\.?$");
    cJSON *list = cJSON_CreateArray();
    cJSON *replacement = json_append_object(list);
    json_add_text(replacement, "pattern", buf_get_str(&pattern));
    json_add_cstr(replacement, "with", "");
    buf_free(&pattern);
    return list;
}

bool unit_suffix_is_equal(struct str left, struct str right)
{
    return left.len > 1 ? str_equal_caseless(left, right) : str_equal(left, right);
}
