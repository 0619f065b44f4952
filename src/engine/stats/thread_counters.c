#include "engine/stats/thread_counters.h"

#include <stdlib.h>

#include "base/unicode.h"
#include "engine/stats/problem_kind.h"

/* Limits for counting files separately, which bound memory and the size of report.json. */
enum {
    SEPARATE_FILES_MAX = 1000,
    SEPARATE_COLUMNS_MAX = 20000 /* files times columns */
};

struct thread_counters *thread_counters_new(const struct plan *plan)
{
    struct thread_counters *counters = mem_calloc_cache_aligned(1, sizeof *counters);
    counters->plan = plan;
    counters->fields = mem_calloc_cache_aligned(plan->schema.field_count, sizeof *counters->fields);
    counters->totals =
        mem_calloc_cache_aligned(plan->number_outputs.count, sizeof *counters->totals);
    counters->reasons = mem_calloc(problem_kind_get_count(plan), sizeof *counters->reasons);
    rule_counters_init(&counters->rule_counters, plan->rules);
    return counters;
}

void thread_counters_free(struct thread_counters *counters)
{
    if (!counters)
        return;
    for (size_t i = 0; i < counters->plan->schema.field_count; i++) {
        struct field_counters *field = &counters->fields[i];
        dict_free(&field->tokens);
        free(field->token_counts.items);
        buf_free(&field->shortest.text);
        buf_free(&field->longest.text);
    }
    for (size_t i = 0; i < counters->plan->number_outputs.count; i++)
        currency_totals_free(&counters->totals[i]);
    for (size_t i = 0; counters->by_file && i < counters->plan->job->input_count; i++)
        thread_counters_free(counters->by_file[i]);
    free(counters->by_file);
    free(counters->fields);
    free(counters->totals);
    free(counters->reasons);
    rule_counters_free(&counters->rule_counters);
    free(counters);
}

struct thread_counters *thread_counters_select_file(struct thread_counters *counters, uint32_t file)
{
    size_t file_count = counters->plan->job->input_count;
    if (file_count < 2 || file_count > SEPARATE_FILES_MAX ||
        file_count * counters->plan->schema.field_count > SEPARATE_COLUMNS_MAX)
        return counters;
    if (!counters->by_file)
        counters->by_file = mem_calloc(file_count, sizeof(struct thread_counters *));
    if (!counters->by_file[file])
        counters->by_file[file] = thread_counters_new(counters->plan);
    return counters->by_file[file];
}

static enum pass_step get_rejecting_step(const struct row_problem *problem)
{
    switch (problem->reason) {
    case REASON_BAD_ENCODING:
    case REASON_BAD_QUOTE:
    case REASON_BAD_JSON:
    case REASON_WRONG_WIDTH:
        return STEP_READ;
    case REASON_REVIEWER_DROPPED:
    case REASON_STALE_DECISION:
        return STEP_FIXES;
    case REASON_OVERLAP:
    case REASON_POSSIBLE_DUPLICATE:
        return STEP_DEDUPE;
    case REASON_UNMAPPED:
        return STEP_MAP;
    case REASON_MISSING:
        return STEP_MISSING;
    case REASON_LOOKUP_MISSING:
    case REASON_LOOKUP_AMBIGUOUS:
        return STEP_CHECKS;
    default:
        if (reason_is_duplicate(problem->reason))
            return STEP_DEDUPE;
        return problem->field != NONE ? STEP_PARSE : *problem->column ? STEP_CHECKS : STEP_NON_DATA;
    }
}

static bool is_cell_changed(const struct cleaner *cleaner, size_t field)
{
    return cleaner->values[field].flags & VALUE_CHANGES ||
           (cleaner->adjusted && cleaner->fixed[field]);
}

/* Adds the problems of `cleaner->row` to `counters`. Returns the first step that rejected the row,
 * or STEP_COUNT for a clean row. */
