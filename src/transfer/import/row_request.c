#include "transfer/import/row_request.h"

#include "base/csv_writer.h"
#include "base/truncate.h"
#include "engine/plan/plan.h"
#include "transfer/import/cell_edit.h"

enum {
    CHANGE_CHARACTERS_MAX = 60
};

struct request_builder {
    const struct returned_row *returned;
    const struct reject_reader *exported;
    const struct plan *plan;
    struct row_request request;
    struct arena *arena;
};

/* Sets `*cell` to the returned cell under `heading`. Returns false if the column was deleted. */
static bool find_cell(const struct request_builder *builder, struct str heading, struct cell *cell)
{
    const struct returned_sheet *sheet = builder->returned->sheet;
    size_t index = dict_find_key(&sheet->headings, heading);
    if (index != DICT_ABSENT)
        *cell = returned_row_get_cell(builder->returned, sheet->heading_columns.items[index]);
    return index != DICT_ABSENT;
}

static struct str get_exported_text(const struct reject_reader *exported, size_t index)
{
    return index < exported->cells.count ? exported->cells.items[index] : STR("");
}

/* Returns the heading of the input column or surplus cell `index`. */
static struct str make_heading(const struct request_builder *builder, size_t index)
{
    size_t name_count = builder->exported->names.keys.count;
    return index < name_count
               ? sheet_make_input_heading(builder->exported->names.keys.items[index],
                                          builder->arena)
               : str_from_cstr(arena_format_text(builder->arena, SURPLUS_HEADING_PREFIX "%zu",
                                                 index - name_count + 1));
}

/* Classifies the cell of the input column or surplus cell `index`, and sets `*text` if the cell
 * changed. For CELL_CHANGE_DAMAGE, also sets `builder->request.refusal`. */
static enum cell_edit_kind compare_cell(struct request_builder *builder, size_t index,
                                        const char **text)
{
    const struct reject_reader *exported = builder->exported;
    const struct row *row = exported->row;
    size_t field = index < exported->fields.count ? exported->fields.items[index] : NONE;
    struct str heading = make_heading(builder, index);
    struct cell_versions versions = {
        .spec = field != NONE ? &builder->plan->schema.fields[field].column->spec
                              : &builder->plan->undeclared.spec,
        .exported = field != NONE && row->has_values
                        ? row->cells[field]
                        : cell_wrap_str(get_exported_text(exported, index)),
        .is_failing = !row->has_values};
    for (size_t i = 0; i < row->problem_count; i++)
        versions.is_failing |= field != NONE && row->problems[i].field == field;
    if (!find_cell(builder, heading, &versions.returned))
        return CELL_UNCHANGED;
    struct buf result = {};
    enum cell_edit_kind change = cell_edit_classify(&versions, &result);
    if (change != CELL_UNCHANGED)
        *text = arena_consume_buf(builder->arena, &result);
    if (change == CELL_DAMAGED && !builder->request.refusal)
        builder->request.refusal =
            arena_format_text(builder->arena, "%.*s %s", STR_ARG(heading), *text);
    return change;
}

static void add_fix(struct request_builder *builder, const char *column, struct str old_value,
                    const char *value)
{
    *ARENA_LIST_ADD(builder->arena, builder->request.changes) =
        (struct requested_change){DECISION_FIX, arena_strdup(builder->arena, column),
                                  arena_copy_str(builder->arena, old_value).ptr, value};
}

static void add_cell_fixes(struct request_builder *builder)
{
    const struct reject_reader *exported = builder->exported;
    for (size_t i = 0; i < exported->names.keys.count; i++) {
        const char *name = exported->names.keys.items[i].ptr;
        const char *text;
        if (compare_cell(builder, i, &text) != CELL_EDITED)
            continue;
        add_fix(builder, name, get_exported_text(exported, i), text);
        if (exported->fields.items[i] == NONE)
            builder->request.refusal = arena_format_text(
                builder->arena, "The rules omit the column %s, so it cannot be corrected.", name);
    }
}

/* Returns `cells`, which are in the order of the sheet, as a line of the row's input file. */
static const char *join_cells(const struct request_builder *builder, const char *const *cells)
{
    const struct row *row = builder->exported->row;
    const struct plan_file *file = &builder->plan->files[row->location.file];
    char delimiter = (char)(file->source->transcoded ? ',' : file->source->delimiter);
    const char **ordered_cells = arena_calloc(builder->arena, row->width, sizeof *ordered_cells);
    for (size_t i = 0; i < builder->plan->raw_names.count; i++) {
        size_t index = dict_find_key(&builder->exported->names,
                                     str_from_cstr(builder->plan->raw_names.items[i]));
        if (index != DICT_ABSENT && file->raw_positions[i] < row->width)
            ordered_cells[file->raw_positions[i]] = cells[index];
    }
    struct buf line = {};
    for (size_t i = 0; i < row->width; i++) {
        if (i)
            buf_add_char(&line, delimiter);
        csv_writer_append_cell(&line, str_from_cstr(ordered_cells[i]), delimiter);
    }
    return arena_consume_buf(builder->arena, &line);
}

