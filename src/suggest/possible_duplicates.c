/* possible_duplicates.c - suggests same and distinct decisions for matches of a "similar" rule. */
#include "suggest/suggestion_request.h"

enum {
    ANSWERED_ROWS_MAX = 200 /* maximum group members in one suggestion */
};

/* Covers only the first value of `request->group`, because each value needs its own decision. */
void suggest_duplicate_answers(struct suggestion_request *request)
{
    struct index *index = request->suggester->run->index;
    struct arena *arena = &request->out->arena;
    struct group group;
    request->failed =
        !index_read_group(index, request->group->first_value, arena, &group, request->error);
    const struct row *row = request->failed ? nullptr : request_read_row(request, group.first_row);
    if (!row)
        return;
    const struct row_problem *problem = &row->problems[row->problem_count - 1];
    size_t count = 1 + min_size(group.member_count, ANSWERED_ROWS_MAX);
    struct row_location *locations = arena_calloc(arena, count, sizeof *locations);
    locations[0] = problem->other;
    for (size_t i = 1; i < count && !request->failed; i++)
        request->failed = !index_read_member(index, &group, i - 1, &locations[i], request->error);
    for (int is_distinct = 0; is_distinct < 2; is_distinct++) {
        const struct decision decision = {
            .kind = is_distinct ? DECISION_DISTINCT : DECISION_SAME,
            .rows = {.locations = locations, .location_count = count}};
        buf_printf(&request->evidence, "Line %u may repeat %s.", row->location.line,
                   problem->other_description);
        request_add_suggestion(request,
                               request_format(request, "%s %.*s: keep %s",
                                              is_distinct ? "Distinct from" : "The same as",
                                              STR_ARG(group.value), is_distinct ? "all" : "one"),
                               true, &decision, 1);
    }
}
