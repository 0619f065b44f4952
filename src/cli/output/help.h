/* help.h - formats command definitions as terminal help. */
#ifndef ROWCALL_CLI_OUTPUT_HELP_H
#define ROWCALL_CLI_OUTPUT_HELP_H

#include "base/buf.h"
#include "cli/command.h"

/* Prints the help of `command`. The help of command_start lists all commands. */
void help_print(const struct command *command);

/* Sets `*line` to the first line of `*text`, and advances `*text`. Returns false if no text
 * remains. */
bool help_read_line(const char **text, struct str *line);
/* Appends "rowcall", the name of `command` and the usage `form` to `out`. */
void help_append_usage(struct buf *out, const struct command *command, struct str form);

#endif