/* Adds a fix of the whole line for a row that could not be split, if any of its cells is edited. */
static void add_line_fix(struct request_builder *builder)
{
    const struct reject_reader *exported = builder->exported;
    size_t name_count = exported->names.keys.count;
    size_t count = exported->cells.count > name_count ? exported->cells.count : name_count;
    const char **cells = arena_calloc(builder->arena, count, sizeof *cells);
    bool is_edited = false;
    bool has_surplus = false;
    for (size_t i = 0; i < count; i++) {
        cells[i] = arena_copy_str(builder->arena, get_exported_text(exported, i)).ptr;
        is_edited |= compare_cell(builder, i, &cells[i]) == CELL_EDITED;
        struct cell cell;
        has_surplus |=
            i >= name_count && *cells[i] && find_cell(builder, make_heading(builder, i), &cell);
    }
    if (!is_edited || builder->request.refusal)
        return;
    add_fix(builder, WHOLE_ROW, exported->row->record->raw, join_cells(builder, cells));
    if (has_surplus)
        builder->request.refusal = "It still has extra cells. Move each value under its heading, "
                                   "and clear the extra cells.";
}

static bool is_stake_unchanged(const struct request_builder *builder)
{
    const struct amount *stake = row_get_stake(&builder->plan->schema, builder->exported->row);
    struct str text = returned_row_get_text(builder->returned, SHEET_STAKE);
    struct decimal number;
    return !text.len || (stake->present && decimal_parse(text, &number) &&
                         decimal_compare(number, stake->number) == 0);
}

/* Sets `builder->request.refusal` if the read-only Problem, At stake or Unit column was edited,
 * because the import would ignore that edit. */
static void check_description_columns(struct request_builder *builder)
{
    const struct row_schema *schema = &builder->plan->schema;
    const struct amount *stake = row_get_stake(schema, builder->exported->row);
    struct str problem = returned_row_get_text(builder->returned, SHEET_PROBLEM);
    struct str unit = returned_row_get_text(builder->returned, SHEET_UNIT);
    struct str detail = str_strip(reject_reader_unescape_cell(builder->exported->detail, nullptr));
    if (builder->request.changes.count && problem.len && !cell_edit_is_same_text(detail, problem))
        builder->request.refusal =
            "Its Problem is not the one exported for this line, so Line has been changed, or only "
            "some columns have been sorted. Export again.";
    else if (!builder->request.changes.count &&
             (!is_stake_unchanged(builder) ||
              (unit.len && !(stake->present && str_equal(unit, str_strip(stake->currency))))))
        builder->request.refusal =
            "At stake and Unit are only for information. Type the correction over the row's own "
            "cell, further right.";
}

/* Returns the decision kind with the name `answer`, or DECISION_KIND_COUNT. */
static enum decision_kind parse_decision_cell(struct str answer)
{
    static const enum decision_kind kinds[] = {DECISION_DROP, DECISION_WAIVE, DECISION_DISTINCT};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (str_equal_caseless(answer, str_from_cstr(decision_get_kind_name(kinds[i]))))
            return kinds[i];
    return DECISION_KIND_COUNT;
}

struct row_request row_request_build(const struct returned_row *returned,
                                     const struct reject_reader *exported, struct arena *arena)
{
    struct request_builder builder = {
        .returned = returned,
        .exported = exported,
        .plan = run_rows_get_plan(exported->rows),
        .request.note = arena_copy_str(arena, returned_row_get_text(returned, SHEET_NOTE)).ptr,
        .arena = arena};
    struct str answer = returned_row_get_text(returned, SHEET_DECISION);
    enum decision_kind kind = parse_decision_cell(answer);
    if (kind != DECISION_DROP)
        (exported->row->has_values ? add_cell_fixes : add_line_fix)(&builder);
    if (kind != DECISION_KIND_COUNT)
        ARENA_LIST_ADD(arena, builder.request.changes)->kind = kind;
    else if (answer.len)
        builder.request.refusal = arena_format_text(
            arena, "\"%.*s\" is no decision. Choose drop, waive or distinct, or leave it empty.",
            STR_ARG(answer));
    check_description_columns(&builder);
    return builder.request;
}

void row_request_describe(struct buf *out, const struct row_request *request)
{
    LIST_EACH(change, request->changes) {
        buf_add_cstr(out, change == request->changes.items ? "" : "; ");
        if (change->kind != DECISION_FIX) {
            buf_add_cstr(out, decision_get_kind_name(change->kind));
            continue;
        }
        buf_printf(out, "%s \"", strcmp(change->column, WHOLE_ROW) ? change->column : "line");
        truncate_append_text(out, str_from_cstr(change->old_value), CHANGE_CHARACTERS_MAX);
        buf_add_cstr(out, "\" → \"");
        truncate_append_text(out, str_from_cstr(change->value), CHANGE_CHARACTERS_MAX);
        buf_add_char(out, '"');
    }
}
