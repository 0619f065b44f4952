/* Pass 1, the baseline, stores a state for each line; it is independent of the decisions. Pass 2
 * applies the decisions and compares each row with the stored state. To save memory, line states
 * contain no amounts; pass 3 sums the amounts of the withdrawn rows, if any. Where
 * possible, passes 2 and 3 read only the rows that affected_rows.h selects. */
#include "decide/impact.h"

#include <stdlib.h>

#include "decide/impact_observers.h"
#include "dedupe/published_blocks.h"
#include "engine/checks/holds.h"
#include "state/groups.h"

/* Adds the lines of the members of the problem `group` to `lines`. */
static bool add_member_lines(const struct impact_context *analysis, struct index *index,
                             const struct group *group, struct line_set *lines, struct error *error)
{
    enum {
        PROGRESS_INTERVAL = 4096
    };
    for (uint64_t i = 0; i < group->member_count; i++) {
        struct row_location location;
        if ((i % PROGRESS_INTERVAL == 0 &&
             !progress_report(analysis->progress, "Pricing", 0, error)) ||
            !index_read_member(index, group, i, &location, error))
            return false;
        line_set_add_line(lines,
                          line_offsets_find_line(analysis->baseline->line_offsets, location));
    }
    return true;
}

static bool add_group_lines(const struct impact_context *analysis, struct index *index,
                            const struct group *group, struct line_set *lines, struct error *error)
{
    struct arena arena = {};
    struct group_list parts;
    struct group part;
    bool ok = groups_list_problem_groups(index, group, &parts, error);
    for (size_t i = 0; ok && i < parts.count; i++)
        ok = index_read_group(index, group_list_get_id(&parts, i), &arena, &part, error) &&
             add_member_lines(analysis, index, &part, lines, error);
    free(parts.ids);
    arena_free(&arena);
    return ok;
}

/* Runs `job` with the observers of `sink`, on `analysis->subset` if that is set. */
static bool run_observed_pass(struct impact_context *analysis, struct job job,
                              struct pass_sink sink, struct pass_stats *stats, struct error *error)
{
    sink.context = analysis;
    sink.linkage_cache = &analysis->baseline->linkage_cache;
    job.progress = *analysis->progress;
    return analysis->subset ? pass_run_subset(&job, analysis->subset, &sink, stats, error)
                            : pass_run(&job, &sink, stats, error);
}

/* Returns whether a replay of `preview` would be held, given the `stats` of all its rows. */
static bool is_preview_held(struct hold_forecast *forecast, const struct preview *preview,
                            const struct pass_stats *stats)
{
    bool is_held = hold_forecast_is_held(forecast, preview, stats->rows[FATE_CLEAN]);
    LIST_EACH(hold, stats->holds)
        is_held |= !preview_releases_hold(preview, hold);
    return is_held;
}

void impact_baseline_free(struct impact_baseline *baseline)
{
    if (!baseline)
        return;
    impact_cache_free(&baseline->cache);
    hold_forecast_close(baseline->forecast);
    row_index_free(baseline->row_index);
    pass_stats_free(baseline->stats);
    free(baseline->stats);
    dict_free(&baseline->field_names);
    published_blocks_free(baseline->published_blocks);
    free(baseline->published_blocks);
    linkage_cache_free(&baseline->linkage_cache);
    preview_close(baseline->preview);
    free(baseline->line_states);
    free(baseline->line_offsets);
    free(baseline);
}

static void init_line_offsets(struct impact_baseline *baseline, const struct index *index)
{
    size_t file_count;
    const struct index_input *inputs = index_get_inputs(index, &file_count);
    baseline->line_offsets = mem_calloc(file_count + 1, sizeof *baseline->line_offsets);
    for (size_t i = 0; i < file_count; i++)
        baseline->line_offsets[i + 1] = baseline->line_offsets[i] + inputs[i].lines;
    baseline->line_count = baseline->line_offsets[file_count];
}

/* Like preview_open, but omits each "similar" rule that only warns, unless a limit counts its rows.
 * Such a rule changes no fate, amount or hold. */
static struct preview *open_priced_preview(struct run *run, const struct decision *decisions,
                                           size_t count, struct error *error)
{
    struct preview *preview = preview_open(run, decisions, count, error);
    if (!preview)
        return nullptr;
    struct rules *rules = preview->rules;
    LIST_EACH(limit, rules->limits)
        if (limit->reason == REASON_POSSIBLE_DUPLICATE)
            return preview;
    size_t kept_count = 0;
    LIST_EACH(rule, rules->similar)
        if (rule->on_match != FATE_WARNED)
            rules->similar.items[kept_count++] = *rule;
    rules->similar.count = kept_count;
    return preview;
}

