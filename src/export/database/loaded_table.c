#include "export/database/loaded_table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "base/timestamp.h"
#include "export/database/table_schema.h"

#define RECORDS_TABLE "_rowcall_loads"
#define SELECT_RECORDS \
    "SELECT delivery, run, checksum, row_count, feed FROM " RECORDS_TABLE " WHERE table_name = $1"

enum {
    RECORD_WIDTH = 5 /* the columns of SELECT_RECORDS */
};

static bool run_query(const struct loaded_table *table, const char *sql,
                      const char *const *parameters, size_t parameter_count,
                      struct text_list *cells, struct error *error)
{
    return table->target->driver->execute(
        table->target, sql, (struct text_list){parameters, parameter_count}, cells, error);
}

static const char *format_integer(const struct loaded_table *table, int64_t number)
{
    return arena_format_text(&table->target->arena, "%" PRId64, number);
}

/* Creates RECORDS_TABLE in `target` if it is absent. Checks for the table first, because CREATE
 * TABLE IF NOT EXISTS always requires the CREATE privilege. */
static bool create_records_table(struct target *target, struct error *error)
{
    struct text_list columns;
    return target->driver->begin_transaction(target, RECORDS_TABLE, error) &&
           table_schema_read_columns(target, RECORDS_TABLE, &columns, error) &&
           (columns.count ||
            target_run_statement(
                target, error,
                "CREATE TABLE " RECORDS_TABLE " (table_name %s, delivery bigint,"
                " run bigint NOT NULL, checksum text NOT NULL, row_count bigint NOT NULL,"
                " feed text NOT NULL, columns text NOT NULL, loaded_at text NOT NULL,"
                " PRIMARY KEY (table_name, delivery))",
                target->driver->table_name_type)) &&
           target_run_statement(target, error, "COMMIT");
}

static struct load_record parse_record(const char *const *cells)
{
    return (struct load_record){strtoll(cells[0], nullptr, 10), strtoll(cells[1], nullptr, 10),
                                cells[2], strtoull(cells[3], nullptr, 10), false};
}

static bool check_table_owner(const struct loaded_table *table, struct error *error)
{
    const char *const parameters[] = {table->name, table->feed_id};
    struct text_list other_feeds = {};
    return run_query(table,
                     "SELECT 1 FROM " RECORDS_TABLE " WHERE table_name = $1 AND feed != $2 LIMIT 1",
                     parameters, COUNT_OF(parameters), &other_feeds, error) &&
           (!other_feeds.count ||
            error_set(error, STATUS_REFUSED,
                      "The table \"%s\" in %s is loaded from another workspace, or with other "
                      "contents. Give each its own table, or drop this one first.",
                      table->name, table->target->label));
}

/* Deletes the records that remain after `table` was dropped. */
static bool delete_records(const struct loaded_table *table, struct error *error)
{
    return run_query(table, "DELETE FROM " RECORDS_TABLE " WHERE table_name = $1", &table->name, 1,
                     nullptr, error);
}

static int compare_records(const void *left, const void *right)
{
    int64_t a = ((const struct load_record *)left)->delivery;
    int64_t b = ((const struct load_record *)right)->delivery;
    return (a > b) - (a < b);
}

static struct load_record *find_record(const struct loaded_table *table, int64_t delivery)
{
    const struct load_record key = {.delivery = delivery};
    return table->records.count ? bsearch(&key, table->records.items, table->records.count,
                                          sizeof key, compare_records)
                                : nullptr;
}

const struct load_record *loaded_table_find_record(const struct loaded_table *table,
                                                   int64_t delivery)
{
    return find_record(table, delivery);
}

/* Sets `is_intact` in each record of `table`. Fails with STATUS_REFUSED if `table` has rows without
 * a load record. `has_delivery_column` is false if `table` lacks DELIVERY_COLUMN. */
static bool verify_row_counts(struct loaded_table *table, bool has_delivery_column,
                              struct error *error)
{
    struct text_list counts;
    const char *sql =
        arena_format_text(&table->target->arena, "SELECT %s, count(*) FROM %s GROUP BY 1",
                          has_delivery_column ? DELIVERY_COLUMN : "0 + 0",
                          target_quote_identifier(table->target, table->name));
    if (!run_query(table, sql, nullptr, 0, &counts, error))
        return false;
    LIST_EACH(record, table->records)
        record->is_intact = !record->row_count;
    for (size_t i = 0; i < counts.count; i += 2) {
        struct load_record *record = find_record(table, strtoll(counts.items[i], nullptr, 10));
        if (!record)
            return error_set(error, STATUS_REFUSED,
                             "The table \"%s\" in %s has rows that rowcall did not load, so "
                             "nothing was changed. Name a new or empty table.",
                             table->name, table->target->label);
        record->is_intact = record->row_count == strtoull(counts.items[i + 1], nullptr, 10);
    }
    return true;
}

