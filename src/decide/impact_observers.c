#include "decide/impact_observers.h"

#include <stdlib.h>

#include "dedupe/keeper_rule.h"

/* Returns a pointer to the state of the line at `location`. If the line was added by a decision
 * (for example, one that selects another sheet), sets `*fallback` to 0 and returns `fallback`. */
static uint64_t *get_line_state(const struct impact_context *analysis, struct row_location location,
                                uint64_t *fallback)
{
    size_t line = line_offsets_find_line(analysis->baseline->line_offsets, location);
    *fallback = 0;
    return line == NONE ? fallback : &analysis->baseline->line_states[line];
}

static uint64_t hash_outputs(const struct row_schema *schema, const struct row *row)
{
    return keeper_hash_cells(row->outputs, schema->output_count) >> FLAG_BITS;
}

static void add_stake_amount(struct impact_part *part, const struct row_schema *schema,
                             const struct row *row, bool subtract)
{
    struct amount stake = *row_get_fate_stake(schema, row);
    if (stake.present && !stake.unreadable)
        currency_sums_add_amount(&part->amounts, stake.currency,
                                 subtract ? decimal_negate(stake.number) : stake.number);
}

static void add_row(struct impact_part *part, const struct row_schema *schema,
                    const struct row *row)
{
    part->row_count++;
    add_stake_amount(part, schema, row, false);
}

static void record_baseline_row(void *context, size_t worker, const struct row_schema *schema,
                                const struct row *row)
{
    const struct impact_baseline *baseline = ((struct impact_context *)context)->baseline;
    uint64_t fallback;
    uint64_t *line_state = get_line_state(context, row->location, &fallback);
    hold_forecast_add_row(baseline->forecast, schema, row);
    row_index_add_row(baseline->row_index, worker, schema, row);
    if (row->fate == FATE_CLEAN)
        *line_state |= WAS_CLEAN | hash_outputs(schema, row) << FLAG_BITS;
    else if (row->fate == FATE_QUARANTINED)
        *line_state |= WAS_QUARANTINED;
}

static void record_held_reason(const struct impact_context *analysis, const struct row *row)
{
    size_t line = line_offsets_find_line(analysis->baseline->line_offsets, row->location);
    const struct row_problem *problem = row->problems;
    while (fate_keeps_row(problem->fate))
        problem++;
    if (line != NONE)
        analysis->result.held_reasons[line] = (uint8_t)problem->reason;
}

static void compare_row(void *context, size_t worker, const struct row_schema *schema,
                        const struct row *row)
{
    struct impact *totals = &((struct impact_context *)context)->workers[worker].totals;
    uint64_t fallback;
    uint64_t *line_state = get_line_state(context, row->location, &fallback);
    hold_forecast_add_row(((struct impact_context *)context)->baseline->forecast, schema, row);
    if (row->fate == FATE_QUARANTINED) {
        record_held_reason(context, row);
    } else if (row->fate == FATE_DROPPED) {
        if (*line_state & WAS_QUARANTINED)
            add_row(&totals->dropped, schema, row);
    } else if (!(*line_state & WAS_CLEAN)) {
        *line_state |= RELEASED | hash_outputs(schema, row) << FLAG_BITS;
        add_row(&totals->released, schema, row);
    } else if (*line_state >> FLAG_BITS == hash_outputs(schema, row)) {
        *line_state |= STAYS_CLEAN;
    } else {
        *line_state |= IS_CHANGED;
        add_row(&totals->changed, schema, row);
    }
}

static bool is_row_withdrawn(uint64_t line_state)
{
    return (line_state & (WAS_CLEAN | STAYS_CLEAN | IS_CHANGED)) == WAS_CLEAN;
}

static void subtract_baseline_row(void *context, size_t worker, const struct row_schema *schema,
                                  const struct row *row)
{
    struct impact *impact = &((struct impact_context *)context)->workers[worker].totals;
    uint64_t fallback;
    uint64_t line_state = *get_line_state(context, row->location, &fallback);
    if (line_state & REPLACED)
        add_stake_amount(&impact->released, schema, row, true);
    else if (is_row_withdrawn(line_state))
        add_stake_amount(&impact->withdrawn, schema, row, false);
}

/* For each row in `fast_path->rows`, sets `states[row]` to WAS_CLEAN and the output hash, and adds
 * the row to the hold forecast. The hash equals that of keeper_hash_cells. `states` must be
 * zeroed. */
