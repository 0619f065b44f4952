/* columns.c - compiles the declared columns. */
#include "base/unicode.h"
#include "rules/compile/compiler.h"
#include "value/value.h"

static bool register_header(struct rules_compiler *compiler, const cJSON *node, size_t number)
{
    struct rules *rules = compiler->rules;
    size_t owner = name_index_add_name(&rules->column_names, node->valuestring, number);
    return owner == number ||
           compiler_fail(compiler, node,
                         "\"%s\" is the same header as that of the column \"%s\". Declare each "
                         "once; a header's second use in a file is NAME_2.",
                         node->valuestring, rules->columns.items[owner].name);
}

static bool register_headers(struct rules_compiler *compiler, const cJSON *object, size_t number)
{
    JSON_EACH(alias, json_get_member(object, "aliases"))
        if (!register_header(compiler, alias, number))
            return false;
    return register_header(compiler, json_get_member(object, "name"), number);
}

static bool add_outputs(struct rules_compiler *compiler, const cJSON *object, size_t number)
{
    struct column_rule *column = &compiler->rules->columns.items[number];
    const cJSON *first = json_get_member(object, "as");
    const cJSON *second = json_get_member(object, "currency_as");
    const cJSON *raw = json_get_member(object, "raw_as");
    if (column->spec.type == TYPE_NAME && !cJSON_IsArray(first))
        return compiler_fail(compiler, object,
                             "a name is split into two columns. Name them, as in \"as\": "
                             "[\"first_name\", \"last_name\"].");
    if (column->spec.type != TYPE_NAME && cJSON_IsArray(first))
        return compiler_fail(compiler, first, "only a column of type name takes two names.");
    if (raw && column->on_error != FATE_BLANKED)
        return compiler_fail(compiler, raw,
                             "\"raw_as\" needs \"on_error\": \"blank\". Set that, or remove it.");
    if (!first) {
        first = json_get_member(object, "name");
    } else if (first->child) {
        first = first->child;
        second = first->next;
    }
    column->output = compiler->rules->outputs.count;
    struct output_column value = {.kind = OUTPUT_VALUE, .type = column->spec.type, .owner = number};
    struct output_column other = {.kind = OUTPUT_SECOND, .type = TYPE_TEXT, .owner = number};
    struct output_column failed = {.kind = OUTPUT_RAW, .type = TYPE_TEXT, .owner = number};
    return compiler_add_output(compiler, first, value) &&
           (!second || compiler_add_output(compiler, second, other)) &&
           (!raw || compiler_add_output(compiler, raw, failed));
}

static bool select_currency_source(struct rules_compiler *compiler, const cJSON *object,
                                   struct value_spec *spec)
{
    static const char *const keys[] = {[CURRENCY_FIXED] = "currency",
                                       [CURRENCY_COLUMN] = "currency_column",
                                       [CURRENCY_CELL] = "currency_as"};
    for (enum currency_source from = CURRENCY_FIXED; from <= CURRENCY_CELL; from++) {
        const cJSON *node = json_get_member(object, keys[from]);
        if (node && spec->currency_from != CURRENCY_NONE)
            return compiler_fail(compiler, node,
                                 "\"%s\" and \"%s\" both say where the currency comes from. "
                                 "Remove one.",
                                 keys[spec->currency_from], keys[from]);
        if (node)
            spec->currency_from = from;
    }
    return true;
}

/* Fails at `node` if two of `values` differ only in case, since matching ignores case and the
 * result would be arbitrary. */
static bool check_case_duplicates(struct rules_compiler *compiler, const cJSON *node,
                                  struct text_list values)
{
    struct dict seen = {};
    struct dict spellings = {};
    struct buf folded = {};
    bool ok = true;
    for (size_t i = 0; ok && i < values.count; i++) {
        folded.len = 0;
        unicode_add_folded_text(&folded, str_from_cstr(values.items[i]));
        size_t first = dict_add_key(&seen, buf_get_str(&folded));
        if (dict_add_key(&spellings, str_from_cstr(values.items[i])) != first)
            ok = compiler_fail(compiler, node,
                               "\"%s\" and \"%s\" differ only in letter case, which is ignored. "
                               "Remove one.",
                               spellings.keys.items[first].ptr, values.items[i]);
    }
    dict_free(&seen);
    dict_free(&spellings);
    buf_free(&folded);
    return ok;
}

static void load_column_keys(struct rules_compiler *compiler, const cJSON *object,
                             struct column_rule *column)
{
    keys_load_values(&section_column, object, column, &compiler->rules->arena);
    column->spec.decimal = json_get_text(object, "decimal")[0];
    column->spec.scale_from_currency &= !json_get_member(object, "scale");
    column->origin = !column->source                        ? ORIGIN_HEADER
                     : strcmp(column->source, "_file") == 0 ? ORIGIN_FILE
                     : strcmp(column->source, "_line") == 0 ? ORIGIN_LINE
                                                            : ORIGIN_COLUMN;
}

static bool compile_replacements(struct rules_compiler *compiler, const cJSON *list,
                                 struct value_spec *spec)
{
    struct arena *arena = &compiler->rules->arena;
    JSON_EACH(object, list) {
        struct replacement replacement = {
            compiler_add_pattern(compiler, json_get_member(object, "pattern"), false),
            arena_strdup(arena, json_get_text(object, "with"))};
        if (!replacement.pattern)
            return false;
        if (!pattern_check_replacement(replacement.pattern, replacement.with, compiler->error))
            return compiler_fail_at(compiler, json_get_member(object, "with"));
        *ARENA_LIST_ADD(arena, spec->replacements) = replacement;
    }
    return true;
}

