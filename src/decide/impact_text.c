/* impact_text.c - describes an impact in one line. */
#include "decide/impact.h"

static void append_impact_clause(struct buf *out, size_t start, const char *text)
{
    buf_printf(out, "%s%s", out->len > start ? "; " : "", text);
}

static void describe_row_totals(struct buf *out, size_t start, const char *verb,
                                const struct impact_part *part, bool is_net)
{
    if (!part->row_count)
        return;
    append_impact_clause(out, start, verb);
    buf_add_count_and_noun(out, part->row_count, is_net ? "clean row" : "row");
    bool has_amounts = false;
    for (size_t i = 0; i < part->amounts.list.count; i++)
        has_amounts |= !is_net || part->amounts.list.items[i].sum.units;
    if (!has_amounts)
        return;
    buf_add_cstr(out, ", ");
    currency_sums_print(out, part->amounts.list.items, part->amounts.list.count, is_net);
}

void impact_describe(struct buf *out, const struct impact *impact)
{
    size_t start = out->len;
    describe_row_totals(out, start, "releases ", &impact->released, false);
    describe_row_totals(out, start, "withdraws ", &impact->withdrawn, false);
    describe_row_totals(out, start, "drops ", &impact->dropped, false);
    describe_row_totals(out, start, "changes ", &impact->changed, true);
    if (out->len == start)
        buf_add_cstr(out, "moves no rows");
    if (impact->still_held_count) {
        append_impact_clause(out, start, "");
        buf_add_count(out, impact->still_held_count);
        buf_printf(out, " %s quarantined (%s)", impact->still_held_count == 1 ? "stays" : "stay",
                   reason_get_info(impact->still_held_reason)->label);
    }
    if (impact->held_after)
        append_impact_clause(out, start,
                             impact->held_before ? "the run stays held" : "holds the run");
    else if (impact->held_before)
        append_impact_clause(out, start, "lets the run publish");
}
