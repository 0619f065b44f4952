/* mapping.c - edits a column's mapping table, and creates its file if necessary. */
#include <stdlib.h>

#include "base/unicode.h"
#include "rules/edit/key_editor.h"
#include "rules/edit/mapping_file.h"
#include "rules/edit/row_positions.h"
#include "rules/edit/table_file.h"

/* A column's "map" key, and its table if it has one. */
struct mapping_target {
    struct key_editor editor;
    char *key;
    char *encoding; /* a copy of input.encoding, since an edit frees the JSON tree */
    struct bundle_file *file;
};

static bool open_mapping_target(struct mapping_target *target, const struct bundle *bundle,
                                const char *column, struct mapping_edit *edit, struct error *error)
{
    *target = (struct mapping_target){.key = mem_format_text("%s.map", column)};
    struct key_editor *editor = &target->editor;
    if (!key_editor_open(editor, bundle, target->key, error))
        return false;
    const cJSON *input = json_get_member(editor->document.root, "input");
    target->encoding = mem_strdup(cJSON_GetStringValue(json_get_member(input, "encoding")));
    edit->encoding = target->encoding;
    edit->exact = key_get_column_type(key_editor_get_parent(editor)) == TYPE_ID;
    const char *name = cJSON_GetStringValue(key_editor_get_value(editor));
    target->file = name ? bundle_find_table(bundle, name) : nullptr;
    return true;
}

static void close_mapping_target(struct mapping_target *target)
{
    key_editor_close(&target->editor);
    free(target->key);
    free(target->encoding);
}

const struct bundle_file *edit_find_mapping_table(const struct bundle *bundle, const char *column)
{
    struct mapping_target target;
    struct error ignored; /* an edit of `column` reports the same error */
    open_mapping_target(&target, bundle, column, &(struct mapping_edit){}, &ignored);
    close_mapping_target(&target);
    return target.file;
}

static bool add_table(struct mapping_target *target, struct bundle *bundle)
{
    const cJSON *column = key_editor_get_parent(&target->editor);
    struct str name =
        column ? str_from_cstr(json_get_text(column, "name")) : target->editor.path.column;
    target->file = table_file_create(&target->editor, bundle, name, MAP_EDIT_HEADER);
    return target->file;
}

static bool apply_edit_to_file(struct bundle_file *file, const struct mapping_edit *edit,
                               struct error *error)
{
    struct buf bytes = {};
    bool ok = mapping_edit_apply(edit, file, &bytes, error);
    if (ok)
        table_file_swap_bytes(file, &bytes);
    buf_free(&bytes);
    return ok;
}

static bool apply_mapping_edit(struct bundle *bundle, const char *column, struct mapping_edit *edit,
                               struct error *error)
{
    struct mapping_target target;
    bool ok = open_mapping_target(&target, bundle, column, edit, error);
    if (ok && !target.file && !edit->remove && edit->count)
        ok = add_table(&target, bundle);
    ok = ok && (!target.file || apply_edit_to_file(target.file, edit, error));
    close_mapping_target(&target);
    return ok;
}

bool edit_add_mapping_rows(struct bundle *bundle, const char *column, const struct map_row *rows,
                           size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!unicode_is_valid(str_from_cstr(rows[i].from)) ||
            !unicode_is_valid(str_from_cstr(rows[i].to)))
            return error_set(error, STATUS_USAGE,
                             "a value to map is not UTF-8. Check the terminal's encoding.");
    return apply_mapping_edit(bundle, column, &(struct mapping_edit){.rows = rows, .count = count},
                              error);
}

bool edit_remove_mapping_rows(struct bundle *bundle, const char *column, const struct map_row *rows,
                              size_t count, struct error *error)
{
    struct mapping_edit edit = {.rows = rows, .count = count, .remove = true};
    return apply_mapping_edit(bundle, column, &edit, error);
}

static int compare_row_positions(const void *left, const void *right)
{
    size_t a = ((const struct map_row *)left)->position;
    size_t b = ((const struct map_row *)right)->position;
    return (a > b) - (a < b);
}

bool edit_restore_mapping_rows(struct bundle *bundle, const char *column,
                               const struct map_row *rows, const size_t *row_counts,
                               size_t edit_count, struct error *error)
{
    size_t count = 0;
    for (size_t i = 0; i < edit_count; i++)
        count += row_counts[i];
    size_t *positions = mem_calloc(count, sizeof *positions);
    struct map_row *sorted = mem_calloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        positions[i] = rows[i].position;
    row_positions_merge_insertions(positions, row_counts, edit_count);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = rows[i];
        sorted[i].position = positions[i];
    }
    qsort(sorted, count, sizeof *sorted, compare_row_positions);
    bool ok = edit_add_mapping_rows(bundle, column, sorted, count, error);
    free(sorted);
    free(positions);
    return ok;
}

bool mapping_edit_preview(const struct bundle *bundle, const char *column,
                          struct mapping_edit *edit, struct error *error)
{
    struct mapping_target target;
    struct buf bytes = {};
    struct bundle_file blank = {.path = bundle->files.items[0].path};
    buf_add_str(&blank.bytes, STR(MAP_EDIT_HEADER));
    bool ok = open_mapping_target(&target, bundle, column, edit, error) &&
              mapping_edit_apply(edit, target.file ? target.file : &blank, &bytes, error);
    buf_free(&blank.bytes);
    buf_free(&bytes);
    close_mapping_target(&target);
    return ok;
}
