#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "store/journal/journal_sql.h"

enum {
    BUSY_TIMEOUT_MILLISECONDS = 60000
};

/* The schema of format 1. Later schema changes are entries of `migrations`. */
static const char *const schema[] = {
    "CREATE TABLE workspace (last_commit INTEGER NOT NULL, rules_path TEXT NOT NULL) STRICT",

    "INSERT INTO workspace VALUES (0, '')",

    "CREATE TABLE deliveries (number INTEGER PRIMARY KEY, key TEXT NOT NULL,"
    " first_name TEXT NOT NULL, file_count INTEGER NOT NULL, time INTEGER NOT NULL,"
    " pruned INTEGER NOT NULL) STRICT",

    "CREATE TABLE runs (number INTEGER PRIMARY KEY, delivery INTEGER NOT NULL,"
    " supersedes INTEGER NOT NULL, held INTEGER NOT NULL, folder TEXT NOT NULL,"
    " who TEXT NOT NULL, time INTEGER NOT NULL, origin TEXT NOT NULL, expects TEXT NOT NULL,"
    " basis TEXT NOT NULL, clean_sha256 TEXT NOT NULL, clean_stamp TEXT NOT NULL,"
    " clean INTEGER NOT NULL,"
    " quarantined INTEGER NOT NULL, dropped INTEGER NOT NULL, stake TEXT NOT NULL,"
    " unreadable INTEGER NOT NULL, totals TEXT NOT NULL, decisions TEXT NOT NULL,"
    " across TEXT NOT NULL) STRICT",

    "CREATE TABLE run_inputs (run INTEGER, position INTEGER, name TEXT NOT NULL,"
    " sha256 TEXT NOT NULL, PRIMARY KEY (run, position)) STRICT, WITHOUT ROWID",

    "CREATE INDEX inputs_by_checksum ON run_inputs (sha256)",

    "CREATE TABLE decisions (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, who TEXT NOT NULL,"
    " time INTEGER NOT NULL, note TEXT NOT NULL, words TEXT NOT NULL, run INTEGER NOT NULL,"
    " after_run INTEGER NOT NULL, target INTEGER NOT NULL, subject TEXT NOT NULL,"
    " items TEXT NOT NULL, value TEXT NOT NULL, factor TEXT NOT NULL, row_count INTEGER NOT NULL,"
    " pending INTEGER NOT NULL, applied_run INTEGER NOT NULL DEFAULT 0,"
    " applied_commit INTEGER NOT NULL DEFAULT 0, undone_by INTEGER NOT NULL DEFAULT 0,"
    " replaced TEXT NOT NULL DEFAULT '') STRICT",

    "CREATE TABLE decision_rows (decision INTEGER NOT NULL, sha256 TEXT NOT NULL,"
    " reason TEXT NOT NULL, subject TEXT NOT NULL, result TEXT, lines BLOB NOT NULL) STRICT",

    "CREATE INDEX rows_by_decision ON decision_rows (decision)",

    "CREATE TABLE receipts (number INTEGER PRIMARY KEY, sha256 TEXT NOT NULL) STRICT",

    "CREATE TABLE commit_steps (action TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL,"
    " expected TEXT) STRICT",

    "PRAGMA user_version = 1",
};

/* migrations[N] converts format N - 1 to format N. Only a write transaction migrates, so readers
 * must call journal_has_table before querying a newer table. A released entry must not be
 * modified, and no entry may change the columns that journal_hash_decision hashes. */
static const char *const migrations[JOURNAL_FORMAT + 1] = {
    [2] = "CREATE TABLE controls (receipt INTEGER PRIMARY KEY, kind TEXT NOT NULL,"
          " time INTEGER NOT NULL, after_run INTEGER NOT NULL, after_decision INTEGER NOT NULL,"
          " body TEXT NOT NULL) STRICT;"

          "CREATE TABLE targets (target TEXT, table_name TEXT, last_run INTEGER NOT NULL,"
          " PRIMARY KEY (target, table_name)) STRICT;"

          "CREATE TABLE refusals (id INTEGER PRIMARY KEY, name TEXT NOT NULL,"
          " message TEXT NOT NULL, who TEXT NOT NULL, time INTEGER NOT NULL,"
          " after_run INTEGER NOT NULL, after_delivery INTEGER NOT NULL,"
          " after_decision INTEGER NOT NULL) STRICT",
};

static const char *const action_names[COMMIT_ACTION_COUNT] = {
    [COMMIT_REPLACE] = "replace",
    [COMMIT_MOVE] = "move",
    [COMMIT_REMOVE] = "remove",
};

/* Creates the rollback file of `journal` with the directory's group. SQLite would use the process's
 * group, so other users could not read the file after a crash. In TRUNCATE journal mode, SQLite
 * does not delete the file. */
static bool create_rollback_file(const struct journal *journal, struct error *error)
{
    char *path = mem_format_text("%s-journal", journal->db.path);
    bool ok = file_ensure_exists(path, error);
    free(path);
    return ok;
}

