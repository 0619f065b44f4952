#include "engine/checks/preamble.h"

#include "base/unicode.h"

enum {
    TABLE_COLUMNS_MIN = 3, /* two cells are a key/value pair, unless the first has a digit */
    TABLE_ROWS_MIN = 2,
    WEAK_TABLE_ROWS_MIN = 3, /* for rows without a header, or with numbers and no date */
    KEY_VALUE_ROWS_MAX = 30, /* a longer run of two-cell records is a table */
    DATE_PARTS = 3,
    DATE_DIGITS_MIN = 4
};

/* Case-folded substrings that identify a summary label. */
static const char *const summary_labels[] = {"total",   "balance",   "summary", "opening",
                                             "closing", "saldo",     "solde",   "summe",
                                             "gesamt",  "kontostand"};

/* Whole column names that a table of bookings has, and an account summary lacks. */
static const char *const booking_names[] = {"amount",  "payee",   "description", "supplier",
                                            "debit",   "credit",  "betrag",      "montant",
                                            "importe", "importo", "bedrag"};

struct record_features {
    size_t filled_count;
    bool starts_with_digit; /* the first nonempty cell contains a digit */
    bool has_number;
    bool has_date;
    bool has_key; /* a cell ends in a colon */
    bool has_summary_label;
    bool has_booking_name;
};

/* Consecutive records that may be one table. */
struct record_run {
    uint32_t first_line;
    struct record_features first;
    uint32_t count;
    uint32_t row_count; /* records that are neither the header nor a summary line */
    uint32_t dated_count;
    uint32_t numeric_count;
};

/* Returns true if `text` starts with a date such as 2025-03-14, 14.3.25, 14 Mar 2025 or Mar 14,
 * 2025. */
static bool is_date_like(struct str text)
{
    size_t parts = 0;
    size_t digits = 0;
    size_t word_count = 0;
    for (size_t i = 0; i < text.len && parts < DATE_PARTS; parts++) {
        word_count += ascii_is_letter(text.ptr[i]);
        for (; i < text.len && ascii_is_alphanumeric(text.ptr[i]); i++)
            digits += ascii_is_digit(text.ptr[i]);
        if (parts < DATE_PARTS - 1 && i < text.len && text.ptr[i] == ',' && !word_count)
            return false;
        while (i < text.len && strchr("-/., ", text.ptr[i]))
            i++;
    }
    return ascii_is_alphanumeric(text.ptr[0]) && parts == DATE_PARTS && digits >= DATE_DIGITS_MIN &&
           word_count <= 1 && !(text.len > 3 && text.ptr[text.len - 3] == ',');
}

static void add_cell_features(struct record_features *features, struct str text,
                              struct buf *scratch)
{
    size_t digits = 0;
    size_t letters = 0;
    for (size_t i = 0; i < text.len; i++) {
        digits += ascii_is_digit(text.ptr[i]);
        letters += ascii_is_letter(text.ptr[i]) || (text.ptr[i] & 0xC0) == 0xC0;
    }
    bool is_date = is_date_like(text);
    features->starts_with_digit |= !features->filled_count++ && digits;
    features->has_date |= is_date;
    features->has_number |= !is_date && digits > letters;
    features->has_key |= str_ends_with(text, STR(":"));
    for (size_t i = 0; i < COUNT_OF(booking_names); i++)
        features->has_booking_name |= str_equal_caseless(text, str_from_cstr(booking_names[i]));
    for (size_t i = 0; i < COUNT_OF(summary_labels) && !features->has_summary_label; i++)
        features->has_summary_label =
            unicode_contains_folded_text(text, str_from_cstr(summary_labels[i]), scratch);
}

static struct record_features extract_features(const struct record *record, struct buf *scratch)
{
    struct record_features features = {};
    for (size_t i = 0; i < record->count; i++) {
        struct str text = str_strip(cell_get_text(record->cells[i]));
        if (text.len)
            add_cell_features(&features, text, scratch);
    }
    return features;
}

static bool is_header_like(const struct record_features *features)
{
    return !features->has_number && !features->has_date;
}

static void extend_record_run(struct record_run *run, struct record_features features,
                              uint32_t line)
{
    if (!run->count++) {
        run->first_line = line;
        run->first = features;
        if (is_header_like(&features))
            return;
    }
    if (features.has_summary_label ||
        (features.filled_count < TABLE_COLUMNS_MIN && !features.starts_with_digit))
        return;
    run->row_count++;
    run->dated_count += features.has_date;
    run->numeric_count += features.has_number;
}

static bool is_table(const struct record_run *run)
{
    if (run->count > KEY_VALUE_ROWS_MAX)
        return true;
    if (run->row_count * 2 < run->count)
        return false;
    if (!is_header_like(&run->first))
        return run->dated_count >= WEAK_TABLE_ROWS_MIN && run->numeric_count >= WEAK_TABLE_ROWS_MIN;
    if (run->first.has_booking_name && run->dated_count && run->numeric_count)
        return true;
    if (run->dated_count >= TABLE_ROWS_MIN || !run->numeric_count)
        return run->row_count >= TABLE_ROWS_MIN;
    return run->row_count >= WEAK_TABLE_ROWS_MIN && !run->first.has_summary_label;
}

bool preamble_find_table(const struct source *source, struct record_reader *reader,
                         struct preamble_table *table, struct error *error)
{
    struct record_run run = {};
    struct buf scratch = {};
    struct record record;
    bool ok = record_reader_seek(reader, source, source->first, 0, error);
    while (ok && record_reader_get_position(reader).line < source->preamble_end &&
           (ok = record_reader_read_next(reader, &record, error) == READ_RECORD)) {
        struct record_features features = extract_features(&record, &scratch);
        bool is_cell_row = features.filled_count > 1 && !features.has_key;
        /* A wider record without numbers or dates starts a new table, even directly after key/value
         * pairs. */
        bool starts_table =
            is_header_like(&features) && features.filled_count > run.first.filled_count;
        if (!is_cell_row || starts_table) {
            if (is_table(&run))
                break;
            /* An empty line may follow a header. */
            if (features.filled_count || run.count > 1)
                run = (struct record_run){};
        }
        if (is_cell_row)
            extend_record_run(&run, features, record.start.line);
    }
    buf_free(&scratch);
    *table = is_table(&run)
                 ? (struct preamble_table){run.first_line, run.count - is_header_like(&run.first)}
                 : (struct preamble_table){};
    return ok;
}