static enum pass_step count_problems(struct thread_counters *counters,
                                     const struct cleaner *cleaner)
{
    const struct row *row = &cleaner->row;
    enum pass_step first = STEP_COUNT;
    uint64_t seen = 0;
    for (size_t i = 0; i < row->problem_count; i++) {
        const struct row_problem *problem = &row->problems[i];
        counters->reasons[problem_get_kind(counters->plan, row, problem)]++;
        counters->rows_by_reason[problem->reason] += !(seen >> problem->reason & 1);
        seen |= (uint64_t)1 << problem->reason;
        if (!fate_keeps_row(problem->fate)) {
            enum pass_step step = get_rejecting_step(problem);
            first = step < first ? step : first;
        } else if (problem->field != NONE && row->values[problem->field].reason) {
            counters->fields[problem->field].blanked++;
            counters->fields[problem->field].only_fixed_or_blanked +=
                !is_cell_changed(cleaner, problem->field);
        }
    }
    if (first < STEP_COUNT)
        counters->rejected_by_step[first]++;
    return first;
}

static void add_token_count(struct field_counters *field, struct str token, uint64_t count)
{
    size_t index = dict_add_key(&field->tokens, token);
    if (index == field->token_counts.count)
        *LIST_ADD(field->token_counts) = 0;
    field->token_counts.items[index] += count;
}

static void set_extreme_value(struct extreme_value *extreme, size_t width,
                              struct row_location location, struct str text)
{
    extreme->width = width;
    extreme->location = location;
    extreme->text.len = 0;
    buf_add_str(&extreme->text, text);
}

static inline size_t get_character_count(struct str text, bool needs_no_quoting)
{
    return needs_no_quoting ? text.len : unicode_count_characters(text);
}

static void update_id_lengths(struct field_counters *field, const struct value *value,
                              struct row_location location)
{
    size_t width = get_character_count(value->text, value->flags & VALUE_NEEDS_NO_QUOTING);
    if (width < field->shortest.width || !field->shortest.width)
        set_extreme_value(&field->shortest, width, location, value->text);
    if (width > field->longest.width)
        set_extreme_value(&field->longest, width, location, value->text);
}

static void count_cells(struct thread_counters *counters, const struct cleaner *cleaner)
{
    const struct plan *plan = counters->plan;
    size_t count = plan->schema.field_count;
    for (size_t i = cleaner->value_flags % CELL_FLAG_COMBINATIONS ? 0 : count; i < count; i++) {
        const struct value *value = &cleaner->values[i];
        counters->fields[i].by_flags[value->flags % CELL_FLAG_COMBINATIONS]++;
        if (value->flags & VALUE_TOKEN)
            add_token_count(&counters->fields[i], value->trimmed, 1);
    }
    for (size_t i = 0; i < plan->id_fields.count; i++) {
        const struct value *value = &cleaner->values[plan->id_fields.items[i]];
        if (!value->reason && !(value->flags & VALUE_EMPTY))
            update_id_lengths(&counters->fields[plan->id_fields.items[i]], value,
                              cleaner->row.location);
    }
    for (size_t i = 0; cleaner->adjusted && i < count; i++) {
        counters->fields[i].fixed += cleaner->fixed[i];
        counters->fields[i].only_fixed_or_blanked +=
            cleaner->fixed[i] && !(cleaner->values[i].flags & VALUE_CHANGES);
    }
}

static void count_amount(struct currency_totals *totals, const struct cleaner *cleaner,
                         size_t output, enum pass_step rejecting_step)
{
    const struct amount *amount = &cleaner->amounts[output];
    const struct amount *original = &cleaner->original_amounts[output];
    totals->unreadable_count += amount->unreadable;
    if (cleaner->adjusted && original->present) {
        struct currency_total *total = currency_totals_get_entry(totals, original->currency);
        decimal_accumulate(&total->in, original->number);
        decimal_accumulate(&total->adjusted, decimal_negate(original->number));
    }
    if (!amount->present)
        return;
    struct currency_total *total = currency_totals_get_entry(totals, amount->currency);
    bool blanked = rejecting_step == STEP_COUNT && cleaner->row.problem_count &&
                   cleaner_has_failed_output(cleaner, output);
    decimal_accumulate(cleaner->adjusted ? &total->adjusted : &total->in, amount->number);
    decimal_accumulate(&total->by_fate[blanked ? FATE_DROPPED : cleaner->row.fate], amount->number);
    if (blanked || rejecting_step < STEP_COUNT)
        decimal_accumulate(&total->rejected_by_step[blanked ? STEP_PARSE : rejecting_step],
                           amount->number);
    const struct output_column *column = &cleaner->plan->schema.outputs[output];
    if (column->kind == OUTPUT_VALUE && cleaner->values[column->owner].flags & VALUE_ROUNDED)
        decimal_accumulate(&total->rounded, cleaner->values[column->owner].rounding);
}

