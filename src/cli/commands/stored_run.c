#include "cli/commands/stored_run.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/name_suggester.h"
#include "base/shell.h"
#include "base/truncate.h"
#include "base/unicode.h"
#include "cli/output/outcome.h"
#include "state/next_step.h"

enum {
    ARGUMENT_BYTES_MAX = 131071, /* Linux cannot execute a command with a longer argument */
    VALUE_LENGTH_MAX = 48        /* maximum characters of a value in a table cell */
};

enum status stored_run_execute(const struct invocation *invocation, struct error *error,
                               stored_run_action *action)
{
    struct workspace *workspace = workspace_open(invocation->options[OPTION_WORKSPACE], error);
    struct run *run = workspace ? run_open(workspace, invocation->run, error) : nullptr;
    bool ok = run && action(run, invocation, error);
    if (ok)
        outcome_print_held_rerun(workspace, run->record->number);
    run_close(run);
    workspace_close(workspace);
    return ok ? STATUS_OK : error->status;
}

bool stored_run_parse_reason(const char *code, enum reason *found, struct error *error)
{
    *found = reason_find(str_from_cstr(code));
    if (*found != REASON_NONE)
        return true;
    struct name_suggester suggester = {.input = str_from_cstr(code)};
    for (enum reason reason = REASON_NONE + 1; reason < REASON_COUNT; reason++)
        name_suggester_add_candidate(&suggester, reason_get_info(reason)->code);
    if (suggester.best)
        return error_set(error, STATUS_USAGE, "There is no reason \"%s\". Did you mean %s?", code,
                         suggester.best);
    return error_set(error, STATUS_USAGE,
                     "There is no reason \"%s\". rowcall groups shows this run's reasons.", code);
}

void stored_run_append_value(struct buf *out, struct str value)
{
    if (!value.len)
        buf_add_cstr(out, "(empty)");
    else
        truncate_append_text(out, value, VALUE_LENGTH_MAX);
}

void stored_run_append_stake(struct buf *out, const struct currency_amount *amounts, size_t count,
                             bool has_unknown_amount)
{
    if (has_unknown_amount)
        buf_add_cstr(out, count ? "? " : "?");
    currency_sums_print(out, amounts, count, false);
}

void stored_run_append_location(struct buf *out, const struct run *run,
                                struct row_location location)
{
    if (run->job.input_count > 1)
        buf_printf(out, "%s:", run->job.inputs[location.file].name);
    buf_add_uint(out, location.line);
}

static void add_option(struct buf *out, const char *name, const char *value)
{
    if (!value)
        return;
    buf_printf(out, " %s", name);
    shell_append_argument(out, str_from_cstr(value));
}

/* Appends the shell-quoted operands of `decision` to `out`. Returns true if an operand could be
 * parsed as an option. */
static bool add_operands(struct buf *out, const struct decision *decision)
{
    LIST(const char *) arguments = {};
    if (decision->key || decision->column)
        *LIST_ADD(arguments) = decision->key ? decision->key : decision->column;
    for (size_t i = 0; i < decision->values.count; i++)
        *LIST_ADD(arguments) = decision->values.items[i];
    if (decision->value)
        *LIST_ADD(arguments) = decision->value;
    bool has_option_syntax = false;
    for (size_t i = 0; i < arguments.count; i++) {
        shell_append_argument(out, str_from_cstr(arguments.items[i]));
        has_option_syntax |=
            arguments.items[i][0] == '-' &&
            ascii_is_letter(arguments.items[i][1 + (arguments.items[i][1] == '-')]);
    }
    free(arguments.items);
    return has_option_syntax;
}

static bool exceeds_argument_limit(const char *argument)
{
    return argument && strlen(argument) > ARGUMENT_BYTES_MAX;
}

static bool has_oversized_argument(const struct decision *decision)
{
    for (size_t i = 0; i < decision->values.count; i++)
        if (exceeds_argument_limit(decision->values.items[i]))
            return true;
    return exceeds_argument_limit(decision->value) || exceeds_argument_limit(decision->rows.value);
}

void stored_run_append_command(struct buf *out, const char *prefix, const struct run *run,
                               const struct invocation *invocation, const struct decision *decision)
{
    if (!invocation->options[OPTION_JSON] && has_oversized_argument(decision)) {
        buf_printf(out, "%srowcall review", prefix);
        next_step_add_workspace_option(out, run->workspace->path);
        buf_add_cstr(out, "  # the value is too long for a command line\n");
        return;
    }
    struct buf operands = {};
    struct buf options = {};
    for (size_t i = 0; i < decision->rows.location_count; i++) {
        stored_run_append_location(&options, run, decision->rows.locations[i]);
        shell_append_argument(&operands, buf_get_str(&options));
        options.len = 0;
    }
    bool has_option_syntax = add_operands(&operands, decision);
    bool on_rows = !decision_edits_rules(decision->kind);
    add_option(&options, "--match",
               decision->match ? match_kind_get_name(decision->match) : nullptr);
    if (decision->rows.reason) {
        add_option(&options, "--reason", reason_get_info(decision->rows.reason)->code);
        add_option(&options, "--column", decision->rows.column);
        add_option(&options, "--value", decision->rows.value);
    }
    add_option(&options, "--source", decision->source);
    add_option(&options, "--factor", decision->factor);
    add_option(&options, "--note", decide_needs_note(run, decision) ? "WHY" : nullptr);
    next_step_add_workspace_option(&options, run->workspace->path);
    if (invocation->run || (on_rows && run->history.delivery_count > 1))
        buf_printf(&options, " --run %" PRId64, run->record->number);

    buf_printf(out, "%srowcall decide %s", prefix, decision_get_kind_name(decision->kind));
    unicode_add_escaped_text(out, buf_get_str(has_option_syntax ? &options : &operands));
    buf_add_cstr(out, has_option_syntax ? " --" : "");
    unicode_add_escaped_text(out, buf_get_str(has_option_syntax ? &operands : &options));
    buf_add_char(out, '\n');
    buf_free(&operands);
    buf_free(&options);
}
