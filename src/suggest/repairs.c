/* repairs.c - suggestions for rows with a lost or extra delimiter or quote. */
#include "suggest/suggestion_request.h"

static struct row_repairs find_repairs(struct suggestion_request *request,
                                       struct row_location location)
{
    struct row_repairs repairs = {};
    request->failed =
        request->failed || !run_find_repairs(request->suggester->run, location,
                                             &request->out->arena, &repairs, request->error);
    return request->failed ? (struct row_repairs){} : repairs;
}

static void add_repair_suggestion(struct suggestion_request *request, const char *title,
                                  bool is_guess, const struct row_repair *example,
                                  struct decision decision)
{
    request_add_suggestion(request, title, is_guess, &decision, 1)->diff = example->diff;
}

static struct row_selector select_locations(struct suggestion_request *request,
                                            const struct row_location *locations, size_t count)
{
    struct row_location *copies = arena_calloc(&request->out->arena, count, sizeof *copies);
    memcpy(copies, locations, count * sizeof *copies);
    return (struct row_selector){.locations = copies, .location_count = count};
}

static const char *describe_location(struct suggestion_request *request,
                                     struct row_location location)
{
    struct buf text = {};
    run_describe_location(&text, request->suggester->run, location);
    return arena_consume_buf(&request->out->arena, &text);
}

/* Suggests the unambiguous repair of one row, or each of its possible repairs as a guess. */
static void add_row_suggestions(struct suggestion_request *request,
                                const struct row_repairs *repairs)
{
    for (size_t i = 0; i < repairs->count; i++) {
        const struct row_repair *repair = &repairs->items[i];
        struct decision decision = {.kind = DECISION_REPAIR,
                                    .rows = select_locations(request, &repair->location, 1)};
        if (!repairs->is_unambiguous) {
            decision.kind = DECISION_FIX;
            decision.column = WHOLE_ROW;
            decision.value = repair->line;
            buf_add_cstr(&request->evidence, repairs->count > 1
                                                 ? "This line can be read in more than one way."
                                                 : "This repair is a guess: the repaired cells are "
                                                   "unusual, or another edit also fits.");
        }
        add_repair_suggestion(request,
                              request_format(request, "Repair %s: %s",
                                             describe_location(request, repair->location),
                                             repair->description),
                              !repairs->is_unambiguous, repair, decision);
    }
}

bool suggest_row_repairs(struct suggestion_context *suggester, struct row_location location,
                         struct suggestions *suggestions, struct error *error)
{
    struct suggestion_request request = request_create(suggester, suggestions, error);
    struct row_repairs repairs = find_repairs(&request, location);
    add_row_suggestions(&request, &repairs);
    return request_finish(&request);
}

void suggest_group_repair(struct suggestion_request *request)
{
    const struct group *group = request->group;
    if (group->fate != FATE_QUARANTINED || reason_is_duplicate(group->reason))
        return;
    struct row_location locations[SAMPLE_ROWS_MAX];
    size_t count = 0;
    struct row_repair example = {};
    struct row_repairs repairs = {};
    const struct row *row;
    for (size_t i = 0;
         i < request_get_row_count(request) && (row = request_read_sample_row(request, i)); i++) {
        if (!repair_is_possible(request->suggester->run->rows, row))
            continue;
        repairs = find_repairs(request, row->location);
        if (repairs.is_unambiguous && !count)
            example = repairs.items[0];
        if (repairs.is_unambiguous)
            locations[count++] = repairs.items[0].location;
    }
    if (group->member_count == 1)
        add_row_suggestions(request, &repairs);
    if (group->member_count == 1 || !count)
        return;
    struct decision decision = {.kind = DECISION_REPAIR,
                                .rows = select_locations(request, locations, count)};
    const char *title =
        request_format(request, "Repair the %zu of these %zu rows that %s one repair", count,
                       (size_t)group->member_count, count == 1 ? "has" : "have");
    if (count == group->member_count)
        title = request_format(request, "Repair these %zu rows", count);
    if (group->member_count > SAMPLE_ROWS_MAX) {
        title = "Repair each row that has exactly one repair";
        decision.rows = (struct row_selector){
            .reason = group->reason,
            .column = *group->column ? arena_strdup(&request->out->arena, group->column) : nullptr};
    }
    buf_printf(&request->evidence, "For example, %s: %s.",
               describe_location(request, example.location), example.description);
    add_repair_suggestion(request, title, false, &example, decision);
}
