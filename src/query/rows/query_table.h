/* query_table.h - the rows of one fate, of one run or of every delivery, as a table to query.
 *
 * Rows are numbered from 0 in input order. One thread at a time may scan a table (query_scan.h),
 * while other threads read the rows that a scan has reached (query_reader.h). */
#ifndef ROWCALL_QUERY_ROWS_QUERY_TABLE_H
#define ROWCALL_QUERY_ROWS_QUERY_TABLE_H

#include "state/run.h"

struct query_scope {
    int64_t run_number; /* as for run_open */
    /* If true, the current run of each delivery is used instead of `run_number`. */
    bool all_deliveries;
    enum fate fate;
    int64_t group_id; /* if not 0, only the rows of this index group of `run_number` */
};

/* The indexes of the metadata columns. The columns of clean.csv follow them. */
enum {
    QUERY_DELIVERY,
    QUERY_FILE,
    QUERY_LINE,
    QUERY_REASONS,
    QUERY_RECORD, /* the source text of a record that was not split into cells */
    QUERY_FIRST_DATA_COLUMN,
};

struct query_column {
    const char *name;
    enum value_type type;
    bool is_stake;
    bool is_listed; /* false for a metadata column that does not apply to the scope */
};

struct query_table {
    struct query_scope scope;
    LIST(struct query_column) columns;
    uint64_t max_row_count; /* an upper bound; exact for clean rows */
    size_t run_count;
    size_t file_count;
    /* With `scope.all_deliveries`, the deliveries that are omitted from the table. */
    size_t held_count;
    size_t pruned_count;
    struct query_storage *storage;
};

/* Opens the rows of `scope` in the workspace at `workspace_path`. No row is read yet. */
struct query_table *query_table_open(const char *workspace_path, struct query_scope scope,
                                     struct error *error);
/* Adds a reference to `table`, and returns `table`. Thread-safe. */
struct query_table *query_table_retain(struct query_table *table);
/* Removes a reference, and frees `table` after the last. Accepts null. Thread-safe. */
void query_table_release(struct query_table *table);

/* Returns the index of the column `name`, which is matched like a header. Returns NONE and sets
 * `error` to STATUS_USAGE if there is no such column. */
size_t query_table_find_column(const struct query_table *table, const char *name,
                               struct error *error);
/* Returns the number of leading rows that scans have reached. Thread-safe. */
size_t query_table_count_known_rows(const struct query_table *table);
/* Returns the run at `index`, which is below `table->run_count`. */
const struct journal_run *query_table_get_run(const struct query_table *table, size_t index);
/* Returns true if the delivery of `run` has a newer run that is held. */
bool query_table_has_held_rerun(const struct query_table *table, const struct journal_run *run);
/* Appends "2 held deliveries and 1 pruned delivery" to `out`, or nothing if `table` omits none. */
void query_table_describe_omissions(struct buf *out, const struct query_table *table);

#endif
