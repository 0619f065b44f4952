#include "transfer/import/import.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/truncate.h"
#include "base/unicode.h"
#include "export/reference.h"
#include "transfer/import/batch_builder.h"

enum {
    WORKBOOK_BYTES_MAX = INT32_MAX,
    EDITOR_CHARACTERS_MAX = 80,
    PROGRESS_INTERVAL_ROWS = 1024,
};

/* The rows of the workbook that name the same run, file and line. */
struct row_copies {
    ARENA_LIST(const struct returned_row *) rows;
    size_t match_count; /* number of the run's quarantined rows that have this file and line */
};

struct importer {
    struct import_plan *plan;
    struct workspace *workspace;
    const struct progress *progress;
    struct history history;
    struct decision_list decisions;
    const char *provenance;
    bool *is_run_used;              /* by run index */
    struct dict keys;               /* see make_workbook_row_key */
    LIST(struct row_copies) copies; /* indexed like `keys` */
    size_t compared_count;
    struct buf key;
    struct batch_builder *builder; /* for the current delivery; null until a row needs it */
    struct arena row_arena;
};

static struct str make_workbook_row_key(struct importer *importer, int64_t run, struct str file,
                                        uint64_t line)
{
    importer->key.len = 0;
    buf_printf(&importer->key, "%" PRId64 " %" PRIu64 " %.*s", run, line, STR_ARG(str_strip(file)));
    return buf_get_str(&importer->key);
}

/* Adds an entry for `row` to `list`. `file` is null if `row` is not a row of the export. */
static void add_entry(struct import_plan *plan, import_entry_list *list,
                      const struct returned_row *row, const char *file, uint32_t line,
                      const char *message)
{
    struct arena *arena = &plan->arena;
    const char *label = arena_format_text(arena, "%s row %" PRIu32, row->sheet->name, row->number);
    *ARENA_LIST_ADD(arena, *list) = (struct import_entry){
        arena_strdup(arena, file), line,
        file ? arena_format_text(arena, "%s line %" PRIu32 " (%s)", file, line, label) : label,
        arena_strdup(arena, message)};
}

static void report_unknown_row(struct import_plan *plan, const struct returned_row *row)
{
    add_entry(plan, &plan->refused, row, nullptr, 0,
              "Its File, Line and Export reference name no exported row. Restore them, or delete "
              "the row: a workbook cannot add rows.");
}

static bool index_rows(struct importer *importer, struct error *error)
{
    struct import_plan *plan = importer->plan;
    size_t foreign_count = 0;
    LIST_EACH(row, plan->workbook.rows) {
        struct export_reference reference;
        uint64_t line;
        bool has_reference =
            export_reference_parse(returned_row_get_text(row, SHEET_REFERENCE), &reference);
        const struct journal_run *run =
            has_reference ? export_reference_find_run(&reference, &importer->history) : nullptr;
        foreign_count += has_reference && !run;
        if (!run || !str_to_uint(returned_row_get_text(row, SHEET_LINE), &line)) {
            report_unknown_row(plan, row);
            continue;
        }
        importer->is_run_used[run->number - 1] = true;
        size_t index = dict_add_key(
            &importer->keys, make_workbook_row_key(importer, run->number,
                                                   returned_row_get_text(row, SHEET_FILE), line));
        if (index == importer->copies.count)
            *LIST_ADD(importer->copies) = (struct row_copies){};
        *ARENA_LIST_ADD(&plan->arena, importer->copies.items[index].rows) = row;
    }
    return !foreign_count || importer->copies.count ||
           error_set(error, STATUS_REFUSED,
                     "%s was not exported from %s. Name its workspace with -w.", plan->name,
                     importer->workspace->path);
}

static bool import_row(struct importer *importer, const struct run *run,
                       const struct reject_reader *reader, const struct row_copies *copies,
                       const struct returned_row *row, struct error *error)
{
    struct import_plan *plan = importer->plan;
    uint32_t line = reader->row->location.line;
    /* Most rows are unchanged, so only a row with changes is built in the plan's arena. */
    arena_reset(&importer->row_arena);
    struct row_request request = row_request_build(row, reader, &importer->row_arena);
    if (!request.refusal && request.changes.count && copies->rows.count + copies->match_count > 2)
        request.refusal = "The workbook has several rows for this line. Keep only one of them.";
    if (!request.refusal && request.changes.count) {
        request = row_request_build(row, reader, &plan->arena);
        if (!importer->builder)
            importer->builder =
                batch_builder_open(importer->workspace, run->delivery, &importer->decisions,
                                   importer->provenance, &plan->arena, error);
        if (!importer->builder ||
            !batch_builder_add_request(importer->builder, run, reader->row, &request, error))
            return false;
        plan->repeated_count += !request.changes.count;
    } else if (!request.refusal && *request.note) {
        add_entry(plan, &plan->ignored, row, reader->file_name, line, request.note);
    }
    if (request.refusal) {
        add_entry(plan, &plan->refused, row, reader->file_name, line, request.refusal);
    } else if (request.changes.count) {
        struct buf description = {};
        row_request_describe(&description, &request);
        add_entry(plan, &plan->accepted, row, reader->file_name, line, buf_get_cstr(&description));
        buf_free(&description);
    }
    importer->compared_count++;
    return importer->compared_count % PROGRESS_INTERVAL_ROWS ||
           progress_report(importer->progress, "Comparing",
                           (double)importer->compared_count / (double)plan->workbook.rows.count,
                           error);
}

