#include "formats/json/json_row.h"

#include <stdlib.h>
#include <yajl/yajl_parse.h>

#include "base/unicode.h"
#include "input/limits.h"
#include "input/sheet_text.h"

enum {
    UNICODE_ESCAPE_BYTES = 6 /* as in \u00e9 */
};

void json_row_add_key(struct json_row_parser *parser, struct str key)
{
    if (dict_add_key(&parser->keys, key) == parser->columns.count) {
        size_t successor = parser->columns.count + 1;
        *LIST_ADD(parser->columns) = (struct json_column){.successor = successor};
    }
}

/* Sets `parser->problem`, and returns false to stop the parser. */
[[gnu::format(printf, 2, 3)]]
static bool set_parse_error(struct json_row_parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&parser->problem, format, arguments);
    va_end(arguments);
    return false;
}

/* Returns the column of `parser->path`, or DICT_ABSENT. Most rows have their keys in the same
 * order, so the previous column's successor is compared before the key is hashed. */
static size_t find_column(struct json_row_parser *parser)
{
    struct str path = buf_get_str(&parser->path);
    size_t first_column = 0;
    size_t *column = parser->previous_column == DICT_ABSENT
                         ? &first_column
                         : &parser->columns.items[parser->previous_column].successor;
    if (*column >= parser->columns.count || !str_equal(parser->keys.keys.items[*column], path))
        *column = dict_find_key(&parser->keys, path);
    return parser->previous_column = *column;
}

/* Returns the entry of `parser->new_columns` for the key `parser->path`, adding the entry if
 * absent. */
static struct json_column *get_or_add_new_column(struct json_row_parser *parser)
{
    size_t index = dict_add_key(&parser->new_keys, buf_get_str(&parser->path));
    if (index == parser->new_columns.count)
        *LIST_ADD(parser->new_columns) = (struct json_column){};
    return &parser->new_columns.items[index];
}

/* Stores the text of `parser->values` from `start` as the cell of `parser->path`. */
static bool store_cell(struct json_row_parser *parser, size_t start)
{
    size_t index = find_column(parser);
    if (index == DICT_ABSENT && parser->new_columns.count == INPUT_COLUMNS)
        return true;
    struct json_column *column =
        index == DICT_ABSENT ? get_or_add_new_column(parser) : &parser->columns.items[index];
    struct str values = buf_get_str(&parser->values);
    if (column->row_number == parser->row_number)
        return str_equal(str_slice(values, column->start, column->end),
                         str_slice(values, start, values.len)) ||
               set_parse_error(parser, "the key \"%s\" has two different values",
                               buf_get_cstr(&parser->path));
    column->row_number = parser->row_number;
    column->start = start;
    column->end = values.len;
    if (index != DICT_ABSENT && index >= parser->width)
        parser->width = index + 1;
    return true;
}

static bool add_value(struct json_row_parser *parser, struct str text, uint32_t flags)
{
    if (parser->array_depth)
        return true;
    if (parser->end_offset)
        return false;
    size_t start = parser->values.len;
    if (flags)
        sheet_text_add_flags(&parser->values, flags);
    sheet_text_escape(&parser->values, text);
    return store_cell(parser, start);
}

static int handle_null(void *context)
{
    return add_value(context, STR(""), 0);
}

static int handle_boolean(void *context, int value)
{
    return add_value(context, value ? STR("true") : STR("false"), 0);
}

static int handle_number(void *context, const char *digits, size_t length)
{
    return add_value(context, (struct str){digits, length}, CELL_NUMBER);
}

/* Returns the `length` `bytes` of a string token as a str. Sets `parser->has_escapes` if `bytes` is
 * outside `parser->text`, because yajl unescapes strings into a separate buffer. */
static struct str wrap_string_token(struct json_row_parser *parser, const unsigned char *bytes,
                                    size_t length)
{
    parser->has_escapes |= (uintptr_t)bytes - (uintptr_t)parser->text.ptr > parser->text.len;
    return (struct str){(const char *)bytes, length};
}

static int handle_string(void *context, const unsigned char *bytes, size_t length)
{
    return add_value(context, wrap_string_token(context, bytes, length), 0);
}

static int handle_key(void *context, const unsigned char *bytes, size_t length)
{
    struct json_row_parser *parser = context;
    if (parser->array_depth)
        return true;
    parser->path.len = parser->prefix_lengths.items[parser->prefix_lengths.count - 1];
    buf_add_str(&parser->path, wrap_string_token(parser, bytes, length));
    return parser->path.len <= INPUT_JSON_KEY_BYTES ||
           set_parse_error(parser, "a key is longer than the limit of %d bytes",
                           INPUT_JSON_KEY_BYTES);
}

