#include "suggest/suggest.h"

#include <stdlib.h>

#include "state/groups.h"
#include "suggest/suggestion_request.h"

enum {
    SUBGROUPS_MAX = 3 /* maximum subgroups examined for a reason-level or column-level group */
};

static const struct {
    enum reason reason;
    bool reads_cells;
    void (*suggest)(struct suggestion_request *request);
} suggesters[] = {
    {REASON_UNMAPPED, true, suggest_unit},
    {REASON_UNMAPPED, true, suggest_pattern_mapping},
    {REASON_UNMAPPED, true, suggest_spelling},
    {REASON_UNMAPPED, true, suggest_missing_token},
    {REASON_CELL_ERROR, true, suggest_missing_token},
    {REASON_NOT_PLAIN, true, suggest_notation},
    {REASON_AMBIGUOUS_NUMBER, true, suggest_decimal_separator},
    {REASON_AMBIGUOUS_SIGN, true, suggest_negative_indicator},
    {REASON_TOO_PRECISE, true, suggest_precision},
    {REASON_WRONG_CURRENCY, true, suggest_currency},
    {REASON_NOT_A_NUMBER, true, suggest_currency},
    {REASON_NOT_A_NUMBER, true, suggest_unit_removal},
    {REASON_NOT_A_NUMBER, true, suggest_missing_token},
    {REASON_AMBIGUOUS_DATE, true, suggest_date_order},
    {REASON_INVALID_DATE, true, suggest_date_format},
    {REASON_INVALID_DATE, true, suggest_missing_token},
    {REASON_PLACEHOLDER_DATE, true, suggest_placeholder_handling},
    {REASON_INVALID_EMAIL, true, suggest_missing_token},
    {REASON_INVALID_PHONE, true, suggest_missing_token},
    {REASON_PATTERN, true, suggest_leading_zeros},
    {REASON_PATTERN, true, suggest_missing_token},
    {REASON_PATTERN, true, suggest_pattern_removal},
    {REASON_OUT_OF_RANGE, true, suggest_range_extension},
    {REASON_LOOKUP_MISSING, true, suggest_lookup_key},
    {REASON_LOOKUP_MISSING, true, suggest_missing_token},
    {REASON_LOOKUP_AMBIGUOUS, true, suggest_lookup_keep_rule},
    {REASON_BAD_ENCODING, false, suggest_encoding},
    {REASON_BAD_QUOTE, false, suggest_backslash_escape},
    {REASON_WRONG_WIDTH, false, suggest_backslash_escape},
    {REASON_WRONG_WIDTH, false, suggest_width_handling},
    {REASON_SUSPECT_FOOTER, false, suggest_footer_drop},
    {REASON_HIDDEN_ROW, false, suggest_hidden_row_handling},
    {REASON_DUPLICATE, false, suggest_duplicate_drop},
    {REASON_DUPLICATE_CONFLICT, false, suggest_keeper_rule},
    {REASON_POSSIBLE_DUPLICATE, false, suggest_duplicate_answers},
};

void suggestions_free(struct suggestions *suggestions)
{
    free(suggestions->list.items);
    arena_free(&suggestions->arena);
    *suggestions = (struct suggestions){};
}

struct suggestion_request request_create(struct suggestion_context *suggester,
                                         struct suggestions *suggestions, struct error *error)
{
    suggestions->list.count = 0;
    arena_reset(&suggestions->arena);
    return (struct suggestion_request){.suggester = suggester,
                                       .rules = suggester->run->rules,
                                       .out = suggestions,
                                       .field = NONE,
                                       .error = error};
}

bool request_finish(struct suggestion_request *request)
{
    buf_free(&request->evidence);
    if (request->failed)
        request->out->list.count = 0;
    return !request->failed;
}

