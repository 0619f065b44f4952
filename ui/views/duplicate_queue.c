/* duplicate_queue.c - lists the groups of a duplicate search by amount, and saves a same or
 * distinct decision for each group. */
#include <stdlib.h>

#include "ui/actions/confirm_bulk.h"
#include "ui/actions/duplicate_rule.h"
#include "ui/actions/save_decision.h"
#include "ui/tabs.h"
#include "ui/tasks/task_wait.h"
#include "ui/views/duplicate_list.h"
#include "ui/views/duplicates.h"
#include "ui/widgets/duplicate_table.h"

enum {
    LIST_HEIGHT_MIN = 5,
    PERCENT = 100,
    PERCENT_SHOWN_MAX = 99,
};

struct duplicate_queue_view {
    struct view view;
    struct duplicate_list list;
    LIST(size_t) bulk_groups; /* indexes of the groups in the bulk dialog */
};

static struct duplicate_list *get_list(struct view *view)
{
    return &((struct duplicate_queue_view *)view)->list;
}

/* Returns the index in the search's result of the group under the cursor. */
static size_t get_cursor_index(struct view *view)
{
    return get_list(view)->indexes.items[view->table.cursor];
}

static struct row_set make_row_set(const struct near_duplicate_group *group, struct arena *arena)
{
    struct delivery_row *rows = arena_calloc(arena, group->row_count, sizeof *rows);
    for (size_t i = 0; i < group->row_count; i++)
        rows[i] = (struct delivery_row){group->rows[i].delivery, group->rows[i].location};
    return (struct row_set){rows, group->row_count};
}

/* Returns the rows of `group` for display. Exact copies of earlier rows come last, so that a row
 * that differs is visible in a large group. */
static struct duplicate_group make_duplicate_group(const struct near_duplicate_group *group,
                                                   struct arena *arena)
{
    struct delivery_row *rows = arena_calloc(arena, group->row_count, sizeof *rows);
    bool *is_copy = arena_calloc(arena, group->row_count, sizeof *is_copy);
    struct dict fingerprints = {};
    for (size_t i = 0; i < group->row_count; i++) {
        size_t known_count = fingerprints.keys.count;
        is_copy[i] =
            dict_add_key(&fingerprints, STR_BYTES(group->rows[i].fingerprint)) < known_count;
    }
    size_t next_indexes[] = {0, fingerprints.keys.count};
    for (size_t i = 0; i < group->row_count; i++)
        rows[next_indexes[is_copy[i]]++] =
            (struct delivery_row){group->rows[i].delivery, group->rows[i].location};
    dict_free(&fingerprints);
    return (struct duplicate_group){
        .key = STR(""), .rows = rows, .count = group->row_count, .kept_index = NONE};
}

static void put_match_cell(const struct duplicate_queue_view *self, size_t index,
                           struct table_row *row)
{
    const struct near_duplicate_group *group = duplicate_list_get_group(&self->list, index);
    const struct row_decision *answer = duplicate_list_find_answer(&self->list, index);
    int percent = (int)(group->score * PERCENT);
    if (answer)
        buf_add_cstr(&row->text, answer->action == ROW_DISTINCT ? "distinct" : "same");
    else if (self->list.search->kind == SEARCH_EXACT_MATCHES)
        buf_add_cstr(&row->text, group->is_confident ? "identical" : "differ");
    else if (group->is_confident)
        buf_add_cstr(&row->text, "confident");
    else
        buf_printf(&row->text, "%d%%", percent < PERCENT_SHOWN_MAX ? percent : PERCENT_SHOWN_MAX);
    table_flush_cell(row, answer ? ROLE_SUCCESS : ROLE_TEXT);
}

static void fill_group_row(void *context, uint64_t position, struct table_row *row)
{
    const struct duplicate_queue_view *self = context;
    size_t index = self->list.indexes.items[position];
    const struct near_duplicate_group *group = duplicate_list_get_group(&self->list, index);
    if (!duplicate_list_is_group_open(&self->list, index))
        table_put_marker(row, duplicate_list_find_answer(&self->list, index) ? MARKER_DECIDED
                                                                             : MARKER_EXCLUDED);
    view_format_stake(&row->text, self->view.session, group->amounts, group->amount_count, false);
    table_flush_cell(row, ROLE_TEXT);
    table_put_count(row, ROLE_TEXT, group->row_count);
    put_match_cell(self, index, row);
    duplicate_list_add_summary(&row->text, &self->list, group);
    table_flush_cell(row, ROLE_TEXT);
}

static struct task *get_required_task(struct view *view)
{
    return &get_list(view)->search->task;
}

