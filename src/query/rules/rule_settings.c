#include "query/rules/rule_settings.h"

#include <stdlib.h>

#include "rules/document.h"
#include "rules/edit/json_printer.h"
#include "state/pending.h"

static void add_setting(struct rule_settings *settings, const char *prefix,
                        struct rule_setting setting)
{
    setting.key = arena_format_text(&settings->arena, "%s%s%s", prefix, *prefix ? "." : "",
                                    setting.definition->name);
    if (dict_add_key(&settings->keys, str_from_cstr(setting.key)) == settings->list.count)
        *LIST_ADD(settings->list) = setting;
}

static const char *format_value(struct arena *arena, const cJSON *value)
{
    if (cJSON_IsString(value))
        return arena_strdup(arena, value->valuestring);
    struct buf text = {};
    json_printer_add_inline_value(&text, value);
    return arena_consume_buf(arena, &text);
}

/* Adds each member of `object` that `section` defines. `column` is null outside a column. */
static void add_members(struct rule_settings *settings, const char *prefix, const char *column,
                        const struct rule_section *section, const cJSON *object)
{
    JSON_EACH(member, object) {
        const struct rule_key *key = key_find(section, str_from_cstr(member->string));
        if (key && !(column && strcmp(key->name, "name") == 0))
            add_setting(settings, prefix,
                        (struct rule_setting){.column = column,
                                              .definition = key,
                                              .value = format_value(&settings->arena, member)});
    }
}

static void add_column(struct rule_settings *settings, const cJSON *object)
{
    const char *name = arena_strdup(&settings->arena, json_get_text(object, "name"));
    add_setting(settings, name,
                (struct rule_setting){.column = name,
                                      .definition = key_find(&section_column, STR("type")),
                                      .value = type_get_name(key_get_column_type(object)),
                                      .is_default = !json_get_member(object, "type")});
    add_members(settings, name, name, &section_column, object);
}

static void add_top_level_key(struct rule_settings *settings, const struct rule_key *key,
                              const cJSON *value)
{
    if (!key->section || !value->child) {
        add_setting(settings, "",
                    (struct rule_setting){.definition = key,
                                          .value = format_value(&settings->arena, value)});
    } else if (cJSON_IsObject(value)) {
        add_members(settings, key->name, nullptr, key->section, value);
    } else {
        size_t number = 0;
        JSON_EACH(entry, value)
            add_members(settings,
                        arena_format_text(&settings->arena, "%s.%zu", key->name, ++number), nullptr,
                        key->section, entry);
    }
}

bool rule_settings_read_bundle(struct rule_settings *settings, const struct bundle *bundle,
                               struct error *error)
{
    struct json_document document;
    const struct bundle_file *file = bundle->files.items;
    if (!document_parse(&document, file->path, buf_get_str(&file->bytes), error))
        return false;
    JSON_EACH(column, json_get_member(document.root, "columns"))
        add_column(settings, column);
    JSON_EACH(member, document.root) {
        const struct rule_key *key = key_find(&section_top, str_from_cstr(member->string));
        if (key && !key->required && key->section != &section_column &&
            (!key->section || key->section->prefix))
            add_top_level_key(settings, key, member);
    }
    document_free(&document);
    return true;
}

bool rule_settings_read_pending(struct rule_settings *settings, struct workspace *workspace,
                                struct error *error)
{
    struct arena arena = {};
    struct bundle bundle = {};
    struct decision_list decisions;
    bool ok =
        pending_read_decisions_and_rules(workspace, nullptr, &bundle, &arena, &decisions, error) &&
        pending_apply_decisions(&decisions, workspace_get_account_name(&arena), &bundle, &arena,
                                nullptr, error) &&
        rule_settings_read_bundle(settings, &bundle, error);
    bundle_free(&bundle);
    arena_free(&arena);
    return ok;
}

const struct rule_setting *rule_settings_find(const struct rule_settings *settings, const char *key)
{
    size_t index = dict_find_key(&settings->keys, str_from_cstr(key));
    return index == DICT_ABSENT ? nullptr : &settings->list.items[index];
}

void rule_settings_free(struct rule_settings *settings)
{
    free(settings->list.items);
    dict_free(&settings->keys);
    arena_free(&settings->arena);
    *settings = (struct rule_settings){};
}
