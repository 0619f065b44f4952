#include "pass/checks/file_check_block.h"

#include <stdlib.h>

#include "pass/checks/label_words.h"

void file_check_block_reset(struct file_check_block *block_results, const struct plan *plan,
                            uint32_t file)
{
    arena_reset(&block_results->arena);
    block_results->file = file;
    block_results->footers.count = block_results->tail_rows = 0;
    block_results->tail =
        arena_calloc(&block_results->arena, plan->number_fields.count, sizeof *block_results->tail);
    block_results->conventions = arena_calloc(&block_results->arena, plan->schema.field_count,
                                              sizeof *block_results->conventions);
    block_results->other_header = (struct row_location){};
    block_results->table_starts.count = 0;
    block_results->last_clean_line = block_results->labelled_line = 0;
    block_results->labelled_numbers =
        arena_calloc(&block_results->arena, plan->number_fields.count, sizeof(struct raw_number));
    block_results->has_clean_row = false;
}

void file_check_block_free(struct file_check_block *block_results)
{
    free(block_results->footers.items);
    free(block_results->table_starts.items);
    other_table_finder_free(&block_results->table_finder);
    arena_free(&block_results->arena);
}

static void record_footer(struct file_check_block *block_results, struct cleaner *cleaner,
                          enum footer_kind kind)
{
    size_t count = cleaner->plan->number_fields.count;
    struct raw_number *stated = arena_calloc(&block_results->arena, count, sizeof *stated);
    struct footer_record *footer = LIST_ADD(block_results->footers);
    *footer =
        (struct footer_record){.kind = kind,
                               .location = cleaner->row.location,
                               .above = block_results->tail,
                               .stated = kind == FOOTER_BREAK ? stated
                                                              : memcpy(stated, cleaner->raw_numbers,
                                                                       count * sizeof *stated),
                               .rows_above = block_results->tail_rows};
    footer->has_row_count =
        kind == FOOTER_STATED &&
        classifier_parse_row_count(
            classifier_trim_cell(&cleaner->classifier,
                                 cleaner->record.cells[cleaner->classification.label]),
            &footer->stated_rows);
    block_results->tail = arena_calloc(&block_results->arena, count, sizeof *block_results->tail);
    block_results->tail_rows = 0;
}

void example_value_set_first(struct example_value *example, struct arena *arena,
                             struct row_location location, struct str text)
{
    if (!example->location.line)
        *example = (struct example_value){location, arena_copy_str(arena, text)};
}

/* Stores values of `cleaner->row` as examples in `block_results->conventions`. Cells that a
 * reviewer fixed or dropped are excluded from convention detection. */
static void record_conventions(struct file_check_block *block_results,
                               const struct cleaner *cleaner)
{
    const struct plan *plan = cleaner->plan;
    for (size_t i = 0; i < plan->convention_fields.count; i++) {
        size_t field = plan->convention_fields.items[i];
        const struct value *value = &cleaner->values[field];
        struct convention_examples *convention = &block_results->conventions[field];
        if (!(value->flags & (VALUE_DISAMBIGUATED | VALUE_CONTRADICTS_FORMAT)) ||
            cleaner->dropped_by || (cleaner->adjusted && cleaner->fixed[field]))
            continue;
        example_value_set_first(value->flags & VALUE_DISAMBIGUATED ? &convention->disambiguated
                                                                   : &convention->contradicting,
                                &block_results->arena, cleaner->row.location, value->trimmed);
    }
}

/* Returns true if a total row may have a value other than its label in `column`. */
static bool is_allowed_in_total_row(const struct column_rule *column)
{
    return type_is_number(column->spec.type) || column->spec.gives_factor;
}

/* Returns true if the clean `cleaner->row` has only numbers and at most one `*label`. */
static bool is_possible_total_row(const struct cleaner *cleaner, struct str *label)
{
    const struct plan *plan = cleaner->plan;
    size_t other_field_count = plan->schema.field_count - plan->number_fields.count;
    if (!other_field_count || !plan->number_fields.count ||
        (other_field_count > 2 && !(cleaner->value_flags & VALUE_EMPTY)))
        return false;
    for (size_t i = 0; i < plan->schema.field_count; i++) {
        if (!cleaner->values[i].trimmed.len ||
            is_allowed_in_total_row(plan->schema.fields[i].column))
            continue;
        if (label->len)
            return false;
        *label = cleaner->values[i].trimmed;
    }
    return true;
}

static bool has_numbers(const struct cleaner *cleaner)
{
    for (size_t i = 0; i < cleaner->plan->number_fields.count; i++)
        if (cleaner->raw_numbers[i].present)
            return true;
    return false;
}

