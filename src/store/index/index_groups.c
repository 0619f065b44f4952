/* index_groups.c - reading, searching and ordering the groups of an index. */
#include <stdlib.h>

#include "base/json.h"
#include "base/unicode.h"
#include "store/index/index_db.h"

static const char *const level_names[LEVEL_COUNT] = {
    [LEVEL_VALUE] = "value",   [LEVEL_PATTERN] = "shape", [LEVEL_PROBLEM] = "problem",
    [LEVEL_REASON] = "reason", [LEVEL_COLUMN] = "column",
};

const char *index_get_level_name(enum group_level level)
{
    return level_names[level];
}

static void read_amounts(struct index *index, const char *text, struct arena *arena,
                         struct group *group)
{
    cJSON *object = cJSON_Parse(text);
    currency_amount_list amounts = {};
    for (const cJSON *item = json_get_first_child(object); item; item = item->next) {
        struct decimal sum = {};
        db_check_invariant(&index->db,
                           decimal_parse(str_from_cstr(cJSON_GetStringValue(item)), &sum));
        currency_amount_list_add(&amounts, arena, str_from_cstr(item->string), sum);
    }
    db_check_invariant(&index->db, object);
    cJSON_Delete(object);
    group->amounts = amounts.items;
    group->amount_count = amounts.count;
}

bool index_read_group(struct index *index, int64_t id, struct arena *arena, struct group *group,
                      struct error *error)
{
    struct db *db = &index->db;
    if (!index->group_query)
        index->group_query = db_prepare_statement(
            db,
            "SELECT fate, reason, column_name, value, rows, first_row, unknown_worth, amounts,"
            " first_member, coalesce(members, rows), coalesce(first_value, g.id),"
            " coalesce(value_count, 1), (SELECT level FROM levels WHERE first_id <= ?1"
            " ORDER BY first_id DESC LIMIT 1)"
            " FROM groups g JOIN kinds k ON k.id = g.kind WHERE g.id = ?1",
            "");
    sqlite3_stmt *row = index->group_query;
    *group = (struct group){.id = id};
    if (!db_check_invariant(db, db_rerun_statement(db, row, "i", id)))
        return db_report_error(db, error);
    group->fate = fate_find(db_get_column_bytes(row, 0));
    group->reason = reason_find(db_get_column_bytes(row, 1));
    group->column = db_copy_column_text(row, 2, arena);
    group->value = arena_copy_str(arena, db_get_column_bytes(row, 3));
    group->row_count = (uint64_t)sqlite3_column_int64(row, 4);
    group->first_row = index_locate_global_line(index, (uint64_t)sqlite3_column_int64(row, 5));
    group->has_unknown_amount = sqlite3_column_int(row, 6);
    read_amounts(index, db_get_column_cstr(row, 7), arena, group);
    group->first_member = (uint64_t)sqlite3_column_int64(row, 8);
    group->member_count = (uint64_t)sqlite3_column_int64(row, 9);
    group->first_value = sqlite3_column_int64(row, 10);
    group->value_count = (uint64_t)sqlite3_column_int64(row, 11);
    while (group->level < LEVEL_COUNT &&
           strcmp(level_names[group->level], db_get_column_cstr(row, 12)) != 0)
        group->level++;
    db_check_invariant(db, group->level < LEVEL_COUNT && group->fate < FATE_COUNT);
    return db_report_error(db, error);
}

/* Merges `range` into the last element of `ranges` if the two are adjacent and have the same
 * `kind`. Otherwise appends `range`. */
static void append_member_range(member_range_list *ranges, struct member_range range)
{
    struct member_range *last = ranges->count ? &ranges->items[ranges->count - 1] : nullptr;
    if (ranges->count && last->kind == range.kind &&
        last->first_member + last->member_count == range.first_member)
        last->member_count += range.member_count;
    else
        *LIST_ADD(*ranges) = range;
}

static int compare_member_ranges(const void *left, const void *right)
{
    const struct member_range *a = left;
    const struct member_range *b = right;
    return (a->first_member > b->first_member) - (a->first_member < b->first_member);
}

