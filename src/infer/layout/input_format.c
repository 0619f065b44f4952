/* input_format.c - infers the encoding, sheet, delimiter and header of the inputs. */
#include <sys/stat.h>

#include "base/file.h"
#include "formats/source_open.h"
#include "infer/infer_context.h"
#include "input/column_names.h"
#include "input/header.h"
#include "profile/layout/charset.h"
#include "profile/layout/quoting.h"
#include "profile/layout/table_check.h"
#include "store/workspace/input_copy.h"

bool infer_prepare_inputs(struct draft *draft, const struct input_list *inputs, struct error *error)
{
    draft->scratch_directory = file_make_temp_directory(error);
    if (!draft->scratch_directory)
        return false;
    struct job_input *copies = arena_calloc(&draft->arena, inputs->files.count, sizeof *copies);
    draft->job.inputs = draft->inputs = copies;
    draft->job.input_count = inputs->files.count;
    for (size_t i = 0; i < inputs->files.count; i++) {
        const struct input_file *file = &inputs->files.items[i];
        const char *copy = arena_format_text(&draft->arena, "%s/%zu", draft->scratch_directory, i);
        struct stat status;
        /* Each input is read more than once, so a pipe must be copied. */
        bool is_regular_file =
            file->path && stat(file->path, &status) == 0 && S_ISREG(status.st_mode);
        copies[i] = (struct job_input){
            .name = arena_format_text(&draft->arena, "%s", file->name),
            .sha256 = "",
            .path = is_regular_file ? arena_format_text(&draft->arena, "%s", file->path) : copy,
            .cache = copy};
        if (!is_regular_file && !input_copy_files(&(struct copied_file){file->path, copy, ""}, 1,
                                                  &draft->job.progress, error))
            return false;
    }
    return true;
}

static struct source_request make_source_request(const struct job_input *input)
{
    return (struct source_request){
        .name = input->name, .path = input->path, .cache_prefix = input->cache, .headerless = true};
}

static void choose_encoding(struct infer_context *inference, struct str non_utf8_sample)
{
    struct charset_guess guess = charset_detect(&inference->draft->arena, non_utf8_sample);
    const struct charset_candidate *best = guess.candidates;
    json_add_cstr(inference->input, "encoding", best->encoding);
    infer_add_file_finding(
        inference, "Encoding", best->encoding,
        infer_format(inference, "it is not UTF-8; check that \"%s\" looks right", best->example));
    if (guess.is_confident)
        return;
    cJSON *question =
        infer_add_question(inference, "input", "encoding",
                           "The file's encoding is uncertain. Which text is spelled right?");
    for (size_t i = 0; i < guess.count; i++)
        infer_add_question_answer(question, guess.candidates[i].encoding,
                                  infer_format(inference, "\"%s\"", guess.candidates[i].example));
}

/* Infers the encoding from the first input that is not UTF-8. Stores the inspection result of the
 * first input in `first`. */
static bool inspect_files(struct infer_context *inference, struct source_properties *first,
                          struct error *error)
{
    const struct job *job = &inference->draft->job;
    bool ok = true;
    for (size_t i = 0; ok && i < job->input_count && !json_get_member(inference->input, "encoding");
         i++) {
        struct source_request request = make_source_request(&job->inputs[i]);
        struct source_properties later_file = {};
        struct source_properties *inspection = i ? &later_file : first;
        ok = source_inspect_file(inspection, &request, error);
        if (ok && inspection->non_utf8_sample.len)
            choose_encoding(inference, buf_get_str(&inspection->non_utf8_sample));
        source_free_properties(&later_file);
    }
    return ok;
}

/* The properties by which the sheets of a workbook are compared. */
struct sheet_summary {
    bool is_table; /* true if the sheet has more than one row and more than one column */
    /* Order-independent hash of the column names; 0 if the sheet has no header or no rows. */
    uint64_t header_hash;
};

static bool summarize_sheet(const struct source *source, struct sheet_summary *summary,
                            struct error *error)
{
    struct head_sample head = {};
    struct buf key = {};
    bool has_rows;
    bool ok = head_sample_try_source(&head, source, &has_rows, error);
    summary->is_table = head.width > 1 && head.rows.count > 1;
    if (head.has_header && head.rows.count > head.first_row) {
        const struct sample_row *header = &head.rows.items[head.first_row - 1];
        for (size_t i = 0; i < header->count; i++, key.len = 0) {
            source_append_name_key(&key, cell_get_text(header->cells[i]));
            summary->header_hash += key.len ? str_hash(buf_get_str(&key)) : 0;
        }
    }
    buf_free(&key);
    head_sample_free(&head);
    return ok;
}

/* Samples `sheet`, and replaces `inference->head` if the sample scores higher. `sheet` and
 * `summary` are null for a text file. */
