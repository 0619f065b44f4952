/* arithmetic_checks.c - infers a check for a sum or a product that nearly all rows satisfy. */
#include <stdlib.h>

#include "base/bitset.h"
#include "infer/infer_context.h"

enum {
    NUMBER_COLUMNS_MAX = 12,
    SAMPLE_ROWS_MAX = 60,
    TERMS_MAX = 3,
    EVIDENCE_ROWS_MIN = 3,
    FAILED_PERCENT_MAX = 5,
    SINGLE_FAILURE_ROWS_MIN = 7, /* minimum row count to tolerate one failure */
    CHECKS_MAX = 4,
};

/* A possible check. Its columns are indexes of `check_search.columns`. */
struct equation {
    bool is_product;
    size_t terms[TERMS_MAX];
    size_t term_count;
    size_t result;

    uint64_t row_count;      /* rows to which the check applies */
    uint64_t evidence_count; /* satisfied rows without a zero term or a factor of 1 */
    uint64_t failed_count;
    bool needs_rounding;
    int scale; /* the maximum scale of a result */
    /* By column: the failed and the satisfied rows in which that column is nonzero. */
    uint64_t failed_nonzero_counts[NUMBER_COLUMNS_MAX];
    uint64_t satisfied_nonzero_counts[NUMBER_COLUMNS_MAX];
    bool is_excluded; /* some row differs for a cause other than a wrong cell */
};

struct check_search {
    const struct inferred_column *columns[NUMBER_COLUMNS_MAX];
    size_t outputs[NUMBER_COLUMNS_MAX]; /* indexes of declared outputs */
    size_t column_count;
    LIST(struct equation) equations;
};

/* Stores the left side of `equation` for `amounts` in `*left`. Returns false if a term is
 * unreadable, a factor or every term is empty, or the product is out of range. Sets `*is_trivial`
 * if a term is 0 or a factor is 1. */
static bool compute_left_side(const struct equation *equation, const struct amount *amounts,
                              struct decimal *left, bool *is_trivial)
{
    bool is_present = false;
    *left = (struct decimal){equation->is_product, 0};
    for (size_t i = 0; i < equation->term_count; i++) {
        const struct amount *term = &amounts[equation->terms[i]];
        struct decimal number = term->present ? term->number : (struct decimal){};
        if (term->unreadable || (equation->is_product && !term->present))
            return false;
        is_present |= term->present;
        *is_trivial |= !number.units ||
                       (equation->is_product && !decimal_compare(number, (struct decimal){1, 0}));
        if (!equation->is_product)
            *left = decimal_add(*left, number);
        else if (!decimal_multiply(*left, number, left) || left->scale > DECIMAL_SCALE_MAX ||
                 !decimal_is_amount(*left))
            return false;
    }
    return is_present;
}

static bool has_mixed_currencies(const struct equation *equation, const struct amount *amounts)
{
    struct str currency = amounts[equation->result].currency;
    for (size_t i = 0; i < equation->term_count; i++) {
        const struct amount *term = &amounts[equation->terms[i]];
        if (!term->present || !term->currency.len)
            continue;
        if (currency.len && !str_equal(currency, term->currency))
            return true;
        currency = term->currency;
    }
    return false;
}

static void count_row(struct equation *equation, const struct amount *amounts, size_t column_count)
{
    const struct amount *result = &amounts[equation->result];
    struct decimal left;
    bool is_trivial = false;
    if (!result->present || !compute_left_side(equation, amounts, &left, &is_trivial))
        return;
    equation->scale =
        result->number.scale > equation->scale ? result->number.scale : equation->scale;
    struct decimal rounded = equation->is_product
                                 ? decimal_round(left, equation->scale > 2 ? equation->scale : 2)
                                 : left;
    bool is_satisfied = !decimal_compare(rounded, result->number);
    equation->row_count++;
    equation->evidence_count += is_satisfied && !is_trivial;
    equation->failed_count += !is_satisfied;
    equation->needs_rounding |= is_satisfied && decimal_compare(rounded, left);
    /* A refund may negate only the total. */
    equation->is_excluded |=
        has_mixed_currencies(equation, amounts) ||
        (!is_satisfied && !decimal_compare(decimal_negate(rounded), result->number));
    uint64_t *nonzero_counts =
        is_satisfied ? equation->satisfied_nonzero_counts : equation->failed_nonzero_counts;
    for (size_t i = 0; i < column_count; i++)
        nonzero_counts[i] += amounts[i].present && amounts[i].number.units;
}

