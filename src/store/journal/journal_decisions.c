/* journal_decisions.c - reads and writes the decisions and decision_rows tables of review.db. */
#include <endian.h>
#include <stdlib.h>
#include <time.h>

#include "store/journal/journal_sql.h"

/* Each row of a decision is stored as a line number and a fingerprint, both little-endian. */
enum {
    ROW_BYTES = sizeof(uint32_t) + sizeof(uint64_t),
    MAX_ROWS_PER_RECORD = 1 << 20,
};

/* The immutable columns of the decisions table, in read, write and hash order. */
#define IMMUTABLE_COLUMNS                                                                      \
    "id, kind, who, time, note, words, run, after_run, target, subject, items, value, factor," \
    " row_count"

const char *decision_get_state_name(enum decision_state state)
{
    static const char *const names[] = {
        [DECISION_PENDING] = "pending",      [DECISION_APPLIED] = "applied",
        [DECISION_UNDOING] = "undo pending", [DECISION_UNDONE] = "undone",
        [DECISION_REQUESTED] = "requested",
    };
    return names[state];
}

/* Sets the kind, the match kind and the source of `decision` from `name`, which is
 * "KIND [MATCH [SOURCE]]", such as "fix" or "map prefix Payee". `name` must outlive `decision`. */
static void parse_decision_kind(struct journal *journal, const char *name,
                                struct journal_decision *decision)
{
    struct str kind_name = {name, strcspn(name, " ")};
    const char *arguments = name + kind_name.len + (name[kind_name.len] != '\0');
    struct str match_name = {arguments, strcspn(arguments, " ")};
    enum match_kind match = match_kind_find(match_name);
    decision->source = arguments[match_name.len] ? arguments + match_name.len + 1 : nullptr;
    enum decision_kind kind = 0;
    while (kind < DECISION_KIND_COUNT &&
           !str_equal(str_from_cstr(decision_get_kind_name(kind)), kind_name))
        kind++;
    bool is_valid = kind < DECISION_KIND_COUNT && match < MATCH_KIND_COUNT;
    db_check_invariant(&journal->db, is_valid);
    decision->kind = is_valid ? kind : DECISION_UNDO;
    decision->match = is_valid ? match : MATCH_EXACT;
}

static void read_decision(struct journal *journal, sqlite3_stmt *row, struct arena *arena,
                          struct journal_decision *decision)
{
    int column = 0;
    decision->id = sqlite3_column_int64(row, column++);
    parse_decision_kind(journal, db_copy_column_text(row, column++, arena), decision);
    decision->user = db_copy_column_text(row, column++, arena);
    decision->timestamp = sqlite3_column_int64(row, column++);
    decision->note = db_copy_column_text(row, column++, arena);
    decision->description = db_copy_column_text(row, column++, arena);
    decision->run = sqlite3_column_int64(row, column++);
    decision->after_run = sqlite3_column_int64(row, column++);
    decision->target = sqlite3_column_int64(row, column++);
    decision->column = db_copy_column_text(row, column++, arena);
    decision->values = journal_parse_string_list(journal, row, column++, arena);
    decision->value = db_copy_column_text(row, column++, arena);
    decision->factor = db_copy_column_text(row, column++, arena);
    decision->row_count = (uint64_t)sqlite3_column_int64(row, column++);
    decision->state = sqlite3_column_int(row, column++) ? DECISION_PENDING : DECISION_APPLIED;
    if (decision->state == DECISION_PENDING && decision_is_request(decision->kind))
        decision->state = DECISION_REQUESTED;
    decision->applied_run = sqlite3_column_int64(row, column++);
    decision->undone_by = sqlite3_column_int64(row, column++);
    decision->replaced_json = db_copy_column_text(row, column++, arena);
    decision->delivery = sqlite3_column_int64(row, column);
}

static void resolve_undos(struct journal *journal, struct decision_list *list)
{
    /* Iterates from the newest decision, because an undo can itself be undone. */
    for (size_t i = list->count; i-- > 0;) {
        struct journal_decision *decision = &list->items[i];
        int64_t undo = decision->undone_by;
        bool is_valid = decision->id == (int64_t)i + 1 && decision->target < decision->id &&
                        decision->target >= (decision->kind == DECISION_UNDO) &&
                        (!undo || (undo > decision->id && undo <= (int64_t)list->count));
        if (db_check_invariant(&journal->db, is_valid) && undo)
            decision->state = list->items[undo - 1].state == DECISION_PENDING ? DECISION_UNDOING
                                                                              : DECISION_UNDONE;
    }
}

