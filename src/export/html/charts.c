#include "export/html/charts.h"

#include <inttypes.h>

#include "base/truncate.h"
#include "report/report.h"

enum {
    CHART_CURRENCIES_MAX = 6,
    PER_MILLE = 1000
};

void html_append_escaped(struct buf *out, const char *text)
{
    struct buf visible = {};
    truncate_append_escaped_text(&visible, str_from_cstr(text));
    for (size_t i = 0; i < visible.len; i++)
        if (strchr("&<>\"'", visible.ptr[i]))
            buf_printf(out, "&#%d;", visible.ptr[i]);
        else
            buf_add_char(out, visible.ptr[i]);
    buf_free(&visible);
}

/* Appends `part` as a percentage of `total` to `out`, with a locale-independent decimal point.
 * Never rounds a positive `part` to 0.0%, or a `part` below `total` to 100.0%. */
static void append_percentage(struct buf *out, double part, double total)
{
    int per_mille = total > 0 ? (int)(part / total * PER_MILLE + 0.5) : 0;
    per_mille += !per_mille && part > 0;
    per_mille -= per_mille == PER_MILLE && part < total;
    buf_printf(out, "%d.%d%%", per_mille / 10, per_mille % 10);
}

static const char *get_css_class(bool held, enum fate fate)
{
    return held && fate == FATE_CLEAN ? "held" : fate_get_name(fate);
}

static void add_fate_card(struct buf *out, const struct export_document *document, enum fate fate)
{
    const struct report *report = document->report;
    buf_printf(out, "<div class=\"card %s\"><h3>%s</h3><p><b>", get_css_class(document->held, fate),
               export_document_get_fate_label(document, fate));
    uint64_t rows = report->rows.by_fate[fate];
    buf_add_count(out, rows);
    buf_add_cstr(out, "</b> ");
    buf_add_noun(out, rows, "row");
    buf_add_cstr(out, "</p>");
    size_t currency_count = 0;
    const struct report_column_totals *stake = report_get_stake_totals(report);
    LIST_EACH(total, stake->currencies) {
        struct decimal amount = total->by_fate[fate];
        if (!amount.units)
            continue;
        if (currency_count++ == CHART_CURRENCIES_MAX) {
            buf_add_cstr(out, "<p>and more, below</p>");
            break;
        }
        buf_add_cstr(out, "<p>");
        html_append_escaped(out, total->currency);
        buf_add_cstr(out, *total->currency ? " " : "");
        decimal_print_money(out, STR(""), amount);
        buf_add_cstr(out, "</p>");
    }
    buf_add_cstr(out, "</div>\n");
}

static void add_bar_segments(struct buf *out, bool held, const double *parts, double total,
                             const char *dimension)
{
    for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++) {
        if (parts[fate] <= 0)
            continue;
        buf_printf(out, "<i class=\"%s\" style=\"%s:", get_css_class(held, fate), dimension);
        append_percentage(out, parts[fate], total);
        buf_add_cstr(out, "\"></i>");
    }
}

static void add_bar(struct buf *out, const struct export_document *document, const char *label,
                    const double *parts)
{
    double total = parts[FATE_CLEAN] + parts[FATE_QUARANTINED] + parts[FATE_DROPPED];
    if (total <= 0)
        return;
    buf_add_cstr(out, "<span>");
    html_append_escaped(out, label);
    buf_add_cstr(out, "</span><div class=\"bar\">");
    add_bar_segments(out, document->held, parts, total, "width");
    buf_add_cstr(out, "</div><small>");
    append_percentage(out, parts[FATE_CLEAN], total);
    buf_printf(out, " %s</small>\n", document->held ? "passed" : "clean");
}

static void add_legend(struct buf *out, bool clean, bool held)
{
    buf_printf(out,
               "<p class=\"legend\">%s%s<i class=\"quarantined\"></i>Quarantined"
               "<i class=\"dropped\"></i>Dropped</p>\n",
               clean ? "<i class=\"clean\"></i>Clean" : "",
               held ? "<i class=\"held\"></i>Unpublished" : "");
}

/* Appends to `out` a bar for each of the first CHART_CURRENCIES_MAX stake currencies of `document`.
 * Returns true if any charted total is negative. */
static bool add_money_bars(struct buf *out, const struct export_document *document)
{
    const struct report *report = document->report;
    bool has_negative = false;
    size_t currency_count = 0;
    const struct report_column_totals *stake = report_get_stake_totals(report);
    LIST_EACH(total, stake->currencies) {
        if (currency_count++ == CHART_CURRENCIES_MAX)
            break;
        double parts[ROW_FATE_COUNT];
        for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++) {
            struct decimal amount = total->by_fate[fate];
            has_negative |= amount.units < 0;
            parts[fate] = decimal_to_double(decimal_abs(amount));
        }
        add_bar(out, document, *total->currency ? total->currency : report->stake, parts);
    }
    return has_negative;
}

static void get_row_counts(const uint64_t *counts, double *parts)
{
    for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++)
        parts[fate] = (double)counts[fate];
}

void charts_add_fate_summary(struct buf *out, const struct export_document *document)
{
    buf_add_cstr(out, "<div class=\"cards\">\n");
    for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++)
        add_fate_card(out, document, fate);
    buf_add_cstr(out, "</div>\n<h2>Where it went</h2>\n<div class=\"bars\">\n");
    double rows[ROW_FATE_COUNT];
    get_row_counts(document->report->rows.by_fate, rows);
    add_bar(out, document, "Rows", rows);
    bool has_negative = add_money_bars(out, document);
    buf_add_cstr(out, "</div>\n");
    add_legend(out, !document->held, document->held);
    if (has_negative)
        buf_add_cstr(out, "<p class=\"note\">A total below zero is drawn by its size.</p>\n");
}

void charts_add_trend(struct buf *out, const struct export_document *document)
{
    uint64_t max_row_count = 0;
    bool held = false;
    for (size_t i = 0; i < document->trend_count; i++) {
        max_row_count = document->trend[i]->rows_in > max_row_count ? document->trend[i]->rows_in
                                                                    : max_row_count;
        held |= document->trend[i]->held;
    }
    buf_add_cstr(out, "<p class=\"top\">");
    buf_add_count_and_noun(out, max_row_count, "row");
    buf_add_cstr(out, "</p><div class=\"trend\">\n");
    for (size_t i = 0; i < document->trend_count; i++) {
        const struct journal_run *run = document->trend[i];
        double rows[ROW_FATE_COUNT];
        get_row_counts(run->rows, rows);
        buf_printf(out, "<div title=\"Delivery %" PRId64 ": ", run->delivery);
        buf_add_count_and_noun(out, run->rows_in, "row");
        buf_add_cstr(out, "\">");
        add_bar_segments(out, run->held, rows, (double)max_row_count, "height");
        buf_printf(out, "<small>%" PRId64 "</small></div>\n", run->delivery);
    }
    buf_add_cstr(out, "</div>\n");
    add_legend(out, true, held);
}
