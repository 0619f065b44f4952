#include <inttypes.h>
#include <stdlib.h>

#include "base/text_table.h"
#include "base/truncate.h"
#include "base/unicode.h"
#include "cli/commands/stored_run.h"
#include "cli/output/print.h"
#include "query/explain/explain.h"
#include "report/summary.h"
#include "state/sheet_rows.h"

enum {
    SAMPLE_MAX = 100000,
    EXPLAINED_CELL_LENGTH_MAX = 40, /* characters in a table cell */
};

enum {
    SHOWN_LINES_MAX = 60
};

static const char *get_fate_label(const struct row_explanation *explanation)
{
    return explanation->is_header ? "header" : fate_get_name(explanation->fate);
}

static cJSON *build_cell_json(const struct explained_cell *cell)
{
    cJSON *object = cJSON_CreateObject();
    json_add_cstr(object, "column", cell->column);
    json_add_text(object, "raw", cell->raw);
    json_add_text(object, "cleaned", cell->cleaned);
    json_add_cstr(object, "reason", reason_get_info(cell->reason)->code);
    cJSON *changes = cJSON_AddArrayToObject(object, "changes");
    for (size_t i = 0; i < cell->change_count; i++) {
        cJSON *change = json_append_object(changes);
        json_add_cstr(change, "step", cell->changes[i].step);
        json_add_text(change, "result", cell->changes[i].result);
        json_add_cstr(change, "detail", cell->changes[i].description);
    }
    return object;
}

static void add_problem_json(cJSON *object, const struct run *run,
                             const struct explained_problem *problem)
{
    json_add_cstr(object, "reason", reason_get_info(problem->reason)->code);
    json_add_cstr(object, "column", problem->column);
    json_add_cstr(object, "fate", fate_get_name(problem->fate));
    json_add_cstr(object, "detail", problem->message);
    if (problem->other_location.line) {
        json_add_cstr(object, "other_file", run->job.inputs[problem->other_location.file].name);
        json_add_count(object, "other_line", problem->other_location.line);
    }
}

static void add_decision_json(cJSON *object, const struct explained_decision *decision)
{
    json_add_count(object, "id", (uint64_t)decision->id);
    cJSON_AddBoolToObject(object, "pending", decision->pending);
    json_add_cstr(object, "what", decision->description);
    json_add_cstr(object, "who", decision->user);
    json_add_cstr(object, "when", decision->timestamp);
    json_add_cstr(object, "note", decision->note);
}

static cJSON *build_explanation_json(const struct run *run,
                                     const struct row_explanation *explanation)
{
    cJSON *object = cJSON_CreateObject();
    json_add_cstr(object, "file", explanation->file);
    json_add_count(object, "line", explanation->location.line);
    json_add_count(object, "lines", explanation->line_count);
    struct sheet_row sheet_row = sheet_rows_find_row(run, explanation->location);
    if (sheet_row.sheet) {
        json_add_cstr(object, "sheet", sheet_row.sheet);
        json_add_count(object, "row", sheet_row.row);
    }
    json_add_text(object, "raw", explanation->raw);
    json_add_cstr(object, "fate", get_fate_label(explanation));
    cJSON *list = cJSON_AddArrayToObject(object, "reasons");
    for (size_t i = 0; i < explanation->problems.count; i++)
        add_problem_json(json_append_object(list), run, &explanation->problems.items[i]);
    list = cJSON_AddArrayToObject(object, "cells");
    for (size_t i = 0; i < explanation->cells.count; i++)
        cJSON_AddItemToArray(list, build_cell_json(&explanation->cells.items[i]));
    list = cJSON_AddArrayToObject(object, "decisions");
    for (size_t i = 0; i < explanation->decisions.count; i++)
        add_decision_json(json_append_object(list), &explanation->decisions.items[i]);
    return object;
}

/* Adds `text` as a cell of `table`, in quotes if `text` has leading or trailing whitespace. */
static void add_cell_text(struct text_table *table, struct str text)
{
    struct buf cell = {};
    const char *quote = str_strip(text).len < text.len ? "\"" : "";
    buf_add_cstr(&cell, quote);
    truncate_append_text(&cell, text, EXPLAINED_CELL_LENGTH_MAX);
    buf_add_cstr(&cell, quote);
    text_table_add_buf(table, &cell);
    buf_free(&cell);
}

/* Adds a row to `table` for each change of `cell`, and one more if `cell` is invalid or
 * unchanged. */
static void add_cell_rows(struct text_table *table, const struct explained_cell *cell)
{
    size_t lines = cell->change_count + (cell->reason || !cell->change_count);
    for (size_t i = 0; i < lines; i++) {
        bool is_change = i < cell->change_count;
        text_table_add_cstr(table, i ? "" : cell->column);
        add_cell_text(table, i ? STR("") : cell->raw);
        add_cell_text(table, is_change ? cell->changes[i].result : cell->cleaned);
        struct buf detail = {};
        buf_add_cstr(&detail, !is_change && cell->reason ? "! " : "");
        buf_add_cstr(&detail, is_change ? cell->changes[i].description
                                        : reason_get_info(cell->reason)->label);
        text_table_add_buf(table, &detail);
        buf_free(&detail);
    }
}

