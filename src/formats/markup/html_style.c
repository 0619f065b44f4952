#include "formats/markup/html_style.h"

/* Consumes `*text` through the first `separator`, and returns the preceding field without
 * surrounding whitespace. */
static struct str pop_field(struct str *text, char separator)
{
    const char *end = memchr(text->ptr, separator, text->len);
    struct str field = str_slice(*text, 0, end ? (size_t)(end - text->ptr) : text->len);
    *text = str_slice(*text, field.len + (end != nullptr), text->len);
    return str_strip(field);
}

static bool has_hiding_declaration(struct str declarations)
{
    bool is_removed = false;
    bool is_invisible = false;
    while (declarations.len) {
        struct str rest = pop_field(&declarations, ';');
        struct str property = pop_field(&rest, ':');
        struct str value = pop_field(&rest, '!');
        if (str_equal_caseless(property, STR("display")))
            is_removed = str_equal_caseless(value, STR("none"));
        if (str_equal_caseless(property, STR("visibility")))
            is_invisible = str_equal_caseless(value, STR("hidden")) ||
                           str_equal_caseless(value, STR("collapse"));
    }
    return is_removed || is_invisible;
}

/* Returns `selector` without a preceding comment or "<!--". */
static struct str strip_comment(struct str selector)
{
    for (size_t i = selector.len; i > 0; i--) {
        struct str prefix = str_slice(selector, 0, i);
        if (str_ends_with(prefix, STR("*/")) || str_ends_with(prefix, STR("<!--")))
            return str_strip(str_slice(selector, i, selector.len));
    }
    return selector;
}

void html_style_add_hiding_selectors(struct dict *selectors, struct str css)
{
    size_t depth = 0;
    size_t rule_start = 0;
    for (size_t i = 0; i < css.len; i++) {
        if (!depth && css.ptr[i] == ';') /* the end of a statement such as @import */
            rule_start = i + 1;
        depth += css.ptr[i] == '{';
        if (css.ptr[i] != '}' || !depth)
            continue;
        if (--depth)
            continue;
        struct str body = str_slice(css, rule_start, i);
        struct str list = strip_comment(pop_field(&body, '{'));
        rule_start = i + 1;
        if (str_starts_with(list, STR("@")) || !has_hiding_declaration(body))
            continue;
        while (list.len)
            dict_add_key(selectors, pop_field(&list, ','));
    }
}

/* Returns true if `selectors` has `prefix` and a name in `attribute` of `tag`, with or without the
 * tag's name before them. */
static bool has_hiding_selector(const struct dict *selectors, const struct html_tag *tag,
                                const char *attribute, char prefix)
{
    struct str names = str_from_cstr(html_parser_get_attribute(tag, attribute));
    struct buf selector = {};
    bool is_hidden = false;
    while (names.len && !is_hidden) {
        struct str name = pop_field(&names, ' ');
        selector.len = 0;
        buf_printf(&selector, "%s%c%.*s", tag->name, prefix, STR_ARG(name));
        struct str text = buf_get_str(&selector);
        is_hidden =
            dict_find_key(selectors, text) != DICT_ABSENT ||
            dict_find_key(selectors, str_slice(text, strlen(tag->name), text.len)) != DICT_ABSENT;
    }
    buf_free(&selector);
    return is_hidden;
}

bool html_style_is_hidden(const struct dict *selectors, const struct html_tag *tag)
{
    return tag->attributes &&
           (html_parser_get_attribute(tag, "hidden") ||
            has_hiding_declaration(str_from_cstr(html_parser_get_attribute(tag, "style"))) ||
            (selectors->keys.count && (has_hiding_selector(selectors, tag, "class", '.') ||
                                       has_hiding_selector(selectors, tag, "id", '#'))));
}