static void select_groups(struct session *, void *view)
{
    duplicate_list_select_groups(get_list(view), buf_get_str(&((struct view *)view)->search));
}

static void reload_list(struct view *view)
{
    /* Only these read rows, which may be slow. */
    if (view->search.len || get_list(view)->order == DUPLICATES_BY_SUMMARY)
        task_wait_run_callback(view->session, "Reading the rows", select_groups, view);
    else
        select_groups(view->session, view);
    table_set_row_count(&view->table, get_list(view)->indexes.count);
}

static struct task *update_view(struct view *view)
{
    struct duplicate_list *list = get_list(view);
    duplicate_list_update_answers(list);
    if (!list->is_selected && list->search->task.state == TASK_DONE) {
        select_groups(view->session, view);
        table_set_row_count(&view->table, list->indexes.count);
    }
    return get_required_task(view);
}

static void prompt_filter(struct view *view)
{
    bool is_exact = get_list(view)->search->kind == SEARCH_EXACT_MATCHES;
    struct menu_item items[] = {
        [DUPLICATES_ALL] = {"Everything", ""},
        [DUPLICATES_UNANSWERED] = {"Unanswered", "groups without a Same or Distinct answer"},
        [DUPLICATES_ANSWERED] = {"Answered", "groups with one"},
        [DUPLICATES_CONFIDENT] = {is_exact ? "Identical" : "Confident", "groups that * answers"},
        [DUPLICATES_UNCERTAIN] = {is_exact ? "Differing" : "Uncertain", "the other groups"},
    };
    view_prompt_list_option(view, "List only", items, COUNT_OF(items), &get_list(view)->filter);
}

static bool clear_filter(struct view *view)
{
    if (get_list(view)->filter == DUPLICATES_ALL)
        return false;
    get_list(view)->filter = DUPLICATES_ALL;
    reload_list(view);
    return true;
}

static void prompt_sort_order(struct view *view)
{
    struct menu_item items[] = {
        [DUPLICATES_BY_STAKE] = {"Money at stake", "the most first"},
        [DUPLICATES_BY_ROWS] = {"Rows", "the most first"},
        [DUPLICATES_BY_MATCH] = {"Match", "the most probable first"},
        [DUPLICATES_BY_SUMMARY] = {"First row", "from A to Z"},
        [DUPLICATES_BY_LINE] = {"Line", "as they come in the file"},
    };
    view_prompt_list_option(view, "Sort by", items, COUNT_OF(items), &get_list(view)->order);
}

static void add_heading(const struct duplicate_list *list, struct text_page *page)
{
    const struct duplicate_search_task *search = list->search;
    static const char *const labels[] = {[SEARCH_EXACT_MATCHES] = "Exact matches: ",
                                         [SEARCH_NEAR_DUPLICATES] = "Near duplicates: ",
                                         [SEARCH_DOUBLE_PAYMENTS] = "Double payments: "};
    if (search->result.groups.count) {
        duplicate_totals_describe(&page->text, &list->totals);
        if (list->totals.group_count < search->totals.group_count) {
            buf_add_cstr(&page->text, ", of ");
            buf_add_count_and_noun(&page->text, search->totals.group_count, "group");
        }
    } else {
        buf_add_cstr(&page->text, "none among ");
        buf_add_count_and_noun(&page->text, search->result.searched_row_count, "row");
    }
    text_page_flush_text(page, labels[search->kind], ROLE_STRONG);
}

static void draw_view(struct view *view, struct screen_area area)
{
    struct duplicate_queue_view *self = (struct duplicate_queue_view *)view;
    struct text_page page = {};
    if (view_draw_task_status(view, get_required_task(view), area))
        return;
    add_heading(&self->list, &page);
    view_draw_page(&page, &area);
    if (!view->table.row_count) {
        if (self->list.search->result.groups.count)
            table_draw(&view->table, area);
        return;
    }
    const struct near_duplicate_group *group =
        duplicate_list_get_group(&self->list, get_cursor_index(view));
    int list_height = area.height / 3 > LIST_HEIGHT_MIN ? area.height / 3 : LIST_HEIGHT_MIN;
    area = view_draw_table_and_separator(
        view, area, area.height - list_height - 1,
        self->list.search->request.all_deliveries ? STR("All deliveries") : STR("This delivery"));
    text_page_printf(&page, ROLE_TEXT, "%s", group->evidence);
    view_draw_page(&page, &area);
    struct arena arena = {};
    struct duplicate_group rows = make_duplicate_group(group, &arena);
    struct table comparison_table = {.hide_cursor = true};
    duplicate_table_draw(view->session, &rows, NONE, nullptr, &comparison_table, area);
    table_clear_columns(&comparison_table);
    arena_free(&arena);
}

