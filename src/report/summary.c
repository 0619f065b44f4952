#include "report/summary.h"

#include <inttypes.h>

#include "base/shell.h"
#include "base/text_table.h"
#include "base/truncate.h"
#include "base/unicode.h"
#include "base/word_wrap.h"
#include "engine/row/row.h"
#include "report/reconciliation.h"
#include "report/report.h"

enum {
    MAX_LIST_ITEMS = 6, /* applies to every list */
    MAX_FILE_NAMES = 3,
    MAX_CURRENCY_COLUMNS = 40,
    INDENT = 2,
};

void summary_wrap_text(struct buf *out, const char *prefix, struct str text)
{
    struct buf visible = {};
    truncate_append_escaped_text(&visible, text);
    size_t indent = unicode_get_width(str_from_cstr(prefix));
    buf_add_cstr(out, prefix);
    word_wrap_append_text(out, buf_get_str(&visible), indent, indent, SUMMARY_WIDTH);
    buf_free(&visible);
}

/* Appends `prefix` and `line` to `out` with wrapping, then frees `line`. */
static void flush_line(struct buf *out, const char *prefix, struct buf *line)
{
    summary_wrap_text(out, prefix, buf_get_str(line));
    buf_free(line);
}

/* Returns the number of entries to print: `count` if at most MAX_LIST_ITEMS + 1, else
 * MAX_LIST_ITEMS. */
static uint64_t get_visible_count(uint64_t count)
{
    return count > MAX_LIST_ITEMS + 1 ? MAX_LIST_ITEMS : count;
}

static void write_omitted_count(struct buf *out, uint64_t count, const char *hint)
{
    if (count == get_visible_count(count))
        return;
    buf_add_cstr(out, "  and ");
    buf_add_count(out, count - get_visible_count(count));
    buf_printf(out, " more, %s\n", hint);
}

static void write_heading(struct buf *out, const char *title, uint64_t count)
{
    if (count)
        buf_printf(out, "\n%s\n", title);
}

static void write_drift(struct buf *out, const report_drift_list *drift)
{
    write_heading(out, "Unlike earlier deliveries", drift->count);
    for (size_t i = 0; i < get_visible_count(drift->count); i++)
        summary_wrap_text(out, "  - ", str_from_cstr(drift->items[i].message));
    write_omitted_count(out, drift->count, "in report.json");
}

static void write_holds(struct buf *out, const char *title, const report_hold_list *holds,
                        bool shows_advice)
{
    write_heading(out, title, holds->count);
    for (size_t i = 0; i < get_visible_count(holds->count); i++) {
        summary_wrap_text(out, "  - ", str_from_cstr(holds->items[i].message));
        if (shows_advice && *holds->items[i].advice)
            summary_wrap_text(out, "    ", str_from_cstr(holds->items[i].advice));
    }
    write_omitted_count(out, holds->count, "in report.json");
}

/* Appends to `out` a `decide set` command, ending in `flags`, for each answer to `question`. Each
 * command is one unwrapped line, for pasting into a shell. */
static void write_answer_commands(struct buf *out, const struct report_question *question,
                                  const char *flags)
{
    for (size_t i = 0; i < question->answers.count || !i; i++) {
        const char *answer = question->answers.count ? question->answers.items[i] : "VALUE";
        struct str meaning =
            str_from_cstr(i < question->meanings.count ? question->meanings.items[i] : "");
        struct buf command = {};
        if (meaning.len)
            summary_wrap_text(out, "    ", meaning);
        buf_add_cstr(&command, "      rowcall decide set");
        shell_append_argument(&command, str_from_cstr(question->key));
        shell_append_argument(&command, str_from_cstr(answer));
        buf_add_cstr(&command, flags);
        unicode_add_escaped_text(out, buf_get_str(&command));
        buf_add_char(out, '\n');
        buf_free(&command);
    }
}

static void write_questions(struct buf *out, const struct report *report, const char *flags)
{
    write_heading(out, "Open questions", report->questions.count);
    for (size_t i = 0; i < get_visible_count(report->questions.count); i++) {
        summary_wrap_text(out, "  - ", str_from_cstr(report->questions.items[i].text));
        write_answer_commands(out, &report->questions.items[i], flags);
    }
    write_omitted_count(out, report->questions.count, "in report.json");
}

