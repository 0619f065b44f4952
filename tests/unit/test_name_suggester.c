#include "base/name_suggester.h"
#include "unit/support.h"

static struct str suggest_name(const char *word)
{
    static const char *const names[] = {"clean", "replay", "review", "log", "dry-run"};
    struct name_suggester suggester = {.input = str_from_cstr(word)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        name_suggester_add_candidate(&suggester, names[i]);
    return str_from_cstr(suggester.best);
}

static void test_suggests_name_for_typo(void **)
{
    assert_text(suggest_name("claen"), "clean");
    assert_text(suggest_name("lgo"), "log");
    assert_text(suggest_name("REVIEW"), "review");
    assert_text(suggest_name("reply"), "replay");
    assert_text(suggest_name("dryrun"), "dry-run");
}

static void test_suggests_name_for_prefix(void **)
{
    assert_text(suggest_name("dry"), "dry-run");
    assert_text(suggest_name("cleaning"), "clean");
}

static void test_unrelated_input_returns_no_suggestion(void **)
{
    char long_word[1000] = "";
    memset(long_word, 'a', sizeof long_word - 1);
    assert_text(suggest_name("frobnicate"), "");
    assert_text(suggest_name(""), "");
    assert_text(suggest_name(long_word), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_suggests_name_for_typo),
        cmocka_unit_test(test_suggests_name_for_prefix),
        cmocka_unit_test(test_unrelated_input_returns_no_suggestion),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
