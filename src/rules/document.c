#include "rules/document.h"

#include <assert.h>
#include <stdlib.h>

#include "base/dict.h"
#include "base/unicode.h"

enum {
    ESCAPE_DIGITS = 4,
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
    SURROGATE_MASK = 0xFC00,
};

struct json_scanner {
    struct json_document *document;
    const char *text; /* NUL-terminated; no grammar rule accepts the NUL */
    size_t offset;
    struct error *error;
};

static bool report_syntax_error(struct json_scanner *scanner, const char *description)
{
    if (scanner->offset >= scanner->document->text.len)
        description = "the text ends too early. Is a closing bracket or quote missing?";
    return error_set(scanner->error, STATUS_USAGE, "%s", description);
}

static bool consume_literal(struct json_scanner *scanner, const char *literal)
{
    bool found = strncmp(scanner->text + scanner->offset, literal, strlen(literal)) == 0;
    scanner->offset += found ? strlen(literal) : 0;
    return found;
}

static bool consume_bytes_in_set(struct json_scanner *scanner, const char *bytes)
{
    size_t count = strspn(scanner->text + scanner->offset, bytes);
    scanner->offset += count;
    return count > 0;
}

static char peek_token(struct json_scanner *scanner)
{
    consume_bytes_in_set(scanner, " \t\r\n");
    return scanner->text[scanner->offset];
}

/* Consumes a \uXXXX escape from `scanner`. Returns its code unit, or 0 if there is no escape. */
static unsigned long consume_unicode_escape(struct json_scanner *scanner)
{
    char digits[ESCAPE_DIGITS + 1] = "";
    if (!consume_literal(scanner, "\\u"))
        return 0;
    strncat(digits, scanner->text + scanner->offset, ESCAPE_DIGITS);
    if (strspn(digits, "0123456789abcdefABCDEF") < ESCAPE_DIGITS)
        return 0;
    scanner->offset += ESCAPE_DIGITS;
    return strtoul(digits, nullptr, 16);
}

static bool scan_escape(struct json_scanner *scanner)
{
    size_t start = scanner->offset;
    char letter = scanner->text[start + 1];
    if (letter && strchr("\"\\/bfnrt", letter)) {
        scanner->offset += 2;
        return true;
    }
    unsigned long code = consume_unicode_escape(scanner);
    if ((code & SURROGATE_MASK) == HIGH_SURROGATE
            ? (consume_unicode_escape(scanner) & SURROGATE_MASK) == LOW_SURROGATE
            : code && (code & SURROGATE_MASK) != LOW_SURROGATE)
        return true;
    scanner->offset = start;
    return report_syntax_error(
        scanner, letter == 'u' ? "this \\u escape is not a valid text character."
                               : "a backslash must be written twice, as in \"\\\\d+\".");
}

static bool scan_string(struct json_scanner *scanner)
{
    scanner->offset++;
    while (!consume_literal(scanner, "\"")) {
        struct str all = buf_get_str(&scanner->document->text);
        struct str rest = str_slice(all, scanner->offset, all.len);
        int32_t character = rest.len ? unicode_decode_character(&rest) : 0;
        if (character < 0)
            return report_syntax_error(scanner, "this is not UTF-8. Save the file as UTF-8.");
        if (character < ' ')
            return report_syntax_error(
                scanner, "a closing quote is missing. In quotes, write a tab as \\t and "
                         "a line break as \\n.");
        if (character != '\\')
            scanner->offset = all.len - rest.len;
        else if (!scan_escape(scanner))
            return false;
    }
    return true;
}

static bool scan_number(struct json_scanner *scanner)
{
    static const char digits[] = "0123456789";
    consume_literal(scanner, "-");
    bool ok = consume_literal(scanner, "0") ? !consume_bytes_in_set(scanner, digits)
                                            : consume_bytes_in_set(scanner, digits);
    if (ok && consume_literal(scanner, "."))
        ok = consume_bytes_in_set(scanner, digits);
    if (ok && (consume_literal(scanner, "e") || consume_literal(scanner, "E"))) {
        if (!consume_literal(scanner, "+"))
            consume_literal(scanner, "-");
        ok = consume_bytes_in_set(scanner, digits);
    }
    return ok || report_syntax_error(scanner, "this is not a number. Write one like 12 or 0.5.");
}

static bool scan_key(struct json_scanner *scanner)
{
    if (peek_token(scanner) != '"')
        return report_syntax_error(scanner, "a key in straight double quotes should come here.");
    if (!scan_string(scanner))
        return false;
    peek_token(scanner);
    return consume_literal(scanner, ":") ||
           report_syntax_error(scanner, "a colon should come after the key.");
}

static bool scan_value(struct json_scanner *scanner, size_t start, int depth);

