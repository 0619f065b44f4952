#include "repair/repair.h"

#include <stdlib.h>

#include "base/unicode.h"
#include "engine/plan/plan.h"
#include "repair/edit_search.h"

enum {
    /* The sample has up to 2^SAMPLE_BLOCK_BITS blocks of consecutive rows. */
    SAMPLE_BLOCK_BITS = 7,
    SAMPLE_BLOCK_ROWS = 16,
    SMALL_SAMPLE_ROWS = 256, /* with fewer clean rows, rejected rows are sampled too */
    /* Sampling stops when either limit is exceeded. */
    MODEL_KEYS_MAX = 300000,
    SAMPLE_BYTES_MAX = 8 << 20,
    EVALUATED_CANDIDATES_MAX = 12,
    DIFF_CHARACTERS = 68, /* the length of an excerpt */
};

struct repair_file {
    struct repair_column *columns; /* by position; null until needed */
    /* Sampled rows of `min_width` cells, minus sampled rows of other widths. */
    int64_t min_width_majority;
};

struct repair_finder {
    struct run_rows *rows;
    struct index *index;
    const struct plan *plan;
    uint64_t clean_row_count;
    bool is_trained;
    size_t sampled_byte_count;
    struct cell_model model;
    struct repair_file *files;
    struct value_reader **readers; /* by field; null until needed */
    struct record_splitter splitter;
    edit_candidate_list candidates;
    struct buf line; /* a copy of the current row's raw text */
    struct buf scratch;
    struct arena arena;
};

struct repair_finder *repair_finder_new(struct run_rows *rows, struct index *index,
                                        uint64_t clean_row_count)
{
    struct repair_finder *finder = mem_calloc(1, sizeof *finder);
    finder->rows = rows;
    finder->index = index;
    finder->plan = run_rows_get_plan(rows);
    finder->clean_row_count = clean_row_count;
    finder->files =
        arena_calloc(&finder->arena, finder->plan->job->input_count, sizeof *finder->files);
    finder->readers = arena_calloc(&finder->arena, finder->plan->schema.field_count,
                                   sizeof(struct value_reader *));
    record_splitter_init(&finder->splitter);
    return finder;
}

void repair_finder_free(struct repair_finder *finder)
{
    if (!finder)
        return;
    for (size_t i = 0; i < finder->plan->schema.field_count; i++)
        if (finder->readers[i])
            value_reader_free(finder->readers[i]);
    cell_model_free(&finder->model);
    record_splitter_free(&finder->splitter);
    free(finder->candidates.items);
    buf_free(&finder->line);
    buf_free(&finder->scratch);
    arena_free(&finder->arena);
    free(finder);
}

/* Returns the `usual_width` columns of the input `file_index`. Files share the model of a column
 * with the same name, and surplus cells share one more model. */
static const struct repair_column *get_file_columns(struct repair_finder *finder,
                                                    uint32_t file_index)
{
    const struct plan *plan = finder->plan;
    const struct plan_file *file = &plan->files[file_index];
    struct repair_column *columns = finder->files[file_index].columns;
    if (columns)
        return columns;
    columns = arena_calloc(&finder->arena, file->usual_width, sizeof *columns);
    for (size_t i = 0; i < file->usual_width; i++) {
        size_t field = i < file->source->width ? file->fields[i] : NONE;
        if (field != NONE && !finder->readers[field])
            finder->readers[field] = value_reader_new(&plan->schema.fields[field].column->spec);
        columns[i] = (struct repair_column){plan->raw_names.count, plan_get_column_type(file, i),
                                            field == NONE ? nullptr : finder->readers[field],
                                            field != NONE &&
                                                plan->schema.fields[field].column->spec.required};
    }
    for (size_t i = 0; i < plan->raw_names.count; i++)
        if (file->raw_positions[i] != NONE)
            columns[file->raw_positions[i]].model_column = i;
    return finder->files[file_index].columns = columns;
}

/* Adds the cells of `row` that parse to the model, unless they may be in the wrong columns. */
static void add_sample_row(struct repair_finder *finder, const struct row *row)
{
    const struct plan_file *file = &finder->plan->files[row->location.file];
    const struct record *record = row->record;
    finder->sampled_byte_count += record->raw.len;
    if (!row->has_values || record->fault || row->has_wrong_width ||
        (record->count != file->usual_width && record->count != file->min_width))
        return;
    const struct repair_column *columns = get_file_columns(finder, row->location.file);
    for (size_t i = 0; i < record->count; i++) {
        size_t field = i < file->source->width ? file->fields[i] : NONE;
        if (field == NONE || !row->values[field].reason)
            cell_model_add_cell(
                &finder->model, columns[i].model_column,
                cell_get_text(field == NONE ? record->cells[i] : row->cells[field]));
    }
    finder->files[row->location.file].min_width_majority +=
        record->count == file->min_width ? 1 : -1;
}

