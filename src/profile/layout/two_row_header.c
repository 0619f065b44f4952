#include "profile/layout/two_row_header.h"

#include "profile/vocabulary/vocabulary.h"

/* Cell counts for one column, over the rows below a header. */
struct column_usage {
    size_t row_count;
    size_t nonempty_count;
    size_t numbers;
    size_t dates;
};

static struct column_usage measure_column(const struct head_sample *head, size_t first_row,
                                          size_t column)
{
    struct column_usage usage = {};
    for (size_t i = first_row; i < head->rows.count; i++) {
        const struct sample_row *row = &head->rows.items[i];
        if (!row->typed_count && head->rows.items[first_row].typed_count)
            continue;
        usage.row_count++;
        if (column >= row->count)
            continue;
        usage.nonempty_count += row->cell_classes[column] != CELL_CLASS_EMPTY;
        usage.numbers += cell_class_is_number(row->cell_classes[column]);
        usage.dates += row->cell_classes[column] == CELL_CLASS_DATE;
    }
    return usage;
}

/* Returns true if `cell` is a unit such as EUR, % or (kg), or has a header keyword with one of
 * `roles`. */
static bool is_header_text(struct cell cell, unsigned roles)
{
    struct str text = str_strip(cell_get_text(cell));
    return text.len && text.len <= PROFILE_EXAMPLE_MAX &&
           (strchr("([%", text.ptr[0]) || vocabulary_find_currency(text).len ||
            vocabulary_get_roles(text) & roles);
}

/* Returns true if `cell` is part of a horizontal rule, such as -----. */
static bool is_horizontal_rule(struct cell cell)
{
    struct str text = str_strip(cell_get_text(cell));
    return text.len && strchr("-=_*", text.ptr[0]) && text.ptr[text.len - 1] == text.ptr[0];
}

static bool has_only_year_numbers(const struct sample_row *row)
{
    for (size_t i = 0; i < row->count; i++) {
        uint64_t year;
        if (cell_class_is_typed(row->cell_classes[i]) &&
            (!str_to_uint(cell_get_text(row->cells[i]), &year) || year <= HEADER_YEAR_MIN ||
             year > HEADER_YEAR_MAX))
            return false;
    }
    return true;
}

/* Returns true if the rows at `index` and `index` + 1 are complementary, as with merged header
 * cells: each row has a name for a fully populated column that is unnamed in the other row. */
static bool are_complementary_rows(const struct head_sample *head, size_t index)
{
    const struct sample_row *upper = &head->rows.items[index];
    bool only_upper = false;
    bool only_lower = false;
    for (size_t i = 0; i < upper[1].count; i++) {
        if (sample_row_has_value(upper, i) == sample_row_has_value(upper + 1, i))
            continue;
        struct column_usage usage = measure_column(head, index + 2, i);
        only_upper |= sample_row_has_value(upper, i) && usage.nonempty_count == usage.row_count;
        only_lower |= !sample_row_has_value(upper, i) && usage.nonempty_count == usage.row_count;
    }
    return only_upper && only_lower && upper->nonempty_count > 1;
}

/* Returns true if the row at `index` is a second header row: the row has header text above a
 * numeric column. A data row with "pending" in a numeric column does not match. */
static bool is_lower_header_row(const struct head_sample *head, size_t index)
{
    const struct sample_row *row = &head->rows.items[index];
    const struct sample_row *upper = row - 1;
    bool has_evidence = false;
    bool has_keyword_over_numbers = false;
    bool has_other_name = false;
    bool has_other_text = false;
    bool has_word_over_dates = false;
    bool has_word_over_numbers = false;
    for (size_t i = 0; i < row->count; i++) {
        if (row->cell_classes[i] != CELL_CLASS_TEXT || is_horizontal_rule(row->cells[i]))
            continue;
        struct column_usage usage = measure_column(head, index + 1, i);
        bool is_numeric = usage.nonempty_count && usage.numbers == usage.nonempty_count;
        has_evidence |=
            is_numeric && (is_header_text(row->cells[i], 0) || !sample_row_has_value(upper, i));
        has_keyword_over_numbers |=
            is_numeric && is_header_text(row->cells[i], ROLE_MONEY | ROLE_MEASURE |
                                                            ROLE_GENERIC_AMOUNT | ROLE_REFERENCE);
        has_other_name |= !is_numeric && is_header_text(row->cells[i], ~(unsigned)ROLE_EAST_ASIAN);
        has_other_text |= !is_numeric && sample_row_has_value(upper, i);
        has_word_over_numbers |= is_numeric;
        has_word_over_dates |= usage.nonempty_count && usage.dates == usage.nonempty_count;
    }
    /* A keyword alone may be a remark in a data row, as in "Acme,no charge". */
    return has_evidence || (has_keyword_over_numbers && (has_other_name || !has_other_text)) ||
           (has_word_over_dates && has_word_over_numbers &&
            row->nonempty_count == upper->nonempty_count);
}

/* Returns true if the row at `index` has a name for a populated column that is unnamed in the row
 * at `index` + 1. */
static bool is_upper_header_row(const struct head_sample *head, size_t index)
{
    const struct sample_row *row = &head->rows.items[index];
    for (size_t i = 0; row->nonempty_count > 1 && i < row->count; i++) {
        struct column_usage usage = measure_column(head, index + 2, i);
        if (sample_row_has_value(row, i) && !sample_row_has_value(row + 1, i) &&
            usage.nonempty_count * 2 > usage.row_count)
            return !str_ends_with(str_strip(cell_get_text(row->cells[i])), STR(":"));
    }
    return false;
}

/* Returns true if the rows at `index` and `index` + 1 form one header. `is_upper_chosen` is true if
 * the row at `index` is the currently selected header. */
static bool are_two_header_rows(const struct head_sample *head, size_t index, bool is_upper_chosen)
{
    const struct sample_row *upper = &head->rows.items[index];
    if (index + 2 >= head->rows.count || upper[1].line != upper->end_line ||
        sample_row_equal(upper, upper + 1) || !has_only_year_numbers(upper) ||
        !has_only_year_numbers(upper + 1))
        return false;
    if (are_complementary_rows(head, index))
        return true;
    return !upper->typed_count && !upper[1].typed_count && upper[2].typed_count &&
           (is_upper_chosen ? is_lower_header_row(head, index + 1)
                            : is_upper_header_row(head, index));
}

void two_row_header_detect(struct head_sample *head)
{
    if (!head->has_header)
        return;
    size_t row = head->first_row - 1;
    if (are_two_header_rows(head, row, true))
        head->first_row++;
    else if (!row || !are_two_header_rows(head, row - 1, false))
        return;
    const struct sample_row *lower = &head->rows.items[head->first_row - 1];
    head->has_two_header_rows = true;
    head->width = lower->count > lower[-1].count ? lower->count : lower[-1].count;
}
