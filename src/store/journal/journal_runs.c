/* journal_runs.c - the deliveries and runs in review.db. */

#include "store/journal/journal_sql.h"

/* The stored `totals` is a flat list: each currency, followed by its sum for each fate. */
enum {
    TOTAL_WIDTH = 1 + ROW_FATE_COUNT
};

static void read_totals(struct journal *journal, struct text_list texts, struct arena *arena,
                        struct journal_run *run)
{
    run->total_count = texts.count / TOTAL_WIDTH;
    struct journal_total *totals = arena_calloc(arena, run->total_count, sizeof *totals);
    for (size_t i = 0; i < run->total_count; i++) {
        const char *const *cells = texts.items + i * TOTAL_WIDTH;
        totals[i].currency = cells[0];
        for (size_t fate = 0; fate < ROW_FATE_COUNT; fate++)
            db_check_invariant(&journal->db, decimal_parse(str_from_cstr(cells[1 + fate]),
                                                           &totals[i].by_fate[fate]));
    }
    run->totals = totals;
}

static const char *serialize_totals(const struct journal_run *run, struct arena *arena)
{
    const char **cells = arena_calloc(arena, run->total_count, TOTAL_WIDTH * sizeof *cells);
    size_t count = 0;
    for (size_t i = 0; i < run->total_count; i++) {
        cells[count++] = run->totals[i].currency;
        for (size_t fate = 0; fate < ROW_FATE_COUNT; fate++) {
            char text[DECIMAL_TEXT_MAX];
            size_t len = decimal_write(run->totals[i].by_fate[fate], text);
            cells[count++] = arena_copy_str(arena, (struct str){text, len}).ptr;
        }
    }
    return journal_serialize_string_list((struct text_list){cells, count}, arena);
}

static void read_run(struct journal *journal, sqlite3_stmt *row, struct arena *arena,
                     struct journal_run *run)
{
    int column = 0;
    run->number = sqlite3_column_int64(row, column++);
    run->delivery = sqlite3_column_int64(row, column++);
    run->supersedes = sqlite3_column_int64(row, column++);
    run->held = sqlite3_column_int(row, column++);
    run->directory = db_copy_column_text(row, column++, arena);
    run->user = db_copy_column_text(row, column++, arena);
    run->timestamp = sqlite3_column_int64(row, column++);
    run->origin = db_copy_column_text(row, column++, arena);
    run->expected_totals = journal_parse_string_list(journal, row, column++, arena);
    run->config_hash = db_copy_column_text(row, column++, arena);
    run->clean_sha256 = db_copy_column_text(row, column++, arena);
    run->clean_fingerprint = db_copy_column_text(row, column++, arena);
    for (size_t fate = 0; fate < ROW_FATE_COUNT; fate++) {
        run->rows[fate] = (uint64_t)sqlite3_column_int64(row, column++);
        run->rows_in += run->rows[fate];
    }
    run->stake_column = db_copy_column_text(row, column++, arena);
    run->unreadable_count = (uint64_t)sqlite3_column_int64(row, column++);
    read_totals(journal, journal_parse_string_list(journal, row, column, arena), arena, run);
}

static void read_deliveries(struct journal *journal, struct arena *arena, struct history *history)
{
    size_t count = (size_t)db_execute(&journal->db, "SELECT count(*) FROM deliveries", "");
    history->deliveries = arena_calloc(arena, count, sizeof *history->deliveries);
    int64_t closed_through = journal_query_closed_through(journal);
    sqlite3_stmt *row = db_prepare_statement(
        &journal->db,
        "SELECT number, key, first_name, file_count, time, pruned, number IN"
        " (SELECT delivery FROM decisions d JOIN runs ON runs.number = d.run"
        "  WHERE kind = 'dismiss' AND items = '[]' AND NOT pending"
        "  AND (undone_by = 0 OR (SELECT pending FROM decisions WHERE id = d.undone_by)))"
        " FROM deliveries ORDER BY number",
        "");
    while (db_fetch_row(&journal->db, row)) {
        size_t index = history->delivery_count;
        if (!db_check_invariant(&journal->db, index < count && sqlite3_column_int64(row, 0) ==
                                                                   (int64_t)index + 1))
            continue;
        history->deliveries[history->delivery_count++] = (struct journal_delivery){
            .number = (int64_t)index + 1,
            .key = db_copy_column_text(row, 1, arena),
            .first_name = db_copy_column_text(row, 2, arena),
            .file_count = (uint64_t)sqlite3_column_int64(row, 3),
            .timestamp = sqlite3_column_int64(row, 4),
            .pruned = sqlite3_column_int(row, 5),
            .closed = (int64_t)index < closed_through,
            .dismissed = sqlite3_column_int(row, 6),
        };
    }
}

