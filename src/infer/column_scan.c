#include "infer/column_scan.h"

#include "value/trim.h"

bool column_scan_matches_majority(const struct infer_context *inference,
                                  const struct inferred_column *column,
                                  bool (*predicate)(struct str))
{
    const struct head_sample *head = &inference->head;
    size_t index = (size_t)(column - inference->columns);
    size_t value_count = 0;
    size_t match_count = 0;
    for (size_t i = head->first_row; i < head->rows.count; i++) {
        const struct sample_row *row = &head->rows.items[i];
        if (index >= row->count || row->cell_classes[index] == CELL_CLASS_EMPTY ||
            row->cell_classes[index] == CELL_CLASS_MISSING)
            continue;
        value_count++;
        match_count += predicate(str_strip(cell_get_text(row->cells[index])));
    }
    /* The first file may lack the column, or have no value in it. */
    return value_count
               ? match_count * 2 > value_count
               : predicate(str_from_cstr(inferred_column_get_example(column, FEATURE_VALUE)));
}

struct column_scan {
    size_t index;
    void (*observe)(void *context, struct str cell, const struct row *row);
    void *context;
    struct text_list missing_tokens;
    struct buf trimmed;
};

static void observe_row(void *context, size_t, const struct row_schema *, const struct row *row)
{
    struct column_scan *scan = context;
    if (!row->has_values)
        return;
    struct str cell = trim_text(cell_get_text(row->cells[scan->index]), &scan->trimmed);
    LIST_EACH(token, scan->missing_tokens)
        if (str_equal_caseless(cell, str_from_cstr(*token)))
            return;
    if (cell.len)
        scan->observe(scan->context, cell, row);
}

void column_scan_read_cells(struct infer_context *inference, const struct inferred_column *column,
                            void (*observe)(void *context, struct str cell, const struct row *row),
                            void *context)
{
    struct value_spec spec = spec_get_defaults(TYPE_DECIMAL);
    struct column_scan scan = {(size_t)(column - inference->columns),
                               observe,
                               context,
                               spec_get_missing_tokens(&spec),
                               {}};
    infer_scan_rows(inference, observe_row, &scan);
    buf_free(&scan.trimmed);
}

void candidate_reader_open(struct trial_reader *trial)
{
    struct error ignored;
    trial->reader = spec_prepare(&trial->spec, &ignored) ? value_reader_new(&trial->spec) : nullptr;
}

bool candidate_reader_accepts_cell(struct trial_reader *trial, struct str cell)
{
    struct value value;
    if (trial->reader)
        value_read(trial->reader, cell_wrap_str(cell), nullptr, &value);
    return trial->reader && !value.reason && !(value.flags & VALUE_CONTRADICTS_FORMAT);
}

void candidate_reader_close(struct trial_reader *trial)
{
    value_reader_free(trial->reader);
    spec_release(&trial->spec);
}
