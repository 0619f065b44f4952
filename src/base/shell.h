/* shell.h - quoting for shell commands that are printed for the user to run. */
#ifndef ROWCALL_BASE_SHELL_H
#define ROWCALL_BASE_SHELL_H

#include "base/buf.h"

/* Appends a space and `argument` to `out`, quoted for bash and zsh if necessary. */
void shell_append_argument(struct buf *out, struct str argument);

#endif
