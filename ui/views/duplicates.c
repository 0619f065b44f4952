/* duplicates.c - the Duplicates view: lists the columns, previews the exact matches on the selected
 * columns, and starts the other searches. */
#include "ui/views/duplicates.h"
#include "ui/actions/duplicate_rule.h"
#include "ui/actions/save_decision.h"
#include "ui/tabs.h"
#include "ui/widgets/dialog.h"

enum {
    PANEL_HEIGHT = 5,
    WINDOW_DAYS_MAX = 3660,
};

static const char default_window_days[] = "14";

struct duplicates_view {
    struct view view;
    /* The exact match search on the selected columns; null if no column is selected. */
    struct duplicate_search_task *search;
    struct arena arena; /* for the name lists of the current action */
};

static const struct row_schema *get_schema(const struct view *view)
{
    return run_rows_get_schema(view->session->rows);
}

static bool is_key_output(const struct view *view, size_t output)
{
    const struct rules *rules = view->session->run->rules;
    for (size_t i = 0; i < rules->dedupe.key_count; i++)
        if (row_schema_map_output(get_schema(view), rules, rules->dedupe.key[i]) == output)
            return true;
    return false;
}

static void fill_column_row(void *context, uint64_t index, struct table_row *row)
{
    const struct view *view = context;
    const struct output_column *output = &get_schema(view)->outputs[index];
    table_put_marker(row,
                     selection_contains(&view->selection, index) ? MARKER_SELECTED : MARKER_NONE);
    table_put_cstr(row, ROLE_TEXT, output->name);
    table_put_cstr(row, ROLE_FAINT, type_get_name(output->type));
    table_put_cstr(row, ROLE_ACCENT, is_key_output(view, index) ? "key" : "");
}

/* Returns the names of the selected columns, except the outputs `first_excluded` and
 * `second_excluded`, which may be NONE. The list is valid until the next call. */
static struct text_list list_selected_columns(struct view *view, size_t first_excluded,
                                              size_t second_excluded)
{
    struct arena *arena = &((struct duplicates_view *)view)->arena;
    arena_reset(arena);
    const char **names = arena_calloc(arena, view->selection.count + 1, sizeof *names);
    size_t count = 0;
    for (size_t i = 0; i < get_schema(view)->output_count; i++)
        if (selection_contains(&view->selection, i) && i != first_excluded && i != second_excluded)
            names[count++] = get_schema(view)->outputs[i].name;
    return (struct text_list){names, count};
}

static struct task *update_view(struct view *view)
{
    struct duplicates_view *self = (struct duplicates_view *)view;
    struct near_duplicate_request request = {.exact = list_selected_columns(view, NONE, NONE)};
    if (self->search && !text_list_equal(request.exact, self->search->request.exact)) {
        worker_release_task(view->session->worker, &self->search->task);
        self->search = nullptr;
    }
    if (!self->search && request.exact.count) {
        self->search = duplicate_search_task_new(view->session, SEARCH_EXACT_MATCHES, &request);
        self->search->task.is_debounced = true;
    }
    return self->search ? &self->search->task : nullptr;
}

static void add_matches(const struct duplicate_search_task *search, struct text_page *page)
{
    const struct near_duplicates *result = &search->result;
    if (!result->groups.count) {
        text_page_printf(page, ROLE_TEXT, "No two rows are equal in the marked columns.");
        return;
    }
    duplicate_totals_describe(&page->text, &search->totals);
    text_page_flush_text(page, "Would match: ", ROLE_STRONG);
    buf_add_count_and_noun(&page->text, result->confident_count, "group");
    buf_add_cstr(&page->text, " equal in every column, ");
    buf_add_count(&page->text, result->groups.count - result->confident_count);
    text_page_printf(page, ROLE_TEXT, " with differences.");
    text_page_printf(page, ROLE_FAINT, "Enter lists them. Looking changes nothing.");
}

static void add_instructions(const struct view *view, struct text_page *page)
{
    text_page_printf(page, ROLE_TEXT,
                     "Mark columns with Space, to see the rows that are equal in all of them. "
                     "Looking changes nothing.");
    text_page_printf(page, ROLE_TEXT, "~ finds near duplicates, and $ finds double payments.");
    if (view->session->run->rules->dedupe.key_count)
        text_page_printf(page, ROLE_TEXT, "o compares the rules for which row of a key stays.");
}

static void draw_view(struct view *view, struct screen_area area)
{
    const struct duplicate_search_task *search = ((struct duplicates_view *)view)->search;
    struct text_page page = {};
    area = view_draw_table_and_separator(view, area, PANEL_HEIGHT, STR("Find duplicates"));
    if (!search)
        add_instructions(view, &page);
    else if (!view_draw_task_status(view, &search->task, area))
        add_matches(search, &page);
    view_draw_page(&page, &area);
}

static void open_exact_matches(struct view *view)
{
    if (!view->selection.count)
        selection_set_bit(&view->selection, view->table.cursor, true);
    struct near_duplicate_request request = {.exact = list_selected_columns(view, NONE, NONE)};
    tabs_push_view(duplicate_queue_view_new(view->session, SEARCH_EXACT_MATCHES, &request));
}

static void open_near_duplicates(struct view *view)
{
    struct near_duplicate_request request = {.columns = list_selected_columns(view, NONE, NONE)};
    tabs_push_view(duplicate_queue_view_new(view->session, SEARCH_NEAR_DUPLICATES, &request));
}

