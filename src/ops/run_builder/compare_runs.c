/* compare_runs.c - compares a rerun with the superseded run. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/csv_writer.h"
#include "ops/run_builder/workspace_holds.h"
#include "report/diff/diff.h"
#include "report/report_builder.h"
#include "state/run.h"

/* State for finding the withdrawn rows that are not caused by a decision of this rerun. */
struct withdrawal_checker {
    struct run_transaction *transaction;
    struct run_builder *builder;
    struct run *old_run;           /* opened for the first withdrawn row */
    const uint32_t *file_map;      /* maps a file index of `old_run` to that of the new run */
    struct dict decided_locations; /* locations of rows whose decisions differ between the runs */
    /* The diff may report any one of several identical rows as withdrawn, so the rows at
     * `decided_locations` are matched by cell contents. `unmatched_counts`, indexed like
     * `contents`, counts the rows not yet matched to a withdrawn row. */
    struct dict contents;
    LIST(uint64_t) unmatched_counts;
    struct buf content;
    struct index *index; /* the new run's index; opened on first use, like `rows` */
    struct run_rows *rows;
    uint64_t unexplained_count;
    struct row_location first_unexplained;
};

/* Sets `checker->content` to the old run's output at `location`; the content is empty unless the
 * row was clean. */
static bool read_old_row_output(struct withdrawal_checker *checker, struct row_location location,
                                struct error *error)
{
    struct run_rows *rows = run_get_rows(checker->old_run, error);
    const struct row *row = rows ? run_rows_read(rows, location, error) : nullptr;
    checker->content.len = 0;
    if (row && row->fate == FATE_CLEAN && row->has_values)
        csv_writer_append_row(&checker->content, row->outputs,
                              run_rows_get_schema(rows)->output_count);
    return row != nullptr;
}

static bool count_rows_with_changed_decisions(struct withdrawal_checker *checker,
                                              const uint32_t *old_file_map, struct error *error)
{
    for (size_t i = 0; i < checker->decided_locations.keys.count; i++) {
        struct row_location location;
        memcpy(&location, checker->decided_locations.keys.items[i].ptr, sizeof location);
        location.file = old_file_map[location.file];
        if (!read_old_row_output(checker, location, error))
            return false;
        size_t index = dict_add_key(&checker->contents, buf_get_str(&checker->content));
        if (index < checker->unmatched_counts.count)
            checker->unmatched_counts.items[index]++;
        else
            *LIST_ADD(checker->unmatched_counts) = 1;
    }
    return true;
}

static bool match_decided_row(struct withdrawal_checker *checker, struct row_location location,
                              bool *used, struct error *error)
{
    if (!checker->unmatched_counts.count)
        return true;
    if (!read_old_row_output(checker, location, error))
        return false;
    size_t index = dict_find_key(&checker->contents, buf_get_str(&checker->content));
    *used = index != DICT_ABSENT && checker->unmatched_counts.items[index];
    if (*used)
        checker->unmatched_counts.items[index]--;
    return true;
}

/* Adds to `checker->decided_locations` the location of each row decision of `job` whose id is not
 * in `other_ids`. If `file_map` is not null, each file index is converted through `file_map`. */
static void add_decided_locations(struct withdrawal_checker *checker, const struct job *job,
                                  struct id_list other_ids, const uint32_t *file_map)
{
    bool *shared = mem_calloc(checker->transaction->decisions.count + 1, sizeof *shared);
    for (size_t i = 0; i < other_ids.count; i++)
        if (other_ids.items[i] <= (int64_t)checker->transaction->decisions.count)
            shared[other_ids.items[i]] = true;
    for (size_t i = 0; i < job->decision_count; i++) {
        struct row_location location = job->decisions[i].location;
        location.file = file_map ? file_map[location.file] : location.file;
        if (!shared[job->decisions[i].id])
            dict_add_key(&checker->decided_locations, STR_BYTES(location));
    }
    free(shared);
}

static bool has_changed_decision(const struct withdrawal_checker *checker,
                                 struct row_location location)
{
    return dict_find_key(&checker->decided_locations, STR_BYTES(location)) != DICT_ABSENT;
}

/* Sets `*is_displaced` if the row at `location` is a duplicate of a row in
 * `checker->decided_locations`. */
static bool check_duplicate_of_decided_row(struct withdrawal_checker *checker,
                                           struct row_location location, bool *is_displaced,
                                           struct error *error)
{
    struct run_builder *builder = checker->builder;
    if (!checker->decided_locations.keys.count || !builder->job.rules->dedupe.key_count)
        return true;
    if (!checker->index)
        checker->index = index_open(arena_format_text(&checker->transaction->arena, "%s/index.db",
                                                      builder->record->staged_directory),
                                    error);
    if (checker->index && !checker->rows)
        checker->rows = run_rows_open(&builder->job, checker->index, error);
    const struct row *row = checker->rows ? run_rows_read(checker->rows, location, error) : nullptr;
    for (size_t i = 0; row && i < row->problem_count; i++)
        *is_displaced |= !fate_keeps_row(row->problems[i].fate) && row->problems[i].other.line &&
                         has_changed_decision(checker, row->problems[i].other);
    return row != nullptr;
}

