/* rules.c - the root view of the Rules tab: lists the mapping tables, then every other setting. */
#include "ui/views/rules.h"

#include <stdlib.h>

#include "query/rules/rule_settings.h"
#include "ui/actions/confirm_decision.h"
#include "ui/actions/edit_setting.h"
#include "ui/actions/save_decision.h"
#include "ui/tabs.h"
#include "ui/term/text.h"
#include "ui/views.h"

enum {
    PANEL_HEIGHT = 4,
};

struct rules_view {
    struct view view;
    uint64_t revision;
    struct rule_settings run_settings; /* the settings of the displayed run */
    struct rule_settings settings;     /* the current settings, with the pending decisions */
    LIST(const struct rule_setting *) lines;
    struct mapping_usage_task *usage_task;
};

static bool run_usage_task(struct task *task, struct worker_context *context, struct error *error)
{
    struct mapping_usage *usage = &((struct mapping_usage_task *)task)->usage;
    mapping_usage_free(usage);
    return mapping_usage_read(context->run, &context->progress, usage, error);
}

static void free_usage_task(struct task *task)
{
    mapping_usage_free(&((struct mapping_usage_task *)task)->usage);
    free(task);
}

struct mapping_usage_task *rules_view_get_usage_task(struct view *root_view)
{
    struct rules_view *self = (struct rules_view *)root_view;
    struct session *session = root_view->session;
    if (self->usage_task && self->usage_task->revision == session->revision)
        return self->usage_task;
    worker_release_task(session->worker, (struct task *)self->usage_task);
    self->usage_task = mem_calloc(1, sizeof *self->usage_task);
    session_init_task(session, &self->usage_task->task, run_usage_task, free_usage_task);
    self->usage_task->revision = session->revision;
    return self->usage_task;
}

static bool is_mapping_table(const struct rule_setting *setting)
{
    return setting->column && strcmp(setting->definition->name, "map") == 0;
}

static void format_table_summary(struct buf *out, struct view *view, const char *column)
{
    const struct mapping_usage_task *task = rules_view_get_usage_task(view);
    const struct table_usage *table =
        task->task.state == TASK_DONE ? mapping_usage_find_table(&task->usage, column) : nullptr;
    if (!table)
        return;
    buf_add_count_and_noun(out, table->mapping->rows.count, "entry");
    if (table->unused_count) {
        buf_add_cstr(out, ", ");
        buf_add_count(out, table->unused_count);
        buf_add_cstr(out, " unused");
    }
    buf_add_cstr(out, " in ");
}

static bool has_setting_changed(const struct rules_view *self, const struct rule_setting *setting)
{
    const struct rule_setting *previous = rule_settings_find(&self->run_settings, setting->key);
    return !previous || strcmp(previous->value, setting->value) != 0;
}

static void fill_setting_row(void *context, uint64_t index, struct table_row *row)
{
    struct rules_view *self = context;
    const struct rule_setting *setting = self->lines.items[index];
    if (has_setting_changed(self, setting))
        table_put_marker(row, MARKER_DECIDED);
    table_put_cstr(row, is_mapping_table(setting) ? ROLE_STRONG : ROLE_TEXT, setting->key);
    if (is_mapping_table(setting))
        format_table_summary(&row->text, &self->view, setting->column);
    view_format_cell(&row->text, str_from_cstr(setting->value));
    table_flush_cell(row, setting->is_default ? ROLE_FAINT : ROLE_TEXT);
}

static void add_matching_lines(struct rules_view *self, bool is_table)
{
    struct str search = buf_get_str(&self->view.search);
    LIST_EACH(setting, self->settings.list)
        if (is_mapping_table(setting) == is_table &&
            (text_contains_caseless(str_from_cstr(setting->key), search) ||
             text_contains_caseless(str_from_cstr(setting->value), search)))
            *LIST_ADD(self->lines) = setting;
}

static void reload_list(struct view *view)
{
    struct rules_view *self = (struct rules_view *)view;
    self->lines.count = 0;
    add_matching_lines(self, true);
    add_matching_lines(self, false);
    table_set_row_count(&view->table, self->lines.count);
}

static void load_settings(struct rules_view *self)
{
    self->revision = self->view.session->revision;
    rule_settings_free(&self->settings);
    setting_load_current_values(self->view.session, &self->settings);
    reload_list(&self->view);
}

static struct task *update_view(struct view *view)
{
    struct rules_view *self = (struct rules_view *)view;
    if (self->revision != view->session->revision)
        load_settings(self);
    return &rules_view_get_usage_task(view)->task;
}

