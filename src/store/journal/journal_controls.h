/* journal_controls.h - the control events in review.db: policies, approvals and closed periods.
 *
 * Each event stores a copy of its receipt's body, which `rowcall verify` compares with the
 * receipt. */
#ifndef ROWCALL_STORE_JOURNAL_JOURNAL_CONTROLS_H
#define ROWCALL_STORE_JOURNAL_JOURNAL_CONTROLS_H

#include "store/journal/journal.h"

enum control_kind {
    CONTROL_POLICY,
    CONTROL_APPROVE,
    CONTROL_REJECT,
    CONTROL_EFFECT, /* the amount changes of a clean or replay under a policy */
    CONTROL_CLOSE,
    CONTROL_REOPEN,
    CONTROL_KIND_COUNT,
};

/* Returns the receipt kind of `kind`, such as "close". */
const char *control_kind_get_name(enum control_kind kind);
/* Returns the kind called `name`, or CONTROL_KIND_COUNT. */
enum control_kind control_kind_find(const char *name);

/* A member that does not apply to `kind` is "", 0 or empty. */
struct control_event {
    enum control_kind kind;
    int64_t receipt;  /* number of the event's receipt */
    const char *body; /* the receipt, as single-line JSON */
    const char *user;
    int64_t timestamp;
    int64_t after_run;      /* number of the newest run at `timestamp`, or 0 */
    int64_t after_decision; /* id of the newest decision at `timestamp`, or 0 */
    const char *summary;    /* one sentence that describes the event */
    const char *note;
    bool is_signed;

    const char *threshold;     /* CONTROL_POLICY: the amount, or "" if approvals are turned off */
    const char *rules_sha256;  /* checksum of the rules that need no approval from now on */
    const char *effect_sha256; /* checksum of the effect that was approved or applied */
    const char *author;        /* the account whose decisions were approved */
    struct id_list decisions;  /* ids of the approved or rejected decisions */
    bool is_approved;          /* CONTROL_EFFECT: an approval covered the effect */
    struct text_list amounts;  /* CONTROL_EFFECT: each currency, followed by the moved amount */
    int64_t closed_through;    /* number of the newest closed delivery after the event */
};

/* All control events, oldest first. */
struct control_event_list {
    struct control_event *items;
    size_t count;
};

bool journal_read_control_events(struct journal *journal, struct arena *arena,
                                 struct control_event_list *list, struct error *error);
/* Stores the written receipt `body` as an event. Must be called in a write transaction. */
void journal_add_control_event(struct journal *journal, const cJSON *body);

#endif
