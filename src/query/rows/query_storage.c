#include "query/rows/query_storage.h"

#include "base/binary_search.h"
#include "base/file.h"
#include "store/workspace/input_copy.h"

static bool report_damaged_file(const struct query_segment *segment, struct error *error)
{
    return error_set(error, STATUS_FAILED,
                     "%s does not have the rows of its report. Run rowcall verify.",
                     segment->directory);
}

/* Sets `storage->row_offsets` to the complete rows of `text` that start below QUERY_BLOCK_BYTES.
 * Returns their total length. */
static size_t frame_rows(struct query_storage *storage, struct str text)
{
    storage->row_offsets.items =
        mem_grow_array(storage->row_offsets.items, &storage->row_offsets.capacity,
                       QUERY_BLOCK_BYTES, sizeof(uint16_t));
    return csv_reader_find_rows(text, QUERY_BLOCK_BYTES, storage->row_offsets.items,
                                &storage->row_offsets.count);
}

/* Checks that the clean.csv of `segment` is unmodified, and sets `storage->next_offset` to the end
 * of its header. The file is hashed only if its size or modification time has changed. */
static bool start_clean_file(struct query_storage *storage, const struct query_segment *segment,
                             struct error *error)
{
    const char *fingerprint = input_get_fingerprint(segment->clean_path, &storage->arena);
    struct csv_reader file = {};
    struct str header;
    bool ok = (strcmp(fingerprint, segment->record->clean_fingerprint) == 0 ||
               receipt_check_file(segment->clean_path, segment->record->clean_sha256, error)) &&
              csv_reader_open(&file, segment->clean_path, error) &&
              csv_reader_read_row(&file, &header, error);
    storage->next_offset = file.offset;
    csv_reader_close(&file);
    return ok;
}

static bool read_clean_block(struct query_storage *storage, struct query_reader *reader,
                             struct query_block *block, struct error *error)
{
    if (!storage->next_offset && !start_clean_file(storage, block->segment, error))
        return false;
    block->offset = storage->next_offset;
    for (size_t size = QUERY_BLOCK_BYTES;; size *= 2) {
        if (!query_reader_read_bytes(reader, block->segment, block->offset, size, error))
            return false;
        block->length = (uint32_t)frame_rows(storage, buf_get_str(&reader->text));
        if (block->length || reader->text.len < size)
            break;
    }
    storage->next_offset += block->length;
    return block->length || storage->next_ordinal == block->segment->max_row_count ||
           report_damaged_file(block->segment, error);
}

static bool reconstruct_block(const struct query_table *table, struct query_reader *reader,
                              struct query_block *block, struct error *error)
{
    struct query_storage *storage = table->storage;
    const char *directory = file_get_temp_directory();
    query_reader_set_window(reader, nullptr, 0, 0);
    if (!reconstruction_append_rows(table, block->segment, &reader->text, error))
        return false;
    block->offset = storage->scratch_size;
    query_reader_set_window(reader, block->segment, block->offset, reader->text.len);
    block->length = (uint32_t)frame_rows(storage, buf_get_str(&reader->text));
    if (block->length && storage->scratch_fd < 0 &&
        (storage->scratch_fd = file_open_scratch(directory, error)) < 0)
        return false;
    storage->scratch_size += block->length;
    return !block->length ||
           file_write(storage->scratch_fd, directory, buf_get_str(&reader->text), error);
}

/* Completes `block` from `storage->row_offsets`, and adds it to the known blocks. */
static bool add_block(struct query_storage *storage, struct query_block *block, struct error *error)
{
    size_t count = storage->row_offsets.count;
    if (storage->next_ordinal + count > block->segment->max_row_count)
        return report_damaged_file(block->segment, error);
    block->first_row = storage->next_row;
    block->first_ordinal = storage->next_ordinal;
    block->row_count = (uint32_t)count;
    block->row_offsets = memcpy(arena_calloc(&storage->arena, count, sizeof(uint16_t)),
                                storage->row_offsets.items, count * sizeof(uint16_t));
    storage->next_row += block->row_count;
    storage->next_ordinal += block->row_count;
    pthread_mutex_lock(&storage->lock);
    *LIST_ADD(storage->blocks) = *block;
    pthread_mutex_unlock(&storage->lock);
    return true;
}

static bool load_next_block(const struct query_table *table, struct query_reader *reader,
                            struct query_block *block, struct error *error)
{
    struct query_storage *storage = table->storage;
    *block = (struct query_block){};
    for (; storage->next_segment < storage->segments.count; storage->next_segment++) {
        block->segment = &storage->segments.items[storage->next_segment];
        if (!block->segment->max_row_count)
            continue;
        if (!(block->segment->clean_path ? read_clean_block(storage, reader, block, error)
                                         : reconstruct_block(table, reader, block, error)))
            return false;
        if (block->length)
            return add_block(storage, block, error);
        reconstruction_free(&storage->reconstruction);
        storage->next_offset = storage->next_ordinal = 0;
    }
    return true;
}

bool query_storage_get_block(const struct query_table *table, size_t index,
                             struct query_reader *reader, struct query_block *block,
                             struct error *error)
{
    struct query_storage *storage = table->storage;
    if (index < storage->blocks.count) {
        *block = storage->blocks.items[index];
        return true;
    }
    if (!storage->load_error.status && load_next_block(table, reader, block, &storage->load_error))
        return true;
    *error = storage->load_error;
    return false;
}

size_t query_table_count_known_rows(const struct query_table *table)
{
    struct query_storage *storage = table->storage;
    pthread_mutex_lock(&storage->lock);
    size_t count = storage->blocks.count;
    const struct query_block *last = count ? &storage->blocks.items[count - 1] : nullptr;
    size_t row_count = last ? last->first_row + last->row_count : 0;
    pthread_mutex_unlock(&storage->lock);
    return row_count;
}

struct query_block query_storage_find_block(struct query_storage *storage, uint32_t row)
{
    pthread_mutex_lock(&storage->lock);
    size_t end;
    FIND_LOWER_BOUND(end, storage->blocks.count, storage->blocks.items[end].first_row <= row);
    struct query_block block = storage->blocks.items[end - 1];
    pthread_mutex_unlock(&storage->lock);
    return block;
}
