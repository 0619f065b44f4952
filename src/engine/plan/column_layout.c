#include "engine/plan/column_layout.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "value/trim.h"

/* An input column. Columns of different files are matched by name. */
struct raw_column {
    const char *name;
    size_t field;
    size_t file; /* index of the last file that has this column */
    bool named;
    atomic_bool has_value;
};

struct column_layout {
    struct plan *plan;
    struct dict keys;
    LIST(struct raw_column) columns;
    size_t **column_indexes; /* indexed by file, then by position */
    struct buf scratch[PIPELINE_THREADS_MAX];
};

static size_t *allocate_positions(struct plan *plan, size_t count)
{
    size_t *positions = arena_calloc(&plan->arena, count, sizeof *positions);
    for (size_t i = 0; i < count; i++)
        positions[i] = NONE;
    return positions;
}

/* Returns the index in `layout->columns` of the column at `position` of `file`, adding the column
 * if absent. Declared columns are keyed by field index, and undeclared columns by name. */
static size_t find_or_add_column(struct column_layout *layout, size_t file, size_t position)
{
    const struct plan_file *plan_file = &layout->plan->files[file];
    const char *name = plan_file->source->names[position];
    size_t field = plan_file->fields[position];
    struct buf *key = &layout->scratch[0];
    key->len = 0;
    buf_printf(key, "%zu:", field);
    if (field == NONE)
        source_append_name_key(key, str_from_cstr(name));
    for (;;) {
        size_t index = dict_add_key(&layout->keys, buf_get_str(key));
        if (index == layout->columns.count)
            *LIST_ADD(layout->columns) = (struct raw_column){name, field, file, false, false};
        else if (layout->columns.items[index].file == file)
            index = NONE;
        if (index != NONE)
            return index;
        /* two names in one file differ only in _ or -, so extend the key */
        buf_add_char(key, '\n');
    }
}

static void map_file_columns(struct column_layout *layout, size_t index)
{
    struct plan *plan = layout->plan;
    struct plan_file *file = &plan->files[index];
    const struct source *source = file->source;
    file->fields = allocate_positions(plan, source->width);
    file->required_date_position = NONE;
    for (size_t i = 0; i < plan->rules->columns.count; i++) {
        const struct value_spec *spec = &plan->rules->columns.items[i].spec;
        if (source->positions[i] == NONE || plan->rules->columns.items[i].source)
            continue;
        file->fields[source->positions[i]] = i;
        if (file->required_date_position == NONE && spec->required && type_is_date(spec->type))
            file->required_date_position = source->positions[i];
    }
    layout->column_indexes[index] = allocate_positions(plan, source->width);
    for (size_t i = 0; i < source->width; i++) {
        size_t column_index = layout->column_indexes[index][i] =
            find_or_add_column(layout, index, i);
        bool named = file->fields[i] != NONE || !source->unnamed[i];
        layout->columns.items[column_index].named |= named;
        layout->columns.items[column_index].file = index;
        if (named)
            file->min_width = i + 1;
    }
}

static bool is_possibly_unused(struct raw_column *column)
{
    return !column->named && !atomic_load_explicit(&column->has_value, memory_order_relaxed);
}

static bool has_possibly_unused_column(void *context, const struct block *block)
{
    struct column_layout *layout = context;
    for (size_t i = 0; i < layout->plan->sources[block->file].width; i++)
        if (is_possibly_unused(&layout->columns.items[layout->column_indexes[block->file][i]]))
            return true;
    return false;
}

static bool detect_nonempty_columns_in_block(void *context, size_t worker, size_t,
                                             const struct block *block,
                                             struct record_reader *reader, struct error *error)
{
    struct column_layout *layout = context;
    const struct source *source = &layout->plan->sources[block->file];
    struct record record;
    while (block_has_more_records(block, reader)) {
        if (!block_scan_read_record(reader, &record, error))
            return false;
        if (record.start.line <= source->header_line || !record_has_valid_syntax(&record))
            continue;
        for (size_t i = 0; i < record.count && i < source->width; i++) {
            struct raw_column *column =
                &layout->columns.items[layout->column_indexes[block->file][i]];
            if (is_possibly_unused(column) &&
                trim_text(cell_get_text(record.cells[i]), &layout->scratch[worker]).len)
                atomic_store_explicit(&column->has_value, true, memory_order_relaxed);
        }
    }
    return true;
}

/* Sets `has_value` for each unnamed, undeclared column of `layout` that is nonempty in some row.
 * Unnamed columns without a value are omitted. */
static bool detect_nonempty_columns(struct column_layout *layout, const struct plan_hints *hints,
                                    struct block_scan *scan, struct error *error)
{
    bool needs_scan = false;
    for (size_t i = 0; i < layout->columns.count; i++) {
        struct raw_column *column = &layout->columns.items[i];
        if (hints)
            column->has_value =
                dict_find_key(hints->fields, str_from_cstr(column->name)) != DICT_ABSENT;
        needs_scan |= is_possibly_unused(column);
    }
    if (hints || !needs_scan || layout->plan->rules->input.extra_columns == EXTRA_OMIT)
        return true;
    const struct block_scan_task task = {.stage = "Reading",
                                         .file_count = layout->plan->job->input_count,
                                         .context = layout,
                                         .should_process = has_possibly_unused_column,
                                         .process = detect_nonempty_columns_in_block};
    return block_scan_run(scan, &task, error);
}

