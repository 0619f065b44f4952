#include "store/workspace/discovery.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

#include "base/file.h"

bool discovery_is_workspace(const char *path)
{
    bool has_suffix = str_ends_with(str_from_cstr(path), STR(WORKSPACE_SUFFIX));
    char *entry = mem_format_text("%s/%s", path, has_suffix ? "" : "review.db");
    bool exists = file_exists(entry);
    free(entry);
    return exists;
}

bool discovery_list_workspaces(const char *directory, struct arena *arena, struct text_list *paths,
                               struct error *error)
{
    struct dirent **entries = nullptr;
    int entry_count = scandir(directory ? directory : ".", &entries, nullptr, alphasort);
    if (entry_count < 0 && directory && (errno == ENOENT || errno == ENOTDIR))
        return error_set(error, STATUS_USAGE,
                         "%s is not a directory. Give the directory that contains the workspaces.",
                         directory);
    if (entry_count < 0)
        return error_errno(error, "cannot read %s",
                           directory ? directory : "the current directory");
    const char *prefix = "";
    if (directory)
        prefix = arena_format_text(arena, "%.*s/", STR_ARG(path_trim_trailing_slashes(directory)));
    ARENA_LIST(const char *) found = {};
    for (int i = 0; i < entry_count; i++) {
        const char *name = entries[i]->d_name;
        const char *path = arena_format_text(arena, "%s%s", prefix, name);
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && discovery_is_workspace(path))
            *ARENA_LIST_ADD(arena, found) = path;
        free(entries[i]);
    }
    free((void *)entries);
    *paths = (struct text_list){found.items, found.count};
    return found.count || error_set(error, STATUS_USAGE,
                                    "There is no workspace in %s. Name one with -w, or start one "
                                    "with rowcall clean FILE -r RULES.",
                                    directory ? directory : "this directory");
}

char *discovery_find_default_workspace(struct error *error)
{
    struct arena arena = {};
    struct text_list paths = {};
    struct buf names = {};
    const char *example = nullptr;
    size_t suffixed_count = 0;
    discovery_list_workspaces(nullptr, &arena, &paths, error);
    for (size_t i = 0; i < paths.count; i++) {
        bool has_suffix = str_ends_with(str_from_cstr(paths.items[i]), STR(WORKSPACE_SUFFIX));
        buf_printf(&names, "%s%s", i ? ", " : "", paths.items[i]);
        example = has_suffix || !example ? paths.items[i] : example;
        suffixed_count += has_suffix;
    }
    if (example && suffixed_count != 1)
        error_set(error, STATUS_USAGE, "%s: %.1500s. Choose one, as in -w %s.",
                  suffixed_count ? "There are several workspaces here"
                                 : "There is no workspace named *" WORKSPACE_SUFFIX " here, only",
                  buf_get_cstr(&names), example);
    char *name = suffixed_count == 1 ? mem_strdup(example) : nullptr;
    buf_free(&names);
    arena_free(&arena);
    return name;
}
