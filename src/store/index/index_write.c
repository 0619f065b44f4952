/* index_write.c - writes index.db from the reject log of a pass. */
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "engine/stats/problem_kind.h"
#include "store/index/index_pages.h"

enum {
    INSERT_BATCH_SIZE = 32, /* value groups per INSERT statement */
    PREFETCH_DISTANCE = 16,
    /* Below this reject count, the one page of each table is most of the file, so pages are small.
     */
    SMALL_REJECT_COUNT = 1000,
    LARGE_REJECT_COUNT = 10000, /* minimum reject count for large pages and a second thread */
};

/* In this schema, a "row" is a global line: a line number in the concatenated inputs. */
static const char schema[] =
    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = 128; BEGIN;"
    "CREATE TABLE inputs (file INTEGER PRIMARY KEY, name TEXT, sha256 TEXT, encoding TEXT,"
    " header_line INTEGER, base INTEGER, lines INTEGER) STRICT;"
    "CREATE TABLE columns (name TEXT) STRICT;"
    "CREATE TABLE marks (row INTEGER PRIMARY KEY, offset INTEGER) STRICT;"
    "CREATE TABLE kinds (id INTEGER PRIMARY KEY, fate TEXT, reason TEXT, column_name TEXT) STRICT;"
    "CREATE TABLE levels (first_id INTEGER PRIMARY KEY, last_id INTEGER, level TEXT, fate TEXT)"
    " STRICT;"
    "CREATE TABLE groups (id INTEGER PRIMARY KEY, kind INTEGER, value TEXT, rows INTEGER,"
    " first_row INTEGER, unknown_worth INTEGER, worth REAL, amounts TEXT, first_member INTEGER,"
    " members INTEGER, first_value INTEGER, value_count INTEGER) STRICT;"
    "CREATE TABLE reject_pages (start INTEGER PRIMARY KEY, entries TEXT) STRICT;"
    "CREATE TABLE member_pages (start INTEGER PRIMARY KEY, entries TEXT) STRICT;"
    "CREATE TABLE clean_pages (start INTEGER PRIMARY KEY, entries TEXT) STRICT;"
    "CREATE TABLE remarks (row INTEGER PRIMARY KEY, other TEXT) STRICT;"
    "CREATE TABLE fills (row INTEGER, column_name TEXT, source INTEGER, text TEXT, flags INTEGER,"
    " PRIMARY KEY (row, column_name)) STRICT, WITHOUT ROWID;"
    "CREATE VIEW rejects AS SELECT i.name AS file, start + (e.value ->> 0) - i.base AS line,"
    " k.fate, k.reason, k.column_name, g.value FROM reject_pages CROSS JOIN json_each(entries) e"
    " CROSS JOIN groups g ON g.id = e.value ->> 1 CROSS JOIN kinds k ON k.id = g.kind"
    " CROSS JOIN inputs i ON start + (e.value ->> 0) BETWEEN i.base + 1 AND i.base + i.lines;";

struct index_writer {
    struct db db;
    const struct reject_log *reject_log;
    const struct pass_stats *stats;
    struct aggregates aggregates;
    struct page_texts texts;
    LIST(struct str) currencies; /* the reject log's currencies, as quoted JSON strings */
    struct buf text;
    struct arena arena;
};

static void write_inputs(struct index_writer *writer)
{
    const struct pass_stats *stats = writer->stats;
    struct db *db = &writer->db;
    sqlite3_stmt *insert =
        db_prepare_statement(db, "INSERT INTO inputs VALUES (?, ?, ?, ?, ?, ?, ?)", "");
    int64_t base = 0;
    for (size_t i = 0; i < stats->inputs.count; i++) {
        const struct input_stats *input = &stats->inputs.items[i];
        db_rerun_statement(db, insert, "itttiii", (int64_t)i, input->name, input->sha256,
                           input->encoding, (int64_t)input->header_line, base,
                           (int64_t)input->lines);
        base += input->lines;
    }
    sqlite3_finalize(insert);
    insert = db_prepare_statement(db, "INSERT INTO columns VALUES (?)", "");
    for (size_t i = 0; i < stats->columns.count; i++)
        db_rerun_statement(db, insert, "t", stats->columns.items[i].name);
    sqlite3_finalize(insert);
}

