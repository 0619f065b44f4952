#include "engine/output/message_cache.h"

#include <stdlib.h>

#include "base/csv_writer.h"
#include "engine/stats/problem_kind.h"
#include "value/types/text.h"
#include "value/value_cache.h"

enum {
    CACHE_INDEX_BITS = 8
};

/* The formatted cells for a row with one problem. For a duplicate, the other line's number is
 * omitted. */
struct cached_message {
    struct value_cache_key value;
    uint32_t kind; /* problem kind; 0 if the entry is unused */
    struct buf text;
};

struct message_cache {
    const struct plan *plan;
    struct buf scratch;
    struct cached_message entries[1 << CACHE_INDEX_BITS];
};

struct message_cache *message_cache_new(const struct plan *plan)
{
    struct message_cache *cache = mem_calloc_cache_aligned(1, sizeof *cache);
    cache->plan = plan;
    return cache;
}

void message_cache_free(struct message_cache *cache)
{
    if (!cache)
        return;
    for (size_t i = 0; i < COUNT_OF(cache->entries); i++)
        buf_free(&cache->entries[i].text);
    buf_free(&cache->scratch);
    free(cache);
}

void message_format_reasons(struct buf *out, const struct row *row)
{
    for (size_t i = 0; i < row->problem_count; i++) {
        if (i)
            buf_add_char(out, ';');
        buf_add_cstr(out, reason_get_info(row->problems[i].reason)->code);
        if (*row->problems[i].column) {
            buf_add_char(out, ':');
            buf_add_cstr(out, row->problems[i].column);
        }
    }
}

static void add_detail(struct buf *out, const struct plan *plan, const struct row *row)
{
    for (size_t i = 0; i < row->problem_count; i++) {
        if (i)
            buf_add_str(out, STR("; "));
        row_describe_problem(out, plan->job, &plan->schema, row, &row->problems[i]);
    }
}

static void format_cells(struct message_cache *cache, struct buf *out, const struct row *row)
{
    struct buf *scratch = &cache->scratch;
    scratch->len = 0;
    message_format_reasons(scratch, row);
    csv_writer_append_cell(out, buf_get_str(scratch), ',');
    buf_add_char(out, ',');
    /* The message can start with the name of an undeclared column, which is untrusted text. */
    scratch->len = 0;
    buf_add_char(scratch, '\'');
    add_detail(scratch, cache->plan, row);
    struct str detail = str_slice(buf_get_str(scratch), 1, scratch->len);
    csv_writer_append_cell(out, text_needs_formula_escape(detail) ? buf_get_str(scratch) : detail,
                           ',');
}

/* Removes the trailing digits of `text`. Returns false if `text` has none, for example because the
 * cell is quoted. */
static bool remove_trailing_number(struct buf *text)
{
    size_t len = text->len;
    while (ascii_is_digit(text->ptr[text->len - 1]))
        text->len--;
    return text->len < len;
}

void message_cache_add_cells(struct message_cache *cache, struct buf *out, const struct row *row)
{
    const struct row_problem *problem = row->problems;
    bool by_line = problem_is_cacheable_by_reason(row, problem);
    if (row->problem_count > 1 || !(by_line || (problem_is_cacheable_by_value(problem) &&
                                                problem->value.len <= VALUE_CACHE_KEY_MAX))) {
        format_cells(cache, out, row);
        return;
    }
    struct value_cache_key value = by_line || !problem->value.len
                                       ? (struct value_cache_key){}
                                       : value_cache_make_key(problem->value);
    uint32_t kind = problem_get_kind(cache->plan, row, problem);
    struct cached_message *entry =
        &cache->entries[value_cache_hash_key(value, kind, CACHE_INDEX_BITS)];
    if (entry->kind == kind && value_cache_are_keys_equal(&entry->value, value)) {
        buf_add_str(out, buf_get_str(&entry->text));
        if (by_line)
            buf_add_uint(out, problem->other.line);
        return;
    }
    size_t start = out->len;
    format_cells(cache, out, row);
    entry->text.len = 0;
    buf_add_str(&entry->text, str_slice(buf_get_str(out), start, out->len));
    entry->value = value;
    entry->kind = !by_line || remove_trailing_number(&entry->text) ? kind : 0;
}
