#include "profile/vocabulary/tokens.h"

#include <utf8proc.h>

#include "base/unicode.h"
#include "profile/vocabulary/vocabulary.h"

enum {
    TEXT_BYTES_MAX = 120 /* longer text is truncated */
};

static bool is_letter_or_combining_character(int32_t c)
{
    utf8proc_category_t category = utf8proc_category(c);
    return c > 0 && category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ME;
}

void tokens_append(struct buf *out, struct str text)
{
    int32_t previous = ' ';
    text.len = text.len < TEXT_BYTES_MAX ? text.len : TEXT_BYTES_MAX;
    buf_add_char(out, ' ');
    while (text.len) {
        int32_t c = unicode_decode_character(&text);
        bool part = is_letter_or_combining_character(c);
        if (out->ptr[out->len - 1] != ' ' &&
            (!part || (utf8proc_islower(previous) && utf8proc_isupper(c))))
            buf_add_char(out, ' ');
        if (part)
            unicode_add_character(out, utf8proc_tolower(c));
        previous = c;
    }
    buf_add_cstr(out, out->ptr[out->len - 1] == ' ' ? "$" : " $");
}

static bool has_entry(struct str tokens, struct str entry)
{
    char needle[ENTRY_MAX];
    size_t len = 0;
    char last = entry.ptr[entry.len - 1];
    bool anchored = entry.ptr[0] == '^';
    if (entry.ptr[0] != '*')
        needle[len++] = ' ';
    for (size_t i = anchored; i < entry.len; i++)
        if (entry.ptr[i] != '*')
            needle[len++] = (char)(entry.ptr[i] == '_' || entry.ptr[i] == '$' ? ' ' : entry.ptr[i]);
    if (last != '*')
        needle[len++] = last == '$' ? '$' : ' ';
    return memmem(tokens.ptr, anchored && len < tokens.len ? len : tokens.len, needle, len);
}

/* Returns the next token of the space-separated `*list` and advances `*list` past the token.
 * Returns an empty string at the end of the list. */
static struct str parse_next_token(const char **list)
{
    *list += **list == ' ';
    struct str token = {*list, strcspn(*list, " ")};
    *list += token.len;
    return token;
}

bool tokens_match_any_entry(struct str tokens, const char *entries)
{
    while (*entries)
        if (has_entry(tokens, parse_next_token(&entries)))
            return true;
    return false;
}

bool vocabulary_have_common_token(struct str a, struct str b)
{
    struct buf first = {};
    struct buf second = {};
    bool shared = false;
    tokens_append(&first, a);
    tokens_append(&second, b);
    for (const char *list = buf_get_cstr(&first); !shared && strcmp(list, " $") != 0;) {
        struct str token = parse_next_token(&list);
        shared = token.len > 2 && token.len < ENTRY_MAX - 2 &&
                 has_entry(buf_get_str(&second), token) &&
                 !(vocabulary_get_roles(token) & ROLE_CURRENCY);
    }
    buf_free(&first);
    buf_free(&second);
    return shared;
}
