#include "report/reconciliation.h"

#include "base/text_table.h"
#include "base/unicode.h"
#include "report/report.h"

enum {
    MAX_CURRENCIES = 12,
    LABELS_WIDTH = 26, /* the indent, "Quarantined" and a row count */
    COLUMN_GAP = 2,
};

/* The rows of the table: the input, the adjustment, and then one for each fate. */
enum {
    LINE_IN,
    LINE_ADJUSTED,
    LINE_FIRST_FATE,
};

static const char *const line_labels[] = {"In", "Adjusted", "Clean", "Quarantined", "Dropped"};

static struct decimal get_line_amount(const struct report_total *total, size_t line)
{
    if (line >= LINE_FIRST_FATE)
        return total->by_fate[line - LINE_FIRST_FATE];
    return line == LINE_IN ? total->in : total->adjusted;
}

struct reconciliation_table {
    const struct report *report;
    const struct report_total *totals[MAX_CURRENCIES];
    size_t count;
    uint64_t omitted_count;
    bool has_adjustment;
};

/* Fills `table->totals` with up to MAX_CURRENCIES stake totals. Currencies with a nonzero clean
 * total sort first, because a currency without clean rows may be an invalid code. */
static void select_currency_totals(struct reconciliation_table *table)
{
    const struct report_column_totals *totals = report_get_stake_totals(table->report);
    for (int clean = 1; clean >= 0; clean--) {
        LIST_EACH(total, totals->currencies) {
            if ((total->by_fate[FATE_CLEAN].units != 0) != clean)
                continue;
            table->has_adjustment |= total->adjusted.units != 0;
            if (table->count < MAX_CURRENCIES)
                table->totals[table->count++] = total;
            else
                table->omitted_count++;
        }
    }
}

static const char *get_heading(const struct reconciliation_table *table, size_t index)
{
    if (*table->totals[index]->currency)
        return table->totals[index]->currency;
    return table->count > 1 ? "(no currency)" : table->report->stake;
}

static size_t get_column_width(const struct reconciliation_table *table, size_t index)
{
    size_t width = unicode_get_width(str_from_cstr(get_heading(table, index)));
    struct buf cell = {};
    for (size_t i = 0; i < COUNT_OF(line_labels); i++) {
        cell.len = 0;
        decimal_print_money(&cell, STR(""), get_line_amount(table->totals[index], i));
        width = cell.len > width ? cell.len : width;
    }
    buf_free(&cell);
    return width + COLUMN_GAP;
}

static void write_currency_range(struct buf *out, const struct reconciliation_table *table,
                                 size_t from, size_t to)
{
    char align[MAX_CURRENCIES + 3] = "l";
    memset(align + 1, 'r', to - from + 1);
    struct text_table layout = {.align = align};
    struct buf cell = {};
    text_table_add_cstr(&layout, "");
    text_table_add_cstr(&layout, from ? "" : "Rows");
    for (size_t index = from; index < to; index++)
        text_table_add_cstr(&layout, get_heading(table, index));
    for (size_t i = 0; i < COUNT_OF(line_labels); i++) {
        bool has_row_count = i != LINE_ADJUSTED;
        if (!has_row_count && !table->has_adjustment)
            continue;
        text_table_add_cstr(&layout, line_labels[i]);
        if (has_row_count && !from)
            buf_add_count(&cell, i == LINE_IN ? table->report->rows.in
                                              : table->report->rows.by_fate[i - LINE_FIRST_FATE]);
        text_table_add_buf(&layout, &cell);
        for (size_t index = from; index < to; index++) {
            decimal_print_money(&cell, STR(""), get_line_amount(table->totals[index], i));
            text_table_add_buf(&layout, &cell);
        }
    }
    buf_add_char(out, '\n');
    text_table_render(&layout, COLUMN_GAP, out);
    buf_free(&cell);
}

void reconciliation_write(struct buf *out, const struct report *report, size_t width)
{
    struct reconciliation_table table = {.report = report};
    select_currency_totals(&table);
    size_t from = 0;
    size_t used = LABELS_WIDTH;
    for (size_t index = 0; index < table.count; index++) {
        size_t added_width = get_column_width(&table, index);
        if (index > from && used + added_width > width) {
            write_currency_range(out, &table, from, index);
            from = index;
            used = LABELS_WIDTH;
        }
        used += added_width;
    }
    write_currency_range(out, &table, from, table.count);
    if (table.omitted_count) {
        buf_add_cstr(out, "\n  The totals of ");
        buf_add_count_and_noun(out, table.omitted_count, "more unit");
        buf_add_cstr(out, " are in report.json.\n");
    }
}
