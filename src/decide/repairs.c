#include "decide/repairs.h"

#include <stdlib.h>

#include "decide/decide_internal.h"

/* Adds to `locations` each row of `run` that the current account's pending decisions fix, repair or
 * drop. A repair would override the fix, or have no effect. */
static bool collect_decided_rows(struct run *run, struct dict *locations, struct error *error)
{
    struct arena arena = {};
    struct decision_list pending;
    row_decision_list rows = {};
    bool ok = decide_list_pending_decisions(run->workspace, &arena, &pending, error);
    for (size_t i = 0; ok && i < pending.count; i++)
        if (decision_covers_rows(pending.items[i].kind))
            ok = decide_list_row_decisions(run, &pending.items[i], &arena, &rows, error);
    LIST_EACH(row, rows)
        if (row->action == ROW_FIX || row->action == ROW_DROP)
            dict_add_key(locations, STR_BYTES(row->location));
    free(rows.items);
    arena_free(&arena);
    return ok;
}

static struct row_repair copy_repair(struct row_repair repair, struct arena *arena)
{
    const char **texts[] = {&repair.line, &repair.description, &repair.diff.before,
                            &repair.diff.after};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_strdup(arena, *texts[i]);
    return repair;
}

static bool report_missing_repair(struct run *run, const selected_row_list *selected,
                                  const struct row_repairs *choices, bool is_decided,
                                  struct error *error)
{
    if (selected->count > 1)
        return error_set(error, STATUS_USAGE,
                         "None of these rows has exactly one repair and is still undecided. Type a"
                         " line again with rowcall decide fix LINE " WHOLE_ROW
                         " TEXT, or drop it.");
    struct buf message = {};
    run_describe_location(&message, run, selected->items[0].location);
    if (is_decided) {
        buf_add_cstr(&message, " is changed by a pending decision. rowcall undo cancels that.");
    } else {
        buf_add_cstr(&message, choices->count ? " may have more than one reading"
                                              : " does not become a typical clean row by adding or "
                                                "removing one separator or quote");
        for (size_t i = 0; i < choices->count; i++)
            buf_printf(&message, "%s [%s]", i ? " or" : ", such as", choices->items[i].diff.after);
        buf_add_cstr(&message, ". If it is quarantined, correct it with rowcall decide fix (the"
                               " column " WHOLE_ROW " is the whole line), or drop it.");
    }
    error_set(error, STATUS_USAGE, "No repair: %s", buf_get_cstr(&message));
    buf_free(&message);
    return false;
}

static bool find_selected_repairs(struct run *run, const selected_row_list *selected,
                                  const struct progress *progress, struct arena *arena,
                                  row_repair_list *repairs, struct error *error)
{
    struct dict skipped_locations = {};
    struct arena scratch = {};
    struct row_repairs choices = {};
    bool is_decided = false;
    bool ok = collect_decided_rows(run, &skipped_locations, error);
    for (size_t i = 0; ok && i < selected->count; i++) {
        arena_reset(&scratch);
        ok = progress_report(progress, "Finding repairs", (double)i / (double)selected->count,
                             error) &&
             run_find_repairs(run, selected->items[i].location, &scratch, &choices, error);
        if (!ok || !choices.is_unambiguous)
            continue;
        /* Adding the location also skips a row that is selected twice. */
        size_t known_count = skipped_locations.keys.count;
        is_decided =
            dict_add_key(&skipped_locations, STR_BYTES(choices.items[0].location)) < known_count;
        if (!is_decided)
            *LIST_ADD(*repairs) = copy_repair(choices.items[0], arena);
    }
    ok =
        ok && (repairs->count || report_missing_repair(run, selected, &choices, is_decided, error));
    dict_free(&skipped_locations);
    arena_free(&scratch);
    return ok;
}

bool decide_list_repairs(struct run *run, const struct row_selector *rows,
                         const struct progress *progress, struct arena *arena,
                         row_repair_list *repairs, struct error *error)
{
    selected_row_list selected = {};
    bool ok = decide_select_rows(run, rows, arena, &selected, error) &&
              find_selected_repairs(run, &selected, progress, arena, repairs, error);
    free(selected.items);
    return ok;
}

static void describe_repairs(struct buf *description, const struct run *run,
                             const row_repair_list *repairs, size_t selected_count)
{
    buf_add_cstr(description, "Repair ");
    if (repairs->count == 1) {
        run_describe_location(description, run, repairs->items[0].location);
        buf_printf(description, ": %s", repairs->items[0].description);
    } else {
        buf_add_count_and_noun(description, repairs->count, "row");
    }
    if (selected_count > repairs->count) {
        buf_add_cstr(description, "; ");
        buf_add_count(description, selected_count - repairs->count);
        buf_add_cstr(description, " more left unchanged");
    }
}

bool decide_resolve_repairs(struct run *run, const struct decision *decision, struct arena *arena,
                            struct resolved_decision *resolved, struct buf *description,
                            struct error *error)
{
    selected_row_list selected = {};
    row_repair_list repairs = {};
    bool ok = decide_select_rows(run, &decision->rows, arena, &selected, error) &&
              find_selected_repairs(run, &selected, &(struct progress){}, arena, &repairs, error);
    LIST_EACH(repair, repairs)
        *LIST_ADD(resolved->rows) = (struct row_decision){.action = ROW_FIX,
                                                          .location = repair->location,
                                                          .fingerprint = repair->fingerprint,
                                                          .column = WHOLE_ROW,
                                                          .result = repair->line};
    resolved->record.row_count = repairs.count;
    if (ok)
        describe_repairs(description, run, &repairs, selected.count);
    free(selected.items);
    free(repairs.items);
    return ok;
}
