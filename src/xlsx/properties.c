#include "xlsx/properties.h"

struct property_reader {
    struct xml_handler handler;
    const char *tag;
    struct buf value;
};

static bool start_property_element(void *context, const char *tag, const char **, struct error *)
{
    struct property_reader *reader = context;
    reader->handler.text = xml_equals(tag, reader->tag) ? &reader->value : nullptr;
    return true;
}

static bool end_property_element(void *context, const char *, struct error *)
{
    ((struct property_reader *)context)->handler.text = nullptr;
    return true;
}

const char *package_read_property(struct xlsx_package *package, const char *part, const char *tag,
                                  struct arena *arena)
{
    struct error ignored;
    struct property_reader reader = {.handler = {.context = &reader,
                                                 .start = start_property_element,
                                                 .end = end_property_element},
                                     .tag = tag};
    if (!package_parse_part(package, part, &reader.handler, &ignored))
        reader.value.len = 0;
    return arena_consume_buf(arena, &reader.value);
}
