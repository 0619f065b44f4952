#include "cli/output/help.h"

#include "base/text_table.h"
#include "base/word_wrap.h"
#include "cli/command_table.h"
#include "cli/options.h"
#include "cli/output/manual.h"
#include "cli/output/print.h"

enum {
    HELP_WIDTH = 79
};

bool help_read_line(const char **text, struct str *line)
{
    if (!*text)
        return false;
    *line = (struct str){*text, strcspn(*text, "\n")};
    const char *end = *text + line->len;
    *text = end[0] && end[1] ? end + 1 : nullptr;
    return true;
}

void help_append_usage(struct buf *out, const struct command *command, struct str form)
{
    buf_printf(out, "rowcall%s%s%s%.*s", command->name[0] ? " " : "", command->name,
               form.len ? " " : "", STR_ARG(form));
}

/* Appends `line` to `out`, wrapped at HELP_WIDTH. Continuation lines get the indentation of `line`
 * plus `hanging_indent`. */
static void append_wrapped_line(struct buf *out, struct str line, size_t hanging_indent)
{
    word_wrap_append_text(out, line, 0, strspn(line.ptr, " ") + hanging_indent, HELP_WIDTH);
}

static void add_usage(struct buf *out, const struct command *command)
{
    struct buf form = {};
    struct str line;
    buf_add_cstr(out, "\nUsage:\n");
    for (const char *remaining = command->usage ? command->usage : "";
         help_read_line(&remaining, &line); form.len = 0) {
        buf_add_cstr(&form, "  ");
        help_append_usage(&form, command, line);
        append_wrapped_line(out, str_from_cstr(buf_get_cstr(&form)), strlen("rowcall "));
    }
    buf_free(&form);
}

static void add_options(struct buf *out, const struct command *command)
{
    struct text_table table = {.align = "ll"};
    struct buf label = {};
    if (command_count_options(command))
        buf_add_cstr(out, "\nOptions:\n");
    for (size_t i = 0; i < command_count_options(command); i++) {
        options_append_label(&label, command->options[i]);
        text_table_add_buf(&table, &label);
        text_table_add_cstr(&table, option_specs[command->options[i]].help);
    }
    text_table_render(&table, 2, out);
    buf_free(&label);
}

static void add_commands(struct buf *out)
{
    for (size_t i = 0; i < commands_count; i++) {
        if (commands[i].heading)
            buf_printf(out, "\n%s:\n", commands[i].heading);
        buf_printf(out, "  %-12s%s\n", commands[i].command->name, commands[i].command->summary);
    }
    buf_add_cstr(
        out, "\nRun \"rowcall COMMAND --help\" for options, or \"man rowcall\" for the manual.\n");
}

void help_print(const struct command *command)
{
    struct buf out = {};
    struct str line;
    help_append_usage(&out, command, STR(""));
    buf_printf(&out, ": %s\n\nExamples:\n", command->summary);
    for (const char *remaining = command->examples; help_read_line(&remaining, &line);)
        buf_printf(&out, "  %.*s\n", STR_ARG(line));
    add_usage(&out, command);
    buf_add_char(&out, '\n');
    for (const char *remaining = command->description; help_read_line(&remaining, &line);)
        append_wrapped_line(&out, line, 0);
    add_options(&out, command);
    if (command == &command_start)
        add_commands(&out);
    print_result(buf_get_str(&out));
    buf_free(&out);
}

static enum status run_help(const struct invocation *invocation, struct error *error)
{
    if (invocation->options[OPTION_MAN]) {
        manual_print();
        return STATUS_OK;
    }
    const struct command *command =
        invocation->operands.count ? commands_find_by_name(invocation->operands.items[0], error)
                                   : &command_start;
    if (!command)
        return error->status;
    help_print(command);
    return STATUS_OK;
}

const struct command command_help = {
    .name = "help",
    .summary = "show a command's examples and options",
    .examples = "rowcall help decide\n"
                "rowcall help --man | man -l -",
    .usage = "[COMMAND]",
    .description = "With no COMMAND, lists them all. \"rowcall COMMAND --help\" does the same.",
    .options = {OPTION_MAN},
    .max_operands = 1,
    .run = run_help,
};
