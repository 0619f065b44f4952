/* person_name.c - the name type: splits a person's name into first and last. */
#include <utf8proc.h>

#include "base/byte_mask.h"
#include "base/unicode.h"
#include "value/type.h"
#include "value/types/text.h"

enum letter_case_flags {
    SEEN_UPPER = 1,
    SEEN_LOWER = 2,
    SEEN_MIXED = SEEN_UPPER | SEEN_LOWER,
};

enum {
    SHARP_S = 0xDF, /* also occurs in upper-case German */
    FINAL_SIGMA = 0x3C2,
    SIGMA = 0x3C3,
    APOSTROPHE = 0x2019
};

static unsigned get_letter_case(int32_t c)
{
    if (c < 0x80)
        return c >= 'a' && c <= 'z' ? SEEN_LOWER : c >= 'A' && c <= 'Z' ? SEEN_UPPER : 0;
    utf8proc_category_t category = utf8proc_category(c);
    if (category == UTF8PROC_CATEGORY_LL && c != SHARP_S)
        return SEEN_LOWER;
    return category == UTF8PROC_CATEGORY_LU ? SEEN_UPPER : 0;
}

static inline int32_t decode_next_character(struct str *text)
{
    if ((signed char)text->ptr[0] < 0)
        return unicode_decode_character(text);
    text->len--;
    return (unsigned char)*text->ptr++;
}

static bool has_uniform_case(struct str text)
{
    unsigned seen = 0;
    while (text.len && seen != SEEN_MIXED)
        seen |= get_letter_case(decode_next_character(&text));
    return seen == SEEN_UPPER || seen == SEEN_LOWER;
}

static bool is_word_boundary(int32_t c)
{
    return c < 0x80 ? !ascii_is_letter((char)c) : c == APOSTROPHE;
}

static void append_title_case(struct buf *out, struct str text)
{
    bool at_word_start = true;
    while (text.len) {
        int32_t c = decode_next_character(&text);
        if (c >= 0 && c < 0x80) {
            buf_add_char(out, (at_word_start ? ascii_upper : ascii_lower)((char)c));
        } else {
            int32_t cased = at_word_start ? utf8proc_totitle(c) : utf8proc_tolower(c);
            bool last = !text.len || text.ptr[0] == ' ' || text.ptr[0] == '-';
            unicode_add_character(out, cased == SIGMA && last ? FINAL_SIGMA : cased);
        }
        at_word_start = is_word_boundary(c);
    }
}

/* Writes `*first` and `*last` as "First Last" to `reader->written`, in title case if `recase` is
 * true, and points both into that buffer. */
static void rewrite_name(struct value_reader *reader, struct str *first, struct str *last,
                         bool recase)
{
    struct buf *out = &reader->written;
    void (*add)(struct buf *, struct str) = recase ? append_title_case : buf_add_str;
    out->len = 0;
    add(out, *first);
    size_t first_end = out->len;
    if (first->len && last->len)
        buf_add_char(out, ' ');
    size_t last_start = out->len;
    add(out, *last);
    *first = str_slice(buf_get_str(out), 0, first_end);
    *last = str_slice(buf_get_str(out), last_start, out->len);
}

static bool is_formula(struct str part)
{
    return part.len && part.ptr[0] < 'A' && text_is_formula(part);
}

/* Returns `offset` plus the index of the first nonzero lane of `matches`, or SIZE_MAX. */
static inline size_t find_first_lane(scan_lanes matches, size_t offset)
{
    uint64_t mask = scan_get_mask(matches);
    return mask ? offset + bitset_find_first(mask) : SIZE_MAX;
}

enum reason name_read(struct value_reader *reader, struct str text, const struct value_context *,
                      struct value *value)
{
    size_t space = text.len;
    size_t comma = text.len;
    bool quotes = false;
    for (size_t offset = 0; offset < text.len; offset += SCAN_LANES) {
        scan_lanes c = scan_load_text(text, offset);
        space = min_size(space, find_first_lane(c == ' ', offset));
        comma = min_size(comma, find_first_lane(c == ',', offset));
        quotes |= scan_get_mask((c == '"') | scan_match_range(c, 0, ' ' - 1)) &
                  scan_get_text_lanes(text, offset);
    }
    bool is_last_first = comma < text.len && text.len > 1;
    size_t split_offset = is_last_first ? comma : space;
    struct str before = str_slice(text, 0, split_offset);
    struct str after = str_slice(text, split_offset + (split_offset < text.len), text.len);
    struct str first = is_last_first ? str_strip(after) : before;
    struct str last = is_last_first ? str_strip(before) : after;
    if (!reader->spec->formulas && (is_formula(text) || is_formula(first) || is_formula(last)))
        return REASON_FORMULA;
    bool recase = has_uniform_case(text);
    if (is_last_first || recase)
        rewrite_name(reader, &first, &last, recase);
    if (!quotes && (comma == text.len || (is_last_first && !memchr(after.ptr, ',', after.len))))
        value->flags |= VALUE_NEEDS_NO_QUOTING;
    value->text = first;
    value->second = last;
    return REASON_NONE;
}
