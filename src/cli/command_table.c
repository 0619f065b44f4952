#include "cli/command_table.h"

#include "base/name_suggester.h"

const struct listed_command commands[] = {
    {&command_init, "Clean a file"},
    {.command = &command_clean},
    {.command = &command_review},

    {&command_groups, "Inspect a run"},
    {.command = &command_rows},
    {.command = &command_totals},
    {.command = &command_values},
    {.command = &command_mappings},
    {.command = &command_explain},
    {.command = &command_keepers},
    {.command = &command_duplicates},
    {.command = &command_export},

    {&command_decide, "Correct a run"},
    {.command = &command_import},
    {.command = &command_undo},
    {.command = &command_replay},
    {.command = &command_test},

    {&command_status, "Manage deliveries"},
    {.command = &command_load},
    {.command = &command_log},
    {.command = &command_diff},
    {.command = &command_prune},
    {.command = &command_recover},

    {&command_policy, "Approve and close"},
    {.command = &command_approve},
    {.command = &command_reject},
    {.command = &command_close},
    {.command = &command_reopen},

    {&command_keygen, "Audit"},
    {.command = &command_verify},
    {.command = &command_attest},

    {&command_help, "Help and setup"},
    {.command = &command_schema},
    {.command = &command_completion},
};

const size_t commands_count = COUNT_OF(commands);

const struct command *commands_find_by_name(const char *name, struct error *error)
{
    for (size_t i = 0; i < commands_count; i++)
        if (strcmp(commands[i].command->name, name) == 0)
            return commands[i].command;
    struct name_suggester suggester = {.input = str_from_cstr(name)};
    for (size_t i = 0; i < commands_count; i++)
        name_suggester_add_candidate(&suggester, commands[i].command->name);
    if (suggester.best)
        error_write(error, STATUS_USAGE, "There is no command \"%s\". Did you mean \"%s\"?", name,
                    suggester.best);
    else
        error_write(error, STATUS_USAGE,
                    "There is no command or file \"%s\". \"rowcall --help\" lists the commands.",
                    name);
    return nullptr;
}
