/* edit_search.c - an edit changes at most two cells. The cost of the cells before the edit is
 * accumulated from the left, and the cost of the cells after each delimiter is precomputed from the
 * right, so that each edit takes constant time. */
#include "repair/edit_search.h"

#include <math.h>
#include <stdlib.h>

/* Costs, in bits. */
/* The additional cost gap to another valid parse of a number, or to a typical join of two cells. */
constexpr double ADDITIONAL_MARGIN = 7;
/* An inserted cell costs INSERTED_CELL_COST, plus INSERTED_BYTE_COST for each byte. */
constexpr double INSERTED_CELL_COST = 12;
constexpr double INSERTED_BYTE_COST = 5;

/* The cells before or after an edit. */
struct partial_row {
    size_t cell_count;
    double cost;
    uint64_t cells_hash; /* a sum, so that parts can be combined */
};

/* The cells from a delimiter to the end of the line, aligned with the last columns. */
struct row_suffix {
    size_t delimiter_offset;
    size_t first_cell_end;
    bool is_valid; /* the text splits into at most `dialect.width` cells */
    struct partial_row cells;
};

struct edit_search {
    const struct edit_request *request;
    LIST(struct row_suffix) suffixes; /* for every delimiter byte, in line order */
    struct partial_row prefix;        /* the cells before `cell_start` */
    size_t cell_start;
    double best_cost;
    edit_candidate_list *candidates;
    struct buf edited_text;
    struct buf scratch;
};

void line_edit_apply(struct buf *out, struct str line, struct line_edit edit,
                     struct dialect dialect)
{
    char quote = quoting_get_quote(dialect.quoting);
    size_t offset = edit.offset;
    buf_add_str(out, str_slice(line, 0, offset));
    if (edit.kind == EDIT_REMOVE_DELIMITER || edit.kind == EDIT_REMOVE_QUOTE)
        offset++;
    else
        buf_add_char(out, edit.kind == EDIT_INSERT_DELIMITER ? dialect.delimiter : quote);
    if (edit.kind == EDIT_QUOTE_CELL) {
        buf_add_str(out, str_slice(line, offset, edit.end));
        buf_add_char(out, quote);
        offset = edit.end;
    }
    buf_add_str(out, str_slice(line, offset, line.len));
}

/* Sets `*end` to the end of the cell that starts at `start` in `text`. Returns false unless a
 * delimiter or the end of `text` follows a well-formed cell. */
static bool find_cell_end(const struct edit_request *request, struct str text, size_t start,
                          size_t *end)
{
    return frame_find_cell_end(text, start, request->dialect, end) &&
           (*end == text.len || text.ptr[*end] == request->dialect.delimiter);
}

static bool has_byte(struct str text, char byte)
{
    return text.len && memchr(text.ptr, byte, text.len);
}

/* Returns the content of the well-formed cell `raw`, valid until the next call. */
static struct str unquote_cell(const struct edit_request *request, struct str raw)
{
    struct quoting quoting = request->dialect.quoting;
    bool is_literal = !has_byte(raw, quoting_get_quote(quoting)) && !quoting.uses_backslash;
    return is_literal || !split_record(request->splitter, raw, request->dialect)
               ? raw
               : cell_get_text(request->splitter->cells.items[0]);
}

static void add_cell(const struct edit_request *request, struct partial_row *row, size_t position,
                     struct str text, double max_cost)
{
    row->cell_count++;
    row->cost += repair_column_get_cost(request->model, &request->columns[position], text,
                                        max_cost - row->cost);
    row->cells_hash += str_hash_with_seed(position + 1, str_strip(text));
}

static int compare_suffix_offset(const void *key, const void *element)
{
    size_t a = *(const size_t *)key;
    size_t b = ((const struct row_suffix *)element)->delimiter_offset;
    return (a > b) - (a < b);
}

/* Returns the suffix that follows the cell that ends at `cell_end`. */
static const struct row_suffix *find_suffix(const struct edit_search *search, size_t cell_end)
{
    static const struct row_suffix empty_suffix = {.is_valid = true};
    if (cell_end == search->request->line.len)
        return &empty_suffix;
    return bsearch(&cell_end, search->suffixes.items, search->suffixes.count,
                   sizeof *search->suffixes.items, compare_suffix_offset);
}

