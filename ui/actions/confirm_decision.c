#include "ui/actions/confirm_decision.h"

#include <stdlib.h>

#include "ui/actions/confirm_bulk.h"
#include "ui/actions/repair_rows.h"
#include "ui/actions/save_decision.h"
#include "ui/tasks/impact_task.h"
#include "ui/tasks/suggestion_task.h"
#include "ui/tasks/task_wait.h"
#include "ui/widgets/dialog.h"

enum {
    FEEDBACK_HEIGHT = 3,
    WAIVE_OPTIONS_MAX = 4,
};

struct confirmation_state {
    struct session *session;
    const struct decision_confirmation *confirmation;
    struct task **impact_tasks; /* by option index; null until the option is first selected */
};

static const struct suggestion *get_selected_option(const struct dialog *dialog)
{
    const struct confirmation_state *state = dialog->context;
    return &state->confirmation->options[dialog->list.cursor];
}

bool confirm_decision_has_entry_list(const struct suggestion *option)
{
    return option->decisions &&
           (option->decisions->kind == DECISION_REPAIR || confirm_bulk_count_mappings(option) > 1);
}

const char *confirm_decision_get_note_label(const struct session *session,
                                            const struct suggestion *option)
{
    return save_decision_needs_note(session, option->decisions, option->decision_count)
               ? "Why"
               : "Note (optional)";
}

const char *confirm_decision_validate_note(const struct session *session,
                                           const struct suggestion *option,
                                           const struct dialog *dialog)
{
    bool lacks_note =
        save_decision_needs_note(session, option->decisions, option->decision_count) &&
        !str_strip(buf_get_str(&dialog->field.text)).len;
    return lacks_note ? "Type why, in a few words. Auditors will see it." : nullptr;
}

static void update_feedback(struct dialog *dialog, bool)
{
    struct confirmation_state *state = dialog->context;
    const struct suggestion *option = get_selected_option(dialog);
    struct task **impact_task = &state->impact_tasks[dialog->list.cursor];
    if (!*impact_task)
        *impact_task = impact_task_new(state->session, option->decisions, option->decision_count,
                                       state->confirmation->group_id);
    bool has_entry_list = confirm_decision_has_entry_list(option);
    dialog->confirm_label = has_entry_list ? "Next" : "Save";
    dialog->field_label =
        has_entry_list ? nullptr : confirm_decision_get_note_label(state->session, option);
    if (option->evidence && *option->evidence &&
        !str_equal(str_from_cstr(option->evidence), str_from_cstr(state->confirmation->question)))
        text_page_printf(&dialog->feedback, ROLE_TEXT, "%s", option->evidence);
    repair_rows_add_diff(option->diff, &dialog->feedback);
    impact_task_add_result_to_page(state->session, *impact_task, &dialog->feedback);
}

static const char *validate_note(struct dialog *dialog)
{
    const struct confirmation_state *state = dialog->context;
    return dialog->field_label
               ? confirm_decision_validate_note(state->session, get_selected_option(dialog), dialog)
               : nullptr;
}

static bool confirm_entry_list(struct session *session, const struct suggestion *option,
                               int64_t group_id)
{
    return option->decisions->kind == DECISION_REPAIR
               ? repair_rows_confirm_repairs(session, option->decisions->rows, group_id)
               : confirm_bulk_mappings(session, option, group_id);
}

bool confirm_decision_options(struct session *session, struct decision_confirmation *confirmation)
{
    if (confirmation->option_count == 1 && confirm_decision_has_entry_list(confirmation->options)) {
        text_page_free(&confirmation->body);
        return confirm_entry_list(session, confirmation->options, confirmation->group_id);
    }
    struct arena arena = {};
    struct confirmation_state state = {
        session, confirmation,
        arena_calloc(&arena, confirmation->option_count, sizeof *state.impact_tasks)};
    struct dialog dialog = {.title = confirmation->title,
                            .body = confirmation->body,
                            .feedback_height = confirmation->option_count > 1 ? FEEDBACK_HEIGHT : 0,
                            .confirm_label = "Save",
                            .context = &state,
                            .update = update_feedback,
                            .validate = validate_note};
    if (confirmation->question)
        text_page_printf(&dialog.body, ROLE_TEXT, "%s", confirmation->question);
    struct menu_item *items = arena_calloc(&arena, confirmation->option_count, sizeof *items);
    for (size_t i = 0; i < confirmation->option_count; i++)
        items[i].label = confirmation->options[i].title;
    if (confirmation->option_count > 1 || (items->label && items->label != confirmation->title))
        dialog_set_menu(&dialog, items, confirmation->option_count);
    bool saved = dialog_run(&dialog);
    const struct suggestion *option = get_selected_option(&dialog);
    if (saved && confirm_decision_has_entry_list(option))
        saved = confirm_entry_list(session, option, confirmation->group_id);
    else if (saved)
        saved = save_decision_with_impact(session, option, dialog_get_input(&dialog, &arena),
                                          state.impact_tasks[dialog.list.cursor]);
    for (size_t i = 0; i < confirmation->option_count; i++)
        worker_release_task(session->worker, state.impact_tasks[i]);
    dialog_free(&dialog);
    arena_free(&arena);
    return saved;
}

