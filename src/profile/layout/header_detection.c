#include "profile/layout/header_detection.h"

#include "input/limits.h"
#include "profile/column_profile.h"
#include "profile/layout/two_row_header.h"
#include "profile/vocabulary/vocabulary.h"

enum {
    CANDIDATES_MAX = 40,
    MAX_KEYWORD_LOOKUPS = 8,
    COLUMN_NAME_BYTES = 32, /* a longer cell is more probably free text */
    TEXT_TABLE_ROWS = 3,
    /* Score per cell. Dates and amounts score highest, because such cells rarely parse with a wrong
     * delimiter. */
    SCORE_TEXT = 1,
    SCORE_DIGITS = 4,
    SCORE_NUMBER = 7,
    SCORE_DATE = 13,
    KEYWORD_SCORE_FACTOR = 2,
    SUMMARY_DIVISOR = 4
};

/* A row that may be the header. */
struct table_header_candidate {
    size_t row;
    size_t first_data_row; /* index of the first typed row that matches the candidate's columns */
    size_t keyword_count;  /* cells with a known header keyword */
};

/* Returns true if `row` has no number or date cells other than two or more ascending years. */
static bool is_possible_header(const struct sample_row *row)
{
    uint64_t previous_year = HEADER_YEAR_MIN;
    for (size_t i = 0; i < row->count; i++) {
        uint64_t year;
        if (!cell_class_is_typed(row->cell_classes[i]))
            continue;
        if (!str_to_uint(cell_get_text(row->cells[i]), &year) || year <= previous_year ||
            year > HEADER_YEAR_MAX)
            return false;
        previous_year = year;
    }
    return row->typed_count != 1;
}

static bool has_names_for_most_cells(const struct sample_row *header, const struct sample_row *row)
{
    size_t named = 0;
    size_t typed_count = 0;
    for (size_t i = 0; i < row->count; i++) {
        named += row->cell_classes[i] != CELL_CLASS_EMPTY && sample_row_has_value(header, i);
        typed_count += cell_class_is_typed(row->cell_classes[i]) && sample_row_has_value(header, i);
    }
    return typed_count &&
           named * 2 > row->nonempty_count - (header->nonempty_count > 2 && named > 1);
}

static size_t count_header_keywords(const struct sample_row *row)
{
    size_t keyword_count = 0;
    for (size_t i = 0, lookup_count = 0; i < row->count && lookup_count < MAX_KEYWORD_LOOKUPS;
         i++) {
        if (row->cell_classes[i] != CELL_CLASS_TEXT)
            continue;
        lookup_count++;
        keyword_count += row->cells[i].len <= PROFILE_EXAMPLE_MAX &&
                         vocabulary_get_roles(cell_get_text(row->cells[i])) &
                             ~(unsigned)(ROLE_FEE_QUALIFIER | ROLE_EAST_ASIAN);
    }
    return keyword_count;
}

/* Returns true if `header` has no header keyword, and `row` has a number or date at an index
 * greater than `header->count`. */
static bool is_title_row(const struct sample_row *header, const struct sample_row *row)
{
    bool has_surplus_number = false;
    for (size_t i = header->count + 1; i < row->count; i++)
        has_surplus_number |= cell_class_is_typed(row->cell_classes[i]);
    return has_surplus_number && !count_header_keywords(header);
}

static bool follows_empty_line(const struct head_sample *head, size_t index)
{
    return index && head->rows.items[index].line > head->rows.items[index - 1].end_line;
}

/* Returns true if a nonempty cell of the row at `index` recurs in its column in at least two rows
 * that differ from that row. Such a cell is a value, not a column name. */
static bool has_repeated_cell(const struct head_sample *head, size_t index)
{
    const struct sample_row *row = &head->rows.items[index];
    for (size_t i = 0; i < row->count; i++) {
        size_t equal_count = 0;
        LIST_EACH(other, head->rows)
            equal_count +=
                sample_row_has_value(other, i) &&
                str_equal(cell_get_text(row->cells[i]), cell_get_text(other->cells[i])) &&
                !sample_row_equal(row, other);
        if (equal_count > 1)
            return true;
    }
    return false;
}

/* Returns true if the row at `index` is among similar text-only rows, and is therefore data. */
static bool is_inside_text_table(const struct head_sample *head, size_t index)
{
    const struct sample_row *row = &head->rows.items[index];
    return index && index + 1 < head->rows.count && !row[-1].typed_count && !row[1].typed_count &&
           row[-1].nonempty_count >= row->nonempty_count &&
           ((!follows_empty_line(head, index) && count_header_keywords(row) < 2) ||
            has_repeated_cell(head, index));
}

/* Returns true if the row at `index` has a cell longer than COLUMN_NAME_BYTES, and directly follows
 * TEXT_TABLE_ROWS rows with at least as many nonempty cells that either have only text, or have the
 * same width and such a cell in the same column. Free text may contain header keywords. */
