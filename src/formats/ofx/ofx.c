#include "formats/ofx/ofx.h"

#include <time.h>

#include "base/calendar.h"
#include "base/decimal.h"
#include "formats/ofx/lexer.h"
#include "formats/statement/transcode.h"

/* The aggregates that affect how child elements are parsed. Other aggregates are ignored. */
enum scope {
    SCOPE_FILE,
    SCOPE_DOCUMENT,
    SCOPE_STATUS,
    SCOPE_STATEMENT,
    SCOPE_ACCOUNT,
    SCOPE_LEDGER_BALANCE,
    SCOPE_ENTRY,
    SCOPE_CURRENCY,
    SCOPE_COUNT
};

static const struct ofx_aggregate {
    const char *name;
    enum scope scope;
    enum scope parent;
    bool requires_parent; /* outside `parent`, the tag is an error if true and ignored if false */
    const char *entry_type;
} aggregates[] = {
    {"OFX", SCOPE_DOCUMENT, SCOPE_FILE, true, nullptr},
    {"STATUS", SCOPE_STATUS, SCOPE_DOCUMENT, false, nullptr},
    {"STMTRS", SCOPE_STATEMENT, SCOPE_DOCUMENT, true, nullptr},
    {"CCSTMTRS", SCOPE_STATEMENT, SCOPE_DOCUMENT, true, nullptr},
    {"BANKACCTFROM", SCOPE_ACCOUNT, SCOPE_STATEMENT, false, nullptr},
    {"CCACCTFROM", SCOPE_ACCOUNT, SCOPE_STATEMENT, false, nullptr},
    {"LEDGERBAL", SCOPE_LEDGER_BALANCE, SCOPE_STATEMENT, true, STATEMENT_CLOSING},
    {"STMTTRN", SCOPE_ENTRY, SCOPE_STATEMENT, true, STATEMENT_BOOKED},
    {"STMTTRNP", SCOPE_ENTRY, SCOPE_STATEMENT, true, STATEMENT_PENDING},
    /* The amount is in this currency. With ORIGCURRENCY it is already converted to CURDEF. */
    {"CURRENCY", SCOPE_CURRENCY, SCOPE_ENTRY, false, nullptr},
};

enum value_kind {
    VALUE_TEXT,
    VALUE_FALLBACK_TEXT, /* used if the cell is empty */
    VALUE_APPENDED_TEXT,
    VALUE_AMOUNT,
    VALUE_DATE,
    VALUE_OPTIONAL_DATE, /* ignored if invalid, because banks send zeros */
    VALUE_PERIOD_DATE,
};

static const struct element {
    enum scope scope;
    const char *name;
    enum statement_column column;
    enum value_kind kind;
} elements[] = {
    {SCOPE_STATEMENT, "CURDEF", STATEMENT_CURRENCY, VALUE_TEXT},
    {SCOPE_STATEMENT, "DTSTART", STATEMENT_LABEL, VALUE_PERIOD_DATE},
    {SCOPE_STATEMENT, "DTEND", STATEMENT_LABEL, VALUE_PERIOD_DATE},
    {SCOPE_ACCOUNT, "ACCTID", STATEMENT_ACCOUNT, VALUE_TEXT},
    {SCOPE_ACCOUNT, "ACCTTYPE", STATEMENT_ACCOUNT_TYPE, VALUE_TEXT},
    {SCOPE_LEDGER_BALANCE, "BALAMT", STATEMENT_BALANCE, VALUE_AMOUNT},
    {SCOPE_LEDGER_BALANCE, "DTASOF", STATEMENT_DATE, VALUE_OPTIONAL_DATE},
    {SCOPE_ENTRY, "TRNTYPE", STATEMENT_TRANSACTION_CODE, VALUE_TEXT},
    {SCOPE_ENTRY, "DTPOSTED", STATEMENT_DATE, VALUE_DATE},
    {SCOPE_ENTRY, "DTTRAN", STATEMENT_DATE, VALUE_DATE},
    {SCOPE_ENTRY, "DTAVAIL", STATEMENT_VALUE_DATE, VALUE_OPTIONAL_DATE},
    {SCOPE_ENTRY, "TRNAMT", STATEMENT_AMOUNT, VALUE_AMOUNT},
    {SCOPE_ENTRY, "FITID", STATEMENT_ID, VALUE_TEXT},
    {SCOPE_ENTRY, "NAME", STATEMENT_PAYEE, VALUE_FALLBACK_TEXT},
    {SCOPE_ENTRY, "EXTDNAME", STATEMENT_PAYEE, VALUE_TEXT},
    {SCOPE_ENTRY, "MEMO", STATEMENT_DESCRIPTION, VALUE_APPENDED_TEXT},
    {SCOPE_ENTRY, "MEMO2", STATEMENT_DESCRIPTION, VALUE_APPENDED_TEXT},
    {SCOPE_ENTRY, "CHECKNUM", STATEMENT_REFERENCE, VALUE_TEXT},
    {SCOPE_ENTRY, "REFNUM", STATEMENT_REFERENCE, VALUE_FALLBACK_TEXT},
    {SCOPE_ENTRY, "ACCTID", STATEMENT_PAYEE_ACCOUNT, VALUE_TEXT},
    {SCOPE_CURRENCY, "CURSYM", STATEMENT_CURRENCY, VALUE_TEXT},
};

