#include "xlsx/package.h"

#include <stdlib.h>

#include "base/pipeline.h"
#include "input/limits.h"
#include "input/xml/xml_fragment.h"
#include "xlsx/part_reader.h"

enum {
    CHUNK_SIZE = 1 << 16,
    PARSER_THREADS_MAX = 4 /* beyond this, the ordered stage is the bottleneck */
};

bool package_report_corruption(const struct xlsx_package *package, const char *description,
                               struct error *error)
{
    return error_set(error, STATUS_REFUSED,
                     "%s is a damaged workbook (%s). Fetch it again, or open it in your "
                     "spreadsheet program and save a new copy.",
                     package->name, description);
}

bool package_report_expansion_limit(const struct xlsx_package *package, struct error *error)
{
    return blob_report_expansion_limit(package->name, "save the sheet as CSV", error);
}

static bool report_zip_error(const struct xlsx_package *package, zip_error_t *cause,
                             struct error *error)
{
    int code = zip_error_code_zip(cause);
    if (code == ZIP_ER_MEMORY)
        mem_handle_exhaustion();
    if (code == ZIP_ER_READ || code == ZIP_ER_OPEN)
        return error_set(error, STATUS_FAILED, "cannot read %s: %s", package->name,
                         zip_error_strerror(cause));
    return package_report_corruption(package, zip_error_strerror(cause), error);
}

/* Appends the canonical form of the part name `name` to `out`. Part names are case-insensitive URI
 * paths, and some producers write backslashes or a leading slash. */
static void normalize_part_name(struct buf *out, const char *name)
{
    size_t segment_start = 0;
    for (;; name++) {
        char character = *name;
        if (character == '%' && strspn(name + 1, "0123456789ABCDEFabcdef") >= 2) {
            character = (char)strtol((char[]){name[1], name[2], 0}, nullptr, 16);
            name += 2;
        }
        if (!character)
            return;
        if (character != '/' && character != '\\') {
            buf_add_char(out, ascii_lower(character));
            continue;
        }
        struct str segment = str_slice(buf_get_str(out), segment_start, out->len);
        if (str_equal(segment, STR("..")))
            for (out->len = segment_start ? segment_start - 1 : 0;
                 out->len && out->ptr[out->len - 1] != '/';)
                out->len--;
        else if (!segment.len || str_equal(segment, STR(".")))
            out->len = segment_start;
        else
            buf_add_char(out, '/');
        segment_start = out->len;
    }
}

static void index_parts(struct xlsx_package *package)
{
    struct buf key = {};
    zip_int64_t entry_count = zip_get_num_entries(package->zip, 0);
    for (zip_int64_t i = 0; i < entry_count; i++) {
        key.len = 0;
        normalize_part_name(&key,
                            str_from_cstr(zip_get_name(package->zip, (zip_uint64_t)i, 0)).ptr);
        if (dict_add_key(&package->part_names, buf_get_str(&key)) == package->entries.count)
            *LIST_ADD(package->entries) = i;
    }
    buf_free(&key);
}

bool package_open(struct xlsx_package *package, const struct blob *file, const char *name,
                  struct error *error)
{
    *package = (struct xlsx_package){.name = name, .limit = blob_get_expansion_limit(file)};
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *bytes = file->path
                              ? zip_source_file_create(file->path, 0, -1, &cause)
                              : zip_source_buffer_create(file->bytes.ptr, file->size, 0, &cause);
    package->zip = bytes ? zip_open_from_source(bytes, ZIP_RDONLY, &cause) : nullptr;
    if (package->zip) {
        index_parts(package);
    } else {
        report_zip_error(package, &cause, error);
        zip_source_free(bytes);
    }
    zip_error_fini(&cause);
    return package->zip;
}

void package_close(struct xlsx_package *package)
{
    if (package->zip)
        zip_discard(package->zip);
    dict_free(&package->part_names);
    free(package->entries.items);
    *package = (struct xlsx_package){};
}

