#include "ui/column_settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "store/receipt/signer.h"

enum {
    WIDTH_MAX = 1000
};

/* Returns the path of the settings of `workspace`, or null. The caller frees the path. */
static char *get_settings_path(const struct workspace *workspace)
{
    char *key_path = signer_get_default_path();
    char *config_directory = key_path ? path_dirname(key_path) : nullptr;
    char *absolute_path = realpath(workspace->path, nullptr);
    char *path = config_directory && absolute_path
                     ? mem_format_text("%s/layouts/%016" PRIx64 ".json", config_directory,
                                       str_hash_with_seed(0, str_from_cstr(absolute_path)))
                     : nullptr;
    free(key_path);
    free(config_directory);
    free(absolute_path);
    return path;
}

/* Returns the settings of `session`, keyed by column name; empty if the file is missing or
 * invalid. */
static cJSON *get_settings(struct session *session)
{
    if (session->column_settings)
        return session->column_settings;
    struct error ignored;
    char *path = get_settings_path(session->workspace);
    cJSON *settings = path ? json_load(path, &ignored) : nullptr;
    free(path);
    if (!cJSON_IsObject(settings)) {
        cJSON_Delete(settings);
        settings = cJSON_CreateObject();
    }
    return session->column_settings = settings;
}

static bool write_settings(const cJSON *settings, char *path, struct error *error)
{
    struct arena arena = {};
    const char *temp_path = arena_format_text(&arena, "%s.%ld", path, (long)getpid());
    bool ok = path_for_each_parent(path, 0, file_make_directory, error) &&
              file_save(temp_path, str_from_cstr(json_print(&arena, settings)), error) &&
              (rename(temp_path, path) == 0 || error_errno(error, "cannot save %s", path));
    if (!ok)
        unlink(temp_path);
    arena_free(&arena);
    return ok;
}

static void save_settings(struct session *session)
{
    struct error error = {.message = "HOME is not set."};
    char *path = get_settings_path(session->workspace);
    session->layout_revision++;
    if (!path || !write_settings(session->column_settings, path, &error))
        session_show_message(session, ROLE_WARNING, "The layout lasts only until you quit: %s",
                             error.message);
    free(path);
}

struct column_setting column_settings_get(struct session *session, const char *name,
                                          struct column_setting fallback)
{
    const cJSON *entry = json_get_member(get_settings(session), name);
    if (!entry)
        return fallback;
    return (struct column_setting){cJSON_IsTrue(json_get_member(entry, "hidden")),
                                   cJSON_IsTrue(json_get_member(entry, "pinned")),
                                   (int)min_size(json_get_count(entry, "width"), WIDTH_MAX)};
}

void column_settings_set(struct session *session, const char *name, struct column_setting setting)
{
    cJSON_DeleteItemFromObjectCaseSensitive(get_settings(session), name);
    cJSON *entry = cJSON_AddObjectToObject(session->column_settings, name);
    cJSON_AddBoolToObject(entry, "hidden", setting.is_hidden);
    cJSON_AddBoolToObject(entry, "pinned", setting.is_pinned);
    json_add_count(entry, "width", (uint64_t)setting.width);
    save_settings(session);
}

void column_settings_reset(struct session *session)
{
    cJSON_Delete(session->column_settings);
    session->column_settings = cJSON_CreateObject();
    save_settings(session);
}
