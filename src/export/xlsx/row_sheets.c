#include "export/xlsx/row_sheets.h"

#include <stdlib.h>

#include "base/unicode.h"
#include "engine/plan/plan.h"
#include "export/reference.h"
#include "export/xlsx/headings.h"
#include "store/index/reject_reader.h"

enum {
    ROW_SHEET_WIDTH_MAX = 60,
    DECISION_WIDTH = 10,
    NOTE_WIDTH = 24,
    PROGRESS_INTERVAL_ROWS = 4096
};

/* The state for the sheets of one fate. */
struct row_sheet_writer {
    struct xlsx_writer *workbook;
    const struct export_source *source;
    enum fate fate;
    uint64_t written_count; /* rows written so far, over all fates */
    uint64_t total_count;

    struct dict names;    /* the union of the runs' CSV columns, except the leading ones */
    LIST(bool) is_number; /* indexed like `names` */
    size_t surplus_count; /* number of surplus cells that have a heading */
    bool has_stake;
    size_t columns[SHEET_COLUMN_COUNT]; /* sheet column indexes; NONE for an omitted column */
    size_t first_input_column;
    size_t column_count;

    struct xlsx_output_sheet *sheet;
    unsigned sheet_count;

    struct export_run run;
    ARENA_LIST(size_t) input_columns;    /* the sheet column for each CSV column of `run` */
    struct dict drop_keys;               /* the location or value of each drop decision */
    ARENA_LIST(const char *) drop_notes; /* indexed like `drop_keys` */
    struct buf reference;
    struct arena arena;
};

static bool has_column(const struct row_sheet_writer *writer, enum sheet_column column)
{
    switch (column) {
    case SHEET_DELIVERY:
        return writer->source->is_ledger;
    case SHEET_STAKE:
    case SHEET_UNIT:
        return writer->fate != FATE_CLEAN && writer->has_stake;
    case SHEET_DECISION:
    case SHEET_REFERENCE:
        return writer->fate == FATE_QUARANTINED;
    default:
        return writer->fate != FATE_CLEAN;
    }
}

static void assign_columns(struct row_sheet_writer *writer)
{
    for (enum sheet_column column = SHEET_DELIVERY; column < SHEET_COLUMN_COUNT; column++) {
        if (column == SHEET_REFERENCE) {
            writer->first_input_column = writer->column_count;
            writer->column_count += writer->names.keys.count + writer->surplus_count;
        }
        writer->columns[column] = has_column(writer, column) ? writer->column_count++ : NONE;
    }
}

static void put_text(struct row_sheet_writer *writer, enum sheet_column column, struct str text,
                     enum cell_style style)
{
    if (writer->columns[column] != NONE)
        xlsx_writer_put_text(writer->workbook, writer->sheet, writer->columns[column], text, style);
}

static void put_number(struct row_sheet_writer *writer, enum sheet_column column,
                       struct decimal number)
{
    if (writer->columns[column] != NONE)
        xlsx_writer_put_number(writer->workbook, writer->sheet, writer->columns[column], number,
                               column == SHEET_STAKE);
}

static void add_headings(struct row_sheet_writer *writer)
{
    for (enum sheet_column column = SHEET_DELIVERY; column < SHEET_COLUMN_COUNT; column++)
        put_text(writer, column, str_from_cstr(sheet_column_get_heading(column)),
                 column == SHEET_DELIVERY || column == SHEET_LINE || column == SHEET_STAKE
                     ? STYLE_HEADING_RIGHT
                     : STYLE_HEADING);
    size_t column = writer->first_input_column;
    for (size_t i = 0; i < writer->names.keys.count; i++) {
        struct str name = writer->names.keys.items[i];
        if (writer->fate != FATE_CLEAN ||
            (writer->source->is_ledger && sheet_column_find(name) == SHEET_DELIVERY))
            name = sheet_make_input_heading(name, &writer->arena);
        xlsx_writer_put_text(writer->workbook, writer->sheet, column++, name,
                             writer->is_number.items[i] ? STYLE_HEADING_RIGHT : STYLE_HEADING);
    }
    for (size_t i = 1; i <= writer->surplus_count; i++)
        xlsx_writer_put_text(
            writer->workbook, writer->sheet, column++,
            str_from_cstr(arena_format_text(&writer->arena, SURPLUS_HEADING_PREFIX "%zu", i)),
            STYLE_HEADING);
}

