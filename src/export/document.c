#include "export/document.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/timestamp.h"
#include "export/reference.h"
#include "report/report.h"

void export_document_begin_section(struct export_document *document, enum section_id section_id,
                                   const char *title, const char *headings)
{
    document->current_section = &document->sections[section_id];
    document->current_section->title = title;
    if (document->current_section->headings.count)
        return;
    for (size_t len; *headings; headings += len) {
        len = 1 + strcspn(headings + 1, "<>");
        *LIST_ADD(document->current_section->headings) =
            arena_copy_str(&document->arena, (struct str){headings, len}).ptr;
    }
}

void export_document_add_text(struct export_document *document, const char *text)
{
    *LIST_ADD(document->current_section->cells) =
        (struct document_cell){.text = arena_strdup(&document->arena, text)};
}

void export_document_add_buf(struct export_document *document, struct buf *text)
{
    export_document_add_text(document, buf_get_cstr(text));
    buf_free(text);
}

void export_document_add_number(struct export_document *document, struct decimal number)
{
    *LIST_ADD(document->current_section->cells) = (struct document_cell){.number = number};
}

void export_document_add_count(struct export_document *document, uint64_t count)
{
    export_document_add_number(document, (struct decimal){count, 0});
}

const char *export_document_format_time(struct export_document *document, int64_t timestamp)
{
    return arena_strdup(&document->arena, timestamp_format(timestamp, TIMESTAMP_MINUTE).text);
}

const char *export_document_get_fate_label(const struct export_document *document, enum fate fate)
{
    static const char *const labels[FATE_COUNT] = {"Clean", "Quarantined", "Dropped",
                                                   "Cell emptied", "Warned"};
    return fate == FATE_CLEAN && document->held ? "Unpublished" : labels[fate];
}

void export_describe_ledger_omissions(struct buf *out, const struct history *history)
{
    size_t pruned_count = 0;
    for (size_t i = 0; i < history->delivery_count; i++) {
        const struct journal_delivery *delivery = &history->deliveries[i];
        pruned_count += delivery->pruned;
        if (!delivery->pruned && !delivery->dismissed && delivery->last->held)
            buf_printf(out, "%sDelivery %" PRId64 " (%s) %s.", out->len ? " " : "",
                       delivery->number, delivery->first_name,
                       delivery->current->held ? "is held, so the ledger has none of its rows"
                                               : "has a newer run that is held");
    }
    if (!pruned_count)
        return;
    buf_printf(out, "%sThe ledger omits ", out->len ? " " : "");
    buf_add_count_and_noun(out, pruned_count, "pruned delivery");
    buf_add_char(out, '.');
}

static void set_ledger_titles(struct export_document *document)
{
    const struct export_source *source = document->source;
    struct buf text = {};
    document->title = "Ledger";
    buf_add_cstr(&text, "The current run of ");
    buf_add_count_and_noun(&text, source->run_count, "published delivery");
    buf_printf(&text, ", as of run %zu on %s", source->history->run_count,
               export_document_format_time(
                   document, source->history->runs[source->history->run_count - 1].timestamp));
    document->subtitle = arena_consume_buf(&document->arena, &text);
    export_describe_ledger_omissions(&text, source->history);
    if (text.len)
        document->warning = arena_consume_buf(&document->arena, &text);
}

static void set_run_titles(struct export_document *document)
{
    const struct export_source *source = document->source;
    const struct journal_run *run = source->runs[0];
    const struct journal_delivery *delivery = &source->history->deliveries[run->delivery - 1];
    struct buf title = {};
    journal_describe_delivery(&title, delivery);
    document->title = arena_consume_buf(&document->arena, &title);
    document->subtitle = arena_format_text(
        &document->arena, "Run %" PRId64 " of delivery %" PRId64 ", %s on %s by %s", run->number,
        run->delivery, run->held ? "held" : "published",
        export_document_format_time(document, run->timestamp), run->user);
    if (run->held)
        document->warning = "This run is held. Nothing was published, and no row may be loaded.";
    else if (delivery->current != run)
        document->warning = arena_format_text(
            &document->arena, "Run %" PRId64 " has replaced this run. Its figures are out of date.",
            delivery->current->number);
    else if (journal_get_held_rerun(delivery, run))
        document->warning =
            arena_format_text(&document->arena,
                              "The newer run %" PRId64 " of this delivery is held. These"
                              " figures may change once it is published.",
                              delivery->last->number);
}

static void add_message_cell(struct export_document *document, const char *prefix,
                             const char *label, const char *text, const char *advice)
{
    export_document_add_text(document, arena_format_text(&document->arena, "%s%s%s%s%s", prefix,
                                                         label, text, *advice ? " " : "", advice));
}

static void add_hold_and_warning_sections(struct export_document *document,
                                          const struct report *report, const char *prefix)
{
    export_document_begin_section(document, SECTION_HOLDS, "Why the run is held", "");
    LIST_EACH(hold, report->holds)
        add_message_cell(document, prefix, "", hold->message, hold->advice);
    export_document_begin_section(document, SECTION_CAVEATS, "Worth knowing", "");
    LIST_EACH(column, report->unreadable) {
        uint64_t count = column->count;
        if (!count)
            continue;
        struct buf text = {};
        buf_add_cstr(&text, prefix);
        buf_add_count_and_noun(&text, count, "value");
        buf_printf(&text, " of %s could not be read, and %s in no total.", column->name,
                   count == 1 ? "is" : "are");
        export_document_add_buf(document, &text);
    }
    LIST_EACH(hold, report->accepted_holds)
        add_message_cell(document, prefix, "Published by decision, although: ", hold->message, "");
    LIST_EACH(finding, report->drift)
        add_message_cell(document, prefix, "Unlike earlier deliveries: ", finding->message, "");
    LIST_EACH(question, report->questions)
        add_message_cell(document, prefix, "Open question: ", question->text, "");
}

