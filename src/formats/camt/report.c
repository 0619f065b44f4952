#include "formats/camt/report.h"

#include <stdlib.h>

#include "formats/camt/balances.h"

enum {
    /* Size in bytes at which concatenation of a batch entry's remittance texts stops. */
    JOINED_TEXT_BYTES = 2000
};

/* The values collected for one Bal or Ntry. VALUE_DEBTOR and later values are per TxDtls. */
enum camt_value {
    VALUE_AMOUNT,
    VALUE_DIRECTION,
    VALUE_REVERSAL,
    VALUE_STATUS,
    VALUE_DATE,
    VALUE_VALUE_DATE,
    VALUE_SERVICER_REFERENCE,
    VALUE_ENTRY_REFERENCE,
    VALUE_CODE,
    VALUE_PROPRIETARY_CODE,
    VALUE_REMITTANCE,
    VALUE_INFORMATION,
    VALUE_DEBTOR,
    VALUE_DEBTOR_ACCOUNT,
    VALUE_CREDITOR,
    VALUE_CREDITOR_ACCOUNT,
    VALUE_END_TO_END_ID,
    VALUE_CREDITOR_REFERENCE,
    VALUE_TRANSACTION_REFERENCE,
    VALUE_RETURN_REASON,
    VALUE_COUNT
};

#define DETAILS "/Ntry/NtryDtls/TxDtls"

/* Element paths for all schema versions. Version 7 adds Cd under Sts, and Pty under each party. */
static const struct value_path {
    const char *path;
    enum camt_value value;
    const char *separator; /* between repeated values; null if the element may not repeat */
} value_paths[] = {
    {"/Bal/Tp/CdOrPrtry/Cd", VALUE_CODE, nullptr},
    {"/Bal/Tp/Cd", VALUE_CODE, nullptr},
    {"/Bal/Amt", VALUE_AMOUNT, nullptr},
    {"/Bal/CdtDbtInd", VALUE_DIRECTION, nullptr},
    {"/Bal/Dt/Dt", VALUE_DATE, " "},
    {"/Bal/Dt/DtTm", VALUE_DATE, " "},
    {"/Ntry/Amt", VALUE_AMOUNT, nullptr},
    {"/Ntry/CdtDbtInd", VALUE_DIRECTION, nullptr},
    {"/Ntry/RvslInd", VALUE_REVERSAL, nullptr},
    {"/Ntry/Sts", VALUE_STATUS, nullptr},
    {"/Ntry/Sts/Cd", VALUE_STATUS, nullptr},
    {"/Ntry/Sts/Prtry", VALUE_STATUS, nullptr},
    {"/Ntry/BookgDt/Dt", VALUE_DATE, " "},
    {"/Ntry/BookgDt/DtTm", VALUE_DATE, " "},
    {"/Ntry/ValDt/Dt", VALUE_VALUE_DATE, " "},
    {"/Ntry/ValDt/DtTm", VALUE_VALUE_DATE, " "},
    {"/Ntry/AcctSvcrRef", VALUE_SERVICER_REFERENCE, " "},
    {"/Ntry/NtryRef", VALUE_ENTRY_REFERENCE, " "},
    {"/Ntry/BkTxCd/Domn/Cd", VALUE_CODE, "/"},
    {"/Ntry/BkTxCd/Domn/Fmly/Cd", VALUE_CODE, "/"},
    {"/Ntry/BkTxCd/Domn/Fmly/SubFmlyCd", VALUE_CODE, "/"},
    {"/Ntry/BkTxCd/Prtry/Cd", VALUE_PROPRIETARY_CODE, " "},
    {"/Ntry/AddtlNtryInf", VALUE_INFORMATION, " "},
    {DETAILS "/AddtlTxInf", VALUE_INFORMATION, " "},
    {DETAILS "/RmtInf/Ustrd", VALUE_REMITTANCE, " "},
    {DETAILS "/RmtInf/Strd/AddtlRmtInf", VALUE_REMITTANCE, " "},
    {DETAILS "/RmtInf/Strd/CdtrRefInf/Ref", VALUE_CREDITOR_REFERENCE, " "},
    {DETAILS "/RmtInf/Strd/CdtrRefInf/CdtrRef", VALUE_CREDITOR_REFERENCE, " "},
    {DETAILS "/Refs/EndToEndId", VALUE_END_TO_END_ID, " "},
    {DETAILS "/Refs/AcctSvcrRef", VALUE_TRANSACTION_REFERENCE, " "},
    {DETAILS "/RtrInf/Rsn/Cd", VALUE_RETURN_REASON, " "},
    {DETAILS "/RtrInf/Rsn/Prtry", VALUE_RETURN_REASON, " "},
    {DETAILS "/RltdPties/Dbtr/Nm", VALUE_DEBTOR, " "},
    {DETAILS "/RltdPties/Dbtr/Pty/Nm", VALUE_DEBTOR, " "},
    {DETAILS "/RltdPties/DbtrAcct/Id/IBAN", VALUE_DEBTOR_ACCOUNT, " "},
    {DETAILS "/RltdPties/DbtrAcct/Id/Othr/Id", VALUE_DEBTOR_ACCOUNT, " "},
    {DETAILS "/RltdPties/Cdtr/Nm", VALUE_CREDITOR, " "},
    {DETAILS "/RltdPties/Cdtr/Pty/Nm", VALUE_CREDITOR, " "},
    {DETAILS "/RltdPties/CdtrAcct/Id/IBAN", VALUE_CREDITOR_ACCOUNT, " "},
    {DETAILS "/RltdPties/CdtrAcct/Id/Othr/Id", VALUE_CREDITOR_ACCOUNT, " "},
};

