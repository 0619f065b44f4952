#include "decide/affected_rows.h"

#include <stdlib.h>

#include "decide/cell_index.h"
#include "engine/row/evaluate_rules.h"
#include "rules/key_columns.h"

enum {
    /* A row of a subset costs about as much as this many rows of a full pass. */
    SUBSET_ROW_COST_FAST_PATH = 64,
    SUBSET_ROW_COST_CLEANER = 12,
    SUBSET_ROWS_MIN = 1000, /* a subset of this size is fast for any input */
    KEY_HASH_BITS = 24,
    LINES_PER_KEY_BUCKET = 2,
};

/* Flags in the high bits of a line entry. The low bits are the key's hash, or 0 without a key. */
enum {
    KEY_HASH_MASK = (1 << KEY_HASH_BITS) - 1,
    STARTS_RECORD = 1 << KEY_HASH_BITS,
    IS_DUPLICATE = STARTS_RECORD << 1,
    /* The record has more cells than the header, so a column may read any of them. */
    HAS_SURPLUS_CELLS = STARTS_RECORD << 2,
    /* The row may be compared with a row of another delivery that is cleaned again. */
    MATCHES_OTHER_DELIVERY = STARTS_RECORD << 3,
    NEEDS_CLEANER = STARTS_RECORD << 4, /* the fast path did not copy the row unchanged */
};

struct row_index {
    const struct preview *preview;
    const size_t *line_offsets;
    size_t line_count;
    uint32_t *lines;
    uint64_t *byte_offsets;   /* indexed like `lines` */
    size_t cleaner_row_count; /* rows with NEEDS_CLEANER */
    struct cell_index *cells;
    struct line_set duplicate_lines;
    struct line_set surplus_lines;
    struct line_set matched_lines; /* with MATCHES_OTHER_DELIVERY */
    /* A chained hash table of the lines with a key hash. A link is a line index plus 1, or 0. */
    uint32_t *bucket_links;
    size_t bucket_count;
    uint32_t *next_links; /* indexed like `lines` */
};

/* Returns whether the rows of `job` depend on each other only through their keys and the
 * balance check. */
static bool has_independent_rows(const struct job *job)
{
    return !job->rules->similar.count && !job->answer_count &&
           !key_columns_can_merge_change_key(job->rules);
}

/* Adds to `cells` each column of `rules` that has a rejected cell in `report`, unless the
 * suggestions for its reason change no option that rule_changes.h lists for a column. */
static void add_rejecting_columns(struct cell_index *cells, const struct rules *rules,
                                  const struct report *report)
{
    LIST_EACH(entry, report->stats.reasons) {
        size_t field = rules_find_column(rules, entry->column);
        enum reason reason = entry->reason;
        if (field != NONE && !reason_is_duplicate(reason) && reason != REASON_TOO_PRECISE &&
            reason != REASON_AMBIGUOUS_NUMBER && reason != REASON_AMBIGUOUS_DATE)
            cell_index_add_column(cells, field);
    }
}

static bool needs_cell_index(const struct row_index *index, const struct rule_changes *changes)
{
    return !changes->has_other_change && has_independent_rows(&index->preview->job);
}

struct row_index *row_index_new(const struct preview *preview, const size_t *line_offsets,
                                const struct rule_changes *changes, const struct report *report)
{
    struct row_index *index = mem_alloc(sizeof *index);
    size_t count = line_offsets[preview->job.input_count];
    *index = (struct row_index){.preview = preview,
                                .line_offsets = line_offsets,
                                .line_count = count,
                                .lines = mem_calloc(count + 1, sizeof *index->lines),
                                .byte_offsets = mem_calloc(count + 1, sizeof *index->byte_offsets),
                                .cells = cell_index_new(preview->rules, count),
                                .duplicate_lines = line_set_new(count),
                                .surplus_lines = line_set_new(count),
                                .matched_lines = line_set_new(count)};
    if (has_independent_rows(&preview->job))
        add_rejecting_columns(index->cells, preview->rules, report);
    for (size_t i = 0; needs_cell_index(index, changes) && i < changes->columns.count; i++)
        cell_index_add_column(index->cells, changes->columns.items[i]);
    return index;
}

