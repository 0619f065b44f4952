/* clean.c - the Clean view: the rows of clean.csv. */
#include "ui/actions/row_actions.h"
#include "ui/tabs.h"
#include "ui/views.h"
#include "ui/views/row_list/row_list.h"

static void draw_view(struct view *view, struct screen_area area)
{
    row_list_draw((struct row_list *)view, area, &(struct text_page){});
}

static void open_spot_check(struct view *view)
{
    tabs_push_view(row_detail_view_new_spot_check(view->session));
}

static const char *get_spot_check_disabled_reason(struct view *view)
{
    return view->session->run->record->rows[FATE_CLEAN] ? nullptr : "No row of this run is clean.";
}

static const struct action_handler handlers[] = {
    ROW_LIST_OPEN_HANDLER,
    ROW_LIST_QUERY_HANDLERS,
    {.action = ACTION_SPOT_CHECK,
     .run = open_spot_check,
     .get_disabled_reason = get_spot_check_disabled_reason},
    ROW_RAW_HANDLER,
    ROW_LIST_OTHER_HANDLERS,
    {.action = ACTION_GO_TO, .run = row_go_to_line},
    {},
};

static const struct view_kind kind = {
    .description =
        "The rows that passed every rule, as clean.csv has them. A few spot checks against the "
        "raw text show whether the rules read the file as you would.",
    .handlers = handlers,
    .draw = draw_view,
    ROW_LIST_CALLBACKS,
};

struct view *clean_view_new(struct session *session)
{
    return &row_list_new(session, &kind, (struct query_scope){.fate = FATE_CLEAN})->view;
}
