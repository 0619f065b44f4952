#include "balance/results.h"

#include <inttypes.h>

#include "engine/checks/holds.h"

struct chain_report {
    struct pass_stats *stats;
    const struct job *job;
    struct balance_stats *balance;
    int scale;
};

static void append_amount(struct buf *message, const struct chain_report *report, int128 units)
{
    decimal_print_money(message, STR(""), balance_units_to_decimal(units, report->scale));
}

static void append_difference(struct buf *message, const struct chain_report *report,
                              int128 difference)
{
    buf_add_cstr(message, ", a difference of ");
    decimal_print_money(message, str_from_cstr(report->balance->currency),
                        balance_units_to_decimal(difference, report->scale));
    if (*report->balance->account)
        buf_printf(message, " in account %s", report->balance->account);
    buf_add_char(message, '.');
}

static size_t count_balance_holds(const struct pass_stats *stats)
{
    size_t count = 0;
    for (size_t i = 0; i < stats->holds.count; i++)
        count += stats->holds.items[i].kind == HOLD_BALANCE;
    return count;
}

static void add_hold(const struct chain_report *report, struct hold hold, struct buf *message)
{
    hold.kind = HOLD_BALANCE;
    if (count_balance_holds(report->stats) < BALANCE_BREAKS_LISTED)
        holds_add(report->stats, hold, message);
    buf_free(message);
}

static void append_probable_cause(struct buf *message, const struct balance_entry *suspect,
                                  int128 difference)
{
    bool is_wrong_sign = suspect->amount * 2 == -difference;
    buf_printf(message, " That is %sthe amount of line %" PRIu32 "%s",
               is_wrong_sign ? "twice " : "", suspect->location.line,
               suspect->is_quarantined ? ", which is quarantined" : "");
    buf_add_cstr(message, is_wrong_sign                    ? ": its sign may be wrong."
                          : suspect->amount == -difference ? ": it may be doubled, or not booked."
                                                           : ": a row like it may be missing.");
}

static void add_break_hold(const struct chain_report *report, const struct balance_break *found)
{
    struct buf message = {};
    buf_printf(&message, "%s line %" PRIu32 ": the balance is ",
               report->job->inputs[found->location.file].name, found->location.line);
    append_amount(&message, report, found->stated);
    if (found->previous.line)
        buf_printf(&message, ", but line %" PRIu32 " and the amounts since give ",
                   found->previous.line);
    else
        buf_add_cstr(&message, ", but the other rows give ");
    append_amount(&message, report, found->expected);
    append_difference(&message, report, found->stated - found->expected);
    if (found->suspect.location.line)
        append_probable_cause(&message, &found->suspect, found->stated - found->expected);
    const struct rules *rules = report->job->rules;
    bool is_surplus_row = row_location_equal(found->suspect.location, found->location) &&
                          found->suspect.amount == found->expected - found->stated;
    add_hold(report,
             (struct hold){
                 .location = found->location,
                 .column = is_surplus_row ? rules->outputs.items[rules->balance.amount].name : "",
                 .advice =
                     "If a row is missing, download the statement again. If a row is doubled or "
                     "wrong, drop or fix it."},
             &message);
}

static void append_segment_name(struct buf *message, const struct job *job,
                                const struct balance_segment *segment)
{
    const struct earlier_delivery *delivery = segment->delivery;
    buf_add_cstr(message, (delivery ? delivery->job : job)->inputs[segment->file].name);
    if (segment->first_line)
        buf_printf(message, " from line %" PRIu32, segment->first_line);
    else if (segment->end_line)
        buf_printf(message, " before line %" PRIu32, segment->end_line);
    if (delivery)
        buf_printf(message, " of delivery %" PRId64, delivery->delivery);
}

static void add_gap_hold(const struct chain_report *report, const struct balance_segment *segment)
{
    const struct balance_segment *predecessor = segment->predecessor;
    struct row_location location =
        segment->delivery ? predecessor->summary.newest : segment->summary.oldest;
    bool is_gap =
        !segment->matched_count && segment->summary.first_day >= predecessor->summary.last_day;
    struct buf message = {};
    buf_printf(&message, "%s line %" PRIu32 ": ", report->job->inputs[location.file].name,
               location.line);
    append_segment_name(&message, report->job, segment);
    buf_add_cstr(&message, is_gap ? " opens with " : " closes with ");
    append_amount(&message, report, is_gap ? segment->summary.opening : segment->summary.closing);
    buf_add_cstr(&message, ", but ");
    append_segment_name(&message, report->job, predecessor);
    buf_add_cstr(&message, is_gap ? " closes with " : " and the rows that it lacks give ");
    append_amount(&message, report,
                  is_gap ? predecessor->summary.closing : segment->expected_closing);
    append_difference(&message, report, segment->summary.closing - segment->expected_closing);
    const char *advice =
        is_gap ? "A statement between them is missing: clean it, then run rowcall replay --all. "
                 "If they are of different accounts, set balance.account."
               : "The statements overlap but disagree: download the period again. If they are of "
                 "different accounts, set balance.account.";
    add_hold(report, (struct hold){.location = location, .advice = advice}, &message);
}

/* Returns true if the current job must report the link between `segment` and
 * `segment->predecessor`. A link between two deliveries is reported for the newer delivery only. */