static void compute_suffixes(struct edit_search *search)
{
    const struct edit_request *request = search->request;
    struct str line = request->line;
    for (size_t i = 0; i < line.len; i++)
        if (line.ptr[i] == request->dialect.delimiter)
            *LIST_ADD(search->suffixes) = (struct row_suffix){.delimiter_offset = i};
    for (size_t i = search->suffixes.count; i--;) {
        struct row_suffix *suffix = &search->suffixes.items[i];
        size_t start = suffix->delimiter_offset + 1;
        if (!find_cell_end(request, line, start, &suffix->first_cell_end))
            continue;
        const struct row_suffix *rest = find_suffix(search, suffix->first_cell_end);
        suffix->is_valid = rest->is_valid && rest->cells.cell_count < request->dialect.width;
        suffix->cells = rest->cells;
        if (suffix->is_valid)
            add_cell(request, &suffix->cells, request->dialect.width - 1 - rest->cells.cell_count,
                     unquote_cell(request, str_slice(line, start, suffix->first_cell_end)),
                     INFINITY);
    }
}

static double get_max_cost(const struct edit_search *search)
{
    return search->best_cost + AMBIGUITY_MARGIN + ADDITIONAL_MARGIN;
}

/* Sets `*row` to the cells before `search->cell_start` and after `cell_end`. Returns false unless
 * `edited_count` more cells complete the row and the cost is within get_max_cost. */
static bool combine_unedited_cells(const struct edit_search *search, size_t cell_end,
                                   size_t edited_count, struct partial_row *row)
{
    const struct row_suffix *suffix = find_suffix(search, cell_end);
    *row = (struct partial_row){search->prefix.cell_count + suffix->cells.cell_count,
                                search->prefix.cost + suffix->cells.cost,
                                search->prefix.cells_hash + suffix->cells.cells_hash};
    return suffix->is_valid && row->cell_count + edited_count == search->request->dialect.width &&
           row->cost <= get_max_cost(search);
}

static void add_candidate(struct edit_search *search, struct edit_candidate candidate)
{
    if (candidate.min_cost > search->best_cost + AMBIGUITY_MARGIN)
        return;
    candidate.position = search->prefix.cell_count;
    search->best_cost = fmin(search->best_cost, candidate.cost);
    *LIST_ADD(*search->candidates) = candidate;
}

/* Returns the cost of the cell `text` if the delimiter or quote at `index` is unquoted punctuation.
 * Clean rows contain no such cells, so the character is removed, or replaced with a space or
 * decimal point, before scoring. */
static double get_punctuation_cost(struct edit_search *search, struct str text, size_t index)
{
    const struct edit_request *request = search->request;
    const struct repair_column *column = &request->columns[search->prefix.cell_count];
    bool is_last = index + 1 == text.len;
    bool precedes_space = !is_last && text.ptr[index + 1] == ' ';
    bool is_delimiter = text.ptr[index] == request->dialect.delimiter;
    bool is_inch_symbol = !is_delimiter && index && ascii_is_digit(text.ptr[index - 1]) &&
                          (is_last || precedes_space) && column->type == TYPE_TEXT;
    if (is_delimiter ? !index || is_last : !is_inch_symbol)
        return INFINITY;
    search->scratch.len = 0;
    buf_add_str(&search->scratch, str_slice(text, 0, index));
    if (is_delimiter && !precedes_space)
        buf_add_char(&search->scratch, type_is_number(column->type) ? '.' : ' ');
    buf_add_str(&search->scratch, str_slice(text, index + 1, text.len));
    struct str substitute = buf_get_str(&search->scratch);
    /* The other occurrences of a known value would also contain the punctuation. */
    if ((precedes_space || is_last) &&
        cell_model_has_value(request->model, column->model_column, substitute))
        return INFINITY;
    return repair_column_get_cost(request->model, &request->columns[search->prefix.cell_count],
                                  substitute, INFINITY);
}

/* Returns the index in the cell `text` of the character that `edit` preserved, or SIZE_MAX. */
static size_t find_preserved_character(const struct edit_search *search, struct line_edit edit,
                                       struct str text)
{
    struct dialect dialect = search->request->dialect;
    char character =
        edit.kind == EDIT_QUOTE_CELL ? dialect.delimiter : quoting_get_quote(dialect.quoting);
    const char *found = edit.kind == EDIT_QUOTE_CELL || edit.kind == EDIT_INSERT_QUOTE
                            ? memchr(text.ptr, character, text.len)
                            : nullptr;
    return found ? (size_t)(found - text.ptr) : SIZE_MAX;
}