static zip_int64_t find_part(const struct xlsx_package *package, const char *part)
{
    struct buf key = {};
    normalize_part_name(&key, part);
    size_t index = dict_find_key(&package->part_names, buf_get_str(&key));
    buf_free(&key);
    return index == DICT_ABSENT ? -1 : package->entries.items[index];
}

bool package_has_part(const struct xlsx_package *package, const char *part)
{
    return find_part(package, part) >= 0;
}

const char *xml_strip_namespace(const char *name)
{
    for (const char *cursor = name; *cursor; cursor++)
        if (*cursor == ':')
            return cursor + 1;
    return name;
}

const char *xml_get_attribute(const char **attributes, const char *name)
{
    for (; attributes[0]; attributes += 2)
        if (xml_equals(xml_strip_namespace(attributes[0]), name))
            return attributes[1];
    return "";
}

bool xml_attribute_is_true(const char **attributes, const char *name)
{
    const char *value = xml_get_attribute(attributes, name);
    return xml_equals(value, "1") || xml_equals(value, "true");
}

struct xml_parse_state {
    struct xlsx_package *package;
    struct xml_handler *handler;
    XML_Parser parser;
    struct error *error;
    size_t depth;
    size_t skipped_depth;   /* of the element that is being skipped, or 0 */
    size_t bytes_since_tag; /* accurate to within CHUNK_SIZE */
    bool ok;

    bool is_utf8;
    XML_Index parsed_size;      /* of the bytes passed to `parser` */
    XML_Index last_element_end; /* offset after the last end tag that `parser` has read */
};

/* Returns false if parsing in `state` has failed or finished. Expat may invoke callbacks after
 * XML_StopParser. */
static bool is_parser_running(const struct xml_parse_state *state)
{
    return state->ok && !state->handler->done;
}

static void record_callback_result(struct xml_parse_state *state, bool ok)
{
    state->ok = ok;
    state->bytes_since_tag = 0;
    if (!is_parser_running(state))
        XML_StopParser(state->parser, XML_FALSE);
}

/* Returns true if the element `tag` must be skipped. An mc:Choice requires an extension that this
 * reader lacks, so its mc:Fallback applies instead (ECMA-376 part 3). An extLst holds only
 * extensions. */
static bool is_extension(const char *tag)
{
    return xml_equals(tag, "Choice") || xml_equals(tag, "extLst");
}

static void forward_start_tag(void *context, const char *tag, const char **attributes)
{
    struct xml_parse_state *state = context;
    struct xml_handler *handler = state->handler;
    if (!is_parser_running(state))
        return;
    tag = xml_strip_namespace(tag);
    state->depth++;
    if (!state->skipped_depth && is_extension(tag))
        state->skipped_depth = state->depth;
    record_callback_result(
        state,
        state->depth > INPUT_XML_DEPTH
            ? package_report_corruption(state->package, "it is nested too deeply", state->error)
            : state->skipped_depth ||
                  handler->start(handler->context, tag, attributes, state->error));
}

static void forward_end_tag(void *context, const char *tag)
{
    struct xml_parse_state *state = context;
    struct xml_handler *handler = state->handler;
    bool is_skipped = state->skipped_depth;
    if (state->skipped_depth == state->depth--)
        state->skipped_depth = 0;
    if (is_parser_running(state) && handler->end && !is_skipped)
        record_callback_result(
            state, handler->end(handler->context, xml_strip_namespace(tag), state->error));
}

static bool report_long_text(const struct xml_parse_state *state)
{
    return error_set(state->error, STATUS_REFUSED,
                     "%s has a cell that is longer than the limit of %d MiB. Check that it is the "
                     "right file.",
                     state->package->name, INPUT_RECORD_MIB);
}

static void handle_text(void *context, const char *text, int len)
{
    struct xml_parse_state *state = context;
    struct buf *out = state->handler->text;
    if (!out || !is_parser_running(state))
        return;
    buf_add_bytes(out, text, (size_t)len);
    if (out->len > INPUT_RECORD_BYTES)
        record_callback_result(state, report_long_text(state));
}

