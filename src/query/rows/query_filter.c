#include "query/rows/query_filter.h"

#include <stdlib.h>

#include "base/unicode.h"

struct compiled_condition {
    enum query_condition_kind kind;
    struct query_key key;
    struct str text; /* case-folded for CONDITION_SEARCH */
    /* For CONDITION_SEARCH: `text` without thousands separators, as number cells are stored. */
    struct str number_text;
};

static bool find_expression_column(void *context, const char *name, struct expr_column *column,
                                   struct error *error)
{
    const struct query_table *table = *(const struct query_table **)context;
    size_t index = query_table_find_column(table, name, error);
    if (index == NONE)
        return false;
    enum value_type type = table->columns.items[index].type;
    *column = (struct expr_column){index, type, type == TYPE_MONEY ? MONEY_SCALE : 0};
    return true;
}

static bool compile_expression(const struct query_table *table, const char *source,
                               struct query_key *key, struct error *error)
{
    *key = (struct query_key){.source = source, .column = NONE};
    key->expr =
        expr_compile(source, &(struct expr_scope){find_expression_column, (void *)&table}, error);
    if (key->expr)
        key->type = key->expr->type;
    return key->expr;
}

bool query_key_compile(const struct query_table *table, const char *source, struct query_key *key,
                       struct error *error)
{
    size_t column = query_table_find_column(table, source, error);
    if (column == NONE)
        return compile_expression(table, source, key, error);
    *key = (struct query_key){source, table->columns.items[column].type, column, nullptr};
    return true;
}

void query_key_flag_used_columns(const struct query_key *key, bool *is_used)
{
    if (!key->expr) {
        is_used[key->column] = true;
        return;
    }
    LIST_EACH(column, key->expr->columns) {
        is_used[*column] = true;
    }
}

static void load_column(const void *context, size_t index, struct expr_value *value)
{
    const struct query_reader *reader = context;
    enum value_type type = reader->table->columns.items[index].type;
    struct str text = query_row_get_cell(&reader->row, index).value;
    value->text = text;
    value->present = text.len;
    if (text.len && (type_is_number(type) || type_is_date(type)))
        query_parse_value(type, text, &value->number);
    if (text.len && type == TYPE_MONEY)
        value->currency = query_row_get_currency(&reader->row, index);
}

void query_evaluator_init(struct query_evaluator *evaluator, const struct query_table *table)
{
    *evaluator = (struct query_evaluator){.reader.table = table,
                                          .expressions = {.load_column = load_column,
                                                          .context = &evaluator->reader,
                                                          .arena = &evaluator->arena}};
}

void query_evaluator_free(struct query_evaluator *evaluator)
{
    query_reader_free(&evaluator->reader);
    expr_evaluator_free(&evaluator->expressions);
    arena_free(&evaluator->arena);
    buf_free(&evaluator->scratch);
}

static void evaluate_expression(const struct query_key *key, struct query_evaluator *evaluator,
                                struct expr_value *value)
{
    static const char *const causes[] = {
        [EXPR_OK] = "adds or compares amounts in different currencies. Filter by currency first",
        [EXPR_DIVISION_BY_ZERO] = "divides by zero. Test the divisor first, with and or if",
        [EXPR_OVERFLOW] = "gives a number that is too large. Round its parts",
        [EXPR_MATCH_LIMIT] = "exceeds the limit of a pattern or a text. Simplify it",
    };
    expr_evaluate(key->expr, &evaluator->expressions, value);
    if (evaluator->expressions.failure || evaluator->expressions.mixes_currencies) {
        evaluator->failed_source = key->source;
        evaluator->failure_cause = causes[evaluator->expressions.failure];
    }
}

struct str query_key_evaluate(const struct query_key *key, struct query_evaluator *evaluator)
{
    if (!key->expr)
        return query_row_get_cell(&evaluator->reader.row, key->column).text;
    struct expr_value value;
    evaluate_expression(key, evaluator, &value);
    return expr_format_value(&evaluator->arena, key->type, &value);
}

static void compile_search(struct compiled_condition *condition, struct arena *arena)
{
    struct buf text = {};
    unicode_add_folded_text(&text, condition->text);
    condition->text = arena_copy_str(arena, buf_get_str(&text));
    text.len = 0;
    for (size_t i = 0; i < condition->text.len; i++) {
        const char *c = condition->text.ptr + i;
        buf_add_bytes(&text, c, !(i && *c == ',' && ascii_is_digit(c[-1])));
    }
    condition->number_text = arena_copy_str(arena, buf_get_str(&text));
    buf_free(&text);
}

