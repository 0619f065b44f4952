/* mapping_loader.c - loads a column's mapping table. */
#include "rules/compile/compiler.h"
#include "rules/mapping_table.h"
#include "value/currency.h"
#include "value/value.h"

struct mapping_loader {
    struct mapping_table map;
    const struct column_rule *column;
    struct mapping *mapping;
    bool factor_used;            /* true if any column applies the factors of this table */
    bool has_match_kind;         /* a cell of the "match" column names a kind */
    uint32_t unknown_match_line; /* of the first cell that does not, or 0 */
    struct value_spec factor_spec;
    struct value_reader *factor_reader;
};

/* Returns true if `factor` is the integer part of an unquoted number such as 1,5, whose "5" was
 * read as the `by` cell of the current row of `map`. */
static bool is_split_factor(const struct mapping_table *map, struct str factor)
{
    uint64_t number;
    size_t next = map->positions[MAP_FACTOR] + 1;
    return map->table.source.delimiter == ',' && !memchr(factor.ptr, '.', factor.len) &&
           next == map->positions[MAP_BY] &&
           str_to_uint(table_reader_get_cell(&map->table, next), &number) &&
           map->table.record.count != map->table.source.width;
}

static bool read_factor(struct mapping_loader *loader, struct str text, struct decimal *factor,
                        struct error *error)
{
    const struct table_reader *table = &loader->map.table;
    if (is_split_factor(&loader->map, text))
        return table_reader_fail(table, error,
                                 "the factor looks split at a comma. Write it like 0.01.");
    struct cell cell = cell_wrap_str(text);
    /* If the delimiter is ';', the point in 1.000 may be a thousands separator. */
    if (table->source.delimiter != ';' && decimal_parse(text, factor))
        cell.flags = CELL_NUMBER;
    struct value value;
    value_read(loader->factor_reader, cell, nullptr, &value);
    if (value.reason == REASON_AMBIGUOUS_NUMBER)
        return table_reader_fail(
            table, error,
            "the factor \"%.*s\" can be read two ways. Write a thousand as 1000, "
            "and give a fraction a fourth decimal.",
            STR_ARG(text));
    if (value.reason != REASON_NONE || !(value.flags & VALUE_AMOUNT))
        return table_reader_fail(table, error,
                                 "the factor \"%.*s\" is not a number. Write one like 0.01 or -1.",
                                 STR_ARG(text));
    *factor = value.number;
    return factor->units != 0 || table_reader_fail(table, error,
                                                   "a factor of 0 would make every amount zero. To "
                                                   "drop such rows, use \"drop_values\".");
}

/* A "match" column in which no cell names a kind is the user's own, and is ignored. */
static enum match_kind read_match_kind(struct mapping_loader *loader)
{
    struct str name = str_strip(mapping_table_get_cell(&loader->map, MAP_MATCH));
    enum match_kind kind = match_kind_find(name);
    loader->has_match_kind |= name.len && kind != MATCH_KIND_COUNT;
    if (kind == MATCH_KIND_COUNT && !loader->unknown_match_line)
        loader->unknown_match_line = loader->map.table.record.start.line;
    return kind == MATCH_KIND_COUNT ? MATCH_EXACT : kind;
}

static bool prepare_patterns(struct mapping_loader *loader, const char *path, struct error *error)
{
    uint32_t line = loader->unknown_match_line;
    bool ok = line && loader->has_match_kind
                  ? error_set(error, STATUS_USAGE,
                              "\"match\" must be empty, exact, prefix, contains or regex.")
                  : mapping_prepare_patterns(loader->mapping, &line, error);
    for (size_t i = 0; ok && i < loader->mapping->rows.count; i++) {
        const struct mapping_row *row = &loader->mapping->rows.items[i];
        line = row->line;
        if (row->match != MATCH_EXACT && !row->from.len)
            ok = error_set(error, STATUS_USAGE,
                           "an empty \"from\" would match every cell. For that, use the regex ^.");
    }
    return ok || error_prefix(error, "%s, line %u", path, line);
}

