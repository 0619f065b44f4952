#include "store/index/index_pages.h"

#include <stdlib.h>

#include "base/digits.h"

enum {
    PAGE_BYTES = 1950, /* chosen so that two or eight list pages fill one SQLite page */
    ENTRY_BYTES = 3 * (DIGITS_MAX + 2)
};

/* State for encoding one list. */
struct page_encoder {
    struct page_texts *texts;
    enum page_list list;
    struct buf text;
    uint32_t start;
    uint32_t last[2]; /* the integers of the page's last entry, for delta encoding */
};

static void end_page(struct page_encoder *encoder)
{
    if (!encoder->text.len)
        return;
    encoder->text.ptr[encoder->text.len - 1] = ']';
    *LIST_ADD(encoder->texts->pages) =
        (struct page_text){encoder->list, encoder->start,
                           arena_copy_str(&encoder->texts->arena, buf_get_str(&encoder->text))};
    encoder->text.len = 0;
}

/* Returns the address at which to write the entry for `key`. */
static inline char *begin_entry(struct page_encoder *encoder, uint32_t key, bool may_end_page)
{
    if (encoder->text.len >= PAGE_BYTES && may_end_page)
        end_page(encoder);
    if (!encoder->text.len) {
        encoder->start = key;
        encoder->last[0] = encoder->last[1] = 0;
        buf_add_char(&encoder->text, '[');
    }
    return buf_reserve(&encoder->text, ENTRY_BYTES);
}

static inline char *write_number(char *cursor, uint32_t number)
{
    cursor += digits_write(cursor, number);
    *cursor = ',';
    return cursor + 1;
}

static inline void add_delta_entry(struct page_encoder *encoder, uint32_t key,
                                   const uint32_t *numbers, size_t count)
{
    char *cursor = begin_entry(encoder, key, true);
    for (size_t i = 0; i < count; i++) {
        bool is_negative = numbers[i] < encoder->last[i];
        *cursor = '-';
        cursor = write_number(cursor + is_negative, is_negative ? encoder->last[i] - numbers[i]
                                                                : numbers[i] - encoder->last[i]);
        encoder->last[i] = numbers[i];
    }
    encoder->text.len = (size_t)(cursor - encoder->text.ptr);
}

/* Encodes `entry` with the group id `group`. All entries of one row stay on the same page. */
static void encode_reject_entry(struct page_encoder *encoder, const struct reject_entry *entry,
                                uint32_t group)
{
    char *cursor = begin_entry(encoder, entry->global_line, entry->global_line != encoder->last[0]);
    *cursor = '[';
    cursor = write_number(write_number(cursor + 1, entry->global_line - encoder->start), group);
    char *after_other = write_number(cursor, entry->other_global_line);
    cursor = entry->other_global_line ? after_other : cursor;
    cursor[-1] = ']';
    *cursor++ = ',';
    encoder->text.len = (size_t)(cursor - encoder->text.ptr);
    encoder->last[0] = entry->global_line;
}

static void start_list(struct page_encoder *encoder, enum page_list list)
{
    end_page(encoder);
    encoder->list = list;
}

void page_texts_encode(struct page_texts *texts, const struct reject_log *reject_log,
                       const struct aggregates *aggregates)
{
    struct page_encoder encoder = {.texts = texts, .list = PAGES_REJECTS};
    for (size_t i = 0; i < reject_log->entries.count; i++) {
        const struct reject_entry *entry = &reject_log->entries.items[i];
        encode_reject_entry(&encoder, entry, aggregates->ranks[entry->group] + 1);
    }
    start_list(&encoder, PAGES_MEMBERS);
    uint32_t *members = aggregates_list_members(aggregates, reject_log);
    for (size_t i = 0; i < reject_log->entries.count; i++)
        add_delta_entry(&encoder, (uint32_t)i, &members[i], 1);
    free(members);
    start_list(&encoder, PAGES_CLEAN);
    for (size_t i = 0; i < reject_log->spans.count; i++) {
        const uint32_t numbers[] = {reject_log->spans.items[i].ordinal,
                                    reject_log->spans.items[i].global_line};
        add_delta_entry(&encoder, numbers[0], numbers, COUNT_OF(numbers));
    }
    end_page(&encoder);
    buf_free(&encoder.text);
}

void page_texts_free(struct page_texts *texts)
{
    free(texts->pages.items);
    arena_free(&texts->arena);
}
