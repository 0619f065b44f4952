/* overview.h - the state of every feed whose workspace is in one directory. */
#ifndef ROWCALL_QUERY_OVERVIEW_OVERVIEW_H
#define ROWCALL_QUERY_OVERVIEW_OVERVIEW_H

#include "base/currency_sums.h"

enum {
    FEED_TREND_LENGTH = 10
};

/* The states in descending severity. A feed has the first state that applies. */
enum feed_state {
    FEED_ERROR, /* the workspace cannot be read */
    FEED_REFUSED,
    FEED_HELD,
    FEED_OVERDUE,
    FEED_DRIFT,
    FEED_OPEN,
    FEED_OK,
};

struct feed_summary {
    const char *workspace; /* the workspace's path */
    enum feed_state state;
    /* For a state before FEED_OPEN, the cause: a message, and the file and column that it concerns.
     * Each is "" if it does not apply. */
    const char *message;
    const char *file;
    const char *column;
    int64_t run; /* the run to review first; 0 if there is none */

    size_t delivery_count;
    int64_t last_timestamp; /* of the newest delivery */
    uint64_t open_rows;
    ARENA_LIST(struct currency_amount) open_amounts; /* non-zero, and sorted by currency */
    uint64_t trend[FEED_TREND_LENGTH]; /* the rows of the newest deliveries, oldest first */
    size_t trend_count;
    struct arena arena;
};

/* A zeroed overview is empty. */
struct overview {
    LIST(struct feed_summary) feeds; /* by state, then by path */
};

/* Fills `overview` from the workspaces in `directory`, which is null for the current directory.
 * Fails with STATUS_USAGE if there is none. The caller frees `overview` even on failure. */
bool overview_read(struct overview *overview, const char *directory, struct error *error);
void overview_free(struct overview *overview);

/* Returns the name of `state`, such as "overdue". */
const char *feed_state_get_name(enum feed_state state);
/* Appends the name of `feed` to `out`: its directory's name without ".rowcall". */
void feed_append_name(struct buf *out, const struct feed_summary *feed);
/* Appends the time since the newest delivery of `feed` to `out`; nothing if there is none. */
void feed_append_age(struct buf *out, const struct feed_summary *feed);
/* Appends one bar for each entry of `feed->trend` to `out`, scaled from 0 to the largest. */
void feed_append_trend(struct buf *out, const struct feed_summary *feed);
/* Appends `feed->message` to `out`, prefixed with `feed->file` and `feed->column` unless the
 * message contains them. */
void feed_append_cause(struct buf *out, const struct feed_summary *feed);

#endif
