#include "query/explain/explain.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/plan/plan.h"
#include "formats/source_lines.h"
#include "query/explain/decisions.h"
#include "rules/advice.h"
#include "value/trim.h"

/* The state for building an explanation, including the changes of the current cell. */
struct explanation_builder {
    struct run *run;
    const struct row_schema *schema;
    const struct row *row;
    struct row_explanation *explanation;
    ARENA_LIST(struct cell_change) changes; /* of the current cell */
    struct buf text;
};

static const char *consume_text(struct explanation_builder *builder)
{
    const char *text =
        arena_copy_str(&builder->explanation->arena, buf_get_str(&builder->text)).ptr;
    builder->text.len = 0;
    return text;
}

/* Records that `step` changed the current cell to `result`. Consumes `builder->text` as the
 * description of the change. */
static void add_change(struct explanation_builder *builder, const char *step, struct str result)
{
    *ARENA_LIST_ADD(&builder->explanation->arena, builder->changes) = (struct cell_change){
        step, arena_copy_str(&builder->explanation->arena, result), consume_text(builder)};
}

static const struct row_decision *find_fix_decision(const struct explanation_builder *builder,
                                                    const char *column)
{
    const struct job *job = &builder->run->job;
    for (size_t i = job->decision_count; i-- > 0;) {
        const struct row_decision *decision = &job->decisions[i];
        if (decision->action == ROW_FIX &&
            row_location_equal(decision->location, builder->row->location) &&
            strcmp(decision->column, column) == 0)
            return decision;
    }
    return nullptr;
}

static const struct cell_fill *find_fill(const struct row *row, size_t field)
{
    for (size_t i = 0; i < row->fill_count; i++)
        if (row->fills[i].field == field)
            return &row->fills[i];
    return nullptr;
}

static void explain_cell_edits(struct explanation_builder *builder, size_t field, struct str raw)
{
    struct str cell = cell_get_text(builder->row->cells[field]);
    const struct row_decision *fix =
        find_fix_decision(builder, builder->schema->fields[field].name);
    const struct cell_fill *fill = find_fill(builder->row, field);
    if (fix && str_equal(cell, str_from_cstr(fix->value))) {
        buf_printf(&builder->text, "fixed by decision %" PRId64, fix->id);
        add_change(builder, "fix", cell);
    } else if (fill) {
        buf_add_cstr(&builder->text, "merged from ");
        run_describe_location(&builder->text, builder->run, fill->source);
        add_change(builder, "merge", cell);
    } else if (builder->schema->fields[field].column->source) {
        buf_printf(&builder->text, "read from %s", builder->schema->fields[field].column->source);
        add_change(builder, "source", cell);
    } else if (!str_equal(cell, raw)) {
        bool is_long = builder->run->rules->input.join_long_rows &&
                       builder->row->positions[field] + 1 < builder->row->record->count &&
                       builder->run->rules->input.continuation == NONE;
        buf_add_cstr(&builder->text,
                     is_long ? "joined with the cells after it" : "joined with what continues it");
        add_change(builder, "continuation", cell);
    }
}

static void explain_mapping(struct explanation_builder *builder, const struct column_rule *column,
                            const struct value *value)
{
    struct buf scratch = {};
    struct pattern_matcher *matcher = matcher_new();
    const struct mapping_row *row = nullptr;
    if (column->spec.map)
        mapping_match_text(column->spec.map, value->trimmed, matcher, &scratch, &row);
    matcher_free(matcher);
    buf_free(&scratch);
    if (!row)
        return;
    buf_printf(&builder->text, "mapped by %s line %" PRIu32, column->map_name, row->line);
    if (row->match != MATCH_EXACT)
        buf_printf(&builder->text, " (%s \"%s\")", match_kind_get_name(row->match), row->from.ptr);
    add_change(builder, "map", row->to);
}

static void add_number_change(struct explanation_builder *builder, const char *step,
                              struct decimal number)
{
    char digits[DECIMAL_TEXT_MAX];
    add_change(builder, step, (struct str){digits, decimal_write(number, digits)});
}

