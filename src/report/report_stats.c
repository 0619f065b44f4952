#include "report/report_stats.h"

#include <string.h>

/* Returns the largest scale among the amounts of `total`. Every amount is written at that scale. */
static int get_common_scale(const struct currency_total *total)
{
    struct decimal sum = decimal_add(total->in, total->adjusted);
    for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++)
        sum = decimal_subtract(sum, total->by_fate[fate]);
    return sum.scale;
}

static struct report_column_totals build_totals(struct arena *arena,
                                                const struct number_stats *number)
{
    struct report_column_totals column = {.name = arena_strdup(arena, number->name)};
    LIST_EACH(total, number->totals) {
        struct report_total *entry = ARENA_LIST_ADD(arena, column.currencies);
        int scale = get_common_scale(total);
        entry->currency = arena_strdup(arena, total->currency);
        entry->in = decimal_widen(total->in, scale);
        entry->adjusted = decimal_widen(total->adjusted, scale);
        for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++)
            entry->by_fate[fate] = decimal_widen(total->by_fate[fate], scale);
    }
    return column;
}

static struct report_column build_column(struct arena *arena, const struct column_stats *stats)
{
    struct report_column column = {
        .name = arena_strdup(arena, stats->name),
        .type = stats->type,
        .changed = stats->changed,
        .fixed = stats->fixed,
        .trimmed = stats->trimmed,
        .mapped = stats->mapped,
        .rewritten = stats->rewritten,
        .blanked = stats->blanked,
        .empty = stats->empty,
        .shortest = arena_strdup(arena, stats->shortest),
        .longest = arena_strdup(arena, stats->longest),
    };
    LIST_EACH(missing, stats->missing)
        *ARENA_LIST_ADD(arena, column.missing) =
            (struct report_count){arena_strdup(arena, missing->token), missing->count};
    return column;
}

struct report_stats report_build_stats(struct arena *arena, const struct pass_stats *stats)
{
    struct report_stats result = {.data_rows = stats->data_rows};
    LIST_EACH(number, stats->numbers)
        *ARENA_LIST_ADD(arena, result.totals) = build_totals(arena, number);
    LIST_EACH(reason, stats->reasons)
        *ARENA_LIST_ADD(arena, result.reasons) = (struct report_reason){
            reason->reason, arena_strdup(arena, reason->column), reason->fate, reason->rows};
    LIST_EACH(column, stats->columns)
        *ARENA_LIST_ADD(arena, result.columns) = build_column(arena, column);
    return result;
}

static void add_number_column(struct report *report, const struct number_stats *number)
{
    struct arena *arena = &report->arena;
    struct report_column_amounts rounding = {.name = arena_strdup(arena, number->name)};
    if (number->is_stake && !*report->stake)
        report->stake = rounding.name;
    *ARENA_LIST_ADD(arena, report->unreadable) =
        (struct report_count){rounding.name, number->unreadable};
    LIST_EACH(total, number->totals)
        if (total->rounded.units)
            *ARENA_LIST_ADD(arena, rounding.amounts) =
                (struct currency_amount){arena_strdup(arena, total->currency), total->rounded};
    if (rounding.amounts.count)
        *ARENA_LIST_ADD(arena, report->rounding) = rounding;
}

static struct decimal get_total_after_step(const struct currency_total *total, enum pass_step last)
{
    struct decimal money = decimal_widen(total->in, get_common_scale(total));
    if (last >= STEP_FIXES)
        money = decimal_add(money, total->adjusted);
    for (enum pass_step step = STEP_READ; step <= last; step++)
        money = decimal_subtract(money, total->rejected_by_step[step]);
    return money;
}

static void add_steps(struct report *report, const struct pass_stats *stats)
{
    struct arena *arena = &report->arena;
    uint64_t empty = 0;
    for (enum pass_step step = STEP_READ; step < STEP_COUNT; step++) {
        const struct step_stats *counts = &stats->steps[step];
        struct report_step *entry = ARENA_LIST_ADD(arena, report->steps);
        empty += counts->emptied;
        *entry = (struct report_step){
            step, counts->rows_in, counts->rows_out, counts->changed, counts->emptied, empty, {}};
        LIST_EACH(number, stats->numbers) {
            struct report_column_amounts *column = ARENA_LIST_ADD(arena, entry->totals);
            column->name = arena_strdup(arena, number->name);
            LIST_EACH(total, number->totals)
                *ARENA_LIST_ADD(arena, column->amounts) = (struct currency_amount){
                    arena_strdup(arena, total->currency), get_total_after_step(total, step)};
        }
    }
}

void report_add_stats(struct report *report, const struct pass_stats *stats)
{
    report->stats = report_build_stats(&report->arena, stats);
    report->rows.in = stats->rows_in;
    memcpy(report->rows.by_fate, stats->rows, sizeof report->rows.by_fate);
    report->clean_sha256 = arena_strdup(&report->arena, stats->file_sha256[FATE_CLEAN]);
    report->stake = "";
    LIST_EACH(number, stats->numbers)
        add_number_column(report, number);
    add_steps(report, stats);
}
