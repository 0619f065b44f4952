#include "infer/amounts/sign_questions.h"

uint64_t sign_candidate_count_rows(const struct sign_candidate *signs, int direction)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < signs->values.keys.count; i++)
        rows += signs->directions[i] == direction ? signs->row_counts[i] : 0;
    return rows;
}

const char *sign_candidate_format_values(struct infer_context *inference,
                                         const struct sign_candidate *signs, bool with_direction,
                                         bool without_direction, const char **first)
{
    struct frequency_table values = {};
    for (size_t i = 0; i < signs->values.keys.count; i++)
        if (signs->directions[i] ? with_direction : without_direction)
            frequency_table_add(&values, signs->spellings[i], 1);
    const char *list =
        values.counts.count ? infer_format_json_list(inference, &values, first) : "[]";
    *first = values.counts.count ? infer_format(inference, "%s", *first) : "";
    frequency_table_free(&values);
    return list;
}

void infer_ask_unknown_directions(struct infer_context *inference,
                                  const struct sign_candidate *signs,
                                  const struct inferred_column *amount)
{
    const char *first;
    sign_candidate_format_values(inference, signs, false, true, &first);
    const char *unused;
    const char *list =
        sign_candidate_format_values(inference, signs, signs->is_guess, true, &unused);
    cJSON *question = infer_add_question(
        inference, signs->column->name, "values",
        infer_format(inference,
                     "In %s, %s says neither debit nor credit, but \"%s\" or the like. Should %s "
                     "count as positive there?",
                     infer_format_plural(inference, sign_candidate_count_rows(signs, 0), "row"),
                     signs->column->name, first, amount->name));
    infer_add_question_answer(question, list, "yes: as it is written");
    infer_add_question_answer(
        question, sign_candidate_format_values(inference, signs, signs->is_guess, false, &unused),
        "no: quarantine them, to give each word its sign in the review");
}

void infer_ask_sign_table(struct infer_context *inference, const struct sign_candidate *signs,
                          const struct inferred_column *amount)
{
    struct buf negated = {};
    struct sign_candidate outgoing = *signs;
    const char *first;
    for (size_t i = 0; i < signs->values.keys.count; i++)
        outgoing.directions[i] = signs->directions[i] < 0;
    cJSON *texts =
        cJSON_Parse(sign_candidate_format_values(inference, &outgoing, true, false, &first));
    JSON_EACH(value, texts)
        buf_printf(&negated, "%s\"%s\"", negated.len ? ", " : "", value->valuestring);
    cJSON_Delete(texts);
    cJSON *question = signs->column->table_question = infer_add_question(
        inference, signs->column->name, "map",
        infer_format(inference, "%s has no minus where %s is \"%s\". Are such rows money out?",
                     amount->name, signs->column->name, first));
    infer_add_question_answer(question, "",
                              infer_format(inference, "yes: subtract %s", buf_get_cstr(&negated)));
    infer_add_question_answer(question, "", "no: add all amounts up as written");
    buf_free(&negated);
}

/* Returns a formula that negates `amount` in the rows in which `sign` equals `value`. */
static const char *format_negation(struct infer_context *inference,
                                   const struct inferred_column *amount,
                                   const struct inferred_column *sign, struct str value)
{
    struct buf formula = {};
    buf_printf(&formula, "[%s] * if([%s] = '", amount->name, sign->name);
    for (size_t i = 0; i < value.len; i++)
        buf_printf(&formula, value.ptr[i] == '\'' ? "'%c" : "%c", value.ptr[i]);
    buf_add_cstr(&formula, "', -1, 1)");
    return arena_consume_buf(&inference->draft->arena, &formula);
}

void infer_ask_outgoing_value(struct infer_context *inference, const struct inferred_column *amount,
                              struct inferred_column *sign)
{
    const struct str *values = sign->profile->text_values.texts.keys.items;
    size_t count = sign->profile->text_values.texts.keys.count;
    size_t first = str_compare(values[0], values[count - 1]) > 0;
    const char *unchanged = infer_format(inference, "[%s]", amount->name);
    cJSON *question = infer_add_question(
        inference, infer_derive_stake(inference, unchanged, "unless some rows are money out"),
        "formula",
        count == 1
            ? infer_format(inference, "%s has no signs, and %s is \"%s\". Is that money out?",
                           amount->name, sign->name, values[0].ptr)
            : infer_format(inference,
                           "%s has no signs, and %s is \"%s\" or \"%s\". Is one of them money out?",
                           amount->name, sign->name, values[first].ptr, values[!first].ptr));
    for (size_t i = 0; i < count; i++)
        infer_add_question_answer(
            question, format_negation(inference, amount, sign, values[i ^ first]),
            infer_format(inference, "yes: subtract \"%s\"", values[i ^ first].ptr));
    infer_add_question_answer(question, unchanged, "no: add all amounts up as written");
    infer_restrict_values(inference, sign, "a new value may have either direction");
}

void infer_ask_unsigned_total(struct infer_context *inference, const struct inferred_column *amount,
                              const char *explanation)
{
    cJSON *question = infer_add_question(
        inference, nullptr, "stake",
        infer_format(inference,
                     "The total of %s adds money in to money out: it has no signs, and %s. Is that "
                     "the total that you want? If not, export again with signs.",
                     amount->name, explanation));
    infer_add_question_answer(question, amount->name, "yes: add them up as written");
}
