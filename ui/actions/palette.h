/* palette.h - the command palette: a dialog that finds a command by name as the user types. */
#ifndef ROWCALL_UI_ACTIONS_PALETTE_H
#define ROWCALL_UI_ACTIONS_PALETTE_H

#include "ui/term/keys.h"

struct palette_command {
    enum action action; /* ACTION_NONE for a command that selects a tab */
    size_t tab_index;
    const char *name;
    const char *description;
    const char *disabled_reason; /* null if the command can run in the current view */
};

/* Prompts for one of the `count` `commands`. Returns an enabled command, or null if the user
 * cancels. */
const struct palette_command *palette_prompt_command(const struct palette_command *commands,
                                                     size_t count);

#endif
