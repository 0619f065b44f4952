#include "pass/checks/file_checks.h"

#include <stdlib.h>

#include "pass/checks/table_tracker.h"

enum {
    FOOTER_HOLDS_MAX = 20, /* maximum number of footer holds; further mismatches are only counted */
    KEYWORD_TOTAL_MIN_ROWS = 2,
    UNLABELLED_TOTAL_MIN_ROWS = 3
};

/* The accumulated state for the current file. */
struct file_check_state {
    struct partial_sum *since_top; /* indexed by number field */
    struct partial_sum *since_footer;
    uint64_t rows_since_top;
    uint64_t rows_since_footer;
    struct convention_examples *conventions;
    struct row_location other_header; /* line 0 if there is none */
    uint32_t labelled_line;           /* see struct file_check_block */
    struct raw_number *labelled_numbers;
};

struct file_checker {
    const struct plan *plan;
    struct pass_stats *stats;
    uint32_t file;
    struct file_check_state state;
    uint64_t mismatch_count;
    uint64_t suspected_total_count;
    struct table_tracker tables;
    struct arena arena;
};

static void begin_file(struct file_checker *checker, uint32_t file)
{
    const struct plan *plan = checker->plan;
    size_t numbers = plan->number_fields.count;
    arena_reset(&checker->arena);
    checker->file = file;
    table_tracker_begin_file(&checker->tables, file);
    checker->state = (struct file_check_state){
        .since_top = arena_calloc(&checker->arena, numbers, sizeof(struct partial_sum)),
        .since_footer = arena_calloc(&checker->arena, numbers, sizeof(struct partial_sum)),
        .labelled_numbers = arena_calloc(&checker->arena, numbers, sizeof(struct raw_number)),
        .conventions = arena_calloc(&checker->arena, plan->schema.field_count,
                                    sizeof(struct convention_examples)),
    };
}

static void add_preamble_table_hold(struct file_checker *checker)
{
    const struct plan_file *file = &checker->plan->files[checker->file];
    struct preamble_table table = file->preamble_table;
    if (!table.row_count || !checker->plan->rules->input.check_preamble)
        return;
    struct buf message = {};
    buf_printf(&message, "%s line %u: a table of ", file->source->name, table.first_line);
    buf_add_count_and_noun(&message, table.row_count, "row");
    buf_printf(&message, " is not read, because it is above the header on line %u.",
               file->source->header_line);
    holds_add(checker->stats,
              (struct hold){.kind = HOLD_UNREAD_TABLE,
                            .location = {checker->file, table.first_line},
                            .advice =
                                "To read it, save it as a file of its own and draft rules for "
                                "that. To leave it out, set input.check_preamble to false."},
              &message);
}

/* Adds a hold if the last clean row is a total with an unknown label: each of its numbers is half
 * of its column's sum. */
static void check_last_row(struct file_checker *checker)
{
    const struct plan *plan = checker->plan;
    const struct file_check_state *state = &checker->state;
    /* Empty cells in other columns are further evidence. */
    bool is_sparse = plan->schema.field_count > plan->number_fields.count + 1;
    uint64_t min_row_count = is_sparse ? KEYWORD_TOTAL_MIN_ROWS : UNLABELLED_TOTAL_MIN_ROWS;
    if (!state->labelled_line || state->labelled_line != checker->tables.file.last_clean_line ||
        state->rows_since_top <= min_row_count || !plan->rules->input.check_footer)
        return;
    bool has_money = false;
    for (size_t i = 0; i < plan->number_fields.count; i++) {
        struct decimal number = state->labelled_numbers[i].number;
        if (!state->labelled_numbers[i].present)
            continue;
        if (decimal_compare(decimal_add(number, number), state->since_top[i].sum) != 0)
            return;
        has_money |=
            number.units &&
            plan->schema.fields[plan->number_fields.items[i]].column->spec.type == TYPE_MONEY;
    }
    checker->stats->has_total_row |= has_money;
    if (has_money)
        holds_add_total_row(checker->stats, plan->job,
                            (struct row_location){checker->file, state->labelled_line});
}