static const struct rule_setting *get_current_setting(struct view *view)
{
    return view->table.row_count ? ((struct rules_view *)view)->lines.items[view->table.cursor]
                                 : nullptr;
}

static void add_setting_details(const struct rules_view *self, const struct rule_setting *setting,
                                struct text_page *page)
{
    const struct rule_setting *previous = rule_settings_find(&self->run_settings, setting->key);
    view_format_cell(&page->text, str_from_cstr(setting->value));
    if (has_setting_changed(self, setting))
        buf_printf(&page->text, " (in this run: %s)", previous ? previous->value : "not set");
    text_page_flush_text(page, setting->is_default ? "Default: " : "Value: ", ROLE_STRONG);
    text_page_printf(page, ROLE_TEXT, "%s", setting->definition->help);
}

static void draw_view(struct view *view, struct screen_area area)
{
    const struct rule_setting *setting = get_current_setting(view);
    struct text_page page = {};
    if (setting)
        add_setting_details((struct rules_view *)view, setting, &page);
    view_draw_table_and_details(view, area, str_from_cstr(setting ? setting->key : ""), &page,
                                PANEL_HEIGHT, 0);
}

static void edit_current_setting(struct view *view)
{
    const struct rule_setting *setting = get_current_setting(view);
    save_decision_prompt_value(view->session, (struct setting){setting->key, setting->definition});
}

static void open_current_line(struct view *view)
{
    const struct rule_setting *setting = get_current_setting(view);
    if (is_mapping_table(setting))
        tabs_push_view(mappings_view_new(view->session, setting->column));
    else
        edit_current_setting(view);
}

static const char *get_removal_disabled_reason(struct view *view)
{
    const struct rule_setting *setting = get_current_setting(view);
    return setting && setting->is_default ? "This is the default, so there is nothing to remove."
                                          : view_get_list_disabled_reason(view);
}

static void remove_current_setting(struct view *view)
{
    const struct rule_setting *setting = get_current_setting(view);
    char *title = mem_format_text("Remove %s", setting->key);
    confirm_decision(view->session, title,
                     is_mapping_table(setting)
                         ? "The column stops using the whole table. To remove one entry, press Esc "
                           "and open the table with Enter."
                         : "The default applies instead, in later deliveries too.",
                     &(struct decision){.kind = DECISION_UNSET, .key = setting->key});
    free(title);
}

static void add_setting(struct view *view)
{
    const struct rule_setting *setting = get_current_setting(view);
    save_decision_prompt_setting(view->session, setting ? setting->column : nullptr,
                                 setting ? setting->key : nullptr);
}

static void close_view(struct view *view)
{
    struct rules_view *self = (struct rules_view *)view;
    worker_release_task(view->session->worker, (struct task *)self->usage_task);
    rule_settings_free(&self->run_settings);
    rule_settings_free(&self->settings);
    free((void *)self->lines.items);
}

static const struct action_handler handlers[] = {
    {.action = ACTION_OPEN,
     .run = open_current_line,
     .get_disabled_reason = view_get_list_disabled_reason,
     .help = "Open this mapping table, or change this setting"},
    {.action = ACTION_EDIT,
     .run = edit_current_setting,
     .get_disabled_reason = view_get_list_disabled_reason,
     .help = "Change this setting"},
    {.action = ACTION_DROP,
     .run = remove_current_setting,
     .get_disabled_reason = get_removal_disabled_reason,
     .hint = "Remove",
     .help = "Remove this setting from the rules"},
    {.action = ACTION_EDIT_SETTING,
     .run = add_setting,
     .hint = "Add setting",
     .help = "Choose from all settings, including those that are not set"},
    {.action = ACTION_SEARCH, .run = view_prompt_search},
    {},
};

static const struct view_kind kind = {
    .description =
        "The rules that the next replay will use: the mapping tables, then each column's settings "
        "and the others. A ✓ marks a setting that differs from this run. A change is a decision, "
        "which u undoes.",
    .handlers = handlers,
    .draw = draw_view,
    .update = update_view,
    .reload_list = reload_list,
    .close = close_view,
};

struct view *rules_view_new(struct session *session)
{
    struct rules_view *self = view_new(session, &kind, sizeof *self, fill_setting_row);
    struct table *table = &self->view.table;
    struct error error;
    session_check_result(
        session, rule_settings_read_bundle(&self->run_settings, &session->run->bundle, &error),
        &error);
    table_add_column(table, "Setting", COLUMN_TEXT);
    table_add_column(table, "Value", COLUMN_TEXT);
    table->empty_message = "No setting matches. Press = to choose from all settings.";
    load_settings(self);
    return &self->view;
}
