#include "transfer/load/load.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/digest.h"
#include "export/database/loaded_table.h"
#include "input/csv/csv_reader.h"
#include "state/output_path.h"
#include "state/run.h"
#include "state/status.h"
#include "store/journal/checkpoint.h"
#include "store/journal/journal_targets.h"
#include "store/journal/journal_write.h"
#include "transfer/load/reject_rows.h"

enum {
    PROGRESS_INTERVAL_ROWS = 1 << 12
};

struct load_context {
    struct workspace *workspace;
    struct target target;
    struct history history;
    const struct journal_run *run; /* the run that is being loaded */
};

/* Copies the data rows of the clean.csv in `reader` to `target`, and adds all bytes to `digest`. */
static bool copy_csv_rows(struct csv_reader *reader, uint64_t row_count, struct target *target,
                          struct digest *digest, struct error *error)
{
    for (uint64_t index = 0;; index++) {
        struct str row;
        if (!csv_reader_read_row(reader, &row, error))
            return false;
        if (!row.len)
            return true;
        digest_add_bytes(digest, row);
        if (index && !target->driver->copy_row(target, row, error))
            return false;
        if (index % PROGRESS_INTERVAL_ROWS == 0 &&
            !progress_report(&target->progress, "Loading", (double)index / (double)row_count,
                             error))
            return false;
    }
}

static bool copy_clean_rows(void *context, struct target *target, struct error *error)
{
    const struct load_context *load = context;
    char *path = workspace_make_path(load->workspace, "%s/clean.csv", load->run->directory);
    struct csv_reader reader;
    struct digest *digest = digest_start();
    char sha256[SHA256_HEX_SIZE];
    bool ok = csv_reader_open(&reader, path, error) &&
              copy_csv_rows(&reader, load->run->rows[FATE_CLEAN], target, digest, error);
    digest_finish(digest, sha256);
    if (ok && strcmp(sha256, load->run->clean_sha256) != 0)
        ok = error_set(error, STATUS_FAILED,
                       "%s has changed since it was published, so it was not loaded. Restore it "
                       "from a backup; rowcall verify checks the whole workspace.",
                       path);
    csv_reader_close(&reader);
    free(path);
    return ok;
}

static bool copy_reject_rows(void *context, struct target *target, struct error *error)
{
    const struct load_context *load = context;
    return reject_rows_copy(load->workspace, &load->history, load->run->number, target, error);
}

/* Fills `rows` for the current run of `delivery`, except for the columns of clean rows. */
static bool init_delivery_rows(struct load_context *load, const struct journal_delivery *delivery,
                               bool is_rejects, struct delivery_rows *rows, struct error *error)
{
    const struct journal_run *run = delivery->current;
    *rows =
        (struct delivery_rows){{delivery->number, run->number, .checksum = ""}, .context = load};
    if (!is_rejects) {
        rows->copy_rows = copy_clean_rows;
        rows->record.checksum = run->held ? "" : run->clean_sha256;
        rows->record.row_count = run->held ? 0 : run->rows[FATE_CLEAN];
        return true;
    }
    enum delivery_state state;
    if (!status_get_delivery_state(load->workspace, delivery, &state, error))
        return false;
    rows->copy_rows = copy_reject_rows;
    rows->columns = reject_rows_get_columns(&rows->column_count);
    if (delivery_state_is_open(state) && run->rows[FATE_QUARANTINED]) {
        rows->record.checksum = run->directory;
        rows->record.row_count = run->rows[FATE_QUARANTINED];
    }
    return true;
}

static bool load_delivery(struct load_context *load, struct loaded_table *table, bool is_rejects,
                          struct load_counts *counts, struct error *error)
{
    const struct journal_run *run = load->run;
    const struct load_record *loaded = loaded_table_find_record(table, run->delivery);
    struct delivery_rows rows;
    if (!init_delivery_rows(load, &load->history.deliveries[run->delivery - 1], is_rejects, &rows,
                            error))
        return false;
    bool is_current = loaded ? loaded->is_intact && loaded->run == run->number &&
                                   strcmp(loaded->checksum, rows.record.checksum) == 0
                             : !is_rejects && run->held;
    if (!is_current && !is_rejects && run->pruned) {
        counts->missing_delivery_count += rows.record.row_count > 0;
        return true;
    }
    counts->row_count += rows.record.row_count;
    if (is_current)
        return true;
    struct report *report = nullptr;
    if (!is_rejects && !run->held) {
        if (!(report = run_load_report(load->workspace, run, error)))
            return false;
        rows.columns = report->outputs.items;
        rows.column_count = report->outputs.count;
    }
    bool is_replaced = false;
    bool ok = loaded_table_replace_delivery(table, &rows, &is_replaced, error);
    if (is_replaced) {
        ++*(loaded ? &counts->replaced_delivery_count : &counts->added_delivery_count);
        counts->written_row_count += rows.record.row_count;
    }
    report_free(report);
    return ok;
}

