/* completion.c - generates bash and zsh completion scripts from the command definitions. */
#include "cli/command_table.h"
#include "cli/options.h"
#include "cli/output/help.h"
#include "cli/output/print.h"

/* Appends to `out` the keywords that may follow `command`, such as "map" and "set" for decide. */
static void add_subcommands(struct buf *out, const struct command *command)
{
    struct str form;
    for (const char *remaining = command->usage; help_read_line(&remaining, &form);) {
        size_t len = strspn(form.ptr, "abcdefghijklmnopqrstuvwxyz");
        if (len)
            buf_printf(out, " %.*s", (int)len, form.ptr);
    }
    for (size_t i = 0; command == &command_help && i < commands_count; i++)
        buf_printf(out, " %s", commands[i].command->name);
}

static void add_bash_case(struct buf *out, const struct command *command)
{
    buf_printf(out, "    %s) options='--help", command->name[0] ? command->name : "*");
    for (size_t i = 0; i < command_count_options(command); i++)
        buf_printf(out, " --%s", option_specs[command->options[i]].name);
    buf_add_cstr(out, "' verbs='");
    add_subcommands(out, command);
    buf_add_cstr(out, "' ;;\n");
}

/* Appends the bash script to `out`. If the script finds no match, bash completes file names. */
static void add_bash_script(struct buf *out)
{
    buf_add_cstr(out, "_rowcall() {\n"
                      "    local word=${COMP_WORDS[COMP_CWORD]} options verbs\n"
                      "    COMPREPLY=()\n"
                      "    case ${COMP_WORDS[1]} in\n");
    for (size_t i = 0; i < commands_count; i++)
        add_bash_case(out, commands[i].command);
    add_bash_case(out, &command_start);
    buf_add_cstr(out, "    esac\n"
                      "    if [[ $word == -* ]]; then\n"
                      "        mapfile -t COMPREPLY < <(compgen -W \"$options\" -- \"$word\")\n"
                      "    elif ((COMP_CWORD == 2)); then\n"
                      "        mapfile -t COMPREPLY < <(compgen -W \"$verbs\" -- \"$word\")\n"
                      "    elif ((COMP_CWORD == 1)); then\n"
                      "        compopt -o filenames 2>/dev/null\n"
                      "        mapfile -t COMPREPLY < <(compgen -f -W '");
    add_subcommands(out, &command_help);
    buf_add_cstr(out, "' -- \"$word\")\n"
                      "    fi\n"
                      "}\n"
                      "complete -o default -F _rowcall rowcall\n");
}

/* Appends `text` to `out`, escaped for use between single quotes. */
static void add_escaped_text(struct buf *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            buf_add_cstr(out, "'\\''");
        else
            buf_add_char(out, *text);
    }
}

static const char *get_zsh_action(const char *argument)
{
    if (strcmp(argument, "DIR") == 0)
        return "_files -/";
    return strcmp(argument, "FILE") == 0 || strcmp(argument, "RULES") == 0 ? "_files" : " ";
}

static void add_zsh_option(struct buf *out, enum option option)
{
    const struct option_spec *spec = &option_specs[option];
    buf_printf(out, " \\\n        %s", option == OPTION_EXPECT ? "'*'" : "");
    if (spec->letter)
        buf_printf(out, "{-%c,--%s}'[", spec->letter, spec->name);
    else
        buf_printf(out, "'--%s[", spec->name);
    add_escaped_text(out, spec->help);
    buf_add_char(out, ']');
    if (spec->argument)
        buf_printf(out, ":%s:%s", spec->argument, get_zsh_action(spec->argument));
    buf_add_char(out, '\'');
}

static void add_zsh_case(struct buf *out, const struct command *command)
{
    struct buf subcommands = {};
    add_subcommands(&subcommands, command);
    buf_printf(out, "    %s) _arguments -S", command->name[0] ? command->name : "*");
    for (size_t i = 0; i < command_count_options(command); i++)
        add_zsh_option(out, command->options[i]);
    add_zsh_option(out, OPTION_HELP);
    if (subcommands.len)
        buf_printf(out, " '1:what:(%s)'", buf_get_cstr(&subcommands) + 1);
    buf_add_cstr(out, command->max_operands ? " '*:file:_files' ;;\n" : " ;;\n");
    buf_free(&subcommands);
}

/* Appends the zsh script to `out`. The script can be sourced, or autoloaded from $fpath. */
static void add_zsh_script(struct buf *out)
{
    buf_add_cstr(out, "#compdef rowcall\n"
                      "_rowcall() {\n"
                      "    local -a listed=(\n");
    for (size_t i = 0; i < commands_count; i++) {
        buf_printf(out, "        '%s:", commands[i].command->name);
        add_escaped_text(out, commands[i].command->summary);
        buf_add_cstr(out, "'\n");
    }
    buf_add_cstr(out, "    )\n"
                      "    if ((CURRENT == 2)); then\n"
                      "        _describe command listed\n"
                      "    elif ((${listed[(I)${(b)words[2]}:*]})); then\n"
                      "        shift words\n"
                      "        ((CURRENT--))\n"
                      "    fi\n"
                      "    case $words[1] in\n");
    for (size_t i = 0; i < commands_count; i++)
        add_zsh_case(out, commands[i].command);
    add_zsh_case(out, &command_start);
    buf_add_cstr(out, "    esac\n"
                      "}\n"
                      "if [[ $funcstack[1] == _rowcall ]]; then _rowcall \"$@\"; "
                      "else compdef _rowcall rowcall; fi\n");
}

static enum status run_completion(const struct invocation *invocation, struct error *error)
{
    const char *shell = invocation->operands.items[0];
    bool bash = strcmp(shell, "bash") == 0;
    if (!bash && strcmp(shell, "zsh") != 0) {
        error_write(error, STATUS_USAGE, "There is completion for bash and zsh, not \"%s\".",
                    shell);
        return error->status;
    }
    struct buf out = {};
    (bash ? add_bash_script : add_zsh_script)(&out);
    print_result(buf_get_str(&out));
    buf_free(&out);
    return STATUS_OK;
}

const struct command command_completion = {
    .name = "completion",
    .summary = "print the completion script for a shell",
    .examples = "rowcall completion bash >> ~/.bash_completion",
    .usage = "bash\nzsh",
    .description =
        "Prints a script that completes commands and options. \"make install\" installs the "
        "scripts for both shells, so you need this command only if rowcall is not installed.",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_completion,
};
