#include "state/output_path.h"

#include <stdlib.h>

#include "base/file.h"

static char *get_absolute_path(const char *path)
{
    char *absolute_path = realpath(path, nullptr);
    if (absolute_path)
        return absolute_path;
    char *directory = path_dirname(path);
    char *real_directory = realpath(directory, nullptr);
    absolute_path =
        real_directory ? mem_format_text("%s/%s", real_directory, path_basename(path)) : nullptr;
    free(real_directory);
    free(directory);
    return absolute_path;
}

char *output_path_resolve(const struct workspace *workspace, const char *path, struct error *error)
{
    char *workspace_path = realpath(workspace->path, nullptr);
    char *absolute_path = workspace_path ? get_absolute_path(path) : nullptr;
    if (!absolute_path) {
        error_write_errno(error, "cannot write %s", path);
    } else if (str_starts_with(str_from_cstr(absolute_path), str_from_cstr(workspace_path)) &&
               strchr("/", absolute_path[strlen(workspace_path)])) {
        error_write(error, STATUS_USAGE,
                    "%s is within the workspace, where only runs are kept. Give a path outside it.",
                    path);
        free(absolute_path);
        absolute_path = nullptr;
    }
    free(workspace_path);
    return absolute_path;
}
