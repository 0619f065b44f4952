#include "ui/widgets/line_editor.h"

#include <curses.h>

#include "base/unicode.h"
#include "ui/term/screen.h"

void line_editor_set_text(struct line_editor *editor, struct str text)
{
    editor->text.len = 0;
    buf_add_str(&editor->text, text);
    editor->caret = text.len;
    editor->selected = false;
}

void line_editor_free(struct line_editor *editor)
{
    buf_free(&editor->text);
}

static size_t find_next_character(const struct line_editor *editor, size_t offset)
{
    struct str rest = str_slice(buf_get_str(&editor->text), offset, editor->text.len);
    if (rest.len)
        unicode_decode_character(&rest);
    return editor->text.len - rest.len;
}

static size_t find_previous_character(const struct line_editor *editor, size_t offset)
{
    while (offset > 1 && (editor->text.ptr[offset - 1] & 0xC0) == 0x80)
        offset--;
    return offset ? offset - 1 : 0;
}

static size_t find_previous_word(const struct line_editor *editor, size_t offset)
{
    while (offset && editor->text.ptr[offset - 1] == ' ')
        offset--;
    while (offset && editor->text.ptr[offset - 1] != ' ')
        offset--;
    return offset;
}

static void replace_range(struct line_editor *editor, size_t start, size_t end,
                          struct str replacement)
{
    struct str text = buf_get_str(&editor->text);
    struct buf edited = {};
    if (!editor->selected)
        buf_add_str(&edited, str_slice(text, 0, start));
    buf_add_str(&edited, replacement);
    editor->caret = edited.len;
    if (!editor->selected)
        buf_add_str(&edited, str_slice(text, end, text.len));
    buf_free(&editor->text);
    editor->text = edited;
}

static void insert_character(struct line_editor *editor, int32_t character)
{
    struct buf encoded = {};
    unicode_add_character(&encoded, character);
    replace_range(editor, editor->caret, editor->caret, buf_get_str(&encoded));
    buf_free(&encoded);
}

static bool move_caret(struct line_editor *editor, int key)
{
    if (key == FUNCTION_KEY(KEY_LEFT))
        editor->caret = find_previous_character(editor, editor->caret);
    else if (key == FUNCTION_KEY(KEY_RIGHT))
        editor->caret = find_next_character(editor, editor->caret);
    else if (key == FUNCTION_KEY(KEY_HOME) || key == CONTROL_KEY('A'))
        editor->caret = 0;
    else if (key == FUNCTION_KEY(KEY_END) || key == CONTROL_KEY('E'))
        editor->caret = editor->text.len;
    else
        return false;
    return true;
}

static bool apply_edit_key(struct line_editor *editor, int key)
{
    size_t caret = editor->caret;
    if (key == FUNCTION_KEY(KEY_BACKSPACE))
        replace_range(editor, find_previous_character(editor, caret), caret, STR(""));
    else if (key == FUNCTION_KEY(KEY_DC))
        replace_range(editor, caret, find_next_character(editor, caret), STR(""));
    else if (key == CONTROL_KEY('W'))
        replace_range(editor, find_previous_word(editor, caret), caret, STR(""));
    else if (key == CONTROL_KEY('U'))
        replace_range(editor, 0, editor->text.len, STR(""));
    else if (key >= ' ' && key < FUNCTION_KEY(0))
        insert_character(editor, key);
    else
        return false;
    return true;
}

bool line_editor_handle_event(struct line_editor *editor, struct event event)
{
    if (event.kind == EVENT_PASTE)
        replace_range(editor, editor->caret, editor->caret, event.text);
    else if (!move_caret(editor, event.key) && !apply_edit_key(editor, event.key))
        return false;
    editor->selected = false;
    return true;
}

void line_editor_draw(const struct line_editor *editor, struct line_writer *writer)
{
    struct str text = buf_get_str(&editor->text);
    enum theme_role role = editor->selected ? ROLE_CURSOR : ROLE_STRONG;
    int available_width = writer->end_x - writer->x - 2;
    size_t start = editor->caret;
    while (start && line_writer_measure_text(str_slice(text, find_previous_character(editor, start),
                                                       editor->caret)) < available_width)
        start = find_previous_character(editor, start);
    if (start)
        line_writer_put_cstr(writer, ROLE_FAINT, "…");
    screen_set_caret(writer->y,
                     writer->x + line_writer_measure_text(str_slice(text, start, editor->caret)));
    line_writer_put_text(writer, role, str_slice(text, start, text.len));
}
