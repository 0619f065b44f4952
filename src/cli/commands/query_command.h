/* query_command.h - option parsing and output shared by the `rows` and `totals` commands. */
#ifndef ROWCALL_CLI_COMMANDS_QUERY_COMMAND_H
#define ROWCALL_CLI_COMMANDS_QUERY_COMMAND_H

#include "cli/command.h"
#include "query/rows/query_csv.h"

struct query_command {
    const struct invocation *invocation;
    struct workspace *workspace;
    struct query_table *table;
    struct progress progress;
};

/* Opens the table that `invocation` selects, calls `action`, and reports the deliveries that the
 * result omits or that are held. Returns the exit code. */
enum status query_command_execute(const struct invocation *invocation, struct error *error,
                                  bool (*action)(const struct query_command *, struct error *));
/* Adds the conditions of --where and --search to `filter`. */
bool query_command_add_conditions(const struct query_command *command, struct query_filter *filter,
                                  struct error *error);
/* Returns true if the command has --csv or --save. */
bool query_command_writes_csv(const struct query_command *command);
/* Writes `csv` to the --save path, or to stdout if that option is absent. */
bool query_command_write_csv(const struct query_command *command, struct query_csv csv,
                             struct error *error);

#endif
