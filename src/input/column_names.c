#include "input/column_names.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "base/unicode.h"

enum {
    BYTE_ORDER_MARK = 0xFEFF,
    ZERO_WIDTH_SPACE = 0x200B,
    DECOMPOSITION_MAX = 8
};

static bool is_space(int32_t character)
{
    if (character < 0x7F)
        return character <= ' ';
    utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_CC;
}

static void append_key_character(struct buf *out, int32_t character)
{
    if (is_space(character) || utf8proc_category(character) == UTF8PROC_CATEGORY_CF)
        return;
    int32_t parts[DECOMPOSITION_MAX];
    utf8proc_ssize_t count = utf8proc_decompose_char(
        character, parts, DECOMPOSITION_MAX, UTF8PROC_CASEFOLD | UTF8PROC_DECOMPOSE, nullptr);
    for (utf8proc_ssize_t i = 0; i < count && i < DECOMPOSITION_MAX; i++)
        unicode_add_character(out, parts[i]);
}

void source_append_name_key(struct buf *out, struct str name)
{
    while (name.len) {
        int32_t character = unicode_decode_character(&name);
        /* Also drops quotes, which remain in a cell that follows a byte-order mark in
         * concatenated files. */
        if (character < 0 || character >= 0x7F)
            append_key_character(out, character < 0 ? UNICODE_REPLACEMENT : character);
        else if (character > ' ' && character != '_' && character != '-' && character != '"')
            buf_add_char(out, ascii_lower((char)character));
    }
}

bool source_names_match(const char *a, const char *b)
{
    struct buf keys[2] = {};
    source_append_name_key(&keys[0], str_from_cstr(a));
    source_append_name_key(&keys[1], str_from_cstr(b));
    bool match = str_equal(buf_get_str(&keys[0]), buf_get_str(&keys[1]));
    buf_free(&keys[0]);
    buf_free(&keys[1]);
    return match;
}

/* Returns `cell` trimmed, with each run of whitespace replaced by one space. */
static const char *normalize_name(struct column_names *names, struct str cell)
{
    struct buf *out = &names->key;
    out->len = 0;
    for (bool gap = false; cell.len;) {
        int32_t character = unicode_decode_character(&cell);
        if (character == BYTE_ORDER_MARK || character == ZERO_WIDTH_SPACE || character <= 0)
            continue;
        if (!is_space(character)) {
            if (gap && out->len)
                buf_add_char(out, ' ');
            unicode_add_character(out, character);
        }
        gap = is_space(character);
    }
    return arena_copy_str(&names->arena, buf_get_str(out)).ptr;
}

static struct str make_name_key(struct column_names *names, const char *name)
{
    names->key.len = 0;
    source_append_name_key(&names->key, str_from_cstr(name));
    return buf_get_str(&names->key);
}

/* Assigns `name` to `column` if `name` is unused. Returns the index of the column that has
 * `name`. */
static size_t reserve_name(struct column_names *names, const char *name, size_t column)
{
    size_t key = dict_add_key(&names->keys, make_name_key(names, name));
    if (key == names->columns.count) {
        *LIST_ADD(names->columns) = column;
        names->names[column] = name;
    }
    return names->columns.items[key];
}

/* Assigns a unique name to `column`, with a numeric suffix if necessary. `repeats` holds the count
 * of suffixes tried, indexed by the first column with each name. */
static void make_name_unique(struct column_names *names, size_t column, size_t *repeats)
{
    const char *name = names->unnamed[column]
                           ? arena_format_text(&names->arena, "column_%zu", column + 1)
                           : names->names[column];
    size_t first = reserve_name(names, name, column);
    for (size_t owner = first; owner != column;)
        owner = reserve_name(
            names, arena_format_text(&names->arena, "%s_%zu", name, ++repeats[first] + 1), column);
}

void column_names_assign(struct column_names *names, const struct cell *cells, size_t count,
                         size_t width)
{
    arena_reset(&names->arena);
    dict_clear(&names->keys);
    names->columns.count = 0;
    names->width = width;
    names->names = (const char **)arena_calloc(&names->arena, width, sizeof *names->names);
    names->unnamed = arena_calloc(&names->arena, width, sizeof *names->unnamed);
    /* Reserve the header's names first, so that they take precedence over generated names. */
    for (size_t i = 0; i < width; i++) {
        names->names[i] = i < count ? normalize_name(names, cell_get_text(cells[i])) : "";
        names->unnamed[i] = !names->names[i][0];
        if (!names->unnamed[i])
            reserve_name(names, names->names[i], i);
    }
    if (names->columns.count == width)
        return;
    size_t *repeats = arena_calloc(&names->arena, width, sizeof *repeats);
    for (size_t i = 0; i < width; i++)
        make_name_unique(names, i, repeats);
}

size_t column_names_find(struct column_names *names, const struct required_column *required,
                         size_t *second_match)
{
    size_t found = *second_match = DICT_ABSENT;
    for (size_t i = 0; required->name && i <= required->alias_count; i++) {
        const char *name = i ? required->aliases[i - 1] : required->name;
        size_t key = dict_find_key(&names->keys, make_name_key(names, name));
        if (key == DICT_ABSENT)
            continue;
        if (found == DICT_ABSENT)
            found = names->columns.items[key];
        else if (found != names->columns.items[key])
            *second_match = names->columns.items[key];
    }
    return found;
}

void column_names_free(struct column_names *names)
{
    dict_free(&names->keys);
    free(names->columns.items);
    buf_free(&names->key);
    arena_free(&names->arena);
}
