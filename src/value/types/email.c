/* email.c - the email type: one address, written in lower case. */
#include <utf8proc.h>

#include "base/byte_mask.h"
#include "base/unicode.h"
#include "value/trim.h"
#include "value/type.h"
#include "value/types/text.h"

enum {
    ADDRESS_MAX = 254,
    LOCAL_MAX = 64
};

/* The classes of the bytes of an address. */
enum email_byte_class {
    BYTE_INVALID = 1,
    BYTE_LOCAL_ONLY = 2, /* valid only in the local part */
    BYTE_UPPER = 4,
    BYTE_NON_ASCII = 8,
    BYTE_DOT = 16,
    BYTE_DASH = 32,
    BYTE_AT_SIGN = 64,
};

#define SIXTEEN(kind) \
    kind, kind, kind, kind, kind, kind, kind, kind, kind, kind, kind, kind, kind, kind, kind, kind

/* clang-format off */
static const uint8_t byte_classes[UCHAR_MAX + 1] = {
    SIXTEEN(BYTE_INVALID), SIXTEEN(BYTE_INVALID),
    /*  !"#$%&' */ BYTE_INVALID, BYTE_LOCAL_ONLY, BYTE_INVALID, BYTE_LOCAL_ONLY, BYTE_LOCAL_ONLY, BYTE_LOCAL_ONLY, BYTE_LOCAL_ONLY, BYTE_LOCAL_ONLY,
    /* ()*+,-.  */ BYTE_INVALID, BYTE_INVALID, BYTE_LOCAL_ONLY, BYTE_LOCAL_ONLY, BYTE_INVALID, BYTE_DASH, BYTE_DOT, BYTE_LOCAL_ONLY,
    /* 01234567 */ 0, 0, 0, 0, 0, 0, 0, 0,
    /* 89:;<=>? */ 0, 0, BYTE_INVALID, BYTE_INVALID, BYTE_INVALID, BYTE_LOCAL_ONLY, BYTE_INVALID, BYTE_LOCAL_ONLY,
    /* @A to P  */ BYTE_AT_SIGN, SIXTEEN(BYTE_UPPER),
    /* Q to Z   */ BYTE_UPPER, BYTE_UPPER, BYTE_UPPER, BYTE_UPPER, BYTE_UPPER, BYTE_UPPER, BYTE_UPPER, BYTE_UPPER, BYTE_UPPER, BYTE_UPPER,
    /* [\]^_`   */ BYTE_INVALID, BYTE_INVALID, BYTE_INVALID, BYTE_LOCAL_ONLY, BYTE_LOCAL_ONLY, BYTE_LOCAL_ONLY,
    ['{'] = BYTE_LOCAL_ONLY, BYTE_LOCAL_ONLY, BYTE_LOCAL_ONLY, BYTE_LOCAL_ONLY, BYTE_INVALID,
    SIXTEEN(BYTE_NON_ASCII), SIXTEEN(BYTE_NON_ASCII), SIXTEEN(BYTE_NON_ASCII), SIXTEEN(BYTE_NON_ASCII),
    SIXTEEN(BYTE_NON_ASCII), SIXTEEN(BYTE_NON_ASCII), SIXTEEN(BYTE_NON_ASCII), SIXTEEN(BYTE_NON_ASCII),
};
/* clang-format on */

static bool has_valid_top_level_domain(struct str domain)
{
    return domain.len > 2 && domain.ptr[domain.len - 2] != '.' &&
           !ascii_is_digit(domain.ptr[domain.len - 1]);
}

/* Appends `text` to `out` in lower case. Returns false if `text` has a non-ASCII character outside
 * the Unicode categories L, M and Nd. */
static bool append_lower_case(struct buf *out, struct str text)
{
    while (text.len) {
        int32_t c = unicode_decode_character(&text);
        utf8proc_category_t category = c < 0x80 ? UTF8PROC_CATEGORY_LL : utf8proc_category(c);
        if (c < 0 || category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_ND)
            return false;
        unicode_add_character(out, c < 0x80 ? ascii_lower((char)c) : utf8proc_tolower(c));
    }
    return true;
}

/* Returns the class of the byte of `text` at `index`, or BYTE_AT_SIGN if `index` is outside `text`.
 */
static inline unsigned get_byte_class(struct str text, size_t index)
{
    return index < text.len ? byte_classes[(unsigned char)text.ptr[index]] : BYTE_AT_SIGN;
}

/* Returns the class of the byte of `text` at `index`, plus BYTE_INVALID for a dot or a dash that
 * starts or ends a label. `is_in_domain` is true after the at sign. */
static inline unsigned classify_address_byte(struct str text, size_t index, bool is_in_domain)
{
    unsigned byte_class = get_byte_class(text, index);
    unsigned adjacent_classes = get_byte_class(text, index - 1) | get_byte_class(text, index + 1);
    bool is_misplaced = byte_class & (is_in_domain ? BYTE_DOT | BYTE_DASH : BYTE_DOT) &&
                        adjacent_classes & (BYTE_DOT | BYTE_AT_SIGN);
    return is_misplaced ? BYTE_INVALID : byte_class;
}

/* Returns the union of the byte classes of `text`, plus BYTE_INVALID for an invalid address. */
static unsigned classify_address(struct str text)
{
    size_t local_length = SIZE_MAX;
    unsigned in_local = 0;
    unsigned in_domain = 0;
    if (text.len > ADDRESS_MAX)
        return BYTE_INVALID;
    for (size_t offset = 0; offset < text.len; offset += SCAN_LANES) {
        scan_lanes c = scan_load_text(text, offset);
        uint64_t unclassified =
            scan_get_mask(scan_match_range(c, 'a', 'z') | scan_match_range(c, '0', '9'));
        BITS_EACH(lane, scan_get_text_lanes(text, offset) & ~unclassified) {
            if (local_length != SIZE_MAX)
                in_domain |= classify_address_byte(text, offset + lane, true);
            else if (text.ptr[offset + lane] == '@')
                local_length = offset + lane;
            else
                in_local |= classify_address_byte(text, offset + lane, false);
        }
    }
    if (in_domain & (BYTE_LOCAL_ONLY | BYTE_AT_SIGN) || !(in_domain & BYTE_DOT) || !local_length ||
        local_length > LOCAL_MAX ||
        !has_valid_top_level_domain(str_slice(text, local_length + 1, text.len)) ||
        (in_local & BYTE_LOCAL_ONLY && text_is_formula(text)))
        return BYTE_INVALID;
    return in_local | in_domain;
}

enum reason email_read(struct value_reader *reader, struct str text, const struct value_context *,
                       struct value *value)
{
    unsigned classes = classify_address(text);
    if (!(classes & BYTE_INVALID) && classes & (BYTE_UPPER | BYTE_NON_ASCII)) {
        reader->written.len = 0;
        if (!append_lower_case(&reader->written, text))
            return REASON_INVALID_EMAIL;
        /* Normalize again: lowercasing may enable NFC composition or change the byte length. */
        text = trim_text(buf_get_str(&reader->written), &reader->folded);
        classes = classes & BYTE_NON_ASCII ? classify_address(text) : classes;
    }
    if (classes & BYTE_INVALID)
        return REASON_INVALID_EMAIL;
    value->text = text;
    return REASON_NONE;
}
