/* arena.h - an allocator for many small blocks that are freed together. A zeroed arena is empty. */
#ifndef ROWCALL_BASE_ARENA_H
#define ROWCALL_BASE_ARENA_H

#include "base/buf.h"

struct arena {
    struct arena_chunk *chunk;
    char *next;
    size_t available;
};

/* Slow path of arena_alloc_bytes: adds a chunk of more than `size` bytes to `arena`. */
void arena_extend(struct arena *arena, size_t size);

/* Returns `size` unaligned, uninitialized bytes. Arena blocks never move. */
static inline char *arena_alloc_bytes(struct arena *arena, size_t size)
{
    if (arena->available <= size)
        arena_extend(arena, size);
    char *bytes = arena->next;
    arena->next += size;
    arena->available -= size;
    return bytes;
}

/* Returns `count` zeroed elements of `size` bytes, aligned for any type. */
[[gnu::returns_nonnull]] void *arena_calloc(struct arena *arena, size_t count, size_t size);
/* Returns a NUL-terminated copy of `text`, so that `.ptr` is also a C string. */
struct str arena_copy_str(struct arena *arena, struct str text);
/* Copies the C string `text`. For a null `text`, arena_strdup returns "" and arena_strdup_or_null
 * returns null. */
[[gnu::returns_nonnull]] const char *arena_strdup(struct arena *arena, const char *text);
const char *arena_strdup_or_null(struct arena *arena, const char *text);
/* Returns a NUL-terminated copy of the contents of `text`, and frees `text`. */
const char *arena_consume_buf(struct arena *arena, struct buf *text);
[[gnu::format(printf, 2, 3)]]
const char *arena_format_text(struct arena *arena, const char *format, ...);

/* A growable array in an arena. A zeroed list is empty. */
#define ARENA_LIST(type) \
    struct {             \
        type *items;     \
        size_t count;    \
    }

/* Returns `items`, or a larger copy in `arena`, with a zeroed element at index `count`. */
[[gnu::returns_nonnull]] void *arena_grow_array(struct arena *arena, void *items, size_t count,
                                                size_t size);

/* Appends one zeroed element to the ARENA_LIST `list`, and evaluates to the element's address. */
#define ARENA_LIST_ADD(arena, list)                                                            \
    ((list).items = arena_grow_array(arena, (list).items, (list).count, sizeof *(list).items), \
     &(list).items[(list).count++])

/* Invalidates every block of `arena`, but keeps the newest chunk for reuse. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

#endif