/* Rejects any DOCTYPE, which prevents entity expansion and external entity loading. */
static void handle_doctype(void *context, const char *, const char *, const char *, int)
{
    struct xml_parse_state *state = context;
    record_callback_result(
        state, package_report_corruption(state->package, "it has a DOCTYPE", state->error));
}

static bool report_xml_error(const struct xml_parse_state *state)
{
    enum XML_Error code = XML_GetErrorCode(state->parser);
    if (code == XML_ERROR_NO_MEMORY)
        mem_handle_exhaustion();
    return package_report_corruption(state->package, XML_ErrorString(code), state->error);
}

static void handle_parsed_end_tag(void *context, const char *tag)
{
    struct xml_parse_state *state = context;
    state->last_element_end =
        XML_GetCurrentByteIndex(state->parser) + XML_GetCurrentByteCount(state->parser);
    forward_end_tag(state, tag);
}

static void handle_declaration(void *context, const char *, const char *encoding, int)
{
    struct xml_parse_state *state = context;
    state->is_utf8 &= !encoding || str_equal_caseless(str_from_cstr(encoding), STR("utf-8"));
}

/* A part that is decompressed in chunks, each ending after a `repeated_tag` element if possible.
 *
 * Each chunk is tokenized as a fragment on any thread. If the fragment is well-formed and the
 * document parser has stopped exactly after an end tag, the fragment's events are replayed. Every
 * other chunk, such as the first and the last, is passed to the document parser. */
struct part_stream {
    struct xml_parse_state *state;
    const char *repeated_tag;
    struct part_reader *reader;
    bool ended;
    struct buf remainder; /* the decompressed bytes after the last chunk */
    struct part_chunk {
        struct buf bytes;
        bool has_read_error;
        bool is_last;
        bool is_fragment;
        struct xml_fragment fragment;
    } chunks[PIPELINE_SLOTS_MAX];
};

/* Returns the offset after the last "/TAG>" or ":TAG>" in `xml`, where TAG is `tag`, or 0. */
static size_t find_last_end_tag(struct str xml, struct str tag)
{
    for (const char *bracket; (bracket = memrchr(xml.ptr, '>', xml.len));) {
        xml.len = (size_t)(bracket - xml.ptr);
        struct str prefix = str_slice(xml, 0, xml.len - min_size(xml.len, tag.len));
        if (str_ends_with(xml, tag) &&
            (str_ends_with(prefix, STR("/")) || str_ends_with(prefix, STR(":"))))
            return xml.len + 1;
    }
    return 0;
}

/* Decompresses the next chunk into `slot`. The stream ends only when a read returns 0 or fails,
 * because only that last read checks the CRC. */
static bool decompress_chunk(void *context, size_t, size_t slot, bool *has_item, struct error *)
{
    struct part_stream *stream = context;
    struct part_chunk *chunk = &stream->chunks[slot];
    *has_item = !stream->ended;
    if (stream->ended)
        return true;
    chunk->bytes.len = 0;
    buf_add_str(&chunk->bytes, buf_get_str(&stream->remainder));
    zip_int64_t len =
        part_reader_read_bytes(stream->reader, buf_reserve(&chunk->bytes, CHUNK_SIZE), CHUNK_SIZE);
    chunk->has_read_error = len < 0;
    chunk->is_last = stream->ended = len <= 0;
    chunk->bytes.len += chunk->is_last ? 0 : (size_t)len;
    struct str bytes = buf_get_str(&chunk->bytes);
    size_t end = stream->repeated_tag && !chunk->is_last
                     ? find_last_end_tag(bytes, str_from_cstr(stream->repeated_tag))
                     : 0;
    chunk->is_fragment = end > 0;
    chunk->bytes.len = end ? end : bytes.len;
    stream->remainder.len = 0;
    buf_add_str(&stream->remainder, str_slice(bytes, chunk->bytes.len, bytes.len));
    return true;
}

