#include "store/workspace/paths.h"

#include <errno.h>
#include <stdlib.h>

#include "base/file.h"

/* Returns the absolute path of `directory`, with a trailing slash. The last components of
 * `directory` need not exist. */
static char *resolve_directory(const char *directory, struct error *error)
{
    char *existing = mem_strdup(directory);
    char *missing = mem_strdup("");
    char *real_path = nullptr;
    while (!(real_path = realpath(existing, nullptr)) && errno == ENOENT &&
           strcmp(existing, ".") != 0) {
        char *longer = mem_format_text("%s/%s", path_basename(existing), missing);
        char *parent = path_dirname(existing);
        free(missing);
        free(existing);
        missing = longer;
        existing = parent;
    }
    char *resolved =
        real_path ? mem_format_text("%s/%s", real_path[1] ? real_path : "", missing) : nullptr;
    if (!resolved)
        error_errno(error, "cannot find %s", directory);
    free(real_path);
    free(missing);
    free(existing);
    return resolved;
}

static char *resolve_path(const char *path, struct error *error)
{
    char *directory = path_dirname(path);
    char *real_path = resolve_directory(directory, error);
    char *resolved = real_path ? mem_format_text("%s%s", real_path, path_basename(path)) : nullptr;
    free(real_path);
    free(directory);
    return resolved;
}

char *paths_make_relative_path(const char *directory, const char *path, struct error *error)
{
    char *from = resolve_directory(directory, error);
    char *to = from ? resolve_path(path, error) : nullptr;
    struct buf result = {};
    if (to) {
        size_t prefix_length = 0;
        for (size_t i = 0; from[i] && from[i] == to[i]; i++)
            if (from[i] == '/')
                prefix_length = i + 1;
        for (const char *c = from + prefix_length; *c; c++)
            if (*c == '/')
                buf_add_str(&result, STR("../"));
        buf_add_cstr(&result, to + prefix_length);
    }
    char *relative = to ? buf_detach(&result) : nullptr;
    free(from);
    free(to);
    return relative;
}

char *paths_choose_shortest_path(const char *path, struct error *error)
{
    char *relative = paths_make_relative_path(".", path, error);
    char *absolute = relative ? resolve_path(path, error) : nullptr;
    bool use_relative = absolute && strlen(relative) <= strlen(absolute);
    free(use_relative ? absolute : relative);
    return use_relative ? relative : absolute;
}
