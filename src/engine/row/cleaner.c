#include "engine/row/cleaner.h"

#include <stdlib.h>

#include "engine/row/apply_decisions.h"
#include "engine/row/balance_row.h"
#include "engine/row/evaluate_rules.h"
#include "engine/row/parse_cells.h"
#include "engine/row/shifted_cells.h"

struct cleaner *cleaner_new(const struct plan *plan)
{
    size_t fields = plan->schema.field_count;
    size_t outputs = plan->schema.output_count;
    struct cleaner *cleaner = mem_calloc_cache_aligned(1, sizeof *cleaner);
    cleaner->plan = cleaner->classifier.plan = plan;
    cleaner->readers = mem_calloc_cache_aligned(fields, sizeof(struct value_reader *));
    for (size_t i = 0; i < fields; i++)
        cleaner->readers[i] = value_reader_new(&plan->schema.fields[i].column->spec);
    record_splitter_init(&cleaner->splitter);
    cleaner->operands = (struct row_operands){plan->rules, &plan->schema, &cleaner->row};
    cleaner->evaluator = row_create_evaluator(&cleaner->operands, &cleaner->arena);
    cleaner->row.cells = cleaner->cells = mem_calloc_cache_aligned(fields, sizeof *cleaner->cells);
    cleaner->row.values = cleaner->values =
        mem_calloc_cache_aligned(fields, sizeof *cleaner->values);
    cleaner->row.outputs = cleaner->outputs =
        mem_calloc_cache_aligned(outputs, sizeof *cleaner->outputs);
    cleaner->row.amounts = cleaner->amounts =
        mem_calloc_cache_aligned(outputs, sizeof *cleaner->amounts);
    cleaner->original_amounts =
        mem_calloc_cache_aligned(outputs, sizeof *cleaner->original_amounts);
    cleaner->raw_numbers =
        mem_calloc_cache_aligned(plan->number_fields.count, sizeof *cleaner->raw_numbers);
    cleaner->needs_no_quoting =
        mem_calloc_cache_aligned(outputs, sizeof *cleaner->needs_no_quoting);
    cleaner->row.lookup_entries = cleaner->lookup_entries =
        mem_calloc_cache_aligned(plan->rules->lookups.count, sizeof *cleaner->lookup_entries);
    cleaner->failed = mem_calloc_cache_aligned(outputs, sizeof *cleaner->failed);
    cleaner->fixed = mem_calloc_cache_aligned(fields, sizeof *cleaner->fixed);
    cleaner->field_slots = mem_calloc_cache_aligned(fields, sizeof *cleaner->field_slots);
    for (size_t i = 0; i < fields; i++) {
        size_t output = plan->parse_order.items[i];
        size_t field = plan->schema.outputs[output].owner;
        cleaner->field_slots[i] =
            (struct field_slot){cleaner->readers[field], &cleaner->values[field], field, output};
    }
    const struct dedupe_rule *dedupe = &plan->rules->dedupe;
    if (dedupe->key_count == 1 && plan->rules->outputs.items[dedupe->key[0]].kind == OUTPUT_VALUE)
        cleaner->key_reader = cleaner->readers[plan->rules->outputs.items[dedupe->key[0]].owner];
    return cleaner;
}

void cleaner_free(struct cleaner *cleaner)
{
    if (!cleaner)
        return;
    for (size_t i = 0; i < cleaner->plan->schema.field_count; i++)
        value_reader_free(cleaner->readers[i]);
    void *const blocks[] = {
        cleaner->field_slots,    cleaner->readers,          cleaner->cells,
        cleaner->values,         cleaner->outputs,          cleaner->amounts,
        cleaner->raw_numbers,    cleaner->original_amounts, cleaner->needs_no_quoting,
        cleaner->failed,         cleaner->lookup_entries,   cleaner->fixed,
        cleaner->problems.items, cleaner->decisions.items};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        free(blocks[i]);
    if (cleaner->lookahead_reader)
        record_reader_free(cleaner->lookahead_reader);
    record_splitter_free(&cleaner->splitter);
    classifier_free(&cleaner->classifier);
    expr_evaluator_free(&cleaner->evaluator);
    buf_free(&cleaner->key);
    buf_free(&cleaner->join_buffer);
    arena_free(&cleaner->arena);
    free(cleaner);
}

