#include "ui/widgets/header_bar.h"

#include <math.h>

#include "base/file.h"
#include "ui/term/screen.h"

enum {
    BAR_WIDTH = 20,
    BAR_WIDTH_MIN = 8,
    LINES_PER_CURRENCY = 12, /* screen lines required per currency line */
};

static void draw_title(const struct session *session, struct line_writer writer, struct buf *text)
{
    const struct run *run = session->run;
    if (session->pending.count) {
        buf_add_count_and_noun(text, session->pending.count, "decision");
        buf_add_cstr(text, " pending");
        int end = writer.end_x;
        line_writer_put_right_aligned_text(&writer, ROLE_ACCENT, buf_get_str(text));
        screen_add_button(writer.y, writer.end_x, end, keys_get_binding(ACTION_REPLAY)->keys[0]);
        text->len = 0;
    }
    int64_t held_rerun = journal_get_held_rerun(run->delivery, run->record);
    if (held_rerun) {
        buf_printf(text, "newer run %lld is HELD ", (long long)held_rerun);
        line_writer_put_right_aligned_text(&writer, ROLE_ERROR, buf_get_str(text));
        text->len = 0;
    } else if (run->record->held) {
        line_writer_put_right_aligned_text(&writer, ROLE_ERROR, STR("HELD, not published "));
    } else if (run->record->number < run->delivery->current->number) {
        line_writer_put_right_aligned_text(&writer, ROLE_WARNING, STR("superseded "));
    }
    if (run->delivery->closed)
        line_writer_put_right_aligned_text(&writer, ROLE_WARNING, STR("closed "));
    struct str feed = str_from_cstr(path_basename(session->workspace->path));
    if (str_ends_with(feed, STR(".rowcall")))
        feed.len -= strlen(".rowcall");
    journal_describe_delivery(text, run->delivery);
    buf_printf(text, " · run %lld", (long long)run->record->number);
    /* Omit `feed`, which often repeats the file name, if `text` would otherwise be clipped. */
    struct str separator = STR(" · ");
    if (feed.len && line_writer_measure_text(feed) + line_writer_measure_text(separator) +
                            line_writer_measure_text(buf_get_str(text)) <=
                        writer.end_x - writer.x) {
        line_writer_put_text(&writer, ROLE_STRONG, feed);
        line_writer_put_text(&writer, ROLE_TEXT, separator);
    }
    line_writer_flush_buf(&writer, ROLE_TEXT, text);
}

static void draw_clean_ratio_bar(struct line_writer writer, double clean, double quarantined)
{
    int width = writer.end_x - writer.x - 2 < BAR_WIDTH ? writer.end_x - writer.x - 2 : BAR_WIDTH;
    writer.x = writer.end_x - width;
    if (width >= BAR_WIDTH_MIN && clean + quarantined > 0)
        line_writer_draw_bar(&writer, clean / (clean + quarantined), width, ROLE_SUCCESS,
                             ROLE_WARNING);
}

static void draw_row_counts(const struct journal_run *record, struct line_writer writer,
                            struct buf *text)
{
    buf_add_count_and_noun(text, record->rows_in, "row");
    line_writer_flush_buf(&writer, ROLE_TEXT, text);
    for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++) {
        line_writer_put_cstr(&writer, ROLE_FAINT, fate == FATE_CLEAN ? " = " : " + ");
        buf_add_count(text, record->rows[fate]);
        buf_printf(text, " %s", fate_get_name(fate));
        line_writer_flush_buf(&writer, record->rows[fate] ? theme_get_fate_role(fate) : ROLE_FAINT,
                              text);
    }
    if (!record->total_count)
        draw_clean_ratio_bar(writer, (double)record->rows[FATE_CLEAN],
                             (double)record->rows[FATE_QUARANTINED]);
}

static double get_absolute_total(const struct journal_total *total, enum fate fate)
{
    return fabs(decimal_to_double(total->by_fate[fate]));
}

static void draw_currency_total(const struct journal_total *total, struct line_writer writer,
                                struct buf *text)
{
    decimal_print_money(text, str_from_cstr(total->currency), total->by_fate[FATE_CLEAN]);
    line_writer_flush_buf(&writer, ROLE_STRONG, text);
    line_writer_put_cstr(&writer, ROLE_SUCCESS, " clean");
    line_writer_put_cstr(&writer, ROLE_FAINT, ", ");
    decimal_print_money(text, STR(""), total->by_fate[FATE_QUARANTINED]);
    buf_add_cstr(text, " quarantined");
    line_writer_flush_buf(&writer,
                          total->by_fate[FATE_QUARANTINED].units ? ROLE_WARNING : ROLE_FAINT, text);
    draw_clean_ratio_bar(writer, get_absolute_total(total, FATE_CLEAN),
                         get_absolute_total(total, FATE_QUARANTINED));
}

