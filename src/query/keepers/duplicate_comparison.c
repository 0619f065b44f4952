/* duplicate_comparison.c - reads the cleaned cells of duplicate rows, and finds the columns that
 * differ. */
#include "query/keepers/keepers.h"

static void copy_row_cells(struct duplicate_comparison *comparison, const struct row_schema *schema,
                           const struct row *row, struct str *cells, bool *differs)
{
    for (size_t i = 0; i < comparison->column_count; i++) {
        const char *name = comparison->columns[i];
        size_t output = i < schema->output_count && strcmp(schema->outputs[i].name, name) == 0
                            ? i
                            : row_schema_find_output(schema, name);
        cells[i] = arena_copy_str(
            &comparison->arena, row->has_values && output != NONE ? row->outputs[output] : STR(""));
        differs[i] |= !str_equal(cells[i], comparison->cells[i]);
    }
    comparison->row_count++;
}

bool duplicate_comparison_read(struct run *run, const struct delivery_row *rows, size_t count,
                               struct duplicate_comparison *comparison, struct error *error)
{
    duplicate_comparison_free(comparison);
    if (!run_get_rows(run, error))
        return false;
    const struct row_schema *schema = run_rows_get_schema(run->rows);
    size_t column_count = schema->output_count;
    struct str *cells = arena_calloc(&comparison->arena, count * column_count, sizeof *cells);
    bool *differs = arena_calloc(&comparison->arena, column_count, sizeof *differs);
    comparison->column_count = column_count;
    comparison->columns =
        arena_calloc(&comparison->arena, column_count, sizeof *comparison->columns);
    comparison->cells = cells;
    comparison->differs = differs;
    for (size_t i = 0; i < column_count; i++)
        comparison->columns[i] = arena_strdup(&comparison->arena, schema->outputs[i].name);
    for (size_t i = 0; i < count; i++) {
        struct run *owner = delivery_rows_get_run(run, rows[i].delivery, error);
        const struct row *row =
            owner ? run_rows_read(owner->rows, rows[i].location, error) : nullptr;
        if (!row)
            return false;
        copy_row_cells(comparison, run_rows_get_schema(owner->rows), row, cells + i * column_count,
                       differs);
    }
    return true;
}

void duplicate_comparison_free(struct duplicate_comparison *comparison)
{
    arena_free(&comparison->arena);
    *comparison = (struct duplicate_comparison){};
}
