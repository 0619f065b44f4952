#include "formats/json/json_table.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/pipeline.h"
#include "formats/json/json_framer.h"
#include "formats/json/json_row.h"
#include "input/limits.h"
#include "input/sheet_text.h"

enum {
    /* The maximum size of the cell with an invalid row's text. */
    INVALID_TEXT_BYTES = 1 << 20,
    /* Output size at which a worker stops. The ordered stage transcodes the remaining frames. */
    WORKER_OUTPUT_BYTES = 4 << 20,
    TRAILER_HEADER_LINE = 1,
    TRAILER_LINE_END = 2,
    TRAILER_DOCUMENT = 4
};

/* The last bytes of a table, preceded by a stored_key and the key text for each key. */
struct stored_trailer {
    uint64_t offset;
    uint64_t flags;
};

struct stored_key {
    uint32_t length;
    uint32_t has_value;
};

struct block_slot {
    alignas(128) struct json_block block;
    struct json_row_parser parser;
    size_t frame_index; /* of the first frame of `block` that is not in `output` */
    struct buf output;
};

/* A worker transcodes a block up to the first key without a column. Only the ordered stage adds
 * columns, so the column order is independent of thread scheduling. */
struct json_transcoder {
    struct json_framer framer;
    struct blob *table;
    pthread_mutex_t keys_mutex; /* guards writes to `keys`, and reads by workers */
    struct dict keys;
    uint64_t row_count;
    bool starts_with_document;
    bool ends_with_line_end;
    struct block_slot slots[PIPELINE_SLOTS_MAX];
};

static bool read_block(void *context, size_t, size_t slot_index, bool *has_block,
                       struct error *error)
{
    struct json_transcoder *transcoder = context;
    struct block_slot *slot = &transcoder->slots[slot_index];
    slot->frame_index = slot->output.len = 0;
    bool ok = json_framer_read_block(&transcoder->framer, &slot->block, error);
    *has_block = slot->block.frames.count;
    return ok;
}

static void copy_new_keys(struct json_transcoder *transcoder, struct json_row_parser *parser)
{
    pthread_mutex_lock(&transcoder->keys_mutex);
    while (parser->columns.count < transcoder->keys.keys.count)
        json_row_add_key(parser, transcoder->keys.keys.items[parser->columns.count]);
    pthread_mutex_unlock(&transcoder->keys_mutex);
}

static struct str get_frame_text(const struct json_block *block, size_t index)
{
    const struct json_frame *frame = &block->frames.items[index];
    return str_strip(str_slice(buf_get_str(&block->bytes), frame->start, frame->end));
}

/* Appends a RECORD_INVALID_JSON to `slot->output` with two cells: `text` joined into one line, and
 * `slot->parser.problem`. */
static void append_invalid_row(struct block_slot *slot, struct str text)
{
    text.len = text.len < INVALID_TEXT_BYTES ? text.len : INVALID_TEXT_BYTES;
    sheet_text_add_kind(&slot->output, RECORD_INVALID_JSON);
    for (size_t start = 0, end = 0; start < text.len; start = ++end) {
        while (end < text.len && text.ptr[end] != '\n' && text.ptr[end] != '\r')
            end++;
        buf_add_cstr(&slot->output, start ? " " : "");
        sheet_text_escape(&slot->output, str_strip(str_slice(text, start, end)));
    }
    buf_add_char(&slot->output, SHEET_TEXT_DELIMITER);
    sheet_text_escape(&slot->output, buf_get_str(&slot->parser.problem));
}

/* Transcodes the frames from `slot->frame_index` into `slot->output`. Stops at a row with new keys,
 * or when the output reaches WORKER_OUTPUT_BYTES. */
