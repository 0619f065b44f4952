#include "rules/schema.h"

#include "rules/keys.h"

static void add_section(cJSON *schema, const struct rule_section *section);

static void add_type(cJSON *schema, const char *type)
{
    cJSON_AddStringToObject(schema, "type", type);
}

static void add_string_type(cJSON *schema, const struct rule_key *key)
{
    add_type(schema, "string");
    if (!key->may_be_empty)
        json_add_count(schema, "minLength", 1);
}

static void add_numeric_range_schema(cJSON *schema, const char *type, uint64_t min, uint64_t max)
{
    add_type(schema, type);
    json_add_count(schema, "minimum", min);
    json_add_count(schema, "maximum", max);
}

/* Makes `schema` an array of `min` to `max` elements (0 for no limit). Returns the element
 * schema. */
static cJSON *add_array_type(cJSON *schema, uint64_t min, uint64_t max)
{
    add_type(schema, "array");
    if (min)
        json_add_count(schema, "minItems", min);
    if (max)
        json_add_count(schema, "maxItems", max);
    return cJSON_AddObjectToObject(schema, "items");
}

static void add_keyword_enum(cJSON *schema, const struct rule_key *key)
{
    cJSON *keywords = cJSON_AddArrayToObject(schema, "enum");
    for (size_t i = 0; i < key->keyword_count; i++)
        if (key_get_keyword(key, i))
            cJSON_AddItemToArray(keywords, cJSON_CreateString(key_get_keyword(key, i)));
}

static void add_string_or_array_schema(cJSON *schema, const struct rule_key *key,
                                       uint64_t min_count, uint64_t max_count)
{
    cJSON *alternatives = cJSON_AddArrayToObject(schema, "oneOf");
    add_string_type(json_append_object(alternatives), key);
    add_string_type(add_array_type(json_append_object(alternatives), min_count, max_count), key);
}

static void add_value_schema(cJSON *schema, const struct rule_key *key)
{
    switch (key->kind) {
    case KIND_TEXT:
        add_string_type(schema, key);
        break;
    case KIND_FLAG:
        add_type(schema, "boolean");
        break;
    case KIND_COUNT:
        add_numeric_range_schema(schema, "integer", key->min, key->max);
        break;
    case KIND_RATIO:
        add_numeric_range_schema(schema, "number", 0, 1);
        break;
    case KIND_KEYWORD:
        add_keyword_enum(schema, key);
        break;
    case KIND_TEXTS:
        add_string_type(add_array_type(schema, key->min, 0), key);
        break;
    case KIND_NAMES:
        add_string_or_array_schema(schema, key, 2, 2);
        break;
    case KIND_TEXT_OR_TEXTS:
        add_string_or_array_schema(schema, key, 1, 0);
        break;
    case KIND_PAIRS:
        add_type(schema, "object");
        add_string_type(cJSON_AddObjectToObject(schema, "additionalProperties"), key);
        break;
    case KIND_OBJECT:
        add_section(schema, key->section);
        break;
    case KIND_OBJECTS:
        add_section(add_array_type(schema, 0, RULES_LIST_MAX), key->section);
        break;
    case KIND_TEXTS_OR_OBJECTS: {
        cJSON *alternatives =
            cJSON_AddArrayToObject(add_array_type(schema, 0, RULES_LIST_MAX), "oneOf");
        add_string_type(json_append_object(alternatives), key);
        add_section(json_append_object(alternatives), key->section);
        break;
    }
    }
}

static void add_description(cJSON *schema, const char *name, const struct rule_key *key,
                            void (*describe)(struct buf *, const struct rule_key *))
{
    struct buf text = {};
    describe(&text, key);
    json_add_text(schema, name, buf_get_str(&text));
    buf_free(&text);
}

/* Adds to `schema` the constraint on the type of a column that has `key`. */
static void add_applicable_types(cJSON *schema, const struct rule_key *key)
{
    cJSON *type = cJSON_AddObjectToObject(cJSON_AddObjectToObject(schema, "properties"), "type");
    cJSON *types = cJSON_AddArrayToObject(type, "enum");
    for (enum value_type column_type = 0; column_type < TYPE_COUNT; column_type++)
        if (key_applies_to_type(key, column_type))
            cJSON_AddItemToArray(types, cJSON_CreateString(type_get_name(column_type)));
    if (!key_applies_to_type(key, TYPE_TEXT))
        cJSON_AddItemToArray(cJSON_AddArrayToObject(schema, "required"),
                             cJSON_CreateString("type"));
}

static void add_section(cJSON *schema, const struct rule_section *section)
{
    cJSON_AddStringToObject(schema, "title", section->title);
    if (section->prefix)
        cJSON_AddStringToObject(schema, "x-prefix", section->prefix);
    add_type(schema, "object");
    cJSON_AddFalseToObject(schema, "additionalProperties");
    cJSON *required = cJSON_AddArrayToObject(schema, "required");
    cJSON *properties = cJSON_AddObjectToObject(schema, "properties");
    cJSON *dependencies =
        section == &section_column ? cJSON_AddObjectToObject(schema, "dependencies") : nullptr;
    for (const struct rule_key *key = section->keys; key < section->keys + section->count; key++) {
        cJSON *property = cJSON_AddObjectToObject(properties, key->name);
        cJSON_AddStringToObject(property, "description", key->help);
        add_description(property, "x-takes", key, key_describe_value);
        if (key->types) {
            add_description(property, "x-types", key, key_describe_types);
            add_applicable_types(cJSON_AddObjectToObject(dependencies, key->name), key);
        }
        add_value_schema(property, key);
        if (key->required)
            cJSON_AddItemToArray(required, cJSON_CreateString(key->name));
    }
}

cJSON *schema_create(void)
{
    cJSON *schema = cJSON_CreateObject();
    cJSON_AddStringToObject(schema, "$schema", "http://json-schema.org/draft-07/schema#");
    cJSON_AddStringToObject(schema, "description", "The rules by which rowcall cleans a feed.");
    add_section(schema, &section_top);
    return schema;
}