void journal_delivery_add_run(struct journal_delivery *delivery, const struct journal_run *run)
{
    delivery->last = run;
    if (!run->held || !delivery->current || delivery->current->held)
        delivery->current = run;
}

static void read_runs(struct journal *journal, struct arena *arena, struct history *history)
{
    size_t count = (size_t)db_execute(&journal->db, "SELECT count(*) FROM runs", "");
    history->runs = arena_calloc(arena, count, sizeof *history->runs);
    sqlite3_stmt *row =
        db_prepare_statement(&journal->db, "SELECT * FROM runs ORDER BY number", "");
    while (db_fetch_row(&journal->db, row)) {
        if (!db_check_invariant(&journal->db, history->run_count < count))
            continue;
        struct journal_run *run = &history->runs[history->run_count++];
        read_run(journal, row, arena, run);
        if (!db_check_invariant(
                &journal->db, run->number == (int64_t)history->run_count && run->supersedes >= 0 &&
                                  run->supersedes < run->number && run->delivery >= 1 &&
                                  run->delivery <= (int64_t)history->delivery_count))
            continue;
        run->pruned = history->deliveries[run->delivery - 1].pruned;
        journal_delivery_add_run(&history->deliveries[run->delivery - 1], run);
    }
}

bool journal_read_history(struct journal *journal, struct arena *arena, struct history *history,
                          struct error *error)
{
    *history = (struct history){};
    journal_begin_read(journal);
    read_deliveries(journal, arena, history);
    read_runs(journal, arena, history);
    for (size_t i = 0; i < history->delivery_count; i++)
        db_check_invariant(&journal->db, history->deliveries[i].current != nullptr);
    return journal_end_read(journal, error);
}

static void read_inputs(struct journal *journal, int64_t run, struct arena *arena,
                        struct run_sources *sources)
{
    size_t count =
        (size_t)db_execute(&journal->db, "SELECT count(*) FROM run_inputs WHERE run = ?", "i", run);
    struct job_input *inputs = arena_calloc(arena, count, sizeof *inputs);
    sqlite3_stmt *row = db_prepare_statement(
        &journal->db, "SELECT name, sha256 FROM run_inputs WHERE run = ? ORDER BY position", "i",
        run);
    while (db_fetch_row(&journal->db, row))
        if (db_check_invariant(&journal->db, sources->input_count < count))
            inputs[sources->input_count++] =
                (struct job_input){.name = db_copy_column_text(row, 0, arena),
                                   .sha256 = db_copy_column_text(row, 1, arena)};
    sources->inputs = inputs;
    db_check_invariant(&journal->db, count > 0);
}

bool journal_read_run_sources(struct journal *journal, int64_t run, struct arena *arena,
                              struct run_sources *sources, struct error *error)
{
    *sources = (struct run_sources){};
    journal_begin_read(journal);
    read_inputs(journal, run, arena, sources);
    sqlite3_stmt *row = db_prepare_statement(
        &journal->db, "SELECT decisions, across FROM runs WHERE number = ?", "i", run);
    while (db_fetch_row(&journal->db, row)) {
        sources->decisions = journal_parse_id_list(journal, row, 0, arena);
        sources->across = journal_parse_id_list(journal, row, 1, arena);
    }
    for (size_t i = 0; i < sources->across.count; i++)
        db_check_invariant(&journal->db, sources->across.items[i] < run);
    return journal_end_read(journal, error);
}