static void explain_factor(struct explanation_builder *builder, size_t factor_field,
                           struct decimal *number)
{
    if (factor_field == NONE || !(builder->row->values[factor_field].flags & VALUE_FACTOR))
        return;
    const struct value *unit = &builder->row->values[factor_field];
    if (decimal_compare(unit->number, (struct decimal){1, 0}) == 0 ||
        !decimal_multiply(*number, unit->number, number))
        return;
    buf_add_cstr(&builder->text, "× ");
    decimal_print(&builder->text, unit->number);
    buf_printf(&builder->text, " for %.*s", STR_ARG(unit->trimmed));
    add_number_change(builder, "factor", *number);
}

static void explain_amount(struct explanation_builder *builder, const struct column_rule *column,
                           const struct value *value)
{
    struct decimal number = value->written;
    bool scaled = decimal_compare(number, value->number) != 0;
    if (scaled || (value->flags & VALUE_REWRITTEN)) {
        buf_add_cstr(&builder->text, "read as a number");
        if (value->flags & VALUE_DISAMBIGUATED)
            buf_printf(&builder->text, ", with \"%c\" as the decimal mark", column->spec.decimal);
        add_number_change(builder, "parse", scaled ? number : value->number);
    }
    explain_factor(builder, column->currency_column, &number);
    explain_factor(builder, column->sign_column, &number);
    if (value->flags & VALUE_ROUNDED) {
        buf_add_cstr(&builder->text, "rounded");
        add_number_change(builder, "round", value->number);
    }
}

static void explain_parse_step(struct explanation_builder *builder, const struct value_spec *spec,
                               const struct value *value, struct str cleaned)
{
    static const char *const descriptions[TYPE_COUNT] = {
        [TYPE_TEXT] = "rewritten",
        [TYPE_ID] = "unwrapped",
        [TYPE_CATEGORY] = "spelt as listed",
        [TYPE_DATE] = "read as a date",
        [TYPE_DATETIME] = "read as a date and time",
        [TYPE_EMAIL] = "put in lower case",
        [TYPE_PHONE] = "read as a phone number",
        [TYPE_IBAN] = "read as an IBAN",
        [TYPE_NAME] = "split into first and last name",
    };
    static const char *const orders[] = {
        [ORDER_DMY] = "day", [ORDER_MDY] = "month", [ORDER_YMD] = "year"};
    const struct cell_change *last =
        builder->changes.count ? &builder->changes.items[builder->changes.count - 1] : nullptr;
    if (!descriptions[spec->type] || (value->flags & (VALUE_REPLACED | VALUE_DEFAULTED) && last &&
                                      str_equal(last->result, cleaned)))
        return;
    buf_add_cstr(&builder->text, spec->pad_width || spec->letter_case ? "padded or recased"
                                                                      : descriptions[spec->type]);
    if ((value->flags & VALUE_DISAMBIGUATED) && spec->order)
        buf_printf(&builder->text, ", %s first", orders[spec->order]);
    add_change(builder, "parse", cleaned);
}

/* Records the trimming of `cell`, and each replacement that changes it. */
static void explain_replacements(struct explanation_builder *builder, const struct value_spec *spec,
                                 const struct value *value, struct str cell)
{
    struct buf scratch = {};
    struct buf replaced = {};
    struct pattern_matcher *matcher = matcher_new();
    struct str text = spec->trim ? trim_text(cell, &scratch) : cell;
    if (value->flags & VALUE_TRIMMED) {
        buf_add_cstr(&builder->text, "trimmed");
        add_change(builder, "trim", value->flags & VALUE_REPLACED ? text : value->trimmed);
    }
    for (size_t i = 0; value->flags & VALUE_REPLACED && text.len && i < spec->replacements.count;
         i++) {
        const struct replacement *replacement = &spec->replacements.items[i];
        replaced.len = 0;
        if (pattern_replace(replacement->pattern, matcher, text, replacement->with, &replaced) !=
            PATTERN_MATCH)
            continue;
        buf_printf(&builder->text, "replaced %s with \"%s\"",
                   pattern_get_source(replacement->pattern), replacement->with);
        text = arena_copy_str(&builder->explanation->arena, buf_get_str(&replaced));
        add_change(builder, "replace", text);
    }
    matcher_free(matcher);
    buf_free(&scratch);
    buf_free(&replaced);
}

