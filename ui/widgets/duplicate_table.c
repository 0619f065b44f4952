#include "ui/widgets/duplicate_table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "query/rows/query_reader.h"
#include "ui/widgets/column_ranking.h"

enum {
    NAME_COLUMN_WIDTH = 20,
    ROW_COLUMN_WIDTH = 24,
    SAMPLE_ROW_COUNT = 8,
};

struct duplicate_table_state {
    struct duplicate_comparison comparison;
    LIST(size_t) column_order; /* column indexes in display order */
    size_t selected_index;     /* index of the selected row among the displayed rows, or NONE */
    const struct selection *marked;
    const struct report *report;
};

size_t duplicate_table_find_preferred_row(const struct session *session,
                                          const struct duplicate_group *group)
{
    size_t preferred = NONE;
    for (size_t i = 0; i < session->preferred.count; i++)
        for (size_t k = 0; k < group->count; k++)
            if (session->preferred.items[i].action == ROW_PREFER &&
                group->rows[k].delivery == session->run->delivery->number &&
                row_location_equal(group->rows[k].location, session->preferred.items[i].location))
                preferred = k;
    return preferred;
}

static enum value_type get_output_type(const struct report *report, const char *name)
{
    LIST_EACH(output, report->outputs) {
        if (strcmp(output->name, name) == 0)
            return output->type;
    }
    return TYPE_TEXT;
}

/* Adds the cells of evenly spaced rows of the first input to the `count` `samples`. */
static void sample_input_rows(struct session *session, struct column_sample *samples, size_t count)
{
    const struct row_schema *schema = run_rows_get_schema(session->rows);
    size_t input_count;
    uint64_t line_count = index_get_inputs(session->run->index, &input_count)[0].lines;
    for (uint64_t line = 1; line <= line_count; line += line_count / SAMPLE_ROW_COUNT + 1) {
        const struct row *row = session_read_row(session, (struct row_location){0, (uint32_t)line});
        for (size_t i = 0; row && row->has_values && i < count; i++) {
            size_t field = row_schema_find_field(schema, samples[i].name);
            if (field != NONE)
                column_sample_add_cell(&samples[i], row->values[field].text, false);
        }
    }
}

/* Sets `state->column_order`: the differing columns, then the equal ones, each ranked. */
static void order_columns(struct session *session, struct duplicate_table_state *state)
{
    const struct duplicate_comparison *comparison = &state->comparison;
    size_t count = comparison->column_count;
    struct column_sample *samples = mem_calloc(count, sizeof *samples);
    for (size_t i = 0; i < count; i++) {
        const char *name = comparison->columns[i];
        samples[i] = (struct column_sample){
            .name = name,
            .type = get_output_type(state->report, name),
            .is_stake = strcmp(name, session->run->record->stake_column) == 0};
        column_sample_add_cell(&samples[i], comparison->cells[i], false);
    }
    sample_input_rows(session, samples, count);
    uint32_t *order = column_ranking_sort(samples, count);
    for (int differing = 1; differing >= 0; differing--)
        for (size_t i = 0; i < count; i++)
            if (comparison->differs[order[i]] == differing)
                *LIST_ADD(state->column_order) = order[i];
    free(order);
    free(samples);
}

static void fill_comparison_row(void *context, uint64_t index, struct table_row *row)
{
    const struct duplicate_table_state *state = context;
    const struct duplicate_comparison *comparison = &state->comparison;
    size_t column = state->column_order.items[index];
    bool differs = comparison->differs[column];
    table_put_marker(row, differs ? MARKER_DIFFERS : MARKER_NONE);
    table_put_cstr(row, differs ? ROLE_TEXT : ROLE_FAINT, comparison->columns[column]);
    for (size_t i = 0; i < comparison->row_count; i++) {
        struct str cell = comparison->cells[i * comparison->column_count + column];
        enum theme_role role = i == state->selected_index ? ROLE_INVALID : ROLE_WARNING;
        query_format_value(&row->text, get_output_type(state->report, comparison->columns[column]),
                           cell.len || !differs ? cell : STR("(empty)"));
        table_flush_cell(row, differs ? role : ROLE_FAINT);
    }
}

static void add_table_columns(struct session *session, const struct duplicate_group *group,
                              size_t first, const struct duplicate_table_state *state,
                              struct table *table)
{
    size_t preferred = duplicate_table_find_preferred_row(session, group);
    struct buf title = {};
    table_add_column(table, "", COLUMN_TEXT);
    for (size_t i = 0; i < state->comparison.row_count; i++) {
        buf_add_cstr(&title, i == state->selected_index ? "[" : "");
        struct delivery_row row = group->rows[first + i];
        if (state->marked && selection_contains(state->marked, first + i))
            buf_add_cstr(&title, "● ");
        if (row.delivery == session->run->delivery->number)
            run_describe_location(&title, session->run, row.location);
        else
            buf_printf(&title, "delivery %" PRId64 ", line %" PRIu32, row.delivery,
                       row.location.line);
        buf_add_cstr(&title, first + i == preferred           ? " ✓"
                             : first + i == group->kept_index ? ", kept"
                                                              : "");
        buf_add_cstr(&title, i == state->selected_index ? "]" : "");
        table_add_column(table, buf_get_cstr(&title), COLUMN_TEXT);
        table->columns.items[i + 1].is_highlighted = i == state->selected_index;
        title.len = 0;
    }
    buf_free(&title);
}

void duplicate_table_draw(struct session *session, const struct duplicate_group *group,
                          size_t selected_index, const struct selection *marked,
                          struct table *table, struct screen_area area)
{
    size_t max_count =
        (size_t)(line_writer_new(0).end_x + 2 - NAME_COLUMN_WIDTH) / ROW_COLUMN_WIDTH;
    max_count = max_count < 2 ? 2 : max_count;
    size_t count = group->count < max_count ? group->count : max_count;
    size_t first =
        selected_index != NONE && selected_index >= count ? selected_index + 1 - count : 0;
    struct duplicate_table_state state = {
        .selected_index = selected_index == NONE ? NONE : selected_index - first,
        .marked = marked,
        .report = session->run->report};
    struct error error;
    table_clear_columns(table);
    if (session_check_result(session,
                             duplicate_comparison_read(session->run, group->rows + first, count,
                                                       &state.comparison, &error),
                             &error)) {
        order_columns(session, &state);
        add_table_columns(session, group, first, &state, table);
        table->fill_row = fill_comparison_row;
        table->context = &state;
        table->wrapping = WRAP_INTO_SPARE_LINES;
        table_set_row_count(table, state.column_order.count);
        table_draw(table, area);
        table->context = nullptr;
    }
    duplicate_comparison_free(&state.comparison);
    free(state.column_order.items);
}
