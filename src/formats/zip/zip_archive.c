#include "formats/zip/zip_archive.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

#include "base/dict.h"
#include "base/file.h"
#include "input/blob.h"

enum {
    BLOCK_SIZE = 1 << 17,
    PROBE_BYTES = 256, /* includes the name of the first entry */
    UNIX_MODE_SHIFT = 16
};

struct zip_extractor {
    struct input_list *list;
    const char *path;
    zip_t *zip;
    uint64_t remaining_size; /* bytes until the expansion limit, shared by all entries */
    struct dict entry_names;
    struct buf block;
};

static bool report_zip_error(const char *path, zip_error_t *cause, struct error *error)
{
    int code = zip_error_code_zip(cause);
    if (code == ZIP_ER_MEMORY)
        mem_handle_exhaustion();
    if (code == ZIP_ER_READ || code == ZIP_ER_OPEN)
        return error_set(error, STATUS_FAILED, "cannot read %s: %s", path,
                         zip_error_strerror(cause));
    if (code == ZIP_ER_NOPASSWD || code == ZIP_ER_ENCRNOTSUPP)
        return error_set(error, STATUS_REFUSED,
                         "%s is encrypted. Unpack the zip archive with its password, and name the "
                         "files in it.",
                         path);
    if (code == ZIP_ER_COMPNOTSUPP || code == ZIP_ER_MULTIDISK)
        return error_set(error, STATUS_REFUSED,
                         "%s uses a zip feature that rowcall does not read (%s). Unpack the "
                         "archive, and name the files in it.",
                         path, zip_error_strerror(cause));
    return error_set(error, STATUS_REFUSED,
                     "%s: the zip archive is cut short or damaged (%s). Check that the transfer "
                     "finished, and fetch it again.",
                     path, zip_error_strerror(cause));
}

/* Copies `entry`, called `label` in error messages, to the new file `target`. The declared size of
 * an entry is not trusted. libzip checks the CRC in the last read. */
static bool copy_entry(struct zip_extractor *extractor, zip_file_t *entry, const char *label,
                       const char *target, struct error *error)
{
    int fd = file_create(target, error);
    char *block = buf_reserve(&extractor->block, BLOCK_SIZE);
    bool ok = fd >= 0;
    for (zip_int64_t size; ok && (size = zip_fread(entry, block, BLOCK_SIZE));) {
        if (size < 0)
            ok = report_zip_error(label, zip_file_get_error(entry), error);
        else if ((uint64_t)size > extractor->remaining_size)
            ok = blob_report_expansion_limit(extractor->path, "unpack it first", error);
        else
            ok = file_write(fd, target, (struct str){block, (size_t)size}, error);
        extractor->remaining_size -= ok ? (uint64_t)size : 0;
    }
    return fd >= 0 && (close(fd) == 0 || (ok && error_errno(error, "cannot save %s", target))) &&
           ok;
}

/* Returns true if the entry `name` is a directory or metadata of an operating system. */
static bool is_ignored_entry(const char *name)
{
    const char *base_name = path_basename(name);
    return !*base_name || input_list_is_ignored_name(base_name) ||
           str_starts_with(str_from_cstr(name), STR("__MACOSX/"));
}

static bool is_symbolic_link(zip_t *zip, zip_uint64_t index)
{
    zip_uint8_t system;
    zip_uint32_t attributes;
    return zip_file_get_external_attributes(zip, index, 0, &system, &attributes) == 0 &&
           system == ZIP_OPSYS_UNIX && S_ISLNK(attributes >> UNIX_MODE_SHIFT);
}

/* Returns the name of entry `index`, allocated in `extractor->list->arena`. Converts backslashes,
 * which some Windows programs use as path separators, to slashes. */
static const char *get_entry_name(const struct zip_extractor *extractor, zip_uint64_t index)
{
    struct str stored = str_from_cstr(zip_get_name(extractor->zip, index, 0));
    char *name = arena_calloc(&extractor->list->arena, stored.len + 1, 1);
    for (size_t i = 0; i < stored.len; i++)
        name[i] = (char)(stored.ptr[i] == '\\' ? '/' : stored.ptr[i]);
    return name;
}

