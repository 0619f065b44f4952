#include "ui/term/screen.h"

#include <curses.h>
#include <stdlib.h>

enum {
    HINT_GAP = 2
};

struct click_region {
    int y;
    int start_x;
    int end_x;
    int key;
};

static struct screen_state {
    struct draw_callback background;
    bool frozen;
    LIST(struct click_region) buttons;
    LIST(struct event) deferred_events;
    size_t next_deferred_index;
    int caret_y; /* screen line of the caret; 0 if the caret is hidden */
    int caret_x;
} screen;

void screen_free(void)
{
    free(screen.buttons.items);
    free(screen.deferred_events.items);
    screen = (struct screen_state){};
}

struct screen_area screen_get_area(void)
{
    return (struct screen_area){0, LINES};
}

void screen_clear_area(struct screen_area area)
{
    for (int y = area.y; y < area.y + area.height; y++) {
        move(y, 0);
        clrtoeol();
    }
}

void screen_set_background(struct draw_callback callback)
{
    screen.background = callback;
}

void screen_set_frozen(bool frozen)
{
    screen.frozen = frozen;
}

struct screen_area screen_open_bottom_overlay(int height)
{
    if (!screen.frozen)
        screen.background.draw(screen.background.context);
    screen.buttons.count = 0;
    struct screen_area full_area = screen_get_area();
    struct screen_area bottom = area_split_bottom(&full_area, height);
    screen_clear_area(bottom);
    return bottom;
}

struct screen_area screen_open_modal(int height)
{
    struct screen_area modal = screen_open_bottom_overlay(height);
    for (int y = 0; y < modal.y; y++)
        theme_set_line_role(y, ROLE_FAINT);
    return modal;
}

static bool is_terminal_too_small(void)
{
    return COLS < SCREEN_WIDTH_MIN || LINES < SCREEN_HEIGHT_MIN;
}

static void draw_too_small_notice(void)
{
    struct line_writer writer = line_writer_new(0);
    line_writer_put_cstr(&writer, ROLE_STRONG, "Window too small");
    writer = line_writer_new(1);
    line_writer_printf(&writer, ROLE_TEXT, "Make it %d × %d", SCREEN_WIDTH_MIN, SCREEN_HEIGHT_MIN);
    writer = line_writer_new(2);
    line_writer_put_cstr(&writer, ROLE_TEXT, "or more; q quits.");
}

void screen_draw_frame(struct draw_callback callback)
{
    screen.buttons.count = 0;
    screen.caret_y = 0;
    if (!screen.frozen || is_terminal_too_small())
        erase();
    if (is_terminal_too_small())
        draw_too_small_notice();
    else
        callback.draw(callback.context);
    curs_set(screen.caret_y != 0);
    move(screen.caret_y, screen.caret_y ? screen.caret_x : 0);
    refresh();
}

struct event screen_translate_click(struct event click)
{
    for (size_t i = 0; click.kind == EVENT_CLICK && i < screen.buttons.count; i++) {
        const struct click_region *button = &screen.buttons.items[i];
        if (click.y == button->y && click.x >= button->start_x && click.x < button->end_x)
            return (struct event){.kind = EVENT_KEY, .key = button->key};
    }
    return click;
}

static struct event read_event(void)
{
    if (screen.next_deferred_index < screen.deferred_events.count)
        return screen.deferred_events.items[screen.next_deferred_index++];
    screen.next_deferred_index = screen.deferred_events.count = 0;
    return terminal_read_event(-1);
}

struct event screen_draw_and_read_event(struct draw_callback callback)
{
    screen_draw_frame(callback);
    bool too_small = is_terminal_too_small();
    struct event event = read_event();
    if (too_small && event.kind != EVENT_HANGUP) {
        bool is_quit = keys_find_action(event.key) == ACTION_QUIT;
        return (struct event){.kind = is_quit ? EVENT_KEY : EVENT_WAKE,
                              .key = is_quit ? CONTROL_KEY('C') : 0};
    }
    return screen_translate_click(event);
}

void screen_defer_event(struct event event)
{
    *LIST_ADD(screen.deferred_events) = event;
}

bool screen_has_input(void)
{
    if (screen.next_deferred_index < screen.deferred_events.count)
        return true;
    struct event event = terminal_read_event(0);
    if (event.kind != EVENT_WAKE)
        screen_defer_event(event);
    return event.kind != EVENT_WAKE;
}

void screen_discard_input(void)
{
    screen.next_deferred_index = screen.deferred_events.count = 0;
    terminal_discard_input();
}

void screen_add_button(int y, int start_x, int end_x, int key)
{
    *LIST_ADD(screen.buttons) = (struct click_region){y, start_x, end_x, key};
}

void screen_set_caret(int y, int x)
{
    screen.caret_y = y;
    screen.caret_x = x;
}

static const char *get_hint_label(struct footer_hint hint)
{
    return hint.label ? hint.label : keys_get_binding(hint.action)->hint;
}

static int get_hint_width(struct footer_hint hint)
{
    struct buf name = {};
    keys_format_name(&name, keys_get_binding(hint.action)->keys[0]);
    int width = line_writer_measure_text(buf_get_str(&name)) + 1 +
                line_writer_measure_text(str_from_cstr(get_hint_label(hint)));
    buf_free(&name);
    return width + HINT_GAP;
}

static void draw_hint(struct line_writer *writer, struct footer_hint hint)
{
    int key = keys_get_binding(hint.action)->keys[0];
    int start_x = writer->x;
    struct buf name = {};
    keys_format_name(&name, key);
    line_writer_put_text(writer, ROLE_ACCENT, buf_get_str(&name));
    line_writer_printf(writer, ROLE_TEXT, " %s", get_hint_label(hint));
    screen_add_button(writer->y, start_x, writer->x, key);
    writer->x += HINT_GAP;
    buf_free(&name);
}

void screen_draw_footer(const struct footer_hint *hints, size_t count, size_t required_count)
{
    struct line_writer writer = line_writer_new(LINES - 1);
    int available_width = writer.end_x - writer.x + HINT_GAP;
    for (size_t i = count - required_count; i < count; i++)
        available_width -= get_hint_width(hints[i]);
    for (size_t i = 0;
         i < count - required_count && (available_width -= get_hint_width(hints[i])) >= 0; i++)
        draw_hint(&writer, hints[i]);
    for (size_t i = count - required_count; i < count; i++)
        draw_hint(&writer, hints[i]);
}

bool screen_is_cancel_event(struct event event)
{
    return event.kind == EVENT_HANGUP || event.key == ESCAPE_KEY || event.key == CONTROL_KEY('C');
}
