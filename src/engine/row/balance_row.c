#include "engine/row/balance_row.h"

#include "engine/row/parse_cells.h"

/* Returns the length of the first entry of `labels` that is a case-insensitive prefix of `text`, or
 * 0. */
static size_t match_label(struct text_list labels, struct str text)
{
    for (size_t i = 0; i < labels.count; i++) {
        struct str label = str_from_cstr(labels.items[i]);
        if (label.len <= text.len && str_equal_caseless(str_slice(text, 0, label.len), label))
            return label.len;
    }
    return 0;
}

/* Sets `cleaner->balance_side` from the first cell that starts with a label. Returns the cell's
 * position, or NONE, and stores the text after the label in `*rest`. */
static size_t find_label(struct cleaner *cleaner, struct str *rest)
{
    const struct balance_rule *rule = &cleaner->plan->rules->balance;
    for (size_t i = 0; balance_rule_has_labels(rule) && i < cleaner->record.count; i++) {
        struct str text = str_strip(cell_get_text(cleaner->record.cells[i]));
        size_t opening_length = match_label(rule->opening, text);
        size_t length = opening_length ? opening_length : match_label(rule->closing, text);
        if (length) {
            cleaner->balance_side = opening_length ? BALANCE_OPENING : BALANCE_CLOSING;
            *rest =
                str_slice(text, length + (length < text.len && text.ptr[length] == ':'), text.len);
            return i;
        }
    }
    return NONE;
}

/* Sets `cleaner->stated_balance` from a record outside the table: the last amount in `rest` or in a
 * cell after position `label`. */
static void parse_labelled_balance(struct cleaner *cleaner, size_t label, struct str rest)
{
    const struct rules *rules = cleaner->plan->rules;
    size_t field = rules->balance.column == NONE
                       ? rules->balance.amount_column
                       : rules->outputs.items[rules->balance.column].owner;
    for (size_t i = cleaner->record.count; i-- > label && !cleaner->stated_balance.present;) {
        struct value value;
        value_read(cleaner->readers[field],
                   i == label ? cell_wrap_str(rest) : cleaner->record.cells[i], nullptr, &value);
        if (value.flags & VALUE_AMOUNT)
            cleaner->stated_balance = (struct amount){.present = true, .number = value.number};
    }
}

/* Sets `cleaner->stated_balance.currency` to the currency of the balance rule's amount column. */
static void set_balance_currency(struct cleaner *cleaner)
{
    const struct rules *rules = cleaner->plan->rules;
    const struct column_rule *column = &rules->columns.items[rules->balance.amount_column];
    struct amount *balance = &cleaner->stated_balance;
    balance->currency =
        column->currency_column == NONE
            ? str_from_cstr(column->spec.currency)
            : value_get_output_text(&cleaner->values[column->currency_column], OUTPUT_VALUE);
    balance->unit_unknown |=
        !balance->currency.len &&
        (column->currency_column != NONE || column->spec.currency_from == CURRENCY_CELL);
}

static void extract_data_row_balance(struct cleaner *cleaner, bool has_label)
{
    const struct plan *plan = cleaner->plan;
    const struct balance_rule *rule = &plan->rules->balance;
    const struct amount *amount = &cleaner->amounts[plan->outputs[rule->amount]];
    const struct amount *balance =
        rule->column == NONE ? nullptr : &cleaner->amounts[plan->outputs[rule->column]];
    if (!has_label && (amount->present || amount->unreadable))
        return;
    for (size_t i = 0; i < cleaner->row.problem_count; i++)
        if (cleaner->row.problems[i].reason == REASON_SKIPPED)
            return;
    if (balance && (balance->present || balance->unreadable)) {
        cleaner->stated_balance = *balance;
    } else if (amount->present) {
        cleaner->stated_balance = *amount;
        if (rule->is_liability)
            cleaner->stated_balance.number = decimal_negate(amount->number);
    }
    if (cleaner->stated_balance.present && !cleaner->stated_balance.currency.len)
        set_balance_currency(cleaner);
}

bool balance_row_detect(struct cleaner *cleaner)
{
    struct str rest = {};
    cleaner->stated_balance.present = false;
    cleaner->balance_side = BALANCE_UNLABELLED;
    size_t label = find_label(cleaner, &rest);
    if (cleaner->row.has_values)
        extract_data_row_balance(cleaner, label != NONE);
    else if (label != NONE && !cleaner->record.fault)
        parse_labelled_balance(cleaner, label, rest);
    return cleaner->stated_balance.present &&
           (label != NONE || !cleaner->plan->rules->balance.keeps_rows);
}
