/* holds.c - suggestions for the holds and open questions of a run. */
#include <inttypes.h>
#include <stdlib.h>

#include "engine/checks/holds.h"
#include "suggest/suggestion_request.h"

static void suggest_limit_hold_decisions(struct suggestion_request *request,
                                         const struct hold *hold)
{
    struct group_query query = {.level = LEVEL_PROBLEM,
                                .fate = FATE_COUNT,
                                .column = *hold->column ? hold->column : nullptr,
                                .order = GROUPS_BY_ROWS};
    struct group_list list = {};
    request->failed =
        !index_list_groups(request->suggester->run->index, &query, &list, request->error);
    request_add_group_suggestions(request, &list);
    free(list.ids);
}

static void suggest_convention_settings(struct suggestion_request *request, const struct hold *hold)
{
    size_t field = rules_find_column(request->rules, hold->column);
    if (field == NONE)
        return;
    request->column = &request->rules->columns.items[field];
    const struct value_spec *spec = &request->column->spec;
    bool is_date = type_is_date(spec->type);
    bool uses_first_setting = is_date ? spec->order == ORDER_DMY : spec->decimal == '.';
    static const char *const settings[2][2] = {{".", ","}, {"dmy", "mdy"}};
    static const char *const labels[2][2] = {{"a decimal point", "a decimal comma"},
                                             {"the day first", "the month first"}};
    buf_add_cstr(&request->evidence,
                 "Right if the export has changed its convention for good. Values "
                 "with two readings would take the other one.");
    request_add_single_suggestion(request,
                                  request_format(request, "Read %s with %s", hold->column,
                                                 labels[is_date][uses_first_setting]),
                                  true,
                                  request_make_set_decision(request, is_date ? "order" : "decimal",
                                                            settings[is_date][uses_first_setting]));
    buf_add_cstr(&request->evidence,
                 "Right if the column always mixes them. Values with two readings "
                 "stay as declared, and no later change would hold a run.");
    request_add_single_suggestion(request,
                                  request_format(request, "Let %s mix conventions", hold->column),
                                  true, request_make_set_decision(request, "mixed", "true"));
}

/* Suggests dropping the line at `hold->location`. The title is "Drop line N, which is " followed by
 * `clause`. */
static void suggest_line_drop(struct suggestion_request *request, const struct hold *hold,
                              const char *clause, const char *evidence)
{
    struct row_location *location = arena_calloc(&request->out->arena, 1, sizeof *location);
    *location = hold->location;
    buf_add_cstr(&request->evidence, evidence);
    request_add_single_suggestion(
        request,
        request_format(request, "Drop line %" PRIu32 ", which is %s", location->line, clause), true,
        (struct decision){.kind = DECISION_DROP,
                          .rows = {.locations = location, .location_count = 1}});
}

static void suggest_skip_table_setting(struct suggestion_request *request, const struct hold *hold)
{
    static const char key_prefix[] = "header:" HOLD_KEY_OTHER_TABLE;
    if (!str_starts_with(str_from_cstr(hold->key), str_from_cstr(key_prefix)))
        return;
    struct str header = str_from_cstr(hold->key + strlen(key_prefix));
    cJSON *headers = cJSON_CreateArray();
    json_append_text(headers, header);
    buf_add_cstr(&request->evidence, "Right if that table is a summary or other data. Its rows are "
                                     "dropped, in later deliveries too.");
    request_add_single_suggestion(
        request,
        request_format(request, "Skip the table \"%s\"", request_truncate_text(request, header)),
        true,
        (struct decision){
            .kind = DECISION_SET,
            .key = "input.skip_tables",
            .value = request_format(request, "+%s", json_print(&request->out->arena, headers))});
    cJSON_Delete(headers);
}

bool suggest_hold_decisions(struct suggestion_context *suggester, const struct hold *hold,
                            struct suggestions *suggestions, struct error *error)
{
    struct suggestion_request request = request_create(suggester, suggestions, error);
    if (hold->kind == HOLD_LIMIT)
        suggest_limit_hold_decisions(&request, hold);
    else if (hold->kind == HOLD_CONVENTION)
        suggest_convention_settings(&request, hold);
    else if (hold->kind == HOLD_HEADER)
        suggest_skip_table_setting(&request, hold);
    else if (hold->kind == HOLD_TOTAL && hold->location.line)
        suggest_line_drop(&request, hold, "a total", "Right if it only adds up the rows above it.");
    else if (hold->kind == HOLD_BALANCE && *hold->column)
        suggest_line_drop(&request, hold, "not in the balance",
                          "Right if the row is doubled, or the bank did not book it.");
    else if (hold->kind == HOLD_UNREAD_TABLE && hold->location.line)
        suggest_ignoring_preamble(&request);
    else if (hold->kind == HOLD_UNREAD_TABLE)
        suggest_unread_sheet_settings(&request, hold);
    buf_add_cstr(&request.evidence,
                 "The clean rows are published as they are, despite this. Your note "
                 "goes into the log.");
    request_add_single_suggestion(&request, "Publish anyway", true,
                                  (struct decision){.kind = DECISION_PUBLISH});
    if (suggester->run->delivery->current->held) {
        buf_add_cstr(&request.evidence,
                     "Nothing of this delivery is published, and it no longer counts "
                     "as open. Right if it is sent again, or was sent twice.");
        request_add_single_suggestion(&request, "Set the delivery aside", true,
                                      (struct decision){.kind = DECISION_DISMISS});
    }
    return request_finish(&request);
}

bool suggest_question_answers(struct suggestion_context *suggester,
                              const struct rules_question *question,
                              struct suggestions *suggestions, struct error *error)
{
    struct suggestion_request request = request_create(suggester, suggestions, error);
    for (size_t i = 0; i < question->answers.count; i++) {
        const char *answer = question->answers.items[i];
        const char *title = i < question->meanings.count ? question->meanings.items[i] : answer;
        buf_add_cstr(&request.evidence, question->text);
        request_add_single_suggestion(
            &request, title, true,
            (struct decision){.kind = DECISION_SET, .key = question->key, .value = answer});
    }
    return request_finish(&request);
}