static bool scan_members(struct json_scanner *scanner, char closing_bracket, int depth)
{
    if (depth >= DOCUMENT_DEPTH_MAX)
        return error_set(scanner->error, STATUS_USAGE,
                         "brackets are nested more than %d deep, which no rules need.",
                         DOCUMENT_DEPTH_MAX);
    scanner->offset++;
    for (bool first = true; peek_token(scanner) != closing_bracket; first = false) {
        if (!first && !consume_literal(scanner, ","))
            return report_syntax_error(scanner, closing_bracket == '}'
                                                    ? "a comma or } should come here."
                                                    : "a comma or ] should come here.");
        if (peek_token(scanner) == closing_bracket)
            return report_syntax_error(scanner, "remove the comma before this bracket.");
        size_t start = scanner->offset;
        if ((closing_bracket == '}' && !scan_key(scanner)) ||
            !scan_value(scanner, start, depth + 1))
            return false;
    }
    scanner->offset++;
    return true;
}

static bool scan_value(struct json_scanner *scanner, size_t start, int depth)
{
    char first = peek_token(scanner);
    size_t number = scanner->document->spans.count;
    if (number >= DOCUMENT_VALUES_MAX)
        return error_set(scanner->error, STATUS_USAGE,
                         "there are more than %d values. Move long lists into a mapping table.",
                         DOCUMENT_VALUES_MAX);
    *LIST_ADD(scanner->document->spans) =
        (struct json_span){.start = start, .value = scanner->offset};
    bool ok;
    if (first == '{' || first == '[')
        ok = scan_members(scanner, first == '{' ? '}' : ']', depth);
    else if (first == '"')
        ok = scan_string(scanner);
    else if (first == '-' || ascii_is_digit(first))
        ok = scan_number(scanner);
    else
        ok = consume_literal(scanner, "true") || consume_literal(scanner, "false") ||
             consume_literal(scanner, "null") ||
             report_syntax_error(
                 scanner, "a JSON value should come here. Text needs straight double quotes.");
    scanner->document->spans.items[number].end = scanner->offset;
    return ok;
}

/* Assigns the spans from index `*next` to `node` and its descendants. Fails on a repeated key. */
static bool attach_spans(struct json_scanner *scanner, const cJSON *node, const cJSON *parent,
                         size_t *next)
{
    struct json_span *spans = scanner->document->spans.items;
    spans[*next].node = node;
    spans[(*next)++].parent = parent;
    struct dict keys = {};
    bool ok = true;
    for (const cJSON *child = node->child; ok && child; child = child->next) {
        size_t known = keys.keys.count;
        scanner->offset = spans[*next].start;
        if (child->string && dict_add_key(&keys, str_from_cstr(child->string)) < known)
            ok = error_set(scanner->error, STATUS_USAGE,
                           "the key \"%s\" is repeated. Remove one of the two.", child->string);
        ok = ok && attach_spans(scanner, child, node, next);
    }
    dict_free(&keys);
    return ok;
}

static bool scan_document(struct json_scanner *scanner)
{
    struct json_document *document = scanner->document;
    if (consume_literal(scanner, "\xFF\xFE") || consume_literal(scanner, "\xFE\xFF"))
        return error_set(scanner->error, STATUS_USAGE, "this is UTF-16. Save the file as UTF-8.");
    consume_literal(scanner, "\xEF\xBB\xBF");
    size_t start = scanner->offset;
    if (!scan_value(scanner, start, 0))
        return false;
    peek_token(scanner);
    if (scanner->offset < document->text.len)
        return report_syntax_error(
            scanner, "there is more text after the end. Is a bracket closed too early?");
    document->root = cJSON_Parse(scanner->text + start);
    if (!document->root)
        return error_set(scanner->error, STATUS_USAGE, "a number is too long to be read.");
    size_t next = 0;
    return attach_spans(scanner, document->root, nullptr, &next);
}

static size_t get_column_number(const char *text, size_t offset)
{
    size_t column = 1;
    for (; offset && text[offset - 1] != '\n'; offset--)
        column += (text[offset - 1] & 0xC0) != 0x80;
    return column;
}

bool document_parse(struct json_document *document, const char *name, struct str text,
                    struct error *error)
{
    *document = (struct json_document){};
    if (text.len > DOCUMENT_BYTES_MAX)
        return error_set(error, STATUS_USAGE,
                         "%s is larger than %d MiB. Move long lists into a mapping table.", name,
                         DOCUMENT_BYTES_MAX >> 20);
    buf_add_str(&document->text, text);
    struct json_scanner scanner = {document, buf_get_cstr(&document->text), 0, error};
    if (scan_document(&scanner))
        return true;
    error_write_prefix(error, "%s, line %zu, column %zu", name,
                       document_get_line_number(document, scanner.offset),
                       get_column_number(scanner.text, scanner.offset));
    document_free(document);
    return false;
}

void document_free(struct json_document *document)
{
    buf_free(&document->text);
    cJSON_Delete(document->root);
    free(document->spans.items);
    *document = (struct json_document){};
}

const struct json_span *document_find_span(const struct json_document *document, const cJSON *node)
{
    size_t index = 0;
    while (index < document->spans.count && document->spans.items[index].node != node)
        index++;
    assert(index < document->spans.count);
    return &document->spans.items[index];
}

size_t document_get_line_number(const struct json_document *document, size_t offset)
{
    size_t line = 1;
    for (size_t position = 0; position < offset; position++)
        line += document->text.ptr[position] == '\n';
    return line;
}
