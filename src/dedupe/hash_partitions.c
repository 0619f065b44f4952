#include "dedupe/hash_partitions.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

enum {
    DEFAULT_MEMORY_BUDGET = 12 << 20
};

static const char scratch_name[] = "a scratch file for duplicates";

void hash_partitions_init(struct hash_partitions *partitions, const struct job *job,
                          size_t thread_count)
{
    const char *directory =
        job->scratch_directory ? job->scratch_directory : file_get_temp_directory();
    size_t budget = job->memory_budget ? job->memory_budget : DEFAULT_MEMORY_BUDGET;
    *partitions = (struct hash_partitions){.thread_count = thread_count};
    for (size_t i = 0; i < thread_count; i++) {
        struct partition_writer *writer = partitions->writers[i] =
            mem_calloc_cache_aligned(1, sizeof *writer);
        size_t partition_budget = budget / HASH_PARTITION_COUNT / thread_count;
        writer->partition_budget = partition_budget ? partition_budget : 1;
        writer->directory = directory;
        writer->fd = -1;
    }
}

void hash_partitions_free(struct hash_partitions *partitions)
{
    for (size_t i = 0; i < partitions->thread_count; i++) {
        struct partition_writer *writer = partitions->writers[i];
        for (size_t partition = 0; partition < HASH_PARTITION_COUNT; partition++) {
            buf_free(&writer->buffers[partition]);
            free(writer->extents[partition].items);
        }
        if (writer->fd >= 0)
            close(writer->fd);
        free(writer);
    }
}

bool partition_writer_spill(struct partition_writer *writer, size_t partition, struct error *error)
{
    struct buf *entries = &writer->buffers[partition];
    if (writer->fd < 0)
        writer->fd = file_open_scratch(writer->directory, error);
    if (writer->fd < 0 || !file_write(writer->fd, scratch_name, buf_get_str(entries), error))
        return false;
    *LIST_ADD(writer->extents[partition]) =
        (struct partition_extent){writer->bytes_written, entries->len};
    writer->bytes_written += (int64_t)entries->len;
    entries->len = 0;
    return true;
}

struct drain_task {
    struct hash_partitions *partitions;
    void (*consume)(void *context, size_t worker, struct str entries);
    void *context;
    struct buf buffers[PIPELINE_THREADS_MAX];
};

static bool read_partition(struct partition_writer *writer, size_t partition, struct buf *out,
                           struct error *error)
{
    for (size_t i = 0; i < writer->extents[partition].count; i++) {
        struct partition_extent extent = writer->extents[partition].items[i];
        size_t bytes_read;
        if (!file_read_at_offset(writer->fd, scratch_name, extent.offset,
                                 buf_reserve(out, extent.size), extent.size, &bytes_read, error))
            return false;
        if (bytes_read < extent.size)
            return error_set(error, STATUS_FAILED, "%s in %s was cut short. Try again.",
                             scratch_name, writer->directory);
        out->len += bytes_read;
    }
    buf_add_str(out, buf_get_str(&writer->buffers[partition]));
    buf_free(&writer->buffers[partition]);
    return true;
}

static bool drain_partition(void *context, size_t worker, size_t partition, struct error *error)
{
    struct drain_task *task = context;
    struct buf *entries = &task->buffers[worker];
    entries->len = 0;
    for (size_t i = 0; i < task->partitions->thread_count; i++)
        if (!read_partition(task->partitions->writers[i], partition, entries, error))
            return false;
    if (entries->len)
        task->consume(task->context, worker, buf_get_str(entries));
    return true;
}

/* Returns the thread count for draining `partitions`, or 1 if the sampled data size is too small to
 * justify the thread startup cost. */
static size_t compute_thread_count(const struct hash_partitions *partitions)
{
    const struct partition_writer *first = partitions->writers[0];
    size_t sample_size =
        first->buffers[0].len + first->buffers[1].len + (size_t)first->bytes_written;
    return sample_size > HASH_PARTITION_COUNT ? partitions->thread_count : 1;
}

bool hash_partitions_drain(struct hash_partitions *partitions,
                           void (*consume)(void *context, size_t worker, struct str entries),
                           void *context, struct error *error)
{
    struct drain_task task = {.partitions = partitions, .consume = consume, .context = context};
    bool ok = pipeline_for_each(HASH_PARTITION_COUNT, compute_thread_count(partitions),
                                drain_partition, &task, error);
    for (size_t i = 0; i < partitions->thread_count; i++)
        buf_free(&task.buffers[i]);
    return ok;
}
