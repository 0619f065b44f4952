#include "formats/markup/html_parser.h"

#include <libxml/HTMLparser.h>
#include <pthread.h>
#include <strings.h>

#include "base/shared_library.h"
#include "base/unicode.h"
#include "input/limits.h"

enum {
    PARSER_CHUNK_SIZE = 1 << 16,
    CHARACTER_BYTES_MAX = 4,
    LEGACY_ENTITY_BYTES_MAX = 6,
    LEGACY_ENTITY_VALUE_MAX = 0xFF,
    TAG_BYTES_MAX = 4096, /* maximum backward search distance for "<" */
    PARSER_OPTIONS = HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING |
                     HTML_PARSE_IGNORE_ENC | HTML_PARSE_NODEFDTD
};

/* libxml2 2.14 changed its ABI. */
#if LIBXML_VERSION >= 21400
#define LIBRARY_NAME "libxml2.so.16"
#else
#define LIBRARY_NAME "libxml2.so.2"
#endif

static struct {
    typeof(&xmlInitParser) xmlInitParser;
    typeof(&htmlNewParserCtxt) htmlNewParserCtxt;
    typeof(&htmlCtxtReadIO) htmlCtxtReadIO;
    typeof(&htmlFreeParserCtxt) htmlFreeParserCtxt;
    typeof(&htmlEntityLookup) htmlEntityLookup;
    bool is_loaded;
    struct error error;
} libxml2;

struct html_stream {
    const struct markup_document *document;
    const struct html_callbacks *callbacks;
    void *context;
    htmlParserCtxtPtr parser;
    bool ok;

    struct buf block;
    size_t block_index;         /* of the next byte for the parser */
    uint64_t block_end_offset;  /* in the document */
    uint64_t start_offset;      /* size of the skipped byte-order mark, or 0 */
    uint64_t last_event_offset; /* the value of `block_end_offset` at the last event */
    uint64_t table_end_offset;  /* of the last tag that closed a table */
    size_t decoded_length;      /* bytes of the next text that the last event has decoded */
};

static void load_library(void)
{
    static const struct library_symbol symbols[] = {
        LIBRARY_SYMBOL(libxml2, xmlInitParser), LIBRARY_SYMBOL(libxml2, htmlNewParserCtxt),
        LIBRARY_SYMBOL(libxml2, htmlCtxtReadIO), LIBRARY_SYMBOL(libxml2, htmlFreeParserCtxt),
        LIBRARY_SYMBOL(libxml2, htmlEntityLookup)};
    const char *failure = shared_library_load(LIBRARY_NAME, symbols, COUNT_OF(symbols));
    if (failure) {
        error_write(&libxml2.error, STATUS_FAILED,
                    "cannot load the HTML parser: %s. Install libxml2.", failure);
        return;
    }
    libxml2.xmlInitParser();
    libxml2.is_loaded = true;
}

/* Replaces each NUL or invalid UTF-8 byte in `block` with HTML_INVALID_BYTE, because libxml2 stops
 * at NUL and switches encoding at an invalid byte. If `is_last` is false, removes the trailing
 * bytes that may be an incomplete character. */
static void replace_invalid_bytes(struct buf *block, bool is_last)
{
    struct str rest = buf_get_str(block);
    while (rest.len >= (is_last ? 1 : CHARACTER_BYTES_MAX)) {
        char *byte = block->ptr + block->len - rest.len;
        if ((signed char)*byte > 0)
            rest = str_slice(rest, 1, rest.len);
        else if (unicode_decode_character(&rest) <= 0)
            *byte = HTML_INVALID_BYTE;
    }
    block->len -= rest.len;
}

static bool read_block(struct html_stream *stream)
{
    const struct markup_document *document = stream->document;
    if (stream->block_end_offset - stream->last_event_offset > INPUT_RECORD_BYTES)
        return markup_report_limit(document, stream->last_event_offset, INPUT_RECORD_MIB,
                                   "MiB in a tag or comment");
    if (!blob_read_chunk(document->text, stream->block_end_offset, PARSER_CHUNK_SIZE,
                         &stream->block, document->error))
        return false;
    replace_invalid_bytes(&stream->block,
                          stream->block_end_offset + stream->block.len == document->text->size);
    stream->block_index = 0;
    if (!stream->block_end_offset &&
        str_starts_with(buf_get_str(&stream->block), STR("\xEF\xBB\xBF")))
        stream->block_index = stream->start_offset = strlen("\xEF\xBB\xBF");
    stream->block_end_offset += stream->block.len;
    return true;
}

