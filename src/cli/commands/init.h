/* init.h - drafts rules for "rowcall init" and "rowcall FILE". */
#ifndef ROWCALL_CLI_COMMANDS_INIT_H
#define ROWCALL_CLI_COMMANDS_INIT_H

#include "cli/command.h"

/* Drafts rules for the operands of `invocation`, prompts for answers on a terminal, and writes the
 * rules. If `show_preview` is true, also prints the dry-run result and the next command. */
bool init_draft_and_print_rules(const struct invocation *invocation, bool show_preview,
                                struct error *error);

#endif
