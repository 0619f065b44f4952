/* lookup_loader.c - compiles a lookup and loads its table. */
#include "rules/compile/compiler.h"
#include "rules/compile/table_reader.h"
#include "value/trim.h"
#include "value/value.h"

/* A table column that is read. `reader` is null if its cells are only trimmed. */
struct lookup_table_column {
    struct value_spec spec;
    struct value_reader *reader;
};

struct lookup_loader {
    struct rules_compiler *compiler;
    struct lookup_rule *lookup;
    struct table_reader table;
    /* The key columns, then the added columns, then the "as_of" date. */
    struct required_column *required_columns;
    struct lookup_table_column *columns;
    size_t column_count;
    bool has_numbers;
    struct dict dated_keys; /* by entry: the key and the date */
    struct buf key;
    struct buf scratch;
};

/* Reads column `index` of the current row into `value->text` and `value->number`. `context` may be
 * null. */
static bool read_table_cell(struct lookup_loader *loader, size_t index,
                            const struct value_context *context, struct value *value)
{
    size_t position = loader->table.source.positions[index];
    const struct record *record = &loader->table.record;
    struct cell cell = position < record->count ? record->cells[position] : cell_wrap_str(STR(""));
    const struct lookup_table_column *column = &loader->columns[index];
    *value = (struct value){.text = cell_get_text(cell)};
    if (column->reader)
        value_read(column->reader, cell, context, value);
    else if (!(cell.flags & CELL_PLAIN))
        value->text = trim_text(value->text, &loader->scratch);
    if (value->flags & VALUE_MATCH_LIMIT)
        return table_reader_fail(&loader->table, loader->compiler->error,
                                 "%s: a pattern exceeded its match limit. Simplify the pattern.",
                                 loader->required_columns[index].name);
    if (!value->reason)
        return true;
    loader->scratch.len = 0;
    value_describe(&loader->scratch, &column->spec, value);
    return table_reader_fail(&loader->table, loader->compiler->error,
                             "%s: %s. Correct the cell, or the column's keys in the lookup.",
                             loader->required_columns[index].name, buf_get_cstr(&loader->scratch));
}

/* Stores the entry of the current row in `*entry`, or DICT_ABSENT if its key is empty. */
static bool find_row_entry(struct lookup_loader *loader, size_t *entry)
{
    struct lookup_rule *lookup = loader->lookup;
    struct value value = {};
    size_t key_length = 0;
    loader->key.len = 0;
    for (size_t i = 0; i < lookup->column_count; i++) {
        if (!read_table_cell(loader, i, nullptr, &value))
            return false;
        key_length += value.text.len;
        key_append_cell(&loader->key, i, value.text);
    }
    struct str key = lookup->column_count == 1 ? value.text : buf_get_str(&loader->key);
    *entry = key_length ? dict_add_key(&lookup->keys, key) : DICT_ABSENT;
    if (!key_length || lookup->date_column == NONE)
        return true;
    if (!read_table_cell(loader, loader->column_count - 1, nullptr, &value))
        return false;
    key_append_cell(&loader->key, 1, value.text);
    struct dated_entry dated = {*entry, value.number,
                                dict_add_key(&loader->dated_keys, buf_get_str(&loader->key))};
    if (dated.entry == lookup->dated_entries.count)
        *LIST_ADD(lookup->dated_entries) = dated;
    *entry = dated.entry;
    return true;
}

/* Reads the added column `index` of the current row, in the currency of its "currency_column". */
static bool read_added_cell(struct lookup_loader *loader, size_t index, struct value *value)
{
    const struct lookup_rule *lookup = loader->lookup;
    size_t unit = lookup->added_columns[index].currency_column;
    struct value currency = {};
    if (unit != NONE && !read_table_cell(loader, lookup->column_count + unit, nullptr, &currency))
        return false;
    if (!read_table_cell(loader, lookup->column_count + index,
                         &(struct value_context){.currency = currency.text}, value))
        return false;
    return unit == NONE || currency.text.len || !value->number.units ||
           table_reader_fail(&loader->table, loader->compiler->error,
                             "%s is empty, so the amount has no currency. Fill in the cell.",
                             loader->required_columns[lookup->column_count + unit].name);
}

static void save_table_row(struct lookup_loader *loader, size_t entry)
{
    struct arena *arena = &loader->compiler->rules->arena;
    size_t width = loader->lookup->table_header.count;
    struct str *cells = arena_calloc(arena, width, sizeof *cells);
    for (size_t i = 0; i < width; i++)
        cells[i] = arena_copy_str(arena, table_reader_get_cell(&loader->table, i));
    *LIST_ADD(loader->lookup->table_rows) =
        (struct lookup_table_row){entry, loader->table.record.start.line, cells};
}

