/* undo.c - creates and applies undo records.
 *
 * Common members: "key"; "value", the previous value if any; "questions", the removed questions;
 * and "declares" if the edit declared the column. A list record has the added "items" instead of
 * "value", and "starts", true if the edit created the list. A mapping record also has "column", the
 * replaced "rows" and the "added" `from` values. A removed row has a "position" and "cells". An
 * example record has "example_column", "input" and the replaced "expected" text, if any. */
#include <stdlib.h>

#include "rules/edit/examples_file.h"
#include "rules/edit/key_editor.h"
#include "rules/edit/mapping_file.h"
#include "rules/edit/row_positions.h"
#include "rules/edit/splice.h"
#include "rules/edit/table_file.h"

static void add_member_copy(cJSON *record, const char *key, const cJSON *value)
{
    if (value)
        cJSON_AddItemToObject(record, key, cJSON_Duplicate(value, true));
}

/* Moves the questions for `editor->key` from `editor->document` to `record`. */
static void move_questions_to_record(cJSON *record, struct key_editor *editor)
{
    cJSON *questions = cJSON_AddArrayToObject(record, "questions");
    const cJSON *question;
    while ((question = key_path_find_question(&editor->path, editor->document.root))) {
        cJSON_AddItemToArray(questions, cJSON_Duplicate(question, true));
        if (!splice_remove_value(&editor->document, question, editor->error))
            return;
    }
}

static cJSON *create_key_record(const struct bundle *bundle, const char *key, struct error *error)
{
    struct key_editor editor;
    if (!key_editor_open(&editor, bundle, key, error))
        return nullptr;
    cJSON *record = cJSON_CreateObject();
    move_questions_to_record(record, &editor);
    struct key_path *path = &editor.path;
    if (path->column.len && !key_editor_get_parent(&editor))
        cJSON_AddTrueToObject(record, "declares");
    /* Adding or removing an entry renumbers a list, so the whole list is recorded. */
    if (path->has_entry && !path->column.len && (!path->option || !key_editor_get_parent(&editor)))
        *path = (struct key_path){.top = path->top};
    char *canonical = key_path_format(path, editor.document.root);
    cJSON_AddStringToObject(record, "key", canonical);
    add_member_copy(record, "value", key_editor_get_value(&editor));
    free(canonical);
    key_editor_close(&editor);
    return record;
}

/* Serializes and deletes `record`. Returns null if `record` is null. */
static char *serialize_undo_record(cJSON *record)
{
    char *text = record ? cJSON_PrintUnformatted(record) : nullptr;
    cJSON_Delete(record);
    return text;
}

char *edit_create_key_undo_record(const struct bundle *bundle, const char *key, struct error *error)
{
    return serialize_undo_record(create_key_record(bundle, key, error));
}

char *edit_create_list_undo_record(const struct bundle *bundle, const char *key,
                                   const char *const *items, size_t count, struct error *error)
{
    struct key_editor editor;
    if (!key_editor_open(&editor, bundle, key, error))
        return nullptr;
    cJSON *missing_items = key_editor_find_absent_strings(&editor, items, count);
    cJSON *record = missing_items ? create_key_record(bundle, key, error) : nullptr;
    if (record) {
        add_member_copy(record, "items", missing_items);
        cJSON_AddBoolToObject(record, "starts", !key_editor_get_value(&editor));
        cJSON_DeleteItemFromObjectCaseSensitive(record, "value");
    }
    cJSON_Delete(missing_items);
    key_editor_close(&editor);
    return serialize_undo_record(record);
}

/* Returns an array of `edit_count` undo records for `edit`, whose rows are divided among the
 * records by `row_counts`. */
