#include "formats/input_list.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/unicode.h"
#include "formats/zip/zip_archive.h"

static bool report_read_error(const char *path, struct error *error)
{
    error_errno(error, "cannot read %s", path);
    if (errno == ENOENT || errno == ENOTDIR)
        error->status = STATUS_REFUSED;
    return false;
}

bool input_list_add_file(struct input_list *list, const char *path, const char *label,
                         struct error *error)
{
    if (list->files.count == INPUTS_MAX)
        return error_set(error, STATUS_REFUSED,
                         "There are more than %d files. Clean them as several deliveries.",
                         INPUTS_MAX);
    *LIST_ADD(list->files) =
        (struct input_file){label ? path_basename(label) : "stdin", path, label};
    return true;
}

/* Adds the regular file at `path` to `list`. For a zip archive, adds the extracted entries
 * instead. */
static bool add_regular_file(struct input_list *list, const char *path, struct error *error)
{
    bool is_archive;
    return zip_archive_extract_files(list, path, &is_archive, error) &&
           (is_archive || input_list_add_file(list, path, path, error));
}

bool input_list_is_ignored_name(const char *name)
{
    return name[0] == '.' || str_starts_with(str_from_cstr(name), STR("~$")) ||
           str_equal_caseless(str_from_cstr(name), STR("Thumbs.db")) ||
           str_equal_caseless(str_from_cstr(name), STR("desktop.ini"));
}

static bool add_entries(struct input_list *list, const char *directory, DIR *entries,
                        struct error *error)
{
    const char *slash = str_ends_with(str_from_cstr(directory), STR("/")) ? "" : "/";
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (!entry)
            return !errno || report_read_error(directory, error);
        if (input_list_is_ignored_name(entry->d_name))
            continue;
        const char *path =
            arena_format_text(&list->arena, "%s%s%s", directory, slash, entry->d_name);
        struct stat info;
        if (stat(path, &info) != 0)
            return report_read_error(path, error);
        if (S_ISREG(info.st_mode) && !add_regular_file(list, path, error))
            return false;
    }
}

static bool add_directory(struct input_list *list, const char *directory, struct error *error)
{
    DIR *entries = opendir(directory);
    if (!entries)
        return report_read_error(directory, error);
    size_t before = list->files.count;
    bool ok = add_entries(list, directory, entries, error);
    closedir(entries);
    if (ok && list->files.count == before)
        return error_set(
            error, STATUS_REFUSED,
            "The directory %s has no files directly in it. Name the directory that contains them.",
            directory);
    return ok;
}

static int compare_files(const void *left, const void *right)
{
    const struct input_file *a = left;
    const struct input_file *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : str_compare(str_from_cstr(a->label), str_from_cstr(b->label));
}

static void sort_files(struct input_list *list)
{
    if (list->files.count)
        qsort(list->files.items, list->files.count, sizeof *list->files.items, compare_files);
}

static void disambiguate_names(struct input_list *list)
{
    struct input_file *files = list->files.items;
    for (size_t first = 0, end = 0; first < list->files.count; first = end) {
        while (end < list->files.count && strcmp(files[end].name, files[first].name) == 0)
            end++;
        for (size_t i = first; end - first > 1 && i < end; i++)
            if (files[i].label)
                files[i].name = files[i].label;
    }
}

/* Replaces invalid UTF-8 in the file names of `list`. Names are written to reports and CSV files as
 * UTF-8, but a path may be any bytes. */
static void repair_names(struct input_list *list)
{
    struct buf name = {};
    for (size_t i = 0; i < list->files.count; i++, name.len = 0) {
        unicode_add_repaired_text(&name, str_from_cstr(list->files.items[i].name));
        list->files.items[i].name = arena_copy_str(&list->arena, buf_get_str(&name)).ptr;
    }
    buf_free(&name);
}

bool input_list_build(struct input_list *list, const char *const *operands, size_t count,
                      struct error *error)
{
    bool has_stdin = false;
    for (size_t i = 0; i < count; i++) {
        const char *path = arena_strdup(&list->arena, operands[i]);
        struct stat info;
        bool ok = false;
        if (strcmp(path, "-") == 0) {
            ok = has_stdin ? error_set(error, STATUS_USAGE,
                                       "Standard input can be read only once. Give - once.")
                           : input_list_add_file(list, nullptr, nullptr, error);
            has_stdin = true;
        } else if (stat(path, &info) != 0) {
            ok = report_read_error(path, error);
        } else {
            ok = S_ISDIR(info.st_mode)   ? add_directory(list, path, error)
                 : S_ISREG(info.st_mode) ? add_regular_file(list, path, error)
                                         : input_list_add_file(list, path, path, error);
        }
        if (!ok)
            return false;
    }
    sort_files(list);
    disambiguate_names(list);
    repair_names(list);
    sort_files(list);
    return true;
}

void input_list_free(struct input_list *list)
{
    struct error ignored;
    if (list->scratch_directory)
        file_remove_tree(list->scratch_directory, &ignored);
    free(list->scratch_directory);
    free(list->files.items);
    arena_free(&list->arena);
    *list = (struct input_list){};
}
