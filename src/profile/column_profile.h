/* column_profile.h - statistics about a column's cells. The merged profile does not depend on
 * how the cells were divided among threads. */
#ifndef ROWCALL_PROFILE_COLUMN_PROFILE_H
#define ROWCALL_PROFILE_COLUMN_PROFILE_H

#include "base/dict.h"
#include "engine/job.h"
#include "input/record.h"

enum {
    PROFILE_EXAMPLE_MAX = 48, /* maximum length of an example, in bytes */
    PROFILE_VALUES_MAX = 400,
    PROFILE_KEYS_MAX = 8192,
    PROFILE_DIGIT_FORMATS = 8,
    PROFILE_TEXT_FORMATS = 20,
    PROFILE_TIMES = 3,
    PROFILE_DECIMALS_MAX = 8 /* more decimals are treated as floating-point noise */
};

/* A property that a cell may have. */
enum cell_feature {
    FEATURE_VALUE,   /* the cell is neither empty nor a missing token */
    FEATURE_DASH,    /* a dash that is not among the default missing tokens */
    FEATURE_WRAPPED, /* ="0042" */
    FEATURE_EMAIL,
    FEATURE_PHONE,

    FEATURE_NUMBER,
    FEATURE_DIGITS,       /* a number with only digits */
    FEATURE_TYPED_NUMBER, /* the format stores the cell as a number, not as a string */
    FEATURE_LEADING_ZERO,
    FEATURE_FRACTION,
    FEATURE_POINT, /* valid only with a decimal point */
    FEATURE_COMMA,
    FEATURE_AMBIGUOUS_POINT, /* 1.234 */
    FEATURE_AMBIGUOUS_COMMA,
    FEATURE_FLOAT_NOISE,
    FEATURE_EXPONENT,
    FEATURE_ZERO,
    FEATURE_NONZERO, /* a number other than 0 */
    FEATURE_NEGATIVE,
    FEATURE_DAY_MONTH,    /* 30.12, which could be a date without its year */
    FEATURE_PADDED_DAY,   /* FEATURE_DAY_MONTH with a leading zero */
    FEATURE_DEBIT_CREDIT, /* CR or DR */
    /* A one-letter debit or credit indicator, which could also be a unit. */
    FEATURE_DEBIT_CREDIT_LETTER,
    FEATURE_CURRENCY, /* has a known currency symbol or code */
    FEATURE_AFFIXED,  /* a number with a short unknown prefix or suffix */

    FEATURE_DATE,
    FEATURE_COMPACT_DATE, /* 20250306, which is not counted as a date */
    FEATURE_TIME,
    FEATURE_TIME_AFTER_COMMA,
    FEATURE_UNCLEAR_ZONE,
    FEATURE_OTHER_DAY, /* the date differs in UTC */
    FEATURE_OTHER_ERA, /* the year is probably of another calendar */
    FEATURE_DOTTED,
    FEATURE_DAY_FIRST, /* an unambiguous day-first date with a four-digit year */
    FEATURE_MONTH_FIRST,
    FEATURE_EITHER_FIRST,
    FEATURE_SHORT, /* a date with a two-digit year */
    FEATURE_SHORT_DOTTED,
    FEATURE_NOT_DMY, /* a short date that is invalid in day-month-year order */
    FEATURE_NOT_MDY,
    FEATURE_NOT_YMD,
    FEATURE_TEXT_FORMAT, /* base of a range indexed like profile_text_date_formats */
    FEATURE_DIGIT_FORMAT =
        /* base of a range indexed like profile_digit_date_formats */
        FEATURE_TEXT_FORMAT + PROFILE_TEXT_FORMATS,
    FEATURE_COUNT = FEATURE_DIGIT_FORMAT + PROFILE_DIGIT_FORMATS,
};

/* A quantity whose minimum and maximum are recorded. */
enum profile_extent {
    EXTENT_WIDTH,          /* length of a digit string */
    EXTENT_DECIMALS,       /* Decimals up to the last nonzero one, in unambiguous numbers. */
    EXTENT_POINT_DECIMALS, /* decimals of a number such as 1.234, read as a fraction */
    EXTENT_COMMA_DECIMALS,
    EXTENT_FIRST_FIELD, /* value of the first field of a date with a two-digit year */
    EXTENT_LAST_FIELD,
    EXTENT_SHORT_YEAR, /* a two-digit year, expanded with PIVOT_YEAR_DEFAULT */
    EXTENT_COUNT,
};

