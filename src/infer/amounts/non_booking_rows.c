/* non_booking_rows.c - detects balance rows and pending or failed payments. These rows have a date
 * and an amount, so excluding them requires a running balance or a user answer. */
#include "base/unicode.h"
#include "infer/infer_context.h"
#include "value/types/text.h"

static bool is_balance_label_row(const struct infer_context *inference, const char *row_pattern,
                                 const void *labels)
{
    if (row_pattern[(const struct inferred_column *)labels - inference->columns] !=
            CELL_CLASS_BALANCE_LABEL ||
        (inference->main_date &&
         row_pattern[inference->main_date - inference->columns] != CELL_CLASS_DATE))
        return false;
    FOR_COLUMNS(inference, column) {
        char cell_class = row_pattern[column - inference->columns];
        if (column->type == TYPE_MONEY && !(column->roles & ROLE_BALANCE) &&
            cell_class_is_number(cell_class) && cell_class != CELL_CLASS_ZERO)
            return true;
    }
    return false;
}

static void add_drop_question(struct infer_context *inference, const struct inferred_column *column,
                              const struct frequency_table *labels, uint64_t rows,
                              const char *description)
{
    const char *first;
    const char *answer = infer_format_json_list(inference, labels, &first);
    cJSON *question = infer_add_question(
        inference, column->name, "drop_values",
        infer_format(inference, "The total includes %s like \"%s\" in %s. Should %s be left out?",
                     infer_format_plural(inference, rows, "row"), first, column->name,
                     description));
    infer_add_question_answer(question, answer, "yes: drop such rows");
    infer_add_question_answer(question, "[]", "no: they are bookings");
}

/* Returns the booking status for the cell `text` of `column`. */
static enum booking_status get_booking_status(const struct inferred_column *column, struct str text)
{
    if (column->roles & ROLE_PENDING && vocabulary_is_keyword(KEYWORDS_TRUE, text))
        return BOOKING_PENDING;
    return vocabulary_get_booking_status(text, column->roles & ROLE_STATUS);
}

/* Returns true if the balance is missing in exactly the rows whose `column` value is in
 * `labels`. */
static bool is_balance_missing_for_labels(struct infer_context *inference,
                                          const struct inferred_column *column,
                                          const struct frequency_table *labels)
{
    const struct frequency_table *values_seen = &column->profile->text_values;
    if (!inference->proof.balance)
        return false;
    const struct value_signs *counts =
        infer_count_value_signs(inference, column, nullptr, inference->proof.balance);
    for (size_t i = 0; i < values_seen->counts.count; i++) {
        bool is_label =
            dict_find_key(&labels->texts, values_seen->texts.keys.items[i]) != DICT_ABSENT;
        if (counts[i].filled_count != (is_label ? 0 : values_seen->counts.items[i]))
            return false;
    }
    return true;
}

void infer_restrict_values(struct infer_context *inference, struct inferred_column *column,
                           const char *evidence)
{
    const char *first;
    if (inferred_column_get_count(column, FEATURE_NUMBER) +
        inferred_column_get_count(column, FEATURE_DATE))
        return;
    inferred_column_set_type(column, TYPE_CATEGORY);
    cJSON *statuses =
        cJSON_Parse(infer_format_json_list(inference, &column->profile->text_values, &first));
    cJSON *values = cJSON_AddArrayToObject(column->rule, "values");
    struct dict seen = {};
    struct buf folded = {};
    JSON_EACH(status, statuses) {
        size_t seen_count = seen.keys.count;
        folded.len = 0;
        unicode_add_folded_text(&folded, str_from_cstr(status->valuestring));
        if (dict_add_key(&seen, buf_get_str(&folded)) == seen_count &&
            !text_is_formula(str_from_cstr(status->valuestring)))
            json_append_text(values, str_from_cstr(status->valuestring));
    }
    buf_free(&folded);
    dict_free(&seen);
    cJSON_Delete(statuses);
    infer_add_column_finding(column, "other values are quarantined", evidence);
}

