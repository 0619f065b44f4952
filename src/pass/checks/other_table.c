#include "pass/checks/other_table.h"

#include "pass/checks/label_words.h"

enum {
    COLUMNS_MAX = 64, /* the columns that are compared */
    TITLE_ROWS_MAX = 3,
    SAMPLE_ROWS = 3,
    FIRST_RECORDS = 64, /* the records that describe the main table */
    /* A header with at least this many cells may lack the name of one column. */
    WIDE_HEADER_CELLS = 4
};

/* Bit masks over the first COLUMNS_MAX cells of a record. */
struct cell_masks {
    uint64_t filled;
    uint64_t labels;       /* mostly letters; not a placeholder */
    uint64_t digit_free;   /* a label without digits */
    uint64_t values;       /* mostly digits, or an email address */
    uint64_t column_names; /* a label with at least NAME_MATCH_PARTIAL */
};

/* Returns the masks of `record`, except `column_names`. */
static struct cell_masks classify_cells(const struct record *record)
{
    struct cell_masks masks = {};
    for (size_t i = 0; i < record->count && i < COLUMNS_MAX; i++) {
        struct str text = str_strip(cell_get_text(record->cells[i]));
        uint64_t bit = bitset_make_single_bit(i);
        size_t digit_count = 0;
        size_t letter_count = 0;
        for (size_t j = 0; j < text.len; j++) {
            digit_count += ascii_is_digit(text.ptr[j]);
            letter_count += ascii_is_letter(text.ptr[j]) || (text.ptr[j] & 0xC0) == 0xC0;
        }
        if (!text.len)
            continue;
        masks.filled |= bit;
        if ((digit_count && digit_count >= letter_count) || memchr(text.ptr, '@', text.len)) {
            masks.values |= bit;
        } else if (!label_is_placeholder(text)) {
            masks.labels |= bit;
            masks.digit_free |= digit_count || !letter_count ? 0 : bit;
        }
    }
    return masks;
}

static uint64_t find_column_names(const struct record *record, uint64_t labels,
                                  enum name_match min_match)
{
    uint64_t names = 0;
    BITS_EACH(i, labels)
        if (label_match_column_name(cell_get_text(record->cells[i])) >= min_match)
            names |= bitset_make_single_bit(i);
    return names;
}

/* Returns true if the `labels` of `record` are distinct, and none starts in lower case. The text in
 * the number columns of a data row usually fails this, as in "Acme,waived,waived". */
static bool has_distinct_capitalized_labels(const struct record *record, uint64_t labels)
{
    BITS_EACH(i, labels) {
        struct str text = str_strip(cell_get_text(record->cells[i]));
        if (text.ptr[0] != ascii_upper(text.ptr[0]))
            return false;
        BITS_EACH(j, labels & (bitset_make_single_bit(i) - 1))
            if (str_equal_caseless(text, str_strip(cell_get_text(record->cells[j]))))
                return false;
    }
    return true;
}

static bool is_label_row(struct cell_masks masks)
{
    return masks.labels == masks.filled && bitset_popcount(masks.filled) > 1;
}

/* Fills `finder->first_rows` from the data rows among the first FIRST_RECORDS records below the
 * header that precede `cleaner->record`. */
static void sample_first_rows(struct other_table_finder *finder, struct cleaner *cleaner)
{
    const struct source *source = cleaner->file->source;
    struct first_row_sample *sample = &finder->first_rows;
    if (sample->complete_source == source)
        return;
    *sample = (struct first_row_sample){.digit_free = UINT64_MAX, .values = UINT64_MAX};
    struct record record;
    struct error ignored;
    if (!record_reader_seek(finder->reader, source, source->first, 0, &ignored) ||
        !record_reader_skip_to_line(finder->reader, source->header_line + 1, &ignored))
        return;
    for (size_t i = 0; i < FIRST_RECORDS; i++) {
        if (record_reader_read_next(finder->reader, &record, &ignored) != READ_RECORD ||
            record.start.line >= cleaner->record.start.line)
            return;
        struct cell_masks masks = classify_cells(&record);
        if (bitset_popcount(masks.filled) < 2 ||
            classifier_classify_record(&cleaner->classifier, cleaner->file, &record).reason)
            continue;
        sample->row_count++;
        sample->digit_free &= masks.digit_free;
        sample->values &= masks.values;
        sample->partial_names |= find_column_names(&record, masks.labels, NAME_MATCH_PARTIAL);
        sample->exact_names |= find_column_names(&record, masks.labels, NAME_MATCH_EXACT);
    }
    sample->complete_source = source;
}