static struct suggestion make_option(const char *title, const char *description,
                                     const struct decision *decision)
{
    return (struct suggestion){
        .title = title, .evidence = description, .decisions = decision, .decision_count = 1};
}

bool confirm_decision(struct session *session, const char *title, const char *description,
                      const struct decision *decision)
{
    struct suggestion option = make_option(nullptr, nullptr, decision);
    struct decision_confirmation confirmation = {
        .title = title, .question = description, .options = &option, .option_count = 1};
    return confirm_decision_options(session, &confirmation);
}

struct decision_dry_run {
    const struct decision *decision;
    bool is_valid;
    struct buf description;
};

static void check_decision(struct session *session, void *context)
{
    struct decision_dry_run *dry_run = context;
    struct error error;
    dry_run->is_valid =
        decide_check_decision(session->run, dry_run->decision, &dry_run->description, &error);
}

bool confirm_decision_drop(struct session *session, struct row_selector rows,
                           const char *rows_label)
{
    const struct decision delivery_decision = {.kind = DECISION_DROP, .rows = rows};
    const struct decision permanent_decision = {.kind = DECISION_DROP_ALWAYS, .rows = rows};
    struct decision_dry_run dry_run = {.decision = &permanent_decision};
    /* More groups have too many values for a permanent drop. */
    bool saved = rows.group_count > DECIDE_DROP_VALUES_MAX ||
                 task_wait_run_callback(session, "Reading the rows", check_decision, &dry_run);
    const struct suggestion options[] = {
        make_option("In this delivery", "They stay on record in dropped.csv, with your note.",
                    &delivery_decision),
        make_option("Always, in later deliveries too", buf_get_cstr(&dry_run.description),
                    &permanent_decision),
    };
    char *title = mem_format_text("Drop %s", rows_label);
    struct decision_confirmation confirmation = {
        .title = title, .options = options, .option_count = dry_run.is_valid ? 2 : 1};
    saved = saved && confirm_decision_options(session, &confirmation);
    free(title);
    buf_free(&dry_run.description);
    return saved;
}

static struct suggestion_subject find_problem_group(struct session *session, enum reason reason,
                                                    const char *column)
{
    struct group_query query = {
        .level = LEVEL_PROBLEM, .fate = FATE_COUNT, .reason = reason, .column = column};
    struct group_list list = {};
    struct error error;
    struct suggestion_subject subject = {SUBJECT_NONE, 0};
    if (reason && index_list_groups(session->run->index, &query, &list, &error) && list.count)
        subject = (struct suggestion_subject){SUBJECT_GROUP, group_list_get_id(&list, 0)};
    free(list.ids);
    return subject;
}

/* Copies the results of `suggestions` that set a rule key to `options`, starting at index 1.
 * Returns the option count, including `options[0]`. */
static size_t add_rule_changes(const struct suggestion_task *suggestions, struct arena *arena,
                               struct suggestion options[WAIVE_OPTIONS_MAX])
{
    size_t suggestion_count;
    size_t count = 1;
    const struct suggestion *list = suggestion_task_get_results(suggestions, &suggestion_count);
    for (size_t i = 0; i < suggestion_count && count < WAIVE_OPTIONS_MAX; i++) {
        enum decision_kind kind = list[i].decisions->kind;
        if (decision_sets_key(kind)) {
            options[count] = list[i];
            options[count++].title = arena_format_text(arena, "Always: %s", list[i].title);
        }
    }
    return count;
}

bool confirm_decision_waive(struct session *session, struct row_selector rows,
                            const char *rows_label, enum reason reason, const char *column)
{
    const struct decision delivery_decision = {.kind = DECISION_WAIVE, .rows = rows};
    struct arena arena = {};
    struct suggestion_task suggestions = {};
    struct suggestion options[WAIVE_OPTIONS_MAX] = {
        make_option("In this delivery", "The values go through as they are, with your note.",
                    &delivery_decision)};
    suggestion_task_update(&suggestions, session, find_problem_group(session, reason, column));
    bool saved = suggestion_task_wait_for_results(&suggestions, session);
    struct decision_confirmation confirmation = {
        .title = arena_format_text(&arena, "Let %s pass", rows_label),
        .options = options,
        .option_count = add_rule_changes(&suggestions, &arena, options)};
    saved = saved && confirm_decision_options(session, &confirmation);
    suggestion_task_free(&suggestions, session);
    arena_free(&arena);
    return saved;
}
