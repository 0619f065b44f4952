/* options.h - the option table and the command-line parser. */
#ifndef ROWCALL_CLI_OPTIONS_H
#define ROWCALL_CLI_OPTIONS_H

#include "base/buf.h"
#include "cli/command.h"

struct option_spec {
    const char *name; /* the long option, without "--" */
    /* The argument's placeholder in the help, or null for a flag. Shell completion suggests paths
     * for FILE, DIR and RULES. */
    const char *argument;
    const char *help;
    char letter; /* the short option character, or 0 if there is none */
};

extern const struct option_spec option_specs[OPTION_COUNT];

/* Returns the number of options that `command` accepts. */
size_t command_count_options(const struct command *command);
/* Appends the help label of `option`, such as "-r, --rules RULES", to `out`. */
void options_append_label(struct buf *out, enum option option);

/* Parses the `count` `arguments` after the program name into the zeroed `invocation`. Returns the
 * named command, command_start if none is named, or null after setting `error`. --help and
 * --version skip validation. `invocation` borrows `arguments`, and must be freed even on
 * failure. */
const struct command *options_parse(size_t count, const char *const *arguments,
                                    struct invocation *invocation, struct error *error);
void options_free(struct invocation *invocation);

#endif