/* The kinds of value to test for. Unneeded probes are skipped to save time. */
enum profile_probe {
    PROBE_NUMBER = 1,
    PROBE_DATE = 2,
    PROBE_FORMATS = 4, /* formats tried only under a date header, such as 060325 */
    PROBE_CONTACT = 8,
    PROBE_KEY = 16,
    PROBE_LABEL = 32,
    PROBE_CODE = 64, /* even digits are text */
};

/* A cell's class as one character, so that the classes of a row form a string. */
enum cell_class {
    CELL_CLASS_EMPTY = '.',
    CELL_CLASS_MISSING = '-',
    CELL_CLASS_TEXT = 'w',
    CELL_CLASS_BALANCE_LABEL = 'b',
    CELL_CLASS_ZERO = '0',
    CELL_CLASS_DIGITS = '9',
    CELL_CLASS_NUMBER = 'n',
    CELL_CLASS_DATE = 'd',
};

static inline bool cell_class_is_number(char cell_class)
{
    return cell_class == CELL_CLASS_ZERO || cell_class == CELL_CLASS_DIGITS ||
           cell_class == CELL_CLASS_NUMBER;
}

static inline bool cell_class_is_typed(char cell_class)
{
    return cell_class_is_number(cell_class) || cell_class == CELL_CLASS_DATE;
}

struct integer_range {
    int min, max;
    bool seen;
};

struct feature_count {
    uint64_t count;
    struct row_location first;
    char example[PROFILE_EXAMPLE_MAX + 1]; /* text of the first occurrence */
};

/* Distinct values and their counts. Beyond PROFILE_VALUES_MAX values, only `overflowed` is kept. */
struct frequency_table {
    struct dict texts;
    LIST(uint64_t) counts;
    bool overflowed;
};

struct sampled_key {
    uint64_t key, row; /* hashes of the cell and of its raw record */
};

/* A sample of the value hashes below a threshold, which is halved whenever the sample is full. All
 * occurrences of a value are sampled together, so the sample estimates the column's ratio of
 * distinct values. */
struct key_sample {
    LIST(struct sampled_key) keys;
    unsigned sampling_shift; /* the threshold is UINT64_MAX >> sampling_shift */
};

/* The statistics of one column. Zero-initialize the struct and set `probes`. */
struct column_profile {
    unsigned probes;
    struct feature_count features[FEATURE_COUNT];
    struct integer_range extents[EXTENT_COUNT];
    struct frequency_table text_values;      /* cells that are not numbers or dates */
    struct frequency_table currency_symbols; /* currency signs and codes */
    struct frequency_table affixes;
    struct frequency_table balance_labels;
    struct key_sample sample;
};

/* Date formats that are not built in: unambiguous text formats, and digit-only formats. */
extern const char *const profile_text_date_formats[PROFILE_TEXT_FORMATS];
extern const char *const profile_digit_date_formats[PROFILE_DIGIT_FORMATS];

/* Time formats that may follow a date format. */
extern const char *const profile_time_formats[PROFILE_TIMES];

/* Per-thread scratch state for classifying cells. */
struct cell_classifier;

struct cell_classifier *cell_classifier_new(void);
void cell_classifier_free(struct cell_classifier *classifier);

/* Adds `cell`, which belongs to the record `raw` at `location`, to `profile`. Returns the class of
 * `cell`. Cells must be added in input order. */
enum cell_class cell_classifier_add_cell(struct cell_classifier *classifier,
                                         struct column_profile *profile, struct cell cell,
                                         struct str raw, struct row_location location);

/* Accumulator functions that cell_classifier.c calls. */
void feature_count_set_example(struct feature_count *occurrence, struct str text,
                               struct row_location location);
void column_profile_extend_range(struct column_profile *profile, enum profile_extent extent,
                                 int number);
void frequency_table_add(struct frequency_table *frequencies, struct str text, uint64_t count);
void key_sample_add(struct key_sample *sample, struct str key, struct str raw);

void column_profile_merge(struct column_profile *into, const struct column_profile *from);
void column_profile_free(struct column_profile *profile);

void frequency_table_free(struct frequency_table *frequencies);
/* Returns the most frequent value of `frequencies` and stores its count in `*count`. On a tie,
 * returns the bytewise smallest value. Returns an empty string for an empty table. */
struct str frequency_table_get_mode(const struct frequency_table *frequencies, uint64_t *count);

struct duplicate_summary {
    size_t sampled;
    size_t distinct;
    bool identical; /* true if all sampled rows that share a value are identical */
};

struct duplicate_summary key_sample_count_duplicates(struct key_sample *sample);

#endif