static void start_sheet(struct row_sheet_writer *writer)
{
    static const char *const names[] = {"Clean", QUARANTINED_SHEET_NAME, "Dropped"};
    static const lxw_color_t colours[] = {0x2A7F62, 0xE09A1F, 0x8A94A3};
    const char *name = names[writer->fate];
    if (++writer->sheet_count > 1)
        name = arena_format_text(&writer->arena, "%s %u", name, writer->sheet_count);
    writer->sheet = xlsx_writer_add_sheet(writer->workbook, name, ROW_SHEET_WIDTH_MAX);
    add_headings(writer);
    writer->sheet->row = 1;
    if (writer->workbook->failure)
        return;
    worksheet_set_tab_color(writer->sheet->worksheet, colours[writer->fate]);
    worksheet_freeze_panes(writer->sheet->worksheet, 1, 0);
    xlsx_writer_check_result(writer->workbook,
                             worksheet_repeat_rows(writer->sheet->worksheet, 0, 0));
}

static void add_decision_dropdown(struct row_sheet_writer *writer)
{
    char choices[][sizeof "distinct"] = {"drop", "waive", "distinct"};
    lxw_data_validation validation = {.validate = LXW_VALIDATION_TYPE_LIST};
    validation.value_list = (void *)(char *[]){choices[0], choices[1], choices[2], nullptr};
    lxw_col_t column = (lxw_col_t)writer->columns[SHEET_DECISION];
    xlsx_writer_widen_column(writer->sheet, column, DECISION_WIDTH);
    xlsx_writer_widen_column(writer->sheet, writer->columns[SHEET_NOTE], NOTE_WIDTH);
    xlsx_writer_check_result(writer->workbook, worksheet_data_validation_range(
                                                   writer->sheet->worksheet, 1, column,
                                                   writer->sheet->row - 1, column, &validation));
}

static void end_sheet(struct row_sheet_writer *writer)
{
    if (writer->workbook->failure || !writer->column_count)
        return;
    xlsx_writer_check_result(writer->workbook,
                             worksheet_autofilter(writer->sheet->worksheet, 0, 0,
                                                  writer->sheet->row - 1,
                                                  (lxw_col_t)(writer->column_count - 1)));
    if (writer->fate == FATE_QUARANTINED && writer->sheet->row > 1)
        add_decision_dropdown(writer);
}

static void begin_row(struct row_sheet_writer *writer)
{
    if (writer->sheet->row == LXW_ROW_MAX) {
        end_sheet(writer);
        start_sheet(writer);
    }
    put_number(writer, SHEET_DELIVERY, (struct decimal){writer->run.record->delivery, 0});
}

static bool end_row(struct row_sheet_writer *writer, struct error *error)
{
    writer->sheet->row++;
    writer->written_count++;
    return writer->written_count % PROGRESS_INTERVAL_ROWS ||
           progress_report(&writer->source->progress, "Exporting",
                           (double)writer->written_count / (double)writer->total_count, error);
}

/* Returns the sheet column of the CSV column or surplus cell `index` of the current run. */
static size_t get_input_column(const struct row_sheet_writer *writer, size_t index)
{
    return index < writer->input_columns.count
               ? writer->input_columns.items[index]
               : writer->first_input_column + writer->names.keys.count + index -
                     writer->input_columns.count;
}

static void add_input_column(struct row_sheet_writer *writer, struct str name)
{
    *ARENA_LIST_ADD(&writer->arena, writer->input_columns) =
        writer->first_input_column + dict_find_key(&writer->names, name);
}

static void write_clean_row(struct row_sheet_writer *writer, const struct csv_cells *cells)
{
    const report_output_list *outputs = &writer->run.report->outputs;
    for (size_t i = 0; i < cells->list.count; i++) {
        struct str text = cells->list.items[i];
        enum value_type type = i < outputs->count ? outputs->items[i].type : TYPE_TEXT;
        size_t column = get_input_column(writer, i);
        struct decimal number;
        if (type_is_number(type) && decimal_parse(text, &number))
            xlsx_writer_put_number(writer->workbook, writer->sheet, column, number,
                                   type == TYPE_MONEY);
        else if (type_is_date(type))
            xlsx_writer_put_datetime(writer->workbook, writer->sheet, column, text);
        else
            xlsx_writer_put_text(writer->workbook, writer->sheet, column, text, STYLE_TEXT);
    }
}

static bool write_clean_rows(struct row_sheet_writer *writer, struct error *error)
{
    LIST_EACH(output, writer->run.report->outputs)
        add_input_column(writer, str_from_cstr(output->name));
    struct csv_reader file = {};
    struct csv_cells cells = {};
    struct str line;
    bool ok = csv_reader_open(
                  &file, arena_format_text(&writer->arena, "%s/clean.csv", writer->run.directory),
                  error) &&
              csv_reader_read_row(&file, &line, error);
    while (ok && !writer->workbook->failure && (ok = csv_reader_read_row(&file, &line, error)) &&
           line.len) {
        csv_reader_split_row(line, &cells);
        begin_row(writer);
        write_clean_row(writer, &cells);
        ok = end_row(writer, error);
    }
    csv_cells_free(&cells);
    csv_reader_close(&file);
    return ok;
}

