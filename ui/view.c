#include "ui/view.h"

#include <stdlib.h>

#include "ui/tasks/task_wait.h"
#include "ui/widgets/line_editor.h"

enum {
    TABLE_HEIGHT_MIN = 4,
    CURRENCY_CODE_LENGTH = 3,
    SIDE_PANEL_SCREEN_WIDTH_MIN = 130,
    SIDE_PANEL_WIDTH_DIVISOR = 3, /* screen width divided by side panel width */
    SIDE_PANEL_WIDTH_MAX = 64,
    SIDE_PANEL_HEIGHT_MIN = 10,
    SIDE_PANEL_GAP = 2, /* offset from the table to the border, and from the border to the text */
};

void *view_new(struct session *session, const struct view_kind *kind, size_t size,
               void (*fill_row)(void *context, uint64_t index, struct table_row *row))
{
    struct view *view = mem_calloc(1, size);
    view->kind = kind;
    view->session = session;
    view->table = (struct table){.fill_row = fill_row, .context = view};
    return view;
}

void view_close(struct view *view)
{
    if (view->kind->close)
        view->kind->close(view);
    table_clear_columns(&view->table);
    selection_clear(&view->selection);
    buf_free(&view->search);
    free(view);
}

static void format_list_status(const struct view *view, struct buf *out)
{
    if (view->search.len)
        buf_printf(out, "search “%.*s” · ", STR_ARG(buf_get_str(&view->search)));
    if (view->selection.count) {
        buf_add_count(out, view->selection.count);
        buf_add_cstr(out, " marked · ");
    }
    table_format_position(&view->table, out);
}

struct screen_area view_draw_table_and_separator(struct view *view, struct screen_area area,
                                                 int panel_height, struct str title)
{
    int height = area.height - 1 - panel_height;
    height = height > TABLE_HEIGHT_MIN ? height : TABLE_HEIGHT_MIN;
    if (view->table.row_count && view->table.row_count < (uint64_t)height &&
        !view->table.fills_area && !view->table.wrapping)
        height = (int)view->table.row_count + !view->table.hide_header;
    table_draw(&view->table, area_split_top(&area, height));
    struct buf status = {};
    format_list_status(view, &status);
    line_writer_draw_separator(area_split_top(&area, 1).y, title, buf_get_str(&status));
    buf_free(&status);
    return area;
}

int view_get_side_panel_width(void)
{
    int screen_width = line_writer_new(0).end_x + 1;
    return screen_width < SIDE_PANEL_SCREEN_WIDTH_MIN
               ? 0
               : (int)min_size((size_t)screen_width / SIDE_PANEL_WIDTH_DIVISOR,
                               SIDE_PANEL_WIDTH_MAX);
}

static int get_side_panel_text_x(const struct view *view)
{
    return line_writer_new(0).end_x - view->table.right_margin + 2 * SIDE_PANEL_GAP;
}

int view_open_side_panel(const struct view *view, struct screen_area area)
{
    int border_x = get_side_panel_text_x(view) - SIDE_PANEL_GAP;
    for (int y = area.y; y < area.y + area.height; y++) {
        struct line_writer writer = line_writer_new(y);
        writer.x = border_x;
        theme_set_span_role(y, border_x, -1, ROLE_TEXT);
        line_writer_put_cstr(&writer, ROLE_FAINT, "│");
    }
    return get_side_panel_text_x(view);
}

static int max_int(int a, int b)
{
    return a > b ? a : b;
}