bool index_list_member_ranges(struct index *index, const int64_t *ids, size_t count,
                              member_range_list *ranges, struct error *error)
{
    struct db *db = &index->db;
    member_range_list unsorted = {};
    sqlite3_stmt *row = db_prepare_statement(
        db,
        "SELECT kind, first_member, coalesce(members, rows) FROM groups WHERE id >= ? ORDER BY id",
        "");
    for (size_t i = 0; i < count; i++) {
        /* A consecutive id needs no seek. */
        bool found = i && ids[i] == ids[i - 1] + 1 ? sqlite3_step(row) == SQLITE_ROW
                                                   : db_rerun_statement(db, row, "i", ids[i]);
        if (!db_check_invariant(db, found))
            break;
        append_member_range(&unsorted,
                            (struct member_range){ids[i], sqlite3_column_int64(row, 0),
                                                  (uint64_t)sqlite3_column_int64(row, 1),
                                                  (uint64_t)sqlite3_column_int64(row, 2)});
    }
    sqlite3_finalize(row);
    if (unsorted.count)
        qsort(unsorted.items, unsorted.count, sizeof *unsorted.items, compare_member_ranges);
    LIST_EACH(range, unsorted)
        append_member_range(ranges, *range);
    free(unsorted.items);
    return db_report_error(db, error);
}

/* The user data of sql_match_text and sql_match_reason. */
struct group_search {
    struct buf needle;
    struct buf folded;
};

static bool matches_search(struct group_search *search, struct str text)
{
    return unicode_contains_folded_text(text, buf_get_str(&search->needle), &search->folded);
}

static struct str get_argument_text(sqlite3_value *argument)
{
    const char *bytes = sqlite3_value_blob(argument);
    return (struct str){bytes, (size_t)sqlite3_value_bytes(argument)};
}

static void sql_match_text(sqlite3_context *context, int, sqlite3_value **arguments)
{
    sqlite3_result_int(context,
                       matches_search(sqlite3_user_data(context), get_argument_text(arguments[0])));
}

static void sql_match_reason(sqlite3_context *context, int, sqlite3_value **arguments)
{
    enum reason reason = reason_find(get_argument_text(arguments[0]));
    sqlite3_result_int(context,
                       reason && matches_search(sqlite3_user_data(context),
                                                str_from_cstr(reason_get_info(reason)->label)));
}

/* Sets `range` to the lowest and highest id that `query` can return. */
static void find_id_range(struct index *index, const struct group_query *query, int64_t range[2])
{
    const struct group *parent = query->parent;
    enum fate fate = parent ? parent->fate : query->fate;
    if (parent && parent->level != LEVEL_COLUMN && query->level == LEVEL_VALUE) {
        range[0] = parent->first_value;
        range[1] = parent->first_value + (int64_t)parent->value_count - 1;
        return;
    }
    sqlite3_stmt *row = db_prepare_statement(
        &index->db,
        "SELECT coalesce(min(first_id), 1), coalesce(max(last_id), 0) FROM "
        "levels WHERE level = ?1 AND (fate = ?2 OR ?2 IS NULL)",
        "tt", level_names[query->level], fate == FATE_COUNT ? nullptr : fate_get_name(fate));
    while (db_fetch_row(&index->db, row))
        for (int i = 0; i < 2; i++)
            range[i] = sqlite3_column_int64(row, i);
}

/* Returns true if the result of `query` is the whole id range in stored order. */
static bool is_stored_order(const struct group_query *query)
{
    if (query->order != GROUPS_BY_STAKE || query->reason || query->column || query->value ||
        (query->search && *query->search))
        return false;
    if (query->level == LEVEL_VALUE)
        return query->parent && query->parent->level <= LEVEL_PATTERN;
    return !query->parent && query->fate != FATE_COUNT;
}

static void build_group_query(struct buf *sql, const struct group_query *query)
{
    /* Each order except GROUPS_BY_STAKE selects one text and two integer keys for
     * collect_sorted_ids. */
    static const char *const keys[] = {
        [GROUPS_BY_STAKE] = "",
        [GROUPS_BY_ROWS] = ", '', -rows, first_row",
        [GROUPS_BY_VALUE] = ", value, 0, 0",
        [GROUPS_BY_LINE] = ", '', first_row, 0",
    };
    buf_printf(sql, "SELECT id%s", keys[query->order]);
    buf_add_cstr(sql,
                 " FROM groups g WHERE id BETWEEN ?1 AND ?2"
                 " AND kind IN (SELECT id FROM kinds WHERE reason = coalesce(?3, reason)"
                 " AND reason = coalesce(?4, reason) AND column_name = coalesce(?5, column_name)"
                 " AND column_name = coalesce(?6, column_name)) AND (?7 IS NULL OR value = ?7)");
    if (query->search && *query->search) {
        buf_add_cstr(sql, " AND (finds(value) OR kind IN (SELECT id FROM kinds"
                          " WHERE finds(column_name) OR finds_reason(reason))");
        if (query->level != LEVEL_VALUE && query->level != LEVEL_COLUMN)
            buf_printf(sql,
                       " OR value_count > %d AND EXISTS (SELECT 1 FROM groups v WHERE v.id BETWEEN"
                       " g.first_value AND g.first_value + g.value_count - 1 AND finds(v.value))",
                       query->level == LEVEL_PATTERN);
        buf_add_char(sql, ')');
    }
    if (query->order == GROUPS_BY_STAKE)
        buf_add_cstr(sql, " ORDER BY unknown_worth DESC, worth DESC, rows DESC, first_row, id");
}

