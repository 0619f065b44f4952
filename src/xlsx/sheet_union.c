#include "xlsx/sheet_union.h"

#include <stdlib.h>

#include "base/dict.h"
#include "input/limits.h"
#include "input/source_text.h"
#include "xlsx/sheet_rewrite.h"

struct union_layout {
    const struct source_request *request;
    struct dict keys;               /* the key of each column of the table */
    LIST(const char *) added_names; /* by column: the name from a later sheet, or null */
    LIST(size_t) last_parts;        /* by column: index of the last sheet that has the column */
    struct buf key;
    struct arena arena;
};

/* Returns the table column index for column `position` of `source`, the sheet at `index`. Adds the
 * column to `layout` if new. Required columns are keyed by request index, and other columns by
 * name. */
static size_t find_or_add_union_column(struct union_layout *layout, const struct source *source,
                                       size_t index, size_t position)
{
    size_t declared = 0;
    while (declared < layout->request->required_count && source->positions[declared] != position)
        declared++;
    layout->key.len = 0;
    buf_printf(&layout->key, "%zu:", declared);
    if (declared == layout->request->required_count)
        source_append_name_key(&layout->key, str_from_cstr(source->names[position]));
    for (;; buf_add_char(&layout->key, '\n')) {
        size_t column = dict_add_key(&layout->keys, buf_get_str(&layout->key));
        if (column == layout->added_names.count) {
            *LIST_ADD(layout->added_names) =
                index && !source->unnamed[position] ? source->names[position] : nullptr;
            *LIST_ADD(layout->last_parts) = index;
            return column;
        }
        if (layout->last_parts.items[column] != index) {
            layout->last_parts.items[column] = index;
            return column;
        }
    }
}

static struct sheet_alignment *align_sheets(struct union_layout *layout,
                                            const struct sheet_part *parts, size_t part_count)
{
    struct sheet_alignment *alignments =
        arena_calloc(&layout->arena, part_count, sizeof *alignments);
    for (size_t i = 0; i < part_count; i++) {
        const struct source *source = &parts[i].source;
        if (i && !source->names) {
            alignments[i].targets = alignments[i - 1].targets;
            alignments[i].target_count = alignments[i - 1].target_count;
            continue;
        }
        size_t *targets = arena_calloc(&layout->arena, source->width, sizeof *targets);
        for (size_t position = 0; position < source->width; position++)
            targets[position] = find_or_add_union_column(layout, source, i, position);
        alignments[i] = (struct sheet_alignment){
            .targets = targets, .target_count = source->width, .header_line = source->header_line};
    }
    for (size_t i = 0; i < part_count; i++)
        alignments[i].table_width = layout->added_names.count;
    alignments[0].added_names = layout->added_names.items;
    return alignments;
}

static bool merge_trailers(struct union_layout *layout, const struct sheet_part *parts,
                           const struct sheet_alignment *alignments, size_t part_count,
                           struct sheet_trailer *merged, struct error *error)
{
    *merged = (struct sheet_trailer){.width = alignments->table_width};
    for (size_t i = 0; i < part_count; i++) {
        uint64_t width = parts[i].trailer.width + alignments->table_width;
        if (width > merged->width + alignments[i].target_count)
            merged->width = width - alignments[i].target_count;
        merged->line_count += parts[i].trailer.line_count;
    }
    if (merged->width > INPUT_COLUMNS || merged->line_count > INPUT_SHEET_ROWS)
        return error_set(error, STATUS_REFUSED,
                         "The sheets of %s together exceed the limit of %d rows or %d columns. "
                         "Save each sheet as a file, and clean the files together.",
                         layout->request->name, INPUT_SHEET_ROWS, INPUT_COLUMNS);
    merged->unit_keys = arena_calloc(&layout->arena, merged->width, sizeof *merged->unit_keys);
    for (size_t i = 0; i < part_count; i++) {
        for (size_t j = 0; j < parts[i].trailer.width && j < alignments[i].target_count; j++) {
            uint32_t *key = &merged->unit_keys[alignments[i].targets[j]];
            *key = sheet_text_merge_units(*key, parts[i].trailer.unit_keys[j]);
        }
    }
    return true;
}

static bool write_aligned_sheets(const struct sheet_part *parts,
                                 const struct sheet_alignment *alignments, size_t part_count,
                                 struct blob *text, struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < part_count; i++) {
        const struct source *source = &parts[i].source;
        struct blob part_text = BLOB_EMPTY;
        ok = blob_open(&part_text, source->text_path, source->text, error) &&
             sheet_rewrite_align_columns(&part_text, source->size, &alignments[i], text, error);
        blob_close(&part_text);
    }
    return ok;
}

bool sheet_union_open(const struct source_request *request, const char *tag,
                      const struct sheet_part *parts, size_t part_count, struct blob *text,
                      struct error *error)
{
    struct union_layout layout = {.request = request};
    const struct sheet_alignment *alignments = align_sheets(&layout, parts, part_count);
    /* The alignments depend on the rules, so the cache tag includes `alignments`. */
    struct buf full_tag = {};
    buf_add_cstr(&full_tag, tag);
    for (size_t i = 0; i < part_count; i++) {
        buf_printf(&full_tag, "\n%u:", alignments[i].header_line);
        for (size_t j = 0; j < alignments[i].target_count; j++)
            buf_printf(&full_tag, " %zu", alignments[i].targets[j]);
    }
    struct sheet_trailer trailer;
    bool is_cached;
    bool ok = source_text_open_cached(request, buf_get_cstr(&full_tag), text, &is_cached, error);
    if (ok && !is_cached)
        ok = merge_trailers(&layout, parts, alignments, part_count, &trailer, error) &&
             source_text_create(request, buf_get_cstr(&full_tag), text, error) &&
             write_aligned_sheets(parts, alignments, part_count, text, error) &&
             sheet_text_write_trailer(text, &trailer, error) && blob_finish(text, error);
    buf_free(&full_tag);
    dict_free(&layout.keys);
    free((void *)layout.added_names.items);
    free(layout.last_parts.items);
    buf_free(&layout.key);
    arena_free(&layout.arena);
    return ok;
}
