#include "unit/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"

struct scratch_fixture {
    char *path;
    char *previous_directory;
};

[[gnu::constructor]] static void init_support(void)
{
    json_init();
}

/* Advances `random` and returns the next output of the SplitMix64 algorithm. */
uint64_t random_generate_uint64(struct random_generator *random)
{
    uint64_t bits = random->state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

size_t random_generate_index(struct random_generator *random, size_t limit)
{
    return random_generate_uint64(random) % limit;
}

void random_append_text(struct random_generator *random, const char *const *pieces, size_t count,
                        size_t max_count, struct buf *out)
{
    for (size_t remaining = random_generate_index(random, max_count + 1); remaining; remaining--)
        buf_add_cstr(out, pieces[random_generate_index(random, count)]);
}

int scratch_set_up_directory(void **state)
{
    const char *parent = getenv("TMPDIR");
    struct scratch_fixture *scratch = mem_alloc(sizeof *scratch);
    scratch->path = mem_format_text("%s/rowcall-test-XXXXXX", parent ? parent : "/tmp");
    scratch->previous_directory = getcwd(nullptr, 0);
    *state = scratch;
    return scratch->previous_directory && mkdtemp(scratch->path) ? chdir(scratch->path) : -1;
}

int scratch_tear_down_directory(void **state)
{
    struct scratch_fixture *scratch = *state;
    struct error error;
    bool ok = chdir(scratch->previous_directory) == 0 && file_remove_tree(scratch->path, &error);
    free(scratch->path);
    free(scratch->previous_directory);
    free(scratch);
    return ok ? 0 : -1;
}

void scratch_write_file(const char *path, struct str bytes)
{
    struct error error;
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        char *directory = str_dup((struct str){path, (size_t)(slash - path)});
        assert_true(file_make_directory(directory, &error));
        free(directory);
    }
    assert_true(file_remove_tree(path, &error));
    assert_true(file_save(path, bytes, &error));
}

void scratch_read_file(const char *path, struct buf *out)
{
    struct error error;
    if (!file_load(path, SIZE_MAX / 2, out, &error))
        fail_msg("%s", error.message);
}

void support_assert_text(struct str actual, const char *expected, const char *file, int line)
{
    if (str_equal(actual, str_from_cstr(expected)))
        return;
    print_error("got \"%.*s\", want \"%s\"\n", STR_ARG(actual), expected);
    _fail(file, line);
}

void support_assert_contains(const char *text, const char *part, const char *file, int line)
{
    if (strstr(text, part))
        return;
    print_error("\"%s\" lacks \"%s\"\n", text, part);
    _fail(file, line);
}