static void transcode_frames(struct block_slot *slot)
{
    for (; slot->frame_index < slot->block.frames.count && slot->output.len < WORKER_OUTPUT_BYTES;
         slot->frame_index++) {
        struct str text = get_frame_text(&slot->block, slot->frame_index);
        enum json_row_result result = json_row_parse(&slot->parser, text);
        if (result == JSON_ROW_NEW_KEYS)
            return;
        if (result == JSON_ROW_VALID)
            json_row_append_cells(&slot->parser, &slot->output);
        else if (text.len)
            append_invalid_row(slot, text);
        source_lines_end_record(&slot->output, slot->block.frames.items[slot->frame_index].span);
    }
}

static bool transcode_block(void *context, size_t, size_t slot_index, struct error *)
{
    struct json_transcoder *transcoder = context;
    copy_new_keys(transcoder, &transcoder->slots[slot_index].parser);
    transcode_frames(&transcoder->slots[slot_index]);
    return true;
}

static bool add_columns(struct json_transcoder *transcoder, struct json_row_parser *parser,
                        struct error *error)
{
    pthread_mutex_lock(&transcoder->keys_mutex);
    LIST_EACH(key, parser->new_keys.keys)
        dict_add_key(&transcoder->keys, *key);
    pthread_mutex_unlock(&transcoder->keys_mutex);
    copy_new_keys(transcoder, parser);
    /* One column is reserved for the line span cell of source_lines.h. */
    return transcoder->keys.keys.count < INPUT_COLUMNS ||
           error_set(error, STATUS_REFUSED,
                     "%s has more distinct keys than the limit of %d. If its keys are data, such "
                     "as ids, ask for an export with one object for each row.",
                     transcoder->framer.name, INPUT_COLUMNS - 1);
}

static bool flush_output(struct json_transcoder *transcoder, struct buf *output,
                         struct error *error)
{
    bool ok = blob_write(transcoder->table, buf_get_str(output), error);
    output->len = 0;
    return ok && (transcoder->table->size <= blob_get_expansion_limit(transcoder->framer.text) ||
                  blob_report_expansion_limit(transcoder->framer.name, "ask for it as CSV", error));
}

/* Returns true if the object `text` spans several lines, or if its transcoded cells `output`
 * contain an array of objects. */
static bool is_single_json_document(struct str text, struct str output)
{
    return memchr(text.ptr, '\n', text.len) || memmem(output.ptr, output.len, "[{", 2);
}

static bool write_block(void *context, size_t slot_index, struct error *error)
{
    struct json_transcoder *transcoder = context;
    struct block_slot *slot = &transcoder->slots[slot_index];
    const struct json_block *block = &slot->block;
    while (slot->frame_index < block->frames.count) {
        if (!add_columns(transcoder, &slot->parser, error) ||
            (slot->output.len >= WORKER_OUTPUT_BYTES &&
             !flush_output(transcoder, &slot->output, error)))
            return false;
        transcode_frames(slot);
    }
    if (!transcoder->row_count)
        transcoder->starts_with_document =
            is_single_json_document(get_frame_text(block, 0), buf_get_str(&slot->output));
    for (size_t i = 0; i < block->frames.count && transcoder->row_count < 2; i++)
        transcoder->row_count += get_frame_text(block, i).len > 0;
    transcoder->ends_with_line_end =
        transcoder->framer.layout != JSON_LAYOUT_LINES ||
        block->bytes.ptr[block->frames.items[block->frames.count - 1].end - 1] ==
            transcoder->framer.line_terminator;
    return flush_output(transcoder, &slot->output, error);
}

static bool has_column_value(const struct json_transcoder *transcoder, size_t column)
{
    for (size_t i = 0; i < PIPELINE_SLOTS_MAX; i++) {
        const struct json_row_parser *parser = &transcoder->slots[i].parser;
        if (column < parser->columns.count && parser->columns.items[column].has_value)
            return true;
    }
    return false;
}

