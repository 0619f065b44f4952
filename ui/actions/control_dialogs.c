#include "ui/actions/control_dialogs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "approval/approve.h"
#include "approval/closing.h"
#include "ops/controls/policy.h"
#include "ui/actions/save_decision.h"
#include "ui/tabs.h"
#include "ui/tasks/task_wait.h"
#include "ui/widgets/dialog.h"

enum control_command {
    COMMAND_APPROVE,
    COMMAND_REJECT,
    COMMAND_CLOSE,
    COMMAND_REOPEN,
    COMMAND_POLICY,
};

struct control_arguments {
    enum control_command command;
    struct id_list ids;
    const char *effect_sha256;
    int64_t delivery;
    bool carry_forward;
    const char *input; /* the note, or the threshold for COMMAND_POLICY */
};

struct control_task {
    struct task task;
    struct control_arguments arguments;
    const char *key_path;
    struct control_result result;
};

static bool run_control_task(struct task *base, struct worker_context *context, struct error *error)
{
    struct control_task *task = (struct control_task *)base;
    const struct control_arguments *arguments = &task->arguments;
    struct workspace *workspace = context->run->workspace;
    struct control_options options = {
        .note = arguments->command == COMMAND_POLICY ? nullptr : arguments->input,
        .key_path = task->key_path,
        .progress = context->progress};
    control_result_free(&task->result);
    switch (arguments->command) {
    case COMMAND_APPROVE: {
        struct approval_queue queue = {};
        bool ok = approve_decisions(workspace, arguments->ids, arguments->effect_sha256, &options,
                                    &queue, &task->result, error);
        approval_queue_free(&queue);
        return ok;
    }
    case COMMAND_REJECT:
        return approve_reject_decisions(workspace, arguments->ids, &options, &task->result, error);
    case COMMAND_CLOSE:
        return closing_close_period(
            workspace,
            &(struct close_request){.number = arguments->delivery,
                                    .carry_forward = arguments->carry_forward,
                                    .options = options},
            &task->result, error);
    case COMMAND_REOPEN:
        return closing_reopen_period(workspace, &options, &task->result, error);
    default:
        return policy_set_threshold(workspace, arguments->input, &options, &task->result, error);
    }
}

static void free_control_task(struct task *task)
{
    control_result_free(&((struct control_task *)task)->result);
    free(task);
}

static void show_result(struct session *session, const struct control_result *result)
{
    session_show_message(session, result->request.id ? ROLE_WARNING : ROLE_SUCCESS, "%s", "");
    if (result->request.id)
        buf_printf(&session->message, "Decision %" PRId64 " waits for another account: %s",
                   result->request.id, result->request.description);
    JSON_EACH(body, result->receipts)
        buf_printf(&session->message, "%sReceipt %" PRIu64 "%s: %s",
                   session->message.len ? "\n" : "", json_get_count(body, "receipt"),
                   *json_get_text(body, "signer") ? ", signed" : "",
                   json_get_text(body, "summary"));
    if (!session->message.len)
        session_show_message(session, ROLE_TEXT, "Nothing has changed.");
}

/* Runs and frees `dialog`, then executes `arguments` with the dialog's input. Returns false if the
 * user cancels. */
static bool confirm_and_execute_command(struct session *session, struct dialog *dialog,
                                        struct control_arguments arguments)
{
    struct arena arena = {};
    arguments.input = dialog_run(dialog) ? dialog_get_input(dialog, &arena) : nullptr;
    dialog_free(dialog);
    if (arguments.input) {
        struct control_task *task = mem_calloc(1, sizeof *task);
        session_init_task(session, &task->task, run_control_task, free_control_task);
        task->arguments = arguments;
        task->key_path = session->key_path;
        if (!task_wait_until_finished(session->worker, &task->task, "Saving"))
            session_show_message(session, ROLE_WARNING, "Cancelled. Nothing was changed.");
        else if (task->task.state == TASK_FAILED)
            dialog_show_error("Nothing was changed", &task->task.error);
        else
            show_result(session, &task->result);
        worker_release_task(session->worker, &task->task);
    }
    arena_free(&arena);
    return arguments.input != nullptr;
}

static void add_labelled_text(struct text_page *page, const char *label, const char *text,
                              enum theme_role role)
{
    char *prefix = mem_format_text("%8s%s", label, *label ? ": " : "  ");
    buf_add_cstr(&page->text, text);
    text_page_flush_text(page, prefix, role);
    free(prefix);
}

void control_dialog_describe_item(struct text_page *page, const struct approval_item *item)
{
    add_labelled_text(page, "Effect", item->effect,
                      item->state == APPROVAL_INVALID ? ROLE_ERROR : ROLE_STRONG);
    if (*item->cause)
        add_labelled_text(page, "Because", item->cause, ROLE_TEXT);
    LIST_EACH(line, item->lines)
        add_labelled_text(page, line->label, line->text, ROLE_TEXT);
}