static bool run_baseline_pass(struct impact_context *analysis, struct error *error)
{
    struct impact_baseline *baseline = analysis->baseline;
    if (!run_observed_pass(analysis, baseline->preview->job, impact_baseline_sink, baseline->stats,
                           error))
        return false;
    baseline->linkage_cache.is_read_only = true;
    baseline->is_held = is_preview_held(baseline->forecast, baseline->preview, baseline->stats);
    LIST_EACH(column, baseline->stats->columns)
        dict_add_key(&baseline->field_names, str_from_cstr(column->name));
    return row_index_finish(baseline->row_index, error);
}

static void update_rule_changes(struct impact_context *analysis)
{
    free(analysis->changes.columns.items);
    analysis->changes = rule_changes_find(&analysis->baseline->preview->bundle,
                                          &analysis->after->bundle, analysis->after->rules);
}

/* Runs pass 1 and replaces `analysis->baseline` with the result, or with null on failure, unless it
 * is valid for `analysis->after`. Sets `analysis->changes`. */
static bool update_baseline(struct impact_context *analysis, struct run *run, struct error *error)
{
    const struct preview *after = analysis->after;
    struct impact_baseline *baseline = analysis->baseline;
    if (baseline && baseline->preview->workspace_hash == after->workspace_hash &&
        baseline->omits_pruned_run == after->comparison_runs.omits_pruned_run) {
        update_rule_changes(analysis);
        if (!row_index_lacks_column(baseline->row_index, &analysis->changes))
            return true;
    }
    impact_baseline_free(baseline);
    baseline = analysis->baseline = mem_calloc(1, sizeof *baseline);
    baseline->stats = mem_calloc(1, sizeof *baseline->stats);
    baseline->published_blocks = mem_calloc(1, sizeof *baseline->published_blocks);
    init_line_offsets(baseline, run->index);
    baseline->omits_pruned_run = after->comparison_runs.omits_pruned_run;
    baseline->preview = open_priced_preview(run, nullptr, 0, error);
    if (baseline->preview) {
        update_rule_changes(analysis);
        baseline->forecast = hold_forecast_open(run, baseline->line_offsets, baseline->preview,
                                                after, analysis->progress, error);
    }
    if (baseline->forecast && run_baseline_pass(analysis, error))
        return true;
    impact_baseline_free(baseline);
    analysis->baseline = nullptr;
    return false;
}

/* Runs passes 2 and 3 for all rows, and replaces `analysis->result`. */
static bool compare_all_rows(struct impact_context *analysis, struct error *error)
{
    const struct impact_baseline *baseline = analysis->baseline;
    const struct preview *after = analysis->after;
    struct pass_stats stats = {};
    line_set_add_all_lines(&analysis->result.lines);
    bool ok = run_observed_pass(analysis, after->job, impact_compare_sink, &stats, error);
    analysis->result.impact.held_after = ok && is_preview_held(baseline->forecast, after, &stats);
    if (ok && impact_count_withdrawn_rows(analysis) && baseline->preview->rules->stake != NONE) {
        /* Pass 3 takes fates from the line states, so it omits two costly rules that change no
         * amount. */
        struct rules rules = *baseline->preview->rules;
        rules.similar.count = 0;
        rules.balance.is_enabled = false;
        struct job job = baseline->preview->job;
        job.rules = &rules;
        struct pass_stats ignored = {};
        ok = run_observed_pass(analysis, job, impact_subtract_sink, &ignored, error);
        pass_stats_free(&ignored);
    }
    impact_finish_totals(analysis, baseline->stats, &stats);
    pass_stats_free(&stats);
    return ok;
}

/* Returns whether the balance holds of `after` can differ from those of `baseline` despite an equal
 * `balance_hash`: `after` reads other deliveries under its own rules, or accepts holds by their
 * keys, which may state that a row is quarantined. */
static bool has_unhashed_balance_input(const struct impact_baseline *baseline,
                                       const struct preview *after)
{
    const struct balance_rule *rule = &after->rules->balance;
    bool has_input = rule->is_enabled && rule->across && after->job.delivered_count;
    LIST_EACH(hold, baseline->stats->holds)
        has_input |= hold->kind == HOLD_BALANCE && after->accepted_holds.count;
    return has_input;
}

/* Runs passes 2 and 3 for `analysis->subset`. Sets `*is_exact` unless those rows change a check of
 * the whole file, or cause an overlap. */
static bool compare_selected_rows(struct impact_context *analysis, bool *is_exact,
                                  struct error *error)
{
    const struct impact_baseline *baseline = analysis->baseline;
    const struct preview *after = analysis->after;
    struct pass_stats added = {};
    struct pass_stats removed = {};
    bool ok = run_observed_pass(analysis, after->job, impact_compare_sink, &added, error);
    uint64_t checks_hash = analysis->subset->checks_hash;
    uint64_t balance_hash = analysis->subset->balance_hash;
    impact_count_withdrawn_rows(analysis);
    ok = ok &&
         run_observed_pass(analysis, baseline->preview->job, impact_subtract_sink, &removed, error);
    *is_exact = ok && checks_hash == analysis->subset->checks_hash;
    if (*is_exact) {
        struct pass_stats stats = {};
        if (balance_hash != analysis->subset->balance_hash ||
            has_unhashed_balance_input(baseline, after)) {
            struct job job = after->job;
            job.progress = *analysis->progress;
            ok = pass_run(&job, &(struct pass_sink){}, &stats, error);
        } else {
            stats = holds_recheck_limits(baseline->stats, &removed, &added, after->rules);
        }
        *is_exact = ok && !stats.has_overlap;
        analysis->result.impact.held_after =
            *is_exact && is_preview_held(baseline->forecast, after, &stats);
        pass_stats_free(&stats);
    }
    impact_finish_totals(analysis, &removed, &added);
    pass_stats_free(&added);
    pass_stats_free(&removed);
    return ok;
}