static void add_subgroup_suggestions(struct suggestion_request *request, const struct group *group)
{
    request->group = group;
    request->column = nullptr;
    request->contexts = nullptr;
    for (size_t i = 0; i < request->rules->columns.count && !request->column; i++) {
        request->field = i;
        if (strcmp(request->rules->columns.items[i].name, group->column) == 0)
            request->column = &request->rules->columns.items[i];
    }
    request->value_count = !request->column                         ? 0
                           : group->value_count < SAMPLE_VALUES_MAX ? group->value_count
                                                                    : SAMPLE_VALUES_MAX;
    for (size_t i = 0; i < request->value_count; i++)
        request->values[i] = request_get_value(
            request, groups_get_sample_index(i, request->value_count, group->value_count));
    suggest_group_repair(request);
    for (size_t i = 0; i < COUNT_OF(suggesters) && !request->failed; i++) {
        if (suggesters[i].reason == group->reason &&
            (request->column || !suggesters[i].reads_cells))
            suggesters[i].suggest(request);
        request->evidence.len = 0;
    }
    request->group = nullptr;
}

void request_add_group_suggestions(struct suggestion_request *request,
                                   const struct group_list *parts)
{
    for (size_t i = 0; i < parts->count && i < SUBGROUPS_MAX && !request->failed; i++) {
        struct group part;
        request->failed =
            !index_read_group(request->suggester->run->index, group_list_get_id(parts, i),
                              &request->out->arena, &part, request->error);
        if (!request->failed)
            add_subgroup_suggestions(request, &part);
    }
}

bool suggest_group_decisions(struct suggestion_context *suggester, const struct group *group,
                             struct suggestions *suggestions, struct error *error)
{
    struct suggestion_request request = request_create(suggester, suggestions, error);
    if (group->level <= LEVEL_PROBLEM) {
        add_subgroup_suggestions(&request, group);
    } else {
        struct group_list parts;
        request.failed = !groups_list_problem_groups(suggester->run->index, group, &parts, error);
        request_add_group_suggestions(&request, &parts);
        free(parts.ids);
    }
    return request_finish(&request);
}

/* Returns the matcher for `column`, or null if `column` is not declared in the rules. */
static struct fuzzy_matcher *find_column_matcher(struct suggestion_context *suggester,
                                                 const char *column)
{
    size_t field = rules_find_column(suggester->run->rules, column);
    if (field == NONE)
        return nullptr;
    struct error ignored; /* if sampling fails, the matcher has only the rules' spellings */
    request_sample_clean_rows(&(struct suggestion_request){
        .suggester = suggester, .rules = suggester->run->rules, .error = &ignored});
    return context_get_column_matcher(suggester, field);
}

static bool has_match(const struct spelling_match *matches, size_t count, struct str target)
{
    for (size_t i = 0; i < count; i++)
        if (str_equal(matches[i].target, target))
            return true;
    return false;
}

size_t suggest_mapping_targets(struct suggestion_context *suggester, const char *column,
                               struct str value, struct str prefix, struct spelling_match *matches,
                               size_t capacity)
{
    struct fuzzy_matcher *matcher = find_column_matcher(suggester, column);
    if (!matcher)
        return 0;
    if (prefix.len)
        return fuzzy_matcher_complete_prefix(matcher, prefix, matches, capacity);
    struct spelling_match *common = mem_calloc(capacity, sizeof *common);
    size_t similar_count = fuzzy_matcher_suggest_targets(matcher, value, matches, capacity);
    size_t common_count = fuzzy_matcher_complete_prefix(matcher, prefix, common, capacity);
    size_t count = similar_count;
    for (size_t i = 0; i < common_count && count < capacity; i++)
        if (!has_match(matches, similar_count, common[i].target))
            matches[count++] = common[i];
    free(common);
    return count;
}

bool suggest_is_new_target(struct suggestion_context *suggester, const char *column,
                           struct str target)
{
    const struct rules *rules = suggester->run->rules;
    size_t field = rules_find_column(rules, column);
    return field != NONE && rules->columns.items[field].spec.type == TYPE_CATEGORY && target.len &&
           !fuzzy_matcher_has_target(find_column_matcher(suggester, column), target);
}