/* Fails if `sheet` lacks a column of `exported` and also has an unknown column, because edits in a
 * renamed column would be lost. */
static bool check_headings(struct importer *importer, const struct returned_sheet *sheet,
                           const struct reject_reader *exported, struct error *error)
{
    struct dict expected = {};
    LIST_EACH(name, exported->names.keys)
        dict_add_key(&expected, sheet_make_input_heading(*name, &importer->row_arena));
    dict_add_key(&expected, str_from_cstr(sheet_column_get_heading(SHEET_DECISION)));
    const char *missing = nullptr;
    const char *unknown = nullptr;
    LIST_EACH(heading, expected.keys)
        if (dict_find_key(&sheet->headings, *heading) == DICT_ABSENT)
            missing = heading->ptr;
    LIST_EACH(heading, sheet->headings.keys)
        if (dict_find_key(&expected, *heading) == DICT_ABSENT &&
            sheet_column_find(*heading) == SHEET_COLUMN_COUNT &&
            !str_starts_with(*heading, STR(SURPLUS_HEADING_PREFIX)))
            unknown = heading->ptr;
    bool ok = !missing || !unknown ||
              error_set(error, STATUS_REFUSED,
                        "%s: the sheet %s has a column \"%s\", and none headed \"%s\". Restore "
                        "that heading.",
                        importer->plan->name, sheet->name, unknown, missing);
    dict_free(&expected);
    return ok;
}

static bool import_run_rows(struct importer *importer, const struct run *run, struct error *error)
{
    struct reject_reader reader;
    bool ok = reject_reader_open(&reader, run->rows, run->directory, FATE_QUARANTINED, error);
    const struct returned_sheet *checked_sheet = nullptr;
    while (ok && (ok = reject_reader_read_next(&reader, error)) && reader.row) {
        size_t index =
            dict_find_key(&importer->keys, make_workbook_row_key(importer, run->record->number,
                                                                 str_from_cstr(reader.file_name),
                                                                 reader.row->location.line));
        if (index == DICT_ABSENT)
            continue;
        struct row_copies *copies = &importer->copies.items[index];
        copies->match_count++;
        LIST_EACH(row, copies->rows) {
            ok = ok &&
                 ((*row)->sheet == checked_sheet ||
                  check_headings(importer, (*row)->sheet, &reader, error)) &&
                 import_row(importer, run, &reader, copies, *row, error);
            checked_sheet = (*row)->sheet;
        }
    }
    reject_reader_close(&reader);
    return ok;
}

static bool import_run(struct importer *importer, int64_t number, struct error *error)
{
    struct import_plan *plan = importer->plan;
    struct run *run = run_open(importer->workspace, number, error);
    bool ok = run && run_get_rows(run, error) && import_run_rows(importer, run, error);
    if (ok && importer->builder) {
        struct import_batch *batch = LIST_ADD(plan->batches);
        batch_builder_finish(importer->builder, batch);
        plan->decision_count += batch->decisions.count;
        if (batch->decisions.count) {
            ok = impact_compute(batch->run, batch->decisions.items, batch->decisions.count, nullptr,
                                importer->progress, &batch->impact, error);
        } else {
            run_close(batch->run);
            plan->batches.count--;
        }
    }
    batch_builder_close(importer->builder);
    importer->builder = nullptr;
    run_close(run);
    return ok;
}

/* Fails if the workbook has rows from two runs of one delivery, whose edits could conflict. */
static bool check_one_run_per_delivery(const struct importer *importer, struct error *error)
{
    const struct history *history = &importer->history;
    size_t *used_runs =
        arena_calloc(&importer->plan->arena, history->delivery_count, sizeof *used_runs);
    for (size_t i = 0; i < history->run_count; i++) {
        size_t *used_run = &used_runs[history->runs[i].delivery - 1];
        if (importer->is_run_used[i] && *used_run)
            return error_set(error, STATUS_REFUSED,
                             "%s has rows of both run %zu and run %zu of one delivery. Import each "
                             "export separately.",
                             importer->plan->name, *used_run, i + 1);
        if (importer->is_run_used[i])
            *used_run = i + 1;
    }
    return true;
}