struct row_problem *cleaner_add_problem(struct cleaner *cleaner, enum reason reason, enum fate fate)
{
    struct row_problem *problem = LIST_ADD(cleaner->problems);
    *problem = (struct row_problem){
        .reason = reason, .fate = fate, .column = "", .field = NONE, .value = STR("")};
    cleaner->row.problems = cleaner->problems.items;
    cleaner->row.problem_count = cleaner->problems.count;
    if (!fate_keeps_row(fate) && cleaner->row.fate != FATE_QUARANTINED)
        cleaner->row.fate = fate;
    return problem;
}

struct row_problem *cleaner_replace_reasons(struct cleaner *cleaner, enum reason reason,
                                            enum fate fate)
{
    cleaner->problems.count = 0;
    cleaner->row.fate = FATE_CLEAN;
    return cleaner_add_problem(cleaner, reason, fate);
}

static void parse_row(struct cleaner *cleaner)
{
    cells_parse(cleaner);
    evaluate_row_rules(cleaner);
}

/* Returns true if `cleaner->record` has undecodable bytes that no fix has replaced. */
static bool has_encoding_error(const struct cleaner *cleaner)
{
    if (cleaner->record.fault != RECORD_BAD_ENCODING)
        return false;
    for (size_t i = 0; cleaner->adjusted && i < cleaner->plan->schema.field_count; i++)
        if (memmem(cleaner->row.cells[i].ptr, cleaner->row.cells[i].len, "\xEF\xBF\xBD", 3))
            return true;
    return !cleaner->adjusted;
}

static void reject_hidden_row(struct cleaner *cleaner)
{
    enum hidden_rows policy = cleaner->plan->rules->input.hidden_rows;
    if (policy == HIDDEN_ROWS_READ || decisions_have_waiver(cleaner, REASON_HIDDEN_ROW, ""))
        return;
    if (policy == HIDDEN_ROWS_DROP)
        cleaner_replace_reasons(cleaner, REASON_HIDDEN_ROW, FATE_DROPPED);
    else if (cleaner->row.fate != FATE_DROPPED)
        cleaner_add_problem(cleaner, REASON_HIDDEN_ROW, FATE_QUARANTINED);
}

/* Parses `cleaner->record` as a data row and applies its decisions. Sets `*decisions_valid` to
 * false if a decision is stale. */
static bool process_data_record(struct cleaner *cleaner, const struct record_reader *reader,
                                bool *decisions_valid, struct error *error)
{
    cleaner->row.is_data = cleaner->row.has_values = true;
    cells_load_record(cleaner);
    if (cleaner->plan->rules->input.continuation != NONE &&
        !cells_append_continuations(cleaner, reader, error))
        return false;
    parse_row(cleaner);
    cells_save_raw_numbers(cleaner);
    if (cleaner->decisions.count &&
        (cleaner->classification.reason || decisions_have_fix(cleaner))) {
        decisions_apply_fixes(cleaner);
        parse_row(cleaner);
    }
    if (cleaner->decisions.count)
        *decisions_valid &= decisions_match_results(cleaner);
    if (cleaner->record.kind == RECORD_HIDDEN)
        reject_hidden_row(cleaner);
    if (has_encoding_error(cleaner))
        cleaner_replace_reasons(cleaner, REASON_BAD_ENCODING, FATE_QUARANTINED);
    return true;
}

/* Returns true if `cleaner->record` would be a clean row with a number or a date. */
static bool is_valid_data_record(struct cleaner *cleaner)
{
    const struct row_schema *schema = &cleaner->plan->schema;
    if (cleaner->record.fault ||
        !classifier_has_valid_width(&cleaner->classifier, cleaner->file, &cleaner->record))
        return false;
    cells_load_record(cleaner);
    parse_row(cleaner);
    for (size_t i = 0; cleaner->row.fate == FATE_CLEAN && i < schema->output_count; i++) {
        enum value_type type = schema->outputs[i].type;
        const struct output_column *output = &schema->outputs[i];
        bool is_from_record = output->kind == OUTPUT_VALUE &&
                              !schema->fields[output->owner].column->source &&
                              !(cleaner->values[output->owner].flags & VALUE_DEFAULTED);
        if ((type_is_number(type) || type_is_date(type)) && is_from_record &&
            cleaner->outputs[i].len)
            return true;
    }
    return false;
}

