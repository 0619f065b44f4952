/* Pass 1 stores a hash for each line of the old run. Pass 2 stores the new state of each line whose
 * hash differs. Pass 3 reads the old state of those lines. A dropped row is treated as absent.
 * Old rows are read through the run's index, which needs no other delivery. */
#include "ops/controls/effect.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/truncate.h"

enum {
    EXAMPLE_TEXT_MAX = 300, /* characters of a row's text in an example */
    TAG_BITS = 2,
};

/* The low TAG_BITS bits of a line slot. */
enum line_tag {
    LINE_ABSENT,
    LINE_HASHED, /* the other bits are the hash of the old state */
    LINE_SAME,
    LINE_CHANGED, /* the other bits are an index into `new_states` */
};

struct row_state {
    struct decimal number;
    struct str currency;
    uint64_t cells_hash; /* of a clean row's cells, except the stake */
    enum fate fate;
    bool is_held; /* a clean row of a held run that the rerun publishes */
    bool is_unreadable;
    bool is_unit_unknown;
};

static const struct row_state absent_state = {.fate = FATE_DROPPED, .currency = {"", 0}};

struct effect_context {
    struct effect *effect;
    const struct job *old_job;
    const struct job *new_job;
    bool publishes_held_run;
    const uint32_t *file_map; /* maps a file index of `new_job` to that of `old_job` */
    uint64_t *slots;
    size_t *line_offsets; /* each old file's first index in `slots`, then the slot count */
    LIST(struct row_state) new_states;
    struct dict currencies;
    struct digest *digest;
    uint64_t moved_count;
};

static struct row_state read_row_state(const struct row_schema *schema, const struct row *row,
                                       bool is_held)
{
    const struct amount *stake = row_get_fate_stake(schema, row);
    struct row_state state = {.number = stake->present ? stake->number : (struct decimal){},
                              .currency = stake->present ? stake->currency : STR(""),
                              .fate = row->fate,
                              .is_held = is_held && row->fate == FATE_CLEAN,
                              .is_unreadable = stake->unreadable || schema->stake == NONE,
                              .is_unit_unknown = stake->present && stake->unit_unknown};
    for (size_t i = 0; row->fate == FATE_CLEAN && row->has_values && i < schema->output_count; i++)
        if (i != schema->stake)
            state.cells_hash = str_hash_with_seed(state.cells_hash, row->outputs[i]);
    return state;
}

/* Returns a hash of `state` whose low TAG_BITS bits are LINE_HASHED. */
static uint64_t hash_row_state(const struct row_state *state)
{
    char number[DECIMAL_TEXT_MAX];
    size_t length = decimal_write(decimal_trim_zeros(state->number), number);
    const uint8_t flags[] = {(uint8_t)state->fate, state->is_held, state->is_unreadable,
                             state->is_unit_unknown};
    uint64_t hash = str_hash_with_seed(state->cells_hash, STR_BYTES(flags));
    hash = str_hash_with_seed(hash, (struct str){number, length});
    return str_hash_with_seed(hash, state->currency) << TAG_BITS | LINE_HASHED;
}

static enum line_tag get_line_tag(const uint64_t *slot)
{
    return slot ? *slot & ((1 << TAG_BITS) - 1) : LINE_ABSENT;
}

/* Returns the slot of `location` in the old run, or null if the old run has no such line. */
static uint64_t *find_slot(const struct effect_context *context, struct row_location location)
{
    size_t index = context->line_offsets[location.file] + location.line - 1;
    return index < context->line_offsets[location.file + 1] ? &context->slots[index] : nullptr;
}

/* Returns whether the unreadable stake cell of `row` equals the absolute value of `number`,
 * ignoring symbols and grouping, and reading O as 0, and I and l as 1. Three or more digits after
 * the last separator are ambiguous and never match. */