static bool check_depth(struct json_row_parser *parser)
{
    return parser->prefix_lengths.count + parser->array_depth <= INPUT_JSON_DEPTH ||
           set_parse_error(parser, "it is nested deeper than the limit of %d levels",
                           INPUT_JSON_DEPTH);
}

static int handle_array_start(void *context)
{
    struct json_row_parser *parser = context;
    if (!parser->array_depth++)
        parser->array_offset = yajl_get_bytes_consumed(parser->handle) - 1;
    return !parser->end_offset && check_depth(parser);
}

/* Appends the JSON `text` to `out` as a cell, without the whitespace between its tokens. */
static void append_compact_json(struct buf *out, struct str text)
{
    bool in_string = false;
    size_t start = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '\\') {
            i++;
        } else if (text.ptr[i] == '"') {
            in_string = !in_string;
        } else if (!in_string && (unsigned char)text.ptr[i] <= ' ') {
            sheet_text_escape(out, str_slice(text, start, i));
            start = i + 1;
        }
    }
    sheet_text_escape(out, str_slice(text, start, text.len));
}

static int handle_array_end(void *context)
{
    struct json_row_parser *parser = context;
    if (--parser->array_depth)
        return true;
    size_t start = parser->values.len;
    append_compact_json(&parser->values, str_slice(parser->text, parser->array_offset,
                                                   yajl_get_bytes_consumed(parser->handle)));
    return store_cell(parser, start);
}

static int handle_object_start(void *context)
{
    struct json_row_parser *parser = context;
    if (parser->array_depth)
        return handle_array_start(parser);
    if (parser->prefix_lengths.count)
        buf_add_char(&parser->path, '.');
    *LIST_ADD(parser->prefix_lengths) = parser->path.len;
    return !parser->end_offset && check_depth(parser);
}

static int handle_object_end(void *context)
{
    struct json_row_parser *parser = context;
    if (parser->array_depth)
        parser->array_depth--;
    else if (!--parser->prefix_lengths.count)
        parser->end_offset = yajl_get_bytes_consumed(parser->handle);
    return true;
}

/* Resizes `block` to `size` bytes. Calls mem_handle_exhaustion on failure, because yajl does not
 * check allocation results. */
static void *reallocate_memory(void *, void *block, size_t size)
{
    void *resized = realloc(block, size ? size : 1);
    if (!resized)
        mem_handle_exhaustion();
    return resized;
}

static void *allocate_memory(void *context, size_t size)
{
    return reallocate_memory(context, nullptr, size);
}

static void free_memory(void *, void *block)
{
    free(block);
}

static yajl_handle create_yajl_handle(struct json_row_parser *parser)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = handle_null,
        .yajl_boolean = handle_boolean,
        .yajl_number = handle_number,
        .yajl_string = handle_string,
        .yajl_start_map = handle_object_start,
        .yajl_map_key = handle_key,
        .yajl_end_map = handle_object_end,
        .yajl_start_array = handle_array_start,
        .yajl_end_array = handle_array_end,
    };
    yajl_alloc_funcs allocator = {allocate_memory, reallocate_memory, free_memory, nullptr};
    yajl_handle handle = yajl_alloc(&callbacks, &allocator, parser);
    /* `handle` is reused for successive rows. UTF-8 is validated later, by the record reader. */
    yajl_config(handle, yajl_allow_multiple_values, 1);
    yajl_config(handle, yajl_dont_validate_strings, 1);
    return handle;
}

/* Returns true if `text` has, at `index`, a \u escape from D000 to DFFF whose second digit is in
 * `digits`. */
static bool has_surrogate_escape(struct str text, size_t index, const char *digits)
{
    return index + UNICODE_ESCAPE_BYTES <= text.len && text.ptr[index] == '\\' &&
           text.ptr[index + 1] == 'u' && ascii_lower(text.ptr[index + 2]) == 'd' &&
           strchr(digits, ascii_lower(text.ptr[index + 3]));
}

/* Returns true if the valid JSON `text` has a high surrogate without a low surrogate. yajl would
 * replace the high surrogate and the next character with a question mark. */
static bool has_unpaired_surrogate(struct str text)
{
    for (size_t i = 0; i < text.len; i += text.ptr[i] == '\\' ? 2 : 1)
        if (has_surrogate_escape(text, i, "89ab") &&
            !has_surrogate_escape(text, i + UNICODE_ESCAPE_BYTES, "cdef"))
            return true;
    return false;
}

static void describe_syntax_error(struct json_row_parser *parser, yajl_status status)
{
    if (parser->end_offset)
        set_parse_error(parser, "more text follows the object");
    else if (status == yajl_status_ok)
        set_parse_error(parser, "the object is not closed");
    else if (parser->path.len)
        set_parse_error(parser, "it is not valid JSON after the key \"%s\"",
                        buf_get_cstr(&parser->path));
    else
        set_parse_error(parser, "it is not valid JSON");
}