struct ofx_parser {
    struct statement_input *input;
    struct statement_writer *writer;
    struct ofx_token token;
    enum scope scope;
    const struct ofx_aggregate *open_aggregates[SCOPE_COUNT]; /* by scope */
    bool has_statement;
    bool has_error_status;
    bool has_negative_debit;        /* in the open statement, of any type but CREDIT */
    uint64_t positive_debit_offset; /* of the statement's first positive DEBIT; 0 if none */
    struct buf status_text;
    struct statement_row defaults;
    struct statement_row entry;
    struct statement_row balance;
};

static bool has_tag_name(const struct ofx_parser *parser, const char *name)
{
    return str_equal(buf_get_str(&parser->token.name), str_from_cstr(name));
}

/* Reports the current tag of `parser` as corrupt, with the message "<NAME> `problem`". Returns
 * false. */
static bool report_invalid_tag(struct ofx_parser *parser, const char *problem)
{
    struct buf message = {};
    buf_printf(&message, "<%s%s> %s", parser->token.kind == OFX_END_TAG ? "/" : "",
               buf_get_cstr(&parser->token.name), problem);
    if (parser->scope != SCOPE_FILE)
        buf_printf(&message, " in <%s>", parser->open_aggregates[parser->scope]->name);
    statement_report_corruption(parser->input, parser->token.offset, buf_get_cstr(&message));
    buf_free(&message);
    return false;
}

/* Returns a description of the current start tag of `parser` if the element is unsupported, or
 * null. */
static const char *describe_unsupported_element(const struct ofx_parser *parser)
{
    struct str name = buf_get_str(&parser->token.name);
    if (has_tag_name(parser, "INVSTMTTRNRS") || has_tag_name(parser, "INVSTMTRS"))
        return "an investment statement";
    if (has_tag_name(parser, "LOANSTMTTRNRS") || has_tag_name(parser, "LOANSTMTRS"))
        return "a loan statement";
    if (has_tag_name(parser, "CORRECTACTION") && parser->token.text.len)
        return "a correction that replaces or deletes an earlier transaction";
    /* ACCTINFOTRNRS and PROFTRNRS describe accounts and the server, and have no transactions. */
    if (str_ends_with(name, STR("TRNRS")) && !has_tag_name(parser, "STMTTRNRS") &&
        !has_tag_name(parser, "CCSTMTTRNRS") && !has_tag_name(parser, "ACCTINFOTRNRS") &&
        !has_tag_name(parser, "PROFTRNRS"))
        return "an OFX response other than a statement";
    return nullptr;
}

static struct statement_row *get_current_row(struct ofx_parser *parser)
{
    if (parser->scope == SCOPE_ENTRY || parser->scope == SCOPE_CURRENCY)
        return &parser->entry;
    return parser->scope == SCOPE_LEDGER_BALANCE ? &parser->balance : &parser->defaults;
}