bool journal_read_decisions(struct journal *journal, struct arena *arena,
                            struct decision_list *list, struct error *error)
{
    journal_begin_read(journal);
    size_t count = (size_t)db_execute(&journal->db, "SELECT count(*) FROM decisions", "");
    *list = (struct decision_list){arena_calloc(arena, count, sizeof *list->items), 0};
    /* A dismissal that precedes the first run has the run 0, and belongs to the first delivery. */
    sqlite3_stmt *row = db_prepare_statement(
        &journal->db,
        "SELECT " IMMUTABLE_COLUMNS ", pending, applied_run, undone_by, replaced,"
        " (SELECT delivery FROM runs WHERE number = max(decisions.run, kind = 'dismiss'))"
        " FROM decisions ORDER BY id",
        "");
    while (db_fetch_row(&journal->db, row))
        if (db_check_invariant(&journal->db, list->count < count))
            read_decision(journal, row, arena, &list->items[list->count++]);
    resolve_undos(journal, list);
    return journal_end_read(journal, error);
}

/* Adds each value returned by the statement `row` to `digest`, encoded as "LENGTH:BYTES", or as "-"
 * for NULL. */
static void hash_query_rows(struct journal *journal, struct digest *digest, sqlite3_stmt *row)
{
    while (db_fetch_row(&journal->db, row)) {
        for (int i = 0; i < sqlite3_column_count(row); i++) {
            bool is_null = sqlite3_column_type(row, i) == SQLITE_NULL;
            struct str cell = db_get_column_bytes(row, i);
            char *head = is_null ? mem_strdup("-") : mem_format_text("%zu:", cell.len);
            digest_add_bytes(digest, str_from_cstr(head));
            digest_add_bytes(digest, cell);
            free(head);
        }
    }
}

bool journal_hash_decision(struct journal *journal, int64_t id, char hex[SHA256_HEX_SIZE],
                           struct error *error)
{
    static const char decision_query[] = "SELECT " IMMUTABLE_COLUMNS " FROM decisions WHERE id = ?";
    static const char *const queries[] = {
        decision_query,
        "SELECT * FROM decision_rows WHERE decision = ? ORDER BY rowid",
    };
    struct digest *digest = digest_start();
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        hash_query_rows(journal, digest, db_prepare_statement(&journal->db, queries[i], "i", id));
    digest_finish(digest, hex);
    return db_report_error(&journal->db, error);
}

void journal_add_decision(struct journal *journal, struct journal_decision *decision)
{
    struct arena arena = {};
    decision->id = db_execute(&journal->db, "SELECT max(id) FROM decisions", "") + 1;
    decision->after_run = db_execute(&journal->db, "SELECT max(number) FROM runs", "");
    decision->timestamp = time(nullptr);
    const char *kind_name = decision_get_kind_name(decision->kind);
    if (decision->match != MATCH_EXACT || decision->source)
        kind_name =
            arena_format_text(&arena, "%s %s", kind_name, match_kind_get_name(decision->match));
    if (decision->source)
        kind_name = arena_format_text(&arena, "%s %s", kind_name, decision->source);
    db_execute(&journal->db,
               "INSERT INTO decisions (" IMMUTABLE_COLUMNS ", pending)"
               " VALUES (?,?,?,?,?, ?,?,?,?,?, ?,?,?,?,?)",
               "ittittiiittttii", decision->id, kind_name, decision->user, decision->timestamp,
               decision->note, decision->description, decision->run, decision->after_run,
               decision->target, decision->column,
               journal_serialize_string_list(decision->values, &arena), decision->value,
               decision->factor, (int64_t)decision->row_count,
               (int64_t)(decision->state != DECISION_APPLIED));
    arena_free(&arena);
}

/* Rows that differ only in line number and fingerprint are stored in one record. */
struct decision_row_batch {
    const struct row_decision *first;
    struct buf lines;
};

static const char *get_reason_code(enum reason reason)
{
    return reason == REASON_NONE ? "" : reason_get_info(reason)->code;
}

