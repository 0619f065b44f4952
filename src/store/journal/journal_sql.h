/* journal_sql.h - declarations private to the journal's source files. */
#ifndef ROWCALL_STORE_JOURNAL_JOURNAL_SQL_H
#define ROWCALL_STORE_JOURNAL_JOURNAL_SQL_H

#include "store/db.h"
#include "store/journal/journal_write.h"

struct journal {
    struct db db;
};

/* Returns true if `journal` has the table `name`. An older journal lacks the newer tables until a
 * writer migrates it. */
bool journal_has_table(struct journal *journal, const char *name);

/* Returns the number of the newest closed delivery of `journal`, or 0. */
int64_t journal_query_closed_through(struct journal *journal);

/* The parse functions read the JSON array in `column` of `statement`. The serialize functions
 * format `texts` or `ids` as a JSON array. Results are allocated in `arena`. */
struct text_list journal_parse_string_list(struct journal *journal, sqlite3_stmt *statement,
                                           int column, struct arena *arena);
struct id_list journal_parse_id_list(struct journal *journal, sqlite3_stmt *statement, int column,
                                     struct arena *arena);
const char *journal_serialize_string_list(struct text_list texts, struct arena *arena);
const char *journal_serialize_id_list(struct id_list ids, struct arena *arena);

/* Reads of `journal` between these calls use one snapshot. journal_end_read also reports any
 * failure in `error`. */
void journal_begin_read(struct journal *journal);
bool journal_end_read(struct journal *journal, struct error *error);

#endif