static bool store_value(struct ofx_parser *parser, const struct element *element, struct str text)
{
    struct statement_row *row = get_current_row(parser);
    struct buf *cell = &row->cells[element->column];
    uint64_t offset = parser->token.offset;
    switch (element->kind) {
    case VALUE_AMOUNT:
        if (cell->len)
            return report_invalid_tag(parser, "occurs twice");
        return statement_set_amount(cell, text, false) ||
               statement_report_invalid_value(parser->input, offset, element->name, text,
                                              "an amount");
    case VALUE_DATE:
    case VALUE_OPTIONAL_DATE:
        return statement_parse_date(cell, text) || element->kind == VALUE_OPTIONAL_DATE ||
               statement_report_invalid_value(parser->input, offset, element->name, text, "a date");
    case VALUE_PERIOD_DATE:
        if (statement_parse_date(&row->cells[STATEMENT_DATE], text))
            statement_append_text(cell, "/", buf_get_str(&row->cells[STATEMENT_DATE]));
        break;
    case VALUE_APPENDED_TEXT:
        statement_append_text(cell, " ", text);
        break;
    case VALUE_TEXT:
    case VALUE_FALLBACK_TEXT:
        if (element->kind == VALUE_TEXT || !cell->len)
            statement_set_text(cell, text);
        break;
    }
    return cell->len <= STATEMENT_FIELD_BYTES || statement_report_long_field(parser->input, offset);
}

static bool read_element(struct ofx_parser *parser)
{
    struct str text = str_strip(buf_get_str(&parser->token.text));
    if (!text.len)
        return true;
    if (parser->scope == SCOPE_STATUS) {
        if (has_tag_name(parser, "SEVERITY"))
            parser->has_error_status = str_equal_caseless(text, STR("ERROR"));
        else if (parser->status_text.len < STATEMENT_FIELD_BYTES)
            statement_append_text(&parser->status_text, ": ", text);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(elements); i++)
        if (elements[i].scope == parser->scope && has_tag_name(parser, elements[i].name))
            return store_value(parser, &elements[i], text);
    return !has_tag_name(parser, "TRNAMT") ||
           report_invalid_tag(parser, "is outside a transaction");
}

static bool open_aggregate(struct ofx_parser *parser, const struct ofx_aggregate *aggregate)
{
    if (aggregate->parent != parser->scope)
        return !aggregate->requires_parent || report_invalid_tag(parser, "is not expected");
    parser->scope = aggregate->scope;
    parser->open_aggregates[parser->scope] = aggregate;
    if (aggregate->entry_type)
        statement_row_reset(get_current_row(parser), &parser->defaults, aggregate->entry_type,
                            parser->token.offset);
    if (parser->scope == SCOPE_STATUS)
        parser->status_text.len = 0;
    return true;
}

static void track_debit_sign(struct ofx_parser *parser)
{
    struct str type = buf_get_str(&parser->entry.cells[STATEMENT_TRANSACTION_CODE]);
    struct decimal amount;
    if (!decimal_parse(buf_get_str(&parser->entry.cells[STATEMENT_AMOUNT]), &amount))
        return;
    parser->has_negative_debit |= amount.units < 0 && !str_equal_caseless(type, STR("CREDIT"));
    if (amount.units > 0 && str_equal_caseless(type, STR("DEBIT")) &&
        !parser->positive_debit_offset)
        parser->positive_debit_offset = parser->entry.offset;
}

static bool finish_entry(struct ofx_parser *parser)
{
    struct buf *cells = parser->entry.cells;
    if (!cells[STATEMENT_AMOUNT].len)
        return statement_report_corruption(parser->input, parser->entry.offset,
                                           "the transaction has no TRNAMT");
    if (str_equal_caseless(buf_get_str(&cells[STATEMENT_TRANSACTION_CODE]), STR("HOLD")))
        statement_set_text(&cells[STATEMENT_ENTRY_TYPE], STR(STATEMENT_PENDING));
    track_debit_sign(parser);
    return statement_writer_add_row(parser->writer, &parser->entry);
}

/* Returns the seconds since 1970 of a YYYY-MM-DD `date`. */
static time_t convert_date_to_seconds(struct str date)
{
    return timegm(&(struct tm){.tm_year = statement_parse_digits(date, 0, 4) - 1900,
                               .tm_mon = statement_parse_digits(date, 5, 2) - 1,
                               .tm_mday = statement_parse_digits(date, 8, 2)});
}

/* Returns true if `parser->balance` is dated more than one day after DTEND. Such a balance may
 * include transactions that are not in the file, so it is not a closing balance. */