bool query_filter_add_condition(struct query_filter *filter, const struct query_table *table,
                                struct query_condition condition, struct error *error)
{
    const char *source = arena_strdup(&filter->arena, condition.source);
    struct compiled_condition compiled = {.kind = condition.kind,
                                          .text = arena_copy_str(&filter->arena, condition.text)};
    if (condition.kind == CONDITION_SEARCH)
        compile_search(&compiled, &filter->arena);
    else if (!(condition.kind == CONDITION_EXPRESSION ? compile_expression : query_key_compile)(
                 table, source, &compiled.key, error))
        return false;
    if (condition.kind == CONDITION_EXPRESSION && compiled.key.type != TYPE_CONDITION) {
        expr_free(compiled.key.expr);
        return error_set(error, STATUS_USAGE,
                         "This is a value, not a condition. Compare it, as in amount > 100 or "
                         "name = 'Acme'.");
    }
    *LIST_ADD(filter->conditions) = compiled;
    return true;
}

void query_filter_flag_used_columns(const struct query_filter *filter,
                                    const struct query_table *table, bool *is_used)
{
    LIST_EACH(condition, filter->conditions) {
        if (condition->kind != CONDITION_SEARCH)
            query_key_flag_used_columns(&condition->key, is_used);
        else
            memset(is_used + QUERY_REASONS, true, table->columns.count - QUERY_REASONS);
    }
}

static bool contains_text(struct str text, struct str part)
{
    return text.len >= part.len && (!part.len || memmem(text.ptr, text.len, part.ptr, part.len));
}

static bool matches_search(const struct compiled_condition *search,
                           struct query_evaluator *evaluator)
{
    const struct query_row *row = &evaluator->reader.row;
    const struct query_table *table = evaluator->reader.table;
    /* Prefilter on `row->text`, unless `search->text` has a quote, which is doubled in CSV. */
    if (!memchr(search->text.ptr, '"', search->text.len) &&
        !unicode_contains_folded_text(row->text, search->text, &evaluator->scratch) &&
        (search->number_text.len == search->text.len ||
         !contains_text(row->text, search->number_text)))
        return false;
    for (size_t i = QUERY_REASONS; i < table->columns.count; i++) {
        struct query_cell cell = query_row_get_cell(row, i);
        if (unicode_contains_folded_text(cell.text, search->text, &evaluator->scratch) ||
            (type_is_number(table->columns.items[i].type) &&
             contains_text(cell.value, search->number_text)))
            return true;
    }
    return false;
}

static bool matches_condition(const struct compiled_condition *condition,
                              struct query_evaluator *evaluator)
{
    if (condition->kind == CONDITION_SEARCH)
        return matches_search(condition, evaluator);
    if (condition->kind != CONDITION_EXPRESSION)
        return str_equal(query_key_evaluate(&condition->key, evaluator), condition->text) ==
               (condition->kind == CONDITION_EQUAL);
    struct expr_value value;
    evaluate_expression(&condition->key, evaluator, &value);
    return value.present && value.is_true;
}

bool query_filter_matches_row(const struct query_filter *filter, struct query_evaluator *evaluator)
{
    LIST_EACH(condition, filter->conditions) {
        if (!matches_condition(condition, evaluator))
            return false;
    }
    return true;
}

void query_filter_free(struct query_filter *filter)
{
    LIST_EACH(condition, filter->conditions) {
        expr_free(condition->key.expr);
    }
    free(filter->conditions.items);
    arena_free(&filter->arena);
    *filter = (struct query_filter){};
}

void query_format_column_name(struct buf *out, const char *name)
{
    bool is_word =
        *name && !ascii_is_digit(*name) && !str_equal_caseless(str_from_cstr(name), STR("not"));
    for (const char *c = name; *c; c++)
        is_word &= ascii_is_alphanumeric(*c) || *c == '_' || (unsigned char)*c >= 0x80;
    buf_add_bytes(out, "[", !is_word);
    for (const char *c = name; *c; c++)
        buf_add_bytes(out, *c == ']' ? "]]" : c, *c == ']' ? 2 : 1);
    buf_add_bytes(out, "]", !is_word);
}
