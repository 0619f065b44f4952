/* vocabulary.h - multilingual keywords for the headers and labels of bank exports. Keywords only
 * select among the valid interpretations of the cells, and never determine how a value is
 * parsed. */
#ifndef ROWCALL_PROFILE_VOCABULARY_VOCABULARY_H
#define ROWCALL_PROFILE_VOCABULARY_VOCABULARY_H

#include "base/buf.h"
#include "rules/rules.h"

enum header_role {
    ROLE_ID = 1 << 0,        /* the header's last token is "id" */
    ROLE_REFERENCE = 1 << 1, /* an identifier, such as an account number */
    ROLE_DATE = 1 << 2,
    ROLE_AMOUNT = 1 << 3,
    ROLE_DEBIT = 1 << 4,
    ROLE_CREDIT = 1 << 5,
    ROLE_BALANCE = 1 << 6,
    ROLE_CHARGE = 1 << 7,  /* a price, fee or tax: money, but rarely the stake */
    ROLE_MEASURE = 1 << 8, /* a quantity or a rate */
    ROLE_CURRENCY = 1 << 9,
    ROLE_FOREIGN = 1 << 10, /* an amount in a foreign currency */
    ROLE_COUNTRY = 1 << 11,
    ROLE_TEXT = 1 << 12,
    ROLE_GENERIC_AMOUNT = 1 << 13, /* an amount that may be non-monetary */
    /* a total whose label the pass does not recognize as a footer label */
    ROLE_SUM = 1 << 14,
    ROLE_STATUS = 1 << 15,
    ROLE_AS_PAID = 1 << 16, /* an amount in the original payment currency */
    /* The header specifies whether the amount includes fees or taxes. */
    ROLE_FEE_QUALIFIER = 1 << 17,
    ROLE_EAST_ASIAN = 1 << 18,     /* in Chinese, Japanese or Korean */
    ROLE_PAYMENT_METHOD = 1 << 19, /* "debit" and "credit" denote card types */
    ROLE_PART = 1 << 20,           /* a component of another amount in the row */
    ROLE_SIGN = 1 << 21,           /* the direction of the amount */
    ROLE_PAST_DATE = 1 << 22,
    ROLE_FUTURE_DATE = 1 << 23,
    ROLE_FEE = 1 << 24, /* a ROLE_CHARGE from the bank or broker */
    ROLE_NET = 1 << 25,
    ROLE_GROSS = 1 << 26,
    ROLE_TOTAL = 1 << 27,
    ROLE_KIND = 1 << 28,    /* the transaction type */
    ROLE_PENDING = 1 << 29, /* a flag for rows that are not booked yet */
    /* in a language for which the vocabulary has headers, but few transaction types or statuses */
    ROLE_HEADERS_ONLY_LANGUAGE = 1 << 30,
    /* the type of the entry itself, unlike "Customer type"; it may be the direction */
    ROLE_ENTRY_TYPE = 1U << 31,

    ROLE_MONEY = ROLE_AMOUNT | ROLE_DEBIT | ROLE_CREDIT | ROLE_BALANCE | ROLE_CHARGE,
};

unsigned vocabulary_get_roles(struct str header);
/* Returns true if the headers `a` and `b` share a token that is not a ROLE_CURRENCY keyword. */
bool vocabulary_have_common_token(struct str a, struct str b);

/* Returns true if `text` starts with a label such as "Opening balance". The function is fast enough
 * to call for every cell. */
bool vocabulary_is_balance_label(struct str text);
/* Returns the balance label that starts `text` and sets `*side`, or returns null. */
const char *vocabulary_find_balance_label(struct str text, enum balance_side *side);

enum keyword_list {
    KEYWORDS_SPENDING, /* transaction types that are always outgoing */
    KEYWORDS_PENDING,
    KEYWORDS_TRUE,
    KEYWORDS_UNDIRECTED,     /* types of sale, plan or customer, which imply no direction */
    KEYWORDS_PAYMENT_METHOD, /* other than debit and credit cards */
};

/* Returns true if `text` equals a keyword of `list`, ignoring case. */
bool vocabulary_is_keyword(enum keyword_list list, struct str text);

/* The direction that a transaction type implies. */
enum money_flow {
    FLOW_UNKNOWN,
    FLOW_REVERSAL, /* a refund: opposite to the transaction that it reverses */
    FLOW_FEE,
    FLOW_OUT,
    FLOW_IN,
    FLOW_INCOME,  /* interest: incoming, except on a card or a loan */
    FLOW_PAYMENT, /* outgoing for a bank account; incoming for a card or a merchant */
};

enum money_flow vocabulary_get_flow(struct str transaction_type);

enum booking_status {
    BOOKING_UNKNOWN,
    BOOKING_PENDING,
    BOOKING_FAILED,
    BOOKING_BOOKED,
};

/* Returns the booking status for the cell `text`. If `is_status_column` is false, only unambiguous
 * keywords are matched. */
enum booking_status vocabulary_get_booking_status(struct str text, bool is_status_column);

/* The keywords for outgoing and incoming money in one language. */
struct keyword_pair {
    const char *debit;
    const char *credit;
};

/* Returns the pair that matches the most of `tokens`, and stores the count in `*match_count`.
 * Returns null if none matches. */
const struct keyword_pair *vocabulary_find_keyword_pair(const struct str *tokens, size_t count,
                                                        size_t *match_count);

/* Returns the concatenated ISO codes that a local currency `symbol` such as "kr" may denote, or
 * null if `symbol` is unknown. */
const char *vocabulary_find_local_symbol(struct str symbol);

/* Returns the currency code or symbol in a `text` such as "Amount (EUR)", or an empty string if
 * there are none or several. */
struct str vocabulary_find_currency(struct str text);

#endif