bool loaded_table_open(struct loaded_table *table, struct error *error)
{
    struct target *target = table->target;
    struct str name = str_from_cstr(table->name);
    if (!name.len || name.len > target->driver->identifier_bytes_max ||
        str_equal_caseless(name, STR(RECORDS_TABLE)))
        return error_set(error, STATUS_USAGE,
                         "The table name \"%s\" is empty, too long or reserved. Choose another.",
                         table->name);
    struct text_list columns;
    struct text_list cells;
    if (!create_records_table(target, error) ||
        !target->driver->begin_transaction(target, table->name, error) ||
        !table_schema_read_columns(target, table->name, &columns, error) ||
        !(columns.count ? check_table_owner : delete_records)(table, error) ||
        !run_query(table, SELECT_RECORDS " ORDER BY delivery", &table->name, 1, &cells, error))
        return false;
    table->existed = columns.count;
    for (size_t i = 0; i < cells.count; i += RECORD_WIDTH)
        *ARENA_LIST_ADD(&target->arena, table->records) = parse_record(cells.items + i);
    return (!table->existed ||
            verify_row_counts(table, text_list_contains(columns, DELIVERY_COLUMN), error)) &&
           target_run_statement(target, error, "COMMIT");
}

/* Sets `*names` to the columns that every published delivery in `table` has. */
static bool list_common_columns(const struct loaded_table *table, struct text_list *names,
                                struct error *error)
{
    struct arena *arena = &table->target->arena;
    struct text_list lists;
    if (!run_query(table,
                   "SELECT DISTINCT columns FROM " RECORDS_TABLE
                   " WHERE table_name = $1 AND columns != '[]'",
                   &table->name, 1, &lists, error))
        return false;
    *names = (struct text_list){};
    for (size_t i = 0; i < lists.count; i++) {
        ARENA_LIST(const char *) common = {};
        cJSON *list = cJSON_Parse(lists.items[i]);
        JSON_EACH(name, list)
            if (cJSON_IsString(name) && (!i || text_list_contains(*names, name->valuestring)))
                *ARENA_LIST_ADD(arena, common) = arena_strdup(arena, name->valuestring);
        cJSON_Delete(list);
        *names = (struct text_list){common.items, common.count};
    }
    return true;
}

static bool replace_rows(struct loaded_table *table, const struct delivery_rows *rows,
                         struct text_list names, bool has_record, struct error *error)
{
    struct target *target = table->target;
    struct schema_request schema = {.table = table->name,
                                    .run = rows->record.run,
                                    .names = names,
                                    .columns = rows->columns,
                                    .accepts_changes = table->accepts_column_changes};
    if (rows->column_count && (!list_common_columns(table, &schema.common_names, error) ||
                               !table_schema_prepare(target, &schema, error)))
        return false;
    if (has_record && !target_run_statement(target, error, "DELETE FROM %s WHERE %s = %" PRId64,
                                            target_quote_identifier(target, table->name),
                                            DELIVERY_COLUMN, rows->record.delivery))
        return false;
    return !rows->record.row_count ||
           (target->driver->begin_copy(target, table->name, names, rows->record.delivery, error) &&
            rows->copy_rows(rows->context, target, error) &&
            target->driver->end_copy(target, error));
}

static bool save_record(const struct loaded_table *table, const struct load_record *record,
                        struct text_list names, struct error *error)
{
    cJSON *list = json_new_list(names);
    const struct timestamp now = timestamp_format(time(nullptr), TIMESTAMP_ISO);
    const char *const parameters[] = {table->name,
                                      format_integer(table, record->delivery),
                                      format_integer(table, record->run),
                                      record->checksum,
                                      format_integer(table, (int64_t)record->row_count),
                                      table->feed_id,
                                      json_print(&table->target->arena, list),
                                      now.text};
    cJSON_Delete(list);
    return run_query(table, "DELETE FROM " RECORDS_TABLE " WHERE table_name = $1 AND delivery = $2",
                     parameters, 2, nullptr, error) &&
           run_query(table, "INSERT INTO " RECORDS_TABLE " VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
                     parameters, COUNT_OF(parameters), nullptr, error);
}

bool loaded_table_replace_delivery(struct loaded_table *table, const struct delivery_rows *rows,
                                   bool *is_replaced, struct error *error)
{
    struct target *target = table->target;
    const char *const parameters[] = {table->name, format_integer(table, rows->record.delivery)};
    struct text_list cells;
    if (!target->driver->begin_transaction(target, table->name, error) ||
        !check_table_owner(table, error) ||
        !run_query(table, SELECT_RECORDS " AND delivery = $2", parameters, COUNT_OF(parameters),
                   &cells, error))
        return false;
    const struct load_record *opened = find_record(table, rows->record.delivery);
    struct load_record current = cells.count ? parse_record(cells.items) : (struct load_record){};
    bool has_changed = cells.count && (!opened || opened->run != current.run);
    bool is_superseded = has_changed && current.run >= rows->record.run;
    bool has_same_rows = !has_changed && opened && opened->is_intact &&
                         strcmp(opened->checksum, rows->record.checksum) == 0;
    *is_replaced = !is_superseded && !has_same_rows;
    struct text_list names = table_schema_list_names(target, rows->columns, rows->column_count);
    if (!rows->column_count)
        names.count = 0;
    return (!*is_replaced || replace_rows(table, rows, names, cells.count, error)) &&
           (is_superseded || save_record(table, &rows->record, names, error)) &&
           target_run_statement(target, error, "COMMIT");
}
