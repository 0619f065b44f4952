/* optional_columns.c - infers one column list for input files with different headers. */
#include <stdlib.h>

#include "formats/source_open.h"
#include "infer/infer_context.h"

static size_t find_column(const struct infer_context *inference, const char *name)
{
    FOR_COLUMNS(inference, column)
        if (source_names_match(column->name, name))
            return (size_t)(column - inference->columns);
    return NONE;
}

static void append_column(struct infer_context *inference, const char *name)
{
    struct inferred_column *columns =
        arena_calloc(&inference->arena, inference->width + 1, sizeof *columns);
    memcpy(columns, inference->columns, inference->width * sizeof *columns);
    name = infer_format(inference, "%s", name);
    columns[inference->width++] =
        (struct inferred_column){.name = name,
                                 .header = name,
                                 .roles = vocabulary_get_roles(str_from_cstr(name)),
                                 .absent_from = inference->draft->job.inputs->name};
    inference->columns = columns;
}

/* Adds the new columns of `source` to `inference`, and sets `absent_from` to `file_name` for each
 * column that `source` is the first to lack. */
static void merge_header(struct infer_context *inference, const struct source *source,
                         const char *file_name)
{
    bool *is_present = mem_calloc(inference->width + source->width, sizeof *is_present);
    for (size_t i = 0; i < source->width; i++) {
        size_t index = find_column(inference, source->names[i]);
        if (index == NONE && !source->unnamed[i] && inference->width < DRAFT_COLUMNS_MAX) {
            index = inference->width;
            append_column(inference, source->names[i]);
        }
        if (index != NONE)
            is_present[index] = true;
    }
    FOR_COLUMNS(inference, column)
        if (!is_present[column - inference->columns] && !column->absent_from && !column->unnamed)
            column->absent_from = file_name;
    free(is_present);
}

/* Opens `input` as `source`, at a header with at least half of the first file's `width` columns.
 * Returns false if `input` has no such header; the pass then reports the error. */
static bool open_file_with_shared_header(const struct infer_context *inference, size_t width,
                                         const struct job_input *input, struct source *source)
{
    struct required_column *columns = mem_calloc(width, sizeof *columns);
    struct source_request request = {
        .name = input->name,
        .path = input->path,
        .cache_prefix = input->cache,
        .encoding = cJSON_GetStringValue(json_get_member(inference->input, "encoding")),
        .headerless = true};
    struct head_sample head = {};
    struct error ignored;
    bool improved;
    size_t shared_count = 0;
    bool ok = source_open(source, &request, &ignored) &&
              head_sample_try_source(&head, source, &improved, &ignored) && head.has_header;
    const struct sample_row *header = ok ? &head.rows.items[head.first_row - 1] : nullptr;
    for (size_t i = 0; header && i < header->count && shared_count < width; i++) {
        char *name = str_dup(str_strip(cell_get_text(header->cells[i])));
        size_t index = find_column(inference, name);
        if (index < width)
            columns[shared_count++].name = inference->columns[index].name;
        free(name);
    }
    source_close(source);
    *source = (struct source){};
    request.headerless = false;
    request.quoting = inference->head.quoting;
    request.required_columns = columns;
    request.required_count = shared_count;
    ok = ok && shared_count * 2 >= width && source_open(source, &request, &ignored);
    head_sample_free(&head);
    free(columns);
    return ok;
}

void infer_merge_headers(struct infer_context *inference)
{
    const struct job *job = &inference->draft->job;
    size_t width = inference->width;
    if (!inference->head.has_header || inference->head.has_two_header_rows ||
        inference->head.is_bank_format)
        return;
    for (size_t i = 1; i < job->input_count; i++) {
        struct source source;
        if (open_file_with_shared_header(inference, width, &job->inputs[i], &source))
            merge_header(inference, &source, job->inputs[i].name);
        source_close(&source);
    }
}

/* Adds a question on the stake column `column`, which a file lacks. If that file has the column
 * under another header, its amounts would be missing from the total. */
static void add_absent_amount_question(struct infer_context *inference,
                                       const struct inferred_column *column)
{
    cJSON *question = infer_add_question(
        inference, column->name, "optional",
        infer_format(
            inference,
            "%s has no column %s, which the total depends on. Is that right? If the column "
            "has another header there, delete that header's column from the rules and "
            "add it to %s.aliases.",
            column->absent_from, column->name, column->name));
    infer_add_question_answer(question, "true", "yes: it is empty in such a file");
}

static void remove_required_key(struct inferred_column *column)
{
    size_t kept_count = 0;
    cJSON_DeleteItemFromObjectCaseSensitive(column->rule, "required");
    LIST_EACH(finding, column->findings)
        if (strcmp(finding->description, "required") != 0)
            column->findings.items[kept_count++] = *finding;
    column->findings.count = kept_count;
}

void infer_optional_columns(struct infer_context *inference)
{
    FOR_COLUMNS(inference, column) {
        if (!column->absent_from || !column->rule)
            continue;
        cJSON_AddTrueToObject(column->rule, "optional");
        remove_required_key(column);
        infer_add_column_finding(column, "optional",
                                 infer_format(inference, "%s lacks it", column->absent_from));
        if (column->is_in_stake)
            add_absent_amount_question(inference, column);
        if (!inference->file_column)
            inference->file_column = infer_make_unique_name(inference, "source_file");
    }
    if (inference->file_column)
        infer_add_row_finding(inference, "Source file", inference->file_column,
                              "the files have different columns, so each row names its file");
}