static void write_record_positions(struct index_writer *writer)
{
    const struct reject_log *reject_log = writer->reject_log;
    /* REPLACE is required because an empty input has the same first global line as the next
     * input. */
    sqlite3_stmt *insert =
        db_prepare_statement(&writer->db, "REPLACE INTO marks VALUES (?, ?)", "");
    for (size_t i = 0; i < reject_log->line_offsets.count; i++)
        db_rerun_statement(&writer->db, insert, "ii",
                           (int64_t)reject_log->line_offsets.items[i].global_line,
                           (int64_t)reject_log->line_offsets.items[i].offset);
    sqlite3_finalize(insert);
}

static void write_problem_kinds(struct index_writer *writer)
{
    sqlite3_stmt *insert =
        db_prepare_statement(&writer->db, "REPLACE INTO kinds VALUES (?, ?, ?, ?)", "");
    for (enum group_level level = LEVEL_PROBLEM; level < LEVEL_COUNT; level++) {
        for (size_t i = 0; i < writer->aggregates.levels[level].groups.count; i++) {
            uint32_t kind = writer->aggregates.levels[level].groups.items[i].kind;
            db_rerun_statement(&writer->db, insert, "itts", (int64_t)kind,
                               fate_get_name(problem_kind_get_fate(kind)),
                               problem_kind_get_reason(kind)
                                   ? reason_get_info(problem_kind_get_reason(kind))->code
                                   : "",
                               writer->reject_log->labels.keys.items[problem_kind_get_label(kind)]);
        }
    }
    sqlite3_finalize(insert);
}

static void quote_currencies(struct index_writer *writer)
{
    for (size_t i = 0; i < writer->reject_log->stake_sums.currencies.keys.count; i++) {
        cJSON *string = json_new_string(writer->reject_log->stake_sums.currencies.keys.items[i]);
        *LIST_ADD(writer->currencies) = str_from_cstr(json_print(&writer->arena, string));
        cJSON_Delete(string);
    }
}

/* Returns the sums of `totals` as JSON such as {"USD":"49.00"}, valid until the next call. */
static struct str format_amounts(struct index_writer *writer, const struct reject_group *totals)
{
    struct buf *text = &writer->text;
    text->len = 0;
    buf_add_char(text, '{');
    for (uint32_t link = totals->first_sum; link;
         link = writer->reject_log->stake_sums.sums.items[link - 1].next) {
        const struct pooled_sum *sum = &writer->reject_log->stake_sums.sums.items[link - 1];
        buf_add_str(text, writer->currencies.items[sum->currency]);
        buf_add_str(text, STR(":\""));
        decimal_print(text, (struct decimal){sum->units, sum->scale});
        buf_add_str(text, sum->next ? STR("\",") : STR("\""));
    }
    buf_add_char(text, '}');
    return buf_get_str(text);
}

/* If `next` differs from `*fate`, stores `*first_id` to `id` - 1 as the id range of `*fate` at
 * `level`, and starts a new range at `id`. FATE_COUNT as `next` ends the last range. */
static void record_fate_range(struct index_writer *writer, enum group_level level, enum fate *fate,
                              enum fate next, int64_t *first_id, int64_t id)
{
    if (next == *fate)
        return;
    if (id > *first_id)
        db_execute(&writer->db, "INSERT INTO levels VALUES (?, ?, ?, ?)", "iitt", *first_id, id - 1,
                   index_get_level_name(level), fate_get_name(*fate));
    *fate = next;
    *first_id = id;
}

/* Prepares an INSERT of `count` value groups. Each group's id is rank + 1; `members`, `first_value`
 * and `value_count` are NULL. */
static sqlite3_stmt *prepare_value_insert(struct index_writer *writer, size_t count)
{
    struct buf sql = {};
    buf_add_cstr(&sql, "INSERT OR FAIL INTO groups VALUES ");
    for (size_t i = 0; i < count; i++)
        buf_printf(&sql, "%s(NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL)", i ? "," : "");
    sqlite3_stmt *insert = db_prepare_statement(&writer->db, buf_get_cstr(&sql), "");
    buf_free(&sql);
    return insert;
}

