#include "ui/widgets/dialog.h"

enum {
    FRAME_HEIGHT = 2, /* the title line and the footer line */
    BODY_HEIGHT_MIN = 2,
};

static bool has_list(const struct dialog *dialog)
{
    return dialog->list.columns.count > 0;
}

static int get_min_int(int a, int b)
{
    return a < b ? a : b;
}

static int get_list_height(const struct dialog *dialog)
{
    if (!has_list(dialog))
        return 0;
    uint64_t max_height = (uint64_t)screen_get_area().height / 2;
    uint64_t requested_height =
        dialog->list_height ? (uint64_t)dialog->list_height : dialog->list.row_count;
    return (int)(requested_height < max_height ? requested_height : max_height) +
           !dialog->list.hide_header;
}

static void draw_field(const struct dialog *dialog, struct screen_area *area)
{
    struct line_writer writer = line_writer_new(area_split_top(area, 1).y);
    line_writer_printf(&writer, ROLE_ACCENT, "%s: ", dialog->field_label);
    line_editor_draw(&dialog->field, &writer);
}

static void draw_footer(const struct dialog *dialog, bool is_scrollable)
{
    struct footer_hint hints[6];
    size_t count = 0;
    hints[count++] =
        (struct footer_hint){ACTION_OPEN, dialog->confirm_label ? dialog->confirm_label : "Close"};
    if (has_list(dialog))
        hints[count++] = (struct footer_hint){ACTION_DOWN, "Choose"};
    if (dialog->toggle && !(dialog->field.text.len && dialog->complete))
        hints[count++] = (struct footer_hint){
            dialog->field.text.len ? ACTION_NEXT_TAB : ACTION_SELECT, dialog->toggle_label};
    if (dialog->complete)
        hints[count++] = (struct footer_hint){ACTION_NEXT_TAB, "Complete"};
    if (is_scrollable)
        hints[count++] = (struct footer_hint){ACTION_PAGE_DOWN, "More"};
    if (dialog->confirm_label)
        hints[count++] = (struct footer_hint){ACTION_BACK, "Cancel"};
    screen_draw_footer(hints, count, 1);
}

static void draw_dialog(void *context)
{
    struct dialog *dialog = context;
    int list_height = get_list_height(dialog);
    int field_height = dialog->field_label != nullptr;
    int feedback_height = text_page_get_height(&dialog->feedback);
    feedback_height =
        feedback_height > dialog->feedback_height ? feedback_height : dialog->feedback_height;
    int body_height = text_page_get_height(&dialog->body);
    int gap = body_height && list_height + field_height;
    int inner_gap = list_height && field_height && !dialog->field_first;
    struct text_page error_page = {};
    text_page_printf(&error_page, ROLE_ERROR, "%s",
                     dialog->validation_error ? dialog->validation_error : "");
    int fixed_height = FRAME_HEIGHT + text_page_get_height(&error_page) + gap + list_height +
                       inner_gap + field_height + feedback_height;
    int available_height = screen_get_area().height - 1 - fixed_height;
    int visible_height = get_min_int(
        body_height, available_height > BODY_HEIGHT_MIN ? available_height : BODY_HEIGHT_MIN);

    struct screen_area modal = screen_open_modal(fixed_height + visible_height);
    line_writer_draw_separator(area_split_top(&modal, 1).y, str_from_cstr(dialog->title), STR(""));
    area_split_bottom(&modal, 1);
    text_page_draw(&error_page, area_split_bottom(&modal, text_page_get_height(&error_page)));
    text_page_free(&error_page);
    text_page_draw(&dialog->body, area_split_top(&modal, visible_height));
    area_split_top(&modal, gap);
    if (field_height && dialog->field_first)
        draw_field(dialog, &modal);
    if (list_height)
        table_draw(&dialog->list, area_split_top(&modal, list_height));
    area_split_top(&modal, inner_gap);
    if (field_height && !dialog->field_first)
        draw_field(dialog, &modal);
    text_page_draw(&dialog->feedback, modal);
    draw_footer(dialog, visible_height < body_height);
}

