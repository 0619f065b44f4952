#include "state/columns.h"

#include "base/name_suggester.h"
#include "input/source.h"

static bool report_unknown_column(const struct row_schema *schema, const char *column,
                                  struct error *error)
{
    struct buf names = {};
    for (size_t i = 0; i < schema->field_count; i++)
        buf_printf(&names, "%s%s", i ? ", " : "", schema->fields[i].name);
    for (size_t i = 0; i < schema->output_count; i++)
        if (schema->outputs[i].kind != OUTPUT_VALUE)
            buf_printf(&names, ", %s", schema->outputs[i].name);
    error_write(error, STATUS_USAGE, "There is no column \"%s\". The columns are: %s.", column,
                buf_get_cstr(&names));
    buf_free(&names);
    return false;
}

bool columns_find_by_name(const struct row_schema *schema, const char *name, size_t *field,
                          size_t *output, struct error *error)
{
    *output = NONE;
    for (*field = 0; *field < schema->field_count; ++*field)
        if (source_names_match(schema->fields[*field].name, name))
            return true;
    for (*output = 0; *output < schema->output_count; ++*output) {
        const struct output_column *candidate = &schema->outputs[*output];
        *field = candidate->kind == OUTPUT_VALUE ? candidate->owner : NONE;
        if (source_names_match(candidate->name, name))
            return true;
    }
    return report_unknown_column(schema, name, error);
}

size_t columns_find_field(const struct rules *rules, const struct row_schema *schema,
                          const char *name)
{
    size_t field = rules_find_column(rules, name);
    for (size_t i = rules->columns.count; field == NONE && i < schema->field_count; i++)
        if (source_names_match(schema->fields[i].name, name))
            field = i;
    return field;
}

bool columns_report_unknown_field(const struct row_schema *schema, const char *name,
                                  struct error *error)
{
    struct name_suggester suggester = {.input = str_from_cstr(name)};
    for (size_t i = 0; i < schema->field_count; i++)
        name_suggester_add_candidate(&suggester, schema->fields[i].name);
    if (suggester.best)
        return error_set(error, STATUS_USAGE, "There is no column \"%s\". Did you mean %s?", name,
                         suggester.best);
    return error_set(error, STATUS_USAGE,
                     "There is no column \"%s\". rowcall explain LINE shows a row's columns.",
                     name);
}
