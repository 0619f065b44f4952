#include "formats/markup/html.h"

#include <stdlib.h>
#include <strings.h>

#include "base/unicode.h"
#include "formats/markup/html_style.h"
#include "formats/markup/markup_source.h"
#include "formats/markup/table_store.h"
#include "input/header.h"
#include "input/limits.h"
#include "input/sheet_text.h"

enum {
    /* The HTML standard's upper bounds. */
    COLUMN_SPAN_MAX = 1000,
    ROW_SPAN_MAX = 65534,
    /* Maximum non-empty cell count of a single-row nested table that is inlined into the outer
     * cell. */
    INLINE_CELLS_MAX = 2,
    /* Minimum row and column count of a data table. A page with a data table is never classified as
     * a login or error page. */
    DATA_TABLE_SIZE_MIN = 3,
    TITLE_BYTES_MAX = 256
};

struct html_table {
    struct table_builder builder;
    bool is_hidden;
    bool is_in_hidden_row;     /* an enclosing table, row or cell is hidden */
    size_t outer_hidden_depth; /* `hidden_depth` of the reader at the table's start tag */
    bool is_row_hidden;
    bool is_cell_hidden;
    bool is_implied; /* its rows are outside any table element */
    bool is_section_hidden;
    uint64_t max_nested_cell_count; /* non-empty cells of the largest table within this one */
    bool has_open_cell;
    struct markup_cell cell;
    struct buf cell_text;   /* with whitespace collapsed */
    char pending_separator; /* a space or line feed that precedes more text; or 0 */
    struct buf inline_text; /* the text of the first INLINE_CELLS_MAX non-empty cells */
};

struct html_reader {
    struct markup_document *document;
    struct html_table tables[INPUT_HTML_TABLE_DEPTH]; /* the open tables, outermost first */
    size_t table_depth;
    size_t hidden_depth; /* depth of the open hidden element, or 0 */
    struct buf *capture; /* `title` or `style_sheet` while that element is open; or null */
    struct buf title;
    struct buf style_sheet;
    struct dict hiding_selectors;
    struct buf scratch;
    bool has_password_field;
    bool has_data_table;
};

/* Returns true if the space-separated list `names` contains `name`. `names` must start and end with
 * a space. */
static bool is_name_in_list(const char *name, const char *names)
{
    size_t length = strlen(name);
    for (const char *match = names; (match = strstr(match + 1, name));)
        if (match[-1] == ' ' && match[length] == ' ')
            return true;
    return false;
}

static struct html_table *get_open_table(struct html_reader *reader)
{
    return reader->table_depth ? &reader->tables[reader->table_depth - 1] : nullptr;
}

static void append_cell_text(struct html_table *table, struct str text)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f') {
            table->pending_separator = (char)(table->pending_separator == '\n' ? '\n' : ' ');
            continue;
        }
        if (table->pending_separator && table->cell_text.len)
            buf_add_char(&table->cell_text, table->pending_separator);
        table->pending_separator = 0;
        /* The record reader reports 0xFF as an encoding error. */
        buf_add_char(&table->cell_text, (char)(c == HTML_INVALID_BYTE ? '\xFF' : c));
    }
}

static bool end_html_cell(struct html_reader *reader, struct html_table *table)
{
    if (!table->has_open_cell)
        return true;
    table->has_open_cell = false;
    struct str text = buf_get_str(&table->cell_text);
    /* Treats a single no-break space, a common placeholder, as an empty cell. */
    text.len = str_equal(text, STR("\xC2\xA0")) ? 0 : text.len;
    if (text.len && table->builder.nonempty_cell_count < INLINE_CELLS_MAX) {
        buf_add_char(&table->inline_text, ' ');
        buf_add_str(&table->inline_text, text);
    }
    reader->scratch.len = 0;
    sheet_text_escape(&reader->scratch, text);
    table->cell.text = buf_get_str(&reader->scratch);
    return table_builder_add_cell(&table->builder, &table->cell);
}

static bool end_row(struct html_reader *reader, struct html_table *table)
{
    reader->hidden_depth = 0;
    return end_html_cell(reader, table) && table_builder_end_row(&table->builder);
}

