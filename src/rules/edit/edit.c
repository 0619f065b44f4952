/* edit.c - sets, unsets and extends the keys of a rules file. */
#include "rules/edit/edit.h"

#include <stdlib.h>

#include "input/source.h"
#include "rules/edit/key_editor.h"
#include "rules/edit/splice.h"
#include "rules/edit/value_parser.h"

/* Returns the current list or object of `editor`'s key with `additions` appended. Takes ownership
 * of `additions`. */
static cJSON *merge_with_current_value(const struct key_editor *editor, cJSON *additions)
{
    const cJSON *present = key_editor_get_value(editor);
    cJSON *merged = cJSON_IsArray(additions) ? key_editor_copy_list(editor, present)
                                             : cJSON_Duplicate(present, true);
    if (!additions || !merged || merged->type != additions->type) {
        cJSON_Delete(merged);
        return additions;
    }
    JSON_EACH(item, additions) {
        cJSON *existing = merged->child;
        while (existing && !(item->string ? strcmp(existing->string, item->string) == 0
                                          : cJSON_Compare(existing, item, true)))
            existing = existing->next;
        if (existing)
            cJSON_ReplaceItemViaPointer(merged, existing, cJSON_Duplicate(item, true));
        else
            cJSON_AddItemToArray(merged, cJSON_Duplicate(item, true));
    }
    cJSON_Delete(additions);
    return merged;
}

const char *edit_get_append_operand(const char *value)
{
    return str_starts_with(str_from_cstr(value), STR("+[\"")) ||
                   str_starts_with(str_from_cstr(value), STR("+[{\"")) ||
                   str_starts_with(str_from_cstr(value), STR("+{\""))
               ? value + 1
               : nullptr;
}

bool edit_set_key(struct bundle *bundle, const char *key, const char *value, struct error *error)
{
    struct key_editor editor;
    if (!key_editor_open(&editor, bundle, key, error))
        return false;
    if (!*value && key_path_find_question(&editor.path, editor.document.root))
        return key_editor_finish(&editor, bundle,
                                 key_editor_remove_questions(&editor) &&
                                     key_editor_remove_value(&editor));
    const char *addition = edit_get_append_operand(value);
    cJSON *parsed =
        value_parser_parse_text(editor.path.option ? editor.path.option : editor.path.top,
                                addition ? addition : value, error);
    if (addition)
        parsed = merge_with_current_value(&editor, parsed);
    bool ok =
        parsed && key_editor_set_value(&editor, parsed) && key_editor_remove_questions(&editor);
    cJSON_Delete(parsed);
    return key_editor_finish(&editor, bundle, ok);
}

bool edit_unset_key(struct bundle *bundle, const char *key, struct error *error)
{
    struct key_editor editor;
    return key_editor_open(&editor, bundle, key, error) &&
           key_editor_finish(&editor, bundle,
                             key_editor_remove_questions(&editor) &&
                                 key_editor_remove_value(&editor));
}

bool edit_declare_category(struct bundle *bundle, const char *column, const char *source,
                           struct error *error)
{
    char *source_key = mem_format_text("%s.source", column);
    char *type_key = mem_format_text("%s.type", column);
    struct key_editor editor;
    bool ok = key_editor_open(&editor, bundle, source_key, error);
    if (ok) {
        const cJSON *declared = key_editor_get_parent(&editor);
        ok = declared ? source_names_match(json_get_text(declared, "source"), source) ||
                            error_set(error, STATUS_USAGE,
                                      "There is a column \"%s\" already, which does not read %s. "
                                      "Choose another name.",
                                      column, source)
                      : edit_set_key(bundle, source_key, source, error) &&
                            edit_set_key(bundle, type_key, "category", error);
        key_editor_close(&editor);
    }
    free(source_key);
    free(type_key);
    return ok;
}

char *edit_get_canonical_key(const struct bundle *bundle, const char *key, struct error *error)
{
    struct key_editor editor;
    if (!key_editor_open(&editor, bundle, key, error))
        return nullptr;
    char *canonical = key_path_format(&editor.path, editor.document.root);
    key_editor_close(&editor);
    return canonical;
}

bool edit_extend_list(struct bundle *bundle, const char *key, const char *const *items,
                      size_t count, struct error *error)
{
    struct key_editor editor;
    if (!key_editor_open(&editor, bundle, key, error))
        return false;
    cJSON *missing_items = key_editor_find_absent_strings(&editor, items, count);
    bool ok = missing_items != nullptr;
    if (ok && cJSON_GetArraySize(missing_items) == 1 && key_editor_get_value(&editor)) {
        ok = splice_append_value(&editor.document, key_editor_get_value(&editor), nullptr,
                                 missing_items->child, error);
    } else if (ok && missing_items->child) {
        cJSON *list = key_editor_copy_list(&editor, key_editor_get_value(&editor));
        while (missing_items->child)
            cJSON_AddItemToArray(list,
                                 cJSON_DetachItemViaPointer(missing_items, missing_items->child));
        ok = key_editor_set_value(&editor, list);
        cJSON_Delete(list);
    }
    cJSON_Delete(missing_items);
    return key_editor_finish(&editor, bundle, ok);
}

bool edit_key_contains(const char *outer, const char *inner)
{
    size_t len = strlen(outer);
    return strncmp(outer, inner, len) == 0 && (inner[len] == '\0' || inner[len] == '.');
}
