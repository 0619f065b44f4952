/* linkage.h - finds the records of a table that describe the same entity.
 *
 * The steps are: normalize each column (field.h), choose the columns (record_set.h), generate
 * candidate pairs (blocking.h), estimate Fellegi-Sunter weights (model.h), and cluster the pairs
 * (clustering.h). The result depends only on the records and their order. */
#ifndef ROWCALL_SIMILARITY_LINKAGE_LINKAGE_H
#define ROWCALL_SIMILARITY_LINKAGE_LINKAGE_H

#include "base/dict.h"
#include "base/progress.h"
#include "base/text_list.h"
#include "value/spec.h"

enum {
    LINKAGE_COLUMNS_MAX = 20, /* columns that one search compares, in any role */
    LINKAGE_WINDOW_DAYS_MAX = 36600,
};

enum linkage_role {
    LINKAGE_OPTIONAL, /* compared if the column can distinguish records */
    LINKAGE_COMPARED,
    LINKAGE_EXACT,  /* the cells of a group are equal */
    LINKAGE_WINDOW, /* ISO dates, at most `window_days` apart; at most one column */
};

struct linkage_column {
    const char *name; /* borrowed */
    enum linkage_role role;
    enum value_type type;
    bool is_stake;
    struct dict texts;    /* the distinct cells */
    LIST(uint32_t) cells; /* by record: an index into `texts` */
};

/* A record whose `label` is passed to linkage_table.are_separated before two groups are merged. */
struct linkage_constraint {
    uint32_t record;
    uint64_t label;
};

/* A zeroed table is empty. All columns must have the same number of cells. */
struct linkage_table {
    LIST(struct linkage_column) columns;
    LIST(struct linkage_constraint) constraints;
    /* Returns true if two records with the labels `a` and `b` must not be in one group. */
    bool (*are_separated)(const void *context, uint64_t a, uint64_t b);
    const void *context;
    uint32_t window_days;
};

struct linkage_group {
    const uint32_t *records; /* ascending */
    size_t record_count;
    double probability;
    /* Confident groups are disjoint. Other groups are disjoint too, and contain no record of a
     * confident group except its first. */
    bool is_confident;
    const char *evidence;
};

/* A zeroed struct is empty. */
struct linkage_result {
    LIST(struct linkage_group) groups;
    struct text_list compared_columns; /* excludes exact and window columns */
    struct arena arena;
};

static inline void linkage_column_add_cell(struct linkage_column *column, struct str text)
{
    *LIST_ADD(column->cells) = (uint32_t)dict_add_key(&column->texts, text);
}

/* The matching pairs of some tables, for later tables that differ only in their constraints. A
 * zeroed cache is empty. */
struct linkage_cache {
    LIST(struct linkage_search *) searches;
    bool is_read_only;
};

/* Fills `result` from `table`, and frees the `texts` of its columns to limit peak memory. `cache`
 * may be null; unless it is read-only, it may take the columns of `table`. Fails only if `progress`
 * cancels. The caller frees `result`, also after a failure. */
bool linkage_find_groups(struct linkage_table *table, struct linkage_cache *cache,
                         const struct progress *progress, struct linkage_result *result,
                         struct error *error);

void linkage_cache_free(struct linkage_cache *cache);
void linkage_table_free(struct linkage_table *table);
void linkage_result_free(struct linkage_result *result);

#endif
