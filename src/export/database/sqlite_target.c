/* sqlite_target.c - the target driver for a SQLite file. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "export/database/target.h"
#include "input/csv/csv_reader.h"
#include "store/db.h"

enum {
    BATCH_CELLS = 1024, /* cells per INSERT; multi-row statements insert twice as fast */
    BUSY_POLL_MILLISECONDS = 10,
};

struct sqlite_connection {
    struct db db;
    /* The state of the current copy. */
    struct buf insert_prefix;   /* INSERT ... VALUES */
    sqlite3_stmt *batch_insert; /* inserts `batch_row_count` rows */
    int64_t delivery;
    size_t width; /* cells per row, without the delivery */
    size_t batch_row_count;
    struct csv_cells row_cells;
    LIST(struct str) batch_cells;
    struct arena batch_arena;
};

/* The busy handler: waits for other connections until the user cancels. */
static int wait_for_lock(void *context, int)
{
    const struct target *target = context;
    struct error cancelled;
    sqlite3_sleep(BUSY_POLL_MILLISECONDS);
    return progress_report(&target->progress, "Waiting for the database", 0, &cancelled);
}

static bool connect_sqlite(struct target *target, const char *path, struct error *error)
{
    if (!file_ensure_exists(path, error))
        return false;
    struct sqlite_connection *connection = mem_calloc(1, sizeof *connection);
    struct db *db = &connection->db;
    target->connection = connection;
    db->path = mem_strdup(path);
    db->damage_advice = " Give the path of a SQLite database, or of a new file.";
    db_check_result(db, sqlite3_open_v2(path, &db->handle,
                                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr));
    if (!db->failed)
        sqlite3_busy_handler(db->handle, wait_for_lock, target);
    return db_report_error(db, error);
}

static void disconnect_sqlite(struct target *target)
{
    struct sqlite_connection *connection = target->connection;
    sqlite3_finalize(connection->batch_insert);
    sqlite3_close(connection->db.handle);
    free(connection->db.path);
    buf_free(&connection->insert_prefix);
    csv_cells_free(&connection->row_cells);
    free(connection->batch_cells.items);
    arena_free(&connection->batch_arena);
    free(connection);
}

/* SQLite numbers $1, $2 and so on by first appearance, so `sql` must use them in order. */
static bool execute_sqlite(struct target *target, const char *sql, struct text_list parameters,
                           struct text_list *cells, struct error *error)
{
    struct db *db = &((struct sqlite_connection *)target->connection)->db;
    sqlite3_stmt *statement = db_prepare_statement(db, sql, "");
    for (size_t i = 0; i < parameters.count; i++)
        db_bind_row(db, statement, i, "t", parameters.items[i]);
    ARENA_LIST(const char *) result = {};
    while (db_fetch_row(db, statement))
        for (int i = 0; i < sqlite3_column_count(statement); i++)
            *ARENA_LIST_ADD(&target->arena, result) =
                arena_strdup(&target->arena, db_get_column_cstr(statement, i));
    if (cells)
        *cells = (struct text_list){result.items, result.count};
    return db_report_error(db, error);
}

static bool begin_sqlite_transaction(struct target *target, const char *, struct error *error)
{
    return target_run_statement(target, error, "BEGIN IMMEDIATE");
}

static sqlite3_stmt *prepare_insert(struct sqlite_connection *connection, size_t row_count)
{
    struct buf sql = {};
    buf_add_str(&sql, buf_get_str(&connection->insert_prefix));
    for (size_t row = 0; row < row_count; row++) {
        buf_printf(&sql, "%s(%" PRId64, row ? "," : "", connection->delivery);
        for (size_t i = 0; i < connection->width; i++)
            buf_add_cstr(&sql, ",?");
        buf_add_char(&sql, ')');
    }
    sqlite3_stmt *statement = db_prepare_statement(&connection->db, buf_get_cstr(&sql), "");
    buf_free(&sql);
    return statement;
}

