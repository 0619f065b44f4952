/* categories.c - lists the values of a text column, and maps them in a category column. */
#include <stdlib.h>

#include "input/source.h"
#include "state/columns.h"
#include "ui/actions/map_value.h"
#include "ui/tabs.h"
#include "ui/tasks/values_task.h"
#include "ui/views.h"
#include "ui/widgets/dialog.h"

enum {
    PANEL_HEIGHT = 3
};

struct categories_view {
    struct view view;
    struct column_values_task *source; /* finished */
    char *column;
    /* For each value, its mapping row under the pending decisions of `revision`, or null. */
    const struct mapping_row **mapping_rows;
    size_t unmapped_count;
    uint64_t revision;
};

static void match_values(struct categories_view *self)
{
    const struct column_values *values = &self->source->values;
    const struct column_rule *column = session_find_column(self->view.session, self->column);
    struct pattern_matcher *matcher = matcher_new();
    struct buf scratch = {};
    self->unmapped_count = 0;
    for (size_t i = 0; i < values->count; i++) {
        self->mapping_rows[i] = nullptr;
        if (column && column->spec.map)
            mapping_match_text(column->spec.map, values->spellings[i].text, matcher, &scratch,
                               &self->mapping_rows[i]);
        self->unmapped_count += !self->mapping_rows[i] && values->spellings[i].text.len;
    }
    self->revision = self->view.session->revision;
    buf_free(&scratch);
    matcher_free(matcher);
}

static struct task *update_view(struct view *view)
{
    struct categories_view *self = (struct categories_view *)view;
    if (self->revision != view->session->revision)
        match_values(self);
    return nullptr;
}

static void fill_value_row(void *context, uint64_t index, struct table_row *row)
{
    struct categories_view *self = context;
    update_view(&self->view);
    const struct mapping_row *mapping_row = self->mapping_rows[index];
    struct column_value value = values_get_entry(&self->source->values, index);
    struct currency_sums sums = {};
    table_put_marker(row, mapping_row ? MARKER_DECIDED : MARKER_NONE);
    view_format_cell(&row->text, value.text);
    table_flush_cell(row, mapping_row ? ROLE_FAINT : ROLE_TEXT);
    table_put_count(row, ROLE_TEXT, value.rows);
    values_add_stake_sums(&self->source->values, index, &sums);
    view_format_stake(&row->text, self->view.session, sums.list.items, sums.list.count,
                      value.has_unknown_amount);
    table_flush_cell(row, ROLE_TEXT);
    table_put_text(row, ROLE_STRONG, mapping_row ? mapping_row->to : STR(""));
    currency_sums_free(&sums);
}

static void draw_view(struct view *view, struct screen_area area)
{
    struct categories_view *self = (struct categories_view *)view;
    struct text_page page = {};
    area = view_draw_table_and_separator(view, area, PANEL_HEIGHT, str_from_cstr(self->column));
    buf_add_count_and_noun(&page.text, self->unmapped_count, "value");
    buf_printf(&page.text, " without a category. %s",
               self->unmapped_count ? "Their rows would be quarantined; press Enter to map one."
                                    : "Press r to replay.");
    text_page_flush_text(&page, nullptr, self->unmapped_count ? ROLE_TEXT : ROLE_SUCCESS);
    if (view->session->run->record->rows[FATE_DROPPED])
        text_page_printf(&page, ROLE_FAINT, "The rows and amounts include dropped rows.");
    view_draw_page(&page, &area);
}

static void move_to_unmapped_value(struct categories_view *self)
{
    const struct column_values *values = &self->source->values;
    update_view(&self->view);
    for (size_t i = 0; i < values->count; i++) {
        size_t index = (self->view.table.cursor + i) % values->count;
        if (!self->mapping_rows[index] && values->spellings[index].text.len) {
            table_jump_to_row(&self->view.table, index);
            return;
        }
    }
}

static void map_current_value(struct view *view)
{
    struct categories_view *self = (struct categories_view *)view;
    const struct column_values *values = &self->source->values;
    struct mapping_request request = {
        .column = self->column,
        .values = {&values->spellings[view->table.cursor].text.ptr, 1},
        .source = values->column};
    if (map_value_prompt_target(view->session, &request))
        move_to_unmapped_value(self);
}

static void close_view(struct view *view)
{
    struct categories_view *self = (struct categories_view *)view;
    worker_release_task(view->session->worker, &self->source->task);
    free((void *)self->mapping_rows);
    free(self->column);
}

