#include "transfer/export/audit_report.h"

#include <inttypes.h>

#include "base/timestamp.h"
#include "engine/output/csv_rows.h"
#include "export/document.h"

enum {
    REPORTED_CHANGES_MAX = 100, /* per decision; decisions.csv has no limit */
};

static const char readme[] =
    "This is an audit pack written by rowcall. Open report.html first.\n"
    "\n"
    "report.html     the reconciliation, balances, decisions, approvals and signatures\n"
    "decisions.csv   every change of every decision, with its old and new value\n"
    "inputs/         the files as they arrived, each named by its SHA-256 checksum\n"
    "runs/           each run's rules and its clean, quarantined and dropped rows\n"
    "receipts/       the chain of receipts, and their Ed25519 signatures\n"
    "review.db       the workspace's journal, an SQLite database\n"
    "pack.json       which runs the pack covers\n"
    "SHA256SUMS      the checksum of every other file\n"
    "\n"
    "With rowcall, check the pack like this:\n"
    "\n"
    "  rowcall verify PACK.zip --pub KEY.pub --rerun\n"
    "\n"
    "Without rowcall, unzip the pack, and run these lines with sh in its directory. They check\n"
    "the checksums, the chain, the signatures, and that a receipt lists each input and output.\n"
    "\n"
    "    set -e\n"
    "    sha256sum --quiet --strict -c SHA256SUMS\n"
    "    fail() { echo \"FAILED: $1\" >&2; exit 1; }\n"
    "    sum() { sha256sum < \"$1\" | cut -c 1-64; }\n"
    "    field() { sed -n \"s/^.\\\"$1\\\":.\\\"\\(.*\\)\\\",*\\$/\\1/p\" \"$2\"; }\n"
    "    head=\n"
    "    number=1\n"
    "    while name=receipts/$(printf %04d $number); [ -f $name.json ]; do\n"
    "      [ \"$(field previous $name.json)\" = \"$head\" ] || fail $name.json\n"
    "      signer=$(field signer $name.json)\n"
    "      [ -z \"$signer\" ] ||\n"
    "        printf '%s\\n' '-----BEGIN PUBLIC KEY-----' \"$signer\" '-----END PUBLIC KEY-----' |\n"
    "        openssl pkeyutl -verify -pubin -inkey /dev/stdin -rawin -in $name.json \\\n"
    "          -sigfile $name.sig > /dev/null || fail $name.sig\n"
    "      echo \"$name.json: ${signer:-not signed}\"\n"
    "      head=$(sum $name.json)\n"
    "      number=$((number + 1))\n"
    "    done\n"
    "    [ $(ls receipts | grep -c 'json$') = $((number - 1)) ] || fail $name.json\n"
    "    find inputs runs -type f ! -name 'index.db*' | while read -r file; do\n"
    "      grep -rq \"$(sum \"$file\")\" receipts || fail \"$file\"\n"
    "    done\n"
    "    echo \"Head: $head\"\n"
    "\n"
    "Then compare each printed key with the middle line of a .pub file that you received from\n"
    "its owner, and the head with the one that was recorded outside the workspace.\n"
    "\n"
    "These lines cannot detect that report.html or decisions.csv was rewritten together with\n"
    "SHA256SUMS. rowcall verify can, because it generates both again from the signed records.\n";

static const char *format_approver(const struct decision_details *details, struct arena *arena)
{
    const struct control_event *approval = details->approval;
    return !approval ? ""
                     : arena_format_text(arena, "%s, receipt %" PRId64 "%s", approval->user,
                                         approval->receipt, approval->is_signed ? ", signed" : "");
}

static bool add_change_row(struct export_context *context, struct export_document *document,
                           int64_t id, const struct decision_change *change, struct error *error)
{
    struct buf label = {};
    bool ok = export_context_describe_row(context, change, &label, error);
    export_document_add_count(document, (uint64_t)id);
    export_document_add_text(document, change->line
                                           ? arena_format_text(&document->arena, "%s line %" PRIu32,
                                                               change->file, change->line)
                                           : "");
    export_document_add_buf(document, &label);
    export_document_add_text(document, change->subject);
    export_document_add_text(document, change->old_value);
    export_document_add_text(document, change->new_value);
    export_document_add_text(document, change->amount);
    return ok;
}

