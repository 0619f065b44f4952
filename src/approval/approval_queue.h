/* approval_queue.h - lists the changes that require approval, each with its current effect. */
#ifndef ROWCALL_APPROVAL_APPROVAL_QUEUE_H
#define ROWCALL_APPROVAL_APPROVAL_QUEUE_H

#include "decide/controls.h"

enum {
    EFFECT_CODE_LENGTH = 12 /* number of leading digits of an effect's checksum that are shown */
};

enum approval_state {
    APPROVAL_WAITING,
    APPROVAL_LAPSED,   /* the effect has changed since the approval */
    APPROVAL_APPROVED, /* approved, but not replayed by the author yet */
    APPROVAL_INVALID,  /* the effect cannot be calculated; `effect` has the cause */
};

/* Returns the label of `state`, such as "lapsed". */
const char *approval_get_state_name(enum approval_state state);

/* A labelled paragraph of an item's description. */
struct approval_line {
    const char *label; /* "" continues the previous label */
    const char *text;
};

/* One request, or all pending decisions of one account, which a replay applies together. */
struct approval_item {
    const char *author;
    enum approval_state state;
    enum status failure; /* for APPROVAL_INVALID */
    struct id_list decisions;
    struct id_list waiting; /* the `decisions` that lack an approval of this effect */
    int64_t rerun_request;  /* id of the request that selects the reruns, or 0 */
    const char *title;      /* the first decision's description */
    const char *effect;     /* such as: drops 1 row, USD 250,000.00 */
    const char *cause;      /* why approval is required */
    const char *effect_sha256;
    bool has_unknown_amount;
    ARENA_LIST(struct currency_amount) amounts; /* amounts compared with the threshold */
    ARENA_LIST(struct approval_line) lines;     /* the decisions, notes, and old and new values */
};

/* A zeroed queue is empty. */
struct approval_queue {
    struct controls controls;
    struct decision_list decisions;
    ARENA_LIST(struct approval_item) items;
    struct arena arena;
};

/* Fills `queue` from `workspace`, with a dry run for each account that has pending decisions under
 * a policy. The caller frees `queue` after success and after failure. */
bool approval_queue_read(struct workspace *workspace, const struct progress *progress,
                         struct approval_queue *queue, struct error *error);
void approval_queue_free(struct approval_queue *queue);

/* Returns the number of items of `queue` that are not approved. */
size_t approval_queue_count_unapproved_items(const struct approval_queue *queue);
/* Returns the items of `queue` in the --json format. The caller deletes the result. */
cJSON *approval_queue_serialize(const struct approval_queue *queue);

#endif