static bool tokenize_chunk(void *context, size_t, size_t slot, struct error *)
{
    struct part_chunk *chunk = &((struct part_stream *)context)->chunks[slot];
    chunk->is_fragment = chunk->is_fragment &&
                         xml_fragment_record_events(&chunk->fragment, buf_get_str(&chunk->bytes));
    return true;
}

static void emit_chunk_events(struct xml_parse_state *state, const struct part_chunk *chunk)
{
    static const struct xml_callbacks callbacks = {forward_start_tag, forward_end_tag, handle_text,
                                                   handle_doctype};
    /* In UTF-16, a document starts with a byte-order mark or has NUL in its first character. */
    if (!state->parsed_size && chunk->bytes.len > 1)
        state->is_utf8 =
            chunk->bytes.ptr[0] && chunk->bytes.ptr[1] && (unsigned char)chunk->bytes.ptr[0] < 0xFE;
    if (chunk->is_fragment && state->is_utf8 && state->depth &&
        state->last_element_end == state->parsed_size) {
        xml_fragment_replay_events(&chunk->fragment, &callbacks, state);
        return;
    }
    state->parsed_size += (XML_Index)chunk->bytes.len;
    if (XML_Parse(state->parser, chunk->bytes.ptr, (int)chunk->bytes.len, chunk->is_last) !=
            XML_STATUS_OK &&
        is_parser_running(state))
        state->ok = report_xml_error(state);
}

/* Handles the chunk in `slot`. Returns false on failure, and also once the handler sets `done`. */
static bool parse_chunk(void *context, size_t slot, struct error *)
{
    const struct part_stream *stream = context;
    const struct part_chunk *chunk = &stream->chunks[slot];
    struct xml_parse_state *state = stream->state;
    struct xlsx_package *package = state->package;
    if (chunk->has_read_error)
        state->ok = report_zip_error(package, part_reader_get_error(stream->reader), state->error);
    else if ((package->decompressed_size += chunk->bytes.len) > package->limit)
        state->ok = package_report_expansion_limit(package, state->error);
    else if ((state->bytes_since_tag += chunk->bytes.len) > INPUT_RECORD_BYTES)
        state->ok = report_long_text(state);
    else
        emit_chunk_events(state, chunk);
    return is_parser_running(state);
}

static bool parse_zip_entry(struct xml_parse_state *state, struct part_reader *reader)
{
    struct part_stream stream = {state, state->handler->repeated_tag, .reader = reader};
    struct error unused;
    pipeline_run(&(struct pipeline){.context = &stream,
                                    .thread_count = pipeline_limit_threads(PARSER_THREADS_MAX),
                                    .fetch_next = decompress_chunk,
                                    .process = tokenize_chunk,
                                    .ordered_stages = {parse_chunk}},
                 &unused);
    for (size_t i = 0; i < PIPELINE_SLOTS_MAX; i++) {
        buf_free(&stream.chunks[i].bytes);
        xml_fragment_free(&stream.chunks[i].fragment);
    }
    buf_free(&stream.remainder);
    return state->ok;
}

bool package_parse_part(struct xlsx_package *package, const char *part, struct xml_handler *handler,
                        struct error *error)
{
    zip_int64_t index = find_part(package, part);
    if (index < 0)
        return package_report_corruption(package, "a part is missing", error);
    struct part_reader *reader = part_reader_open(package->zip, (zip_uint64_t)index);
    if (!reader)
        return report_zip_error(package, zip_get_error(package->zip), error);
    static const struct xml_callbacks callbacks = {forward_start_tag, handle_parsed_end_tag,
                                                   handle_text, handle_doctype};
    struct xml_parse_state state = {package, handler, .error = error, .ok = true};
    state.parser = xml_parser_new(nullptr, &callbacks, &state);
    XML_SetXmlDeclHandler(state.parser, handle_declaration);
    bool ok = parse_zip_entry(&state, reader);
    XML_ParserFree(state.parser);
    part_reader_close(reader);
    return ok;
}
