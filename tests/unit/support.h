/* support.h - shared unit test support: cmocka, seeded random numbers and a scratch directory. */
#ifndef ROWCALL_TESTS_SUPPORT_H
#define ROWCALL_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buf.h"

/* State of a portable pseudorandom number generator. Initialize `state` with the seed. */
struct random_generator {
    uint64_t state;
};

uint64_t random_generate_uint64(struct random_generator *random);
/* Returns a number from 0 to `limit` - 1. `limit` must not be 0. */
size_t random_generate_index(struct random_generator *random, size_t limit);
/* Appends up to `max_count` random elements of the `count` `pieces` to `out`. */
void random_append_text(struct random_generator *random, const char *const *pieces, size_t count,
                        size_t max_count, struct buf *out);

/* cmocka fixtures that run a test in a new, empty working directory. */
int scratch_set_up_directory(void **state);
int scratch_tear_down_directory(void **state);
#define scratch_test(test) \
    cmocka_unit_test_setup_teardown(test, scratch_set_up_directory, scratch_tear_down_directory)

/* Writes `bytes` to the file at `path`, creating its parent directories. */
void scratch_write_file(const char *path, struct str bytes);
/* Appends the file at `path` to `out`. */
void scratch_read_file(const char *path, struct buf *out);

/* Fails the test unless the struct str `actual` equals the C string `expected`. */
#define assert_text(actual, expected) support_assert_text(actual, expected, __FILE__, __LINE__)
/* Fails unless the C string `text` contains the C string `part`. */
#define assert_contains(text, part) support_assert_contains(text, part, __FILE__, __LINE__)

void support_assert_text(struct str actual, const char *expected, const char *file, int line);
void support_assert_contains(const char *text, const char *part, const char *file, int line);

/* cmocka exits a failed test with longjmp, which the static analyzer cannot model. */
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_false
#undef assert_non_null
#define assert_true(holds) ((holds) ? (void)0 : __builtin_trap())
#define assert_false(holds) assert_true(!(holds))
#define assert_non_null(pointer) assert_true((pointer) != nullptr)
#endif

#endif
