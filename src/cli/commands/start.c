/* start.c - "rowcall FILE...": draft rules if there are none, clean, and open the review. */
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "cli/commands/clean.h"
#include "cli/commands/init.h"
#include "cli/output/print.h"
#include "infer/draft.h"
#include "ui/review.h"

static bool is_rereadable(const char *operand)
{
    struct stat status;
    return strcmp(operand, "-") != 0 &&
           (stat(operand, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static bool find_or_draft_rules(const struct invocation *invocation, struct error *error)
{
    if (file_exists(invocation->options[OPTION_RULES])) {
        print_message("Using the rules in %s.", invocation->options[OPTION_RULES]);
        return true;
    }
    for (size_t i = 0; i < invocation->operands.count; i++)
        if (!is_rereadable(invocation->operands.items[i]))
            return error_set(error, STATUS_USAGE,
                             "There are no rules yet, and a pipe cannot be read once to draft them "
                             "and again to clean. Save it as a file, or name rules with -r RULES.");
    if (!init_draft_and_print_rules(invocation, false, error))
        return false;
    if (!invocation->options[OPTION_JSON])
        print_result(STR("\n"));
    return true;
}

static enum status run_start(const struct invocation *original, struct error *error)
{
    struct invocation invocation = *original;
    struct clean_result result = {};
    char *default_rules = draft_get_default_path(invocation.operands.items[0]);
    if (!invocation.options[OPTION_RULES])
        invocation.options[OPTION_RULES] = default_rules;
    bool done = find_or_draft_rules(&invocation, error) &&
                clean_run_and_print_result(&invocation, &result, error) &&
                (invocation.options[OPTION_JSON] || !review_is_available() ||
                 review_open(result.workspace, result.run, invocation.options[OPTION_KEY], error));
    enum status status = done ? result.status : clean_report_failure(&invocation, error);
    clean_result_free(&result);
    free(default_rules);
    return status;
}

const struct command command_start = {
    .name = "",
    .summary = "account for every row of a messy export",
    .examples = "rowcall statement.csv\n"
                "rowcall clean payments.csv -r payments.json\n"
                "rowcall review",
    .usage = "FILE...\n"
             "COMMAND [OPTION]...",
    .description =
        "With files and no command, rowcall drafts rules if none exist (statement.json for "
        "statement.csv), cleans the files and, on a terminal, opens the review. The exit code is "
        "that of clean. --json prints the report instead of opening the review.",
    .options = {OPTION_RULES, OPTION_WORKSPACE, OPTION_EXPECT, OPTION_KEY, OPTION_NO_SIGN,
                OPTION_JSON},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run_start,
};