struct screen_area view_draw_table_and_details(struct view *view, struct screen_area area,
                                               struct str title, struct text_page *details,
                                               int details_height, int reserved_height)
{
    struct table *table = &view->table;
    table->right_margin =
        table->row_count && !details->needs_full_width ? view_get_side_panel_width() : 0;
    table->fills_area = table->right_margin;
    if (!table->right_margin) {
        area = view_draw_table_and_separator(view, area, details_height + reserved_height, title);
        struct screen_area details_area =
            area_split_top(&area, max_int(text_page_get_height(details), details_height));
        view_draw_page(details, &details_area);
        return area;
    }
    details->left_margin = get_side_panel_text_x(view) - line_writer_new(0).x;
    int table_height = (int)min_size(table->row_count + 1, (size_t)area.height);
    int height =
        max_int(max_int(table_height, text_page_get_height(details)), SIDE_PANEL_HEIGHT_MIN);
    struct screen_area rest = view_draw_table_and_separator(
        view, area, max_int(area.height - 1 - height, reserved_height), title);
    area.height = rest.y - 1 - area.y;
    view_open_side_panel(view, area);
    view_draw_page(details, &area);
    return rest;
}

void view_draw_page(struct text_page *page, struct screen_area *area)
{
    text_page_draw(page, area_split_top(area, text_page_get_height(page)));
    text_page_free(page);
}

bool view_draw_task_status(struct view *view, const struct task *task, struct screen_area area)
{
    enum task_state state = task->state;
    if (state == TASK_DONE)
        return false;
    area_split_top(&area, 1);
    if (state == TASK_FAILED) {
        struct text_page page = {};
        text_page_add_lines(&page, ROLE_WARNING, str_from_cstr(task->error.message));
        view_draw_page(&page, &area);
    } else {
        task_wait_draw_progress(view->session->worker, task, area.y);
    }
    return true;
}

void view_reject_action(struct view *view, const char *message)
{
    session_show_message(view->session, ROLE_WARNING, "%s", message);
    screen_discard_input();
}

static void draw_search_prompt(void *context)
{
    static const struct footer_hint hints[] = {{ACTION_OPEN, "Keep this list"},
                                               {ACTION_BACK, "Cancel"}};
    struct line_writer writer = line_writer_new(screen_open_bottom_overlay(2).y);
    line_writer_put_cstr(&writer, ROLE_ACCENT, "Search: ");
    line_editor_draw(context, &writer);
    screen_draw_footer(hints, COUNT_OF(hints), COUNT_OF(hints));
}

static void apply_search(struct view *view, struct str text)
{
    if (str_equal(text, buf_get_str(&view->search)))
        return;
    view->search.len = 0;
    buf_add_str(&view->search, text);
    view->table.cursor = 0;
    view->kind->reload_list(view);
    if (view->kind->update)
        view->kind->update(view);
}

void view_prompt_search(struct view *view)
{
    struct line_editor editor = {};
    char *previous_search = str_dup(buf_get_str(&view->search));
    line_editor_set_text(&editor, str_from_cstr(previous_search));
    editor.selected = true;
    for (bool typing = true; typing;) {
        if (!screen_has_input())
            apply_search(view, buf_get_str(&editor.text));
        struct event event =
            screen_draw_and_read_event((struct draw_callback){draw_search_prompt, &editor});
        if (screen_is_cancel_event(event))
            line_editor_set_text(&editor, str_from_cstr(previous_search));
        else if (line_editor_handle_event(&editor, event))
            continue;
        enum action action = keys_find_action(event.key);
        typing = !screen_is_cancel_event(event) && action != ACTION_OPEN && action != ACTION_DOWN;
    }
    apply_search(view, buf_get_str(&editor.text));
    line_editor_free(&editor);
    free(previous_search);
}

void view_prompt_list_option(struct view *view, const char *title, struct menu_item *items,
                             size_t count, size_t *choice)
{
    if (!dialog_prompt_menu_choice(title, items, count, choice))
        return;
    view->table.cursor = 0;
    view->kind->reload_list(view);
}

static size_t get_selection_index(struct view *view, uint64_t index)
{
    return view->kind->get_selection_index ? view->kind->get_selection_index(view, index)
                                           : (size_t)index;
}

