#include "report/report.h"

#include <stdlib.h>
#include <string.h>

void report_free(struct report *report)
{
    if (!report)
        return;
    cJSON_Delete(report->moved);
    arena_free(&report->arena);
    free(report);
}

const struct report_column_totals *report_find_totals(const report_totals_list *totals,
                                                      const char *name)
{
    static const struct report_column_totals no_totals = {.name = ""};
    LIST_EACH(column, *totals)
        if (strcmp(column->name, name) == 0)
            return column;
    return &no_totals;
}

const struct report_total *report_find_total(const struct report_column_totals *column,
                                             const char *currency)
{
    LIST_EACH(total, column->currencies)
        if (strcmp(total->currency, currency) == 0)
            return total;
    return nullptr;
}

const struct report_column_totals *report_get_stake_totals(const struct report *report)
{
    return report_find_totals(&report->stats.totals, report->stake);
}

void report_print_money(struct buf *out, const struct report *report, enum fate fate)
{
    size_t start = out->len;
    const struct report_column_totals *stake = report_get_stake_totals(report);
    LIST_EACH(total, stake->currencies) {
        if (!total->by_fate[fate].units)
            continue;
        buf_add_cstr(out, out->len > start ? ", " : "");
        decimal_print_money(out, str_from_cstr(total->currency), total->by_fate[fate]);
    }
}

enum status report_get_exit_status(const struct report *report, bool strict)
{
    if (report_is_held(report))
        return STATUS_REFUSED;
    bool needs_attention = report->rows.by_fate[FATE_QUARANTINED] || report->drift.count;
    return strict && needs_attention ? STATUS_ATTENTION : STATUS_OK;
}

void report_print_balance(struct buf *out, const struct report_balance *balance)
{
    if (*balance->account)
        buf_printf(out, "%s: ", balance->account);
    if (!balance->opening || !balance->closing) {
        buf_add_cstr(out, "a movement of ");
        decimal_print_money(out, str_from_cstr(balance->currency), balance->movement);
        return;
    }
    struct decimal sum = decimal_add(*balance->opening, balance->movement);
    decimal_print_money(out, str_from_cstr(balance->currency), *balance->opening);
    buf_add_cstr(out, balance->movement.units < 0 ? " - " : " + ");
    decimal_print_money(out, STR(""), decimal_abs(balance->movement));
    buf_add_cstr(out, " = ");
    decimal_print_money(out, STR(""), sum);
    if (decimal_compare(sum, *balance->closing) != 0) {
        buf_add_cstr(out, ", not ");
        decimal_print_money(out, STR(""), *balance->closing);
    }
}
