/* key_editor.h - edits one key of a rules file. Private to src/rules.
 *
 * Changes apply to a copy of the text, which key_editor_finish stores in the bundle. */
#ifndef ROWCALL_RULES_EDIT_KEY_EDITOR_H
#define ROWCALL_RULES_EDIT_KEY_EDITOR_H

#include "rules/bundle.h"
#include "rules/document.h"
#include "rules/edit/key_path.h"

struct key_editor {
    struct json_document document;
    const char *key;
    struct key_path path;
    struct error *error;
};

/* Opens `key` of `bundle` for editing. After a failure, `editor` needs no key_editor_close. */
bool key_editor_open(struct key_editor *editor, const struct bundle *bundle, const char *key,
                     struct error *error);
void key_editor_close(struct key_editor *editor);
/* Closes `editor` and, if `ok` is true, stores its text in `bundle`. */
bool key_editor_finish(struct key_editor *editor, struct bundle *bundle, bool ok);

/* Return the value and the parent object of `editor->key`, respectively, or null if absent. Any
 * change to `editor->document` invalidates the returned pointer. */
const cJSON *key_editor_get_value(const struct key_editor *editor);
const cJSON *key_editor_get_parent(const struct key_editor *editor);

/* Validates `value` and assigns it to the key of `editor`, adding any missing parent objects. */
bool key_editor_set_value(struct key_editor *editor, const cJSON *value);
bool key_editor_remove_value(struct key_editor *editor);
/* Removes the questions for `editor->key` from `editor->document`. */
bool key_editor_remove_questions(struct key_editor *editor);
/* Appends `value` to the top-level list `name`, creating the list if necessary. */
bool key_editor_append_entry(struct key_editor *editor, const char *name, const cJSON *value);

/* The following functions return a list that the caller deletes. */

/* Returns a copy of `value` or, if `value` is null, the default strings of `editor`'s key. */
cJSON *key_editor_copy_list(const struct key_editor *editor, const cJSON *value);
/* Returns the distinct strings among the `count` `items` that are absent from the list at
 * `editor->key`. Returns null if `editor->key` is not a string list. */
cJSON *key_editor_find_absent_strings(const struct key_editor *editor, const char *const *items,
                                      size_t count);

#endif
