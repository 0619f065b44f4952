#include "cli/output/manual.h"

#include "base/unicode.h"
#include "cli/command_table.h"
#include "cli/options.h"
#include "cli/output/help.h"
#include "cli/output/print.h"

static const char manual_header[] =
    ".TH ROWCALL 1 \"\" \"rowcall " PACKAGE_VERSION "\" \"User Commands\"\n"
    ".nh\n.ad l\n"
    ".SH NAME\n"
    "rowcall \\- account for every row of a messy export\n"
    ".SH SYNOPSIS\n"
    ".B rowcall\n.IR FILE ...\n.br\n"
    ".B rowcall\n.I COMMAND\n.RI [ OPTION ]...\n"
    ".SH DESCRIPTION\n"
    "rowcall cleans CSV files and workbooks using a rules file. Each record gets one fate: clean,\n"
    "quarantined (needs review) or dropped (by a stated rule). The three add up exactly to\n"
    "the input, in rows and in money for each currency. An ambiguous value is quarantined\n"
    "until a reviewer decides it. The input is never changed.\n"
    ".PP\n"
    "Options may appear anywhere, written as\n.B \\-\\-run 2\nor\n.BR \\-\\-run=2 .\n"
    "A negative number is never parsed as an option, nor is any argument after\n.BR \\-\\- .\n"
    "Results go to standard output; messages and progress go to standard error.\n"
    ".SH COMMANDS\n";

static const char manual_footer[] =
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nSuccess. A run was published, with or without quarantined rows.\n"
    ".TP\n.B 1\nNothing was published because of a failure, such as a full disk; or\n.B verify\n"
    "found a mismatch; or a query could not write to standard output.\n"
    ".TP\n.B 2\nThe input was refused, or the run is held.\n"
    "Nothing was published.\n"
    ".TP\n.B 3\nReview is needed: a run was published but a later step failed,\n.B "
    "\\-\\-strict\nwith quarantined rows or drift,\n"
    ".B status\nwith anything open,\n.B verify\nwith caveats.\n"
    ".TP\n.B 64\nInvalid usage, invalid rules, or no key for a signed workspace.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B NO_COLOR\nIf not empty, the review uses no colour.\n"
    ".TP\n.B TMPDIR\nThe directory for temporary files outside a workspace.\n"
    ".TP\n.B XDG_CONFIG_HOME\nThe parent of the default signing key's directory. The default is\n"
    ".IR ~/.config .\n"
    ".SH FILES\n"
    ".TP\n.IB NAME .rowcall/\nThe workspace of the rules file\n.IB NAME .json\n"
    "in the current directory. It contains every delivery, run, decision and receipt.\n"
    ".TP\n.IB NAME .rowcall/latest/\nThe newest delivery's current run:\n"
    ".BR clean.csv ,\n.BR quarantined.csv ,\n.B dropped.csv\nand\n.BR report.json .\n"
    ".SH SEE ALSO\n"
    ".BR rowcall\\-rules (5)\n";

/* Appends `text` to `out` as a roff line, escaped so that the rendered text is valid shell
 * input. */
static void append_roff_line(struct buf *out, struct str text)
{
    if (text.len && text.ptr[0] == '.')
        buf_add_cstr(out, "\\&");
    while (text.len) {
        int32_t character = unicode_decode_character(&text);
        if (character == '\\' || character == '-')
            buf_add_cstr(out, character == '-' ? "\\-" : "\\e");
        else if (character == '\'')
            buf_add_cstr(out, "\\(aq");
        else if (character >= 0x80)
            buf_printf(out, "\\[u%04X]", (unsigned)character);
        else
            unicode_add_character(out, character);
    }
    buf_add_char(out, '\n');
}

/* Appends `text` to `out` as a bold roff line, and clears `text`. */
static void add_bold_line(struct buf *out, struct buf *text)
{
    buf_add_cstr(out, ".B\n");
    append_roff_line(out, buf_get_str(text));
    text->len = 0;
}

static void add_command(struct buf *out, const struct command *command)
{
    struct buf text = {};
    struct str line;
    buf_printf(out, ".SS %s\n", command->name[0] ? command->name : "With no command");
    for (const char *remaining = command->usage ? command->usage : "";
         help_read_line(&remaining, &line);) {
        help_append_usage(&text, command, line);
        add_bold_line(out, &text);
        buf_add_cstr(out, remaining ? ".br\n" : ".PP\n");
    }
    for (const char *remaining = command->description; help_read_line(&remaining, &line);) {
        if (line.len)
            append_roff_line(out, line);
        if (remaining && remaining[0] != '\n')
            buf_add_cstr(out, line.len ? ".br\n" : ".PP\n");
    }
    buf_add_cstr(out, ".PP\n.RS\n.nf\n");
    for (const char *remaining = command->examples; help_read_line(&remaining, &line);)
        append_roff_line(out, line);
    buf_add_cstr(out, ".fi\n.RE\n");
    for (size_t i = 0; i < command_count_options(command); i++) {
        buf_add_cstr(out, ".TP\n");
        options_append_label(&text, command->options[i]);
        add_bold_line(out, &text);
        append_roff_line(out, str_from_cstr(option_specs[command->options[i]].help));
    }
    buf_free(&text);
}

void manual_print(void)
{
    struct buf out = {};
    buf_add_cstr(&out, manual_header);
    add_command(&out, &command_start);
    for (size_t i = 0; i < commands_count; i++)
        add_command(&out, commands[i].command);
    buf_add_cstr(&out, manual_footer);
    print_result(buf_get_str(&out));
    buf_free(&out);
}
