#include "rules/bundle_diff.h"

#include "base/dict.h"
#include "rules/document.h"
#include "rules/edit/edit.h"

typedef ARENA_LIST(const char *) diff_line_list;

/* Adds the distinct lines of `file`, which may be null, to `lines`. */
static void collect_lines(const struct bundle_file *file, bool is_rules, struct dict *lines)
{
    struct json_document document = {};
    struct buf printed = {};
    struct error ignored;
    struct str text = file ? buf_get_str(&file->bytes) : STR("");
    if (is_rules && document_parse(&document, "", text, &ignored)) {
        edit_print_rules(&printed, document.root);
        text = buf_get_str(&printed);
        document_free(&document);
    }
    while (text.len) {
        const char *newline = memchr(text.ptr, '\n', text.len);
        size_t length = newline ? (size_t)(newline - text.ptr) : text.len;
        struct str line = str_strip(str_slice(text, 0, length));
        line.len -= is_rules && str_ends_with(line, STR(","));
        dict_add_key(lines, line);
        text = str_slice(text, length + (newline != nullptr), text.len);
    }
    buf_free(&printed);
}

/* Adds the lines of the file at `index` of `bundle` that the same file of `other` lacks. */
static void add_missing_lines(diff_line_list *result, const struct bundle *bundle, size_t index,
                              const struct bundle *other, char sign, struct arena *arena)
{
    const struct bundle_file *file = &bundle->files.items[index];
    struct dict lines = {};
    struct dict other_lines = {};
    collect_lines(file, !index, &lines);
    collect_lines(index ? bundle_find_table(other, file->name) : other->files.items, !index,
                  &other_lines);
    LIST_EACH(line, lines.keys)
        if (line->len && dict_find_key(&other_lines, *line) == DICT_ABSENT)
            *ARENA_LIST_ADD(arena, *result) = arena_format_text(
                arena, "%s%s%c %s", index ? file->name : "", index ? " " : "", sign, line->ptr);
    dict_free(&lines);
    dict_free(&other_lines);
}

struct text_list bundle_diff_list_lines(const struct bundle *old_bundle,
                                        const struct bundle *new_bundle, struct arena *arena)
{
    diff_line_list result = {};
    for (size_t i = 0; i < old_bundle->files.count || i < new_bundle->files.count; i++) {
        if (i < old_bundle->files.count)
            add_missing_lines(&result, old_bundle, i, new_bundle, '-', arena);
        if (i < new_bundle->files.count)
            add_missing_lines(&result, new_bundle, i, old_bundle, '+', arena);
    }
    return (struct text_list){result.items, result.count};
}
