#include <stdlib.h>

#include "base/binary_search.h"
#include "dedupe/dedupe.h"
#include "store/index/index_db.h"

static const struct {
    const char *table;
    size_t width; /* numbers per entry */
} page_lists[PAGES_COUNT] = {
    [PAGES_REJECTS] = {"reject_pages", 3},
    [PAGES_MEMBERS] = {"member_pages", 1},
    [PAGES_CLEAN] = {"clean_pages", 2},
};

const char *index_get_page_table(enum page_list list)
{
    return page_lists[list].table;
}

static void read_inputs(struct index *index)
{
    sqlite3_stmt *row = db_prepare_statement(
        &index->db, "SELECT name, encoding, lines, base FROM inputs ORDER BY file", "");
    while (db_fetch_row(&index->db, row)) {
        *LIST_ADD(index->inputs) = (struct index_input){db_copy_column_text(row, 0, &index->arena),
                                                        db_copy_column_text(row, 1, &index->arena),
                                                        (uint32_t)sqlite3_column_int64(row, 2)};
        *LIST_ADD(index->line_offsets) = (uint32_t)sqlite3_column_int64(row, 3);
    }
    db_check_invariant(&index->db, index->inputs.count > 0);
    index->has_remarks = db_execute(&index->db, "SELECT 1 FROM remarks LIMIT 1", "");
    /* An index of version 0.1.0 has no table "fills". */
    if (db_execute(&index->db, "SELECT 1 FROM sqlite_schema WHERE name = 'fills'", "") &&
        db_execute(&index->db, "SELECT 1 FROM fills LIMIT 1", ""))
        index->fill_query = db_prepare_statement(
            &index->db,
            "SELECT column_name, source, text, flags FROM fills WHERE row = ? AND column_name > ?"
            " ORDER BY column_name LIMIT 1",
            "");
}

struct index *index_open(const char *path, struct error *error)
{
    struct index *index = mem_calloc(1, sizeof *index);
    struct db *db = &index->db;
    db->path = mem_strdup(path);
    db->damage_advice = " Delete it, and the next command rebuilds it from the stored input.";
    db_check_result(db, sqlite3_open_v2(path, &db->handle,
                                        SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr));
    /* The file is immutable, so one long read transaction avoids locking for each statement. */
    db_execute_script(db, "PRAGMA temp_store = MEMORY; BEGIN");
    int64_t format = db_execute(db, "PRAGMA user_version", "");
    if (format <= INDEX_FORMAT)
        read_inputs(index);
    else
        error_set(error, STATUS_FAILED,
                  "%s has format %lld, and this rowcall knows up to %d. Upgrade rowcall.", path,
                  (long long)format, INDEX_FORMAT);
    if (format <= INDEX_FORMAT && db_report_error(db, error))
        return index;
    index_close(index);
    return nullptr;
}

void index_close(struct index *index)
{
    if (!index)
        return;
    for (size_t i = 0; i < PAGES_COUNT; i++) {
        sqlite3_finalize(index->page_caches[i].query);
        LIST_EACH(page, index->page_caches[i].pages)
            free(page->numbers.items);
        free(index->page_caches[i].pages.items);
    }
    sqlite3_finalize(index->group_query);
    sqlite3_finalize(index->position_query);
    sqlite3_finalize(index->remark_query);
    sqlite3_finalize(index->fill_query);
    sqlite3_close(index->db.handle);
    free(index->db.path);
    free(index->inputs.items);
    free(index->line_offsets.items);
    arena_free(&index->arena);
    free(index);
}

const struct index_input *index_get_inputs(const struct index *index, size_t *count)
{
    *count = index->inputs.count;
    return index->inputs.items;
}

struct row_location index_locate_global_line(const struct index *index, uint64_t global_line)
{
    return global_line_to_location(index->line_offsets.items, index->line_offsets.count,
                                   (uint32_t)global_line);
}