static void add_row_heading(struct buf *out, const struct run *run,
                            const struct row_explanation *explanation)
{
    unicode_add_escaped_text(out, str_from_cstr(explanation->file));
    buf_printf(out, " line%s %" PRIu32, explanation->line_count > 1 ? "s" : "",
               explanation->location.line);
    if (explanation->line_count > 1)
        buf_printf(out, " to %" PRIu32, explanation->location.line + explanation->line_count - 1);
    struct buf sheet_row = {};
    sheet_rows_describe_location(&sheet_row, run, explanation->location);
    unicode_add_escaped_text(out, buf_get_str(&sheet_row));
    buf_free(&sheet_row);
    buf_printf(out, ": %s\n", get_fate_label(explanation));
    for (size_t i = 0; i < explanation->problems.count; i++) {
        const struct explained_problem *problem = &explanation->problems.items[i];
        char *message =
            mem_format_text("%s [%s]", problem->message, reason_get_info(problem->reason)->code);
        summary_wrap_text(out, "  ! ", str_from_cstr(message));
        free(message);
        if (problem->fate == FATE_QUARANTINED)
            summary_wrap_text(out, "    ", str_from_cstr(problem->advice));
    }
    if (!explanation->raw.len)
        return;
    struct str rest = explanation->raw;
    for (size_t i = 0; rest.len && i < SHOWN_LINES_MAX; i++) {
        const char *end = memchr(rest.ptr, '\n', rest.len);
        size_t length = end ? (size_t)(end - rest.ptr) : rest.len;
        buf_add_cstr(out, "\n  ");
        truncate_append_escaped_text(out, str_slice(rest, 0, length));
        rest = str_slice(rest, length + (end != nullptr), rest.len);
    }
    buf_add_cstr(out, rest.len ? "\n  ...\n" : "\n");
}

static void add_decisions(struct buf *out, const struct row_explanation *explanation)
{
    struct buf text = {};
    for (size_t i = 0; i < explanation->decisions.count; i++) {
        const struct explained_decision *decision = &explanation->decisions.items[i];
        text.len = 0;
        buf_printf(&text, "Decision %" PRId64 "%s, by %s on %s: %s", decision->id,
                   decision->pending ? " (not in this run)" : "", decision->user,
                   decision->timestamp, decision->description);
        if (*decision->note)
            buf_printf(&text, " Note: %s", decision->note);
        buf_add_cstr(out, i ? "" : "\n");
        summary_wrap_text(out, "  ", buf_get_str(&text));
    }
    buf_free(&text);
}

static void print_explanation(const struct run *run, const struct row_explanation *explanation,
                              bool is_first)
{
    static const char *const headings[] = {"Column", "As it came", "Becomes", "Why"};
    struct buf out = {};
    struct text_table table = {.align = "llll"};
    buf_add_cstr(&out, is_first ? "" : "\n");
    add_row_heading(&out, run, explanation);
    if (explanation->cells.count && explanation->cells.items[0].field != NONE) {
        buf_add_char(&out, '\n');
        for (size_t i = 0; i < COUNT_OF(headings); i++)
            text_table_add_cstr(&table, headings[i]);
        for (size_t i = 0; i < explanation->cells.count; i++)
            add_cell_rows(&table, &explanation->cells.items[i]);
        text_table_render(&table, 2, &out);
    }
    add_decisions(&out, explanation);
    print_result(buf_get_str(&out));
    buf_free(&out);
}

static bool print_explanations(struct run *run, const struct row_location *locations, size_t count,
                               bool as_json, struct error *error)
{
    struct row_explanation explanation = {};
    bool ok = true;
    for (size_t i = 0; i < count && (ok = explain_line(run, locations[i], &explanation, error));
         i++) {
        if (as_json) {
            cJSON *item = build_explanation_json(run, &explanation);
            print_json_array_element(item, i);
            cJSON_Delete(item);
        } else {
            print_explanation(run, &explanation, i == 0);
        }
    }
    if (ok && as_json)
        print_json_array_end(count);
    if (ok && !count)
        print_message("This run has no clean rows.");
    row_explanation_free(&explanation);
    return ok;
}

static bool explain_lines(struct run *run, const struct invocation *invocation, struct error *error)
{
    const char *sample = invocation->options[OPTION_SAMPLE];
    uint64_t requested_count = invocation->operands.count;
    if (!sample == !requested_count)
        return error_set(error, STATUS_USAGE,
                         "Give either lines or a sample: rowcall explain 42, or "
                         "rowcall explain --sample 5.");
    if (sample && (!str_to_uint(str_from_cstr(sample), &requested_count) || !requested_count ||
                   requested_count > SAMPLE_MAX))
        return error_set(error, STATUS_USAGE, "--sample takes a number of rows from 1 to %d.",
                         SAMPLE_MAX);
    size_t count = requested_count;
    struct row_location *locations = mem_calloc(count, sizeof *locations);
    bool ok = !sample || explain_sample_clean_rows(run, locations, &count, error);
    for (size_t i = 0; ok && i < invocation->operands.count; i++)
        ok = run_parse_location(run, invocation->operands.items[i], &locations[i], error);
    ok = ok && print_explanations(run, locations, count, invocation->options[OPTION_JSON], error);
    free(locations);
    return ok;
}

static enum status run_explain(const struct invocation *invocation, struct error *error)
{
    return stored_run_execute(invocation, error, explain_lines);
}

const struct command command_explain = {
    .name = "explain",
    .summary = "show how an input line was processed, cell by cell",
    .examples = "rowcall explain 212\n"
                "rowcall explain march.csv:7 april.csv:7\n"
                "rowcall explain --sample 5",
    .usage = "[FILE:]LINE...\n--sample N",
    .description =
        "Shows the original line, each change to its cells, its fate and reasons, and the "
        "decisions that affect it. LINE may be any line, including a title, the header or part of "
        "a multi-line record. In a workbook it may also be SHEET!ROW.\n\n"
        "--sample selects random clean rows for a spot check. --json prints a list with one entry "
        "for each line.",
    .options = {OPTION_SAMPLE, OPTION_WORKSPACE, OPTION_RUN, OPTION_JSON},
    .max_operands = SIZE_MAX,
    .run = run_explain,
};
