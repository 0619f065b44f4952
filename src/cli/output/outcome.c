#include "cli/output/outcome.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/truncate.h"
#include "cli/output/print.h"
#include "report/summary.h"
#include "state/next_step.h"
#include "state/run.h"
#include "state/status.h"

void outcome_print_alerts(const struct report *report)
{
    char *subject = report->metadata.dry_run
                        ? mem_strdup("The dry run")
                        : mem_format_text("Run %" PRId64, report->metadata.run);
    LIST_EACH(item, report->holds)
        print_message("%s is held: %s", subject, item->message);
    LIST_EACH(item, report->drift)
        print_message("%s shows drift: %s", subject, item->message);
    free(subject);
    LIST_EACH(item, report->questions)
        print_message("Open question: %s", item->text);
}

void outcome_print_run(const char *workspace, const struct report *report, bool is_default)
{
    struct buf flags = {};
    struct buf text = {};
    next_step_add_workspace_option(&flags, workspace);
    /* A dry run is not stored, so --run gets the number of the superseded run. */
    if (!is_default)
        buf_printf(&flags, " --run %" PRId64,
                   report->metadata.dry_run ? report->metadata.supersedes : report->metadata.run);
    summary_write(&text, report, buf_get_cstr(&flags));
    print_result(buf_get_str(&text));
    /* If stdout and stderr are both terminals, the summary already displays the alerts. */
    if (!isatty(STDOUT_FILENO) || !isatty(STDERR_FILENO))
        outcome_print_alerts(report);
    buf_free(&flags);
    buf_free(&text);
}

void outcome_print_decision(const char *workspace, const struct journal_decision *decision,
                            bool as_json)
{
    static const char *const states[] = {
        [DECISION_PENDING] = "is saved",
        [DECISION_APPLIED] = "stands",
        [DECISION_UNDOING] = "will be undone",
        [DECISION_UNDONE] = "is undone",
        [DECISION_REQUESTED] = "waits for approval",
    };
    if (as_json) {
        cJSON *object = status_serialize_decision(decision);
        print_json(object);
        cJSON_Delete(object);
        return;
    }
    struct buf text = {};
    buf_printf(&text, "Decision %" PRId64 " %s: ", decision->id, states[decision->state]);
    truncate_append_escaped_text(&text, str_from_cstr(decision->description));
    /* A decision that precedes the first run has nothing to replay. */
    if ((decision->state == DECISION_PENDING && decision->after_run) ||
        decision->state == DECISION_UNDOING) {
        buf_add_cstr(&text, "\nNext: rowcall replay");
        next_step_add_workspace_option(&text, workspace);
    } else if (decision->state == DECISION_REQUESTED) {
        buf_printf(&text, "\nNext, from another account: rowcall approve %" PRId64, decision->id);
        next_step_add_workspace_option(&text, workspace);
    }
    buf_add_char(&text, '\n');
    print_result(buf_get_str(&text));
    buf_free(&text);
}

void outcome_print_pending_count(size_t count, const char *owner_suffix)
{
    if (count)
        print_message("%zu pending %s%s %s for a replay; rowcall log shows %s.", count,
                      count == 1 ? "decision" : "decisions", owner_suffix,
                      count == 1 ? "waits" : "wait", count == 1 ? "it" : "them");
}

void outcome_print_held_rerun(struct workspace *workspace, int64_t number)
{
    struct arena arena = {};
    struct history history;
    struct error ignored; /* the calling command reads the same history and reports errors */
    const struct journal_run *run =
        journal_read_history(workspace->journal, &arena, &history, &ignored)
            ? run_find_record(&history, number, &ignored)
            : nullptr;
    int64_t held = run ? journal_get_held_rerun(&history.deliveries[run->delivery - 1], run) : 0;
    if (held) {
        struct buf flags = {};
        next_step_add_workspace_option(&flags, workspace->path);
        print_message("This is run %" PRId64 ". The newer run %" PRId64 " of its delivery is held:"
                      " rowcall review%s --run %" PRId64 " shows why.",
                      run->number, held, buf_get_cstr(&flags), held);
        buf_free(&flags);
    }
    arena_free(&arena);
}
