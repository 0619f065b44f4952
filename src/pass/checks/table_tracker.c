#include "pass/checks/table_tracker.h"

enum {
    TABLE_HOLDS_MAX = 20
};

void table_tracker_begin_file(struct table_tracker *tracker, uint32_t file)
{
    arena_reset(&tracker->arena);
    tracker->file = (struct tracked_file){
        file, .sums_before_section = arena_calloc(
                  &tracker->arena, tracker->plan->number_fields.count, sizeof(struct decimal))};
}

void table_tracker_end_section(struct table_tracker *tracker, uint32_t line,
                               const struct partial_sum *sums, uint64_t row_count)
{
    const struct plan *plan = tracker->plan;
    struct tracked_file *file = &tracker->file;
    uint64_t section_row_count = row_count - file->rows_before_section;
    bool has_summary_size = section_row_count > 1 && section_row_count < file->rows_before_section;
    for (size_t i = 0; i < plan->number_fields.count; i++) {
        struct decimal before = file->sums_before_section[i];
        if (has_summary_size && before.units &&
            plan->schema.fields[plan->number_fields.items[i]].column->spec.type == TYPE_MONEY &&
            decimal_compare(decimal_add(before, before), sums[i].sum) == 0)
            file->summary_line = file->section_line;
        file->sums_before_section[i] = sums[i].sum;
    }
    file->section_line = line;
    file->rows_before_section = row_count;
}

/* Adds the current table to `held_starts` if it is a secondary table whose header has no hold yet.
 * Called when that table has a clean row. */
static void check_current_table(struct table_tracker *tracker)
{
    struct table_start *table = &tracker->file.table;
    size_t held_count = tracker->held_tables.keys.count;
    if (table->header && held_count < TABLE_HOLDS_MAX &&
        dict_add_key(&tracker->held_tables, str_from_cstr(table->header)) == held_count)
        *ARENA_LIST_ADD(&tracker->arena, tracker->file.held_starts) = *table;
    table->header = nullptr;
}

void table_tracker_process_block(struct table_tracker *tracker,
                                 const struct file_check_block *block_results)
{
    struct table_start *table = &tracker->file.table;
    LIST_EACH(start, block_results->table_starts) {
        if (start->follows_clean_row)
            check_current_table(tracker);
        /* A header directly below a title belongs to the title's table. */
        if (!start->header && table->header && table->evidence == TABLE_EVIDENCE_TITLE &&
            start->line <= table->line + 2)
            continue;
        tracker->stats->has_secondary_table |= start->header != nullptr;
        *table = *start;
        table->header = arena_strdup_or_null(&tracker->arena, start->header);
    }
    if (block_results->has_clean_row)
        check_current_table(tracker);
    if (block_results->last_clean_line)
        tracker->file.last_clean_line = block_results->last_clean_line;
}

/* Adds a hold if a clean row follows `line`, and no header does. Does nothing if `line` is 0. */
static void check_rows_below_line(struct table_tracker *tracker, uint32_t line,
                                  enum table_evidence evidence)
{
    struct tracked_file *file = &tracker->file;
    if (!line || file->table.line >= line || file->last_clean_line <= line ||
        !tracker->plan->rules->input.check_footer)
        return;
    tracker->stats->has_secondary_table = true;
    struct other_table_finder finder = {};
    line = other_table_read_first_row(&finder, tracker->plan->files[file->index].source, line);
    file->table = (struct table_start){
        line, evidence,
        .header = line ? arena_strdup(&tracker->arena, buf_get_cstr(&finder.header)) : nullptr};
    check_current_table(tracker);
    other_table_finder_free(&finder);
}

void table_tracker_end_file(struct table_tracker *tracker)
{
    check_rows_below_line(tracker, tracker->file.summary_line, TABLE_EVIDENCE_SUM);
    check_rows_below_line(tracker, tracker->file.total_line, TABLE_EVIDENCE_TOTAL);
    LIST_EACH(table, tracker->file.held_starts)
        holds_add_other_table(tracker->stats, tracker->plan->job,
                              (struct row_location){tracker->file.index, table->line},
                              table->header, table->evidence);
}

void table_tracker_free(struct table_tracker *tracker)
{
    dict_free(&tracker->held_tables);
    arena_free(&tracker->arena);
}