static bool check_history_covers_table(const struct load_context *load,
                                       const struct loaded_table *table, struct error *error)
{
    LIST_EACH(record, table->records)
        if (record->run > (int64_t)load->history.run_count ||
            record->delivery > (int64_t)load->history.delivery_count)
            return error_set(error, STATUS_REFUSED,
                             "The table \"%s\" has run %" PRId64 ", which %s lacks, so this is an "
                             "older copy of the workspace. Load from the current copy, or into a "
                             "new table.",
                             table->name, record->run, load->workspace->path);
    return true;
}

/* Loads the current runs into the open `table`, oldest first. */
static bool load_table(struct load_context *load, struct loaded_table *table, bool is_rejects,
                       struct load_counts *counts, struct error *error)
{
    counts->is_new_table = !table->existed;
    bool ok = check_history_covers_table(load, table, error);
    for (size_t i = 0; ok && i < load->history.run_count; i++) {
        load->run = &load->history.runs[i];
        if (load->history.deliveries[load->run->delivery - 1].current == load->run)
            ok = load_delivery(load, table, is_rejects, counts, error);
    }
    return ok;
}

/* Sets `result->label`, which for a file is its absolute path. */
static bool resolve_label(const struct workspace *workspace, const struct load_request *request,
                          struct load_result *result, struct error *error)
{
    *result = (struct load_result){};
    result->label = target_remove_password(request->location, &result->arena, error);
    if (!result->label || target_is_uri(request->location))
        return result->label != nullptr;
    char *path = output_path_resolve(workspace, request->location, error);
    result->label = arena_strdup_or_null(&result->arena, path);
    free(path);
    return result->label != nullptr;
}

static bool is_journal_writable(const struct workspace *workspace)
{
    char *path = workspace_make_path(workspace, "review.db");
    bool is_writable = access(path, W_OK) == 0;
    free(path);
    return is_writable;
}

static bool register_target(struct workspace *workspace, const struct load_request *request,
                            const struct load_result *result, int64_t last_run, struct error *error)
{
    const struct journal_target target = {result->label, request->table, last_run};
    return !result->is_registered || journal_save_target(workspace->journal, &target, error);
}

/* Reads the history after opening the tables, so that it includes every run recorded by a
 * concurrent loader. */
static bool load_tables(struct load_context *load, const struct load_request *request,
                        const char *feed_id, struct load_result *result, struct error *error)
{
    struct workspace *workspace = load->workspace;
    struct loaded_table clean = {&load->target, request->table, feed_id,
                                 .accepts_column_changes = request->accepts_column_changes};
    struct loaded_table rejects = {&load->target, request->rejects_table,
                                   .feed_id =
                                       arena_format_text(&result->arena, "%s rejects", feed_id)};
    return loaded_table_open(&clean, error) &&
           (!rejects.name || loaded_table_open(&rejects, error)) &&
           register_target(workspace, request, result, 0, error) &&
           journal_read_history(workspace->journal, &result->arena, &load->history, error) &&
           workspace_wait_for_commit(workspace, error) &&
           load_table(load, &clean, false, &result->clean, error) &&
           register_target(workspace, request, result, (int64_t)load->history.run_count, error) &&
           (!rejects.name || load_table(load, &rejects, true, &result->rejects, error));
}

bool load_workspace(struct workspace *workspace, const struct load_request *request,
                    struct load_result *result, struct error *error)
{
    struct receipt_list receipts;
    if (!resolve_label(workspace, request, result, error) ||
        !checkpoint_check_journal(workspace, error) ||
        !journal_read_receipts(workspace->journal, &result->arena, &receipts, error))
        return false;
    if (request->rejects_table &&
        str_equal_caseless(str_from_cstr(request->table), str_from_cstr(request->rejects_table)))
        return error_set(error, STATUS_USAGE,
                         "--table and --rejects name the same table. Give each its own.");
    result->is_registered = is_journal_writable(workspace);
    if (!receipts.count)
        return true;
    struct load_context load = {workspace,
                                .target = {.label = result->label, .progress = request->progress}};
    const char *location = target_is_uri(request->location) ? request->location : result->label;
    /* The checksum of the first receipt identifies the workspace, even after it is moved. */
    bool ok = target_connect(&load.target, location, error) &&
              load_tables(&load, request, receipts.items[0].sha256, result, error);
    target_close(&load.target);
    return ok;
}

bool load_unregister_target(struct workspace *workspace, const struct load_request *request,
                            struct load_result *result, struct error *error)
{
    /* The directory of a former target may be missing; then use `request->location` unresolved. */
    if (!resolve_label(workspace, request, result, error) && error->status != STATUS_FAILED)
        return false;
    error->message[0] = '\0';
    result->label = result->label ? result->label : request->location;
    const struct journal_target target = {result->label, request->table, 0};
    bool was_known = false;
    return journal_delete_target(workspace->journal, &target, &was_known, error) &&
           (was_known ||
            error_set(error, STATUS_USAGE,
                      "This workspace has not loaded the table \"%s\" in %s. rowcall status lists "
                      "its targets.",
                      request->table, result->label));
}
