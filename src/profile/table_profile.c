#include "profile/table_profile.h"

#include <stdlib.h>

#include "base/pipeline.h"
#include "pass/pass.h"
#include "value/trim.h"

/* Per-thread state, allocated separately so that threads share no cache line. */
struct profile_worker {
    struct table_profile profile;
    struct cell_classifier *classifier;
    char *row_pattern;
    size_t last_pattern;
    struct buf trimmed;
};

struct profile_workers {
    struct profile_worker *by_thread[PIPELINE_THREADS_MAX];
    const unsigned *probes;
    size_t width;
};

static void init_profile(struct table_profile *profile, const unsigned *probes, size_t width)
{
    *profile = (struct table_profile){.width = width,
                                      .columns = mem_calloc(width, sizeof *profile->columns)};
    for (size_t i = 0; i < width; i++)
        profile->columns[i].probes = probes[i];
}

void table_profile_free(struct table_profile *profile)
{
    for (size_t i = 0; i < profile->width; i++)
        column_profile_free(&profile->columns[i]);
    free(profile->columns);
    dict_free(&profile->row_patterns);
    free(profile->pattern_counts.items);
    free(profile->sparse_rows.items);
    *profile = (struct table_profile){};
}

static void discard_row_patterns(struct table_profile *profile)
{
    dict_clear(&profile->row_patterns);
    profile->pattern_counts.count = 0;
    profile->has_too_many_patterns = true;
}

static size_t count_row_pattern(struct table_profile *profile, struct str row_pattern,
                                uint64_t count)
{
    if (profile->has_too_many_patterns)
        return 0;
    size_t number = dict_add_key(&profile->row_patterns, row_pattern);
    if (number == profile->pattern_counts.count)
        *LIST_ADD(profile->pattern_counts) = 0;
    profile->pattern_counts.items[number] += count;
    if (number == ROW_PATTERNS_MAX)
        discard_row_patterns(profile);
    return number;
}

static void truncate_sparse_rows(struct table_profile *profile)
{
    size_t max_count = SPARSE_ROWS_FIRST + SPARSE_ROWS_LAST;
    struct sparse_row *sparse_rows = profile->sparse_rows.items;
    if (profile->sparse_rows.count <= max_count)
        return;
    memmove(sparse_rows + SPARSE_ROWS_FIRST,
            sparse_rows + profile->sparse_rows.count - SPARSE_ROWS_LAST,
            SPARSE_ROWS_LAST * sizeof *sparse_rows);
    profile->sparse_rows.count = max_count;
}

/* Returns true and fills `sparse_row` if `row_pattern` is the pattern of a sparse row. A label in
 * the date column may be followed by a date, as in "Balance;31.03.2025;12,50". */
static bool is_sparse_row(const struct table_profile *profile, const char *row_pattern,
                          struct sparse_row *sparse_row)
{
    if (cell_class_is_typed(row_pattern[0]))
        return false;
    bool labelled =
        cell_class_has_value(row_pattern[0]) && profile->columns[0].probes & PROBE_FORMATS;
    *sparse_row = (struct sparse_row){};
    for (size_t i = 0; i < profile->width && sparse_row->nonempty_count <= SPARSE_ROW_CELLS_MAX;
         i++) {
        if (row_pattern[i] == CELL_CLASS_DATE && !labelled)
            return false;
        if (!cell_class_has_value(row_pattern[i]))
            continue;
        sparse_row->column = sparse_row->nonempty_count++ ? sparse_row->column : i;
        sparse_row->numbers += cell_class_is_number(row_pattern[i]);
        sparse_row->number_column =
            cell_class_is_number(row_pattern[i]) ? i : sparse_row->number_column;
    }
    return sparse_row->nonempty_count <= SPARSE_ROW_CELLS_MAX &&
           (!cell_class_is_number(row_pattern[sparse_row->column]) ||
            sparse_row->numbers == sparse_row->nonempty_count);
}

/* Returns the first nonempty cell of `row`, which may be beyond the last column. */
static struct cell get_label_cell(const struct table_profile *profile, const struct row *row,
                                  struct sparse_row *sparse_row)
{
    if (sparse_row->nonempty_count)
        return row->record->cells[row->positions[sparse_row->column]];
    sparse_row->nonempty_count = 1;
    sparse_row->column = profile->width - 1;
    return row->record->cells[row->record->count - 1];
}