static void hash_batch(const struct impact_context *analysis, const struct fast_path *fast_path,
                       uint64_t states[RECORD_BATCH_ROWS])
{
    const struct row_schema *schema = &fast_path->plan->schema;
    for (size_t i = 0; i < schema->output_count; i++)
        BITS_EACH(row, fast_path->rows)
            states[row] = str_hash_with_seed(states[row], fast_path_get_output(fast_path, i, row));
    BITS_EACH(row, fast_path->rows) {
        hold_forecast_add_clean_row(analysis->baseline->forecast,
                                    fast_path_get_location(fast_path, row), states[row]);
        states[row] = states[row] >> FLAG_BITS << FLAG_BITS | WAS_CLEAN;
    }
}

static void record_baseline_batch(void *context, size_t worker, struct fast_path *fast_path)
{
    uint64_t states[RECORD_BATCH_ROWS] = {};
    uint64_t fallback;
    hash_batch(context, fast_path, states);
    row_index_add_batch(((struct impact_context *)context)->baseline->row_index, worker, fast_path);
    BITS_EACH(row, fast_path->rows)
        *get_line_state(context, fast_path_get_location(fast_path, row), &fallback) = states[row];
}

/* Sets STAYS_CLEAN on each row that equals the baseline. Clears the other rows from
 * `fast_path->rows`, so that compare_row processes those rows. */
static void compare_batch(void *context, size_t, struct fast_path *fast_path)
{
    uint64_t states[RECORD_BATCH_ROWS] = {};
    uint64_t fallback;
    hash_batch(context, fast_path, states);
    BITS_EACH(row, fast_path->rows) {
        uint64_t *line_state =
            get_line_state(context, fast_path_get_location(fast_path, row), &fallback);
        if (*line_state == states[row])
            *line_state |= STAYS_CLEAN;
        else
            fast_path->rows &= ~bitset_make_single_bit(row);
    }
}

/* Clears the withdrawn rows from `fast_path->rows`, so that subtract_baseline_row processes those
 * rows. */
static void subtract_baseline_batch(void *context, size_t, struct fast_path *fast_path)
{
    uint64_t fallback;
    BITS_EACH(row, fast_path->rows)
        if (is_row_withdrawn(
                *get_line_state(context, fast_path_get_location(fast_path, row), &fallback)))
            fast_path->rows &= ~bitset_make_single_bit(row);
}

/* Orders the line states `left` and `right` by hash, with released rows first among equal
 * hashes. */
static int compare_line_states(const void *left, const void *right)
{
    uint64_t a = **(uint64_t *const *)left;
    uint64_t b = **(uint64_t *const *)right;
    if (a >> FLAG_BITS != b >> FLAG_BITS)
        return a < b ? -1 : 1;
    return is_row_withdrawn(a) - is_row_withdrawn(b);
}

/* Sets REPLACED on each withdrawn row in `analysis->result.lines` that has an identical released
 * row. A replay omits both rows from released.csv and withdrawn.csv. Returns the number of pairs.
 */
static uint64_t pair_identical_rows(const struct impact_context *analysis)
{
    const struct impact_baseline *baseline = analysis->baseline;
    LIST(uint64_t *) moved = {};
    LINE_SET_EACH(i, &analysis->result.lines)
        if ((baseline->line_states[i] & RELEASED) || is_row_withdrawn(baseline->line_states[i]))
            *LIST_ADD(moved) = &baseline->line_states[i];
    if (moved.count)
        qsort(moved.items, moved.count, sizeof *moved.items, compare_line_states);
    size_t unpaired_count = 0;
    uint64_t pair_count = 0;
    for (size_t i = 0; i < moved.count; i++) {
        if (i && *moved.items[i] >> FLAG_BITS != *moved.items[i - 1] >> FLAG_BITS)
            unpaired_count = 0;
        if (*moved.items[i] & RELEASED) {
            unpaired_count++;
        } else if (unpaired_count) {
            unpaired_count--;
            pair_count++;
            *moved.items[i] |= REPLACED;
        }
    }
    free(moved.items);
    return pair_count;
}

static void merge_worker_totals(struct impact_context *analysis)
{
    for (size_t i = 0; i < PIPELINE_THREADS_MAX; i++) {
        impact_add_parts(&analysis->result.impact, &analysis->workers[i].totals);
        impact_free(&analysis->workers[i].totals);
    }
}