void view_toggle_selection(struct view *view)
{
    size_t selection_index = get_selection_index(view, view->table.cursor);
    selection_set_bit(&view->selection, selection_index,
                      !selection_contains(&view->selection, selection_index));
    table_handle_move(&view->table, ACTION_DOWN);
}

void view_toggle_all_rows(struct view *view)
{
    bool all_selected = true;
    for (uint64_t index = 0; all_selected && index < view->table.row_count; index++)
        all_selected = selection_contains(&view->selection, get_selection_index(view, index));
    for (uint64_t index = 0; index < view->table.row_count; index++)
        selection_set_bit(&view->selection, get_selection_index(view, index), !all_selected);
}

const char *view_get_list_disabled_reason(struct view *view)
{
    return view->table.row_count ? nullptr : "There is nothing in this list.";
}

void view_format_cell(struct buf *out, struct str text)
{
    size_t start = 0;
    size_t end = text.len;
    for (; start < end && text.ptr[start] == ' '; start++)
        buf_add_cstr(out, "␣");
    while (end > start && text.ptr[end - 1] == ' ')
        end--;
    buf_add_str(out, text.len ? str_slice(text, start, end) : STR("(empty)"));
    for (; end < text.len; end++)
        buf_add_cstr(out, "␣");
}

/* Returns the currency of `record` if there is exactly one, or if exactly one currency has a
 * non-zero clean total. Otherwise returns null. */
static const char *find_single_currency(const struct journal_run *record)
{
    const char *single_currency = nullptr;
    for (size_t i = 0; i < record->total_count; i++) {
        if (record->total_count > 1 && !record->totals[i].by_fate[FATE_CLEAN].units)
            continue;
        if (single_currency)
            return nullptr;
        single_currency = record->totals[i].currency;
    }
    return single_currency;
}

const char *view_get_stake_title(const struct session *session)
{
    const struct journal_run *record = session->run->record;
    const char *single_currency = find_single_currency(record);
    return !*record->stake_column                ? ""
           : single_currency && *single_currency ? single_currency
                                                 : "Amount";
}

static bool has_clean_total(const struct journal_run *record, const char *currency)
{
    for (size_t i = 0; i < record->total_count; i++)
        if (str_equal(str_from_cstr(record->totals[i].currency), str_from_cstr(currency)))
            return record->totals[i].by_fate[FATE_CLEAN].units != 0;
    return false;
}

/* Returns true if the absolute value of `a->sum` exceeds that of `b->sum`. If only one of `a` and
 * `b` has a three-letter currency code, returns true if that is `a`, because sums in an unmapped
 * unit are not comparable. */
static bool is_larger_amount(const struct currency_amount *a, const struct currency_amount *b)
{
    bool a_is_code = strlen(a->currency) == CURRENCY_CODE_LENGTH;
    if (a_is_code != (strlen(b->currency) == CURRENCY_CODE_LENGTH))
        return a_is_code;
    return decimal_compare(decimal_abs(a->sum), decimal_abs(b->sum)) > 0;
}

void view_format_stake(struct buf *out, const struct session *session,
                       const struct currency_amount *amounts, size_t count, bool has_unknown_amount)
{
    const struct currency_amount *largest = nullptr;
    for (size_t i = 0; i < count; i++)
        if (!largest || is_larger_amount(&amounts[i], largest))
            largest = &amounts[i];
    if (has_unknown_amount)
        buf_add_cstr(out, largest ? "? " : "?");
    if (!largest)
        return;
    const char *single_currency = find_single_currency(session->run->record);
    bool in_title = single_currency && strcmp(single_currency, largest->currency) == 0;
    bool is_unknown_currency =
        has_unknown_amount && !has_clean_total(session->run->record, largest->currency);
    decimal_print_money(
        out, in_title || is_unknown_currency ? STR("") : str_from_cstr(largest->currency),
        largest->sum);
    if (count > 1)
        buf_add_cstr(out, " +…");
}
