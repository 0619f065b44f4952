#include "engine/stats/unmatched_rows.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/file.h"
#include "engine/output/csv_rows.h"

struct unmatched_rows {
    const struct rules *rules;
    atomic_bool **is_matched; /* by lookup, then by entry; null for a lookup that is not reported */
    struct dict header;       /* the union of the reported tables' columns */
    struct arena arena;
};

struct unmatched_rows *unmatched_rows_new(const struct rules *rules)
{
    struct unmatched_rows *unmatched = mem_calloc(1, sizeof *unmatched);
    unmatched->rules = rules;
    unmatched->is_matched = (atomic_bool **)arena_calloc(&unmatched->arena, rules->lookups.count,
                                                         sizeof *unmatched->is_matched);
    for (size_t i = 0; i < rules->lookups.count; i++) {
        const struct lookup_rule *lookup = &rules->lookups.items[i];
        if (lookup->report_unmatched)
            unmatched->is_matched[i] =
                arena_calloc(&unmatched->arena, lookup->lines.count, sizeof(atomic_bool));
        LIST_EACH(name, lookup->table_header)
            dict_add_key(&unmatched->header, str_from_cstr(*name));
    }
    if (unmatched->header.keys.count)
        return unmatched;
    unmatched_rows_free(unmatched);
    return nullptr;
}

void unmatched_rows_free(struct unmatched_rows *unmatched)
{
    if (!unmatched)
        return;
    dict_free(&unmatched->header);
    arena_free(&unmatched->arena);
    free(unmatched);
}

static bool is_counted_row(const struct row *row)
{
    for (size_t i = 0; row->fate == FATE_DROPPED && i < row->problem_count; i++) {
        enum reason reason = row->problems[i].reason;
        if (row->problems[i].fate == FATE_DROPPED && reason != REASON_ALREADY_DELIVERED &&
            reason != REASON_OVERLAP)
            return false;
    }
    return row->has_values;
}

void unmatched_rows_add_row(struct unmatched_rows *unmatched, const struct row *row)
{
    for (size_t i = 0; is_counted_row(row) && i < unmatched->rules->lookups.count; i++) {
        if (!unmatched->is_matched[i] || row->lookup_entries[i] == DICT_ABSENT)
            continue;
        /* Loading first keeps the cache line shared between threads. */
        atomic_bool *is_matched = &unmatched->is_matched[i][row->lookup_entries[i]];
        if (!atomic_load_explicit(is_matched, memory_order_relaxed))
            atomic_store_explicit(is_matched, true, memory_order_relaxed);
    }
}

/* Appends the unmatched rows of the lookup at `index` to `out`, and returns their count. */
static uint64_t append_table_rows(const struct unmatched_rows *unmatched, size_t index,
                                  struct buf *out)
{
    const struct lookup_rule *lookup = &unmatched->rules->lookups.items[index];
    size_t width = unmatched->header.keys.count;
    struct str *cells = mem_calloc(width, sizeof *cells);
    struct buf scratch = {};
    uint64_t row_count = 0;
    LIST_EACH(row, lookup->table_rows) {
        if (row->entry != DICT_ABSENT && unmatched->is_matched[index][row->entry])
            continue;
        row_count++;
        for (size_t i = 0; i < lookup->table_header.count; i++)
            cells[dict_find_key(&unmatched->header, str_from_cstr(lookup->table_header.items[i]))] =
                row->cells[i];
        csv_rows_add_escaped_cell(out, str_from_cstr(lookup->table_name), &scratch);
        buf_add_char(out, ',');
        buf_add_uint(out, row->line);
        for (size_t i = 0; i < width; i++) {
            buf_add_char(out, ',');
            csv_rows_add_escaped_cell(out, cells[i], &scratch);
        }
        buf_add_char(out, '\n');
    }
    buf_free(&scratch);
    free(cells);
    return row_count;
}

bool unmatched_rows_finish(const struct unmatched_rows *unmatched, const char *directory,
                           struct pass_stats *stats, struct error *error)
{
    struct buf text = {};
    struct buf scratch = {};
    buf_add_cstr(&text, "_table,_line");
    LIST_EACH(name, unmatched->header.keys) {
        buf_add_char(&text, ',');
        csv_rows_add_escaped_cell(&text, *name, &scratch);
    }
    buf_add_char(&text, '\n');
    for (size_t i = 0; i < unmatched->rules->lookups.count; i++)
        if (unmatched->is_matched[i])
            *ARENA_LIST_ADD(&stats->arena, stats->unmatched) = (struct unmatched_stats){
                arena_strdup(&stats->arena, unmatched->rules->lookups.items[i].table_name),
                append_table_rows(unmatched, i, &text)};
    bool ok = !directory ||
              file_save(arena_format_text(&stats->arena, "%s/" UNMATCHED_FILE_NAME, directory),
                        buf_get_str(&text), error);
    buf_free(&text);
    buf_free(&scratch);
    return ok;
}