void thread_counters_add_row(struct thread_counters *counters, const struct cleaner *cleaner)
{
    const struct plan *plan = counters->plan;
    const struct row *row = &cleaner->row;
    enum pass_step rejecting_step =
        row->problem_count ? count_problems(counters, cleaner) : STEP_COUNT;
    counters->rows[row->fate]++;
    counters->data_rows[row->fate] += row->is_data;
    if (row->has_values)
        count_cells(counters, cleaner);
    if (counters->rule_counters.rules.count && row->has_values)
        rule_counters_add_row(&counters->rule_counters, cleaner);
    for (size_t i = 0; i < plan->number_outputs.count; i++)
        if (row->has_values)
            count_amount(&counters->totals[i], cleaner, plan->number_outputs.items[i],
                         rejecting_step);
        else
            counters->totals[i].unreadable_count += row->is_data;
}

static void exclude_new_id_lengths(const struct field_counters *field_counters,
                                   struct fast_path *fast_path, size_t field)
{
    const struct record_batch_column column = fast_path->fields[field].texts;
    const size_t shortest = field_counters->shortest.width;
    const size_t longest = field_counters->longest.width;
    BITS_EACH(row, fast_path->rows & ~fast_path->fields[field].empty_rows) {
        struct cell cell = record_batch_get_cell(column, row);
        size_t width = get_character_count(cell_get_text(cell), cell.flags & CELL_PLAIN);
        if (width < shortest || width > longest)
            fast_path->rows &= ~bitset_make_single_bit(row);
    }
}

static void add_clean_sum(struct currency_totals *totals, struct str currency, struct decimal sum)
{
    struct currency_total *total = currency_totals_get_entry(totals, currency);
    decimal_accumulate(&total->in, sum);
    decimal_accumulate(&total->by_fate[FATE_CLEAN], sum);
}

static void count_batch_amounts(struct currency_totals *totals, const struct fast_path *fast_path,
                                size_t field)
{
    const struct value_batch *amounts = &fast_path->fields[field];
    struct cell storage;
    const struct record_batch_column currencies =
        fast_path_get_currencies(fast_path, field, &storage);
    for (uint64_t rows = fast_path->rows & ~amounts->empty_rows; rows;) {
        struct str currency =
            cell_get_text(record_batch_get_cell(currencies, bitset_find_first(rows)));
        uint64_t same = rows;
        BITS_EACH(row, currencies.width ? rows : 0)
            same ^= (uint64_t)!str_equal_short(
                        cell_get_text(record_batch_get_cell(currencies, row)), currency)
                    << row;
        add_clean_sum(totals, currency, fast_path_sum_rows(amounts->numbers, same));
        rows &= ~same;
    }
}

static void count_batch_cells(struct field_counters *field, const struct value_batch *values,
                              uint64_t rows)
{
    field->by_flags[VALUE_EMPTY] +=
        bitset_popcount(rows & values->empty_rows & ~values->changed_rows);
    BITS_EACH(row, rows & values->changed_rows)
        field->by_flags[values->flags[row] % CELL_FLAG_COMBINATIONS]++;
    BITS_EACH(row, value_batch_select_rows(values, rows & values->empty_rows, VALUE_TOKEN))
        add_token_count(field, cell_get_text(record_batch_get_cell(values->cells, row)), 1);
}

void thread_counters_exclude_new_lengths(const struct thread_counters *counters,
                                         struct fast_path *fast_path)
{
    const struct plan *plan = counters->plan;
    for (size_t i = 0; i < plan->id_fields.count; i++)
        exclude_new_id_lengths(&counters->fields[plan->id_fields.items[i]], fast_path,
                               plan->id_fields.items[i]);
}