/* Returns the number of `labels` of `record` that are column names, in columns in which the main
 * table has no such value. */
static size_t count_new_exact_names(const struct other_table_finder *finder,
                                    const struct record *record, uint64_t labels)
{
    return bitset_popcount(
        find_column_names(record, labels & ~finder->first_rows.exact_names, NAME_MATCH_EXACT));
}

/* Reads up to SAMPLE_ROWS records from `reader`, and returns their combined masks: `filled` for a
 * column that any record fills, `values` for a column without non-value cells, and `column_names`
 * of the first nonblank record. */
static struct cell_masks classify_rows_below_header(struct record_reader *reader)
{
    struct cell_masks rows = {};
    uint64_t non_values = 0;
    struct record record;
    struct error ignored;
    for (size_t i = 0;
         i < SAMPLE_ROWS && record_reader_read_next(reader, &record, &ignored) == READ_RECORD;
         i++) {
        struct cell_masks masks = classify_cells(&record);
        if (!masks.filled && i)
            break;
        if (!rows.filled)
            rows.column_names = find_column_names(&record, masks.labels, NAME_MATCH_PARTIAL);
        rows.filled |= masks.filled;
        /* Ignore a partial row, such as a total row with a label in a value column. */
        non_values |= i && bitset_popcount(masks.filled) < bitset_popcount(rows.filled)
                          ? 0
                          : masks.filled & ~masks.values;
        rows.values |= masks.values;
    }
    rows.values &= ~non_values;
    return rows;
}

/* Returns true if `record`, a row of labels that `finder->reader` has just read, is the header of
 * the following rows. The criteria are less strict if `follows_break` is true. Invalidates
 * `record`. */
static bool is_table_header(struct other_table_finder *finder, struct cleaner *cleaner,
                            const struct record *record, bool follows_break)
{
    const struct plan_file *file = cleaner->file;
    enum reason reason = classifier_classify_record(&cleaner->classifier, file, record).reason;
    if (record->fault || (reason && reason != REASON_WRONG_WIDTH))
        return false;
    struct cell_masks header = classify_cells(record);
    size_t cell_count = bitset_popcount(header.filled);
    uint64_t names = find_column_names(record, header.labels, NAME_MATCH_PARTIAL);
    size_t name_count = bitset_popcount(names);
    size_t exact_count = count_new_exact_names(finder, record, header.labels);
    bool has_shared_name =
        header_matcher_has_shared_name(&file->header, record, &cleaner->classifier.header_scratch);
    bool is_capitalized = has_distinct_capitalized_labels(record, header.labels);
    finder->header.len = 0;
    skipped_tables_format_header(&finder->header, record);

    struct cell_masks rows = classify_rows_below_header(finder->reader);
    if (!rows.filled ||
        bitset_popcount(rows.filled & ~header.filled) > (cell_count >= WIDE_HEADER_CELLS))
        return false;
    /* The columns in which a label is above values. */
    uint64_t contrasts = header.digit_free & rows.values;
    size_t contrast_count = bitset_popcount(contrasts);
    /* Without a contrast, names must be unlike data such as "Ana Price,Mexico City". */
    bool is_unlike_data = contrast_count || exact_count > 1 ||
                          bitset_popcount(names & ~finder->first_rows.partial_names) > 2;
    bool has_names =
        has_shared_name || (name_count > 1 && name_count * 2 >= cell_count && is_unlike_data &&
                            bitset_popcount(rows.column_names) <= name_count / 2);
    size_t typed_contrast_count = 0;
    bool has_text_contrast = false;
    BITS_EACH(position, contrasts) {
        enum value_type type = plan_get_column_type(file, position);
        typed_contrast_count += type_is_number(type) || type_is_date(type);
        has_text_contrast |= type == TYPE_TEXT;
    }
    if (!follows_break)
        return (typed_contrast_count > 1 && is_capitalized) ||
               (has_names && exact_count > 1 && exact_count * 2 > cell_count &&
                finder->first_rows.row_count > 1) ||
               (contrast_count && (has_names || (contrast_count > 1 && name_count)));
    return has_names || has_text_contrast || contrast_count > (name_count ? 0 : 1);
}