/* Runs `insert` with the cells of the current batch, and empties the batch. */
static void insert_batch(struct sqlite_connection *connection, sqlite3_stmt *insert)
{
    struct db *db = &connection->db;
    for (size_t i = 0; !db->failed && i < connection->batch_cells.count; i++) {
        struct str cell = connection->batch_cells.items[i];
        db_check_result(db, sqlite3_bind_text(insert, (int)i + 1, cell.len ? cell.ptr : nullptr,
                                              (int)cell.len, SQLITE_STATIC));
    }
    db_rerun_statement(db, insert, "");
    sqlite3_reset(insert);
    connection->batch_cells.count = 0;
    arena_reset(&connection->batch_arena);
}

static bool begin_sqlite_copy(struct target *target, const char *table, struct text_list columns,
                              int64_t delivery, struct error *error)
{
    struct sqlite_connection *connection = target->connection;
    connection->insert_prefix.len = 0;
    /* OR ROLLBACK avoids a statement journal, and a failure ends the transaction anyway. */
    buf_printf(&connection->insert_prefix, "INSERT OR ROLLBACK INTO %s (%s) VALUES ",
               target_quote_identifier(target, table), target_quote_identifiers(target, columns));
    connection->delivery = delivery;
    connection->width = columns.count - 1;
    connection->batch_row_count = BATCH_CELLS / columns.count + 1;
    connection->batch_insert = prepare_insert(connection, connection->batch_row_count);
    return db_report_error(&connection->db, error);
}

static bool copy_sqlite_row(struct target *target, struct str row, struct error *error)
{
    struct sqlite_connection *connection = target->connection;
    csv_reader_split_row(row, &connection->row_cells);
    if (connection->row_cells.list.count != connection->width)
        return error_set(error, STATUS_FAILED,
                         "A row has %zu cells instead of %zu. Run rowcall verify.",
                         connection->row_cells.list.count, connection->width);
    LIST_EACH(cell, connection->row_cells.list)
        *LIST_ADD(connection->batch_cells) = arena_copy_str(&connection->batch_arena, *cell);
    if (connection->batch_cells.count == connection->batch_row_count * connection->width)
        insert_batch(connection, connection->batch_insert);
    return db_report_error(&connection->db, error);
}

static bool end_sqlite_copy(struct target *target, struct error *error)
{
    struct sqlite_connection *connection = target->connection;
    if (connection->batch_cells.count) {
        sqlite3_stmt *insert =
            prepare_insert(connection, connection->batch_cells.count / connection->width);
        insert_batch(connection, insert);
        sqlite3_finalize(insert);
    }
    sqlite3_finalize(connection->batch_insert);
    connection->batch_insert = nullptr;
    return db_report_error(&connection->db, error);
}

/* SQLite has no ALTER COLUMN, so the values are copied to a new column. */
static bool change_sqlite_column_type(struct target *target, const char *table, const char *column,
                                      enum sql_type type, struct error *error)
{
    table = target_quote_identifier(target, table);
    column = target_quote_identifier(target, column);
    return target_run_statement(target, error, "ALTER TABLE %s ADD COLUMN _rowcall_new %s", table,
                                target->driver->type_names[type]) &&
           target_run_statement(target, error, "UPDATE %s SET _rowcall_new = %s", table, column) &&
           target_run_statement(target, error, "ALTER TABLE %s DROP COLUMN %s", table, column) &&
           target_run_statement(target, error, "ALTER TABLE %s RENAME COLUMN _rowcall_new TO %s",
                                table, column);
}

const struct target_driver sqlite_driver = {
    .connect = connect_sqlite,
    .disconnect = disconnect_sqlite,
    .execute = execute_sqlite,
    .begin_transaction = begin_sqlite_transaction,
    .begin_copy = begin_sqlite_copy,
    .copy_row = copy_sqlite_row,
    .end_copy = end_sqlite_copy,
    .change_column_type = change_sqlite_column_type,
    /* SQLite's numeric affinity would convert amounts to doubles. */
    .type_names = {[SQL_TEXT] = "text",
                   [SQL_NUMERIC] = "text",
                   [SQL_INTEGER] = "integer",
                   [SQL_DATE] = "text",
                   [SQL_TIMESTAMP] = "text"},
    .list_columns_sql = "SELECT name, lower(type) FROM pragma_table_info($1)",
    .indexes_delivery = true,
    .table_name_type = "text COLLATE NOCASE",
    .identifier_bytes_max = SIZE_MAX,
};