static bool is_free_text_row(const struct head_sample *head, size_t index)
{
    const struct sample_row *row = &head->rows.items[index];
    if (index < TEXT_TABLE_ROWS || follows_empty_line(head, index))
        return false;
    for (size_t i = 0; i < row->count; i++) {
        bool is_free_text = row->cells[i].len > COLUMN_NAME_BYTES;
        for (const struct sample_row *other = row - TEXT_TABLE_ROWS; other < row; other++)
            is_free_text &= other->nonempty_count >= row->nonempty_count &&
                            (!other->typed_count || (other->count == row->count &&
                                                     other->cells[i].len > COLUMN_NAME_BYTES));
        if (is_free_text)
            return true;
    }
    return false;
}

static size_t find_candidates(const struct head_sample *head,
                              struct table_header_candidate *candidates)
{
    const struct sample_row *rows = head->rows.items;
    size_t count = 0;
    for (size_t i = 0; i < head->rows.count && i < INPUT_HEADER_RECORDS && count < CANDIDATES_MAX;
         i++) {
        if (!is_possible_header(&rows[i]) || is_inside_text_table(head, i) ||
            is_free_text_row(head, i))
            continue;
        /* A partial row, such as an opening balance, may precede the first full row. */
        for (size_t data_row = i + 1, attempt_count = 0;
             data_row < head->rows.count && attempt_count < 3; data_row++) {
            if (!rows[data_row].typed_count)
                continue;
            attempt_count++;
            if (has_names_for_most_cells(&rows[i], &rows[data_row]) &&
                !is_title_row(&rows[i], &rows[data_row])) {
                candidates[count++] =
                    (struct table_header_candidate){i, data_row, count_header_keywords(&rows[i])};
                break;
            }
        }
    }
    return count;
}

static bool have_different_types(const struct sample_row *a, const struct sample_row *b)
{
    bool other = a->count != b->count;
    for (size_t i = 0; !other && i < a->count; i++)
        other = a->cell_classes[i] != CELL_CLASS_EMPTY && b->cell_classes[i] != CELL_CLASS_EMPTY &&
                cell_class_is_typed(a->cell_classes[i]) != cell_class_is_typed(b->cell_classes[i]);
    return other;
}

/* Returns true if `next` is the header of another table, and false if `next` is a text row in the
 * table of `first`. */
static bool starts_new_table(const struct head_sample *head, struct table_header_candidate first,
                             struct table_header_candidate next)
{
    const struct sample_row *rows = head->rows.items;
    if (sample_row_equal(&rows[first.row], &rows[next.row]))
        return false;
    if (next.keyword_count > first.keyword_count)
        return true;
    if (first.first_data_row >= next.row)
        return rows[next.row].nonempty_count > rows[first.row].nonempty_count ||
               (next.row > first.row + 2 && next.first_data_row == next.row + 1 &&
                rows[next.row].nonempty_count == rows[next.first_data_row].nonempty_count &&
                (follows_empty_line(head, next.row) || rows[next.row - 1].nonempty_count == 1));
    return next.keyword_count * 2 > MAX_KEYWORD_LOOKUPS ||
           next.keyword_count * 2 > rows[next.row].nonempty_count ||
           have_different_types(&rows[first.first_data_row], &rows[next.first_data_row]);
}

/* Returns the score of the rows of `head` in [`from`, `to`). If `header` is not null, only columns
 * with a name in `header` are scored. */
static uint64_t score_rows(const struct head_sample *head, const struct sample_row *header,
                           size_t from, size_t to)
{
    uint64_t score = 0;
    for (const struct sample_row *row = head->rows.items + from; row < head->rows.items + to;
         row++) {
        for (size_t i = 0; i < row->count; i++) {
            char cell_class = row->cell_classes[i];
            if (cell_class != CELL_CLASS_EMPTY && (!header || sample_row_has_value(header, i)))
                score += cell_class == CELL_CLASS_DATE      ? SCORE_DATE
                         : cell_class == CELL_CLASS_NUMBER  ? SCORE_NUMBER
                         : cell_class_is_number(cell_class) ? SCORE_DIGITS
                                                            : SCORE_TEXT;
        }
    }
    return score;
}

static void select_header_if_better(struct head_sample *head, size_t row, uint64_t score)
{
    if (score <= head->score)
        return;
    head->score = score;
    head->has_header = true;
    head->first_row = row + 1;
    head->width = head->rows.items[row].count;
}

static size_t get_most_frequent_width(const struct head_sample *head)
{
    size_t best = 0;
    size_t best_count = 0;
    for (size_t i = 0; i < head->rows.count; i++) {
        size_t width = head->rows.items[i].count;
        size_t count = 0;
        for (size_t j = i; j < head->rows.count; j++)
            count += head->rows.items[j].count == width;
        if (count > best_count || (count == best_count && width > best)) {
            best = width;
            best_count = count;
        }
    }
    return best;
}

