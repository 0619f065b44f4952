/* clean.h - the functions of the clean command that "rowcall FILE..." also calls. */
#ifndef ROWCALL_CLI_COMMANDS_CLEAN_H
#define ROWCALL_CLI_COMMANDS_CLEAN_H

#include "cli/command.h"
#include "ops/clean.h"

/* Cleans the operands of `invocation` with --rules, then fills and prints `result`. Returns true if
 * the run is published or held. The caller frees `result` even on failure. */
bool clean_run_and_print_result(const struct invocation *invocation, struct clean_result *result,
                                struct error *error);
/* Returns the exit code for `error`. If `error` is a refusal and `invocation` has --json, also
 * prints the refusal as JSON. */
enum status clean_report_failure(const struct invocation *invocation, const struct error *error);

#endif
