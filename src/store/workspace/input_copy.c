#include "store/workspace/input_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pipeline.h"

enum {
    BLOCK_SIZE = 1 << 19,
    COPY_THREADS = 3, /* one each for reading, hashing and writing */
};

struct copy_block {
    struct copied_file *file;
    char *bytes;
    size_t len;
    bool is_last;
};

struct input_copier {
    struct copied_file *files;
    size_t count;
    const struct progress *progress;
    struct copy_block blocks[PIPELINE_SLOTS_MAX];

    size_t file_index; /* index in `files` of the file that is being read */
    int in;
    struct stat opened_info;
    uint64_t bytes_read;

    struct digest *digest;
    int out;
};

static const char *get_source_name(const struct copied_file *file)
{
    return file->from ? file->from : "standard input";
}

static bool open_next_file(struct input_copier *copier, struct error *error)
{
    const struct copied_file *file = &copier->files[copier->file_index];
    copier->bytes_read = 0;
    copier->in = file->from ? open(file->from, O_RDONLY | O_CLOEXEC)
                            : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    return (copier->in >= 0 && fstat(copier->in, &copier->opened_info) == 0) ||
           error_errno(error, "cannot open %s", get_source_name(file));
}

static bool close_and_check_source(struct input_copier *copier, struct error *error)
{
    const char *name = get_source_name(&copier->files[copier->file_index++]);
    const struct stat *before = &copier->opened_info;
    struct stat after;
    bool ok = fstat(copier->in, &after) == 0 || error_errno(error, "cannot read %s", name);
    close(copier->in);
    copier->in = -1;
    if (ok && S_ISREG(after.st_mode) &&
        (after.st_size != before->st_size || after.st_mtim.tv_sec != before->st_mtim.tv_sec ||
         after.st_mtim.tv_nsec != before->st_mtim.tv_nsec))
        return error_set(error, STATUS_REFUSED,
                         "%s changed while it was being read. Wait until it is complete, then"
                         " clean it again.",
                         name);
    return ok;
}

static bool report_progress(const struct input_copier *copier, struct error *error)
{
    /* Progress is reported only for regular files: progress reporting catches SIGINT, which must
     * still interrupt a blocking read from a pipe or terminal. */
    if (!S_ISREG(copier->opened_info.st_mode))
        return true;
    double size = (double)copier->opened_info.st_size;
    double fraction = (double)copier->bytes_read < size ? (double)copier->bytes_read / size : 1;
    return progress_report(copier->progress, "Reading",
                           ((double)copier->file_index + fraction) / (double)copier->count, error);
}

static bool read_block(void *context, size_t, size_t slot, bool *has_block, struct error *error)
{
    struct input_copier *copier = context;
    struct copy_block *block = &copier->blocks[slot];
    *has_block = copier->file_index < copier->count;
    if (!*has_block)
        return true;
    if (copier->in < 0 && !open_next_file(copier, error))
        return false;
    if (!block->bytes)
        block->bytes = mem_alloc(BLOCK_SIZE);
    block->file = &copier->files[copier->file_index];
    if (!report_progress(copier, error) ||
        !file_read_at_offset(copier->in, get_source_name(block->file), -1, block->bytes, BLOCK_SIZE,
                             &block->len, error))
        return false;
    copier->bytes_read += block->len;
    block->is_last = block->len < BLOCK_SIZE;
    return !block->is_last || close_and_check_source(copier, error);
}

static bool hash_block(void *context, size_t slot, struct error *)
{
    struct input_copier *copier = context;
    const struct copy_block *block = &copier->blocks[slot];
    if (!copier->digest)
        copier->digest = digest_start();
    digest_add_bytes(copier->digest, (struct str){block->bytes, block->len});
    if (block->is_last) {
        digest_finish(copier->digest, block->file->sha256);
        copier->digest = nullptr;
    }
    return true;
}

static bool write_block(void *context, size_t slot, struct error *error)
{
    struct input_copier *copier = context;
    const struct copy_block *block = &copier->blocks[slot];
    const char *path = block->file->to;
    if (copier->out < 0)
        copier->out = file_create(path, error);
    if (copier->out < 0 ||
        !file_write(copier->out, path, (struct str){block->bytes, block->len}, error))
        return false;
    if (!block->is_last)
        return true;
    /* Starts asynchronous writeback to shorten the fsync in commit_finish. */
    sync_file_range(copier->out, 0, 0, SYNC_FILE_RANGE_WRITE);
    int closed = close(copier->out);
    copier->out = -1;
    return closed == 0 || error_errno(error, "cannot save %s", path);
}

bool input_copy_files(struct copied_file *files, size_t count, const struct progress *progress,
                      struct error *error)
{
    struct input_copier copier = {
        .files = files, .count = count, .progress = progress, .in = -1, .out = -1};
    bool ok = pipeline_run(&(struct pipeline){.context = &copier,
                                              .thread_count = pipeline_limit_threads(COPY_THREADS),
                                              .fetch_next = read_block,
                                              .ordered_stages = {hash_block, write_block}},
                           error);
    for (size_t i = 0; i < PIPELINE_SLOTS_MAX; i++)
        free(copier.blocks[i].bytes);
    digest_finish(copier.digest, nullptr);
    if (copier.in >= 0)
        close(copier.in);
    if (copier.out >= 0)
        close(copier.out);
    return ok;
}

static bool hash_file(void *files, size_t, size_t item, struct error *error)
{
    struct copied_file *file = (struct copied_file *)files + item;
    file->sha256[0] = '\0';
    return (access(file->from, F_OK) != 0 && errno == ENOENT) ||
           digest_hash_file(file->from, file->sha256, error);
}

bool input_hash_files(struct copied_file *files, size_t count, struct error *error)
{
    return pipeline_for_each(count, pipeline_count_cpus(), hash_file, files, error);
}

const char *input_get_fingerprint(const char *path, struct arena *arena)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return "";
    return arena_format_text(arena, "%jd %jd.%09ld", (intmax_t)info.st_size,
                             (intmax_t)info.st_mtim.tv_sec, info.st_mtim.tv_nsec);
}
