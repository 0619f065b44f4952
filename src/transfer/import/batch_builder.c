#include "transfer/import/batch_builder.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/binary_search.h"
#include "decide/controls.h"
#include "decide/decide_internal.h"
#include "state/columns.h"
#include "store/journal/journal_write.h"

#define EXPORT_AGAIN " Export again to see the row as it is now."

/* Rows with the same change and note, which become one decision. */
struct change_group {
    struct decision decision;
    const char *last_note; /* the note most recently appended to `decision.note` */
    ARENA_LIST(struct row_location) locations;
};

struct batch_builder {
    struct run *run;
    const struct decision_list *decisions;
    const char *provenance;
    /* The pending and applied row decisions of the delivery, by location and then oldest first. */
    row_decision_list live_decisions;
    const struct run *exported;
    const uint32_t *file_indexes; /* in `run`, for each input of `exported` */
    bool *is_in_export;           /* by decision index: `exported` applies the decision */
    struct dict group_keys;
    LIST(struct change_group) groups; /* indexed like `group_keys` */
    struct arena *arena;
};

/* The request for one row, and the pending and applied decisions for that row. */
struct row_context {
    struct row_request *request;
    struct row_location location; /* in the current run */
    const struct row_decision *decisions;
    size_t decision_count;
    uint64_t exported_state; /* the result of hash_row_state for the exported row */
    bool has_applied_change; /* one of the requested changes has been applied already */
};

static int compare_row_decisions(const void *left, const void *right)
{
    const struct row_decision *first = left;
    const struct row_decision *second = right;
    if (row_location_equal(first->location, second->location))
        return (first->id > second->id) - (first->id < second->id);
    return row_location_is_before(first->location, second->location) ? -1 : 1;
}

static bool read_active_row_decisions(struct batch_builder *builder, struct error *error)
{
    int64_t *ids = arena_calloc(builder->arena, builder->decisions->count, sizeof *ids);
    size_t count = 0;
    LIST_EACH(decision, *builder->decisions)
        if (decision_covers_rows(decision->kind) &&
            (decision->state == DECISION_PENDING || decision->state == DECISION_APPLIED))
            ids[count++] = decision->id;
    row_decision_list *live = &builder->live_decisions;
    if (!journal_read_row_decisions(builder->run->workspace->journal, (struct id_list){ids, count},
                                    &builder->run->job, builder->arena, live, nullptr, error))
        return false;
    if (live->count)
        qsort(live->items, live->count, sizeof *live->items, compare_row_decisions);
    return true;
}

struct batch_builder *batch_builder_open(struct workspace *workspace,
                                         const struct journal_delivery *delivery,
                                         const struct decision_list *decisions,
                                         const char *provenance, struct arena *arena,
                                         struct error *error)
{
    struct batch_builder *builder = mem_calloc(1, sizeof *builder);
    *builder = (struct batch_builder){.run = run_open(workspace, delivery->current->number, error),
                                      .decisions = decisions,
                                      .provenance = provenance,
                                      .arena = arena};
    if (builder->run && run_get_rows(builder->run, error) &&
        read_active_row_decisions(builder, error))
        return builder;
    batch_builder_close(builder);
    return nullptr;
}

void batch_builder_close(struct batch_builder *builder)
{
    if (!builder)
        return;
    run_close(builder->run);
    free(builder->live_decisions.items);
    dict_free(&builder->group_keys);
    free(builder->groups.items);
    free(builder);
}

static void select_exported_run(struct batch_builder *builder, const struct run *exported)
{
    builder->exported = exported;
    builder->file_indexes =
        run_job_map_file_indexes(&exported->job, &builder->run->job, builder->arena);
    builder->is_in_export =
        arena_calloc(builder->arena, builder->decisions->count, sizeof *builder->is_in_export);
    LIST_EACH(id, exported->sources.decisions)
        if ((size_t)*id - 1 < builder->decisions->count)
            builder->is_in_export[*id - 1] = true;
}