/* Like compare_all_rows, for `analysis->result.lines` and the rows that the decisions can affect.
 * Leaves `*is_exact` false if all rows must be compared. */
static bool compare_affected_rows(struct impact_context *analysis, bool *is_exact,
                                  struct error *error)
{
    const struct impact_baseline *baseline = analysis->baseline;
    if (baseline->stats->has_secondary_table || baseline->stats->has_overlap)
        return true;
    struct pass_subset subset = {.field_names = &baseline->field_names,
                                 .published_blocks = baseline->published_blocks,
                                 .hashes_sums = baseline->stats->has_total_row};
    bool is_found = false;
    analysis->subset = &subset;
    bool ok = affected_rows_select(baseline->row_index, analysis->after, &analysis->changes,
                                   analysis->progress, &analysis->result.lines, &subset, &is_found,
                                   error) &&
              (!is_found || compare_selected_rows(analysis, is_exact, error));
    analysis->subset = nullptr;
    free(subset.records.items);
    return ok;
}

/* Fills `analysis->result` with the effect of the decisions, for at least the `group_lines`. */
static bool compare_rows(struct impact_context *analysis, const struct line_set *group_lines,
                         struct error *error)
{
    bool is_exact = false;
    analysis->result =
        (struct impact_result){.lines = line_set_new(group_lines->line_count),
                               .held_reasons = mem_calloc(group_lines->line_count, sizeof(uint8_t)),
                               .rules_hash = analysis->after->rules_hash};
    line_set_add_set(&analysis->result.lines, group_lines);
    bool ok = compare_affected_rows(analysis, &is_exact, error) &&
              (is_exact || compare_all_rows(analysis, error));
    impact_restore_line_states(analysis);
    return ok;
}

static bool edits_only_rules(const struct decision *decisions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!decision_edits_rules(decisions[i].kind))
            return false;
    return true;
}

bool impact_compute_cached(struct run *run, struct impact_baseline **cached,
                           const struct decision *decisions, size_t count,
                           const struct group *group, const struct progress *progress,
                           struct impact *impact, struct error *error)
{
    *impact = (struct impact){};
    struct preview *after = open_priced_preview(run, decisions, count, error);
    struct impact_context analysis = {
        .baseline = *cached, .report = run->report, .after = after, .progress = progress};
    bool ok = after && update_baseline(&analysis, run, error);
    *cached = analysis.baseline;
    struct line_set group_lines = line_set_new(ok ? (*cached)->line_count : 0);
    ok = ok && (!group || add_group_lines(&analysis, run->index, group, &group_lines, error));
    bool is_cacheable = ok && edits_only_rules(decisions, count);
    const struct impact_result *result =
        is_cacheable ? impact_cache_find_result(&(*cached)->cache, after->rules_hash, &group_lines)
                     : nullptr;
    ok = ok && (result || compare_rows(&analysis, &group_lines, error));
    if (ok) {
        impact_result_get_impact(result ? result : &analysis.result, &group_lines, impact);
        impact->held_before = (*cached)->is_held;
        impact->withdrawn.row_count += after->other_withdrawn_count;
        currency_sums_add_amounts(&impact->withdrawn.amounts, after->other_withdrawn_stakes.items,
                                  after->other_withdrawn_stakes.count);
    }
    if (ok && is_cacheable && !result)
        impact_cache_add_result(&(*cached)->cache, &analysis.result);
    impact_result_free(&analysis.result);
    free(group_lines.words);
    free(analysis.changes.columns.items);
    preview_close(after);
    return ok;
}

bool impact_compute(struct run *run, const struct decision *decisions, size_t count,
                    const struct group *group, const struct progress *progress,
                    struct impact *impact, struct error *error)
{
    struct impact_baseline *baseline = nullptr;
    bool ok =
        impact_compute_cached(run, &baseline, decisions, count, group, progress, impact, error);
    impact_baseline_free(baseline);
    return ok;
}

void impact_free(struct impact *impact)
{
    currency_sums_free(&impact->released.amounts);
    currency_sums_free(&impact->withdrawn.amounts);
    currency_sums_free(&impact->dropped.amounts);
    currency_sums_free(&impact->changed.amounts);
    *impact = (struct impact){};
}