/* libxml2 read callback. Copies up to `capacity` bytes to `buffer`, and returns the byte count.
 * Returns 0 at the end of the input and after a failure. */
static int read_input(void *context, char *buffer, int capacity)
{
    struct html_stream *stream = context;
    size_t size = 0;
    while (stream->ok && size < (size_t)capacity) {
        if (stream->block_index == stream->block.len &&
            (!(stream->ok = read_block(stream)) || !stream->block.len))
            break;
        size_t count = stream->block.len - stream->block_index;
        count = count < (size_t)capacity - size ? count : (size_t)capacity - size;
        memcpy(buffer + size, stream->block.ptr + stream->block_index, count);
        stream->block_index += count;
        size += count;
    }
    return (int)size;
}

/* Returns the buffered text from the last "<" up to the parser's position, and sets `*offset` to
 * its offset in the document. */
static struct str find_last_tag(const struct html_stream *stream, uint64_t *offset)
{
    const xmlParserInput *input = stream->parser->input;
    size_t position = (size_t)(input->cur - input->base);
    size_t length = position < TAG_BYTES_MAX ? position : TAG_BYTES_MAX;
    const char *end = (const char *)input->cur;
    const char *start = memrchr(end - length, '<', length);
    length = start ? (size_t)(end - start) : 0;
    *offset = stream->start_offset + input->consumed + position - length;
    return (struct str){end - length, length};
}

/* Removes the unclosed elements between the new row and its table or row group from the stack of
 * `parser`, as the HTML standard requires. libxml2 keeps these elements open, so the stack would
 * grow with each row. */
static void close_previous_row_elements(htmlParserCtxtPtr parser)
{
    static const char *const parents[] = {"table", "tbody", "thead", "tfoot"};
    for (int i = parser->nameNr - 2; i >= 0; i--) {
        for (size_t j = 0; j < COUNT_OF(parents); j++) {
            if (strcmp((const char *)parser->nameTab[i], parents[j]) == 0) {
                parser->nameTab[i + 1] = parser->name;
                parser->nameNr = i + 2;
                return;
            }
        }
    }
}

static void forward_start_tag(void *context, const xmlChar *name, const xmlChar **attributes)
{
    struct html_stream *stream = ((htmlParserCtxtPtr)context)->_private;
    if (!stream->ok)
        return;
    struct html_tag tag = {(const char *)name, (const char **)attributes, .offset = 0};
    if (strcmp(tag.name, "tr") == 0)
        close_previous_row_elements(stream->parser);
    tag.depth = (size_t)stream->parser->nameNr;
    find_last_tag(stream, &tag.offset);
    stream->last_event_offset = stream->block_end_offset;
    stream->ok =
        tag.depth > INPUT_HTML_DEPTH
            ? markup_report_limit(stream->document, tag.offset, INPUT_HTML_DEPTH, "open elements")
            : stream->callbacks->start_tag(stream->context, &tag);
}

static bool has_prefix(struct str text, const char *prefix)
{
    return text.len >= strlen(prefix) && strncasecmp(text.ptr, prefix, strlen(prefix)) == 0;
}

/* Returns true if the document ends within the table that `stream->parser` is closing. Sets
 * `*offset` to the offset of the last tag. */
static bool is_table_truncated(struct html_stream *stream, uint64_t *offset)
{
    struct str last_tag = find_last_tag(stream, offset);
    bool is_closed = (has_prefix(last_tag, "</table") && *offset != stream->table_end_offset) ||
                     has_prefix(last_tag, "</body") || has_prefix(last_tag, "</html");
    stream->table_end_offset = *offset;
    return !is_closed && !*stream->parser->input->cur;
}

