/* xml_parser.h - creates the expat parsers of all XML formats. */
#ifndef ROWCALL_INPUT_XML_XML_PARSER_H
#define ROWCALL_INPUT_XML_XML_PARSER_H

#include <expat.h>

struct xml_callbacks {
    XML_StartElementHandler start_tag;
    XML_EndElementHandler end_tag;
    XML_CharacterDataHandler text;
    /* Must stop the parser. Rejecting a DOCTYPE prevents entity expansion and external entities. */
    XML_StartDoctypeDeclHandler doctype;
};

/* Returns a parser that calls `callbacks` with `context`. A null `encoding` is taken from the
 * document. The caller frees the parser with XML_ParserFree. */
XML_Parser xml_parser_new(const char *encoding, const struct xml_callbacks *callbacks,
                          void *context);

#endif
