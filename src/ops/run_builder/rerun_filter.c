#include "ops/run_builder/rerun_filter.h"

#include "ops/run_builder/comparison_filter.h"
#include "ops/run_builder/shared_files.h"
#include "report/report_json.h"
#include "state/across.h"
#include "state/run.h"

/* A comparison run that the last run of the replayed delivery did not use. */
struct comparison_change {
    const struct journal_run *run;
    int64_t replaced_run; /* the previously compared run of `run->delivery`, or 0 */
    bool is_matched;      /* the last run had a match in `run->delivery` */
};

typedef ARENA_LIST(struct comparison_change) comparison_change_list;

static const struct across_run_info *get_run_info(struct run_transaction *transaction,
                                                  int64_t run_number, struct error *error)
{
    return across_get_run_info(transaction->workspace, &transaction->history,
                               &transaction->history.runs[run_number - 1],
                               transaction->across_cache, &transaction->arena, error);
}

/* Fills `changes` with the runs in `builder->sources.across` that are not in `previous_runs`. */
static bool find_comparison_changes(struct run_transaction *transaction,
                                    struct run_builder *builder, struct id_list previous_runs,
                                    comparison_change_list *changes, struct error *error)
{
    if (!builder->sources.across.count)
        return true;
    const struct across_run_info *last_info =
        get_run_info(transaction, builder->delivery->last->number, error);
    if (!last_info)
        return false;
    const struct history *history = &transaction->history;
    struct comparison_change *by_delivery =
        arena_calloc(&builder->arena, history->delivery_count + 1, sizeof *by_delivery);
    LIST_EACH(match, last_info->matches)
        by_delivery[*match].is_matched = transaction->rules->dedupe.across > 0;
    LIST_EACH(number, previous_runs)
        by_delivery[history->runs[*number - 1].delivery].replaced_run = *number;
    LIST_EACH(number, builder->sources.across) {
        struct comparison_change change = by_delivery[history->runs[*number - 1].delivery];
        change.run = &history->runs[*number - 1];
        if (change.replaced_run != *number)
            *ARENA_LIST_ADD(&builder->arena, *changes) = change;
    }
    return true;
}

bool rerun_filter_check_outdated(struct run_transaction *transaction, struct run_builder *builder,
                                 struct id_list previous_runs, bool *is_outdated,
                                 struct error *error)
{
    bool awaits_statement = builder->delivery->last->held && transaction->rules->balance.across;
    comparison_change_list changes = {};
    bool ok = find_comparison_changes(transaction, builder, previous_runs, &changes, error);
    *is_outdated = false;
    LIST_EACH(change, changes)
        *is_outdated |= change->run->delivery < builder->delivery->number || change->is_matched ||
                        awaits_statement;
    return ok;
}

/* Sets `*may_change` if the last run of `builder` has matches and its header differs from that of
 * run `run_number`. Rows are compared in the columns common to all comparison runs, so even a run
 * without a match affects the result. */
static bool check_header_change(struct run_transaction *transaction,
                                const struct run_builder *builder, int64_t run_number,
                                bool *may_change, struct error *error)
{
    const struct across_run_info *last_info =
        get_run_info(transaction, builder->delivery->last->number, error);
    const struct across_run_info *info =
        last_info ? get_run_info(transaction, run_number, error) : nullptr;
    *may_change |= info && last_info->matches.count && info->header_hash != last_info->header_hash;
    return info != nullptr;
}

/* Returns whether a run of an earlier delivery in `runs` can affect the balance check of `builder`,
 * and is not in `other_runs`. */
static bool has_changed_statement(struct run_transaction *transaction, struct run_builder *builder,
                                  struct id_list runs, struct id_list other_runs)
{
    const bool *is_needed = comparison_filter_select_statements(transaction, builder, runs);
    for (size_t i = 0; i < runs.count; i++) {
        bool is_changed = is_needed[i] && transaction->history.runs[runs.items[i] - 1].delivery <
                                              builder->delivery->number;
        for (size_t j = 0; is_changed && j < other_runs.count; j++)
            is_changed = other_runs.items[j] != runs.items[i];
        if (is_changed)
            return true;
    }
    return false;
}

bool rerun_filter_check_comparisons(struct run_transaction *transaction,
                                    struct run_builder *builder, struct id_list previous_runs,
                                    bool *may_change, struct error *error)
{
    comparison_change_list changes = {};
    if (!find_comparison_changes(transaction, builder, previous_runs, &changes, error))
        return false;
    /* A hold can depend on another delivery even if no key is shared. */
    *may_change =
        builder->delivery->last->held ||
        has_changed_statement(transaction, builder, builder->sources.across, previous_runs) ||
        has_changed_statement(transaction, builder, previous_runs, builder->sources.across);
    LIST_EACH(change, changes) {
        *may_change |= change->is_matched ||
                       comparison_filter_may_match(transaction->comparison_filter,
                                                   builder->delivery->number, change->run);
        if (*may_change)
            break;
        if (!check_header_change(transaction, builder, change->run->number, may_change, error) ||
            (change->replaced_run &&
             !check_header_change(transaction, builder, change->replaced_run, may_change, error)))
            return false;
    }
    return true;
}

/* Returns the JSON of `report` without the members that identify the run or compare it with other
 * runs. */
static cJSON *serialize_result(const struct report *report)
{
    static const char *const ignored_keys[] = {"run",   "supersedes", "dry_run", "folder",
                                               "time",  "user",       "drift",   "before",
                                               "moved", "seconds"};
    cJSON *json = report_serialize_json(report);
    for (size_t i = 0; i < COUNT_OF(ignored_keys); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(json, ignored_keys[i]);
    return json;
}

bool rerun_filter_check_repeat(struct run_transaction *transaction,
                               const struct run_builder *builder, bool *is_repeat,
                               struct error *error)
{
    static const char *const reject_files[] = {"quarantined.csv", "dropped.csv"};
    struct arena *arena = &transaction->arena;
    const struct journal_run *last_run = builder->delivery->last;
    struct report *last_report = run_load_report(transaction->workspace, last_run, error);
    if (!last_report)
        return false;
    cJSON *last_result = serialize_result(last_report);
    cJSON *result = serialize_result(builder->report);
    *is_repeat = strcmp(json_print(arena, last_result), json_print(arena, result)) == 0;
    cJSON_Delete(result);
    cJSON_Delete(last_result);
    report_free(last_report);
    const char *last_directory = run_job_get_directory(transaction->workspace, last_run, arena);
    for (size_t i = 0; *is_repeat && i < COUNT_OF(reject_files); i++)
        *is_repeat = shared_files_have_same_content(
            arena_format_text(arena, "%s/%s", last_directory, reject_files[i]),
            arena_format_text(arena, "%s/%s", builder->record->staged_directory, reject_files[i]));
    return true;
}
