#include "balance/concatenation.h"

static int compare_days(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

/* Returns true if `entry` has the amount and balance of `concatenation->first_row`, and cannot
 * follow `last_row` in the day's row order. An entry with the balance of `last_row` is a duplicate
 * row, not the start of a statement. */
static bool is_day_restart(const struct concatenation *concatenation,
                           const struct balance_entry *entry)
{
    return entry->balance == concatenation->first_row.balance &&
           entry->amount == concatenation->first_row.amount && !concatenation->has_unordered_day &&
           entry->balance != concatenation->last_row.balance &&
           !(concatenation->day_orders &
             balance_entry_get_adjacent_orders(&concatenation->last_row, entry));
}

static bool is_part_start(const struct concatenation *concatenation,
                          const struct balance_entry *entry)
{
    if (!concatenation->has_rows)
        return false;
    if (concatenation->follows_header)
        return true;
    if (!entry->has_amount)
        return concatenation->follows_balance_row ||
               (entry->side == BALANCE_OPENING && concatenation->date_direction > 0);
    if (entry->day == concatenation->last_row.day)
        return concatenation->date_direction && is_day_restart(concatenation, entry);
    return compare_days(entry->day, concatenation->last_row.day) == -concatenation->date_direction;
}

static void finish_part(struct concatenation *concatenation, struct segment_checker *checker,
                        uint32_t end_line)
{
    struct statement_part *part = LIST_ADD(concatenation->parts);
    *part = (struct statement_part){end_line, segment_checker_finish(checker)};
    concatenation->checker = nullptr;
    concatenation->is_rejected = part->summary.break_count || !part->summary.has_balance ||
                                 !part->summary.row_count ||
                                 concatenation->parts.count > BALANCE_PARTS_MAX;
}

static void record_row(struct concatenation *concatenation, const struct balance_entry *entry)
{
    if (concatenation->has_rows && entry->day == concatenation->last_row.day) {
        concatenation->day_orders &=
            balance_entry_get_adjacent_orders(&concatenation->last_row, entry);
    } else {
        if (concatenation->has_rows)
            concatenation->date_direction = compare_days(entry->day, concatenation->last_row.day);
        concatenation->day_orders = ORDER_OLDEST_FIRST | ORDER_NEWEST_FIRST;
        concatenation->first_row = *entry;
    }
    concatenation->has_rows = true;
    concatenation->has_unordered_day |= !concatenation->day_orders || !entry->has_balance;
    concatenation->last_row = *entry;
}

void concatenation_add_entry(struct concatenation *concatenation,
                             const struct segment_checker *unsplit,
                             const struct balance_entry *entry)
{
    if (concatenation->is_rejected)
        return;
    if (!entry->is_unreadable) {
        if (is_part_start(concatenation, entry)) {
            finish_part(concatenation,
                        concatenation->checker ? concatenation->checker
                                               : segment_checker_clone(unsplit),
                        entry->location.line);
            if (!concatenation->is_rejected)
                concatenation->checker = segment_checker_new(segment_checker_is_ordered(unsplit));
            concatenation->has_rows = false;
            concatenation->date_direction = 0;
        }
        concatenation->follows_header = false;
        concatenation->follows_balance_row = !entry->has_amount;
        if (entry->has_amount)
            record_row(concatenation, entry);
    }
    if (concatenation->checker)
        segment_checker_add_entry(concatenation->checker, entry);
}

size_t concatenation_continue_day(struct concatenation *concatenation,
                                  const struct balance_entry *entries, size_t count)
{
    size_t length = 0;
    unsigned orders = concatenation->day_orders;
    for (; length < count && orders & entries[length].adjacent_orders; length++)
        orders &= entries[length].adjacent_orders;
    concatenation->day_orders = orders;
    if (length)
        concatenation->last_row = entries[length - 1];
    if (concatenation->checker)
        segment_checker_continue_day(concatenation->checker, entries, length);
    return length;
}

bool concatenation_finish(struct concatenation *concatenation,
                          const struct segment_summary *unsplit, const int128 *opening,
                          const int128 *closing)
{
    if (concatenation->checker)
        finish_part(concatenation, concatenation->checker, 0);
    bool has_opening = !opening;
    bool has_closing = !closing;
    LIST_EACH(part, concatenation->parts) {
        has_opening |= opening && part->summary.opening == *opening;
        has_closing |= closing && part->summary.closing == *closing;
    }
    if (concatenation->parts.count && !concatenation->is_rejected && has_opening && has_closing &&
        (unsplit->break_count || unsplit->is_incomplete))
        return true;
    LIST_EACH(part, concatenation->parts)
        segment_summary_free(&part->summary);
    return false;
}
