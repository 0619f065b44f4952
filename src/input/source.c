#include "input/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/file.h"
#include "input/byte_order_mark.h"
#include "input/decode.h"
#include "input/header.h"
#include "input/source_text.h"

enum {
    DOS_END_OF_FILE = 0x1A
};

/* Returns the cache path for `tag`, or null if `request` has no cache prefix. The file name uses
 * the hash of `tag`, because `tag` may contain any characters. */
static char *make_cache_path(const struct source_request *request, const char *tag)
{
    return request->cache_prefix ? mem_format_text("%s.%016" PRIx64, request->cache_prefix,
                                                   str_hash(str_from_cstr(tag)))
                                 : nullptr;
}

bool source_text_open_cached(const struct source_request *request, const char *tag,
                             struct blob *copy, bool *found, struct error *error)
{
    char *path = make_cache_path(request, tag);
    *found = path && request->known_encoding && file_exists(path);
    bool ok = !*found || blob_open(copy, path, STR(""), error);
    free(path);
    return ok;
}

bool source_text_create(const struct source_request *request, const char *tag, struct blob *copy,
                        struct error *error)
{
    char *path = make_cache_path(request, tag);
    bool ok = blob_create(copy, path, error);
    free(path);
    return ok;
}

void source_text_attach_blob(struct source *source, struct blob *text)
{
    source->text_path = text->path ? arena_strdup(&source->arena, text->path) : nullptr;
    source->text = text->bytes;
    source->decoded = text->owned;
    text->owned = (struct buf){};
    source->identity = text->identity;
    source->first = (struct record_position){0, 1};
    source->size = text->size;
}

bool source_text_convert(const struct source_request *request, const char *tag,
                         decompress_function *decompress, struct blob *file, struct error *error)
{
    struct blob copy = BLOB_EMPTY;
    bool found;
    bool ok = source_text_open_cached(request, tag, &copy, &found, error);
    if (ok && !found)
        ok = source_text_create(request, tag, &copy, error) &&
             (decompress ? decompress(file, &copy, request->name, error)
                         : decode_text(file, tag, &copy, request->name, error)) &&
             blob_finish(&copy, error);
    blob_close(file);
    *file = copy;
    return ok;
}

static bool is_utf8(const char *encoding)
{
    return !encoding || strcasecmp(encoding, "utf-8") == 0 || strcasecmp(encoding, "utf8") == 0;
}

static bool find_encoding(struct source *source, const struct source_request *request,
                          const struct blob *file, const char *bom_encoding, struct error *error)
{
    const char *known_encoding = bom_encoding ? bom_encoding : request->known_encoding;
    const char *encoding = known_encoding ? known_encoding : request->encoding;
    bool utf8 = is_utf8(encoding);
    if (!utf8 && !known_encoding && !decode_is_utf8(file, encoding, &utf8, error))
        return false;
    source->encoding = utf8 ? "utf-8" : arena_strdup(&source->arena, encoding);
    return true;
}

/* Sets `source->first` and `source->size` to exclude a byte-order mark and a DOS end-of-file marker
 * in `text`. */
static bool find_text_bounds(struct source *source, const struct blob *text, struct error *error)
{
    char bytes[3] = {};
    size_t len = text->size < sizeof bytes ? (size_t)text->size : sizeof bytes;
    if (!blob_read(text, 0, bytes, len, error))
        return false;
    if (str_equal((struct str){bytes, len}, STR("\xEF\xBB\xBF")))
        source->first.offset = len;
    if (!blob_read(text, text->size - len, bytes + sizeof bytes - len, len, error))
        return false;
    bool has_eof_marker = len > 1 && bytes[2] == DOS_END_OF_FILE;
    source->size -= has_eof_marker;
    source->ends_with_line_end =
        bytes[2 - has_eof_marker] == '\n' || bytes[2 - has_eof_marker] == '\r';
    return true;
}

static bool report_empty_file(const struct source *source, struct error *error)
{
    return error_set(error, STATUS_REFUSED,
                     "%s is empty. Check that the export finished, and fetch it again.",
                     source->name);
}

bool source_text_decode(struct source *source, const struct source_request *request,
                        struct blob *file, struct error *error)
{
    const char *bom_encoding;
    return byte_order_mark_read_encoding(file, &bom_encoding, error) &&
           find_encoding(source, request, file, bom_encoding, error) &&
           (is_utf8(source->encoding) ||
            source_text_convert(request, source->encoding, nullptr, file, error));
}

bool source_open_delimited_text(struct source *source, const struct source_request *request,
                                struct blob *file, struct error *error)
{
    source->quoting = request->quoting;
    if (!source_text_decode(source, request, file, error))
        return false;
    source_text_attach_blob(source, file);
    size_t matched;
    return find_text_bounds(source, file, error) &&
           (source->first.offset < source->size || report_empty_file(source, error)) &&
           header_find(source, request, 0, &matched, error);
}

void source_close(struct source *source)
{
    buf_free(&source->decoded);
    buf_free(&source->original_decoded);
    arena_free(&source->arena);
    *source = (struct source){};
}