/* Returns true if `edit` only removes an empty cell. */
static bool preserves_cell_text(const struct edit_search *search, struct line_edit edit)
{
    return edit.kind == EDIT_REMOVE_DELIMITER &&
           (edit.offset == search->cell_start ||
            find_suffix(search, edit.offset)->first_cell_end == edit.offset + 1);
}

/* Returns true if `edit` adds or removes a delimiter, and the cell `raw` then has an escaped quote.
 * Two quoted cells without a delimiter between them look the same. */
static bool has_ambiguous_quote(const struct edit_request *request, struct line_edit edit,
                                struct str raw)
{
    char quote = quoting_get_quote(request->dialect.quoting);
    return (edit.kind == EDIT_INSERT_DELIMITER || edit.kind == EDIT_REMOVE_DELIMITER) &&
           raw.len > 2 && raw.ptr[0] == quote && has_byte(unquote_cell(request, raw), quote);
}

/* Returns true if `edit` inserts a delimiter between two quotes. */
static bool separates_quoted_cells(const struct edit_request *request, struct line_edit edit)
{
    char quote = quoting_get_quote(request->dialect.quoting);
    return edit.kind == EDIT_INSERT_DELIMITER && edit.offset && edit.offset < request->line.len &&
           request->line.ptr[edit.offset - 1] == quote && request->line.ptr[edit.offset] == quote;
}

/* Returns true if the two `raw_cells` may be one word, beside an empty cell of a text column. Only
 * two known values are evidence against that. */
static bool may_be_one_word(const struct edit_search *search, const struct str *raw_cells)
{
    const struct cell_model *model = search->request->model;
    const struct repair_column *columns = &search->request->columns[search->prefix.cell_count];
    if (!raw_cells[0].len || !raw_cells[1].len || columns[0].type != TYPE_TEXT ||
        columns[1].type != TYPE_TEXT)
        return false;
    char before = raw_cells[0].ptr[raw_cells[0].len - 1];
    char after = raw_cells[1].ptr[0];
    bool is_capitalized = before != ascii_upper(before) && after != ascii_lower(after);
    return ascii_is_letter(before) && ascii_is_letter(after) && !is_capitalized &&
           (cell_model_has_value(model, columns[0].model_column, STR("")) ||
            cell_model_has_value(model, columns[1].model_column, STR(""))) &&
           !(cell_model_has_value(model, columns[0].model_column, raw_cells[0]) &&
             cell_model_has_value(model, columns[1].model_column, raw_cells[1]));
}

/* If one of the two `raw_cells` is empty and both may belong to their columns, returns their cost
 * in swapped order; otherwise INFINITY. This prevents assigning an intact value to a column by
 * frequency alone. */
static double get_swapped_cost(const struct edit_search *search, const struct str *raw_cells)
{
    const struct edit_request *request = search->request;
    size_t position = search->prefix.cell_count;
    if (raw_cells[0].len && raw_cells[1].len)
        return INFINITY;
    double cost = 0;
    for (size_t i = 0; i < 2; i++) {
        const struct repair_column *column = &request->columns[position + i];
        struct str text = unquote_cell(request, raw_cells[i]);
        if (repair_column_validate_cell(column, text) ||
            !repair_column_is_alternative(request->model, column,
                                          &request->columns[position + 1 - i], text))
            return INFINITY;
        cost += repair_column_get_cost(request->model, &request->columns[position + 1 - i], text,
                                       INFINITY);
    }
    return cost;
}

