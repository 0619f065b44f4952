/* progress_bar.h - the progress bar on stderr, and the signals that cancel the current
 * operation. */
#ifndef ROWCALL_CLI_OUTPUT_PROGRESS_BAR_H
#define ROWCALL_CLI_OUTPUT_PROGRESS_BAR_H

/* The `report` callback of struct progress: draws `stage` and its completed `fraction`. Returns
 * false after SIGINT, SIGTERM or SIGHUP. */
bool progress_bar_report_progress(void *context, const char *stage, double fraction);
/* Erases the bar, and restores the previous signal actions. */
void progress_bar_clear(void);
/* Disables forced termination after a signal, so that a cancelled operation can remove temporary
 * files. Must be called before the operation starts. */
void progress_bar_disable_forced_exit(void);
/* Returns the signal that cancelled an operation, or 0. */
int progress_bar_get_signal(void);

/* The `on_commit` callback of struct progress: records a commit. `context` is unused. */
void progress_bar_record_commit(void *context);
/* Returns true if this process has committed a change to a workspace. */
bool progress_bar_has_committed(void);

#endif
