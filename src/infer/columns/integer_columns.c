/* integer_columns.c - classifies integer columns as amounts or account numbers, based on the other
 * columns. */
#include "infer/infer_context.h"

static void change_column_type(struct inferred_column *column, enum value_type type,
                               const char *evidence)
{
    column->findings.count = 0;
    inferred_column_set_type(column, type);
    infer_add_column_finding(column, type_get_name(type), evidence);
}

/* Retypes a column of signed integers as money if the table has dates and no other amount
 * column. */
static void retype_signed_integer_column(struct infer_context *inference)
{
    struct inferred_column *found = nullptr;
    FOR_COLUMNS(inference, column) {
        if (column->type == TYPE_MONEY && !(column->roles & ROLE_BALANCE))
            return;
        if (!found && column->type == TYPE_INTEGER &&
            inferred_column_get_count(column, FEATURE_NEGATIVE) && !(column->roles & ROLE_MEASURE))
            found = column;
    }
    FOR_COLUMNS(inference, column) {
        if (found && inference->has_dates &&
            (column->is_currency_column || column->type == TYPE_MONEY)) {
            change_column_type(found, TYPE_MONEY, "it has signs, and no other column has amounts");
            return;
        }
    }
}

/* Returns true if `left` and the next column have debit and credit headers, in either order. */
static bool is_debit_credit_pair(const struct inferred_column *left)
{
    unsigned debit_credit_roles = ROLE_DEBIT | ROLE_CREDIT;
    return ((left[0].roles ^ left[1].roles) & debit_credit_roles) == debit_credit_roles;
}

/* Changes an id column to TYPE_MONEY if it forms a mutually exclusive debit and credit pair with a
 * money column. The pair is `left` and `left` + 1. This corrects headers such as "Paid into
 * account", which match the account number keywords. */
static void retype_debit_credit_id_column(struct infer_context *inference,
                                          struct inferred_column *left)
{
    if (!is_debit_credit_pair(left) || (left[0].type == TYPE_MONEY) == (left[1].type == TYPE_MONEY))
        return;
    struct inferred_column *other = left + (left->type == TYPE_MONEY);
    if (other->type != TYPE_ID || inferred_column_get_count(other, FEATURE_LEADING_ZERO) ||
        !infer_are_mutually_exclusive(inference, left, left + 1))
        return;
    change_column_type(other, TYPE_MONEY, "each row fills either it or the adjacent amount column");
}

static bool has_only_account_codes(const struct inferred_column *column)
{
    return column->type == TYPE_MONEY &&
           inferred_column_get_count(column, FEATURE_DIGITS) ==
               inferred_column_get_count(column, FEATURE_VALUE) &&
           !inferred_column_get_count(column, FEATURE_ZERO) && !(column->roles & ROLE_AMOUNT);
}

/* Changes adjacent "Debit" and "Credit" integer columns to TYPE_ID if most rows have a value in
 * both columns and in a separate amount column. */
static void retype_account_columns(struct infer_context *inference)
{
    uint64_t amount_count = 0;
    FOR_COLUMNS(inference, column)
        if (column->type == TYPE_MONEY && column->roles & ROLE_AMOUNT && !amount_count)
            amount_count = inferred_column_get_count(column, FEATURE_VALUE);
    for (struct inferred_column *left = inference->columns;
         left + 1 < inference->columns + inference->width; left++) {
        if (!amount_count || !is_debit_credit_pair(left) || !has_only_account_codes(left) ||
            !has_only_account_codes(left + 1) ||
            (inferred_column_get_count(left, FEATURE_VALUE) +
             inferred_column_get_count(left + 1, FEATURE_VALUE)) *
                    2 <=
                amount_count * 3)
            continue;
        for (struct inferred_column *side_column = left; side_column <= left + 1; side_column++) {
            change_column_type(side_column, TYPE_ID,
                               "rows have a debit, a credit and an amount, so it names accounts");
        }
    }
}

void infer_integer_columns(struct infer_context *inference)
{
    for (size_t i = 0; i + 1 < inference->width; i++)
        retype_debit_credit_id_column(inference, &inference->columns[i]);
    retype_account_columns(inference);
    retype_signed_integer_column(inference);
}