static const struct {
    const char *path;
    enum statement_column column;
} default_cell_paths[] = {
    {"/Id", STATEMENT_LABEL},
    {"/Acct/Id/IBAN", STATEMENT_ACCOUNT},
    {"/Acct/Id/Othr/Id", STATEMENT_ACCOUNT},
    {"/Acct/Id/BBAN", STATEMENT_ACCOUNT},
    {"/Acct/Id/PrtryAcct/Id", STATEMENT_ACCOUNT},
    {"/Acct/Ccy", STATEMENT_CURRENCY},
};

struct camt_report {
    struct statement_input *input;
    struct statement_writer *writer;
    struct statement_row defaults;
    struct statement_row row; /* the open Bal or Ntry */
    struct buf values[VALUE_COUNT];
    size_t transaction_count; /* TxDtls in the open Ntry */
    struct camt_balances balances;
    bool has_entries;
};

struct camt_report *camt_report_new(struct statement_input *input, struct statement_writer *writer)
{
    struct camt_report *report = mem_calloc(1, sizeof *report);
    report->input = input;
    report->writer = writer;
    return report;
}

static struct str get_value(const struct camt_report *report, enum camt_value value)
{
    return buf_get_str(&report->values[value]);
}

static struct str get_value_or_fallback(const struct camt_report *report, enum camt_value value,
                                        enum camt_value fallback)
{
    return get_value(report, report->values[value].len ? value : fallback);
}

static void clear_values(struct camt_report *report, enum camt_value first)
{
    for (size_t i = first; i < VALUE_COUNT; i++)
        report->values[i].len = 0;
}

bool camt_report_start_element(struct camt_report *report, const struct camt_element *element)
{
    struct str path = element->path;
    bool is_entry = str_equal(path, STR("/Ntry"));
    if (is_entry && !report->has_entries) {
        report->has_entries = true;
        if (!camt_balances_write_opening_rows(&report->balances, report->writer))
            return false;
    }
    if (is_entry || str_equal(path, STR("/Bal"))) {
        if (!is_entry && report->has_entries)
            return statement_report_corruption(report->input, element->offset,
                                               "a balance (Bal) follows the entries");
        statement_row_reset(&report->row, &report->defaults, STATEMENT_BOOKED, element->offset);
        clear_values(report, 0);
        report->transaction_count = 0;
    } else if (element->currency.len &&
               (str_equal(path, STR("/Ntry/Amt")) || str_equal(path, STR("/Bal/Amt")))) {
        statement_set_text(&report->row.cells[STATEMENT_CURRENCY], element->currency);
    }
    return true;
}

