#include "input/xml/xml_fragment.h"

#include <stdlib.h>

enum xml_event_kind {
    XML_EVENT_START_TAG,
    XML_EVENT_END_TAG,
    XML_EVENT_TEXT,
};

struct xml_event {
    enum xml_event_kind kind;
    uint32_t token_index;
    int text_length;
};

static inline void add_event(struct xml_fragment *fragment, enum xml_event_kind kind,
                             int text_length)
{
    *LIST_ADD(fragment->events) =
        (struct xml_event){kind, (uint32_t)fragment->tokens.count, text_length};
}

/* Starts a token of `fragment`, and returns the address at which to write its bytes. */
static inline char *begin_token(struct xml_fragment *fragment)
{
    char *token = fragment->token_bytes.ptr + fragment->token_bytes.len;
    *LIST_ADD(fragment->tokens) = token;
    return token;
}

/* Adds the C string `name` as a token. Most have one or two bytes, for which a loop is faster than
 * strlen and memcpy. */
static inline void add_string_token(struct xml_fragment *fragment, const char *name)
{
    char *token = begin_token(fragment);
    size_t size = 0;
    do
        token[size] = name[size];
    while (name[size++]);
    fragment->token_bytes.len += size;
}

static void record_start_tag(void *context, const char *tag, const char **attributes)
{
    struct xml_fragment *fragment = context;
    add_event(fragment, XML_EVENT_START_TAG, 0);
    add_string_token(fragment, tag);
    for (; *attributes; attributes++)
        add_string_token(fragment, *attributes);
    *LIST_ADD(fragment->tokens) = nullptr;
}

static void record_end_tag(void *context, const char *tag)
{
    add_event(context, XML_EVENT_END_TAG, 0);
    add_string_token(context, tag);
}

static void record_text(void *context, const char *text, int length)
{
    struct xml_fragment *fragment = context;
    add_event(fragment, XML_EVENT_TEXT, length);
    memcpy(begin_token(fragment), text, (size_t)length);
    fragment->token_bytes.len += (size_t)length;
}

bool xml_fragment_record_events(struct xml_fragment *fragment, struct str xml)
{
    /* A DOCTYPE within the wrapper element is a syntax error, so it needs no callback. */
    static const struct xml_callbacks callbacks = {record_start_tag, record_end_tag, record_text,
                                                   nullptr};
    fragment->events.count = fragment->tokens.count = fragment->token_bytes.len = 0;
    /* No token is longer than its markup, and only the name of an empty element is stored twice. */
    buf_reserve(&fragment->token_bytes, 2 * (xml.len + sizeof "<_></_>"));
    XML_Parser parser = xml_parser_new("UTF-8", &callbacks, fragment);
    bool ok = XML_Parse(parser, "<_>", sizeof "<_>" - 1, false) == XML_STATUS_OK &&
              XML_Parse(parser, xml.ptr, (int)xml.len, false) == XML_STATUS_OK &&
              XML_Parse(parser, "</_>", sizeof "</_>" - 1, true) == XML_STATUS_OK;
    XML_ParserFree(parser);
    return ok;
}

void xml_fragment_replay_events(const struct xml_fragment *fragment,
                                const struct xml_callbacks *callbacks, void *context)
{
    /* The first and last events are the wrapper's tags. */
    for (size_t i = 1; i + 1 < fragment->events.count; i++) {
        const struct xml_event *event = &fragment->events.items[i];
        const char **tokens = fragment->tokens.items + event->token_index;
        if (event->kind == XML_EVENT_START_TAG)
            callbacks->start_tag(context, tokens[0], tokens + 1);
        else if (event->kind == XML_EVENT_END_TAG)
            callbacks->end_tag(context, tokens[0]);
        else
            callbacks->text(context, tokens[0], event->text_length);
    }
}

void xml_fragment_free(struct xml_fragment *fragment)
{
    free(fragment->events.items);
    free((void *)fragment->tokens.items);
    buf_free(&fragment->token_bytes);
}
