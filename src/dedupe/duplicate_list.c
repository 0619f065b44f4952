#include "dedupe/duplicate_list.h"

#include <stdlib.h>

#include "base/binary_search.h"
#include "base/sort.h"
#include "dedupe/reread.h"
#include "dedupe/row_description.h"

static uint64_t get_location_sort_key(const void *context, uint32_t index)
{
    return row_location_get_sort_key(((const struct duplicate_result *)context)[index].location);
}

static uint64_t get_other_location_sort_key(const void *context, uint32_t index)
{
    return row_location_get_sort_key(((const struct duplicate_result *)context)[index].other);
}

/* Recompares each REASON_DUPLICATE_CONFLICT in `results` with the published row, cleaned again
 * under the current rules. If a clean.csv lacks a column, for example after a rename,
 * REASON_ALREADY_DELIVERED results are also recompared. `count` is the length of `results`. */
static bool recheck_conflicts(const struct published_rows *published,
                              struct duplicate_result *results, size_t count, struct error *error)
{
    const struct job *job = published->plan->job;
    bool lacks_column = published->shared_outputs.count < published->plan->schema.output_count;
    LIST(uint32_t) conflicts = {};
    for (uint32_t i = 0; i < count; i++)
        if ((results[i].reason == REASON_DUPLICATE_CONFLICT ||
             (results[i].reason == REASON_ALREADY_DELIVERED && lacks_column)) &&
            results[i].other_state == CANDIDATE_PUBLISHED)
            *LIST_ADD(conflicts) = i;
    if (conflicts.count)
        sort_by_key(conflicts.items, conflicts.count, get_other_location_sort_key, results);
    struct rereader *rereader = nullptr;
    const struct row *row = nullptr;
    struct row_location previous = {}; /* file 0 is an input, so never equal to `other` */
    bool ok = true;
    for (size_t i = 0; ok && i < conflicts.count; i++) {
        struct duplicate_result *result = &results[conflicts.items[i]];
        const struct earlier_delivery *earlier = job_get_earlier_delivery(job, result->other.file);
        if (result->other.file != previous.file) {
            rereader_close(rereader);
            row = nullptr;
            ok = rereader_open_with_current_rules(job, earlier, earlier->job, &rereader, error);
        }
        struct row_location location;
        if (rereader && !row_location_equal(result->other, previous))
            ok = earlier->locate(earlier->context, result->other.line, &location, error) &&
                 rereader_read_row(rereader, location, &row, error);
        previous = result->other;
        if (!ok || !row || !row->has_key)
            continue;
        uint64_t hash =
            published_rows_hash_reread_row(published, rereader_get_schema(rereader), row);
        result->reason = hash == result->row_hash || hash == result->shared_hash
                             ? REASON_ALREADY_DELIVERED
                             : REASON_DUPLICATE_CONFLICT;
    }
    rereader_close(rereader);
    free(conflicts.items);
    return ok;
}

/* Appends the location of `result->other` to `description`, unless `result->other` is a kept row of
 * `job`. */
static bool describe_other_row(const struct job *job, const struct duplicate_result *result,
                               struct buf *description, struct error *error)
{
    if (result->other_state == CANDIDATE_DROPPED) {
        row_location_describe(description, job, result->location, result->other);
        buf_add_cstr(description, ", which a reviewer dropped");
    } else if (candidate_is_from_other_delivery(result->other_state)) {
        const struct earlier_delivery *earlier = job_get_earlier_delivery(job, result->other.file);
        bool is_published = result->other_state == CANDIDATE_PUBLISHED;
        struct row_location location;
        if (!is_published)
            location = earlier->drops[result->other.line].location;
        else if (!earlier->locate(earlier->context, result->other.line, &location, error))
            return false;
        struct str name = str_from_cstr(earlier->job->inputs[location.file].name);
        dedupe_describe_row(description,
                            (struct described_row){name, location.line, earlier->delivery});
        buf_add_cstr(description, is_published ? ", published by another delivery"
                                               : ", which a reviewer dropped");
    }
    return true;
}

bool duplicates_add_results(struct duplicates *duplicates, const struct published_rows *published,
                            struct duplicate_resolver *resolvers, size_t count, struct error *error)
{
    struct duplicate_resolver *merged = &resolvers[0];
    for (size_t i = 1; i < count; i++)
        for (size_t index = 0; index < resolvers[i].results.count; index++)
            *LIST_ADD(merged->results) = resolvers[i].results.items[index];
    duplicates->count = merged->results.count;
    duplicates->items = mem_calloc(duplicates->count, sizeof *duplicates->items);
    uint32_t *order = sort_new_index_array(duplicates->count);
    sort_by_key(order, duplicates->count, get_location_sort_key, merged->results.items);
    struct buf description = {};
    bool ok = recheck_conflicts(published, merged->results.items, merged->results.count, error);
    for (size_t i = 0; ok && i < duplicates->count; i++) {
        const struct duplicate_result *result = &merged->results.items[order[i]];
        description.len = 0;
        ok = describe_other_row(published->plan->job, result, &description, error);
        duplicates->items[i] = (struct duplicate){
            result->location,
            candidate_is_from_other_delivery(result->other_state) ? (struct row_location){}
                                                                  : result->other,
            description.len ? arena_copy_str(&duplicates->arena, buf_get_str(&description)).ptr
                            : nullptr,
            result->reason, .is_decided = false};
    }
    free(order);
    buf_free(&description);
    return ok;
}

static int compare_duplicate_locations(const void *left, const void *right)
{
    uint64_t a = row_location_get_sort_key(((const struct duplicate *)left)->location);
    uint64_t b = row_location_get_sort_key(((const struct duplicate *)right)->location);
    return (a > b) - (a < b);
}

void duplicates_add_decided_rows(struct duplicates *duplicates, const struct job *job,
                                 const struct applied_answers *answers)
{
    if (!answers->resolver.results.count && !answers->replaced_rows.count)
        return;
    LIST(struct duplicate) all = {duplicates->items, duplicates->count, duplicates->count};
    LIST_EACH(result, answers->resolver.results) {
        struct buf description = {};
        row_location_describe(&description, job, result->location, result->other);
        buf_add_cstr(&description, ", by a reviewer's decision");
        *LIST_ADD(all) = (struct duplicate){result->location, result->other,
                                            arena_consume_buf(&duplicates->arena, &description),
                                            REASON_DUPLICATE, .is_decided = true};
    }
    LIST_EACH(decision, answers->replaced_rows)
        *LIST_ADD(all) = (struct duplicate){
            .location = (*decision)->location,
            .other_description = arena_format_text(
                &duplicates->arena, "%s, by a reviewer's decision", (*decision)->value),
            .reason = REASON_DUPLICATE,
            .is_decided = true};
    qsort(all.items, all.count, sizeof *all.items, compare_duplicate_locations);
    duplicates->items = all.items;
    duplicates->count = all.count;
}

void duplicates_free(struct duplicates *duplicates)
{
    free(duplicates->items);
    arena_free(&duplicates->arena);
    *duplicates = (struct duplicates){};
}

const struct duplicate *duplicates_find_lower_bound(const struct duplicates *duplicates,
                                                    struct row_location location)
{
    size_t index;
    FIND_LOWER_BOUND(index, duplicates->count,
                     row_location_is_before(duplicates->items[index].location, location));
    return index ? duplicates->items + index : duplicates->items;
}
