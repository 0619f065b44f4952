/* unit_removal.c - suggests removing a unit that most failing cells of a number column share. */
#include "suggest/suggestion_request.h"

/* Returns a sample of all rows with the reason and column of `request->group`, because a
 * replacement applies to the whole column. Returns null if `request->failed` is set. */
static const struct unit_sample *sample_failing_cells(struct suggestion_request *request)
{
    const struct group *group = request->group;
    struct problem_evidence *problem = request_get_problem_evidence(request);
    if (!problem || problem->units.count)
        return problem ? &problem->units : nullptr;
    struct unit_sample sample = {};
    request->group = &problem->group;
    const struct row *row;
    for (size_t i = 0;
         i < request_get_row_count(request) && (row = request_read_sample_row(request, i)); i++)
        if (row->has_values)
            sample.cells[sample.count++] = unit_suffix_split_cell(
                arena_copy_str(&request->suggester->arena, row->values[request->field].trimmed));
    request->group = group;
    if (request->failed)
        return nullptr;
    problem->units = sample;
    return &problem->units;
}

static size_t count_cells_with_unit(const struct unit_sample *sample, struct str unit)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->count; i++)
        count += unit_suffix_is_equal(unit, sample->cells[i].unit);
    return count;
}

/* Returns a unit in `sample` that differs from `unit`, or an empty string. Longer forms of `unit`,
 * such as "ounces" for "ounce", are treated as equal. */
static struct str find_other_unit(const struct unit_sample *sample, struct str unit)
{
    for (size_t i = 0; i < sample->count; i++) {
        struct str other = sample->cells[i].unit;
        bool is_longer_form = unit.len > 1 && other.len > unit.len &&
                              str_equal_caseless(str_slice(other, 0, unit.len), unit);
        if (other.len && !unit_suffix_is_equal(unit, other) && !is_longer_form)
            return other;
    }
    return STR("");
}

/* Returns true if `number` is within a factor of 10 of a sampled clean value of the column, or if
 * there is no such value. Otherwise the clean values may use a different unit. */
static bool is_comparable_to_clean_rows(struct suggestion_request *request, struct decimal number)
{
    bool has_number = false;
    double size = decimal_to_double(decimal_abs(number));
    for (size_t i = 0; i < request_sample_clean_rows(request); i++) {
        const struct clean_cell *cell =
            context_get_clean_cell(request->suggester, i, request->field);
        double clean_size = decimal_to_double(decimal_abs(cell->number));
        if (cell->text.len && size <= clean_size * 10 && clean_size <= size * 10)
            return true;
        has_number |= cell->text.len > 0;
    }
    return !has_number;
}

/* Appends a warning to `request->evidence` if removing `unit` is ambiguous. Returns true if a
 * warning was appended. */
static bool append_ambiguity_warning(struct suggestion_request *request,
                                     const struct unit_sample *sample, struct str unit,
                                     struct decimal number)
{
    struct buf *evidence = &request->evidence;
    struct str other_unit = find_other_unit(sample, unit);
    size_t length = evidence->len;
    if (other_unit.len)
        buf_printf(evidence, " Other cells are in \"%s\"; nothing is converted.",
                   request_truncate_text(request, other_unit));
    else if (request->column->spec.type == TYPE_MONEY)
        buf_add_cstr(evidence, " Check that it does not change what the amounts are worth.");
    else if (request->column->spec.replacements.count ||
             !is_comparable_to_clean_rows(request, number))
        buf_add_cstr(evidence, " Check that the clean numbers are in the same unit.");
    return evidence->len > length;
}

void suggest_unit_removal(struct suggestion_request *request)
{
    /* An earlier suggestion for an amount has read its suffix as a currency. */
    if (request->column->spec.type == TYPE_MONEY && request->out->list.count)
        return;
    const struct spec_variant *variant = context_get_spec_variant(
        request->suggester, STR_BYTES(request->field), &request->column->spec);
    for (size_t i = 0; variant->reader && i < request->value_count && !request->failed; i++) {
        struct unit_suffix cell = unit_suffix_split_cell(request->values[i]);
        struct value value = spec_variant_parse(variant, cell.number);
        if (!cell.unit.len || value.reason == REASON_NOT_A_NUMBER)
            continue;
        const char *cleaned =
            request_truncate_text(request, value.reason ? cell.number : value.text);
        const struct unit_sample *sample = sample_failing_cells(request);
        if (!sample)
            return;
        size_t count = count_cells_with_unit(sample, cell.unit);
        if (count * 2 <= sample->count)
            continue;
        buf_printf(&request->evidence,
                   "%zu of %zu failing cells sampled end in this unit. \"%s\" "
                   "would be %s.",
                   count, sample->count, request_truncate_text(request, request->values[i]),
                   cleaned);
        bool is_guess = append_ambiguity_warning(request, sample, cell.unit,
                                                 value.reason ? (struct decimal){} : value.number);
        request_add_single_suggestion(
            request,
            request_format(request, "Remove the unit \"%.*s\" from %s", STR_ARG(cell.unit),
                           request->column->name),
            is_guess,
            request_make_append_decision(request, "replace",
                                         unit_suffix_create_replacements(cell.unit)));
        return;
    }
}
