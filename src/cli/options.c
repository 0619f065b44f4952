#include "cli/options.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/name_suggester.h"
#include "cli/command_table.h"
#include "store/receipt/signing.h"

const struct option_spec option_specs[OPTION_COUNT] = {
    [OPTION_RULES] = {"rules", "RULES", "the rules file", 'r'},
    [OPTION_WORKSPACE] = {"workspace", "DIR", "the workspace (default: the one in this directory)",
                          'w'},
    [OPTION_RUN] = {"run", "N", "use run N (default: the newest delivery's current run)"},
    [OPTION_JSON] = {"json", nullptr, "print one JSON value"},
    [OPTION_NOTE] = {"note", "TEXT", "the reason, recorded in the log"},
    [OPTION_KEY] = {"key", "FILE", "the private key that signs receipts"},
    [OPTION_NO_SIGN] = {"no-sign", nullptr, "leave the receipt unsigned"},
    [OPTION_EXPECT] = {"expect", "COLUMN=TOTAL", "hold the run unless COLUMN sums to TOTAL"},
    [OPTION_ORIGIN] = {"origin", "TEXT", "where the input came from, for the receipt"},
    [OPTION_STRICT] = {"strict", nullptr, "exit with 3 if quarantined, drifting or overdue"},
    [OPTION_SIMILAR] = {"similar", nullptr, "show clusters of similar spellings"},
    [OPTION_SAMPLE] = {"sample", "N", "select N rows at random"},
    [OPTION_MATCH] = {"match", "KIND", "map by exact (the default), prefix, contains or regex"},
    [OPTION_SOURCE] = {"source", "COLUMN",
                       "declare the mapped column as a category read from COLUMN"},
    [OPTION_FACTOR] = {"factor", "X", "multiply the amounts of the mapped rows by X"},
    [OPTION_ALWAYS] = {"always", nullptr, "also apply to every later delivery"},
    [OPTION_REASON] = {"reason", "REASON", "select rows by reason, such as UNMAPPED"},
    [OPTION_COLUMN] = {"column", "COLUMN", "restrict to this column"},
    [OPTION_COLUMNS] = {"columns", "A,B", "compare these columns by similarity"},
    [OPTION_EXACT] = {"exact", "A,B", "require equal values in these columns"},
    [OPTION_WITHIN] = {"within", "COLUMN=DAYS", "require dates at most DAYS apart"},
    [OPTION_VALUE] = {"value", "VALUE", "restrict to this value"},
    [OPTION_SEARCH] = {"search", "TEXT", "list only entries that contain TEXT"},
    [OPTION_PRICE] = {"price", nullptr, "calculate what each suggestion would release"},
    [OPTION_BY] = {"by", "WHAT", "what to group by"},
    [OPTION_SORT] = {"sort", "ORDER", "the sort order"},
    [OPTION_FATE] = {"fate", "FATE", "clean (default), quarantined, dropped, blanked or warned"},
    [OPTION_WHERE] = {"where", "EXPR", "use only the rows for which EXPR is true"},
    [OPTION_LIMIT] = {"limit", "N", "list at most N rows"},
    [OPTION_CSV] = {"csv", nullptr, "print CSV"},
    [OPTION_SAVE] = {"save", "FILE", "write CSV to the new file FILE"},
    [OPTION_DRY_RUN] = {"dry-run", nullptr, "show the result without changing anything"},
    [OPTION_ALL] = {"all", nullptr, "include the earlier deliveries"},
    [OPTION_OUT] = {"out", "DIR", "write the released and withdrawn rows to DIR"},
    [OPTION_PUB] = {"pub", "FILE", "require this signer's key (repeatable)"},
    [OPTION_DATA] = {"data", "FILE", "check this file against the last receipt"},
    [OPTION_WARN_DRIFT] = {"warn-drift", nullptr, "list the steps that changed a count or total"},
    [OPTION_RERUN] = {"rerun", nullptr, "recompute the outputs and compare them"},
    [OPTION_KEEP] = {"keep", "N", "keep the newest N deliveries"},
    [OPTION_TABLE] = {"table", "NAME", "the table for the clean rows"},
    [OPTION_REJECTS] = {"rejects", "NAME", "also fill this table with the open rejects"},
    [OPTION_ACCEPT_COLUMNS] = {"accept-columns", nullptr, "alter the table if the columns changed"},
    [OPTION_FORGET] = {"forget", nullptr, "stop prune from waiting for this target"},
    [OPTION_REDO] = {"redo", nullptr, "redo the decision that you last undid"},
    [OPTION_APPROVE_ABOVE] = {"approve-above", "AMOUNT", "the threshold, or none"},
    [OPTION_EFFECT] = {"effect", "CODE", "approve only if the effect still has this code"},
    [OPTION_THROUGH] = {"through", "DELIVERY", "the last delivery (default: the newest)"},
    [OPTION_CARRY_FORWARD] = {"carry-forward", nullptr, "close although rows are open"},
    [OPTION_CLOSED] = {"closed", nullptr, "also prune closed deliveries"},
    [OPTION_FROM] = {"from", "RUN_OR_STEP", "read the output of this run or step"},
    [OPTION_MAN] = {"man", nullptr, "print the manual as man page source"},
    [OPTION_HELP] = {"help", nullptr, "show help, with examples", 'h'},
    [OPTION_VERSION] = {"version", nullptr, "show the version"},
};