static void observe_row(void *context, size_t, const struct row_schema *, const struct row *row)
{
    struct check_search *search = context;
    struct amount amounts[NUMBER_COLUMNS_MAX];
    if (row->fate != FATE_CLEAN || !row->has_values)
        return;
    for (size_t i = 0; i < search->column_count; i++)
        amounts[i] = row->amounts[search->outputs[i]];
    LIST_EACH(equation, search->equations)
        count_row(equation, amounts, search->column_count);
}

/* Returns the numbers of the first rows of the sample, row by row, and sets `*row_count`. */
static struct amount *read_sample(struct infer_context *inference,
                                  const struct check_search *search, size_t *row_count)
{
    const struct head_sample *head = &inference->head;
    *row_count = head->rows.count - head->first_row;
    *row_count = *row_count < SAMPLE_ROWS_MAX ? *row_count : SAMPLE_ROWS_MAX;
    struct amount *amounts =
        arena_calloc(&inference->arena, *row_count * NUMBER_COLUMNS_MAX, sizeof *amounts);
    for (size_t column = 0; column < search->column_count; column++) {
        size_t position = (size_t)(search->columns[column] - inference->columns);
        struct amount_reader reader;
        amount_reader_open(&reader, search->columns[column]);
        for (size_t i = 0; i < *row_count; i++) {
            const struct sample_row *row = &head->rows.items[head->first_row + i];
            struct amount *amount = &amounts[i * NUMBER_COLUMNS_MAX + column];
            amount->present = position < row->count &&
                              amount_reader_read(&reader, row->cells[position], &amount->number);
        }
        amount_reader_close(&reader);
    }
    return amounts;
}

/* Returns true if `equation` is a sum, or a product of two factors of which at most one is
 * money. */
static bool has_valid_types(const struct check_search *search, const struct equation *equation)
{
    size_t money_count = 0;
    for (size_t i = 0; i < equation->term_count; i++)
        money_count += search->columns[equation->terms[i]]->type == TYPE_MONEY;
    return !equation->is_product || (equation->term_count == 2 && money_count < 2);
}

/* Adds each sum and product of the columns in `term_mask` that most rows of `sample` satisfy. */
static void add_equations(struct check_search *search, unsigned term_mask,
                          const struct amount *sample, size_t row_count)
{
    struct equation terms = {};
    for (size_t i = 0; i < search->column_count; i++)
        if (term_mask >> i & 1)
            terms.terms[terms.term_count++] = i;
    for (size_t i = 0; i < search->column_count * 2; i++) {
        struct equation equation = terms;
        equation.is_product = i % 2;
        equation.result = i / 2;
        if (term_mask >> equation.result & 1 || !has_valid_types(search, &equation))
            continue;
        struct equation trial = equation;
        for (size_t row = 0; row < row_count; row++)
            count_row(&trial, sample + row * NUMBER_COLUMNS_MAX, 0);
        if (trial.evidence_count && trial.failed_count * 2 < trial.row_count)
            *LIST_ADD(search->equations) = equation;
    }
}

