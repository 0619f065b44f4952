/* journal.h - reads review.db: deliveries, runs, decisions and receipts.
 *
 * Results, including lists, are allocated in the caller's arena. Timestamps are Unix times. */
#ifndef ROWCALL_STORE_JOURNAL_JOURNAL_H
#define ROWCALL_STORE_JOURNAL_JOURNAL_H

#include "store/journal/decision_kind.h"
#include "store/receipt/receipt.h"

enum {
    JOURNAL_FORMAT = 2
};

/* The advice appended to errors about an outdated, corrupt or missing journal. */
#define RECOVER_ADVICE " Run rowcall recover, which rebuilds review.db."

struct journal;

/* The stake column's sums in one currency. */
struct journal_total {
    const char *currency;
    struct decimal by_fate[ROW_FATE_COUNT];
};

struct journal_run {
    int64_t number; /* 1-based */
    int64_t delivery;
    int64_t supersedes; /* the delivery's current run when this run was made, or 0 */
    bool held;
    bool pruned;                  /* `directory` was removed by prune */
    const char *directory;        /* relative to the workspace: "runs/0002-a25cf198" */
    const char *staged_directory; /* the directory's location before the commit; null afterwards */
    const char *user;
    int64_t timestamp;
    const char *origin;               /* the --origin argument, or "" */
    struct text_list expected_totals; /* each --expect, as COLUMN=TOTAL */
    /* a checksum of the run's rules, row decisions and `expected_totals` */
    const char *config_hash;
    const char *clean_sha256;
    /* the size and modification time of clean.csv, from input_get_fingerprint */
    const char *clean_fingerprint;
    uint64_t rows_in;
    uint64_t rows[ROW_FATE_COUNT];
    const char *stake_column;  /* the column that `totals` sums, or "" */
    uint64_t unreadable_count; /* cells of `stake_column` that could not be parsed */
    const struct journal_total *totals;
    size_t total_count;
};

struct journal_delivery {
    int64_t number;         /* 1-based, in order of arrival */
    const char *key;        /* a checksum of the input files' checksums */
    const char *first_name; /* the name of the first input file */
    uint64_t file_count;
    int64_t timestamp;
    bool pruned;
    bool closed;    /* in a closed period, so it accepts no decision and no rerun */
    bool dismissed; /* a reviewer dismissed the delivery without publishing */
    /* the last published run, or the last run if none is published */
    const struct journal_run *current;
    /* the newest run; differs from `current` only for a held rerun */
    const struct journal_run *last;
};

/* All runs and deliveries, oldest first: number N is at index N - 1. */
struct history {
    struct journal_run *runs;
    size_t run_count;
    struct journal_delivery *deliveries;
    size_t delivery_count;
};

/* Appends the name of `delivery` to `out`: "a.csv", or "a.csv and 2 more". */
void journal_describe_delivery(struct buf *out, const struct journal_delivery *delivery);
/* Returns the number of `delivery->last` if that run is held and newer than `run`, else 0. */
static inline int64_t journal_get_held_rerun(const struct journal_delivery *delivery,
                                             const struct journal_run *run)
{
    return delivery->last->held && delivery->last->number > run->number ? delivery->last->number
                                                                        : 0;
}

/* Sets `delivery->last` to `run`. Also sets `delivery->current` to `run`, unless `run` is held and
 * `delivery->current` is published. */
void journal_delivery_add_run(struct journal_delivery *delivery, const struct journal_run *run);

struct id_list {
    const int64_t *items;
    size_t count;
};

/* The input files, decisions and comparison runs of a run. */
struct run_sources {
    const struct job_input *inputs; /* the journal stores only `name` and `sha256` */
    size_t input_count;
    /* ids of the active row decisions, and of the decisions first applied by this run */
    struct id_list decisions;
    struct id_list across; /* numbers of the runs whose clean rows this run was compared with */
};

bool journal_read_history(struct journal *journal, struct arena *arena, struct history *history,
                          struct error *error);
bool journal_read_run_sources(struct journal *journal, int64_t run, struct arena *arena,
                              struct run_sources *sources, struct error *error);

enum decision_state {
    DECISION_PENDING,
    DECISION_APPLIED,
    DECISION_UNDOING, /* applied, with a pending undo */
    DECISION_UNDONE,
    DECISION_REQUESTED, /* a request that waits for approval; a replay does not apply it */
};

/* Returns the label of `state`, such as "undo pending". */
const char *decision_get_state_name(enum decision_state state);

typedef LIST(struct row_decision) row_decision_list;

/* A string field that does not apply to `kind` is "". */
struct journal_decision {
    int64_t id; /* 1-based */
    enum decision_kind kind;
    enum decision_state state;
    const char *user;
    int64_t timestamp;
    const char *note;
    const char *description; /* one sentence that describes the decision */
    int64_t run;             /* number of the run that was open when the decision was recorded */
    int64_t delivery;        /* number of the delivery of `run` */
    int64_t after_run;       /* number of the newest run when the decision was recorded */
    int64_t applied_run;     /* number of the first run that applied the decision, or 0 */
    int64_t target;          /* id of the decision that an undo reverts or a redo repeats, or 0 */
    int64_t undone_by;       /* the id of the undo, or 0 */

    const char *column; /* the column name, or the rule key that is set */
    /* the mapped or always-dropped values, or the keys of the released holds or dismissed alerts */
    struct text_list values;
    const char *value; /* the mapping target, the key's value or the fixed text */
    enum match_kind match;
    const char *source; /* the column from which a mapping declares `column`, or null */
    const char *factor;
    uint64_t row_count; /* number of rows that a row decision covers */
    /* the undo record: the part of the rules that the applied decision replaced, or "" */
    const char *replaced_json;
};

/* Returns whether `decision` dismisses a delivery. An alert dismissal has alert keys in
 * `decision->values`. */
static inline bool decision_dismisses_delivery(const struct journal_decision *decision)
{
    return decision->kind == DECISION_DISMISS && !decision->values.count;
}

static inline bool decision_is_alert_dismissal(const struct journal_decision *decision)
{
    return decision->kind == DECISION_DISMISS && decision->values.count;
}

/* All decisions, oldest first: decision N is at index N - 1. */
struct decision_list {
    struct journal_decision *items;
    size_t count;
};

bool journal_read_decisions(struct journal *journal, struct arena *arena,
                            struct decision_list *list, struct error *error);
/* Sets `hex` to the checksum of the immutable fields and the covered rows of decision `id`. */
bool journal_hash_decision(struct journal *journal, int64_t id, char hex[SHA256_HEX_SIZE],
                           struct error *error);

/* A rejected delivery: the input could not be read, so no run was created. */
struct journal_refusal {
    int64_t id;       /* 1-based */
    const char *name; /* "a.csv", or "a.csv and 2 more" */
    const char *message;
    const char *user;
    int64_t timestamp;
    int64_t after_run;      /* number of the newest run at `timestamp`, or 0 */
    int64_t after_delivery; /* number of the newest delivery at `timestamp`, or 0 */
    int64_t after_decision; /* id of the newest decision at `timestamp`, or 0 */
};

/* All rejected deliveries, oldest first. */
struct refusal_list {
    struct journal_refusal *items;
    size_t count;
};

bool journal_read_rejected_deliveries(struct journal *journal, struct arena *arena,
                                      struct refusal_list *list, struct error *error);

/* The number and checksum of every receipt, oldest first. */
struct receipt_list {
    struct receipt_link *items;
    size_t count;
};

bool journal_read_receipts(struct journal *journal, struct arena *arena, struct receipt_list *list,
                           struct error *error);

#endif