struct option_parser {
    const char *const *next;
    const char *const *end;
    struct invocation *invocation;
    const struct command *command; /* null until the first operand is parsed */
    const char *unknown;           /* the first unrecognized option argument, or null */
};

size_t command_count_options(const struct command *command)
{
    size_t count = 0;
    while (count < COMMAND_OPTIONS_MAX && command->options[count] != OPTION_END)
        count++;
    return count;
}

void options_append_label(struct buf *out, enum option option)
{
    const struct option_spec *spec = &option_specs[option];
    if (spec->letter)
        buf_printf(out, "-%c, ", spec->letter);
    buf_printf(out, "--%s", spec->name);
    if (spec->argument)
        buf_printf(out, " %s", spec->argument);
}

/* Returns true if `argument` is one or two dashes followed by a letter. Negative amounts such as
 * -12.50 and -$5, and a single dash, are operands. */
static bool has_option_syntax(const char *argument)
{
    return argument[0] == '-' && ascii_is_letter(argument[argument[1] == '-' ? 2 : 1]);
}

/* Returns the text of `argument` between the leading dashes and any "=". */
static struct str get_option_name(const char *argument)
{
    argument += strspn(argument, "-");
    return (struct str){argument, strcspn(argument, "=")};
}

static enum option find_option(const char *argument)
{
    for (enum option option = OPTION_END + 1; option < OPTION_COUNT; option++) {
        const struct option_spec *spec = &option_specs[option];
        if (argument[1] == '-' ? str_equal(get_option_name(argument), str_from_cstr(spec->name))
                               : argument[1] == spec->letter && !argument[2])
            return option;
    }
    return OPTION_END;
}

/* Consumes and returns the next argument of `parser`. Returns null if no argument remains or the
 * next argument is a known option, so `--note --json` reports a missing value. */
static const char *consume_value(struct option_parser *parser)
{
    if (parser->next == parser->end ||
        (has_option_syntax(*parser->next) && find_option(*parser->next) != OPTION_END))
        return nullptr;
    return *parser->next++;
}

static bool parse_option(struct option_parser *parser, const char *argument, struct error *error)
{
    enum option option = find_option(argument);
    if (option == OPTION_END) {
        parser->unknown = parser->unknown ? parser->unknown : argument;
        return true;
    }
    const struct option_spec *spec = &option_specs[option];
    const char *equals = strchr(argument, '=');
    if (equals && !spec->argument)
        return error_set(error, STATUS_USAGE, "--%s takes no value.", spec->name);
    const char *value = !spec->argument ? "" : equals ? equals + 1 : consume_value(parser);
    if (!value)
        return error_set(error, STATUS_USAGE, "%s needs a value after it: %s %s", argument,
                         argument, spec->argument);
    if (option == OPTION_EXPECT)
        *LIST_ADD(parser->invocation->expected_totals) = value;
    else if (option == OPTION_BY)
        *LIST_ADD(parser->invocation->group_keys) = value;
    else if (option == OPTION_PUB)
        *LIST_ADD(parser->invocation->public_keys) = value;
    else if (spec->argument && parser->invocation->options[option])
        return error_set(error, STATUS_USAGE, "--%s is given twice. Keep one.", spec->name);
    parser->invocation->options[option] = value;
    return true;
}

static bool is_possible_input_path(const char *argument)
{
    return strpbrk(argument, "./") || strcmp(argument, "-") == 0 || file_exists(argument);
}

static bool parse_operand(struct option_parser *parser, const char *argument, struct error *error)
{
    if (!parser->command) {
        parser->command = commands_find_by_name(argument, error);
        if (parser->command)
            return true;
        if (!is_possible_input_path(argument))
            return false;
        parser->command = &command_start;
    }
    *LIST_ADD(parser->invocation->operands) = argument;
    return true;
}

