#include "decide/hold_forecast.h"

#include <stdlib.h>

#include "dedupe/keeper_rule.h"

struct line_state {
    /* hash of the row's cells in the current run; 0 if not clean */
    uint64_t published_hash;
    uint64_t preview_hash;         /* hash of the row's cells in the preview; 0 if not clean */
    uint64_t baseline_hash;        /* `preview_hash` of the first preview */
    bool is_displaced_in_baseline; /* `is_displaced_by_decision` of the first preview */
    bool has_new_decision;         /* a row decision was made or undone since the current run */
    bool is_displaced_by_decision; /* duplicate of a row with a new decision */
};

struct hold_forecast {
    struct report *last_report; /* null unless the delivery's last run is held */
    bool is_earlier_delivery;
    /* The following members are null unless the rows are compared with the delivery's published
     * run. */
    struct run *published_run;
    struct line_state *lines;
    const size_t *line_offsets;
    size_t line_count;
    uint64_t baseline_checksum; /* checksum of the first preview's clean rows */
    bool has_baseline;
    bool has_dedupe_key; /* in the rules of the current pass */
};

static struct line_state *find_line_state(const struct hold_forecast *forecast,
                                          struct row_location location)
{
    size_t line = line_offsets_find_line(forecast->line_offsets, location);
    return line == NONE ? nullptr : &forecast->lines[line];
}

void hold_forecast_add_clean_row(struct hold_forecast *forecast, struct row_location location,
                                 uint64_t hash)
{
    struct line_state *line = forecast->lines ? find_line_state(forecast, location) : nullptr;
    if (line)
        line->preview_hash = hash | 1;
}

void hold_forecast_add_row(struct hold_forecast *forecast, const struct row_schema *schema,
                           const struct row *row)
{
    struct line_state *line = forecast->lines ? find_line_state(forecast, row->location) : nullptr;
    if (!line)
        return;
    if (row->fate == FATE_CLEAN && row->has_values)
        hold_forecast_add_clean_row(forecast, row->location,
                                    keeper_hash_cells(row->outputs, schema->output_count));
    for (size_t i = 0; forecast->has_dedupe_key && i < row->problem_count; i++) {
        struct row_location other = row->problems[i].other;
        const struct line_state *other_line = other.line && !fate_keeps_row(row->problems[i].fate)
                                                  ? find_line_state(forecast, other)
                                                  : nullptr;
        line->is_displaced_by_decision |= other_line && other_line->has_new_decision;
    }
}

static void observe_published_row(void *context, size_t, const struct row_schema *schema,
                                  const struct row *row)
{
    hold_forecast_add_row(context, schema, row);
}

static bool hash_published_rows(struct hold_forecast *forecast, const struct progress *progress,
                                struct error *error)
{
    struct job job = forecast->published_run->job;
    struct pass_stats stats = {};
    job.progress = *progress;
    forecast->line_count = forecast->line_offsets[job.input_count];
    forecast->lines = mem_calloc(forecast->line_count + 1, sizeof *forecast->lines);
    bool ok =
        pass_run(&job, &(struct pass_sink){.observe = observe_published_row, .context = forecast},
                 &stats, error);
    pass_stats_free(&stats);
    for (size_t i = 0; i < forecast->line_count; i++)
        forecast->lines[i].published_hash = forecast->lines[i].preview_hash;
    return ok;
}

struct hold_forecast *hold_forecast_open(struct run *run, const size_t *line_offsets,
                                         const struct preview *before, const struct preview *after,
                                         const struct progress *progress, struct error *error)
{
    const struct journal_delivery *delivery = run->delivery;
    struct hold_forecast *forecast = mem_calloc(1, sizeof *forecast);
    forecast->line_offsets = line_offsets;
    forecast->is_earlier_delivery = delivery->number < (int64_t)run->history.delivery_count;
    bool ok = true;
    if (delivery->last->held) {
        forecast->last_report = run_load_report(run->workspace, delivery->last, error);
        ok = forecast->last_report != nullptr;
    }
    bool omits_pruned_run =
        before->comparison_runs.omits_pruned_run || after->comparison_runs.omits_pruned_run;
    if (ok && !delivery->current->held && (forecast->is_earlier_delivery || omits_pruned_run)) {
        forecast->published_run = run_open(run->workspace, delivery->current->number, error);
        ok = forecast->published_run && hash_published_rows(forecast, progress, error);
    }
    if (ok)
        return forecast;
    hold_forecast_close(forecast);
    return nullptr;
}

void hold_forecast_close(struct hold_forecast *forecast)
{
    if (!forecast)
        return;
    report_free(forecast->last_report);
    run_close(forecast->published_run);
    free(forecast->lines);
    free(forecast);
}

/* Sets `has_new_decision` in `forecast->lines` for each row decision that is in `job` but not in
 * `other_job`. */
static void set_new_decision_flags(struct hold_forecast *forecast, const struct job *job,
                                   const struct job *other_job)
{
    struct dict other_ids = {};
    for (size_t i = 0; i < other_job->decision_count; i++)
        dict_add_key(&other_ids, STR_BYTES(other_job->decisions[i].id));
    for (size_t i = 0; i < job->decision_count; i++) {
        struct line_state *line = find_line_state(forecast, job->decisions[i].location);
        if (line && dict_find_key(&other_ids, STR_BYTES(job->decisions[i].id)) == DICT_ABSENT)
            line->has_new_decision = true;
    }
    dict_free(&other_ids);
}

