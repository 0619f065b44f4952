#include "engine/row/record_classifier.h"

#include "value/currency.h"
#include "value/trim.h"

static const char *const total_labels[] = {
    "total",  "totals",    "subtotal", "sub total",   "sub-total",    "grand total",
    "sum",    "summe",     "gesamt",   "gesamtsumme", "gesamtbetrag", "zwischensumme",
    "totale", "subtotale", "totaal",   "subtotaal",   "totaux",       "sous-total"};

void classifier_free(struct record_classifier *classifier)
{
    if (classifier->matcher)
        matcher_free(classifier->matcher);
    header_matcher_scratch_free(&classifier->header_scratch);
    buf_free(&classifier->trimmed);
}

struct str classifier_trim_cell(struct record_classifier *classifier, struct cell cell)
{
    if (cell.flags & CELL_PLAIN || !cell.len)
        return cell_get_text(cell);
    return trim_text(cell_get_text(cell), &classifier->trimmed);
}

static bool has_text(struct record_classifier *classifier, struct cell cell)
{
    return cell.len && ((cell.ptr[0] > ' ' && cell.ptr[0] <= '~') ||
                        classifier_trim_cell(classifier, cell).len);
}

/* Returns the position of the first nonempty cell of `record` at or after `from`, or
 * `record->count` if there is none. */
static inline size_t find_nonempty_cell(struct record_classifier *classifier,
                                        const struct record *record, size_t from)
{
    while (from < record->count && !has_text(classifier, record->cells[from]))
        from++;
    return from;
}

bool classifier_parse_row_count(struct str label, uint64_t *count)
{
    const char *space = label.len ? memchr(label.ptr, ' ', label.len) : nullptr;
    if (!space || label.ptr[0] != '(')
        return false;
    size_t space_offset = (size_t)(space - label.ptr);
    struct str noun =
        str_slice(label, space_offset + 1, label.len - (label.ptr[label.len - 1] == ':'));
    return str_to_uint(str_slice(label, 1, space_offset), count) &&
           (str_equal_caseless(noun, STR("rows)")) || str_equal_caseless(noun, STR("row)")));
}

/* Returns true if the first byte of `cell` is printable and cannot start a total label. */
static inline bool has_non_total_prefix(struct cell cell)
{
    int first = cell.len ? (unsigned char)ascii_lower(cell.ptr[0]) : ' ';
    return first > ' ' && first <= '~' && first != 't' && first != 's' && first != 'g' &&
           first != 'z' && first != '(';
}

/* Returns `text` without a trailing currency code: "Total" for "Total EUR" or "Total (EUR)". */
static struct str strip_currency_suffix(struct str text)
{
    size_t parenthesis_count = str_ends_with(text, STR(")"));
    size_t suffix_length = 1 + CURRENCY_CODE_LEN + 2 * parenthesis_count;
    if (text.len <= suffix_length || text.ptr[text.len - suffix_length] != ' ' ||
        (parenthesis_count && text.ptr[text.len - suffix_length + 1] != '('))
        return text;
    struct str code = str_slice(text, text.len - parenthesis_count - CURRENCY_CODE_LEN,
                                text.len - parenthesis_count);
    /* The code must be upper case: "Total Top" and "Sum All" may be names. */
    bool is_upper_case =
        ascii_upper(code.ptr[CURRENCY_CODE_LEN - 1]) == code.ptr[CURRENCY_CODE_LEN - 1];
    return is_upper_case && currency_find(code) ? str_slice(text, 0, text.len - suffix_length)
                                                : text;
}

static bool is_total_label(struct record_classifier *classifier, struct cell cell)
{
    if (has_non_total_prefix(cell))
        return false;
    struct str text = classifier_trim_cell(classifier, cell);
    uint64_t count;
    if (classifier_parse_row_count(text, &count))
        return true;
    if (str_ends_with(text, STR(":")))
        text = str_strip(str_slice(text, 0, text.len - 1));
    text = strip_currency_suffix(text);
    for (size_t i = 0; i < COUNT_OF(total_labels); i++)
        if (str_equal_caseless(text, str_from_cstr(total_labels[i])))
            return true;
    return false;
}