/* Fallback for a `head` without header candidates. Evaluates the first row whose nonempty cell
 * count exceeds half of the maximum. */
static void try_first_full_row_as_header(struct head_sample *head)
{
    size_t max_count = 0;
    for (size_t i = 0; i < head->rows.count; i++)
        if (head->rows.items[i].count == head->width &&
            head->rows.items[i].nonempty_count > max_count)
            max_count = head->rows.items[i].nonempty_count;
    size_t row = 0;
    while (head->rows.items[row].nonempty_count * 2 <= max_count)
        row++;
    const struct sample_row *header = &head->rows.items[row];
    if (is_possible_header(header))
        select_header_if_better(
            head, row, head->score + 1 + score_rows(head, header, row, head->rows.count) / 2);
}

static void select_table_header(struct head_sample *head)
{
    struct table_header_candidate candidates[CANDIDATES_MAX];
    size_t count = find_candidates(head, candidates);
    head->width = get_most_frequent_width(head);
    head->score =
        1 + score_rows(head, nullptr, 0, count ? candidates[0].row : head->rows.count) / 2;
    if (!count)
        try_first_full_row_as_header(head);
    uint64_t skipped_score = 0; /* score of skipped tables, added to the next candidate */
    for (size_t i = 0; i < count; i++) {
        size_t next = i + 1;
        while (next < count && !starts_new_table(head, candidates[i], candidates[next]))
            next++;
        size_t row = candidates[i].row;
        size_t end = next < count ? candidates[next].row : head->rows.count;
        /* Skip a text-only table: selecting its header would publish the next table's rows as
         * clean, whereas selecting the next header results in a held run. */
        uint64_t score = score_rows(head, &head->rows.items[row], row + 1, end);
        if (candidates[i].first_data_row > end && end + 2 < head->rows.count && end > row + 2) {
            skipped_score += score;
            continue;
        }
        score += skipped_score;
        skipped_score = 0;
        /* A table of one row above another table is a summary. */
        if (next < count && head_sample_count_bookings(head, row + 1, end) <= 1)
            score /= SUMMARY_DIVISOR;
        select_header_if_better(
            head, row, candidates[i].keyword_count > 1 ? score * KEYWORD_SCORE_FACTOR : score);
    }
}

/* Inserts the column names of the JSON file `source` as the header row of `head`. */
static void select_json_keys_as_header(struct head_sample *head, const struct source *source)
{
    struct cell *cells = arena_calloc(&head->arena, source->width, sizeof *cells);
    char *cell_classes =
        memset(arena_alloc_bytes(&head->arena, source->width), CELL_CLASS_TEXT, source->width);
    for (size_t i = 0; i < source->width; i++)
        cells[i] = cell_wrap_str(arena_copy_str(&head->arena, str_from_cstr(source->names[i])));
    *LIST_ADD(head->rows) = (struct sample_row){};
    memmove(head->rows.items + 1, head->rows.items,
            (head->rows.count - 1) * sizeof *head->rows.items);
    head->rows.items[0] = (struct sample_row){.cells = cells,
                                              .cell_classes = cell_classes,
                                              .count = source->width,
                                              .nonempty_count = source->width};
    head->has_header = true;
    head->first_row = 1;
    head->width = source->width;
    head->score = 1;
}

bool head_sample_try_source(struct head_sample *best, const struct source *source, bool *improved,
                            struct error *error)
{
    struct str delimiters =
        source->transcoded ? (struct str){&source->delimiter, 1} : STR(SOURCE_DELIMITERS);
    bool any_readable = false;
    bool any_refused = false;
    *improved = false;
    for (size_t i = 0; i < delimiters.len; i++) {
        struct head_sample head = {.delimiter = delimiters.ptr[i],
                                   .quoting = source->quoting,
                                   .is_bank_format = source->is_statement,
                                   .is_json = source->json_keys};
        bool read = head_sample_read_rows(&head, source, error);
        any_readable |= read;
        any_refused |= !read;
        if (read && head.is_json) {
            select_json_keys_as_header(&head, source);
        } else if (read && head.rows.count) {
            select_table_header(&head);
            two_row_header_detect(&head);
        }
        /* A wrong delimiter splits a multiline cell into many records, so its sample has more rows
         * in the same number of bytes. */
        if (delimiters.len > 1)
            head_sample_extrapolate_score(&head);
        if (head.score > best->score) {
            head_sample_free(best);
            *best = head;
            *improved = true;
        } else {
            head_sample_free(&head);
        }
        if (!read && error->status != STATUS_REFUSED)
            return false;
    }
    /* A limit exceeded under one delimiter is ignored if another yields several columns. */
    return any_readable && (!any_refused || best->width > 1);
}