static bool start_table(struct html_reader *reader, const struct html_tag *tag, bool is_implied)
{
    if (reader->table_depth == INPUT_HTML_TABLE_DEPTH)
        return markup_report_limit(reader->document, tag->offset, INPUT_HTML_TABLE_DEPTH,
                                   "nested tables");
    const struct html_table *outer = get_open_table(reader);
    reader->tables[reader->table_depth++] = (struct html_table){
        .builder.document = reader->document,
        .is_hidden = reader->hidden_depth ||
                     (!is_implied && html_style_is_hidden(&reader->hiding_selectors, tag)),
        .is_in_hidden_row =
            outer && (outer->is_hidden || outer->is_in_hidden_row ||
                      (outer->has_open_cell && (outer->is_row_hidden || outer->is_cell_hidden))),
        .outer_hidden_depth = is_implied ? 0 : reader->hidden_depth,
        .is_implied = is_implied};
    reader->hidden_depth = 0;
    return true;
}

static void pop_table(struct html_reader *reader)
{
    struct html_table *table = &reader->tables[--reader->table_depth];
    reader->hidden_depth = table->outer_hidden_depth;
    table_builder_free(&table->builder);
    buf_free(&table->cell_text);
    buf_free(&table->inline_text);
}

/* Closes the innermost open table of `reader`. Inlines a small nested table as text of the outer
 * cell. Stores any other non-empty table, and appends "[Table N]" to the outer cell, if any. */
static bool end_table(struct html_reader *reader)
{
    struct html_table *table = get_open_table(reader);
    struct html_table *outer =
        reader->table_depth > 1 && table[-1].has_open_cell ? table - 1 : nullptr;
    const struct table_builder *builder = &table->builder;
    bool ok = end_row(reader, table);
    if (outer && builder->line_count <= 1 && builder->nonempty_cell_count <= INLINE_CELLS_MAX &&
        !builder->number && !table->max_nested_cell_count) {
        append_cell_text(outer, table->is_hidden ? STR("") : buf_get_str(&table->inline_text));
    } else if (ok && builder->nonempty_cell_count) {
        /* A table that contains a larger table is page layout, and is read only if the rules select
         * it by name. */
        bool is_layout = table->max_nested_cell_count > builder->nonempty_cell_count;
        ok = table_builder_finish(&table->builder, nullptr,
                                  table->is_hidden || table->is_in_hidden_row || is_layout);
        uint64_t cell_count =
            is_layout ? table->max_nested_cell_count : builder->nonempty_cell_count;
        if (outer && cell_count > outer->max_nested_cell_count)
            outer->max_nested_cell_count = cell_count;
        reader->has_data_table |=
            builder->line_count >= DATA_TABLE_SIZE_MIN && builder->width >= DATA_TABLE_SIZE_MIN;
        if (outer && !table->outer_hidden_depth)
            buf_printf(&outer->cell_text, "[Table %zu]", builder->number);
    }
    pop_table(reader);
    return ok;
}

static bool start_html_row(struct html_reader *reader, const struct html_tag *tag, bool is_hidden)
{
    struct html_table *table = get_open_table(reader);
    table->is_row_hidden = is_hidden || table->is_section_hidden;
    return end_row(reader, table) &&
           table_builder_start_row(&table->builder, table->builder.row + 1, tag->offset,
                                   table->is_row_hidden);
}

/* Returns the attribute `name` of `tag` as a number clamped to `max`. Returns `zero_value` if the
 * attribute is 0, and 1 if the attribute is absent or invalid. */
static uint64_t parse_span(const struct html_tag *tag, const char *name, uint64_t max,
                           uint64_t zero_value)
{
    const char *text = html_parser_get_attribute(tag, name);
    char *end;
    long long span = text ? strtoll(text, &end, 10) : -1;
    if (span < 0 || end == text)
        return 1;
    return !span ? zero_value : (uint64_t)span < max ? (uint64_t)span : max;
}

