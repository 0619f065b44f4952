/* side_columns.c - removes the questions about columns that affect neither the stake nor the
 * main date. Such a column is kept as unchanged text if it cannot be parsed without an answer. */
#include "infer/infer_context.h"

static bool is_auxiliary_column(const struct infer_context *inference,
                                const struct inferred_column *column)
{
    if (type_is_date(column->type))
        return inference->main_date && column != inference->main_date;
    bool is_fee = column->roles & ROLE_FEE && column->type == TYPE_MONEY;
    return type_is_number(column->type) && !column->is_in_stake && !column->balance_factor &&
           !is_fee;
}

/* Returns the name of the `column` option that `question` sets, or null if the key of `question`
 * does not belong to `column`. */
static const char *get_question_option(const cJSON *question, const struct inferred_column *column)
{
    const char *key = json_get_text(question, "key");
    const char *dot = strrchr(key, '.');
    return dot && str_equal((struct str){key, (size_t)(dot - key)}, str_from_cstr(column->name))
               ? dot + 1
               : nullptr;
}

static void reset_column_to_text(struct infer_context *inference, struct inferred_column *column,
                                 const char *option)
{
    cJSON_Delete(column->rule);
    column->rule = cJSON_CreateObject();
    inferred_column_set_key(column, "name", column->name);
    column->findings.count = 0;
    infer_add_column_finding(
        column, "text, as written",
        infer_format(inference,
                     "the file does not settle its %s; to parse it, set that and "
                     "the type %s",
                     option, type_get_name(column->type)));
    column->type = TYPE_TEXT;
}

void infer_auxiliary_columns(struct infer_context *inference)
{
    if (!json_get_member(inference->trailing_keys, "stake"))
        return;
    FOR_COLUMNS(inference, column) {
        const char *unsettled_option = nullptr;
        cJSON *next =
            is_auxiliary_column(inference, column) ? inference->questions->child : nullptr;
        while (next) {
            cJSON *question = next;
            const char *option = get_question_option(question, column);
            next = question->next;
            if (option && !unsettled_option && strcmp(option, "currency_column") != 0)
                unsettled_option = infer_format(inference, "%s", option);
            if (option)
                cJSON_Delete(cJSON_DetachItemViaPointer(inference->questions, question));
        }
        if (unsettled_option)
            reset_column_to_text(inference, column, unsettled_option);
    }
}