static void append_trailer(const struct json_transcoder *transcoder, struct buf *out)
{
    for (size_t i = 0; i < transcoder->keys.keys.count; i++) {
        struct str key = transcoder->keys.keys.items[i];
        struct stored_key stored = {(uint32_t)key.len, has_column_value(transcoder, i)};
        buf_add_str(out, STR_BYTES(stored));
        buf_add_str(out, key);
    }
    struct stored_trailer trailer = {transcoder->table->size, 0};
    if (transcoder->framer.leading_span.line_count)
        trailer.flags |= TRAILER_HEADER_LINE;
    if (transcoder->ends_with_line_end)
        trailer.flags |= TRAILER_LINE_END;
    if (transcoder->framer.layout != JSON_LAYOUT_ARRAY && transcoder->row_count == 1 &&
        transcoder->starts_with_document)
        trailer.flags |= TRAILER_DOCUMENT;
    buf_add_str(out, STR_BYTES(trailer));
}

static bool write_records(struct json_transcoder *transcoder, struct error *error)
{
    struct buf output = {};
    if (transcoder->framer.leading_span.line_count)
        source_lines_end_record(&output, transcoder->framer.leading_span);
    bool ok = flush_output(transcoder, &output, error) &&
              pipeline_run(&(struct pipeline){.context = transcoder,
                                              .thread_count = pipeline_count_cpus(),
                                              .fetch_next = read_block,
                                              .process = transcode_block,
                                              .ordered_stages = {write_block}},
                           error);
    append_trailer(transcoder, &output);
    ok = ok && flush_output(transcoder, &output, error);
    buf_free(&output);
    return ok;
}

bool json_table_write(const struct blob *text, const char *name, struct blob *table,
                      struct error *error)
{
    struct json_transcoder transcoder = {
        .table = table, .keys_mutex = PTHREAD_MUTEX_INITIALIZER, .ends_with_line_end = true};
    bool ok = json_framer_open(&transcoder.framer, text, name, error) &&
              write_records(&transcoder, error);
    json_framer_close(&transcoder.framer);
    for (size_t i = 0; i < PIPELINE_SLOTS_MAX; i++) {
        struct block_slot *slot = &transcoder.slots[i];
        buf_free(&slot->block.bytes);
        free(slot->block.frames.items);
        json_row_parser_free(&slot->parser);
        buf_free(&slot->output);
    }
    dict_free(&transcoder.keys);
    return ok;
}

/* Adds the keys in `bytes` to `trailer`. Returns false if `bytes` is corrupt. */
static bool parse_keys(struct str bytes, struct json_trailer *trailer, struct arena *arena)
{
    for (struct stored_key key; bytes.len >= sizeof key;) {
        memcpy(&key, bytes.ptr, sizeof key);
        size_t end = sizeof key + key.length;
        if (end > bytes.len)
            return false;
        *ARENA_LIST_ADD(arena, trailer->keys) = (struct json_key){
            arena_copy_str(arena, str_slice(bytes, sizeof key, end)), key.has_value};
        bytes = str_slice(bytes, end, bytes.len);
    }
    return !bytes.len;
}

bool json_table_read_trailer(const struct blob *table, struct json_trailer *trailer,
                             struct arena *arena, struct error *error)
{
    struct stored_trailer stored = {UINT64_MAX, 0};
    uint64_t end = table->size < sizeof stored ? 0 : table->size - sizeof stored;
    if (table->size >= sizeof stored && !blob_read(table, end, &stored, sizeof stored, error))
        return false;
    *trailer = (struct json_trailer){.offset = stored.offset,
                                     .has_header_line = stored.flags & TRAILER_HEADER_LINE,
                                     .ends_with_line_end = stored.flags & TRAILER_LINE_END,
                                     .is_document = stored.flags & TRAILER_DOCUMENT};
    struct buf keys = {};
    bool ok = stored.offset > end ||
              blob_read_chunk(table, stored.offset, end - stored.offset, &keys, error);
    if (ok && (stored.offset > end || !parse_keys(buf_get_str(&keys), trailer, arena)))
        ok = error_set(error, STATUS_FAILED,
                       "%s, a working copy of a JSON file, is damaged. Delete it.", table->path);
    buf_free(&keys);
    return ok;
}
