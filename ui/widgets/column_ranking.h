/* column_ranking.h - orders the columns of a list of rows by how informative a sample of their
 * cells is. */
#ifndef ROWCALL_UI_WIDGETS_COLUMN_RANKING_H
#define ROWCALL_UI_WIDGETS_COLUMN_RANKING_H

#include "base/dict.h"
#include "value/spec.h"

/* Set the first four members and zero the others. */
struct column_sample {
    const char *name;
    enum value_type type;
    bool is_stake;
    bool is_essential; /* if true and the cells vary, ranks directly after the stake */

    size_t cell_count;
    size_t filled_count;
    size_t failed_count;
    size_t letter_count;
    size_t digit_count;
    uint64_t first_hash;
    bool is_varying;
};

void column_sample_add_cell(struct column_sample *sample, struct str text, bool is_failed);

/* Returns the indexes of the `count` `samples` in display order: the column with the most failures,
 * the stake, the essential columns, the first date, the counterparty name, the other columns, the
 * constant columns and the empty columns. The caller frees the array. */
uint32_t *column_ranking_sort(const struct column_sample *samples, size_t count);

#endif
