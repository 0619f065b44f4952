#include "ui/actions/confirm_bulk.h"

#include "ui/actions/confirm_decision.h"
#include "ui/actions/save_decision.h"
#include "ui/tasks/impact_task.h"
#include "ui/view.h"

struct bulk_state {
    struct session *session;
    const struct bulk_confirmation *bulk;
    struct selection excluded;
    /* The decisions for the included entries, and their impact. `impact_task` is null if every
     * entry is excluded. */
    struct suggestion included;
    struct task *impact_task;
    struct arena arena;
};

static void fill_entry_row(void *context, uint64_t index, struct table_row *row)
{
    const struct bulk_state *state = context;
    bool is_excluded = selection_contains(&state->excluded, index);
    state->bulk->fill_entry(state->bulk->context, index, row);
    table_put_marker(row, is_excluded ? MARKER_EXCLUDED : MARKER_SELECTED);
    for (size_t i = 0; is_excluded && i < row->count; i++)
        row->cells[i].role = ROLE_FAINT;
}

static void rebuild_included_decisions(struct bulk_state *state)
{
    const struct bulk_confirmation *bulk = state->bulk;
    worker_release_task(state->session->worker, state->impact_task);
    state->impact_task = nullptr;
    state->included = (struct suggestion){};
    arena_reset(&state->arena);
    if (state->excluded.count == bulk->entry_count)
        return;
    state->included = bulk->build_decisions(bulk->context, &state->excluded, &state->arena);
    state->impact_task = impact_task_new(state->session, state->included.decisions,
                                         state->included.decision_count, bulk->group_id);
}

static void toggle_entry(struct dialog *dialog)
{
    struct bulk_state *state = dialog->context;
    size_t index = dialog->list.cursor;
    selection_set_bit(&state->excluded, index, !selection_contains(&state->excluded, index));
    rebuild_included_decisions(state);
}

static void update_feedback(struct dialog *dialog, bool)
{
    struct bulk_state *state = dialog->context;
    const struct bulk_confirmation *bulk = state->bulk;
    struct text_page *page = &dialog->feedback;
    dialog->field_label = confirm_decision_get_note_label(state->session, &state->included);
    dialog->toggle_label =
        selection_contains(&state->excluded, dialog->list.cursor) ? "Include" : "Leave out";
    if (bulk->describe_entry)
        bulk->describe_entry(bulk->context, dialog->list.cursor, page);
    if (bulk->entry_count > 1) {
        buf_add_count(&page->text, bulk->entry_count - state->excluded.count);
        buf_add_cstr(&page->text, " of ");
        buf_add_count(&page->text, bulk->entry_count);
        text_page_flush_text(page, "Included: ", ROLE_TEXT);
    }
    if (state->impact_task)
        impact_task_add_result_to_page(state->session, state->impact_task, page);
}

static const char *validate_entries(struct dialog *dialog)
{
    const struct bulk_state *state = dialog->context;
    return state->impact_task
               ? confirm_decision_validate_note(state->session, &state->included, dialog)
               : "Every entry is left out. Include one, or press Esc.";
}

bool confirm_bulk_decisions(struct session *session, const struct bulk_confirmation *bulk)
{
    struct bulk_state state = {.session = session, .bulk = bulk};
    struct dialog dialog = {.title = bulk->title,
                            .list = {.fill_row = fill_entry_row,
                                     .context = &state,
                                     .hide_header = true,
                                     .row_count = bulk->entry_count},
                            .feedback_height = bulk->entry_count > 1 ? 2 : 1,
                            .confirm_label = "Save",
                            .context = &state,
                            .update = update_feedback,
                            .validate = validate_entries,
                            .toggle = bulk->entry_count > 1 ? toggle_entry : nullptr};
    table_add_column(&dialog.list, "", COLUMN_TEXT);
    table_add_column(&dialog.list, "", COLUMN_TEXT);
    table_add_column(&dialog.list, "", COLUMN_SECONDARY);
    if (bulk->description && *bulk->description)
        text_page_printf(&dialog.body, ROLE_TEXT, "%s", bulk->description);
    rebuild_included_decisions(&state);
    bool saved =
        dialog_run(&dialog) &&
        save_decision_with_impact(session, &state.included, dialog_get_input(&dialog, &state.arena),
                                  state.impact_task);
    worker_release_task(session->worker, state.impact_task);
    selection_clear(&state.excluded);
    arena_free(&state.arena);
    dialog_free(&dialog);
    return saved;
}

static size_t count_source_values(const struct decision *decision)
{
    return decision->kind == DECISION_MAP ? decision->values.count : 0;
}

size_t confirm_bulk_count_mappings(const struct suggestion *suggestion)
{
    size_t count = 0;
    for (size_t i = 0; i < suggestion->decision_count; i++)
        count += count_source_values(&suggestion->decisions[i]);
    return count;
}

static void fill_mapping_entry(void *context, uint64_t index, struct table_row *row)
{
    const struct decision *decision = ((const struct suggestion *)context)->decisions;
    for (; index >= count_source_values(decision); decision++)
        index -= count_source_values(decision);
    view_format_cell(&row->text, str_from_cstr(decision->values.items[index]));
    table_flush_cell(row, ROLE_TEXT);
    buf_printf(&row->text, "→ %s", *decision->value ? decision->value : "(no value)");
    if (decision->factor)
        buf_printf(&row->text, " × %s", decision->factor);
    table_flush_cell(row, ROLE_TEXT);
}

static struct suggestion build_mapping_decisions(void *context, const struct selection *excluded,
                                                 struct arena *arena)
{
    const struct suggestion *suggestion = context;
    struct decision *decisions = arena_calloc(arena, suggestion->decision_count, sizeof *decisions);
    size_t decision_count = 0;
    size_t entry_index = 0;
    for (size_t i = 0; i < suggestion->decision_count; i++) {
        struct decision decision = suggestion->decisions[i];
        const char **values = arena_calloc(arena, decision.values.count, sizeof *values);
        size_t value_count = 0;
        for (size_t j = 0; j < count_source_values(&decision); j++)
            if (!selection_contains(excluded, entry_index++))
                values[value_count++] = decision.values.items[j];
        if (decision.kind == DECISION_MAP)
            decision.values = (struct text_list){values, value_count};
        if (decision.kind != DECISION_MAP || value_count)
            decisions[decision_count++] = decision;
    }
    return (struct suggestion){.decisions = decisions, .decision_count = decision_count};
}

bool confirm_bulk_mappings(struct session *session, const struct suggestion *suggestion,
                           int64_t group_id)
{
    struct suggestion context = *suggestion;
    return confirm_bulk_decisions(
        session, &(struct bulk_confirmation){.title = suggestion->title,
                                             .description = suggestion->evidence,
                                             .entry_count = confirm_bulk_count_mappings(suggestion),
                                             .group_id = group_id,
                                             .context = &context,
                                             .fill_entry = fill_mapping_entry,
                                             .build_decisions = build_mapping_decisions});
}
