#include "dedupe/similar_rows.h"

#include <stdlib.h>

#include "base/name_suggester.h"
#include "input/source.h"

static size_t find_output(const struct row_schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->output_count; i++)
        if (source_names_match(schema->outputs[i].name, name))
            return i;
    return NONE;
}

static bool report_unknown_column(const struct row_schema *schema, const char *name,
                                  struct error *error)
{
    struct name_suggester suggester = {.input = str_from_cstr(name)};
    for (size_t i = 0; i < schema->output_count; i++)
        name_suggester_add_candidate(&suggester, schema->outputs[i].name);
    if (suggester.best)
        return error_set(error, STATUS_USAGE, "There is no column \"%s\". Did you mean %s?", name,
                         suggester.best);
    return error_set(error, STATUS_USAGE,
                     "There is no column \"%s\". The header of clean.csv names the columns.", name);
}

/* Sets the entry of `roles`, which is indexed by output, for each of `names`. */
static bool assign_role(const struct rules *rules, const struct row_schema *schema,
                        struct text_list names, enum linkage_role role, enum linkage_role *roles,
                        struct error *error)
{
    for (size_t i = 0; i < names.count; i++) {
        size_t output = find_output(schema, names.items[i]);
        if (output == NONE)
            output = row_schema_map_output(schema, rules, rules_find_output(rules, names.items[i]));
        if (output == NONE)
            return report_unknown_column(schema, names.items[i], error);
        const char *name = schema->outputs[output].name;
        if (role == LINKAGE_WINDOW && !type_is_date(schema->outputs[output].type))
            return error_set(error, STATUS_USAGE,
                             "A date window needs a date column, and \"%s\" is of type %s. Name "
                             "another column, or give this one the type date in the rules.",
                             name, type_get_name(schema->outputs[output].type));
        /* LINKAGE_EXACT has precedence, because equal dates are within any window. */
        if (roles[output] != LINKAGE_EXACT)
            roles[output] = role;
    }
    return true;
}

/* Returns true if `output` is the stake or is parsed from an input column, and is not the running
 * balance. */
static bool is_independent_output(const struct rules *rules, const struct row_schema *schema,
                                  size_t output)
{
    if (rules->balance.is_enabled &&
        output == row_schema_map_output(schema, rules, rules->balance.column))
        return false;
    const struct output_column *column = &schema->outputs[output];
    return output == schema->stake ||
           (column->kind <= OUTPUT_SECOND &&
            schema->fields[column->owner].column->origin == ORIGIN_HEADER);
}

static bool is_answered_pair(const void *answers, uint64_t a, uint64_t b)
{
    return answer_index_has_pair(answers, a, b);
}

bool similar_rows_init(struct similar_rows *rows, const struct similar_rule *rule,
                       const struct job *job, const struct job *answers_job,
                       const struct row_schema *schema, struct error *error)
{
    const struct rules *rules = job->rules;
    *rows = (struct similar_rows){.answers = answer_index_new(answers_job)};
    rows->table = (struct linkage_table){.are_separated = is_answered_pair,
                                         .context = rows->answers,
                                         .window_days = (uint32_t)rule->window_days};
    rows->has_answers = answers_job->answer_count;
    enum linkage_role *roles = mem_calloc(schema->output_count, sizeof *roles);
    const struct text_list dates = {&rule->date_column, rule->date_column != nullptr};
    bool ok = assign_role(rules, schema, rule->columns, LINKAGE_COMPARED, roles, error) &&
              assign_role(rules, schema, rule->exact, LINKAGE_EXACT, roles, error) &&
              assign_role(rules, schema, dates, LINKAGE_WINDOW, roles, error);
    size_t requested_count = 0;
    for (size_t i = 0; ok && i < schema->output_count; i++) {
        requested_count += roles[i] != LINKAGE_OPTIONAL;
        if (roles[i] == LINKAGE_OPTIONAL &&
            (rule->columns.count || !is_independent_output(rules, schema, i)))
            continue;
        *LIST_ADD(rows->outputs) = i;
        *LIST_ADD(rows->table.columns) = (struct linkage_column){.name = schema->outputs[i].name,
                                                                 .role = roles[i],
                                                                 .type = schema->outputs[i].type,
                                                                 .is_stake = i == schema->stake};
    }
    free(roles);
    return ok && (requested_count <= LINKAGE_COLUMNS_MAX ||
                  error_set(error, STATUS_USAGE,
                            "A search compares at most %d columns, and %zu are named. Name fewer.",
                            LINKAGE_COLUMNS_MAX, requested_count));
}

void similar_rows_set_schema(struct similar_rows *rows, const struct row_schema *schema)
{
    for (size_t i = 0; i < rows->outputs.count; i++)
        rows->outputs.items[i] = find_output(schema, rows->table.columns.items[i].name);
}

void similar_rows_add_row(struct similar_rows *rows, const struct row *row)
{
    for (size_t i = 0; i < rows->outputs.count; i++) {
        struct linkage_column *column = &rows->table.columns.items[i];
        size_t output = rows->outputs.items[i];
        struct str text = output == NONE ? STR("") : row->outputs[output];
        if (text.len && type_is_number(column->type) && row->amounts[output].currency.len) {
            rows->cell.len = 0;
            buf_add_str(&rows->cell, text);
            buf_add_str(&rows->cell, row->amounts[output].currency);
            text = buf_get_str(&rows->cell);
        }
        linkage_column_add_cell(column, text);
    }
    uint64_t fingerprint = rows->has_answers ? row_compute_fingerprint(row) : 0;
    if (rows->has_answers && answer_index_has_row(rows->answers, fingerprint))
        *LIST_ADD(rows->table.constraints) =
            (struct linkage_constraint){(uint32_t)rows->locations.count, fingerprint};
    *LIST_ADD(rows->locations) = row->location;
}

void similar_rows_free(struct similar_rows *rows)
{
    linkage_table_free(&rows->table);
    if (rows->answers)
        answer_index_free(rows->answers);
    free(rows->outputs.items);
    free(rows->locations.items);
    buf_free(&rows->cell);
}