void control_dialog_approve_item(struct session *session, const struct approval_item *item)
{
    struct dialog dialog = {
        .title = "Approve", .field_label = "Note (optional)", .confirm_label = "Approve"};
    control_dialog_describe_item(&dialog.body, item);
    if (confirm_and_execute_command(
            session, &dialog,
            (struct control_arguments){.command = COMMAND_APPROVE,
                                       .ids = item->waiting,
                                       .effect_sha256 = item->effect_sha256}))
        tabs_reload_run(session);
}

void control_dialog_reject_item(struct session *session, const struct approval_item *item)
{
    struct dialog dialog = {.title = "Reject",
                            .field_label = "Why",
                            .confirm_label = "Reject",
                            .validate = save_decision_validate_text};
    control_dialog_describe_item(&dialog.body, item);
    if (confirm_and_execute_command(
            session, &dialog,
            (struct control_arguments){.command = COMMAND_REJECT, .ids = item->decisions}))
        tabs_reload_run(session);
}

/* Adds the totals of the close receipt `body` to `page`. Returns whether any delivery is open. */
static bool add_period_totals(struct text_page *page, const cJSON *body)
{
    closing_describe_totals(&page->text, body, false);
    text_page_flush_text(page, "Clean: ", ROLE_TEXT);
    if (!cJSON_IsTrue(json_get_member(body, "carry_forward")))
        return false;
    closing_describe_totals(&page->text, body, true);
    text_page_flush_text(page, " Open: ", ROLE_WARNING);
    return true;
}

void control_dialog_close_period(struct session *session, int64_t last_delivery)
{
    struct control_result preview = {};
    struct close_request request = {
        .number = last_delivery, .carry_forward = true, .dry_run = true};
    struct error error;
    if (closing_close_period(session->workspace, &request, &preview, &error)) {
        const cJSON *body = json_get_first_child(preview.receipts);
        struct dialog dialog = {.title = json_get_text(body, "summary"),
                                .field_label = "Note",
                                .validate = save_decision_validate_text};
        bool is_open = add_period_totals(&dialog.body, body);
        dialog.confirm_label = is_open ? "Close and carry forward" : "Close";
        text_page_printf(&dialog.body, ROLE_TEXT,
                         "A closed delivery accepts no decision and no rerun.%s",
                         is_open ? " The open rows stay in the status, and can only be resolved"
                                   " after a reopening."
                                 : "");
        if (confirm_and_execute_command(session, &dialog,
                                        (struct control_arguments){.command = COMMAND_CLOSE,
                                                                   .delivery = last_delivery,
                                                                   .carry_forward = is_open}))
            tabs_reload_run(session);
    } else {
        dialog_show_error("Nothing was closed", &error);
    }
    control_result_free(&preview);
}

void control_dialog_reopen_period(struct session *session)
{
    struct arena arena = {};
    struct controls controls;
    struct error error;
    bool ok = controls_read(session->workspace, &arena, &controls, &error);
    const struct control_event *period = ok ? closing_find_last_closed_period(&controls) : nullptr;
    if (session_check_result(session, ok, &error) && !period)
        session_show_message(session, ROLE_WARNING, "No delivery is closed.");
    if (period) {
        struct dialog dialog = {.title = "Reopen the newest closed period",
                                .field_label = "Why",
                                .confirm_label =
                                    controls.has_policy ? "Ask for approval" : "Reopen",
                                .validate = save_decision_validate_text};
        cJSON *body = cJSON_Parse(period->body);
        text_page_printf(&dialog.body, ROLE_TEXT, "%s, by %s: %s", period->summary, period->user,
                         period->note);
        add_period_totals(&dialog.body, body);
        cJSON_Delete(body);
        if (confirm_and_execute_command(session, &dialog,
                                        (struct control_arguments){.command = COMMAND_REOPEN}))
            tabs_reload_run(session);
    }
    arena_free(&arena);
}

void control_dialog_set_policy(struct session *session)
{
    struct arena arena = {};
    struct controls controls;
    struct error error;
    if (session_check_result(session, controls_read(session->workspace, &arena, &controls, &error),
                             &error)) {
        struct dialog dialog = {.title = "Approval policy",
                                .field_label = "Approve above",
                                .confirm_label = "Save",
                                .validate = save_decision_validate_text};
        text_page_printf(&dialog.body, ROLE_STRONG, "Current threshold: %s",
                         policy_format_threshold(&controls, &arena));
        text_page_printf(&dialog.body, ROLE_TEXT,
                         "Decisions that together move more than this amount wait for another"
                         " account. So does a higher amount, or \"" POLICY_OFF "\".");
        if (confirm_and_execute_command(session, &dialog,
                                        (struct control_arguments){.command = COMMAND_POLICY}))
            tabs_reload_run(session);
    }
    arena_free(&arena);
}
