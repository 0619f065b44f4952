#include "ui/actions/fix_cell.h"

#include "ui/actions/save_decision.h"
#include "ui/view.h"
#include "ui/widgets/dialog.h"

enum {
    FEEDBACK_HEIGHT = 3
};

struct fix_preview {
    struct run_rows *rows; /* the run's rows with the pending decisions applied */
    const struct job *job;
    struct row_location location;
    size_t field;   /* index of the edited field, or NONE for the whole line */
    bool has_cells; /* true if the typed text parses into a row of cells */
};

void fix_cell_format_outcome(struct buf *out, const struct row *row)
{
    buf_add_cstr(out, fate_get_name(row->fate));
    if (row->fate == FATE_CLEAN)
        return;
    for (size_t i = 0; i < row->problem_count; i++) {
        const struct row_problem *problem = &row->problems[i];
        buf_printf(out, "%s%s%s%s", i ? "; " : " (", *problem->column ? problem->column : "",
                   *problem->column ? ": " : "", reason_get_info(problem->reason)->label);
    }
    buf_add_cstr(out, row->problem_count ? ")" : "");
}

static void add_row_fate(const struct row *row, const char *label, struct text_page *page)
{
    buf_add_cstr(&page->text, "The row will be ");
    fix_cell_format_outcome(&page->text, row);
    text_page_flush_text(page, label, theme_get_fate_role(row->fate));
}

/* Adds the validation result of cell `preview->field` of `row` to `page`. Returns true if the cell
 * is valid. */
static bool add_cell_result(const struct fix_preview *preview, const struct row *row,
                            struct text_page *page)
{
    const struct value *value = &row->values[preview->field];
    if (value->reason) {
        value_describe(&page->text,
                       &run_rows_get_schema(preview->rows)->fields[preview->field].column->spec,
                       value);
        text_page_flush_text(page, "✗ ", ROLE_WARNING);
        return false;
    }
    buf_add_cstr(&page->text, "Passes, as ");
    view_format_cell(&page->text, value->text);
    text_page_flush_text(page, "✓ ", ROLE_SUCCESS);
    add_row_fate(row, "  ", page);
    return true;
}

static void add_line_result(const struct fix_preview *preview, const struct row *row,
                            struct text_page *page)
{
    if (!row->problem_count || row->has_values) {
        add_row_fate(row, row->fate == FATE_CLEAN ? "✓ " : "  ", page);
        return;
    }
    row_describe_problem(&page->text, preview->job, run_rows_get_schema(preview->rows), row,
                         row->problems);
    text_page_flush_text(page, "✗ ", ROLE_WARNING);
}

static void update_preview(struct dialog *dialog, bool)
{
    struct fix_preview *preview = dialog->context;
    struct error error;
    const struct row *row = run_rows_try_fix(preview->rows, preview->location, preview->field,
                                             buf_get_cstr(&dialog->field.text), &error);
    preview->has_cells = row && row->has_values;
    dialog->confirm_label = "Save";
    if (!row)
        text_page_printf(&dialog->feedback, ROLE_WARNING, "%s", error.message);
    else if (preview->field == NONE)
        add_line_result(preview, row, &dialog->feedback);
    else if (row->has_values && !add_cell_result(preview, row, &dialog->feedback))
        dialog->confirm_label = "Save anyway";
}

static const char *validate_fix(struct dialog *dialog)
{
    const struct fix_preview *preview = dialog->context;
    return preview->field == NONE && !preview->has_cells
               ? "The line needs one cell for each column before it can be saved."
               : nullptr;
}

static void add_instructions(const struct fix_preview *preview, struct str text,
                             struct text_page *page)
{
    if (preview->field != NONE) {
        text_page_printf(page, ROLE_FAINT, "Type to replace it, or press ← to change a part.");
        return;
    }
    buf_add_str(&page->text, text);
    text_page_flush_text(page, "It reads: ", ROLE_TEXT);
    text_page_printf(
        page, ROLE_FAINT,
        "Move with ← and →. Put \"quotes\" around a cell that contains the delimiter.");
}

static bool prompt_and_save_fix(struct session *session, struct fix_preview *preview,
                                const char *column, struct str text)
{
    struct buf title = {};
    if (preview->field == NONE)
        buf_add_cstr(&title, "Edit all of ");
    else
        buf_printf(&title, "Edit %s on ", column);
    run_describe_location(&title, session->run, preview->location);
    struct dialog dialog = {.title = buf_get_cstr(&title),
                            .field_label = "New text",
                            .feedback_height = FEEDBACK_HEIGHT,
                            .context = preview,
                            .update = update_preview,
                            .validate = validate_fix};
    line_editor_set_text(&dialog.field, text);
    dialog.field.selected = preview->field != NONE;
    add_instructions(preview, text, &dialog.body);
    bool saved = dialog_run(&dialog);
    struct decision fix = {.kind = DECISION_FIX,
                           .column = column,
                           .value = buf_get_cstr(&dialog.field.text),
                           .rows = {.locations = &preview->location, .location_count = 1}};
    saved = saved && save_decision(session, &fix);
    dialog_free(&dialog);
    buf_free(&title);
    return saved;
}

bool fix_cell_prompt_text(struct session *session, struct row_location location, size_t field)
{
    struct fix_preview preview = {session_get_preview_rows(session), &session->run->job, location,
                                  NONE, false};
    struct error error;
    const struct row *row = run_rows_read(preview.rows, location, &error);
    if (!session_check_result(session, row != nullptr, &error))
        return false;
    preview.location = row->location;
    if (field == NONE)
        return prompt_and_save_fix(session, &preview, WHOLE_ROW, row->record->raw);
    const char *column = run_rows_get_schema(session->rows)->fields[field].name;
    /* Look up the field by name: a pending decision may declare a column, which changes later field
     * indexes. */
    preview.field = row_schema_find_field(run_rows_get_schema(preview.rows), column);
    if (!row->has_values || preview.field == NONE) {
        session_show_message(session, ROLE_WARNING,
                             "After your pending decisions, this cell is not read.");
        return false;
    }
    return prompt_and_save_fix(session, &preview, column, cell_get_text(row->cells[preview.field]));
}
