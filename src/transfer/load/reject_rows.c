#include "transfer/load/reject_rows.h"

#include "base/csv_writer.h"
#include "base/unicode.h"
#include "state/run.h"
#include "store/index/reject_reader.h"

static const struct report_output columns[] = {
    {.name = "run", .type = TYPE_INTEGER},
    {.name = "file"},
    {.name = "line", .type = TYPE_INTEGER},
    {.name = "reason"},
    {.name = "column_name"},
    {.name = "value"},
    {.name = "amount", .type = TYPE_MONEY},
    {.name = "currency"},
    {.name = "reasons"},
    {.name = "detail"},
};

struct reject_copier {
    struct run *run;
    struct reject_reader rejects;
    struct buf output;
    struct buf scratch;
};

const struct report_output *reject_rows_get_columns(size_t *count)
{
    *count = COUNT_OF(columns);
    return columns;
}

/* Appends `text` as a cell. NUL and invalid UTF-8, which no text column accepts, become U+FFFD. */
static void append_cell(struct reject_copier *copier, struct str text)
{
    copier->scratch.len = 0;
    unicode_add_text_without_nul(&copier->scratch, text);
    buf_add_char(&copier->output, ',');
    csv_writer_append_cell(&copier->output, buf_get_str(&copier->scratch), ',');
}

static void format_row(struct reject_copier *copier, const struct row *row)
{
    struct row_problem problem = {.column = ""};
    for (size_t i = row->problem_count; i-- > 0;)
        if (row->problems[i].fate == FATE_QUARANTINED)
            problem = row->problems[i];
    const struct amount *stake = row_get_stake(run_rows_get_schema(copier->run->rows), row);
    char amount[DECIMAL_TEXT_MAX];
    bool has_amount = stake->present && !stake->unit_unknown;

    copier->output.len = 0;
    buf_add_uint(&copier->output, (uint64_t)copier->run->record->number);
    append_cell(copier, str_from_cstr(copier->rejects.file_name));
    buf_add_char(&copier->output, ',');
    buf_add_uint(&copier->output, row->location.line);
    append_cell(copier,
                problem.reason ? str_from_cstr(reason_get_info(problem.reason)->code) : STR(""));
    append_cell(copier, str_from_cstr(problem.column));
    append_cell(copier, problem.value);
    append_cell(copier,
                (struct str){amount, has_amount ? decimal_write(stake->number, amount) : 0});
    append_cell(copier, has_amount ? stake->currency : STR(""));
    append_cell(copier, copier->rejects.reasons);
    append_cell(copier, copier->rejects.detail);
    buf_add_char(&copier->output, '\n');
}

static bool copy_rows(struct reject_copier *copier, struct target *target, struct error *error)
{
    uint64_t row_count = copier->run->record->rows[FATE_QUARANTINED];
    for (uint64_t i = 0; i < row_count; i++) {
        if (!reject_reader_read_next(&copier->rejects, error))
            return false;
        if (!copier->rejects.row)
            return error_set(error, STATUS_FAILED, "%s does not match its run. Run rowcall verify.",
                             copier->rejects.path);
        format_row(copier, copier->rejects.row);
        if (!target->driver->copy_row(target, buf_get_str(&copier->output), error) ||
            !progress_report(&target->progress, "Loading rejects", (double)i / (double)row_count,
                             error))
            return false;
    }
    return true;
}

bool reject_rows_copy(struct workspace *workspace, const struct history *history,
                      int64_t run_number, struct target *target, struct error *error)
{
    struct reject_copier copier = {.run = run_open_for_rows(workspace, history, run_number, error)};
    bool ok = copier.run && run_get_rows(copier.run, error) &&
              reject_reader_open(&copier.rejects, copier.run->rows, copier.run->directory,
                                 FATE_QUARANTINED, error) &&
              copy_rows(&copier, target, error);
    reject_reader_close(&copier.rejects);
    buf_free(&copier.output);
    buf_free(&copier.scratch);
    run_close(copier.run);
    return ok;
}