static bool load_lookup_row(struct lookup_loader *loader)
{
    struct lookup_rule *lookup = loader->lookup;
    size_t entry;
    if (!find_row_entry(loader, &entry))
        return false;
    if (lookup->report_unmatched)
        save_table_row(loader, entry);
    bool is_new = entry == lookup->ambiguous.count;
    if (is_new) {
        *LIST_ADD(lookup->ambiguous) = false;
        *LIST_ADD(lookup->lines) = loader->table.record.start.line;
    } else if (entry == DICT_ABSENT || lookup->keep == KEEP_FIRST) {
        return true;
    } else if (lookup->keep == KEEP_LAST) {
        lookup->lines.items[entry] = loader->table.record.start.line;
    }
    for (size_t i = 0; i < lookup->width; i++) {
        struct value value;
        if (!read_added_cell(loader, i, &value))
            return false;
        size_t index = entry * lookup->width + i;
        if (is_new)
            LIST_ADD(lookup->cells)->len = 0;
        if (is_new && loader->has_numbers)
            LIST_ADD(lookup->numbers)->units = 0;
        if (!is_new && str_equal(lookup->cells.items[index], value.text))
            continue;
        lookup->ambiguous.items[entry] |= !is_new && lookup->keep != KEEP_LAST;
        if (lookup->ambiguous.items[entry])
            continue;
        lookup->cells.items[index] = arena_copy_str(&loader->compiler->rules->arena, value.text);
        if (loader->has_numbers)
            lookup->numbers.items[index] = value.number;
    }
    return true;
}

static bool load_lookup_table(struct lookup_loader *loader)
{
    struct rules_compiler *compiler = loader->compiler;
    if (!table_reader_open(&loader->table,
                           bundle_find_table(compiler->bundle, loader->lookup->table_name),
                           compiler->rules->input.encoding, loader->required_columns,
                           loader->column_count, compiler->error))
        return false;
    const struct source *source = &loader->table.source;
    if (loader->lookup->report_unmatched)
        loader->lookup->table_header = text_list_copy(
            &compiler->rules->arena, (struct text_list){source->names, source->width});
    enum read_result result;
    do
        result = table_reader_read_next(&loader->table, compiler->error);
    while (result == READ_RECORD && load_lookup_row(loader));
    lookup_sort_entries(loader->lookup);
    return result == READ_END;
}

/* Appends the table column `name`, which is parsed by `spec` unless that is null. */
static bool add_table_column(struct lookup_loader *loader, const cJSON *name,
                             const struct value_spec *spec)
{
    struct lookup_table_column *column = &loader->columns[loader->column_count];
    loader->required_columns[loader->column_count++].name = name->valuestring;
    if (!spec)
        return true;
    column->spec = *spec;
    if (!spec_prepare(&column->spec, loader->compiler->error))
        return compiler_fail_at(loader->compiler, name);
    column->reader = value_reader_new(&column->spec);
    return true;
}

static size_t count_names(const cJSON *names)
{
    return cJSON_IsString(names) ? 1 : (size_t)cJSON_GetArraySize(names);
}

static bool compile_lookup_key(struct lookup_loader *loader, const cJSON *object)
{
    struct rules_compiler *compiler = loader->compiler;
    const cJSON *column = json_get_member(object, "column");
    const cJSON *key = json_get_member(object, "key");
    size_t count = count_names(column);
    if (count != count_names(key))
        return compiler_fail(compiler, key, "\"column\" and \"key\" must list equally many names.");
    size_t *columns = arena_calloc(&compiler->rules->arena, count, sizeof *columns);
    loader->lookup->columns = columns;
    loader->lookup->column_count = count;
    column = column->child ? column->child : column;
    key = key->child ? key->child : key;
    for (size_t i = 0; i < count; i++, column = column->next, key = key->next)
        if (!compiler_find_output(compiler, column, column->valuestring, &columns[i]) ||
            !add_table_column(loader, key, nullptr))
            return false;
    return true;
}

/* Fails if the added column `item` has a key that needs a data row or a second output. */
static bool check_added_column_keys(struct rules_compiler *compiler, const cJSON *item)
{
    static const char *const row_keys[] = {"source", "on_error",    "raw_as",     "drop_values",
                                           "mixed",  "sign_column", "currency_as"};
    for (size_t i = 0; i < COUNT_OF(row_keys); i++)
        if (json_get_member(item, row_keys[i]))
            return compiler_fail(compiler, json_get_member(item, row_keys[i]),
                                 "\"%s\" applies only to a column of the file. Remove it.",
                                 row_keys[i]);
    return (key_get_column_type(item) != TYPE_NAME &&
            !cJSON_IsArray(json_get_member(item, "as"))) ||
           compiler_fail(compiler, item,
                         "an added column cannot be split into two names. Add it as text.");
}

/* Sets `*index` to the index in `list` of the category column that `node` names. Does nothing if
 * `node` is null. */
