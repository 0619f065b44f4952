/* command.h - the command definition, which is the input to argument parsing, help, the manual and
 * shell completion. */
#ifndef ROWCALL_CLI_COMMAND_H
#define ROWCALL_CLI_COMMAND_H

#include <stdint.h>

#include "base/error.h"

enum option {
    OPTION_END,
    OPTION_RULES,
    OPTION_WORKSPACE,
    OPTION_RUN,
    OPTION_JSON,
    OPTION_NOTE,
    OPTION_KEY,
    OPTION_NO_SIGN,
    OPTION_EXPECT,
    OPTION_ORIGIN,
    OPTION_STRICT,
    OPTION_SIMILAR,
    OPTION_SAMPLE,
    OPTION_FACTOR,
    OPTION_MATCH,
    OPTION_SOURCE,
    OPTION_ALWAYS,
    OPTION_REASON,
    OPTION_COLUMN,
    OPTION_COLUMNS,
    OPTION_EXACT,
    OPTION_WITHIN,
    OPTION_VALUE,
    OPTION_SEARCH,
    OPTION_PRICE,
    OPTION_BY,
    OPTION_SORT,
    OPTION_FATE,
    OPTION_WHERE,
    OPTION_LIMIT,
    OPTION_CSV,
    OPTION_SAVE,
    OPTION_DRY_RUN,
    OPTION_ALL,
    OPTION_OUT,
    OPTION_PUB,
    OPTION_DATA,
    OPTION_WARN_DRIFT,
    OPTION_RERUN,
    OPTION_KEEP,
    OPTION_TABLE,
    OPTION_REJECTS,
    OPTION_ACCEPT_COLUMNS,
    OPTION_FORGET,
    OPTION_REDO,
    OPTION_APPROVE_ABOVE,
    OPTION_EFFECT,
    OPTION_THROUGH,
    OPTION_CARRY_FORWARD,
    OPTION_CLOSED,
    OPTION_FROM,
    OPTION_MAN,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
};

enum {
    COMMAND_OPTIONS_MAX = 16
};

/* The parsed command line. A negative number such as -12.50 is an operand. --no-sign also sets
 * OPTION_KEY to signing_disabled. */
struct invocation {
    /* argument by enum option; null if absent, "" for a flag that is present */
    const char *options[OPTION_COUNT];
    LIST(const char *) expected_totals; /* the argument of each --expect */
    LIST(const char *) group_keys;      /* the argument of each --by */
    LIST(const char *) public_keys;     /* the argument of each --pub; no other option repeats */
    LIST(const char *) operands;        /* includes all arguments after "--" */
    int64_t run;                        /* the run number from --run, or 0 if absent */
};

struct command {
    const char *name;
    const char *summary;     /* one-line description for the help */
    const char *examples;    /* complete command lines, one per line */
    const char *usage;       /* the syntax after the name, one form per line */
    const char *description; /* unwrapped paragraphs, separated by blank lines */
    enum option options[COMMAND_OPTIONS_MAX];
    size_t min_operands;
    size_t max_operands; /* SIZE_MAX if the operand count is unlimited */
    /* Executes `invocation` and returns the exit code. main prints any message in `error`. */
    enum status (*run)(const struct invocation *invocation, struct error *error);
};

/* Each command is defined in the source file with the same name, except command_help (help.c).
 * command_start implements "rowcall FILE...", and has an empty `name`. */
extern const struct command command_approve;
extern const struct command command_attest;
extern const struct command command_clean;
extern const struct command command_close;
extern const struct command command_completion;
extern const struct command command_decide;
extern const struct command command_diff;
extern const struct command command_duplicates;
extern const struct command command_explain;
extern const struct command command_export;
extern const struct command command_groups;
extern const struct command command_help;
extern const struct command command_import;
extern const struct command command_init;
extern const struct command command_keepers;
extern const struct command command_keygen;
extern const struct command command_load;
extern const struct command command_log;
extern const struct command command_mappings;
extern const struct command command_policy;
extern const struct command command_prune;
extern const struct command command_recover;
extern const struct command command_reject;
extern const struct command command_reopen;
extern const struct command command_replay;
extern const struct command command_review;
extern const struct command command_rows;
extern const struct command command_schema;
extern const struct command command_start;
extern const struct command command_status;
extern const struct command command_totals;
extern const struct command command_test;
extern const struct command command_undo;
extern const struct command command_values;
extern const struct command command_verify;

#endif