static bool is_sample_full(const struct repair_finder *finder)
{
    return finder->model.counts.count >= MODEL_KEYS_MAX ||
           finder->sampled_byte_count >= SAMPLE_BYTES_MAX;
}

/* Returns the index of the block that is sampled at `step`. The order is bit-reversed, so that a
 * sample that stops early is still spread over the run. */
static uint64_t get_block_index(uint64_t step)
{
    uint64_t index = 0;
    for (int bit = 0; bit < SAMPLE_BLOCK_BITS; bit++)
        index = index << 1 | (step >> bit & 1);
    return index;
}

static bool sample_clean_rows(struct repair_finder *finder, struct error *error)
{
    constexpr uint64_t BLOCK_COUNT = 1 << SAMPLE_BLOCK_BITS;
    uint64_t total = finder->clean_row_count;
    for (uint64_t step = 0; step < BLOCK_COUNT; step++) {
        uint64_t block = get_block_index(step);
        uint64_t end = total * (block + 1) / BLOCK_COUNT;
        uint64_t ordinal = total * block / BLOCK_COUNT;
        /* Sample both the first and last rows, because ids and dates vary with position. */
        if (end - ordinal > SAMPLE_BLOCK_ROWS && block)
            ordinal = end - SAMPLE_BLOCK_ROWS;
        else if (end - ordinal > SAMPLE_BLOCK_ROWS)
            end = SAMPLE_BLOCK_ROWS;
        for (; ordinal < end && !is_sample_full(finder); ordinal++) {
            struct row_location location;
            const struct row *row = index_locate_clean_row(finder->index, ordinal, &location, error)
                                        ? run_rows_read(finder->rows, location, error)
                                        : nullptr;
            if (!row)
                return false;
            add_sample_row(finder, row);
        }
    }
    return true;
}

/* Samples the rejected rows among the first SMALL_SAMPLE_ROWS lines of the inputs. */
static bool sample_rejected_rows(struct repair_finder *finder, struct error *error)
{
    size_t input_count;
    const struct index_input *inputs = index_get_inputs(finder->index, &input_count);
    size_t remaining_count = SMALL_SAMPLE_ROWS;
    for (struct row_location location = {0, 1};
         location.file < input_count && remaining_count && !is_sample_full(finder);) {
        if (location.line > inputs[location.file].lines) {
            location = (struct row_location){location.file + 1, 1};
            continue;
        }
        const struct row *row = run_rows_read(finder->rows, location, error);
        if (!row)
            return false;
        if (row->fate != FATE_CLEAN)
            add_sample_row(finder, row);
        location.line += row->record->lines;
        remaining_count--;
    }
    return true;
}

static bool train_model(struct repair_finder *finder, struct error *error)
{
    return finder->is_trained =
               sample_clean_rows(finder, error) && (finder->clean_row_count >= SMALL_SAMPLE_ROWS ||
                                                    sample_rejected_rows(finder, error));
}

static bool has_byte_in_failing_cell(const struct row *row, char byte)
{
    for (size_t i = 0; i < row->problem_count; i++) {
        size_t field = row->problems[i].field;
        if (field != NONE && row->cells[field].len && !(row->cells[field].flags & CELL_QUOTED) &&
            memchr(row->cells[field].ptr, byte, row->cells[field].len))
            return true;
    }
    return false;
}

bool repair_is_possible(const struct run_rows *rows, const struct row *row)
{
    const struct plan *plan = run_rows_get_plan(rows);
    const struct plan_file *file = &plan->files[row->location.file];
    if (row->fate != FATE_QUARANTINED || file->source->transcoded)
        return false;
    if (!row->has_values)
        return row->problems[0].reason == REASON_WRONG_WIDTH ||
               row->problems[0].reason == REASON_BAD_QUOTE;
    /* A row with shifted cells has an accepted width if its last cells are empty. A replaced line
     * would lose its continuation lines. */
    return plan->rules->input.continuation == NONE && row->problems[0].field != NONE &&
           (row->record->count != file->usual_width ||
            has_byte_in_failing_cell(row, quoting_get_quote(file->source->quoting)));
}

