#include "ui/actions/edit_setting.h"

#include <stdlib.h>

#include "rules/document.h"
#include "rules/edit/key_path.h"
#include "ui/term/text.h"
#include "ui/widgets/dialog.h"

enum {
    MATCHES_MAX = 200,
    LIST_HEIGHT = 6,
    FEEDBACK_HEIGHT = 4,
};

struct setting_picker {
    const struct rules *rules;
    size_t column;        /* index in `rules->columns` of the column listed first, or NONE */
    struct setting first; /* listed before all others, unless its name is null */
    struct rule_settings values;
    struct setting matches[MATCHES_MAX + 1];
    size_t match_count;
    struct str input;
    struct arena arena; /* reset whenever the input changes */
};

static void add_match(struct setting_picker *picker, struct setting setting)
{
    if (picker->match_count == MATCHES_MAX ||
        !text_contains_caseless(str_from_cstr(setting.name), picker->input))
        return;
    size_t index = picker->match_count++;
    if (str_equal_caseless(str_from_cstr(setting.name), picker->input)) {
        picker->matches[index] = picker->matches[0];
        index = 0;
    }
    picker->matches[index] = setting;
}

static void add_setting_if_matching(struct setting_picker *picker, const char *prefix,
                                    const struct rule_key *key)
{
    if (picker->match_count == MATCHES_MAX || (key->required && key->kind == KIND_TEXT))
        return;
    struct setting setting = {arena_format_text(&picker->arena, "%s.%s", prefix, key->name), key};
    if (!str_equal(str_from_cstr(setting.name), str_from_cstr(picker->first.name)))
        add_match(picker, setting);
}

static void add_column_settings(struct setting_picker *picker, size_t index)
{
    const struct column_rule *column = &picker->rules->columns.items[index];
    for (size_t i = 0; i < section_column.count; i++)
        if (key_applies_to_type(&section_column.keys[i], column->spec.type))
            add_setting_if_matching(picker, column->name, &section_column.keys[i]);
}

static void find_matches(struct setting_picker *picker)
{
    picker->match_count = 0;
    if (picker->first.name)
        add_match(picker, picker->first);
    if (picker->column != NONE)
        add_column_settings(picker, picker->column);
    for (size_t i = 0; i < section_input.count; i++)
        add_setting_if_matching(picker, "input", &section_input.keys[i]);
    for (size_t i = 0; i < section_balance.count; i++)
        add_setting_if_matching(picker, "balance", &section_balance.keys[i]);
    for (size_t i = 0; i < section_dedupe.count; i++)
        add_setting_if_matching(picker, "dedupe", &section_dedupe.keys[i]);
    for (size_t i = 0; i < picker->rules->columns.count; i++)
        if (i != picker->column)
            add_column_settings(picker, i);
    if (picker->input.len &&
        !(picker->match_count &&
          str_equal_caseless(str_from_cstr(picker->matches->name), picker->input)))
        picker->matches[picker->match_count++] = (struct setting){picker->input.ptr, nullptr};
}

static void fill_setting_row(void *context, uint64_t index, struct table_row *row)
{
    const struct setting_picker *picker = context;
    struct setting setting = picker->matches[index];
    const struct rule_setting *current = rule_settings_find(&picker->values, setting.name);
    table_put_cstr(row, ROLE_TEXT, setting.name);
    table_put_cstr(row, ROLE_STRONG, current ? current->value : "");
    table_put_cstr(row, ROLE_FAINT, setting.key ? setting.key->help : "as typed");
}

void setting_add_help(struct setting setting, struct text_page *page)
{
    if (!setting.key)
        return;
    text_page_printf(page, ROLE_TEXT, "%s", setting.key->help);
    key_describe_value(&page->text, setting.key);
    text_page_flush_text(page, "It takes: ", ROLE_TEXT);
}

void setting_load_current_values(struct session *session, struct rule_settings *settings)
{
    struct error error;
    if (!session_check_result(
            session, rule_settings_read_pending(settings, session->workspace, &error), &error))
        rule_settings_read_bundle(settings, &session->run->bundle, &error);
}

/* Returns the setting `key` of `bundle` with its canonical name in `arena`, or with `key` itself if
 * that is invalid. */
static struct setting resolve_setting(const struct bundle *bundle, const char *key,
                                      struct arena *arena)
{
    struct setting setting = {arena_strdup(arena, key), nullptr};
    struct json_document document;
    struct key_path path;
    struct error ignored_error; /* the dry run of the new value reports the same error */
    if (!document_parse(&document, "", buf_get_str(&bundle->files.items->bytes), &ignored_error))
        return setting;
    if (key_path_parse(&path, document.root, key, &ignored_error)) {
        char *name = key_path_format(&path, document.root);
        setting = (struct setting){arena_strdup(arena, name), path.option ? path.option : path.top};
        free(name);
    }
    document_free(&document);
    return setting;
}

static void update_matches(struct dialog *dialog, bool input_changed)
{
    struct setting_picker *picker = dialog->context;
    if (input_changed) {
        arena_reset(&picker->arena);
        picker->input = str_from_cstr(dialog_get_input(dialog, &picker->arena));
        find_matches(picker);
        dialog->list.cursor = 0;
        table_set_row_count(&dialog->list, picker->match_count);
    }
    setting_add_help(picker->matches[dialog->list.cursor], &dialog->feedback);
}

struct setting setting_prompt_name(struct session *session, const char *column, const char *key,
                                   struct arena *arena)
{
    const struct rules *rules = session->run->rules;
    struct setting_picker picker = {.rules = rules,
                                    .column = column ? rules_find_column(rules, column) : NONE};
    if (key)
        picker.first = resolve_setting(&session->run->bundle, key, arena);
    setting_load_current_values(session, &picker.values);
    struct dialog dialog = {
        .title = "Change a setting of the rules",
        .list = {.fill_row = fill_setting_row, .context = &picker, .hide_header = true},
        .list_height = LIST_HEIGHT,
        .field_label = "Type or choose",
        .field_first = true,
        .feedback_height = FEEDBACK_HEIGHT,
        .confirm_label = "Next",
        .context = &picker,
        .update = update_matches};
    table_add_column(&dialog.list, "", COLUMN_TEXT);
    table_add_column(&dialog.list, "", COLUMN_SECONDARY);
    table_add_column(&dialog.list, "", COLUMN_SECONDARY);
    struct setting selected = {};
    if (dialog_run(&dialog))
        selected =
            resolve_setting(&session->run->bundle, picker.matches[dialog.list.cursor].name, arena);
    rule_settings_free(&picker.values);
    dialog_free(&dialog);
    arena_free(&picker.arena);
    return selected;
}
