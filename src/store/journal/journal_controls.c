#include "store/journal/journal_controls.h"

#include <time.h>

#include "store/journal/journal_sql.h"

static const char *const kind_names[CONTROL_KIND_COUNT] = {
    [CONTROL_POLICY] = "policy", [CONTROL_APPROVE] = "approve", [CONTROL_REJECT] = "reject",
    [CONTROL_EFFECT] = "effect", [CONTROL_CLOSE] = "close",     [CONTROL_REOPEN] = "reopen",
};

const char *control_kind_get_name(enum control_kind kind)
{
    return kind_names[kind];
}

enum control_kind control_kind_find(const char *name)
{
    enum control_kind kind = 0;
    while (kind < CONTROL_KIND_COUNT && strcmp(kind_names[kind], name) != 0)
        kind++;
    return kind;
}

static struct id_list parse_decision_ids(const cJSON *decisions, struct arena *arena)
{
    int64_t *ids = arena_calloc(arena, (size_t)cJSON_GetArraySize(decisions), sizeof *ids);
    size_t count = 0;
    JSON_EACH(decision, decisions)
        ids[count++] = (int64_t)json_get_count(decision, "id");
    return (struct id_list){ids, count};
}

static struct text_list parse_amounts(const cJSON *amounts, struct arena *arena)
{
    const char **texts =
        arena_calloc(arena, (size_t)cJSON_GetArraySize(amounts), 2 * sizeof *texts);
    size_t count = 0;
    JSON_EACH(amount, amounts) {
        texts[count++] = arena_strdup(arena, amount->string);
        texts[count++] = arena_strdup(arena, cJSON_GetStringValue(amount));
    }
    return (struct text_list){texts, count};
}

static void read_event(struct journal *journal, sqlite3_stmt *row, struct arena *arena,
                       struct control_event *event)
{
    const char *text = db_copy_column_text(row, 5, arena);
    cJSON *body = cJSON_Parse(text);
    *event = (struct control_event){
        .receipt = sqlite3_column_int64(row, 0),
        .kind = control_kind_find(db_get_column_cstr(row, 1)),
        .timestamp = sqlite3_column_int64(row, 2),
        .after_run = sqlite3_column_int64(row, 3),
        .after_decision = sqlite3_column_int64(row, 4),
        .body = text,
        .user = arena_strdup(arena, json_get_text(body, "user")),
        .summary = arena_strdup(arena, json_get_text(body, "summary")),
        .note = arena_strdup(arena, json_get_text(body, "note")),
        .is_signed = *json_get_text(body, "signer"),
        .threshold = arena_strdup(arena, json_get_text(body, "approve_above")),
        .rules_sha256 = arena_strdup(arena, json_get_text(body, "rules_sha256")),
        .effect_sha256 = arena_strdup(arena, json_get_text(body, "effect_sha256")),
        .author = arena_strdup(arena, json_get_text(body, "author")),
        .decisions = parse_decision_ids(json_get_member(body, "reviewed"), arena),
        .is_approved = json_get_first_child(json_get_member(body, "approvals")),
        .amounts = parse_amounts(json_get_member(body, "amounts"), arena),
        .closed_through = (int64_t)json_get_count(body, "closed_through"),
    };
    db_check_invariant(&journal->db,
                       event->kind < CONTROL_KIND_COUNT &&
                           event->kind == control_kind_find(json_get_text(body, "kind")));
    cJSON_Delete(body);
}

static void read_events(struct journal *journal, struct arena *arena,
                        struct control_event_list *list)
{
    size_t count = (size_t)db_execute(&journal->db, "SELECT count(*) FROM controls", "");
    list->items = arena_calloc(arena, count, sizeof *list->items);
    sqlite3_stmt *row =
        db_prepare_statement(&journal->db, "SELECT * FROM controls ORDER BY receipt", "");
    while (db_fetch_row(&journal->db, row))
        if (db_check_invariant(&journal->db, list->count < count))
            read_event(journal, row, arena, &list->items[list->count++]);
}

bool journal_read_control_events(struct journal *journal, struct arena *arena,
                                 struct control_event_list *list, struct error *error)
{
    *list = (struct control_event_list){};
    journal_begin_read(journal);
    if (journal_has_table(journal, "controls"))
        read_events(journal, arena, list);
    return journal_end_read(journal, error);
}

int64_t journal_query_closed_through(struct journal *journal)
{
    if (!journal_has_table(journal, "controls"))
        return 0;
    return db_execute(&journal->db,
                      "SELECT body ->> 'closed_through' FROM controls"
                      " WHERE kind IN ('close', 'reopen') ORDER BY receipt DESC LIMIT 1",
                      "");
}

void journal_add_control_event(struct journal *journal, const cJSON *body)
{
    struct arena arena = {};
    db_execute(&journal->db,
               "INSERT INTO controls VALUES (?, ?, ?, (SELECT count(*) FROM runs),"
               " (SELECT count(*) FROM decisions), ?)",
               "itit", (int64_t)json_get_count(body, "receipt"), json_get_text(body, "kind"),
               (int64_t)time(nullptr), json_print(&arena, body));
    arena_free(&arena);
}