static bool matches_mistyped_amount(const struct row_schema *schema, const struct row *row,
                                    struct decimal number)
{
    if (schema->stake == NONE || !row->has_values ||
        schema->outputs[schema->stake].kind != OUTPUT_VALUE)
        return false;
    struct str text = cell_get_text(row->cells[schema->outputs[schema->stake].owner]);
    struct decimal typed = {};
    bool has_separator = false;
    bool has_digit = false;
    for (size_t i = 0; i < text.len && i < DECIMAL_INTEGER_DIGITS; i++) {
        char c = text.ptr[i];
        if (c == '.' || c == ',') {
            has_separator = true;
            typed.scale = 0;
        } else if (ascii_is_digit(c) || ascii_lower(c) == 'o' || c == 'I' || c == 'l') {
            has_digit |= ascii_is_digit(c);
            typed.units = typed.units * 10 + (ascii_is_digit(c) ? c - '0' : ascii_lower(c) != 'o');
            typed.scale += has_separator;
        } else if (ascii_is_letter(c)) {
            return false;
        }
    }
    return has_digit && text.len <= DECIMAL_INTEGER_DIGITS && typed.scale < 3 &&
           decimal_compare(typed, decimal_abs(number)) == 0;
}

static void describe_row_state(struct buf *out, const struct row_state *state, bool is_set_aside)
{
    buf_add_cstr(out, state->is_held                                ? "held"
                      : is_set_aside && state->fate == FATE_DROPPED ? "set aside"
                                                                    : fate_get_name(state->fate));
    if (state->is_unreadable) {
        buf_add_cstr(out, " (unknown amount)");
    } else if (state->number.units) {
        buf_add_char(out, ' ');
        decimal_print_money(out, state->currency, state->number);
    }
}

/* One row's old and new state. `row` and `name` are from the run in which the row is not absent. */
struct row_movement {
    const struct row *row;
    const char *name; /* of the row's file */
    const struct row_state *old_state;
    const struct row_state *new_state;
    bool is_unknown;
};

static void add_example(struct effect_context *context, const struct row_movement *movement,
                        double magnitude)
{
    struct effect *effect = context->effect;
    size_t index = effect->example_count;
    while (index && effect->examples[index - 1].magnitude < magnitude)
        index--;
    if (index == EFFECT_EXAMPLES_MAX)
        return;
    if (effect->example_count == EFFECT_EXAMPLES_MAX)
        free(effect->examples[--effect->example_count].text);
    memmove(&effect->examples[index + 1], &effect->examples[index],
            (effect->example_count++ - index) * sizeof *effect->examples);
    struct buf text = {};
    buf_printf(&text, "%s line %" PRIu32 ": ", movement->name, movement->row->location.line);
    describe_row_state(&text, movement->old_state, false);
    buf_add_cstr(&text, " → ");
    describe_row_state(&text, movement->new_state, !context->new_job);
    buf_add_cstr(&text, " · ");
    truncate_append_text(&text, movement->row->record->raw, EXAMPLE_TEXT_MAX);
    effect->examples[index] = (struct effect_example){magnitude, buf_detach(&text)};
}

static enum movement classify_movement(const struct effect_context *context,
                                       const struct row_state *old_state,
                                       const struct row_state *new_state)
{
    if (new_state->fate == FATE_DROPPED)
        return context->new_job ? MOVEMENT_DROPPED : MOVEMENT_SET_ASIDE;
    if (new_state->fate == old_state->fate)
        return old_state->is_held ? MOVEMENT_PUBLISHED : MOVEMENT_CHANGED;
    return new_state->fate == FATE_CLEAN ? MOVEMENT_RELEASED : MOVEMENT_QUARANTINED;
}

/* Adds `movement` to `context->effect`. If only the amount changes, adds the absolute difference.
 * Otherwise adds the larger absolute amount, or both amounts if the currency changes. */