/* Adds `amounts` to `sums`, or subtracts them if `subtract` is true. */
static void add_signed_amounts(struct currency_sums *sums, const struct currency_sums *amounts,
                               bool subtract)
{
    LIST_EACH(amount, amounts->list)
        currency_sums_add_amount(sums, str_from_cstr(amount->currency),
                                 subtract ? decimal_negate(amount->sum) : amount->sum);
}

/* Adds the stake of the clean rows of `stats` to `sums`, or subtracts it if `subtract` is true. */
static void add_clean_stake(struct currency_sums *sums, const struct pass_stats *stats,
                            bool subtract)
{
    LIST_EACH(number, stats->numbers)
        for (size_t i = 0; number->is_stake && i < number->totals.count; i++) {
            struct decimal sum = number->totals.items[i].by_fate[FATE_CLEAN];
            currency_sums_add_amount(sums, str_from_cstr(number->totals.items[i].currency),
                                     subtract ? decimal_negate(sum) : sum);
        }
}

void impact_finish_totals(struct impact_context *analysis, const struct pass_stats *before,
                          const struct pass_stats *after)
{
    struct impact *impact = &analysis->result.impact;
    merge_worker_totals(analysis);
    if (!impact->changed.row_count)
        return;
    /* `impact->changed` has the new stake of its rows. Their old stake is the part of the change of
     * the clean total that the parts of `impact` do not explain. */
    struct currency_sums remainder = {};
    add_clean_stake(&remainder, after, false);
    add_clean_stake(&remainder, before, true);
    add_signed_amounts(&remainder, &impact->released.amounts, true);
    add_signed_amounts(&remainder, &impact->changed.amounts, true);
    add_signed_amounts(&remainder, &impact->withdrawn.amounts, false);
    LIST_EACH(amount, remainder.list)
        if (amount->sum.units)
            currency_sums_add_amounts(&impact->changed.amounts, amount, 1);
    currency_sums_free(&remainder);
}

bool impact_count_withdrawn_rows(struct impact_context *analysis)
{
    struct impact *impact = &analysis->result.impact;
    const struct impact_baseline *baseline = analysis->baseline;
    uint64_t all_flags = 0;
    uint64_t withdrawn_count = 0;
    LINE_SET_EACH(i, &analysis->result.lines) {
        all_flags |= baseline->line_states[i];
        withdrawn_count += is_row_withdrawn(baseline->line_states[i]);
    }
    uint64_t pair_count =
        withdrawn_count && (all_flags & RELEASED) ? pair_identical_rows(analysis) : 0;
    impact->withdrawn.row_count += withdrawn_count - pair_count;
    impact->released.row_count -= pair_count; /* wraps until impact_finish_totals adds the rows */
    return withdrawn_count;
}

void impact_restore_line_states(const struct impact_context *analysis)
{
    LINE_SET_EACH(i, &analysis->result.lines) {
        uint64_t *line_state = &analysis->baseline->line_states[i];
        uint64_t hash_mask = *line_state & WAS_CLEAN ? ~bitset_make_mask(FLAG_BITS) : 0;
        *line_state &= hash_mask | WAS_CLEAN | WAS_QUARANTINED;
    }
}

static void begin_baseline_pass(void *context)
{
    const struct impact_context *analysis = context;
    struct impact_baseline *baseline = analysis->baseline;
    free(baseline->line_states);
    baseline->line_states = mem_calloc(baseline->line_count + 1, sizeof *baseline->line_states);
    row_index_free(baseline->row_index);
    baseline->row_index = row_index_new(baseline->preview, baseline->line_offsets,
                                        &analysis->changes, analysis->report);
    hold_forecast_begin_pass(baseline->forecast, baseline->preview, nullptr);
}

static void begin_compare_pass(void *context)
{
    struct impact_context *analysis = context;
    merge_worker_totals(analysis);
    impact_free(&analysis->result.impact);
    LINE_SET_EACH(i, &analysis->result.lines)
        analysis->result.held_reasons[i] = REASON_NONE;
    impact_restore_line_states(analysis);
    hold_forecast_begin_pass(analysis->baseline->forecast, analysis->after,
                             &analysis->result.lines);
}

const struct pass_sink impact_baseline_sink = {.observe = record_baseline_row,
                                               .observe_batch = record_baseline_batch,
                                               .begin = begin_baseline_pass};
const struct pass_sink impact_compare_sink = {
    .observe = compare_row, .observe_batch = compare_batch, .begin = begin_compare_pass};
const struct pass_sink impact_subtract_sink = {.observe = subtract_baseline_row,
                                               .observe_batch = subtract_baseline_batch};
