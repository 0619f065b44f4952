#include "cli/commands/query_command.h"

#include "cli/output/outcome.h"
#include "cli/output/print.h"
#include "cli/output/progress_bar.h"

static bool parse_scope(const struct invocation *invocation, struct query_scope *scope,
                        struct error *error)
{
    const char *const *options = invocation->options;
    const char *fate = options[OPTION_FATE];
    *scope = (struct query_scope){.run_number = invocation->run,
                                  .all_deliveries = options[OPTION_ALL],
                                  .fate = fate ? fate_find(str_from_cstr(fate)) : FATE_CLEAN};
    if (scope->fate == FATE_COUNT)
        return error_set(error, STATUS_USAGE,
                         "--fate is clean, quarantined, dropped, blanked or warned, not \"%s\".",
                         fate);
    if (scope->all_deliveries && scope->run_number)
        return error_set(error, STATUS_USAGE, "--all and --run contradict each other. Keep one.");
    return !options[OPTION_JSON] || !(options[OPTION_CSV] || options[OPTION_SAVE]) ||
           error_set(error, STATUS_USAGE, "--json and --%s contradict each other. Keep one.",
                     options[OPTION_CSV] ? "csv" : "save");
}

/* Prints warnings about omitted deliveries and held reruns in `command->table`. Fails with
 * STATUS_REFUSED if the query selects the clean rows of a held run. */
static bool report_run_states(const struct query_command *command, struct error *error)
{
    const struct query_table *table = command->table;
    struct buf omissions = {};
    query_table_describe_omissions(&omissions, table);
    if (omissions.len)
        print_message("This leaves out %s. rowcall status lists the deliveries.",
                      buf_get_cstr(&omissions));
    buf_free(&omissions);
    for (size_t i = 0; i < table->run_count; i++) {
        const struct journal_run *run = query_table_get_run(table, i);
        if (query_table_has_held_rerun(table, run))
            outcome_print_held_rerun(command->workspace, run->number);
        if (run->held && table->scope.fate == FATE_CLEAN)
            return error_set(error, STATUS_REFUSED,
                             "Run %lld is held, so these rows are not published. rowcall status "
                             "says why.",
                             (long long)run->number);
    }
    return true;
}

enum status query_command_execute(const struct invocation *invocation, struct error *error,
                                  bool (*action)(const struct query_command *, struct error *))
{
    struct query_scope scope;
    struct query_command command = {.invocation = invocation, .progress = print_get_progress()};
    bool ok = parse_scope(invocation, &scope, error) &&
              (command.workspace = workspace_open(invocation->options[OPTION_WORKSPACE], error)) &&
              (command.table = query_table_open(command.workspace->path, scope, error)) &&
              action(&command, error) && print_flush_output(error) &&
              report_run_states(&command, error);
    query_table_release(command.table);
    workspace_close(command.workspace);
    return ok ? STATUS_OK : error->status;
}

bool query_command_add_conditions(const struct query_command *command, struct query_filter *filter,
                                  struct error *error)
{
    const char *search = command->invocation->options[OPTION_SEARCH];
    const char *where = command->invocation->options[OPTION_WHERE];
    const struct query_condition contains = {CONDITION_SEARCH, nullptr, str_from_cstr(search)};
    const struct query_condition is_true = {.kind = CONDITION_EXPRESSION, .source = where};
    return (!search || query_filter_add_condition(filter, command->table, contains, error)) &&
           (!where || query_filter_add_condition(filter, command->table, is_true, error) ||
            error_prefix(error, "--where"));
}

bool query_command_writes_csv(const struct query_command *command)
{
    return command->invocation->options[OPTION_CSV] || command->invocation->options[OPTION_SAVE];
}

static bool print_csv_text(void *has_failed, struct str bytes, struct error *)
{
    *(bool *)has_failed = !print_csv(bytes);
    return !*(bool *)has_failed;
}

bool query_command_write_csv(const struct query_command *command, struct query_csv csv,
                             struct error *error)
{
    const char *path = command->invocation->options[OPTION_SAVE];
    csv.progress = command->progress;
    if (path) {
        progress_bar_disable_forced_exit();
        return query_csv_save(&csv, command->workspace, path, error);
    }
    /* print_flush_output reports a failure of stdout. */
    bool has_stdout_failed = false;
    return query_csv_write(&csv, print_csv_text, &has_stdout_failed, error) || has_stdout_failed;
}
