#include <inttypes.h>

#include "base/unicode.h"
#include "cli/command.h"
#include "cli/output/outcome.h"
#include "cli/output/print.h"
#include "cli/output/progress_bar.h"
#include "transfer/export/export.h"

static void print_export_json(const struct export_source *source, const char *path)
{
    cJSON *json = cJSON_CreateObject();
    json_add_cstr(json, "file", path);
    json_add_id(json, "run", source->is_ledger ? 0 : source->runs[0]->number);
    cJSON *runs = cJSON_AddArrayToObject(json, "runs");
    for (size_t i = 0; i < source->run_count; i++)
        cJSON_AddItemToArray(runs, cJSON_CreateNumber((double)source->runs[i]->number));
    json_add_cstr(json, "status", source->runs[0]->held ? "held" : "published");
    print_json(json);
    cJSON_Delete(json);
}

static void print_export_text(const struct export_source *source, const char *path)
{
    struct buf out = {};
    buf_add_cstr(&out, "Exported ");
    if (source->is_ledger)
        buf_add_count_and_noun(&out, source->run_count, "delivery");
    else
        buf_printf(&out, "run %" PRId64, source->runs[0]->number);
    buf_add_cstr(&out, " to ");
    unicode_add_escaped_text(&out, str_from_cstr(path));
    buf_add_cstr(&out,
                 source->runs[0]->held ? "\nThe run is held, so it has no clean rows.\n" : "\n");
    print_result(buf_get_str(&out));
    buf_free(&out);
}

static void print_omissions(struct export_context *context)
{
    if (!context->source.is_ledger) {
        outcome_print_held_rerun(context->workspace, context->source.runs[0]->number);
        return;
    }
    struct buf omissions = {};
    export_describe_ledger_omissions(&omissions, &context->history);
    if (omissions.len)
        print_message("%s", buf_get_cstr(&omissions));
    buf_free(&omissions);
}

static enum status run_export(const struct invocation *invocation, struct error *error)
{
    const char *path = invocation->operands.items[0];
    const struct export_scope scope = {.run = invocation->run,
                                       .is_ledger = invocation->options[OPTION_ALL] != nullptr};
    if (scope.run && scope.is_ledger) {
        error_write(error, STATUS_USAGE, "--all covers every delivery. Remove --run or --all.");
        return STATUS_USAGE;
    }
    struct workspace *workspace = workspace_open(invocation->options[OPTION_WORKSPACE], error);
    if (!workspace)
        return error->status;
    struct progress progress = print_get_progress();
    progress_bar_disable_forced_exit();
    struct export_context context;
    bool ok = export_context_open(&context, workspace, &scope, &progress, error) &&
              export_write_file(&context, path, error);
    if (ok) {
        (invocation->options[OPTION_JSON] ? print_export_json : print_export_text)(&context.source,
                                                                                   path);
        print_omissions(&context);
    }
    export_context_close(&context);
    workspace_close(workspace);
    return ok ? STATUS_OK : error->status;
}

const struct command command_export = {
    .name = "export",
    .summary = "write a workbook, a web page or an audit pack",
    .examples = "rowcall export october.xlsx\nrowcall export october.html --run 3\n"
                "rowcall export audit.zip --all",
    .usage = "OUT.xlsx\nOUT.html\nOUT.zip",
    .description =
        "A workbook has a Summary sheet, followed by the clean, quarantined and dropped rows, with "
        "each failing cell marked. Identifiers are stored as text, amounts as numbers and dates as "
        "dates. No cell is a formula. The export of a held run says that it is held, and omits the "
        "clean rows. rowcall import reads the corrections and decisions that were entered on the "
        "Quarantined sheet.\n\n"
        "A web page is a single-file summary: the reconciliation of rows and money, the problems, "
        "the trend over deliveries and the decisions.\n\n"
        "An audit pack has the delivery's inputs, rules, decisions, outputs and receipts, with a "
        "report and checksums. rowcall verify checks it without the workspace.\n\n"
        "--all covers the current run of every published delivery, as one ledger.\n\n"
        "Only you can read the new file. It may overwrite an earlier export, but no other file.",
    .options = {OPTION_ALL, OPTION_WORKSPACE, OPTION_RUN, OPTION_JSON},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_export,
};