static bool start_html_cell(struct html_reader *reader, const struct html_tag *tag)
{
    struct html_table *table = get_open_table(reader);
    if (!end_html_cell(reader, table) ||
        (!table->builder.has_open_row && !start_html_row(reader, tag, false)))
        return false;
    reader->hidden_depth = 0;
    table->has_open_cell = true;
    table->is_cell_hidden = html_style_is_hidden(&reader->hiding_selectors, tag);
    table->cell_text.len = 0;
    table->cell = (struct markup_cell){
        .column_span = parse_span(tag, "colspan", COLUMN_SPAN_MAX, 1),
        .row_span = parse_span(tag, "rowspan", ROW_SPAN_MAX, INPUT_SHEET_ROWS)};
    return true;
}

static bool start_row_group(struct html_reader *reader, struct html_table *table, bool is_hidden)
{
    bool ok = end_row(reader, table);
    table_builder_end_row_spans(&table->builder);
    table->is_section_hidden = is_hidden;
    return ok;
}

static bool is_row_group_tag(const char *name)
{
    return is_name_in_list(name, " tbody thead tfoot ");
}

static void add_line_break(struct html_reader *reader, const char *name)
{
    if (reader->table_depth && !reader->hidden_depth &&
        is_name_in_list(name, " br p div li hr h1 h2 h3 h4 h5 h6 dt dd pre blockquote "))
        get_open_table(reader)->pending_separator = '\n';
}

static void start_non_table_element(struct html_reader *reader, const struct html_tag *tag)
{
    if (strcmp(tag->name, "input") == 0)
        reader->has_password_field |= str_equal_caseless(
            str_from_cstr(html_parser_get_attribute(tag, "type")), STR("password"));
    if (is_name_in_list(tag->name, " title style "))
        reader->capture = tag->name[0] == 't' ? &reader->title : &reader->style_sheet;
    if (!reader->hidden_depth && (is_name_in_list(tag->name, " script select template ") ||
                                  html_style_is_hidden(&reader->hiding_selectors, tag)))
        reader->hidden_depth = tag->depth;
    add_line_break(reader, tag->name);
}

static bool handle_html_start_tag(void *context, const struct html_tag *tag)
{
    struct html_reader *reader = context;
    struct html_table *table = get_open_table(reader);
    bool is_row = strcmp(tag->name, "tr") == 0;
    reader->capture = nullptr;
    if (is_row || strcmp(tag->name, "td") == 0 || strcmp(tag->name, "th") == 0)
        return (table || start_table(reader, tag, true)) &&
               (is_row ? start_html_row(reader, tag,
                                        html_style_is_hidden(&reader->hiding_selectors, tag))
                       : start_html_cell(reader, tag));
    if (strcmp(tag->name, "table") == 0)
        return (!table || !table->is_implied || end_table(reader)) &&
               start_table(reader, tag, false);
    if (table && is_row_group_tag(tag->name))
        return start_row_group(reader, table, html_style_is_hidden(&reader->hiding_selectors, tag));
    start_non_table_element(reader, tag);
    return true;
}

static bool handle_html_end_tag(void *context, const struct html_tag *tag)
{
    struct html_reader *reader = context;
    struct html_table *table = get_open_table(reader);
    if (reader->capture == &reader->style_sheet) {
        html_style_add_hiding_selectors(&reader->hiding_selectors,
                                        buf_get_str(&reader->style_sheet));
        reader->style_sheet.len = 0;
    }
    reader->capture = nullptr;
    add_line_break(reader, tag->name);
    if (tag->depth <= reader->hidden_depth)
        reader->hidden_depth = 0;
    if (tag->is_cut_short)
        return markup_report_corruption(reader->document, tag->offset,
                                        "the HTML ends within a table");
    if (!table || tag->name[0] != 't')
        return true;
    if (strcmp(tag->name, "table") == 0)
        return end_table(reader);
    if (is_row_group_tag(tag->name))
        return start_row_group(reader, table, false);
    if (strcmp(tag->name, "tr") == 0)
        return end_row(reader, table);
    return !is_name_in_list(tag->name, " td th ") || end_html_cell(reader, table);
}

/* Returns `text`, or the Windows-1252 character if `text` is a reference from &#128; to &#159;. The
 * HTML standard requires this mapping, which libxml2 omits. The result may point into `scratch`. */
