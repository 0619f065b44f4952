#include "ui/dispatch.h"

#include "ui/actions/exchange_files.h"
#include "ui/actions/palette.h"
#include "ui/actions/replay_dialog.h"
#include "ui/actions/row_actions.h"
#include "ui/actions/save_decision.h"
#include "ui/tabs.h"
#include "ui/tasks/task_wait.h"
#include "ui/views.h"
#include "ui/widgets/dialog.h"

enum {
    KEYS_WIDTH = 11 /* width of the key column in the help */
};

static void show_help(struct view *view);
static void show_palette(struct view *view);

static void handle_back_action(struct view *view)
{
    if (view->search.len) {
        view->search.len = 0;
        view->kind->reload_list(view);
    } else if (view->selection.count && !view->parent) {
        selection_clear(&view->selection);
    } else if (!(view->kind->clear_filter && view->kind->clear_filter(view)) &&
               !tabs_pop_view(view->session)) {
        session_show_message(view->session, ROLE_FAINT,
                             "Tab goes to the other lists, and q quits.");
    }
}

static void select_next_tab(struct view *view)
{
    tabs_select_adjacent_tab(view->session, true);
}

static void select_previous_tab(struct view *view)
{
    tabs_select_adjacent_tab(view->session, false);
}

static void handle_replay(struct view *view)
{
    replay_dialog_run(view->session, false);
}

static void handle_undo(struct view *view)
{
    undo_decision(view->session, 0);
}

static void handle_redo(struct view *view)
{
    redo_decision(view->session);
}

static void handle_quit(struct view *view)
{
    view->session->quitting = true;
}

static const struct action_handler global_handlers[] = {
    {.action = ACTION_REPLAY, .run = handle_replay},
    {.action = ACTION_UNDO, .run = handle_undo},
    {.action = ACTION_REDO, .run = handle_redo},
    {.action = ACTION_GO_TO, .run = row_go_to_line},
    {.action = ACTION_EDIT_SETTING, .run = row_change_setting},
    CATEGORIES_HANDLER,
    {.action = ACTION_EXPORT, .run = exchange_export_file},
    {.action = ACTION_IMPORT, .run = exchange_import_workbook},
    {.action = ACTION_NEXT_TAB, .run = select_next_tab},
    {.action = ACTION_PREVIOUS_TAB, .run = select_previous_tab},
    {.action = ACTION_BACK, .run = handle_back_action},
    {.action = ACTION_PALETTE, .run = show_palette},
    {.action = ACTION_HELP, .run = show_help},
    {.action = ACTION_QUIT, .run = handle_quit},
    {},
};

static const struct action_handler *find_handler(const struct action_handler *handlers,
                                                 enum action action)
{
    for (; handlers->action; handlers++)
        if (handlers->action == action)
            return handlers;
    return nullptr;
}

static void add_help_entry(struct text_page *page, enum action action, const char *description)
{
    struct buf keys = {};
    buf_add_cstr(&keys, "  ");
    keys_format_action_keys(&keys, action);
    buf_add_char(&keys, ' ');
    while (line_writer_measure_text(buf_get_str(&keys)) < 2 + KEYS_WIDTH)
        buf_add_char(&keys, ' ');
    buf_add_cstr(&page->text, description ? description : keys_get_binding(action)->help);
    text_page_flush_text(page, buf_get_cstr(&keys), ROLE_TEXT);
    buf_free(&keys);
}

static void add_help_title(struct text_page *page, const char *title)
{
    text_page_add_blank_line(page);
    text_page_printf(page, ROLE_STRONG, "%s", title);
}

static void show_help(struct view *view)
{
    struct dialog dialog = {.title = "Help"};
    struct text_page *page = &dialog.body;
    text_page_printf(page, ROLE_TEXT, "%s", view->kind->description);
    add_help_title(page, "In this view");
    for (const struct action_handler *handler = view->kind->handlers; handler->action; handler++)
        add_help_entry(page, handler->action, handler->help);
    add_help_title(page, "Everywhere");
    for (const struct action_handler *handler = global_handlers; handler->action; handler++)
        if (!find_handler(view->kind->handlers, handler->action))
            add_help_entry(page, handler->action, handler->help);
    add_help_title(page, "Navigation; the mouse also works");
    for (enum action action = ACTION_UP; action <= ACTION_RIGHT; action++)
        add_help_entry(page, action, nullptr);
    dialog_run(&dialog);
    dialog_free(&dialog);
}

static const char *get_disabled_reason(struct view *view, const struct action_handler *handler)
{
    return handler->get_disabled_reason ? handler->get_disabled_reason(view) : nullptr;
}

/* Writes a hint for the global `action` to `*hint`. Returns 1 if `is_applicable` is true and
 * `view` has no handler of its own for `action`, otherwise 0. */
static size_t add_global_hint(struct view *view, struct footer_hint *hint, enum action action,
                              bool is_applicable)
{
    *hint = (struct footer_hint){action, nullptr};
    return is_applicable && !find_handler(view->kind->handlers, action);
}