/* Merges one transaction's `text` into the cell at `column`. The cell is cleared unless all
 * transactions of the batch have the same `text`. */
static void merge_cell(struct camt_report *report, enum statement_column column, struct str text)
{
    struct buf *cell = &report->row.cells[column];
    if (!report->transaction_count)
        statement_set_reference(cell, text);
    else if (!str_equal(buf_get_str(cell), text))
        cell->len = 0;
}

static bool is_counterparty_account(const struct camt_report *report, enum camt_value account)
{
    return report->values[account].len &&
           !str_equal(get_value(report, account),
                      buf_get_str(&report->defaults.cells[STATEMENT_ACCOUNT]));
}

/* Returns true if the counterparty of the current transaction in `report` is the debtor. A reversal
 * or return has the same debtor and creditor as the original transaction. */
static bool is_counterparty_debtor(const struct camt_report *report)
{
    bool debtor_is_other = is_counterparty_account(report, VALUE_DEBTOR_ACCOUNT);
    bool creditor_is_other = is_counterparty_account(report, VALUE_CREDITOR_ACCOUNT);
    struct str reversal = get_value(report, VALUE_REVERSAL);
    bool is_reversed = str_equal(reversal, STR("true")) || str_equal(reversal, STR("1")) ||
                       report->values[VALUE_RETURN_REASON].len;
    bool is_debtor = str_equal(get_value(report, VALUE_DIRECTION), STR("CRDT")) != is_reversed;
    /* Some banks swap the debtor and creditor, so compare the account numbers. */
    bool is_absent_or_own =
        !report->values[is_debtor ? VALUE_DEBTOR : VALUE_CREDITOR].len ||
        report->values[is_debtor ? VALUE_DEBTOR_ACCOUNT : VALUE_CREDITOR_ACCOUNT].len;
    return is_absent_or_own && debtor_is_other != creditor_is_other ? debtor_is_other : is_debtor;
}

static void finish_transaction(struct camt_report *report)
{
    bool is_debtor = is_counterparty_debtor(report);
    merge_cell(report, STATEMENT_PAYEE,
               get_value(report, is_debtor ? VALUE_DEBTOR : VALUE_CREDITOR));
    merge_cell(report, STATEMENT_PAYEE_ACCOUNT,
               get_value(report, is_debtor ? VALUE_DEBTOR_ACCOUNT : VALUE_CREDITOR_ACCOUNT));
    merge_cell(report, STATEMENT_REFERENCE,
               get_value_or_fallback(report, VALUE_CREDITOR_REFERENCE, VALUE_END_TO_END_ID));
    merge_cell(report, STATEMENT_ID, get_value(report, VALUE_TRANSACTION_REFERENCE));
    report->transaction_count++;
    clear_values(report, VALUE_DEBTOR);
}

/* Sets the date of `report->row`, and its signed amount in `column`. CdtDbtInd is the direction of
 * the entry itself, also when RvslInd is true. */
static bool set_amount_and_date(struct camt_report *report, enum statement_column column)
{
    struct statement_row *row = &report->row;
    struct str direction = get_value(report, VALUE_DIRECTION);
    struct str amount = get_value(report, VALUE_AMOUNT);
    struct str date = get_value_or_fallback(report, VALUE_DATE, VALUE_VALUE_DATE);
    bool is_debit = str_equal(direction, STR("DBIT"));
    if (!is_debit && !str_equal(direction, STR("CRDT")))
        return statement_report_invalid_value(report->input, row->offset, "CdtDbtInd", direction,
                                              "CRDT or DBIT");
    if (str_starts_with(amount, STR("-")) ||
        !statement_set_amount(&row->cells[column], amount, is_debit))
        return statement_report_invalid_value(report->input, row->offset, "Amt", amount,
                                              "an unsigned amount");
    return !date.len || statement_parse_date(&row->cells[STATEMENT_DATE], date) ||
           statement_report_invalid_value(report->input, row->offset, "Dt", date, "a date");
}

