/* target.h - a connection to the SQLite or PostgreSQL database that rowcall load writes to.
 *
 * Values are always bound or sent through COPY, and names are quoted by target_quote_identifier. */
#ifndef ROWCALL_EXPORT_DATABASE_TARGET_H
#define ROWCALL_EXPORT_DATABASE_TARGET_H

#include "base/arena.h"
#include "base/progress.h"
#include "base/text_list.h"

/* The SQL column types that rowcall creates. SQL_INTEGER can be widened to SQL_NUMERIC, and every
 * type to SQL_TEXT. */
enum sql_type {
    SQL_TEXT,
    SQL_NUMERIC,
    SQL_INTEGER,
    SQL_DATE,
    SQL_TIMESTAMP,
    SQL_TYPE_COUNT,
};

struct target;

/* The operations and SQL dialect of one database system. */
struct target_driver {
    /* Connects to `location`, a file path or URI, and sets `target->connection`. */
    bool (*connect)(struct target *target, const char *location, struct error *error);
    /* Frees `target->connection`, and rolls back any open transaction. */
    void (*disconnect)(struct target *target);
    /* Runs one statement with the `parameters` $1, $2 and so on. If `cells` is not null, sets it
     * to the result in row-major order, allocated in `target->arena`, with "" for NULL. */
    bool (*execute)(struct target *target, const char *sql, struct text_list parameters,
                    struct text_list *cells, struct error *error);
    /* Starts a transaction, after all other transactions with the same `lock_name` have ended. */
    bool (*begin_transaction)(struct target *target, const char *lock_name, struct error *error);

    /* Starts inserting rows into the `columns` of `table`, of which the first is the delivery. */
    bool (*begin_copy)(struct target *target, const char *table, struct text_list columns,
                       int64_t delivery, struct error *error);
    /* Inserts `row`, a CSV line with a cell for each column after the first. An empty cell is
     * stored as NULL. */
    bool (*copy_row)(struct target *target, struct str row, struct error *error);
    bool (*end_copy)(struct target *target, struct error *error);

    /* Converts `column` of `table` to `type`, preserving its values. */
    bool (*change_column_type)(struct target *target, const char *table, const char *column,
                               enum sql_type type, struct error *error);

    const char *type_names[SQL_TYPE_COUNT];
    /* Selects the name and the lower-case type of each column of the table $1. */
    const char *list_columns_sql;
    bool indexes_delivery;       /* create an index on the delivery column */
    const char *table_name_type; /* the type of a column that compares like table names */
    size_t identifier_bytes_max;
};

extern const struct target_driver postgres_driver;
extern const struct target_driver sqlite_driver;

struct target {
    const struct target_driver *driver;
    void *connection;
    const char *label; /* identifies the target in messages; has no password */
    struct progress progress;
    struct arena arena;
};

/* Returns true if `location` is a PostgreSQL URI rather than the path of a SQLite file. */
bool target_is_uri(const char *location);
/* Returns `location` without credentials other than the user name, allocated in `arena`. Returns
 * null and sets `error` if `location` is an unsupported connection string, or a URI with an
 * ambiguous @. */
const char *target_remove_password(const char *location, struct arena *arena, struct error *error);

/* Connects `target` to `location`. The caller sets `label` and `progress`, zeroes the other
 * members, and calls target_close even on failure. */
bool target_connect(struct target *target, const char *location, struct error *error);
void target_close(struct target *target);

/* Returns `name` as a quoted SQL identifier, allocated in `target->arena`. */
const char *target_quote_identifier(struct target *target, const char *name);
/* Returns the quoted `names`, separated by commas and allocated in `target->arena`. */
const char *target_quote_identifiers(struct target *target, struct text_list names);
/* Runs the statement that `format` builds. Every argument must be a quoted identifier or a
 * constant of the program. */
[[gnu::format(printf, 3, 4)]]
bool target_run_statement(struct target *target, struct error *error, const char *format, ...);

#endif
