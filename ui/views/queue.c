/* queue.c - the queue view: lists the problem groups of one fate by stake, with the suggestion for
 * the group under the cursor. */
#include "ui/views/queue.h"

#include <stdlib.h>

#include "base/currency_sums.h"
#include "rules/advice.h"
#include "state/groups.h"
#include "ui/actions/row_actions.h"
#include "ui/tabs.h"
#include "ui/views.h"
#include "ui/widgets/dialog.h"

enum {
    /* A minimum height keeps the position of the sample rows constant when the suggestion and
     * impact tasks finish. */
    SUGGESTION_HEIGHT = 4,
    SAMPLE_HEIGHT = 4,
    TALL_SAMPLE_HEIGHT = 7,
    TALL_AREA_HEIGHT = 30,
    EMPTY_HEIGHT = 3,
};

static const struct view_kind kind;

static void fill_group_row(void *context, uint64_t index, struct table_row *row)
{
    struct queue_view *queue = context;
    struct session *session = queue->view.session;
    struct group group;
    if (!session_read_group(session, group_list_get_id(&queue->list, index), row->arena, &group))
        return;
    enum coverage coverage = session_get_coverage(session, &group);
    enum theme_role role = coverage == COVERAGE_ALL ? ROLE_FAINT : ROLE_TEXT;
    if (coverage)
        table_put_marker(row, coverage == COVERAGE_ALL ? MARKER_DECIDED : MARKER_PARTLY_DECIDED);
    if (selection_contains(&queue->view.selection, (size_t)group.id))
        table_put_marker(row, MARKER_SELECTED);
    table_put_count(row, role, group.row_count);
    view_format_stake(&row->text, session, group.amounts, group.amount_count,
                      group.has_unknown_amount);
    table_flush_cell(row, role);
    groups_add_column(&row->text, session->run->rules, &group);
    table_flush_cell(row, role);
    groups_add_label(&row->text, &group, view_format_cell);
    table_flush_cell(row, role);
    table_put_cstr(row, role, group.reason ? reason_get_info(group.reason)->label : "");
}

static void fill_sample_row(void *context, uint64_t index, struct table_row *row)
{
    group_rows_fill_row(context, index, row);
}

static void reload_list(struct view *view)
{
    static const char *const empty_messages[FATE_COUNT] = {
        [FATE_QUARANTINED] = "Nothing is quarantined: no row waits for you.",
        [FATE_DROPPED] = "No row was dropped.",
        [FATE_BLANKED] = "No cell was blanked.",
        [FATE_WARNED] = "No check gave a warning."};
    struct queue_view *queue = (struct queue_view *)view;
    struct error error;
    free(queue->list.ids);
    queue->list = (struct group_list){};
    queue->query.search = view->search.len ? buf_get_cstr(&view->search) : nullptr;
    /* Search at LEVEL_VALUE, because a LEVEL_PATTERN group displays a pattern instead of the
     * matching text. */
    struct group_query query = queue->query;
    if (query.search && query.level == LEVEL_PATTERN)
        query.level = LEVEL_VALUE;
    session_check_result(view->session,
                         index_list_groups(view->session->run->index, &query, &queue->list, &error),
                         &error);
    table_clear_columns(&view->table);
    table_add_column(&view->table, "Rows", COLUMN_NUMBER);
    table_add_column(&view->table, view_get_stake_title(view->session), COLUMN_NUMBER);
    table_add_column(&view->table, query.level == LEVEL_REASON ? "" : "Column", COLUMN_TEXT);
    table_add_column(&view->table, "Value", COLUMN_TEXT);
    table_add_column(&view->table, query.level == LEVEL_COLUMN ? "" : "Problem", COLUMN_LABEL);
    table_set_row_count(&view->table, queue->list.count);
    view->table.empty_message = query.search || queue->filter_label.len
                                    ? "Nothing matches. Esc lists all again."
                                    : empty_messages[query.fate];
}

static struct task *update_view(struct view *view)
{
    struct queue_view *queue = (struct queue_view *)view;
    int64_t id = queue->list.count ? group_list_get_id(&queue->list, view->table.cursor) : 0;
    if (id != queue->current_rows.group.id &&
        !(id && group_rows_open(&queue->current_rows, view->session, id, &queue->sample_table)))
        group_rows_free(&queue->current_rows);
    id = queue->current_rows.group.id;
    queue->is_decided =
        id && session_get_coverage(view->session, &queue->current_rows.group) == COVERAGE_ALL;
    struct suggestion_subject subject = {id && !queue->is_decided ? SUBJECT_GROUP : SUBJECT_NONE,
                                         id};
    return suggestion_task_update(&queue->suggestions, view->session, subject);
}

