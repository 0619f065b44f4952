#include "base/str.h"

#include <stdckdint.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/mem.h"

bool str_equal_caseless(struct str a, struct str b)
{
    if (a.len != b.len)
        return false;
    for (size_t i = 0; i < a.len; i++)
        if (ascii_lower(a.ptr[i]) != ascii_lower(b.ptr[i]))
            return false;
    return true;
}

bool str_starts_with(struct str text, struct str prefix)
{
    return text.len >= prefix.len && str_equal(str_slice(text, 0, prefix.len), prefix);
}

bool str_ends_with(struct str text, struct str suffix)
{
    return text.len >= suffix.len &&
           str_equal(str_slice(text, text.len - suffix.len, text.len), suffix);
}

int str_compare(struct str a, struct str b)
{
    size_t common_length = a.len < b.len ? a.len : b.len;
    int order = common_length ? memcmp(a.ptr, b.ptr, common_length) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

static bool is_whitespace(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

struct str str_strip(struct str text)
{
    size_t start = 0;
    size_t end = text.len;
    while (start < end && is_whitespace(text.ptr[start]))
        start++;
    while (start < end && is_whitespace(text.ptr[end - 1]))
        end--;
    return str_slice(text, start, end);
}

bool str_to_uint(struct str text, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < text.len; i++)
        if (!ascii_is_digit(text.ptr[i]) || ckd_mul(number, *number, 10) ||
            ckd_add(number, *number, text.ptr[i] - '0'))
            return false;
    return text.len > 0;
}

uint64_t str_hash(struct str text)
{
    return XXH3_64bits(text.len ? text.ptr : "", text.len);
}

uint64_t str_hash_with_seed(uint64_t seed, struct str text)
{
    return XXH3_64bits_withSeed(text.len ? text.ptr : "", text.len, seed);
}

char *str_dup(struct str text)
{
    char *copy = mem_alloc(text.len + 1);
    if (text.len)
        memcpy(copy, text.ptr, text.len);
    copy[text.len] = '\0';
    return copy;
}