/* Returns true if `a` has a larger absolute clean total than `b`, or an equal total and an earlier
 * position in the journal. */
static bool is_ranked_before(const struct journal_total *a, const struct journal_total *b)
{
    double difference = get_absolute_total(a, FATE_CLEAN) - get_absolute_total(b, FATE_CLEAN);
    return difference > 0 || (difference == 0 && a < b);
}

static const struct journal_total *find_next_ranked_total(const struct journal_run *record,
                                                          const struct journal_total *last)
{
    const struct journal_total *best = nullptr;
    for (size_t i = 0; i < record->total_count; i++) {
        const struct journal_total *total = &record->totals[i];
        if ((!last || is_ranked_before(last, total)) && (!best || is_ranked_before(total, best)))
            best = total;
    }
    return best;
}

static void append_clause_prefix(struct buf *text)
{
    buf_add_cstr(text, text->len ? "; " : "Also ");
}

/* Appends to `text` a summary of the unreadable amounts of `record` and of its currencies ranked
 * after `last`. */
static void format_omitted_totals(const struct journal_run *record,
                                  const struct journal_total *last, struct buf *text)
{
    if (record->unreadable_count) {
        append_clause_prefix(text);
        buf_add_count_and_noun(text, record->unreadable_count, "unreadable amount");
    }
    const struct journal_total *omitted_total = nullptr;
    size_t omitted_count = 0;
    for (size_t i = 0; last && i < record->total_count; i++) {
        const struct journal_total *total = &record->totals[i];
        if (is_ranked_before(last, total) &&
            (total->by_fate[FATE_CLEAN].units || total->by_fate[FATE_QUARANTINED].units)) {
            omitted_total = total;
            omitted_count++;
        }
    }
    if (omitted_count)
        append_clause_prefix(text);
    if (omitted_count == 1 && !omitted_total->by_fate[FATE_CLEAN].units) {
        decimal_print_money(text, str_from_cstr(omitted_total->currency),
                            omitted_total->by_fate[FATE_QUARANTINED]);
        buf_add_cstr(text, " quarantined");
    } else if (omitted_count) {
        buf_add_cstr(text, "money in ");
        buf_add_count_and_noun(text, omitted_count, "more currency");
        buf_add_cstr(text, " (see Runs)");
    }
}

/* Draws the first balance of `report` with the result FOOTER_DIFFERS, or the first balance if there
 * is no mismatch. `text` is a scratch buffer. */
static void draw_balance(const struct report *report, struct line_writer writer, struct buf *text)
{
    const struct report_balance *shown = report->balances.items;
    LIST_EACH(balance, report->balances)
        if (balance->result == FOOTER_DIFFERS && shown->result != FOOTER_DIFFERS)
            shown = balance;
    buf_printf(text, "Balance %s ", report_get_balance_result(shown));
    line_writer_flush_buf(&writer,
                          shown->result == FOOTER_MATCHED   ? ROLE_SUCCESS
                          : shown->result == FOOTER_DIFFERS ? ROLE_ERROR
                                                            : ROLE_FAINT,
                          text);
    if (report->balances.count > 1) {
        buf_printf(text, " 1 of %zu (see Runs)", report->balances.count);
        line_writer_put_right_aligned_text(&writer, ROLE_FAINT, buf_get_str(text));
        text->len = 0;
    }
    report_print_balance(text, shown);
    line_writer_flush_buf(&writer, ROLE_TEXT, text);
}

void header_bar_draw(const struct session *session, struct screen_area *area)
{
    const struct journal_run *record = session->run->record;
    struct buf text = {};
    int currency_line_count = area->height / LINES_PER_CURRENCY;
    draw_title(session, line_writer_new(area_split_top(area, 1).y), &text);
    draw_row_counts(record, line_writer_new(area_split_top(area, 1).y), &text);
    const struct journal_total *last = nullptr;
    for (const struct journal_total *total;
         currency_line_count-- && (total = find_next_ranked_total(record, last)); last = total) {
        if (last && !total->by_fate[FATE_CLEAN].units)
            break;
        draw_currency_total(total, line_writer_new(area_split_top(area, 1).y), &text);
    }
    if (session->run->report->balances.count)
        draw_balance(session->run->report, line_writer_new(area_split_top(area, 1).y), &text);
    format_omitted_totals(record, last, &text);
    if (text.len) {
        struct line_writer writer = line_writer_new(area_split_top(area, 1).y);
        line_writer_flush_buf(&writer, ROLE_FAINT, &text);
    }
    buf_free(&text);
}