static void add_movement(struct effect_context *context, const struct row_movement *movement)
{
    struct effect *effect = context->effect;
    const struct row_state *old_state = movement->old_state;
    const struct row_state *new_state = movement->new_state;
    enum movement kind = classify_movement(context, old_state, new_state);
    const struct row_state *shown = new_state->number.units ? new_state : old_state;
    struct decimal shown_amount = decimal_abs(shown->number);
    struct decimal old_amount = decimal_abs(old_state->number);
    struct decimal counted = decimal_is_less(shown_amount, old_amount) ? old_amount : shown_amount;
    bool keeps_currency = str_equal(old_state->currency, shown->currency);
    if (old_state->is_unit_unknown) {
        counted = shown_amount;
    } else if (kind == MOVEMENT_CHANGED && keeps_currency &&
               old_state->cells_hash == new_state->cells_hash) {
        counted = shown_amount =
            decimal_abs(decimal_subtract(new_state->number, old_state->number));
    } else if (!keeps_currency && old_amount.units) {
        currency_sums_add_amount(&effect->amounts, old_state->currency, old_amount);
        counted = shown_amount;
    }
    effect->movements[kind].row_count++;
    effect->unknown_count += movement->is_unknown;
    if (counted.units && !shown->is_unit_unknown) {
        currency_sums_add_amount(&effect->amounts, shown->currency, counted);
        currency_sums_add_amount(&effect->movements[kind].amounts, shown->currency, shown_amount);
    }
    uint64_t identity[] = {row_location_get_sort_key(movement->row->location),
                           hash_row_state(old_state), hash_row_state(new_state)};
    digest_add_bytes(context->digest, STR_BYTES(identity));
    context->moved_count++;
    add_example(context, movement, movement->is_unknown ? HUGE_VAL : decimal_to_double(counted));
}

static void hash_old_row(void *data, const struct row_schema *schema, const struct row *row)
{
    struct effect_context *context = data;
    if (row->fate == FATE_DROPPED)
        return;
    struct row_state state = read_row_state(schema, row, context->publishes_held_run);
    *find_slot(context, row->location) = hash_row_state(&state);
}

static void compare_new_row(void *data, size_t, const struct row_schema *schema,
                            const struct row *row)
{
    struct effect_context *context = data;
    if (row->fate == FATE_DROPPED)
        return;
    struct row_state state = read_row_state(schema, row, false);
    uint64_t *slot = find_slot(
        context, (struct row_location){context->file_map[row->location.file], row->location.line});
    if (!slot || get_line_tag(slot) != LINE_HASHED) {
        add_movement(context,
                     &(struct row_movement){row, context->new_job->inputs[row->location.file].name,
                                            &absent_state, &state,
                                            state.is_unreadable || state.is_unit_unknown});
    } else if (*slot == hash_row_state(&state)) {
        *slot = LINE_SAME;
    } else {
        size_t index = dict_add_key(&context->currencies, state.currency);
        state.currency = context->currencies.keys.items[index];
        *slot = context->new_states.count << TAG_BITS | LINE_CHANGED;
        *LIST_ADD(context->new_states) = state;
    }
}

/* Returns whether the absolute amount of `new_state` is at least 1/100 of that of `old_state`. */
static bool is_plausible_unit(const struct row_state *old_state, const struct row_state *new_state)
{
    struct decimal cents = decimal_abs(new_state->number);
    cents.units *= 100;
    return !decimal_is_less(cents, decimal_abs(old_state->number));
}

static void measure_old_row(void *data, const struct row_schema *schema, const struct row *row)
{
    struct effect_context *context = data;
    if (row->fate == FATE_DROPPED)
        return;
    const uint64_t *slot = find_slot(context, row->location);
    struct row_state old_state = read_row_state(schema, row, context->publishes_held_run);
    const struct row_state *new_state = get_line_tag(slot) == LINE_CHANGED
                                            ? &context->new_states.items[*slot >> TAG_BITS]
                                            : &absent_state;
    bool is_absent = new_state == &absent_state;
    bool is_unknown = new_state->is_unreadable || new_state->is_unit_unknown ||
                      (old_state.is_unit_unknown && !is_plausible_unit(&old_state, new_state)) ||
                      (old_state.is_unreadable &&
                       (is_absent || !matches_mistyped_amount(schema, row, new_state->number)));
    add_movement(context,
                 &(struct row_movement){row, context->old_job->inputs[row->location.file].name,
                                        &old_state, new_state, is_unknown});
}

static bool has_moved(void *context, struct row_location location)
{
    enum line_tag tag = get_line_tag(find_slot(context, location));
    return tag == LINE_HASHED || tag == LINE_CHANGED;
}