void thread_counters_add_batch(struct thread_counters *counters, const struct fast_path *fast_path)
{
    const struct plan *plan = counters->plan;
    counters->rows[FATE_CLEAN] += bitset_popcount(fast_path->rows);
    counters->data_rows[FATE_CLEAN] += bitset_popcount(fast_path->rows);
    for (size_t i = 0; i < plan->schema.field_count; i++)
        count_batch_cells(&counters->fields[i], &fast_path->fields[i], fast_path->rows);
    rule_counters_add_batch(&counters->rule_counters, fast_path);
    for (size_t i = 0; i < plan->number_fields.count; i++)
        count_batch_amounts(&counters->totals[i], fast_path, plan->number_fields.items[i]);
}

bool thread_counters_check_limits(const struct thread_counters *counters, struct error *error)
{
    const struct plan *plan = counters->plan;
    for (size_t i = 0; i < plan->number_outputs.count; i++)
        if (!currency_totals_check_limits(&counters->totals[i],
                                          plan->schema.outputs[plan->number_outputs.items[i]].name,
                                          error))
            return false;
    return true;
}

/* Replaces `into` with `from` if `from` is longer (when `longest` is true) or shorter (when
 * `longest` is false). On a tie the earlier location is kept, so the result is independent of
 * thread scheduling. */
static void merge_extreme_value(struct extreme_value *into, const struct extreme_value *from,
                                bool longest)
{
    bool better = from->width == into->width
                      ? row_location_is_before(from->location, into->location)
                      : (from->width > into->width) == longest;
    if (from->width && (better || !into->width))
        set_extreme_value(into, from->width, from->location, buf_get_str(&from->text));
}

static void merge_field_counters(struct field_counters *into, const struct field_counters *from)
{
    for (size_t i = 0; i < CELL_FLAG_COMBINATIONS; i++)
        into->by_flags[i] += from->by_flags[i];
    into->fixed += from->fixed;
    into->blanked += from->blanked;
    into->only_fixed_or_blanked += from->only_fixed_or_blanked;
    for (size_t i = 0; i < from->token_counts.count; i++)
        add_token_count(into, from->tokens.keys.items[i], from->token_counts.items[i]);
    merge_extreme_value(&into->shortest, &from->shortest, false);
    merge_extreme_value(&into->longest, &from->longest, true);
}

void thread_counters_merge(struct thread_counters *into, const struct thread_counters *from)
{
    const struct plan *plan = into->plan;
    for (size_t i = 0; i < ROW_FATE_COUNT; i++) {
        into->rows[i] += from->rows[i];
        into->data_rows[i] += from->data_rows[i];
    }
    for (size_t i = 0; i < REASON_COUNT; i++)
        into->rows_by_reason[i] += from->rows_by_reason[i];
    for (size_t i = 0; i < STEP_COUNT; i++)
        into->rejected_by_step[i] += from->rejected_by_step[i];
    for (size_t i = 0; i < plan->schema.field_count; i++)
        merge_field_counters(&into->fields[i], &from->fields[i]);
    rule_counters_merge(&into->rule_counters, &from->rule_counters);
    for (size_t i = 0; i < plan->number_outputs.count; i++)
        currency_totals_merge(&into->totals[i], &from->totals[i]);
    for (size_t i = 0; i < problem_kind_get_count(plan); i++)
        if (from->reasons[i])
            into->reasons[i] += from->reasons[i];
    for (uint32_t file = 0; from->by_file && file < plan->job->input_count; file++)
        if (from->by_file[file])
            thread_counters_merge(thread_counters_select_file(into, file), from->by_file[file]);
}

bool thread_counters_sum_files(struct thread_counters *counters, struct error *error)
{
    bool ok = thread_counters_check_limits(counters, error);
    for (uint32_t file = 0; ok && counters->by_file && file < counters->plan->job->input_count;
         file++) {
        thread_counters_merge(counters, thread_counters_select_file(counters, file));
        ok = thread_counters_check_limits(counters, error);
    }
    return ok;
}
