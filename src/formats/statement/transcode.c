#include "formats/statement/transcode.h"

#include "formats/declared_encoding.h"
#include "formats/source_lines.h"
#include "input/header.h"
#include "input/source_text.h"

enum {
    /* Part of a cached text's name. Increment the version whenever the transcoded output
     * changes. */
    STATEMENT_TEXT_VERSION = 2
};

static bool write_table(statement_parse_function *parse, const struct blob *text, const char *name,
                        struct blob *table, struct error *error)
{
    struct statement_input input = {text, name, error, .offset = 0};
    struct statement_writer *writer = statement_writer_new(&input, table);
    struct str bytes;
    bool ok = statement_input_peek(&input, &bytes);
    if (ok && str_starts_with(bytes, STR("\xEF\xBB\xBF")))
        input.offset = strlen("\xEF\xBB\xBF");
    ok =
        ok && parse(&input, writer) && statement_writer_finish(writer) && blob_finish(table, error);
    statement_writer_free(writer);
    buf_free(&input.window);
    return ok;
}

static bool open_table(statement_parse_function *parse, struct source *source,
                       const struct source_request *request, const struct blob *text,
                       struct error *error)
{
    const char *tag = arena_format_text(&source->arena, "statement %d %s", STATEMENT_TEXT_VERSION,
                                        source->encoding);
    struct blob table = BLOB_EMPTY;
    bool is_cached;
    bool ok = source_text_open_cached(request, tag, &table, &is_cached, error) &&
              (is_cached || (source_text_create(request, tag, &table, error) &&
                             write_table(parse, text, request->name, &table, error)));
    if (ok)
        source_text_attach_blob(source, &table);
    blob_close(&table);
    return ok;
}

bool statement_transcode(statement_parse_function *parse, struct source *source,
                         const struct source_request *request, struct blob *file,
                         struct error *error)
{
    source->is_statement = true;
    source->ends_with_line_end = true;
    struct source_request table_request = *request;
    table_request.headerless = table_request.has_two_header_rows = false;
    if (!declared_encoding_decode_text(source, request, file, error) ||
        !open_table(parse, source, request, file, error))
        return false;
    source_lines_attach_original(source, file);
    size_t matched_count;
    return header_find(source, &table_request, 0, &matched_count, error);
}
