#include "engine/row/parse_cells.h"

#include "base/binary_search.h"
#include "engine/row/apply_decisions.h"
#include "value/types/text.h"

/* Appends a space and `continuation` to `cleaner->join_buffer`, unless `continuation` is blank. */
static void append_joined_cell(struct cleaner *cleaner, struct cell continuation)
{
    if (!classifier_trim_cell(&cleaner->classifier, continuation).len)
        return;
    if (cleaner->join_buffer.len)
        buf_add_char(&cleaner->join_buffer, ' ');
    buf_add_str(&cleaner->join_buffer, cell_get_text(continuation));
}

/* Appends the text of the `count` cells in `continuation` to `cell`. */
static void join_cells(struct cleaner *cleaner, struct cell *cell, const struct cell *continuation,
                       size_t count)
{
    cleaner->join_buffer.len = 0;
    append_joined_cell(cleaner, *cell);
    for (size_t i = 0; i < count; i++)
        append_joined_cell(cleaner, continuation[i]);
    *cell = cell_wrap_str(arena_copy_str(&cleaner->arena, buf_get_str(&cleaner->join_buffer)));
}

static inline void load_input_cells(struct cleaner *cleaner)
{
    const struct record *record = &cleaner->record;
    const struct plan_file *file = cleaner->file;
    size_t count = cleaner->plan->schema.field_count;
    if (file->columns_match_fields && record->count == count) {
        cleaner->row.cells = record->cells;
        return;
    }
    cleaner->row.cells = cleaner->cells;
    for (size_t i = 0; i < count; i++) {
        size_t position = file->positions[i];
        cleaner->cells[i] =
            position < record->count ? record->cells[position] : (struct cell){"", 0, 0};
    }
    size_t width = file->source->width;
    if (record->count > width && cleaner->plan->rules->input.join_long_rows &&
        file->fields[width - 1] != NONE)
        join_cells(cleaner, &cleaner->cells[file->fields[width - 1]], record->cells + width,
                   record->count - width);
}

static void apply_fills(struct cleaner *cleaner)
{
    struct row *row = &cleaner->row;
    size_t index;
    FIND_LOWER_BOUND(index, cleaner->fill_count,
                     row_location_is_before(cleaner->fills[index].location, row->location));
    row->fills = &cleaner->fills[index];
    for (; index < cleaner->fill_count &&
           row_location_equal(cleaner->fills[index].location, row->location);
         index++, row->fill_count++)
        *cells_get_mutable_cell(cleaner, cleaner->fills[index].field) = cleaner->fills[index].cell;
}

void cells_load_record(struct cleaner *cleaner)
{
    load_input_cells(cleaner);
    cleaner->row.fill_count = 0;
    if (cleaner->fill_count)
        apply_fills(cleaner);
}

struct cell *cells_get_mutable_cell(struct cleaner *cleaner, size_t field)
{
    if (cleaner->row.cells != cleaner->cells)
        cleaner->row.cells = memcpy(cleaner->cells, cleaner->row.cells,
                                    cleaner->plan->schema.field_count * sizeof *cleaner->cells);
    return &cleaner->cells[field];
}

static void add_continuation(struct cleaner *cleaner, const struct record *record,
                             struct buf *continuation)
{
    const struct plan_file *file = cleaner->file;
    for (size_t i = 0; i < record->count; i++) {
        size_t position = i < file->source->width ? i : file->source->width - 1;
        size_t field = file->fields[position];
        if (field == NONE || plan_get_column_type(file, position) != TYPE_TEXT ||
            !classifier_trim_cell(&cleaner->classifier, record->cells[i]).len)
            continue;
        if (continuation[field].len)
            buf_add_char(&continuation[field], ' ');
        buf_add_str(&continuation[field], cell_get_text(record->cells[i]));
    }
    if (record->fault == RECORD_BAD_ENCODING)
        cleaner->record.fault = RECORD_BAD_ENCODING;
}

