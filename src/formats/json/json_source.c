#include "formats/json/json_source.h"

#include "base/dict.h"
#include "base/unicode.h"
#include "formats/json/json_table.h"
#include "formats/source_lines.h"
#include "input/header.h"
#include "input/limits.h"
#include "input/source_text.h"

/* The keys of a JSON file, compared as column names. */
struct key_index {
    struct dict names;       /* source_append_name_key of each key */
    struct dict empty_names; /* subset of `names`: keys without a value in any row */
    struct dict parents;     /* name key of each key that has nested members */
    struct buf scratch;
};

static struct str get_name_key(struct key_index *index, struct str name)
{
    index->scratch.len = 0;
    source_append_name_key(&index->scratch, name);
    return buf_get_str(&index->scratch);
}

static bool contains_column_name(struct key_index *index, const struct dict *names, struct str name)
{
    return dict_find_key(names, get_name_key(index, name)) != DICT_ABSENT;
}

static void add_key(struct key_index *index, struct json_key key)
{
    dict_add_key(&index->names, get_name_key(index, key.name));
    if (!key.has_value)
        dict_add_key(&index->empty_names, get_name_key(index, key.name));
    for (size_t i = 0, depth = 0; i < key.name.len && depth < INPUT_JSON_DEPTH; i++) {
        if (key.name.ptr[i] == '.') {
            dict_add_key(&index->parents, get_name_key(index, str_slice(key.name, 0, i)));
            depth++;
        }
    }
}

/* Returns true if `column` is absent, and is a member of a key that is null in every row. */
static bool is_member_of_null_key(struct key_index *index, const struct required_column *column)
{
    struct str name = str_from_cstr(column->name);
    for (size_t i = 0; i < column->alias_count; i++)
        if (contains_column_name(index, &index->names, str_from_cstr(column->aliases[i])))
            return false;
    for (size_t i = 0; i < name.len; i++)
        if (name.ptr[i] == '.' &&
            contains_column_name(index, &index->empty_names, str_slice(name, 0, i)) &&
            !contains_column_name(index, &index->parents, str_slice(name, 0, i)))
            return !contains_column_name(index, &index->names, name);
    return false;
}

/* Appends to `trailer` the required columns of `request` that cannot occur as keys: all required
 * columns if the file has no keys, and otherwise the members of objects that are null in every
 * row. */
static void add_implied_keys(struct key_index *index, const struct source_request *request,
                             struct json_trailer *trailer, struct arena *arena)
{
    size_t file_key_count = trailer->keys.count;
    for (size_t i = 0; i < request->required_count; i++) {
        const struct required_column *column = &request->required_columns[i];
        if (!column->name || (file_key_count && !is_member_of_null_key(index, column)))
            continue;
        struct str name = str_from_cstr(column->name);
        bool is_repeated = false;
        for (size_t j = file_key_count; j < trailer->keys.count; j++)
            is_repeated |= str_equal(trailer->keys.items[j].name, name);
        if (!is_repeated)
            *ARENA_LIST_ADD(arena, trailer->keys) =
                (struct json_key){arena_copy_str(arena, name), true};
    }
    for (size_t i = file_key_count; i < trailer->keys.count; i++)
        add_key(index, trailer->keys.items[i]);
}

/* Sets the columns of `source` from `trailer->keys`. Omits a key that has nested members and no
 * value of its own in any row. */
static bool assign_key_columns(struct source *source, const struct source_request *request,
                               const struct json_trailer *trailer, struct key_index *index,
                               struct error *error)
{
    struct str *json_keys = arena_calloc(&source->arena, trailer->keys.count, sizeof *json_keys);
    struct cell *cells = arena_calloc(&source->arena, trailer->keys.count, sizeof *cells);
    size_t *omitted_cells = arena_calloc(&source->arena, trailer->keys.count, sizeof(size_t));
    size_t count = 0;
    for (size_t i = 0; i < trailer->keys.count; i++) {
        struct json_key key = trailer->keys.items[i];
        if (!key.has_value && contains_column_name(index, &index->parents, key.name)) {
            omitted_cells[source->omitted_cell_count++] = i;
            continue;
        }
        struct buf name = {};
        unicode_add_repaired_text(&name, key.name);
        json_keys[count] = key.name;
        cells[count++] = cell_wrap_str(str_from_cstr(arena_consume_buf(&source->arena, &name)));
    }
    source->json_keys = json_keys;
    source->omitted_cells = omitted_cells;
    if (!count)
        return error_set(error, STATUS_REFUSED,
                         "%s is JSON, but has no valid object with a key. Check that the export "
                         "finished, and fetch it again.",
                         request->name);
    return header_assign_names(source, request, cells, count, error);
}

static bool select_columns(struct source *source, const struct source_request *request,
                           struct json_trailer *trailer, struct error *error)
{
    struct key_index index = {};
    LIST_EACH(key, trailer->keys)
        add_key(&index, *key);
    add_implied_keys(&index, request, trailer, &source->arena);
    bool ok = assign_key_columns(source, request, trailer, &index, error);
    dict_free(&index.names);
    dict_free(&index.empty_names);
    dict_free(&index.parents);
    buf_free(&index.scratch);
    if (trailer->is_document && !(ok && request->required_count))
        return error_set(error, STATUS_REFUSED,
                         "%s is a JSON document with a single object, not JSON Lines or an array "
                         "of objects. If the rows are an array within it, save that array as a "
                         "file of its own. If it is an error message, fetch the export again.",
                         request->name);
    return ok;
}

bool json_source_transcode(struct source *source, const struct source_request *request,
                           struct blob *file, struct error *error)
{
    if (!source_text_decode(source, request, file, error))
        return false;
    const char *tag =
        arena_format_text(&source->arena, "json %d %s", JSON_TABLE_VERSION, source->encoding);
    struct blob table = BLOB_EMPTY;
    struct json_trailer trailer;
    bool is_cached;
    bool ok = source_text_open_cached(request, tag, &table, &is_cached, error) &&
              (is_cached || (source_text_create(request, tag, &table, error) &&
                             json_table_write(file, request->name, &table, error) &&
                             blob_finish(&table, error))) &&
              json_table_read_trailer(&table, &trailer, &source->arena, error);
    if (ok) {
        source_text_attach_blob(source, &table);
        source_lines_attach_original(source, file);
        source->size = trailer.offset;
        source->header_line = source->preamble_end = trailer.has_header_line;
        source->ends_with_line_end = trailer.ends_with_line_end;
    }
    blob_close(&table);
    return ok && select_columns(source, request, &trailer, error);
}