/* Adds a candidate for `edit`, whose `count` edited cells `raw_cells` complete `row`. */
static void score_edit(struct edit_search *search, struct line_edit edit, struct partial_row row,
                       const struct str *raw_cells, size_t count)
{
    const struct edit_request *request = search->request;
    struct edit_candidate candidate = {.edit = edit,
                                       .min_cost = INFINITY,
                                       .is_typical =
                                           count < 2 || !may_be_one_word(search, raw_cells)};
    bool is_valid = true;
    bool has_number = false;
    /* An edit that separates two quoted cells remains an alternative, whatever they contain. */
    if (count == 2)
        candidate.min_cost =
            row.cost +
            (separates_quoted_cells(request, edit) ? 0 : get_swapped_cost(search, raw_cells));
    for (size_t i = 0; i < count && row.cost <= get_max_cost(search); i++) {
        size_t position = search->prefix.cell_count + i;
        const struct repair_column *column = &request->columns[position];
        candidate.is_typical &= !has_ambiguous_quote(request, edit, raw_cells[i]);
        struct str text = unquote_cell(request, raw_cells[i]);
        size_t index = find_preserved_character(search, edit, text);
        if (index != SIZE_MAX)
            candidate.min_cost = row.cost + get_punctuation_cost(search, text, index);
        add_cell(request, &row, position, text, get_max_cost(search));
        bool is_competitive = row.cost <= get_max_cost(search);
        is_valid = is_valid && is_competitive && !repair_column_validate_cell(column, text);
        has_number |= type_is_number(column->type) && text.len;
        candidate.is_typical = candidate.is_typical && is_valid &&
                               (preserves_cell_text(search, edit) ||
                                repair_column_is_typical(request->model, column, text));
    }
    bool is_typical_join = edit.kind == EDIT_REMOVE_DELIMITER && candidate.is_typical &&
                           !preserves_cell_text(search, edit);
    candidate.cost = row.cost;
    candidate.min_cost =
        fmin(candidate.min_cost,
             row.cost - ((is_valid && has_number) || is_typical_join ? ADDITIONAL_MARGIN : 0));
    candidate.cells_hash = row.cells_hash;
    add_candidate(search, candidate);
}

/* Evaluates `edit` in the cell at `search->cell_start`, reading the line up to `window_end`. */
static void evaluate_edit(struct edit_search *search, struct line_edit edit, size_t window_end)
{
    const struct edit_request *request = search->request;
    size_t start = search->cell_start;
    window_end = window_end < request->line.len ? window_end : request->line.len;
    search->edited_text.len = 0;
    line_edit_apply(&search->edited_text, str_slice(request->line, start, window_end),
                    (struct line_edit){edit.kind, edit.offset - start, edit.end - start},
                    request->dialect);
    struct str text = buf_get_str(&search->edited_text);
    bool is_removal = edit.kind == EDIT_REMOVE_DELIMITER || edit.kind == EDIT_REMOVE_QUOTE;
    size_t edit_end = edit.offset - start + !is_removal;
    struct str raw_cells[2];
    size_t count = 0;
    size_t end = 0;
    do {
        size_t cell_start = count ? end + 1 : 0;
        if (count == COUNT_OF(raw_cells) || !find_cell_end(request, text, cell_start, &end))
            return;
        raw_cells[count++] = str_slice(text, cell_start, end);
    } while (end < edit_end);
    struct partial_row row;
    if ((end < text.len || window_end == request->line.len) &&
        combine_unedited_cells(search, window_end - (text.len - end), count, &row))
        score_edit(search, edit, row, raw_cells, count);
}

/* Evaluates the edits that join the cell that ends at `cell_end` with the next cell. */
static void evaluate_joins(struct edit_search *search, size_t cell_end)
{
    const struct edit_request *request = search->request;
    size_t next_end = find_suffix(search, cell_end)->first_cell_end;
    evaluate_edit(search, (struct line_edit){.kind = EDIT_REMOVE_DELIMITER, .offset = cell_end},
                  next_end + 1);
    struct str both_cells = str_slice(request->line, search->cell_start, next_end);
    if (!has_byte(both_cells, quoting_get_quote(request->dialect.quoting)))
        evaluate_edit(search, (struct line_edit){EDIT_QUOTE_CELL, search->cell_start, next_end},
                      next_end + 1);
}

/* Adds one candidate that represents all splits of the long cell that ends at `cell_end`, with the
 * cost of the unsplit text as `min_cost`. */
static void add_long_cell_split_candidate(struct edit_search *search, size_t cell_end)
{
    const struct edit_request *request = search->request;
    struct partial_row row;
    if (!combine_unedited_cells(search, cell_end, 2, &row))
        return;
    struct str text = unquote_cell(request, str_slice(request->line, search->cell_start, cell_end));
    size_t position = search->prefix.cell_count;
    add_candidate(
        search,
        (struct edit_candidate){
            .cost = INFINITY,
            .min_cost = row.cost +
                        fmin(repair_column_get_cost(request->model, &request->columns[position],
                                                    text, INFINITY),
                             repair_column_get_cost(request->model, &request->columns[position + 1],
                                                    text, INFINITY))});
}