static bool extract_entry(struct zip_extractor *extractor, zip_uint64_t index, struct error *error)
{
    struct input_list *list = extractor->list;
    const char *name = get_entry_name(extractor, index);
    if (is_ignored_entry(name))
        return true;
    const char *label = arena_format_text(&list->arena, "%s/%s", extractor->path, name);
    size_t name_count = extractor->entry_names.keys.count;
    bool is_repeated = dict_add_key(&extractor->entry_names, str_from_cstr(name)) < name_count;
    if (is_repeated || is_symbolic_link(extractor->zip, index))
        return error_set(error, STATUS_REFUSED,
                         "%s is %s. Unpack the zip archive, and name the files to read.", label,
                         is_repeated ? "the name of two entries" : "a symbolic link");
    if (!list->scratch_directory && !(list->scratch_directory = file_make_temp_directory(error)))
        return false;
    const char *target =
        arena_format_text(&list->arena, "%s/%zu", list->scratch_directory, list->files.count);
    if (!input_list_add_file(list, target, label, error))
        return false;
    zip_file_t *entry = zip_fopen_index(extractor->zip, index, 0);
    if (!entry)
        return report_zip_error(label, zip_get_error(extractor->zip), error);
    bool ok = copy_entry(extractor, entry, label, target, error);
    zip_fclose(entry);
    return ok;
}

static bool extract_entries(struct zip_extractor *extractor, struct error *error)
{
    if (zip_name_locate(extractor->zip, "pack.json", ZIP_FL_NODIR) >= 0 &&
        zip_name_locate(extractor->zip, "SHA256SUMS", ZIP_FL_NODIR) >= 0)
        return error_set(error, STATUS_REFUSED,
                         "%s is a rowcall audit pack, not a delivery. Check it with rowcall "
                         "verify.",
                         extractor->path);
    zip_int64_t entry_count = zip_get_num_entries(extractor->zip, 0);
    for (zip_int64_t i = 0; i < entry_count; i++)
        if (!extract_entry(extractor, (zip_uint64_t)i, error))
            return false;
    return extractor->entry_names.keys.count ||
           error_set(error, STATUS_REFUSED,
                     "%s is a zip archive with no files in it. Check that the export finished, and "
                     "fetch it again.",
                     extractor->path);
}

/* Returns true if `zip` is an Office Open XML or OpenDocument package. */
static bool is_document_package(zip_t *zip)
{
    zip_int64_t entry_count = zip_get_num_entries(zip, 0);
    for (zip_int64_t i = 0; i < entry_count; i++) {
        struct str name = str_from_cstr(zip_get_name(zip, (zip_uint64_t)i, 0));
        const struct str suffix = STR(".rels");
        if (str_equal(name, STR("mimetype")) || str_equal(name, STR("[Content_Types].xml")) ||
            (name.len >= suffix.len &&
             str_equal_caseless(str_slice(name, name.len - suffix.len, name.len), suffix)))
            return true;
    }
    return false;
}

/* Returns true if `head`, the start of a zip file without a readable directory, has the name of a
 * workbook part. */
static bool has_workbook_part_name(struct str head)
{
    static const char *const names[] = {"[Content_Types]", "_rels", "docProps", "xl/"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (memmem(head.ptr, head.len, names[i], strlen(names[i])))
            return true;
    return false;
}

static bool open_archive(struct zip_extractor *extractor, bool *is_archive, struct error *error)
{
    int code = 0;
    extractor->zip = zip_open(extractor->path, ZIP_RDONLY, &code);
    *is_archive = extractor->zip ? !is_document_package(extractor->zip)
                                 : !has_workbook_part_name(buf_get_str(&extractor->block));
    if (extractor->zip || !*is_archive)
        return true;
    zip_error_t cause;
    zip_error_init_with_code(&cause, code);
    report_zip_error(extractor->path, &cause, error);
    zip_error_fini(&cause);
    return false;
}

bool zip_archive_extract_files(struct input_list *list, const char *path, bool *is_archive,
                               struct error *error)
{
    struct zip_extractor extractor = {list, path, .zip = nullptr};
    struct blob file;
    bool ok = blob_open(&file, path, STR(""), error) &&
              blob_read_chunk(&file, 0, PROBE_BYTES, &extractor.block, error);
    extractor.remaining_size = blob_get_expansion_limit(&file);
    blob_close(&file);
    *is_archive = false;
    if (ok && str_starts_with(buf_get_str(&extractor.block), STR("PK\3\4")))
        ok = open_archive(&extractor, is_archive, error) &&
             (!*is_archive || extract_entries(&extractor, error));
    if (extractor.zip)
        zip_discard(extractor.zip);
    dict_free(&extractor.entry_names);
    buf_free(&extractor.block);
    return ok;
}