static void find_row_decisions(const row_decision_list *live, struct row_context *context)
{
    size_t index;
    FIND_LOWER_BOUND(index, live->count,
                     row_location_is_before(live->items[index].location, context->location));
    for (;
         index < live->count && row_location_equal(live->items[index].location, context->location);
         index++)
        if (!context->decision_count++)
            context->decisions = &live->items[index];
}

/* Returns a hash of the exported state of `row`: its cells, problems and stake. */
static uint64_t hash_row_state(const struct row_schema *schema, const struct row *row)
{
    uint64_t hash = row_compute_fingerprint(row);
    for (size_t i = 0; i < row->problem_count; i++) {
        hash = str_hash_with_seed(hash, STR_BYTES(row->problems[i].reason));
        hash = str_hash_with_seed(hash, row->problems[i].value);
    }
    for (size_t i = 0; row->has_values && i < schema->field_count; i++)
        hash += str_hash(cell_get_text(row->cells[i])); /* independent of the fields' order */
    const struct amount *stake = row_get_stake(schema, row);
    if (!stake->present)
        return hash;
    char digits[DECIMAL_TEXT_MAX];
    size_t length = decimal_write(decimal_trim_zeros(stake->number), digits);
    return str_hash_with_seed(str_hash_with_seed(hash, stake->currency),
                              (struct str){digits, length});
}

/* Returns the decision in `context->decisions` that is newer than the export and equivalent to
 * `change`, or null. */
static const struct row_decision *find_equal_decision(const struct batch_builder *builder,
                                                      const struct row_context *context,
                                                      const struct requested_change *change)
{
    for (size_t i = context->decision_count; i--;) {
        const struct row_decision *decision = &context->decisions[i];
        if (decision->action != decision_get_kind_info(change->kind)->row_action ||
            (change->column && strcmp(decision->column, change->column) != 0))
            continue;
        if (builder->is_in_export[decision->id - 1])
            return nullptr;
        return !change->value || strcmp(decision->value, change->value) == 0 ? decision : nullptr;
    }
    return nullptr;
}

/* Removes the already decided changes from `context->request`. Returns a decision for the row that
 * is newer than the export and matches no requested change, or null. */
static const struct journal_decision *remove_decided_changes(const struct batch_builder *builder,
                                                             struct row_context *context)
{
    struct row_request *request = context->request;
    bool *is_repeated = arena_calloc(builder->arena, context->decision_count, sizeof *is_repeated);
    size_t count = 0;
    LIST_EACH(change, request->changes) {
        const struct row_decision *equal = find_equal_decision(builder, context, change);
        if (!equal) {
            request->changes.items[count++] = *change;
            continue;
        }
        context->has_applied_change |=
            builder->decisions->items[equal->id - 1].state == DECISION_APPLIED;
        for (size_t i = 0; i < context->decision_count; i++)
            is_repeated[i] |= context->decisions[i].id == equal->id;
    }
    request->changes.count = count;
    for (size_t i = context->decision_count; i--;)
        if (!is_repeated[i] && !builder->is_in_export[context->decisions[i].id - 1])
            return &builder->decisions->items[context->decisions[i].id - 1];
    return nullptr;
}

static bool check_row_unchanged(struct batch_builder *builder, struct row_context *context,
                                struct error *error)
{
    struct run *run = builder->run;
    const struct row *row = run_rows_read(run->rows, context->location, error);
    if (!row)
        return false;
    if (row->fate != FATE_QUARANTINED)
        context->request->refusal = arena_format_text(
            builder->arena, "It has changed since the export: in run %" PRId64 " it is %s.",
            run->record->number, fate_get_name(row->fate));
    else if (!context->has_applied_change &&
             hash_row_state(run_rows_get_schema(run->rows), row) != context->exported_state)
        context->request->refusal =
            arena_format_text(builder->arena,
                              "It has changed since the export: run %" PRId64
                              " has other cells, problems or amounts for it." EXPORT_AGAIN,
                              run->record->number);
    return true;
}

