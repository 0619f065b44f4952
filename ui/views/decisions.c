/* decisions.c - the Decisions view: the decisions of all users, newest first. */
#include <stdlib.h>

#include "approval/decision_details.h"
#include "base/timestamp.h"
#include "ui/actions/save_decision.h"
#include "ui/term/text.h"
#include "ui/views.h"

enum {
    PANEL_HEIGHT = 5
};

struct decisions_view {
    struct view view;
    uint64_t revision;
    struct decision_list all_decisions;
    struct controls controls;
    LIST(const struct journal_decision *) visible_decisions;
    struct arena arena;
};

static void fill_decision_row(void *context, uint64_t index, struct table_row *row)
{
    const struct journal_decision *decision =
        ((struct decisions_view *)context)->visible_decisions.items[index];
    enum theme_role role = decision->state == DECISION_UNDONE ? ROLE_FAINT : ROLE_TEXT;
    bool is_pending = decision->state == DECISION_PENDING || decision->state == DECISION_UNDOING;
    table_put_count(row, ROLE_FAINT, (uint64_t)decision->id);
    table_put_cstr(row, is_pending ? ROLE_ACCENT : role, decision_get_state_name(decision->state));
    table_put_cstr(row, role, decision->user);
    table_put_cstr(row, role, decision->description);
}

static bool matches_search(const struct journal_decision *decision, struct str search)
{
    return text_contains_caseless(str_from_cstr(decision->description), search) ||
           text_contains_caseless(str_from_cstr(decision->user), search) ||
           text_contains_caseless(str_from_cstr(decision->note), search);
}

/* Rebuilds `visible_decisions` of `view`. Omits DECISION_UNDO entries, because the state of the
 * undone decision already displays each undo. */
static void reload_list(struct view *view)
{
    struct decisions_view *self = (struct decisions_view *)view;
    self->visible_decisions.count = 0;
    for (size_t i = self->all_decisions.count; i--;)
        if (self->all_decisions.items[i].kind != DECISION_UNDO &&
            matches_search(&self->all_decisions.items[i], buf_get_str(&view->search)))
            *LIST_ADD(self->visible_decisions) = &self->all_decisions.items[i];
    table_set_row_count(&view->table, self->visible_decisions.count);
    view->table.empty_message =
        view->search.len ? "Nothing matches." : "Nobody has decided anything yet.";
}

static struct task *update_view(struct view *view)
{
    struct decisions_view *self = (struct decisions_view *)view;
    struct session *session = view->session;
    struct error error;
    if (self->revision == session->revision)
        return nullptr;
    self->revision = session->revision;
    arena_reset(&self->arena);
    if (!session_check_result(
            session,
            journal_read_decisions(session->workspace->journal, &self->arena, &self->all_decisions,
                                   &error) &&
                controls_read(session->workspace, &self->arena, &self->controls, &error),
            &error))
        self->all_decisions.count = 0;
    reload_list(view);
    return nullptr;
}

static const struct journal_decision *get_current_decision(struct view *view)
{
    return view->table.row_count
               ? ((struct decisions_view *)view)->visible_decisions.items[view->table.cursor]
               : nullptr;
}

static void add_user_and_time(struct text_page *page, const char *label,
                              const struct journal_decision *decision)
{
    buf_printf(&page->text, "%s, ", decision->user);
    buf_add_cstr(&page->text, timestamp_format(decision->timestamp, TIMESTAMP_MINUTE).text);
    if (decision->applied_run)
        buf_printf(&page->text, "; applied in run %lld", (long long)decision->applied_run);
    if (decision->kind == DECISION_UNDO && *decision->note)
        buf_printf(&page->text, "; %s", decision->note);
    text_page_flush_text(page, label, ROLE_TEXT);
}

static void draw_view(struct view *view, struct screen_area area)
{
    const struct decisions_view *self = (struct decisions_view *)view;
    const struct journal_decision *decision = get_current_decision(view);
    if (!decision) {
        table_draw(&view->table, area);
        return;
    }
    area = view_draw_table_and_separator(view, area, PANEL_HEIGHT, STR(""));
    struct text_page page = {};
    text_page_printf(&page, ROLE_STRONG, "%s", decision->description);
    if (*decision->note) {
        buf_add_cstr(&page.text, decision->note);
        text_page_flush_text(&page, "      Note: ", ROLE_TEXT);
    }
    add_user_and_time(&page, "   Decided: ", decision);
    const struct control_event *approval = decision_find_approval(&self->controls, decision);
    if (approval) {
        buf_printf(&page.text, "%s, %s", approval->user,
                   timestamp_format(approval->timestamp, TIMESTAMP_MINUTE).text);
        text_page_flush_text(&page, "  Approved: ", ROLE_TEXT);
    }
    if (decision->undone_by)
        add_user_and_time(&page, "Undone: ", &self->all_decisions.items[decision->undone_by - 1]);
    view_draw_page(&page, &area);
}

static const char *get_undo_disabled_reason(struct view *view)
{
    if (!get_current_decision(view))
        return view_get_list_disabled_reason(view);
    return get_current_decision(view)->undone_by ? "This decision has already been undone."
                                                 : nullptr;
}

static void handle_undo(struct view *view)
{
    undo_decision(view->session, get_current_decision(view)->id);
}

static void handle_redo(struct view *view)
{
    redo_decision(view->session);
    view->table.cursor = 0;
}

static void close_view(struct view *view)
{
    struct decisions_view *self = (struct decisions_view *)view;
    free(self->visible_decisions.items);
    arena_free(&self->arena);
}

static const struct action_handler handlers[] = {
    {.action = ACTION_UNDO,
     .run = handle_undo,
     .get_disabled_reason = get_undo_disabled_reason,
     .hint = "Undo this",
     .help = "Undo the decision under the cursor"},
    {.action = ACTION_REDO, .run = handle_redo},
    {.action = ACTION_SEARCH, .run = view_prompt_search},
    {},
};

static const struct view_kind kind = {
    .description =
        "Every decision in this workspace, with who, when and why. A pending decision is applied "
        "by its author's next replay. An undo is also logged; history is never erased.",
    .handlers = handlers,
    .draw = draw_view,
    .update = update_view,
    .reload_list = reload_list,
    .close = close_view,
};

struct view *decisions_view_new(struct session *session)
{
    struct view *view = view_new(session, &kind, sizeof(struct decisions_view), fill_decision_row);
    table_add_column(&view->table, "No.", COLUMN_NUMBER);
    table_add_column(&view->table, "State", COLUMN_LABEL);
    table_add_column(&view->table, "Who", COLUMN_TEXT);
    table_add_column(&view->table, "Decision", COLUMN_TEXT);
    return view;
}