static void add_suggestion_panel(struct queue_view *queue, struct text_page *page)
{
    const struct group *group = &queue->current_rows.group;
    size_t count;
    const struct suggestion *best = suggestion_task_get_results(&queue->suggestions, &count);
    if (queue->is_decided) {
        text_page_printf(page, ROLE_SUCCESS, "✓ Decided. Press r to replay, or u to undo.");
        return;
    }
    if (group->reason && best && (!count || best->is_guess))
        text_page_printf(
            page, ROLE_TEXT, "%s",
            count && *best->evidence
                ? best->evidence
                : rules_get_advice(queue->view.session->run->rules, group->reason, group->column));
    if (best && !count && group->reason && group->fate == FATE_QUARANTINED)
        text_page_printf(page, ROLE_FAINT, "To change the rules instead, press =.");
    suggestion_task_add_results_to_page(&queue->suggestions, page);
    if (group->amount_count > 1) {
        currency_sums_print(&page->text, group->amounts, group->amount_count, false);
        text_page_flush_text(page, " At stake: ", ROLE_TEXT);
    }
}

static void format_title(const struct queue_view *queue, struct buf *title)
{
    const struct group *group = &queue->current_rows.group;
    if (queue->filter_label.len)
        buf_printf(title, "Only %.*s", STR_ARG(buf_get_str(&queue->filter_label)));
    else if (group->level == LEVEL_PATTERN && group->value_count > 1 && group->value.len)
        buf_printf(title, "Values of the form %.*s", STR_ARG(group->value));
    else if (group->id && group->level <= LEVEL_PATTERN)
        groups_add_label(title, group, view_format_cell);
    if (!title->len && group->id && group->reason)
        buf_add_cstr(title, reason_get_info(group->reason)->label);
}

static void add_next_step(struct text_page *page, const char *label, const char *description)
{
    buf_add_cstr(&page->text, description);
    text_page_flush_text(page, label, ROLE_TEXT);
}

/* Draws in `area` the next steps for a `run` with no quarantined rows: the keys that show the other
 * rows, and the path of clean.csv. */
static void draw_next_steps(const struct run *run, struct screen_area area)
{
    struct text_page page = {};
    if (run->record->rows[FATE_DROPPED])
        add_next_step(&page, "   2  ", "See the rows that were dropped, and why");
    if (run->record->rows[FATE_CLEAN])
        add_next_step(&page, "   3  ", "See the clean rows; there, x checks one against the file");
    if (run->record->held) {
        add_next_step(&page, "      ", "The run is still held: the Alerts tab says why");
    } else {
        add_next_step(&page, "   q  ", "Leave. The clean rows are in");
        buf_printf(&page.text, "%s/clean.csv", run->report->metadata.directory);
        text_page_flush_text(&page, "      ", ROLE_STRONG);
    }
    view_draw_page(&page, &area);
}

static void draw_view(struct view *view, struct screen_area area)
{
    struct queue_view *queue = (struct queue_view *)view;
    if (!view->table.row_count && !view->search.len) {
        table_draw(&view->table, area_split_top(&area, EMPTY_HEIGHT));
        if (queue->query.fate == FATE_QUARANTINED && !queue->filter_label.len)
            draw_next_steps(view->session->run, area);
        return;
    }
    struct buf title = {};
    format_title(queue, &title);
    struct text_page page = {};
    if (queue->current_rows.group.id)
        add_suggestion_panel(queue, &page);
    bool is_tall = area.height >= TALL_AREA_HEIGHT;
    area = view_draw_table_and_details(view, area, buf_get_str(&title), &page,
                                       SUGGESTION_HEIGHT + is_tall,
                                       is_tall ? TALL_SAMPLE_HEIGHT : SAMPLE_HEIGHT);
    buf_free(&title);
    if (queue->current_rows.group.id)
        table_draw(&queue->sample_table, area);
}

static struct queue_view *create_view(struct session *session, struct group_query query)
{
    struct queue_view *queue = view_new(session, &kind, sizeof *queue, fill_group_row);
    queue->query = query;
    queue->sample_table = (struct table){.fill_row = fill_sample_row,
                                         .context = &queue->current_rows,
                                         .hide_cursor = true,
                                         .has_column_cursor = true};
    return queue;
}

static bool has_subgroups(const struct group *group)
{
    return group->level > LEVEL_PROBLEM ||
           (group->value_count > 1 && !reason_is_duplicate(group->reason));
}