/* Returns the first selected date output, else the first date output, else NONE. */
static size_t find_date_output(const struct view *view)
{
    size_t found = NONE;
    for (size_t i = 0; i < get_schema(view)->output_count; i++) {
        if (!type_is_date(get_schema(view)->outputs[i].type))
            continue;
        if (selection_contains(&view->selection, i))
            return i;
        found = found == NONE ? i : found;
    }
    return found;
}

static const char *get_payments_disabled_reason(struct view *view)
{
    return get_schema(view)->stake != NONE && find_date_output(view) != NONE
               ? nullptr
               : "This needs a money and a date column. Press = to set a column's type.";
}

static const char *validate_day_count(struct dialog *dialog)
{
    uint64_t *days = dialog->context;
    return str_to_uint(str_strip(buf_get_str(&dialog->field.text)), days) &&
                   *days <= WINDOW_DAYS_MAX
               ? nullptr
               : "Type a number of days from 0 to 3660.";
}

static void open_double_payments(struct view *view)
{
    const struct row_schema *schema = get_schema(view);
    size_t date = find_date_output(view);
    uint64_t days = 0;
    struct near_duplicate_request request = {.columns =
                                                 list_selected_columns(view, date, schema->stake),
                                             .exact = {&schema->outputs[schema->stake].name, 1},
                                             .date_column = schema->outputs[date].name,
                                             .all_deliveries = true};
    struct dialog dialog = {.title = "Find double payments",
                            .field_label = "Days",
                            .confirm_label = "Search",
                            .context = &days,
                            .validate = validate_day_count};
    text_page_printf(
        &dialog.body, ROLE_TEXT,
        "Rows of any delivery with the same %s, dates in %s at most this many days apart, "
        "and similar cells in %s.",
        request.exact.items[0], request.date_column,
        request.columns.count ? "the marked columns" : "the other columns");
    line_editor_set_text(&dialog.field, str_from_cstr(default_window_days));
    dialog.field.selected = true;
    if (dialog_run(&dialog)) {
        request.window_days = (uint32_t)days;
        tabs_push_view(duplicate_queue_view_new(view->session, SEARCH_DOUBLE_PAYMENTS, &request));
    }
    dialog_free(&dialog);
}

static const char *get_accept_disabled_reason(struct view *view)
{
    return view->selection.count ? nullptr : "Mark the columns of the key first, with Space.";
}

static void confirm_key(struct view *view)
{
    duplicate_rule_confirm(view->session, ((struct duplicates_view *)view)->search);
}

static const char *get_keepers_disabled_reason(struct view *view)
{
    return view->session->run->rules->dedupe.key_count
               ? nullptr
               : "The rules have no key. Mark its columns, press a, and replay.";
}

static void open_keeper_rules(struct view *view)
{
    tabs_push_view(keeper_rules_view_new(view->session));
}

static void close_view(struct view *view)
{
    struct duplicates_view *self = (struct duplicates_view *)view;
    worker_release_task(view->session->worker, self->search ? &self->search->task : nullptr);
    arena_free(&self->arena);
}

static void change_dedupe_setting(struct view *view)
{
    bool has_key = view->session->run->rules->dedupe.key_count > 0;
    save_decision_prompt_setting(view->session, nullptr, has_key ? "dedupe.keep" : "dedupe.key");
}

static const struct action_handler handlers[] = {
    {.action = ACTION_SELECT, .run = view_toggle_selection, .help = "Mark or unmark this column"},
    {.action = ACTION_ACCEPT,
     .run = confirm_key,
     .get_disabled_reason = get_accept_disabled_reason,
     .hint = "Make key",
     .help = "Make the marked columns the dedupe key"},
    {.action = ACTION_FIND_NEAR, .run = open_near_duplicates},
    {.action = ACTION_FIND_PAYMENTS,
     .run = open_double_payments,
     .get_disabled_reason = get_payments_disabled_reason},
    {.action = ACTION_SHOW_OPTIONS,
     .run = open_keeper_rules,
     .get_disabled_reason = get_keepers_disabled_reason,
     .hint = "Keepers",
     .help = "Compare the rules for which row of a key stays"},
    {.action = ACTION_OPEN,
     .run = open_exact_matches,
     .hint = "List",
     .help = "List the rows that are equal in the marked columns"},
    {.action = ACTION_SELECT_ALL,
     .run = view_toggle_all_rows,
     .hint = "",
     .help = "Mark or unmark all columns"},
    {.action = ACTION_EDIT_SETTING, .run = change_dedupe_setting, .hint = ""},
    {},
};

static const struct view_kind kind = {
    .description =
        "Mark columns to see which rows are equal in them, and their money. The searches "
        "for near duplicates and double payments compare the marked columns, or choose "
        "their own if none is marked. No search changes anything.",
    .handlers = handlers,
    .draw = draw_view,
    .update = update_view,
    .close = close_view,
};

struct view *duplicates_view_new(struct session *session)
{
    struct duplicates_view *self = view_new(session, &kind, sizeof *self, fill_column_row);
    struct table *table = &self->view.table;
    table_add_column(table, "Column", COLUMN_TEXT);
    table_add_column(table, "Type", COLUMN_LABEL);
    table_add_column(table, "", COLUMN_LABEL);
    table_set_row_count(table, get_schema(&self->view)->output_count);
    return &self->view;
}
