#include "engine/stats/pass_stats.h"

#include <stdlib.h>

const char *step_get_name(enum pass_step step)
{
    static const char *const names[STEP_COUNT] = {
        [STEP_READ] = "read",     [STEP_NON_DATA] = "non-data", [STEP_FIXES] = "fixes",
        [STEP_TRIM] = "trim",     [STEP_MAP] = "map",           [STEP_MISSING] = "missing",
        [STEP_PARSE] = "parse",   [STEP_CHECKS] = "checks",     [STEP_DEDUPE] = "dedupe",
        [STEP_LIMITS] = "limits",
    };
    return names[step];
}

void pass_stats_free(struct pass_stats *stats)
{
    for (size_t i = 0; i < stats->inputs.count; i++)
        if (stats->inputs.items[i].file_stats)
            pass_stats_free(stats->inputs.items[i].file_stats);
    for (size_t i = 0; i < stats->numbers.count; i++)
        free(stats->numbers.items[i].totals.items);
    for (size_t i = 0; i < stats->columns.count; i++)
        free(stats->columns.items[i].missing.items);
    free(stats->inputs.items);
    free(stats->numbers.items);
    free(stats->columns.items);
    free(stats->reasons.items);
    free(stats->footers.items);
    free(stats->balances.items);
    free(stats->holds.items);
    cell_fill_list_free(&stats->fills);
    free(stats->outputs.items);
    arena_free(&stats->arena);
    *stats = (struct pass_stats){};
}
