#include "ui/actions/row_actions.h"

#include "ui/actions/confirm_decision.h"
#include "ui/actions/fix_cell.h"
#include "ui/actions/repair_rows.h"
#include "ui/actions/save_decision.h"
#include "ui/tabs.h"
#include "ui/views.h"
#include "ui/widgets/dialog.h"

static struct row_location get_current_location(struct view *view)
{
    struct row_location location;
    return view->kind->get_location && view->kind->get_location(view, &location)
               ? location
               : (struct row_location){};
}

const struct row *row_get_current(struct view *view)
{
    struct row_location location = get_current_location(view);
    return location.line ? session_read_row(view->session, location) : nullptr;
}

const struct row_problem *row_find_cell_problem(const struct row *row)
{
    for (size_t i = 0; row && i < row->problem_count; i++)
        if (row->problems[i].field != NONE)
            return &row->problems[i];
    return nullptr;
}

static const struct row_problem *find_waivable_problem(const struct row *row)
{
    for (size_t i = 0; row && i < row->problem_count; i++)
        if (reason_get_info(row->problems[i].reason)->waivable)
            return &row->problems[i];
    return nullptr;
}

static const struct row_problem *find_duplicate_problem(const struct row *row)
{
    for (size_t i = 0; row && i < row->problem_count; i++)
        if (row->problems[i].other.line || row->problems[i].other_description)
            return &row->problems[i];
    return nullptr;
}

const char *row_get_open_disabled_reason(struct view *view)
{
    return get_current_location(view).line ? nullptr : "There is no row here.";
}

const char *row_get_cell_edit_disabled_reason(struct view *view)
{
    const struct row *row = row_get_current(view);
    return row && row->has_values ? nullptr
                                  : "This line was not read as cells, so none can be edited.";
}

bool row_is_unsplit(const struct row *row)
{
    return row && row->fate == FATE_QUARANTINED && !row->has_values;
}

const char *row_get_edit_disabled_reason(struct view *view)
{
    return row_is_unsplit(row_get_current(view)) ? nullptr
                                                 : row_get_cell_edit_disabled_reason(view);
}

const char *row_get_drop_disabled_reason(struct view *view)
{
    const struct row *row = row_get_current(view);
    bool droppable =
        row && (row->fate == FATE_QUARANTINED || (row->fate == FATE_CLEAN && row->has_values));
    return droppable ? nullptr : "Only a clean or quarantined row can be dropped.";
}

const char *row_get_waive_disabled_reason(struct view *view)
{
    return find_waivable_problem(row_get_current(view))
               ? nullptr
               : "Only a range, a pattern, a placeholder date or a check can be waived.";
}

const char *row_get_duplicate_disabled_reason(struct view *view)
{
    return find_duplicate_problem(row_get_current(view))
               ? nullptr
               : "This row is not a duplicate of another.";
}

void row_open_detail_view(struct view *view)
{
    tabs_push_view(row_detail_view_new(view->session, get_current_location(view)));
}

void row_open_raw_view(struct view *view)
{
    raw_view_show(view, get_current_location(view));
}

struct go_to_target {
    const struct run *run;
    /* The parsed location. The initial `location.file` is the default for input without a file
     * name. */
    struct row_location location;
    struct error error;
};

static const char *validate_line_number(struct dialog *dialog)
{
    struct go_to_target *target = dialog->context;
    struct str input = str_strip(buf_get_str(&dialog->field.text));
    struct buf text = {};
    if (!memchr(input.ptr, ':', input.len)) {
        if (target->run->job.input_count > 1)
            buf_printf(&text, "%s:", target->run->job.inputs[target->location.file].name);
        /* Line numbers are displayed with thousands separators, so accept commas in the input. */
        for (; input.len; input = str_slice(input, 1, input.len))
            buf_add_bytes(&text, input.ptr, *input.ptr != ',');
    }
    buf_add_str(&text, input);
    bool found =
        run_parse_location(target->run, buf_get_cstr(&text), &target->location, &target->error);
    buf_free(&text);
    return found ? nullptr : target->error.message;
}

void row_go_to_line(struct view *view)
{
    struct go_to_target target = {.run = view->session->run,
                                  .location = get_current_location(view)};
    struct dialog dialog = {.title = "Go to a line of the file",
                            .field_label = "Line",
                            .confirm_label = "Go",
                            .context = &target,
                            .validate = validate_line_number};
    if (target.run->job.input_count > 1)
        text_page_printf(&dialog.body, ROLE_TEXT,
                         "Type a line of %s, or FILE:LINE for another file.",
                         target.run->job.inputs[target.location.file].name);
    if (dialog_run(&dialog))
        raw_view_show(view, target.location);
    dialog_free(&dialog);
}

void row_handle_edit(struct view *view)
{
    const struct row *row = row_get_current(view);
    const struct row_problem *problem = row_find_cell_problem(row);
    if (problem || row_is_unsplit(row)) {
        fix_cell_prompt_text(view->session, get_current_location(view),
                             row->has_values && problem ? problem->field : NONE);
        return;
    }
    row_open_detail_view(view);
    session_show_message(view->session, ROLE_TEXT, "Move to the cell to edit, and press Enter.");
}

