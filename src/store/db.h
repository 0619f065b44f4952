/* db.h - SQL statements on one SQLite database.
 *
 * After the first failure, later calls do nothing until db_report_error reports that failure. */
#ifndef ROWCALL_STORE_DB_H
#define ROWCALL_STORE_DB_H

#include <sqlite3.h>

#include "base/arena.h"
#include "base/error.h"

/* The caller sets `handle`, `path` and `damage_advice`, and zeroes the other fields. */
struct db {
    sqlite3 *handle;
    char *path;
    /* appended to the error message for a corrupt file; may be null */
    const char *damage_advice;
    bool failed;
    struct error failure;
};

/* Prepares `sql` and binds the arguments. `types` has one letter per argument: i for int64_t, d
 * for double, t for a C string (null binds NULL), s for a str as text, b for a str as a blob.
 * The arguments must outlive the statement. */
sqlite3_stmt *db_prepare_statement(struct db *db, const char *sql, const char *types, ...);
/* Steps `statement` to the next row. Finalizes `statement` and returns false at the end or on
 * failure. */
bool db_fetch_row(struct db *db, sqlite3_stmt *statement);
/* Runs `statement` to completion. Returns the first column of its last row, or 0. */
int64_t db_run_statement(struct db *db, sqlite3_stmt *statement);
#define db_execute(db, ...) db_run_statement(db, db_prepare_statement(db, __VA_ARGS__))
/* Executes the statements in `sql`, which have no parameters. */
void db_execute_script(struct db *db, const char *sql);

/* Resets a prepared `statement`, binds the arguments that `types` describes and steps once. Returns
 * true if there is a row. The caller finalizes the statement. */
bool db_rerun_statement(struct db *db, sqlite3_stmt *statement, const char *types, ...);

/* Binds the arguments of the zero-based `row` of `statement`, a multi-row INSERT that is not
 * running. Run `statement` with db_rerun_statement and no arguments. */
void db_bind_row(struct db *db, sqlite3_stmt *statement, size_t row, const char *types, ...);

/* Return `column` of the current row of `statement`. The result is valid until the next step. */
const char *db_get_column_cstr(sqlite3_stmt *statement, int column);
struct str db_get_column_bytes(sqlite3_stmt *statement, int column);
/* Copies `column` of the current row of `statement` into `arena`. Returns null for SQL NULL. */
const char *db_copy_column_text(sqlite3_stmt *statement, int column, struct arena *arena);

/* Stores SQLite's last error message in `db->failure`, unless `code` is SQLITE_OK. */
void db_check_result(struct db *db, int code);
/* Stores a corruption error in `db->failure` if `condition` is false. Returns `condition`. */
bool db_check_invariant(struct db *db, bool condition);
/* If `db` has a recorded failure, moves the failure to `error` and returns false. */
bool db_report_error(struct db *db, struct error *error);

#endif
