/* str.h - a borrowed string as pointer and length. It is not NUL-terminated, and may contain NUL
 * bytes. */
#ifndef ROWCALL_BASE_STR_H
#define ROWCALL_BASE_STR_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* `ptr` may be null when `len` is 0. */
struct str {
    const char *ptr;
    size_t len;
};

#define STR(literal) ((struct str){"" literal, sizeof(literal) - 1})
/* The bytes of `object`, which must have no padding, for use as a dict key. */
#define STR_BYTES(object) ((struct str){(const char *)&(object), sizeof(object)})
/* Expands to the two printf arguments of "%.*s". */
#define STR_ARG(text) (int)(text).len, (text).len ? (text).ptr : ""

/* Returns a view of the C string `text`, or an empty string if `text` is null. */
static inline struct str str_from_cstr(const char *text)
{
    return (struct str){text ? text : "", text ? strlen(text) : 0};
}

/* Returns the bytes of `text` in the range [start, end). */
static inline struct str str_slice(struct str text, size_t start, size_t end)
{
    return (struct str){start ? text.ptr + start : text.ptr, end - start};
}

static inline bool str_equal(struct str a, struct str b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

/* Like str_equal, but faster for strings of 2 to 4 bytes, such as currency codes. */
static inline bool str_equal_short(struct str a, struct str b)
{
    if (a.len != b.len || a.len - 2 > 2)
        return str_equal(a, b);
    return memcmp(a.ptr, b.ptr, 2) == 0 && memcmp(a.ptr + a.len - 2, b.ptr + a.len - 2, 2) == 0;
}

/* Unlike <ctype.h>, the ascii_* functions are locale-independent. */
static inline bool ascii_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool ascii_is_alphanumeric(char c)
{
    return ascii_is_letter(c) || ascii_is_digit(c);
}

static inline char ascii_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
}

static inline char ascii_upper(char c)
{
    return (char)(c >= 'a' && c <= 'z' ? c & ~0x20 : c);
}

/* Returns true if `a` and `b` are equal, ignoring ASCII case only. See unicode.h for full case
 * folding. */
bool str_equal_caseless(struct str a, struct str b);
bool str_starts_with(struct str text, struct str prefix);
bool str_ends_with(struct str text, struct str suffix);
/* Compares `a` and `b` bytewise. Returns a negative, zero or positive value, like strcmp. */
int str_compare(struct str a, struct str b);
/* Returns `text` without leading and trailing spaces, tabs and line ends. */
struct str str_strip(struct str text);
/* Parses the decimal digits of `text` into `*number`. Returns false if `text` is empty, contains a
 * non-digit, or overflows uint64_t. */
bool str_to_uint(struct str text, uint64_t *number);
uint64_t str_hash(struct str text);
/* Hashes `text` with `seed`, which is the hash of the preceding texts of a sequence, or 0. The
 * result is stable across versions. */
uint64_t str_hash_with_seed(uint64_t seed, struct str text);
/* Returns a NUL-terminated copy of `text`, which the caller frees. */
[[gnu::returns_nonnull]] char *str_dup(struct str text);

#endif
