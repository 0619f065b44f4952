/* discovery.h - finds the workspaces in a directory. */
#ifndef ROWCALL_STORE_WORKSPACE_DISCOVERY_H
#define ROWCALL_STORE_WORKSPACE_DISCOVERY_H

#include "base/arena.h"
#include "base/error.h"
#include "base/text_list.h"

#define WORKSPACE_SUFFIX ".rowcall"

/* Returns true if `path` is a directory that has WORKSPACE_SUFFIX or contains review.db. */
bool discovery_is_workspace(const char *path);

/* Sets `*paths` to the sorted paths of the workspaces in `directory`, allocated in `arena`. A null
 * `directory` is the current one. Fails with STATUS_USAGE if there is no workspace. */
bool discovery_list_workspaces(const char *directory, struct arena *arena, struct text_list *paths,
                               struct error *error);

/* Returns the name of the only workspace in the current directory that ends in WORKSPACE_SUFFIX.
 * The caller frees the name. */
char *discovery_find_default_workspace(struct error *error);

#endif