/* Returns true if `record`, which `finder->reader` has just read, and the rows below it have other
 * kinds of cells than the main table in its text columns. Invalidates `record`. */
static bool starts_table_without_header(struct other_table_finder *finder,
                                        const struct plan_file *file, struct record *record)
{
    const struct first_row_sample *main_table = &finder->first_rows;
    uint64_t columns = 0;
    BITS_EACH(i, main_table->row_count >= SAMPLE_ROWS ? main_table->digit_free | main_table->values
                                                      : 0)
        if (plan_get_column_type(file, i) == TYPE_TEXT || plan_get_column_type(file, i) == TYPE_ID)
            columns |= bitset_make_single_bit(i);
    finder->header.len = 0;
    skipped_tables_format_header(&finder->header, record);
    uint64_t swapped = columns; /* labels have become values, or the reverse */
    uint64_t changed = columns; /* swapped or empty */
    size_t row_count = 0;
    struct error ignored;
    do {
        struct cell_masks masks = classify_cells(record);
        if (bitset_popcount(masks.filled) < 2)
            break;
        uint64_t row_swapped =
            (main_table->digit_free & masks.values) | (main_table->values & masks.digit_free);
        swapped &= row_swapped;
        changed &= row_swapped | ~masks.filled;
    } while (++row_count < SAMPLE_ROWS && changed &&
             record_reader_read_next(finder->reader, record, &ignored) == READ_RECORD);
    return row_count > 1 && changed &&
           (changed == columns || bitset_popcount(swapped) * 2 > bitset_popcount(columns));
}

/* Returns true if the record after `cleaner->record` has a number, and no digit in the required
 * date column. */
static bool precedes_undated_row(struct other_table_finder *finder, const struct cleaner *cleaner)
{
    size_t position = cleaner->file->required_date_position;
    struct record record;
    struct error ignored;
    if (position >= COLUMNS_MAX ||
        !record_reader_seek(finder->reader, cleaner->file->source, cleaner->record.start, 0,
                            &ignored) ||
        record_reader_read_next(finder->reader, &record, &ignored) != READ_RECORD ||
        record_reader_read_next(finder->reader, &record, &ignored) != READ_RECORD)
        return false;
    struct cell_masks masks = classify_cells(&record);
    uint64_t with_digits = masks.values | (masks.labels & ~masks.digit_free);
    return with_digits && !(with_digits & bitset_make_single_bit(position));
}

/* Returns true if the only cell of `cleaner->record` is a title of unbooked rows. A clean row may
 * be data such as "Planned maintenance". */
static bool is_unbooked_title(const struct cleaner *cleaner)
{
    const struct record *record = &cleaner->record;
    enum reason reason = cleaner->classification.reason;
    struct str title = {};
    for (size_t i = 0; i < record->count; i++) {
        if (title.len && record->cells[i].len)
            return false;
        title = title.len ? title : cell_get_text(record->cells[i]);
    }
    return reason != REASON_PREAMBLE && reason != REASON_CONTINUATION &&
           label_match_unbooked_title(title) >=
               (cleaner->row.problem_count ? NAME_MATCH_PARTIAL : NAME_MATCH_EXACT);
}

bool other_table_is_break(const struct cleaner *cleaner)
{
    enum reason reason = cleaner->classification.reason;
    return reason == REASON_BLANK_ROW || reason == REASON_FOOTER ||
           reason == REASON_SUSPECT_FOOTER || reason == REASON_SKIPPED ||
           (reason == REASON_WRONG_WIDTH && cleaner->record.count == 1);
}

