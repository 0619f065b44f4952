#include "rules/compile/compiler.h"

#include <stdlib.h>

#include "base/name_suggester.h"
#include "input/source.h"

/* Appends to `out` the key path of `node` in `document`, in the syntax of `decide set`. */
static void add_key_path(struct buf *out, const struct json_document *document, const cJSON *node)
{
    const cJSON *parent = document_find_span(document, node)->parent;
    if (!parent)
        return;
    if (parent == json_get_member(document->root, "columns") && json_get_text(node, "name")[0]) {
        buf_add_cstr(out, json_get_text(node, "name"));
        return;
    }
    add_key_path(out, document, parent);
    if (out->len)
        buf_add_char(out, '.');
    size_t number = 1;
    for (const cJSON *sibling = parent->child; sibling != node; sibling = sibling->next)
        number++;
    if (node->string)
        buf_add_cstr(out, node->string);
    else
        buf_add_uint(out, number);
}

void compiler_prefix_location(struct rules_compiler *compiler, const cJSON *node)
{
    const struct json_document *document = &compiler->document;
    struct buf key = {};
    add_key_path(&key, document, node);
    error_write_prefix(
        compiler->error, "%s, line %zu%s%s", compiler->bundle->files.items[0].path,
        document_get_line_number(document, document_find_span(document, node)->start),
        key.len ? ", at " : "", buf_get_cstr(&key));
    buf_free(&key);
}

size_t name_index_add_name(struct name_index *index, const char *name, size_t number)
{
    struct buf key = {};
    source_append_name_key(&key, str_from_cstr(name));
    size_t position = dict_add_key(&index->keys, buf_get_str(&key));
    buf_free(&key);
    if (position == index->numbers.count)
        *LIST_ADD(index->numbers) = number;
    return index->numbers.items[position];
}

size_t name_index_find_name(const struct name_index *index, const char *name)
{
    struct buf key = {};
    source_append_name_key(&key, str_from_cstr(name));
    size_t position = dict_find_key(&index->keys, buf_get_str(&key));
    buf_free(&key);
    return position == DICT_ABSENT ? NONE : index->numbers.items[position];
}

void name_index_free(struct name_index *index)
{
    dict_free(&index->keys);
    free(index->numbers.items);
}

bool compiler_add_output(struct rules_compiler *compiler, const cJSON *node,
                         struct output_column output)
{
    struct rules *rules = compiler->rules;
    output.name = arena_strdup(&rules->arena, node->valuestring);
    size_t number = name_index_add_name(&rules->output_names, output.name, rules->outputs.count);
    if (number < rules->outputs.count)
        return compiler_fail(compiler, node,
                             "clean.csv already has a column called \"%s\". Rename one of the "
                             "two; a declared column is renamed with \"as\".",
                             rules->outputs.items[number].name);
    *LIST_ADD(rules->outputs) = output;
    return true;
}

bool compiler_report_unknown_column(const struct rules *rules, const char *name,
                                    struct error *error)
{
    struct name_suggester suggester = {.input = str_from_cstr(name)};
    for (size_t i = 0; i < rules->outputs.count; i++)
        name_suggester_add_candidate(&suggester, rules->outputs.items[i].name);
    for (size_t i = 0; i < rules->columns.count; i++)
        name_suggester_add_candidate(&suggester, rules->columns.items[i].name);
    if (suggester.best)
        return error_set(error, STATUS_USAGE, "there is no column \"%s\". Did you mean \"%s\"?",
                         name, suggester.best);
    return error_set(error, STATUS_USAGE,
                     "there is no column \"%s\" to use here. Declare it under \"columns\".", name);
}

bool compiler_find_column(struct rules_compiler *compiler, const cJSON *node, const char *name,
                          size_t *column)
{
    *column = rules_find_column(compiler->rules, name);
    return *column != NONE ||
           compiler_report_unknown_column(compiler->rules, name, compiler->error) ||
           compiler_fail_at(compiler, node);
}

bool compiler_find_output(struct rules_compiler *compiler, const cJSON *node, const char *name,
                          size_t *output)
{
    *output = rules_find_output(compiler->rules, name);
    return *output != NONE ||
           compiler_report_unknown_column(compiler->rules, name, compiler->error) ||
           compiler_fail_at(compiler, node);
}

struct pattern *compiler_add_pattern(struct rules_compiler *compiler, const cJSON *node,
                                     bool anchored)
{
    const char *source = arena_strdup(&compiler->rules->arena, node->valuestring);
    struct pattern *pattern = pattern_compile(source, anchored, compiler->error);
    if (pattern)
        *LIST_ADD(compiler->rules->patterns) = pattern;
    else
        compiler_prefix_location(compiler, node);
    return pattern;
}
