#include "base/arena.h"

#include <stdckdint.h>
#include <stdlib.h>

enum {
    CHUNK_SIZE_MIN = 1024,
    CHUNK_SIZE_MAX = 1 << 20
};

struct arena_chunk {
    struct arena_chunk *previous;
    size_t size;
    char bytes[];
};

void arena_extend(struct arena *arena, size_t size)
{
    size_t capacity = arena->chunk ? arena->chunk->size * 2 : CHUNK_SIZE_MIN;
    if (capacity > CHUNK_SIZE_MAX)
        capacity = CHUNK_SIZE_MAX;
    if (capacity <= size)
        capacity = size + 1;
    struct arena_chunk *chunk = mem_alloc(sizeof *chunk + capacity);
    chunk->previous = arena->chunk;
    chunk->size = capacity;
    *arena = (struct arena){chunk, chunk->bytes, capacity};
}

void *arena_calloc(struct arena *arena, size_t count, size_t size)
{
    const size_t align = alignof(max_align_t);
    size_t bytes;
    if (ckd_mul(&bytes, count, size) || bytes > SIZE_MAX / 2)
        mem_handle_exhaustion();
    char *block = arena_alloc_bytes(arena, bytes + align - 1);
    return memset(block + (align - (uintptr_t)block % align) % align, 0, bytes);
}

void *arena_grow_array(struct arena *arena, void *items, size_t count, size_t size)
{
    /* The capacity is `count` rounded up to a power of two, so it is not stored. */
    if (count & (count - 1))
        return items;
    void *grown = arena_calloc(arena, count ? 2 * count : 1, size);
    return count ? memcpy(grown, items, count * size) : grown;
}

struct str arena_copy_str(struct arena *arena, struct str text)
{
    char *copy = arena_alloc_bytes(arena, text.len + 1);
    if (text.len)
        memcpy(copy, text.ptr, text.len);
    copy[text.len] = '\0';
    return (struct str){copy, text.len};
}

const char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy_str(arena, str_from_cstr(text)).ptr;
}

const char *arena_strdup_or_null(struct arena *arena, const char *text)
{
    return text ? arena_strdup(arena, text) : nullptr;
}

const char *arena_consume_buf(struct arena *arena, struct buf *text)
{
    const char *copy = arena_copy_str(arena, buf_get_str(text)).ptr;
    buf_free(text);
    return copy;
}

const char *arena_format_text(struct arena *arena, const char *format, ...)
{
    struct buf text = {};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    return arena_consume_buf(arena, &text);
}

static void free_chunks(struct arena_chunk *chunk)
{
    while (chunk) {
        struct arena_chunk *previous = chunk->previous;
        free(chunk);
        chunk = previous;
    }
}

void arena_reset(struct arena *arena)
{
    struct arena_chunk *chunk = arena->chunk;
    if (!chunk)
        return;
    free_chunks(chunk->previous);
    chunk->previous = nullptr;
    *arena = (struct arena){chunk, chunk->bytes, chunk->size};
}

void arena_free(struct arena *arena)
{
    free_chunks(arena->chunk);
    *arena = (struct arena){};
}