static bool is_within_failure_limit(const struct equation *equation, size_t column_count)
{
    uint64_t satisfied_count = equation->row_count - equation->failed_count;
    /* Reject `equation` if its failures correlate with another column, such as a discount or a
     * fee. */
    for (size_t i = 0; equation->failed_count && i < column_count; i++)
        if (equation->failed_nonzero_counts[i] * 2 > equation->failed_count &&
            equation->satisfied_nonzero_counts[i] * 10 < satisfied_count)
            return false;
    return !equation->is_excluded && equation->evidence_count >= EVIDENCE_ROWS_MIN &&
           (equation->failed_count * 100 <= equation->row_count * FAILED_PERCENT_MAX ||
            (equation->failed_count == 1 && equation->row_count >= SINGLE_FAILURE_ROWS_MIN));
}

/* Returns `equation` as an expression if `is_rule`, and else as a check's name. */
static const char *format_equation(struct infer_context *inference,
                                   const struct check_search *search,
                                   const struct equation *equation, bool is_rule)
{
    struct buf text = {};
    /* A later delivery may need rounding even if this one does not. */
    bool rounds =
        is_rule && equation->is_product &&
        (equation->needs_rounding || search->columns[equation->result]->type == TYPE_MONEY);
    buf_add_cstr(&text, rounds ? "round(" : "");
    for (size_t i = 0; i < equation->term_count; i++) {
        buf_add_cstr(&text, !i ? "" : equation->is_product ? " * " : " + ");
        buf_printf(&text, is_rule ? "[%s]" : "%s", search->columns[equation->terms[i]]->name);
    }
    if (rounds)
        buf_printf(&text, ", %d)", equation->scale > 2 ? equation->scale : 2);
    buf_printf(&text, is_rule ? " = [%s]" : " = %s", search->columns[equation->result]->name);
    return arena_consume_buf(&inference->draft->arena, &text);
}

static void add_check(struct infer_context *inference, const struct check_search *search,
                      const struct equation *equation)
{
    cJSON *checks = json_get_member(inference->trailing_keys, "checks");
    cJSON *check = json_append_object(
        checks ? checks : cJSON_AddArrayToObject(inference->trailing_keys, "checks"));
    const char *name = format_equation(inference, search, equation, false);
    json_add_cstr(check, "name", name);
    json_add_cstr(check, "rule", format_equation(inference, search, equation, true));
    const char *rows = infer_format_plural(inference, equation->row_count, "row");
    infer_add_row_finding(inference, "Check", name,
                          equation->failed_count
                              ? infer_format(inference, "true in all but %llu of %s",
                                             (unsigned long long)equation->failed_count, rows)
                              : infer_format(inference, "true in all %s", rows));
}

static void select_number_columns(const struct infer_context *inference,
                                  struct check_search *search)
{
    const struct rules *rules = inference->draft->rules;
    FOR_COLUMNS(inference, column) {
        size_t index = rules_find_column(rules, column->name);
        if (index == NONE || !type_is_number(column->type) || strpbrk(column->name, "[];") ||
            column == inference->proof.balance || column->roles & ROLE_BALANCE ||
            search->column_count == NUMBER_COLUMNS_MAX)
            continue;
        search->outputs[search->column_count] = rules->columns.items[index].output;
        search->columns[search->column_count++] = column;
    }
}

bool infer_arithmetic_checks(struct infer_context *inference)
{
    struct check_search search = {};
    select_number_columns(inference, &search);
    size_t row_count;
    const struct amount *sample = read_sample(inference, &search, &row_count);
    for (unsigned term_count = 2; term_count <= TERMS_MAX; term_count++)
        for (unsigned term_mask = 0; term_mask < 1U << search.column_count; term_mask++)
            if (bitset_popcount(term_mask) == term_count)
                add_equations(&search, term_mask, sample, row_count);
    if (search.equations.count)
        infer_scan_rows(inference, observe_row, &search);
    unsigned checked_results = 0;
    LIST_EACH(equation, search.equations) {
        if (checked_results >> equation->result & 1 ||
            bitset_popcount(checked_results) == CHECKS_MAX ||
            !is_within_failure_limit(equation, search.column_count))
            continue;
        checked_results |= 1U << equation->result;
        add_check(inference, &search, equation);
    }
    free(search.equations.items);
    return checked_results;
}
