/* postgres_target.c - the target driver for PostgreSQL.
 *
 * libpq is loaded on first use, because linking it and its dependencies would slow the start of
 * every command. */
#include <inttypes.h>
#include <libpq-fe.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/shared_library.h"
#include "export/database/target.h"

enum {
    COPY_CHUNK_BYTES = 1 << 16,
    LOCK_POLL_NANOSECONDS = 10'000'000,
    IDENTIFIER_BYTES_MAX = 63,
};

#define LIBPQ_FUNCTIONS(X)  \
    X(PQclear)              \
    X(PQconnectdbParams)    \
    X(PQconninfoFree)       \
    X(PQconninfoParse)      \
    X(PQerrorMessage)       \
    X(PQexecParams)         \
    X(PQfinish)             \
    X(PQgetResult)          \
    X(PQgetvalue)           \
    X(PQnfields)            \
    X(PQntuples)            \
    X(PQputCopyData)        \
    X(PQputCopyEnd)         \
    X(PQresultStatus)       \
    X(PQsetNoticeProcessor) \
    X(PQstatus)

#define DECLARE_POINTER(name) typeof(name) *(name);
#define DESCRIBE_SYMBOL(name) LIBRARY_SYMBOL(libpq, name),

static struct {
    LIBPQ_FUNCTIONS(DECLARE_POINTER)
} libpq;

static const struct library_symbol symbols[] = {LIBPQ_FUNCTIONS(DESCRIBE_SYMBOL)};

struct postgres_connection {
    PGconn *handle;
    struct buf row_prefix; /* the delivery's cell and its comma */
    struct buf chunk;      /* COPY data that is not sent yet */
};

static bool load_libpq(struct error *error)
{
    const char *failure = shared_library_load("libpq.so.5", symbols, COUNT_OF(symbols));
    return !failure ||
           error_set(error, STATUS_FAILED,
                     "cannot load PostgreSQL's client library: %s. Install libpq5.", failure);
}

static PGconn *get_handle(const struct target *target)
{
    return ((struct postgres_connection *)target->connection)->handle;
}

static bool report_failure(const struct target *target, struct error *error)
{
    return error_set(error, STATUS_FAILED,
                     "cannot load into %s: %.*s\nRun the same command again once that is "
                     "resolved. No row will be loaded twice.",
                     target->label,
                     STR_ARG(str_strip(str_from_cstr(libpq.PQerrorMessage(get_handle(target))))));
}

static void ignore_notice(void *, const char *)
{
}

static bool connect_postgres(struct target *target, const char *uri, struct error *error)
{
    if (!load_libpq(error))
        return false;
    /* Validate `uri` first, because libpq's error message would include the password. */
    PQconninfoOption *options = libpq.PQconninfoParse(uri, nullptr);
    if (!options)
        return error_set(error, STATUS_USAGE,
                         "The target is not a valid PostgreSQL URI. Check its parameter names, and "
                         "write each %% in a password as %%25.");
    libpq.PQconninfoFree(options);
    /* The URI overrides the keywords before "dbname", and is overridden by those after it. */
    const char *const keywords[] = {"connect_timeout", "fallback_application_name", "dbname",
                                    "client_encoding", nullptr};
    const char *const values[] = {"30", "rowcall", uri, "UTF8", nullptr};
    struct postgres_connection *connection = mem_calloc(1, sizeof *connection);
    target->connection = connection;
    connection->handle = libpq.PQconnectdbParams(keywords, values, true);
    if (libpq.PQstatus(connection->handle) != CONNECTION_OK)
        return report_failure(target, error);
    libpq.PQsetNoticeProcessor(connection->handle, ignore_notice, nullptr);
    return true;
}

static void disconnect_postgres(struct target *target)
{
    struct postgres_connection *connection = target->connection;
    libpq.PQfinish(connection->handle);
    buf_free(&connection->row_prefix);
    buf_free(&connection->chunk);
    free(connection);
}

static bool execute_postgres(struct target *target, const char *sql, struct text_list parameters,
                             struct text_list *cells, struct error *error)
{
    PGresult *result = libpq.PQexecParams(get_handle(target), sql, (int)parameters.count, nullptr,
                                          parameters.items, nullptr, nullptr, 0);
    ExecStatusType status = libpq.PQresultStatus(result);
    ARENA_LIST(const char *) values = {};
    for (int row = 0; cells && row < libpq.PQntuples(result); row++)
        for (int column = 0; column < libpq.PQnfields(result); column++)
            *ARENA_LIST_ADD(&target->arena, values) =
                arena_strdup(&target->arena, libpq.PQgetvalue(result, row, column));
    if (cells)
        *cells = (struct text_list){values.items, values.count};
    libpq.PQclear(result);
    return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_COPY_IN ||
           report_failure(target, error);
}

