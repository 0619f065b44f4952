#include "unit/support.h"

#include "base/unicode.h"
#include "ui/term/text.h"

static struct buf result;

static int enable_unicode_output(void **)
{
    text_set_ascii_only(false);
    return 0;
}

static int free_result(void **)
{
    buf_free(&result);
    return 0;
}

static struct str escape_invisible_characters(const char *text)
{
    result.len = 0;
    text_append_escaped(&result, str_from_cstr(text));
    return buf_get_str(&result);
}

static struct str clip_text(const char *text, int width)
{
    result.len = 0;
    text_append_clipped(&result, str_from_cstr(text), width);
    return buf_get_str(&result);
}

static void test_invisible_characters_are_escaped(void **)
{
    assert_text(escape_invisible_characters("a\x1b[2Jb\t"), "a␛[2Jb␉");
    assert_text(escape_invisible_characters("1\u00a0200\u200b"), "1<U+00A0>200<U+200B>");
    assert_text(escape_invisible_characters("\u202eabc"), "<U+202E>abc");
    assert_text(escape_invisible_characters("\u0301e"), "◌\u0301e");
    assert_text(escape_invisible_characters("Ren\xe9"), "Ren\ufffd");
}

static void test_ascii_mode_substitutes_non_ascii_characters(void **)
{
    text_set_ascii_only(true);
    assert_text(escape_invisible_characters("A → B × 2\x1b"), "A -> B x 2^[");
    assert_text(escape_invisible_characters("Zoë"), "Zo<U+00EB>");
    assert_text(clip_text("abcdef", 4), "abc~");
}

static void test_clipping_counts_columns(void **)
{
    assert_text(clip_text("東京都庁", 8), "東京都庁");
    assert_text(clip_text("東京都庁", 6), "東京…");
    assert_text(clip_text("e\u0301e\u0301e\u0301e\u0301", 3), "e\u0301e\u0301…");
    assert_text(clip_text("abc", 0), "");
}

static void test_amounts_are_never_truncated(void **)
{
    for (int width = 5; width < 18; width++)
        assert_text(clip_text("USD 36,617,510.00 clean", width), "USD …");
    assert_text(clip_text("USD 36,617,510.00 clean", 18), "USD 36,617,510.00…");
    assert_text(clip_text("evt_00417", 8), "evt_004…");
}

static void test_wrapping_does_not_split_currency_and_amount(void **)
{
    struct str rest = STR("releases USD 1,200.00 now");
    assert_text(text_wrap_next_line(&rest, 16), "releases");
    assert_text(text_wrap_next_line(&rest, 16), "USD 1,200.00 now");
    assert_int_equal(rest.len, 0);
}

static void test_clipped_and_wrapped_text_is_within_width(void **)
{
    static const char *const pieces[] = {"a",    " ",  "東",   "\u0301", "1,2",
                                         "\xff", "\n", "USD ", "😀"};
    struct random_generator random = {4};
    struct buf text = {};
    struct buf visible = {};
    for (int iteration = 0; iteration < 2000; iteration++) {
        int width = 2 + (int)random_generate_index(&random, 20);
        text.len = visible.len = 0;
        random_append_text(&random, pieces, COUNT_OF(pieces), 30, &text);
        text_append_escaped(&visible, buf_get_str(&text));
        assert_true(unicode_is_valid(buf_get_str(&visible)));
        assert_in_range(unicode_get_width(clip_text(buf_get_cstr(&visible), width)), 0, width);
        assert_text(escape_invisible_characters(buf_get_cstr(&visible)), buf_get_cstr(&visible));
        for (struct str rest = buf_get_str(&visible); rest.len;)
            assert_in_range(unicode_get_width(text_wrap_next_line(&rest, width)), 0, width);
    }
    buf_free(&text);
    buf_free(&visible);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(test_invisible_characters_are_escaped, enable_unicode_output),
        cmocka_unit_test_setup(test_ascii_mode_substitutes_non_ascii_characters,
                               enable_unicode_output),
        cmocka_unit_test_setup(test_clipping_counts_columns, enable_unicode_output),
        cmocka_unit_test_setup(test_amounts_are_never_truncated, enable_unicode_output),
        cmocka_unit_test_setup(test_wrapping_does_not_split_currency_and_amount,
                               enable_unicode_output),
        cmocka_unit_test_setup(test_clipped_and_wrapped_text_is_within_width,
                               enable_unicode_output),
    };
    return cmocka_run_group_tests(tests, nullptr, free_result);
}