static void add_drop_note(struct row_sheet_writer *writer, struct str key, const char *note)
{
    size_t index = dict_add_key(&writer->drop_keys, key);
    if (index == writer->drop_notes.count)
        ARENA_LIST_ADD(&writer->arena, writer->drop_notes);
    writer->drop_notes.items[index] = note;
}

/* Returns the key in `drop_keys` for the rows that have `value` in `column`. */
static struct str make_value_key(struct buf *key, const char *column, struct str value)
{
    key->len = 0;
    buf_printf(key, "value of %s=", column);
    unicode_add_folded_text(key, value);
    return buf_get_str(key);
}

static void index_drop_notes(struct row_sheet_writer *writer)
{
    const struct decision_list *decisions = &writer->source->decisions;
    const struct job *job = run_rows_get_plan(writer->run.rows)->job;
    dict_clear(&writer->drop_keys);
    writer->drop_notes = (typeof(writer->drop_notes)){};
    for (size_t i = 0; i < job->decision_count; i++) {
        const struct row_decision *decision = &job->decisions[i];
        if ((decision->action == ROW_DROP || decision->action == ROW_SAME ||
             decision->action == ROW_REPLACE) &&
            (size_t)decision->id - 1 < decisions->count)
            add_drop_note(writer, STR_BYTES(decision->location),
                          decisions->items[decision->id - 1].note);
    }
    struct buf key = {};
    LIST_EACH(decision, *decisions)
        if (decision->kind == DECISION_DROP_ALWAYS && decision->applied_run &&
            decision->applied_run <= writer->run.record->number)
            LIST_EACH(value, decision->values)
                add_drop_note(writer, make_value_key(&key, decision->column, str_from_cstr(*value)),
                              decision->note);
    buf_free(&key);
}

/* Returns the note of the decision that drops `row` or one of its values, or "". */
static const char *find_drop_note(const struct row_sheet_writer *writer, const struct row *row)
{
    size_t index = dict_find_key(&writer->drop_keys, STR_BYTES(row->location));
    struct buf key = {};
    for (size_t i = 0; writer->drop_notes.count && index == DICT_ABSENT && i < row->problem_count;
         i++)
        if (row->problems[i].reason == REASON_SKIPPED)
            index = dict_find_key(&writer->drop_keys, make_value_key(&key, row->problems[i].column,
                                                                     row->problems[i].value));
    buf_free(&key);
    return index == DICT_ABSENT ? "" : writer->drop_notes.items[index];
}

static void highlight_invalid_cells(struct row_sheet_writer *writer,
                                    const struct reject_reader *reader)
{
    const struct row *row = reader->row;
    const struct row_schema *schema = run_rows_get_schema(writer->run.rows);
    /* Iterate in reverse, so that the first problem of a cell overwrites later problems. */
    for (size_t i = row->problem_count; i--;) {
        const struct row_problem *problem = &row->problems[i];
        if (problem->field == NONE)
            continue;
        size_t index =
            dict_find_key(&reader->names, str_from_cstr(schema->fields[problem->field].name));
        if (index < reader->cells.count)
            xlsx_writer_put_invalid_cell(
                writer->workbook, writer->sheet, get_input_column(writer, index),
                reader->cells.items[index], reason_get_info(problem->reason)->label);
    }
}

static void write_rejected_row(struct row_sheet_writer *writer, const struct reject_reader *reader)
{
    const struct row *row = reader->row;
    bool is_editable = writer->fate == FATE_QUARANTINED;
    enum cell_style style = is_editable ? STYLE_EDITABLE : STYLE_TEXT;
    put_text(writer, SHEET_FILE, str_from_cstr(reader->file_name), STYLE_TEXT);
    put_number(writer, SHEET_LINE, (struct decimal){row->location.line, 0});
    put_text(writer, SHEET_PROBLEM, reject_reader_unescape_cell(reader->detail, nullptr),
             STYLE_TEXT);
    const struct amount *stake = row_get_stake(run_rows_get_schema(writer->run.rows), row);
    if (stake->present) {
        put_number(writer, SHEET_STAKE, stake->number);
        put_text(writer, SHEET_UNIT, stake->currency, STYLE_TEXT);
    }
    put_text(writer, SHEET_DECISION, STR(""), STYLE_ANSWER);
    put_text(writer, SHEET_NOTE, str_from_cstr(is_editable ? "" : find_drop_note(writer, row)),
             is_editable ? STYLE_ANSWER : STYLE_TEXT);
    for (size_t i = 0; i < reader->cells.count; i++)
        xlsx_writer_put_text(writer->workbook, writer->sheet, get_input_column(writer, i),
                             reader->cells.items[i], style);
    highlight_invalid_cells(writer, reader);
    put_text(writer, SHEET_REFERENCE, buf_get_str(&writer->reference), STYLE_NOTE);
}