static void write_title(struct buf *out, const struct report *report)
{
    struct buf line = {};
    bool held = report_is_held(report);
    if (report->metadata.dry_run)
        buf_printf(&line, "Dry run, which would be %s: ", held ? "held" : "published");
    else
        buf_printf(&line, "Run %" PRId64 " %s: ", report->metadata.run,
                   held ? "is held, and nothing was published" : "published");
    size_t count = report->inputs.count;
    size_t visible_count = count > MAX_FILE_NAMES ? MAX_FILE_NAMES - 1 : count;
    for (size_t i = 0; i < visible_count; i++)
        buf_printf(&line, "%s%s", i ? ", " : "", report->inputs.items[i].name);
    if (count > visible_count) {
        buf_add_cstr(&line, " and ");
        buf_add_count_and_noun(&line, count - visible_count, "more file");
    }
    flush_line(out, "", &line);
}

/* Appends `prefix` and the nonzero members of `amounts` to `line`. Returns false if `amounts` has
 * no nonzero member. */
static bool append_nonzero_amounts(struct buf *line, const char *prefix, const cJSON *amounts)
{
    size_t start = line->len;
    JSON_EACH(item, amounts) {
        struct decimal amount;
        if (!decimal_parse(str_from_cstr(item->valuestring), &amount) || !amount.units)
            continue;
        buf_add_cstr(line, line->len > start ? ", " : prefix);
        decimal_print_money(line, str_from_cstr(item->string), amount);
    }
    return line->len > start;
}

static void describe_footers(struct buf *notes, const struct report *report)
{
    uint64_t matched = 0;
    uint64_t unchecked = 0;
    LIST_EACH(footer, report->footers) {
        matched += footer->result == FOOTER_MATCHED;
        unchecked += footer->result == FOOTER_NOT_CHECKED;
    }
    if (matched) {
        buf_add_count_and_noun(notes, matched, "total line");
        buf_printf(notes, " in the input agree%s with the rows. ", matched == 1 ? "s" : "");
    }
    if (unchecked) {
        buf_add_count_and_noun(notes, unchecked, "total line");
        buf_printf(notes, " in the input %s not checked. ", unchecked == 1 ? "was" : "were");
    }
}

/* Appends to `out` notes on the unreadable amounts, rounding and total lines of `report`. */
static void write_notes(struct buf *out, const struct report *report)
{
    struct buf notes = {};
    uint64_t unreadable = 0;
    LIST_EACH(column, report->unreadable)
        unreadable += strcmp(column->name, report->stake) == 0 ? column->count : 0;
    if (unreadable) {
        buf_add_count_and_noun(&notes, unreadable, "amount");
        buf_printf(&notes, " could not be read, and %s in no total. ",
                   unreadable == 1 ? "is" : "are");
    }
    LIST_EACH(column, report->rounding) {
        if (strcmp(column->name, report->stake) != 0)
            continue;
        LIST_EACH(rounding, column->amounts) {
            buf_add_cstr(&notes, rounding == column->amounts.items
                                     ? "Rounding changed the total by "
                                     : ", ");
            decimal_print_money(&notes, str_from_cstr(rounding->currency), rounding->sum);
        }
        buf_add_cstr(&notes, ". ");
    }
    describe_footers(&notes, report);
    if (notes.len) {
        buf_add_char(out, '\n');
        summary_wrap_text(out, "  ", str_strip(buf_get_str(&notes)));
    }
    buf_free(&notes);
}

static void write_balances(struct buf *out, const struct report *report)
{
    struct buf line = {};
    write_heading(out, "Balances: opening + movement = closing", report->balances.count);
    for (size_t i = 0; i < get_visible_count(report->balances.count); i++) {
        report_print_balance(&line, &report->balances.items[i]);
        buf_printf(&line, " (%s)", report_get_balance_result(&report->balances.items[i]));
        flush_line(out, "  ", &line);
    }
    write_omitted_count(out, report->balances.count, "in report.json");
    buf_free(&line);
}