static void forward_end_tag(void *context, const xmlChar *name)
{
    struct html_stream *stream = ((htmlParserCtxtPtr)context)->_private;
    if (!stream->ok)
        return;
    struct html_tag tag = {(const char *)name, .depth = (size_t)stream->parser->nameNr};
    tag.is_cut_short = strcmp(tag.name, "table") == 0 && is_table_truncated(stream, &tag.offset);
    stream->ok = stream->callbacks->end_tag(stream->context, &tag);
}

/* The HTML standard decodes the Latin-1 entities even without a semicolon, as in "1&nbsp200".
 * Before version 2.14, libxml2 reports "&" and then the name as text. If the parser of `stream` is
 * at the end of such a name, appends the character to `out` and sets `stream->decoded_length`. */
static void decode_unterminated_entity(struct html_stream *stream, struct buf *out)
{
    const xmlParserInput *input = stream->parser->input;
    const xmlChar *start = input->cur;
    while (start > input->base && !strchr("&;#<> ", start[-1]))
        start--;
    if (LIBXML_VERSION >= 21400 || start == input->base || start[-1] != '&')
        return;
    char name[LEGACY_ENTITY_BYTES_MAX + 1] = {};
    size_t length = (size_t)(input->cur - start);
    length = length < LEGACY_ENTITY_BYTES_MAX ? length : LEGACY_ENTITY_BYTES_MAX;
    for (memcpy(name, start, length); length; name[--length] = 0) {
        const htmlEntityDesc *entity = libxml2.htmlEntityLookup((const xmlChar *)name);
        if (entity && entity->value <= LEGACY_ENTITY_VALUE_MAX) {
            unicode_add_character(out, (int32_t)entity->value);
            stream->decoded_length = length;
            return;
        }
    }
}

static void forward_text(void *context, const xmlChar *bytes, int length)
{
    struct html_stream *stream = ((htmlParserCtxtPtr)context)->_private;
    stream->last_event_offset = stream->block_end_offset;
    struct str text = {(const char *)bytes, (size_t)length};
    struct buf entity = {};
    size_t decoded_length = stream->decoded_length < text.len ? stream->decoded_length : text.len;
    stream->decoded_length = 0;
    if (str_equal(text, STR("&")))
        decode_unterminated_entity(stream, &entity);
    text = entity.len ? buf_get_str(&entity) : str_slice(text, decoded_length, text.len);
    stream->ok = stream->ok && stream->callbacks->text(stream->context, text);
    buf_free(&entity);
}

/* Fails if libxml2 stopped before the end of the document. */
static bool check_document_fully_parsed(const struct html_stream *stream)
{
    const struct markup_document *document = stream->document;
    const xmlParserInput *input = stream->parser->input;
    if (stream->parser->errNo == XML_ERR_NO_MEMORY || !input)
        mem_handle_exhaustion();
    uint64_t offset = stream->start_offset + input->consumed + (size_t)(input->cur - input->base);
    return offset >= document->text->size ||
           markup_report_corruption(document, offset, "the HTML does not parse");
}

bool html_parser_parse(const struct markup_document *document,
                       const struct html_callbacks *callbacks, void *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    if (!libxml2.is_loaded) {
        *document->error = libxml2.error;
        return false;
    }
    struct html_stream stream = {document, callbacks, context, libxml2.htmlNewParserCtxt(),
                                 .ok = true};
    if (!stream.parser)
        mem_handle_exhaustion();
    /* With only these handlers, the parser builds no tree. */
    *stream.parser->sax = (htmlSAXHandler){.startElement = forward_start_tag,
                                           .endElement = forward_end_tag,
                                           .characters = forward_text,
                                           .ignorableWhitespace = forward_text};
    stream.parser->_private = &stream;
    libxml2.htmlCtxtReadIO(stream.parser, read_input, nullptr, &stream, nullptr, "UTF-8",
                           PARSER_OPTIONS);
    bool ok = stream.ok && check_document_fully_parsed(&stream);
    libxml2.htmlFreeParserCtxt(stream.parser);
    buf_free(&stream.block);
    return ok;
}

const char *html_parser_get_attribute(const struct html_tag *tag, const char *name)
{
    for (const char **attribute = tag->attributes; attribute && attribute[0]; attribute += 2)
        if (strcmp(attribute[0], name) == 0)
            return attribute[1] ? attribute[1] : "";
    return nullptr;
}