bool classifier_has_total_keyword(struct str text)
{
    const struct str keyword = STR("total");
    for (size_t offset = 0; offset + keyword.len <= text.len; offset++) {
        size_t end = offset + keyword.len;
        if ((text.ptr[offset] | 0x20) == 't' &&
            str_equal_caseless(str_slice(text, offset, end), keyword) &&
            (offset == 0 || !ascii_is_letter(text.ptr[offset - 1])) &&
            (end == text.len || !ascii_is_letter(text.ptr[end])))
            return true;
    }
    return false;
}

static bool is_footer_label(struct record_classifier *classifier, struct cell cell,
                            enum value_type type)
{
    return is_total_label(classifier, cell) || ((type_is_number(type) || type_is_date(type)) &&
                                                classifier_has_total_keyword(cell_get_text(cell)));
}

/* Returns the position of a footer label in `record` if all other nonempty cells are in number
 * columns; otherwise NONE. `first` is the position of the first nonempty cell. */
static size_t find_footer_label(struct record_classifier *classifier, const struct plan_file *file,
                                const struct record *record, size_t first)
{
    size_t label = NONE;
    for (size_t i = first; i < record->count; i = find_nonempty_cell(classifier, record, i + 1)) {
        enum value_type type = plan_get_column_type(file, i);
        if (label == NONE && is_footer_label(classifier, record->cells[i], type))
            label = i;
        else if (!type_is_number(type))
            return NONE;
    }
    return label;
}

static bool is_continuation(struct record_classifier *classifier, const struct plan_file *file,
                            const struct record *record, size_t first)
{
    size_t column = classifier->plan->rules->input.continuation;
    if (column == NONE)
        return false;
    for (size_t i = first; i < record->count; i = find_nonempty_cell(classifier, record, i + 1)) {
        enum value_type type = plan_get_column_type(file, i);
        if (i == file->positions[column] || type_is_number(type) || type_is_date(type))
            return false;
    }
    return true;
}

static enum pattern_result match_skip_patterns(struct record_classifier *classifier,
                                               struct cell cell)
{
    const struct input_rules *input = &classifier->plan->rules->input;
    enum pattern_result result = PATTERN_MISMATCH;
    for (size_t i = 0; i < input->skip_count && result == PATTERN_MISMATCH; i++) {
        if (!classifier->matcher)
            classifier->matcher = matcher_new();
        result = pattern_match(input->skip[i], classifier->matcher,
                               classifier_trim_cell(classifier, cell));
    }
    return result;
}

static size_t count_leading_digits(struct str text)
{
    size_t count = 0;
    while (count < text.len && ascii_is_digit(text.ptr[count]))
        count++;
    return count;
}

/* Returns true if `left` and `right` match the two parts of a number split at a comma: 1,200.00, or
 * 12,50 if `decimal` is ','. */
static bool is_split_number(struct cell left, struct cell right, char decimal)
{
    if ((left.flags | right.flags) & CELL_QUOTED)
        return false;
    size_t digits_before = 0;
    while (digits_before < left.len && ascii_is_digit(left.ptr[left.len - 1 - digits_before]))
        digits_before++;
    size_t digits_after = count_leading_digits(cell_get_text(right));
    if (decimal == ',')
        return digits_before && digits_after && digits_after <= 3;
    return digits_before && digits_before <= 3 && !memchr(left.ptr, '.', left.len) &&
           (digits_after == 3 || (digits_after == 2 && right.len == 2));
}

/* Returns true if the cell of `record` at `position` is probably shifted. If `record->count` is
 * less than `file->min_width`, the cell must also contain a decimal point and be in a non-numeric
 * column. */
static bool is_shifted_cell(const struct plan_file *file, const struct record *record,
                            size_t position)
{
    return record->count >= file->min_width ||
           (!type_is_number(plan_get_column_type(file, position)) &&
            memchr(record->cells[position].ptr, '.', record->cells[position].len));
}