bool journal_has_table(struct journal *journal, const char *name)
{
    return db_execute(&journal->db, "SELECT count(*) FROM sqlite_schema WHERE name = ?", "t", name);
}

static int64_t get_format(struct journal *journal)
{
    return db_execute(&journal->db, "PRAGMA user_version", "");
}

static bool check_format(struct journal *journal, struct error *error)
{
    int64_t format = get_format(journal);
    if (format > JOURNAL_FORMAT)
        return error_set(error, STATUS_REFUSED,
                         "%s has workspace format %" PRId64 ", and this rowcall reads formats up to"
                         " %d. Use a newer rowcall.",
                         journal->db.path, format, JOURNAL_FORMAT);
    db_check_invariant(&journal->db, format >= 1);
    return db_report_error(&journal->db, error);
}

/* Migrates `journal` to JOURNAL_FORMAT. Requires an open write transaction. */
static bool apply_migrations(struct journal *journal, struct error *error)
{
    if (!check_format(journal, error))
        return false;
    for (int64_t format = get_format(journal) + 1; !journal->db.failed && format <= JOURNAL_FORMAT;
         format++) {
        char *script =
            mem_format_text("%s; PRAGMA user_version = %" PRId64, migrations[format], format);
        db_execute_script(&journal->db, script);
        free(script);
    }
    return db_report_error(&journal->db, error);
}

bool journal_begin_write(struct journal *journal, struct error *error)
{
    db_execute(&journal->db, "BEGIN IMMEDIATE", "");
    if (!db_report_error(&journal->db, error))
        return false;
    return (create_rollback_file(journal, error) && apply_migrations(journal, error)) ||
           journal_end_write(journal, false, error);
}

bool journal_save_copy(struct journal *journal, const char *path, struct error *error)
{
    if (!db_report_error(&journal->db, error))
        return false;
    sqlite3_int64 size = 0;
    char *bytes = (char *)sqlite3_serialize(journal->db.handle, "main", &size, 0);
    if (!bytes)
        mem_handle_exhaustion();
    bool ok = file_save(path, (struct str){bytes, (size_t)size}, error);
    sqlite3_free(bytes);
    return ok;
}

bool journal_end_write(struct journal *journal, bool ok, struct error *error)
{
    if (ok) {
        db_execute(&journal->db, "COMMIT", "");
        if (db_report_error(&journal->db, error))
            return true;
    }
    /* If ROLLBACK fails, SQLite rolls back when the journal is next opened. */
    sqlite3_exec(journal->db.handle, "ROLLBACK", nullptr, nullptr, nullptr);
    journal->db.failed = false;
    return false;
}

static struct journal *open_connection(const char *path)
{
    struct journal *journal = mem_calloc(1, sizeof *journal);
    journal->db.path = mem_strdup(path);
    journal->db.damage_advice = RECOVER_ADVICE;
    /* Without the "./" prefix, SQLite may parse a path that starts with "file:" as a URI. */
    char *explicit_path = mem_format_text("%s%s", path[0] == '/' ? "" : "./", path);
    db_check_result(&journal->db,
                    sqlite3_open_v2(explicit_path, &journal->db.handle,
                                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr));
    free(explicit_path);
    return journal;
}

