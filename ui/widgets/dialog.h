/* dialog.h - a modal dialog over the review. Enter confirms it, and Esc cancels it. */
#ifndef ROWCALL_UI_WIDGETS_DIALOG_H
#define ROWCALL_UI_WIDGETS_DIALOG_H

#include "ui/widgets/line_editor.h"
#include "ui/widgets/table.h"
#include "ui/widgets/text_page.h"

/* The layout from top to bottom is title, body, list, input field and feedback. Leave unused
 * members zeroed. */
struct dialog {
    const char *title;
    struct text_page body;
    struct table list;
    int list_height;         /* list height in screen lines; 0 for one line per list row */
    const char *field_label; /* null if there is no input field */
    struct line_editor field;
    bool field_first; /* draw the input field above the list */
    struct text_page feedback;
    int feedback_height;
    const char *confirm_label; /* footer label for Enter; null for a read-only dialog */

    void *context;
    /* Called before each frame to rebuild `dialog->feedback`. `input_changed` is true on the first
     * call and after the field has handled an event. */
    void (*update)(struct dialog *dialog, bool input_changed);
    /* Called on Enter. Returns null if the input of `dialog` is valid, otherwise an error
     * message. */
    const char *(*validate)(struct dialog *dialog);
    /* Called on Tab to complete the text in `dialog->field`. */
    void (*complete)(struct dialog *dialog);
    /* Includes or excludes entries. Called on Space while `dialog->field` is empty, and on Tab
     * unless `complete` is set. */
    void (*toggle)(struct dialog *dialog);
    const char *toggle_label; /* footer label for `toggle` */

    const char *validation_error;
};

/* Runs the event loop of `dialog`. Returns true if the user confirms, and false on cancellation. */
bool dialog_run(struct dialog *dialog);
/* Returns a copy of the text of `dialog->field` in `arena`, without leading and trailing spaces. */
const char *dialog_get_input(struct dialog *dialog, struct arena *arena);
void dialog_free(struct dialog *dialog);

/* Shows the message of `error` under `title` until the user closes the dialog. */
void dialog_show_error(const char *title, const struct error *error);

struct menu_item {
    const char *label;
    const char *detail;
};

/* Sets the list of `dialog` to the `count` entries of `items`, which must outlive `dialog`. */
void dialog_set_menu(struct dialog *dialog, struct menu_item *items, size_t count);
/* Shows a menu of `items` with the cursor on index `*choice`. If the user confirms, stores the
 * chosen index in `*choice` and returns true. */
bool dialog_prompt_menu_choice(const char *title, struct menu_item *items, size_t count,
                               size_t *choice);

#endif