static void build_batch_key(struct buf *key, const struct row_decision *row)
{
    key->len = 0;
    buf_add_bytes(key, &row->location.file, sizeof row->location.file);
    buf_add_char(key, (char)row->reason);
    buf_add_cstr(key, row->column);
    if (row->result) {
        buf_add_char(key, '\0');
        buf_add_cstr(key, row->result);
    }
}

static void flush_batch(struct journal *journal, sqlite3_stmt *insert, int64_t id,
                        struct decision_row_batch *batch, const struct job_input *inputs)
{
    const struct row_decision *row = batch->first;
    if (batch->lines.len)
        db_rerun_statement(&journal->db, insert, "ittttb", id, inputs[row->location.file].sha256,
                           get_reason_code(row->reason), row->column, row->result,
                           buf_get_str(&batch->lines));
    buf_free(&batch->lines);
}

void journal_add_decision_rows(struct journal *journal, int64_t id, const row_decision_list *rows,
                               const struct job_input *inputs)
{
    LIST(struct decision_row_batch) batches = {};
    struct dict keys = {};
    struct buf key = {};
    sqlite3_stmt *insert = db_prepare_statement(
        &journal->db, "INSERT INTO decision_rows VALUES (?, ?, ?, ?, ?, ?)", "");
    for (size_t i = 0; i < rows->count; i++) {
        const struct row_decision *row = &rows->items[i];
        build_batch_key(&key, row);
        size_t number = dict_add_key(&keys, buf_get_str(&key));
        struct decision_row_batch *batch =
            number < batches.count ? &batches.items[number] : nullptr;
        if (!batch)
            *(batch = LIST_ADD(batches)) = (struct decision_row_batch){.first = row};
        uint32_t line = htole32(row->location.line);
        uint64_t fingerprint = htole64(row->fingerprint);
        buf_add_bytes(&batch->lines, &line, sizeof line);
        buf_add_bytes(&batch->lines, &fingerprint, sizeof fingerprint);
        if (batch->lines.len == (size_t)MAX_ROWS_PER_RECORD * ROW_BYTES)
            flush_batch(journal, insert, id, batch, inputs);
    }
    for (size_t i = 0; i < batches.count; i++)
        flush_batch(journal, insert, id, &batches.items[i], inputs);
    sqlite3_finalize(insert);
    free(batches.items);
    dict_free(&keys);
    buf_free(&key);
}

void journal_copy_decision_rows(struct journal *journal, int64_t from, int64_t to)
{
    db_execute(&journal->db,
               "INSERT INTO decision_rows SELECT ?, sha256, reason, subject, result, lines"
               " FROM decision_rows WHERE decision = ? ORDER BY rowid",
               "ii", to, from);
}

#define SELECT_DECISION_ROWS                                                   \
    "SELECT decision, sha256, kind, d.value, reason, r.subject, result, lines" \
    " FROM decision_rows r JOIN decisions d ON d.id = decision"                \
    " WHERE decision IN (SELECT value FROM json_each(?))"

constexpr uint32_t NO_INPUT = UINT32_MAX;

/* Appends the rows of `record` to `rows`. A row that a "prefer" or "same" decision replaces is
 * stored with the reason DUPLICATE, and with the description of the kept row as its result. */
static void decode_row_decisions(struct journal *journal, sqlite3_stmt *record, uint32_t file,
                                 struct arena *arena, row_decision_list *rows)
{
    struct journal_decision decision;
    parse_decision_kind(journal, db_get_column_cstr(record, 2), &decision);
    struct row_decision row = {
        .id = sqlite3_column_int64(record, 0),
        .action = decision_get_kind_info(decision.kind)->row_action,
        .location.file = file,
        .value = db_copy_column_text(record, 3, arena),
        .reason = reason_find(str_from_cstr(db_get_column_cstr(record, 4))),
        .column = db_copy_column_text(record, 5, arena),
        .result = db_copy_column_text(record, 6, arena),
    };
    if (file != NO_INPUT && row.reason == REASON_DUPLICATE &&
        (row.action == ROW_PREFER || row.action == ROW_SAME)) {
        row.action = ROW_REPLACE;
        row.value = row.result;
        row.result = nullptr;
        row.reason = REASON_NONE;
    }
    /* Each row of a repair has its own text, which is stored as its result. */
    if (decision.kind == DECISION_REPAIR) {
        row.value = row.result;
        row.result = nullptr;
    }
    struct str lines = db_get_column_bytes(record, 7);
    for (size_t offset = 0; offset + ROW_BYTES <= lines.len; offset += ROW_BYTES) {
        memcpy(&row.location.line, lines.ptr + offset, sizeof row.location.line);
        memcpy(&row.fingerprint, lines.ptr + offset + sizeof row.location.line,
               sizeof row.fingerprint);
        row.location.line = le32toh(row.location.line);
        row.fingerprint = le64toh(row.fingerprint);
        *LIST_ADD(*rows) = row;
    }
}

