/* document_totals.c - builds the sections with the row counts and amounts of the exported runs. */
#include <stdlib.h>

#include "base/truncate.h"
#include "export/document.h"
#include "report/report.h"

enum {
    EXAMPLE_CHARACTERS = 30,
    LISTED_TOKENS_MAX = 5
};

static const char *format_amount_label(struct export_document *document, const char *column,
                                       const char *currency)
{
    return *currency ? arena_format_text(&document->arena, "%s, %s", column, currency) : column;
}

static bool has_adjusted_total(const report_totals_list *totals)
{
    LIST_EACH(column, *totals) {
        LIST_EACH(total, column->currencies) {
            if (total->adjusted.units)
                return true;
        }
    }
    return false;
}

static void add_column_totals(struct export_document *document,
                              const struct report_column_totals *column, bool adjusted)
{
    LIST_EACH(total, column->currencies) {
        if (!total->in.units && !total->adjusted.units && !total->by_fate[FATE_CLEAN].units &&
            !total->by_fate[FATE_QUARANTINED].units)
            continue;
        export_document_add_text(document,
                                 format_amount_label(document, column->name, total->currency));
        export_document_add_number(document, total->in);
        if (adjusted)
            export_document_add_number(document, total->adjusted);
        for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++)
            export_document_add_number(document, total->by_fate[fate]);
    }
}

void export_document_add_reconciliation(struct export_document *document)
{
    const struct report *report = document->report;
    bool adjusted = has_adjusted_total(&report->stats.totals);
    export_document_begin_section(
        document, SECTION_RECONCILIATION, "Reconciliation",
        arena_format_text(&document->arena, "<>In%s>%s>Quarantined>Dropped",
                          adjusted ? ">Adjusted" : "",
                          export_document_get_fate_label(document, FATE_CLEAN)));
    document->current_section->note = arena_format_text(
        &document->arena,
        "In%s is exactly the sum of the last three columns. Quarantined rows need a "
        "decision; dropped rows were excluded by a rule or a decision.",
        adjusted ? ", plus what reviewers adjusted by hand," : "");
    export_document_add_text(document, "Rows");
    export_document_add_count(document, report->rows.in);
    if (adjusted)
        export_document_add_text(document, "");
    for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++)
        export_document_add_count(document, report->rows.by_fate[fate]);
    const struct report_column_totals *stake = report_get_stake_totals(report);
    add_column_totals(document, stake, adjusted);
    LIST_EACH(column, report->stats.totals) {
        if (column != stake)
            add_column_totals(document, column, adjusted);
    }
}

/* Adds the amount and unit cells of `group` to `document`. Uses one table row per currency, so that
 * every amount is a numeric cell. */
static void add_stake_cells(struct export_document *document, const struct group *group)
{
    if (!group->amount_count) {
        export_document_add_text(document, group->has_unknown_amount ? "not known" : "");
        export_document_add_text(document, "");
    }
    for (size_t i = 0; i < group->amount_count; i++) {
        while ((document->current_section->cells.count + 2) %
               export_document_count_columns(document->current_section))
            export_document_add_text(document, "");
        export_document_add_number(document, group->amounts[i].sum);
        export_document_add_text(document, group->amounts[i].currency);
    }
}

static bool add_problem_row(struct export_document *document, struct index *index, int64_t id,
                            const char *prefix, struct error *error)
{
    struct group group;
    struct group first;
    if (!index_read_group(index, id, &document->arena, &group, error) ||
        !index_read_group(index, group.first_value, &document->arena, &first, error))
        return false;
    const char *label = reason_get_info(group.reason)->label;
    export_document_add_text(document,
                             arena_format_text(&document->arena, "%s%s%s%s", prefix, group.column,
                                               *group.column ? ": " : "", label));
    struct buf example = {};
    if (!reason_is_duplicate(group.reason))
        truncate_append_text(&example, first.value, EXAMPLE_CHARACTERS);
    export_document_add_buf(document, &example);
    export_document_add_text(document, export_document_get_fate_label(document, group.fate));
    export_document_add_count(document, group.row_count);
    if (*document->report->stake)
        add_stake_cells(document, &group);
    return true;
}

static bool add_problems_section(struct export_document *document, struct index *index,
                                 const char *prefix, struct error *error)
{
    export_document_begin_section(document, SECTION_PROBLEMS, "Problems",
                                  *document->report->stake
                                      ? "<Problem<For example<Outcome>Rows>Amount<Unit"
                                      : "<Problem<For example<Outcome>Rows");
    document->current_section->note = "A row with several problems counts under each of them.";
    bool ok = true;
    for (enum fate fate = FATE_QUARANTINED; ok && fate < FATE_COUNT; fate++) {
        struct group_query query = {.level = LEVEL_PROBLEM, .fate = fate};
        struct group_list list = {};
        ok = index_list_groups(index, &query, &list, error);
        for (size_t i = 0; ok && i < list.count; i++)
            ok = add_problem_row(document, index, group_list_get_id(&list, i), prefix, error);
        free(list.ids);
    }
    return ok;
}