static bool add_decision_rows(struct export_context *context, struct export_document *document,
                              const struct decision_details *details, struct error *error)
{
    const struct journal_decision *decision = details->decision;
    struct buf amounts = {};
    export_describe_amounts(&amounts, details);
    export_document_begin_section(document, SECTION_DECISIONS, "Decisions",
                                  ">No.<Decision<Amount<Author<When<Approver<Note<Status");
    document->current_section->note =
        "The amount of a decision about rows is the sum of those rows. For any other decision, it "
        "is the change of the clean total in the run that applied it.";
    export_document_add_count(document, (uint64_t)decision->id);
    export_document_add_text(document, export_context_describe_decision(context, decision));
    export_document_add_buf(document, &amounts);
    export_document_add_text(document, decision->user);
    export_document_add_text(document, export_document_format_time(document, decision->timestamp));
    export_document_add_text(document, format_approver(details, &document->arena));
    export_document_add_text(document, decision->note);
    export_document_add_text(document, export_get_decision_status(&context->source, decision));
    export_document_begin_section(document, SECTION_DECISION_CHANGES, "Old and new values",
                                  ">Decision<Line<Row<Column<Old value<New value>Amount");
    if (details->change_count > details->changes.count)
        document->current_section->note =
            "The table has the first 100 changes of each decision. decisions.csv has all of them.";
    LIST_EACH(change, details->changes)
        if (!add_change_row(context, document, decision->id, change, error))
            return false;
    return true;
}

static bool add_decision_sections(struct export_context *context, struct export_document *document,
                                  struct error *error)
{
    bool ok = true;
    LIST_EACH(decision, context->source.decisions) {
        if (!ok || !export_is_decision_listed(&context->source, decision))
            continue;
        struct decision_details details;
        ok = decision_reader_read_details(&context->decision_reader, decision->id,
                                          REPORTED_CHANGES_MAX, &details, error) &&
             add_decision_rows(context, document, &details, error);
        decision_details_free(&details);
    }
    if (!document->sections[SECTION_DECISIONS].cells.count) {
        export_document_begin_section(document, SECTION_DECISIONS, "Decisions", "");
        export_document_add_text(document, "No reviewer's decision affects these rows.");
    }
    return ok;
}

static void add_controls_section(const struct export_context *context,
                                 struct export_document *document)
{
    export_document_begin_section(document, SECTION_CONTROLS, "Policies, approvals and closing",
                                  ">Receipt<Event<Note<Who<When");
    LIST_EACH(event, context->controls.events) {
        if (event->kind == CONTROL_EFFECT)
            continue;
        export_document_add_count(document, (uint64_t)event->receipt);
        export_document_add_text(document, event->summary);
        export_document_add_text(document, event->note);
        export_document_add_text(document, event->user);
        export_document_add_text(document, export_document_format_time(document, event->timestamp));
    }
}

static void add_receipt_sections(const struct receipt_chain *chain,
                                 struct export_document *document)
{
    struct arena *arena = &document->arena;
    struct dict keys = {};
    export_document_begin_section(document, SECTION_RECEIPTS, "Receipts and signatures",
                                  ">Receipt<Records<Who<When<Signature");
    document->current_section->note =
        arena_format_text(arena, "The head of the chain is %s. README.txt says how to check it.",
                          chain->links.items[chain->links.count - 1].sha256);
    LIST_EACH(body, chain->bodies) {
        struct str signer = str_from_cstr(json_get_text(*body, "signer"));
        struct buf subject = {};
        if (receipt_has_kind(*body, "run") || receipt_has_kind(*body, "attest"))
            receipt_describe(&subject, *body);
        else
            buf_add_cstr(&subject, json_get_text(*body, "kind"));
        export_document_add_count(document, json_get_count(*body, "receipt"));
        export_document_add_buf(document, &subject);
        export_document_add_text(document, json_get_text(*body, "user"));
        export_document_add_text(document, json_get_text(*body, "time"));
        export_document_add_text(
            document, signer.len
                          ? arena_format_text(arena, "key %zu", dict_add_key(&keys, signer) + 1)
                          : "not signed");
    }
    export_document_begin_section(document, SECTION_SIGNERS, "Public keys", "");
    for (size_t i = 0; i < keys.keys.count; i++)
        export_document_add_text(
            document, arena_format_text(arena, "Key %zu: %s", i + 1, keys.keys.items[i].ptr));
    dict_free(&keys);
}

