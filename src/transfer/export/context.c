#include "transfer/export/context.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/truncate.h"
#include "profile/vocabulary/tokens.h"
#include "store/journal/journal_write.h"

#define PARTY_KEYWORDS                                                                        \
    "customer* client* payee payer vendor supplier merchant counterpart* beneficiar* debtor " \
    "creditor company name kunde* empfänger* auftraggeber* lieferant* naam nom nombre nome"

enum {
    DESCRIBED_ROWS_MAX = 3,
    LABEL_CHARACTERS_MAX = 48,
};

/* Returns a score for `field` as the counterparty name; higher is better, and 0 is unsuitable. */
static int score_counterparty_field(const struct input_field *field)
{
    enum value_type type = field->column->spec.type;
    if (type_is_number(type) || type_is_date(type))
        return 0;
    struct buf tokens = {};
    tokens_append(&tokens, str_from_cstr(field->name));
    int rank = tokens_match_any_entry(buf_get_str(&tokens), PARTY_KEYWORDS) ? 3 : 0;
    buf_free(&tokens);
    return rank + (type == TYPE_NAME ? 2 : type == TYPE_TEXT);
}

static void append_row_label(struct buf *out, const struct row_schema *schema,
                             const struct row *row)
{
    if (!row->has_values) {
        truncate_append_text(out, row->record->raw, LABEL_CHARACTERS_MAX);
        return;
    }
    struct str id = {};
    struct str party = {};
    int party_rank = 0;
    for (size_t i = 0; i < schema->field_count; i++) {
        struct str text = str_strip(cell_get_text(row->cells[i]));
        int rank = text.len ? score_counterparty_field(&schema->fields[i]) : 0;
        if (!id.len && schema->fields[i].column->spec.type == TYPE_ID) {
            id = text;
        } else if (rank > party_rank) {
            party = text;
            party_rank = rank;
        }
    }
    truncate_append_text(out, id, LABEL_CHARACTERS_MAX);
    buf_add_cstr(out, id.len && party.len ? ", " : "");
    truncate_append_text(out, party, LABEL_CHARACTERS_MAX);
}

bool export_context_describe_row(struct export_context *context,
                                 const struct decision_change *change, struct buf *out,
                                 struct error *error)
{
    struct run *run = context->decision_reader.run;
    for (uint32_t file = 0; change->line && file < run->job.input_count; file++) {
        if (strcmp(run->job.inputs[file].name, change->file) != 0)
            continue;
        const struct row *row =
            run_rows_read(run->rows, (struct row_location){file, change->line}, error);
        if (row)
            append_row_label(out, run_rows_get_schema(run->rows), row);
        return row != nullptr;
    }
    return true;
}

void export_describe_amounts(struct buf *out, const struct decision_details *details)
{
    LIST(struct currency_amount) amounts = {};
    LIST_EACH(amount, details->amounts.list)
        if (amount->sum.units || details->amounts.list.count == 1)
            *LIST_ADD(amounts) = *amount;
    currency_sums_print(out, amounts.items, amounts.count, false);
    free(amounts.items);
    if (!details->unknown_count)
        return;
    buf_add_cstr(out, amounts.count ? " and " : "");
    buf_add_count_and_noun(out, details->unknown_count, "unknown amount");
}

const char *export_context_describe_decision(struct export_context *context,
                                             const struct journal_decision *decision)
{
    const struct export_source *source = &context->source;
    bool needs_delivery = !decision_edits_rules(decision->kind) &&
                          decision->kind != DECISION_UNDO &&
                          (source->is_ledger || decision->delivery != source->runs[0]->delivery);
    return needs_delivery ? arena_format_text(&context->arena, "Delivery %" PRId64 ": %s",
                                              decision->delivery, decision->description)
                          : decision->description;
}

/* Appends `part`, if it is not empty, to the description in `out`, and clears `part`. */
static void flush_description_part(struct buf *out, struct buf *part)
{
    buf_add_cstr(out, part->len ? " · " : "");
    buf_add_str(out, buf_get_str(part));
    part->len = 0;
}

static bool describe_decision(void *opaque, const struct journal_decision *decision,
                              struct buf *out, struct error *error)
{
    struct export_context *context = opaque;
    buf_add_cstr(out, export_context_describe_decision(context, decision));
    if (!decision_covers_rows(decision->kind))
        return true;
    struct decision_details details;
    struct buf part = {};
    bool ok = decision_reader_read_details(&context->decision_reader, decision->id,
                                           DESCRIBED_ROWS_MAX, &details, error);
    for (size_t i = 0;
         ok && details.change_count <= DESCRIBED_ROWS_MAX && i < details.changes.count; i++) {
        const struct decision_change *change = &details.changes.items[i];
        if (!i || change->line != change[-1].line || strcmp(change->file, change[-1].file) != 0)
            ok = export_context_describe_row(context, change, &part, error);
        flush_description_part(out, &part);
    }
    export_describe_amounts(&part, &details);
    flush_description_part(out, &part);
    buf_free(&part);
    decision_details_free(&details);
    return ok;
}

