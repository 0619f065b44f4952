#include "export/xlsx/deflated_part.h"

#include <assert.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"

enum {
    CHUNK_BYTES = 1 << 18
};

void deflated_part_init(struct deflated_part *part, const char *directory, const char *name)
{
    *part = (struct deflated_part){.name = name};
    part->fd = file_open_scratch(directory, &part->failure);
    part->has_failed = part->fd < 0;
}

void deflated_part_free(struct deflated_part *part)
{
    if (part->fd >= 0)
        close(part->fd);
    buf_free(&part->pending);
    buf_free(&part->compressed);
}

/* Replaces `part->compressed` with deflate blocks for `part->pending`, which it empties. A full
 * flush ends the blocks on a byte boundary, so chunks can be concatenated in any order, provided
 * that the one with `is_last` ends the stream. */
static void compress_pending_bytes(struct deflated_part *part, bool is_last)
{
    struct {
        struct isal_zstream stream;
        alignas(max_align_t) uint8_t level_buffer[ISAL_DEF_LVL1_DEFAULT];
    } *state = mem_alloc(sizeof *state);
    struct isal_zstream *stream = &state->stream;
    size_t capacity = part->pending.len + part->pending.len / 8 + ISAL_DEF_MAX_HDR_SIZE;
    part->compressed.len = 0;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = state->level_buffer;
    stream->level_buf_size = sizeof state->level_buffer;
    stream->flush = FULL_FLUSH;
    stream->end_of_stream = is_last;
    stream->next_in = (uint8_t *)part->pending.ptr;
    stream->avail_in = (uint32_t)part->pending.len;
    stream->next_out = (uint8_t *)buf_reserve(&part->compressed, capacity);
    stream->avail_out = (uint32_t)capacity;
    [[maybe_unused]] int result = isal_deflate_stateless(stream);
    assert(result == COMP_OK);
    part->compressed.len = stream->total_out;
    part->compressed_size += stream->total_out;
    part->size += part->pending.len;
    part->pending.len = 0;
    free(state);
}

static void write_chunk(struct deflated_part *part, bool is_last)
{
    part->crc = crc32_gzip_refl(part->crc, (const uint8_t *)part->pending.ptr, part->pending.len);
    compress_pending_bytes(part, is_last);
    part->has_failed =
        part->has_failed ||
        !file_write(part->fd, part->name, buf_get_str(&part->compressed), &part->failure);
}

void deflated_part_compress_if_full(struct deflated_part *part)
{
    if (part->pending.len >= CHUNK_BYTES)
        write_chunk(part, false);
}

static zip_int64_t read_compressed_bytes(struct deflated_part *part, char *bytes, size_t size)
{
    size_t prefix_size = part->compressed.len;
    if (part->read_offset < prefix_size) {
        size = min_size(size, prefix_size - part->read_offset);
        memcpy(bytes, part->compressed.ptr + part->read_offset, size);
    } else if (!file_read_at_offset(part->fd, part->name,
                                    (int64_t)(part->read_offset - prefix_size), bytes, size, &size,
                                    &part->failure)) {
        return -1;
    }
    part->read_offset += size;
    return (zip_int64_t)size;
}

static zip_int64_t fill_zip_stat(const struct deflated_part *part, zip_stat_t *info)
{
    zip_stat_init(info);
    info->valid = ZIP_STAT_SIZE | ZIP_STAT_COMP_SIZE | ZIP_STAT_CRC | ZIP_STAT_COMP_METHOD;
    info->size = part->size;
    info->comp_size = part->compressed_size;
    info->crc = part->crc;
    info->comp_method = ZIP_CM_DEFLATE;
    return sizeof *info;
}

/* The zip_source_callback of a deflated_part. */
static zip_int64_t handle_source_command(void *context, void *data, zip_uint64_t size,
                                         zip_source_cmd_t command)
{
    struct deflated_part *part = context;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_STAT:
        return fill_zip_stat(part, data);
    case ZIP_SOURCE_OPEN:
        part->read_offset = 0;
        return 0;
    case ZIP_SOURCE_READ:
        return read_compressed_bytes(part, data, size);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&(zip_error_t){.zip_err = ZIP_ER_READ}, data, size);
    default:
        return 0;
    }
}

bool deflated_part_store(struct deflated_part *part, struct str prefix, zip_t *archive,
                         const char *entry, struct error *error)
{
    write_chunk(part, true);
    if (part->has_failed) {
        *error = part->failure;
        return false;
    }
    part->crc = (uint32_t)crc32_combine(crc32_gzip_refl(0, (const uint8_t *)prefix.ptr, prefix.len),
                                        part->crc, (z_off_t)part->size);
    buf_add_str(&part->pending, prefix);
    compress_pending_bytes(part, false);
    zip_source_t *source = zip_source_function(archive, handle_source_command, part);
    if (source && zip_file_add(archive, entry, source, ZIP_FL_OVERWRITE) >= 0)
        return true;
    zip_source_free(source);
    return error_set(error, STATUS_FAILED, "cannot write %s: %s.", part->name,
                     zip_strerror(archive));
}
