/* loaded_table.h - a table in a target that stores one version of each delivery of one feed.
 *
 * The target's table _rowcall_loads records the loaded version of each delivery. A delivery's rows
 * and its record are replaced in one transaction, so a repeated load is idempotent. */
#ifndef ROWCALL_EXPORT_DATABASE_LOADED_TABLE_H
#define ROWCALL_EXPORT_DATABASE_LOADED_TABLE_H

#include "export/database/target.h"
#include "report/report.h"

struct load_record {
    int64_t delivery;
    int64_t run;
    const char *checksum; /* identifies the rows */
    uint64_t row_count;
    bool is_intact; /* the table has `row_count` rows of the delivery */
};

/* The caller sets the members up to `accepts_column_changes`, and zeroes the others. All memory
 * belongs to `target->arena`. */
struct loaded_table {
    struct target *target;
    const char *name;
    const char *feed_id; /* identifies the workspace and the kind of loaded rows */
    bool accepts_column_changes;

    bool existed;                           /* when the table was opened */
    ARENA_LIST(struct load_record) records; /* when the table was opened; sorted by delivery */
};

/* The rows to load into a table for one delivery. */
struct delivery_rows {
    struct load_record record; /* `is_intact` is unused */
    /* The columns of the rows. There are none if the delivery is not published. */
    const struct report_output *columns;
    size_t column_count;
    /* Passes each row to `target->driver->copy_row`. Called only if there are rows. */
    bool (*copy_rows)(void *context, struct target *target, struct error *error);
    void *context;
};

/* Reads the records of `table`, and counts its rows. Fails with STATUS_REFUSED if the table has
 * rows of another feed, or rows that rowcall did not load. */
bool loaded_table_open(struct loaded_table *table, struct error *error);
/* Returns the entry of `table->records` for `delivery`, or null. */
const struct load_record *loaded_table_find_record(const struct loaded_table *table,
                                                   int64_t delivery);

/* Replaces the delivery's rows in `table` with `rows` in one transaction, and sets `*is_replaced`.
 * No row is replaced if the table has the same rows, or if another loader has loaded this run or a
 * later one since `table` was opened. After a failure the caller must close the target. */
bool loaded_table_replace_delivery(struct loaded_table *table, const struct delivery_rows *rows,
                                   bool *is_replaced, struct error *error);

#endif