static void explain_cell_steps(struct explanation_builder *builder, size_t field,
                               struct str cleaned)
{
    const struct column_rule *column = builder->schema->fields[field].column;
    const struct value *value = &builder->row->values[field];
    explain_replacements(builder, &column->spec, value, cell_get_text(builder->row->cells[field]));
    if (value->flags & VALUE_MAPPED)
        explain_mapping(builder, column, value);
    if (value->flags & VALUE_TOKEN) {
        buf_add_cstr(&builder->text, "means no value");
        add_change(builder, "missing", STR(""));
    }
    if (value->flags & VALUE_DEFAULTED) {
        buf_add_cstr(&builder->text, "the default");
        add_change(builder, "default", str_from_cstr(column->spec.default_text));
    }
    if ((value->flags & VALUE_AMOUNT) && (value->flags & VALUE_WRITTEN))
        explain_amount(builder, column, value);
    else if (!value->reason && (value->flags & VALUE_REWRITTEN))
        explain_parse_step(builder, &column->spec, value, cleaned);
}

/* Adds `cell` to `builder->explanation`, with `builder->changes` and the first problem in
 * `cell.column`, if any. */
static void append_explained_cell(struct explanation_builder *builder, struct explained_cell cell)
{
    struct row_explanation *explanation = builder->explanation;
    for (size_t i = 0; i < builder->changes.count; i++)
        buf_printf(&builder->text, "%s%s", i ? "; " : "", builder->changes.items[i].description);
    cell.column = arena_strdup(&explanation->arena, cell.column);
    cell.raw = arena_copy_str(&explanation->arena, cell.raw);
    cell.cleaned = arena_copy_str(&explanation->arena, cell.cleaned);
    cell.changes = builder->changes.items;
    cell.change_count = builder->changes.count;
    cell.description = consume_text(builder);
    for (size_t i = 0; i < explanation->problems.count && !cell.reason; i++) {
        const struct explained_problem *problem = &explanation->problems.items[i];
        if (strcmp(problem->column, cell.column) == 0) {
            cell.reason = problem->reason;
            cell.description = problem->message;
        }
    }
    builder->changes = (typeof(builder->changes)){};
    *LIST_ADD(explanation->cells) = cell;
}

static void explain_field(struct explanation_builder *builder, size_t field)
{
    const struct row *row = builder->row;
    const struct value *value = &row->values[field];
    size_t position = row->positions[field];
    struct explained_cell cell = {.column = builder->schema->fields[field].name, .field = field};
    if (position < row->record->count)
        cell.raw = cell_get_text(row->record->cells[position]);
    if (!value->reason && !(value->flags & VALUE_EMPTY)) {
        cell.cleaned = value->text;
        if (builder->schema->fields[field].column->spec.type == TYPE_NAME)
            cell.cleaned =
                str_from_cstr(arena_format_text(&builder->explanation->arena, "%.*s | %.*s",
                                                STR_ARG(value->text), STR_ARG(value->second)));
    }
    explain_cell_edits(builder, field, cell.raw);
    explain_cell_steps(builder, field, cell.cleaned);
    append_explained_cell(builder, cell);
}

/* Adds a cell for output `output_index` if it is computed: a lookup, a derived value or a
 * currency. */