static void end_file(struct file_checker *checker)
{
    const struct plan *plan = checker->plan;
    table_tracker_end_section(&checker->tables, 0, checker->state.since_top,
                              checker->state.rows_since_top);
    table_tracker_end_file(&checker->tables);
    if (checker->state.other_header.line)
        holds_add_second_header(checker->stats, plan->job, checker->state.other_header);
    check_last_row(checker);
    add_preamble_table_hold(checker);
    for (size_t i = 0; i < plan->schema.field_count; i++) {
        const struct convention_examples *examples = &checker->state.conventions[i];
        if (examples->disambiguated.location.line && examples->contradicting.location.line)
            holds_add_convention_change(checker->stats, plan->job, &plan->schema.fields[i],
                                        examples->disambiguated, examples->contradicting);
    }
}

struct file_checker *file_checker_new(const struct plan *plan, struct pass_stats *stats)
{
    struct file_checker *checker = mem_calloc(1, sizeof *checker);
    checker->plan = plan;
    checker->stats = stats;
    checker->tables = (struct table_tracker){.plan = plan, .stats = stats};
    begin_file(checker, 0);
    return checker;
}

void file_checker_free(struct file_checker *checker)
{
    if (!checker)
        return;
    arena_free(&checker->arena);
    table_tracker_free(&checker->tables);
    free(checker);
}

static void add_partial_sums(struct file_checker *checker, const struct partial_sum *addend,
                             uint64_t rows)
{
    struct file_check_state *state = &checker->state;
    struct partial_sum *accumulators[] = {state->since_top, state->since_footer};
    for (size_t index = 0; index < COUNT_OF(accumulators); index++) {
        for (size_t i = 0; i < checker->plan->number_fields.count; i++) {
            accumulators[index][i].sum = decimal_add(accumulators[index][i].sum, addend[i].sum);
            accumulators[index][i].unreadable |= addend[i].unreadable;
        }
    }
    state->rows_since_top += rows;
    state->rows_since_footer += rows;
}

static bool matches_footer_sum(struct partial_sum partial_sum, struct decimal stated, bool round)
{
    struct decimal sum = round ? decimal_round(partial_sum.sum, stated.scale) : partial_sum.sum;
    return !partial_sum.unreadable && decimal_compare(sum, stated) == 0;
}

/* Compares `stated` with `sums[0]` (the sum since the start of the file) and `sums[1]` (the sum
 * since the last footer). Sets the bit for the resulting footer_result in `*results`. If `field` is
 * null, `stated` is a row count. */
static void check_footer_value(struct file_checker *checker, struct row_location location,
                               const struct input_field *field, struct decimal stated,
                               const struct partial_sum sums[2], unsigned *results)
{
    bool round = field && field->column->spec.round;
    if (matches_footer_sum(sums[0], stated, round) || matches_footer_sum(sums[1], stated, round)) {
        *results |= 1U << FOOTER_MATCHED;
    } else if (sums[0].unreadable) {
        *results |= 1U << FOOTER_NOT_CHECKED;
    } else {
        struct decimal file_difference = decimal_abs(decimal_subtract(sums[0].sum, stated));
        struct decimal section_difference = decimal_abs(decimal_subtract(sums[1].sum, stated));
        *results |= 1U << FOOTER_DIFFERS;
        if (field && field->column->spec.type == TYPE_MONEY)
            stated = decimal_widen(stated, field->column->spec.scale);
        if (++checker->mismatch_count <= FOOTER_HOLDS_MAX)
            holds_add_footer_mismatch(
                checker->stats, checker->plan->job, location, field ? field->name : "", stated,
                sums[decimal_compare(section_difference, file_difference) < 0].sum);
    }
}

static enum footer_result check_footer(struct file_checker *checker,
                                       const struct footer_record *footer)
{
    const struct plan *plan = checker->plan;
    const struct file_check_state *state = &checker->state;
    unsigned results = 0;
    for (size_t i = 0; i < plan->number_fields.count; i++)
        if (footer->stated[i].present)
            check_footer_value(
                checker, footer->location, &plan->schema.fields[plan->number_fields.items[i]],
                footer->stated[i].number,
                (struct partial_sum[]){state->since_top[i], state->since_footer[i]}, &results);
    if (footer->has_row_count)
        check_footer_value(checker, footer->location, nullptr,
                           (struct decimal){footer->stated_rows, 0},
                           (struct partial_sum[]){{.sum = {state->rows_since_top, 0}},
                                                  {.sum = {state->rows_since_footer, 0}}},
                           &results);
    if (results & 1U << FOOTER_DIFFERS)
        return FOOTER_DIFFERS;
    return results == 1U << FOOTER_MATCHED ? FOOTER_MATCHED : FOOTER_NOT_CHECKED;
}