static bool is_link_reported_by_job(const struct balance_segment *segment)
{
    const struct balance_segment *predecessor = segment->predecessor;
    if (!predecessor || (segment->delivery && predecessor->delivery))
        return false;
    const struct earlier_delivery *other =
        segment->delivery ? segment->delivery : predecessor->delivery;
    return !other || !other->is_newer;
}

/* Counts the link of `segment` in `report` as a match, or as a break with a hold. Returns false if
 * an unreadable row prevents the comparison. */
static bool add_link_result(const struct chain_report *report,
                            const struct balance_segment *segment)
{
    if (segment->link != LINK_BROKEN) {
        report->balance->match_count++;
        return true;
    }
    if (segment->summary.is_edge_unreadable || segment->predecessor->summary.is_edge_unreadable ||
        (segment->matched_count &&
         (segment->summary.has_unreadable || segment->predecessor->summary.has_unreadable)))
        return false;
    report->balance->break_count++;
    add_gap_hold(report, segment);
    return true;
}

static void set_chain_names(struct balance_stats *balance, struct str key, struct arena *arena)
{
    struct buf account = {};
    balance->currency = arena_strdup(arena, key.ptr);
    for (const char *cell = key.ptr + strlen(key.ptr) + 1; cell < key.ptr + key.len;
         cell += strlen(cell) + 1)
        if (*cell)
            buf_printf(&account, "%s%s", account.len ? " " : "", cell);
    balance->account = arena_consume_buf(arena, &account);
}

static void sum_job_segments(const struct chain_report *report, struct segment_span segments)
{
    int128 opening = 0;
    int128 movement = 0;
    const struct segment_summary *last = nullptr;
    for (size_t i = 0; i < segments.count; i++) {
        const struct balance_segment *segment = segments.items[i];
        const struct segment_summary *summary = &segment->summary;
        if (segment->delivery || (last && !summary->has_balance))
            continue;
        movement += summary->movement - segment->repeated_amount;
        if (!summary->has_balance)
            continue;
        if (!last || segment->link == LINK_CONTAINS || segment->link == LINK_PRECEDES)
            opening = summary->opening;
        if (!last || summary->last_day > last->last_day ||
            (summary->last_day == last->last_day && segment->link != LINK_CONTAINED &&
             segment->link != LINK_PRECEDES))
            last = summary;
    }
    report->balance->has_balance = last != nullptr;
    report->balance->opening = balance_units_to_decimal(opening, report->scale);
    report->balance->movement = balance_units_to_decimal(movement, report->scale);
    report->balance->closing = balance_units_to_decimal(last ? last->closing : 0, report->scale);
}

void balance_results_add_chain(struct pass_stats *stats, const struct job *job,
                               struct str chain_key, struct segment_span segments)
{
    struct balance_stats *balance = LIST_ADD(stats->balances);
    struct chain_report report = {stats, job, balance, 0};
    bool is_complete = true;
    *balance = (struct balance_stats){};
    set_chain_names(balance, chain_key, &stats->arena);
    for (size_t i = 0; i < segments.count; i++)
        if (!segments.items[i]->delivery && segments.items[i]->scale > report.scale)
            report.scale = segments.items[i]->scale;
    for (size_t i = 0; i < segments.count; i++) {
        const struct segment_summary *summary = &segments.items[i]->summary;
        if (is_link_reported_by_job(segments.items[i]))
            is_complete &= add_link_result(&report, segments.items[i]);
        if (segments.items[i]->delivery)
            continue;
        is_complete &= summary->has_balance && !summary->is_incomplete;
        balance->match_count += summary->match_count;
        balance->break_count += summary->break_count;
        for (size_t j = 0; j < summary->breaks.count; j++)
            add_break_hold(&report, &summary->breaks.items[j]);
    }
    sum_job_segments(&report, segments);
    balance->result = balance->break_count                  ? FOOTER_DIFFERS
                      : is_complete && balance->match_count ? FOOTER_MATCHED
                                                            : FOOTER_NOT_CHECKED;
}

void balance_results_finish(struct pass_stats *stats)
{
    uint64_t break_count = 0;
    for (size_t i = 0; i < stats->balances.count; i++)
        break_count += stats->balances.items[i].break_count;
    if (break_count <= BALANCE_BREAKS_LISTED)
        return;
    struct buf message = {};
    buf_add_cstr(&message, "The balance has ");
    buf_add_count_and_noun(&message, break_count, "break");
    buf_add_cstr(&message, " in all.");
    holds_add(stats,
              (struct hold){.kind = HOLD_BALANCE,
                            .advice = "Check balance.amount and balance.account, and that the file "
                                      "is sorted by date and not filtered."},
              &message);
}

void balance_results_add_unreadable_delivery(struct pass_stats *stats, int64_t delivery)
{
    struct buf message = {};
    buf_printf(&message,
               "The rules can no longer read delivery %" PRId64 ", so a gap or an overlap between "
               "it and this one would not be found.",
               delivery);
    holds_add(stats,
              (struct hold){.kind = HOLD_BALANCE,
                            .advice = "If a column was renamed, add its old name to its aliases. "
                                      "Otherwise compare the two statements, then publish."},
              &message);
}
