/* skip_patterns.c - drafts skip patterns for lines that are not bookings: notes, headings,
 * balances and sums. */
#include <strings.h>

#include "infer/infer_context.h"
#include "value/value.h"

enum {
    LABEL_MIN = 3,
    MIN_RULE_LENGTH = 4,
    MIN_SENTENCE_BYTES = 40,
    MIN_SUMMED_ROWS = 2
};

static bool is_outside_table(const struct table_profile *profile, struct row_location location,
                             bool or_above)
{
    return row_location_is_before(profile->last_full, location) ||
           (or_above && row_location_is_before(location, profile->first_full));
}

static bool has_value_and_date(const struct infer_context *inference, const char *row_pattern,
                               const void *column)
{
    return cell_class_has_value(
               row_pattern[(const struct inferred_column *)column - inference->columns]) &&
           row_pattern[inference->main_date - inference->columns] == CELL_CLASS_DATE;
}

/* Returns true if `column` precedes the main date column and is empty in every dated row, like the
 * heading column of a report grouped by account. */
static bool is_heading_column(const struct infer_context *inference,
                              const struct inferred_column *column)
{
    return column < inference->main_date && !inference->profile.has_too_many_patterns &&
           !infer_count_rows(inference, has_value_and_date, column);
}

/* Returns true if `sparse_row->label` occurs only in single-cell rows. Otherwise a skip pattern for
 * a label such as "Pending" would also match data rows. */
static bool is_label_only_in_single_cell_rows(const struct infer_context *inference,
                                              const struct sparse_row *sparse_row)
{
    const struct frequency_table *text_values =
        &inference->columns[sparse_row->column].profile->text_values;
    size_t value = dict_find_key(&text_values->texts, str_from_cstr(sparse_row->label.example));
    uint64_t single_cell_count = 0;
    for (size_t i = 0; i < inference->profile.sparse_rows.count; i++) {
        const struct sparse_row *other = &inference->profile.sparse_rows.items[i];
        single_cell_count += other->nonempty_count == 1 &&
                             strcmp(other->label.example, sparse_row->label.example) == 0;
    }
    return value == DICT_ABSENT ? strlen(sparse_row->label.example) >= MIN_SENTENCE_BYTES
                                : text_values->counts.items[value] <= single_cell_count;
}

/* Returns true if `sparse_row` is a balance or sum line. Totals that the pass recognizes are
 * excluded, so that the pass verifies them. */
static bool is_sum_line(const struct infer_context *inference, const struct sparse_row *sparse_row)
{
    const struct inferred_column *column = &inference->columns[sparse_row->column];
    unsigned roles = vocabulary_get_roles(str_from_cstr(sparse_row->label.example));
    bool total = strncasecmp(sparse_row->label.example, "total ", strlen("total ")) == 0;
    if (inferred_column_is_typed(column) && strcasestr(sparse_row->label.example, "total"))
        return false;
    if (is_heading_column(inference, column))
        return total || roles & (ROLE_BALANCE | ROLE_SUM);
    return roles & (ROLE_BALANCE | ROLE_SUM) &&
           (column >= inference->main_date ||
            is_outside_table(&inference->profile, sparse_row->label.first, true));
}

static bool is_note_row(const struct infer_context *inference, const struct sparse_row *sparse_row)
{
    const struct table_profile *profile = &inference->profile;
    const struct inferred_column *column = &inference->columns[sparse_row->column];
    const char *label = sparse_row->label.example;
    struct row_location location = sparse_row->label.first;
    if (sparse_row->nonempty_count == 1 && !strpbrk(label, "0123456789") &&
        (column == inference->main_date || is_heading_column(inference, column)) &&
        is_label_only_in_single_cell_rows(inference, sparse_row))
        return true;
    bool is_separated = location.file == profile->last_full.file &&
                        location.line > profile->last_full.line + 1 &&
                        (column == inference->columns || strlen(label) >= MIN_SENTENCE_BYTES);
    return is_outside_table(profile, location, !inference->head.has_header) && strchr(label, ' ') &&
           (inferred_column_is_typed(column) || (is_separated && sparse_row->nonempty_count == 1) ||
            vocabulary_is_balance_label(str_from_cstr(label)));
}

static const char *make_prefix_pattern(struct infer_context *inference, const char *text,
                                       size_t len, const char *ending)
{
    struct buf pattern = {};
    for (size_t i = 0; i < len; i++) {
        if (strchr("\\^$.|?*+()[]{}", text[i]))
            buf_add_char(&pattern, '\\');
        buf_add_char(&pattern, text[i]);
    }
    const char *result = infer_format(inference, "^%s%s", buf_get_cstr(&pattern), ending);
    buf_free(&pattern);
    return result;
}

/* Returns a pattern for the prefix of `sparse_row->label` before the first digit, because dates and
 * numbers change between deliveries. Returns null if the prefix is shorter than LABEL_MIN. */
static const char *make_label_pattern(struct infer_context *inference,
                                      const struct sparse_row *sparse_row)
{
    const char *label = sparse_row->label.example;
    size_t len = strcspn(label, "0123456789");
    if (sparse_row->numbers == sparse_row->nonempty_count)
        return make_prefix_pattern(inference, label, strlen(label), "$");
    if (len < LABEL_MIN)
        return nullptr;
    if (strncasecmp(label, "total for ", strlen("total for ")) == 0)
        return make_prefix_pattern(inference, label, strlen("total for "), "");
    return make_prefix_pattern(inference, label, len,
                               label[len]                      ? "\\d"
                               : len + 4 < PROFILE_EXAMPLE_MAX ? "$"
                                                               : "");
}

