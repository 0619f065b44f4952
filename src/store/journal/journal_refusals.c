/* journal_refusals.c - reads and writes the rejected deliveries (table `refusals`) in review.db. */
#include <time.h>

#include "store/journal/journal_sql.h"

static void read_rejected_deliveries(struct journal *journal, struct arena *arena,
                                     struct refusal_list *list)
{
    size_t count = (size_t)db_execute(&journal->db, "SELECT count(*) FROM refusals", "");
    list->items = arena_calloc(arena, count, sizeof *list->items);
    sqlite3_stmt *row =
        db_prepare_statement(&journal->db, "SELECT * FROM refusals ORDER BY id", "");
    while (db_fetch_row(&journal->db, row))
        if (db_check_invariant(&journal->db, list->count < count))
            list->items[list->count++] = (struct journal_refusal){
                .id = sqlite3_column_int64(row, 0),
                .name = db_copy_column_text(row, 1, arena),
                .message = db_copy_column_text(row, 2, arena),
                .user = db_copy_column_text(row, 3, arena),
                .timestamp = sqlite3_column_int64(row, 4),
                .after_run = sqlite3_column_int64(row, 5),
                .after_delivery = sqlite3_column_int64(row, 6),
                .after_decision = sqlite3_column_int64(row, 7),
            };
}

bool journal_read_rejected_deliveries(struct journal *journal, struct arena *arena,
                                      struct refusal_list *list, struct error *error)
{
    *list = (struct refusal_list){};
    journal_begin_read(journal);
    if (journal_has_table(journal, "refusals"))
        read_rejected_deliveries(journal, arena, list);
    return journal_end_read(journal, error);
}

void journal_add_rejected_delivery(struct journal *journal, const char *name, const char *message,
                                   const char *user)
{
    db_execute(&journal->db,
               "INSERT INTO refusals VALUES (NULL, ?, ?, ?, ?, (SELECT count(*) FROM runs),"
               " (SELECT count(*) FROM deliveries), (SELECT count(*) FROM decisions))",
               "ttti", name, message, user, (int64_t)time(nullptr));
}