static struct str map_control_reference(struct str text, struct buf *scratch)
{
    static const typeof(*u"") characters[] =
        u"\u20AC\uFFFD\u201A\u0192\u201E\u2026\u2020\u2021\u02C6\u2030\u0160"
        u"\u2039\u0152\uFFFD\u017D\uFFFD\uFFFD\u2018\u2019\u201C\u201D\u2022"
        u"\u2013\u2014\u02DC\u2122\u0161\u203A\u0153\uFFFD\u017E\u0178";
    size_t index =
        text.len == 2 && text.ptr[0] == '\xC2' ? (unsigned char)text.ptr[1] - 0x80U : SIZE_MAX;
    if (index >= COUNT_OF(characters) - 1)
        return text;
    scratch->len = 0;
    unicode_add_character(scratch, characters[index]);
    return buf_get_str(scratch);
}

static bool handle_html_text(void *context, struct str text)
{
    struct html_reader *reader = context;
    struct html_table *table = get_open_table(reader);
    if (reader->capture) {
        if (reader->capture->len < INPUT_RECORD_BYTES)
            buf_add_str(reader->capture, text);
        return true;
    }
    if (!table || !table->has_open_cell || reader->hidden_depth)
        return true;
    append_cell_text(table, map_control_reference(text, &reader->scratch));
    /* The builder reports a cell that exceeds the limit. */
    return table->cell_text.len <= INPUT_RECORD_BYTES || end_html_cell(reader, table);
}

static bool has_failure_keyword(const char *title)
{
    static const char *const keywords[] = {
        "error",  "not found", "forbidden", "denied",  "unauthori", "unavailable", "gateway",
        "log in", "login",     "logon",     "sign in", "expired",   "maintenance", "time-out"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (strcasestr(title, keywords[i]))
            return true;
    return false;
}

/* Writes a CHUNK_DESCRIPTION if the page has no table, or is probably a login or error page. */
static bool write_non_export_description(struct html_reader *reader)
{
    struct markup_document *document = reader->document;
    struct buf title = {};
    struct str text = str_strip(buf_get_str(&reader->title));
    unicode_add_repaired_text(
        &title, str_slice(text, 0, text.len < TITLE_BYTES_MAX ? text.len : TITLE_BYTES_MAX));
    bool is_failure = has_failure_keyword(buf_get_cstr(&title));
    struct buf description = {};
    buf_printf(&description, "an HTML %s with no table of data",
               reader->has_password_field ? "login page"
               : is_failure               ? "error or login page"
                                          : "document");
    if (title.len) {
        buf_add_cstr(&description, ", titled ");
        header_append_name(&description, 0, buf_get_cstr(&title));
    }
    bool is_export = reader->has_data_table ||
                     (document->table_count && !is_failure && !reader->has_password_field);
    bool ok = is_export || table_store_write_chunk(document->store, 0, CHUNK_DESCRIPTION,
                                                   buf_get_str(&description), document->error);
    buf_free(&title);
    buf_free(&description);
    return ok;
}

static bool parse_html_document(struct markup_document *document)
{
    static const struct html_callbacks callbacks = {handle_html_start_tag, handle_html_end_tag,
                                                    handle_html_text};
    struct html_reader reader = {.document = document};
    bool ok = html_parser_parse(document, &callbacks, &reader);
    while (ok && reader.table_depth)
        ok = end_table(&reader);
    ok = ok && write_non_export_description(&reader);
    while (reader.table_depth)
        pop_table(&reader);
    buf_free(&reader.title);
    buf_free(&reader.style_sheet);
    buf_free(&reader.scratch);
    dict_free(&reader.hiding_selectors);
    return ok;
}

bool html_list_tables(struct source_properties *properties, const struct blob *file,
                      const char *name, struct error *error)
{
    return markup_source_list_tables(parse_html_document, properties, file, name, error);
}

bool html_transcode(struct source *source, const struct source_request *request, struct blob *file,
                    struct error *error)
{
    return markup_source_transcode(parse_html_document, source, request, file, error);
}
