/* index_db.h - declarations private to the index's source files. */
#ifndef ROWCALL_STORE_INDEX_INDEX_DB_H
#define ROWCALL_STORE_INDEX_INDEX_DB_H

#include "store/db.h"
#include "store/index/index.h"

enum {
    INDEX_FORMAT = 1
};

/* Long integer lists are stored as pages of JSON arrays, one page per SQLite row, because inserting
 * one row per reject would be slower than the pass. docs/formats.md defines the encoding. */
enum page_list {
    PAGES_REJECTS, /* (row, group, other row), sorted by row */
    PAGES_MEMBERS, /* global lines, by member number */
    PAGES_CLEAN,   /* (ordinal, row), sorted by ordinal */
    PAGES_COUNT,
};

/* A decoded page of a list, for the keys in the half-open range [`start`, `end`). */
struct index_page {
    uint64_t start;
    uint64_t end;
    LIST(uint32_t) numbers;
};

struct page_cache {
    LIST(struct index_page) pages; /* sorted by `start` */
    sqlite3_stmt *query;
};

struct index {
    struct db db;
    LIST(struct index_input) inputs;
    LIST(uint32_t) line_offsets; /* the global line before each input's first line */
    struct page_cache page_caches[PAGES_COUNT];
    sqlite3_stmt *group_query;
    sqlite3_stmt *position_query;
    sqlite3_stmt *remark_query;
    sqlite3_stmt *fill_query; /* null if the run merged no cells */
    bool has_remarks;
    struct arena arena;
};

/* Returns the name that index.db stores for `level`. */
const char *index_get_level_name(enum group_level level);
const char *index_get_page_table(enum page_list list);
struct row_location index_locate_global_line(const struct index *index, uint64_t global_line);

/* Adds to `names` the names of the input columns stored in `index`. */
bool index_read_field_names(struct index *index, struct dict *names, struct error *error);
/* Sets `position` to the start of a record at or before `location`. */
bool index_find_record_position(struct index *index, struct row_location location,
                                struct record_position *position, struct error *error);

struct duplicate;

/* Sets `duplicate->reason` to REASON_NONE unless the row at `location` is a duplicate. */
bool index_read_duplicate(struct index *index, struct row_location location, struct arena *arena,
                          struct duplicate *duplicate, struct error *error);
/* Replaces `fills` with the merged cells of the row at `location` that are fields of `schema`. */
bool index_read_fills(struct index *index, struct row_location location,
                      const struct row_schema *schema, struct cell_fill_list *fills,
                      struct error *error);

#endif
