#include "engine/row/apply_decisions.h"

#include "base/binary_search.h"
#include "engine/row/parse_cells.h"
#include "formats/json/json_row.h"

bool decisions_have_waiver(const struct cleaner *cleaner, enum reason reason, const char *column)
{
    for (size_t i = cleaner->decisions.count; i--;) {
        const struct row_decision *decision = cleaner->decisions.items[i];
        if (!str_equal(str_from_cstr(decision->column), str_from_cstr(column)))
            continue;
        if (decision->action == ROW_FIX && reason != REASON_CHECK_FAILED)
            return false;
        if (decision->action == ROW_WAIVE && decision->reason == reason)
            return true;
    }
    return false;
}

/* Returns the index of the first decision of `file` whose line is at least `line`. */
static size_t find_first_decision(const struct plan_file *file, uint32_t line)
{
    size_t index;
    FIND_LOWER_BOUND(index, file->decision_count, file->decisions[index]->location.line < line);
    return index;
}

static void add_decision(struct cleaner *cleaner, const struct row_decision *decision)
{
    *LIST_ADD(cleaner->decisions) = decision;
    if (decision->action == ROW_DROP)
        cleaner->dropped_by = decision;
    if (decision->action == ROW_PREFER)
        cleaner->row.preferred = decision->id;
}

uint32_t decisions_find_next_line(const struct plan_file *file, uint32_t line, uint32_t end)
{
    size_t index = find_first_decision(file, line);
    return index < file->decision_count && file->decisions[index]->location.line < end
               ? file->decisions[index]->location.line
               : end;
}

bool decisions_collect(struct cleaner *cleaner, const struct row_decision *tentative_decision)
{
    const struct plan_file *file = cleaner->file;
    const struct record *record = &cleaner->record;
    bool decisions_valid = true;
    for (size_t i = find_first_decision(file, record->start.line);
         i < file->decision_count &&
         file->decisions[i]->location.line - record->start.line < record->lines;
         i++) {
        decisions_valid = file->decisions[i]->fingerprint == row_compute_fingerprint(&cleaner->row);
        if (decisions_valid)
            add_decision(cleaner, file->decisions[i]);
    }
    if (tentative_decision)
        add_decision(cleaner, tentative_decision);
    return decisions_valid || tentative_decision;
}

static size_t find_decision_field(const struct cleaner *cleaner,
                                  const struct row_decision *decision)
{
    size_t field = row_schema_find_field(&cleaner->plan->schema, decision->column);
    return field != NONE ? field : rules_find_column(cleaner->plan->rules, decision->column);
}

bool decisions_have_fix(const struct cleaner *cleaner)
{
    for (size_t i = 0; i < cleaner->decisions.count; i++)
        if (cleaner->decisions.items[i]->action == ROW_FIX)
            return true;
    return false;
}

static bool is_whole_row_fix(const struct row_decision *decision)
{
    return decision->action == ROW_FIX && strcmp(decision->column, WHOLE_ROW) == 0;
}

/* Splits `replacement->raw`, a delimited line or, for a JSON source, an object, into
 * `replacement->cells`. Returns false if the text does not parse. */
static bool split_replacement(struct cleaner *cleaner, struct record *replacement)
{
    const struct source *source = cleaner->file->source;
    if (source->json_keys && str_starts_with(str_strip(replacement->raw), STR("{")))
        return json_row_split_record(source, replacement, &cleaner->arena);
    struct dialect dialect = {.delimiter = (char)(source->transcoded ? ',' : source->delimiter),
                              .quoting = source->quoting};
    struct record_frame frame;
    if (!frame_record(replacement->raw, true, dialect, &frame) ||
        frame.len != replacement->raw.len ||
        !split_record(&cleaner->splitter, replacement->raw, dialect))
        return false;
    replacement->cells = cleaner->splitter.cells.items;
    replacement->count = cleaner->splitter.cells.count;
    return true;
}

bool decisions_replace_record(struct cleaner *cleaner)
{
    const char *line = nullptr;
    for (size_t i = 0; i < cleaner->decisions.count; i++)
        if (is_whole_row_fix(cleaner->decisions.items[i]))
            line = cleaner->decisions.items[i]->value;
    struct record replacement = {
        .start = cleaner->record.start, .lines = 1, .raw = str_from_cstr(line)};
    if (!line || !split_replacement(cleaner, &replacement))
        return false;
    if (!classifier_has_valid_width(&cleaner->classifier, cleaner->file, &replacement))
        return false;
    cleaner->original_record = cleaner->record;
    cleaner->row.record = &cleaner->original_record;
    cleaner->record = replacement;
    return true;
}

void decisions_apply_fixes(struct cleaner *cleaner)
{
    const struct plan *plan = cleaner->plan;
    cleaner->adjusted = true;
    for (size_t i = 0; i < plan->number_outputs.count; i++) {
        struct amount *original = &cleaner->original_amounts[plan->number_outputs.items[i]];
        *original = cleaner->amounts[plan->number_outputs.items[i]];
        original->present &= cleaner->classification.reason == REASON_NONE;
        original->currency = arena_copy_str(&cleaner->arena, original->currency);
    }
    /* The record of a row with a classification reason has been replaced already. */
    if (!cleaner->classification.reason && decisions_replace_record(cleaner))
        cells_load_record(cleaner);
    memset(cleaner->fixed, 0, plan->schema.field_count * sizeof *cleaner->fixed);
    for (size_t i = 0; i < cleaner->decisions.count; i++) {
        const struct row_decision *decision = cleaner->decisions.items[i];
        size_t field = decision->action == ROW_FIX ? find_decision_field(cleaner, decision) : NONE;
        if (field != NONE) {
            *cells_get_mutable_cell(cleaner, field) = cell_wrap_str(str_from_cstr(decision->value));
            cleaner->fixed[field] = true;
        }
    }
}

/* Returns true if `value` equals `result`, ignoring scale. Also returns true if `result` is null,
 * or if `value` failed to parse, because `value->reason` is reported instead. */
static bool matches_recorded_result(const struct value *value, const char *result)
{
    struct decimal number;
    if (!result || (value->reason && !(value->flags & VALUE_AMOUNT)))
        return true;
    if (value->flags & VALUE_AMOUNT && decimal_parse(str_from_cstr(result), &number))
        return decimal_compare(number, value->number) == 0;
    return str_equal(value->text, str_from_cstr(result));
}

/* Returns true if a decision after `index` in `cleaner->decisions` has the same `column` and is a
 * ROW_FIX or has a `result`. */
static bool is_decision_superseded(const struct cleaner *cleaner, size_t index)
{
    const struct row_decision *decision = cleaner->decisions.items[index];
    for (size_t i = index + 1; i < cleaner->decisions.count; i++) {
        const struct row_decision *later = cleaner->decisions.items[i];
        if ((later->action == ROW_FIX || later->result) &&
            strcmp(later->column, decision->column) == 0)
            return true;
    }
    return false;
}

bool decisions_match_results(const struct cleaner *cleaner)
{
    for (size_t i = 0; i < cleaner->decisions.count; i++) {
        const struct row_decision *decision = cleaner->decisions.items[i];
        if ((decision->action != ROW_FIX && !decision->result) ||
            is_decision_superseded(cleaner, i) ||
            (is_whole_row_fix(decision) && cleaner->row.record != &cleaner->record))
            continue;
        size_t field = find_decision_field(cleaner, decision);
        if (field == NONE || !matches_recorded_result(&cleaner->values[field], decision->result))
            return false;
    }
    return true;
}
