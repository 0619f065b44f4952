/* approvals.c - the Approvals view: the changes that require approval by a second account. */
#include <inttypes.h>
#include <stdlib.h>

#include "ops/controls/policy.h"
#include "ui/actions/control_dialogs.h"
#include "ui/views.h"
#include "ui/widgets/dialog.h"

enum {
    PANEL_HEIGHT = 11
};

struct queue_task {
    struct task task;
    struct approval_queue queue;
};

struct approvals_view {
    struct view view;
    uint64_t revision;
    struct queue_task *task;
    const char *user;
    struct arena arena;
};

static bool read_queue(struct task *task, struct worker_context *context, struct error *error)
{
    struct approval_queue *queue = &((struct queue_task *)task)->queue;
    approval_queue_free(queue);
    return approval_queue_read(context->run->workspace, &context->progress, queue, error);
}

static void free_queue_task(struct task *task)
{
    approval_queue_free(&((struct queue_task *)task)->queue);
    free(task);
}

static void fill_item_row(void *context, uint64_t index, struct table_row *row)
{
    const struct approval_item *item =
        &((struct approvals_view *)context)->task->queue.items.items[index];
    table_put_count(row, ROLE_FAINT, (uint64_t)item->decisions.items[0]);
    table_put_cstr(row, item->state == APPROVAL_APPROVED ? ROLE_SUCCESS : ROLE_WARNING,
                   approval_get_state_name(item->state));
    table_put_cstr(row, ROLE_TEXT, item->author);
    buf_add_cstr(&row->text, item->title);
    if (item->decisions.count > 1)
        buf_printf(&row->text, ", and %zu more", item->decisions.count - 1);
    table_flush_cell(row, ROLE_TEXT);
    view_format_stake(&row->text, ((struct view *)context)->session, item->amounts.items,
                      item->amounts.count, item->has_unknown_amount);
    table_flush_cell(row, ROLE_TEXT);
}

static struct task *get_required_task(struct view *view)
{
    return &((struct approvals_view *)view)->task->task;
}

static struct task *update_view(struct view *view)
{
    struct approvals_view *self = (struct approvals_view *)view;
    if (!self->task || self->revision != view->session->revision) {
        worker_release_task(view->session->worker, (struct task *)self->task);
        self->revision = view->session->revision;
        self->task = mem_calloc(1, sizeof *self->task);
        session_init_task(view->session, &self->task->task, read_queue, free_queue_task);
    }
    bool is_done = self->task->task.state == TASK_DONE;
    table_set_row_count(&view->table, is_done ? self->task->queue.items.count : 0);
    if (is_done && !view->table.empty_message)
        view->table.empty_message =
            arena_format_text(&self->arena, "Nothing waits for approval. The threshold is %s.",
                              policy_format_threshold(&self->task->queue.controls, &self->arena));
    return &self->task->task;
}

static const struct approval_item *get_current_item(struct view *view)
{
    return view->table.row_count
               ? &((struct approvals_view *)view)->task->queue.items.items[view->table.cursor]
               : nullptr;
}

static void draw_view(struct view *view, struct screen_area area)
{
    if (view_draw_task_status(view, get_required_task(view), area))
        return;
    update_view(view);
    const struct approval_item *item = get_current_item(view);
    if (!item) {
        table_draw(&view->table, area);
        return;
    }
    area = view_draw_table_and_separator(view, area, PANEL_HEIGHT, STR(""));
    struct text_page page = {};
    control_dialog_describe_item(&page, item);
    view_draw_page(&page, &area);
}

static const char *get_reject_disabled_reason(struct view *view)
{
    const struct approval_item *item = get_current_item(view);
    if (!item)
        return view_get_list_disabled_reason(view);
    return strcmp(item->author, ((struct approvals_view *)view)->user) == 0
               ? "This is your own, so another account must approve or reject it."
               : nullptr;
}

static const char *get_approve_disabled_reason(struct view *view)
{
    const struct approval_item *item = get_current_item(view);
    if (item && item->state == APPROVAL_APPROVED)
        return "This is approved. Its author's next replay applies it.";
    if (item && item->state == APPROVAL_INVALID)
        return "This has no valid effect, so it can only be rejected or undone.";
    return get_reject_disabled_reason(view);
}

static void approve_item(struct view *view)
{
    control_dialog_approve_item(view->session, get_current_item(view));
}

static void reject_item(struct view *view)
{
    control_dialog_reject_item(view->session, get_current_item(view));
}

static void show_item(struct view *view)
{
    struct dialog dialog = {.title = get_current_item(view)->title};
    control_dialog_describe_item(&dialog.body, get_current_item(view));
    dialog_run(&dialog);
    dialog_free(&dialog);
}

static void set_policy(struct view *view)
{
    control_dialog_set_policy(view->session);
}

static void close_view(struct view *view)
{
    struct approvals_view *self = (struct approvals_view *)view;
    worker_release_task(view->session->worker, (struct task *)self->task);
    arena_free(&self->arena);
}

static const struct action_handler handlers[] = {
    {.action = ACTION_ACCEPT,
     .run = approve_item,
     .get_disabled_reason = get_approve_disabled_reason,
     .hint = "Approve",
     .help = "Approve these decisions, with the effect shown"},
    {.action = ACTION_REJECT,
     .run = reject_item,
     .get_disabled_reason = get_reject_disabled_reason},
    {.action = ACTION_OPEN,
     .run = show_item,
     .get_disabled_reason = view_get_list_disabled_reason,
     .hint = "Details",
     .help = "Show all decisions, notes and changed values"},
    {.action = ACTION_SET_POLICY, .run = set_policy},
    {},
};

static const struct view_kind kind = {
    .description =
        "What waits for a second account under the policy. One line has all pending decisions of "
        "one author, because a replay applies them together. An approval lapses if their effect "
        "changes.",
    .handlers = handlers,
    .draw = draw_view,
    .update = update_view,
    .get_required_task = get_required_task,
    .close = close_view,
};

struct view *approvals_view_new(struct session *session)
{
    struct approvals_view *self = view_new(session, &kind, sizeof *self, fill_item_row);
    struct table *table = &self->view.table;
    self->user = workspace_get_account_name(&self->arena);
    table_add_column(table, "No.", COLUMN_NUMBER);
    table_add_column(table, "State", COLUMN_LABEL);
    table_add_column(table, "Who", COLUMN_TEXT);
    table_add_column(table, "Decision", COLUMN_TEXT);
    table_add_column(table, view_get_stake_title(session), COLUMN_NUMBER);
    update_view(&self->view);
    return &self->view;
}