void row_change_problem_setting(struct view *view, enum reason reason, const char *column)
{
    const struct row *row = row_get_current(view);
    const struct row_problem *problem = nullptr;
    for (size_t i = 0; row && !problem && i < row->problem_count; i++)
        if ((!reason || row->problems[i].reason == reason) &&
            (!column || strcmp(row->problems[i].column, column) == 0))
            problem = &row->problems[i];
    struct arena arena = {};
    const char *key = problem
                          ? suggest_problem_setting(view->session->run->rules, row, problem, &arena)
                          : nullptr;
    save_decision_prompt_setting(
        view->session, arena_strdup_or_null(&arena, problem ? problem->column : column), key);
    arena_free(&arena);
}

void row_change_setting(struct view *view)
{
    const struct row *row = row_get_current(view);
    bool uses_cursor_column = view->kind->get_column && !(row && row->problem_count);
    row_change_problem_setting(view, REASON_NONE,
                               uses_cursor_column ? view->kind->get_column(view) : nullptr);
}

void row_handle_drop(struct view *view)
{
    struct row_location location = get_current_location(view);
    struct buf rows_label = {};
    run_describe_location(&rows_label, view->session->run, location);
    confirm_decision_drop(view->session,
                          (struct row_selector){.locations = &location, .location_count = 1},
                          buf_get_cstr(&rows_label));
    buf_free(&rows_label);
}

void row_handle_waive(struct view *view)
{
    struct row_location location = get_current_location(view);
    const struct row_problem *problem = find_waivable_problem(row_get_current(view));
    if (!problem)
        return;
    struct buf rows_label = {};
    run_describe_location(&rows_label, view->session->run, location);
    confirm_decision_waive(view->session,
                           (struct row_selector){.locations = &location, .location_count = 1},
                           buf_get_cstr(&rows_label), problem->reason, problem->column);
    buf_free(&rows_label);
}

void row_handle_prefer(struct view *view)
{
    struct row_location location = get_current_location(view);
    struct decision decision = {.kind = DECISION_PREFER,
                                .rows = {.locations = &location, .location_count = 1}};
    save_decision(view->session, &decision);
}

void row_compare_duplicate(struct view *view)
{
    const struct row *row = row_get_current(view);
    const struct row_problem *problem = find_duplicate_problem(row);
    if (!problem)
        return;
    struct run *run = view->session->run;
    struct delivery_row current = {run->delivery->number, row->location};
    struct delivery_row other;
    struct error error;
    if (!session_check_result(view->session,
                              delivery_rows_find_duplicate(run, problem, &other, &error), &error) ||
        !other.location.line)
        return;
    bool other_first = other.delivery != current.delivery ||
                       row_location_is_before(other.location, current.location);
    struct delivery_row rows[] = {other_first ? other : current, other_first ? current : other};
    bool is_other_kept = problem->reason != REASON_DUPLICATE_CONFLICT || !problem->other.line;
    struct duplicate_group group = {.key = reason_is_duplicate(problem->reason) ? problem->value
                                                                                : STR(""),
                                    .rows = rows,
                                    .count = COUNT_OF(rows),
                                    .kept_index = is_other_kept ? !other_first : NONE};
    tabs_push_view(duplicate_rows_view_new(view->session, &group));
}

/* Returns `row` with the pending decisions of `session` applied, or null unless the fate changes or
 * the problem count decreases. The preview has no duplicate detection, so for a duplicate `row` the
 * result is null unless the new fate is FATE_DROPPED. */
static const struct row *get_changed_preview(struct session *session, const struct row *row)
{
    const struct row *preview = session_read_preview_row(session, row->location);
    if (!preview || (find_duplicate_problem(row) && preview->fate != FATE_DROPPED))
        return nullptr;
    return preview->fate != row->fate || preview->problem_count < row->problem_count ? preview
                                                                                     : nullptr;
}

bool row_is_decided(struct session *session, const struct row *row)
{
    const struct row *preview = get_changed_preview(session, row);
    return preview && preview->fate != row->fate;
}

void row_add_problems(struct session *session, struct row_location location, struct text_page *page)
{
    const struct row *row = session_read_row(session, location);
    if (!row)
        return;
    for (size_t i = 0; i < row->problem_count; i++) {
        row_describe_problem(&page->text, &session->run->job, run_rows_get_schema(session->rows),
                             row, &row->problems[i]);
        text_page_flush_text(page, nullptr,
                             row->problems[i].fate == FATE_DROPPED ? ROLE_TEXT : ROLE_WARNING);
    }
    const struct row *preview = get_changed_preview(session, row);
    if (preview) {
        fix_cell_format_outcome(&page->text, preview);
        text_page_flush_text(page, "After the replay: ", theme_get_fate_role(preview->fate));
    }
    repair_rows_add_suggestions(session, location, page);
}