static void record_row_location(struct profile_worker *worker_state, const struct row *row)
{
    struct table_profile *profile = &worker_state->profile;
    struct sparse_row sparse_row;
    if (!is_sparse_row(profile, worker_state->row_pattern, &sparse_row)) {
        profile->first_full = profile->first_full.line ? profile->first_full : row->location;
        profile->last_full = row->location;
        return;
    }
    struct cell cell = get_label_cell(profile, row, &sparse_row);
    feature_count_set_example(
        &sparse_row.label, trim_text(cell_get_text(cell), &worker_state->trimmed), row->location);
    if (sparse_row.numbers) {
        cell = row->record->cells[row->positions[sparse_row.number_column]];
        feature_count_set_example(&sparse_row.number, cell_get_text(cell), row->location);
    }
    *LIST_ADD(profile->sparse_rows) = sparse_row;
    if (profile->sparse_rows.count == ROW_PATTERNS_MAX)
        truncate_sparse_rows(profile);
}

static bool has_surplus_cells(const struct record *record, size_t width)
{
    for (size_t i = width; i < record->count; i++)
        if (str_strip(cell_get_text(record->cells[i])).len)
            return true;
    return false;
}

static void profile_row(struct profile_worker *worker_state, const struct row *row)
{
    struct table_profile *profile = &worker_state->profile;
    const struct record *record = row->record;
    struct str row_pattern = {worker_state->row_pattern, profile->width + 1};
    for (size_t i = 0; i < profile->width; i++) {
        size_t position = row->positions[i];
        worker_state->row_pattern[i] =
            (char)(position >= record->count
                       ? CELL_CLASS_ABSENT
                       : (int)cell_classifier_add_cell(
                             worker_state->classifier, &profile->columns[i],
                             record->cells[position], record->raw, row->location));
    }
    worker_state->row_pattern[profile->width] =
        !row->has_values && has_surplus_cells(record, profile->width) ? PATTERN_LONG_ROW
                                                                      : PATTERN_VALID_WIDTH;
    profile->row_count++;
    if (worker_state->last_pattern < profile->pattern_counts.count &&
        str_equal(row_pattern, profile->row_patterns.keys.items[worker_state->last_pattern]))
        profile->pattern_counts.items[worker_state->last_pattern]++;
    else
        worker_state->last_pattern = count_row_pattern(profile, row_pattern, 1);
    record_row_location(worker_state, row);
}

static void observe_row(void *context, size_t worker, const struct row_schema *,
                        const struct row *row)
{
    struct profile_workers *workers = context;
    if (!row->is_data || !record_has_valid_syntax(row->record))
        return;
    if (!workers->by_thread[worker]) {
        struct profile_worker *worker_state = workers->by_thread[worker] =
            mem_calloc(1, sizeof *worker_state);
        init_profile(&worker_state->profile, workers->probes, workers->width);
        worker_state->classifier = cell_classifier_new();
        worker_state->row_pattern = mem_alloc(workers->width + 1);
    }
    profile_row(workers->by_thread[worker], row);
}

static void merge_profiles(struct table_profile *into, const struct table_profile *from)
{
    for (size_t i = 0; i < into->width; i++)
        column_profile_merge(&into->columns[i], &from->columns[i]);
    if (from->has_too_many_patterns)
        discard_row_patterns(into);
    for (size_t i = 0; i < from->pattern_counts.count; i++)
        count_row_pattern(into, from->row_patterns.keys.items[i], from->pattern_counts.items[i]);
    for (size_t i = 0; i < from->sparse_rows.count; i++)
        *LIST_ADD(into->sparse_rows) = from->sparse_rows.items[i];
    into->row_count += from->row_count;
    if (from->first_full.line &&
        (!into->first_full.line || row_location_is_before(from->first_full, into->first_full)))
        into->first_full = from->first_full;
    if (row_location_is_before(into->last_full, from->last_full))
        into->last_full = from->last_full;
}

static int compare_sparse_rows(const void *a, const void *b)
{
    struct row_location left = ((const struct sparse_row *)a)->label.first;
    struct row_location right = ((const struct sparse_row *)b)->label.first;
    return row_location_is_before(right, left) - row_location_is_before(left, right);
}

bool table_profile_build(struct table_profile *profile, const struct job *job,
                         const unsigned *probes, size_t width, struct pass_stats *stats,
                         struct error *error)
{
    struct profile_workers workers = {.probes = probes, .width = width};

    init_profile(profile, probes, width);
    bool ok = pass_run(job, &(struct pass_sink){.observe = observe_row, .context = &workers}, stats,
                       error);
    for (size_t i = 0; i < COUNT_OF(workers.by_thread); i++) {
        struct profile_worker *worker_state = workers.by_thread[i];
        if (!worker_state)
            continue;
        merge_profiles(profile, &worker_state->profile);
        table_profile_free(&worker_state->profile);
        cell_classifier_free(worker_state->classifier);
        buf_free(&worker_state->trimmed);
        free(worker_state->row_pattern);
        free(worker_state);
    }
    if (profile->sparse_rows.count)
        qsort(profile->sparse_rows.items, profile->sparse_rows.count,
              sizeof *profile->sparse_rows.items, compare_sparse_rows);
    truncate_sparse_rows(profile);
    return ok;
}
