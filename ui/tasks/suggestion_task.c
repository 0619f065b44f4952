#include "ui/tasks/suggestion_task.h"

#include <stdlib.h>

#include "state/report_entry.h"
#include "ui/actions/confirm_decision.h"
#include "ui/actions/repair_rows.h"
#include "ui/actions/save_decision.h"
#include "ui/tasks/impact_task.h"
#include "ui/tasks/task_wait.h"

enum {
    VISIBLE_CHOICES_MAX = 3
};

struct suggestion_search {
    struct task task;
    struct suggestion_subject subject;
    struct suggestions results;
};

static bool run_search_task(struct task *task, struct worker_context *context, struct error *error)
{
    struct suggestion_search *search = (struct suggestion_search *)task;
    int64_t number = search->subject.number;
    suggestion_context_invalidate_pending_rules(context->suggester);
    if (search->subject.kind == SUBJECT_QUESTION)
        return suggest_question_answers(context->suggester,
                                        &context->run->rules->questions.items[number],
                                        &search->results, error);
    if (search->subject.kind == SUBJECT_ROW)
        return suggest_row_repairs(
            context->suggester, (struct row_location){(uint32_t)(number >> 32), (uint32_t)number},
            &search->results, error);
    if (search->subject.kind == SUBJECT_HOLD) {
        struct hold hold =
            report_entry_get_hold(context->run, &context->run->report->holds.items[number]);
        return suggest_hold_decisions(context->suggester, &hold, &search->results, error);
    }
    struct arena arena = {};
    struct group group;
    bool ok = index_read_group(context->run->index, number, &arena, &group, error) &&
              suggest_group_decisions(context->suggester, &group, &search->results, error);
    arena_free(&arena);
    return ok;
}

static void free_search_task(struct task *task)
{
    suggestions_free(&((struct suggestion_search *)task)->results);
    free(task);
}

void suggestion_task_free(struct suggestion_task *suggestions, struct session *session)
{
    LIST_EACH(task, suggestions->impact_tasks)
        worker_release_task(session->worker, *task);
    free(suggestions->impact_tasks.items);
    worker_release_task(session->worker, suggestions->search_task);
    *suggestions = (struct suggestion_task){};
}

const struct suggestion *suggestion_task_get_results(const struct suggestion_task *suggestions,
                                                     size_t *count)
{
    static const struct suggestion none;
    *count = 0;
    if (suggestions->search_task && !task_is_finished(suggestions->search_task))
        return nullptr;
    const struct suggestion_search *search =
        (const struct suggestion_search *)suggestions->search_task;
    if (search && search->task.state == TASK_DONE)
        *count = search->results.list.count;
    return *count ? search->results.list.items : &none;
}

static int64_t get_group_id(const struct suggestion_task *suggestions)
{
    return suggestions->subject.kind == SUBJECT_GROUP ? suggestions->subject.number : 0;
}

static size_t count_visible_choices(const struct suggestion *list, size_t count)
{
    size_t max_count = count && list->is_guess ? VISIBLE_CHOICES_MAX : 1;
    return count < max_count ? count : max_count;
}

struct task *suggestion_task_update(struct suggestion_task *suggestions, struct session *session,
                                    struct suggestion_subject subject)
{
    if (subject.kind != suggestions->subject.kind ||
        subject.number != suggestions->subject.number ||
        suggestions->revision != session->revision) {
        suggestion_task_free(suggestions, session);
        suggestions->subject = subject;
        suggestions->revision = session->revision;
    }
    if (subject.kind && !suggestions->search_task) {
        struct suggestion_search *search = mem_calloc(1, sizeof *search);
        session_init_task(session, &search->task, run_search_task, free_search_task);
        search->subject = subject;
        suggestions->search_task = &search->task;
    }
    size_t count;
    const struct suggestion *list = suggestion_task_get_results(suggestions, &count);
    if (!list)
        return suggestions->search_task;
    for (size_t i = suggestions->impact_tasks.count; i < count_visible_choices(list, count); i++)
        *LIST_ADD(suggestions->impact_tasks) = impact_task_new(
            session, list[i].decisions, list[i].decision_count, get_group_id(suggestions));
    for (size_t i = 0; i < suggestions->impact_tasks.count; i++)
        if (!task_is_finished(suggestions->impact_tasks.items[i]))
            return suggestions->impact_tasks.items[i];
    return nullptr;
}

