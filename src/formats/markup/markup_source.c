#include "formats/markup/markup_source.h"

#include "base/file.h"
#include "formats/declared_encoding.h"
#include "formats/markup/table_store.h"
#include "formats/source_lines.h"
#include "input/source_text.h"
#include "xlsx/workbook_source.h"

enum {
    BLOCK_SIZE = 1 << 17,
    /* Part of a cached text's name. Increment the version whenever the output changes. */
    MARKUP_TEXT_VERSION = 1
};

struct markup_reader {
    const struct source_request *request;
    struct blob *original;
    const char *tag; /* the cache tag of `store` */
    struct table_store store;
};

static bool report_non_export_document(const struct markup_reader *reader, struct error *error)
{
    return error_set(error, STATUS_REFUSED,
                     "%s is %s. Check that the download succeeded, and fetch the export again.",
                     reader->request->name, reader->store.description);
}

/* Decodes `reader->original`, sets `source->encoding`, and opens `reader->store`. */
static bool open_store(struct markup_reader *reader, markup_parse_function *parse,
                       struct source *source, struct error *error)
{
    const struct source_request *request = reader->request;
    struct blob *blob = &reader->store.blob;
    if (!declared_encoding_decode_text(source, request, reader->original, error))
        return false;
    reader->tag = arena_format_text(&reader->store.arena, "markup %d %s %d", MARKUP_TEXT_VERSION,
                                    source->encoding, request->ignores_format_text);
    struct markup_document document = {reader->original, request->name,
                                       request->ignores_format_text, blob, .error = error};
    bool is_cached;
    return source_text_open_cached(request, reader->tag, blob, &is_cached, error) &&
           (is_cached || (source_text_create(request, reader->tag, blob, error) &&
                          parse(&document) && blob_finish(blob, error))) &&
           table_store_read_directory(&reader->store, error) &&
           (reader->store.tables.count || report_non_export_document(reader, error));
}

bool markup_source_list_tables(markup_parse_function *parse, struct source_properties *properties,
                               const struct blob *file, const char *name, struct error *error)
{
    if (!declared_encoding_inspect_text(properties, file, name, error))
        return false;
    /* The encoding is not yet known, but any single-byte encoding is sufficient to list the
     * tables. */
    const struct source_request request = {.name = name, .encoding = "iso-8859-1"};
    struct blob text;
    struct source source = {};
    struct markup_reader reader = {&request, &text, .store.blob = BLOB_EMPTY};
    bool ok = blob_open(&text, file->path, file->bytes, error) &&
              open_store(&reader, parse, &source, error) &&
              (!reader.store.description || report_non_export_document(&reader, error));
    LIST_EACH(table, reader.store.tables)
        if (ok && !table->is_hidden)
            *LIST_ADD(properties->sheets) = arena_strdup(&properties->arena, table->name);
    table_store_close(&reader.store);
    source_close(&source);
    blob_close(&text);
    return ok;
}

static bool copy_table(void *context, size_t index, uint32_t, struct blob *to, struct error *error)
{
    const struct markup_reader *reader = context;
    return table_store_copy_chunks(&reader->store, index, CHUNK_TEXT, to, error);
}

/* State for appending the line span cell of source_lines.h to each transcoded row. */
struct line_linker {
    struct line_mapper mapper;
    struct str row_offsets; /* unconsumed row offsets, as packed uint64_t values */
    struct buf output;
};

/* Consumes and returns the next row offset of `linker`, or the size of the original text. */
static uint64_t pop_row_offset(struct line_linker *linker)
{
    uint64_t offset = linker->mapper.text->size;
    if (linker->row_offsets.len >= sizeof offset) {
        memcpy(&offset, linker->row_offsets.ptr, sizeof offset);
        linker->row_offsets =
            str_slice(linker->row_offsets, sizeof offset, linker->row_offsets.len);
    }
    return offset;
}

