#include "store/journal/journal_targets.h"

#include "store/journal/journal_sql.h"

bool journal_read_targets(struct journal *journal, struct arena *arena,
                          journal_target_list *targets, struct error *error)
{
    *targets = (journal_target_list){};
    if (journal_has_table(journal, "targets")) {
        sqlite3_stmt *row = db_prepare_statement(
            &journal->db, "SELECT target, table_name, last_run FROM targets ORDER BY 1, 2", "");
        while (db_fetch_row(&journal->db, row))
            *ARENA_LIST_ADD(arena, *targets) = (struct journal_target){
                db_copy_column_text(row, 0, arena), db_copy_column_text(row, 1, arena),
                sqlite3_column_int64(row, 2)};
    }
    return db_report_error(&journal->db, error);
}

bool journal_save_target(struct journal *journal, const struct journal_target *target,
                         struct error *error)
{
    if (!journal_begin_write(journal, error))
        return false;
    db_execute(&journal->db,
               "INSERT INTO targets VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
               " SET last_run = excluded.last_run WHERE last_run < excluded.last_run",
               "tti", target->label, target->table, target->last_run);
    return journal_end_write(journal, true, error);
}

bool journal_delete_target(struct journal *journal, const struct journal_target *target,
                           bool *was_known, struct error *error)
{
    if (!journal_begin_write(journal, error))
        return false;
    *was_known = db_execute(&journal->db,
                            "DELETE FROM targets WHERE target = ? AND table_name = ? RETURNING 1",
                            "tt", target->label, target->table);
    return journal_end_write(journal, true, error);
}