static void write_value_groups(struct index_writer *writer)
{
    const struct reject_log *reject_log = writer->reject_log;
    size_t count = reject_log->groups.count;
    struct arena batch = {};
    sqlite3_stmt *insert = nullptr;
    enum fate fate = FATE_COUNT;
    int64_t first_id = 1;
    int64_t member = 0;
    for (size_t rank = 0; rank < count; rank++) {
        uint32_t value = writer->aggregates.values[rank];
        uint32_t kind = reject_log_get_group_kind(reject_log, value);
        const struct reject_group *totals = &reject_log->groups.items[value];
        if (rank + PREFETCH_DISTANCE < count)
            reject_log_prefetch_groups(reject_log,
                                       writer->aggregates.values[rank + PREFETCH_DISTANCE],
                                       writer->aggregates.values[rank + PREFETCH_DISTANCE / 2]);
        if (!rank || rank == count - count % INSERT_BATCH_SIZE) {
            sqlite3_finalize(insert);
            insert = prepare_value_insert(
                writer, count - rank < INSERT_BATCH_SIZE ? count - rank : INSERT_BATCH_SIZE);
        }
        record_fate_range(writer, LEVEL_VALUE, &fate, problem_kind_get_fate(kind), &first_id,
                          (int64_t)rank + 1);
        db_bind_row(&writer->db, insert, rank % INSERT_BATCH_SIZE, "isiiidsi", (int64_t)kind,
                    reject_log_get_group_value(reject_log, value), (int64_t)totals->row_count,
                    (int64_t)totals->first_global_line, (int64_t)totals->has_unknown_amount,
                    totals->absolute_total, arena_copy_str(&batch, format_amounts(writer, totals)),
                    member);
        member += totals->row_count;
        if ((rank + 1) % INSERT_BATCH_SIZE == 0 || rank + 1 == count) {
            db_rerun_statement(&writer->db, insert, "");
            arena_reset(&batch);
        }
    }
    record_fate_range(writer, LEVEL_VALUE, &fate, FATE_COUNT, &first_id, (int64_t)count + 1);
    sqlite3_finalize(insert);
    arena_free(&batch);
}

static void write_aggregates(struct index_writer *writer)
{
    sqlite3_stmt *insert = db_prepare_statement(
        &writer->db, "INSERT INTO groups VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", "");
    int64_t id = (int64_t)writer->reject_log->groups.count + 1;
    for (enum group_level level = LEVEL_PATTERN; level < LEVEL_COUNT; level++) {
        const struct aggregate_level *level_groups = &writer->aggregates.levels[level];
        enum fate fate = FATE_COUNT;
        int64_t first_id = id;
        for (size_t i = 0; i < level_groups->groups.count; i++, id++) {
            const struct aggregate *group = &level_groups->groups.items[level_groups->order[i]];
            record_fate_range(writer, level, &fate, problem_kind_get_fate(group->kind), &first_id,
                              id);
            db_rerun_statement(&writer->db, insert, "isiiidsiiii", (int64_t)group->kind,
                               group->value, (int64_t)group->totals.row_count,
                               (int64_t)group->totals.first_global_line,
                               (int64_t)group->totals.has_unknown_amount,
                               group->totals.absolute_total, format_amounts(writer, &group->totals),
                               (int64_t)group->first_member, (int64_t)group->member_count,
                               (int64_t)group->first_rank + 1, (int64_t)group->value_count);
        }
        record_fate_range(writer, level, &fate, FATE_COUNT, &first_id, id);
    }
    sqlite3_finalize(insert);
}

static void write_pages(struct index_writer *writer)
{
    sqlite3_stmt *inserts[PAGES_COUNT];
    for (enum page_list list = 0; list < PAGES_COUNT; list++)
        inserts[list] =
            db_prepare_statement(&writer->db,
                                 arena_format_text(&writer->arena, "INSERT INTO %s VALUES (?, ?)",
                                                   index_get_page_table(list)),
                                 "");
    for (size_t i = 0; i < writer->texts.pages.count; i++) {
        const struct page_text *page = &writer->texts.pages.items[i];
        db_rerun_statement(&writer->db, inserts[page->list], "is", (int64_t)page->start,
                           page->entries);
    }
    for (enum page_list list = 0; list < PAGES_COUNT; list++)
        sqlite3_finalize(inserts[list]);
}

