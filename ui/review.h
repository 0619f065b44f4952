/* review.h - the interactive terminal review; the only header of ui/ that other code includes. */
#ifndef ROWCALL_UI_REVIEW_H
#define ROWCALL_UI_REVIEW_H

#include <stdint.h>

#include "base/error.h"

/* Returns true if stdin and stdout are a terminal that can display the review. */
bool review_is_available(void);

/* Runs the review until the user quits. `workspace_path` is the workspace directory, or
 * null for the only one in the current directory. `run_number` is 0 for the current run of the
 * newest delivery. `key_path` is the key that signs a replay's receipt, or null for the default.
 * Without a terminal, fails with STATUS_USAGE and lists the equivalent commands in `error`. */
bool review_open(const char *workspace_path, int64_t run_number, const char *key_path,
                 struct error *error);

/* Lists the feeds in `directory`, which is null for the current one, and calls review_open for each
 * feed that the user opens, until the user quits the list. */
bool review_open_overview(const char *directory, const char *key_path, struct error *error);

/* Restores the terminal if the review is active. Does not allocate, and may be called from any
 * thread or a signal handler; the process must then exit. */
void review_restore_terminal(void);

#endif
