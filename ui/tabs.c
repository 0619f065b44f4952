#include "ui/tabs.h"

#include <stdlib.h>

#include "decide/controls.h"
#include "report/report.h"
#include "ui/tasks/suggestion_task.h"
#include "ui/views.h"

static struct view *open_quarantined_view(struct session *session)
{
    return queue_view_new(session, FATE_QUARANTINED);
}

static struct view *open_dropped_view(struct session *session)
{
    return queue_view_new(session, FATE_DROPPED);
}

static struct view *open_blanked_view(struct session *session)
{
    return queue_view_new(session, FATE_BLANKED);
}

static struct view *open_warned_view(struct session *session)
{
    return queue_view_new(session, FATE_WARNED);
}

static bool has_alerts(const struct session *session)
{
    return alerts_view_count_alerts(session) > 0;
}

static bool has_problems_with_fate(const struct session *session, enum fate fate)
{
    LIST_EACH(reason, session->run->report->stats.reasons) {
        if (reason->fate == fate)
            return true;
    }
    return false;
}

static bool has_blanked_cells(const struct session *session)
{
    return has_problems_with_fate(session, FATE_BLANKED);
}

static bool has_warned_rows(const struct session *session)
{
    return has_problems_with_fate(session, FATE_WARNED);
}

static bool has_policy(const struct session *session)
{
    struct arena arena = {};
    struct controls controls;
    struct error ignored; /* the view reports the error */
    bool is_visible =
        !controls_read(session->workspace, &arena, &controls, &ignored) || controls.has_policy;
    arena_free(&arena);
    return is_visible;
}

/* Conditional tabs are listed last, so that the number keys of the other tabs are constant. */
static const struct tab_kind {
    const char *name;
    struct view *(*open)(struct session *session);
    bool (*is_visible)(const struct session *session);
} tab_kinds[] = {
    {"Quarantined", open_quarantined_view, nullptr},
    {"Dropped", open_dropped_view, nullptr},
    {"Clean", clean_view_new, nullptr},
    {"Values", columns_view_new, nullptr},
    {"Duplicates", duplicates_view_new, nullptr},
    {"Decisions", decisions_view_new, nullptr},
    {"Runs", runs_view_new, nullptr},
    {"Rules", rules_view_new, nullptr},
    {"Blanked", open_blanked_view, has_blanked_cells},
    {"Warned", open_warned_view, has_warned_rows},
    {"Unmatched", unmatched_view_new, unmatched_view_has_rows},
    {"Approvals", approvals_view_new, has_policy},
    {"Alerts", alerts_view_new, has_alerts},
};

struct tabs {
    struct tab {
        const struct tab_kind *kind;
        struct view *top_view; /* top of the view stack; null until the tab is first displayed */
    } list[COUNT_OF(tab_kinds)];
    size_t count;
    size_t current;
    struct suggestion_task row_suggestions;
};

static bool should_open_alerts(const struct session *session)
{
    const struct run *run = session->run;
    return json_get_first_child(json_get_member(session->alerts, "refusals")) ||
           json_get_first_child(json_get_member(session->alerts, "overdue")) ||
           report_is_held(run->report) || run->rules->questions.count ||
           (run->report->drift.count && !run->record->rows[FATE_QUARANTINED]);
}

static struct run *open_run_with_rows(struct workspace *workspace, int64_t run_number,
                                      struct error *error)
{
    struct run *run = run_open(workspace, run_number, error);
    if (!run || !run_get_rows(run, error)) {
        run_close(run);
        return nullptr;
    }
    /* The review displays one named delivery, which is equivalent to selecting `run` with --run. */
    run->is_explicit = true;
    return run;
}

bool tabs_show_run(struct session *session, int64_t run_number, struct error *error)
{
    struct run *run = open_run_with_rows(session->workspace, run_number, error);
    if (!run)
        return false;
    tabs_close_all_views(session);
    session_set_run(session, run);
    struct tabs *tabs = session->tabs = mem_calloc(1, sizeof *tabs);
    for (size_t i = 0; i < COUNT_OF(tab_kinds); i++)
        if (!tab_kinds[i].is_visible || tab_kinds[i].is_visible(session))
            tabs->list[tabs->count++].kind = &tab_kinds[i];
    if (has_alerts(session) && should_open_alerts(session))
        tabs->current = tabs->count - 1;
    return true;
}

void tabs_reload_run(struct session *session)
{
    const struct tab_kind *selected = session->tabs->list[session->tabs->current].kind;
    struct error error;
    session_check_result(session, tabs_show_run(session, session->run->record->number, &error),
                         &error);
    for (size_t i = 0; i < session->tabs->count; i++)
        if (session->tabs->list[i].kind == selected)
            session->tabs->current = i;
}