static void open_group(struct view *view)
{
    struct queue_view *queue = (struct queue_view *)view;
    const struct group *group = &queue->current_rows.group;
    if (!has_subgroups(group)) {
        tabs_push_view(rows_view_new(view->session, group->fate, group));
        return;
    }
    enum group_level level = group->level > LEVEL_PROBLEM ? LEVEL_PROBLEM : LEVEL_VALUE;
    struct queue_view *child = create_view(
        view->session,
        (struct group_query){.level = level, .fate = group->fate, .order = queue->query.order});
    if (session_read_group(view->session, group->id, &child->arena, &child->parent_group))
        child->query.parent = &child->parent_group;
    reload_list(&child->view);
    tabs_push_view(&child->view);
}

static void list_all_rows(struct view *view)
{
    tabs_push_view(rows_view_new(view->session, ((struct queue_view *)view)->query.fate, nullptr));
}

static const char *get_listing_disabled_reason(struct view *view)
{
    return view->session->run->history.delivery_count > 1 ? nullptr
                                                          : view_get_list_disabled_reason(view);
}

static void reset_and_reload_list(struct view *view)
{
    view->table.cursor = 0;
    reload_list(view);
}

static void prompt_sort_order(struct view *view)
{
    struct queue_view *queue = (struct queue_view *)view;
    struct menu_item orders[] = {
        [GROUPS_BY_STAKE] = {"Money at stake", "the most first, after amounts of unknown worth"},
        [GROUPS_BY_ROWS] = {"Rows", "the most first"},
        [GROUPS_BY_VALUE] = {"Value", "from A to Z"},
        [GROUPS_BY_LINE] = {"Line", "as they come in the file"},
    };
    size_t order = queue->query.order;
    if (dialog_prompt_menu_choice("Sort by", orders, COUNT_OF(orders), &order)) {
        queue->query.order = (enum group_order)order;
        reset_and_reload_list(view);
    }
}

static void prompt_grouping(struct view *view)
{
    struct queue_view *queue = (struct queue_view *)view;
    struct menu_item levels[LEVEL_COUNT] = {
        [LEVEL_VALUE] = {"Value", "a line for each distinct value"},
        [LEVEL_PATTERN] = {"Shape", "values that look alike share a line"},
        [LEVEL_PROBLEM] = {"Reason and column", "a line for each problem of each column"},
        [LEVEL_REASON] = {"Reason", "a line for each kind of problem"},
        [LEVEL_COLUMN] = {"Column", "a line for each column"},
    };
    size_t level = queue->query.level;
    if (dialog_prompt_menu_choice("Group by", levels, LEVEL_COUNT, &level)) {
        queue->query.level = (enum group_level)level;
        selection_clear(&view->selection);
        reset_and_reload_list(view);
    }
}

static bool clear_filter(struct view *view)
{
    struct queue_view *queue = (struct queue_view *)view;
    if (!queue->filter_label.len)
        return false;
    queue->filter_label.len = 0;
    queue->query.reason = REASON_NONE;
    queue->query.column = nullptr;
    reset_and_reload_list(view);
    return true;
}

static struct menu_item make_problem_menu_item(const struct group *problem, struct arena *arena)
{
    struct buf rows = {};
    buf_add_count_and_noun(&rows, problem->row_count, "row");
    struct menu_item item = {arena_format_text(arena, "%s%s%s", problem->column,
                                               *problem->column ? ": " : "",
                                               reason_get_info(problem->reason)->label),
                             arena_copy_str(arena, buf_get_str(&rows)).ptr};
    buf_free(&rows);
    return item;
}

static void prompt_filter(struct view *view)
{
    struct queue_view *queue = (struct queue_view *)view;
    struct group_query query = {.level = LEVEL_PROBLEM, .fate = queue->query.fate};
    struct group_list ids = {};
    struct error error;
    bool ok = session_check_result(
        view->session, index_list_groups(view->session->run->index, &query, &ids, &error), &error);
    struct group *problems = arena_calloc(&queue->arena, ids.count + 1, sizeof *problems);
    struct menu_item *items = arena_calloc(&queue->arena, ids.count + 1, sizeof *items);
    items[0].label = "Everything";
    for (size_t i = 1; ok && i <= ids.count; i++)
        if ((ok = session_read_group(view->session, group_list_get_id(&ids, i - 1), &queue->arena,
                                     &problems[i])))
            items[i] = make_problem_menu_item(&problems[i], &queue->arena);
    size_t choice = 0;
    if (ok && dialog_prompt_menu_choice("List only", items, ids.count + 1, &choice)) {
        queue->filter_label.len = 0;
        buf_add_cstr(&queue->filter_label, choice ? items[choice].label : "");
        queue->query.reason = problems[choice].reason;
        queue->query.column = problems[choice].column;
        if (choice && queue->query.level > LEVEL_PROBLEM)
            queue->query.level = LEVEL_PATTERN;
        reset_and_reload_list(view);
    }
    free(ids.ids);
}

