#include "dedupe/row_description.h"

void dedupe_describe_row(struct buf *out, struct described_row row)
{
    buf_add_str(out, row.file_name);
    buf_add_str(out, STR(" line "));
    buf_add_uint(out, row.line);
    buf_add_str(out, STR(" of delivery "));
    buf_add_uint(out, (uint64_t)row.delivery);
}

/* Sets `*number` to the digits after the last `label` in `*text`, and truncates `*text` before that
 * label. Returns false if there is no such number. */
static bool parse_last_number(struct str *text, struct str label, uint64_t *number)
{
    const char *end = text->ptr + text->len;
    while (text->len && !str_ends_with(*text, label))
        text->len--;
    if (!text->len)
        return false;
    struct str digits = {text->ptr + text->len, 0};
    while (digits.ptr + digits.len < end && ascii_is_digit(digits.ptr[digits.len]))
        digits.len++;
    text->len -= label.len;
    return str_to_uint(digits, number);
}

bool dedupe_parse_described_row(const char *description, struct described_row *row)
{
    struct str text = str_from_cstr(description ? description : "");
    uint64_t delivery = 0;
    uint64_t line = 0;
    bool found = parse_last_number(&text, STR(" of delivery "), &delivery) &&
                 parse_last_number(&text, STR(" line "), &line);
    *row = (struct described_row){text, (uint32_t)line, (int64_t)delivery};
    return found;
}
