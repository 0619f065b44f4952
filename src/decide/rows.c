/* rows.c - converts a decision to one row decision for each selected row. */
#include <inttypes.h>
#include <stdlib.h>

#include "decide/decide_internal.h"
#include "state/columns.h"

enum {
    LISTED_LINES_MAX = 5
};

/* State for one iteration over the selected rows. */
struct row_resolver {
    struct run *run;
    struct arena *arena;
    struct resolved_decision *resolved;
    const struct row_schema *schema;
    const struct selected_row *reasons; /* the reasons that selected the current row */
    size_t reason_count;
    struct row_location listed_locations[LISTED_LINES_MAX];
    uint64_t row_count;
    struct dict string_indexes; /* interns column names, so that all rows share one copy */
    const char **strings;       /* indexed like `string_indexes` */
    size_t string_capacity;
    struct dict values; /* the values for DROP_ALWAYS, or the key for PREFER */
};

static const char *intern_string(struct row_resolver *resolver, const char *text)
{
    size_t known_count = resolver->string_indexes.keys.count;
    size_t index = dict_add_key(&resolver->string_indexes, str_from_cstr(text));
    if (index == known_count) {
        resolver->strings = mem_grow_array(resolver->strings, &resolver->string_capacity,
                                           known_count + 1, sizeof *resolver->strings);
        resolver->strings[index] = arena_strdup(resolver->arena, text);
    }
    return resolver->strings[index];
}

static bool report_row_error(const struct row_resolver *resolver, const struct row *row,
                             const char *message, struct error *error)
{
    return error_set(error, STATUS_USAGE, "%s line %" PRIu32 " %s",
                     resolver->run->job.inputs[row->location.file].name, row->location.line,
                     message);
}

static struct row_decision *add_row_decision(struct row_resolver *resolver, const struct row *row)
{
    const struct journal_decision *record = &resolver->resolved->record;
    struct row_decision *decision = LIST_ADD(resolver->resolved->rows);
    *decision = (struct row_decision){.action = decision_get_kind_info(record->kind)->row_action,
                                      .location = row->location,
                                      .fingerprint = row_compute_fingerprint(row),
                                      .column = record->column,
                                      .value = record->value};
    return decision;
}

static bool has_reason(const struct row *row, enum reason reason)
{
    for (size_t i = 0; i < row->problem_count; i++)
        if (row->problems[i].reason == reason)
            return true;
    return false;
}

static bool is_problem_selected(const struct row_resolver *resolver,
                                const struct row_problem *problem)
{
    for (size_t i = 0; i < resolver->reason_count; i++) {
        const struct selected_row *selected = &resolver->reasons[i];
        if (selected->reason == REASON_NONE ||
            (selected->reason == problem->reason &&
             (!selected->column || strcmp(selected->column, problem->column) == 0)))
            return true;
    }
    return false;
}

/* Returns whether `problem` has FATE_QUARANTINED and the reason REASON_SUSPECT_FOOTER or
 * REASON_PREAMBLE. */
static bool is_footer_or_preamble_problem(const struct row_problem *problem)
{
    return problem->fate == FATE_QUARANTINED &&
           (problem->reason == REASON_SUSPECT_FOOTER || problem->reason == REASON_PREAMBLE);
}

static bool resolve_waived_row(struct row_resolver *resolver, const struct row *row,
                               struct error *error)
{
    size_t initial_count = resolver->resolved->rows.count;
    const struct row_problem *unwaivable = nullptr;
    for (size_t i = 0; i < row->problem_count; i++) {
        const struct row_problem *problem = &row->problems[i];
        if (!is_problem_selected(resolver, problem))
            continue;
        if (reason_get_info(problem->reason)->waivable || is_footer_or_preamble_problem(problem)) {
            struct row_decision *decision = add_row_decision(resolver, row);
            decision->reason = problem->reason;
            decision->column = intern_string(resolver, problem->column);
        } else if (!unwaivable) {
            unwaivable = problem;
        }
    }
    if (resolver->resolved->rows.count > initial_count)
        return true;
    if (!unwaivable)
        return report_row_error(resolver, row, "has nothing to waive.", error);
    const struct reason_info *info = reason_get_info(unwaivable->reason);
    return report_row_error(
        resolver, row,
        arena_format_text(resolver->arena,
                          "has the reason %s (%s), which cannot be waived: only a range,"
                          " pattern, placeholder date or check can. %s",
                          info->code, info->label, info->advice),
        error);
}