void row_index_free(struct row_index *index)
{
    if (!index)
        return;
    free(index->lines);
    free(index->byte_offsets);
    cell_index_free(index->cells);
    free(index->duplicate_lines.words);
    free(index->surplus_lines.words);
    free(index->matched_lines.words);
    free(index->bucket_links);
    free(index->next_links);
    free(index);
}

bool row_index_lacks_column(const struct row_index *index, const struct rule_changes *changes)
{
    for (size_t i = 0; needs_cell_index(index, changes) && i < changes->columns.count; i++)
        if (!cell_index_has_column(index->cells, changes->columns.items[i]))
            return true;
    return false;
}

/* Returns the index of `location` in `index->lines`. A line beyond the end of its file maps to
 * `index->line_count`, the index of a spare entry. */
static size_t find_line(const struct row_index *index, struct row_location location)
{
    return min_size(line_offsets_find_line(index->line_offsets, location), index->line_count);
}

static uint64_t hash_key_cell(uint64_t hash, const struct row_schema *schema, size_t output,
                              struct str cell)
{
    return str_hash_with_seed(hash, row_key_normalize_cell(schema, output, cell));
}

/* Returns `hash` reduced to a nonzero number of KEY_HASH_BITS bits. */
static uint32_t truncate_key_hash(uint64_t hash)
{
    return (uint32_t)(hash % KEY_HASH_MASK) + 1;
}

/* Returns the key hash of a row with an empty key cell. Such rows match by all their cells, but
 * only those of another file or delivery. They then share one hash, and are selected together. */
static uint32_t get_keyless_hash(const struct row_index *index)
{
    const struct job *job = &index->preview->job;
    return job->input_count > 1 || job->delivered_count ? truncate_key_hash(0) : 0;
}

static uint32_t hash_row_key(const struct row_index *index, const struct rules *rules,
                             const struct row_schema *schema, const struct row *row)
{
    if (!row->has_key)
        return row->has_values ? get_keyless_hash(index) : 0;
    uint64_t hash = 0;
    for (size_t i = 0; i < rules->dedupe.key_count; i++) {
        size_t output = row_schema_map_output(schema, rules, rules->dedupe.key[i]);
        hash = hash_key_cell(hash, schema, output, row->outputs[output]);
    }
    return truncate_key_hash(hash);
}

void row_index_add_row(struct row_index *index, size_t worker, const struct row_schema *schema,
                       const struct row *row)
{
    size_t line = find_line(index, row->location);
    uint32_t entry =
        hash_row_key(index, index->preview->rules, schema, row) | STARTS_RECORD | NEEDS_CLEANER;
    for (size_t i = 0; i < row->problem_count; i++)
        if (reason_is_duplicate(row->problems[i].reason))
            entry |= IS_DUPLICATE | (row->problems[i].other.line ? 0 : MATCHES_OTHER_DELIVERY);
    index->lines[line] = entry | (row->record->count > row->width ? HAS_SURPLUS_CELLS : 0);
    index->byte_offsets[line] = row->record->start.offset;
    cell_index_add_record(index->cells, worker, line, row->record, row->positions);
}

void row_index_add_batch(struct row_index *index, size_t worker, const struct fast_path *fast_path)
{
    const struct row_schema *schema = &fast_path->plan->schema;
    const struct dedupe_rule *dedupe = &fast_path->plan->rules->dedupe;
    bool allows_empty_cells = dedupe->scope == DEDUPE_BETWEEN_FILES && dedupe->key_count > 1;
    BITS_EACH(row, fast_path->rows) {
        uint64_t hash = 0;
        bool has_key = true;
        for (size_t i = 0; i < dedupe->key_count; i++) {
            struct str cell = fast_path_get_output(fast_path, dedupe->key[i], row);
            hash = hash_key_cell(hash, schema, dedupe->key[i], cell);
            has_key &= cell.len || allows_empty_cells;
        }
        struct record record;
        record_batch_get_record(&fast_path->batch, row, &record);
        size_t line = find_line(index, fast_path_get_location(fast_path, row));
        index->byte_offsets[line] = record.start.offset;
        cell_index_add_record(index->cells, worker, line, &record, fast_path->file->positions);
        index->lines[line] =
            (has_key ? truncate_key_hash(hash) : get_keyless_hash(index)) | STARTS_RECORD |
            (fast_path->changed_rows & bitset_make_single_bit(row) ? NEEDS_CLEANER : 0);
    }
}

