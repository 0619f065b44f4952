/* resend_holds.c - holds that prevent the same rows from being published twice. */
#include <inttypes.h>

#include "decide/hold_forecast.h"
#include "ops/run_builder/resent_rows.h"
#include "ops/run_builder/workspace_holds.h"
#include "report/report_builder.h"
#include "state/across.h"
#include "store/journal/journal_write.h"

enum {
    LISTED_FILES_MAX = 5
};

/* The files that cause one hold: the file count, the concatenated checksums and the hold
 * message. */
struct hold_cause_files {
    size_t count;
    struct buf checksums;
    struct buf message;
};

/* Adds the checksum `sha256` to `files`. Returns true if the caller should describe the file in
 * `files->message`, which lists at most LISTED_FILES_MAX files. */
static bool add_hold_file(struct hold_cause_files *files, const char *sha256)
{
    buf_add_cstr(&files->checksums, sha256);
    if (files->count && files->count < LISTED_FILES_MAX)
        buf_add_char(&files->message, ' ');
    return files->count++ < LISTED_FILES_MAX;
}

static void add_hold_for_files(struct run_transaction *transaction, struct run_builder *builder,
                               struct hold_cause_files *files, enum hold_kind kind,
                               const char *advice)
{
    if (files->count > LISTED_FILES_MAX) {
        buf_add_cstr(&files->message, " The same goes for ");
        buf_add_count_and_noun(&files->message, files->count - LISTED_FILES_MAX, "more file");
        buf_add_char(&files->message, '.');
    }
    if (files->count) {
        report_add_hold(builder->report, &(struct hold){.kind = kind,
                                                        .key = across_format_hold_key(
                                                            kind, buf_get_str(&files->checksums),
                                                            &transaction->arena),
                                                        .column = "",
                                                        .message = buf_get_cstr(&files->message),
                                                        .advice = advice});
    }
    buf_free(&files->checksums);
    buf_free(&files->message);
}

static void add_duplicate_files_hold(struct run_transaction *transaction,
                                     struct run_builder *builder)
{
    const struct job *job = &builder->job;
    struct hold_cause_files files = {};
    struct dict seen = {};
    const char **names = arena_calloc(&transaction->arena, job->input_count, sizeof *names);
    for (size_t i = 0; i < job->input_count; i++) {
        const struct job_input *input = &job->inputs[i];
        size_t index = dict_add_key(&seen, str_from_cstr(input->sha256));
        if (!names[index])
            names[index] = input->name;
        else if (add_hold_file(&files, input->sha256))
            buf_printf(&files.message, "%s is the same file as %s, so its rows would count twice.",
                       input->name, names[index]);
    }
    dict_free(&seen);
    add_hold_for_files(transaction, builder, &files, HOLD_TWICE,
                       "Clean the delivery again with each file only once.");
}

static void add_altered_runs_hold(struct run_transaction *transaction, struct run_builder *builder)
{
    struct hold_cause_files files = {};
    for (size_t i = 0; i < builder->altered_runs.count; i++) {
        const struct journal_run *run =
            &transaction->history.runs[builder->altered_runs.items[i] - 1];
        if (add_hold_file(&files, run->clean_sha256))
            buf_printf(&files.message,
                       "%s is missing or has been changed, so a retry of its rows would go unseen.",
                       run_transaction_get_clean_path(transaction, run));
    }
    add_hold_for_files(
        transaction, builder, &files, HOLD_ALTERED,
        "Restore that file from a backup and replay; or check for retries yourself, and"
        " publish.");
}

/* Returns the delivery for which `transaction` publishes the input with `sha256`, or 0. */
static int64_t find_staged_publishing_delivery(const struct run_transaction *transaction,
                                               const char *sha256)
{
    for (size_t i = 0; i < transaction->sources.count; i++) {
        const struct journal_run *run =
            &transaction->history.runs[transaction->stored_run_count + i];
        const struct run_sources *sources = &transaction->sources.items[i];
        bool is_first = !run->supersedes || transaction->history.runs[run->supersedes - 1].held;
        for (size_t j = 0; is_first && !run->held && j < sources->input_count; j++)
            if (strcmp(sources->inputs[j].sha256, sha256) == 0)
                return run->delivery;
    }
    return 0;
}

/* Returns the first published run with `clean_sha256` that does not belong to `delivery`, or
 * null. */
static const struct journal_run *find_identical_run(const struct history *history, int64_t delivery,
                                                    const char *clean_sha256)
{
    for (size_t i = 0; i < history->run_count; i++) {
        const struct journal_run *run = &history->runs[i];
        if (!run->held && run->delivery != delivery && run->rows[FATE_CLEAN] &&
            strcmp(run->clean_sha256, clean_sha256) == 0)
            return run;
    }
    return nullptr;
}

/* Adds HOLD_RESENT to `builder->report` if another delivery published identical clean rows, for
 * example from a recompressed copy of the same file. Earlier runs of `builder->delivery` are also
 * compared, because a decision that changes one row leaves the other rows duplicated. */
static void add_identical_rows_hold(struct run_transaction *transaction,
                                    struct run_builder *builder)
{
    const struct history *history = &transaction->history;
    int64_t delivery = builder->delivery->number;
    if (!builder->stats.rows[FATE_CLEAN])
        return;
    const struct journal_run *original =
        find_identical_run(history, delivery, builder->stats.file_sha256[FATE_CLEAN]);
    if (!original)
        original = resent_rows_find_run(transaction, builder);
    const char *subject = original ? "The clean rows are" : "As first cleaned, the clean rows were";
    for (size_t i = 0; !original && i < history->run_count; i++)
        if (history->runs[i].delivery == delivery)
            original = find_identical_run(history, delivery, history->runs[i].clean_sha256);
    if (!original)
        return;
    const struct hold hold = {
        .kind = HOLD_RESENT,
        .key = arena_format_text(&transaction->arena, HOLD_KEY_RESENT_ROWS "%" PRId64,
                                 original->delivery),
        .column = "",
        .message = arena_format_text(&transaction->arena,
                                     "%s exactly those that delivery %" PRId64
                                     " published in run %" PRId64 ", so they would count twice.",
                                     subject, original->delivery, original->number),
        .advice = "If the file was only packed or saved again, set it aside with decide dismiss. If"
                  " the rows are new, publish this run."};
    report_add_hold(builder->report, &hold);
}

bool run_builder_add_resend_holds(struct run_transaction *transaction, struct run_builder *builder,
                                  struct error *error)
{
    add_duplicate_files_hold(transaction, builder);
    add_altered_runs_hold(transaction, builder);
    /* The remaining holds apply only to an unpublished delivery. */
    if (builder->delivery->current && !builder->delivery->current->held)
        return true;
    struct hold_cause_files files = {};
    bool ok = true;
    for (size_t i = 0; ok && transaction->stored_run_count && i < builder->job.input_count; i++) {
        const struct job_input *input = &builder->job.inputs[i];
        int64_t publisher = find_staged_publishing_delivery(transaction, input->sha256);
        ok = publisher ||
             journal_find_publishing_delivery(transaction->workspace->journal, input->sha256,
                                              builder->delivery->number, &publisher, error);
        if (ok && publisher && add_hold_file(&files, input->sha256))
            buf_printf(&files.message, "%s was already published, in delivery %" PRId64 ".",
                       input->name, publisher);
    }
    if (!files.count)
        add_identical_rows_hold(transaction, builder);
    add_hold_for_files(transaction, builder, &files, HOLD_RESENT,
                       "Clean only the files that are new.");
    return ok;
}