void dispatch_draw_footer(struct view *view)
{
    const struct session *session = view->session;
    struct footer_hint hints[ACTION_COUNT];
    size_t count = 0;
    for (const struct action_handler *handler = view->kind->handlers; handler->action; handler++)
        if (!(handler->hint && !*handler->hint) && !get_disabled_reason(view, handler))
            hints[count++] = (struct footer_hint){handler->action, handler->hint};
    bool is_nested = view->parent || view->search.len;
    size_t optional_count = count;
    count +=
        add_global_hint(view, hints + count, ACTION_UNDO, session->pending.count && !is_nested);
    count += add_global_hint(view, hints + count, ACTION_REPLAY, session->pending.count);
    count += add_global_hint(view, hints + count, ACTION_BACK, is_nested);
    count += add_global_hint(view, hints + count, ACTION_HELP, true);
    count += add_global_hint(view, hints + count, ACTION_QUIT, !is_nested);
    screen_draw_footer(hints, count, count - optional_count);
}

/* Waits for the required task of `view`, so that keys typed during loading apply to the loaded
 * contents. Returns false if the user cancels. */
static bool wait_for_view(struct view *view)
{
    struct task *task =
        view->kind->get_required_task ? view->kind->get_required_task(view) : nullptr;
    if (task && !task_wait_until_finished(view->session->worker, task, "Reading the rows"))
        return false;
    if (view->kind->update)
        view->kind->update(view);
    return true;
}

static void handle_move(struct view *view, enum action action)
{
    bool is_horizontal = action == ACTION_LEFT || action == ACTION_RIGHT;
    if (!is_horizontal && !wait_for_view(view))
        return;
    if ((view->kind->handle_move && view->kind->handle_move(view, action)) ||
        table_handle_move(&view->table, action))
        return;
    if (!view->parent)
        tabs_select_adjacent_tab(view->session, action == ACTION_RIGHT);
}

static bool is_move_action(enum action action)
{
    return action >= ACTION_UP && action <= ACTION_RIGHT;
}

static void perform_action(struct view *view, enum action action)
{
    if (is_move_action(action)) {
        handle_move(view, action);
        return;
    }
    const struct action_handler *handler = find_handler(view->kind->handlers, action);
    if (handler && !wait_for_view(view))
        return;
    if (!handler)
        handler = find_handler(global_handlers, action);
    const char *disabled_reason = handler ? get_disabled_reason(view, handler)
                                          : "That key does nothing here. Press ? to see the keys.";
    view->running_action = action;
    if (disabled_reason)
        view_reject_action(view, disabled_reason);
    else
        handler->run(view);
}

static struct palette_command make_palette_command(struct view *view, enum action action,
                                                   struct arena *arena)
{
    const struct key_binding *binding = keys_get_binding(action);
    struct palette_command command = {
        .action = action, .name = binding->hint, .description = binding->help};
    const struct action_handler *handler = find_handler(view->kind->handlers, action);
    if (!handler)
        handler = find_handler(global_handlers, action);
    if (!handler) {
        command.disabled_reason =
            is_move_action(action) ? nullptr : "This command belongs to another screen.";
        return command;
    }
    if (handler->hint && *handler->hint)
        command.name = handler->hint;
    if (handler->help)
        command.description = handler->help;
    command.disabled_reason = arena_strdup_or_null(arena, get_disabled_reason(view, handler));
    return command;
}

static void show_palette(struct view *view)
{
    if (!wait_for_view(view))
        return;
    struct arena arena = {};
    ARENA_LIST(struct palette_command) commands = {};
    for (enum action action = ACTION_OPEN; action < ACTION_COUNT; action++)
        if (action != ACTION_PALETTE)
            *ARENA_LIST_ADD(&arena, commands) = make_palette_command(view, action, &arena);
    const char *name;
    for (size_t i = 0; (name = tabs_get_name(view->session, i)); i++)
        *ARENA_LIST_ADD(&arena, commands) = (struct palette_command){
            .tab_index = i,
            .name = arena_format_text(&arena, "%s tab", name),
            .description = arena_format_text(&arena, "Go to the %s tab", name)};
    for (enum action action = ACTION_UP; action < ACTION_OPEN; action++)
        *ARENA_LIST_ADD(&arena, commands) = make_palette_command(view, action, &arena);
    const struct palette_command *command = palette_prompt_command(commands.items, commands.count);
    if (command && command->action)
        perform_action(view, command->action);
    else if (command)
        tabs_select_index(view->session, command->tab_index);
    arena_free(&arena);
}

void dispatch_event(struct session *session, struct event event)
{
    if (event.kind == EVENT_WAKE)
        return;
    struct view *view = tabs_get_current_view(session);
    enum action action = keys_find_action(event.key);
    session->message.len = 0;
    if (event.kind == EVENT_HANGUP) {
        handle_quit(view);
    } else if (event.kind == EVENT_PASTE) {
        session_show_message(session, ROLE_FAINT,
                             "Pasted text was ignored. Open a field first, such as / to search.");
    } else if (event.kind == EVENT_CLICK) {
        if (table_handle_click(&view->table, event.y))
            perform_action(view, ACTION_OPEN);
    } else if (event.key >= '1' && event.key <= '9') {
        tabs_select_index(session, (size_t)(event.key - '1'));
    } else if (event.key >= TAB_CLICK_KEY) {
        tabs_select_index(session, (size_t)(event.key - TAB_CLICK_KEY));
    } else {
        perform_action(view, action);
    }
}
