#include "cli/output/suggestions.h"

#include "base/unicode.h"
#include "cli/commands/stored_run.h"
#include "cli/output/print.h"
#include "report/summary.h"
#include "state/report_entry.h"

enum {
    MAX_GUESSES = 4
};

static bool compute_impact(const struct suggestion_output *output,
                           const struct suggestion *suggestion, struct impact *impact,
                           struct error *error)
{
    struct progress progress = print_get_progress();
    return impact_compute_cached(output->run, output->baseline, suggestion->decisions,
                                 suggestion->decision_count, output->group, &progress, impact,
                                 error);
}

static bool append_impact(const struct suggestion_output *output,
                          const struct suggestion *suggestion, struct buf *out, struct error *error)
{
    struct impact impact;
    struct buf description = {};
    bool ok = compute_impact(output, suggestion, &impact, error);
    impact_describe(&description, &impact);
    summary_wrap_text(out, "    This ", buf_get_str(&description));
    impact_free(&impact);
    buf_free(&description);
    return ok;
}

static void append_diff(struct buf *out, struct line_diff diff)
{
    if (!diff.before)
        return;
    buf_add_cstr(out, "    - ");
    unicode_add_escaped_text(out, str_from_cstr(diff.before));
    buf_add_cstr(out, "\n    + ");
    unicode_add_escaped_text(out, str_from_cstr(diff.after));
    buf_printf(out, "\n      %*s^\n",
               (int)unicode_get_width((struct str){diff.before, diff.offset}), "");
}

bool suggestions_append_text(const struct suggestion_output *output, struct buf *out,
                             struct error *error)
{
    const struct suggestion *list = output->suggestions->list.items;
    for (size_t i = 0; i < output->suggestions->list.count && i < MAX_GUESSES; i++) {
        if (!i || strcmp(list[i].evidence, list[i - 1].evidence) != 0)
            summary_wrap_text(out, "  ", str_from_cstr(list[i].evidence));
        summary_wrap_text(out, list[i].is_guess ? "  Only if you know it: " : "  Suggested: ",
                          str_from_cstr(list[i].title));
        append_diff(out, list[i].diff);
        if (output->invocation->options[OPTION_PRICE] &&
            !append_impact(output, &list[i], out, error))
            return false;
        for (size_t j = 0; j < list[i].decision_count; j++)
            stored_run_append_command(out, "    $ ", output->run, output->invocation,
                                      &list[i].decisions[j]);
        if (!list[i].is_guess)
            break;
    }
    return true;
}

bool suggestions_append_run_alerts(const struct suggestion_output *output,
                                   struct suggestion_context *suggester, struct buf *out,
                                   struct error *error)
{
    for (size_t i = 0; i < output->run->rules->questions.count; i++) {
        const struct rules_question *question = &output->run->rules->questions.items[i];
        buf_add_cstr(out, "Open question:\n");
        if (!suggest_question_answers(suggester, question, output->suggestions, error) ||
            !suggestions_append_text(output, out, error))
            return false;
        if (!question->answers.count) {
            struct decision answer = {
                .kind = DECISION_SET, .key = question->key, .value = "ANSWER"};
            summary_wrap_text(out, "  ", str_from_cstr(question->text));
            stored_run_append_command(out, "    $ ", output->run, output->invocation, &answer);
        }
        buf_add_char(out, '\n');
    }
    LIST_EACH(item, output->run->report->holds) {
        struct hold hold = report_entry_get_hold(output->run, item);
        summary_wrap_text(out, "Held: ", str_from_cstr(item->message));
        if (!suggest_hold_decisions(suggester, &hold, output->suggestions, error) ||
            !suggestions_append_text(output, out, error))
            return false;
        buf_add_char(out, '\n');
    }
    return true;
}

static void add_impact_totals_json(cJSON *object, const char *key, const struct impact_part *part)
{
    cJSON *member = cJSON_AddObjectToObject(object, key);
    json_add_count(member, "rows", part->row_count);
    cJSON_AddItemToObject(
        member, "amounts",
        currency_sums_build_json(part->amounts.list.items, part->amounts.list.count));
}

static void add_suggestion_json(const struct suggestion_output *output,
                                const struct suggestion *suggestion, const struct impact *impact,
                                cJSON *object)
{
    json_add_cstr(object, "title", suggestion->title);
    json_add_cstr(object, "evidence", suggestion->evidence);
    cJSON_AddBoolToObject(object, "guess", suggestion->is_guess);
    if (suggestion->diff.before) {
        cJSON *diff = cJSON_AddObjectToObject(object, "diff");
        json_add_cstr(diff, "before", suggestion->diff.before);
        json_add_cstr(diff, "after", suggestion->diff.after);
    }
    cJSON *command_array = cJSON_AddArrayToObject(object, "commands");
    struct buf command = {};
    for (size_t i = 0; i < suggestion->decision_count; i++) {
        command.len = 0;
        stored_run_append_command(&command, "", output->run, output->invocation,
                                  &suggestion->decisions[i]);
        json_append_text(command_array, str_strip(buf_get_str(&command)));
    }
    buf_free(&command);
    add_impact_totals_json(object, "released", &impact->released);
    add_impact_totals_json(object, "withdrawn", &impact->withdrawn);
    add_impact_totals_json(object, "dropped", &impact->dropped);
    add_impact_totals_json(object, "changed", &impact->changed);
    json_add_count(object, "still_held", impact->still_held_count);
    cJSON_AddBoolToObject(object, "run_held", impact->held_after);
}

bool suggestions_append_json(const struct suggestion_output *output, cJSON *list,
                             struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < output->suggestions->list.count; i++) {
        const struct suggestion *suggestion = &output->suggestions->list.items[i];
        struct impact impact;
        ok = compute_impact(output, suggestion, &impact, error);
        add_suggestion_json(output, suggestion, &impact, json_append_object(list));
        impact_free(&impact);
    }
    return ok;
}