/* Sets `context->request->refusal` if `change->value` cannot be parsed. */
static bool check_fix(struct batch_builder *builder, struct row_context *context,
                      const struct requested_change *change, struct error *error)
{
    struct run *run = builder->run;
    const struct row_schema *schema = run_rows_get_schema(run->rows);
    bool is_whole_row = strcmp(change->column, WHOLE_ROW) == 0;
    size_t field = is_whole_row ? NONE : columns_find_field(run->rules, schema, change->column);
    if (field == NONE && !is_whole_row) {
        context->request->refusal = arena_format_text(
            builder->arena, "The rules no longer read the column %s.", change->column);
        return true;
    }
    const struct row *row =
        run_rows_try_fix(run->rows, context->location, field, change->value, error);
    if (!row)
        return false;
    if (!row->has_values)
        context->request->refusal = arena_format_text(
            builder->arena, "Its cells do not make a row of its file. Type the line with rowcall "
                            "decide fix LINE " WHOLE_ROW ".");
    /* The allowed scale depends on the currency, which another change may fix. */
    struct decimal number;
    if (context->request->changes.count > 1 && field != NONE &&
        schema->fields[field].column->spec.scale_from_currency &&
        decimal_parse(str_from_cstr(change->value), &number))
        return true;
    enum reason reason = field != NONE && row->has_values ? row->values[field].reason : REASON_NONE;
    if (reason && !reason_get_info(reason)->waivable)
        context->request->refusal = arena_format_text(
            builder->arena, "%s is now \"%s\", which cannot be read (%s). Correct it again.",
            change->column, change->value, reason_get_info(reason)->label);
    return true;
}

static bool validate_requested_decision(struct batch_builder *builder, struct row_context *context,
                                        enum decision_kind kind, struct error *error)
{
    const struct decision decision = {
        .kind = kind, .rows = {.locations = &context->location, .location_count = 1}};
    struct arena arena = {};
    struct resolved_decision *resolved =
        decide_resolve_decisions(builder->run, &decision, 1, &arena, error);
    bool is_valid = resolved != nullptr;
    decide_free_resolved_decisions(resolved, 1);
    arena_free(&arena);
    if (!is_valid && error->status == STATUS_USAGE)
        context->request->refusal = arena_format_text(builder->arena, "%s does not apply. %s",
                                                      decision_get_kind_name(kind), error->message);
    return is_valid || error->status == STATUS_USAGE;
}

/* Appends the DECISION_DISTINCT grouping key of `row` to `key`: its dedupe key, else the location
 * of its duplicate, else its own location. */
static void append_duplicate_key(struct buf *key, const struct row *row)
{
    for (size_t i = 0; i < row->problem_count; i++) {
        const struct row_problem *problem = &row->problems[i];
        if (reason_is_duplicate(problem->reason) && problem->value.len) {
            buf_add_str(key, problem->value);
            return;
        }
        if (problem->other.line) {
            buf_add_str(key, STR_BYTES(problem->other));
            return;
        }
    }
    buf_add_str(key, STR_BYTES(row->location));
}

static void add_change_to_group(struct batch_builder *builder, const struct row_context *context,
                                const struct row *row, const struct requested_change *change)
{
    const char *note = context->request->note;
    struct buf key = {};
    buf_printf(&key, "%d%c%s%c%s%c", (int)change->kind, 0, change->column ? change->column : "", 0,
               change->value ? change->value : "", 0);
    if (change->kind == DECISION_DISTINCT)
        append_duplicate_key(&key, row);
    else if (change->column && strcmp(change->column, WHOLE_ROW) == 0)
        buf_add_str(&key, STR_BYTES(context->location));
    else
        buf_add_cstr(&key, note);
    size_t index = dict_add_key(&builder->group_keys, buf_get_str(&key));
    buf_free(&key);
    if (index == builder->groups.count)
        *LIST_ADD(builder->groups) = (struct change_group){.decision = {.kind = change->kind,
                                                                        .column = change->column,
                                                                        .value = change->value,
                                                                        .note = ""},
                                                           .last_note = ""};
    struct change_group *group = &builder->groups.items[index];
    const char *notes = group->decision.note;
    if (*note && strcmp(note, group->last_note) != 0)
        group->decision.note =
            arena_format_text(builder->arena, "%s%s%s", notes, *notes ? "; " : "", note);
    if (*note)
        group->last_note = note;
    *ARENA_LIST_ADD(builder->arena, group->locations) = context->location;
}