static bool parse_arguments(struct option_parser *parser, struct error *error)
{
    while (parser->next < parser->end) {
        const char *argument = *parser->next++;
        if (strcmp(argument, "--") == 0)
            break;
        if (!(has_option_syntax(argument) ? parse_option : parse_operand)(parser, argument, error))
            return false;
    }
    while (parser->next < parser->end)
        *LIST_ADD(parser->invocation->operands) = *parser->next++;
    parser->command = parser->command ? parser->command : &command_start;
    return true;
}

/* Expands to the two printf arguments for the format "rowcall%s%s". The output is, for example,
 * "rowcall clean", or "rowcall" if `command` is command_start. */
#define NAME_ARG(command) (command)->name[0] ? " " : "", (command)->name

static bool report_unknown_option(const struct command *command, const char *dashes,
                                  struct str name, struct error *error)
{
    struct name_suggester suggester = {.input = name};
    for (size_t i = 0; i < command_count_options(command); i++)
        name_suggester_add_candidate(&suggester, option_specs[command->options[i]].name);
    name_suggester_add_candidate(&suggester, option_specs[OPTION_HELP].name);
    if (command == &command_start)
        name_suggester_add_candidate(&suggester, option_specs[OPTION_VERSION].name);
    if (suggester.best)
        return error_set(error, STATUS_USAGE, "There is no option %s%.*s here. Did you mean --%s?",
                         dashes, STR_ARG(name), suggester.best);
    return error_set(error, STATUS_USAGE,
                     "There is no option %s%.*s here. \"rowcall%s%s --help\" lists the options; "
                     "put -- before a value that starts with a dash.",
                     dashes, STR_ARG(name), NAME_ARG(command));
}

static bool accepts_option(const struct command *command, enum option option)
{
    for (size_t i = 0; i < command_count_options(command); i++)
        if (command->options[i] == option)
            return true;
    return false;
}

static bool check_options(const struct option_parser *parser, struct error *error)
{
    if (parser->unknown)
        return report_unknown_option(parser->command, parser->unknown[1] == '-' ? "--" : "-",
                                     get_option_name(parser->unknown), error);
    for (enum option option = OPTION_END + 1; option < OPTION_COUNT; option++)
        if (parser->invocation->options[option] && !accepts_option(parser->command, option))
            return report_unknown_option(parser->command, "--",
                                         str_from_cstr(option_specs[option].name), error);
    return parser->invocation->group_keys.count < 2 || parser->command == &command_totals ||
           error_set(error, STATUS_USAGE, "--by is given twice. Keep one.");
}

static bool check_operands(const struct command *command, const struct invocation *invocation,
                           struct error *error)
{
    if (invocation->operands.count > command->max_operands)
        return error_set(error, STATUS_USAGE,
                         "\"%s\" is one word too many. Put quotes around a value with spaces, or "
                         "see \"rowcall%s%s --help\".",
                         invocation->operands.items[command->max_operands], NAME_ARG(command));
    if (invocation->operands.count < command->min_operands)
        return error_set(error, STATUS_USAGE,
                         "Something is missing. Try \"%.*s\", or see \"rowcall%s%s --help\".",
                         (int)strcspn(command->examples, "\n"), command->examples,
                         NAME_ARG(command));
    return true;
}

static bool parse_run_option(struct invocation *invocation, struct error *error)
{
    const char *text = invocation->options[OPTION_RUN];
    uint64_t number = 0;
    if (text && (!str_to_uint(str_from_cstr(text), &number) || !number || number > INT64_MAX))
        return error_set(error, STATUS_USAGE,
                         "--run needs a run's number, not \"%s\". \"rowcall log\" lists the runs.",
                         text);
    invocation->run = (int64_t)number;
    return true;
}

static bool parse_no_sign_option(struct invocation *invocation, struct error *error)
{
    if (!invocation->options[OPTION_NO_SIGN])
        return true;
    if (invocation->options[OPTION_KEY])
        return error_set(error, STATUS_USAGE,
                         "--key and --no-sign contradict each other. Keep one.");
    invocation->options[OPTION_KEY] = signing_disabled;
    return true;
}

const struct command *options_parse(size_t count, const char *const *arguments,
                                    struct invocation *invocation, struct error *error)
{
    struct option_parser parser = {
        .next = arguments, .end = arguments + count, .invocation = invocation};
    if (!parse_arguments(&parser, error))
        return nullptr;
    if (invocation->options[OPTION_HELP] || invocation->options[OPTION_VERSION])
        return parser.command;
    bool valid = check_options(&parser, error) &&
                 check_operands(parser.command, invocation, error) &&
                 parse_run_option(invocation, error) && parse_no_sign_option(invocation, error);
    return valid ? parser.command : nullptr;
}

void options_free(struct invocation *invocation)
{
    free(invocation->expected_totals.items);
    free(invocation->group_keys.items);
    free(invocation->public_keys.items);
    free(invocation->operands.items);
}
