#include "engine/plan/plan.h"

#include <stdlib.h>

#include "base/sort.h"
#include "engine/output/csv_rows.h"
#include "engine/plan/column_layout.h"
#include "formats/source_open.h"
#include "input/limits.h"
#include "input/sheet_text.h"

static struct str format_file_name_cell(struct plan *plan, const char *name)
{
    struct buf cell = {};
    struct buf scratch = {};
    csv_rows_add_escaped_cell(&cell, str_from_cstr(name), &scratch);
    struct str copy = arena_copy_str(&plan->arena, buf_get_str(&cell));
    buf_free(&cell);
    buf_free(&scratch);
    return copy;
}

struct source_open_context {
    struct plan *plan;
    const char *const *encodings; /* indexed by file; may be null */
    const struct required_column *required_columns;
};

enum {
    WIDTH_SAMPLE_RECORDS = 64,
    UNIFORM_WIDTH_INTERVAL = 8, /* about one row in this many may have another width */
};

struct sampled_width {
    size_t cell_count;
    size_t filled_count; /* without trailing empty cells */
};

static struct sampled_width measure_record(const struct record *record)
{
    size_t filled_count = record->count;
    while (filled_count && !record->cells[filled_count - 1].len)
        filled_count--;
    return (struct sampled_width){record->count, filled_count};
}

/* Sets the widths of `file` from the `count` `samples`. */
static void summarize_widths(struct plan_file *file, const struct sampled_width *samples,
                             size_t count)
{
    size_t width = file->source->width;
    size_t full_count = 0;
    for (size_t i = 0; i < count; i++)
        full_count += samples[i].cell_count >= width;
    /* The greatest width that more than half of the full-width records equal or exceed. */
    file->usual_width = width;
    for (size_t i = 0; i < count; i++) {
        size_t reaching = 0;
        for (size_t j = 0; samples[i].cell_count > file->usual_width && j < count; j++)
            reaching += samples[j].cell_count >= samples[i].cell_count;
        if (reaching * 2 > full_count)
            file->usual_width = samples[i].cell_count;
    }
    size_t usual_count = 0;
    file->min_filled_width = file->usual_width;
    for (size_t i = 0; i < count; i++) {
        if (samples[i].cell_count != file->usual_width)
            continue;
        usual_count++;
        if (samples[i].filled_count)
            file->min_filled_width = min_size(file->min_filled_width, samples[i].filled_count);
    }
    file->has_uniform_width = !file->source->transcoded && usual_count * 2 > count &&
                              count - usual_count <= 1 + count / UNIFORM_WIDTH_INTERVAL;
}

/* Sets the widths of `file` from the records that follow the position of `reader`. */
static bool compute_baseline_width(struct plan_file *file, struct record_reader *reader,
                                   struct error *error)
{
    struct sampled_width samples[WIDTH_SAMPLE_RECORDS];
    size_t count = 0;
    struct record record;
    enum read_result result = READ_RECORD;
    for (size_t i = 0; i < WIDTH_SAMPLE_RECORDS &&
                       !input_sample_is_full(count, record_reader_get_position(reader).offset) &&
                       (result = record_reader_read_next(reader, &record, error)) == READ_RECORD;
         i++)
        if (record.count + 1 >= file->source->width)
            samples[count++] = measure_record(&record);
    summarize_widths(file, samples, count);
    return result != READ_FAILED;
}

/* Reads the preamble, the header and up to WIDTH_SAMPLE_RECORDS records of `file`. */
static bool read_input_layout(struct plan_file *file, const struct rules *rules,
                              struct record_reader *reader, struct error *error)
{
    bool ok = preamble_find_table(file->source, reader, &file->preamble_table, error) &&
              header_matcher_init(&file->header, file->source, rules, reader, error) &&
              compute_baseline_width(file, reader, error) &&
              skipped_tables_find_ranges(file->source, &file->header, rules->input.skipped_tables,
                                         reader, &file->skipped_tables, error);
    file->has_skip_rules = rules->input.skip_count || file->skipped_tables.count;
    return ok;
}

static bool open_input(const struct source_open_context *open_context, size_t file,
                       struct error *error)
{
    const struct plan *plan = open_context->plan;
    const struct rules *rules = plan->rules;
    const struct job_input *input = &plan->job->inputs[file];
    const struct source_request request = {
        .name = input->name,
        .path = input->path,
        .cache_prefix = input->cache,
        .known_encoding =
            open_context->encodings ? open_context->encodings[file] : input->known_encoding,
        .encoding = rules->input.encoding,
        .sheets = rules->input.sheets,
        .ignored_sheets = rules->input.ignored_sheets,
        .samples_unread_sheets = true,
        .ignores_format_text = !rules->input.format_text,
        .delimiter = rules->input.delimiter,
        .quoting = rules->input.quoting,
        .has_two_header_rows = rules->input.header_rows == 2,
        .headerless = !rules->input.header,
        .required_columns = open_context->required_columns,
        .required_count = rules->columns.count,
        .reader = record_reader_new(),
    };
    bool ok = source_open(&plan->sources[file], &request, error) &&
              read_input_layout(&plan->files[file], rules, request.reader, error);
    record_reader_free(request.reader);
    return ok;
}