/* Returns true if each number of `footer` equals the sum in `above`, at least one is nonzero, and
 * `rows` reaches the minimum row count for `footer->kind`. */
static bool equals_preceding_sums(const struct file_checker *checker,
                                  const struct footer_record *footer,
                                  const struct partial_sum *above, uint64_t rows)
{
    bool has_nonzero = false;
    for (size_t i = 0; i < checker->plan->number_fields.count; i++) {
        if (!footer->stated[i].present)
            continue;
        if (!matches_footer_sum(above[i], footer->stated[i].number, false))
            return false;
        has_nonzero |= footer->stated[i].number.units != 0;
    }
    return has_nonzero && rows >= (footer->kind != FOOTER_UNLABELLED ? KEYWORD_TOTAL_MIN_ROWS
                                                                     : UNLABELLED_TOTAL_MIN_ROWS);
}

static void check_possible_total_row(struct file_checker *checker,
                                     const struct footer_record *footer)
{
    const struct file_check_state *state = &checker->state;
    if (checker->plan->rules->input.check_footer &&
        (equals_preceding_sums(checker, footer, state->since_top, state->rows_since_top) ||
         equals_preceding_sums(checker, footer, state->since_footer, state->rows_since_footer)) &&
        ++checker->suspected_total_count <= FOOTER_HOLDS_MAX)
        holds_add_total_row(checker->stats, checker->plan->job, footer->location);
}

static void process_footer(struct file_checker *checker, const struct footer_record *footer)
{
    const struct plan *plan = checker->plan;
    const struct file_check_state *state = &checker->state;
    checker->tables.file.total_line =
        equals_preceding_sums(checker, footer, state->since_top, state->rows_since_top)
            ? footer->location.line
            : 0;
    enum footer_result result =
        plan->rules->input.check_footer ? check_footer(checker, footer) : FOOTER_NOT_CHECKED;
    *LIST_ADD(checker->stats->footers) = (struct footer_stats){footer->location, result};
    memset(checker->state.since_footer, 0, plan->number_fields.count * sizeof(struct partial_sum));
    checker->state.rows_since_footer = 0;
}

static void merge_example(struct file_checker *checker, struct example_value *into,
                          struct example_value from)
{
    if (from.location.line)
        example_value_set_first(into, &checker->arena, from.location, from.text);
}

void file_checker_process_block(struct file_checker *checker,
                                const struct file_check_block *block_results)
{
    const struct plan *plan = checker->plan;
    struct file_check_state *state = &checker->state;
    if (block_results->file != checker->file) {
        end_file(checker);
        begin_file(checker, block_results->file);
    }
    LIST_EACH(footer, block_results->footers) {
        add_partial_sums(checker, footer->above, footer->rows_above);
        checker->stats->has_total_row |= footer->kind != FOOTER_BREAK;
        if (footer->kind == FOOTER_STATED)
            process_footer(checker, footer);
        if (footer->kind == FOOTER_STATED || footer->kind == FOOTER_BREAK)
            table_tracker_end_section(&checker->tables, footer->location.line, state->since_top,
                                      state->rows_since_top);
        else
            check_possible_total_row(checker, footer);
    }
    add_partial_sums(checker, block_results->tail, block_results->tail_rows);
    for (size_t i = 0; i < plan->schema.field_count; i++) {
        merge_example(checker, &state->conventions[i].disambiguated,
                      block_results->conventions[i].disambiguated);
        merge_example(checker, &state->conventions[i].contradicting,
                      block_results->conventions[i].contradicting);
    }
    if (block_results->labelled_line) {
        state->labelled_line = block_results->labelled_line;
        memcpy(state->labelled_numbers, block_results->labelled_numbers,
               plan->number_fields.count * sizeof *state->labelled_numbers);
    }
    table_tracker_process_block(&checker->tables, block_results);
    if (!state->other_header.line)
        state->other_header = block_results->other_header;
}

void file_checker_finish(struct file_checker *checker)
{
    end_file(checker);
    if (checker->mismatch_count > FOOTER_HOLDS_MAX)
        holds_add_omitted_footer_count(checker->stats, checker->mismatch_count - FOOTER_HOLDS_MAX);
}
