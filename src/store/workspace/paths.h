/* paths.h - relative paths, which remain valid when a workspace and its rules file move
 * together. */
#ifndef ROWCALL_STORE_WORKSPACE_PATHS_H
#define ROWCALL_STORE_WORKSPACE_PATHS_H

#include "base/error.h"

/* Returns `path`, which need not exist, relative to `directory`. Resolves symbolic links except
 * in the last component. The caller frees the result. */
char *paths_make_relative_path(const char *directory, const char *path, struct error *error);
/* Returns the relative or the absolute form of `path`, whichever is shorter. The caller frees the
 * result. */
char *paths_choose_shortest_path(const char *path, struct error *error);

#endif