static bool parse_footer(struct cleaner *cleaner)
{
    const struct plan *plan = cleaner->plan;
    size_t label = cleaner->classification.label;
    cells_load_record(cleaner);
    if (label < cleaner->file->source->width && cleaner->file->fields[label] != NONE)
        cells_get_mutable_cell(cleaner, cleaner->file->fields[label])->len = 0;
    cells_parse(cleaner);
    cells_save_raw_numbers(cleaner);
    for (size_t i = 0; i < plan->number_fields.count; i++)
        if (cleaner->raw_numbers[i].unreadable &&
            cleaner->values[plan->number_fields.items[i]].reason != REASON_UNCALCULATED_FORMULA)
            return false;
    return true;
}

/* Returns the fate of `cleaner->record`, which the classifier rejected. */
static enum fate get_classified_fate(struct cleaner *cleaner)
{
    switch (cleaner->classification.reason) {
    case REASON_PREAMBLE:
        return cleaner->record.start.line < cleaner->file->source->preamble_end &&
                       is_valid_data_record(cleaner)
                   ? FATE_QUARANTINED
                   : FATE_DROPPED;
    case REASON_BAD_QUOTE:
    case REASON_BAD_JSON:
    case REASON_WRONG_WIDTH:
        cleaner->row.is_data = true;
        return FATE_QUARANTINED;
    case REASON_SUSPECT_FOOTER:
        return FATE_QUARANTINED;
    default:
        return FATE_DROPPED;
    }
}

/* Returns true if a decision reclassifies the quarantined `cleaner->record` as a data row. The
 * decision is a whole-row fix, or a fix or waiver of a suspected title or footer. */
static bool is_accepted_by_decision(struct cleaner *cleaner)
{
    if (decisions_replace_record(cleaner))
        return true;
    return !cleaner->row.is_data &&
           (decisions_have_fix(cleaner) ||
            decisions_have_waiver(cleaner, cleaner->classification.reason, "")) &&
           classifier_has_valid_width(&cleaner->classifier, cleaner->file, &cleaner->record);
}

/* Returns the first number field whose cell in `cleaner->row` did not parse, or null. */
static const struct input_field *find_unparsed_field(const struct cleaner *cleaner)
{
    const struct plan *plan = cleaner->plan;
    for (size_t i = 0; i < plan->number_fields.count; i++) {
        size_t field = plan->number_fields.items[i];
        if (cleaner->raw_numbers[i].unreadable && cleaner->values[field].reason)
            return &plan->schema.fields[field];
    }
    return nullptr;
}

static void classify_record(struct cleaner *cleaner)
{
    struct record_classification *classification = &cleaner->classification;
    *classification =
        classifier_classify_record(&cleaner->classifier, cleaner->file, &cleaner->record);
    if (classification->reason == REASON_FOOTER && !parse_footer(cleaner)) {
        *classification =
            classifier_classify_non_footer(&cleaner->classifier, cleaner->file, &cleaner->record);
        cleaner->unparsed_field = find_unparsed_field(cleaner);
    }
    if (cleaner->record.count != cleaner->file->usual_width && !classification->reason &&
        shifted_cells_are_possible(cleaner))
        classification->reason = REASON_WRONG_WIDTH;
    cleaner->row.has_wrong_width =
        classification->reason && record_has_valid_syntax(&cleaner->record) &&
        !classifier_has_valid_width(&cleaner->classifier, cleaner->file, &cleaner->record);
}

static bool process_classified_record(struct cleaner *cleaner, const struct record_reader *reader,
                                      bool *decisions_valid, struct error *error)
{
    const struct record_classification *classification = &cleaner->classification;
    if (!classification->reason)
        return process_data_record(cleaner, reader, decisions_valid, error);
    enum fate fate = get_classified_fate(cleaner);
    if (fate == FATE_QUARANTINED && is_accepted_by_decision(cleaner))
        return process_data_record(cleaner, reader, decisions_valid, error);
    struct row_problem *problem = cleaner_replace_reasons(cleaner, classification->reason, fate);
    problem->unparsed_field = cleaner->unparsed_field;
    if (classification->label != NONE)
        problem->value = arena_copy_str(
            &cleaner->arena, classifier_trim_cell(&cleaner->classifier,
                                                  cleaner->record.cells[classification->label]));
    return true;
}