static void move_to_next_open_group(struct duplicate_queue_view *self)
{
    struct table *table = &self->view.table;
    update_view(&self->view);
    for (uint64_t step = 1; step < table->row_count; step++) {
        size_t index = (table->cursor + step) % table->row_count;
        if (duplicate_list_is_group_open(&self->list, self->list.indexes.items[index])) {
            table_jump_to_row(table, index);
            return;
        }
    }
}

static const char *get_answer_disabled_reason(struct view *view)
{
    if (!view->table.row_count)
        return view_get_list_disabled_reason(view);
    return duplicate_list_find_answer(get_list(view), get_cursor_index(view))
               ? "This group is answered. Press u to undo your last decision."
               : nullptr;
}

static void save_answer(struct view *view)
{
    enum decision_kind kind =
        view->running_action == ACTION_SAME ? DECISION_SAME : DECISION_DISTINCT;
    struct duplicate_queue_view *self = (struct duplicate_queue_view *)view;
    struct arena arena = {};
    struct row_set set =
        make_row_set(duplicate_list_get_group(&self->list, get_cursor_index(view)), &arena);
    if (save_decision(view->session,
                      &(struct decision){.kind = kind, .sets = &set, .set_count = 1}))
        move_to_next_open_group(self);
    arena_free(&arena);
}

static void skip_group(struct view *view)
{
    struct duplicate_queue_view *self = (struct duplicate_queue_view *)view;
    selection_set_bit(&self->list.skipped, get_cursor_index(view), true);
    move_to_next_open_group(self);
}

/* Adds the amount, row count and first row summary of bulk entry `index` to `row`. */
static void fill_bulk_entry(void *context, uint64_t index, struct table_row *row)
{
    const struct duplicate_queue_view *self = context;
    const struct near_duplicate_group *group =
        duplicate_list_get_group(&self->list, self->bulk_groups.items[index]);
    view_format_stake(&row->text, self->view.session, group->amounts, group->amount_count, false);
    buf_add_cstr(&row->text, row->text.len ? " in " : "");
    buf_add_count_and_noun(&row->text, group->row_count, "row");
    table_flush_cell(row, ROLE_TEXT);
    duplicate_list_add_summary(&row->text, &self->list, group);
    table_flush_cell(row, ROLE_TEXT);
}

static void describe_bulk_entry(void *context, size_t index, struct text_page *page)
{
    const struct duplicate_queue_view *self = context;
    text_page_printf(
        page, ROLE_TEXT, "%s",
        duplicate_list_get_group(&self->list, self->bulk_groups.items[index])->evidence);
}

static struct suggestion build_bulk_decision(void *context, const struct selection *excluded,
                                             struct arena *arena)
{
    const struct duplicate_queue_view *self = context;
    struct row_set *sets = arena_calloc(arena, self->bulk_groups.count, sizeof *sets);
    struct decision *decision = arena_calloc(arena, 1, sizeof *decision);
    *decision = (struct decision){.kind = DECISION_SAME, .sets = sets};
    for (size_t i = 0; i < self->bulk_groups.count; i++)
        if (!selection_contains(excluded, i))
            sets[decision->set_count++] = make_row_set(
                duplicate_list_get_group(&self->list, self->bulk_groups.items[i]), arena);
    return (struct suggestion){.decisions = decision, .decision_count = 1};
}

static const char *get_bulk_disabled_reason(struct view *view)
{
    const struct duplicate_queue_view *self = (struct duplicate_queue_view *)view;
    LIST_EACH(index, self->list.indexes)
        if (duplicate_list_get_group(&self->list, *index)->is_confident &&
            duplicate_list_is_group_open(&self->list, *index))
            return nullptr;
    return "No confident group is waiting for an answer.";
}

static void confirm_high_confidence_groups(struct view *view)
{
    struct duplicate_queue_view *self = (struct duplicate_queue_view *)view;
    self->bulk_groups.count = 0;
    LIST_EACH(index, self->list.indexes)
        if (duplicate_list_get_group(&self->list, *index)->is_confident &&
            duplicate_list_is_group_open(&self->list, *index))
            *LIST_ADD(self->bulk_groups) = *index;
    const struct bulk_confirmation bulk = {.title = "Treat each confident group as the same",
                                           .description = "One row of each group stays.",
                                           .entry_count = self->bulk_groups.count,
                                           .context = self,
                                           .fill_entry = fill_bulk_entry,
                                           .describe_entry = describe_bulk_entry,
                                           .build_decisions = build_bulk_decision};
    if (confirm_bulk_decisions(view->session, &bulk))
        move_to_next_open_group(self);
}

