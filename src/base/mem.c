#include "base/mem.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/buf.h"

static void (*exhaustion_handler)(void);

void mem_set_exhaustion_handler(void (*handler)(void))
{
    exhaustion_handler = handler;
}

void mem_handle_exhaustion(void)
{
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

static void *check_allocation(void *block)
{
    if (!block)
        mem_handle_exhaustion();
    return block;
}

void *mem_alloc(size_t size)
{
    return check_allocation(malloc(size ? size : 1));
}

void *mem_calloc(size_t count, size_t size)
{
    return check_allocation(calloc(count ? count : 1, size ? size : 1));
}

void *mem_resize(void *block, size_t count, size_t size)
{
    size_t bytes;
    if (ckd_mul(&bytes, count, size))
        mem_handle_exhaustion();
    return check_allocation(realloc(block, bytes ? bytes : 1));
}

void *mem_calloc_cache_aligned(size_t count, size_t size)
{
    const size_t alignment = 128; /* processors fetch 64-byte cache lines in pairs */
    size_t bytes;
    if (ckd_mul(&bytes, count, size) || bytes > SIZE_MAX / 2)
        mem_handle_exhaustion();
    bytes = (bytes / alignment + 1) * alignment;
    return memset(check_allocation(aligned_alloc(alignment, bytes)), 0, bytes);
}

void mem_advise_huge_pages(void *block, size_t size)
{
    const size_t huge_page_size = 2 << 20;
    size_t padding = (huge_page_size - (uintptr_t)block % huge_page_size) % huge_page_size;
    if (size >= padding + huge_page_size)
        madvise((char *)block + padding, (size - padding) / huge_page_size * huge_page_size,
                MADV_HUGEPAGE);
}

void mem_tune_for_batch_job(void)
{
#ifdef M_MMAP_THRESHOLD
    const int block_size = 30 << 20; /* glibc allows no threshold above 32 MiB */
    void *blocks[3];
    mallopt(M_MMAP_THRESHOLD, block_size + 4096);
    mallopt(M_TRIM_THRESHOLD, block_size * ((int)COUNT_OF(blocks) + 1));
    /* Untouched blocks consume only address space. After free(), malloc reuses this memory, backed
     * by huge pages. */
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if ((blocks[i] = malloc((size_t)block_size)))
            mem_advise_huge_pages(blocks[i], (size_t)block_size);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        free(blocks[i]);
#endif
}

char *mem_strdup(const char *text)
{
    return text ? str_dup(str_from_cstr(text)) : nullptr;
}

char *mem_format_text(const char *format, ...)
{
    struct buf text = {};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    return buf_detach(&text);
}

void *mem_grow_array(void *items, size_t *capacity, size_t required_count, size_t size)
{
    if (items && required_count <= *capacity)
        return items;
    size_t doubled = *capacity < 4 ? 8 : *capacity * 2;
    *capacity = required_count > doubled ? required_count : doubled;
    return mem_resize(items, *capacity, size);
}