static bool find_currency_column(struct rules_compiler *compiler, const cJSON *list,
                                 const cJSON *node, size_t *index)
{
    if (!node)
        return true;
    *index = 0;
    JSON_EACH(item, list) {
        if (key_get_column_type(item) == TYPE_CATEGORY && !json_get_member(item, "map") &&
            (source_names_match(json_get_text(item, "name"), node->valuestring) ||
             source_names_match(json_get_text(item, "as"), node->valuestring)))
            return true;
        ++*index;
    }
    return compiler_fail(compiler, node,
                         "\"%s\" must be another item of \"add\", with \"type\": \"category\" "
                         "and no \"map\".",
                         node->valuestring);
}

/* Compiles `item` of the "add" `list`: a name, or an object with a column's keys. */
static bool compile_added_column(struct lookup_loader *loader, const cJSON *list, const cJSON *item)
{
    struct rules_compiler *compiler = loader->compiler;
    struct rules *rules = compiler->rules;
    struct column_rule column;
    const cJSON *name = cJSON_IsString(item) ? item : json_get_member(item, "name");
    const cJSON *output_name = json_get_member(item, "as");
    if (!check_added_column_keys(compiler, item) ||
        !compiler_load_column(compiler, item, &column) ||
        !find_currency_column(compiler, list, json_get_member(item, "currency_column"),
                              &column.currency_column) ||
        (column.map_name && !compile_mapping(compiler, &column, false)))
        return false;
    enum value_type type = column.spec.type;
    loader->has_numbers |= type_is_number(type) || type_is_date(type);
    loader->lookup->added_columns[loader->lookup->width++] = (struct added_column){
        column.spec.currency, column.currency_column, type == TYPE_TEXT && !column.spec.formulas};
    /* A formula in a text column rejects only the data rows that look it up. */
    column.spec.formulas |= type == TYPE_TEXT;
    column.spec.placeholders |= !json_get_member(item, "placeholders");
    loader->required_columns[loader->column_count] = (struct required_column){
        nullptr, column.aliases.items, column.aliases.count, column.optional};
    struct output_column output = {
        .kind = OUTPUT_LOOKUP, .type = type, .owner = rules->lookups.count - 1};
    return compiler_add_output(compiler, output_name ? output_name : name, output) &&
           add_table_column(loader, name, name == item ? nullptr : &column.spec);
}

static bool compile_lookup_date(struct lookup_loader *loader, const cJSON *object)
{
    struct rules_compiler *compiler = loader->compiler;
    if (!object)
        return true;
    const cJSON *name = json_get_member(object, "column");
    size_t *output = &loader->lookup->date_column;
    if (!compiler_find_output(compiler, name, name->valuestring, output))
        return false;
    if (!type_is_date(compiler->rules->outputs.items[*output].type) ||
        *output >= loader->lookup->first_output)
        return compiler_fail(compiler, name, "\"%s\" is not a date column of the file. Name one.",
                             name->valuestring);
    struct value_spec spec = spec_get_defaults(TYPE_DATE);
    keys_load_values(&section_as_of, object, &spec, &compiler->rules->arena);
    spec.required = spec.placeholders = true;
    return add_table_column(loader, json_get_member(object, "key"), &spec);
}

static void free_loader(struct lookup_loader *loader)
{
    for (size_t i = 0; i < loader->column_count; i++) {
        value_reader_free(loader->columns[i].reader);
        spec_release(&loader->columns[i].spec);
    }
    table_reader_close(&loader->table);
    dict_free(&loader->dated_keys);
    buf_free(&loader->key);
    buf_free(&loader->scratch);
}

bool compile_lookup(struct rules_compiler *compiler, const cJSON *object)
{
    struct rules *rules = compiler->rules;
    const cJSON *added = json_get_member(object, "add");
    size_t capacity = count_names(json_get_member(object, "key")) + count_names(added) + 1;
    struct lookup_loader loader = {
        .compiler = compiler,
        .lookup = LIST_ADD(rules->lookups),
        .required_columns = arena_calloc(&rules->arena, capacity, sizeof(struct required_column)),
        .columns = arena_calloc(&rules->arena, capacity, sizeof(struct lookup_table_column))};
    *loader.lookup = (struct lookup_rule){
        .date_column = NONE,
        .first_output = rules->outputs.count,
        .added_columns = arena_calloc(&rules->arena, capacity, sizeof(struct added_column)),
        .on_error = FATE_QUARANTINED};
    keys_load_values(&section_lookup, object, loader.lookup, &rules->arena);
    bool ok = compile_lookup_key(&loader, object);
    JSON_EACH(item, added)
        ok = ok && compile_added_column(&loader, added, item);
    ok = ok && compile_lookup_date(&loader, json_get_member(object, "as_of")) &&
         load_lookup_table(&loader);
    free_loader(&loader);
    return ok;
}