static void close_top_view(struct tab *tab)
{
    struct view *parent = tab->top_view->parent;
    view_close(tab->top_view);
    tab->top_view = parent;
}

void tabs_close_all_views(struct session *session)
{
    for (size_t i = 0; session->tabs && i < session->tabs->count; i++)
        while (session->tabs->list[i].top_view)
            close_top_view(&session->tabs->list[i]);
    if (session->tabs)
        suggestion_task_free(&session->tabs->row_suggestions, session);
    free(session->tabs);
    session->tabs = nullptr;
}

static struct tab *get_current_tab(struct session *session)
{
    return &session->tabs->list[session->tabs->current];
}

struct suggestion_task *tabs_get_row_suggestions(struct session *session)
{
    return &session->tabs->row_suggestions;
}

bool tabs_is_alerts_selected(struct session *session)
{
    return get_current_tab(session)->kind->open == alerts_view_new;
}

struct view *tabs_get_current_view(struct session *session)
{
    struct tab *tab = get_current_tab(session);
    if (!tab->top_view)
        tab->top_view = tab->kind->open(session);
    return tab->top_view;
}

void tabs_push_view(struct view *view)
{
    view->parent = tabs_get_current_view(view->session);
    get_current_tab(view->session)->top_view = view;
}

bool tabs_pop_view(struct session *session)
{
    if (!tabs_get_current_view(session)->parent)
        return false;
    close_top_view(get_current_tab(session));
    return true;
}

void tabs_select_index(struct session *session, size_t index)
{
    while (index == session->tabs->current && tabs_pop_view(session))
        continue;
    if (index < session->tabs->count)
        session->tabs->current = index;
}

const char *tabs_get_name(const struct session *session, size_t index)
{
    return index < session->tabs->count ? session->tabs->list[index].kind->name : nullptr;
}

void tabs_select_adjacent_tab(struct session *session, bool forward)
{
    struct tabs *tabs = session->tabs;
    tabs->current = (tabs->current + (forward ? 1 : tabs->count - 1)) % tabs->count;
}

/* Moves `writer` to the next line unless the label of `name` fits on the current one, whichever tab
 * is selected. */
static void wrap_before_tab(struct line_writer *writer, const char *name, int gap)
{
    if (writer->x + (int)strlen(name) + 2 + (gap == 1) > writer->end_x)
        *writer = line_writer_new(writer->y + 1);
}

/* Returns the number of lines of the tab bar, with `gap` columns between names. */
static int count_tab_lines(const struct tabs *tabs, int gap)
{
    struct line_writer writer = line_writer_new(0);
    for (size_t i = 0; i < tabs->count; i++) {
        wrap_before_tab(&writer, tabs->list[i].kind->name, gap);
        writer.x += (int)strlen(tabs->list[i].kind->name) + gap;
    }
    return writer.y + 1;
}

/* The gaps between names are narrowed if that saves a line, except beside the selected tab. */
void tabs_draw(struct session *session, struct screen_area *area)
{
    const struct tabs *tabs = session->tabs;
    int line_count = count_tab_lines(tabs, 1);
    int gap = count_tab_lines(tabs, 2) == line_count ? 2 : 1;
    struct line_writer position = line_writer_new(area_split_top(area, line_count).y);
    struct line_writer writer = position;
    for (size_t i = 0; i < tabs->count; i++) {
        const struct tab_kind *kind = tabs->list[i].kind;
        wrap_before_tab(&position, kind->name, gap);
        if (position.y != writer.y)
            writer = position;
        bool is_line_start = writer.x == line_writer_new(0).x;
        int start_x = writer.x;
        if (i == tabs->current) {
            writer.x += !is_line_start;
            line_writer_printf(&writer, ROLE_ACCENT, "[%s]", kind->name);
        } else {
            writer.x += is_line_start || i == tabs->current + 1 ? 1 : gap;
            line_writer_put_cstr(&writer, kind->open == alerts_view_new ? ROLE_WARNING : ROLE_FAINT,
                                 kind->name);
        }
        position.x += (int)strlen(kind->name) + gap;
        screen_add_button(writer.y, start_x, writer.x, TAB_CLICK_KEY + (int)i);
    }
    int end = writer.end_x;
    writer.x++;
    line_writer_put_right_aligned_text(&writer, ROLE_ACCENT, STR("Tab ›"));
    screen_add_button(writer.y, writer.end_x, end, keys_get_binding(ACTION_NEXT_TAB)->keys[0]);
}
