#include "transfer/load/load.h"
#include "base/unicode.h"
#include "cli/command.h"
#include "cli/output/print.h"

static void add_counts_json(cJSON *object, const char *table, const struct load_counts *counts)
{
    json_add_cstr(object, "table", table);
    json_add_count(object, "added", counts->added_delivery_count);
    json_add_count(object, "replaced", counts->replaced_delivery_count);
    json_add_count(object, "pruned", counts->missing_delivery_count);
    json_add_count(object, "rows_written", counts->written_row_count);
    json_add_count(object, "rows", counts->row_count);
}

static void print_load_json(const struct load_request *request, const struct load_result *result)
{
    cJSON *root = cJSON_CreateObject();
    json_add_cstr(root, "target", result->label);
    add_counts_json(root, request->table, &result->clean);
    if (request->rejects_table)
        add_counts_json(cJSON_AddObjectToObject(root, "rejects"), request->rejects_table,
                        &result->rejects);
    print_json(root);
    cJSON_Delete(root);
}

static void append_table_size(struct buf *out, const char *table, uint64_t row_count,
                              const char *noun)
{
    buf_add_cstr(out, "The table ");
    unicode_add_escaped_text(out, str_from_cstr(table));
    buf_add_cstr(out, " has ");
    buf_add_count_and_noun(out, row_count, noun);
    buf_add_cstr(out, ".\n");
}

static void print_load_text(const struct load_request *request, const struct load_result *result)
{
    const struct load_counts *counts = &result->clean;
    struct buf text = {};
    if (counts->added_delivery_count || counts->replaced_delivery_count) {
        buf_add_cstr(&text, "Loaded ");
        buf_add_count_and_noun(&text, counts->written_row_count, "row");
        buf_add_cstr(&text, " of ");
        buf_add_count_and_noun(
            &text, counts->added_delivery_count + counts->replaced_delivery_count, "delivery");
        if (counts->replaced_delivery_count)
            buf_printf(&text, ", replacing the earlier rows of %zu",
                       counts->replaced_delivery_count);
        buf_add_cstr(&text, ".\n");
    } else {
        buf_add_cstr(&text, "There was nothing new to load.\n");
    }
    append_table_size(&text, request->table, counts->row_count, "clean row");
    if (request->rejects_table)
        append_table_size(&text, request->rejects_table, result->rejects.row_count,
                          "quarantined row");
    print_result(buf_get_str(&text));
    buf_free(&text);
}

static enum status report_load_result(const struct load_request *request,
                                      const struct load_result *result, bool as_json)
{
    (as_json ? print_load_json : print_load_text)(request, result);
    if (!result->is_registered)
        print_message("This account cannot write to the workspace, so rowcall prune will not wait "
                      "for this target.");
    if (!result->clean.missing_delivery_count)
        return STATUS_OK;
    struct buf count = {};
    buf_add_count_and_noun(&count, result->clean.missing_delivery_count, "pruned delivery");
    print_message("The table lacks rows of %s, which can no longer be loaded.",
                  buf_get_cstr(&count));
    buf_free(&count);
    return result->clean.is_new_table ? STATUS_ATTENTION : STATUS_OK;
}

static enum status run_load(const struct invocation *invocation, struct error *error)
{
    const char *const *options = invocation->options;
    const struct load_request request = {.location = invocation->operands.items[0],
                                         .table = options[OPTION_TABLE],
                                         .rejects_table = options[OPTION_REJECTS],
                                         .accepts_column_changes =
                                             options[OPTION_ACCEPT_COLUMNS] != nullptr,
                                         .progress = print_get_progress()};
    if (!request.table) {
        error_set(error, STATUS_USAGE, "load needs a table. Name it with --table NAME.");
        return error->status;
    }
    if (options[OPTION_FORGET] && options[OPTION_JSON]) {
        error_set(error, STATUS_USAGE, "--forget has no result for --json to print. Omit --json.");
        return error->status;
    }
    struct workspace *workspace = workspace_open(options[OPTION_WORKSPACE], error);
    struct load_result result = {};
    bool ok = workspace && (options[OPTION_FORGET] ? load_unregister_target : load_workspace)(
                               workspace, &request, &result, error);
    enum status status = ok ? STATUS_OK : error->status;
    if (ok && options[OPTION_FORGET])
        print_message("rowcall prune no longer waits for %s. Its table is unchanged.",
                      result.label);
    else if (ok)
        status = report_load_result(&request, &result, options[OPTION_JSON]);
    arena_free(&result.arena);
    workspace_close(workspace);
    return status;
}

const struct command command_load = {
    .name = "load",
    .summary = "load the clean rows into SQLite or PostgreSQL, exactly once",
    .examples = "rowcall load ledger.db --table payments\n"
                "rowcall load postgresql://etl@db/finance --table payments --rejects rejects",
    .usage = "TARGET --table NAME",
    .description =
        "Makes the table hold exactly the clean rows of every delivery's current run, with the "
        "delivery's number in the column _delivery. TARGET is a SQLite file or a postgresql:// "
        "URI. The table is created if necessary, with ids as text and exact amounts.\n\n"
        "Each run is loaded in one transaction, which is recorded in the target. Repeating the "
        "command, after a failure or at the same time, adds no row twice. A rerun replaces its "
        "delivery's rows. If a run's columns differ from the table's, it is refused with exit "
        "code 2.\n\n"
        "A password is never printed or stored. Keep it in ~/.pgpass or PGPASSWORD, because other "
        "accounts can see a command line.",
    .options = {OPTION_TABLE, OPTION_REJECTS, OPTION_ACCEPT_COLUMNS, OPTION_FORGET,
                OPTION_WORKSPACE, OPTION_JSON},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_load,
};
