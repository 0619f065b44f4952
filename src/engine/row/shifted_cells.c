#include "engine/row/shifted_cells.h"

#include "engine/row/evaluate_rules.h"
#include "engine/row/parse_cells.h"

enum {
    ATTEMPTS_MAX = 64 /* maximum reparse count before the row is treated as shifted */
};

/* Returns true if `cleaner->record` is a clean row after replacing the cell at `index` and the
 * `count` cells after it with `cell`. `cells` is a scratch array of `cleaner->record.count`
 * elements. */
static bool is_clean_after_merge(struct cleaner *cleaner, size_t index, size_t count,
                                 struct cell cell, struct cell *cells)
{
    struct record original = cleaner->record;
    memcpy(cells, original.cells, index * sizeof *cells);
    memcpy(cells + index, original.cells + index + count,
           (original.count - index - count) * sizeof *cells);
    cells[index] = cell;
    cleaner->record.cells = cells;
    cleaner->record.count -= count;
    cells_load_record(cleaner);
    cells_parse(cleaner);
    evaluate_row_rules(cleaner);
    bool is_clean = cleaner->row.fate == FATE_CLEAN && !cleaner->row.problem_count;
    cleaner->record = original;
    cleaner->row.fate = FATE_CLEAN;
    cleaner->row.problem_count = cleaner->problems.count = 0;
    return is_clean;
}

static bool is_empty_cell(struct cleaner *cleaner, size_t index)
{
    return !classifier_trim_cell(&cleaner->classifier, cleaner->record.cells[index]).len;
}

/* Returns true if the record would be clean without some empty cells before `filled_end`. */
static bool may_have_doubled_delimiter(struct cleaner *cleaner, size_t filled_end,
                                       struct cell *cells)
{
    size_t surplus = cleaner->record.count - cleaner->file->usual_width;
    size_t attempts = 0;
    size_t run_length = 0;
    for (size_t i = filled_end; i--;) {
        /* A doubled delimiter produces an unquoted cell of length 0. */
        struct cell cell = cleaner->record.cells[i];
        run_length = !cell.len && !(cell.flags & CELL_QUOTED) ? run_length + 1 : 0;
        if (run_length && run_length <= surplus &&
            (++attempts > ATTEMPTS_MAX ||
             is_clean_after_merge(cleaner, i, run_length, cleaner->record.cells[i + run_length],
                                  cells)))
            return true;
    }
    return false;
}

/* Returns true if the record would be clean after joining two cells before `filled_end`, and would
 * then end in no more empty cells than other rows of the file. */
static bool may_have_split_cell(struct cleaner *cleaner, size_t filled_end, struct cell *cells)
{
    const struct plan_file *file = cleaner->file;
    if (!file->has_uniform_width || cleaner->record.count != file->usual_width + 1 ||
        filled_end <= file->min_filled_width || cleaner->plan->rules->input.join_long_rows)
        return false;
    size_t attempts = 0;
    for (size_t i = filled_end - 1; i--;) {
        struct cell left = cleaner->record.cells[i];
        struct cell right = cleaner->record.cells[i + 1];
        if (!left.len || !right.len || (left.flags | right.flags) & CELL_QUOTED)
            continue;
        char *text = arena_alloc_bytes(&cleaner->arena, (size_t)left.len + right.len);
        memcpy(mempcpy(text, left.ptr, left.len), right.ptr, right.len);
        struct cell joined = cell_wrap_str((struct str){text, (size_t)left.len + right.len});
        if (++attempts > ATTEMPTS_MAX || is_clean_after_merge(cleaner, i, 1, joined, cells))
            return true;
    }
    return false;
}

/* Returns true if the record ends in a delimiter like the other rows, but has one cell fewer. */
static bool may_lack_delimiter(const struct cleaner *cleaner)
{
    const struct plan_file *file = cleaner->file;
    struct cell last = cleaner->record.cells[cleaner->record.count - 1];
    return file->has_uniform_width && cleaner->record.count + 1 == file->usual_width && !last.len &&
           !(last.flags & CELL_QUOTED) && cleaner->record.count == file->min_width &&
           !cleaner->plan->rules->input.pad_short_rows;
}

bool shifted_cells_are_possible(struct cleaner *cleaner)
{
    size_t count = cleaner->record.count;
    if (count < cleaner->file->usual_width)
        return count && may_lack_delimiter(cleaner);
    size_t filled_end = count;
    while (filled_end && is_empty_cell(cleaner, filled_end - 1))
        filled_end--;
    if (filled_end > cleaner->file->source->width)
        return false;
    struct cell *cells = arena_calloc(&cleaner->arena, count, sizeof *cells);
    return may_have_doubled_delimiter(cleaner, filled_end, cells) ||
           may_have_split_cell(cleaner, filled_end, cells);
}