void summary_write_non_stake_totals(struct buf *out, const struct report *report)
{
    const struct report_column_totals *stake_totals = report_get_stake_totals(report);
    uint64_t column_count = 0;
    LIST_EACH(column, report->stats.totals) {
        struct buf line = {};
        LIST_EACH(total, column->currencies) {
            struct decimal clean = total->by_fate[FATE_CLEAN];
            if (!*total->currency || !clean.units ||
                report_find_total(stake_totals, total->currency))
                continue;
            if (line.len)
                buf_add_cstr(&line, ", ");
            else
                buf_printf(&line, "Clean total of %s: ", column->name);
            decimal_print_money(&line, str_from_cstr(total->currency), clean);
        }
        if (line.len && column_count++ < MAX_CURRENCY_COLUMNS)
            summary_wrap_text(out, "  ", buf_get_str(&line));
        buf_free(&line);
    }
    if (column_count > MAX_CURRENCY_COLUMNS)
        buf_add_cstr(out, "  The totals of more columns are in report.json.\n");
}

static void write_moved_rows(struct buf *out, const char *prefix, const cJSON *move,
                             const char *stake)
{
    struct buf line = {};
    buf_add_count_and_noun(&line, json_get_count(move, "rows"), "row");
    append_nonzero_amounts(&line, ", ", json_get_member(json_get_member(move, "totals"), stake));
    flush_line(out, prefix, &line);
}

void summary_write_moved_totals(struct buf *out, const cJSON *moved, const char *stake)
{
    write_moved_rows(out, "  Released     ", json_get_member(moved, "released"), stake);
    write_moved_rows(out, "  Withdrawn    ", json_get_member(moved, "withdrawn"), stake);
}

void summary_write_control_totals(struct buf *out, const cJSON *control)
{
    if (!cJSON_IsObject(control)) {
        buf_add_cstr(out, "  It is not a table, so it has no rows or totals.\n");
        return;
    }
    struct buf line = {};
    buf_add_count_and_noun(&line, json_get_count(control, "rows"), "row");
    flush_line(out, "  ", &line);
    JSON_EACH(column, json_get_member(control, "totals")) {
        buf_printf(&line, "Total of %s", column->string);
        if (!append_nonzero_amounts(&line, ": ", column))
            buf_add_cstr(&line, ": 0");
        flush_line(out, "  ", &line);
    }
}

static void write_row_count_change(struct buf *out, const char *prefix, const struct report *report,
                                   enum fate fate)
{
    uint64_t previous = report->previous_run->rows.by_fate[fate];
    uint64_t current = report->rows.by_fate[fate];
    buf_add_cstr(out, prefix);
    if (previous != current) {
        buf_add_cstr(out, "from ");
        buf_add_count(out, previous);
    }
    buf_add_cstr(out, previous != current ? " to " : "still ");
    buf_add_count_and_noun(out, current, "row");
    buf_add_char(out, '\n');
}

static void write_rerun_changes(struct buf *out, const struct report *report)
{
    if (!report->previous_run)
        return;
    buf_printf(out, "\nSince run %" PRId64 "%s\n", report->previous_run->run,
               report_is_held(report) ? ", if it were published" : "");
    if (report->moved)
        summary_write_moved_totals(out, report->moved, report->stake);
    else
        write_row_count_change(out, "  Clean        ", report, FATE_CLEAN);
    write_row_count_change(out, "  Quarantined  ", report, FATE_QUARANTINED);
}

/* Adds a cell to `table` with the column of `item`, or the dedupe key of `report` for a
 * duplicate. */
static void add_reason_column_cell(struct text_table *table, const struct report *report,
                                   const struct report_reason *item)
{
    struct buf cell = {};
    buf_add_cstr(&cell, item->column);
    if (reason_is_duplicate(item->reason) && report->dedupe)
        LIST_EACH(name, report->dedupe->key)
            buf_printf(&cell, "%s%s", cell.len ? " + " : "", *name);
    text_table_add_buf(table, &cell);
    buf_free(&cell);
}

static void write_reasons(struct buf *out, const char *title, const struct report *report,
                          enum fate fate)
{
    struct text_table table = {.align = "rll"};
    uint64_t count = 0;
    uint64_t visible_count = 0;
    LIST_EACH(item, report->stats.reasons)
        count += item->fate == fate;
    LIST_EACH(item, report->stats.reasons) {
        if (item->fate != fate || visible_count++ >= get_visible_count(count))
            continue;
        text_table_add_count(&table, item->rows);
        text_table_add_cstr(&table, reason_get_info(item->reason)->label);
        add_reason_column_cell(&table, report, item);
    }
    if (!count)
        return;
    buf_printf(out, "\n%s\n", title);
    text_table_render(&table, INDENT, out);
    write_omitted_count(out, count, "which rowcall groups lists");
}