static bool sample_sheet(struct infer_context *inference, const char *sheet,
                         struct sheet_summary *summary, bool *improved, struct error *error)
{
    struct source_request request = make_source_request(inference->draft->job.inputs);
    const cJSON *encoding = json_get_member(inference->input, "encoding");
    struct source source;
    request.encoding = encoding ? encoding->valuestring : nullptr;
    request.known_encoding = inference->draft->inputs->known_encoding;
    request.sheets = (struct text_list){&sheet, sheet != nullptr};
    bool ok = source_open(&source, &request, error) &&
              (!summary || summarize_sheet(&source, summary, error)) &&
              head_sample_try_source(&inference->head, &source, improved, error) &&
              quoting_infer(&inference->head, &source, error);
    if (ok)
        inference->draft->inputs->known_encoding = infer_format(inference, "%s", source.encoding);
    source_close(&source);
    return ok;
}

/* Selects `sheet`, one of `table_count` sheets with a table. Adds a confirmation question, because
 * the other sheets may also contain data rows. */
static void add_sheet_question(struct infer_context *inference, const char *sheet,
                               size_t table_count)
{
    json_add_cstr(inference->input, "sheet", sheet);
    infer_add_file_finding(inference, "Sheet", infer_format(inference, "%s", sheet),
                           "it has the fullest table");
    cJSON *question = infer_add_question(
        inference, "input", "sheet",
        infer_format(inference,
                     "Of %zu sheets with data, only \"%s\" is read. Is that right? To "
                     "read another, save it as a file of its own.",
                     table_count, sheet));
    infer_add_question_answer(question, sheet, "yes: leave the others out");
}

/* Adds a question on whether sheets with the same header as `sheet` are partitions or copies of one
 * table. Takes ownership of `others`, the JSON array of the other sheet names. */
static void add_sheet_merge_question(struct infer_context *inference, const char *sheet,
                                     cJSON *others)
{
    int count = cJSON_GetArraySize(others) + 1;
    json_add_cstr(inference->input, "sheet", SOURCE_ALL_SHEETS);
    infer_add_file_finding(inference, "Sheets", infer_format(inference, "%d are read", count),
                           "they have the same header");
    cJSON *question = infer_add_question(
        inference, "input", "ignore_sheets",
        infer_format(inference, "%d sheets have the same header. Are they parts of one table?",
                     count));
    infer_add_question_answer(question, "[]", "yes: read them all");
    infer_add_question_answer(question, infer_format_json(inference, others),
                              infer_format(inference, "no: read only \"%s\"", sheet));
}

static void set_sheet_rules(struct infer_context *inference,
                            const struct source_properties *inspection,
                            const struct sheet_summary *summaries, size_t best)
{
    const char *sheet = inspection->sheets.items[best];
    cJSON *same_header = cJSON_CreateArray();
    size_t other_tables = 0;
    for (size_t i = 0; i < inspection->sheets.count; i++) {
        if (i != best && summaries[i].header_hash &&
            summaries[i].header_hash == summaries[best].header_hash)
            json_append_text(same_header, str_from_cstr(inspection->sheets.items[i]));
        else
            other_tables += i != best && summaries[i].is_table;
    }
    if (same_header->child) {
        add_sheet_merge_question(inference, sheet, same_header);
        if (other_tables)
            infer_add_file_finding(
                inference, "Other sheets", "not read",
                infer_format(inference, "%s with other columns",
                             infer_format_plural(inference, other_tables, "table")))
                ->warning = true;
        return;
    }
    cJSON_Delete(same_header);
    if (other_tables)
        add_sheet_question(inference, sheet, other_tables + 1);
    else if (!inference->head.has_header && inspection->sheets.count > 1)
        json_add_cstr(inference->input, "sheet", sheet);
}

/* Selects the highest-scoring sheet of `inspection`. A sheet that fails with STATUS_REFUSED, such
 * as an empty sheet, is ignored if another sheet is readable. */
static bool choose_sheet(struct infer_context *inference,
                         const struct source_properties *inspection, struct error *error)
{
    struct sheet_summary *summaries =
        arena_calloc(&inference->arena, inspection->sheets.count, sizeof *summaries);
    size_t best = NONE;
    bool has_data = false;
    for (size_t i = 0; i < inspection->sheets.count; i++) {
        bool improved = false;
        bool ok =
            sample_sheet(inference, inspection->sheets.items[i], &summaries[i], &improved, error);
        if (!ok && error->status != STATUS_REFUSED)
            return false;
        has_data |= ok;
        best = improved ? i : best;
    }
    if (best != NONE)
        set_sheet_rules(inference, inspection, summaries, best);
    return has_data;
}

