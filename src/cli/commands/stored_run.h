/* stored_run.h - helpers for the commands that read a stored run. */
#ifndef ROWCALL_CLI_COMMANDS_STORED_RUN_H
#define ROWCALL_CLI_COMMANDS_STORED_RUN_H

#include "base/currency_sums.h"
#include "cli/command.h"
#include "decide/decide.h"

typedef bool stored_run_action(struct run *run, const struct invocation *invocation,
                               struct error *error);

/* Opens the run that -w and --run in `invocation` select, calls `action` on that run, and returns
 * the exit code. */
enum status stored_run_execute(const struct invocation *invocation, struct error *error,
                               stored_run_action *action);

/* Appends `value` to `out`, truncated to VALUE_LENGTH_MAX characters, or "(empty)" if empty. */
void stored_run_append_value(struct buf *out, struct str value);
/* Appends the `count` `amounts` to `out`, prefixed with ? if `has_unknown_amount` is true. */
void stored_run_append_stake(struct buf *out, const struct currency_amount *amounts, size_t count,
                             bool has_unknown_amount);
/* Appends `location` to `out` as [FILE:]N, with FILE only if `run` has several inputs. */
void stored_run_append_location(struct buf *out, const struct run *run,
                                struct row_location location);
/* Appends `prefix`, the command line that saves `decision` on `run`, and a newline to `out`. The
 * `groups` of `decision->rows` are unsupported. Without --json, a command that is too long to
 * execute is replaced with the command that opens the review. */
void stored_run_append_command(struct buf *out, const char *prefix, const struct run *run,
                               const struct invocation *invocation,
                               const struct decision *decision);

/* Parses `code`, the argument of --reason, into `*found`. An unknown `code` sets `error` to
 * STATUS_USAGE. */
bool stored_run_parse_reason(const char *code, enum reason *found, struct error *error);

#endif