bool index_read_field_names(struct index *index, struct dict *names, struct error *error)
{
    sqlite3_stmt *row = db_prepare_statement(&index->db, "SELECT name FROM columns", "");
    while (db_fetch_row(&index->db, row))
        dict_add_key(names, db_get_column_bytes(row, 0));
    return db_report_error(&index->db, error);
}

bool index_find_record_position(struct index *index, struct row_location location,
                                struct record_position *position, struct error *error)
{
    struct db *db = &index->db;
    int64_t base = index->line_offsets.items[location.file];
    if (!index->position_query)
        index->position_query = db_prepare_statement(
            db, "SELECT row, offset FROM marks WHERE row <= ? ORDER BY row DESC LIMIT 1", "");
    if (db_check_invariant(
            db, db_rerun_statement(db, index->position_query, "i", base + location.line)))
        *position = (struct record_position){
            (uint64_t)sqlite3_column_int64(index->position_query, 1),
            (uint32_t)(sqlite3_column_int64(index->position_query, 0) - base)};
    return db_report_error(db, error);
}

/* Returns the base value for decoding the next delta of `page`, which belongs to `list`. */
static uint32_t get_delta_base(const struct index_page *page, enum page_list list)
{
    size_t width = page_lists[list].width;
    size_t count = page->numbers.count;
    if (list == PAGES_REJECTS)
        return count % width ? 0 : (uint32_t)page->start;
    return count < width ? 0 : page->numbers.items[count - width];
}

static void decode_page(struct index_page *page, enum page_list list, struct str text)
{
    for (size_t offset = 0; offset < text.len; offset++) {
        if (!ascii_is_digit(text.ptr[offset]))
            continue;
        bool is_negative = offset && text.ptr[offset - 1] == '-';
        uint32_t from = get_delta_base(page, list);
        uint32_t number = 0;
        for (; offset < text.len && ascii_is_digit(text.ptr[offset]); offset++)
            number = number * 10 + (uint32_t)(text.ptr[offset] - '0');
        *LIST_ADD(page->numbers) = is_negative ? from - number : from + number;
        /* A non-duplicate reject entry omits the other row's line, so pad the entry with 0. */
        while (offset < text.len && text.ptr[offset] == ']' &&
               page->numbers.count % page_lists[list].width)
            *LIST_ADD(page->numbers) = 0;
    }
}

/* Returns the page of `cache` that contains `key`, or else a new page to decode it into. */
static struct index_page *find_cached_page(struct page_cache *cache, uint64_t key)
{
    size_t end;
    FIND_LOWER_BOUND(end, cache->pages.count, cache->pages.items[end].start <= key);
    if (end && key < cache->pages.items[end - 1].end)
        return &cache->pages.items[end - 1];
    *LIST_ADD(cache->pages) = (struct index_page){};
    struct index_page *page = &cache->pages.items[end];
    memmove(page + 1, page, (cache->pages.count - 1 - end) * sizeof *page);
    *page = (struct index_page){};
    return page;
}

/* Returns the page of `list` whose range contains `key`, which is an empty page if `key` precedes
 * the first stored page. */
static const struct index_page *find_page(struct index *index, enum page_list list, uint64_t key)
{
    struct page_cache *cache = &index->page_caches[list];
    /* Every decoded page is kept, because a sorted listing reads its rows in random order. */
    struct index_page *page = find_cached_page(cache, key);
    if (key >= page->start && key < page->end)
        return page;
    if (!cache->query) {
        const char *table = page_lists[list].table;
        cache->query = db_prepare_statement(
            &index->db,
            arena_format_text(
                &index->arena,
                "SELECT coalesce(start, 0), coalesce(entries, ''), coalesce(next, 1 << 32)"
                " FROM (SELECT min(start) AS next FROM %s WHERE start > ?1) LEFT JOIN"
                " (SELECT start, entries FROM %s WHERE start <= ?1 ORDER BY start DESC LIMIT 1)",
                table, table),
            "");
    }
    page->start = page->end = key;
    page->numbers.count = 0;
    if (db_rerun_statement(&index->db, cache->query, "i", (int64_t)key)) {
        page->start = (uint64_t)sqlite3_column_int64(cache->query, 0);
        page->end = (uint64_t)sqlite3_column_int64(cache->query, 2);
        decode_page(page, list, db_get_column_bytes(cache->query, 1));
    }
    return page;
}

