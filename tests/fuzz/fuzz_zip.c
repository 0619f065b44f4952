/* Fuzzes the extraction of a zip archive with the `size` bytes at `data`. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/input_list.h"
#include "fuzz/fuzz.h"

/* Aborts unless each extracted file of `list` is named by a number in the scratch directory. */
static void check_paths(const struct input_list *list)
{
    LIST_EACH(file, list->files) {
        char *directory = path_dirname(file->path);
        uint64_t index;
        if (list->scratch_directory &&
            (strcmp(directory, list->scratch_directory) != 0 ||
             !str_to_uint(str_from_cstr(path_basename(file->path)), &index)))
            abort();
        free(directory);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    struct input_list list = {};
    int fd = memfd_create("archive", MFD_CLOEXEC);
    if (fd < 0 || !file_write(fd, "archive", (struct str){(const char *)data, size}, &error))
        abort();
    char *path = mem_format_text("/proc/self/fd/%d", fd);
    input_list_build(&list, &(const char *){path}, 1, &error);
    check_paths(&list);
    input_list_free(&list);
    free(path);
    close(fd);
    return 0;
}
