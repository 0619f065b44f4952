/* mem.h - allocation functions that exit the process instead of failing. Release blocks with
 * free(). */
#ifndef ROWCALL_BASE_MEM_H
#define ROWCALL_BASE_MEM_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Sets the `handler` that reports exhausted memory and exits. A workspace is crash-safe, so
 * `handler` needs to do no cleanup. */
void mem_set_exhaustion_handler(void (*handler)(void));
/* Calls the handler set by mem_set_exhaustion_handler, or aborts if there is none. */
[[noreturn]] void mem_handle_exhaustion(void);

[[gnu::returns_nonnull]] void *mem_alloc(size_t size);
[[gnu::returns_nonnull]] void *mem_calloc(size_t count, size_t size);
[[gnu::returns_nonnull]] void *mem_resize(void *block, size_t count, size_t size);

/* Like mem_calloc, but aligns and pads the block to cache lines, to prevent false sharing between
 * threads. */
[[gnu::returns_nonnull]] void *mem_calloc_cache_aligned(size_t count, size_t size);
/* Requests huge pages for the `size` untouched bytes at `block`, which will be accessed randomly.
 * Huge pages halve the memory access time. */
void mem_advise_huge_pages(void *block, size_t size);
/* Tunes malloc for a process that runs one large job and exits: the heap uses huge pages, and
 * keeps freed memory for reuse. */
void mem_tune_for_batch_job(void);

/* Returns a copy of `text`, or null if `text` is null. */
char *mem_strdup(const char *text);
[[gnu::format(printf, 1, 2)]] [[gnu::returns_nonnull]] char *mem_format_text(const char *format,
                                                                             ...);

/* Returns `items`, reallocated if necessary for `required_count` elements of `size` bytes. Each
 * reallocation at least doubles `*capacity`. */
[[gnu::returns_nonnull]] void *mem_grow_array(void *items, size_t *capacity, size_t required_count,
                                              size_t size);

/* A growable array. A zeroed list is empty; release it with free(list.items). */
#define LIST(type)       \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Appends one uninitialized element to the LIST `list`, and evaluates to the element's address. */
#define LIST_ADD(list)                                                                     \
    ((list).items = (list).count < (list).capacity                                         \
                        ? (list).items                                                     \
                        : mem_grow_array((list).items, &(list).capacity, (list).count + 1, \
                                         sizeof *(list).items),                            \
     &(list).items[(list).count++])

/* Loops over any list with `items` and `count`, declaring `item` as a pointer to each element. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define LIST_EACH(item, list)                                                                    \
    for (typeof(*(list).items) *item = (list).items; item && item < (list).items + (list).count; \
         item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
