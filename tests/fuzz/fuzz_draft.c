/* Drafts rules for the `size` bytes at `data`. Aborts unless drafting succeeds or fails with
 * STATUS_REFUSED. */
#include <stdlib.h>

#include "base/file.h"
#include "fuzz/fuzz.h"
#include "infer/draft.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    char *directory = file_make_temp_directory(&error);
    if (!directory)
        abort();
    char *path = mem_format_text("%s/in.csv", directory);
    char *rules_path = mem_format_text("%s/in.json", directory);
    struct input_list inputs = {};
    struct draft draft = {};
    if (!file_save(path, (struct str){(const char *)data, size}, &error) ||
        !input_list_build(&inputs, (const char *const[]){path}, 1, &error) ||
        (!draft_create(&draft, &inputs, rules_path, (struct progress){}, &error) &&
         error.status != STATUS_REFUSED) ||
        !file_remove_tree(directory, &error))
        abort();
    draft_free(&draft);
    input_list_free(&inputs);
    free(rules_path);
    free(path);
    free(directory);
    return 0;
}
