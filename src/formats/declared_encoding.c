#include "formats/declared_encoding.h"

#include <stdlib.h>
#include <strings.h>

#include "formats/format.h"
#include "input/decode.h"
#include "input/source_text.h"

enum {
    DECLARATION_BYTES = 8192
};

/* Returns a copy of the encoding name after `key` in `prolog`, or null. The caller frees the
 * result. */
static char *parse_encoding_name(const char *prolog, const char *key)
{
    const char *start = strcasestr(prolog, key);
    if (!start)
        return nullptr;
    start += strlen(key);
    start += strspn(start, " =\"'");
    size_t length = 0;
    while (ascii_is_alphanumeric(start[length]) || start[length] == '-' || start[length] == '_')
        length++;
    /* OFX 1 names a Windows code page by its number, and may omit "ISO-". */
    const char *prefix = !ascii_is_digit(*start)          ? ""
                         : strncmp(start, "8859", 4) == 0 ? "iso-"
                                                          : "windows-";
    return length ? mem_format_text("%s%.*s", prefix, (int)length, start) : nullptr;
}

/* Returns a copy of the encoding name in `prolog`, or null. The caller frees the result. */
static char *find_declared_encoding(char *prolog)
{
    const char *meta = strcasestr(prolog, "<meta");
    char *name = meta ? parse_encoding_name(meta, "charset") : nullptr;
    /* In HTML, these labels mean Windows-1252 (WHATWG Encoding Standard, 4.2). */
    if (name && (strcasecmp(name, "iso-8859-1") == 0 || strcasecmp(name, "latin1") == 0)) {
        free(name);
        return mem_strdup("windows-1252");
    }
    if (name)
        return name;
    char *declaration = strstr(prolog, "<?xml");
    if (!declaration)
        return strstr(prolog, "OFXHEADER:") ? parse_encoding_name(prolog, "CHARSET:") : nullptr;
    declaration[strcspn(declaration, ">")] = '\0';
    return parse_encoding_name(declaration, "encoding");
}

/* Sets `*encoding` to the encoding name in the XML declaration, HTML meta element or OFX 1 header
 * of `file`, or to null if the name is absent, unsupported, ASCII or UTF. The caller frees
 * `*encoding`. */
static bool read_declared_encoding(const struct blob *file, char **encoding, struct error *error)
{
    struct buf prolog = {};
    bool ok = blob_read_chunk(file, 0, DECLARATION_BYTES, &prolog, error);
    char *text = buf_detach(&prolog);
    char *name = find_declared_encoding(text);
    free(text);
    if (name && (!ok || strcasestr(name, "utf") || strcasestr(name, "ascii") ||
                 strcasestr(name, "unicode") || !decode_is_supported_encoding(name))) {
        free(name);
        name = nullptr;
    }
    for (char *c = name; c && *c; c++)
        *c = ascii_lower(*c);
    *encoding = name;
    return ok;
}

bool declared_encoding_decode_text(struct source *source, const struct source_request *request,
                                   struct blob *file, struct error *error)
{
    char *encoding;
    bool ok = read_declared_encoding(file, &encoding, error);
    struct source_request declared_request = *request;
    if (encoding)
        declared_request.encoding = encoding;
    ok = ok && source_text_decode(source, &declared_request, file, error);
    free(encoding);
    return ok;
}

bool declared_encoding_inspect_text(struct source_properties *properties, const struct blob *file,
                                    const char *name, struct error *error)
{
    char *encoding;
    bool ok = read_declared_encoding(file, &encoding, error) &&
              (encoding || source_inspect_delimited_text(properties, file, name, error));
    free(encoding);
    return ok;
}