/* Adds a candidate for the case that the whole cell that ends at `cell_end` was inserted, which no
 * single edit repairs. */
static void add_inserted_cell_candidate(struct edit_search *search, size_t cell_end)
{
    size_t length = cell_end - search->cell_start;
    struct partial_row row;
    if (length && combine_unedited_cells(search, cell_end, 0, &row))
        add_candidate(search,
                      (struct edit_candidate){.cost = INFINITY,
                                              .min_cost = row.cost + INSERTED_CELL_COST +
                                                          INSERTED_BYTE_COST * (double)length});
}

/* Evaluates the edits at the offsets from `search->cell_start` to `last_offset`. */
static void evaluate_cell_edits(struct edit_search *search, size_t last_offset)
{
    struct str line = search->request->line;
    char delimiter = search->request->dialect.delimiter;
    char quote = quoting_get_quote(search->request->dialect.quoting);
    for (size_t offset = search->cell_start;
         offset <= last_offset && offset - search->cell_start <= CELL_MODEL_BYTES_MAX; offset++) {
        char next = offset < line.len ? line.ptr[offset] : delimiter;
        size_t window_end = offset + 2 * (size_t)CELL_MODEL_BYTES_MAX;
        if ((next & 0xC0) != 0x80)
            evaluate_edit(search,
                          (struct line_edit){.kind = EDIT_INSERT_DELIMITER, .offset = offset},
                          window_end);
        if (offset == search->cell_start || next == delimiter || next == quote)
            evaluate_edit(search, (struct line_edit){.kind = EDIT_INSERT_QUOTE, .offset = offset},
                          window_end);
        if (next == quote)
            evaluate_edit(search, (struct line_edit){.kind = EDIT_REMOVE_QUOTE, .offset = offset},
                          window_end);
    }
}

static void evaluate_all_edits(struct edit_search *search)
{
    const struct edit_request *request = search->request;
    struct str line = request->line;
    while (search->prefix.cell_count < request->dialect.width) {
        size_t end;
        bool is_well_formed = find_cell_end(request, line, search->cell_start, &end);
        evaluate_cell_edits(search, is_well_formed ? end : line.len);
        if (!is_well_formed)
            return;
        if (end - search->cell_start > CELL_MODEL_BYTES_MAX)
            add_long_cell_split_candidate(search, end);
        add_inserted_cell_candidate(search, end);
        if (end == line.len)
            return;
        if (find_suffix(search, end)->is_valid)
            evaluate_joins(search, end);
        add_cell(request, &search->prefix, search->prefix.cell_count,
                 unquote_cell(request, str_slice(line, search->cell_start, end)), INFINITY);
        search->cell_start = end + 1;
    }
    add_inserted_cell_candidate(search, line.len);
}

static int compare_candidates(const void *left, const void *right)
{
    const struct edit_candidate *a = left;
    const struct edit_candidate *b = right;
    if (a->cost != b->cost)
        return a->cost < b->cost ? -1 : 1;
    if (a->edit.offset != b->edit.offset)
        return a->edit.offset < b->edit.offset ? -1 : 1;
    return (int)a->edit.kind - (int)b->edit.kind;
}

void edit_search_find_candidates(const struct edit_request *request,
                                 edit_candidate_list *candidates)
{
    struct edit_search search = {
        .request = request, .best_cost = INFINITY, .candidates = candidates};
    candidates->count = 0;
    compute_suffixes(&search);
    evaluate_all_edits(&search);
    if (candidates->count)
        qsort(candidates->items, candidates->count, sizeof *candidates->items, compare_candidates);
    struct dict hashes = {};
    size_t count = 0;
    LIST_EACH(candidate, *candidates)
        if (candidate->min_cost <= search.best_cost + AMBIGUITY_MARGIN &&
            dict_add_key(&hashes, STR_BYTES(candidate->cells_hash)) == count)
            candidates->items[count++] = *candidate;
    candidates->count = count;
    dict_free(&hashes);
    free(search.suffixes.items);
    buf_free(&search.edited_text);
    buf_free(&search.scratch);
}
