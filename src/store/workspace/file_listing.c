#include "store/workspace/file_listing.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

/* State of a directory traversal. fts is not used, because glibc's fts_open crashes when an
 * allocation fails. */
struct directory_traversal {
    LIST(const char *) pending_paths; /* a stack: the last path is visited next */
    struct arena arena;
};

static int is_child_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int compare_entry_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool push_directory_entries(struct directory_traversal *traversal, const char *directory,
                                   struct error *error)
{
    struct dirent **entries = nullptr;
    int count = scandir(directory, &entries, is_child_entry, compare_entry_names);
    if (count < 0)
        return error_errno(error, "cannot read %s", directory);
    while (count--) {
        *LIST_ADD(traversal->pending_paths) =
            arena_format_text(&traversal->arena, "%s/%s", directory, entries[count]->d_name);
        free(entries[count]);
    }
    free(entries);
    return true;
}

bool file_listing_read(const char *directory, bool is_recursive, struct dict *paths,
                       struct error *error)
{
    struct directory_traversal traversal = {};
    bool ok = push_directory_entries(&traversal, directory, error);
    while (ok && traversal.pending_paths.count) {
        const char *path = traversal.pending_paths.items[--traversal.pending_paths.count];
        struct stat info;
        if (is_recursive && lstat(path, &info) != 0)
            ok = error_errno(error, "cannot read %s", path);
        else if (is_recursive && S_ISDIR(info.st_mode))
            ok = push_directory_entries(&traversal, path, error);
        else
            dict_add_key(paths, str_from_cstr(path + strlen(directory) + 1));
    }
    free(traversal.pending_paths.items);
    arena_free(&traversal.arena);
    return ok;
}
