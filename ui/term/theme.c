#include "ui/term/theme.h"

#include <curses.h>
#include <stdlib.h>

enum {
    DEFAULT_COLOR = -1, /* the terminal's default colour */
    EXTENDED_COLOR_COUNT = 256,
};

/* The 256-colour values are mid tones, which are legible on light and dark backgrounds. */
static const struct role_style {
    short extended_colors[2];
    short basic_colors[2];
    attr_t color_attributes;
    attr_t monochrome_attributes;
} styles[ROLE_COUNT] = {
    [ROLE_TEXT] = {{DEFAULT_COLOR, DEFAULT_COLOR},
                   {DEFAULT_COLOR, DEFAULT_COLOR},
                   A_NORMAL,
                   A_NORMAL},
    [ROLE_FAINT] = {{244, DEFAULT_COLOR}, {DEFAULT_COLOR, DEFAULT_COLOR}, A_NORMAL, A_DIM},
    [ROLE_STRONG] = {{DEFAULT_COLOR, DEFAULT_COLOR},
                     {DEFAULT_COLOR, DEFAULT_COLOR},
                     A_BOLD,
                     A_BOLD},
    [ROLE_ACCENT] = {{32, DEFAULT_COLOR}, {COLOR_CYAN, DEFAULT_COLOR}, A_BOLD, A_BOLD},
    [ROLE_SUCCESS] = {{29, DEFAULT_COLOR}, {COLOR_GREEN, DEFAULT_COLOR}, A_NORMAL, A_NORMAL},
    [ROLE_WARNING] = {{166, DEFAULT_COLOR}, {COLOR_YELLOW, DEFAULT_COLOR}, A_NORMAL, A_NORMAL},
    [ROLE_ERROR] = {{161, DEFAULT_COLOR}, {COLOR_RED, DEFAULT_COLOR}, A_BOLD, A_BOLD},
    [ROLE_INVALID] = {{166, DEFAULT_COLOR},
                      {COLOR_YELLOW, DEFAULT_COLOR},
                      A_BOLD | A_UNDERLINE,
                      A_BOLD | A_UNDERLINE},
    [ROLE_CURSOR] = {{231, 24}, {COLOR_WHITE, COLOR_BLUE}, A_BOLD, A_REVERSE},
    [ROLE_CURSOR_INVALID] = {{221, 24},
                             {COLOR_YELLOW, COLOR_BLUE},
                             A_BOLD | A_UNDERLINE,
                             A_REVERSE | A_BOLD | A_UNDERLINE},
    [ROLE_CURSOR_CELL] = {{16, 117}, {COLOR_BLACK, COLOR_CYAN}, A_NORMAL, A_BOLD | A_UNDERLINE},
};

static struct {
    attr_t attributes;
    short pair;
} active_styles[ROLE_COUNT];

void theme_init(void)
{
    const char *no_color = getenv("NO_COLOR");
    bool colored = !(no_color && *no_color) && has_colors() && start_color() == OK &&
                   use_default_colors() == OK;
    for (enum theme_role role = ROLE_TEXT; role < ROLE_COUNT; role++) {
        const struct role_style *style = &styles[role];
        const short *colors =
            COLORS >= EXTENDED_COLOR_COUNT ? style->extended_colors : style->basic_colors;
        bool has_pair = colored && colors[0] != DEFAULT_COLOR &&
                        init_pair((short)role, colors[0], colors[1]) == OK;
        active_styles[role].attributes =
            has_pair ? style->color_attributes : style->monochrome_attributes;
        active_styles[role].pair = (short)(has_pair ? role : 0);
    }
}

void theme_set_role(enum theme_role role)
{
    wattr_set(stdscr, active_styles[role].attributes, active_styles[role].pair, nullptr);
}

void theme_set_span_role(int y, int x, int width, enum theme_role role)
{
    mvchgat(y, x, width, active_styles[role].attributes, active_styles[role].pair, nullptr);
}

void theme_set_line_role(int y, enum theme_role role)
{
    theme_set_span_role(y, 0, -1, role);
}

enum theme_role theme_get_fate_role(enum fate fate)
{
    return fate == FATE_CLEAN ? ROLE_SUCCESS : fate == FATE_DROPPED ? ROLE_FAINT : ROLE_WARNING;
}