bool compiler_load_column(struct rules_compiler *compiler, const cJSON *object,
                          struct column_rule *column)
{
    *column = (struct column_rule){.spec = spec_get_defaults(key_get_column_type(object)),
                                   .on_error = FATE_QUARANTINED,
                                   .currency_column = NONE,
                                   .sign_column = NONE};
    load_column_keys(compiler, object, column);
    const cJSON *pattern = json_get_member(object, "pattern");
    if (pattern) {
        column->spec.pattern = compiler_add_pattern(compiler, pattern, true);
        if (!column->spec.pattern)
            return false;
    }
    return compile_replacements(compiler, json_get_member(object, "replace"), &column->spec) &&
           select_currency_source(compiler, object, &column->spec) &&
           check_case_duplicates(compiler, json_get_member(object, "values"), column->spec.values);
}

static bool declare_column(struct rules_compiler *compiler, const cJSON *object)
{
    size_t number = compiler->rules->columns.count;
    struct column_rule *column = LIST_ADD(compiler->rules->columns);
    return compiler_load_column(compiler, object, column) &&
           register_headers(compiler, object, number) && add_outputs(compiler, object, number);
}

/* Sets `*number` to the index of the currency or sign column named by `node`. Does nothing if
 * `node` is null. */
static bool link_factor_column(struct rules_compiler *compiler, const cJSON *node, size_t *number)
{
    if (!node)
        return true;
    if (!compiler_find_column(compiler, node, node->valuestring, number))
        return false;
    struct column_rule *unit = &compiler->rules->columns.items[*number];
    if (unit->map_name && !unit->spec.gives_factor)
        compiler->factor_used[bundle_find_table(compiler->bundle, unit->map_name) -
                              compiler->bundle->files.items] = true;
    unit->spec.gives_factor = true;
    return unit->spec.type == TYPE_CATEGORY ||
           compiler_fail(compiler, node,
                         "the column \"%s\" is of type %s. Give it \"type\": \"category\".",
                         unit->name, type_get_name(unit->spec.type));
}

static bool link_factor_columns(struct rules_compiler *compiler, const cJSON *object,
                                struct column_rule *column)
{
    const cJSON *sign = json_get_member(object, "sign_column");
    if (!link_factor_column(compiler, json_get_member(object, "currency_column"),
                            &column->currency_column) ||
        !link_factor_column(compiler, sign, &column->sign_column))
        return false;
    if (column->currency_column != NONE) {
        compiler->gives_currency[column->currency_column] = true;
        compiler->rules->columns.items[column->currency_column].spec.gives_scale |=
            column->spec.scale_from_currency;
    }
    return !sign || column->sign_column != column->currency_column ||
           compiler_fail(compiler, sign,
                         "this is also the \"currency_column\", so its factor would apply twice. "
                         "Remove \"sign_column\".");
}

static bool check_source(struct rules_compiler *compiler, const cJSON *node,
                         const struct column_rule *column)
{
    const struct rules *rules = compiler->rules;
    size_t source =
        column->origin == ORIGIN_COLUMN ? rules_find_column(rules, column->source) : NONE;
    return source == NONE || rules->columns.items[source].origin == ORIGIN_HEADER ||
           compiler_fail(compiler, node,
                         "\"%s\" has a \"source\" itself. Name a column of the file.",
                         column->source);
}

static bool check_default(struct rules_compiler *compiler, const cJSON *node,
                          const struct value_spec *spec)
{
    if (!node)
        return true;
    struct value_reader *reader = value_reader_new(spec);
    struct value value;
    value_read(reader, cell_wrap_str(STR("")), nullptr, &value);
    value_reader_free(reader);
    return !value.reason ||
           compiler_fail(compiler, node,
                         "\"%s\" fails as %s. Give a value that this column accepts.",
                         spec->default_text, reason_get_info(value.reason)->code);
}

static bool prepare_column(struct rules_compiler *compiler, const cJSON *object,
                           struct column_rule *column)
{
    if (column->map_name &&
        !compile_mapping(compiler, column,
                         compiler->gives_currency[column - compiler->rules->columns.items]))
        return false;
    if (!spec_prepare(&column->spec, compiler->error))
        return compiler_fail_at(compiler, object);
    return check_source(compiler, json_get_member(object, "source"), column) &&
           check_default(compiler, json_get_member(object, "default"), &column->spec);
}

static bool run_step_on_columns(struct rules_compiler *compiler, const cJSON *list,
                                bool (*step)(struct rules_compiler *, const cJSON *,
                                             struct column_rule *))
{
    size_t number = 0;
    JSON_EACH(object, list)
        if (!step(compiler, object, &compiler->rules->columns.items[number++]))
            return false;
    return true;
}

bool compile_columns(struct rules_compiler *compiler, const cJSON *list)
{
    JSON_EACH(object, list)
        if (!declare_column(compiler, object))
            return false;
    struct rules *rules = compiler->rules;
    compiler->gives_currency = arena_calloc(&rules->arena, rules->columns.count, sizeof(bool));
    compiler->factor_used =
        arena_calloc(&rules->arena, compiler->bundle->files.count, sizeof(bool));
    return run_step_on_columns(compiler, list, link_factor_columns) &&
           run_step_on_columns(compiler, list, prepare_column);
}