static bool write_rejected_rows(struct row_sheet_writer *writer, struct error *error)
{
    struct export_reference reference =
        export_reference_make(writer->source->history, writer->run.record);
    writer->reference.len = 0;
    export_reference_print(&writer->reference, &reference);
    if (writer->fate == FATE_DROPPED)
        index_drop_notes(writer);
    struct reject_reader reader;
    bool ok =
        reject_reader_open(&reader, writer->run.rows, writer->run.directory, writer->fate, error);
    LIST_EACH(name, reader.names.keys)
        add_input_column(writer, *name);
    while (ok && !writer->workbook->failure && (ok = reject_reader_read_next(&reader, error)) &&
           reader.row) {
        begin_row(writer);
        write_rejected_row(writer, &reader);
        ok = end_row(writer, error);
    }
    reject_reader_close(&reader);
    return ok;
}

static void add_column_name(struct row_sheet_writer *writer, struct str name, bool is_number)
{
    if (dict_add_key(&writer->names, name) == writer->is_number.count)
        *LIST_ADD(writer->is_number) = is_number;
}

/* Adds the columns of `writer->run` to the sheet's layout. */
static bool collect_columns(struct row_sheet_writer *writer, struct error *error)
{
    writer->has_stake |= *writer->run.report->stake != '\0';
    if (writer->fate == FATE_CLEAN) {
        LIST_EACH(output, writer->run.report->outputs)
            add_column_name(writer, str_from_cstr(output->name), type_is_number(output->type));
        return true;
    }
    struct reject_reader reader;
    size_t surplus_count = 0;
    /* Surplus cells need a heading, so that a spreadsheet's sort range includes their columns. */
    bool ok =
        reject_reader_open(&reader, writer->run.rows, writer->run.directory, writer->fate, error) &&
        reject_reader_count_surplus_cells(&reader, &surplus_count, error);
    LIST_EACH(name, reader.names.keys)
        add_column_name(writer, *name, false);
    if (surplus_count > writer->surplus_count)
        writer->surplus_count = surplus_count;
    reject_reader_close(&reader);
    return ok;
}

/* Calls `callback` for each run that has rows of `writer->fate`, and for the last run. */
static bool for_each_run(struct row_sheet_writer *writer,
                         bool (*callback)(struct row_sheet_writer *, struct error *),
                         struct error *error)
{
    const struct export_source *source = writer->source;
    for (size_t i = 0; i < source->run_count; i++) {
        writer->input_columns = (typeof(writer->input_columns)){};
        if ((source->runs[i]->rows[writer->fate] || i + 1 == source->run_count) &&
            !(source->open_run(source->context, i, writer->fate != FATE_CLEAN, &writer->run,
                               error) &&
              callback(writer, error)))
            return false;
    }
    return true;
}

static bool write_fate_sheets(struct row_sheet_writer *writer, struct error *error)
{
    if (!for_each_run(writer, collect_columns, error))
        return false;
    assign_columns(writer);
    start_sheet(writer);
    if (!for_each_run(writer, writer->fate == FATE_CLEAN ? write_clean_rows : write_rejected_rows,
                      error))
        return false;
    end_sheet(writer);
    return true;
}

bool row_sheets_write(struct xlsx_writer *workbook, const struct export_source *source,
                      struct error *error)
{
    uint64_t total_count = 0;
    uint64_t written_count = 0;
    for (size_t i = 0; i < source->run_count; i++)
        total_count += source->runs[i]->rows_in;
    bool ok = true;
    for (enum fate fate = source->runs[0]->held ? FATE_QUARANTINED : FATE_CLEAN;
         ok && fate < ROW_FATE_COUNT; fate++) {
        struct row_sheet_writer writer = {.workbook = workbook,
                                          .source = source,
                                          .fate = fate,
                                          .written_count = written_count,
                                          .total_count = total_count};
        ok = write_fate_sheets(&writer, error);
        written_count = writer.written_count;
        dict_free(&writer.names);
        free(writer.is_number.items);
        dict_free(&writer.drop_keys);
        buf_free(&writer.reference);
        arena_free(&writer.arena);
    }
    return ok;
}
