#include "input/xml/xml_parser.h"

#include "base/mem.h"

XML_Parser xml_parser_new(const char *encoding, const struct xml_callbacks *callbacks,
                          void *context)
{
    XML_Parser parser = XML_ParserCreate(encoding);
    if (!parser)
        mem_handle_exhaustion();
    XML_SetUserData(parser, context);
    XML_SetElementHandler(parser, callbacks->start_tag, callbacks->end_tag);
    XML_SetCharacterDataHandler(parser, callbacks->text);
    XML_SetStartDoctypeDeclHandler(parser, callbacks->doctype);
    return parser;
}
