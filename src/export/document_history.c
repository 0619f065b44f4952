/* document_history.c - builds the sections that come from the journal: deliveries and decisions. */
#include <inttypes.h>

#include "export/document.h"

enum {
    TREND_CURRENCIES_MAX = 3
};

static struct decimal get_clean_total(const struct journal_run *run, const char *currency)
{
    for (size_t i = 0; !run->held && i < run->total_count; i++)
        if (strcmp(run->totals[i].currency, currency) == 0)
            return run->totals[i].by_fate[FATE_CLEAN];
    return (struct decimal){};
}

/* Returns the runs of the table of deliveries, oldest first, and sets `*count`. */
static const struct journal_run *const *list_delivery_runs(struct export_document *document,
                                                           size_t *count)
{
    const struct export_source *source = document->source;
    if (source->is_ledger) {
        document->trend_count = min_size(source->run_count, DOCUMENT_TREND_MAX);
        for (size_t i = 0; i < document->trend_count; i++)
            document->trend[i] = source->runs[source->run_count - document->trend_count + i];
        *count = source->run_count;
        return source->runs;
    }
    int64_t last = source->runs[0]->delivery;
    for (int64_t index = last > DOCUMENT_TREND_MAX ? last - DOCUMENT_TREND_MAX : 0;
         index + 1 < last; index++)
        document->trend[document->trend_count++] = source->history->deliveries[index].current;
    document->trend[document->trend_count++] = source->runs[0];
    *count = document->trend_count;
    return document->trend;
}

/* Stores in `selected` up to TREND_CURRENCIES_MAX currencies with a nonzero clean total, newest
 * delivery first, and adds a heading for each to `document`. Returns the currency count. */
static size_t select_trend_currencies(struct export_document *document,
                                      struct journal_total *selected)
{
    size_t count = 0;
    for (size_t index = document->trend_count; index--;) {
        const struct journal_run *run = document->trend[index];
        for (size_t i = 0; i < run->total_count && count < TREND_CURRENCIES_MAX; i++) {
            const struct journal_total *total = &run->totals[i];
            bool should_skip = !total->by_fate[FATE_CLEAN].units;
            for (size_t j = 0; j < count; j++)
                should_skip |= strcmp(selected[j].currency, total->currency) == 0;
            if (should_skip)
                continue;
            selected[count++] = *total;
            *LIST_ADD(document->current_section->headings) =
                arena_format_text(&document->arena, ">Clean %s",
                                  *total->currency ? total->currency : run->stake_column);
        }
    }
    return count;
}

static void add_deliveries_section(struct export_document *document)
{
    size_t run_count;
    const struct journal_run *const *runs = list_delivery_runs(document, &run_count);
    if (run_count < 2)
        return;
    export_document_begin_section(document, SECTION_DELIVERIES, "Deliveries",
                                  "<Delivery<Arrived>Clean rows>Quarantined>Dropped");
    struct journal_total currencies[TREND_CURRENCIES_MAX];
    size_t count = select_trend_currencies(document, currencies);
    for (size_t index = run_count; index--;) {
        const struct journal_run *run = runs[index];
        const struct journal_delivery *delivery =
            &document->source->history->deliveries[run->delivery - 1];
        export_document_add_text(document, arena_format_text(&document->arena, "%" PRId64 ": %s%s",
                                                             delivery->number, delivery->first_name,
                                                             run->held ? " (held)" : ""));
        export_document_add_text(document,
                                 export_document_format_time(document, delivery->timestamp));
        for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++)
            export_document_add_count(document,
                                      run->held && fate == FATE_CLEAN ? 0 : run->rows[fate]);
        for (size_t i = 0; i < count; i++)
            export_document_add_number(document,
                                       decimal_widen(get_clean_total(run, currencies[i].currency),
                                                     currencies[i].by_fate[FATE_CLEAN].scale));
    }
}

/* Returns the number of the newest run whose decisions the export of `source` lists. */
static int64_t get_last_run_number(const struct export_source *source)
{
    return source->is_ledger ? (int64_t)source->history->run_count : source->runs[0]->number;
}

bool export_is_decision_listed(const struct export_source *source,
                               const struct journal_decision *decision)
{
    /* One replay creates several runs, so `decision->applied_run` may be later than a run that uses
     * `decision`. */
    if (source->applies_to_run[decision->id - 1])
        return true;
    const struct journal_decision *original = decision;
    while (original->kind == DECISION_UNDO)
        original = &source->decisions.items[original->target - 1];
    bool is_for_every_delivery = decision_edits_rules(original->kind) && original->applied_run;
    if (decision_is_request(original->kind) || (!source->is_ledger && !is_for_every_delivery &&
                                                !source->applies_to_run[original->id - 1] &&
                                                original->delivery != source->runs[0]->delivery))
        return false;
    return decision->applied_run ? decision->applied_run <= get_last_run_number(source)
                                 : decision->state == DECISION_PENDING;
}

const char *export_get_decision_status(const struct export_source *source,
                                       const struct journal_decision *decision)
{
    if (!decision->applied_run)
        return "Not yet applied";
    int64_t undo_run_number =
        decision->undone_by ? source->decisions.items[decision->undone_by - 1].applied_run : 0;
    return undo_run_number && undo_run_number <= get_last_run_number(source) ? "Undone" : "Applied";
}

static bool add_decisions_section(struct export_document *document, struct error *error)
{
    const struct export_source *source = document->source;
    export_document_begin_section(document, SECTION_DECISIONS, "Decisions",
                                  "<Decision<Why<When<Who<Status");
    for (size_t index = source->decisions.count; index--;) {
        const struct journal_decision *decision = &source->decisions.items[index];
        if (!export_is_decision_listed(source, decision))
            continue;
        struct buf description = {};
        bool ok = source->describe_decision(source->context, decision, &description, error);
        export_document_add_buf(document, &description);
        if (!ok)
            return false;
        export_document_add_text(document, decision->note);
        export_document_add_text(document,
                                 export_document_format_time(document, decision->timestamp));
        export_document_add_text(document, decision->user);
        export_document_add_text(document, export_get_decision_status(source, decision));
    }
    if (!document->current_section->cells.count) {
        document->current_section->headings.count = 0;
        export_document_add_text(document, "No reviewer's decision affects these rows.");
    }
    return true;
}

bool export_document_add_history(struct export_document *document, struct error *error)
{
    add_deliveries_section(document);
    return document->source->add_audit_sections || add_decisions_section(document, error);
}