static bool is_cell_problem(const struct row_problem *problem)
{
    return problem->field != NONE && !reason_is_duplicate(problem->reason) &&
           problem->reason != REASON_STALE_DECISION;
}

static bool collect_failing_values(struct row_resolver *resolver, const struct row *row,
                                   struct error *error)
{
    struct journal_decision *record = &resolver->resolved->record;
    bool found = false;
    for (size_t i = 0; row->has_values && i < row->problem_count; i++) {
        const struct row_problem *problem = &row->problems[i];
        if (!is_problem_selected(resolver, problem) || !is_cell_problem(problem))
            continue;
        const char *column = resolver->schema->fields[problem->field].name;
        if (*record->column && strcmp(record->column, column) != 0)
            return error_set(error, STATUS_USAGE,
                             "These rows fail in both %s and %s. Choose the cell that is always to"
                             " be dropped with --reason and --column.",
                             record->column, column);
        record->column = intern_string(resolver, column);
        dict_add_key(&resolver->values, row->values[problem->field].trimmed);
        found = true;
    }
    return found || report_row_error(
                        resolver, row,
                        "has no failing cell by which later rows could be known. Drop it without"
                        " --always.",
                        error);
}

static bool resolve_preferred_row(struct row_resolver *resolver, const struct row *row,
                                  struct error *error)
{
    if (!resolver->run->rules->dedupe.key_count)
        return error_set(
            error, STATUS_USAGE,
            "The rules have no dedupe key, so there are no duplicates to choose from.");
    if (resolver->row_count)
        return error_set(error, STATUS_USAGE, "Prefer one row at a time.");
    if (!row->has_values || (!row->has_key && !has_reason(row, REASON_DUPLICATE)))
        return report_row_error(resolver, row,
                                "has no key, so it has no duplicates. Fix its key first.", error);
    if (row->has_key)
        dict_add_key(&resolver->values, row->key);
    add_row_decision(resolver, row);
    return true;
}

static bool check_whole_row_fix(const struct row_resolver *resolver, const struct row *row,
                                struct error *error)
{
    if (resolver->row_count)
        return error_set(error, STATUS_USAGE, "Type one line again at a time.");
    return (row->fate == FATE_QUARANTINED && !row->has_values) ||
           repair_is_possible(resolver->run->rows, row) ||
           report_row_error(
               resolver, row,
               "is not a quarantined line that could not be split, so it cannot be typed"
               " again. Fix its cells by their columns.",
               error);
}

static bool resolve_row(struct row_resolver *resolver, const struct row *row, struct error *error)
{
    enum decision_kind kind = resolver->resolved->record.kind;
    if (row->fate == FATE_CLEAN && !row->has_values)
        return report_row_error(resolver, row, "is the header. Name a line with a row on it.",
                                error);
    if (kind == DECISION_WAIVE)
        return resolve_waived_row(resolver, row, error);
    if (kind == DECISION_DROP_ALWAYS)
        return collect_failing_values(resolver, row, error);
    if (kind == DECISION_PREFER)
        return resolve_preferred_row(resolver, row, error);
    if (strcmp(resolver->resolved->record.column, WHOLE_ROW) == 0 &&
        !check_whole_row_fix(resolver, row, error))
        return false;
    struct row_decision *decision = add_row_decision(resolver, row);
    if (kind == DECISION_DROP && has_reason(row, REASON_DUPLICATE))
        decision->reason = REASON_DUPLICATE;
    return true;
}

