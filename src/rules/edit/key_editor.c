#include "rules/edit/key_editor.h"

#include "rules/compile/validate.h"
#include "rules/edit/splice.h"

/* Checks the JSON types of the objects and lists that enclose `editor->key`. `name` prefixes the
 * error message. Does not validate the value of `editor->key`, which the edit may replace. */
static bool check_enclosing_types(const struct key_editor *editor, const char *name)
{
    const cJSON *root = editor->document.root;
    const struct key_path *path = &editor->path;
    const cJSON *top = json_get_member(root, path->top->name);
    const cJSON *parent = key_editor_get_parent(editor);
    const cJSON *questions = json_get_member(root, "questions");
    if (cJSON_IsObject(root) && (!top || !path->has_entry || cJSON_IsArray(top)) &&
        (!parent || !path->option || cJSON_IsObject(parent)) &&
        (!questions || cJSON_IsArray(questions)))
        return true;
    const cJSON *error_node;
    validate_rules(root, &error_node, editor->error);
    return error_prefix(editor->error, "%s", name);
}

bool key_editor_open(struct key_editor *editor, const struct bundle *bundle, const char *key,
                     struct error *error)
{
    const struct bundle_file *file = &bundle->files.items[0];
    *editor = (struct key_editor){.key = key, .error = error};
    if (document_parse(&editor->document, file->path, buf_get_str(&file->bytes), error) &&
        key_path_parse(&editor->path, editor->document.root, key, error) &&
        check_enclosing_types(editor, file->path))
        return true;
    key_editor_close(editor);
    return false;
}

void key_editor_close(struct key_editor *editor)
{
    document_free(&editor->document);
}

bool key_editor_finish(struct key_editor *editor, struct bundle *bundle, bool ok)
{
    ok = ok ? bundle_set_rules(bundle, buf_get_str(&editor->document.text), editor->error)
            : error_prefix(editor->error, "%s", editor->key);
    key_editor_close(editor);
    return ok;
}

const cJSON *key_editor_get_value(const struct key_editor *editor)
{
    return key_path_get_value(&editor->path, editor->document.root);
}

const cJSON *key_editor_get_parent(const struct key_editor *editor)
{
    return key_path_get_parent(&editor->path, editor->document.root);
}

static cJSON *wrap_in_array(const cJSON *value)
{
    cJSON *list = cJSON_CreateArray();
    cJSON_AddItemToArray(list, cJSON_Duplicate(value, true));
    return list;
}

bool key_editor_append_entry(struct key_editor *editor, const char *name, const cJSON *value)
{
    struct json_document *document = &editor->document;
    const cJSON *present = json_get_member(document->root, name);
    if (present)
        return splice_append_value(document, present, nullptr, value, editor->error);
    cJSON *list = wrap_in_array(value);
    bool ok = splice_append_value(document, document->root, name, list, editor->error);
    cJSON_Delete(list);
    return ok;
}

static bool check_value(const struct key_editor *editor, const cJSON *value)
{
    const struct key_path *path = &editor->path;
    const cJSON *error_node;
    if (path->option || !path->has_entry)
        return validate_value(path->option ? path->option : path->top, value, &error_node,
                              editor->error);
    cJSON *list = wrap_in_array(value);
    bool ok = validate_value(path->top, list, &error_node, editor->error);
    cJSON_Delete(list);
    return ok;
}

static bool add_parent(struct key_editor *editor, const cJSON *parent)
{
    const char *name = editor->path.top->name;
    if (editor->path.has_entry)
        return key_editor_append_entry(editor, name, parent);
    return splice_append_value(&editor->document, editor->document.root, name, parent,
                               editor->error);
}

bool key_editor_set_value(struct key_editor *editor, const cJSON *value)
{
    const struct key_path *path = &editor->path;
    if (!check_value(editor, value))
        return false;
    if (key_editor_get_value(editor))
        return splice_replace_value(&editor->document, key_editor_get_value(editor), value,
                                    editor->error);
    if (!path->option)
        return add_parent(editor, value);
    if (key_editor_get_parent(editor))
        return splice_append_value(&editor->document, key_editor_get_parent(editor),
                                   path->option->name, value, editor->error);
    cJSON *parent = cJSON_CreateObject();
    if (path->column.len)
        json_add_text(parent, "name", path->column);
    cJSON_AddItemToObject(parent, path->option->name, cJSON_Duplicate(value, true));
    bool ok = add_parent(editor, parent);
    cJSON_Delete(parent);
    return ok;
}

/* Removes `node`, or `parent` if `node` is its only child. */
static bool remove_node_or_parent(struct key_editor *editor, const cJSON *node, const cJSON *parent)
{
    return splice_remove_value(&editor->document, parent->child->next ? node : parent,
                               editor->error);
}

bool key_editor_remove_value(struct key_editor *editor)
{
    const cJSON *value = key_editor_get_value(editor);
    if (value && editor->path.option)
        return remove_node_or_parent(editor, value, key_editor_get_parent(editor));
    return !value || splice_remove_value(&editor->document, value, editor->error);
}

bool key_editor_remove_questions(struct key_editor *editor)
{
    const cJSON *question;
    while ((question = key_path_find_question(&editor->path, editor->document.root)))
        if (!remove_node_or_parent(editor, question,
                                   json_get_member(editor->document.root, "questions")))
            return false;
    return true;
}

cJSON *key_editor_copy_list(const struct key_editor *editor, const cJSON *value)
{
    if (value)
        return cJSON_Duplicate(value, true);
    struct text_list tokens = {};
    if (editor->path.option == key_find(&section_column, STR("missing")))
        tokens = spec_get_missing_tokens(
            &(struct value_spec){.type = key_get_column_type(key_editor_get_parent(editor))});
    return tokens.count ? cJSON_CreateStringArray(tokens.items, (int)tokens.count)
                        : cJSON_CreateArray();
}

cJSON *key_editor_find_absent_strings(const struct key_editor *editor, const char *const *items,
                                      size_t count)
{
    const cJSON *value = key_editor_get_value(editor);
    const struct rule_key *option = editor->path.option;
    if (!option || option->kind != KIND_TEXTS || (value && !cJSON_IsArray(value))) {
        error_write(editor->error, STATUS_USAGE, "this is not a list of texts.");
        return nullptr;
    }
    struct dict present = {};
    cJSON *list = key_editor_copy_list(editor, value);
    JSON_EACH(item, list)
        dict_add_key(&present, str_from_cstr(cJSON_GetStringValue(item)));
    cJSON_Delete(list);
    cJSON *missing_items = cJSON_CreateArray();
    for (size_t i = 0; i < count; i++) {
        size_t known = present.keys.count;
        if (dict_add_key(&present, str_from_cstr(items[i])) == known)
            json_append_text(missing_items, str_from_cstr(items[i]));
    }
    dict_free(&present);
    return missing_items;
}
