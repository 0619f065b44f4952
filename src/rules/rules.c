#include "rules/rules.h"

#include <stdlib.h>

#include "base/duration.h"
#include "input/decode.h"
#include "rules/compile/compiler.h"
#include "rules/compile/validate.h"

static bool compile_delimiter(struct rules_compiler *compiler, const cJSON *node)
{
    const char *text = node->valuestring;
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        text = "\t";
    compiler->rules->input.delimiter = text[0];
    return (!text[1] && !strchr("\"\r\n", text[0]) && !ascii_is_letter(text[0]) &&
            !ascii_is_digit(text[0])) ||
           compiler_fail(
               compiler, node,
               "\"%s\" cannot be a delimiter. Give one character such as \";\", or \"tab\".", text);
}

static bool check_interval(struct rules_compiler *compiler, const cJSON *node)
{
    int64_t seconds = 0;
    return !node || duration_parse(str_from_cstr(node->valuestring), &seconds) ||
           compiler_fail(
               compiler, node,
               "\"%s\" is not an interval. Give a whole number and s, m, h or d, such as \"26h\".",
               node->valuestring);
}

/* Compiles the "input" section `object`, except for the keys that name a column. */
static bool compile_input(struct rules_compiler *compiler, const cJSON *object)
{
    struct rules *rules = compiler->rules;
    rules->input = (struct input_rules){.header = true,
                                        .header_rows = 1,
                                        .check_preamble = true,
                                        .check_footer = true,
                                        .format_text = true,
                                        .continuation = NONE};
    keys_load_values(&section_input, object, &rules->input, &rules->arena);
    if (rules->input.encoding && !decode_is_supported_encoding(rules->input.encoding))
        return compiler_fail(compiler, json_get_member(object, "encoding"),
                             "the encoding \"%s\" is not known. `iconv -l` lists those that are.",
                             rules->input.encoding);
    const cJSON *skip = json_get_member(object, "skip");
    rules->input.skip = (struct pattern **)arena_calloc(
        &rules->arena, (size_t)cJSON_GetArraySize(skip), sizeof(struct pattern *));
    JSON_EACH(item, skip) {
        struct pattern *pattern = compiler_add_pattern(compiler, item, false);
        if (!pattern)
            return false;
        rules->input.skip[rules->input.skip_count++] = pattern;
    }
    const cJSON *delimiter = json_get_member(object, "delimiter");
    return check_interval(compiler, json_get_member(object, "expect_every")) &&
           (!delimiter || compile_delimiter(compiler, delimiter));
}

static bool compile_continuation(struct rules_compiler *compiler, const cJSON *node)
{
    return !node || compiler_find_column(compiler, node, node->valuestring,
                                         &compiler->rules->input.continuation);
}

/* Fails at `node` unless `output` is a number or a date. */
static bool check_output_is_ordered(struct rules_compiler *compiler, const cJSON *node,
                                    size_t output)
{
    enum value_type type = compiler->rules->outputs.items[output].type;
    return type_is_number(type) || type_is_date(type) ||
           compiler_fail(compiler, node,
                         "\"%s\" is of type %s, which has no highest or lowest. Give it a number "
                         "or date type.",
                         node->valuestring, type_get_name(type));
}

static bool compile_priority(struct rules_compiler *compiler, const cJSON *object,
                             struct priority_rule *priority)
{
    static const char *const keywords[] = {
        [PRIORITY_HIGHEST] = "highest", [PRIORITY_LOWEST] = "lowest", [PRIORITY_FILLED] = "filled"};
    const cJSON *column = json_get_member(object, "column");
    const cJSON *prefer = json_get_member(object, "prefer");
    keys_load_values(&section_priority, object, priority, &compiler->rules->arena);
    if (!compiler_find_output(compiler, column, column->valuestring, &priority->output))
        return false;
    priority->kind = PRIORITY_VALUES;
    if (!cJSON_IsString(prefer))
        return true;
    for (enum priority_kind kind = 0; kind < COUNT_OF(keywords); kind++)
        if (strcmp(prefer->valuestring, keywords[kind]) == 0)
            priority->kind = kind;
    if (priority->kind == PRIORITY_VALUES)
        return compiler_fail(compiler, prefer,
                             "\"%s\" is not highest, lowest or filled. To prefer a value, write a "
                             "list: [\"%s\"].",
                             prefer->valuestring, prefer->valuestring);
    return priority->kind == PRIORITY_FILLED ||
           check_output_is_ordered(compiler, column, priority->output);
}