static bool is_balance_after_period(const struct ofx_parser *parser)
{
    struct str period = buf_get_str(&parser->defaults.cells[STATEMENT_LABEL]);
    struct str date = buf_get_str(&parser->balance.cells[STATEMENT_DATE]);
    return date.len && period.len > date.len &&
           convert_date_to_seconds(date) >
               convert_date_to_seconds(str_slice(period, period.len - date.len, period.len)) +
                   SECONDS_PER_DAY;
}

static bool finish_statement(struct ofx_parser *parser)
{
    /* A positive debit is a reversal if there are negative debits; otherwise the amounts may be
     * unsigned. */
    if (parser->positive_debit_offset && !parser->has_negative_debit)
        return statement_report_error(
            parser->input, parser->positive_debit_offset,
            "a DEBIT has a positive TRNAMT and the statement has no negative "
            "debit, so it is unclear which amounts are money out. Export a "
            "longer period, or export it as CSV.");
    parser->positive_debit_offset = 0;
    parser->has_negative_debit = false;
    struct statement_row *balance = &parser->balance;
    if (balance->offset < parser->entry.offset)
        balance->offset = parser->token.offset;
    bool ok = !balance->cells[STATEMENT_BALANCE].len || is_balance_after_period(parser) ||
              statement_writer_add_row(parser->writer, balance);
    parser->has_statement = true;
    statement_row_free(balance);
    statement_row_free(&parser->defaults);
    return ok;
}

static bool close_aggregate(struct ofx_parser *parser, const struct ofx_aggregate *aggregate)
{
    if (aggregate->scope != parser->scope)
        return !aggregate->requires_parent || report_invalid_tag(parser, "is not expected");
    parser->scope = aggregate->parent;
    if (parser->has_error_status)
        return statement_report_error(
            parser->input, parser->token.offset,
            "the bank reports an error (%.200s). Fetch the statement again.",
            buf_get_cstr(&parser->status_text));
    if (aggregate->scope == SCOPE_ENTRY)
        return finish_entry(parser);
    return aggregate->scope != SCOPE_STATEMENT || finish_statement(parser);
}

static bool process_token(struct ofx_parser *parser)
{
    const struct ofx_token *token = &parser->token;
    if (token->is_self_closing)
        return true;
    const struct ofx_aggregate *aggregate = nullptr;
    for (size_t i = 0; !aggregate && i < COUNT_OF(aggregates); i++)
        if (has_tag_name(parser, aggregates[i].name))
            aggregate = &aggregates[i];
    if (token->kind == OFX_END_TAG)
        return !aggregate || close_aggregate(parser, aggregate);
    const char *description = describe_unsupported_element(parser);
    if (description)
        return statement_report_unsupported_element(parser->input, token->offset, description,
                                                    buf_get_str(&token->name));
    /* Some banks write <CURRENCY>EUR, an element, in place of the aggregate. */
    if (aggregate && (aggregate->requires_parent || !token->text.len))
        return open_aggregate(parser, aggregate);
    return read_element(parser);
}

static bool check_end_of_file(struct ofx_parser *parser)
{
    if (parser->scope != SCOPE_FILE || !parser->open_aggregates[SCOPE_DOCUMENT])
        return statement_report_corruption(parser->input, parser->token.offset,
                                           "the file ends before </OFX>");
    return parser->has_statement ||
           statement_report_error(
               parser->input, parser->token.offset,
               "the OFX file has no bank or card statement. Select an account and a "
               "period, and fetch it again.");
}

static bool parse_ofx(struct statement_input *input, struct statement_writer *writer)
{
    struct ofx_parser parser = {.input = input, .writer = writer};
    bool ok = ofx_read_token(input, &parser.token);
    while (ok && parser.token.kind != OFX_END_OF_FILE)
        ok = process_token(&parser) && ofx_read_token(input, &parser.token);
    ok = ok && check_end_of_file(&parser);
    buf_free(&parser.token.name);
    buf_free(&parser.token.text);
    buf_free(&parser.status_text);
    statement_row_free(&parser.defaults);
    statement_row_free(&parser.entry);
    statement_row_free(&parser.balance);
    return ok;
}

bool ofx_transcode(struct source *source, const struct source_request *request, struct blob *file,
                   struct error *error)
{
    return statement_transcode(parse_ofx, source, request, file, error);
}
