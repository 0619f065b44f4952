/* mapping_usage.h - counts the rows and the stake that each entry of each mapping table matches in
 * one delivery, under the current rules and the current account's pending decisions. */
#ifndef ROWCALL_QUERY_RULES_MAPPING_USAGE_H
#define ROWCALL_QUERY_RULES_MAPPING_USAGE_H

#include "base/currency_sums.h"
#include "decide/preview.h"

struct entry_usage {
    uint64_t row_count; /* rows of every fate */
    currency_amount_list stake;
    bool has_unknown_amount;
    struct row_location last_location;
};

/* The usage of one table. Columns that share a table share its counts. */
struct table_usage {
    const char *name;   /* the value of the "map" key */
    const char *column; /* the first column that uses the table */
    const struct mapping *mapping;
    struct entry_usage *entries; /* indexed like `mapping->rows` */
    size_t unused_count;
};

/* A zeroed struct is empty. */
struct mapping_usage {
    struct preview *preview;
    LIST(struct table_usage) tables;
    size_t *table_indexes; /* by declared column: an index in `tables`, or NONE */
    struct arena arena;
};

/* Fills `usage` with one pass over the inputs of `run`. The caller frees `usage`, also after a
 * failure. */
bool mapping_usage_read(struct run *run, const struct progress *progress,
                        struct mapping_usage *usage, struct error *error);
void mapping_usage_free(struct mapping_usage *usage);

/* Returns the table of the column `name`, or null. */
const struct table_usage *mapping_usage_find_table(const struct mapping_usage *usage,
                                                   const char *name);
/* Appends the target of `entry` to `out`, with its factor if it has one. */
void mapping_usage_format_target(struct buf *out, const struct mapping_row *entry);

#endif