/* Returns the last entry of `list` whose first number is at most `key`, or null. */
static const uint32_t *find_entry(struct index *index, enum page_list list, uint64_t key)
{
    const struct index_page *page = find_page(index, list, key);
    size_t width = page_lists[list].width;
    size_t end;
    FIND_LOWER_BOUND(end, page->numbers.count / width, page->numbers.items[end * width] <= key);
    return end ? &page->numbers.items[(end - 1) * width] : nullptr;
}

bool index_read_member(struct index *index, const struct group *group, uint64_t member_index,
                       struct row_location *location, struct error *error)
{
    uint64_t member_number = group->first_member + member_index;
    const struct index_page *page = find_page(index, PAGES_MEMBERS, member_number);
    if (db_check_invariant(&index->db, member_number - page->start < page->numbers.count))
        *location =
            index_locate_global_line(index, page->numbers.items[member_number - page->start]);
    return db_report_error(&index->db, error);
}

bool index_locate_clean_row(struct index *index, uint64_t ordinal, struct row_location *location,
                            struct error *error)
{
    const uint32_t *span = find_entry(index, PAGES_CLEAN, ordinal);
    if (span)
        *location = index_locate_global_line(index, span[1] + (ordinal - span[0]));
    db_check_invariant(&index->db, span);
    return db_report_error(&index->db, error);
}

bool index_read_duplicate(struct index *index, struct row_location location, struct arena *arena,
                          struct duplicate *duplicate, struct error *error)
{
    uint32_t global_line = index->line_offsets.items[location.file] + location.line;
    /* A duplicate reason is always the last of a row's reasons. */
    const uint32_t *entry = find_entry(index, PAGES_REJECTS, global_line);
    struct group group;
    *duplicate = (struct duplicate){.location = location};
    if (!entry || entry[0] != global_line)
        return db_report_error(&index->db, error);
    if (!index->remark_query)
        index->remark_query =
            db_prepare_statement(&index->db, "SELECT other FROM remarks WHERE row = ?", "");
    if (index->has_remarks &&
        db_rerun_statement(&index->db, index->remark_query, "i", (int64_t)global_line))
        duplicate->other_description = db_copy_column_text(index->remark_query, 0, arena);
    if (entry[2])
        duplicate->other = index_locate_global_line(index, entry[2]);
    if (!entry[2] && !duplicate->other_description)
        return db_report_error(&index->db, error);
    if (!index_read_group(index, entry[1], arena, &group, error))
        return false;
    duplicate->reason = group.reason;
    duplicate->rule_name = group.column;
    duplicate->is_warning = group.fate == FATE_WARNED;
    duplicate->is_decided = group.reason == REASON_DUPLICATE && !group.value.len;
    return true;
}

bool index_read_fills(struct index *index, struct row_location location,
                      const struct row_schema *schema, struct cell_fill_list *fills,
                      struct error *error)
{
    sqlite3_stmt *query = index->fill_query;
    int64_t global_line = (int64_t)index->line_offsets.items[location.file] + location.line;
    cell_fill_list_free(fills);
    for (const char *name = "";
         query && db_rerun_statement(&index->db, query, "it", global_line, name);) {
        name = db_copy_column_text(query, 0, &fills->arena);
        struct cell_fill fill = {
            location, index_locate_global_line(index, (uint64_t)sqlite3_column_int64(query, 1)),
            row_schema_find_field(schema, name), cell_wrap_str(db_get_column_bytes(query, 2))};
        fill.cell.flags = (uint32_t)sqlite3_column_int64(query, 3);
        if (fill.field != NONE)
            cell_fill_list_add(fills, fill);
    }
    return db_report_error(&index->db, error);
}