static void add_steps_section(struct export_document *document, const struct report *report)
{
    static const char *const labels[STEP_COUNT] = {
        [STEP_READ] = "Read the rows",
        [STEP_NON_DATA] = "Set aside titles and totals",
        [STEP_FIXES] = "Apply reviewers' decisions",
        [STEP_TRIM] = "Trim spaces",
        [STEP_MAP] = "Map spellings",
        [STEP_MISSING] = "Find missing values",
        [STEP_PARSE] = "Read each value",
        [STEP_CHECKS] = "Look up, derive and check",
        [STEP_DEDUPE] = "Find duplicates",
        [STEP_LIMITS] = "Check the limits",
    };
    bool has_effect = false;
    LIST_EACH(step, report->steps)
        has_effect |= step->rows_in != step->rows_out || step->changed;
    if (!has_effect)
        return;
    export_document_begin_section(document, SECTION_STEPS, "Each step",
                                  "<Step>Rows in>Set aside>Rows out>Cells changed");
    LIST_EACH(step, report->steps) {
        export_document_add_text(document, labels[step->step]);
        export_document_add_count(document, step->rows_in);
        export_document_add_count(document, step->rows_in - step->rows_out);
        export_document_add_count(document, step->rows_out);
        export_document_add_count(document, step->changed);
    }
}

static void add_missing_tokens(struct export_document *document, const struct report_column *column)
{
    struct buf text = {};
    size_t count = 0;
    LIST_EACH(token, column->missing) {
        if (count++ == LISTED_TOKENS_MAX) {
            buf_add_cstr(&text, ", …");
            break;
        }
        buf_printf(&text, "%s%s (", text.len ? ", " : "", token->name);
        buf_add_count(&text, token->count);
        buf_add_char(&text, ')');
    }
    export_document_add_buf(document, &text);
}

static void add_column_changes(struct export_document *document, const struct report *report)
{
    export_document_begin_section(
        document, SECTION_CHANGES, "Changes by column",
        "<Column>Fixed by hand>Trimmed>Mapped>Rewritten>Emptied>No value<No-value words");
    document->current_section->note =
        "Counts are of cells. A rewritten cell has the same value in the standard "
        "form; an emptied one could not be read.";
    LIST_EACH(column, report->stats.columns) {
        const uint64_t counts[] = {column->fixed,     column->trimmed, column->mapped,
                                   column->rewritten, column->blanked, column->empty};
        bool is_zero = true;
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            is_zero &= !counts[i];
        if (is_zero)
            continue;
        export_document_add_text(document, column->name);
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            export_document_add_count(document, counts[i]);
        add_missing_tokens(document, column);
    }
}

/* Returns the total of `column` and `currency` in `document->report`, adding it if necessary. */
static struct report_total *find_or_add_total(struct export_document *document, const char *column,
                                              const char *currency)
{
    struct arena *arena = &document->arena;
    struct report_column_totals *totals = nullptr;
    LIST_EACH(candidate, document->report->stats.totals)
        if (strcmp(candidate->name, column) == 0)
            totals = candidate;
    if (!totals) {
        totals = ARENA_LIST_ADD(arena, document->report->stats.totals);
        totals->name = arena_strdup(arena, column);
    }
    for (size_t i = 0; document->source->is_ledger && i < totals->currencies.count; i++)
        if (strcmp(totals->currencies.items[i].currency, currency) == 0)
            return &totals->currencies.items[i];
    struct report_total *total = ARENA_LIST_ADD(arena, totals->currencies);
    total->currency = arena_strdup(arena, currency);
    return total;
}

static void sum_totals(struct export_document *document, const struct report *report)
{
    document->report->rows.in += report->rows.in;
    for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++)
        document->report->rows.by_fate[fate] += report->rows.by_fate[fate];
    LIST_EACH(column, report->stats.totals) {
        LIST_EACH(total, column->currencies) {
            struct report_total *sum = find_or_add_total(document, column->name, total->currency);
            sum->in = decimal_add(sum->in, total->in);
            sum->adjusted = decimal_add(sum->adjusted, total->adjusted);
            for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++)
                sum->by_fate[fate] = decimal_add(sum->by_fate[fate], total->by_fate[fate]);
        }
    }
}

bool export_document_add_run_totals(struct export_document *document, const struct export_run *run,
                                    const char *prefix, struct error *error)
{
    sum_totals(document, run->report);
    if (!document->source->is_ledger) {
        add_steps_section(document, run->report);
        add_column_changes(document, run->report);
    }
    return add_problems_section(document, run->index, prefix, error);
}
