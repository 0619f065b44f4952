/* output_path.h - validates user-supplied output paths. */
#ifndef ROWCALL_STATE_OUTPUT_PATH_H
#define ROWCALL_STATE_OUTPUT_PATH_H

#include "store/workspace/workspace.h"

/* Returns the absolute form of `path`; the caller frees the result. The parent directory of `path`
 * must exist. Fails with STATUS_USAGE if `path` is inside `workspace`. */
char *output_path_resolve(const struct workspace *workspace, const char *path, struct error *error);

#endif