/* Maps a checksum to a linked list of input files: `first` is indexed by checksum and `next` by
 * file. */
struct input_checksum_index {
    struct dict checksums;
    size_t *first;
    size_t *next;
};

static struct input_checksum_index index_inputs_by_checksum(const struct job *job)
{
    struct input_checksum_index input_index = {
        .first = mem_calloc(job->input_count, sizeof(size_t)),
        .next = mem_calloc(job->input_count, sizeof(size_t))};
    for (size_t file = job->input_count; file-- > 0;) {
        size_t known_count = input_index.checksums.keys.count;
        size_t number =
            dict_add_key(&input_index.checksums, str_from_cstr(job->inputs[file].sha256));
        input_index.next[file] = number < known_count ? input_index.first[number] : NONE;
        input_index.first[number] = file;
    }
    return input_index;
}

bool journal_read_row_decisions(struct journal *journal, struct id_list ids, const struct job *job,
                                struct arena *arena, row_decision_list *rows, bool *found,
                                struct error *error)
{
    if (!ids.count)
        return true;
    struct input_checksum_index input_index = index_inputs_by_checksum(job);
    sqlite3_stmt *record =
        db_prepare_statement(&journal->db, SELECT_DECISION_ROWS " ORDER BY decision, r.rowid", "t",
                             journal_serialize_id_list(ids, arena));
    while (db_fetch_row(&journal->db, record)) {
        size_t number =
            dict_find_key(&input_index.checksums, str_from_cstr(db_get_column_cstr(record, 1)));
        if (number == DICT_ABSENT)
            continue;
        if (found)
            found[sqlite3_column_int64(record, 0) - 1] = true;
        for (size_t file = input_index.first[number]; file != NONE; file = input_index.next[file])
            decode_row_decisions(journal, record, (uint32_t)file, arena, rows);
    }
    dict_free(&input_index.checksums);
    free(input_index.first);
    free(input_index.next);
    return db_report_error(&journal->db, error);
}

bool journal_read_answers(struct journal *journal, struct id_list ids, struct arena *arena,
                          row_decision_list *rows, struct error *error)
{
    if (!ids.count)
        return true;
    sqlite3_stmt *record =
        db_prepare_statement(&journal->db,
                             SELECT_DECISION_ROWS " AND kind IN ('same', 'distinct')"
                                                  " ORDER BY decision, r.subject, r.rowid",
                             "t", journal_serialize_id_list(ids, arena));
    while (db_fetch_row(&journal->db, record))
        decode_row_decisions(journal, record, NO_INPUT, arena, rows);
    return db_report_error(&journal->db, error);
}

void journal_set_decision_undone(struct journal *journal, int64_t id, int64_t undo)
{
    db_execute(&journal->db, "UPDATE decisions SET undone_by = ? WHERE id = ?", "ii", undo, id);
}

void journal_set_decision_applied(struct journal *journal, const struct journal_decision *decision)
{
    db_execute(&journal->db,
               "UPDATE decisions SET pending = 0, applied_run = ?, replaced = ?,"
               " applied_commit = (SELECT last_commit FROM workspace) WHERE id = ?",
               "iti", decision->applied_run, decision->replaced_json, decision->id);
}

void journal_reset_edits_to_pending(struct journal *journal)
{
    /* Only decisions that edit the rules store a replaced value. */
    db_execute(&journal->db,
               "UPDATE decisions SET pending = 1, applied_run = 0"
               " WHERE applied_commit = (SELECT last_commit FROM workspace)"
               " AND iif(kind = 'undo', target, id) IN"
               " (SELECT id FROM decisions WHERE replaced != '')",
               "");
}