static bool has_split_number(const struct record_classifier *classifier,
                             const struct plan_file *file, const struct record *record)
{
    const struct plan *plan = classifier->plan;
    if (file->source->delimiter != ',')
        return false;
    for (size_t i = 0; i < plan->number_fields.count; i++) {
        size_t field = plan->number_fields.items[i];
        size_t position = file->positions[field];
        if (position != NONE && position + 1 < record->count &&
            is_split_number(record->cells[position], record->cells[position + 1],
                            plan->schema.fields[field].column->spec.decimal) &&
            is_shifted_cell(file, record, position + 1))
            return true;
    }
    return false;
}

bool classifier_has_valid_width(struct record_classifier *classifier, const struct plan_file *file,
                                const struct record *record)
{
    const struct input_rules *input = &classifier->plan->rules->input;
    size_t width = file->source->width;
    if (record->count <= file->min_width)
        return record->count == file->min_width ||
               (input->pad_short_rows && !has_split_number(classifier, file, record));
    if (find_nonempty_cell(classifier, record, width) < record->count &&
        !(input->join_long_rows && plan_get_column_type(file, width - 1) == TYPE_TEXT))
        return false;
    /* The second part of a split number can also occupy the column after a header's trailing
     * separator. */
    bool has_surplus_cell =
        record->count > width ||
        (input->header && find_nonempty_cell(classifier, record, file->min_width) < record->count);
    return !has_surplus_cell || !has_split_number(classifier, file, record);
}

static struct record_classification make_classification(enum reason reason, size_t label)
{
    return (struct record_classification){.reason = reason, .label = label};
}

static bool is_required_date_empty(const struct plan_file *file, const struct record *record)
{
    return file->required_date_position < record->count &&
           !record->cells[file->required_date_position].len;
}

/* Returns the position of the first total label in any cell of `record`, or NONE. Broker exports
 * start every line with a section name, and add "Total in EUR" to their totals by currency. */
static size_t find_total_label(struct record_classifier *classifier, const struct record *record)
{
    for (size_t i = 0; i < record->count; i++) {
        struct str text = cell_get_text(record->cells[i]);
        if (is_total_label(classifier, record->cells[i]) ||
            (classifier_has_total_keyword(text) &&
             str_ends_with(strip_currency_suffix(text), STR(" in"))))
            return i;
    }
    return NONE;
}

struct record_classification classifier_classify_non_footer(struct record_classifier *classifier,
                                                            const struct plan_file *file,
                                                            const struct record *record)
{
    size_t first = find_nonempty_cell(classifier, record, 0);
    if (is_total_label(classifier, record->cells[first]))
        return make_classification(REASON_SUSPECT_FOOTER, first);
    size_t label =
        is_required_date_empty(file, record) ? find_total_label(classifier, record) : NONE;
    if (label != NONE)
        return make_classification(REASON_SUSPECT_FOOTER, label);
    return make_classification(
        classifier_has_valid_width(classifier, file, record) ? REASON_NONE : REASON_WRONG_WIDTH,
        NONE);
}

static bool has_digit(struct str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (ascii_is_digit(text.ptr[i]))
            return true;
    return false;
}

bool classifier_is_other_table_header(struct record_classifier *classifier,
                                      const struct plan_file *file, const struct record *record)
{
    size_t typed_cell_count = 0;
    for (size_t i = 0; i < record->count; i++) {
        enum value_type type = plan_get_column_type(file, i);
        if (!type_is_number(type) && !type_is_date(type))
            continue;
        struct str text = str_strip(cell_get_text(record->cells[i]));
        if (!text.len || has_digit(text))
            return false;
        typed_cell_count++;
    }
    return typed_cell_count &&
           header_matcher_has_shared_name(&file->header, record, &classifier->header_scratch);
}