static bool append_block_with_line_spans(struct line_linker *linker, struct str rows,
                                         struct error *error)
{
    for (const char *end; (end = memchr(rows.ptr, '\n', rows.len));) {
        size_t length = (size_t)(end - rows.ptr);
        struct line_span span;
        if (!line_mapper_end_span(&linker->mapper, pop_row_offset(linker), &span, error))
            return false;
        buf_add_str(&linker->output, str_slice(rows, 0, length));
        source_lines_end_record(&linker->output, span);
        rows = str_slice(rows, length + 1, rows.len);
    }
    buf_add_str(&linker->output, rows);
    return true;
}

/* Writes the rows of `source`, which start at `row_offsets` in `original`, to `to`. The lines above
 * the first row become a record without cells. */
static bool write_rows_with_line_spans(const struct source *source, const struct blob *original,
                                       struct str row_offsets, struct blob *to, struct error *error)
{
    struct line_linker linker = {{.text = original}, row_offsets, {}};
    struct line_span span = {};
    struct blob rows;
    struct buf block = {};
    bool ok = blob_open(&rows, source->text_path, source->text, error) &&
              line_mapper_start(&linker.mapper, pop_row_offset(&linker), &span, error);
    if (span.line_count)
        source_lines_end_record(&linker.output, span);
    for (uint64_t offset = 0; ok && offset < source->size; offset += block.len) {
        uint64_t size = source->size - offset < BLOCK_SIZE ? source->size - offset : BLOCK_SIZE;
        ok = blob_read_chunk(&rows, offset, size, &block, error) &&
             append_block_with_line_spans(&linker, buf_get_str(&block), error) &&
             blob_write(to, buf_get_str(&linker.output), error);
        linker.output.len = 0;
    }
    blob_close(&rows);
    buf_free(&block);
    buf_free(&linker.output);
    buf_free(&linker.mapper.window);
    return ok && blob_finish(to, error);
}

/* Implements sheet_provider.finish_text. */
static bool link_source_lines(void *context, const size_t *indexes, size_t count,
                              struct source *source, struct error *error)
{
    struct markup_reader *reader = context;
    /* The cache path of the rows identifies the tables and the alignment of their columns. */
    const char *tag =
        arena_format_text(&reader->store.arena, "lines of %s",
                          source->text_path ? path_basename(source->text_path) : "memory");
    struct blob text = BLOB_EMPTY;
    struct blob row_offsets = BLOB_EMPTY;
    bool is_cached;
    bool ok = source_text_open_cached(reader->request, tag, &text, &is_cached, error);
    for (size_t i = 0; ok && !is_cached && i < count; i++)
        ok = table_store_copy_chunks(&reader->store, indexes[i], CHUNK_ROW_OFFSETS, &row_offsets,
                                     error);
    ok = ok && (is_cached || (source_text_create(reader->request, tag, &text, error) &&
                              write_rows_with_line_spans(source, reader->original,
                                                         row_offsets.bytes, &text, error)));
    if (ok) {
        buf_free(&source->decoded);
        source_text_attach_blob(source, &text);
        source_lines_attach_original(source, reader->original);
    }
    blob_close(&text);
    blob_close(&row_offsets);
    return ok;
}

static bool open_tables(struct markup_reader *reader, struct source *source, struct error *error)
{
    struct table_store *store = &reader->store;
    struct xlsx_sheet *sheets = arena_calloc(&store->arena, store->tables.count, sizeof *sheets);
    for (size_t i = 0; i < store->tables.count; i++)
        sheets[i] = (struct xlsx_sheet){store->tables.items[i].name,
                                        arena_format_text(&store->arena, "%s %zu", reader->tag, i),
                                        store->tables.items[i].is_hidden};
    const struct sheet_provider provider = {reader, sheets, store->tables.count, copy_table,
                                            link_source_lines};
    return workbook_source_open_sheets(source, reader->request, &provider, error) ||
           (error->status == STATUS_REFUSED && store->description &&
            report_non_export_document(reader, error));
}

bool markup_source_transcode(markup_parse_function *parse, struct source *source,
                             const struct source_request *request, struct blob *file,
                             struct error *error)
{
    struct markup_reader reader = {request, file, .store.blob = BLOB_EMPTY};
    bool ok = open_store(&reader, parse, source, error) && open_tables(&reader, source, error);
    table_store_close(&reader.store);
    return ok;
}