static bool load_mapping_row(struct mapping_loader *loader, struct error *error)
{
    const struct table_reader *table = &loader->map.table;
    struct str factor = str_strip(mapping_table_get_cell(&loader->map, MAP_FACTOR));
    struct mapping_row row = {.from = mapping_table_get_cell(&loader->map, MAP_FROM),
                              .to = mapping_table_get_cell(&loader->map, MAP_TO),
                              .has_factor = factor.len > 0,
                              .match = read_match_kind(loader),
                              .line = table->record.start.line};
    if (!row.has_factor && !str_strip(row.from).len && !str_strip(row.to).len)
        return true;
    if (row.has_factor && !loader->factor_used)
        return table_reader_fail(
            table, error,
            "nothing uses this factor. Make \"%s\" an amount's \"currency_column\" "
            "or \"sign_column\", or remove the factor.",
            loader->column->name);
    if (!row.has_factor && loader->column->spec.gives_factor)
        return table_reader_fail(
            table, error,
            "\"%.*s\" needs a factor, since \"%s\" decides what amounts are worth. "
            "Give 1 to leave them as they are, 0.01 for cents or -1 for a debit.",
            STR_ARG(row.from), loader->column->name);
    if (row.has_factor && !read_factor(loader, factor, &row.factor, error))
        return false;
    const struct mapping_row *earlier = mapping_add_row(loader->mapping, &row);
    return !earlier ||
           table_reader_fail(
               table, error,
               "\"%.*s\" is also mapped on line %u, with another result. Remove one of the "
               "two rows.",
               STR_ARG(row.from), earlier->line);
}

static bool load_rows(struct mapping_loader *loader, struct error *error)
{
    loader->factor_spec = spec_get_defaults(TYPE_DECIMAL);
    if (!spec_prepare(&loader->factor_spec, error))
        return false;
    loader->factor_reader = value_reader_new(&loader->factor_spec);
    enum read_result result;
    do
        result = table_reader_read_next(&loader->map.table, error);
    while (result == READ_RECORD && load_mapping_row(loader, error));
    value_reader_free(loader->factor_reader);
    spec_release(&loader->factor_spec);
    return result == READ_END;
}

/* Returns true if `row->from` is a mixed-case variant of `row->to`, such as USd, and `row->factor`
 * is not 1. Excludes GBp, which is matched case-sensitively. */
static bool is_case_dependent_row(const struct mapping_row *row)
{
    bool upper = false;
    bool lower = false;
    for (size_t i = 0; i < row->from.len; i++) {
        upper |= row->from.ptr[i] != ascii_lower(row->from.ptr[i]);
        lower |= row->from.ptr[i] != ascii_upper(row->from.ptr[i]);
    }
    return upper && lower && !currency_is_pence(row->from) &&
           str_equal_caseless(row->from, row->to) &&
           decimal_compare(row->factor, (struct decimal){1, 0}) != 0;
}

static bool check_currency_row(const struct mapping *mapping, const struct mapping_row *row,
                               struct buf *scratch, struct error *error)
{
    if (is_case_dependent_row(row))
        return error_set(error, STATUS_USAGE,
                         "letter case is ignored, so the factor of \"%s\" would also apply to "
                         "every other spelling of %s. If that is right, write it in capitals; if "
                         "not, have the export give this unit a code of its own.",
                         row->from.ptr, row->to.ptr);
    const struct mapping_row *next =
        row->to.len ? mapping_find_row(mapping, row->to, scratch) : nullptr;
    return !next || str_equal(next->to, row->to) ||
           error_set(error, STATUS_USAGE,
                     "\"%s\" is itself mapped, on line %u, and a cell is mapped only once. Map "
                     "\"%s\" straight to its currency, with the whole factor.",
                     row->to.ptr, next->line, row->from.ptr);
}

/* Runs check_currency_row on each row of `mapping` to reject case-dependent and chained mappings,
 * which produce incorrect totals. `path` prefixes the error message. */
static bool check_currencies(const struct mapping *mapping, const char *path, struct error *error)
{
    struct buf scratch = {};
    bool ok = true;
    for (size_t i = 0; ok && i < mapping->rows.count; i++)
        ok = check_currency_row(mapping, &mapping->rows.items[i], &scratch, error) ||
             error_prefix(error, "%s, line %u", path, mapping->rows.items[i].line);
    buf_free(&scratch);
    return ok;
}

bool compile_mapping(struct rules_compiler *compiler, struct column_rule *column,
                     bool gives_currency)
{
    struct rules *rules = compiler->rules;
    const struct bundle_file *file = bundle_find_table(compiler->bundle, column->map_name);
    struct mapping_loader loader = {
        .column = column,
        .mapping = arena_calloc(&rules->arena, 1, sizeof(struct mapping)),
        .factor_used = compiler->factor_used[file - compiler->bundle->files.items]};
    loader.mapping->exact = column->spec.type == TYPE_ID;
    *LIST_ADD(rules->mappings) = loader.mapping;
    column->spec.map = loader.mapping;
    bool ok = mapping_table_open(&loader.map, file, rules->input.encoding, compiler->error) &&
              load_rows(&loader, compiler->error) &&
              prepare_patterns(&loader, file->path, compiler->error);
    table_reader_close(&loader.map.table);
    return ok && (!gives_currency || check_currencies(loader.mapping, file->path, compiler->error));
}
