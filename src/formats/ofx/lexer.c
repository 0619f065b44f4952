#include "formats/ofx/lexer.h"

#include <stdlib.h>

#include "base/unicode.h"

enum {
    TAG_BYTES_MAX = 512,
    ENTITY_BYTES_MAX = 12,
    CODE_POINT_MAX = 0x10FFFF,
    SURROGATE_MASK = 0x1FF800,
    SURROGATE_FIRST = 0xD800
};

struct tag {
    struct str name;
    size_t length; /* 0 if the text does not start with a tag */
};

static struct tag scan_tag(struct str text)
{
    if (text.len < 3 || text.ptr[0] != '<')
        return (struct tag){};
    text.len = text.len < TAG_BYTES_MAX ? text.len : TAG_BYTES_MAX;
    size_t start = text.ptr[1] == '/' ? 2 : 1;
    size_t end = start;
    while (end < text.len && (ascii_is_alphanumeric(text.ptr[end]) || text.ptr[end] == '.' ||
                              text.ptr[end] == '_' || text.ptr[end] == '-'))
        end++;
    size_t close = end;
    while (close < text.len && text.ptr[close] != '>' && text.ptr[close] != '<')
        close++;
    if (!ascii_is_letter(text.ptr[start]) || close == text.len || text.ptr[close] != '>')
        return (struct tag){};
    struct str attributes = str_strip(str_slice(text, end, close));
    if (attributes.len && !str_equal(attributes, STR("/")) &&
        !str_starts_with(attributes, STR("xmlns")))
        return (struct tag){};
    return (struct tag){str_slice(text, start, end), close + 1};
}

/* Returns the code point of the entity `name`, given without & and ;, or 0 if `name` is unknown. */
static int32_t resolve_entity(const char *name)
{
    static const struct {
        const char *name;
        char character;
    } entities[] = {{"amp", '&'},  {"lt", '<'},    {"gt", '>'},
                    {"quot", '"'}, {"apos", '\''}, {"nbsp", ' '}};
    for (size_t i = 0; i < COUNT_OF(entities); i++)
        if (str_equal_caseless(str_from_cstr(name), str_from_cstr(entities[i].name)))
            return entities[i].character;
    if (name[0] != '#')
        return 0;
    bool is_hexadecimal = ascii_lower(name[1]) == 'x';
    char *end;
    long code = strtol(name + 1 + is_hexadecimal, &end, is_hexadecimal ? 16 : 10);
    bool is_valid =
        !*end && code > 0 && code <= CODE_POINT_MAX && (code & SURROGATE_MASK) != SURROGATE_FIRST;
    return is_valid ? (int32_t)code : 0;
}

/* Appends the first entity or byte of `bytes` to `text`, and returns the number of bytes
 * consumed. */
static size_t append_character(struct buf *text, struct str bytes)
{
    size_t limit = bytes.len < ENTITY_BYTES_MAX ? bytes.len : ENTITY_BYTES_MAX;
    const char *end = bytes.ptr[0] == '&' ? memchr(bytes.ptr, ';', limit) : nullptr;
    if (end) {
        char name[ENTITY_BYTES_MAX] = {};
        memcpy(name, bytes.ptr + 1, (size_t)(end - bytes.ptr) - 1);
        int32_t character = resolve_entity(name);
        if (character) {
            unicode_add_character(text, character);
            return (size_t)(end - bytes.ptr) + 1;
        }
    }
    if (text->len || (unsigned char)bytes.ptr[0] > ' ')
        buf_add_char(text, bytes.ptr[0]);
    return 1;
}

/* Consumes the CDATA section, comment, processing instruction or character at the start of
 * `bytes`, and appends its content to `text`. */
static bool consume_content(struct statement_input *input, struct str bytes, struct buf *text)
{
    static const struct {
        const char *opener, *closer;
        bool is_text;
    } sections[] = {{"<![CDATA[", "]]>", true},
                    {"<!--", "-->", false},
                    {"<?xml", ">", false},
                    {"<?OFX", ">", false}};
    for (size_t i = 0; bytes.ptr[0] == '<' && i < COUNT_OF(sections); i++) {
        if (!str_starts_with(bytes, str_from_cstr(sections[i].opener)))
            continue;
        struct str body = str_slice(bytes, strlen(sections[i].opener), bytes.len);
        const char *end =
            memmem(body.ptr, body.len, sections[i].closer, strlen(sections[i].closer));
        if (!end && bytes.len > STATEMENT_FIELD_BYTES)
            return statement_report_long_field(input, input->offset);
        if (!end)
            return statement_report_corruption(
                input, input->offset, "a comment, declaration or CDATA section has no end");
        if (sections[i].is_text)
            buf_add_bytes(text, body.ptr, (size_t)(end - body.ptr));
        input->offset += (size_t)(end - bytes.ptr) + strlen(sections[i].closer);
        return true;
    }
    input->offset += append_character(text, bytes);
    return true;
}

/* Reads `input` into `text` up to the next tag or the end of the file. Sets `*bytes` to the
 * remaining buffered input. */
static bool read_text(struct statement_input *input, struct buf *text, struct str *bytes)
{
    uint64_t start_offset = input->offset;
    text->len = 0;
    while (statement_input_peek(input, bytes)) {
        if (text->len > STATEMENT_FIELD_BYTES)
            return statement_report_long_field(input, start_offset);
        if (!bytes->len || scan_tag(*bytes).length)
            return true;
        if (!consume_content(input, *bytes, text))
            return false;
    }
    return false;
}

bool ofx_read_token(struct statement_input *input, struct ofx_token *token)
{
    struct str bytes;
    if (!read_text(input, &token->text, &bytes))
        return false;
    struct tag tag = scan_tag(bytes);
    token->offset = input->offset;
    token->kind = !tag.length ? OFX_END_OF_FILE : bytes.ptr[1] == '/' ? OFX_END_TAG : OFX_START_TAG;
    token->is_self_closing = tag.length && bytes.ptr[tag.length - 2] == '/';
    token->name.len = 0;
    for (size_t i = 0; i < tag.name.len; i++)
        buf_add_char(&token->name, ascii_upper(tag.name.ptr[i]));
    input->offset += tag.length;
    return read_text(input, &token->text, &bytes);
}
