#include "ui/widgets/group_rows.h"

#include <stdlib.h>

#include "query/rows/query_reader.h"
#include "state/groups.h"
#include "ui/actions/row_actions.h"
#include "ui/widgets/column_ranking.h"

enum {
    SAMPLE_ROW_COUNT = 8
};

static void add_location_columns(const struct session *session, struct table *table)
{
    if (session->run->job.input_count > 1)
        table_add_column(table, "File", COLUMN_TEXT);
    table_add_column(table, "Line", COLUMN_NUMBER);
    table->pinned_count = table->columns.count;
}

static void put_location(const struct session *session, struct row_location location,
                         struct table_row *out)
{
    if (session->run->job.input_count > 1)
        table_put_cstr(out, ROLE_FAINT, session->run->job.inputs[location.file].name);
    table_put_count(out, ROLE_FAINT, location.line);
}

/* Returns the row at `index` in the group of `group_rows`, or null. */
static const struct row *read_member(struct group_rows *group_rows, uint64_t index)
{
    struct error error;
    struct session *session = group_rows->session;
    struct row_location location = group_rows->group.first_row;
    return group_rows->group.level == LEVEL_COLUMN ||
                   session_check_result(session,
                                        index_read_member(session->run->index, &group_rows->group,
                                                          index, &location, &error),
                                        &error)
               ? session_read_row(session, location)
               : nullptr;
}

static size_t find_stake_field(const struct row_schema *schema)
{
    bool is_input_value =
        schema->stake != NONE && schema->outputs[schema->stake].kind == OUTPUT_VALUE;
    return is_input_value ? schema->outputs[schema->stake].owner : NONE;
}

static void select_fields(struct group_rows *group_rows, uint64_t row_count)
{
    const struct row_schema *schema = run_rows_get_schema(group_rows->session->rows);
    const char *column =
        groups_get_main_column(group_rows->session->run->rules, &group_rows->group);
    size_t problem_field = row_schema_find_field(schema, column);
    struct column_sample *samples = mem_calloc(schema->field_count, sizeof *samples);
    for (size_t i = 0; i < schema->field_count; i++)
        samples[i] = (struct column_sample){.name = schema->fields[i].name,
                                            .type = schema->fields[i].column->spec.type,
                                            .is_stake = i == find_stake_field(schema)};
    for (uint64_t index = 0; index < min_size(row_count, SAMPLE_ROW_COUNT); index++) {
        const struct row *row = read_member(group_rows, index);
        for (size_t i = 0; row && row->has_values && i < schema->field_count; i++)
            column_sample_add_cell(&samples[i], cell_get_text(row->cells[i]), i == problem_field);
    }
    uint32_t *order = column_ranking_sort(samples, schema->field_count);
    for (size_t i = 0; i < schema->field_count; i++)
        *LIST_ADD(group_rows->fields) = order[i];
    free(order);
    free(samples);
}

bool group_rows_open(struct group_rows *group_rows, struct session *session, int64_t id,
                     struct table *table)
{
    group_rows_free(group_rows);
    group_rows->session = session;
    table_clear_columns(table);
    table_set_row_count(table, 0);
    if (!session_read_group(session, id, &group_rows->arena, &group_rows->group))
        return false;
    const struct row *first_row = session_read_row(session, group_rows->group.first_row);
    if (!first_row)
        return false;
    table_set_row_count(
        table, group_rows->group.level == LEVEL_COLUMN ? 1 : group_rows->group.member_count);
    if (first_row->has_values)
        select_fields(group_rows, table->row_count);
    add_location_columns(session, table);
    const struct input_field *fields = run_rows_get_schema(session->rows)->fields;
    for (size_t i = 0; i < group_rows->fields.count; i++) {
        const struct input_field *field = &fields[group_rows->fields.items[i]];
        /* The first field has the problem, so it is clipped last. */
        enum table_column_kind text_kind = i ? COLUMN_TEXT : COLUMN_LABEL;
        table_add_column(table, field->name,
                         type_is_number(field->column->spec.type) ? COLUMN_NUMBER : text_kind);
    }
    table->wrapping = group_rows->fields.count ? WRAP_INTO_SPARE_LINES : WRAP_ALWAYS;
    if (!group_rows->fields.count)
        table_add_column(table, "As in the file", COLUMN_TEXT);
    return true;
}

void group_rows_free(struct group_rows *group_rows)
{
    free(group_rows->fields.items);
    arena_free(&group_rows->arena);
    *group_rows = (struct group_rows){};
}

static bool has_field_problem(const struct row *row, size_t field)
{
    for (size_t i = 0; i < row->problem_count; i++)
        if (row->problems[i].field == field)
            return true;
    return false;
}

void group_rows_fill_row(struct group_rows *group_rows, uint64_t index, struct table_row *out)
{
    const struct row *row = read_member(group_rows, index);
    const struct input_field *fields = run_rows_get_schema(group_rows->session->rows)->fields;
    if (!row)
        return;
    put_location(group_rows->session, row->location, out);
    if (!group_rows->fields.count)
        table_put_text(out, ROLE_TEXT, row->record->raw);
    for (size_t i = 0; row->has_values && i < group_rows->fields.count; i++) {
        size_t field = group_rows->fields.items[i];
        enum value_type type = fields[field].column->spec.type;
        if (has_field_problem(row, field))
            view_format_cell(&out->text, cell_get_text(row->cells[field]));
        else if (type_is_number(type) && row->values[field].text.len)
            query_format_value(&out->text, type, row->values[field].text);
        else
            buf_add_str(&out->text, cell_get_text(row->cells[field]));
        table_flush_cell(out, has_field_problem(row, field) ? ROLE_WARNING : ROLE_TEXT);
    }
    if (row_is_decided(group_rows->session, row))
        table_put_marker(out, MARKER_DECIDED);
}