/* Returns the offset in `text` that is up to `count` characters before `offset`. */
static size_t rewind_offset(struct str text, size_t offset, size_t count)
{
    while (offset && count)
        count -= (text.ptr[--offset] & 0xC0) != 0x80;
    return offset;
}

static size_t advance_offset(struct str text, size_t offset, size_t count)
{
    struct str rest = str_slice(text, offset, text.len);
    for (; rest.len && count; count--)
        unicode_decode_character(&rest);
    return text.len - rest.len;
}

static struct line_diff make_diff(struct str line, struct str repaired, size_t offset,
                                  struct arena *arena)
{
    size_t end =
        advance_offset(line, rewind_offset(line, offset, DIFF_CHARACTERS / 2), DIFF_CHARACTERS);
    size_t start = rewind_offset(line, end, DIFF_CHARACTERS);
    const char *prefix = start ? "…" : "";
    const char *suffix = end < line.len ? "…" : "";
    size_t repaired_end = end + repaired.len - line.len;
    /* The second quote of EDIT_QUOTE_CELL may be after the excerpt. */
    while (repaired_end < repaired.len && (repaired.ptr[repaired_end] & 0xC0) == 0x80)
        repaired_end++;
    return (struct line_diff){
        arena_format_text(arena, "%s%.*s%s", prefix, STR_ARG(str_slice(line, start, end)), suffix),
        arena_format_text(arena, "%s%.*s%s", prefix,
                          STR_ARG(str_slice(repaired, start, repaired_end)), suffix),
        strlen(prefix) + offset - start};
}

static const char *describe_edit(const struct source *source, enum edit_kind kind, size_t position,
                                 struct arena *arena)
{
    const char *name = position < source->width ? source->names[position] : "the surplus cells";
    if (kind == EDIT_INSERT_DELIMITER)
        return arena_format_text(arena, "add a separator after %s", name);
    if (kind == EDIT_QUOTE_CELL)
        return arena_format_text(arena, "put %s in quotes", name);
    return arena_format_text(arena, "%s %s",
                             kind == EDIT_REMOVE_DELIMITER ? "remove a separator from"
                             : kind == EDIT_INSERT_QUOTE   ? "add a quote to"
                                                           : "remove a quote from",
                             name);
}

static struct dialect get_dialect(const struct repair_finder *finder, uint32_t file_index)
{
    const struct plan_file *file = &finder->plan->files[file_index];
    return (struct dialect){file->source->delimiter,
                            finder->files[file_index].min_width_majority > 0 ? file->min_width
                                                                             : file->usual_width,
                            file->source->quoting};
}

/* The row that is being repaired, whose raw text is `finder->line`. */
struct repair_request {
    struct repair_finder *finder;
    struct row_location location;
    uint64_t fingerprint;
    struct dialect dialect;
    struct arena *arena;
    struct row_repairs *repairs;
    struct error *error;
};

/* Returns true if the unquoted `cell` has a `quote` that may open a quoted cell. An inch symbol is
 * followed by a space or by nothing. */
static bool has_embedded_quote(struct cell cell, char quote)
{
    for (size_t i = 0; quote == '"' && !(cell.flags & CELL_QUOTED) && i + 1 < cell.len; i++)
        if (cell.ptr[i] == quote && cell.ptr[i + 1] != ' ')
            return true;
    return false;
}

/* Returns true if `row` is clean and its text and id cells, which no parser validates, are typical
 * of their columns. An atypical adjacent cell may be the corrupt one, as in 17"$2,"499.00". */
static bool is_plausible_row(const struct repair_request *request, const struct row *row)
{
    struct repair_finder *finder = request->finder;
    const struct repair_column *columns = get_file_columns(finder, row->location.file);
    for (size_t i = 0; row->fate == FATE_CLEAN && i < finder->plan->schema.field_count; i++) {
        if (row->positions[i] == NONE || !row->cells[i].len)
            continue;
        const struct repair_column *column = &columns[row->positions[i]];
        if (has_embedded_quote(row->cells[i], quoting_get_quote(request->dialect.quoting)) ||
            ((column->type == TYPE_TEXT || column->type == TYPE_ID) &&
             !cell_model_is_typical(&finder->model, column->model_column,
                                    cell_get_text(row->cells[i]), false)))
            return false;
    }
    return row->fate == FATE_CLEAN;
}

