/* duplicate_rows.c - shows possible duplicates side by side, so that the user can choose the
 * keeper, or state whether they are the same. */
#include "state/groups.h"
#include "ui/actions/row_actions.h"
#include "ui/actions/save_decision.h"
#include "ui/views/duplicates.h"
#include "ui/widgets/duplicate_table.h"

struct duplicate_rows_view {
    struct view view;
    struct duplicate_group group;
    size_t selected_index;
    struct arena arena;
};

static void draw_view(struct view *view, struct screen_area area)
{
    struct duplicate_rows_view *self = (struct duplicate_rows_view *)view;
    struct line_writer writer = line_writer_new(area_split_top(&area, 1).y);
    struct buf text = {};
    buf_printf(&text, "row %zu of %zu; ← and → choose", self->selected_index + 1,
               self->group.count);
    line_writer_put_right_aligned_text(&writer, ROLE_FAINT, buf_get_str(&text));
    line_writer_put_cstr(&writer, ROLE_TEXT,
                         self->group.key.len ? "Rows with the key " : "Rows that may be the same");
    line_writer_put_text(&writer, ROLE_STRONG, self->group.key);
    duplicate_table_draw(view->session, &self->group, self->selected_index, &view->selection,
                         &view->table, area);
    buf_free(&text);
}

static bool get_cursor_location(struct view *view, struct row_location *location)
{
    const struct duplicate_rows_view *self = (struct duplicate_rows_view *)view;
    struct delivery_row row = self->group.rows[self->selected_index];
    *location = row.location;
    return row.delivery == view->session->run->delivery->number;
}

static bool handle_move(struct view *view, enum action action)
{
    struct duplicate_rows_view *self = (struct duplicate_rows_view *)view;
    struct table *table = &view->table;
    if (action == ACTION_LEFT && self->selected_index)
        self->selected_index--;
    if (action == ACTION_RIGHT && self->selected_index + 1 < self->group.count)
        self->selected_index++;
    /* Move the hidden cursor to the first or last visible row, so that `action` scrolls `table`
     * immediately. */
    table->cursor =
        table->top_row + (action == ACTION_DOWN ? (uint64_t)table->row_area.height - 1 : 0);
    return action == ACTION_LEFT || action == ACTION_RIGHT;
}

static const char *get_prefer_disabled_reason(struct view *view)
{
    if (!((struct duplicate_rows_view *)view)->group.key.len)
        return "These rows share no key. To keep a certain row, drop the others.";
    return get_cursor_location(view, &(struct row_location){})
               ? nullptr
               : "This row is in another delivery. To keep it, drop the other row.";
}

static void toggle_row_selection(struct view *view)
{
    size_t index = ((struct duplicate_rows_view *)view)->selected_index;
    selection_set_bit(&view->selection, index, !selection_contains(&view->selection, index));
}

static const char *get_row_selection_disabled_reason(struct view *view)
{
    return ((struct duplicate_rows_view *)view)->group.count > 2
               ? nullptr
               : "There are only two rows, so an answer is about both.";
}

static const char *get_answer_disabled_reason(struct view *view)
{
    return view->selection.count == 1 ? "Mark at least two rows, or none to answer for all."
                                      : nullptr;
}

/* Saves the answer for the selected rows, or for all rows if the selection is empty. */
static void save_answer(struct view *view)
{
    enum decision_kind kind =
        view->running_action == ACTION_SAME ? DECISION_SAME : DECISION_DISTINCT;
    struct duplicate_rows_view *self = (struct duplicate_rows_view *)view;
    struct delivery_row *rows = arena_calloc(&self->arena, self->group.count, sizeof *rows);
    struct row_set set = {.rows = rows};
    for (size_t i = 0; i < self->group.count; i++)
        if (!view->selection.count || selection_contains(&view->selection, i))
            rows[set.count++] = self->group.rows[i];
    if (save_decision(view->session,
                      &(struct decision){.kind = kind, .sets = &set, .set_count = 1}))
        selection_clear(&view->selection);
}

static void close_view(struct view *view)
{
    arena_free(&((struct duplicate_rows_view *)view)->arena);
}

static const struct action_handler handlers[] = {
    {.action = ACTION_PREFER,
     .run = row_handle_prefer,
     .get_disabled_reason = get_prefer_disabled_reason,
     .hint = "Keep this row"},
    ANSWER_HANDLERS(save_answer, get_answer_disabled_reason),
    {.action = ACTION_SELECT,
     .run = toggle_row_selection,
     .get_disabled_reason = get_row_selection_disabled_reason,
     .help = "Mark or unmark this row, to answer for some rows only"},
    ROW_DETAIL_HANDLER,
    ROW_DROP_HANDLER,
    ROW_RAW_HANDLER,
    {},
};

static const struct view_kind kind = {
    .description = "Rows side by side, with the columns that differ first. Choose a row with ← and "
                   "→; keeping it overrides the keeper rule for its key alone. Same and Distinct "
                   "apply to the marked rows, or else to all.",
    .handlers = handlers,
    .draw = draw_view,
    .get_location = get_cursor_location,
    .handle_move = handle_move,
    .close = close_view,
};

struct view *duplicate_rows_view_new(struct session *session, const struct duplicate_group *group)
{
    struct duplicate_rows_view *self = view_new(session, &kind, sizeof *self, nullptr);
    struct delivery_row *rows = arena_calloc(&self->arena, group->count, sizeof *rows);
    self->group = *group;
    self->group.rows = memcpy(rows, group->rows, group->count * sizeof *rows);
    struct buf key = {};
    groups_add_key(&key, group->key);
    self->group.key = arena_copy_str(&self->arena, buf_get_str(&key));
    buf_free(&key);
    self->selected_index = group->kept_index == 0 ? 1 : 0;
    self->view.table.hide_cursor = true;
    return &self->view;
}
