#include "rules/compile/validate.h"

#include <math.h>

#include "base/name_suggester.h"

/* Sets `error` to `message`, frees `message` and returns false. */
static bool report_usage_error(struct buf *message, struct error *error)
{
    error_write(error, STATUS_USAGE, "%s", buf_get_cstr(message));
    buf_free(message);
    return false;
}

/* Appends to `message` the sections in which `name` is a valid key. */
static void append_valid_section_names(struct buf *message, struct str name)
{
    size_t start = message->len;
    if (key_find(&section_top, name))
        buf_add_cstr(message, " It belongs at the top level");
    for (size_t i = 0; i < section_top.count; i++) {
        const struct rule_key *parent_key = &section_top.keys[i];
        if (parent_key->section && parent_key->section->prefix &&
            key_find(parent_key->section, name))
            buf_printf(message, "%s under \"%s\"", message->len > start ? " or" : " It belongs",
                       parent_key->name);
    }
    if (message->len > start)
        buf_add_char(message, '.');
}

bool validate_report_unknown_key(const struct rule_section *section, struct str name,
                                 struct error *error)
{
    struct name_suggester suggester = {.input = name};
    for (size_t i = 0; i < section->count; i++)
        name_suggester_add_candidate(&suggester, section->keys[i].name);
    struct buf message = {};
    buf_printf(&message, "\"%.*s\" is not a key here.", STR_ARG(name));
    append_valid_section_names(&message, name);
    if (suggester.best)
        buf_printf(&message, " Did you mean \"%s\"?", suggester.best);
    for (size_t i = 0; !suggester.best && i < section->count; i++)
        buf_printf(&message, "%s%s%s", i ? ", " : " The keys here are ", section->keys[i].name,
                   i + 1 == section->count ? "." : "");
    return report_usage_error(&message, error);
}

static bool is_valid_string(const struct rule_key *key, const cJSON *value)
{
    return cJSON_IsString(value) && (key->may_be_empty || value->valuestring[0]);
}

static bool has_valid_strings(const struct rule_key *key, const cJSON *list)
{
    JSON_EACH(item, list)
        if (!is_valid_string(key, item) || (item->string && !item->string[0]))
            return false;
    return (uint64_t)cJSON_GetArraySize(list) >= key->min;
}

static bool is_in_range(const cJSON *value, uint64_t min, uint64_t max)
{
    return cJSON_IsNumber(value) && value->valuedouble >= (double)min &&
           value->valuedouble <= (double)max;
}

static bool matches_key_kind(const struct rule_key *key, const cJSON *value)
{
    switch (key->kind) {
    case KIND_TEXT:
        return is_valid_string(key, value);
    case KIND_FLAG:
        return cJSON_IsBool(value);
    case KIND_COUNT:
        return is_in_range(value, key->min, key->max) &&
               value->valuedouble == floor(value->valuedouble);
    case KIND_RATIO:
        return is_in_range(value, 0, 1);
    case KIND_KEYWORD:
        return cJSON_IsString(value) &&
               key_find_keyword(key, value->valuestring) < key->keyword_count;
    case KIND_TEXTS:
        return cJSON_IsArray(value) && has_valid_strings(key, value);
    case KIND_NAMES:
        return is_valid_string(key, value) ||
               (cJSON_IsArray(value) && cJSON_GetArraySize(value) == 2 &&
                has_valid_strings(key, value));
    case KIND_TEXT_OR_TEXTS:
        return is_valid_string(key, value) ||
               (cJSON_IsArray(value) && value->child && has_valid_strings(key, value));
    case KIND_PAIRS:
        return cJSON_IsObject(value) && has_valid_strings(key, value);
    case KIND_OBJECT:
        return cJSON_IsObject(value);
    default:
        return cJSON_IsArray(value);
    }
}

static void add_keyword_suggestion(struct buf *message, const struct rule_key *key,
                                   const char *keyword)
{
    struct name_suggester suggester = {.input = str_from_cstr(keyword)};
    for (size_t i = 0; i < key->keyword_count; i++)
        name_suggester_add_candidate(&suggester, key_get_keyword(key, i));
    buf_printf(message, ", not \"%s\".", keyword);
    if (suggester.best)
        buf_printf(message, " Did you mean \"%s\"?", suggester.best);
}