void hold_forecast_begin_pass(struct hold_forecast *forecast, const struct preview *preview,
                              const struct line_set *lines)
{
    if (!forecast->lines)
        return;
    forecast->has_dedupe_key = preview->rules->dedupe.key_count;
    for (size_t i = 0; i < forecast->line_count; i++) {
        struct line_state *line = &forecast->lines[i];
        bool keeps_baseline = lines && !line_set_has_line(lines, i);
        line->preview_hash = keeps_baseline ? line->baseline_hash : 0;
        line->is_displaced_by_decision = keeps_baseline && line->is_displaced_in_baseline;
        line->has_new_decision = false;
    }
    set_new_decision_flags(forecast, &preview->job, &forecast->published_run->job);
    set_new_decision_flags(forecast, &forecast->published_run->job, &preview->job);
}

/* The difference between the published rows and a preview's clean rows. */
struct row_changes {
    bool has_released_rows;
    bool has_undecided_withdrawal;
    uint64_t checksum; /* checksum of the preview's clean rows */
};

/* Compares `published_hash` with `preview_hash` for each entry of `forecast->lines`. A withdrawn
 * row and a released row with equal hashes do not count as a change. */
static struct row_changes compute_row_changes(const struct hold_forecast *forecast)
{
    struct row_changes changes = {};
    struct dict hashes = {};
    /* indexed like `hashes`: released minus withdrawn rows */
    LIST(int64_t) net_counts = {};
    /* indexed like `hashes`: rows withdrawn by a decision */
    LIST(int64_t) explained_counts = {};
    for (size_t i = 0; i < forecast->line_count; i++) {
        const struct line_state *line = &forecast->lines[i];
        const uint64_t pair[] = {line->published_hash, line->preview_hash};
        changes.checksum += line->preview_hash;
        for (size_t operand = 0; pair[0] != pair[1] && operand < COUNT_OF(pair); operand++) {
            if (!pair[operand])
                continue;
            size_t index = dict_add_key(&hashes, STR_BYTES(pair[operand]));
            while (net_counts.count <= index)
                *LIST_ADD(net_counts) = *LIST_ADD(explained_counts) = 0;
            net_counts.items[index] += operand ? 1 : -1;
            explained_counts.items[index] +=
                !operand && (line->has_new_decision || line->is_displaced_by_decision);
        }
    }
    for (size_t i = 0; i < net_counts.count; i++) {
        changes.has_released_rows |= net_counts.items[i] > 0;
        changes.has_undecided_withdrawal |= net_counts.items[i] + explained_counts.items[i] < 0;
    }
    dict_free(&hashes);
    free(net_counts.items);
    free(explained_counts.items);
    return changes;
}

static void store_baseline(struct hold_forecast *forecast, uint64_t checksum)
{
    forecast->has_baseline = true;
    forecast->baseline_checksum = checksum;
    for (size_t i = 0; i < forecast->line_count; i++) {
        struct line_state *line = &forecast->lines[i];
        line->baseline_hash = line->preview_hash;
        line->is_displaced_in_baseline = line->is_displaced_by_decision;
    }
}

bool hold_forecast_is_held(struct hold_forecast *forecast, const struct preview *preview,
                           uint64_t clean_row_count)
{
    struct row_changes changes = compute_row_changes(forecast);
    if (!forecast->has_baseline)
        store_baseline(forecast, changes.checksum);
    bool holds[HOLD_KIND_COUNT] = {
        [HOLD_WITHDRAWAL] = forecast->is_earlier_delivery && changes.has_undecided_withdrawal,
        [HOLD_PRUNED] = preview->comparison_runs.omits_pruned_run && changes.has_released_rows,
        [HOLD_ALTERED] = preview->altered_hold_key &&
                         !text_list_contains(preview->accepted_holds, preview->altered_hold_key),
    };
    report_hold_list last_holds =
        forecast->last_report ? forecast->last_report->holds : (report_hold_list){};
    LIST_EACH(hold, last_holds) {
        enum hold_kind kind = hold->kind;
        const char *key = hold->key;
        bool is_released = text_list_contains(preview->accepted_holds, key);
        /* A publish decision for HOLD_WITHDRAWAL or HOLD_PRUNED applies only while the checksum of
         * the clean rows equals `baseline_checksum`. */
        if (kind == HOLD_WITHDRAWAL || kind == HOLD_PRUNED)
            holds[kind] &= !is_released || changes.checksum != forecast->baseline_checksum;
        else if (str_starts_with(str_from_cstr(key), STR(HOLD_KEY_RESENT_ROWS)))
            holds[kind] |= !is_released && clean_row_count;
        else if (kind == HOLD_RESENT || kind == HOLD_TWICE || kind == HOLD_TRUNCATED)
            holds[kind] |= !is_released;
    }
    return memchr(holds, true, sizeof holds) != nullptr;
}
