/* table_store.h - holds all tables of a markup document, so that the document is parsed once.
 *
 * The store is a sequence of chunks. The chunks of nested tables are interleaved. */
#ifndef ROWCALL_FORMATS_MARKUP_TABLE_STORE_H
#define ROWCALL_FORMATS_MARKUP_TABLE_STORE_H

#include "base/arena.h"
#include "input/blob.h"

enum chunk_kind {
    CHUNK_TEXT,        /* a part of the table in the format of sheet_text.h */
    CHUNK_ROW_OFFSETS, /* a uint64_t for each row: its offset in the document */
    CHUNK_NAME,
    CHUNK_HIDDEN_NAME, /* the name of a hidden table */
    /* A noun phrase that describes a document that is probably not an export. Belongs to no
     * table. */
    CHUNK_DESCRIPTION,
};

struct stored_chunk {
    enum chunk_kind kind;
    uint64_t offset;
    size_t size;
};

struct stored_table {
    const char *name;
    bool is_hidden;
    ARENA_LIST(struct stored_chunk) chunks;
};

/* The directory of a store. */
struct table_store {
    struct blob blob;
    ARENA_LIST(struct stored_table) tables;
    const char *description; /* from CHUNK_DESCRIPTION, or null */
    struct arena arena;
};

/* Appends a chunk of `kind` with `bytes` to the store `blob`. Tables must first appear in the order
 * of `table_index`. */
bool table_store_write_chunk(struct blob *blob, size_t table_index, enum chunk_kind kind,
                             struct str bytes, struct error *error);
/* Fills the directory of `store` from `store->blob`. */
bool table_store_read_directory(struct table_store *store, struct error *error);
/* Appends the chunks of `kind` of the table `table_index` to `to`. */
bool table_store_copy_chunks(const struct table_store *store, size_t table_index,
                             enum chunk_kind kind, struct blob *to, struct error *error);
void table_store_close(struct table_store *store);

#endif