static enum header_match match_header(struct record_classifier *classifier,
                                      const struct plan_file *file, const struct record *record)
{
    enum header_match match =
        header_matcher_match_record(&file->header, record, &classifier->header_scratch);
    if (match == HEADER_MATCH_NONE && record->count < file->min_width &&
        header_matcher_has_other_delimiter(&file->header, record, &classifier->header_scratch))
        return HEADER_MATCH_OTHER_LAYOUT;
    return match;
}

[[gnu::noinline]] static struct record_classification
classify_record_slow_path(struct record_classifier *classifier, const struct plan_file *file,
                          const struct record *record)
{
    if (record->start.line < file->source->header_line)
        return make_classification(REASON_PREAMBLE, NONE);
    if (skipped_tables_contain_line(&file->skipped_tables, record->start.line))
        return make_classification(REASON_SKIPPED, NONE);
    if (record->fault == RECORD_BAD_QUOTE)
        return make_classification(REASON_BAD_QUOTE, NONE);
    if (record->fault == RECORD_BAD_JSON)
        return make_classification(REASON_BAD_JSON, record->count - 1);
    size_t first = find_nonempty_cell(classifier, record, 0);
    if (first == record->count)
        return make_classification(REASON_BLANK_ROW, NONE);
    if (record->kind == RECORD_SHEET_TITLE || record->kind == RECORD_SHEET_HEADER)
        return make_classification(
            record->kind == RECORD_SHEET_TITLE ? REASON_PREAMBLE : REASON_REPEATED_HEADER, NONE);
    enum header_match header = match_header(classifier, file, record);
    if (header != HEADER_MATCH_NONE)
        return (struct record_classification){.reason = REASON_REPEATED_HEADER,
                                              .other_header = header == HEADER_MATCH_OTHER_LAYOUT,
                                              .label = NONE};
    enum pattern_result skip = match_skip_patterns(classifier, record->cells[first]);
    if (skip != PATTERN_MISMATCH)
        return (struct record_classification){.reason = REASON_SKIPPED,
                                              .match_limit_exceeded =
                                                  skip == PATTERN_LIMIT_EXCEEDED,
                                              .label = first};
    if (is_continuation(classifier, file, record, first))
        return make_classification(REASON_CONTINUATION, NONE);
    size_t label = find_footer_label(classifier, file, record, first);
    return label == NONE ? classifier_classify_non_footer(classifier, file, record)
                         : make_classification(REASON_FOOTER, label);
}

/* Prefilter for classify_record_slow_path. Returns true if `record` is certainly a data record of
 * `file`; false may be a false negative. */
static inline bool passes_data_prefilter(const struct input_rules *input,
                                         const struct plan_file *file, const struct record *record)
{
    enum value_type type = file->types[0];
    return record->count == file->min_width && record->start.line > file->source->header_line &&
           !record->fault && !record->kind && !file->has_skip_rules &&
           input->continuation == NONE && has_non_total_prefix(record->cells[0]) &&
           !type_is_number(type) &&
           !(type_is_date(type) && classifier_has_total_keyword(cell_get_text(record->cells[0]))) &&
           !is_required_date_empty(file, record) &&
           !header_matcher_may_match_record(&file->header, record);
}

struct record_classification classifier_classify_record(struct record_classifier *classifier,
                                                        const struct plan_file *file,
                                                        const struct record *record)
{
    if (passes_data_prefilter(&classifier->plan->rules->input, file, record))
        return make_classification(REASON_NONE, NONE);
    return classify_record_slow_path(classifier, file, record);
}

uint64_t classifier_select_data_rows(struct record_classifier *classifier,
                                     const struct plan_file *file, const struct record_batch *batch,
                                     uint64_t rows)
{
    BITS_EACH(row, rows) {
        struct record record;
        record_batch_get_record(batch, row, &record);
        if (!passes_data_prefilter(&classifier->plan->rules->input, file, &record) &&
            (record.start.line == file->source->header_line ||
             classify_record_slow_path(classifier, file, &record).reason))
            rows &= ~bitset_make_single_bit(row);
    }
    return rows;
}
