#include "unit/support.h"

#include <curses.h>

#include "ui/term/keys.h"
#include "ui/widgets/line_editor.h"

static void press_keys(struct line_editor *editor, const int *keys)
{
    for (; *keys; keys++)
        assert_true(
            line_editor_handle_event(editor, (struct event){.kind = EVENT_KEY, .key = *keys}));
}

static void test_editing_respects_character_boundaries(void **)
{
    struct line_editor editor = {};
    line_editor_set_text(&editor, STR("Zoë 東京"));
    press_keys(&editor, (int[]){FUNCTION_KEY(KEY_LEFT), FUNCTION_KEY(KEY_BACKSPACE), L'€', 0});
    assert_text(buf_get_str(&editor.text), "Zoë €京");
    press_keys(&editor, (int[]){FUNCTION_KEY(KEY_DC), FUNCTION_KEY(KEY_DC), CONTROL_KEY('W'), 0});
    assert_text(buf_get_str(&editor.text), "Zoë ");
    press_keys(&editor, (int[]){FUNCTION_KEY(KEY_HOME), FUNCTION_KEY(KEY_BACKSPACE), '-', 0});
    assert_text(buf_get_str(&editor.text), "-Zoë ");
    assert_false(line_editor_handle_event(
        &editor, (struct event){.kind = EVENT_KEY, .key = FUNCTION_KEY(KEY_DOWN)}));
    assert_false(line_editor_handle_event(&editor, (struct event){.kind = EVENT_KEY, .key = '\t'}));
    line_editor_free(&editor);
}

static void test_typing_replaces_selection_and_arrow_key_deselects(void **)
{
    struct line_editor editor = {};
    line_editor_set_text(&editor, STR("2O.00"));
    editor.selected = true;
    press_keys(&editor, (int[]){'2', '0', 0});
    assert_text(buf_get_str(&editor.text), "20");
    editor.selected = true;
    press_keys(&editor, (int[]){FUNCTION_KEY(KEY_LEFT), '5', 0});
    assert_text(buf_get_str(&editor.text), "250");
    line_editor_free(&editor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_editing_respects_character_boundaries),
        cmocka_unit_test(test_typing_replaces_selection_and_arrow_key_deselects),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