static bool select_fields(struct column_layout *layout, struct error *error)
{
    struct plan *plan = layout->plan;
    const struct rules *rules = plan->rules;
    struct input_field *fields =
        arena_calloc(&plan->arena, rules->columns.count + layout->columns.count, sizeof *fields);
    size_t count = 0;
    for (; count < rules->columns.count; count++)
        fields[count] =
            (struct input_field){rules->columns.items[count].name, &rules->columns.items[count]};
    for (size_t i = 0; i < layout->columns.count; i++) {
        struct raw_column *column = &layout->columns.items[i];
        *LIST_ADD(plan->raw_names) = column->name;
        if (column->field != NONE || is_possibly_unused(column) ||
            rules->input.extra_columns == EXTRA_OMIT)
            continue;
        if (rules->input.extra_columns == EXTRA_REFUSE)
            return error_set(error, STATUS_REFUSED,
                             "%s has the column \"%s\", which the rules do not declare. Declare "
                             "it, or set input.extra_columns to keep or omit.",
                             plan->sources[column->file].name, column->name);
        column->field = count;
        fields[count++] = (struct input_field){column->name, &plan->undeclared};
    }
    plan->schema.fields = fields;
    plan->schema.field_count = count;
    return true;
}

static void assign_field_positions(struct column_layout *layout, size_t index)
{
    struct plan *plan = layout->plan;
    struct plan_file *file = &plan->files[index];
    file->positions = allocate_positions(plan, plan->schema.field_count);
    file->raw_positions = allocate_positions(plan, layout->columns.count);
    file->types = arena_calloc(&plan->arena, file->source->width, sizeof *file->types);
    file->columns_match_fields = file->source->width == plan->schema.field_count;
    for (size_t i = 0; i < file->source->width; i++) {
        size_t column_index = layout->column_indexes[index][i];
        file->raw_positions[column_index] = i;
        file->fields[i] = layout->columns.items[column_index].field;
        file->columns_match_fields &= file->fields[i] == i;
        if (file->fields[i] == NONE)
            continue;
        file->positions[file->fields[i]] = i;
        file->types[i] = plan->schema.fields[file->fields[i]].column->spec.type;
    }
    for (size_t i = 0; i < plan->rules->columns.count; i++)
        file->positions[i] = file->source->positions[i];
    file->matches_clean_layout = file->columns_match_fields && file->source->delimiter == ',' &&
                                 quoting_is_standard(file->source->quoting) &&
                                 plan->schema.output_count == plan->schema.field_count;
}

/* Returns `name`, with a numeric suffix if `used_names` contains it: amount becomes amount_2. Adds
 * the result to `used_names`. */
static const char *make_unique_name(struct plan *plan, struct dict *used_names, const char *name)
{
    const char *candidate = name;
    for (size_t number = 2; dict_find_key(used_names, str_from_cstr(candidate)) != DICT_ABSENT;
         number++)
        candidate = arena_format_text(&plan->arena, "%s_%zu", name, number);
    dict_add_key(used_names, str_from_cstr(candidate));
    return candidate;
}

static void select_outputs(struct plan *plan)
{
    const struct rules *rules = plan->rules;
    struct row_schema *schema = &plan->schema;
    size_t undeclared = schema->field_count - rules->columns.count;
    schema->output_count = rules->outputs.count + undeclared;
    struct output_column *outputs =
        arena_calloc(&plan->arena, schema->output_count, sizeof *outputs);
    struct dict used_names = {};
    size_t declared = 0;
    plan->outputs = allocate_positions(plan, rules->outputs.count);
    for (size_t i = 0; i < rules->outputs.count; i++) {
        const struct output_column *output = &rules->outputs.items[i];
        declared += output->kind <= OUTPUT_RAW;
        plan->outputs[i] = row_schema_map_output(schema, rules, i);
        outputs[plan->outputs[i]] = *output;
        dict_add_key(&used_names, str_from_cstr(output->name));
    }
    for (size_t i = 0; i < undeclared; i++) {
        size_t field = rules->columns.count + i;
        outputs[declared + i] =
            (struct output_column){make_unique_name(plan, &used_names, schema->fields[field].name),
                                   OUTPUT_VALUE, TYPE_TEXT, field};
    }
    dict_free(&used_names);
    schema->outputs = outputs;
    schema->stake = row_schema_map_output(schema, rules, rules->stake);
}

bool column_layout_build(struct plan *plan, const struct plan_hints *hints, struct block_scan *scan,
                         struct error *error)
{
    size_t file_count = plan->job->input_count;
    struct column_layout layout = {.plan = plan,
                                   .column_indexes = mem_calloc(file_count, sizeof(size_t *))};
    for (size_t i = 0; i < file_count; i++)
        map_file_columns(&layout, i);
    assert(layout.columns.items);
    bool ok = detect_nonempty_columns(&layout, hints, scan, error) && select_fields(&layout, error);
    if (ok)
        select_outputs(plan);
    for (size_t i = 0; ok && i < file_count; i++)
        assign_field_positions(&layout, i);
    for (size_t i = 0; i < PIPELINE_THREADS_MAX; i++)
        buf_free(&layout.scratch[i]);
    dict_free(&layout.keys);
    free(layout.columns.items);
    free(layout.column_indexes);
    return ok;
}
