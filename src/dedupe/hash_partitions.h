/* hash_partitions.h - partitions entries by hash, and spills to disk when the memory budget is
 * exceeded. */
#ifndef ROWCALL_DEDUPE_HASH_PARTITIONS_H
#define ROWCALL_DEDUPE_HASH_PARTITIONS_H

#include "base/pipeline.h"
#include "engine/job.h"

enum {
    HASH_PARTITION_COUNT = 256
};

/* A byte range of a partition that was spilled to disk. */
struct partition_extent {
    int64_t offset;
    size_t size;
};

/* The partition buffers and the spill file of one thread. */
struct partition_writer {
    struct buf buffers[HASH_PARTITION_COUNT];
    LIST(struct partition_extent) extents[HASH_PARTITION_COUNT];
    size_t partition_budget;
    const char *directory;
    int fd;
    int64_t bytes_written;
};

struct hash_partitions {
    size_t thread_count;
    struct partition_writer *writers[PIPELINE_THREADS_MAX];
};

void hash_partitions_init(struct hash_partitions *partitions, const struct job *job,
                          size_t thread_count);
void hash_partitions_free(struct hash_partitions *partitions);

/* Writes the buffer of `partition` to the spill file. This is the slow path of
 * partition_writer_get_buffer. */
bool partition_writer_spill(struct partition_writer *writer, size_t partition, struct error *error);

/* Returns the partition buffer of `writer` for `hash`, or null on failure. The top byte of `hash`
 * selects the partition. The caller appends one complete entry. */
static inline struct buf *partition_writer_get_buffer(struct partition_writer *writer,
                                                      uint64_t hash, struct error *error)
{
    size_t partition = hash >> 56;
    if (writer->buffers[partition].len >= writer->partition_budget &&
        !partition_writer_spill(writer, partition, error))
        return nullptr;
    return &writer->buffers[partition];
}

/* Calls `consume` with the entries of each partition, in unspecified order and on several
 * threads. `entries` is aligned for any type, and is valid only during the call. */
bool hash_partitions_drain(struct hash_partitions *partitions,
                           void (*consume)(void *context, size_t worker, struct str entries),
                           void *context, struct error *error);

#endif
