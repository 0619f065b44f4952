#include "rules/examples.h"

#include "base/shell.h"
#include "rules/mapping_table.h"
#include "value/value.h"

bool examples_open_table(struct table_reader *table, const struct bundle_file *file,
                         const char *encoding, struct error *error)
{
    static const struct required_column columns[EXAMPLE_FIELD_COUNT] = {
        {.name = "column"}, {.name = "input"}, {.name = "expected"}};
    return table_reader_open(table, file, encoding, columns, COUNT_OF(columns), error);
}

struct str examples_get_cell(const struct table_reader *table, enum example_field field)
{
    return mapping_table_unescape_cell(
        table_reader_get_cell(table, table->source.positions[field]));
}

const char *examples_compute_result(const struct value_spec *spec, struct str input,
                                    struct arena *arena)
{
    struct value_reader *reader = value_reader_new(spec);
    struct value value;
    value_read(reader, cell_wrap_str(input), nullptr, &value);
    struct buf result = {};
    if (value.reason) {
        buf_printf(&result, "!%s", reason_get_info(value.reason)->code);
    } else {
        buf_add_str(&result, value.text);
        if (spec->type == TYPE_NAME && value.second.len)
            buf_printf(&result, "%s%.*s", result.len ? " " : "", STR_ARG(value.second));
    }
    value_reader_free(reader);
    return arena_consume_buf(arena, &result);
}

static void evaluate_example(const struct rules *rules, const struct table_reader *table,
                             struct example_results *results)
{
    struct arena *arena = &results->arena;
    struct str input = examples_get_cell(table, EXAMPLE_INPUT);
    struct example_failure example = {
        .line = table->record.start.line,
        .column = arena_copy_str(arena, str_strip(examples_get_cell(table, EXAMPLE_COLUMN))).ptr,
        .input = arena_copy_str(arena, input).ptr,
        .expected = arena_copy_str(arena, examples_get_cell(table, EXAMPLE_EXPECTED)).ptr};
    size_t column = rules_find_column(rules, example.column);
    if (column != NONE)
        example.actual = examples_compute_result(&rules->columns.items[column].spec, input, arena);
    results->example_count++;
    if (!example.actual || strcmp(example.actual, example.expected) != 0)
        *ARENA_LIST_ADD(arena, results->failures) = example;
}

bool examples_evaluate(const struct rules *rules, const struct bundle *bundle,
                       struct example_results *results, struct error *error)
{
    if (!rules->examples_name)
        return true;
    const struct bundle_file *file = bundle_find_table(bundle, rules->examples_name);
    struct table_reader table;
    enum read_result result = READ_FAILED;
    results->path = arena_strdup(&results->arena, file->path);
    if (examples_open_table(&table, file, rules->input.encoding, error))
        while ((result = table_reader_read_next(&table, error)) == READ_RECORD)
            evaluate_example(rules, &table, results);
    table_reader_close(&table);
    return result == READ_END;
}

void examples_describe_failure(struct buf *out, const struct example_failure *failure)
{
    buf_printf(out, "%s: \"%s\" ", failure->column, failure->input);
    if (failure->actual)
        buf_printf(out, "gives \"%s\", not \"%s\"", failure->actual, failure->expected);
    else
        buf_add_cstr(out, "cannot be read, because the rules declare no such column");
}

static struct str make_example_key(const struct example_failure *example, struct buf *key)
{
    key->len = 0;
    key_append_cell(key, 0, str_from_cstr(example->column));
    key_append_cell(key, 1, str_from_cstr(example->input));
    key_append_cell(key, 2, str_from_cstr(example->expected));
    return buf_get_str(key);
}

/* Adds the key of each example that fails in `bundle` to `keys`. Adds none if `bundle` is
 * invalid. */
static void collect_failure_keys(const struct bundle *bundle, struct dict *keys)
{
    struct error ignored;
    struct rules *rules = rules_compile(bundle, &ignored);
    struct example_results results = {};
    struct buf key = {};
    if (rules && examples_evaluate(rules, bundle, &results, &ignored))
        LIST_EACH(failure, results.failures)
            dict_add_key(keys, make_example_key(failure, &key));
    buf_free(&key);
    arena_free(&results.arena);
    rules_free(rules);
}

static bool report_broken_example(const char *path, const struct example_failure *failure,
                                  size_t broken_count, struct error *error)
{
    struct buf message = {};
    buf_add_cstr(&message, "Your pending decisions would break ");
    buf_add_count_and_noun(&message, broken_count, "example");
    buf_printf(&message, ", so nothing was changed. %s, line %u: ", path, failure->line);
    examples_describe_failure(&message, failure);
    buf_add_cstr(&message, ". Undo the decision");
    if (failure->actual) {
        buf_add_cstr(&message,
                     " or, if the new result is right, record it: rowcall decide example");
        shell_append_argument(&message, str_from_cstr(failure->column));
        shell_append_argument(&message, str_from_cstr(failure->input));
    }
    error_write(error, STATUS_USAGE, "%s%s", buf_get_cstr(&message), failure->actual ? "" : ".");
    buf_free(&message);
    return false;
}

bool examples_check_edits(const struct rules *rules, const struct bundle *edited,
                          const struct bundle *original, struct error *error)
{
    struct example_results results = {};
    struct dict known_failures = {};
    struct buf key = {};
    const struct example_failure *first_broken = nullptr;
    size_t broken_count = 0;
    bool ok = bundle_has_same_content(edited, original) ||
              examples_evaluate(rules, edited, &results, error);
    if (ok && results.failures.count)
        collect_failure_keys(original, &known_failures);
    LIST_EACH(failure, results.failures)
        if (dict_find_key(&known_failures, make_example_key(failure, &key)) == DICT_ABSENT &&
            !broken_count++)
            first_broken = failure;
    ok = ok &&
         (!first_broken || report_broken_example(results.path, first_broken, broken_count, error));
    buf_free(&key);
    dict_free(&known_failures);
    arena_free(&results.arena);
    return ok;
}
