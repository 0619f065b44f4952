#include "rules/keys.h"

#include <assert.h>
#include <math.h>

const struct rule_key *key_find(const struct rule_section *section, struct str name)
{
    for (size_t i = 0; i < section->count; i++)
        if (str_equal(name, str_from_cstr(section->keys[i].name)))
            return &section->keys[i];
    return nullptr;
}

bool key_applies_to_type(const struct rule_key *key, enum value_type type)
{
    return !key->types || key->types >> type & 1;
}

const char *key_get_keyword(const struct rule_key *key, size_t number)
{
    return key->keywords ? key->keywords[number] : key->get_keyword(number);
}

size_t key_find_keyword(const struct rule_key *key, const char *keyword)
{
    size_t number = 0;
    while (number < key->keyword_count &&
           !(key_get_keyword(key, number) && strcmp(key_get_keyword(key, number), keyword) == 0))
        number++;
    return number;
}

enum value_type key_get_column_type(const cJSON *column)
{
    size_t type =
        key_find_keyword(key_find(&section_column, STR("type")), json_get_text(column, "type"));
    return type < TYPE_COUNT ? (enum value_type)type : TYPE_TEXT;
}

/* Returns the separator before a list element: " or " if `last` is true, else ", ". */
static const char *get_list_separator(bool last)
{
    return last ? " or " : ", ";
}

static void describe_keywords(struct buf *out, const struct rule_key *key)
{
    size_t start = out->len;
    for (size_t i = 0; i < key->keyword_count; i++)
        if (key_get_keyword(key, i))
            buf_printf(out, "%s\"%s\"",
                       out->len > start ? get_list_separator(i + 1 == key->keyword_count) : "",
                       key_get_keyword(key, i));
}

void key_describe_value(struct buf *out, const struct rule_key *key)
{
    static const char *const kinds[] = {
        [KIND_TEXT] = "text",
        [KIND_FLAG] = "true or false",
        [KIND_RATIO] = "a number from 0 to 1",
        [KIND_TEXTS] = "a list of texts",
        [KIND_NAMES] = "text, or a list of two texts",
        [KIND_TEXT_OR_TEXTS] = "text, or a list of texts",
        [KIND_PAIRS] = "an object of texts",
        [KIND_OBJECT] = "an object",
        [KIND_OBJECTS] = "a list of objects",
        [KIND_TEXTS_OR_OBJECTS] = "a list of texts or objects",
    };
    if (key->kind == KIND_KEYWORD) {
        describe_keywords(out, key);
    } else if (key->kind == KIND_COUNT) {
        if (key->min < key->max)
            buf_printf(out, "a whole number from %u to ", (unsigned)key->min);
        buf_add_count(out, key->max);
    } else {
        buf_add_cstr(out, kinds[key->kind]);
    }
}

void key_describe_types(struct buf *out, const struct rule_key *key)
{
    size_t start = out->len;
    for (enum value_type type = 0; type < TYPE_COUNT; type++)
        if (key_applies_to_type(key, type))
            buf_printf(out, "%s%s",
                       out->len > start ? get_list_separator(key->types >> type == 1) : "",
                       type_get_name(type));
}

/* Copies the strings of `list` to `arena`. An object yields alternating keys and values. */
static struct text_list copy_string_list(const cJSON *list, struct arena *arena)
{
    const char **items =
        (const char **)arena_calloc(arena, (size_t)cJSON_GetArraySize(list) * 2 + 1, sizeof *items);
    size_t count = 0;
    if (cJSON_IsString(list))
        items[count++] = arena_strdup(arena, list->valuestring);
    JSON_EACH(item, list) {
        if (cJSON_IsObject(list))
            items[count++] = arena_strdup(arena, item->string);
        items[count++] = arena_strdup(arena, item->valuestring);
    }
    return (struct text_list){items, count};
}

/* Converts `ratio` to a decimal. Any ratio with up to twelve decimals is recovered exactly from
 * its double. */
static struct decimal convert_ratio_to_decimal(double ratio)
{
    struct decimal exact = {llround(ratio * (double)decimal_pow10(DECIMAL_SCALE_MAX)),
                            DECIMAL_SCALE_MAX};
    return decimal_trim_zeros(exact);
}

/* Stores `number` in `member`: a bool, an int or enum, or a 64-bit integer, according to `size`. */
static void store_number(void *member, size_t size, uint64_t number)
{
    if (size == sizeof(bool))
        *(bool *)member = number;
    else if (size == sizeof(unsigned))
        memcpy(member, &(unsigned){(unsigned)number}, size);
    else
        memcpy(member, &number, sizeof number);
}

static void store_value(const struct rule_key *key, const cJSON *value, void *member,
                        struct arena *arena)
{
    switch (key->kind) {
    case KIND_TEXT:
        *(const char **)member = arena_strdup(arena, value->valuestring);
        break;
    case KIND_FLAG:
        *(bool *)member = cJSON_IsTrue(value);
        break;
    case KIND_COUNT:
        store_number(member, key->size, (uint64_t)value->valuedouble);
        break;
    case KIND_KEYWORD:
        store_number(member, key->size, key_find_keyword(key, value->valuestring));
        break;
    case KIND_RATIO:
        *(struct decimal *)member = convert_ratio_to_decimal(value->valuedouble);
        break;
    default:
        assert(key->kind == KIND_TEXTS || key->kind == KIND_TEXT_OR_TEXTS ||
               key->kind == KIND_PAIRS);
        *(struct text_list *)member = copy_string_list(value, arena);
    }
}

void keys_load_values(const struct rule_section *section, const cJSON *object, void *target,
                      struct arena *arena)
{
    JSON_EACH(value, object) {
        const struct rule_key *key = key_find(section, str_from_cstr(value->string));
        if (key->size)
            store_value(key, value, (char *)target + key->offset, arena);
    }
}
