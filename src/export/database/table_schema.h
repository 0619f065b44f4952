/* table_schema.h - creates a loaded table, and compares its columns with those of a run. */
#ifndef ROWCALL_EXPORT_DATABASE_TABLE_SCHEMA_H
#define ROWCALL_EXPORT_DATABASE_TABLE_SCHEMA_H

#include "export/database/target.h"
#include "report/report.h"

#define DELIVERY_COLUMN "_delivery"

/* The columns that one run needs. */
struct schema_request {
    const char *table;
    int64_t run;
    struct text_list names;              /* from table_schema_list_names */
    const struct report_output *columns; /* the columns of `names` after the first */
    /* The columns that all loaded deliveries have. Each must be in `names`, unless
     * `accepts_changes` is true. */
    struct text_list common_names;
    bool accepts_changes; /* alter the table on a changed column set instead of failing */
};

/* Returns DELIVERY_COLUMN and the names of the `count` `columns`, truncated to the identifier limit
 * of `target` and allocated in `target->arena`. */
struct text_list table_schema_list_names(struct target *target, const struct report_output *columns,
                                         size_t count);

/* Sets `*columns` to alternating names and types of the columns of `table`. The list is empty if
 * `table` does not exist. */
bool table_schema_read_columns(struct target *target, const char *table, struct text_list *columns,
                               struct error *error);

/* Creates `request->table`, or checks that it can store the columns of `request` exactly. Fails
 * with STATUS_REFUSED for a changed column set. Requires an open transaction. */
bool table_schema_prepare(struct target *target, const struct schema_request *request,
                          struct error *error);

#endif