/* Passes `event` to the field, the list or the body of `dialog`. Returns true if the field may have
 * changed. */
static bool handle_input_event(struct dialog *dialog, struct event event)
{
    enum action action = keys_find_action(event.key);
    if (dialog->toggle && ((action == ACTION_NEXT_TAB && !dialog->complete) ||
                           (action == ACTION_SELECT && !dialog->field.text.len))) {
        dialog->toggle(dialog);
        return false;
    }
    if (dialog->field_label && line_editor_handle_event(&dialog->field, event))
        return true;
    if (action == ACTION_NEXT_TAB && dialog->complete) {
        dialog->complete(dialog);
        return true;
    }
    bool is_page_action = action == ACTION_PAGE_UP || action == ACTION_PAGE_DOWN;
    if (has_list(dialog) &&
        !(is_page_action && text_page_get_height(&dialog->body) > dialog->body.height))
        table_handle_move(&dialog->list, action);
    else
        text_page_scroll(&dialog->body, action);
    return false;
}

static bool is_dismiss_event(const struct dialog *dialog, struct event event)
{
    enum action action = keys_find_action(event.key);
    return screen_is_cancel_event(event) || (!dialog->field_label && action == ACTION_QUIT) ||
           (!dialog->confirm_label && action == ACTION_HELP);
}

bool dialog_run(struct dialog *dialog)
{
    for (bool input_changed = true;;) {
        if (dialog->update) {
            text_page_free(&dialog->feedback);
            dialog->update(dialog, input_changed);
        }
        struct event event =
            screen_draw_and_read_event((struct draw_callback){draw_dialog, dialog});
        input_changed = false;
        if (event.kind == EVENT_WAKE)
            continue;
        dialog->validation_error = nullptr;
        if (is_dismiss_event(dialog, event))
            return false;
        if (event.kind == EVENT_CLICK ? table_handle_click(&dialog->list, event.y)
                                      : keys_find_action(event.key) == ACTION_OPEN) {
            if (!dialog->validate || !(dialog->validation_error = dialog->validate(dialog)))
                return true;
            screen_discard_input();
        } else if (event.kind != EVENT_CLICK) {
            input_changed = handle_input_event(dialog, event);
        }
    }
}

const char *dialog_get_input(struct dialog *dialog, struct arena *arena)
{
    return arena_copy_str(arena, str_strip(buf_get_str(&dialog->field.text))).ptr;
}

void dialog_free(struct dialog *dialog)
{
    text_page_free(&dialog->body);
    text_page_free(&dialog->feedback);
    table_clear_columns(&dialog->list);
    line_editor_free(&dialog->field);
}

void dialog_show_error(const char *title, const struct error *error)
{
    struct dialog dialog = {.title = title};
    text_page_add_lines(&dialog.body, ROLE_WARNING, str_from_cstr(error->message));
    screen_discard_input();
    dialog_run(&dialog);
    dialog_free(&dialog);
}

static void fill_menu_row(void *context, uint64_t index, struct table_row *row)
{
    const struct menu_item *items = context;
    table_put_cstr(row, ROLE_TEXT, items[index].label);
    table_put_cstr(row, ROLE_FAINT, items[index].detail);
}

void dialog_set_menu(struct dialog *dialog, struct menu_item *items, size_t count)
{
    dialog->list = (struct table){
        .fill_row = fill_menu_row, .context = items, .hide_header = true, .row_count = count};
    table_add_column(&dialog->list, "", COLUMN_TEXT);
    table_add_column(&dialog->list, "", COLUMN_TEXT);
}

bool dialog_prompt_menu_choice(const char *title, struct menu_item *items, size_t count,
                               size_t *choice)
{
    struct dialog dialog = {.title = title, .confirm_label = "Take this"};
    dialog_set_menu(&dialog, items, count);
    table_jump_to_row(&dialog.list, *choice);
    bool confirmed = dialog_run(&dialog);
    if (confirmed)
        *choice = (size_t)dialog.list.cursor;
    dialog_free(&dialog);
    return confirmed;
}
