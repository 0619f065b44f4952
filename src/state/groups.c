#include "state/groups.h"

#include "state/columns.h"

bool groups_list_problem_groups(struct index *index, const struct group *group,
                                struct group_list *parts, struct error *error)
{
    *parts = (struct group_list){.count = 1, .first = group->id};
    struct group_query query = {.level = LEVEL_PROBLEM, .fate = group->fate, .parent = group};
    return group->level <= LEVEL_PROBLEM || index_list_groups(index, &query, parts, error);
}

const char *groups_find_column(struct run *run, const char *name, struct error *error)
{
    for (size_t i = 0; i < run->rules->checks.count; i++)
        if (strcmp(run->rules->checks.items[i].name, name) == 0)
            return run->rules->checks.items[i].name;
    LIST_EACH(rule, run->rules->similar)
        if (strcmp(rule->name, name) == 0)
            return rule->name;
    struct run_rows *rows = run_get_rows(run, error);
    const struct row_schema *schema = rows ? run_rows_get_schema(rows) : nullptr;
    size_t field;
    size_t output;
    if (!schema || !columns_find_by_name(schema, name, &field, &output, error))
        return nullptr;
    return field == NONE ? schema->outputs[output].name : schema->fields[field].name;
}

void groups_add_key(struct buf *out, struct str key)
{
    for (size_t i = 0; i < key.len; i++) {
        if (key.ptr[i] == '\x1F')
            buf_add_cstr(out, ", ");
        else
            buf_add_char(out, key.ptr[i]);
    }
}

static size_t count_key_columns(const struct rules *rules, const struct group *group)
{
    bool is_grouped_by_key =
        !*group->column && reason_is_duplicate(group->reason) && group->level <= LEVEL_PROBLEM;
    return is_grouped_by_key ? rules->dedupe.key_count : 0;
}

static const char *get_key_column_name(const struct rules *rules, size_t index)
{
    const struct output_column *key = &rules->outputs.items[rules->dedupe.key[index]];
    return key->kind == OUTPUT_VALUE ? rules->columns.items[key->owner].name : key->name;
}

const char *groups_get_main_column(const struct rules *rules, const struct group *group)
{
    return count_key_columns(rules, group) ? get_key_column_name(rules, 0) : group->column;
}

void groups_add_column(struct buf *out, const struct rules *rules, const struct group *group)
{
    buf_add_cstr(out, groups_get_main_column(rules, group));
    for (size_t i = 1; i < count_key_columns(rules, group); i++)
        buf_printf(out, " + %s", get_key_column_name(rules, i));
}

void groups_add_label(struct buf *out, const struct group *group,
                      void (*format_cell)(struct buf *out, struct str value))
{
    bool is_duplicate = reason_is_duplicate(group->reason);
    struct buf text = {};
    if (group->level <= LEVEL_PROBLEM && group->value_count == 1) {
        if (group->reason == REASON_DUPLICATE && !group->value.len)
            buf_add_cstr(&text, "by decision");
        else if (is_duplicate)
            groups_add_key(&text, group->value);
        if (is_duplicate || groups_has_cell_value(group) || group->value.len)
            format_cell(out, is_duplicate ? buf_get_str(&text) : group->value);
    } else if (group->level == LEVEL_PATTERN && group->value.len) {
        buf_add_count(out, group->value_count);
        buf_add_cstr(out, " like ");
        format_cell(out, group->value);
    } else {
        buf_add_count_and_noun(out, group->value_count, is_duplicate ? "key" : "value");
    }
    buf_free(&text);
}
