/* chain_sample.h - the parsed rows on which chain_search.c evaluates its hypotheses. */
#ifndef ROWCALL_INFER_AMOUNTS_CHAIN_SAMPLE_H
#define ROWCALL_INFER_AMOUNTS_CHAIN_SAMPLE_H

#include "infer/infer_context.h"

enum {
    CHAIN_COLUMNS_MAX = 12, /* number columns, and text columns */
    CHAIN_VALUE_NONE = 63   /* the value index of an empty cell, and the limit of distinct values */
};

struct chain_row {
    /* Indexed like chain_sample.numbers, in units of 10^-DECIMAL_SCALE_MAX; 0 if absent. */
    int128 amounts[CHAIN_COLUMNS_MAX];
    bool has_amounts[CHAIN_COLUMNS_MAX];
    /* Indexed like chain_sample.texts: an index into the column's `text_values`. */
    uint8_t values[CHAIN_COLUMNS_MAX];
};

struct chain_sample {
    struct infer_context *inference;
    /* The columns that may be money, and the text columns with few distinct values. */
    struct chain_column {
        struct inferred_column *column;
        struct amount_reader reader; /* for a number column */
        /* Sampled rows by value index, or by whether the number is nonzero. */
        size_t row_counts[CHAIN_VALUE_NONE + 1];
    } numbers[CHAIN_COLUMNS_MAX], texts[CHAIN_COLUMNS_MAX];
    size_t number_count, text_count;
    LIST(struct chain_row) rows; /* in input order */

    /* The remaining members are private. */
    struct chain_row skipped_row; /* the previous row, if `has_skipped_row` */
    bool has_skipped_row, follows_rare_row;
    struct buf trimmed;
};

/* Initializes `sample` with the first rows of `inference->head`. `sample` must not be moved. */
void chain_sample_read_head(struct chain_sample *sample, struct infer_context *inference);
/* Replaces `sample->rows` with the leading rows of the inputs, plus each later row with a rare
 * value and the rows before and after that row. A value is a text, or whether a number is
 * nonzero. */
void chain_sample_read_inputs(struct chain_sample *sample);
void chain_sample_free(struct chain_sample *sample);

#endif
