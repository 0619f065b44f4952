#include "base/json.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/unicode.h"

enum {
    LOAD_LIMIT = 1 << 30
};

void json_init(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){mem_alloc, free});
}

cJSON *json_get_member(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : nullptr;
}

const char *json_get_text(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(json_get_member(object, key));
    return text ? text : "";
}

uint64_t json_to_count(const cJSON *value)
{
    bool is_in_range =
        cJSON_IsNumber(value) && value->valuedouble >= 0 && value->valuedouble < 0x1p63;
    return is_in_range ? (uint64_t)value->valuedouble : 0;
}

uint64_t json_get_count(const cJSON *object, const char *key)
{
    return json_to_count(json_get_member(object, key));
}

struct decimal json_to_amount(const cJSON *value)
{
    struct decimal amount;
    return decimal_parse(str_from_cstr(cJSON_GetStringValue(value)), &amount) ? amount
                                                                              : (struct decimal){};
}

struct decimal json_get_amount(const cJSON *object, const char *key)
{
    return json_to_amount(json_get_member(object, key));
}

cJSON *json_new_string(struct str text)
{
    struct buf valid = {};
    unicode_add_text_without_nul(&valid, text);
    cJSON *string = cJSON_CreateString(buf_get_cstr(&valid));
    buf_free(&valid);
    return string;
}

void json_add_text(cJSON *object, const char *key, struct str text)
{
    cJSON_AddItemToObject(object, key, json_new_string(text));
}

void json_add_cstr(cJSON *object, const char *key, const char *text)
{
    json_add_text(object, key, str_from_cstr(text));
}

void json_add_count(cJSON *object, const char *key, uint64_t count)
{
    cJSON_AddNumberToObject(object, key, (double)count);
}

void json_add_id(cJSON *object, const char *key, int64_t id)
{
    if (id)
        json_add_count(object, key, (uint64_t)id);
    else
        cJSON_AddNullToObject(object, key);
}

void json_add_amount(cJSON *object, const char *key, struct decimal amount)
{
    char text[DECIMAL_TEXT_MAX];
    json_add_text(object, key, (struct str){text, decimal_write(amount, text)});
}

cJSON *json_new_list(struct text_list list)
{
    cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < list.count; i++)
        json_append_text(array, str_from_cstr(list.items[i]));
    return array;
}

void json_add_list(cJSON *object, const char *key, struct text_list list)
{
    cJSON_AddItemToObject(object, key, json_new_list(list));
}

void json_append_text(cJSON *array, struct str text)
{
    cJSON_AddItemToArray(array, json_new_string(text));
}

cJSON *json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

void json_print_text(struct buf *out, struct str text)
{
    bool needs_escapes = false;
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.ptr[i];
        needs_escapes |= byte < ' ' || byte > '~' || byte == '"' || byte == '\\';
    }
    if (!needs_escapes) {
        buf_add_char(out, '"');
        buf_add_str(out, text);
        buf_add_char(out, '"');
        return;
    }
    struct arena arena = {};
    cJSON *string = json_new_string(text);
    buf_add_cstr(out, json_print(&arena, string));
    cJSON_Delete(string);
    arena_free(&arena);
}

const char *json_print(struct arena *arena, const cJSON *value)
{
    char *printed = cJSON_PrintUnformatted(value);
    const char *text = arena_strdup(arena, printed);
    cJSON_free(printed);
    return text;
}

cJSON *json_load(const char *path, struct error *error)
{
    struct buf text = {};
    cJSON *tree = nullptr;
    if (file_load(path, LOAD_LIMIT, &text, error)) {
        tree = cJSON_ParseWithOpts(buf_get_cstr(&text), nullptr, true);
        if (!tree)
            error_set(error, STATUS_FAILED, "%s is damaged: it is not JSON. Run rowcall verify.",
                      path);
    }
    buf_free(&text);
    return tree;
}