static bool open_source(void *context, size_t, size_t file, struct error *error)
{
    const struct plan *plan = ((const struct source_open_context *)context)->plan;
    if (file < plan->job->input_count)
        return open_input(context, file, error);
    const char *path = job_get_earlier_delivery(plan->job, file)->clean_path;
    /* A held run has no clean.csv, so a header-only source is substituted. */
    const struct source_request request = {.name = path ? path : "clean.csv",
                                           .path = path,
                                           .bytes = path ? (struct str){} : STR("none\n"),
                                           .known_encoding = "utf-8",
                                           .delimiter = ',',
                                           .exact_quotes = true};
    return source_open(&plan->sources[file], &request, error);
}

/* Returns the header from which `column` reads its cells. */
static struct required_column get_required_column(const struct rules *rules,
                                                  const struct column_rule *column)
{
    if (column->origin == ORIGIN_FILE || column->origin == ORIGIN_LINE)
        return (struct required_column){.optional = true};
    size_t source = column->source ? rules_find_column(rules, column->source) : NONE;
    const struct column_rule *header = source == NONE ? column : &rules->columns.items[source];
    /* The entry of a declared source determines whether that header is required. */
    return (struct required_column){header->source ? header->source : header->name,
                                    header->aliases.items, header->aliases.count,
                                    column->optional || source != NONE};
}

/* Opens `plan->sources` in parallel, because opening a file may decompress or decode all of it. */
static bool open_sources(struct plan *plan, const struct plan_hints *hints, struct error *error)
{
    const struct rules *rules = plan->rules;
    struct required_column *required_columns =
        arena_calloc(&plan->arena, rules->columns.count, sizeof *required_columns);
    for (size_t i = 0; i < rules->columns.count; i++)
        required_columns[i] = get_required_column(rules, &rules->columns.items[i]);
    for (size_t i = 0; i < plan->job->input_count; i++) {
        plan->files[i].source = &plan->sources[i];
        plan->files[i].name_cell = format_file_name_cell(plan, plan->job->inputs[i].name);
    }
    return pipeline_for_each(
        plan->source_count, job_get_thread_count(plan->job), open_source,
        &(struct source_open_context){plan, hints ? hints->encodings : nullptr, required_columns},
        error);
}

static uint64_t get_decision_sort_key(const void *context, uint32_t item)
{
    return row_location_get_sort_key(((const struct job *)context)->decisions[item].location);
}

static void sort_decisions(struct plan *plan)
{
    const struct job *job = plan->job;
    uint32_t *order = sort_new_index_array(job->decision_count);
    sort_by_key(order, job->decision_count, get_decision_sort_key, job);
    const struct row_decision **sorted =
        arena_calloc(&plan->arena, job->decision_count, sizeof(struct row_decision *));
    for (size_t i = 0; i < job->decision_count; i++) {
        sorted[i] = &job->decisions[order[i]];
        struct plan_file *file = &plan->files[sorted[i]->location.file];
        if (!file->decision_count++)
            file->decisions = &sorted[i];
    }
    free(order);
}

static bool has_unit(const struct column_rule *column)
{
    return column->currency_column != NONE || column->sign_column != NONE;
}

static void append_parse_order(struct plan *plan, bool with_unit)
{
    const struct row_schema *schema = &plan->schema;
    for (size_t i = 0; i < schema->output_count; i++)
        if (schema->outputs[i].kind == OUTPUT_VALUE &&
            has_unit(schema->fields[schema->outputs[i].owner].column) == with_unit)
            *LIST_ADD(plan->parse_order) = i;
}

