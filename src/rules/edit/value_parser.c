#include "rules/edit/value_parser.h"

#include "base/unicode.h"
#include "rules/document.h"

static cJSON *parse_json(const char *text, struct error *error)
{
    struct json_document document;
    if (!document_parse(&document, "the value", str_from_cstr(text), error))
        return nullptr;
    cJSON *value = document.root;
    document.root = nullptr;
    document_free(&document);
    return value;
}

static cJSON *parse_flag(struct str text)
{
    if (str_equal_caseless(text, STR("true")) || str_equal_caseless(text, STR("yes")))
        return cJSON_CreateTrue();
    if (str_equal_caseless(text, STR("false")) || str_equal_caseless(text, STR("no")))
        return cJSON_CreateFalse();
    return json_new_string(text);
}

static cJSON *parse_number(const struct rule_key *key, struct str text)
{
    bool percent = key->kind == KIND_RATIO && str_ends_with(text, STR("%"));
    struct decimal number;
    if (!decimal_parse(str_slice(text, 0, text.len - percent), &number))
        return json_new_string(text);
    number.scale += percent ? 2 : 0;
    return cJSON_CreateNumber(decimal_to_double(number));
}

static cJSON *parse_keyword(const struct rule_key *key, struct str text)
{
    for (size_t i = 0; i < key->keyword_count; i++)
        if (key_get_keyword(key, i) &&
            str_equal_caseless(text, str_from_cstr(key_get_keyword(key, i))))
            return cJSON_CreateString(key_get_keyword(key, i));
    return json_new_string(text);
}

static cJSON *parse_comma_list(const char *text)
{
    cJSON *list = cJSON_CreateArray();
    while (*text) {
        size_t len = strcspn(text, ",");
        json_append_text(list, str_strip((struct str){text, len}));
        text += len + (text[len] == ',');
    }
    return list;
}

/* Returns true if `text` starts with [ followed by a double quote or a final ], ignoring
 * whitespace. Other text that starts with [ may be a pattern or token. */
static bool is_json_list(struct str text)
{
    struct str inside = str_strip(str_slice(text, text.len > 0, text.len));
    return str_starts_with(text, STR("[")) &&
           (str_starts_with(inside, STR("\"")) || str_equal(inside, STR("]")));
}

static cJSON *parse_string_list(const struct rule_key *key, const char *text, struct error *error)
{
    if (is_json_list(str_strip(str_from_cstr(text))))
        return parse_json(text, error);
    if (key->kind == KIND_TEXT_OR_TEXTS || (key->kind == KIND_NAMES && !strchr(text, ',')))
        return cJSON_CreateString(text);
    return key->may_contain_commas && *text ? cJSON_CreateStringArray(&text, 1)
                                            : parse_comma_list(text);
}

cJSON *value_parser_parse_text(const struct rule_key *key, const char *text, struct error *error)
{
    if (!unicode_is_valid(str_from_cstr(text))) {
        error_write(error, STATUS_USAGE, "the value is not UTF-8. Check the terminal's encoding.");
        return nullptr;
    }
    struct str stripped = str_strip(str_from_cstr(text));
    switch (key->kind) {
    case KIND_TEXT:
        return cJSON_CreateString(text);
    case KIND_FLAG:
        return parse_flag(stripped);
    case KIND_COUNT:
    case KIND_RATIO:
        return parse_number(key, stripped);
    case KIND_KEYWORD:
        return parse_keyword(key, stripped);
    case KIND_TEXTS_OR_OBJECTS:
        return str_starts_with(stripped, STR("[")) ? parse_json(text, error)
                                                   : parse_comma_list(text);
    case KIND_TEXTS:
    case KIND_NAMES:
    case KIND_TEXT_OR_TEXTS:
        return parse_string_list(key, text, error);
    default:
        return parse_json(text, error);
    }
}