static void set_quoting_rules(struct infer_context *inference)
{
    if (inference->head.quoting.uses_apostrophe) {
        json_add_cstr(inference->input, "quote", "'");
        infer_add_file_finding(inference, "Quote", "apostrophe", "cells are enclosed in it");
    }
    if (inference->head.quoting.uses_backslash) {
        json_add_cstr(inference->input, "escape", "\\");
        infer_add_file_finding(inference, "Escape", "backslash",
                               "some rows split correctly only with it");
    }
}

static void set_delimiter_and_header_rules(struct infer_context *inference)
{
    static const char *const names[] = {
        [','] = "comma", [';'] = "semicolon", ['\t'] = "tab", ['|'] = "bar"};
    const struct head_sample *head = &inference->head;
    const char *columns = infer_format_plural(inference, head->width, "column");
    if (head->is_json) {
        infer_add_file_finding(inference, "Format", "JSON",
                               infer_format(inference, "its keys give %s", columns));
        return;
    }
    if (head->delimiter && head->width > 1)
        infer_add_file_finding(inference, "Delimiter", names[(int)head->delimiter],
                               infer_format(inference, "it gives %s", columns));
    /* In other cases the delimiter is detected from the header, so the rules stay valid if the
     * delimiter changes. */
    if (head->delimiter && (!head->has_header || (head->width == 1 && head->delimiter != ',')))
        json_add_text(inference->input, "delimiter",
                      head->delimiter == '\t' ? STR("tab") : (struct str){&head->delimiter, 1});
    if (!head->has_header) {
        cJSON_AddFalseToObject(inference->input, "header");
        infer_add_file_finding(inference, "Header", "none",
                               "there is no row of names above the data");
        return;
    }
    const struct sample_row *header = &head->rows.items[head->first_row - 1];
    if (head->has_two_header_rows)
        json_add_count(inference->input, "header_rows", 2);
    infer_add_file_finding(
        inference, "Header",
        head->has_two_header_rows
            ? infer_format(inference, "lines %u and %u", header[-1].line, header->line)
            : infer_format(inference, "line %u", header->line),
        head->first_row > 1U + head->has_two_header_rows
            ? "it names the rows below; the lines above are a title"
            : "it names the rows below");
    size_t booking_count = head_sample_count_bookings(head, 0, head->first_row);
    if (booking_count > 1)
        infer_add_file_finding(
            inference, "Title", "not read as data",
            infer_format(inference,
                         "%s in it have a date and an amount; check that they are not bookings",
                         infer_format_plural(inference, booking_count, "row")))
            ->warning = true;
}

static struct record get_head_record(const struct head_sample *head, size_t index)
{
    const struct sample_row *row = &head->rows.items[index];
    return (struct record){.cells = row->cells, .count = row->count};
}

static void assign_column_names(struct infer_context *inference)
{
    const struct head_sample *head = &inference->head;
    struct record header =
        head->has_header ? get_head_record(head, head->first_row - 1) : (struct record){};
    if (head->has_two_header_rows) {
        struct record upper = get_head_record(head, head->first_row - 2);
        header = header_join_rows(&inference->arena, &upper, &header);
    }
    struct column_names names = {};
    column_names_assign(&names, header.cells, header.count, head->width);
    inference->width = head->width;
    inference->columns =
        arena_calloc(&inference->arena, inference->width, sizeof *inference->columns);
    for (size_t i = 0; i < inference->width; i++) {
        struct inferred_column *column = &inference->columns[i];
        column->name = column->header = infer_format(inference, "%s", names.names[i]);
        column->unnamed = names.unnamed[i];
        column->roles = column->unnamed ? 0 : vocabulary_get_roles(str_from_cstr(column->name));
    }
    column_names_free(&names);
}

bool infer_table_format(struct infer_context *inference, struct error *error)
{
    struct source_properties inspection = {};
    bool improved;
    bool ok =
        inspect_files(inference, &inspection, error) &&
        (inspection.sheets.count ? choose_sheet(inference, &inspection, error)
                                 : sample_sheet(inference, nullptr, nullptr, &improved, error));
    source_free_properties(&inspection);
    if (!ok)
        return false;
    if (!inference->head.rows.count)
        return error_set(error, STATUS_REFUSED,
                         "%s has no rows to draft rules from. Check that it is the right file.",
                         inference->draft->job.inputs->name);
    if (inference->head.width > DRAFT_COLUMNS_MAX)
        return error_set(error, STATUS_REFUSED,
                         "%s has %zu columns, and init drafts at most %d. Write rules for the "
                         "columns that matter; the others are kept as text.",
                         inference->draft->job.inputs->name, inference->head.width,
                         DRAFT_COLUMNS_MAX);
    const char *cause =
        inference->head.is_json ? nullptr : table_check_get_error_message(&inference->head);
    if (cause)
        return error_set(error, STATUS_REFUSED, "No table was found in %s: %s",
                         inference->draft->job.inputs->name, cause);
    set_quoting_rules(inference);
    set_delimiter_and_header_rules(inference);
    assign_column_names(inference);
    return true;
}