static const struct action_handler handlers[] = {
    {.action = ACTION_OPEN,
     .run = map_current_value,
     .get_disabled_reason = view_get_list_disabled_reason,
     .hint = "Map",
     .help = "Give this value, and those like it, a category"},
    {.action = ACTION_MAP,
     .run = map_current_value,
     .get_disabled_reason = view_get_list_disabled_reason,
     .hint = "",
     .help = "The same as Enter"},
    {},
};

static const struct view_kind kind = {
    .description = "A text column's values, and the category of each. The first mapping adds the "
                   "category column to the rules; a later value that no mapping matches is "
                   "quarantined.",
    .handlers = handlers,
    .draw = draw_view,
    .update = update_view,
    .close = close_view,
};

struct name_prompt {
    struct session *session;
    const char *source;
    const char *name;
    struct arena arena;
};

static bool is_category_of_source(const struct column_rule *column, const char *source)
{
    return column->spec.type == TYPE_CATEGORY && column->source &&
           source_names_match(column->source, source);
}

static const char *validate_name(struct dialog *dialog)
{
    struct name_prompt *prompt = dialog->context;
    const char *input = dialog_get_input(dialog, &prompt->arena);
    prompt->name = *input ? input : prompt->name;
    const struct column_rule *column = session_find_column(prompt->session, prompt->name);
    bool is_used = column || rules_find_output(prompt->session->run->rules, prompt->name) != NONE;
    return is_used && !(column && is_category_of_source(column, prompt->source))
               ? "Another column has that name. Type a new one."
               : nullptr;
}

/* Returns the name of the category column, which the caller frees, or null on cancellation. */
static char *prompt_column_name(struct session *session, const char *source)
{
    struct name_prompt prompt = {session, source, "category", {}};
    LIST_EACH(column, session->run->rules->columns)
        if (is_category_of_source(column, source))
            prompt.name = column->name;
    struct dialog dialog = {.title =
                                arena_format_text(&prompt.arena, "Sort %s into categories", source),
                            .field_label = "Name",
                            .confirm_label = "Next",
                            .context = &prompt,
                            .validate = validate_name};
    text_page_printf(&dialog.body, ROLE_TEXT,
                     "Name the column that receives them, such as account, or press Enter for "
                     "“%s”. %s is unchanged.",
                     prompt.name, source);
    char *name = dialog_run(&dialog) ? mem_strdup(prompt.name) : nullptr;
    dialog_free(&dialog);
    arena_free(&prompt.arena);
    return name;
}

/* Returns the header of the text or id `column` of the file, or null. */
static const char *find_text_column(struct session *session, const char *column)
{
    const struct row_schema *schema = run_rows_get_schema(session->rows);
    size_t field = column ? columns_find_field(session->run->rules, schema, column) : NONE;
    const struct column_rule *rule = field == NONE ? nullptr : schema->fields[field].column;
    return rule && !rule->source && (rule->spec.type == TYPE_TEXT || rule->spec.type == TYPE_ID)
               ? schema->fields[field].name
               : nullptr;
}

const char *categories_view_get_disabled_reason(struct view *view)
{
    return view->kind->get_column && find_text_column(view->session, view->kind->get_column(view))
               ? nullptr
               : "Move to a text column of the file, to start a category column from it.";
}

void categories_view_open(struct view *view)
{
    struct session *session = view->session;
    const char *source = find_text_column(session, view->kind->get_column(view));
    char *column = prompt_column_name(session, source);
    struct column_values_task *values_task =
        column ? values_task_read_column(session, source) : nullptr;
    if (!values_task) {
        free(column);
        return;
    }
    struct categories_view *self = view_new(session, &kind, sizeof *self, fill_value_row);
    self->column = column;
    self->source = values_task;
    size_t count = self->source->values.count;
    self->mapping_rows = (const struct mapping_row **)mem_calloc(count, sizeof(void *));
    match_values(self);
    table_add_column(&self->view.table, source, COLUMN_TEXT);
    table_add_column(&self->view.table, "Rows", COLUMN_NUMBER);
    table_add_column(&self->view.table, view_get_stake_title(session), COLUMN_NUMBER);
    table_add_column(&self->view.table, column, COLUMN_LABEL);
    table_set_row_count(&self->view.table, count);
    move_to_unmapped_value(self);
    tabs_push_view(&self->view);
}
