#include "ui/actions/save_decision.h"

#include "decide/pending_mappings.h"
#include "ui/tasks/impact_task.h"
#include "ui/tasks/task_wait.h"
#include "ui/widgets/dialog.h"

enum {
    AWAITED_DROP_ROWS_MAX = 100000
};

bool save_decision_needs_note(const struct session *session, const struct decision *decisions,
                              size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (decide_needs_note(session->run, &decisions[i]))
            return true;
    return false;
}

static void show_result_message(struct session *session, const char *verb, const char *description,
                                size_t count)
{
    session_show_message(session, ROLE_SUCCESS, "%s: %s", verb, description);
    if (count > 1)
        buf_printf(&session->message, ", and %zu more", count - 1);
}

struct save_context {
    struct decision *decisions;
    size_t count;
    bool saved;
    struct error error;
    struct arena arena;
};

static void execute_save_request(struct session *session, void *context)
{
    struct save_context *request = context;
    struct journal_decision *saved = arena_calloc(&request->arena, request->count, sizeof *saved);
    struct pending_mappings pending = {};
    const struct journal_decision *repeated = nullptr;
    size_t count = 0;
    bool has_mapping = false;
    for (size_t i = 0; i < request->count; i++)
        has_mapping |= request->decisions[i].kind == DECISION_MAP;
    request->saved =
        !has_mapping || pending_mappings_load(&pending, session->workspace, &request->error);
    for (size_t i = 0; i < request->count; i++)
        if (!(repeated =
                  pending_mappings_omit_repeats(&pending, session->run, &request->decisions[i])))
            request->decisions[count++] = request->decisions[i];
    if (request->saved && count)
        request->saved = decide_save_decisions(session->run, request->decisions, count,
                                               &request->arena, saved, &request->error);
    if (request->saved && count) {
        show_result_message(session, "Saved", saved->description, count);
        *LIST_ADD(session->undo_steps) = count;
        session->redo_steps.count = 0;
        session_reload_pending_decisions(session);
    } else if (request->saved && repeated) {
        session_show_message(session, ROLE_WARNING, "Already pending: %s", repeated->description);
    }
    pending_mappings_free(&pending);
}

static bool save_decisions_with_note(struct session *session, const struct decision *decisions,
                                     size_t count, const char *note)
{
    struct save_context request = {.count = count};
    request.decisions = arena_calloc(&request.arena, count, sizeof *decisions);
    for (size_t i = 0; i < count; i++) {
        request.decisions[i] = decisions[i];
        request.decisions[i].note = note && *note ? note : nullptr;
    }
    if (task_wait_run_callback(session, "Saving", execute_save_request, &request) && !request.saved)
        dialog_show_error("Not saved", &request.error);
    arena_free(&request.arena);
    return request.saved;
}

static void append_impact(struct buf *message, const struct task *impact_task)
{
    struct buf impact_text = {};
    impact_task_format_result(&impact_text, impact_task);
    bool fits_on_line = line_writer_measure_text(buf_get_str(message)) +
                            line_writer_measure_text(buf_get_str(&impact_text)) + 3 <
                        line_writer_new(0).end_x;
    buf_add_cstr(message, fits_on_line ? " · " : "\nIt ");
    buf_add_str(message, buf_get_str(&impact_text));
    buf_free(&impact_text);
}

bool save_decision_with_impact(struct session *session, const struct suggestion *suggestion,
                               const char *note, struct task *impact_task)
{
    /* The effect of dropping many rows costs several times as much as saving the drop, and the
     * replay's preview shows it too. */
    if (suggestion->decisions->kind == DECISION_DROP && !task_is_finished(impact_task) &&
        session->run->record->rows[FATE_QUARANTINED] > AWAITED_DROP_ROWS_MAX) {
        worker_cancel_task(session->worker, impact_task);
        return save_decisions_with_note(session, suggestion->decisions, suggestion->decision_count,
                                        note);
    }
    if (!task_wait_until_finished(session->worker, impact_task, "Calculating the effect"))
        return false;
    if (impact_task->state == TASK_FAILED) {
        dialog_show_error("Not saved", &impact_task->error);
        return false;
    }
    if (!save_decisions_with_note(session, suggestion->decisions, suggestion->decision_count, note))
        return false;
    if (session->message_role != ROLE_SUCCESS)
        return true;
    /* The description of a DECISION_SET with an object value contains raw JSON, so show
     * `suggestion->title` instead. */
    const struct decision *first = suggestion->decisions;
    if (suggestion->title && first->kind == DECISION_SET && first->value &&
        strchr(first->value, '{'))
        show_result_message(session, "Saved", suggestion->title, 1);
    append_impact(&session->message, impact_task);
    return true;
}

const char *save_decision_validate_text(struct dialog *dialog)
{
    return str_strip(buf_get_str(&dialog->field.text)).len ? nullptr
                                                           : "Type something, or press Esc.";
}

/* Runs and frees `dialog`. Returns the input text, allocated in `arena`, or null if the user
 * cancels. */
static const char *prompt_text(struct dialog *dialog, struct arena *arena)
{
    const char *answer = dialog_run(dialog) ? dialog_get_input(dialog, arena) : nullptr;
    dialog_free(dialog);
    return answer;
}

