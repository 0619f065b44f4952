/* line_editor.h - a single-line text input. A zeroed editor is empty. */
#ifndef ROWCALL_UI_WIDGETS_LINE_EDITOR_H
#define ROWCALL_UI_WIDGETS_LINE_EDITOR_H

#include "ui/term/line_writer.h"
#include "ui/term/terminal.h"

struct line_editor {
    struct buf text;
    size_t caret; /* byte offset in `text`, on a character boundary */
    /* if true, the next edit replaces all of `text` */
    bool selected;
};

/* Replaces the contents of `editor` with `text`, and moves the caret to the end. */
void line_editor_set_text(struct line_editor *editor, struct str text);
void line_editor_free(struct line_editor *editor);

/* If `event` is a paste or an editing key, applies `event` to `editor` and returns true. Otherwise
 * returns false. */
bool line_editor_handle_event(struct line_editor *editor, struct event event);
/* Draws `editor` in the remaining width of `writer`, scrolled so that the caret is visible. */
void line_editor_draw(const struct line_editor *editor, struct line_writer *writer);

#endif