/* Returns the text that records the workbook in each decision's note. */
static const char *format_provenance(struct import_plan *plan)
{
    struct buf text = {};
    buf_add_cstr(&text, "[imported from ");
    unicode_add_escaped_text(&text, str_from_cstr(path_basename(plan->name)));
    if (*plan->workbook.last_editor) {
        buf_add_cstr(&text, ", last saved by ");
        truncate_append_text(&text, str_from_cstr(plan->workbook.last_editor),
                             EDITOR_CHARACTERS_MAX);
    }
    buf_printf(&text, ", SHA-256 %s]", plan->workbook.sha256);
    return arena_consume_buf(&plan->arena, &text);
}

static bool import_workbook(struct importer *importer, struct error *error)
{
    struct import_plan *plan = importer->plan;
    struct journal *journal = importer->workspace->journal;
    if (!journal_read_history(journal, &plan->arena, &importer->history, error) ||
        !journal_read_decisions(journal, &plan->arena, &importer->decisions, error))
        return false;
    importer->provenance = format_provenance(plan);
    importer->is_run_used =
        arena_calloc(&plan->arena, importer->history.run_count, sizeof *importer->is_run_used);
    if (!index_rows(importer, error) || !check_one_run_per_delivery(importer, error))
        return false;
    for (size_t i = 0; i < importer->history.run_count; i++)
        if (importer->is_run_used[i] && !import_run(importer, (int64_t)i + 1, error))
            return false;
    LIST_EACH(copies, importer->copies)
        for (size_t i = 0; !copies->match_count && i < copies->rows.count; i++)
            report_unknown_row(plan, copies->rows.items[i]);
    return true;
}

bool import_plan_build(struct import_plan *plan, struct workspace *workspace, const char *path,
                       const struct progress *progress, struct error *error)
{
    *plan = (struct import_plan){};
    plan->name = arena_strdup(&plan->arena, path);
    struct importer importer = {.plan = plan, .workspace = workspace, .progress = progress};
    struct buf bytes = {};
    bool ok = file_load(path, WORKBOOK_BYTES_MAX, &bytes, error) &&
              returned_workbook_parse(&plan->workbook, buf_get_str(&bytes), path, error);
    buf_free(&bytes);
    ok = ok && import_workbook(&importer, error);
    dict_free(&importer.keys);
    free(importer.copies.items);
    buf_free(&importer.key);
    arena_free(&importer.row_arena);
    return ok;
}

bool import_plan_save(struct import_plan *plan, struct error *error)
{
    struct decision_batch *batches =
        arena_calloc(&plan->arena, plan->batches.count, sizeof *batches);
    for (size_t i = 0; i < plan->batches.count; i++) {
        struct import_batch *batch = &plan->batches.items[i];
        batch->saved = arena_calloc(&plan->arena, batch->decisions.count, sizeof *batch->saved);
        batches[i] = (struct decision_batch){batch->run, batch->decisions.items,
                                             batch->decisions.count, batch->saved};
    }
    return !plan->batches.count ||
           decide_save_batches(batches, plan->batches.count, &plan->arena, error);
}

void import_plan_free(struct import_plan *plan)
{
    LIST_EACH(batch, plan->batches) {
        impact_free(&batch->impact);
        run_close(batch->run);
    }
    free(plan->batches.items);
    returned_workbook_free(&plan->workbook);
    arena_free(&plan->arena);
}

void import_describe_plan(struct buf *out, const struct import_plan *plan, const char *verb)
{
    if (plan->decision_count) {
        buf_printf(out, "%s ", verb);
        buf_add_count_and_noun(out, plan->decision_count, "decision");
    } else {
        buf_add_cstr(out, plan->repeated_count ? "Nothing new to import" : "Nothing to import");
    }
    buf_printf(out, " from %s", plan->name);
    if (*plan->workbook.last_editor)
        buf_printf(out, ", last saved by %s", plan->workbook.last_editor);
    buf_add_char(out, '.');
    if (plan->repeated_count) {
        buf_add_cstr(out, " The changes to ");
        buf_add_count_and_noun(out, plan->repeated_count, "row");
        buf_add_cstr(out, " have been decided before.");
    } else if (!plan->decision_count && !plan->refused.count) {
        buf_add_cstr(out, " Its Quarantined sheet has no edit, and other sheets are not read.");
    }
}

void import_describe_effect(struct buf *out, const struct import_batch *batch)
{
    if (batch->run->history.delivery_count > 1) {
        journal_describe_delivery(out, batch->run->delivery);
        buf_add_cstr(out, ": ");
    }
    impact_describe(out, &batch->impact);
}