static bool finish_entry(struct camt_report *report)
{
    struct buf *cells = report->row.cells;
    struct str status = get_value(report, VALUE_STATUS);
    struct str value_date = get_value(report, VALUE_VALUE_DATE);
    if (!set_amount_and_date(report, STATEMENT_AMOUNT))
        return false;
    if (!status.len)
        return statement_report_corruption(report->input, report->row.offset,
                                           "the entry has no status (Sts)");
    if (value_date.len && !statement_parse_date(&cells[STATEMENT_VALUE_DATE], value_date))
        return statement_report_invalid_value(report->input, report->row.offset, "ValDt",
                                              value_date, "a date");
    if (!str_equal_caseless(status, STR("BOOK")) && !str_equal_caseless(status, STR("BOOKED")))
        statement_set_text(&cells[STATEMENT_ENTRY_TYPE], STR(STATEMENT_PENDING));
    statement_set_reference(&cells[STATEMENT_ID], get_value(report, VALUE_SERVICER_REFERENCE));
    if (!cells[STATEMENT_ID].len)
        statement_set_reference(&cells[STATEMENT_ID], get_value(report, VALUE_ENTRY_REFERENCE));
    statement_set_text(&cells[STATEMENT_DESCRIPTION],
                       get_value_or_fallback(report, VALUE_REMITTANCE, VALUE_INFORMATION));
    statement_set_text(&cells[STATEMENT_TRANSACTION_CODE],
                       get_value_or_fallback(report, VALUE_CODE, VALUE_PROPRIETARY_CODE));
    return statement_writer_add_row(report->writer, &report->row);
}

static bool finish_balance(struct camt_report *report)
{
    struct str code = get_value(report, VALUE_CODE);
    if (!camt_is_booked_balance(code))
        return true;
    if (report->balances.rows.count == CAMT_BALANCES_MAX)
        return statement_report_error(
            report->input, report->row.offset,
            "the statement has more than the limit of %d booked balances. Ask "
            "for a shorter period.",
            CAMT_BALANCES_MAX);
    if (!set_amount_and_date(report, STATEMENT_BALANCE))
        return false;
    statement_set_text(&report->row.cells[STATEMENT_TRANSACTION_CODE], code);
    camt_balances_add_row(&report->balances, &report->row);
    return true;
}

static bool store_value(struct camt_report *report, const struct value_path *path,
                        const struct camt_element *element)
{
    struct buf *value = &report->values[path->value];
    if (value->len && !path->separator)
        return statement_report_invalid_value(report->input, element->offset, path->path + 1,
                                              element->text, "the only value of that element");
    if (value->len < JOINED_TEXT_BYTES)
        statement_append_text(value, path->separator, element->text);
    else if (!str_ends_with(buf_get_str(value), STR(" ...")))
        buf_add_cstr(value, " ...");
    return true;
}

bool camt_report_end_element(struct camt_report *report, const struct camt_element *element)
{
    if (str_equal(element->path, STR("/Ntry")))
        return finish_entry(report);
    if (str_equal(element->path, STR("/Bal")))
        return finish_balance(report);
    if (str_equal(element->path, STR(DETAILS)))
        finish_transaction(report);
    if (!element->text.len)
        return true;
    for (size_t i = 0; i < COUNT_OF(value_paths); i++)
        if (str_equal(element->path, str_from_cstr(value_paths[i].path)))
            return store_value(report, &value_paths[i], element);
    for (size_t i = 0; i < COUNT_OF(default_cell_paths); i++)
        if (str_equal(element->path, str_from_cstr(default_cell_paths[i].path)))
            statement_set_text(&report->defaults.cells[default_cell_paths[i].column],
                               element->text);
    return true;
}

bool camt_report_finish(struct camt_report *report, uint64_t offset)
{
    return (report->has_entries ||
            camt_balances_write_opening_rows(&report->balances, report->writer)) &&
           camt_balances_write_closing_rows(&report->balances, report->writer,
                                            report->has_entries ? offset : 0);
}

void camt_report_free(struct camt_report *report)
{
    if (!report)
        return;
    for (size_t i = 0; i < VALUE_COUNT; i++)
        buf_free(&report->values[i]);
    statement_row_free(&report->defaults);
    statement_row_free(&report->row);
    camt_balances_free(&report->balances);
    free(report);
}