static const char *get_optional_reason_code(enum reason reason)
{
    return reason ? reason_get_info(reason)->code : nullptr;
}

struct group_sort_key {
    struct str text;    /* the primary key, with ASCII letters lowercased */
    int64_t numbers[3]; /* secondary keys; numbers[2] is the group id */
};

static int compare_sort_keys(const void *left, const void *right)
{
    const struct group_sort_key *a = left;
    const struct group_sort_key *b = right;
    int order = str_compare(a->text, b->text);
    for (size_t i = 0; !order && i < COUNT_OF(a->numbers); i++)
        order = (a->numbers[i] > b->numbers[i]) - (a->numbers[i] < b->numbers[i]);
    return order;
}

/* Sets `list` to the sorted group ids that the statement `row` returns. Uses qsort, which is
 * several times faster than SQLite's sorter here. */
static void collect_sorted_ids(struct db *db, sqlite3_stmt *row, struct group_list *list)
{
    LIST(struct group_sort_key) keys = {};
    struct arena arena = {};
    while (db_fetch_row(db, row)) {
        struct str value = db_get_column_bytes(row, 1);
        char *lower = arena_calloc(&arena, value.len + 1, 1);
        for (size_t i = 0; i < value.len; i++)
            lower[i] = ascii_lower(value.ptr[i]);
        *LIST_ADD(keys) =
            (struct group_sort_key){{lower, value.len},
                                    {sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3),
                                     sqlite3_column_int64(row, 0)}};
    }
    if (keys.count)
        qsort(keys.items, keys.count, sizeof *keys.items, compare_sort_keys);
    *list =
        (struct group_list){.count = keys.count, .ids = mem_calloc(keys.count, sizeof *list->ids)};
    for (size_t i = 0; i < keys.count; i++)
        list->ids[i] = keys.items[i].numbers[2];
    free(keys.items);
    arena_free(&arena);
}

static void collect_ids(struct db *db, sqlite3_stmt *row, struct group_list *list)
{
    LIST(int64_t) ids = {};
    while (db_fetch_row(db, row))
        *LIST_ADD(ids) = sqlite3_column_int64(row, 0);
    *list = (struct group_list){.count = ids.count, .ids = ids.items};
}

static void select_ids(struct index *index, const struct group_query *query, const int64_t range[2],
                       struct group_list *list)
{
    const struct group *parent = query->parent;
    struct db *db = &index->db;
    struct group_search search = {};
    struct buf sql = {};
    unicode_add_folded_text(&search.needle, str_from_cstr(query->search));
    db_check_result(db, sqlite3_create_function(db->handle, "finds", 1, SQLITE_UTF8, &search,
                                                sql_match_text, nullptr, nullptr));
    db_check_result(db, sqlite3_create_function(db->handle, "finds_reason", 1, SQLITE_UTF8, &search,
                                                sql_match_reason, nullptr, nullptr));
    build_group_query(&sql, query);
    sqlite3_stmt *row = db_prepare_statement(
        db, buf_get_cstr(&sql), "iittttt", range[0], range[1],
        get_optional_reason_code(query->reason),
        parent ? get_optional_reason_code(parent->reason) : nullptr, query->column,
        parent && parent->level != LEVEL_REASON ? parent->column : nullptr, query->value);
    (query->order == GROUPS_BY_STAKE ? collect_ids : collect_sorted_ids)(db, row, list);
    buf_free(&sql);
    buf_free(&search.needle);
    buf_free(&search.folded);
}

bool index_list_groups(struct index *index, const struct group_query *query,
                       struct group_list *list, struct error *error)
{
    int64_t range[2] = {1, 0};
    find_id_range(index, query, range);
    *list = (struct group_list){.count = (size_t)(range[1] - range[0] + 1), .first = range[0]};
    if (list->count && !is_stored_order(query)) {
        /* SQLite can redefine a function only while no statement is running. */
        for (sqlite3_stmt *statement = nullptr;
             (statement = sqlite3_next_stmt(index->db.handle, statement));)
            sqlite3_reset(statement);
        select_ids(index, query, range, list);
    }
    if (db_report_error(&index->db, error))
        return true;
    free(list->ids);
    *list = (struct group_list){};
    return false;
}