bool cells_append_continuations(struct cleaner *cleaner, const struct record_reader *reader,
                                struct error *error)
{
    size_t count = cleaner->plan->schema.field_count;
    struct buf *continuation = arena_calloc(&cleaner->arena, count, sizeof *continuation);
    struct record record;
    enum read_result result = READ_FAILED;
    if (!cleaner->lookahead_reader)
        cleaner->lookahead_reader = record_reader_new();
    if (!record_reader_seek(cleaner->lookahead_reader, cleaner->file->source,
                            record_reader_get_position(reader), 0, error))
        return false;
    /* A page break can insert blank rows and a repeated header before a continuation line. */
    while ((result = record_reader_read_next(cleaner->lookahead_reader, &record, error)) ==
           READ_RECORD) {
        enum reason reason =
            classifier_classify_record(&cleaner->classifier, cleaner->file, &record).reason;
        if (reason == REASON_CONTINUATION)
            add_continuation(cleaner, &record, continuation);
        else if (reason != REASON_BLANK_ROW && reason != REASON_REPEATED_HEADER)
            break;
    }
    for (size_t i = 0; i < count; i++) {
        struct cell rest = cell_wrap_str(buf_get_str(&continuation[i]));
        if (rest.len)
            join_cells(cleaner, cells_get_mutable_cell(cleaner, i), &rest, 1);
        buf_free(&continuation[i]);
    }
    return result != READ_FAILED;
}

static uint64_t get_waived_reasons(const struct cleaner *cleaner, const char *column)
{
    uint64_t waived = 0;
    for (size_t i = 0; i < cleaner->decisions.count; i++) {
        enum reason reason = cleaner->decisions.items[i]->reason;
        if (decisions_have_waiver(cleaner, reason, column))
            waived |= (uint64_t)1 << reason;
    }
    return waived;
}

/* Applies the factor of the currency or sign cell `unit` to `context`. */
static void apply_unit_factor(const struct value *unit, struct value_context *context,
                              struct decimal *factor)
{
    if (unit->reason) {
        context->unit_unknown = true;
    } else if (unit->flags & VALUE_FACTOR) {
        if (context->factor)
            context->unit_unknown |= !decimal_multiply(*context->factor, unit->number, factor);
        context->factor = context->factor ? factor : &unit->number;
    }
}

void cells_apply_units(const struct column_rule *column, const struct value *values,
                       struct value_context *context, struct decimal *factor)
{
    size_t currency = column->currency_column;
    if (currency != NONE) {
        apply_unit_factor(&values[currency], context, factor);
        context->currency = value_get_output_text(&values[currency], OUTPUT_VALUE);
    }
    if (column->sign_column != NONE && column->sign_column != currency)
        apply_unit_factor(&values[column->sign_column], context, factor);
}

/* Sets `unit->reason` to REASON_MISSING, and returns true, if `unit` is empty and `amount` is
 * nonzero. */
static bool reject_missing_unit(struct value *unit, const struct value *amount)
{
    if (!(unit->flags & VALUE_EMPTY) || unit->reason || !(amount->flags & VALUE_AMOUNT) ||
        !amount->number.units)
        return false;
    unit->reason = REASON_MISSING;
    return true;
}

/* Parses `field` with its waivers, currency and sign. Returns true if REASON_MISSING was set on an
 * empty currency or sign cell. */
static bool parse_cell_with_context(struct cleaner *cleaner, size_t field)
{
    const struct input_field *parsed_field = &cleaner->plan->schema.fields[field];
    size_t currency = parsed_field->column->currency_column;
    size_t sign = parsed_field->column->sign_column;
    struct value *values = cleaner->values;
    struct value_context context = {.waived = get_waived_reasons(cleaner, parsed_field->name)};
    struct decimal factor;
    cells_apply_units(parsed_field->column, values, &context, &factor);
    value_read(cleaner->readers[field], cleaner->row.cells[field], &context, &values[field]);
    bool failed = currency != NONE && reject_missing_unit(&values[currency], &values[field]);
    return (sign != NONE && reject_missing_unit(&values[sign], &values[field])) || failed;
}

