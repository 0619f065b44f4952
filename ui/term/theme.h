/* theme.h - colours and attributes by semantic role. Each role has a monochrome fallback. */
#ifndef ROWCALL_UI_TERM_THEME_H
#define ROWCALL_UI_TERM_THEME_H

#include "value/reason.h"

enum theme_role {
    ROLE_TEXT,
    ROLE_FAINT,
    ROLE_STRONG,
    ROLE_ACCENT, /* keys, titles and selection markers */
    ROLE_SUCCESS,
    ROLE_WARNING,
    ROLE_ERROR,
    ROLE_INVALID, /* a cell that is invalid, or that differs between duplicates */
    ROLE_CURSOR,
    ROLE_CURSOR_INVALID,
    ROLE_CURSOR_CELL, /* the cell of the cursor row that is under the column cursor */
    ROLE_COUNT,
};

/* Initializes the colour pairs. Uses no colour if the NO_COLOR variable is set and not empty. */
void theme_init(void);
/* Sets the attributes of `role` for subsequent output. */
void theme_set_role(enum theme_role role);
/* Applies the attributes of `role` to all of the already drawn line `y`. */
void theme_set_line_role(int y, enum theme_role role);
/* Applies the attributes of `role` to `width` already drawn columns of line `y`, from `x`. */
void theme_set_span_role(int y, int x, int width, enum theme_role role);

enum theme_role theme_get_fate_role(enum fate fate);

#endif