static void explain_computed_output(struct explanation_builder *builder, size_t output_index)
{
    const struct rules *rules = builder->run->rules;
    const struct output_column *output = &builder->schema->outputs[output_index];
    struct str text = builder->row->outputs[output_index];
    if (output->kind == OUTPUT_LOOKUP) {
        const struct lookup_rule *lookup = &rules->lookups.items[output->owner];
        size_t entry = builder->row->lookup_entries[output->owner];
        buf_printf(&builder->text, "looked up in %s", lookup->table_name);
        if (entry != DICT_ABSENT && !lookup->ambiguous.items[entry])
            buf_printf(&builder->text, " line %" PRIu32, lookup->lines.items[entry]);
        for (size_t i = 0; i < lookup->column_count; i++)
            buf_printf(&builder->text, "%s%s", i ? " and " : " by ",
                       rules->outputs.items[lookup->columns[i]].name);
        add_change(builder, "lookup", text);
    } else if (output->kind == OUTPUT_DERIVED) {
        buf_printf(&builder->text, "= %s", rules->derived.items[output->owner].formula->source);
        add_change(builder, "derived", text);
    } else if (output->kind == OUTPUT_SECOND &&
               rules->columns.items[output->owner].spec.type == TYPE_MONEY) {
        buf_printf(&builder->text, "the currency of %s", rules->columns.items[output->owner].name);
        add_change(builder, "parse", text);
    } else {
        return;
    }
    append_explained_cell(
        builder, (struct explained_cell){.column = output->name, .field = NONE, .cleaned = text});
}

/* Adds the raw cells of a non-data record by position, because the cells may not correspond to the
 * columns. */
static void add_unparsed_cells(struct explanation_builder *builder)
{
    const struct record *record = builder->row->record;
    for (size_t i = 0; i < record->count; i++) {
        const char *name = arena_format_text(&builder->explanation->arena, "cell %zu", i + 1);
        append_explained_cell(
            builder, (struct explained_cell){
                         .column = name, .field = NONE, .raw = cell_get_text(record->cells[i])});
    }
}

static void add_row_problems(struct explanation_builder *builder)
{
    for (size_t i = 0; i < builder->row->problem_count; i++) {
        const struct row_problem *problem = &builder->row->problems[i];
        row_describe_problem(&builder->text, &builder->run->job, builder->schema, builder->row,
                             problem);
        *LIST_ADD(builder->explanation->problems) = (struct explained_problem){
            .reason = problem->reason,
            .fate = problem->fate,
            .column = arena_strdup(&builder->explanation->arena, problem->column),
            .message = consume_text(builder),
            .advice = rules_get_advice(builder->run->rules, problem->reason, problem->column),
            .other_location = problem->other};
    }
}

bool explain_line(struct run *run, struct row_location location,
                  struct row_explanation *explanation, struct error *error)
{
    row_explanation_free(explanation);
    struct run_rows *rows = run_get_rows(run, error);
    const struct row *row = rows ? run_rows_read(rows, location, error) : nullptr;
    if (!row)
        return false;
    struct explanation_builder builder = {
        .run = run, .schema = run_rows_get_schema(rows), .row = row, .explanation = explanation};
    explanation->location = row->location;
    explanation->file = arena_strdup(&explanation->arena, run->job.inputs[location.file].name);
    explanation->line_count = row->record->lines;
    struct buf lines = {};
    bool ok = source_lines_read_record(&run_rows_get_plan(rows)->sources[location.file],
                                       row->record, &lines, error);
    explanation->raw = arena_copy_str(&explanation->arena, buf_get_str(&lines));
    buf_free(&lines);
    if (!ok)
        return false;
    explanation->is_header = row->fate == FATE_CLEAN && !row->has_values;
    explanation->fate = row->fate;
    add_row_problems(&builder);
    if (!row->has_values)
        add_unparsed_cells(&builder);
    for (size_t i = 0; row->has_values && i < builder.schema->field_count; i++)
        explain_field(&builder, i);
    for (size_t i = 0; row->has_values && i < builder.schema->output_count; i++)
        explain_computed_output(&builder, i);
    buf_free(&builder.text);
    return explain_add_decisions(explanation, run, error);
}

void row_explanation_free(struct row_explanation *explanation)
{
    free(explanation->cells.items);
    free(explanation->problems.items);
    free(explanation->decisions.items);
    arena_free(&explanation->arena);
    *explanation = (struct row_explanation){};
}