static bool create_tables(const char *path, struct error *error)
{
    struct journal *journal = open_connection(path);
    db_execute_script(&journal->db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
    for (size_t i = 0; i < COUNT_OF(schema); i++)
        db_execute_script(&journal->db, schema[i]);
    db_execute_script(&journal->db, "COMMIT");
    bool ok = db_report_error(&journal->db, error);
    journal_close(journal);
    return ok;
}

bool journal_create(const char *path, struct error *error)
{
    char *temporary_path = mem_format_text("%s.new", path);
    unlink(temporary_path);
    bool ok = file_ensure_exists(temporary_path, error) && create_tables(temporary_path, error) &&
              file_sync(temporary_path, error) &&
              (rename(temporary_path, path) == 0 || error_errno(error, "cannot create %s", path));
    if (!ok)
        unlink(temporary_path);
    free(temporary_path);
    return ok;
}

/* Sets the busy timeout and journal mode of `journal`. WAL mode is not used, because WAL supports
 * neither network file systems nor read-only users. */
static bool configure_connection(struct journal *journal, struct error *error)
{
    if (!journal->db.failed)
        sqlite3_busy_timeout(journal->db.handle, BUSY_TIMEOUT_MILLISECONDS);
    if (!check_format(journal, error))
        return false;
    db_execute_script(&journal->db, "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL");
    return db_report_error(&journal->db, error);
}

struct journal *journal_open(const char *path, struct error *error)
{
    struct journal *journal = open_connection(path);
    if (configure_connection(journal, error))
        return journal;
    journal_close(journal);
    return nullptr;
}

void journal_close(struct journal *journal)
{
    if (!journal)
        return;
    sqlite3_close(journal->db.handle);
    free(journal->db.path);
    free(journal);
}

static const char *query_text(struct journal *journal, const char *sql, struct arena *arena,
                              struct error *error)
{
    const char *text = "";
    sqlite3_stmt *row = db_prepare_statement(&journal->db, sql, "");
    while (db_fetch_row(&journal->db, row))
        text = db_copy_column_text(row, 0, arena);
    return db_report_error(&journal->db, error) ? text : nullptr;
}

const char *journal_get_rules_path(struct journal *journal, struct arena *arena,
                                   struct error *error)
{
    return query_text(journal, "SELECT rules_path FROM workspace", arena, error);
}

void journal_set_rules_path(struct journal *journal, const char *path)
{
    db_execute(&journal->db, "UPDATE workspace SET rules_path = ?", "t", path);
}

const char *journal_get_latest_directory(struct journal *journal, struct arena *arena,
                                         struct error *error)
{
    return query_text(journal,
                      "SELECT folder FROM runs WHERE NOT held AND delivery ="
                      " (SELECT max(number) FROM deliveries) ORDER BY number DESC LIMIT 1",
                      arena, error);
}

bool journal_get_last_commit(struct journal *journal, int64_t *commit_id, struct error *error)
{
    *commit_id = db_execute(&journal->db, "SELECT last_commit FROM workspace", "");
    return db_report_error(&journal->db, error);
}

bool journal_check_integrity(struct journal *journal, struct error *error)
{
    db_check_invariant(
        &journal->db,
        db_execute(&journal->db, "SELECT integrity_check = 'ok' FROM pragma_integrity_check", ""));
    return db_report_error(&journal->db, error);
}

bool journal_get_last_run(struct journal *journal, int64_t *number, struct error *error)
{
    *number = db_execute(&journal->db, "SELECT max(number) FROM runs", "");
    return db_report_error(&journal->db, error);
}

bool journal_read_commit_steps(struct journal *journal, struct arena *arena,
                               commit_step_list *steps, struct error *error)
{
    for (enum commit_action action = 0; action < COMMIT_ACTION_COUNT; action++) {
        sqlite3_stmt *row = db_prepare_statement(
            &journal->db,
            "SELECT source, target, expected FROM commit_steps WHERE action = ? ORDER BY rowid",
            "t", action_names[action]);
        while (db_fetch_row(&journal->db, row))
            *LIST_ADD(*steps) = (struct commit_step){action, db_copy_column_text(row, 0, arena),
                                                     db_copy_column_text(row, 1, arena),
                                                     db_copy_column_text(row, 2, arena)};
    }
    return db_report_error(&journal->db, error);
}

void journal_add_commit(struct journal *journal, int64_t commit_id, const commit_step_list *steps)
{
    db_execute(&journal->db, "UPDATE workspace SET last_commit = ?", "i", commit_id);
    db_execute(&journal->db, "DELETE FROM commit_steps", "");
    sqlite3_stmt *insert =
        db_prepare_statement(&journal->db, "INSERT INTO commit_steps VALUES (?, ?, ?, ?)", "");
    for (size_t i = 0; i < steps->count; i++) {
        const struct commit_step *step = &steps->items[i];
        db_rerun_statement(&journal->db, insert, "tttt", action_names[step->action], step->source,
                           step->target, step->expected_sha256);
    }
    sqlite3_finalize(insert);
}

static void read_receipt_link(struct journal *journal, sqlite3_stmt *row, struct receipt_link *link)
{
    const char *sha256 = db_get_column_cstr(row, 1);
    link->number = sqlite3_column_int64(row, 0);
    if (db_check_invariant(&journal->db, strlen(sha256) == SHA256_HEX_SIZE - 1))
        memcpy(link->sha256, sha256, SHA256_HEX_SIZE);
}

bool journal_read_receipts(struct journal *journal, struct arena *arena, struct receipt_list *list,
                           struct error *error)
{
    journal_begin_read(journal);
    size_t count = (size_t)db_execute(&journal->db, "SELECT count(*) FROM receipts", "");
    *list = (struct receipt_list){arena_calloc(arena, count, sizeof *list->items), 0};
    sqlite3_stmt *row = db_prepare_statement(
        &journal->db, "SELECT number, sha256 FROM receipts ORDER BY number", "");
    while (db_fetch_row(&journal->db, row))
        if (db_check_invariant(&journal->db, list->count < count))
            read_receipt_link(journal, row, &list->items[list->count++]);
    return journal_end_read(journal, error);
}

bool journal_get_last_receipt(struct journal *journal, struct receipt_link *link,
                              struct error *error)
{
    *link = (struct receipt_link){};
    sqlite3_stmt *row = db_prepare_statement(
        &journal->db, "SELECT number, sha256 FROM receipts ORDER BY number DESC LIMIT 1", "");
    while (db_fetch_row(&journal->db, row))
        read_receipt_link(journal, row, link);
    return db_report_error(&journal->db, error);
}

void journal_add_receipt(struct journal *journal, const struct receipt_link *link)
{
    db_execute(&journal->db, "INSERT INTO receipts VALUES (?, ?)", "it", link->number,
               link->sha256);
}
