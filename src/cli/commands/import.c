#include "transfer/import/import.h"

#include "cli/command.h"
#include "cli/output/print.h"
#include "cli/output/progress_bar.h"
#include "report/summary.h"
#include "state/next_step.h"
#include "state/status.h"

enum {
    LISTED_ROWS_MAX = 50 /* accepted or ignored rows; every refused row is listed */
};

static void add_entries_json(cJSON *object, const char *key, const import_entry_list *entries)
{
    cJSON *list = cJSON_AddArrayToObject(object, key);
    LIST_EACH(entry, *entries) {
        cJSON *item = json_append_object(list);
        json_add_cstr(item, "file", entry->file);
        json_add_id(item, "line", entry->line);
        json_add_cstr(item, "label", entry->label);
        json_add_cstr(item, "message", entry->message);
    }
}

static void add_impact_part_json(cJSON *effect, const char *key, const struct impact_part *part)
{
    cJSON *object = cJSON_AddObjectToObject(effect, key);
    json_add_count(object, "rows", part->row_count);
    cJSON_AddItemToObject(
        object, "amounts",
        currency_sums_build_json(part->amounts.list.items, part->amounts.list.count));
}

static void print_import_json(const struct import_plan *plan, bool is_dry_run)
{
    cJSON *json = cJSON_CreateObject();
    json_add_cstr(json, "file", plan->name);
    json_add_cstr(json, "sha256", plan->workbook.sha256);
    json_add_cstr(json, "last_editor", plan->workbook.last_editor);
    cJSON_AddBoolToObject(json, "dry_run", is_dry_run);
    add_entries_json(json, "accepted", &plan->accepted);
    add_entries_json(json, "refused", &plan->refused);
    add_entries_json(json, "ignored", &plan->ignored);
    json_add_count(json, "repeated", plan->repeated_count);
    cJSON *effects = cJSON_AddArrayToObject(json, "effects");
    cJSON *decisions = cJSON_AddArrayToObject(json, "decisions");
    LIST_EACH(batch, plan->batches) {
        cJSON *effect = json_append_object(effects);
        json_add_id(effect, "delivery", batch->run->delivery->number);
        add_impact_part_json(effect, "released", &batch->impact.released);
        add_impact_part_json(effect, "withdrawn", &batch->impact.withdrawn);
        add_impact_part_json(effect, "dropped", &batch->impact.dropped);
        add_impact_part_json(effect, "changed", &batch->impact.changed);
        for (size_t i = 0; batch->saved && i < batch->decisions.count; i++)
            cJSON_AddItemToArray(decisions, status_serialize_decision(&batch->saved[i]));
    }
    print_json(json);
    cJSON_Delete(json);
}

static void append_entries(struct buf *out, const char *title, const import_entry_list *entries,
                           size_t limit)
{
    if (!entries->count)
        return;
    buf_printf(out, "\n%s\n", title);
    struct buf line = {};
    for (size_t i = 0; i < min_size(entries->count, limit); i++) {
        line.len = 0;
        buf_printf(&line, "%s: %s", entries->items[i].label, entries->items[i].message);
        summary_wrap_text(out, "  - ", buf_get_str(&line));
    }
    buf_free(&line);
    if (entries->count > limit)
        buf_printf(out, "  and %zu more, which --json lists\n", entries->count - limit);
}

static void append_heading(struct buf *out, const struct import_plan *plan, bool is_dry_run)
{
    struct buf line = {};
    import_describe_plan(&line, plan, is_dry_run ? "Would import" : "Imported");
    summary_wrap_text(out, "", buf_get_str(&line));
    LIST_EACH(batch, plan->batches) {
        line.len = 0;
        import_describe_effect(&line, batch);
        summary_wrap_text(out, "  Effect    ", buf_get_str(&line));
    }
    buf_free(&line);
}

static void print_import_text(const struct import_plan *plan, bool is_dry_run,
                              const char *workspace)
{
    struct buf out = {};
    append_heading(&out, plan, is_dry_run);
    append_entries(&out, "Changes", &plan->accepted, LISTED_ROWS_MAX);
    append_entries(&out, "Notes without a change, which are not saved", &plan->ignored,
                   LISTED_ROWS_MAX);
    append_entries(&out, "Refused", &plan->refused, SIZE_MAX);
    if (plan->decision_count && !is_dry_run) {
        buf_add_cstr(&out, "\nNext: rowcall replay");
        next_step_add_workspace_option(&out, workspace);
        buf_add_char(&out, '\n');
    }
    print_result(buf_get_str(&out));
    buf_free(&out);
}

static enum status run_import(const struct invocation *invocation, struct error *error)
{
    struct workspace *workspace = workspace_open(invocation->options[OPTION_WORKSPACE], error);
    if (!workspace)
        return error->status;
    bool is_dry_run = invocation->options[OPTION_DRY_RUN] != nullptr;
    struct progress progress = print_get_progress();
    struct import_plan plan;
    bool ok =
        import_plan_build(&plan, workspace, invocation->operands.items[0], &progress, error) &&
        (is_dry_run || import_plan_save(&plan, error));
    if (ok && invocation->options[OPTION_JSON])
        print_import_json(&plan, is_dry_run);
    else if (ok)
        print_import_text(&plan, is_dry_run, workspace->path);
    if (ok && plan.refused.count)
        ok = error_set(
            error, plan.accepted.count || plan.repeated_count ? STATUS_ATTENTION : STATUS_REFUSED,
            "%zu %s refused. After correcting the workbook, import it again.", plan.refused.count,
            plan.refused.count == 1 ? "row is" : "rows are");
    import_plan_free(&plan);
    workspace_close(workspace);
    return ok ? STATUS_OK : error->status;
}

const struct command command_import = {
    .name = "import",
    .summary = "save the corrections in an exported workbook as decisions",
    .examples = "rowcall import october.xlsx --dry-run\nrowcall import october.xlsx",
    .usage = "FILE [--dry-run]",
    .description =
        "Reads the Quarantined sheet of a workbook from rowcall export. Each edited cell becomes a "
        "fix, and each Decision becomes a drop, waive or distinct. The decisions are pending until "
        "rowcall replay applies them. Their notes record the workbook's checksum and last "
        "editor.\n\n"
        "The sheet may be sorted and filtered, and rows may be deleted. A cell that the "
        "spreadsheet has only reformatted is no edit. A row is refused if the spreadsheet has "
        "damaged a cell, or if the row has changed since the export. The other rows are then "
        "imported, and the exit code is 3, or 2 if there are none. Importing a workbook again adds "
        "only what is new.",
    .options = {OPTION_DRY_RUN, OPTION_WORKSPACE, OPTION_JSON},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_import,
};
