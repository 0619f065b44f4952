#include "ui/actions/exchange_files.h"

#include "base/file.h"
#include "transfer/export/export.h"
#include "transfer/import/import.h"
#include "ui/tasks/task_wait.h"
#include "ui/widgets/dialog.h"

enum {
    LISTED_ROWS_MAX = 500 /* of each kind, in the preview of an import */
};

/* A task that uses the workspace of `session` while the screen is frozen. */
struct file_task {
    struct task task;
    struct session *session;
    const char *title;
    const char *path;
    struct export_scope scope;
    struct buf omissions;
    struct import_plan plan;
    struct arena arena;
};

/* Runs `task` with `execute`. Returns null on success, or an error message. */
static const char *run_file_task(struct file_task *task, task_function *execute)
{
    task->task.execute = execute;
    task->task.state = TASK_IDLE;
    screen_set_frozen(true);
    bool is_finished = task_wait_until_finished(task->session->worker, &task->task, task->title);
    screen_set_frozen(false);
    return !is_finished                      ? "Cancelled."
           : task->task.state == TASK_FAILED ? task->task.error.message
                                             : nullptr;
}

static void free_file_task(struct file_task *task)
{
    buf_free(&task->omissions);
    import_plan_free(&task->plan);
    arena_free(&task->arena);
}

static bool execute_export(struct task *base, struct worker_context *worker, struct error *error)
{
    struct file_task *task = (struct file_task *)base;
    struct export_context context;
    bool ok = export_context_open(&context, task->session->workspace, &task->scope,
                                  &worker->progress, error) &&
              export_write_file(&context, task->path, error);
    if (ok && task->scope.is_ledger)
        export_describe_ledger_omissions(&task->omissions, &context.history);
    export_context_close(&context);
    return ok;
}

static bool execute_preview(struct task *base, struct worker_context *worker, struct error *error)
{
    struct file_task *task = (struct file_task *)base;
    import_plan_free(&task->plan);
    return import_plan_build(&task->plan, task->session->workspace, task->path, &worker->progress,
                             error);
}

static bool execute_import(struct task *base, struct worker_context *, struct error *error)
{
    struct file_task *task = (struct file_task *)base;
    if (!import_plan_save(&task->plan, error))
        return false;
    *LIST_ADD(task->session->undo_steps) = task->plan.decision_count;
    task->session->redo_steps.count = 0;
    session_reload_pending_decisions(task->session);
    return true;
}

/* Prompts for `task->path` until `execute` succeeds with it. Returns false if the user cancels. */
static bool prompt_path(struct file_task *task, task_function *execute, const char *title,
                        const char *confirm_label)
{
    for (const char *failure = nullptr;;) {
        struct dialog dialog = {
            .title = title, .field_label = "File", .confirm_label = confirm_label};
        if (failure)
            text_page_printf(&dialog.body, ROLE_ERROR, "%s", failure);
        line_editor_set_text(&dialog.field, str_from_cstr(task->path));
        dialog.field.selected = true;
        bool is_confirmed = dialog_run(&dialog);
        task->path = dialog_get_input(&dialog, &task->arena);
        dialog_free(&dialog);
        if (!is_confirmed)
            return false;
        failure = run_file_task(task, execute);
        if (!failure)
            return true;
    }
}

/* Returns the name of the first input of the displayed run without its extension, followed by
 * `suffix`. */
static const char *make_default_path(struct file_task *task, const char *suffix)
{
    const char *name = path_basename(task->session->run->delivery->first_name);
    const char *extension = strrchr(name, '.');
    return arena_format_text(&task->arena, "%.*s%s",
                             (int)(extension ? (size_t)(extension - name) : strlen(name)), name,
                             suffix);
}

void exchange_export_file(struct view *view)
{
    static const char *const suffixes[] = {"-review.xlsx", "-report.html", "-audit.zip"};
    struct menu_item items[] = {
        {"Workbook", "all rows; a colleague can correct the quarantined ones"},
        {"Web page", "the reconciliation, problems and decisions"},
        {"Audit pack", "inputs, rules, decisions, outputs and receipts"},
        {"Ledger workbook", "of all published deliveries"},
        {"Ledger page", "of all published deliveries"},
        {"Ledger audit pack", "of all deliveries"},
    };
    struct session *session = view->session;
    size_t count = session->run->history.delivery_count > 1 ? COUNT_OF(items) : COUNT_OF(suffixes);
    size_t choice = 0;
    if (!dialog_prompt_menu_choice("Export", items, count, &choice))
        return;
    struct file_task task = {
        .session = session,
        .title = "Exporting",
        .scope = {.run = session->run->record->number, .is_ledger = choice >= COUNT_OF(suffixes)}};
    const char *suffix = suffixes[choice % COUNT_OF(suffixes)];
    task.path = task.scope.is_ledger ? arena_format_text(&task.arena, "ledger%s", suffix)
                                     : make_default_path(&task, suffix);
    if (prompt_path(&task, execute_export, items[choice].label, "Export"))
        session_show_message(session, task.omissions.len ? ROLE_WARNING : ROLE_SUCCESS,
                             "Exported to %s. %s", task.path, buf_get_cstr(&task.omissions));
    free_file_task(&task);
}

static void add_entries(struct text_page *page, const char *title, enum theme_role role,
                        const import_entry_list *entries)
{
    if (!entries->count)
        return;
    text_page_add_blank_line(page);
    text_page_printf(page, ROLE_STRONG, "%s", title);
    for (size_t i = 0; i < min_size(entries->count, LISTED_ROWS_MAX); i++) {
        buf_printf(&page->text, "%s: %s", entries->items[i].label, entries->items[i].message);
        text_page_flush_text(page, "- ", role);
    }
    if (entries->count > LISTED_ROWS_MAX)
        text_page_printf(page, ROLE_FAINT, "and %zu more", entries->count - LISTED_ROWS_MAX);
}

/* Shows `plan`. Returns true if it has decisions and the user confirms them. */
static bool confirm_import(const struct import_plan *plan)
{
    struct dialog dialog = {.title = "Import",
                            .confirm_label = plan->decision_count ? "Save" : nullptr};
    struct text_page *page = &dialog.body;
    import_describe_plan(&page->text, plan, "Save");
    text_page_flush_text(page, nullptr, ROLE_TEXT);
    LIST_EACH(batch, plan->batches) {
        import_describe_effect(&page->text, batch);
        text_page_flush_text(page, "Effect: ", ROLE_STRONG);
    }
    add_entries(page, "Refused", ROLE_WARNING, &plan->refused);
    add_entries(page, "Changes", ROLE_TEXT, &plan->accepted);
    add_entries(page, "Notes without a change, which are not saved", ROLE_FAINT, &plan->ignored);
    bool is_confirmed = dialog_run(&dialog) && plan->decision_count;
    dialog_free(&dialog);
    return is_confirmed;
}

void exchange_import_workbook(struct view *view)
{
    struct session *session = view->session;
    struct file_task task = {.session = session, .title = "Importing"};
    task.path = make_default_path(&task, "-review.xlsx");
    if (prompt_path(&task, execute_preview, "Import a corrected workbook", "Preview") &&
        confirm_import(&task.plan)) {
        const char *failure = run_file_task(&task, execute_import);
        session_show_message(session, failure ? ROLE_ERROR : ROLE_SUCCESS, "%s",
                             failure ? failure : "");
        if (!failure)
            import_describe_plan(&session->message, &task.plan, "Imported");
    }
    free_file_task(&task);
}