bool row_index_finish(struct row_index *index, struct error *error)
{
    index->bucket_count = index->line_count / LINES_PER_KEY_BUCKET + 1;
    index->bucket_links = mem_calloc(index->bucket_count, sizeof *index->bucket_links);
    index->next_links = mem_calloc(index->line_count + 1, sizeof *index->next_links);
    for (size_t i = 0; i < index->line_count; i++) {
        uint32_t entry = index->lines[i];
        index->cleaner_row_count += (entry & NEEDS_CLEANER) != 0;
        if (entry & IS_DUPLICATE)
            line_set_add_line(&index->duplicate_lines, i);
        if (entry & MATCHES_OTHER_DELIVERY)
            line_set_add_line(&index->matched_lines, i);
        if (entry & HAS_SURPLUS_CELLS)
            line_set_add_line(&index->surplus_lines, i);
        if (entry & KEY_HASH_MASK) {
            uint32_t *link = &index->bucket_links[(entry & KEY_HASH_MASK) % index->bucket_count];
            index->next_links[i] = *link;
            *link = (uint32_t)i + 1;
        }
    }
    return cell_index_finish(index->cells, error);
}

struct row_selection {
    const struct row_index *index;
    const struct rule_changes *changes;
    struct job job; /* of the second preview, without comparison runs */
    struct line_set *lines;
    struct dict key_hashes; /* the key hashes whose rows are in `lines` */
};

/* Returns whether a reviewer fixed a cell of `earlier` on which the dedupe key of `rules` may
 * depend. */
static bool has_key_fix(const struct earlier_delivery *earlier, const struct rules *rules)
{
    bool *is_key_column = key_columns_find_dependencies(rules);
    bool has_fix = false;
    for (size_t i = 0; !has_fix && i < earlier->job->decision_count; i++) {
        const struct row_decision *decision = &earlier->job->decisions[i];
        if (decision->action != ROW_FIX)
            continue;
        size_t field = rules_find_column(rules, decision->column);
        has_fix = field == NONE || is_key_column[field];
    }
    free(is_key_column);
    return has_fix;
}

/* Returns whether a changed column of `after` can affect a row whose own cells parse as before,
 * other than through the row's key or a duplicate reason. */
static bool has_indirect_column_effect(const struct rule_changes *changes, const struct job *before,
                                       const struct job *after)
{
    /* A labelled balance is parsed under a column's rules from any cell of its record. */
    bool has_effect =
        after->rules->input.continuation != NONE || balance_rule_has_labels(&after->rules->balance);
    LIST_EACH(column, after->rules->columns)
        has_effect |= column->origin == ORIGIN_FILE || column->origin == ORIGIN_LINE;
    /* These rows of other deliveries are cleaned again under the changed rules. */
    for (size_t i = 0; i < after->delivered_count; i++)
        has_effect |= after->delivered[i].drop_count || after->delivered[i].key_changed ||
                      before->delivered[i].key_changed ||
                      has_key_fix(&after->delivered[i], after->rules);
    return has_effect && changes->columns.count;
}

/* Returns whether the rows that differ between `before` and `after` can be determined from their
 * cells, decisions and keys. */
static bool supports_selection(const struct rule_changes *changes, const struct job *before,
                               const struct job *after)
{
    return !changes->has_other_change && has_independent_rows(before) &&
           has_independent_rows(after) && !has_indirect_column_effect(changes, before, after);
}

/* Selects each row that has the key hash `hash`, unless `hash` is 0. */
static void select_rows_with_hash(struct row_selection *selection, uint32_t hash)
{
    const struct row_index *index = selection->index;
    size_t hash_count = selection->key_hashes.keys.count;
    if (!hash || dict_add_key(&selection->key_hashes, STR_BYTES(hash)) < hash_count)
        return;
    for (size_t link = index->bucket_links[hash % index->bucket_count]; link;
         link = index->next_links[link - 1])
        if ((index->lines[link - 1] & KEY_HASH_MASK) == hash)
            line_set_add_line(selection->lines, link - 1);
}

