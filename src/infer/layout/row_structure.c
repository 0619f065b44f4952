/* row_structure.c - infers the rules for continuation lines, rows of the wrong width, and
 * duplicates. */
#include "infer/infer_context.h"

enum {
    /* A defect in at least one row of this many is treated as the export's format, not as
     * corruption. */
    SYSTEMATIC_ROW_RATIO = 5,
    DISTINCT_PERCENT = 95,
    DRAFTED_ACROSS = 12,
    MIN_KEY_SAMPLE_ROWS = 20, /* with fewer rows, values may be distinct by coincidence */
};

/* Returns true if `row_pattern` has values only in text columns, which a continuation can join. */
static bool is_continuation_row(const struct infer_context *inference, const char *row_pattern,
                                const void *)
{
    FOR_COLUMNS(inference, column)
        if (cell_class_has_value(row_pattern[column - inference->columns]) &&
            column->type != TYPE_TEXT)
            return false;
    return true;
}

/* Returns true if `row_pattern` has no value in a number or date column, but has a value that
 * joining the row would discard. */
static bool has_unjoinable_cell(const struct infer_context *inference, const char *row_pattern,
                                const void *context)
{
    FOR_COLUMNS(inference, column)
        if (cell_class_has_value(row_pattern[column - inference->columns]) &&
            inferred_column_is_typed(column))
            return false;
    return !is_continuation_row(inference, row_pattern, context);
}

/* Returns true if every number and date cell of `row_pattern` matches the column type. If
 * `require_all` is true, an empty cell is a mismatch. */
static bool have_expected_types(const struct infer_context *inference, const char *row_pattern,
                                bool require_all)
{
    FOR_COLUMNS(inference, column) {
        char cell_class = row_pattern[column - inference->columns];
        if (inferred_column_is_typed(column) &&
            (require_all || cell_class == CELL_CLASS_TEXT || cell_class == CELL_CLASS_ABSENT) &&
            !(type_is_date(column->type)
                  ? cell_class == CELL_CLASS_DATE || cell_class == CELL_CLASS_DIGITS
                  : cell_class_is_number(cell_class)))
            return false;
    }
    return true;
}

static bool is_long_row(const struct infer_context *inference, const char *row_pattern,
                        const void *)
{
    return row_pattern[inference->width] == PATTERN_LONG_ROW &&
           strspn(row_pattern, (char[]){CELL_CLASS_EMPTY, 0}) < inference->width;
}

static bool is_valid_long_row(const struct infer_context *inference, const char *row_pattern,
                              const void *context)
{
    return is_long_row(inference, row_pattern, context) &&
           have_expected_types(inference, row_pattern, true);
}

/* Returns true if `row_pattern` is a dated row that ends before the column `last`. */
static bool is_short_row(const struct infer_context *inference, const char *row_pattern,
                         const void *last)
{
    return row_pattern[(const struct inferred_column *)last - inference->columns] ==
               CELL_CLASS_ABSENT &&
           (!inference->main_date ||
            row_pattern[inference->main_date - inference->columns] == CELL_CLASS_DATE);
}

static bool is_valid_short_row(const struct infer_context *inference, const char *row_pattern,
                               const void *last)
{
    return is_short_row(inference, row_pattern, last) &&
           have_expected_types(inference, row_pattern, false);
}

static void infer_long_rows(struct infer_context *inference)
{
    const struct inferred_column *last = &inference->columns[inference->width - 1];
    uint64_t rows = infer_count_rows(inference, is_long_row, nullptr);
    if (!rows)
        return;
    const char *count = infer_format_plural(inference, rows, "row");
    bool is_valid = last->rule && !last->unnamed && last->type == TYPE_TEXT &&
                    inference->main_date &&
                    infer_count_rows(inference, is_valid_long_row, nullptr) == rows;
    if (is_valid && rows > 1 && rows * SYSTEMATIC_ROW_RATIO >= inference->profile.row_count) {
        json_add_text(inference->input, "long_rows", STR("join"));
        infer_add_row_finding(
            inference, "Long rows", infer_format(inference, "joined into %s", last->name),
            infer_format(inference, "%s have more cells, and their figures are all in place",
                         count));
    } else if (is_valid) {
        cJSON *question = infer_add_question(
            inference, "input", "long_rows",
            infer_format(inference, "%s %s on past the last column. Is the rest part of %s?", count,
                         rows == 1 ? "runs" : "run", last->name));
        infer_add_question_answer(question, "join", "yes: read such rows");
        infer_add_question_answer(question, "quarantine", "no: they may be shifted");
    } else {
        infer_add_row_finding(
            inference, "Long rows", "quarantined",
            infer_format(inference, "%s with more cells than there are columns", count))
            ->warning = true;
    }
}