enum json_row_result json_row_parse(struct json_row_parser *parser, struct str text)
{
    parser->text = text;
    parser->row_number++;
    parser->problem.len = parser->values.len = parser->path.len = parser->prefix_lengths.count = 0;
    parser->array_depth = parser->end_offset = parser->width = parser->new_columns.count = 0;
    parser->previous_column = DICT_ABSENT;
    parser->has_escapes = false;
    if (parser->new_keys.keys.count)
        dict_clear(&parser->new_keys);
    if (!text.len || text.ptr[0] != '{') {
        set_parse_error(parser, "it is not a JSON object");
        return JSON_ROW_INVALID;
    }
    if (!parser->handle)
        parser->handle = create_yajl_handle(parser);
    yajl_status status = yajl_parse(parser->handle, (const unsigned char *)text.ptr, text.len);
    if (status != yajl_status_ok || parser->end_offset != text.len) {
        if (!parser->problem.len)
            describe_syntax_error(parser, status);
        yajl_free(parser->handle);
        parser->handle = nullptr;
    } else if (parser->has_escapes && has_unpaired_surrogate(text)) {
        set_parse_error(parser, "a \\u escape is half of a character");
    }
    if (parser->problem.len)
        return JSON_ROW_INVALID;
    if (parser->new_keys.keys.count)
        return JSON_ROW_NEW_KEYS;
    for (size_t i = 0; i < parser->width; i++) {
        struct json_column *column = &parser->columns.items[i];
        column->has_value |=
            column->row_number == parser->row_number && column->end > column->start;
    }
    return JSON_ROW_VALID;
}

/* Returns the cell of column `index` in the last row, in the format of sheet_text.h. */
static struct str get_cell(const struct json_row_parser *parser, size_t index)
{
    const struct json_column *column = &parser->columns.items[index];
    return column->row_number == parser->row_number
               ? str_slice(buf_get_str(&parser->values), column->start, column->end)
               : STR("");
}

void json_row_append_cells(const struct json_row_parser *parser, struct buf *out)
{
    char *to = buf_reserve(out, parser->values.len + parser->width);
    for (size_t i = 0; i < parser->width; i++) {
        struct str cell = get_cell(parser, i);
        memcpy(to, cell.ptr, cell.len);
        to += cell.len;
        *to++ = SHEET_TEXT_DELIMITER;
    }
    out->len = (size_t)(to - out->ptr) - (parser->width > 0);
}

void json_row_parser_free(struct json_row_parser *parser)
{
    if (parser->handle)
        yajl_free(parser->handle);
    dict_free(&parser->keys);
    dict_free(&parser->new_keys);
    free(parser->columns.items);
    free(parser->new_columns.items);
    free(parser->prefix_lengths.items);
    buf_free(&parser->problem);
    buf_free(&parser->values);
    buf_free(&parser->path);
}

/* Sets the cells of `record` to the first `width` cells of the last row of `parser`. */
static void copy_cells(const struct json_row_parser *parser, size_t width, struct record *record,
                       struct arena *arena)
{
    struct cell *cells = arena_calloc(arena, width, sizeof *cells);
    struct buf scratch = {};
    for (size_t i = 0; i < width; i++)
        cells[i] = cell_wrap_str(get_cell(parser, i));
    sheet_text_restore_record(buf_get_str(&parser->values), &(struct record){.count = width}, cells,
                              nullptr, 0, &scratch);
    for (size_t i = 0; i < width; i++)
        cells[i].ptr = arena_copy_str(arena, cell_get_text(cells[i])).ptr;
    buf_free(&scratch);
    record->cells = cells;
    record->count = width;
}

bool json_row_split_record(const struct source *source, struct record *record, struct arena *arena)
{
    struct json_row_parser parser = {};
    struct str text = str_strip(record->raw);
    for (size_t i = 0; i < source->width; i++)
        json_row_add_key(&parser, source->json_keys[i]);
    enum json_row_result result = json_row_parse(&parser, text);
    if (result == JSON_ROW_NEW_KEYS) {
        LIST_EACH(key, parser.new_keys.keys)
            json_row_add_key(&parser, *key);
        result = json_row_parse(&parser, text);
    }
    bool ok = result == JSON_ROW_VALID && unicode_is_valid(buf_get_str(&parser.values));
    for (size_t i = source->width; i < parser.columns.count; i++)
        ok &= !parser.columns.items[i].has_value;
    if (ok)
        copy_cells(&parser, source->width, record, arena);
    json_row_parser_free(&parser);
    return ok;
}
