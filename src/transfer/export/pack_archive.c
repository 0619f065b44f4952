#include "transfer/export/pack_archive.h"

#include <stdlib.h>
#include <unistd.h>
#include <zip.h>

#include "base/file.h"
#include "input/blob.h"
#include "transfer/export/pack.h"

#define ADVICE " Ask for a new pack."

enum {
    CHUNK_BYTES = 1 << 16,
    CHECKSUMS_BYTES_MAX = 1 << 28,
    LINE_PREFIX_LENGTH = SHA256_HEX_SIZE - 1 + 2, /* the checksum and two spaces */
};

struct extractor {
    struct pack_archive *archive;
    zip_t *zip;
    const char *directory;
    uint64_t remaining_bytes; /* until the expansion limit */
    struct buf chunk;
    struct buf checksums; /* the contents of the checksum list */
};

/* Hashes the zip entry `index`. If `entry->path` is not null, also writes the entry to that
 * path. */
static bool copy_entry(struct extractor *extractor, zip_uint64_t index, const char *name,
                       struct pack_entry *entry, struct error *error)
{
    int fd = entry->path ? file_create(entry->path, error) : -1;
    if (entry->path && fd < 0)
        return false;
    zip_file_t *file = zip_fopen_index(extractor->zip, index, 0);
    struct digest *digest = digest_start();
    char *bytes = buf_reserve(&extractor->chunk, CHUNK_BYTES);
    zip_int64_t length = -1;
    bool ok = true;
    while (ok && file && (length = zip_fread(file, bytes, CHUNK_BYTES)) > 0) {
        struct str chunk = {bytes, (size_t)length};
        digest_add_bytes(digest, chunk);
        if (strcmp(name, PACK_CHECKSUMS_NAME) == 0)
            buf_add_str(&extractor->checksums, chunk);
        ok = chunk.len <= extractor->remaining_bytes &&
                     extractor->checksums.len <= CHECKSUMS_BYTES_MAX
                 ? fd < 0 || file_write(fd, entry->path, chunk, error)
                 : blob_report_expansion_limit(extractor->archive->name,
                                               "unzip it and follow its README.txt", error);
        extractor->remaining_bytes -= chunk.len;
    }
    if (ok && length < 0)
        ok = error_set(error, STATUS_FAILED, "%s: %s cannot be read: %s." ADVICE,
                       extractor->archive->name, name,
                       file ? zip_file_strerror(file) : zip_strerror(extractor->zip));
    digest_finish(digest, entry->sha256);
    if (file)
        zip_fclose(file);
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool extract_entry(struct extractor *extractor, zip_uint64_t index, struct error *error)
{
    struct pack_archive *archive = extractor->archive;
    zip_stat_t info;
    if (zip_stat_index(extractor->zip, index, ZIP_FL_ENC_RAW, &info) != 0)
        return error_set(error, STATUS_FAILED, "%s cannot be read: %s." ADVICE, archive->name,
                         zip_strerror(extractor->zip));
    /* Other zip programs add an entry for each directory. */
    if (!info.size && str_ends_with(str_from_cstr(info.name), STR("/")))
        return true;
    if (dict_add_key(&archive->names, str_from_cstr(info.name)) < archive->entries.count)
        return error_set(error, STATUS_FAILED, "%s has two files named %s." ADVICE, archive->name,
                         info.name);
    struct pack_entry *entry = LIST_ADD(archive->entries);
    *entry = (struct pack_entry){};
    if (extractor->directory)
        entry->path =
            arena_format_text(&archive->arena, "%s/entry-%zu", extractor->directory, (size_t)index);
    return copy_entry(extractor, index, info.name, entry, error);
}

/* Adds the checksum line of each entry to `lines`, and the part of that line after
 * the checksum to `suffixes`. */
static void build_expected_lines(const struct pack_archive *archive, struct dict *lines,
                                 struct dict *suffixes)
{
    struct buf line = {};
    for (size_t i = 0; i < archive->entries.count; i++) {
        line.len = 0;
        pack_append_checksum_line(&line, archive->entries.items[i].sha256,
                                  archive->names.keys.items[i].ptr);
        dict_add_key(lines, buf_get_str(&line));
        dict_add_key(suffixes, str_slice(buf_get_str(&line), LINE_PREFIX_LENGTH, line.len));
    }
    buf_free(&line);
}

static bool report_unmatched_line(const struct pack_archive *archive, struct str line,
                                  const struct dict *suffixes, struct error *error)
{
    struct str suffix = str_slice(line, min_size(line.len, LINE_PREFIX_LENGTH), line.len);
    if (dict_find_key(suffixes, suffix) != DICT_ABSENT)
        return error_set(error, STATUS_FAILED,
                         "%s: %.*s does not match " PACK_CHECKSUMS_NAME
                         ", so one of them has been changed." ADVICE,
                         archive->name, STR_ARG(str_strip(suffix)));
    return error_set(error, STATUS_FAILED,
                     "%s: %.*s is missing, although " PACK_CHECKSUMS_NAME " lists it." ADVICE,
                     archive->name, STR_ARG(str_strip(suffix)));
}

static bool check_checksums(struct pack_archive *archive, struct str text, struct error *error)
{
    const struct pack_entry *list = pack_archive_require_entry(archive, PACK_CHECKSUMS_NAME, error);
    struct dict lines = {};
    struct dict suffixes = {};
    bool *is_listed = arena_calloc(&archive->arena, archive->entries.count, sizeof *is_listed);
    build_expected_lines(archive, &lines, &suffixes);
    bool ok = list != nullptr;
    for (struct str rest = text; ok && rest.len;) {
        const char *end = memchr(rest.ptr, '\n', rest.len);
        struct str line = str_slice(rest, 0, end ? (size_t)(end - rest.ptr) + 1 : rest.len);
        rest = str_slice(rest, line.len, rest.len);
        size_t index = dict_find_key(&lines, line);
        if (index == DICT_ABSENT || is_listed[index])
            ok = report_unmatched_line(archive, line, &suffixes, error);
        else
            is_listed[index] = true;
    }
    for (size_t i = 0; ok && i < archive->entries.count; i++)
        if (!is_listed[i] && &archive->entries.items[i] != list)
            ok =
                error_set(error, STATUS_FAILED,
                          "%s: %s has been added: " PACK_CHECKSUMS_NAME " does not list it." ADVICE,
                          archive->name, archive->names.keys.items[i].ptr);
    dict_free(&suffixes);
    dict_free(&lines);
    return ok;
}

bool pack_archive_extract(struct pack_archive *archive, const char *path, const char *directory,
                          const struct progress *progress, struct error *error)
{
    *archive = (struct pack_archive){.name = path};
    struct extractor extractor = {.archive = archive, .directory = directory};
    struct blob file;
    bool ok = blob_open(&file, path, STR(""), error);
    extractor.remaining_bytes = blob_get_expansion_limit(&file);
    blob_close(&file);
    if (!ok)
        return false;
    extractor.zip = zip_open(path, ZIP_RDONLY, nullptr);
    if (!extractor.zip)
        return error_set(error, STATUS_FAILED,
                         "%s is not an intact zip file, so it is no audit pack. To check another "
                         "file against a workspace, use --data FILE.",
                         path);
    zip_uint64_t count = (zip_uint64_t)zip_get_num_entries(extractor.zip, 0);
    for (zip_uint64_t i = 0; ok && i < count; i++)
        ok = extract_entry(&extractor, i, error) &&
             progress_report(progress, "Unpacking", (double)i / (double)count, error);
    zip_discard(extractor.zip);
    buf_free(&extractor.chunk);
    ok = ok && check_checksums(archive, buf_get_str(&extractor.checksums), error);
    buf_free(&extractor.checksums);
    return ok;
}

void pack_archive_free(struct pack_archive *archive)
{
    dict_free(&archive->names);
    free(archive->entries.items);
    arena_free(&archive->arena);
}

bool pack_archive_is_intact(const char *path)
{
    struct error ignored;
    struct pack_archive archive = {};
    bool is_intact = pack_is_audit_pack_file(path) &&
                     pack_archive_extract(&archive, path, nullptr, &(struct progress){}, &ignored);
    pack_archive_free(&archive);
    return is_intact;
}

const struct pack_entry *pack_archive_claim_entry(struct pack_archive *archive, const char *name)
{
    size_t index = dict_find_key(&archive->names, str_from_cstr(name));
    if (index == DICT_ABSENT)
        return nullptr;
    archive->entries.items[index].is_claimed = true;
    return &archive->entries.items[index];
}

const struct pack_entry *pack_archive_require_entry(struct pack_archive *archive, const char *name,
                                                    struct error *error)
{
    const struct pack_entry *entry = pack_archive_claim_entry(archive, name);
    if (!entry)
        error_write(error, STATUS_FAILED, "%s: %s is missing, which every audit pack has." ADVICE,
                    archive->name, name);
    return entry;
}

bool pack_archive_check_all_claimed(const struct pack_archive *archive, struct error *error)
{
    for (size_t i = 0; i < archive->entries.count; i++)
        if (!archive->entries.items[i].is_claimed)
            return error_set(error, STATUS_FAILED,
                             "%s: %s has been added: no receipt lists it." ADVICE, archive->name,
                             archive->names.keys.items[i].ptr);
    return true;
}