static void write_duplicate_descriptions(struct index_writer *writer)
{
    const struct reject_log *reject_log = writer->reject_log;
    sqlite3_stmt *insert =
        db_prepare_statement(&writer->db, "INSERT INTO remarks VALUES (?, ?)", "");
    for (size_t i = 0; i < reject_log->remarks.count; i++) {
        const struct reject_remark *remark = &reject_log->remarks.items[i];
        db_rerun_statement(&writer->db, insert, "it",
                           (int64_t)reject_log->entries.items[remark->entry].global_line,
                           remark->other_description);
    }
    sqlite3_finalize(insert);
}

static void write_fills(struct index_writer *writer)
{
    const struct pass_stats *stats = writer->stats;
    int64_t *bases = arena_calloc(&writer->arena, stats->inputs.count + 1, sizeof *bases);
    for (size_t i = 0; i < stats->inputs.count; i++)
        bases[i + 1] = bases[i] + stats->inputs.items[i].lines;
    sqlite3_stmt *insert =
        db_prepare_statement(&writer->db, "INSERT INTO fills VALUES (?, ?, ?, ?, ?)", "");
    LIST_EACH(fill, stats->fills.list)
        db_rerun_statement(
            &writer->db, insert, "itisi", bases[fill->location.file] + fill->location.line,
            stats->columns.items[fill->field].name, bases[fill->source.file] + fill->source.line,
            cell_get_text(fill->cell), (int64_t)fill->cell.flags);
    sqlite3_finalize(insert);
}

static void write_tables(void *context)
{
    struct index_writer *writer = context;
    db_execute_script(&writer->db, schema);
    db_execute_script(&writer->db,
                      arena_format_text(&writer->arena, "PRAGMA user_version = %d", INDEX_FORMAT));
    quote_currencies(writer);
    write_inputs(writer);
    write_record_positions(writer);
    write_problem_kinds(writer);
    write_value_groups(writer);
    write_aggregates(writer);
    write_duplicate_descriptions(writer);
    write_fills(writer);
}

static void encode_pages(void *context)
{
    struct index_writer *writer = context;
    page_texts_encode(&writer->texts, writer->reject_log, &writer->aggregates);
}

static void write_database(struct index_writer *writer)
{
    if (writer->reject_log->entries.count >= LARGE_REJECT_COUNT) {
        db_execute_script(&writer->db, "PRAGMA page_size = 16384");
        pipeline_run_pair(write_tables, encode_pages, writer);
    } else {
        if (writer->reject_log->entries.count < SMALL_REJECT_COUNT)
            db_execute_script(&writer->db, "PRAGMA page_size = 1024");
        write_tables(writer);
        encode_pages(writer);
    }
    write_pages(writer);
    db_execute_script(&writer->db, "COMMIT");
}

bool index_write(const char *path, const struct pass_stats *stats, struct reject_log *reject_log,
                 struct error *error)
{
    /* Creating the file here gives it the workspace's permissions instead of SQLite's default. */
    int fd = file_create(path, error);
    if (fd < 0)
        return false;
    struct index_writer writer = {
        .db.path = mem_strdup(path), .reject_log = reject_log, .stats = stats};
    aggregates_build(&writer.aggregates, reject_log);
    db_check_result(&writer.db,
                    sqlite3_open_v2(path, &writer.db.handle,
                                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr));
    write_database(&writer);
    sqlite3_close(writer.db.handle);
    bool ok = db_report_error(&writer.db, error);
    if (ok)
        ok = file_sync_and_close(fd, path, error);
    else
        close(fd);
    aggregates_free(&writer.aggregates);
    page_texts_free(&writer.texts);
    free(writer.db.path);
    free(writer.currencies.items);
    buf_free(&writer.text);
    arena_free(&writer.arena);
    return ok;
}
