#include "base/shell.h"

static bool is_shell_safe_argument(struct str argument)
{
    for (size_t i = 0; i < argument.len; i++) {
        char c = argument.ptr[i];
        if (!ascii_is_alphanumeric(c) && !(c && strchr("_-./:,+@", c)))
            return false;
    }
    return argument.len > 0;
}

static bool is_control_character(char c)
{
    return (unsigned char)c < ' ' || c == '\x7F';
}

/* Appends `c` to `out` as an octal escape. A raw control character is displayed as a placeholder
 * symbol, which would corrupt a copied command. */
static void append_control_escape(struct buf *out, char c)
{
    buf_printf(out, "'$'\\%03o''", (unsigned)c);
}

void shell_append_argument(struct buf *out, struct str argument)
{
    buf_add_char(out, ' ');
    if (is_shell_safe_argument(argument)) {
        buf_add_str(out, argument);
        return;
    }
    buf_add_char(out, '\'');
    for (size_t i = 0; i < argument.len; i++) {
        if (argument.ptr[i] == '\'')
            buf_add_cstr(out, "'\\''");
        else if (is_control_character(argument.ptr[i]))
            append_control_escape(out, argument.ptr[i]);
        else
            buf_add_char(out, argument.ptr[i]);
    }
    buf_add_char(out, '\'');
}
