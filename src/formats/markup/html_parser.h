/* html_parser.h - parses an HTML document as an event stream, with libxml2.
 *
 * The library is loaded on first use: it links ICU, which would slow the start of every command. */
#ifndef ROWCALL_FORMATS_MARKUP_HTML_PARSER_H
#define ROWCALL_FORMATS_MARKUP_HTML_PARSER_H

#include "formats/markup/table_builder.h"

struct html_tag {
    const char *name;        /* in lower case */
    const char **attributes; /* names and values, or null; a value may be null */
    uint64_t offset;         /* in the document, of the last tag that the parser has read */
    size_t depth;            /* open elements, including this one */
    /* True for an implied table end tag at the end of the input, with no explicit </table>, </body>
     * or </html>. */
    bool is_cut_short;
};

/* Parser event callbacks, which are also called for implied tags. A callback that returns false
 * must set the document's error. */
struct html_callbacks {
    bool (*start_tag)(void *context, const struct html_tag *tag);
    bool (*end_tag)(void *context, const struct html_tag *tag);
    /* Entities are decoded. A byte that is not UTF-8 is passed as HTML_INVALID_BYTE. */
    bool (*text)(void *context, struct str text);
};

enum {
    HTML_INVALID_BYTE = 0x7F
};

/* Parses `document->text`, and calls `callbacks` with `context`. Never opens another resource. */
bool html_parser_parse(const struct markup_document *document,
                       const struct html_callbacks *callbacks, void *context);
/* Returns the value of the attribute `name` of `tag`: "" for an attribute without a value, and null
 * for an absent attribute. */
const char *html_parser_get_attribute(const struct html_tag *tag, const char *name);

#endif
