#include "engine/stats/finalize_stats.h"

#include <stdlib.h>

#include "engine/stats/problem_kind.h"

static void add_input_stats(const struct plan *plan, const struct block_scan *scan,
                            struct pass_stats *stats)
{
    for (size_t i = 0; i < plan->job->input_count; i++) {
        const struct source *source = &plan->sources[i];
        const char **header = arena_calloc(&stats->arena, source->width, sizeof *header);
        for (size_t position = 0; position < source->width; position++)
            header[position] = arena_strdup_or_null(&stats->arena, source->names[position]);
        struct source_sheet *sheets =
            arena_calloc(&stats->arena, source->sheet_count, sizeof *sheets);
        for (size_t j = 0; j < source->sheet_count; j++)
            sheets[j] = (struct source_sheet){arena_strdup(&stats->arena, source->sheets[j].name),
                                              source->sheets[j].first_line};
        *LIST_ADD(stats->inputs) = (struct input_stats){
            .name = arena_strdup_or_null(&stats->arena, plan->job->inputs[i].name),
            .sha256 = arena_strdup_or_null(&stats->arena, plan->job->inputs[i].sha256),
            .encoding = arena_strdup_or_null(&stats->arena, source->encoding),
            .sheet = arena_strdup_or_null(&stats->arena, source->sheet),
            .sheets = sheets,
            .sheet_count = source->sheet_count,
            .delimiter = source->delimiter,
            .header_line = source->header_line,
            .lines = scan->bases[i + 1] - scan->bases[i],
            .ends_with_line_end = source->ends_with_line_end,
            .header = {header, source->width},
        };
    }
}

static void add_number_stats(const struct thread_counters *counters, struct pass_stats *stats)
{
    const struct plan *plan = counters->plan;
    for (size_t i = 0; i < plan->number_outputs.count; i++) {
        const struct output_column *output = &plan->schema.outputs[plan->number_outputs.items[i]];
        struct number_stats *number = LIST_ADD(stats->numbers);
        *number =
            (struct number_stats){.name = arena_strdup_or_null(&stats->arena, output->name),
                                  .is_stake = plan->number_outputs.items[i] == plan->schema.stake};
        currency_totals_finalize(&counters->totals[i], &stats->arena, number);
    }
}

/* Counts the cells of `field` that have any of `required_flags` and none of `excluded_flags`. */
static uint64_t count_cells_with_flags(const struct field_counters *field, unsigned required_flags,
                                       unsigned excluded_flags)
{
    uint64_t count = 0;
    for (unsigned flags = 0; flags < CELL_FLAG_COMBINATIONS; flags++)
        if (flags & required_flags && !(flags & excluded_flags))
            count += field->by_flags[flags];
    return count;
}

static int compare_token_names(const void *a, const void *b)
{
    return strcmp(((const struct token_count *)a)->token, ((const struct token_count *)b)->token);
}

static const char *copy_extreme_value(struct pass_stats *stats, const struct extreme_value *extreme)
{
    return extreme->width ? arena_copy_str(&stats->arena, buf_get_str(&extreme->text)).ptr
                          : nullptr;
}

static void add_column_stats(const struct input_field *field,
                             const struct field_counters *field_counters, struct pass_stats *stats)
{
    struct column_stats *column = LIST_ADD(stats->columns);
    *column = (struct column_stats){
        .name = arena_strdup_or_null(&stats->arena, field->name),
        .type = field->column->spec.type,
        .changed = count_cells_with_flags(field_counters, VALUE_CHANGES, 0) +
                   field_counters->only_fixed_or_blanked,
        .fixed = field_counters->fixed,
        .trimmed = count_cells_with_flags(field_counters, VALUE_TRIMMED, 0),
        .mapped = count_cells_with_flags(field_counters, VALUE_MAPPED, 0),
        .rewritten = count_cells_with_flags(field_counters, VALUE_REWRITTEN, 0),
        .blanked = field_counters->blanked,
        .empty = count_cells_with_flags(field_counters, VALUE_EMPTY, 0),
        .shortest = copy_extreme_value(stats, &field_counters->shortest),
        .longest = copy_extreme_value(stats, &field_counters->longest),
    };
    for (size_t i = 0; i < field_counters->token_counts.count; i++)
        *LIST_ADD(column->missing) = (struct token_count){
            arena_strdup_or_null(&stats->arena, field_counters->tokens.keys.items[i].ptr),
            field_counters->token_counts.items[i]};
    if (column->missing.count)
        qsort(column->missing.items, column->missing.count, sizeof(struct token_count),
              compare_token_names);

    struct step_stats *steps = stats->steps;
    steps[STEP_READ].emptied += count_cells_with_flags(field_counters, VALUE_EMPTY, VALUE_CHANGES);
    steps[STEP_FIXES].changed += column->fixed;
    steps[STEP_TRIM].changed += column->trimmed;
    steps[STEP_TRIM].emptied += field_counters->by_flags[VALUE_EMPTY | VALUE_TRIMMED];
    steps[STEP_MAP].changed += column->mapped;
    steps[STEP_MAP].emptied +=
        count_cells_with_flags(field_counters, VALUE_EMPTY, VALUE_TOKEN) -
        count_cells_with_flags(field_counters, VALUE_EMPTY, VALUE_TOKEN | VALUE_MAPPED);
    steps[STEP_MISSING].changed += count_cells_with_flags(field_counters, VALUE_TOKEN, 0);
    steps[STEP_MISSING].emptied += count_cells_with_flags(field_counters, VALUE_TOKEN, 0);
    steps[STEP_PARSE].changed += column->rewritten + column->blanked;
    steps[STEP_PARSE].emptied += column->blanked;
}

