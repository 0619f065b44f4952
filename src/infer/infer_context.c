#include "infer/infer_context.h"

#include "input/source.h"

const char *infer_format_plural(struct infer_context *inference, uint64_t count, const char *noun)
{
    struct buf text = {};
    buf_add_count_and_noun(&text, count, noun);
    return arena_consume_buf(&inference->draft->arena, &text);
}

const char *infer_format_example(struct infer_context *inference,
                                 const struct feature_count *occurrence)
{
    const struct job *job = &inference->draft->job;
    struct buf text = {};
    buf_printf(&text, "\"%s\" on line %u", occurrence->example, occurrence->first.line);
    if (job->input_count > 1)
        buf_printf(&text, " of %s", job->inputs[occurrence->first.file].name);
    return arena_consume_buf(&inference->draft->arena, &text);
}

const char *infer_format_json_list(struct infer_context *inference,
                                   const struct frequency_table *frequencies, const char **first)
{
    size_t count = frequencies->counts.count;
    const char **texts = (const char **)arena_calloc(&inference->arena, count, sizeof *texts);
    for (size_t i = 0; i < count; i++)
        texts[i] = frequencies->texts.keys.items[i].ptr;
    text_list_sort(texts, count);
    *first = texts[0];
    return infer_format_json(inference, cJSON_CreateStringArray(texts, (int)count));
}

const char *infer_format_json(struct infer_context *inference, cJSON *item)
{
    const char *text = json_print(&inference->draft->arena, item);
    cJSON_Delete(item);
    return text;
}

struct draft_finding *infer_add_file_finding(struct infer_context *inference, const char *subject,
                                             const char *description, const char *evidence)
{
    struct draft_finding *finding = LIST_ADD(inference->draft->findings);
    *finding = (struct draft_finding){
        .subject = subject, .description = description, .evidence = evidence};
    return finding;
}

struct draft_finding *infer_add_column_finding(struct inferred_column *column,
                                               const char *description, const char *evidence)
{
    struct draft_finding *finding = LIST_ADD(column->findings);
    *finding = (struct draft_finding){.subject = column->name,
                                      .description = description,
                                      .evidence = evidence,
                                      .is_about_column = true};
    return finding;
}

struct draft_finding *infer_add_row_finding(struct infer_context *inference, const char *subject,
                                            const char *description, const char *evidence)
{
    struct draft_finding *finding = LIST_ADD(inference->row_findings);
    *finding = (struct draft_finding){
        .subject = subject, .description = description, .evidence = evidence};
    return finding;
}

cJSON *infer_add_question(struct infer_context *inference, const char *owner, const char *option,
                          const char *text)
{
    cJSON *question = json_append_object(inference->questions);
    json_add_cstr(question, "key",
                  owner ? infer_format(inference, "%s.%s", owner, option) : option);
    json_add_cstr(question, "text", text);
    return question;
}

void infer_add_question_answer(cJSON *question, const char *value, const char *meaning)
{
    cJSON *answers = json_get_member(question, "answers");
    cJSON *answer =
        json_append_object(answers ? answers : cJSON_AddArrayToObject(question, "answers"));
    json_add_cstr(answer, "value", value);
    json_add_cstr(answer, "means", meaning);
}

static bool is_column_name_used(const struct infer_context *inference, const char *name)
{
    FOR_COLUMNS(inference, column)
        if (source_names_match(column->name, name))
            return true;
    return false;
}

const char *infer_make_unique_name(struct infer_context *inference, const char *name)
{
    const char *candidate = name;
    for (size_t number = 2; is_column_name_used(inference, candidate); number++)
        candidate = infer_format(inference, "%s_%zu", name, number);
    return candidate;
}

void inferred_column_set_key(struct inferred_column *column, const char *key, const char *text)
{
    json_add_cstr(column->rule, key, text);
}

void inferred_column_set_type(struct inferred_column *column, enum value_type type)
{
    column->type = type;
    cJSON_DeleteItemFromObjectCaseSensitive(column->rule, "type");
    if (type != TYPE_TEXT)
        inferred_column_set_key(column, "type", type_get_name(type));
}

void inferred_column_replace_type(struct inferred_column *column, enum value_type type,
                                  const char *evidence)
{
    inferred_column_set_type(column, type);
    column->findings.count = 0;
    infer_add_column_finding(column, type_get_name(type), evidence);
}

void inferred_column_add_mapping(struct inferred_column *column, const char *from, const char *to,
                                 const char *factor)
{
    *LIST_ADD(column->table) = (struct map_row){.from = from, .to = to, .factor = factor};
}

uint64_t infer_count_rows(const struct infer_context *inference,
                          bool (*predicate)(const struct infer_context *inference,
                                            const char *row_pattern, const void *context),
                          const void *context)
{
    const struct table_profile *profile = &inference->profile;
    uint64_t rows = 0;
    for (size_t i = 0; i < profile->pattern_counts.count; i++)
        if (predicate(inference, profile->row_patterns.keys.items[i].ptr, context))
            rows += profile->pattern_counts.items[i];
    return rows;
}

static bool is_unpaired_amount(const struct infer_context *inference, const char *row_pattern,
                               const void *context)
{
    const struct inferred_column *const *pair = context;
    char amount = row_pattern[pair[0] - inference->columns];
    bool has_date = !inference->main_date ||
                    row_pattern[inference->main_date - inference->columns] == CELL_CLASS_DATE;
    return has_date && cell_class_is_number(amount) && amount != CELL_CLASS_ZERO &&
           !cell_class_has_value(row_pattern[pair[1] - inference->columns]);
}

uint64_t infer_count_unpaired_amounts(const struct infer_context *inference,
                                      const struct inferred_column *amount,
                                      const struct inferred_column *other)
{
    const struct inferred_column *pair[] = {amount, other};
    return infer_count_rows(inference, is_unpaired_amount, pair);
}

static bool has_nonzero_amount(const struct infer_context *inference, const char *row_pattern,
                               const void *column)
{
    char cell_class = row_pattern[(const struct inferred_column *)column - inference->columns];
    return cell_class_is_number(cell_class) && cell_class != CELL_CLASS_ZERO &&
           memchr(row_pattern, CELL_CLASS_DATE, inference->width);
}

static bool have_both_amounts(const struct infer_context *inference, const char *row_pattern,
                              const void *context)
{
    const struct inferred_column *const *pair = context;
    return has_nonzero_amount(inference, row_pattern, pair[0]) &&
           has_nonzero_amount(inference, row_pattern, pair[1]);
}

bool infer_are_mutually_exclusive(const struct infer_context *inference,
                                  const struct inferred_column *first,
                                  const struct inferred_column *second)
{
    const struct inferred_column *pair[] = {first, second};
    return infer_count_rows(inference, has_nonzero_amount, first) &&
           infer_count_rows(inference, has_nonzero_amount, second) &&
           !infer_count_rows(inference, have_both_amounts, pair);
}