static void infer_short_rows(struct infer_context *inference)
{
    const struct inferred_column *last = &inference->columns[inference->width - 1];
    while (last > inference->columns && !last->rule)
        last--;
    uint64_t rows = infer_count_rows(inference, is_short_row, last);
    if (!rows)
        return;
    const char *count = infer_format_plural(inference, rows, "row");
    if (rows > 1 && rows * SYSTEMATIC_ROW_RATIO >= inference->profile.row_count &&
        infer_count_rows(inference, is_valid_short_row, last) == rows) {
        json_add_text(inference->input, "short_rows", STR("pad"));
        infer_add_row_finding(inference, "Short rows", "padded",
                              infer_format(inference, "%s end early, and lack only text", count));
        return;
    }
    cJSON *question = infer_add_question(
        inference, "input", "short_rows",
        infer_format(inference, "%s %s before the last column. Are the missing cells simply empty?",
                     count, rows == 1 ? "ends" : "end"));
    infer_add_question_answer(question, "pad", "yes: read such rows");
    infer_add_question_answer(question, "quarantine", "no: they may be cut off or shifted");
}

static void infer_continuation(struct infer_context *inference, uint64_t skipped)
{
    uint64_t rows =
        inference->main_date ? infer_count_rows(inference, is_continuation_row, nullptr) : 0;
    bool has_amounts = false;
    FOR_COLUMNS(inference, column)
        has_amounts |= column->type == TYPE_MONEY;
    if (rows <= skipped + 1 || !has_amounts ||
        infer_count_rows(inference, has_unjoinable_cell, nullptr))
        return;
    json_add_cstr(inference->input, "continuation", inference->main_date->name);
    infer_add_row_finding(inference, "Continued rows", "joined to the row above",
                          infer_format(inference, "%s have only text, with no date or amount",
                                       infer_format_plural(inference, rows - skipped, "row")));
}

static bool is_key_column(const struct infer_context *inference, struct inferred_column *column)
{
    struct duplicate_summary duplicates = key_sample_count_duplicates(&column->profile->sample);
    bool repeated = duplicates.distinct < duplicates.sampled;
    return column->type == TYPE_ID &&
           inferred_column_get_count(column, FEATURE_VALUE) * 2 > inference->profile.row_count &&
           duplicates.identical &&
           duplicates.distinct * 100 >= duplicates.sampled * DISTINCT_PERCENT &&
           duplicates.sampled >= MIN_KEY_SAMPLE_ROWS &&
           (repeated || column->roles & ROLE_ID || column->profile->sample.sampling_shift);
}

/* Selects `inference->key` from the key samples. validate_dedupe_key later checks the key on every
 * row. */
static void infer_dedupe_key(struct infer_context *inference)
{
    FOR_COLUMNS(inference, column)
        if (!inference->key && is_key_column(inference, column))
            inference->key = column;
    if (!inference->key)
        return;
    cJSON *dedupe = cJSON_AddObjectToObject(inference->trailing_keys, "dedupe");
    cJSON_AddItemToObject(dedupe, "key", cJSON_CreateStringArray(&inference->key->name, 1));
    json_add_text(dedupe, "losers", STR("quarantine"));
}

/* Returns true if the stake is derived, or has negative values, debit and credit indicators or a
 * sign column. */
static bool has_signed_stake(const struct infer_context *inference)
{
    bool is_signed = json_get_member(inference->trailing_keys, "derived") != nullptr;
    FOR_COLUMNS(inference, column) {
        is_signed |=
            column->is_in_stake && (inferred_column_get_count(column, FEATURE_NEGATIVE) ||
                                    inferred_column_get_count(column, FEATURE_DEBIT_CREDIT) ||
                                    json_get_member(column->rule, "sign_column"));
    }
    return is_signed;
}

bool infer_cross_file_dedupe(struct infer_context *inference)
{
    const struct rules *rules = inference->draft->rules;
    cJSON *dedupe = json_get_member(inference->trailing_keys, "dedupe");
    if (!inference->main_date || rules->stake == NONE ||
        rules->outputs.items[rules->stake].type != TYPE_MONEY || rules->balance.is_enabled ||
        (!dedupe && !has_signed_stake(inference)))
        return false;
    if (!dedupe) {
        dedupe = cJSON_AddObjectToObject(inference->trailing_keys, "dedupe");
        cJSON *key = cJSON_AddArrayToObject(dedupe, "key");
        FOR_COLUMNS(inference, column)
            if (column->rule && (column == inference->main_date || column->is_in_stake ||
                                 column->type == TYPE_TEXT || column->type == TYPE_CATEGORY ||
                                 column->type == TYPE_ID))
                json_append_text(key, str_from_cstr(column->name));
        json_add_cstr(dedupe, "scope", "between-files");
        json_add_cstr(dedupe, "losers", "quarantine");
        infer_add_row_finding(inference, "Duplicates", "quarantined, between files",
                              "no id or balance tells an overlap from a repeat");
    }
    json_add_count(dedupe, "across", DRAFTED_ACROSS);
    return true;
}

void infer_row_structure(struct infer_context *inference)
{
    infer_continuation(inference, infer_skip_patterns(inference));
    infer_long_rows(inference);
    infer_short_rows(inference);
    infer_dedupe_key(inference);
}
