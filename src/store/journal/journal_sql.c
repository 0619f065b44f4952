#include "store/journal/journal_sql.h"

static cJSON *parse_json_array(struct journal *journal, sqlite3_stmt *statement, int column)
{
    cJSON *array = cJSON_Parse(db_get_column_cstr(statement, column));
    db_check_invariant(&journal->db, cJSON_IsArray(array));
    return array;
}

struct text_list journal_parse_string_list(struct journal *journal, sqlite3_stmt *statement,
                                           int column, struct arena *arena)
{
    cJSON *array = parse_json_array(journal, statement, column);
    const char **items = arena_calloc(arena, (size_t)cJSON_GetArraySize(array), sizeof *items);
    size_t count = 0;
    JSON_EACH(item, array)
        items[count++] = arena_strdup(arena, cJSON_GetStringValue(item));
    cJSON_Delete(array);
    return (struct text_list){items, count};
}

struct id_list journal_parse_id_list(struct journal *journal, sqlite3_stmt *statement, int column,
                                     struct arena *arena)
{
    cJSON *array = parse_json_array(journal, statement, column);
    int64_t *items = arena_calloc(arena, (size_t)cJSON_GetArraySize(array), sizeof *items);
    size_t count = 0;
    JSON_EACH(item, array)
        if (db_check_invariant(&journal->db, item->valueint > 0))
            items[count++] = item->valueint;
    cJSON_Delete(array);
    return (struct id_list){items, count};
}

const char *journal_serialize_string_list(struct text_list texts, struct arena *arena)
{
    cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < texts.count; i++)
        cJSON_AddItemToArray(array, cJSON_CreateString(texts.items[i]));
    const char *packed = json_print(arena, array);
    cJSON_Delete(array);
    return packed;
}

const char *journal_serialize_id_list(struct id_list ids, struct arena *arena)
{
    struct buf text = {};
    for (size_t i = 0; i < ids.count; i++) {
        buf_add_cstr(&text, i ? "," : "");
        buf_add_uint(&text, (uint64_t)ids.items[i]);
    }
    const char *packed = arena_format_text(arena, "[%s]", buf_get_cstr(&text));
    buf_free(&text);
    return packed;
}

void journal_begin_read(struct journal *journal)
{
    db_execute(&journal->db, "SAVEPOINT reading", "");
}

bool journal_end_read(struct journal *journal, struct error *error)
{
    db_check_result(&journal->db,
                    sqlite3_exec(journal->db.handle, "RELEASE reading", nullptr, nullptr, nullptr));
    return db_report_error(&journal->db, error);
}