/* Appends the rules that changed text. Checks are listed with their reasons instead. */
static void write_rule_counts(struct buf *out, const struct report *report)
{
    static const char *const effects[] = {"replaced", "defaulted", "padded", "recased"};
    struct text_table table = {.align = "rll"};
    ARENA_LIST(const struct rule_stats *) changes = {};
    LIST_EACH(item, report->rule_counts)
        if (item->rows &&
            text_list_contains((struct text_list){effects, COUNT_OF(effects)}, item->effect))
            *ARENA_LIST_ADD(&table.arena, changes) = item;
    for (size_t i = 0; i < get_visible_count(changes.count); i++) {
        text_table_add_count(&table, changes.items[i]->rows);
        text_table_add_cstr(&table, changes.items[i]->effect);
        text_table_add_cstr(&table, changes.items[i]->rule);
    }
    write_heading(out, "Cells that a rule changed", changes.count);
    text_table_render(&table, INDENT, out);
    write_omitted_count(out, changes.count, "in report.json");
}

static void write_unmatched_rows(struct buf *out, const struct report *report)
{
    struct text_table table = {.align = "rl"};
    for (size_t i = 0; i < get_visible_count(report->unmatched.count); i++) {
        text_table_add_count(&table, report->unmatched.items[i].rows);
        text_table_add_cstr(&table, report->unmatched.items[i].table);
    }
    write_heading(out, "Table rows that no row matched, in unmatched.csv", report->unmatched.count);
    text_table_render(&table, INDENT, out);
    write_omitted_count(out, report->unmatched.count, "in report.json");
}

static void write_path(struct buf *out, const char *prefix, const struct report *report,
                       const char *name)
{
    buf_add_cstr(out, prefix);
    unicode_add_escaped_text(out, str_from_cstr(report->metadata.directory));
    buf_printf(out, "/%s\n", name);
}

static void write_paths_and_next_command(struct buf *out, const struct report *report,
                                         const char *flags)
{
    bool held = report_is_held(report);
    bool is_dry_run = report->metadata.dry_run;
    buf_add_char(out, '\n');
    if (report->metadata.previews_clean) {
        buf_add_cstr(out, "Nothing was saved. To create the run, repeat this without --dry-run.\n");
        return;
    }
    if (!is_dry_run)
        write_path(out, held ? "Report      " : "Clean rows  ", report,
                   held ? "report.json" : "clean.csv");
    if (!is_dry_run && !held && report->moved)
        write_path(out, "What moved  ", report, "released.csv, withdrawn.csv");
    if (is_dry_run || held || report->rows.by_fate[FATE_QUARANTINED] || report->questions.count) {
        buf_printf(out, "Next        rowcall %s", is_dry_run ? "replay" : "review");
        unicode_add_escaped_text(out, str_from_cstr(flags));
        buf_add_char(out, '\n');
    }
}

void summary_write(struct buf *out, const struct report *report, const char *flags)
{
    write_title(out, report);
    reconciliation_write(out, report, SUMMARY_WIDTH);
    summary_write_non_stake_totals(out, report);
    write_notes(out, report);
    write_balances(out, report);
    write_rerun_changes(out, report);
    write_reasons(out, "Quarantined rows, for a person to look at", report, FATE_QUARANTINED);
    write_reasons(out, "Dropped rows", report, FATE_DROPPED);
    write_reasons(out, "Cells that were emptied", report, FATE_BLANKED);
    write_reasons(out, "Warnings", report, FATE_WARNED);
    write_rule_counts(out, report);
    write_unmatched_rows(out, report);
    write_drift(out, &report->drift);
    write_questions(out, report, flags);
    write_holds(out, "Holds released by a decision to publish", &report->accepted_holds, false);
    write_holds(out, "Why the run is held", &report->holds, true);
    write_paths_and_next_command(out, report, flags);
}