/* Returns true if field `unit` is the currency or sign of a nonzero amount. Blanking `unit` would
 * publish the amount with an unknown unit. */
static bool is_unit_required(const struct cleaner *cleaner, size_t unit)
{
    const struct plan *plan = cleaner->plan;
    for (size_t i = 0; i < plan->number_fields.count; i++) {
        size_t field = plan->number_fields.items[i];
        const struct column_rule *column = plan->schema.fields[field].column;
        const struct value *amount = &cleaner->values[field];
        if ((column->currency_column == unit || column->sign_column == unit) &&
            amount->flags & VALUE_AMOUNT && amount->number.units)
            return true;
    }
    return false;
}

static void reject_cell(struct cleaner *cleaner, size_t field)
{
    const struct input_field *failed_field = &cleaner->plan->schema.fields[field];
    const struct value *value = &cleaner->values[field];
    enum fate fate =
        value->reason == REASON_SKIPPED ? FATE_DROPPED : failed_field->column->on_error;
    if (fate == FATE_BLANKED && failed_field->column->spec.gives_factor &&
        is_unit_required(cleaner, field))
        fate = FATE_QUARANTINED;
    struct row_problem *problem = cleaner_add_problem(cleaner, value->reason, fate);
    problem->column = failed_field->name;
    problem->field = field;
    problem->value = value->trimmed;
}

static struct str get_failed_cell_text(struct cleaner *cleaner, size_t field)
{
    const struct value *value = &cleaner->values[field];
    if (!value->reason)
        return STR("");
    struct str text = value->flags & VALUE_REPLACED
                          ? str_strip(cell_get_text(cleaner->row.cells[field]))
                          : value->trimmed;
    return text_is_formula(text)
               ? str_from_cstr(arena_format_text(&cleaner->arena, "'%.*s", STR_ARG(text)))
               : text;
}

static void set_amount(const struct cleaner *cleaner, size_t field, struct amount *amount)
{
    const struct column_rule *column = cleaner->plan->schema.fields[field].column;
    const struct value *value = &cleaner->values[field];
    amount->present = value->flags & VALUE_AMOUNT;
    amount->unreadable = value->reason && !(value->flags & (VALUE_AMOUNT | VALUE_EMPTY));
    amount->unit_unknown = false;
    amount->currency = STR("");
    if (!amount->present)
        return;
    amount->number = value->number;
    if (column->currency_column != NONE) {
        const struct value *unit = &cleaner->values[column->currency_column];
        amount->unit_unknown = unit->reason;
        if (!(unit->flags & VALUE_EMPTY))
            amount->currency = unit->reason ? unit->trimmed : unit->text;
    } else if (column->spec.currency_from == CURRENCY_CELL) {
        amount->currency = value->second;
    } else {
        amount->currency = str_from_cstr(column->spec.currency);
    }
    if (column->sign_column != NONE && cleaner->values[column->sign_column].reason)
        amount->unit_unknown = true;
}

static void set_secondary_outputs(struct cleaner *cleaner)
{
    const struct plan *plan = cleaner->plan;
    for (size_t i = 0; i < plan->secondary_outputs.count; i++) {
        size_t output = plan->secondary_outputs.items[i];
        const struct value *value = &cleaner->values[plan->schema.outputs[output].owner];
        bool raw = plan->schema.outputs[output].kind == OUTPUT_RAW;
        cleaner->outputs[output] =
            raw ? get_failed_cell_text(cleaner, plan->schema.outputs[output].owner)
                : value_get_output_text(value, OUTPUT_SECOND);
        cleaner->needs_no_quoting[output] = raw ? 0 : value->flags & VALUE_NEEDS_NO_QUOTING;
    }
}