static void record_possible_total_row(struct file_check_block *block_results,
                                      struct cleaner *cleaner, struct str label)
{
    if (!label.len || classifier_has_total_keyword(label)) {
        record_footer(block_results, cleaner, label.len ? FOOTER_WITH_KEYWORD : FOOTER_UNLABELLED);
        return;
    }
    /* If no other cell is empty, a label with a digit is more probably an id. */
    for (size_t i = 0; !(cleaner->value_flags & VALUE_EMPTY) && i < label.len; i++)
        if (ascii_is_digit(label.ptr[i]))
            return;
    block_results->labelled_line = cleaner->row.location.line;
    memcpy(block_results->labelled_numbers, cleaner->raw_numbers,
           cleaner->plan->number_fields.count * sizeof *cleaner->raw_numbers);
}

/* Adds a table start to `block_results` if `cleaner->row` indicates one. */
static void record_table_start(struct file_check_block *block_results, struct cleaner *cleaner)
{
    struct other_table_finder *finder = &block_results->table_finder;
    struct table_start start = {cleaner->row.location.line,
                                .follows_clean_row = block_results->has_clean_row};
    if (cleaner->classification.reason != REASON_REPEATED_HEADER) {
        struct other_table table = other_table_find_start(finder, cleaner);
        if (!table.line)
            return;
        start.line = table.line;
        start.evidence = table.evidence;
        start.header = arena_copy_str(&block_results->arena, buf_get_str(&finder->header)).ptr;
    }
    *LIST_ADD(block_results->table_starts) = start;
    block_results->has_clean_row = false;
}

static bool is_text_field(const struct input_field *field)
{
    return field->column->spec.type == TYPE_TEXT || field->column->spec.type == TYPE_ID;
}

/* Returns true if the clean `cleaner->row` has values only in columns that accept any label, and
 * starts like a header. */
static bool is_possible_clean_header(const struct cleaner *cleaner)
{
    const struct row_schema *schema = &cleaner->plan->schema;
    for (size_t i = 0; i < schema->field_count; i++)
        if (!is_text_field(&schema->fields[i]) && cleaner->values[i].trimmed.len)
            return false;
    return label_starts_with_column_word(cell_get_text(cleaner->record.cells[0]));
}

static void add_data_row(struct file_check_block *block_results, const struct cleaner *cleaner)
{
    const struct row *row = &cleaner->row;
    block_results->tail_rows++;
    for (size_t i = 0; i < cleaner->plan->number_fields.count; i++) {
        const struct raw_number *raw_number = &cleaner->raw_numbers[i];
        if (!row->has_values || raw_number->unreadable)
            block_results->tail[i].unreadable = true;
        else if (raw_number->present)
            block_results->tail[i].sum =
                decimal_add(block_results->tail[i].sum, raw_number->number);
    }
    if (row->has_values)
        record_conventions(block_results, cleaner);
}

void file_check_block_add_row(struct file_check_block *block_results, struct cleaner *cleaner)
{
    const struct row *row = &cleaner->row;
    struct str label = {};
    bool is_sparse = row->fate == FATE_CLEAN && !cleaner->decisions.count &&
                     is_possible_total_row(cleaner, &label);
    if (cleaner->classification.reason == REASON_FOOTER)
        record_footer(block_results, cleaner, FOOTER_STATED);
    else if (is_sparse)
        record_possible_total_row(block_results, cleaner, label);
    if (!block_results->other_header.line && cleaner->classification.other_header)
        block_results->other_header = row->location;
    /* A data row with a number is neither a header nor a title. */
    if (!(row->has_values && has_numbers(cleaner)) &&
        (row->problem_count || is_sparse || (row->has_values && is_possible_clean_header(cleaner))))
        record_table_start(block_results, cleaner);
    if (row->fate == FATE_CLEAN && row->is_data)
        block_results->last_clean_line = row->location.line;
    block_results->has_clean_row |= row->fate == FATE_CLEAN;
    if (row->is_data)
        add_data_row(block_results, cleaner);
    if (row->problem_count && cleaner->classification.reason != REASON_FOOTER &&
        other_table_is_break(cleaner))
        record_footer(block_results, cleaner, FOOTER_BREAK);
}