static bool add_audit_sections(void *opaque, struct export_document *document, struct error *error)
{
    struct export_context *context = opaque;
    add_controls_section(context, document);
    add_receipt_sections(&context->chain, document);
    return add_decision_sections(context, document, error);
}

bool audit_report_init_context(struct export_context *context, struct error *error)
{
    context->source.add_audit_sections = add_audit_sections;
    return receipt_chain_read(&context->chain, context->workspace, error) &&
           (context->chain.links.count ||
            error_set(error, STATUS_FAILED, "%s/review.db lists no receipt." RECOVER_ADVICE,
                      context->workspace->path));
}

static void append_csv_line(struct buf *out, const struct export_context *context,
                            const struct decision_details *details,
                            const struct decision_change *change)
{
    const struct journal_decision *decision = details->decision;
    struct buf line = {};
    struct buf scratch = {};
    struct timestamp time = timestamp_format(decision->timestamp, TIMESTAMP_ISO);
    if (change->line)
        buf_add_uint(&line, change->line);
    const char *const cells[] = {decision_get_kind_name(decision->kind),
                                 export_get_decision_status(&context->source, decision),
                                 change->file,
                                 buf_get_cstr(&line),
                                 change->subject,
                                 change->old_value,
                                 change->new_value,
                                 change->amount,
                                 decision->user,
                                 time.text,
                                 details->approval ? details->approval->user : "",
                                 decision->note,
                                 decision->description,
                                 change->row_text};
    buf_printf(out, "%" PRId64 ",%" PRId64, decision->id, decision->delivery);
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        buf_add_char(out, ',');
        csv_rows_add_escaped_cell(out, str_from_cstr(cells[i]), &scratch);
    }
    buf_add_char(out, '\n');
    buf_free(&line);
    buf_free(&scratch);
}

static bool render_decisions_csv(struct export_context *context, struct buf *out,
                                 struct error *error)
{
    buf_add_cstr(out, "decision,delivery,kind,status,file,line,column,old_value,new_value,amount,"
                      "author,time,approver,note,description,row\n");
    bool ok = true;
    LIST_EACH(decision, context->source.decisions) {
        if (!ok || !export_is_decision_listed(&context->source, decision))
            continue;
        struct decision_details details;
        ok = decision_reader_read_details(&context->decision_reader, decision->id, SIZE_MAX,
                                          &details, error);
        LIST_EACH(change, details.changes)
            append_csv_line(out, context, &details, change);
        if (!details.changes.count)
            append_csv_line(out, context, &details, &(struct decision_change){});
        decision_details_free(&details);
    }
    return ok;
}

const char *audit_report_get_file_name(enum audit_document document)
{
    static const char *const names[AUDIT_DOCUMENT_COUNT] = {"README.txt", "report.html",
                                                            "decisions.csv"};
    return names[document];
}

bool audit_report_render_document(struct export_context *context, enum audit_document document,
                                  struct buf *out, struct error *error)
{
    if (document == AUDIT_REPORT)
        return export_render_html(&context->source, out, error);
    if (document == AUDIT_DECISIONS)
        return render_decisions_csv(context, out, error);
    buf_add_cstr(out, readme);
    return true;
}