bool save_decision(struct session *session, const struct decision *decision)
{
    if (!save_decision_needs_note(session, decision, 1))
        return save_decisions_with_note(session, decision, 1, nullptr);
    struct dialog dialog = {.title = "Add a note",
                            .field_label = "Why",
                            .confirm_label = "Save",
                            .validate = save_decision_validate_text};
    struct error error;
    if (decide_check_decision(session->run, decision, &dialog.body.text, &error))
        text_page_flush_text(&dialog.body, nullptr, ROLE_TEXT);
    struct arena arena = {};
    const char *note = prompt_text(&dialog, &arena);
    bool saved = note && save_decisions_with_note(session, decision, 1, note);
    arena_free(&arena);
    return saved;
}

struct rule_change {
    struct session *session;
    struct decision decision;
    const char *current_value; /* "" if the rules do not set the key */
    struct task *impact_task;
    struct arena arena;
};

static void update_rule_change(struct dialog *dialog, bool input_changed)
{
    struct rule_change *change = dialog->context;
    if (input_changed) {
        change->decision.value = dialog_get_input(dialog, &change->arena);
        change->decision.kind = *change->decision.value ? DECISION_SET : DECISION_UNSET;
        impact_task_replace(change->session, &change->impact_task, &change->decision);
    }
    impact_task_add_result_to_page(change->session, change->impact_task, &dialog->feedback);
}

static const char *validate_changed_value(struct dialog *dialog)
{
    const struct rule_change *change = dialog->context;
    return strcmp(change->decision.value, change->current_value) == 0
               ? "That is the current value. Change it, or press Esc."
               : nullptr;
}

/* Adds the current value of `change->decision.key` to the body and the field of `dialog`. */
static void show_current_value(struct rule_change *change, struct dialog *dialog)
{
    struct rule_settings settings = {};
    setting_load_current_values(change->session, &settings);
    const struct rule_setting *current = rule_settings_find(&settings, change->decision.key);
    change->current_value = arena_strdup(&change->arena, current ? current->value : "");
    if (current) {
        buf_add_cstr(&dialog->body.text, current->value);
        text_page_flush_text(&dialog->body, "It is now: ", ROLE_STRONG);
        line_editor_set_text(&dialog->field, str_from_cstr(current->value));
        dialog->field.selected = true;
    }
    rule_settings_free(&settings);
}

/* Prompts for a value of `setting` and saves it. If `question` is not null, a value is required;
 * otherwise empty input removes the setting. */
static bool prompt_setting_value(struct session *session, struct setting setting,
                                 const char *question)
{
    struct rule_change change = {.session = session};
    setting.name = change.decision.key = arena_strdup(&change.arena, setting.name);
    struct dialog dialog = {.title = setting.name,
                            .field_label = "Value",
                            .feedback_height = 2,
                            .confirm_label = "Save",
                            .context = &change,
                            .update = update_rule_change,
                            .validate =
                                question ? save_decision_validate_text : validate_changed_value};
    setting_add_help(setting, &dialog.body);
    show_current_value(&change, &dialog);
    text_page_printf(&dialog.body, ROLE_TEXT, "%s",
                     question ? question : "Type its new value, or nothing to remove the setting.");
    struct suggestion suggestion = {.decisions = &change.decision, .decision_count = 1};
    bool saved = prompt_text(&dialog, &change.arena) &&
                 save_decision_with_impact(session, &suggestion, nullptr, change.impact_task);
    worker_release_task(session->worker, change.impact_task);
    arena_free(&change.arena);
    return saved;
}

bool save_decision_prompt_rule(struct session *session, const char *key, const char *question)
{
    return prompt_setting_value(session, (struct setting){.name = key}, question);
}

void save_decision_prompt_value(struct session *session, struct setting setting)
{
    prompt_setting_value(session, setting, nullptr);
}

void save_decision_prompt_setting(struct session *session, const char *column, const char *key)
{
    struct arena arena = {};
    struct setting setting = setting_prompt_name(session, column, key, &arena);
    if (setting.name)
        prompt_setting_value(session, setting, nullptr);
    arena_free(&arena);
}

struct undo_request {
    bool is_undo;
    int64_t id; /* id of the decision to undo, or 0 for the most recent step */
};

static size_t pop_step_decision_count(step_list *steps)
{
    return steps->count ? steps->items[--steps->count] : 1;
}

static void execute_undo_or_redo(struct session *session, void *context)
{
    const struct undo_request *request = context;
    bool is_undo = request->is_undo;
    if (request->id)
        session->undo_steps.count = 0;
    size_t count = pop_step_decision_count(is_undo ? &session->undo_steps : &session->redo_steps);
    struct arena arena = {};
    struct journal_decision decision;
    struct error error;
    size_t done_count = 0;
    while (done_count < count &&
           (is_undo ? decide_undo_decision(session->workspace, request->id, nullptr, &arena,
                                           &decision, &error)
                    : decide_redo_decision(session->workspace, &arena, &decision, &error))) {
        const char *verb =
            decision.state == DECISION_UNDOING ? "Will be undone at the next replay" : "Undone";
        show_result_message(session, is_undo ? verb : "Made again", decision.description,
                            ++done_count);
    }
    if (done_count < count)
        session_show_message(session, ROLE_WARNING, "%s", error.message);
    step_list *opposite_steps = is_undo ? &session->redo_steps : &session->undo_steps;
    if (done_count)
        *LIST_ADD(*opposite_steps) = done_count;
    session_reload_pending_decisions(session);
    arena_free(&arena);
}

void undo_decision(struct session *session, int64_t id)
{
    task_wait_run_callback(session, "Undoing the decision", execute_undo_or_redo,
                           &(struct undo_request){true, id});
}

void redo_decision(struct session *session)
{
    task_wait_run_callback(session, "Making it again", execute_undo_or_redo,
                           &(struct undo_request){false, 0});
}