static bool open_run(void *opaque, size_t index, bool needs_rows, struct export_run *result,
                     struct error *error)
{
    struct export_context *context = opaque;
    const struct journal_run *record = context->source.runs[index];
    if (!context->run || context->run->record->number != record->number) {
        run_close(context->run);
        context->run =
            run_open_for_rows(context->workspace, &context->history, record->number, error);
    }
    struct run *run = context->run;
    if (!run || (needs_rows && !run_get_rows(run, error)))
        return false;
    *result = (struct export_run){record, run->report, run->directory, run->index, run->rows};
    return true;
}

/* Restores `history` and `decisions` to their state at the counts in `scope`. */
static void rewind_journal(struct history *history, struct decision_list *decisions,
                           const struct export_scope *scope)
{
    history->run_count = min_size(history->run_count, scope->run_count);
    decisions->count = min_size(decisions->count, scope->decision_count);
    for (size_t i = 0; i < history->delivery_count; i++) {
        history->deliveries[i].current = nullptr;
        history->deliveries[i].dismissed = false;
    }
    for (size_t i = 0; i < history->run_count; i++)
        journal_delivery_add_run(&history->deliveries[history->runs[i].delivery - 1],
                                 &history->runs[i]);
    while (history->delivery_count && !history->deliveries[history->delivery_count - 1].current)
        history->delivery_count--;
    for (size_t i = decisions->count; i--;) {
        struct journal_decision *decision = &decisions->items[i];
        bool is_undone_later = (size_t)decision->undone_by > decisions->count;
        bool is_applied_later = (size_t)decision->applied_run > history->run_count;
        if (is_undone_later)
            decision->undone_by = 0;
        if (is_applied_later)
            decision->applied_run = 0;
        if (is_undone_later || is_applied_later)
            decision->state = decision->applied_run ? DECISION_APPLIED : DECISION_PENDING;
        if (decision_dismisses_delivery(decision) && decision->state != DECISION_PENDING &&
            (!decision->undone_by ||
             decisions->items[decision->undone_by - 1].state == DECISION_PENDING))
            history->deliveries[decision->delivery - 1].dismissed = true;
    }
}

static bool select_runs(struct export_context *context, const struct export_scope *scope,
                        struct error *error)
{
    const struct history *history = &context->history;
    const struct journal_run **runs =
        arena_calloc(&context->arena, history->delivery_count + 1, sizeof *runs);
    context->source.runs = runs;
    if (!scope->is_ledger) {
        context->source.run_count = 1;
        runs[0] = run_find_record(history, scope->run, error);
        return runs[0] != nullptr;
    }
    for (size_t i = 0; i < history->delivery_count; i++)
        if (!history->deliveries[i].pruned && !history->deliveries[i].current->held)
            runs[context->source.run_count++] = history->deliveries[i].current;
    return context->source.run_count ||
           error_set(
               error, STATUS_USAGE,
               "No delivery is published, so there is no ledger. Export a run without --all.");
}

static bool find_applicable_decisions(struct export_context *context, size_t stored_decision_count,
                                      struct error *error)
{
    struct journal *journal = context->workspace->journal;
    bool *applies = arena_calloc(&context->arena, stored_decision_count, sizeof *applies);
    context->source.applies_to_run = applies;
    struct run_sources sources;
    if (!journal_read_run_sources(journal, context->source.runs[0]->number, &context->arena,
                                  &sources, error))
        return false;
    LIST_EACH(id, sources.decisions)
        if ((size_t)*id - 1 >= stored_decision_count)
            return error_set(error, STATUS_FAILED,
                             "%s/review.db lacks a decision of one of its runs." RECOVER_ADVICE,
                             context->workspace->path);
    const struct job job = {.inputs = sources.inputs, .input_count = sources.input_count};
    row_decision_list rows = {};
    bool ok = journal_read_row_decisions(journal, sources.decisions, &job, &context->arena, &rows,
                                         applies, error);
    free(rows.items);
    return ok;
}

bool export_context_open(struct export_context *context, struct workspace *workspace,
                         const struct export_scope *scope, const struct progress *progress,
                         struct error *error)
{
    *context =
        (struct export_context){.source = {.history = &context->history,
                                           .is_ledger = scope->is_ledger,
                                           .progress = *progress,
                                           .context = context,
                                           .open_run = open_run,
                                           .describe_decision = describe_decision},
                                .workspace = workspace,
                                .decision_reader = {.workspace = workspace,
                                                    .history = &context->history,
                                                    .controls = &context->controls,
                                                    .decisions = &context->source.decisions}};
    struct decision_list *decisions = &context->source.decisions;
    if (!journal_read_history(workspace->journal, &context->arena, &context->history, error) ||
        !journal_read_decisions(workspace->journal, &context->arena, decisions, error) ||
        !controls_read(workspace, &context->arena, &context->controls, error))
        return false;
    size_t stored_decision_count = decisions->count;
    if (scope->run_count)
        rewind_journal(&context->history, decisions, scope);
    return select_runs(context, scope, error) &&
           find_applicable_decisions(context, stored_decision_count, error);
}

void export_context_close(struct export_context *context)
{
    run_close(context->run);
    decision_reader_free(&context->decision_reader);
    receipt_chain_free(&context->chain);
    arena_free(&context->arena);
}
