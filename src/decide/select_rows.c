/* select_rows.c - selects a decision's rows by line, group or reason. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/sort.h"
#include "decide/decide_internal.h"

static bool add_group_member_rows(struct run *run, const struct group *group,
                                  selected_row_list *rows, struct error *error)
{
    struct selected_row selected = {
        .reason = group->reason, .column = group->level == LEVEL_REASON ? nullptr : group->column};
    for (uint64_t index = 0; index < group->member_count; index++) {
        if (!index_read_member(run->index, group, index, &selected.location, error))
            return false;
        *LIST_ADD(*rows) = selected;
    }
    return true;
}

static bool add_matching_groups(struct run *run, const struct group_query *query,
                                struct arena *arena, selected_row_list *rows, struct error *error)
{
    struct group_list list = {};
    bool ok = index_list_groups(run->index, query, &list, error);
    for (size_t i = 0; ok && i < list.count; i++) {
        struct group group;
        ok = index_read_group(run->index, group_list_get_id(&list, i), arena, &group, error) &&
             add_group_member_rows(run, &group, rows, error);
    }
    free(list.ids);
    return ok;
}

static bool add_group_rows(struct run *run, const struct member_range *range, struct arena *arena,
                           selected_row_list *rows, struct error *error)
{
    struct group group;
    if (!index_read_group(run->index, range->group_id, arena, &group, error))
        return false;
    group.member_count = range->member_count;
    if (group.level != LEVEL_COLUMN)
        return add_group_member_rows(run, &group, rows, error);
    return add_matching_groups(
        run, &(struct group_query){.level = LEVEL_PROBLEM, .fate = group.fate, .parent = &group},
        arena, rows, error);
}

static bool add_selected_groups(struct run *run, const struct row_selector *selector,
                                struct arena *arena, selected_row_list *rows, struct error *error)
{
    member_range_list ranges = {};
    bool ok = index_list_member_ranges(run->index, selector->groups, selector->group_count, &ranges,
                                       error);
    for (size_t i = 0; ok && i < ranges.count; i++)
        ok = add_group_rows(run, &ranges.items[i], arena, rows, error);
    free(ranges.items);
    return ok;
}

static bool add_rows_with_reason(struct run *run, const struct row_selector *selector,
                                 struct arena *arena, selected_row_list *rows, struct error *error)
{
    struct group_query query = {.level = selector->value ? LEVEL_VALUE : LEVEL_PROBLEM,
                                .fate = FATE_COUNT,
                                .reason = selector->reason,
                                .column = selector->column,
                                .value = selector->value};
    size_t initial_count = rows->count;
    if (!add_matching_groups(run, &query, arena, rows, error))
        return false;
    /* A check name must match exactly; for a column name, the query is retried with the canonical
     * name. */
    size_t column = selector->column ? rules_find_column(run->rules, selector->column) : NONE;
    if (rows->count == initial_count && column != NONE) {
        query.column = run->rules->columns.items[column].name;
        if (!add_matching_groups(run, &query, arena, rows, error))
            return false;
    }
    return rows->count > initial_count ||
           error_set(error, STATUS_USAGE,
                     "No row of run %" PRId64 " has the reason %s%s%s%s%s%s. rowcall groups lists"
                     " what there is.",
                     run->record->number, reason_get_info(selector->reason)->code,
                     selector->column ? " in " : "", selector->column ? selector->column : "",
                     selector->value ? " with the value \"" : "",
                     selector->value ? selector->value : "", selector->value ? "\"" : "");
}

static uint64_t get_location_sort_key(const void *context, uint32_t index)
{
    return row_location_get_sort_key(((const struct selected_row *)context)[index].location);
}

static void sort_selected_rows(selected_row_list *rows)
{
    uint32_t *order = sort_new_index_array(rows->count);
    sort_by_key(order, rows->count, get_location_sort_key, rows->items);
    struct selected_row *sorted = mem_calloc(rows->count, sizeof *sorted);
    for (size_t i = 0; i < rows->count; i++)
        sorted[i] = rows->items[order[i]];
    free(order);
    free(rows->items);
    rows->items = sorted;
    rows->capacity = rows->count;
}

bool decide_select_rows(struct run *run, const struct row_selector *selector, struct arena *arena,
                        selected_row_list *rows, struct error *error)
{
    for (size_t i = 0; i < selector->location_count; i++)
        *LIST_ADD(*rows) = (struct selected_row){.location = selector->locations[i]};
    if (selector->group_count && !add_selected_groups(run, selector, arena, rows, error))
        return false;
    if (selector->reason != REASON_NONE && !add_rows_with_reason(run, selector, arena, rows, error))
        return false;
    if (!rows->count)
        return error_set(error, STATUS_USAGE,
                         "No rows are named. Give their lines, or choose them with --reason.");
    sort_selected_rows(rows);
    return true;
}