static void build_column_indexes(struct plan *plan)
{
    const struct row_schema *schema = &plan->schema;
    dict_add_key(&plan->labels, STR(""));
    plan->field_labels =
        arena_calloc(&plan->arena, schema->field_count, sizeof *plan->field_labels);
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct column_rule *column = schema->fields[i].column;
        plan->field_labels[i] = dict_add_key(&plan->labels, str_from_cstr(schema->fields[i].name));
        if (type_is_number(column->spec.type))
            *LIST_ADD(plan->number_fields) = i;
        if (column->source)
            *LIST_ADD(plan->sourced_fields) = i;
        if (column->spec.type == TYPE_ID)
            *LIST_ADD(plan->id_fields) = i;
        if ((column->spec.decimal || column->spec.order) && !column->mixed)
            *LIST_ADD(plan->convention_fields) = i;
    }
    for (size_t i = 0; i < schema->output_count; i++) {
        dict_add_key(&plan->labels, str_from_cstr(schema->outputs[i].name));
        if (type_is_number(schema->outputs[i].type))
            *LIST_ADD(plan->number_outputs) = i;
        if (schema->outputs[i].kind == OUTPUT_SECOND || schema->outputs[i].kind == OUTPUT_RAW)
            *LIST_ADD(plan->secondary_outputs) = i;
    }
    append_parse_order(plan, false);
    plan->independent_field_count = plan->parse_order.count;
    append_parse_order(plan, true);
    for (size_t i = 0; i < plan->rules->checks.count; i++)
        dict_add_key(&plan->labels, str_from_cstr(plan->rules->checks.items[i].name));
    LIST_EACH(rule, plan->rules->similar)
        dict_add_key(&plan->labels, str_from_cstr(rule->name));
}

static size_t compute_key_width(const struct plan *plan, const struct plan_file *file)
{
    const struct rules *rules = plan->rules;
    bool joins_cells = rules->input.continuation != NONE || rules->input.join_long_rows;
    size_t width = 0;
    for (size_t i = 0; i < rules->dedupe.key_count; i++) {
        const struct output_column *output = &rules->outputs.items[rules->dedupe.key[i]];
        if (output->kind != OUTPUT_VALUE && output->kind != OUTPUT_SECOND)
            return 0;
        const struct column_rule *column = &rules->columns.items[output->owner];
        if (has_unit(column) || column->source || file->positions[output->owner] == NONE ||
            (joins_cells && column->spec.type == TYPE_TEXT))
            return 0;
        if (file->positions[output->owner] >= width)
            width = file->positions[output->owner] + 1;
    }
    return width;
}

/* Merges each number field's `unit_keys` over all inputs of `plan`, because the number formats of
 * different files can have different currencies. */
static void merge_format_units(struct plan *plan)
{
    for (size_t i = 0; i < plan->number_fields.count; i++) {
        size_t field = plan->number_fields.items[i];
        uint32_t merged = 0;
        for (size_t file = 0; file < plan->job->input_count; file++) {
            size_t position = plan->files[file].positions[field];
            if (position < plan->sources[file].unit_key_count)
                merged = sheet_text_merge_units(merged, plan->sources[file].unit_keys[position]);
        }
        for (size_t file = 0; file < plan->job->input_count; file++) {
            size_t position = plan->files[file].positions[field];
            if (position < plan->sources[file].unit_key_count)
                plan->sources[file].unit_keys[position] = merged;
        }
    }
}

bool plan_build(struct plan *plan, const struct job *job, const struct plan_hints *hints,
                struct block_scan *scan, struct error *error)
{
    /* `job->delivered` may be populated for the balance rule only. */
    bool across = scan && job->rules->dedupe.key_count &&
                  (job->rules->dedupe.across || !job->rules->balance.across);
    *plan = (struct plan){
        .job = job,
        .rules = job->rules,
        .source_count = job->input_count + (across ? job->delivered_count : 0),
        .undeclared = {.spec = spec_get_defaults(TYPE_TEXT),
                       .on_error = FATE_QUARANTINED,
                       .currency_column = NONE,
                       .sign_column = NONE},
    };
    plan->sources = arena_calloc(&plan->arena, plan->source_count, sizeof *plan->sources);
    plan->files = arena_calloc(&plan->arena, job->input_count, sizeof *plan->files);
    if (scan)
        block_scan_init(scan, job, plan->sources, plan->source_count);
    if (!spec_prepare(&plan->undeclared.spec, error) || !open_sources(plan, hints, error) ||
        !column_layout_build(plan, hints, scan, error))
        return false;
    build_column_indexes(plan);
    merge_format_units(plan);
    sort_decisions(plan);
    for (size_t i = 0; i < job->input_count; i++)
        plan->files[i].key_width = compute_key_width(plan, &plan->files[i]);
    return true;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->source_count; i++)
        source_close(&plan->sources[i]);
    for (size_t i = 0; i < plan->job->input_count; i++) {
        header_matcher_free(&plan->files[i].header);
        free(plan->files[i].skipped_tables.items);
    }
    spec_release(&plan->undeclared.spec);
    free(plan->parse_order.items);
    free(plan->number_outputs.items);
    free(plan->secondary_outputs.items);
    free(plan->number_fields.items);
    free(plan->id_fields.items);
    free(plan->sourced_fields.items);
    free(plan->convention_fields.items);
    free(plan->raw_names.items);
    dict_free(&plan->labels);
    arena_free(&plan->arena);
}