static cJSON *create_mapping_records(const struct bundle *bundle, const char *column,
                                     struct mapping_edit edit, const size_t *row_counts,
                                     size_t edit_count, struct error *error)
{
    char *key = mem_format_text("%s.map", column);
    cJSON *key_record = create_key_record(bundle, key, error);
    free(key);
    if (!key_record)
        return nullptr;
    json_add_cstr(key_record, "column", column);
    cJSON *records = cJSON_CreateArray();
    LIST(cJSON *) row_records = {};
    for (size_t i = 0; i < edit_count; i++) {
        cJSON *record = cJSON_Duplicate(key_record, true);
        cJSON_AddItemToArray(records, record);
        if (row_counts[i] && edit.rows[row_records.count].match != MATCH_EXACT)
            json_add_cstr(record, "match", match_kind_get_name(edit.rows[row_records.count].match));
        cJSON_AddArrayToObject(record, "rows");
        cJSON_AddArrayToObject(record, "added");
        for (size_t j = 0; j < row_counts[i]; j++)
            *LIST_ADD(row_records) = record;
    }
    edit.count = row_records.count;
    edit.undo_records = row_records.items;
    bool ok = mapping_edit_preview(bundle, column, &edit, error);
    free((void *)row_records.items);
    cJSON_Delete(key_record);
    if (ok)
        return records;
    cJSON_Delete(records);
    return nullptr;
}

/* Serializes the elements of `records` into `undo_records`, and deletes `records`. Returns false if
 * `records` is null. */
static bool serialize_undo_records(cJSON *records, char **undo_records)
{
    bool ok = records != nullptr;
    JSON_EACH(record, records)
        *undo_records++ = cJSON_PrintUnformatted(record);
    cJSON_Delete(records);
    return ok;
}

bool edit_create_mapping_undo_records(const struct bundle *bundle, const char *column,
                                      const struct map_row *rows, const size_t *row_counts,
                                      size_t edit_count, char **undo_records, struct error *error)
{
    cJSON *records = create_mapping_records(bundle, column, (struct mapping_edit){.rows = rows},
                                            row_counts, edit_count, error);
    return serialize_undo_records(records, undo_records);
}

/* Changes each "position" in the removal `records` to what separate edits would record. */
static void adjust_removal_positions(cJSON *records)
{
    LIST(size_t) positions = {};
    LIST(size_t) row_counts = {};
    JSON_EACH(record, records) {
        *LIST_ADD(row_counts) = (size_t)cJSON_GetArraySize(json_get_member(record, "rows"));
        JSON_EACH(row, json_get_member(record, "rows"))
            *LIST_ADD(positions) = json_get_count(row, "position");
    }
    row_positions_split_removals(positions.items, row_counts.items, row_counts.count);
    size_t index = 0;
    JSON_EACH(record, records)
        for (cJSON *row = json_get_member(record, "rows")->child; row && index < positions.count;
             row = row->next)
            cJSON_ReplaceItemInObjectCaseSensitive(
                row, "position", cJSON_CreateNumber((double)positions.items[index++]));
    free(positions.items);
    free(row_counts.items);
}

bool edit_create_removal_undo_records(const struct bundle *bundle, const char *column,
                                      const struct map_row *rows, const size_t *row_counts,
                                      size_t edit_count, bool must_exist, char **undo_records,
                                      struct error *error)
{
    cJSON *records =
        create_mapping_records(bundle, column, (struct mapping_edit){.rows = rows, .remove = true},
                               row_counts, edit_count, error);
    for (cJSON *record = records ? records->child : nullptr; record; record = record->next) {
        const cJSON *absent = json_get_first_child(json_get_member(record, "added"));
        if (absent && must_exist) {
            error_write(error, STATUS_USAGE,
                        "%s has no %s mapping of \"%s\". rowcall mappings lists the entries, and"
                        " --match selects a pattern entry.",
                        column, match_kind_get_name(rows[0].match), absent->valuestring);
            cJSON_Delete(records);
            return false;
        }
        cJSON_DeleteItemFromObjectCaseSensitive(record, "added");
    }
    adjust_removal_positions(records);
    return serialize_undo_records(records, undo_records);
}

