#include "export/database/target.h"

#include <stdarg.h>

bool target_is_uri(const char *location)
{
    struct str text = str_from_cstr(location);
    return str_starts_with(text, STR("postgresql://")) || str_starts_with(text, STR("postgres://"));
}

/* Appends the connection parameters of `query` that identify the database to `out`. Other
 * parameters are omitted, because they may contain credentials. */
static void append_public_parameters(struct buf *out, const char *query)
{
    static const char *const prefixes[] = {
        "host=", "hostaddr=", "port=", "dbname=", "user=", "service=", "options="};
    char separator = '?';
    while (*query++) {
        struct str parameter = {query, strcspn(query, "&")};
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            if (str_starts_with(parameter, str_from_cstr(prefixes[i]))) {
                buf_add_char(out, separator);
                buf_add_str(out, parameter);
                separator = '&';
            }
        query += parameter.len;
    }
}

const char *target_remove_password(const char *location, struct arena *arena, struct error *error)
{
    if (!target_is_uri(location)) {
        if (!strstr(location, "://") && !strstr(location, "password=") &&
            !strstr(location, "dbname="))
            return location;
        error_set(error, STATUS_USAGE,
                  "The target must be the path of a SQLite file, or a URI such as "
                  "postgresql://USER@HOST/DATABASE.");
        return nullptr;
    }
    const char *authority = strstr(location, "://") + strlen("://");
    const char *user_end = authority + strcspn(authority, "@/");
    const char *host = *user_end == '@' ? user_end + 1 : authority;
    /* With an unescaped @ or / in the password, libpq would parse part of the password as the host,
     * and include it in error messages. */
    if (strchr(host, '@')) {
        error_set(error, STATUS_USAGE,
                  "The target URI has an @ that does not end its user name and password. Within "
                  "those and in parameters, write @ as %%40 and / as %%2F.");
        return nullptr;
    }
    struct buf label = {};
    buf_add_bytes(&label, location, (size_t)(authority - location));
    if (host != authority)
        buf_printf(&label, "%.*s@", (int)strcspn(authority, ":@"), authority);
    size_t host_length = strcspn(host, "?");
    buf_add_bytes(&label, host, host_length);
    append_public_parameters(&label, host + host_length);
    return arena_consume_buf(arena, &label);
}

bool target_connect(struct target *target, const char *location, struct error *error)
{
    target->driver = target_is_uri(location) ? &postgres_driver : &sqlite_driver;
    return target->driver->connect(target, location, error);
}

void target_close(struct target *target)
{
    if (target->connection)
        target->driver->disconnect(target);
    arena_free(&target->arena);
}

const char *target_quote_identifiers(struct target *target, struct text_list names)
{
    struct buf quoted = {};
    for (size_t i = 0; i < names.count; i++) {
        buf_add_cstr(&quoted, i ? ", \"" : "\"");
        for (const char *cursor = names.items[i]; *cursor; cursor++) {
            if (*cursor == '"')
                buf_add_char(&quoted, '"');
            buf_add_char(&quoted, *cursor);
        }
        buf_add_char(&quoted, '"');
    }
    return arena_consume_buf(&target->arena, &quoted);
}

const char *target_quote_identifier(struct target *target, const char *name)
{
    return target_quote_identifiers(target, (struct text_list){&name, 1});
}

bool target_run_statement(struct target *target, struct error *error, const char *format, ...)
{
    struct buf sql = {};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&sql, format, arguments);
    va_end(arguments);
    bool ok =
        target->driver->execute(target, buf_get_cstr(&sql), (struct text_list){}, nullptr, error);
    buf_free(&sql);
    return ok;
}