static void open_group(struct view *view)
{
    struct arena arena = {};
    struct duplicate_group group = make_duplicate_group(
        duplicate_list_get_group(get_list(view), get_cursor_index(view)), &arena);
    tabs_push_view(duplicate_rows_view_new(view->session, &group));
    arena_free(&arena);
}

static const char *get_rule_disabled_reason(struct view *view)
{
    return get_required_task(view)->state == TASK_DONE ? nullptr : "The search has no result.";
}

static void confirm_rule(struct view *view)
{
    duplicate_rule_confirm(view->session, get_list(view)->search);
}

static const char *get_scope_disabled_reason(struct view *view)
{
    if (view->session->run->history.delivery_count == 1)
        return "There is only one delivery.";
    return get_list(view)->search->kind == SEARCH_EXACT_MATCHES
               ? "To match a key in other deliveries, press = and set dedupe.across."
               : nullptr;
}

static void toggle_scope(struct view *view)
{
    struct duplicate_queue_view *self = (struct duplicate_queue_view *)view;
    struct duplicate_search_task *previous = self->list.search;
    struct near_duplicate_request request = previous->request;
    request.all_deliveries = !request.all_deliveries;
    struct duplicate_search_task *search =
        duplicate_search_task_new(view->session, previous->kind, &request);
    duplicate_list_free(&self->list);
    self->list = (struct duplicate_list){.session = view->session, .search = search};
    view->search.len = 0;
    view->table.cursor = 0;
    table_set_row_count(&view->table, 0);
}

static void close_view(struct view *view)
{
    struct duplicate_queue_view *self = (struct duplicate_queue_view *)view;
    duplicate_list_free(&self->list);
    free(self->bulk_groups.items);
}

static const struct action_handler handlers[] = {
    ANSWER_HANDLERS(save_answer, get_answer_disabled_reason),
    {.action = ACTION_SKIP,
     .run = skip_group,
     .get_disabled_reason = view_get_list_disabled_reason},
    {.action = ACTION_SELECT_ALL,
     .run = confirm_high_confidence_groups,
     .get_disabled_reason = get_bulk_disabled_reason,
     .hint = "All confident",
     .help = "List the confident groups, and treat each as the same"},
    {.action = ACTION_OPEN,
     .run = open_group,
     .get_disabled_reason = view_get_list_disabled_reason,
     .hint = "Rows",
     .help = "See these rows in full, and answer for some of them"},
    {.action = ACTION_ACCEPT,
     .run = confirm_rule,
     .get_disabled_reason = get_rule_disabled_reason,
     .hint = "Make rule",
     .help = "Make this search a rule for every delivery"},
    {.action = ACTION_SEARCH,
     .run = view_prompt_search,
     .help = "List only the groups with a cell that contains a text"},
    {.action = ACTION_SORT, .run = prompt_sort_order},
    {.action = ACTION_FILTER,
     .run = prompt_filter,
     .help = "List only the unanswered, confident or uncertain groups"},
    {.action = ACTION_ALL_DELIVERIES,
     .run = toggle_scope,
     .get_disabled_reason = get_scope_disabled_reason},
    {},
};

static const struct view_kind kind = {
    .description = "Each line is a group of rows that may be one thing, with the money of all rows "
                   "but the first. Below are the evidence and the rows; a ≠ marks the columns that "
                   "differ. An answer is remembered for later deliveries.",
    .handlers = handlers,
    .draw = draw_view,
    .update = update_view,
    .get_required_task = get_required_task,
    .reload_list = reload_list,
    .clear_filter = clear_filter,
    .close = close_view,
};

struct view *duplicate_queue_view_new(struct session *session,
                                      enum duplicate_search_kind search_kind,
                                      const struct near_duplicate_request *request)
{
    struct duplicate_queue_view *self = view_new(session, &kind, sizeof *self, fill_group_row);
    struct table *table = &self->view.table;
    self->list.session = session;
    table->empty_message = "Nothing matches. Esc lists all again.";
    self->list.search = duplicate_search_task_new(session, search_kind, request);
    table_add_column(table, view_get_stake_title(session), COLUMN_NUMBER);
    table_add_column(table, "Rows", COLUMN_NUMBER);
    table_add_column(table, "Match", COLUMN_LABEL);
    table_add_column(table, "First row", COLUMN_TEXT);
    return &self->view;
}