/* Returns true if the current row of `cleaner` is data, and has only labels. */
static bool is_data_label_row(const struct cleaner *cleaner)
{
    const struct record *record = &cleaner->record;
    if (!cleaner->row.is_data || cleaner->row.record != record)
        return false;
    for (size_t i = 0; i < record->count; i++)
        if (record->cells[i].len && ascii_is_digit(record->cells[i].ptr[0]))
            return false;
    return is_label_row(classify_cells(record));
}

/* Reads ahead from `cleaner->record`, a break if `is_break` is true and otherwise a row of labels.
 */
static struct other_table read_table_start(struct other_table_finder *finder,
                                           struct cleaner *cleaner, bool is_break)
{
    struct record record;
    struct error ignored;
    if (!record_reader_seek(finder->reader, cleaner->file->source, cleaner->record.start, 0,
                            &ignored) ||
        (is_break && record_reader_read_next(finder->reader, &record, &ignored) != READ_RECORD))
        return (struct other_table){};
    for (size_t i = 0; i <= TITLE_ROWS_MAX &&
                       record_reader_read_next(finder->reader, &record, &ignored) == READ_RECORD;
         i++) {
        struct cell_masks masks = classify_cells(&record);
        uint32_t line = record.start.line;
        if (bitset_popcount(masks.filled) == 1)
            continue;
        if (is_label_row(masks))
            return (struct other_table){is_table_header(finder, cleaner, &record, is_break) ? line
                                                                                            : 0,
                                        TABLE_EVIDENCE_HEADER};
        return (struct other_table){
            starts_table_without_header(finder, cleaner->file, &record) ? line : 0,
            TABLE_EVIDENCE_CELLS};
    }
    return (struct other_table){};
}

struct other_table other_table_find_start(struct other_table_finder *finder,
                                          struct cleaner *cleaner)
{
    const struct record *record = &cleaner->record;
    bool is_rejected = cleaner->row.problem_count;
    bool is_title = is_unbooked_title(cleaner);
    bool is_break = other_table_is_break(cleaner);
    if ((!is_title && !is_break && !is_data_label_row(cleaner)) ||
        skipped_tables_contain_line(&cleaner->file->skipped_tables, record->start.line))
        return (struct other_table){};
    if (!finder->reader)
        finder->reader = record_reader_new();
    /* Rows without a date are quarantined, so the dated rows after them belong to the main table.
     */
    if (is_title && precedes_undated_row(finder, cleaner))
        return (struct other_table){};
    if (is_title ||
        (is_rejected && !is_break &&
         classifier_is_other_table_header(&cleaner->classifier, cleaner->file, record))) {
        finder->header.len = 0;
        skipped_tables_format_header(&finder->header, record);
        return (struct other_table){record->start.line,
                                    is_title ? TABLE_EVIDENCE_TITLE : TABLE_EVIDENCE_HEADER};
    }
    sample_first_rows(finder, cleaner);
    if (!is_rejected && count_new_exact_names(finder, record, classify_cells(record).labels) < 2)
        return (struct other_table){};
    return read_table_start(finder, cleaner, is_break);
}

uint32_t other_table_read_first_row(struct other_table_finder *finder, const struct source *source,
                                    uint32_t line)
{
    struct record record;
    struct error ignored;
    if (!finder->reader)
        finder->reader = record_reader_new();
    bool ok = record_reader_seek(finder->reader, source, source->first, 0, &ignored) &&
              record_reader_skip_to_line(finder->reader, line, &ignored);
    while (ok && record_reader_read_next(finder->reader, &record, &ignored) == READ_RECORD) {
        finder->header.len = 0;
        if (record.start.line > line && skipped_tables_format_header(&finder->header, &record) > 1)
            return record.start.line;
    }
    return 0;
}

void other_table_finder_free(struct other_table_finder *finder)
{
    record_reader_free(finder->reader);
    buf_free(&finder->header);
}