static bool compare_new_rows(struct effect_context *context, struct error *error)
{
    struct job job = *context->new_job;
    struct pass_stats stats = {};
    job.threads = 1; /* the digest requires input order */
    job.matched_deliveries = nullptr;
    bool ok = pass_run(&job, &(struct pass_sink){.observe = compare_new_row, .context = context},
                       &stats, error);
    pass_stats_free(&stats);
    return ok;
}

static bool compare_rows(struct effect_context *context, struct index *old_index,
                         struct error *error)
{
    const struct progress *progress = &context->old_job->progress;
    const struct row_visitor hasher = {"Measuring the effect", context, nullptr, hash_old_row};
    const struct row_visitor measurer = {hasher.stage, context,
                                         context->new_job ? has_moved : nullptr, measure_old_row};
    struct run_rows *rows = run_rows_open(context->old_job, old_index, error);
    bool ok = rows &&
              (!context->new_job || (run_rows_visit(rows, &hasher, progress, error) &&
                                     compare_new_rows(context, error))) &&
              run_rows_visit(rows, &measurer, progress, error);
    run_rows_close(rows);
    return ok;
}

bool effect_add_rerun(struct effect *effect, const struct run *old_run, const struct job *old_job,
                      const struct job *new_job, bool is_held, struct error *error)
{
    struct arena arena = {};
    struct effect_context context = {
        .effect = effect,
        .old_job = old_job,
        .new_job = new_job,
        .publishes_held_run = old_run->record->held && (!is_held || !new_job),
        .file_map = new_job ? run_job_map_file_indexes(new_job, old_job, &arena) : nullptr,
        .line_offsets = arena_calloc(&arena, old_job->input_count + 1, sizeof(size_t)),
        .digest = digest_start()};
    size_t file_count;
    const struct index_input *inputs = index_get_inputs(old_run->index, &file_count);
    for (size_t i = 0; i < file_count; i++)
        context.line_offsets[i + 1] = context.line_offsets[i] + inputs[i].lines;
    context.slots = mem_calloc(context.line_offsets[old_job->input_count] + 1, sizeof(uint64_t));
    digest_add_bytes(context.digest,
                     str_from_cstr(arena_format_text(&arena, "%s %" PRId64 " %d", effect->sha256,
                                                     old_run->delivery->number, is_held)));
    bool ok = compare_rows(&context, old_run->index, error);
    digest_finish(context.digest, context.moved_count ? effect->sha256 : nullptr);
    dict_free(&context.currencies);
    free(context.new_states.items);
    free(context.slots);
    arena_free(&arena);
    return ok;
}

void effect_free(struct effect *effect)
{
    currency_sums_free(&effect->amounts);
    for (size_t i = 0; i < MOVEMENT_COUNT; i++)
        currency_sums_free(&effect->movements[i].amounts);
    for (size_t i = 0; i < effect->example_count; i++)
        free(effect->examples[i].text);
    *effect = (struct effect){};
}

void effect_describe(struct buf *out, const struct effect *effect)
{
    static const char *const verbs[MOVEMENT_COUNT] = {
        [MOVEMENT_PUBLISHED] = "publishes",     [MOVEMENT_RELEASED] = "releases",
        [MOVEMENT_QUARANTINED] = "quarantines", [MOVEMENT_DROPPED] = "drops",
        [MOVEMENT_CHANGED] = "changes",         [MOVEMENT_SET_ASIDE] = "sets aside",
    };
    size_t start = out->len;
    for (enum movement kind = 0; kind < MOVEMENT_COUNT; kind++) {
        const struct impact_part *part = &effect->movements[kind];
        if (!part->row_count)
            continue;
        buf_printf(out, "%s%s ", out->len > start ? "; " : "", verbs[kind]);
        buf_add_count_and_noun(out, part->row_count, "row");
        buf_add_cstr(out, part->amounts.list.count ? ", " : "");
        currency_sums_print(out, part->amounts.list.items, part->amounts.list.count, false);
    }
    if (out->len == start)
        buf_add_cstr(out, "moves no rows");
    if (effect->unknown_count) {
        buf_add_cstr(out, "; ");
        buf_add_count_and_noun(out, effect->unknown_count, "unknown amount");
    }
}
