#include "transfer/export/export.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "state/output_path.h"
#include "transfer/export/pack.h"
#include "transfer/export/pack_archive.h"

static bool write_workbook(struct export_context *context, const char *path, const char *name,
                           struct error *error)
{
    return export_write_workbook(&context->source, path, name, error);
}

static bool write_html_export(struct export_context *context, const char *path, const char *name,
                              struct error *error)
{
    return export_write_html(&context->source, path, name, error);
}

static const struct export_format {
    const char *extension;
    bool (*write)(struct export_context *context, const char *path, const char *name,
                  struct error *error);
    bool (*is_own_export)(const char *path);
} formats[] = {
    {".xlsx", write_workbook, export_is_generated_workbook},
    {".html", write_html_export, export_is_generated_html},
    {".htm", write_html_export, export_is_generated_html},
    {".zip", pack_write, pack_archive_is_intact},
};

static const struct export_format *find_format(const char *path, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (str_equal_caseless(str_from_cstr(strrchr(path, '.')),
                               str_from_cstr(formats[i].extension)))
            return &formats[i];
    error_write(error, STATUS_USAGE,
                "%s: end the name in .xlsx for a workbook, .html for a page, or .zip for an audit "
                "pack. The run's directory already has the rows as CSV.",
                path);
    return nullptr;
}

static bool check_path_outside_workspace(const struct export_context *context, const char *path,
                                         struct error *error)
{
    char *absolute_path = output_path_resolve(context->workspace, path, error);
    bool is_outside = absolute_path;
    free(absolute_path);
    return is_outside;
}

static bool check_file_is_input(const struct export_context *context, const char *path,
                                bool *is_input, struct error *error)
{
    char sha256[SHA256_HEX_SIZE];
    if (!digest_hash_file(path, sha256, error))
        return false;
    char *stored_path = workspace_make_path(context->workspace, "inputs/%s", sha256);
    *is_input = file_exists(stored_path);
    free(stored_path);
    return true;
}

/* Fails unless `path` is missing, empty or recognized by `format->is_own_export`, to avoid
 * overwriting an input file, a lookup table or user data. */
static bool check_export_replaceable(const struct export_context *context,
                                     const struct export_format *format, const char *path,
                                     struct error *error)
{
    struct stat info;
    if (lstat(path, &info) != 0 || (S_ISREG(info.st_mode) && !info.st_size))
        return true;
    bool is_input = false;
    if (S_ISREG(info.st_mode) && !check_file_is_input(context, path, &is_input, error))
        return false;
    if (is_input)
        return error_set(error, STATUS_USAGE,
                         "%s is an input, and inputs are never changed. Choose another name.",
                         path);
    return (S_ISREG(info.st_mode) && format->is_own_export(path)) ||
           error_set(error, STATUS_USAGE,
                     "%s exists, and is not an untouched export. Choose another name, or remove it "
                     "first.",
                     path);
}

static bool write_export_atomically(struct export_context *context,
                                    const struct export_format *format, char *temp_path,
                                    const char *path, struct error *error)
{
    /* Unlike file_create, mkostemp grants no group permissions, even in a group-writable
     * directory. */
    int fd = mkostemp(temp_path, O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot write %s", path);
    close(fd);
    /* `path` is checked again, because another process may create `path` while a large workbook is
     * written. */
    bool ok = format->write(context, temp_path, path, error) && file_sync(temp_path, error) &&
              progress_report(&context->source.progress, "Saving", 1, error) &&
              check_export_replaceable(context, format, path, error) &&
              (rename(temp_path, path) == 0 || error_errno(error, "cannot save %s", path));
    if (!ok)
        unlink(temp_path);
    return ok;
}

bool export_write_file(struct export_context *context, const char *path, struct error *error)
{
    const struct export_format *format = find_format(path, error);
    char *directory = path_dirname(path);
    char *temp_path = mem_format_text("%s/.rowcall-export-XXXXXX", directory);
    bool ok = format && check_path_outside_workspace(context, path, error) &&
              check_export_replaceable(context, format, path, error) &&
              write_export_atomically(context, format, temp_path, path, error) &&
              file_sync(directory, error);
    free(temp_path);
    free(directory);
    return ok;
}
