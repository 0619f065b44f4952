/* statement_rules.c - the fixed rules for OFX, CAMT and MT940, whose columns are known. */
#include "formats/statement/row.h"
#include "infer/infer_context.h"

/* The rule keys of each column except "name", as JSON. A column without an entry is text. */
static const char *const column_rules[STATEMENT_COLUMN_COUNT] = {
    [STATEMENT_DATE] = "{\"type\": \"date\"}",
    [STATEMENT_AMOUNT] = "{\"type\": \"money\", \"decimal\": \".\", "
                         "\"currency_column\": \"currency\"}",
    [STATEMENT_CURRENCY] = "{\"type\": \"category\", \"builtin\": \"currencies\"}",
    [STATEMENT_BALANCE] = "{\"type\": \"money\", \"decimal\": \".\", "
                          "\"currency_column\": \"currency\"}",
    [STATEMENT_ENTRY_TYPE] = "{\"drop_values\": [\"" STATEMENT_PENDING "\"]}",
    [STATEMENT_VALUE_DATE] = "{\"type\": \"date\", \"placeholders\": true}",
};

/* The dedupe rule detects duplicates in reports without balances, such as camt.054. */
static const char trailing_rules[] =
    "{\"stake\": \"amount\","
    " \"dedupe\": {\"key\": [\"account\", \"date\", \"amount\", \"currency\", \"id\", \"payee\","
    " \"description\"], \"scope\": \"between-files\", \"keep\": \"first\","
    " \"losers\": \"quarantine\", \"across\": 12},"
    " \"balance\": {\"column\": \"balance\", \"account\": [\"account\", \"account_type\"]}}";

void infer_statement_rules(struct infer_context *inference)
{
    for (size_t i = 0; i < inference->width && i < STATEMENT_COLUMN_COUNT; i++) {
        struct inferred_column *column = &inference->columns[i];
        cJSON *keys = cJSON_Parse(column_rules[i] ? column_rules[i] : "{}");
        column->rule = cJSON_CreateObject();
        json_add_cstr(column->rule, "name", column->name);
        JSON_EACH(key, keys)
            cJSON_AddItemToObject(column->rule, key->string, cJSON_Duplicate(key, true));
        cJSON_Delete(keys);
    }
    cJSON_Delete(inference->trailing_keys);
    inference->trailing_keys = cJSON_Parse(trailing_rules);
    infer_add_row_finding(inference, "Stake", "amount", "the format defines it");
    infer_add_row_finding(inference, "Pending rows", "dropped", "they are not booked");
    infer_add_row_finding(inference, "Balance check", "by balance",
                          "the format states it for each account");
}