static const char *get_grouping_disabled_reason(struct view *view)
{
    return view->parent ? "Press Esc to go back to the whole list first."
                        : view_get_list_disabled_reason(view);
}

static const char *get_search_disabled_reason(struct view *view)
{
    return view->search.len ? nullptr : view_get_list_disabled_reason(view);
}

static const char *get_edit_disabled_reason(struct view *view)
{
    bool single =
        ((struct queue_view *)view)->current_rows.group.row_count == 1 && !view->selection.count;
    const struct row *row = single ? row_get_current(view) : nullptr;
    return row_find_cell_problem(row) || row_is_unsplit(row)
               ? nullptr
               : "Press Enter to open this line, and edit its rows there.";
}

static void change_group_setting(struct view *view)
{
    const struct group *group = &((struct queue_view *)view)->current_rows.group;
    row_change_problem_setting(view, group->reason,
                               group->id && *group->column ? group->column : nullptr);
}

static bool get_cursor_location(struct view *view, struct row_location *location)
{
    const struct group *group = &((struct queue_view *)view)->current_rows.group;
    *location = group->first_row;
    return group->id != 0;
}

static size_t get_selection_index(struct view *view, uint64_t index)
{
    return (size_t)group_list_get_id(&((struct queue_view *)view)->list, index);
}

static void close_view(struct view *view)
{
    struct queue_view *queue = (struct queue_view *)view;
    suggestion_task_free(&queue->suggestions, view->session);
    group_rows_free(&queue->current_rows);
    table_clear_columns(&queue->sample_table);
    free(queue->list.ids);
    buf_free(&queue->filter_label);
    arena_free(&queue->arena);
}

static const struct action_handler handlers[] = {
    {.action = ACTION_ACCEPT,
     .run = queue_accept_suggestion,
     .get_disabled_reason = queue_get_accept_disabled_reason},
    {.action = ACTION_SHOW_OPTIONS,
     .run = queue_choose_suggestion,
     .get_disabled_reason = queue_get_options_disabled_reason},
    {.action = ACTION_EDIT,
     .run = row_handle_edit,
     .get_disabled_reason = get_edit_disabled_reason},
    {.action = ACTION_MAP,
     .run = queue_map_values,
     .get_disabled_reason = queue_get_map_disabled_reason},
    {.action = ACTION_WAIVE,
     .run = queue_waive_rows,
     .get_disabled_reason = queue_get_waive_disabled_reason},
    {.action = ACTION_DROP,
     .run = queue_drop_rows,
     .get_disabled_reason = queue_get_drop_disabled_reason},
    {.action = ACTION_OPEN,
     .run = open_group,
     .get_disabled_reason = row_get_open_disabled_reason,
     .help = "Open this line: its values, or its rows"},
    ROW_RAW_HANDLER,
    {.action = ACTION_SEARCH,
     .run = view_prompt_search,
     .get_disabled_reason = get_search_disabled_reason},
    {.action = ACTION_LIST_ROWS,
     .run = list_all_rows,
     .get_disabled_reason = get_listing_disabled_reason},
    VIEW_SELECTION_HANDLERS,
    {.action = ACTION_FILTER,
     .run = prompt_filter,
     .get_disabled_reason = get_grouping_disabled_reason,
     .help = "List only one problem"},
    {.action = ACTION_SORT,
     .run = prompt_sort_order,
     .get_disabled_reason = view_get_list_disabled_reason},
    {.action = ACTION_REGROUP,
     .run = prompt_grouping,
     .get_disabled_reason = get_grouping_disabled_reason,
     .help = "Group by value, shape, reason or column"},
    {.action = ACTION_EDIT_SETTING,
     .run = change_group_setting,
     .hint = "",
     .help = "Change the setting behind this problem, or any other"},
    {},
};

static const struct view_kind kind = {
    .description =
        "Each line is a group of rows with one problem, the most money first. A ? marks money "
        "of unknown worth, and a ✓ what you have decided. Decisions are saved at once, and "
        "change nothing until you replay.",
    .handlers = handlers,
    .draw = draw_view,
    .update = update_view,
    .get_location = get_cursor_location,
    .get_selection_index = get_selection_index,
    .reload_list = reload_list,
    .clear_filter = clear_filter,
    .close = close_view,
};

struct view *queue_view_new(struct session *session, enum fate fate)
{
    struct queue_view *queue =
        create_view(session, (struct group_query){.level = LEVEL_PATTERN, .fate = fate});
    reload_list(&queue->view);
    return &queue->view;
}