static bool resolve_rows(struct row_resolver *resolver, const selected_row_list *selected,
                         struct error *error)
{
    struct row_location previous = {};
    /* The caller rejects a decision with more than DECIDE_DROP_VALUES_MAX values. */
    for (size_t i = 0; i < selected->count && resolver->values.keys.count <= DECIDE_DROP_VALUES_MAX;
         i += resolver->reason_count) {
        resolver->reasons = &selected->items[i];
        resolver->reason_count = 1;
        while (i + resolver->reason_count < selected->count &&
               !row_location_is_before(resolver->reasons->location,
                                       resolver->reasons[resolver->reason_count].location))
            resolver->reason_count++;
        const struct row *row =
            run_rows_read(resolver->run->rows, resolver->reasons->location, error);
        if (!row)
            return false;
        /* Two selected lines may belong to the same record. */
        if (!row_location_is_before(previous, row->location))
            continue;
        if (!resolve_row(resolver, row, error))
            return false;
        previous = row->location;
        if (resolver->row_count++ < LISTED_LINES_MAX)
            resolver->listed_locations[resolver->row_count - 1] = previous;
    }
    return true;
}

static bool resolve_fix_column(struct row_resolver *resolver, const char *name, struct error *error)
{
    if (strcmp(name, WHOLE_ROW) == 0) {
        resolver->resolved->record.column = WHOLE_ROW;
        return true;
    }
    size_t field = columns_find_field(resolver->run->rules, resolver->schema, name);
    if (field != NONE) {
        resolver->resolved->record.column =
            intern_string(resolver, resolver->schema->fields[field].name);
        return true;
    }
    return columns_report_unknown_field(resolver->schema, name, error);
}

static void describe_reason(struct buf *description, const struct selected_row *first,
                            const selected_row_list *selected, const char *value)
{
    bool has_single_column = first->column && *first->column;
    for (size_t i = 0; i < selected->count; i++) {
        const struct selected_row *other = &selected->items[i];
        if (other->reason != first->reason || other->reason == REASON_NONE)
            return;
        has_single_column =
            has_single_column && other->column &&
            (other->column == first->column || strcmp(other->column, first->column) == 0);
    }
    buf_printf(description, " (%s", reason_get_info(first->reason)->label);
    if (has_single_column)
        buf_printf(description, " in %s", first->column);
    if (value)
        buf_printf(description, ": \"%s\"", value);
    buf_add_char(description, ')');
}

static void describe_rows(struct buf *description, const struct row_resolver *resolver)
{
    const struct job *job = &resolver->run->job;
    if (resolver->row_count > LISTED_LINES_MAX) {
        buf_add_count_and_noun(description, resolver->row_count, "row");
        return;
    }
    for (size_t i = 0; i < resolver->row_count; i++) {
        buf_add_cstr(description, text_list_get_separator(i, resolver->row_count, " and "));
        if (job->input_count > 1)
            run_describe_location(description, resolver->run, resolver->listed_locations[i]);
        else
            buf_printf(description, "%s%" PRIu32,
                       i                         ? ""
                       : resolver->row_count > 1 ? "lines "
                                                 : "line ",
                       resolver->listed_locations[i].line);
    }
}

static struct text_list copy_values(const struct dict *values, struct arena *arena)
{
    const char **items = arena_calloc(arena, values->keys.count, sizeof *items);
    for (size_t i = 0; i < values->keys.count; i++)
        items[i] = arena_copy_str(arena, values->keys.items[i]).ptr;
    return (struct text_list){items, values->keys.count};
}

bool decide_resolve_rows(struct run *run, const struct decision *decision, struct arena *arena,
                         struct resolved_decision *resolved, struct buf *description,
                         struct error *error)
{
    if (!run_get_rows(run, error))
        return false;
    struct row_resolver resolver = {
        .run = run, .arena = arena, .resolved = resolved, .schema = run_rows_get_schema(run->rows)};
    selected_row_list selected = {};
    resolved->record.column = "";
    bool ok = (decision->kind != DECISION_FIX ||
               resolve_fix_column(&resolver, decision->column, error)) &&
              decide_select_rows(run, &decision->rows, arena, &selected, error) &&
              resolve_rows(&resolver, &selected, error);
    if (ok) {
        resolved->record.row_count =
            decision->kind == DECISION_DROP_ALWAYS ? 0 : resolver.row_count;
        resolved->record.values = copy_values(&resolver.values, arena);
        describe_rows(description, &resolver);
        describe_reason(description, selected.items, &selected, decision->rows.value);
    }
    free(selected.items);
    free(resolver.strings);
    dict_free(&resolver.string_indexes);
    dict_free(&resolver.values);
    return ok;
}
