#include <stdatomic.h>
#include <unistd.h>

#include "base/pipeline.h"
#include "unit/support.h"

enum {
    ITEMS = 200
};

struct test_tasks {
    size_t threads;
    size_t first_bad;
    atomic_int done[ITEMS];
    atomic_bool has_invalid_worker;
};

/* Fails if `item` is at least `first_bad`. Delays item `first_bad`, so that later items fail
 * first. */
static bool run_task(void *context, size_t worker, size_t item, struct error *error)
{
    struct test_tasks *tasks = context;
    tasks->done[item]++;
    if (worker >= tasks->threads)
        tasks->has_invalid_worker = true;
    if (item == tasks->first_bad)
        usleep(5000);
    return item < tasks->first_bad || error_set(error, STATUS_REFUSED, "%zu", item);
}

static void test_each_item_runs_once(void **)
{
    static const size_t counts[] = {0, 1, 2, 3, ITEMS};
    for (size_t threads = 1; threads <= PIPELINE_THREADS_MAX; threads++) {
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            struct test_tasks tasks = {.threads = threads, .first_bad = ITEMS};
            struct error error;
            assert_true(pipeline_for_each(counts[i], threads, run_task, &tasks, &error));
            assert_false(tasks.has_invalid_worker);
            for (size_t item = 0; item < ITEMS; item++)
                assert_int_equal(tasks.done[item], item < counts[i]);
        }
    }
}

static void test_lowest_failing_item_is_reported(void **)
{
    for (size_t threads = 1; threads <= PIPELINE_THREADS_MAX; threads++) {
        struct test_tasks tasks = {.threads = threads, .first_bad = 7};
        struct error error;
        assert_false(pipeline_for_each(ITEMS, threads, run_task, &tasks, &error));
        assert_string_equal(error.message, "7");
        assert_int_equal(tasks.done[ITEMS - 1], 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_item_runs_once),
        cmocka_unit_test(test_lowest_failing_item_is_reported),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
