#include "base/json_struct.h"

#include <string.h>

/* The layout of every ARENA_LIST. */
struct untyped_list {
    char *items;
    size_t count;
};

/* NOLINTBEGIN(misc-no-recursion): the depth is that of the schema, not of the input. */

static void write_members(const struct json_schema *schema, const char *value, cJSON *object);

static struct untyped_list load_list(const void *member)
{
    struct untyped_list list;
    memcpy(&list, member, sizeof list);
    return list;
}

static void *load_pointer(const void *member)
{
    void *pointer;
    memcpy((void *)&pointer, member, sizeof pointer);
    return pointer;
}

static bool is_empty_member(const struct json_field *field, const void *member)
{
    if (field->type == JSON_FIELD_TEXT)
        return !str_from_cstr(load_pointer(member)).len;
    if (field->type == JSON_FIELD_COUNT)
        return !*(const uint64_t *)member;
    return !load_pointer(member);
}

static cJSON *write_list(const struct json_field *field, struct untyped_list list)
{
    cJSON *json = field->type == JSON_FIELD_MAP ? cJSON_CreateObject() : cJSON_CreateArray();
    for (size_t i = 0; i < list.count; i++) {
        const char *item = list.items + i * field->schema->size;
        cJSON *element = json_struct_write(field->schema, item);
        if (field->type == JSON_FIELD_MAP)
            cJSON_AddItemToObject(json, load_pointer(item), element);
        else
            cJSON_AddItemToArray(json, element);
    }
    return json;
}

static cJSON *write_value(const struct json_field *field, const void *member)
{
    char digits[DECIMAL_TEXT_MAX];
    switch (field->type) {
    case JSON_FIELD_TEXT:
        return json_new_string(str_from_cstr(load_pointer(member)));
    case JSON_FIELD_COUNT:
        return cJSON_CreateNumber((double)*(const uint64_t *)member);
    case JSON_FIELD_NUMBER:
        return cJSON_CreateNumber(*(const double *)member);
    case JSON_FIELD_BOOL:
        return cJSON_CreateBool(*(const bool *)member);
    case JSON_FIELD_AMOUNT:
        return json_new_string(
            (struct str){digits, decimal_write(*(const struct decimal *)member, digits)});
    case JSON_FIELD_ENUM:
        return cJSON_CreateString(field->get_name(*(const unsigned *)member));
    case JSON_FIELD_TEXT_LIST:
        return json_new_list(*(const struct text_list *)member);
    case JSON_FIELD_STRUCT:
        return json_struct_write(field->schema, member);
    case JSON_FIELD_POINTER:
        return json_struct_write(field->schema, load_pointer(member));
    case JSON_FIELD_TREE:
        return cJSON_Duplicate(load_pointer(member), true);
    default:
        return write_list(field, load_list(member));
    }
}

static void write_members(const struct json_schema *schema, const char *value, cJSON *object)
{
    for (const struct json_field *field = schema->fields; field->type; field++) {
        const char *member = value + field->offset;
        if (field->empty_form != JSON_EMPTY_AS_VALUE && is_empty_member(field, member)) {
            if (field->empty_form == JSON_EMPTY_AS_NULL)
                cJSON_AddNullToObject(object, field->key);
        } else if (field->type == JSON_FIELD_FLATTENED) {
            write_members(field->schema, load_pointer(member), object);
        } else {
            cJSON_AddItemToObject(object, field->key, write_value(field, member));
        }
    }
}

cJSON *json_struct_write(const struct json_schema *schema, const void *value)
{
    if (!schema->fields->key)
        return write_value(schema->fields, (const char *)value + schema->fields->offset);
    cJSON *object = cJSON_CreateObject();
    write_members(schema, value, object);
    return object;
}

static void store_pointer(void *member, const void *pointer)
{
    memcpy(member, (const void *)&pointer, sizeof pointer);
}

static unsigned read_enum(const struct json_field *field, struct str name)
{
    for (unsigned value = 0; field->get_name(value); value++)
        if (str_equal(name, str_from_cstr(field->get_name(value))))
            return value;
    return 0;
}

static void read_list(const struct json_field *field, const cJSON *json, struct arena *arena,
                      void *member)
{
    bool is_text = field->type == JSON_FIELD_TEXT_LIST;
    size_t size = is_text ? sizeof(const char *) : field->schema->size;
    struct untyped_list list = {json ? arena_calloc(arena, 1, size) : nullptr, 0};
    JSON_EACH(element, json) {
        list.items = arena_grow_array(arena, list.items, list.count, size);
        char *item = list.items + list.count++ * size;
        if (is_text || field->type == JSON_FIELD_MAP)
            store_pointer(item,
                          arena_strdup(arena, is_text ? element->valuestring : element->string));
        if (!is_text)
            json_struct_read(field->schema, element, arena, item);
    }
    memcpy(member, &list, sizeof list);
}

static void read_value(const struct json_field *field, const cJSON *json, struct arena *arena,
                       void *member)
{
    struct str text = str_from_cstr(cJSON_GetStringValue(json));
    switch (field->type) {
    case JSON_FIELD_TEXT:
        store_pointer(member, arena_copy_str(arena, text).ptr);
        break;
    case JSON_FIELD_COUNT:
        *(uint64_t *)member = json_to_count(json);
        break;
    case JSON_FIELD_NUMBER:
        *(double *)member = json && cJSON_IsNumber(json) ? json->valuedouble : 0;
        break;
    case JSON_FIELD_BOOL:
        *(bool *)member = cJSON_IsTrue(json);
        break;
    case JSON_FIELD_AMOUNT:
        *(struct decimal *)member = json_to_amount(json);
        break;
    case JSON_FIELD_ENUM:
        *(unsigned *)member = read_enum(field, text);
        break;
    case JSON_FIELD_STRUCT:
        json_struct_read(field->schema, json, arena, member);
        break;
    case JSON_FIELD_POINTER:
    case JSON_FIELD_FLATTENED:
        if (json && !cJSON_IsNull(json)) {
            store_pointer(member, arena_calloc(arena, 1, field->schema->size));
            json_struct_read(field->schema, json, arena, load_pointer(member));
        }
        break;
    case JSON_FIELD_TREE:
        store_pointer(member, cJSON_Duplicate(json, true));
        break;
    default:
        read_list(field, json, arena, member);
    }
}

void json_struct_read(const struct json_schema *schema, const cJSON *json, struct arena *arena,
                      void *value)
{
    for (const struct json_field *field = schema->fields; field->type; field++) {
        const cJSON *member = field->key ? json_get_member(json, field->key) : json;
        read_value(field, member && field->type == JSON_FIELD_FLATTENED ? json : member, arena,
                   (char *)value + field->offset);
    }
}

/* NOLINTEND(misc-no-recursion) */
