#include "export/database/table_schema.h"

#include <inttypes.h>

static enum sql_type get_sql_type(const struct schema_request *request, size_t index)
{
    static const enum sql_type sql_types[TYPE_COUNT] = {
        [TYPE_INTEGER] = SQL_INTEGER, [TYPE_DECIMAL] = SQL_NUMERIC,    [TYPE_MONEY] = SQL_NUMERIC,
        [TYPE_DATE] = SQL_DATE,       [TYPE_DATETIME] = SQL_TIMESTAMP,
    };
    return index ? sql_types[request->columns[index - 1].type] : SQL_INTEGER;
}

struct text_list table_schema_list_names(struct target *target, const struct report_output *columns,
                                         size_t count)
{
    const char **names = arena_calloc(&target->arena, count + 1, sizeof *names);
    names[0] = DELIVERY_COLUMN;
    for (size_t i = 0; i < count; i++) {
        const char *name = columns[i].name;
        size_t length = min_size(strlen(name), target->driver->identifier_bytes_max);
        while ((name[length] & 0xC0) == 0x80) /* a UTF-8 continuation byte */
            length--;
        names[i + 1] = arena_copy_str(&target->arena, (struct str){name, length}).ptr;
    }
    return (struct text_list){names, count + 1};
}

bool table_schema_read_columns(struct target *target, const char *table, struct text_list *columns,
                               struct error *error)
{
    return target->driver->execute(target, target->driver->list_columns_sql,
                                   (struct text_list){&table, 1}, columns, error);
}

static bool check_unique_names(const struct schema_request *request, struct error *error)
{
    struct dict names = {};
    size_t index = 0;
    while (index < request->names.count &&
           dict_add_key(&names, str_from_cstr(request->names.items[index])) == index)
        index++;
    dict_free(&names);
    return index == request->names.count ||
           error_set(
               error, STATUS_REFUSED,
               "Run %" PRId64 " would give the table two columns named \"%s\". Rename the "
               "feed's column with \"as\" in the rules, then run rowcall replay --run %" PRId64 ".",
               request->run, request->names.items[index], request->run);
}

/* The index name is random, because the index of a renamed table keeps its name. */
static bool create_delivery_index(struct target *target, const char *quoted_table,
                                  struct error *error)
{
    struct text_list random_number;
    return target->driver->execute(target, "SELECT random()", (struct text_list){}, &random_number,
                                   error) &&
           target_run_statement(target, error, "CREATE INDEX _rowcall_%016" PRIx64 " ON %s (%s)",
                                str_hash(str_from_cstr(random_number.items[0])), quoted_table,
                                DELIVERY_COLUMN);
}

static bool create_table(struct target *target, const struct schema_request *request,
                         struct error *error)
{
    struct buf definitions = {};
    for (size_t i = 1; i <= request->names.count; i++) {
        size_t index = i % request->names.count; /* the delivery is the last column */
        buf_printf(&definitions, "%s%s %s", i > 1 ? ", " : "",
                   target_quote_identifier(target, request->names.items[index]),
                   target->driver->type_names[get_sql_type(request, index)]);
    }
    const char *table = target_quote_identifier(target, request->table);
    bool ok = target_run_statement(target, error, "CREATE TABLE %s (%s NOT NULL)", table,
                                   buf_get_cstr(&definitions)) &&
              (!target->driver->indexes_delivery || create_delivery_index(target, table, error));
    buf_free(&definitions);
    return ok;
}

static bool has_type_name(const struct target *target, enum sql_type type, const char *name)
{
    return strcmp(target->driver->type_names[type], name) == 0;
}

/* Returns a type that represents both the values of a column of type `current_name` and values of
 * `required` exactly. */
static enum sql_type get_common_type(const struct target *target, const char *current_name,
                                     enum sql_type required)
{
    if (has_type_name(target, required, current_name))
        return required;
    bool is_number = has_type_name(target, SQL_NUMERIC, current_name) ||
                     has_type_name(target, SQL_INTEGER, current_name);
    return is_number && (required == SQL_NUMERIC || required == SQL_INTEGER) ? SQL_NUMERIC
                                                                             : SQL_TEXT;
}

/* Compares column `index` of `request` with `current_type`, which is null if the table lacks the
 * column. Applies a difference if `request` accepts changes; otherwise appends it to `changes`. */
static bool reconcile_column(struct target *target, const struct schema_request *request,
                             size_t index, const char *current_type, struct buf *changes,
                             struct error *error)
{
    const char *name = request->names.items[index];
    enum sql_type required = get_sql_type(request, index);
    const char *required_name = target->driver->type_names[required];
    if (!current_type && request->accepts_changes)
        return target_run_statement(target, error, "ALTER TABLE %s ADD COLUMN %s %s",
                                    target_quote_identifier(target, request->table),
                                    target_quote_identifier(target, name), required_name);
    if (!current_type) {
        buf_printf(changes, "; \"%s\" is new", name);
        return true;
    }
    enum sql_type common = get_common_type(target, current_type, required);
    if (has_type_name(target, common, current_type))
        return true;
    if (request->accepts_changes)
        return target->driver->change_column_type(target, request->table, name, common, error);
    buf_printf(changes, "; \"%s\" needs the type %s, not %s", name, required_name, current_type);
    return true;
}

static bool reconcile_columns(struct target *target, const struct schema_request *request,
                              struct text_list current, struct error *error)
{
    struct dict current_names = {};
    for (size_t i = 0; i < current.count; i += 2)
        dict_add_key(&current_names, str_from_cstr(current.items[i]));
    struct buf changes = {};
    bool ok = true;
    for (size_t i = 0; ok && i < request->names.count; i++) {
        size_t found = dict_find_key(&current_names, str_from_cstr(request->names.items[i]));
        const char *type = found == DICT_ABSENT ? nullptr : current.items[2 * found + 1];
        ok = reconcile_column(target, request, i, type, &changes, error);
    }
    for (size_t i = 0; !request->accepts_changes && i < request->common_names.count; i++)
        if (!text_list_contains(request->names, request->common_names.items[i]))
            buf_printf(&changes, "; \"%s\" is missing", request->common_names.items[i]);
    if (ok && changes.len)
        ok = error_set(error, STATUS_REFUSED,
                       "The columns of run %" PRId64 " differ from those of the table \"%s\", so "
                       "it was not loaded:%.1200s. If that is intended, load again with "
                       "--accept-columns, which adds columns, widens types and fills missing "
                       "columns with NULL.",
                       request->run, request->table, buf_get_cstr(&changes) + 1);
    buf_free(&changes);
    dict_free(&current_names);
    return ok;
}

bool table_schema_prepare(struct target *target, const struct schema_request *request,
                          struct error *error)
{
    struct text_list current;
    if (!check_unique_names(request, error) ||
        !table_schema_read_columns(target, request->table, &current, error))
        return false;
    return current.count ? reconcile_columns(target, request, current, error)
                         : create_table(target, request, error);
}
