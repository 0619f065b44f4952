#include "query/rows/query_groups.h"

#include <stdlib.h>

#include "base/varint.h"

enum {
    PAGE_GROUP_COUNT = 256,
    HALF_BITS = 64,
};

struct group_page {
    uint64_t offset; /* in the spool */
    size_t first_line;
};

static struct query_group create_group(const struct query_groups *groups, struct arena *arena)
{
    return (struct query_group){
        .sums = arena_calloc(arena, groups->column_count, sizeof(struct query_sums))};
}

void query_groups_reset(struct query_groups *groups, size_t key_count, size_t column_count)
{
    query_groups_free(groups);
    groups->key_count = key_count;
    groups->column_count = column_count;
    groups->overall = create_group(groups, &groups->arena);
}

void query_groups_free(struct query_groups *groups)
{
    free(groups->pages.items);
    buf_free(&groups->open_page);
    spool_free(&groups->spool);
    arena_free(&groups->scratch);
    arena_free(&groups->arena);
    *groups = (struct query_groups){};
}

size_t query_groups_count_lines(const struct query_groups *groups, const struct query_group *group)
{
    size_t line_count = 1;
    for (size_t i = 0; i < groups->column_count; i++)
        if (group->sums[i].amounts.count > line_count)
            line_count = group->sums[i].amounts.count;
    return line_count;
}

/* The currency includes its NUL, so that a deserialized amount can borrow it. */
static void serialize_amount(struct buf *out, const struct currency_amount *amount)
{
    bool is_negative = amount->sum.units < 0;
    int128 magnitude = is_negative ? -amount->sum.units : amount->sum.units;
    varint_append_text(out, (struct str){amount->currency, strlen(amount->currency) + 1});
    varint_append_number(out, (uint64_t)amount->sum.scale << 1 | is_negative);
    varint_append_number(out, (uint64_t)(magnitude >> HALF_BITS));
    varint_append_number(out, (uint64_t)magnitude);
}

static void deserialize_amount(const char **cursor, struct currency_amount *amount)
{
    amount->currency = varint_read_text(cursor).ptr;
    uint64_t scale_and_sign = varint_read_number(cursor);
    int128 magnitude = (int128)varint_read_number(cursor) << HALF_BITS;
    magnitude += varint_read_number(cursor);
    amount->sum.units = scale_and_sign & 1 ? -magnitude : magnitude;
    amount->sum.scale = (int)(scale_and_sign >> 1);
}

void query_groups_serialize_group(struct buf *out, const struct query_groups *groups,
                                  const struct query_group *group)
{
    for (size_t i = 0; i < groups->key_count; i++)
        varint_append_text(out, group->texts[i]);
    varint_append_number(out, group->row_count);
    for (size_t i = 0; i < groups->column_count; i++) {
        varint_append_number(out, group->sums[i].unreadable_count);
        varint_append_number(out, group->sums[i].amounts.count);
        LIST_EACH(amount, group->sums[i].amounts) {
            serialize_amount(out, amount);
        }
    }
}

/* Returns the group at `*cursor`, which borrows the bytes, and advances `*cursor`. No amount may be
 * added to the result. */
static struct query_group deserialize_group(const struct query_groups *groups, const char **cursor,
                                            struct arena *arena)
{
    struct query_group group = create_group(groups, arena);
    struct str *texts = arena_calloc(arena, groups->key_count, sizeof *texts);
    for (size_t i = 0; i < groups->key_count; i++)
        texts[i] = varint_read_text(cursor);
    group.texts = texts;
    group.row_count = varint_read_number(cursor);
    for (size_t i = 0; i < groups->column_count; i++) {
        currency_amount_list *amounts = &group.sums[i].amounts;
        group.sums[i].unreadable_count = varint_read_number(cursor);
        amounts->count = varint_read_number(cursor);
        amounts->items = arena_calloc(arena, amounts->count, sizeof *amounts->items);
        LIST_EACH(amount, *amounts) {
            deserialize_amount(cursor, amount);
        }
    }
    return group;
}

static void add_to_total(const struct query_groups *groups, struct query_group *total,
                         const struct query_group *part, struct arena *arena)
{
    total->row_count += part->row_count;
    for (size_t i = 0; i < groups->column_count; i++) {
        total->sums[i].unreadable_count += part->sums[i].unreadable_count;
        LIST_EACH(amount, part->sums[i].amounts) {
            currency_amount_list_add(&total->sums[i].amounts, arena,
                                     str_from_cstr(amount->currency), amount->sum);
        }
    }
}