bool suggestion_task_wait_for_results(struct suggestion_task *suggestions, struct session *session)
{
    suggestion_task_update(suggestions, session, suggestions->subject);
    if (suggestions->search_task &&
        !task_wait_until_finished(session->worker, suggestions->search_task,
                                  "Looking for a suggestion"))
        return false;
    suggestion_task_update(suggestions, session, suggestions->subject);
    return true;
}

static void add_best_suggestion(const struct suggestion *best, size_t count,
                                const struct task *impact_task, struct text_page *page)
{
    buf_add_cstr(&page->text, best->title);
    if (count > 1)
        buf_printf(&page->text, "  (o: %zu more)", count - 1);
    text_page_flush_text(page, "Suggested: ", ROLE_STRONG);
    text_page_flush_text(page, "   Effect: ", impact_task_format_result(&page->text, impact_task));
}

bool suggestion_task_add_results_to_page(const struct suggestion_task *suggestions,
                                         struct text_page *page)
{
    size_t count;
    const struct suggestion *list = suggestion_task_get_results(suggestions, &count);
    if (list && suggestions->search_task && suggestions->search_task->state == TASK_FAILED) {
        text_page_printf(page, ROLE_WARNING, "No suggestion: %s",
                         suggestions->search_task->error.message);
        return true;
    }
    if (!list || !suggestions->impact_tasks.count)
        return false;
    if (!list->is_guess) {
        if (*list->evidence)
            text_page_printf(page, ROLE_TEXT, "%s", list->evidence);
        repair_rows_add_diff(list->diff, page);
        add_best_suggestion(list, count, suggestions->impact_tasks.items[0], page);
        return true;
    }
    if (count == 1)
        repair_rows_add_diff(list->diff, page);
    for (size_t i = 0; i < suggestions->impact_tasks.count; i++) {
        buf_printf(&page->text, "%s · ", list[i].title);
        impact_task_format_result(&page->text, suggestions->impact_tasks.items[i]);
        text_page_flush_text(page, i ? "     or: " : "Options: ", ROLE_TEXT);
    }
    return true;
}

bool suggestion_task_prompt_choice(struct suggestion_task *suggestions, struct session *session,
                                   const char *question)
{
    size_t count = 0;
    const struct suggestion *list = suggestion_task_wait_for_results(suggestions, session)
                                        ? suggestion_task_get_results(suggestions, &count)
                                        : nullptr;
    if (list && !count)
        session_show_message(session, ROLE_WARNING, "There is no suggestion for this.");
    struct decision_confirmation confirmation = {.title = "Choose",
                                                 .question = question,
                                                 .options = list,
                                                 .option_count = count,
                                                 .group_id = get_group_id(suggestions)};
    return count && confirm_decision_options(session, &confirmation);
}

bool suggestion_task_accept_best_suggestion(struct suggestion_task *suggestions,
                                            struct session *session)
{
    const struct suggestion *best =
        ((struct suggestion_search *)suggestions->search_task)->results.list.items;
    struct decision_confirmation confirmation = {.title = best->title,
                                                 .options = best,
                                                 .option_count = 1,
                                                 .group_id = get_group_id(suggestions)};
    if (confirm_decision_has_entry_list(best) ||
        save_decision_needs_note(session, best->decisions, best->decision_count))
        return confirm_decision_options(session, &confirmation);
    return save_decision_with_impact(session, best, nullptr, suggestions->impact_tasks.items[0]);
}
