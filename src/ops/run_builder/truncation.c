/* truncation.c - the hold for a file that may be truncated within its last row. */
#include "ops/run_builder/workspace_holds.h"
#include "report/report_builder.h"

/* Returns whether `report` has at least one text input and every text input ends with a line
 * terminator. */
static bool has_final_line_terminators(const struct report *report)
{
    bool has_text_file = false;
    LIST_EACH(input, report->inputs) {
        if (*input->sheet)
            continue;
        if (!input->has_final_line_end)
            return false;
        has_text_file = true;
    }
    return has_text_file;
}

/* Returns whether `stats` has a footer at `last_line` with the result FOOTER_MATCHED. A matching
 * total indicates that the file is not truncated. */
static bool ends_with_matched_footer(const struct pass_stats *stats, struct row_location last_line)
{
    for (size_t i = 0; i < stats->footers.count; i++)
        if (row_location_equal(stats->footers.items[i].location, last_line))
            return stats->footers.items[i].result == FOOTER_MATCHED;
    return false;
}

void run_builder_add_truncation_holds(struct run_transaction *transaction,
                                      struct run_builder *builder,
                                      const struct report *const *earlier_reports,
                                      size_t report_count)
{
    if (builder->delivery->current && !builder->delivery->current->held)
        return;
    size_t terminated_count = 0;
    for (size_t i = 0; i < report_count; i++)
        terminated_count += has_final_line_terminators(earlier_reports[i]);
    if (terminated_count * 2 <= report_count)
        return;
    for (uint32_t file = 0; file < builder->stats.inputs.count; file++) {
        const struct input_stats *input = &builder->stats.inputs.items[file];
        struct row_location last_line = {file, input->lines};
        if (input->sheet || input->ends_with_line_end ||
            ends_with_matched_footer(&builder->stats, last_line))
            continue;
        const struct hold hold = {
            .kind = HOLD_TRUNCATED,
            .key = arena_format_text(&transaction->arena, "%s %s",
                                     hold_kind_get_name(HOLD_TRUNCATED), input->sha256),
            .column = "",
            .location = last_line,
            .message =
                arena_format_text(&transaction->arena,
                                  "%s line %u: the last line has no line end, though earlier "
                                  "deliveries had one, so the file may have been cut short.",
                                  input->name, last_line.line),
            .advice = "Get the complete file, clean it, and set this one aside with decide "
                      "dismiss. If the last line is complete, publish this run."};
        report_add_hold(builder->report, &hold);
    }
}