static void update_maximums(struct query_groups *groups, const struct query_group *group)
{
    if (group->row_count > groups->max_row_count)
        groups->max_row_count = group->row_count;
    for (size_t i = 0; groups->column_count && i < group->sums->amounts.count; i++) {
        const struct currency_amount *amount = &group->sums->amounts.items[i];
        struct str currency = str_from_cstr(amount->currency);
        const struct decimal *max = currency_amount_list_find(&groups->max_magnitudes, currency);
        struct decimal increase =
            decimal_subtract(decimal_abs(amount->sum), max ? *max : (struct decimal){});
        if (increase.units > 0)
            currency_amount_list_add(&groups->max_magnitudes, &groups->arena, currency, increase);
    }
}

bool query_groups_flush_page(struct query_groups *groups, struct error *error)
{
    bool ok = spool_append_bytes(&groups->spool, buf_get_str(&groups->open_page), error);
    groups->open_page.len = 0;
    arena_reset(&groups->scratch);
    return ok;
}

bool query_groups_add_group(struct query_groups *groups, struct str parts, struct error *error)
{
    if (groups->count++ % PAGE_GROUP_COUNT == 0) {
        if (!query_groups_flush_page(groups, error))
            return false;
        *LIST_ADD(groups->pages) =
            (struct group_page){spool_get_size(&groups->spool), groups->line_count};
    }
    const char *cursor = parts.ptr;
    struct query_group group = deserialize_group(groups, &cursor, &groups->scratch);
    if (cursor == parts.ptr + parts.len) {
        buf_add_str(&groups->open_page, parts);
    } else {
        const struct str *texts = group.texts;
        group = create_group(groups, &groups->scratch);
        group.texts = texts;
        for (cursor = parts.ptr; cursor < parts.ptr + parts.len;) {
            struct query_group part = deserialize_group(groups, &cursor, &groups->scratch);
            add_to_total(groups, &group, &part, &groups->scratch);
        }
        query_groups_serialize_group(&groups->open_page, groups, &group);
    }
    groups->line_count += query_groups_count_lines(groups, &group);
    add_to_total(groups, &groups->overall, &group, &groups->arena);
    update_maximums(groups, &group);
    return true;
}

static bool load_page(struct query_group_reader *reader, size_t index, struct error *error)
{
    const struct query_groups *groups = reader->groups;
    const struct group_page *page = &groups->pages.items[index];
    uint64_t end =
        index + 1 < groups->pages.count ? page[1].offset : spool_get_size(&groups->spool);
    reader->page = nullptr;
    reader->page_index = index;
    reader->bytes.len = 0;
    arena_reset(&reader->arena);
    if (!spool_read_bytes(&groups->spool, page->offset, end - page->offset, &reader->bytes, error))
        return false;
    size_t count = min_size(groups->count - index * PAGE_GROUP_COUNT, PAGE_GROUP_COUNT);
    reader->page = arena_calloc(&reader->arena, count, sizeof *reader->page);
    const char *cursor = reader->bytes.ptr;
    for (size_t i = 0; i < count; i++)
        reader->page[i] = deserialize_group(groups, &cursor, &reader->arena);
    return true;
}

const struct query_group *query_group_reader_read_group(struct query_group_reader *reader,
                                                        size_t index, struct error *error)
{
    size_t page_index = index / PAGE_GROUP_COUNT;
    bool is_loaded = reader->page && reader->page_index == page_index;
    return is_loaded || load_page(reader, page_index, error)
               ? &reader->page[index % PAGE_GROUP_COUNT]
               : nullptr;
}

const struct query_group *query_group_reader_read_line(struct query_group_reader *reader,
                                                       size_t *line, struct error *error)
{
    const struct query_groups *groups = reader->groups;
    size_t page_index = min_size(*line / PAGE_GROUP_COUNT, groups->pages.count - 1);
    while (groups->pages.items[page_index].first_line > *line)
        page_index--;
    *line -= groups->pages.items[page_index].first_line;
    const struct query_group *group =
        query_group_reader_read_group(reader, page_index * PAGE_GROUP_COUNT, error);
    for (; group && *line >= query_groups_count_lines(groups, group); group++)
        *line -= query_groups_count_lines(groups, group);
    return group;
}

void query_group_reader_free(struct query_group_reader *reader)
{
    buf_free(&reader->bytes);
    arena_free(&reader->arena);
    *reader = (struct query_group_reader){};
}