/* Adds `pattern` to input.skip. Returns false if input.skip already contains `pattern`. */
static bool add_skip_pattern(struct infer_context *inference, const char *pattern)
{
    cJSON *skip = json_get_member(inference->input, "skip");
    JSON_EACH(known, skip)
        if (strcmp(known->valuestring, pattern) == 0)
            return false;
    json_append_text(skip ? skip : cJSON_AddArrayToObject(inference->input, "skip"),
                     str_from_cstr(pattern));
    return true;
}

static bool is_non_data_row(const struct infer_context *inference,
                            const struct sparse_row *sparse_row)
{
    if (!inference->main_date || !inference->profile.first_full.line)
        return false;
    if (sparse_row->numbers == sparse_row->nonempty_count)
        return sparse_row->nonempty_count == 1 &&
               inference->columns[sparse_row->column].roles & ROLE_BALANCE &&
               inference->main_date < &inference->columns[sparse_row->column];
    return sparse_row->numbers ? is_sum_line(inference, sparse_row)
                               : is_note_row(inference, sparse_row);
}

static bool has_typed_cell_after_text(const struct infer_context *inference,
                                      const char *row_pattern, const void *)
{
    bool has_numbers = false;
    for (size_t i = 1; i < inference->width; i++)
        has_numbers |= cell_class_is_typed(row_pattern[i]);
    return row_pattern[0] == CELL_CLASS_TEXT && has_numbers;
}

/* Adds a skip pattern for lines of dashes or asterisks, unless a row with numbers could start with
 * text. */
static void add_separator_line_skip_pattern(struct infer_context *inference)
{
    const struct dict *text_values = &inference->columns->profile->text_values.texts;
    const char *pattern = "^[-=*_]{4,}$";
    bool any = false;
    for (size_t i = 0; i < text_values->keys.count; i++) {
        struct str value = text_values->keys.items[i];
        any |= value.len >= MIN_RULE_LENGTH && strspn(value.ptr, "-=*_") == value.len;
    }
    if (any && inferred_column_is_typed(inference->columns) &&
        !inference->profile.has_too_many_patterns && inference->width > 1 &&
        !infer_count_rows(inference, has_typed_cell_after_text, nullptr) &&
        add_skip_pattern(inference, pattern))
        infer_add_row_finding(inference, "Ruled lines", "skipped", "they have no figures");
}

uint64_t infer_skip_patterns(struct infer_context *inference)
{
    uint64_t text_row_count = 0;
    add_separator_line_skip_pattern(inference);
    for (size_t i = 0; i < inference->profile.sparse_rows.count; i++) {
        const struct sparse_row *sparse_row = &inference->profile.sparse_rows.items[i];
        const char *pattern = is_non_data_row(inference, sparse_row)
                                  ? make_label_pattern(inference, sparse_row)
                                  : nullptr;
        if (!pattern)
            continue;
        text_row_count += sparse_row->nonempty_count == 1 &&
                          inference->columns[sparse_row->column].type == TYPE_TEXT;
        if (add_skip_pattern(inference, pattern))
            infer_add_row_finding(
                inference, sparse_row->numbers ? "Balance or sum" : "Note", "skipped",
                infer_format(inference, "%s has no date",
                             infer_format_example(inference, &sparse_row->label)));
    }
    return text_row_count;
}

static struct decimal parse_last_number(const struct infer_context *inference,
                                        const struct sparse_row *sparse_row)
{
    const struct rules *rules = inference->draft->rules;
    struct value value = {};
    for (size_t i = 0; i < rules->columns.count; i++) {
        if (strcmp(rules->columns.items[i].name,
                   inference->columns[sparse_row->number_column].name) != 0)
            continue;
        struct value_reader *reader = value_reader_new(&rules->columns.items[i].spec);
        value_read(reader, cell_wrap_str(str_from_cstr(sparse_row->number.example)), nullptr,
                   &value);
        value_reader_free(reader);
    }
    return value.flags & VALUE_AMOUNT ? value.number : (struct decimal){};
}

/* Returns true if `sparse_row->number` equals the sum of the other values in the same column, which
 * is half of the column total. */
static bool equals_column_sum(const struct infer_context *inference,
                              const struct sparse_row *sparse_row)
{
    const struct pass_stats *dry_run = &inference->draft->dry_run;
    struct decimal row_number = parse_last_number(inference, sparse_row);
    struct decimal total = {};
    for (size_t i = 0; i < dry_run->numbers.count; i++) {
        const struct number_stats *number = &dry_run->numbers.items[i];
        if (strcmp(number->name, inference->columns[sparse_row->number_column].name) != 0)
            continue;
        for (size_t j = 0; j < number->totals.count; j++)
            total = decimal_add(total, number->totals.items[j].in);
    }
    return row_number.units && decimal_compare(decimal_add(row_number, row_number), total) == 0;
}

const struct sparse_row *infer_skip_final_total(struct infer_context *inference)
{
    const struct table_profile *profile = &inference->profile;
    const struct pass_stats *dry_run = &inference->draft->dry_run;
    if (!dry_run->rows[FATE_QUARANTINED] || dry_run->rows[FATE_CLEAN] < MIN_SUMMED_ROWS)
        return nullptr;
    for (size_t i = profile->sparse_rows.count; i--;) {
        const struct sparse_row *sparse_row = &profile->sparse_rows.items[i];
        const char *pattern = sparse_row->numbers &&
                                      is_outside_table(profile, sparse_row->label.first, false) &&
                                      equals_column_sum(inference, sparse_row)
                                  ? make_label_pattern(inference, sparse_row)
                                  : nullptr;
        if (pattern && add_skip_pattern(inference, pattern))
            return sparse_row;
    }
    return nullptr;
}
