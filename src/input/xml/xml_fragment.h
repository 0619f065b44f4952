/* xml_fragment.h - records the events of a sequence of complete XML elements, so that parts of one
 * document can be tokenized on several threads and handled in order. */
#ifndef ROWCALL_INPUT_XML_XML_FRAGMENT_H
#define ROWCALL_INPUT_XML_XML_FRAGMENT_H

#include "base/buf.h"
#include "input/xml/xml_parser.h"

/* A zeroed fragment is empty. */
struct xml_fragment {
    LIST(struct xml_event) events;
    /* each event's tag or text; attributes and null follow a start tag */
    LIST(const char *) tokens;
    struct buf token_bytes; /* reserved in advance, so that `tokens` stay valid */
};

/* Replaces the events of `fragment` with those of the UTF-8 `xml`. Returns false unless `xml` is
 * well-formed as the content of an element. */
bool xml_fragment_record_events(struct xml_fragment *fragment, struct str xml);
/* Passes the events of `fragment` to `callbacks`, as expat would. */
void xml_fragment_replay_events(const struct xml_fragment *fragment,
                                const struct xml_callbacks *callbacks, void *context);
void xml_fragment_free(struct xml_fragment *fragment);

#endif
