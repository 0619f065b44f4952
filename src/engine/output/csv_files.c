#include "engine/output/csv_files.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/output/csv_rows.h"

static char *format_path(const char *directory, enum fate fate)
{
    return mem_format_text("%s/%s.csv", directory, fate_get_name(fate));
}

bool csv_files_open(struct csv_files *csv_files, const struct plan *plan, const char *directory,
                    struct error *error)
{
    struct buf headers[ROW_FATE_COUNT] = {};
    bool ok = true;
    csv_files->digest = digest_start();
    for (enum fate fate = 0; ok && fate < ROW_FATE_COUNT; fate++) {
        struct csv_output_file *file = &csv_files->files[fate];
        file->path = format_path(directory, fate);
        file->fd = file_create(file->path, error);
        csv_rows_add_header(&headers[fate], plan, fate);
        ok = file->fd >= 0;
    }
    if (ok)
        csv_files_hash_lines(csv_files, headers);
    ok = ok && csv_files_write_lines(csv_files, headers, error);
    for (enum fate fate = 0; fate < ROW_FATE_COUNT; fate++)
        buf_free(&headers[fate]);
    return ok;
}

void csv_files_hash_lines(struct csv_files *csv_files, const struct buf lines[ROW_FATE_COUNT])
{
    digest_add_bytes(csv_files->digest, buf_get_str(&lines[FATE_CLEAN]));
}

bool csv_files_write_lines(struct csv_files *csv_files, const struct buf lines[ROW_FATE_COUNT],
                           struct error *error)
{
    for (enum fate fate = 0; fate < ROW_FATE_COUNT; fate++)
        if (!file_write(csv_files->files[fate].fd, csv_files->files[fate].path,
                        buf_get_str(&lines[fate]), error))
            return false;
    return true;
}

bool csv_files_finish(struct csv_files *csv_files, struct pass_stats *stats, struct error *error)
{
    digest_finish(csv_files->digest, stats->file_sha256[FATE_CLEAN]);
    csv_files->digest = nullptr;
    for (enum fate fate = 0; fate < ROW_FATE_COUNT; fate++) {
        struct csv_output_file *file = &csv_files->files[fate];
        int fd = file->fd;
        file->fd = -1;
        if (!file_sync_and_close(fd, file->path, error))
            return false;
    }
    return true;
}

bool csv_files_hash_rejects(const char *directory, struct pass_stats *stats, struct error *error)
{
    bool ok = true;
    for (enum fate fate = FATE_QUARANTINED; ok && fate < ROW_FATE_COUNT; fate++) {
        char *path = format_path(directory, fate);
        ok = digest_hash_file(path, stats->file_sha256[fate], error);
        free(path);
    }
    return ok;
}

bool csv_files_remove(const struct csv_files *csv_files, struct error *error)
{
    for (enum fate fate = 0; fate < ROW_FATE_COUNT; fate++)
        if (csv_files->files[fate].path && !file_remove_tree(csv_files->files[fate].path, error))
            return false;
    return true;
}

void csv_files_free(struct csv_files *csv_files)
{
    for (enum fate fate = 0; fate < ROW_FATE_COUNT; fate++) {
        struct csv_output_file *file = &csv_files->files[fate];
        if (file->path && file->fd >= 0)
            close(file->fd);
        free(file->path);
    }
    digest_finish(csv_files->digest, nullptr);
}