static void exclude_total_rows(struct fast_path *fast_path)
{
    const struct plan *plan = fast_path->plan;
    uint64_t rows_with_one_value = 0;
    uint64_t rows_with_two_values = 0;
    if (!plan->number_fields.count || plan->number_fields.count == plan->schema.field_count)
        return;
    for (size_t i = 0; i < plan->schema.field_count; i++) {
        if (is_allowed_in_total_row(plan->schema.fields[i].column))
            continue;
        rows_with_two_values |= rows_with_one_value & ~fast_path->fields[i].empty_rows;
        rows_with_one_value |= ~fast_path->fields[i].empty_rows;
    }
    fast_path->rows &= rows_with_two_values;
}

/* The counterpart of is_possible_clean_header for a batch. */
static void exclude_header_rows(struct fast_path *fast_path)
{
    const struct row_schema *schema = &fast_path->plan->schema;
    uint64_t text_rows = fast_path->rows;
    for (size_t i = 0; text_rows && i < schema->field_count; i++)
        if (!is_text_field(&schema->fields[i]))
            text_rows &= fast_path->fields[i].empty_rows;
    struct record_batch_column first_column = record_batch_get_column(&fast_path->batch, 0);
    BITS_EACH(row, text_rows)
        if (label_starts_with_column_word(cell_get_text(record_batch_get_cell(first_column, row))))
            fast_path->rows &= ~bitset_make_single_bit(row);
}

/* Removes from `fast_path->rows` the first row in which `field` has `flag`, unless `example` is
 * already set. */
static void exclude_example_row(struct fast_path *fast_path, size_t field, unsigned flag,
                                const struct example_value *example)
{
    uint64_t rows = value_batch_select_rows(&fast_path->fields[field],
                                            example->location.line ? 0 : fast_path->rows, flag);
    fast_path->rows &= ~(rows & -rows);
}

void file_check_block_exclude_rows(const struct file_check_block *block_results,
                                   struct fast_path *fast_path)
{
    LIST_EACH(field, fast_path->plan->convention_fields) {
        const struct convention_examples *examples = &block_results->conventions[*field];
        exclude_example_row(fast_path, *field, VALUE_DISAMBIGUATED, &examples->disambiguated);
        exclude_example_row(fast_path, *field, VALUE_CONTRADICTS_FORMAT, &examples->contradicting);
    }
    exclude_total_rows(fast_path);
    exclude_header_rows(fast_path);
}

void file_check_block_add_batch(struct file_check_block *block_results,
                                const struct fast_path *fast_path, uint64_t rows)
{
    block_results->has_clean_row = true;
    block_results->last_clean_line = fast_path->batch.start.line + (uint32_t)bitset_find_last(rows);
    block_results->tail_rows += bitset_popcount(rows);
    for (size_t i = 0; i < fast_path->plan->number_fields.count; i++) {
        const struct value_batch *amounts =
            &fast_path->fields[fast_path->plan->number_fields.items[i]];
        uint64_t filled_rows = rows & ~amounts->empty_rows;
        struct decimal *sum = &block_results->tail[i].sum;
        *sum = decimal_add(
            *sum, fast_path_sum_rows(amounts->numbers, filled_rows & ~amounts->changed_rows));
        if (filled_rows & amounts->changed_rows)
            *sum = decimal_add(
                *sum, fast_path_sum_rows(amounts->written, filled_rows & amounts->changed_rows));
    }
}

static uint64_t hash_number(uint64_t hash, bool is_unreadable, struct decimal number)
{
    hash = str_hash_with_seed(hash + is_unreadable, STR_BYTES(number.units));
    return str_hash_with_seed(hash, STR_BYTES(number.scale));
}

static uint64_t hash_example(uint64_t hash, struct example_value example)
{
    return str_hash_with_seed(hash + example.location.line,
                              example.location.line ? example.text : STR(""));
}

uint64_t file_check_block_hash(const struct file_check_block *block_results,
                               const struct plan *plan, bool includes_sums, uint64_t seed)
{
    const uint64_t counts[] = {block_results->footers.count, block_results->tail_rows,
                               block_results->other_header.line, block_results->table_starts.count};
    uint64_t hash = str_hash_with_seed(seed, STR_BYTES(counts));
    for (size_t i = 0; i < plan->number_fields.count; i++) {
        LIST_EACH(footer, block_results->footers)
            hash = hash_number(hash + footer->kind, !footer->stated[i].present,
                               footer->stated[i].present ? footer->stated[i].number
                                                         : (struct decimal){});
        if (includes_sums)
            hash = hash_number(hash, block_results->tail[i].unreadable, block_results->tail[i].sum);
    }
    LIST_EACH(field, plan->convention_fields) {
        hash = hash_example(hash, block_results->conventions[*field].disambiguated);
        hash = hash_example(hash, block_results->conventions[*field].contradicting);
    }
    return hash;
}