bool journal_find_publishing_delivery(struct journal *journal, const char *sha256,
                                      int64_t excluded_delivery, int64_t *delivery,
                                      struct error *error)
{
    *delivery = db_execute(&journal->db,
                           "SELECT min(delivery) FROM run_inputs JOIN runs ON number = run"
                           " WHERE sha256 = ? AND NOT held AND delivery != ?",
                           "ti", sha256, excluded_delivery);
    return db_report_error(&journal->db, error);
}

bool journal_are_inputs_published(struct journal *journal, int64_t run, bool *all,
                                  struct error *error)
{
    *all = !db_execute(&journal->db,
                       "SELECT count(*) FROM run_inputs own WHERE run = ? AND NOT EXISTS"
                       " (SELECT 1 FROM run_inputs other JOIN runs ON number = other.run"
                       "  WHERE other.sha256 = own.sha256 AND NOT held)",
                       "i", run);
    return db_report_error(&journal->db, error);
}

bool journal_select_publishing_deliveries(struct journal *journal, int64_t id, size_t last,
                                          bool *is_publisher, struct error *error)
{
    sqlite3_stmt *row = db_prepare_statement(
        &journal->db,
        "SELECT DISTINCT delivery FROM decision_rows JOIN run_inputs USING (sha256)"
        " JOIN runs ON number = run WHERE decision = ? AND NOT held AND delivery BETWEEN 1 AND ?",
        "ii", id, (int64_t)last);
    while (db_fetch_row(&journal->db, row))
        is_publisher[sqlite3_column_int64(row, 0)] = true;
    return db_report_error(&journal->db, error);
}

void journal_add_delivery(struct journal *journal, const struct journal_delivery *delivery)
{
    db_execute(&journal->db, "INSERT INTO deliveries VALUES (?, ?, ?, ?, ?, 0)", "ittii",
               delivery->number, delivery->key, delivery->first_name, (int64_t)delivery->file_count,
               delivery->timestamp);
}

void journal_add_run(struct journal *journal, const struct journal_run *run,
                     const struct run_sources *sources)
{
    struct arena arena = {};
    db_execute(&journal->db, "INSERT INTO runs VALUES (?,?,?,?,?, ?,?,?,?,?, ?,?,?,?,?, ?,?,?,?,?)",
               "iiiittitttttiiitittt", run->number, run->delivery, run->supersedes,
               (int64_t)run->held, run->directory, run->user, run->timestamp, run->origin,
               journal_serialize_string_list(run->expected_totals, &arena), run->config_hash,
               run->clean_sha256, run->clean_fingerprint, (int64_t)run->rows[FATE_CLEAN],
               (int64_t)run->rows[FATE_QUARANTINED], (int64_t)run->rows[FATE_DROPPED],
               run->stake_column, (int64_t)run->unreadable_count, serialize_totals(run, &arena),
               journal_serialize_id_list(sources->decisions, &arena),
               journal_serialize_id_list(sources->across, &arena));
    sqlite3_stmt *insert =
        db_prepare_statement(&journal->db, "INSERT INTO run_inputs VALUES (?, ?, ?, ?)", "");
    for (size_t i = 0; i < sources->input_count; i++)
        db_rerun_statement(&journal->db, insert, "iitt", run->number, (int64_t)i,
                           sources->inputs[i].name, sources->inputs[i].sha256);
    sqlite3_finalize(insert);
    arena_free(&arena);
}

void journal_set_delivery_pruned(struct journal *journal, int64_t delivery)
{
    db_execute(&journal->db, "UPDATE deliveries SET pruned = 1 WHERE number = ?", "i", delivery);
}

void journal_describe_delivery(struct buf *out, const struct journal_delivery *delivery)
{
    buf_add_cstr(out, delivery->first_name);
    if (delivery->file_count > 1) {
        buf_add_cstr(out, " and ");
        buf_add_count(out, delivery->file_count - 1);
        buf_add_cstr(out, " more");
    }
}