/* Polls the advisory lock for `lock_name`, so that the wait can be cancelled. READ COMMITTED makes
 * the previous lock holder's commit visible to each later statement. */
static bool begin_postgres_transaction(struct target *target, const char *lock_name,
                                       struct error *error)
{
    const char *key = arena_format_text(&target->arena, "%" PRId64,
                                        (int64_t)str_hash_with_seed(0, str_from_cstr(lock_name)));
    if (!target_run_statement(target, error, "BEGIN ISOLATION LEVEL READ COMMITTED") ||
        !target_run_statement(target, error, "SET LOCAL DateStyle = ISO"))
        return false;
    for (;;) {
        struct text_list is_acquired;
        if (!execute_postgres(target, "SELECT 1 WHERE pg_try_advisory_xact_lock($1::bigint)",
                              (struct text_list){&key, 1}, &is_acquired, error))
            return false;
        if (is_acquired.count)
            return true;
        if (!progress_report(&target->progress, "Waiting for another loader", 0, error))
            return false;
        nanosleep(&(struct timespec){.tv_nsec = LOCK_POLL_NANOSECONDS}, nullptr);
    }
}

static bool begin_postgres_copy(struct target *target, const char *table, struct text_list columns,
                                int64_t delivery, struct error *error)
{
    struct postgres_connection *connection = target->connection;
    connection->row_prefix.len = 0;
    buf_printf(&connection->row_prefix, "%" PRId64 ",", delivery);
    /* FORCE_NULL is for the quoted empty cell of a row that has no other cell. */
    return target_run_statement(
        target, error, "COPY %s (%s) FROM STDIN (FORMAT csv, FORCE_NULL (%s))",
        target_quote_identifier(target, table), target_quote_identifiers(target, columns),
        target_quote_identifier(target, columns.items[1]));
}

static bool send_chunk(struct target *target, struct error *error)
{
    struct buf *chunk = &((struct postgres_connection *)target->connection)->chunk;
    int result = libpq.PQputCopyData(get_handle(target), chunk->ptr, (int)chunk->len);
    chunk->len = 0;
    return result > 0 || report_failure(target, error);
}

static bool copy_postgres_row(struct target *target, struct str row, struct error *error)
{
    struct postgres_connection *connection = target->connection;
    buf_add_str(&connection->chunk, buf_get_str(&connection->row_prefix));
    buf_add_str(&connection->chunk, row);
    return connection->chunk.len < COPY_CHUNK_BYTES || send_chunk(target, error);
}

static bool end_postgres_copy(struct target *target, struct error *error)
{
    if (!send_chunk(target, error))
        return false;
    if (libpq.PQputCopyEnd(get_handle(target), nullptr) <= 0)
        return report_failure(target, error);
    bool ok = true;
    for (PGresult *result; (result = libpq.PQgetResult(get_handle(target)));) {
        ok = ok &&
             (libpq.PQresultStatus(result) == PGRES_COMMAND_OK || report_failure(target, error));
        libpq.PQclear(result);
    }
    return ok;
}

static bool change_postgres_column_type(struct target *target, const char *table,
                                        const char *column, enum sql_type type, struct error *error)
{
    return target_run_statement(target, error, "ALTER TABLE %s ALTER COLUMN %s TYPE %s",
                                target_quote_identifier(target, table),
                                target_quote_identifier(target, column),
                                target->driver->type_names[type]);
}

const struct target_driver postgres_driver = {
    .connect = connect_postgres,
    .disconnect = disconnect_postgres,
    .execute = execute_postgres,
    .begin_transaction = begin_postgres_transaction,
    .begin_copy = begin_postgres_copy,
    .copy_row = copy_postgres_row,
    .end_copy = end_postgres_copy,
    .change_column_type = change_postgres_column_type,
    /* A time with a zone is already in UTC, and a time without one must not be shifted. */
    .type_names = {[SQL_TEXT] = "text",
                   [SQL_NUMERIC] = "numeric",
                   [SQL_INTEGER] = "bigint",
                   [SQL_DATE] = "date",
                   [SQL_TIMESTAMP] = "timestamp without time zone"},
    .list_columns_sql = "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute"
                        " WHERE attrelid = to_regclass(quote_ident($1)) AND attnum > 0"
                        " AND NOT attisdropped ORDER BY attnum",
    /* Even a block range index slows each COPY, and only a rerun would use it. */
    .indexes_delivery = false,
    .table_name_type = "text",
    .identifier_bytes_max = IDENTIFIER_BYTES_MAX,
};
