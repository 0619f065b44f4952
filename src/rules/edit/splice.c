#include "rules/edit/splice.h"

#include "rules/edit/json_printer.h"

/* Replaces the bytes [`from`, `to`) of `document` with `replacement`, and frees `replacement`. */
static bool replace_range(struct json_document *document, size_t from, size_t to,
                          struct buf *replacement, struct error *error)
{
    struct str old = buf_get_str(&document->text);
    struct buf text = {};
    buf_add_str(&text, str_slice(old, 0, from));
    buf_add_str(&text, buf_get_str(replacement));
    buf_add_str(&text, str_slice(old, to, old.len));
    struct json_document changed;
    bool ok = document_parse(&changed, "the changed rules", buf_get_str(&text), error);
    if (ok) {
        document_free(document);
        *document = changed;
    }
    buf_free(&text);
    buf_free(replacement);
    return ok;
}

static void print_value(struct buf *out, const struct json_document *document, const cJSON *parent,
                        const cJSON *value)
{
    struct str text = str_strip(buf_get_str(&document->text));
    const char *line_end = memchr(text.ptr, '\n', text.len);
    if (parent == document->root && line_end)
        json_printer_add_top_level_value(out, value, line_end[-1] == '\r' ? "\r\n" : "\n");
    else
        json_printer_add_inline_value(out, value);
}

bool splice_replace_value(struct json_document *document, const cJSON *node, const cJSON *value,
                          struct error *error)
{
    if (cJSON_Compare(node, value, true))
        return true;
    const struct json_span *span = document_find_span(document, node);
    struct buf replacement = {};
    print_value(&replacement, document, span->parent, value);
    return replace_range(document, span->value, span->end, &replacement, error);
}

/* Returns the separator to use between members: a line break with indentation if `member` starts
 * a line, and else a space. */
static struct str get_leading_whitespace(const struct json_document *document,
                                         const struct json_span *member)
{
    struct str text = buf_get_str(&document->text);
    size_t offset = member->start;
    while (text.ptr[offset - 1] == ' ' || text.ptr[offset - 1] == '\t')
        offset--;
    if (text.ptr[offset - 1] != '\n')
        return STR(" ");
    return str_slice(text, offset - (text.ptr[offset - 2] == '\r' ? 2 : 1), member->start);
}

static bool fill_empty_container(struct json_document *document, const cJSON *parent,
                                 const char *key, const cJSON *value, struct error *error)
{
    cJSON *filled = key ? cJSON_CreateObject() : cJSON_CreateArray();
    if (key)
        cJSON_AddItemToObject(filled, key, cJSON_Duplicate(value, true));
    else
        cJSON_AddItemToArray(filled, cJSON_Duplicate(value, true));
    bool ok = splice_replace_value(document, parent, filled, error);
    cJSON_Delete(filled);
    return ok;
}

bool splice_append_value(struct json_document *document, const cJSON *parent, const char *key,
                         const cJSON *value, struct error *error)
{
    if (!parent->child)
        return fill_empty_container(document, parent, key, value, error);
    const struct json_span *last =
        document_find_span(document, cJSON_GetArrayItem(parent, cJSON_GetArraySize(parent) - 1));
    struct str spacing = get_leading_whitespace(document, last);
    /* If the first member of a nested object is inline, append the new member inline. */
    if (key &&
        get_leading_whitespace(document, document_find_span(document, parent->child)).ptr[0] ==
            ' ' &&
        parent != document->root)
        spacing = STR(" ");
    struct buf replacement = {};
    buf_add_char(&replacement, ',');
    buf_add_str(&replacement, spacing);
    if (key)
        json_printer_add_key(&replacement, key);
    print_value(&replacement, document, parent, value);
    return replace_range(document, last->end, last->end, &replacement, error);
}

bool splice_remove_value(struct json_document *document, const cJSON *node, struct error *error)
{
    const struct json_span *span = document_find_span(document, node);
    const struct json_span *parent = document_find_span(document, span->parent);
    const struct json_span *next = node->next ? document_find_span(document, node->next) : nullptr;
    bool first = node == span->parent->child;
    struct buf empty = {};
    /* If `node` is first or starts a line, move `next` to its offset to preserve the layout. */
    if (next && (first || get_leading_whitespace(document, span).ptr[0] != ' '))
        return replace_range(document, span->start, next->start, &empty, error);
    if (first)
        return replace_range(document, parent->value + 1, parent->end - 1, &empty, error);
    return replace_range(document, document_find_span(document, node->prev)->end, span->end, &empty,
                         error);
}
