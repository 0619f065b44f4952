/* replay.c - the entry point of fuzz_NAME without libFuzzer: runs each file in corpus/NAME once. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "fuzz/fuzz.h"

enum {
    CORPUS_FILE_MAX = 1 << 20
};

static bool replay_file(const char *path)
{
    struct buf file = {};
    struct error error;
    bool loaded = file_load(path, CORPUS_FILE_MAX, &file, &error);
    fprintf(stderr, "%s\n", loaded ? path : error.message);
    if (loaded) {
        /* Copies the input to an exactly sized block, so that a sanitizer detects reads past its
         * end. */
        uint8_t *bytes = memcpy(mem_alloc(file.len), buf_get_cstr(&file), file.len);
        LLVMFuzzerTestOneInput(bytes, file.len);
        free(bytes);
    }
    buf_free(&file);
    return loaded;
}

int main(int, char **argv)
{
    const char *top = getenv("srcdir");
    const char *name = path_basename(argv[0]) + strlen("fuzz_");
    char *pattern = mem_format_text("%s/tests/fuzz/corpus/%s/*", top ? top : ".", name);
    glob_t corpus = {};
    bool passed = glob(pattern, 0, nullptr, &corpus) == 0;
    for (size_t i = 0; passed && i < corpus.gl_pathc; i++)
        passed = replay_file(corpus.gl_pathv[i]);
    printf("1..1\n%s 1 - %zu inputs\n", passed ? "ok" : "not ok", corpus.gl_pathc);
    globfree(&corpus);
    free(pattern);
    return !passed;
}
