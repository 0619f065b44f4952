/* feed_selection.h - interprets the DIRECTORY operand of status and review. */
#ifndef ROWCALL_CLI_COMMANDS_FEED_SELECTION_H
#define ROWCALL_CLI_COMMANDS_FEED_SELECTION_H

#include "cli/command.h"

struct feed_selection {
    bool is_overview;
    /* The directory of the workspaces if `is_overview` is true, otherwise the one workspace. Null
     * selects the default. */
    const char *path;
};

bool feed_selection_parse(const struct invocation *invocation, struct feed_selection *selection,
                          struct error *error);

#endif
