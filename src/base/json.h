/* json.h - typed access to cJSON trees. Keys are case-sensitive, and a null object has no
 * members.
 *
 * Call json_init at program start, so that cJSON allocates through mem.h and never returns null
 * because memory is exhausted. */
#ifndef ROWCALL_BASE_JSON_H
#define ROWCALL_BASE_JSON_H

#include <cjson/cJSON.h>

#include "base/decimal.h"
#include "base/error.h"
#include "base/text_list.h"

void json_init(void);

static inline const cJSON *json_get_first_child(const cJSON *list)
{
    return list ? list->child : nullptr;
}

/* Loops over the entries of an array or the members of an object, declaring `item` as the loop
 * variable. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define JSON_EACH(item, list) \
    for (const cJSON *item = json_get_first_child(list); item; item = item->next)
/* NOLINTEND(bugprone-macro-parentheses) */

cJSON *json_get_member(const cJSON *object, const char *key);
/* The following getters return "" or 0 if member `key` of `object` is absent or has another
 * type. */
[[gnu::returns_nonnull]] const char *json_get_text(const cJSON *object, const char *key);
uint64_t json_get_count(const cJSON *object, const char *key);
struct decimal json_get_amount(const cJSON *object, const char *key);
/* json_to_count and json_to_amount return 0 if `value` is null or has another type. */
uint64_t json_to_count(const cJSON *value);
struct decimal json_to_amount(const cJSON *value);

cJSON *json_new_list(struct text_list list);
/* Returns a valid JSON string for any `text`: NUL and invalid UTF-8 bytes become U+FFFD. */
cJSON *json_new_string(struct str text);
void json_add_text(cJSON *object, const char *key, struct str text);
void json_add_cstr(cJSON *object, const char *key, const char *text);
void json_add_count(cJSON *object, const char *key, uint64_t count);
/* Adds the run or decision `id` to `object` as `key`, or JSON null if `id` is 0. */
void json_add_id(cJSON *object, const char *key, int64_t id);
/* Adds `amount` as a string, because a JSON number would lose precision as a double. */
void json_add_amount(cJSON *object, const char *key, struct decimal amount);
void json_add_list(cJSON *object, const char *key, struct text_list list);
void json_append_text(cJSON *array, struct str text);
/* Appends an empty object to `array`, and returns the new object. */
cJSON *json_append_object(cJSON *array);

/* Appends `text` to `out` as a JSON string, with its quotes. */
void json_print_text(struct buf *out, struct str text);
/* Returns `value` as single-line JSON text, allocated in `arena`. */
const char *json_print(struct arena *arena, const cJSON *value);

/* Parses the JSON file at `path`, which rowcall wrote. Returns null after setting `error`, or a
 * tree that the caller frees with cJSON_Delete. */
cJSON *json_load(const char *path, struct error *error);

#endif
