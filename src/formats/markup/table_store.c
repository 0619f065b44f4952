#include "formats/markup/table_store.h"

struct chunk_header {
    uint32_t table_index;
    uint32_t kind;
    uint64_t size;
};

bool table_store_write_chunk(struct blob *blob, size_t table_index, enum chunk_kind kind,
                             struct str bytes, struct error *error)
{
    struct chunk_header header = {(uint32_t)table_index, kind, bytes.len};
    return blob_write(blob, STR_BYTES(header), error) && blob_write(blob, bytes, error);
}

static bool report_corruption(const struct table_store *store, struct error *error)
{
    return error_set(error, STATUS_FAILED,
                     "%s, a working copy of a document, is damaged. Delete it.", store->blob.path);
}

static bool read_string(struct table_store *store, struct stored_chunk chunk, const char **text,
                        struct error *error)
{
    char *bytes = arena_calloc(&store->arena, chunk.size + 1, 1);
    *text = bytes;
    return blob_read(&store->blob, chunk.offset, bytes, chunk.size, error);
}

static bool add_chunk(struct table_store *store, size_t table_index, struct stored_chunk chunk,
                      struct error *error)
{
    if (chunk.kind == CHUNK_DESCRIPTION)
        return read_string(store, chunk, &store->description, error);
    if (table_index == store->tables.count)
        ARENA_LIST_ADD(&store->arena, store->tables)->name = "";
    struct stored_table *table = &store->tables.items[table_index];
    table->is_hidden |= chunk.kind == CHUNK_HIDDEN_NAME;
    if (chunk.kind == CHUNK_NAME || chunk.kind == CHUNK_HIDDEN_NAME)
        return read_string(store, chunk, &table->name, error);
    *ARENA_LIST_ADD(&store->arena, table->chunks) = chunk;
    return true;
}

bool table_store_read_directory(struct table_store *store, struct error *error)
{
    struct chunk_header header;
    for (uint64_t offset = 0; offset < store->blob.size; offset += header.size) {
        if (store->blob.size - offset < sizeof header)
            return report_corruption(store, error);
        if (!blob_read(&store->blob, offset, &header, sizeof header, error))
            return false;
        offset += sizeof header;
        if (header.size > store->blob.size - offset || header.kind > CHUNK_DESCRIPTION ||
            header.table_index > store->tables.count)
            return report_corruption(store, error);
        if (!add_chunk(store, header.table_index,
                       (struct stored_chunk){header.kind, offset, header.size}, error))
            return false;
    }
    return true;
}

bool table_store_copy_chunks(const struct table_store *store, size_t table_index,
                             enum chunk_kind kind, struct blob *to, struct error *error)
{
    struct buf bytes = {};
    bool ok = true;
    LIST_EACH(chunk, store->tables.items[table_index].chunks)
        if (ok && chunk->kind == kind)
            ok = blob_read_chunk(&store->blob, chunk->offset, chunk->size, &bytes, error) &&
                 blob_write(to, buf_get_str(&bytes), error);
    buf_free(&bytes);
    return ok;
}

void table_store_close(struct table_store *store)
{
    blob_close(&store->blob);
    arena_free(&store->arena);
}