static bool init_withdrawal_checker(struct withdrawal_checker *checker, struct error *error)
{
    struct run_builder *builder = checker->builder;
    checker->old_run =
        run_open_for_rows(checker->transaction->workspace, &checker->transaction->history,
                          builder->record->supersedes, error);
    if (!checker->old_run)
        return false;
    checker->file_map = run_job_map_file_indexes(&checker->old_run->job, &builder->job,
                                                 &checker->transaction->arena);
    add_decided_locations(checker, &builder->job, checker->old_run->sources.decisions, nullptr);
    add_decided_locations(checker, &checker->old_run->job, builder->sources.decisions,
                          checker->file_map);
    return count_rows_with_changed_decisions(checker,
                                             run_job_map_file_indexes(&builder->job,
                                                                      &checker->old_run->job,
                                                                      &checker->transaction->arena),
                                             error);
}

static bool handle_withdrawn_row(void *context, uint64_t ordinal, struct error *error)
{
    struct withdrawal_checker *checker = context;
    struct row_location location;
    bool explained = false;
    if ((!checker->old_run && !init_withdrawal_checker(checker, error)) ||
        !index_locate_clean_row(checker->old_run->index, ordinal, &location, error) ||
        !match_decided_row(checker, location, &explained, error))
        return false;
    location.file = checker->file_map[location.file];
    if (!explained && !check_duplicate_of_decided_row(checker, location, &explained, error))
        return false;
    if (!explained && !checker->unexplained_count++)
        checker->first_unexplained = location;
    return true;
}

static void free_withdrawal_checker(struct withdrawal_checker *checker)
{
    run_rows_close(checker->rows);
    index_close(checker->index);
    run_close(checker->old_run);
    dict_free(&checker->decided_locations);
    dict_free(&checker->contents);
    free(checker->unmatched_counts.items);
    buf_free(&checker->content);
}

/* Adds `hold` to `builder->report`. The hold key contains the old and new clean.csv checksums, so
 * that a publish decision applies only to this pair of outputs. */
static void add_change_hold(struct run_transaction *transaction, struct run_builder *builder,
                            struct hold hold)
{
    hold.key = arena_format_text(
        &transaction->arena, "%s %.16s %.16s", hold_kind_get_name(hold.kind),
        builder->delivery->current->clean_sha256, builder->stats.file_sha256[FATE_CLEAN]);
    hold.column = "";
    report_add_hold(builder->report, &hold);
}

static void add_withdrawal_hold(const struct withdrawal_checker *checker)
{
    struct run_builder *builder = checker->builder;
    struct buf message = {};
    buf_add_cstr(&message, "This rerun would change or withdraw ");
    buf_add_count_and_noun(&message, checker->unexplained_count, "row");
    buf_printf(&message, " that run %" PRId64 " published%s %s line %" PRIu32 ".",
               builder->record->supersedes, checker->unexplained_count > 1 ? ", from" : ":",
               builder->job.inputs[checker->first_unexplained.file].name,
               checker->first_unexplained.line);
    add_change_hold(
        checker->transaction, builder,
        (struct hold){
            .kind = HOLD_WITHDRAWAL,
            .location = checker->first_unexplained,
            .message = buf_get_cstr(&message),
            .advice =
                "The published rows may have been posted, so they remain in effect. If the change "
                "is right, publish this run and post its released and withdrawn rows."});
    buf_free(&message);
}

static cJSON *diff_clean_files(struct withdrawal_checker *checker, struct error *error)
{
    struct run_transaction *transaction = checker->transaction;
    struct run_builder *builder = checker->builder;
    const struct journal_run *old_run = builder->delivery->current;
    struct diff_request request = {
        .before = {.report = builder->previous_report,
                   .sha256 = old_run->held ? nullptr : old_run->clean_sha256},
        .after = {.path = run_transaction_get_clean_path(transaction, builder->record),
                  .report = builder->report},
        .directory = transaction->dry_run ? nullptr : builder->record->staged_directory,
        .context = checker,
        .progress = transaction->progress,
    };
    if (!old_run->held)
        request.before.path = run_transaction_get_clean_path(transaction, old_run);
    if (!old_run->held && builder->delivery->number < (int64_t)transaction->history.delivery_count)
        request.on_withdrawn = handle_withdrawn_row;
    return diff_files(&request, error);
}

bool run_builder_compare_superseded_run(struct run_transaction *transaction,
                                        struct run_builder *builder, struct error *error)
{
    if (!builder->delivery->current)
        return true;
    builder->previous_report =
        run_load_report(transaction->workspace, builder->delivery->current, error);
    struct withdrawal_checker checker = {.transaction = transaction, .builder = builder};
    cJSON *diff = builder->previous_report ? diff_clean_files(&checker, error) : nullptr;
    if (diff && checker.unexplained_count)
        add_withdrawal_hold(&checker);
    free_withdrawal_checker(&checker);
    if (!diff)
        return false;
    if (builder->comparison_runs.omits_pruned_run &&
        json_get_count(json_get_member(diff, "released"), "rows"))
        add_change_hold(transaction, builder,
                        (struct hold){.kind = HOLD_PRUNED,
                                      .message =
                                          "This rerun would release rows, but a delivery that"
                                          " may have published the same keys has been pruned.",
                                      .advice = "Check that they have not been posted, then publish"
                                                " this run."});
    report_add_previous_run(builder->report, builder->previous_report, diff);
    return true;
}