bool batch_builder_add_request(struct batch_builder *builder, const struct run *exported,
                               const struct row *row, struct row_request *request,
                               struct error *error)
{
    if (builder->exported != exported)
        select_exported_run(builder, exported);
    struct row_context context = {
        .request = request,
        .location = {builder->file_indexes[row->location.file], row->location.line},
        .exported_state = hash_row_state(run_rows_get_schema(exported->rows), row)};
    find_row_decisions(&builder->live_decisions, &context);
    const struct journal_decision *newer = remove_decided_changes(builder, &context);
    if (!request->changes.count)
        return true;
    if (!controls_check_delivery_open(builder->run->delivery, error))
        return false;
    if (newer)
        request->refusal = arena_format_text(
            builder->arena,
            "It has changed since the export, by decision %" PRId64 " of %s: %s. %s", newer->id,
            newer->user, newer->description,
            newer->state == DECISION_PENDING ? "To use the workbook's answer, undo that decision."
                                             : "Export again to see the row as it is now.");
    else if (!check_row_unchanged(builder, &context, error))
        return false;
    LIST_EACH(change, request->changes)
        if (!request->refusal &&
            !(change->kind == DECISION_FIX
                  ? check_fix(builder, &context, change, error)
                  : validate_requested_decision(builder, &context, change->kind, error)))
            return false;
    LIST_EACH(change, request->changes)
        if (!request->refusal)
            add_change_to_group(builder, &context, row, change);
    return true;
}

/* Makes each row of `group` distinct from the row that it duplicates, and from the other rows. */
static void set_distinct_sets(const struct batch_builder *builder, struct change_group *group)
{
    size_t count = group->locations.count;
    struct delivery_row *rows = arena_calloc(builder->arena, count, sizeof *rows);
    struct row_set *sets = arena_calloc(builder->arena, count + 1, sizeof *sets);
    for (size_t i = 0; i < count; i++) {
        rows[i] = (struct delivery_row){builder->run->delivery->number, group->locations.items[i]};
        sets[i] = (struct row_set){&rows[i], 1};
    }
    sets[count] = (struct row_set){rows, count};
    group->decision.sets = sets;
    group->decision.set_count = count + (count > 1);
}

static void add_decision(const struct batch_builder *builder, struct change_group *group,
                         struct import_batch *batch)
{
    struct decision *decision = &group->decision;
    if (decision->kind == DECISION_DISTINCT)
        set_distinct_sets(builder, group);
    else
        decision->rows = (struct row_selector){.locations = group->locations.items,
                                               .location_count = group->locations.count};
    decision->note = arena_format_text(builder->arena, "%s%s%s", decision->note,
                                       *decision->note ? " " : "", builder->provenance);
    *ARENA_LIST_ADD(builder->arena, batch->decisions) = *decision;
}

void batch_builder_finish(struct batch_builder *builder, struct import_batch *batch)
{
    *batch = (struct import_batch){.run = builder->run};
    /* A fix cancels the earlier waivers of its cell, so the fixes come first. */
    LIST_EACH(group, builder->groups)
        if (group->decision.kind == DECISION_FIX)
            add_decision(builder, group, batch);
    LIST_EACH(group, builder->groups)
        if (group->decision.kind != DECISION_FIX)
            add_decision(builder, group, batch);
    builder->run = nullptr;
}