static void reject_cells(struct cleaner *cleaner)
{
    for (size_t field = 0; field < cleaner->plan->schema.field_count; field++) {
        if (cleaner->values[field].flags & VALUE_MATCH_LIMIT)
            cleaner->match_limit_name = cleaner->plan->schema.fields[field].name;
        if (cleaner->values[field].reason)
            reject_cell(cleaner, field);
    }
}

/* Sets the cell of each field that has a "source" and no fix of its own. A fix of the source's cell
 * applies to both. */
static void load_sourced_cells(struct cleaner *cleaner)
{
    const struct plan *plan = cleaner->plan;
    for (size_t i = 0; i < plan->sourced_fields.count; i++) {
        size_t field = plan->sourced_fields.items[i];
        size_t position = cleaner->file->positions[field];
        enum column_origin origin = plan->schema.fields[field].column->origin;
        if (cleaner->adjusted && cleaner->fixed[field])
            continue;
        struct cell *cell = cells_get_mutable_cell(cleaner, field);
        if (origin == ORIGIN_FILE)
            *cell = cell_wrap_str(str_from_cstr(cleaner->file->source->name));
        else if (origin == ORIGIN_LINE)
            *cell = cell_wrap_str(str_from_cstr(
                arena_format_text(&cleaner->arena, "%u", cleaner->row.location.line)));
        else if (position != NONE && cleaner->file->fields[position] != NONE)
            *cell = cleaner->cells[cleaner->file->fields[position]];
    }
}

void cells_parse(struct cleaner *cleaner)
{
    const struct plan *plan = cleaner->plan;
    if (plan->sourced_fields.count)
        load_sourced_cells(cleaner);
    const struct cell *cells = cleaner->row.cells;
    const struct field_slot *slot = cleaner->field_slots;
    const struct field_slot *independent_end =
        slot + (cleaner->decisions.count ? 0 : plan->independent_field_count);
    const struct field_slot *end = slot + plan->schema.field_count;
    unsigned flags = 0;
    unsigned reasons = 0;
    for (; slot < end; slot++) {
        const struct value *value = slot->value;
        if (slot < independent_end)
            value_read(slot->reader, cells[slot->field], nullptr, slot->value);
        else
            reasons |= parse_cell_with_context(cleaner, slot->field);
        flags |= value->flags;
        reasons |= value->reason;
        /* Copied member by member: one wide load of two recent narrow stores would stall store
         * forwarding. */
        cleaner->outputs[slot->output].ptr = value->text.ptr;
        cleaner->outputs[slot->output].len = value->reason ? 0 : value->text.len;
        cleaner->needs_no_quoting[slot->output] = value->flags & VALUE_NEEDS_NO_QUOTING;
    }
    cleaner->value_flags = flags;
    cleaner->row.problem_count = cleaner->problems.count = 0;
    cleaner->row.fate = FATE_CLEAN;
    if (reasons || flags & VALUE_MATCH_LIMIT)
        reject_cells(cleaner);
    set_secondary_outputs(cleaner);
    for (size_t i = 0; i < plan->number_fields.count; i++)
        set_amount(cleaner, plan->number_fields.items[i],
                   &cleaner->amounts[plan->number_outputs.items[i]]);
}

void cells_save_raw_numbers(struct cleaner *cleaner)
{
    const struct plan *plan = cleaner->plan;
    for (size_t i = 0; i < plan->number_fields.count; i++) {
        const struct value *value = &cleaner->values[plan->number_fields.items[i]];
        struct raw_number *raw_number = &cleaner->raw_numbers[i];
        raw_number->present = (value->flags & (VALUE_WRITTEN | VALUE_DEFAULTED)) == VALUE_WRITTEN;
        raw_number->unreadable = !(value->flags & (VALUE_WRITTEN | VALUE_EMPTY));
        if (raw_number->present)
            raw_number->number = value->written;
    }
}