/* Selects the rows that are affected regardless of their cells' values. */
static void select_flagged_rows(struct row_selection *selection, bool has_comparison_runs)
{
    const struct row_index *index = selection->index;
    bool changes_columns = selection->changes->columns.count;
    if (selection->changes->changes_keeper)
        line_set_add_set(selection->lines, &index->duplicate_lines);
    /* A published row is cleaned again under the changed rules if it appears to conflict, or if it
     * has no key. */
    if (changes_columns && has_comparison_runs) {
        line_set_add_set(selection->lines, &index->matched_lines);
        select_rows_with_hash(selection, get_keyless_hash(index));
    }
    if (changes_columns)
        line_set_add_set(selection->lines, &index->surplus_lines);
    bool changes_rules = selection->changes->changes_keeper || changes_columns;
    for (size_t i = changes_rules ? 0 : index->preview->job.decision_count;
         i < selection->job.decision_count; i++)
        line_set_add_line(selection->lines, find_line(index, selection->job.decisions[i].location));
}

/* Lists the selected records in `subset`. Returns false if a full pass would be faster. */
static bool list_selected_records(const struct row_selection *selection, struct pass_subset *subset)
{
    const struct row_index *index = selection->index;
    size_t limit = SUBSET_ROWS_MIN + index->cleaner_row_count / SUBSET_ROW_COST_CLEANER +
                   (index->line_count - index->cleaner_row_count) / SUBSET_ROW_COST_FAST_PATH;
    subset->records.count = 0;
    subset->line_offsets = index->line_offsets;
    uint32_t file = 0;
    LINE_SET_EACH(i, selection->lines) {
        if (!(index->lines[i] & STARTS_RECORD))
            continue;
        if (subset->records.count == limit)
            return false;
        while (i >= index->line_offsets[file + 1])
            file++;
        *LIST_ADD(subset->records) = (struct record_reference){
            file, {index->byte_offsets[i], (uint32_t)(i - index->line_offsets[file] + 1)}};
    }
    return true;
}

/* Selects each row that has the old or the new key of `row`. `context` is a row_selection. */
static void select_rows_with_same_key(void *context, size_t, const struct row_schema *schema,
                                      const struct row *row)
{
    struct row_selection *selection = context;
    const struct row_index *index = selection->index;
    select_rows_with_hash(selection, index->lines[find_line(index, row->location)] & KEY_HASH_MASK);
    select_rows_with_hash(selection, hash_row_key(index, selection->job.rules, schema, row));
}

/* Selects each row that has the old or the new key of a record in `subset`. */
static bool select_rows_by_key(struct row_selection *selection, struct pass_subset *subset,
                               struct error *error)
{
    struct pass_stats stats = {};
    const struct pass_sink sink = {.observe = select_rows_with_same_key, .context = selection};
    bool ok = pass_run_subset(&selection->job, subset, &sink, &stats, error);
    pass_stats_free(&stats);
    return ok;
}

bool affected_rows_select(const struct row_index *index, const struct preview *after,
                          const struct rule_changes *changes, const struct progress *progress,
                          struct line_set *lines, struct pass_subset *subset, bool *is_found,
                          struct error *error)
{
    struct row_selection selection = {
        .index = index, .changes = changes, .job = after->job, .lines = lines};
    selection.job.progress = *progress;
    selection.job.delivered_count = 0;
    bool ok = true;
    *is_found = supports_selection(changes, &index->preview->job, &after->job);
    if (*is_found) {
        select_flagged_rows(&selection, after->job.delivered_count);
        *is_found = list_selected_records(&selection, subset);
    }
    for (size_t i = 0; *is_found && i < changes->columns.count; i++) {
        ok = cell_index_select_changed_lines(index->cells, changes->columns.items[i], after->rules,
                                             progress, lines, error);
        *is_found = ok && list_selected_records(&selection, subset);
    }
    if (*is_found && after->rules->dedupe.key_count) {
        ok = select_rows_by_key(&selection, subset, error);
        *is_found = ok && list_selected_records(&selection, subset);
    }
    dict_free(&selection.key_hashes);
    return ok;
}