static bool compile_keeper_rule(struct rules_compiler *compiler, const cJSON *object)
{
    struct dedupe_rule *dedupe = &compiler->rules->dedupe;
    const cJSON *entries = json_get_member(object, "priority");
    struct priority_rule *priorities = arena_calloc(
        &compiler->rules->arena, (size_t)cJSON_GetArraySize(entries), sizeof *priorities);
    dedupe->priorities = priorities;
    JSON_EACH(entry, entries)
        if (!compile_priority(compiler, entry, &priorities[dedupe->priority_count++]))
            return false;
    const cJSON *by = json_get_member(object, "by");
    if (!by)
        return (dedupe->keep != KEEP_HIGHEST && dedupe->keep != KEEP_LOWEST) ||
               compiler_fail(compiler, json_get_member(object, "keep"),
                             "\"%s\" needs \"by\": the column to compare. Set dedupe.by first.",
                             json_get_text(object, "keep"));
    return compiler_find_output(compiler, by, by->valuestring, &dedupe->by) &&
           check_output_is_ordered(compiler, by, dedupe->by);
}

static bool compile_dedupe_rule(struct rules_compiler *compiler, const cJSON *object)
{
    struct rules *rules = compiler->rules;
    const cJSON *names = json_get_member(object, "key");
    size_t *key = arena_calloc(&rules->arena, (size_t)cJSON_GetArraySize(names), sizeof *key);
    rules->dedupe = (struct dedupe_rule){.key = key, .by = NONE, .losers = FATE_DROPPED};
    keys_load_values(&section_dedupe, object, &rules->dedupe, &rules->arena);
    JSON_EACH(name, names)
        if (!compiler_find_output(compiler, name, name->valuestring,
                                  &key[rules->dedupe.key_count++]))
            return false;
    return compile_keeper_rule(compiler, object);
}

/* Sets `limit->column` to the canonical name of the column or check referenced by `node`. */
static bool resolve_limit_column(struct rules_compiler *compiler, const cJSON *node,
                                 struct limit_rule *limit)
{
    const struct rules *rules = compiler->rules;
    size_t check = name_index_find_name(&compiler->check_names, node->valuestring);
    size_t number = rules_find_output(rules, node->valuestring);
    if (check != NONE && (number == NONE || limit->reason == REASON_CHECK_FAILED)) {
        limit->column = rules->checks.items[check].name;
        return true;
    }
    if (!compiler_find_output(compiler, node, node->valuestring, &number))
        return false;
    const struct output_column *output = &rules->outputs.items[number];
    limit->column =
        output->kind < OUTPUT_LOOKUP ? rules->columns.items[output->owner].name : output->name;
    return limit->reason != REASON_CHECK_FAILED ||
           compiler_fail(compiler, node, "CHECK_FAILED is counted by the name of a check.");
}

static bool compile_limit(struct rules_compiler *compiler, const cJSON *object)
{
    struct limit_rule *limit = LIST_ADD(compiler->rules->limits);
    *limit = (struct limit_rule){.is_ratio = json_get_member(object, "max_share") != nullptr};
    keys_load_values(&section_limit, object, limit, &compiler->rules->arena);
    if (limit->is_ratio == (json_get_member(object, "max_rows") != nullptr))
        return compiler_fail(compiler, object,
                             "a limit needs one of \"max_share\" and \"max_rows\", and not both.");
    const cJSON *column = json_get_member(object, "column");
    return !column || resolve_limit_column(compiler, column, limit);
}

static struct text_list collect_strings(struct arena *arena, const cJSON *list, const char *key)
{
    const char **items =
        (const char **)arena_calloc(arena, (size_t)cJSON_GetArraySize(list), sizeof *items);
    size_t count = 0;
    JSON_EACH(item, list)
        items[count++] = arena_strdup(arena, json_get_text(item, key));
    return (struct text_list){items, count};
}

static bool compile_question(struct rules_compiler *compiler, const cJSON *object)
{
    struct arena *arena = &compiler->rules->arena;
    const cJSON *answers = json_get_member(object, "answers");
    struct rules_question *question = LIST_ADD(compiler->rules->questions);
    *question = (struct rules_question){.answers = collect_strings(arena, answers, "value"),
                                        .meanings = collect_strings(arena, answers, "means")};
    keys_load_values(&section_question, object, question, arena);
    return true;
}

static bool compile_stake(struct rules_compiler *compiler, const cJSON *node)
{
    struct rules *rules = compiler->rules;
    rules->stake = NONE;
    for (size_t i = 0; i < rules->outputs.count && rules->stake == NONE; i++)
        if (rules->outputs.items[i].type == TYPE_MONEY)
            rules->stake = i;
    if (!node)
        return true;
    return compiler_find_output(compiler, node, node->valuestring, &rules->stake) &&
           (type_is_number(rules->outputs.items[rules->stake].type) ||
            compiler_fail(compiler, node,
                          "\"%s\" cannot be summed. Name a money, decimal or integer column.",
                          node->valuestring));
}

