/* command_table.h - the named commands, in the order in which help lists them. */
#ifndef ROWCALL_CLI_COMMAND_TABLE_H
#define ROWCALL_CLI_COMMAND_TABLE_H

#include "cli/command.h"

struct listed_command {
    const struct command *command;
    const char *heading; /* title of the help section that `command` starts, or null */
};

extern const struct listed_command commands[];
extern const size_t commands_count;

/* Returns the command `name`, or null with `error` suggesting the closest command name. */
const struct command *commands_find_by_name(const char *name, struct error *error);

#endif