static void begin_row(struct cleaner *cleaner, uint32_t file)
{
    struct row *row = &cleaner->row;
    cleaner->file = &cleaner->plan->files[file];
    row->location = (struct row_location){file, cleaner->record.start.line};
    row->record = &cleaner->record;
    row->positions = cleaner->file->positions;
    row->width = cleaner->file->source->width;
    row->fate = FATE_CLEAN;
    row->problem_count = cleaner->problems.count = cleaner->decisions.count = 0;
    row->preferred = 0;
    row->has_wrong_width = row->is_data = row->has_values = row->has_key = cleaner->adjusted =
        false;
    cleaner->is_header = row->location.line == cleaner->file->source->header_line;
    cleaner->classification = (struct record_classification){};
    cleaner->unparsed_field = nullptr;
    cleaner->dropped_by = nullptr;
    cleaner->match_limit_name = nullptr;
    if (cleaner->arena.chunk)
        arena_reset(&cleaner->arena);
}

static bool report_match_limit_error(const struct cleaner *cleaner, struct error *error)
{
    return error_set(error, STATUS_REFUSED,
                     "%s line %u: the pattern of %s needs more work than the limit allows. Make it "
                     "simpler: a repeat inside a repeat, such as (a+)+, is the usual cause.",
                     cleaner->file->source->name, cleaner->row.location.line,
                     cleaner->match_limit_name ? cleaner->match_limit_name : "input.skip");
}

bool cleaner_process_record(struct cleaner *cleaner, uint32_t file,
                            const struct record_reader *reader,
                            const struct row_decision *tentative_decision, struct error *error)
{
    begin_row(cleaner, file);
    if (cleaner->is_header)
        return true;
    classify_record(cleaner);
    bool decisions_valid = !(cleaner->file->decision_count || tentative_decision) ||
                           decisions_collect(cleaner, tentative_decision);
    if (!process_classified_record(cleaner, reader, &decisions_valid, error))
        return false;
    if (cleaner->plan->rules->balance.is_enabled && balance_row_detect(cleaner)) {
        cleaner_replace_reasons(cleaner, REASON_BALANCE_ROW, FATE_DROPPED);
        cleaner->row.has_wrong_width = false;
    }
    if (cleaner->dropped_by)
        cleaner_replace_reasons(cleaner, REASON_REVIEWER_DROPPED, FATE_DROPPED);
    else if (!decisions_valid)
        cleaner_replace_reasons(cleaner, REASON_STALE_DECISION, FATE_QUARANTINED);
    return (!cleaner->match_limit_name && !cleaner->classification.match_limit_exceeded) ||
           report_match_limit_error(cleaner, error);
}

/* Returns true if the schema has no number or date field, and the count of nonempty
 * `cleaner->values` is at least 2 and more than half the field count. The threshold prevents free
 * text from matching a text-only schema. */
static bool has_mostly_nonempty_text_fields(const struct cleaner *cleaner)
{
    const struct row_schema *schema = &cleaner->plan->schema;
    size_t filled_count = 0;
    for (size_t i = 0; i < schema->field_count; i++) {
        enum value_type type = schema->fields[i].column->spec.type;
        if (type_is_number(type) || type_is_date(type))
            return false;
        filled_count += !(cleaner->values[i].flags & VALUE_EMPTY);
    }
    return filled_count > 1 && filled_count * 2 > schema->field_count;
}

bool cleaner_is_clean_data_record(struct cleaner *cleaner, uint32_t file)
{
    cleaner->record.start.line = UINT32_MAX; /* a line number after the header */
    begin_row(cleaner, file);
    classify_record(cleaner);
    return !cleaner->classification.reason && !cleaner->record.fault &&
           (is_valid_data_record(cleaner) ||
            (cleaner->row.fate == FATE_CLEAN && has_mostly_nonempty_text_fields(cleaner)));
}

void cleaner_compute_key(struct cleaner *cleaner, uint32_t file, const struct record *record)
{
    const struct plan *plan = cleaner->plan;
    const struct plan_file *plan_file = &plan->files[file];
    const struct dedupe_rule *dedupe = &plan->rules->dedupe;
    for (size_t i = 0; i < dedupe->key_count; i++) {
        const struct output_column *output = &plan->schema.outputs[dedupe->key[i]];
        size_t index = plan_file->positions[output->owner];
        struct value *value = &cleaner->values[output->owner];
        value_read(cleaner->readers[output->owner],
                   index < record->count ? record->cells[index] : cell_wrap_str(STR("")), nullptr,
                   value);
        cleaner->outputs[dedupe->key[i]] = value_get_output_text(value, output->kind);
    }
    row_build_key(cleaner);
}