static bool restore_key(struct key_editor *editor, const cJSON *record)
{
    const cJSON *value = json_get_member(record, "value");
    if (!(value ? key_editor_set_value(editor, value) : key_editor_remove_value(editor)))
        return false;
    const cJSON *column = key_editor_get_parent(editor);
    if (json_get_member(record, "declares") && cJSON_GetArraySize(column) == 1 &&
        !splice_remove_value(&editor->document, column, editor->error))
        return false;
    if (key_path_find_question(&editor->path, editor->document.root))
        return true;
    JSON_EACH(question, json_get_member(record, "questions"))
        if (!key_editor_append_entry(editor, "questions", question))
            return false;
    return true;
}

static bool undo_key_edit(struct bundle *bundle, const cJSON *record, struct error *error)
{
    struct key_editor editor;
    return key_editor_open(&editor, bundle, json_get_text(record, "key"), error) &&
           key_editor_finish(&editor, bundle, restore_key(&editor, record));
}

static void remove_list_elements(cJSON *list, const cJSON *items)
{
    struct dict removed = {};
    JSON_EACH(item, items)
        dict_add_key(&removed, str_from_cstr(cJSON_GetStringValue(item)));
    cJSON *next;
    for (cJSON *item = list->child; item; item = next) {
        next = item->next;
        if (dict_find_key(&removed, str_from_cstr(cJSON_GetStringValue(item))) != DICT_ABSENT)
            cJSON_Delete(cJSON_DetachItemViaPointer(list, item));
    }
    dict_free(&removed);
}

/* Removes the "items" of `record` from the list at "key" in `bundle`. Also removes a list that the
 * edit created, unless a later edit added elements. */
static bool undo_list_edit(struct bundle *bundle, const cJSON *record, struct error *error)
{
    struct key_editor editor;
    if (!key_editor_open(&editor, bundle, json_get_text(record, "key"), error))
        return false;
    cJSON *unset = key_editor_copy_list(&editor, nullptr);
    cJSON *list = key_editor_copy_list(&editor, key_editor_get_value(&editor));
    remove_list_elements(list, json_get_member(record, "items"));
    bool should_remove =
        cJSON_IsTrue(json_get_member(record, "starts")) && cJSON_Compare(list, unset, true);
    bool ok = !key_editor_get_value(&editor) ||
              (should_remove ? restore_key(&editor, record) : key_editor_set_value(&editor, list));
    cJSON_Delete(unset);
    cJSON_Delete(list);
    return key_editor_finish(&editor, bundle, ok);
}

static struct map_row read_old_row(const cJSON *item, enum match_kind match, struct arena *arena)
{
    ARENA_LIST(const char *) cells = {};
    JSON_EACH(cell, json_get_member(item, "cells"))
        *ARENA_LIST_ADD(arena, cells) = arena_strdup(arena, cJSON_GetStringValue(cell));
    return (struct map_row){arena_strdup(arena, json_get_text(item, "from")),
                            arena_strdup(arena, json_get_text(item, "to")),
                            arena_strdup(arena, json_get_text(item, "factor")),
                            arena_strdup(arena, json_get_text(item, "by")),
                            arena_strdup(arena, json_get_text(item, "on")),
                            arena_strdup(arena, json_get_text(item, "note")),
                            match,
                            json_get_count(item, "position"),
                            {cells.items, cells.count}};
}

static struct mapping_undo read_mapping_undo(const cJSON *record, struct arena *arena)
{
    struct mapping_undo undo = {.column = arena_strdup(arena, json_get_text(record, "column"))};
    enum match_kind match = match_kind_find(str_from_cstr(json_get_text(record, "match")));
    if (match == MATCH_KIND_COUNT)
        match = MATCH_EXACT;
    JSON_EACH(item, json_get_member(record, "rows"))
        *ARENA_LIST_ADD(arena, undo.old_rows) = read_old_row(item, match, arena);
    JSON_EACH(item, json_get_member(record, "added"))
        *ARENA_LIST_ADD(arena, undo.added_rows) = (struct map_row){
            .from = arena_strdup(arena, cJSON_GetStringValue(item)), .match = match};
    return undo;
}