static bool compile_list_entries(struct rules_compiler *compiler, const char *key,
                                 bool (*compile)(struct rules_compiler *, const cJSON *))
{
    JSON_EACH(object, json_get_member(compiler->document.root, key))
        if (!compile(compiler, object))
            return false;
    return true;
}

static bool compile_document(struct rules_compiler *compiler)
{
    const cJSON *root = compiler->document.root;
    const cJSON *error_node;
    if (!validate_rules(root, &error_node, compiler->error))
        return compiler_fail_at(compiler, error_node);
    const cJSON *input = json_get_member(root, "input");
    compiler->rules->has_limits = json_get_member(root, "limits") != nullptr;
    compiler->rules->examples_name = arena_strdup_or_null(
        &compiler->rules->arena, cJSON_GetStringValue(json_get_member(root, "examples")));
    return compile_input(compiler, input) &&
           compile_columns(compiler, json_get_member(root, "columns")) &&
           compile_continuation(compiler, json_get_member(input, "continuation")) &&
           compile_list_entries(compiler, "lookups", compile_lookup) &&
           compile_list_entries(compiler, "derived", compile_derived_column) &&
           compile_list_entries(compiler, "checks", compile_check) &&
           compile_dedupe_rule(compiler, json_get_member(root, "dedupe")) &&
           compile_list_entries(compiler, "similar", compile_similar_rule) &&
           compile_list_entries(compiler, "limits", compile_limit) &&
           compile_list_entries(compiler, "questions", compile_question) &&
           compile_stake(compiler, json_get_member(root, "stake")) &&
           compile_balance(compiler, json_get_member(root, "balance"));
}

struct rules *rules_compile(const struct bundle *bundle, struct error *error)
{
    const struct bundle_file *file = &bundle->files.items[0];
    struct rules *rules = mem_calloc(1, sizeof *rules);
    struct rules_compiler compiler = {.rules = rules, .bundle = bundle, .error = error};
    bool ok = document_parse(&compiler.document, file->path, buf_get_str(&file->bytes), error) &&
              compile_document(&compiler);
    document_free(&compiler.document);
    name_index_free(&compiler.check_names);
    if (ok)
        return rules;
    rules_free(rules);
    return nullptr;
}

static void free_owned_resources(struct rules *rules)
{
    for (size_t i = 0; i < rules->patterns.count; i++)
        pattern_free(rules->patterns.items[i]);
    for (size_t i = 0; i < rules->mappings.count; i++)
        mapping_free(rules->mappings.items[i]);
    for (size_t i = 0; i < rules->expressions.count; i++)
        expr_free(rules->expressions.items[i]);
    free((void *)rules->patterns.items);
    free((void *)rules->mappings.items);
    free((void *)rules->expressions.items);
    arena_free(&rules->arena);
}

void rules_free(struct rules *rules)
{
    if (!rules)
        return;
    for (size_t i = 0; i < rules->columns.count; i++)
        spec_release(&rules->columns.items[i].spec);
    for (size_t i = 0; i < rules->lookups.count; i++)
        lookup_free(&rules->lookups.items[i]);
    free_owned_resources(rules);
    name_index_free(&rules->column_names);
    name_index_free(&rules->output_names);
    free(rules->columns.items);
    free(rules->outputs.items);
    free(rules->lookups.items);
    free(rules->derived.items);
    free(rules->checks.items);
    free(rules->limits.items);
    free(rules->questions.items);
    free(rules);
}

size_t rules_find_column(const struct rules *rules, const char *name)
{
    size_t column = name_index_find_name(&rules->column_names, name);
    size_t output = column == NONE ? name_index_find_name(&rules->output_names, name) : NONE;
    if (output != NONE && rules->outputs.items[output].kind < OUTPUT_LOOKUP)
        return rules->outputs.items[output].owner;
    return column;
}

size_t rules_find_output(const struct rules *rules, const char *name)
{
    size_t output = name_index_find_name(&rules->output_names, name);
    size_t column = output == NONE ? name_index_find_name(&rules->column_names, name) : NONE;
    return column == NONE ? output : rules->columns.items[column].output;
}

size_t rules_find_amount_column(const struct rules *rules, size_t output, bool is_money)
{
    while (output != NONE && rules->outputs.items[output].kind == OUTPUT_DERIVED) {
        const struct expr *formula =
            rules->derived.items[rules->outputs.items[output].owner].formula;
        output = NONE;
        for (size_t i = 0; i < formula->columns.count && output == NONE; i++) {
            const struct output_column *operand = &rules->outputs.items[formula->columns.items[i]];
            if (operand->kind != OUTPUT_LOOKUP &&
                (is_money ? operand->type == TYPE_MONEY : type_is_number(operand->type)))
                output = formula->columns.items[i];
        }
    }
    return output != NONE && rules->outputs.items[output].kind == OUTPUT_VALUE
               ? rules->outputs.items[output].owner
               : NONE;
}
