#include "balance/overlaps.h"

#include <inttypes.h>
#include <stdlib.h>

#include "dedupe/published_rows.h"

struct booking {
    const struct balance_entry *first_copy; /* first copy in the job's inputs, or null */
    const struct balance_entry *keeper;     /* null if the dedupe rule rejected every copy */
    const struct earlier_delivery *keeper_delivery;
};

static void select_job_keepers(struct balance_segment *segment, struct booking *bookings,
                               bool overrides_dedupe)
{
    for (size_t i = 0; i < segment->shared_rows.count; i++) {
        const struct balance_entry *entry = &segment->shared_rows.items[i].entry;
        struct booking *booking = &bookings[segment->shared_rows.items[i].booking];
        if (booking->first_copy)
            segment->repeated_amount += entry->amount;
        else
            booking->first_copy = entry;
        if ((!entry->is_duplicate || overrides_dedupe) &&
            (!booking->keeper ||
             row_location_is_before(entry->location, booking->keeper->location)))
            booking->keeper = entry;
    }
}

/* Sets `keeper` in `bookings` for each shared row of `segment` that `segment->delivery` published.
 * A row that a reviewer dropped from an older delivery also becomes `keeper`, unless the copy in
 * `job` is already published. */
static bool select_published_keepers(const struct job *job, const struct balance_segment *segment,
                                     struct booking *bookings, struct error *error)
{
    for (size_t i = 0; i < segment->shared_rows.count; i++) {
        const struct balance_entry *entry = &segment->shared_rows.items[i].entry;
        struct booking *booking = &bookings[segment->shared_rows.items[i].booking];
        bool is_published = false;
        if (!booking->first_copy || booking->keeper_delivery ||
            (entry->is_dropped_by_reviewer && segment->delivery->is_newer))
            continue;
        if (entry->is_dropped_by_reviewer
                ? !published_rows_find_location_in_superseded_run(
                      job, booking->first_copy->location, &is_published, error)
                : !published_rows_find_location(segment->delivery, entry->location, &is_published,
                                                error))
            return false;
        if (is_published != entry->is_dropped_by_reviewer) {
            booking->keeper = entry;
            booking->keeper_delivery = segment->delivery;
        }
    }
    return true;
}

static void append_overlaps(const struct balance_segment *segment, const struct booking *bookings,
                            overlap_list *overlaps, struct arena *arena)
{
    for (size_t i = 0; i < segment->shared_rows.count; i++) {
        const struct balance_entry *entry = &segment->shared_rows.items[i].entry;
        const struct booking *booking = &bookings[segment->shared_rows.items[i].booking];
        const struct earlier_delivery *delivery = booking->keeper_delivery;
        if (booking->keeper == entry && entry->is_duplicate)
            *LIST_ADD(*overlaps) = (struct duplicate){.location = entry->location};
        if (!booking->keeper || booking->keeper == entry || entry->is_dropped_by_reviewer)
            continue;
        struct row_location kept = booking->keeper->location;
        struct duplicate *overlap = LIST_ADD(*overlaps);
        *overlap = (struct duplicate){.location = entry->location, .reason = REASON_OVERLAP};
        if (delivery)
            overlap->other_description = arena_format_text(
                arena, "%s line %" PRIu32 " of delivery %" PRId64 "%s",
                delivery->job->inputs[kept.file].name, kept.line, delivery->delivery,
                booking->keeper->is_dropped_by_reviewer ? ", which a reviewer dropped" : "");
        else
            overlap->other = kept;
    }
}

bool overlaps_find(const struct job *job, struct segment_span segments, size_t booking_count,
                   bool is_whole_chain, overlap_list *overlaps, struct arena *arena,
                   struct error *error)
{
    struct booking *bookings = mem_calloc(booking_count + 1, sizeof *bookings);
    bool ok = true;
    bool overrides_dedupe = is_whole_chain && job->rules->dedupe.scope == DEDUPE_BETWEEN_FILES;
    for (size_t i = 0; i < segments.count; i++)
        overrides_dedupe &= segments.items[i]->link != LINK_BROKEN;
    for (size_t i = 0; i < segments.count; i++)
        if (!segments.items[i]->delivery)
            select_job_keepers(segments.items[i], bookings, overrides_dedupe);
    for (size_t i = 0; ok && i < segments.count; i++)
        if (segments.items[i]->delivery)
            ok = select_published_keepers(job, segments.items[i], bookings, error);
    for (size_t i = 0; ok && i < segments.count; i++)
        if (!segments.items[i]->delivery)
            append_overlaps(segments.items[i], bookings, overlaps, arena);
    free(bookings);
    return ok;
}

/* Orders the duplicates `left` and `right` by location. At equal locations, an item from the dedupe
 * rule sorts last. */
static int compare_duplicates(const void *left, const void *right)
{
    const struct duplicate *a = left;
    const struct duplicate *b = right;
    if (row_location_equal(a->location, b->location))
        return reason_is_duplicate(a->reason) - reason_is_duplicate(b->reason);
    return row_location_is_before(a->location, b->location) ? -1 : 1;
}

void overlaps_merge_into_duplicates(overlap_list *overlaps, struct duplicates *duplicates)
{
    if (!overlaps->count)
        return;
    for (size_t i = 0; i < duplicates->count; i++)
        *LIST_ADD(*overlaps) = duplicates->items[i];
    qsort(overlaps->items, overlaps->count, sizeof *overlaps->items, compare_duplicates);
    free(duplicates->items);
    duplicates->items = overlaps->items;
    duplicates->count = 0;
    struct row_location previous = {};
    for (size_t i = 0; i < overlaps->count; i++) {
        struct duplicate item = overlaps->items[i];
        if (item.reason && !row_location_equal(item.location, previous))
            duplicates->items[duplicates->count++] = item;
        previous = item.location;
    }
    *overlaps = (overlap_list){};
}