bool edit_parse_mapping_undo_record(const char *record, struct arena *arena,
                                    struct mapping_undo *undo)
{
    cJSON *tree = cJSON_Parse(record);
    bool edits_only_rows = json_get_member(tree, "column") && json_get_member(tree, "value");
    if (edits_only_rows)
        *undo = read_mapping_undo(tree, arena);
    cJSON_Delete(tree);
    return edits_only_rows;
}

static bool restore_rows(struct bundle *bundle, const cJSON *record, struct error *error)
{
    struct arena arena = {};
    struct mapping_undo undo = read_mapping_undo(record, &arena);
    bool ok =
        edit_remove_mapping_rows(bundle, undo.column, undo.added_rows.items, undo.added_rows.count,
                                 error) &&
        edit_add_mapping_rows(bundle, undo.column, undo.old_rows.items, undo.old_rows.count, error);
    arena_free(&arena);
    return ok;
}

/* Restores the mapping rows of `record` in `bundle`. If the edit created the table and no row
 * remains, also unsets the "map" key. */
static bool undo_mapping_edit(struct bundle *bundle, const cJSON *record, struct error *error)
{
    struct key_editor editor;
    if (!restore_rows(bundle, record, error) ||
        !key_editor_open(&editor, bundle, json_get_text(record, "key"), error))
        return false;
    const struct bundle_file *file =
        bundle_find_table(bundle, json_get_text(key_editor_get_parent(&editor), "map"));
    bool should_remove = !json_get_member(record, "value") && file &&
                         table_file_is_blank(buf_get_str(&file->bytes), MAP_EDIT_HEADER);
    const cJSON *column = key_editor_get_parent(&editor);
    /* Without its table, a category that the edit declared would reject every row. */
    if (should_remove && json_get_member(record, "declares") && json_get_member(column, "source"))
        return key_editor_finish(&editor, bundle,
                                 splice_remove_value(&editor.document, column, error));
    return key_editor_finish(&editor, bundle, !should_remove || restore_key(&editor, record));
}

char *edit_add_example(struct bundle *bundle, const struct example_row *row, struct error *error)
{
    cJSON *record = create_key_record(bundle, "examples", error);
    bool is_blank;
    if (!record || !examples_file_set_row(bundle, row, record, &is_blank, error)) {
        cJSON_Delete(record);
        return nullptr;
    }
    json_add_cstr(record, "example_column", row->column);
    json_add_cstr(record, "input", row->input);
    return serialize_undo_record(record);
}

/* Restores the example of `record` in `bundle`. If the edit created the file and no row remains,
 * also unsets the "examples" key. */
static bool undo_example_edit(struct bundle *bundle, const cJSON *record, struct error *error)
{
    struct example_row row = {json_get_text(record, "example_column"),
                              json_get_text(record, "input"),
                              cJSON_GetStringValue(json_get_member(record, "expected"))};
    bool is_blank;
    return examples_file_set_row(bundle, &row, nullptr, &is_blank, error) &&
           (!is_blank || json_get_member(record, "value") || undo_key_edit(bundle, record, error));
}

bool edit_apply_undo_record(struct bundle *bundle, const char *record, struct error *error)
{
    cJSON *tree = cJSON_Parse(record);
    bool ok;
    if (!json_get_text(tree, "key")[0])
        ok = error_set(error, STATUS_FAILED,
                       "the record of this decision is damaged. Change the rules by hand.");
    else if (json_get_member(tree, "example_column"))
        ok = undo_example_edit(bundle, tree, error);
    else if (json_get_member(tree, "column"))
        ok = undo_mapping_edit(bundle, tree, error);
    else
        ok = json_get_member(tree, "items") ? undo_list_edit(bundle, tree, error)
                                            : undo_key_edit(bundle, tree, error);
    cJSON_Delete(tree);
    return ok;
}
