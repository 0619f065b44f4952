#include "ops/run_builder/shared_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "store/workspace/file_listing.h"

enum {
    COMPARISON_BLOCK_SIZE = 1 << 16
};

static bool have_same_bytes(int left_fd, int right_fd)
{
    char *left = mem_calloc(2, COMPARISON_BLOCK_SIZE);
    char *right = left + COMPARISON_BLOCK_SIZE;
    struct error ignored;
    size_t left_size = 1;
    size_t right_size = 0;
    bool is_same = true;
    while (is_same && left_size)
        is_same = file_read_at_offset(left_fd, "", -1, left, COMPARISON_BLOCK_SIZE, &left_size,
                                      &ignored) &&
                  file_read_at_offset(right_fd, "", -1, right, COMPARISON_BLOCK_SIZE, &right_size,
                                      &ignored) &&
                  str_equal((struct str){left, left_size}, (struct str){right, right_size});
    free(left);
    return is_same;
}

bool shared_files_have_same_content(const char *left_path, const char *right_path)
{
    struct stat left;
    struct stat right;
    if (lstat(left_path, &left) != 0 || lstat(right_path, &right) != 0 || !S_ISREG(left.st_mode) ||
        !S_ISREG(right.st_mode) || left.st_size != right.st_size)
        return false;
    struct error ignored;
    int left_fd = file_open(left_path, &ignored);
    int right_fd = file_open(right_path, &ignored);
    bool is_same = left_fd >= 0 && right_fd >= 0 && have_same_bytes(left_fd, right_fd);
    if (left_fd >= 0)
        close(left_fd);
    if (right_fd >= 0)
        close(right_fd);
    return is_same;
}

/* Returns whether a link to `source` is equivalent to the file `target`. The bytes are compared,
 * because `source` may no longer match its recorded checksum. */
static bool are_files_interchangeable(const char *source, const char *target)
{
    struct stat source_info;
    struct stat target_info;
    return lstat(source, &source_info) == 0 && lstat(target, &target_info) == 0 &&
           source_info.st_mode == target_info.st_mode && source_info.st_gid == target_info.st_gid &&
           shared_files_have_same_content(source, target);
}

/* Replaces `target` with a hard link to the first interchangeable path of `sources`, if any. */
static bool link_file(struct run_transaction *transaction, struct text_list sources,
                      const char *target, struct error *error)
{
    const char *temporary = arena_format_text(&transaction->arena, "%s/link",
                                              commit_get_scratch_directory(transaction->commit));
    LIST_EACH(source, sources) {
        if (!are_files_interchangeable(*source, target) || link(*source, temporary) != 0)
            continue;
        /* The link count and the directory entry must be durable before the commit point. */
        char *directory = path_dirname(target);
        bool ok =
            (rename(temporary, target) == 0 || error_errno(error, "cannot save %s", target)) &&
            file_sync(target, error) && file_sync(directory, error);
        free(directory);
        return ok;
    }
    return true;
}

bool shared_files_link_run(struct run_transaction *transaction, const struct run_builder *builder,
                           struct error *error)
{
    const struct journal_delivery *delivery = builder->delivery;
    if (!delivery->last)
        return true;
    struct arena *arena = &transaction->arena;
    const char *directory = builder->record->staged_directory;
    const char *last_directory =
        run_job_get_directory(transaction->workspace, delivery->last, arena);
    const char *current_directory =
        run_job_get_directory(transaction->workspace, delivery->current, arena);
    struct dict names = {};
    bool ok = file_listing_read(directory, true, &names, error);
    /* `names` is sorted, so clean.csv is final before released.csv is linked to it. */
    for (size_t i = 0; ok && i < names.keys.count; i++) {
        const char *name = names.keys.items[i].ptr;
        const char *sources[3] = {arena_format_text(arena, "%s/%s", last_directory, name)};
        size_t source_count = 1;
        if (delivery->current != delivery->last)
            sources[source_count++] = arena_format_text(arena, "%s/%s", current_directory, name);
        if (strcmp(name, "released.csv") == 0)
            sources[source_count++] = run_transaction_get_clean_path(transaction, builder->record);
        ok = link_file(transaction, (struct text_list){sources, source_count},
                       arena_format_text(arena, "%s/%s", directory, name), error);
    }
    dict_free(&names);
    return ok;
}