/* The values of a column whose rows may not be booked. */
struct unbooked_values {
    struct frequency_table labels;
    uint64_t row_count;
    bool has_excluded; /* a label has CHAIN_EXCLUDED */
    bool has_untested; /* a label has CHAIN_UNTESTED */
    bool has_pending, has_booked;
};

/* Classifies each value of `column` by its effect on the balance, or else by the vocabulary. If
 * `booked_index` is not NONE, every other untested value is treated as pending. */
static struct unbooked_values collect_unbooked_values(const struct inferred_column *column,
                                                      size_t booked_index)
{
    const struct frequency_table *values = &column->profile->text_values;
    struct unbooked_values unbooked = {};
    for (size_t i = 0; i < values->counts.count; i++) {
        enum chain_effect effect = inferred_column_get_effect(column, i);
        enum booking_status status = booked_index == NONE
                                         ? get_booking_status(column, values->texts.keys.items[i])
                                     : i == booked_index ? BOOKING_BOOKED
                                                         : BOOKING_PENDING;
        unbooked.has_booked |= status == BOOKING_BOOKED;
        if (effect ? effect != CHAIN_EXCLUDED
                   : status != BOOKING_PENDING && status != BOOKING_FAILED)
            continue;
        unbooked.has_excluded |= effect == CHAIN_EXCLUDED;
        unbooked.has_untested |= effect == CHAIN_UNTESTED;
        unbooked.has_pending |= status == BOOKING_PENDING;
        frequency_table_add(&unbooked.labels, values->texts.keys.items[i], 1);
        unbooked.row_count += values->counts.items[i];
    }
    return unbooked;
}

static void infer_unbooked_rows(struct infer_context *inference, struct inferred_column *column)
{
    struct unbooked_values unbooked = collect_unbooked_values(column, NONE);
    bool is_listed = unbooked.has_booked || unbooked.has_untested;
    size_t booked_index = is_listed ? NONE : infer_find_unknown_booked_value(inference, column);
    if (booked_index != NONE) {
        frequency_table_free(&unbooked.labels);
        unbooked = collect_unbooked_values(column, booked_index);
    }
    bool is_status = unbooked.has_excluded || column->roles & ROLE_STATUS;
    if (unbooked.row_count &&
        (!unbooked.has_untested ||
         (is_status && is_balance_missing_for_labels(inference, column, &unbooked.labels)))) {
        const char *first;
        cJSON_AddItemToObject(
            column->rule, "drop_values",
            cJSON_Parse(infer_format_json_list(inference, &unbooked.labels, &first)));
        infer_add_column_finding(column,
                                 infer_format(inference, "rows like \"%s\" are dropped", first),
                                 "they are not booked: the balance does not include them");
    } else if (unbooked.row_count) {
        add_drop_question(inference, column, &unbooked.labels, unbooked.row_count,
                          booked_index != NONE   ? "they, as payments that are not booked,"
                          : unbooked.has_pending ? "payments that are not booked"
                                                 : "payments that did not go through");
    }
    frequency_table_free(&unbooked.labels);
    if (unbooked.has_booked && column->type == TYPE_TEXT)
        infer_restrict_values(inference, column, "a new status may mean that a row is not booked");
}

static bool has_date_column(const struct infer_context *inference)
{
    FOR_COLUMNS(inference, column)
        if (type_is_date(column->type) || column->roles & ROLE_DATE)
            return true;
    return false;
}

void infer_non_booking_rows(struct infer_context *inference)
{
    FOR_COLUMNS(inference, column) {
        if (!column->rule || (column->type != TYPE_TEXT && column != inference->proof.sign_column))
            continue;
        const struct frequency_table *labels = &column->profile->balance_labels;
        uint64_t rows =
            labels->counts.count ? infer_count_rows(inference, is_balance_label_row, column) : 0;
        if (rows)
            add_drop_question(inference, column, labels, rows, "balances");
        else if (has_date_column(inference) && json_get_member(inference->trailing_keys, "stake"))
            infer_unbooked_rows(inference, column);
    }
}