/* Adds `candidate` to `request->repairs` if the repaired row is plausible. EDIT_QUOTE_CELL
 * preserves all text, so an atypical clean result is also added, but never as unambiguous. */
static bool add_repair_if_plausible(const struct repair_request *request,
                                    const struct edit_candidate *candidate)
{
    struct line_edit edit = candidate->edit;
    if (!candidate->is_typical && edit.kind != EDIT_QUOTE_CELL)
        return true;
    struct repair_finder *finder = request->finder;
    struct str line = buf_get_str(&finder->line);
    finder->scratch.len = 0;
    line_edit_apply(&finder->scratch, line, edit, request->dialect);
    const char *value = buf_get_cstr(&finder->scratch);
    const struct row *row =
        run_rows_try_fix(finder->rows, request->location, NONE, value, request->error);
    if (!row)
        return false;
    bool is_plausible = candidate->is_typical && is_plausible_row(request, row);
    if (!is_plausible && (edit.kind != EDIT_QUOTE_CELL || row->fate != FATE_CLEAN))
        return true;
    request->repairs->is_unambiguous = is_plausible && finder->candidates.count == 1;
    request->repairs->items[request->repairs->count++] = (struct row_repair){
        request->location, request->fingerprint, arena_strdup(request->arena, value),
        describe_edit(finder->plan->files[request->location.file].source, edit.kind,
                      candidate->position, request->arena),
        make_diff(line, buf_get_str(&finder->scratch), edit.offset, request->arena)};
    return true;
}

/* Discards `request->repairs` if `record` may be a partial row: the file is truncated, or the next
 * line continues the row. A repair would publish a truncated cell. */
static bool discard_repairs_if_partial(const struct repair_request *request,
                                       const struct record *record)
{
    size_t input_count;
    const struct index_input *inputs = index_get_inputs(request->finder->index, &input_count);
    struct row_location location = {request->location.file, record->start.line + record->lines};
    size_t width = request->dialect.width;
    bool is_last = location.line > inputs[location.file].lines;
    if (is_last && !request->finder->plan->files[location.file].source->ends_with_line_end &&
        (record->fault == RECORD_BAD_QUOTE || record->count < width))
        *request->repairs = (struct row_repairs){};
    if (is_last || !request->repairs->count)
        return true;
    const struct row *next = run_rows_read(request->finder->rows, location, request->error);
    if (!next)
        return false;
    bool is_fragment = next->has_wrong_width && next->record->count + 1 < width;
    if (record->fault == RECORD_BAD_QUOTE
            ? is_fragment
            : next->has_wrong_width && record->count + next->record->count == width + 1)
        *request->repairs = (struct row_repairs){};
    return true;
}

static bool find_line_repairs(const struct repair_request *request, struct record record)
{
    struct repair_finder *finder = request->finder;
    struct row_repairs *repairs = request->repairs;
    edit_search_find_candidates(
        &(struct edit_request){buf_get_str(&finder->line), request->dialect,
                               get_file_columns(finder, request->location.file), &finder->model,
                               &finder->splitter},
        &finder->candidates);
    for (size_t i = 0; i < finder->candidates.count && i < EVALUATED_CANDIDATES_MAX &&
                       repairs->count < REPAIR_CHOICES_MAX;
         i++)
        if (!add_repair_if_plausible(request, &finder->candidates.items[i]))
            return false;
    return discard_repairs_if_partial(request, &record);
}

static bool is_editable_text(struct str raw)
{
    return raw.len <= REPAIR_LINE_BYTES_MAX && unicode_is_valid(raw) &&
           !memchr(raw.ptr, '\0', raw.len);
}

bool repair_find_candidates(struct repair_finder *finder, struct row_location location,
                            struct arena *arena, struct row_repairs *repairs, struct error *error)
{
    *repairs = (struct row_repairs){};
    if (!finder->is_trained && !train_model(finder, error))
        return false;
    const struct row *row = run_rows_read(finder->rows, location, error);
    if (!row || !finder->model.counts.count || !repair_is_possible(finder->rows, row) ||
        !is_editable_text(row->record->raw))
        return row != nullptr;
    finder->line.len = 0;
    buf_add_str(&finder->line, row->record->raw);
    struct repair_request request = {finder,
                                     row->location,
                                     row_compute_fingerprint(row),
                                     get_dialect(finder, location.file),
                                     arena,
                                     repairs,
                                     error};
    return find_line_repairs(&request, *row->record);
}