static const char *get_kind_hint(const struct rule_key *key, const cJSON *value)
{
    bool unquoted = key->kind == KIND_FLAG || key->kind == KIND_COUNT || key->kind == KIND_RATIO;
    if (cJSON_IsNull(value))
        return ". To leave it unset, remove the key.";
    if (key->kind == KIND_TEXT)
        return cJSON_IsString(value) ? ", and not empty." : ", in double quotes.";
    if (key->kind == KIND_TEXTS)
        return cJSON_IsArray(value) ? ", each in double quotes, and not empty."
                                    : ", such as [\"a\", \"b\"].";
    if (key->kind == KIND_RATIO && cJSON_IsNumber(value))
        return ": 5% is 0.05.";
    return unquoted && cJSON_IsString(value) ? ", with no quotes or other text." : ".";
}

static bool report_kind_mismatch(const struct rule_key *key, const cJSON *value,
                                 struct error *error)
{
    struct buf message = {};
    buf_printf(&message, "\"%s\" must be ", key->name);
    key_describe_value(&message, key);
    if (key->kind == KIND_KEYWORD && cJSON_IsString(value))
        add_keyword_suggestion(&message, key, value->valuestring);
    else
        buf_add_cstr(&message, get_kind_hint(key, value));
    return report_usage_error(&message, error);
}

static bool validate_types(const cJSON *column, const cJSON **error_node, struct error *error)
{
    enum value_type type = key_get_column_type(column);
    JSON_EACH(value, column) {
        const struct rule_key *key = key_find(&section_column, str_from_cstr(value->string));
        if (key_applies_to_type(key, type))
            continue;
        struct buf message = {};
        buf_printf(&message, "\"%s\" is for a column of type ", key->name);
        key_describe_types(&message, key);
        buf_printf(&message, ", and this one is %s. Change its \"type\", or remove the key.",
                   type_get_name(type));
        *error_node = value;
        return report_usage_error(&message, error);
    }
    return true;
}

static bool validate_object(const struct rule_section *section, const cJSON *object,
                            const cJSON **error_node, struct error *error)
{
    *error_node = object;
    if (!cJSON_IsObject(object))
        return error_set(error, STATUS_USAGE, "this must be an object, with keys between { and }.");
    JSON_EACH(value, object) {
        const struct rule_key *key = key_find(section, str_from_cstr(value->string));
        *error_node = value;
        if (!key)
            return validate_report_unknown_key(section, str_from_cstr(value->string), error);
        if (!validate_value(key, value, error_node, error))
            return false;
    }
    *error_node = object;
    for (const struct rule_key *key = section->keys; key < section->keys + section->count; key++)
        if (key->required && !json_get_member(object, key->name))
            return error_set(error, STATUS_USAGE, "the key \"%s\" is missing. Add it: %c%s",
                             key->name, ascii_lower(key->help[0]), key->help + 1);
    return !key_find(section, STR("type")) || validate_types(object, error_node, error);
}

bool validate_value(const struct rule_key *key, const cJSON *value, const cJSON **error_node,
                    struct error *error)
{
    *error_node = value;
    if (!matches_key_kind(key, value))
        return report_kind_mismatch(key, value, error);
    if (key->kind == KIND_OBJECT)
        return validate_object(key->section, value, error_node, error);
    if (key->kind != KIND_OBJECTS && key->kind != KIND_TEXTS_OR_OBJECTS)
        return true;
    if (cJSON_GetArraySize(value) > RULES_LIST_MAX)
        return error_set(error, STATUS_USAGE, "\"%s\" has more than the limit of %d entries.",
                         key->name, RULES_LIST_MAX);
    JSON_EACH(item, value)
        if (!(key->kind == KIND_TEXTS_OR_OBJECTS && is_valid_string(key, item)) &&
            !validate_object(key->section, item, error_node, error))
            return false;
    return true;
}

bool validate_rules(const cJSON *root, const cJSON **error_node, struct error *error)
{
    /* Check `format` first, so that keys of a newer format are not reported as unknown. */
    uint64_t format = json_get_count(root, "rowcall");
    *error_node = json_get_member(root, "rowcall");
    if (format > RULES_FORMAT)
        return error_set(error, STATUS_USAGE,
                         "these rules are in format %llu, which is newer than the format %d that "
                         "rowcall " PACKAGE_VERSION " reads. Install a newer rowcall.",
                         (unsigned long long)format, RULES_FORMAT);
    if (cJSON_IsObject(root) && !*error_node) {
        *error_node = root;
        return error_set(error, STATUS_USAGE, "rules start with \"rowcall\": %d. Add that key.",
                         RULES_FORMAT);
    }
    return validate_object(&section_top, root, error_node, error);
}