static int compare_reason_row_counts(const void *left, const void *right)
{
    const struct reason_stats *a = left;
    const struct reason_stats *b = right;
    if (a->rows != b->rows)
        return a->rows > b->rows ? -1 : 1;
    if (a->fate != b->fate)
        return a->fate < b->fate ? -1 : 1;
    if (a->reason != b->reason)
        return a->reason < b->reason ? -1 : 1;
    return strcmp(a->column, b->column);
}

static void add_reason_stats(const struct thread_counters *counters, struct pass_stats *stats)
{
    const struct plan *plan = counters->plan;
    for (size_t kind = 0; kind < problem_kind_get_count(plan); kind++)
        if (counters->reasons[kind])
            *LIST_ADD(stats->reasons) = (struct reason_stats){
                problem_kind_get_reason(kind),
                arena_strdup_or_null(&stats->arena,
                                     plan->labels.keys.items[problem_kind_get_label(kind)].ptr),
                problem_kind_get_fate(kind), counters->reasons[kind]};
    if (stats->reasons.count)
        qsort(stats->reasons.items, stats->reasons.count, sizeof(struct reason_stats),
              compare_reason_row_counts);
}

static void fill_counts_and_totals(const struct thread_counters *counters, struct pass_stats *stats)
{
    const struct row_schema *schema = &counters->plan->schema;
    for (size_t i = 0; i < ROW_FATE_COUNT; i++) {
        stats->rows[i] = counters->rows[i];
        stats->rows_in += counters->rows[i];
        stats->data_rows += counters->data_rows[i];
    }
    stats->quarantined_data_rows = counters->data_rows[FATE_QUARANTINED];
    memcpy(stats->rows_by_reason, counters->rows_by_reason, sizeof stats->rows_by_reason);
    for (size_t i = 0; i < STEP_COUNT; i++) {
        stats->steps[i].rows_in = i ? stats->steps[i - 1].rows_out : stats->rows_in;
        stats->steps[i].rows_out = stats->steps[i].rows_in - counters->rejected_by_step[i];
    }
    for (size_t i = 0; i < schema->field_count; i++)
        add_column_stats(&schema->fields[i], &counters->fields[i], stats);
    add_number_stats(counters, stats);
    add_reason_stats(counters, stats);
}

void pass_stats_finalize(const struct thread_counters *counters, const struct block_scan *scan,
                         struct pass_stats *stats)
{
    const struct row_schema *schema = &counters->plan->schema;
    fill_counts_and_totals(counters, stats);
    for (size_t i = 0; i < schema->output_count; i++) {
        struct output_column *output = LIST_ADD(stats->outputs);
        *output = schema->outputs[i];
        output->name = arena_strdup_or_null(&stats->arena, output->name);
    }
    rule_counters_finalize(&counters->rule_counters, counters->plan->rules, stats);
    add_input_stats(counters->plan, scan, stats);
    for (size_t i = 0; counters->by_file && i < stats->inputs.count; i++) {
        struct pass_stats *file_stats = arena_calloc(&stats->arena, 1, sizeof *file_stats);
        stats->inputs.items[i].file_stats = file_stats;
        fill_counts_and_totals(counters->by_file[i], file_stats);
    }
}