static void add_optional_number(struct export_document *document, const struct decimal *number)
{
    if (number)
        export_document_add_number(document, *number);
    else
        export_document_add_text(document, "");
}

static void add_balances_section(struct export_document *document, const struct report *report,
                                 const char *prefix)
{
    export_document_begin_section(document, SECTION_BALANCES, "Balances",
                                  "<Account<Currency>Opening>Movement>Closing<Result");
    LIST_EACH(balance, report->balances) {
        export_document_add_text(
            document, arena_format_text(&document->arena, "%s%s", prefix, balance->account));
        export_document_add_text(document, balance->currency);
        add_optional_number(document, balance->opening);
        export_document_add_number(document, balance->movement);
        add_optional_number(document, balance->closing);
        export_document_add_text(document, report_get_balance_result(balance));
    }
}

static void add_keeper_section(struct export_document *document, const struct report_dedupe *dedupe)
{
    export_document_begin_section(document, SECTION_KEEPER, "Duplicates", "");
    if (!dedupe) {
        export_document_add_text(document,
                                 "The rules look for no duplicates, so repeated rows stay.");
        return;
    }
    struct buf text = {};
    buf_add_cstr(&text, "Among rows with the same ");
    for (size_t i = 0; i < dedupe->key.count; i++)
        buf_printf(&text, "%s%s", dedupe->key.items[i],
                   i + 2 == dedupe->key.count ? " and " : ", ");
    buf_printf(&text, "the keeper is %s.", dedupe->keep);
    uint64_t delivery_count = dedupe->across;
    if (delivery_count) {
        buf_add_cstr(&text, " Keys are also compared with ");
        buf_add_count_and_noun(&text, delivery_count, "earlier delivery");
        buf_add_char(&text, '.');
    }
    export_document_add_buf(document, &text);
}

static void add_sources_section(struct export_document *document, const struct report *report,
                                const char *prefix)
{
    struct arena *arena = &document->arena;
    export_document_begin_section(document, SECTION_SOURCES, "Sources", "");
    LIST_EACH(input, report->inputs) {
        const char *sheet = input->sheet;
        export_document_add_text(document, arena_format_text(arena, "%s%s%s%s: SHA-256 %s", prefix,
                                                             input->name, *sheet ? ", sheet " : "",
                                                             sheet, input->sha256));
    }
    if (*report->metadata.origin)
        export_document_add_text(
            document, arena_format_text(arena, "%sOrigin: %s", prefix, report->metadata.origin));
    export_document_add_text(
        document, arena_format_text(arena, "%sCleaned by rowcall %s under the rules %s.", prefix,
                                    report->version, report->metadata.rules_name));
}

static bool add_run_sections(struct export_document *document, size_t index, struct error *error)
{
    const struct export_source *source = document->source;
    struct export_run run;
    if (!source->open_run(source->context, index, false, &run, error))
        return false;
    const char *prefix =
        source->is_ledger
            ? arena_format_text(&document->arena, "Delivery %" PRId64 ": ", run.record->delivery)
            : "";
    add_hold_and_warning_sections(document, run.report, prefix);
    add_balances_section(document, run.report, prefix);
    add_sources_section(document, run.report, prefix);
    if (index + 1 == source->run_count)
        add_keeper_section(document, run.report->dedupe);
    return export_document_add_run_totals(document, &run, prefix, error);
}

static void set_reference(struct export_document *document)
{
    const struct export_source *source = document->source;
    struct export_reference reference =
        export_reference_make(source->history, source->runs[source->run_count - 1]);
    reference.is_ledger = source->is_ledger;
    reference.run_count = source->history->run_count;
    reference.decision_count = source->decisions.count;
    struct buf text = {};
    export_reference_print(&text, &reference);
    document->reference = arena_consume_buf(&document->arena, &text);
}

bool export_document_build(struct export_document *document, const struct export_source *source,
                           struct error *error)
{
    *document = (struct export_document){.source = source, .held = source->runs[0]->held};
    document->report = arena_calloc(&document->arena, 1, sizeof *document->report);
    document->report->stake = "";
    for (size_t i = 0; i < source->run_count; i++)
        if (*source->runs[i]->stake_column)
            document->report->stake = source->runs[i]->stake_column;
    set_reference(document);
    (source->is_ledger ? set_ledger_titles : set_run_titles)(document);
    for (size_t i = 0; i < source->run_count; i++)
        if (!add_run_sections(document, i, error))
            return false;
    export_document_add_reconciliation(document);
    return export_document_add_history(document, error) &&
           (!source->add_audit_sections ||
            source->add_audit_sections(source->context, document, error));
}

void export_document_free(struct export_document *document)
{
    for (size_t i = 0; i < DOCUMENT_SECTION_COUNT; i++) {
        free((void *)document->sections[i].headings.items);
        free(document->sections[i].cells.items);
    }
    arena_free(&document->arena);
}
