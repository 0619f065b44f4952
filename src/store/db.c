#include "store/db.h"

#include <errno.h>
#include <stdarg.h>

static const char *get_corruption_advice(const struct db *db)
{
    return db->damage_advice ? db->damage_advice : "";
}

void db_check_result(struct db *db, int code)
{
    if (code == SQLITE_OK || db->failed)
        return;
    db->failed = true;
    const char *advice = "";
    if (code == SQLITE_FULL || sqlite3_system_errno(db->handle) == ENOSPC)
        advice = " Free some space, then try again.";
    else if (code == SQLITE_BUSY)
        advice = " Close the program that is using it, then try again.";
    else if (code == SQLITE_READONLY || code == SQLITE_CANTOPEN)
        advice = " Check that it is there, and its owner and permissions.";
    else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        advice = get_corruption_advice(db);
    error_set(&db->failure, STATUS_FAILED, "cannot use %s: %s.%s", db->path,
              sqlite3_errmsg(db->handle), advice);
}

bool db_check_invariant(struct db *db, bool condition)
{
    if (!condition && !db->failed) {
        db->failed = true;
        error_set(&db->failure, STATUS_FAILED, "%s is damaged: its records do not fit together.%s",
                  db->path, get_corruption_advice(db));
    }
    return condition;
}

bool db_report_error(struct db *db, struct error *error)
{
    if (!db->failed)
        return true;
    db->failed = false;
    *error = db->failure;
    return false;
}

static int bind_argument(sqlite3_stmt *statement, int index, char type, va_list *arguments)
{
    if (type == 'i')
        return sqlite3_bind_int64(statement, index, va_arg(*arguments, int64_t));
    if (type == 'd')
        return sqlite3_bind_double(statement, index, va_arg(*arguments, double));
    if (type == 't')
        return sqlite3_bind_text(statement, index, va_arg(*arguments, const char *), -1,
                                 SQLITE_STATIC);
    struct str bytes = va_arg(*arguments, struct str);
    if (type == 'b')
        return sqlite3_bind_blob64(statement, index, bytes.ptr, bytes.len, SQLITE_STATIC);
    return sqlite3_bind_text64(statement, index, bytes.len ? bytes.ptr : "", bytes.len,
                               SQLITE_STATIC, SQLITE_UTF8);
}

static void bind_arguments(struct db *db, sqlite3_stmt *statement, size_t first_index,
                           const char *types, va_list *arguments)
{
    for (int i = 0; !db->failed && types[i]; i++)
        db_check_result(db,
                        bind_argument(statement, (int)first_index + i + 1, types[i], arguments));
}

sqlite3_stmt *db_prepare_statement(struct db *db, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = nullptr;
    if (!db->failed)
        db_check_result(db, sqlite3_prepare_v2(db->handle, sql, -1, &statement, nullptr));
    va_list arguments;
    va_start(arguments, types);
    bind_arguments(db, statement, 0, types, &arguments);
    va_end(arguments);
    return statement;
}

static bool step_statement(struct db *db, sqlite3_stmt *statement)
{
    int code = db->failed ? SQLITE_DONE : sqlite3_step(statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        db_check_result(db, code);
    return code == SQLITE_ROW;
}

bool db_fetch_row(struct db *db, sqlite3_stmt *statement)
{
    if (step_statement(db, statement))
        return true;
    sqlite3_finalize(statement);
    return false;
}

int64_t db_run_statement(struct db *db, sqlite3_stmt *statement)
{
    int64_t result = 0;
    while (db_fetch_row(db, statement))
        result = sqlite3_column_int64(statement, 0);
    return result;
}

void db_execute_script(struct db *db, const char *sql)
{
    if (!db->failed)
        db_check_result(db, sqlite3_exec(db->handle, sql, nullptr, nullptr, nullptr));
}

bool db_rerun_statement(struct db *db, sqlite3_stmt *statement, const char *types, ...)
{
    sqlite3_reset(statement);
    va_list arguments;
    va_start(arguments, types);
    bind_arguments(db, statement, 0, types, &arguments);
    va_end(arguments);
    return step_statement(db, statement);
}

void db_bind_row(struct db *db, sqlite3_stmt *statement, size_t row, const char *types, ...)
{
    if (!row)
        sqlite3_reset(statement);
    va_list arguments;
    va_start(arguments, types);
    bind_arguments(db, statement, row * strlen(types), types, &arguments);
    va_end(arguments);
}

/* Returns `bytes`, a column of `statement`, after checking for memory exhaustion. SQLite returns a
 * null pointer both for SQL NULL and when it is out of memory. */
static const char *check_column_pointer(sqlite3_stmt *statement, const void *bytes)
{
    if (!bytes && sqlite3_errcode(sqlite3_db_handle(statement)) == SQLITE_NOMEM)
        mem_handle_exhaustion();
    return bytes;
}

const char *db_get_column_cstr(sqlite3_stmt *statement, int column)
{
    const char *text = check_column_pointer(statement, sqlite3_column_text(statement, column));
    return text ? text : "";
}

struct str db_get_column_bytes(sqlite3_stmt *statement, int column)
{
    const char *bytes = check_column_pointer(statement, sqlite3_column_blob(statement, column));
    return (struct str){bytes, (size_t)sqlite3_column_bytes(statement, column)};
}

const char *db_copy_column_text(sqlite3_stmt *statement, int column, struct arena *arena)
{
    if (sqlite3_column_type(statement, column) == SQLITE_NULL)
        return nullptr;
    return arena_strdup(arena, db_get_column_cstr(statement, column));
}
