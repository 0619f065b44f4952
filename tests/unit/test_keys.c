#include "unit/support.h"

#include <stdlib.h>

#include "base/file.h"
#include "ui/term/keys.h"

static void test_each_key_has_one_action(void **)
{
    for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        const struct key_binding *binding = keys_get_binding(action);
        assert_true(binding->keys[0] && binding->hint && binding->help);
        for (size_t i = 0; i < BINDING_KEYS_MAX && binding->keys[i]; i++)
            assert_int_equal(keys_find_action(binding->keys[i]), action);
    }
}

static void test_manual_contains_key_binding_table(void **)
{
    struct buf table = {};
    buf_add_cstr(&table, "| Keys | What they do |\n|---|---|\n");
    for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        buf_add_cstr(&table, "| `");
        keys_format_action_keys(&table, action);
        buf_printf(&table, "` | %s |\n", keys_get_binding(action)->help);
    }
    buf_add_char(&table, '\n');
    char *directory = path_dirname(__FILE__);
    char *path = mem_format_text("%s/../../docs/review.md", directory);
    struct buf manual = {};
    scratch_read_file(path, &manual);
    assert_contains(buf_get_cstr(&manual), buf_get_cstr(&table));
    buf_free(&manual);
    buf_free(&table);
    free(path);
    free(directory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_key_has_one_action),
        cmocka_unit_test(test_manual_contains_key_binding_table),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
