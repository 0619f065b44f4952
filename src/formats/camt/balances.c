#include "formats/camt/balances.h"

#include <stdlib.h>

/* The earliest and latest balance of one type and currency; null if there is none. */
struct balance_range {
    const struct statement_row *first, *last;
};

bool camt_is_booked_balance(struct str code)
{
    return str_equal(code, STR("OPBD")) || str_equal(code, STR("PRCD")) ||
           str_equal(code, STR("ITBD")) || str_equal(code, STR("CLBD"));
}

void camt_balances_add_row(struct camt_balances *balances, struct statement_row *row)
{
    *LIST_ADD(balances->rows) = *row;
    *row = (struct statement_row){};
}

static int compare_dates(const struct statement_row *left, const struct statement_row *right)
{
    return str_compare(buf_get_str(&left->cells[STATEMENT_DATE]),
                       buf_get_str(&right->cells[STATEMENT_DATE]));
}

static struct balance_range find_balance_range(const struct camt_balances *balances,
                                               struct str currency, const char *code)
{
    struct balance_range range = {};
    for (size_t i = 0; i < balances->rows.count; i++) {
        const struct statement_row *row = &balances->rows.items[i];
        if (!str_equal(buf_get_str(&row->cells[STATEMENT_CURRENCY]), currency) ||
            !str_equal(buf_get_str(&row->cells[STATEMENT_TRANSACTION_CODE]), str_from_cstr(code)))
            continue;
        if (!range.first || compare_dates(row, range.first) < 0)
            range.first = row;
        if (!range.last || compare_dates(row, range.last) >= 0)
            range.last = row;
    }
    return range;
}

/* Returns the opening (`first`) and closing (`last`) entries of `balances` in `currency`. Falls
 * back to an interim balance (ITBD), as used in intraday reports and paginated statements. */
static struct balance_range select_balances(const struct camt_balances *balances,
                                            struct str currency)
{
    struct balance_range interim = find_balance_range(balances, currency, "ITBD");
    struct balance_range selected = {find_balance_range(balances, currency, "OPBD").first,
                                     find_balance_range(balances, currency, "CLBD").last};
    if (!selected.first)
        selected.first = find_balance_range(balances, currency, "PRCD").first;
    if (!selected.last)
        selected.last = interim.last;
    if (!selected.first && interim.first != selected.last)
        selected.first = interim.first;
    return selected;
}

static bool write_selected_balances(struct camt_balances *balances, struct statement_writer *writer,
                                    bool is_opening, uint64_t min_offset)
{
    for (size_t i = 0; i < balances->rows.count; i++) {
        struct statement_row *row = &balances->rows.items[i];
        struct balance_range selected =
            select_balances(balances, buf_get_str(&row->cells[STATEMENT_CURRENCY]));
        if (row != (is_opening ? selected.first : selected.last))
            continue;
        statement_set_text(&row->cells[STATEMENT_ENTRY_TYPE],
                           str_from_cstr(is_opening ? STATEMENT_OPENING : STATEMENT_CLOSING));
        if (row->offset < min_offset)
            row->offset = min_offset;
        if (!statement_writer_add_row(writer, row))
            return false;
    }
    return true;
}

bool camt_balances_write_opening_rows(struct camt_balances *balances,
                                      struct statement_writer *writer)
{
    return write_selected_balances(balances, writer, true, 0);
}

bool camt_balances_write_closing_rows(struct camt_balances *balances,
                                      struct statement_writer *writer, uint64_t min_offset)
{
    return write_selected_balances(balances, writer, false, min_offset);
}

void camt_balances_free(struct camt_balances *balances)
{
    for (size_t i = 0; i < balances->rows.count; i++)
        statement_row_free(&balances->rows.items[i]);
    free(balances->rows.items);
}
