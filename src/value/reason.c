#include "value/reason.h"

#include <assert.h>

#define REASON(code, words, advice) [REASON_##code] = {#code, words, advice, false}
#define WAIVABLE(code, words, advice) [REASON_##code] = {#code, words, advice, true}

static const struct reason_info reasons[REASON_COUNT] = {
    [REASON_NONE] = {"", "", "", false},
    REASON(PREAMBLE, "above the header",
           "If the row is quarantined, waive it if it is data, or else drop it. A dropped row is "
           "not part of the table."),
    REASON(BLANK_ROW, "blank row", "Nothing to do: the row contains no data."),
    REASON(REPEATED_HEADER, "repeated header",
           "Nothing to do: the header is repeated, as when exports are concatenated."),
    REASON(SKIPPED, "skipped by a rule",
           "To keep the row, remove its entry from input.skip, input.skip_tables or drop_values."),
    REASON(CONTINUATION, "joined to row above",
           "Nothing to do: its text was appended to the row above."),
    REASON(FOOTER, "total line", "Nothing to do: a total is not data."),
    REASON(SUSPECT_FOOTER, "may be a total line",
           "Drop the row if it is a total, or waive it if it is data."),
    REASON(BAD_ENCODING, "unreadable characters",
           "Set input.encoding to the file's encoding. If the other rows are UTF-8, fix the cell."),
    REASON(BAD_QUOTE, "unclosed quote",
           "Correct the whole line, or drop it. If backslashes escape quotes, set input.escape."),
    REASON(BAD_JSON, "invalid JSON",
           "Correct the whole line, or drop it. If it is the last line, fetch the file again."),
    REASON(WRONG_WIDTH, "wrong number of cells",
           "Look for an unquoted or doubled delimiter. If the export always does this, set "
           "input.short_rows or input.long_rows."),
    WAIVABLE(
        HIDDEN_ROW, "hidden row",
        "Waive the row, or drop it. For all hidden rows, set input.hidden_rows to read or drop."),
    REASON(REVIEWER_DROPPED, "dropped by a reviewer", "Undo the decision to restore the row."),
    REASON(STALE_DECISION, "decision out of date",
           "The row is now read differently than when it was decided. Undo the decision, and "
           "decide again if needed."),
    REASON(MISSING, "no value", "Fill in the cell, or drop the row."),
    WAIVABLE(PATTERN, "wrong form", "Fix the cell, waive the row, or change the column's pattern."),
    WAIVABLE(OUT_OF_RANGE, "out of range",
             "Fix the cell, waive the row, or change the column's min or max."),
    REASON(FORMULA, "spreadsheet formula",
           "Fix the cell. To allow such text, set the column's formulas to true."),
    REASON(UNCALCULATED_FORMULA, "formula with no result",
           "Recalculate and save the workbook in a spreadsheet program, or fix the cell."),
    REASON(MANGLED_ID, "digits lost",
           "A spreadsheet rounded this identifier. Export it again as text, or fix the cell."),
    REASON(CELL_ERROR, "spreadsheet error",
           "A formula failed. Fix the cell. If it means no value, add it to the column's missing "
           "list."),
    REASON(UNMAPPED, "not in the table", "Map it to the value that it means."),
    REASON(NOT_A_NUMBER, "not a number",
           "Fix the cell, or map it. If it means no value, add it to the column's missing list."),
    REASON(NOT_PLAIN, "not a plain number",
           "To allow currency symbols and thousands separators, set the column's notation to any."),
    REASON(AMBIGUOUS_NUMBER, "unclear decimal mark",
           "Set the column's decimal to the mark that this export uses."),
    REASON(AMBIGUOUS_SIGN, "unclear sign",
           "For CR and DR, set the column's negative. Otherwise fix the cell."),
    REASON(TOO_PRECISE, "too many decimals",
           "Raise the column's scale, set round to true, or fix the cell."),
    REASON(WRONG_CURRENCY, "unexpected currency",
           "Check the amount. Then set the column's currency, currency_as or symbols."),
    REASON(
        INVALID_DATE, "not a date",
        "Fix the cell, or map it. To accept another date format, add it to the column's formats."),
    REASON(AMBIGUOUS_DATE, "unclear day and month",
           "Set the column's order to the one that this export uses."),
    WAIVABLE(
        PLACEHOLDER_DATE, "placeholder date",
        "Systems write this date when the real one is unknown. Fix the cell, or waive the row."),
    REASON(INVALID_EMAIL, "not an email address", "Fix the cell so that it contains one address."),
    REASON(INVALID_PHONE, "not a phone number",
           "Fix the cell. A number without a country code needs the column's region."),
    REASON(INVALID_IBAN, "not an IBAN",
           "Its length or its check digits are wrong. Confirm the account, and fix the cell."),
    REASON(LOOKUP_MISSING, "not in the lookup",
           "Add the key to the lookup table, or fix the cell."),
    REASON(LOOKUP_AMBIGUOUS, "lookup rows disagree",
           "Correct the lookup table, or set the lookup's keep to first or last."),
    WAIVABLE(CHECK_FAILED, "check failed", "Fix the incorrect cell, or waive the row."),
    REASON(DUPLICATE, "duplicate",
           "Another row with this key was kept. Prefer this row if it is the correct one, or "
           "decide that both are distinct."),
    REASON(DUPLICATE_CONFLICT, "duplicates disagree",
           "Prefer the correct row, decide that the rows are distinct, or set dedupe.keep to "
           "choose by rule."),
    REASON(ALREADY_DELIVERED, "already delivered",
           "Nothing to do: another delivery published the same row."),
    REASON(POSSIBLE_DUPLICATE, "possible duplicate",
           "Compare it with the row that it resembles, and decide same or distinct."),
    REASON(BALANCE_ROW, "balance line",
           "Nothing to do: it states a balance, which is checked. If it lacks its amount, fix that "
           "cell."),
    REASON(OVERLAP, "in two statements",
           "Nothing to do: another statement has the same booking, which is counted once."),
};

static const char *const fates[FATE_COUNT] = {"clean", "quarantined", "dropped", "blanked",
                                              "warned"};

const struct reason_info *reason_get_info(enum reason reason)
{
    assert(reason < REASON_COUNT);
    return &reasons[reason];
}

enum reason reason_find(struct str code)
{
    for (enum reason reason = REASON_NONE + 1; reason < REASON_COUNT; reason++)
        if (str_equal_caseless(code, str_from_cstr(reasons[reason].code)))
            return reason;
    return REASON_NONE;
}

const char *fate_get_name(enum fate fate)
{
    assert(fate < FATE_COUNT);
    return fates[fate];
}

enum fate fate_find(struct str name)
{
    enum fate fate = FATE_CLEAN;
    while (fate < FATE_COUNT && !str_equal(name, str_from_cstr(fates[fate])))
        fate++;
    return fate;
}
