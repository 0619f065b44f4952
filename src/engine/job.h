/* job.h - the inputs that determine the result of a pass. All pointers are borrowed. */
#ifndef ROWCALL_ENGINE_JOB_H
#define ROWCALL_ENGINE_JOB_H

#include "base/progress.h"
#include "rules/rules.h"

/* A line of a job's inputs: `file` counts from 0, and `line` from 1. */
struct row_location {
    uint32_t file;
    uint32_t line;
};

/* Returns a key that orders locations by file, then by line. */
static inline uint64_t row_location_get_sort_key(struct row_location location)
{
    return (uint64_t)location.file << 32 | location.line;
}

static inline bool row_location_equal(struct row_location a, struct row_location b)
{
    return row_location_get_sort_key(a) == row_location_get_sort_key(b);
}

static inline bool row_location_is_before(struct row_location a, struct row_location b)
{
    return row_location_get_sort_key(a) < row_location_get_sort_key(b);
}

struct job_input {
    const char *name; /* the name shown to users */
    const char *sha256;
    const char *path;  /* an immutable copy of the file */
    const char *cache; /* see `cache_prefix` and `known_encoding` in source_request */
    const char *known_encoding;
};

enum row_action {
    ROW_FIX,
    ROW_DROP,
    ROW_WAIVE,
    ROW_PREFER,
    ROW_DISTINCT,
    ROW_SAME,
    ROW_REPLACE, /* drops the row as a duplicate of a row in another delivery */
};

/* The `column` of a fix that replaces the whole line, for a line that could not be split. */
#define WHOLE_ROW "_row"

/* A reviewer's decision for one row. Decisions are ordered oldest first; a later one overrides
 * an earlier one. */
struct row_decision {
    int64_t id;
    enum row_action action;
    struct row_location location;
    /* The row's fingerprint at decision time. The decision is stale if the current fingerprint
     * differs. */
    uint64_t fingerprint;
    /* The name of the column to fix, or of the waived column or check. For ROW_SAME and
     * ROW_DISTINCT, the label of the row's group within the decision. */
    const char *column;
    /* For ROW_WAIVE, the waived reason. For ROW_DROP, REASON_DUPLICATE if the row was a duplicate,
     * in which case the keeper is unaffected; any other drop also removes the row's identical
     * duplicates. For ROW_PREFER and ROW_DISTINCT, REASON_DUPLICATE_CONFLICT if the row is kept
     * although another delivery published its key, and REASON_ALREADY_DELIVERED for that
     * delivery's row. */
    enum reason reason;
    const char *value; /* the fixed text; for ROW_REPLACE, a description of the kept row */
    /* The cleaned value of the fixed or waived cell at decision time, or null. */
    const char *result;
};

static inline bool row_decision_overrides_published(const struct row_decision *decision)
{
    return (decision->action == ROW_PREFER || decision->action == ROW_DISTINCT) &&
           decision->reason == REASON_DUPLICATE_CONFLICT;
}

/* The current run of another delivery, used by the "across" rule option. */
struct earlier_delivery {
    int64_t delivery;
    /* path of the run's clean.csv; null if the run is held, in which case only `drops` is used */
    const char *clean_path;
    uint64_t clean_row_count;
    /* The run's inputs and row decisions. `job->rules` is set if `drop_count` is not 0. */
    const struct job *job;
    /* active ROW_DROP, ROW_REPLACE and ROW_SAME decisions, in input order */
    const struct row_decision *drops;
    size_t drop_count;
    /* Rows that were published only because of a decision that is now undone. These rows are
     * treated as unpublished, because the same replay removes them from clean.csv. */
    const struct row_location *revoked_rows;
    size_t revoked_count;
    bool key_changed;   /* keys under the current rules may differ from the keys in clean.csv */
    bool rules_changed; /* the rules or tables differ from those of the run */
    bool is_newer;      /* newer than the job's delivery, which is published */
    bool sheet_changed; /* the current rules select another sheet; line numbers are invalid */
    /* Sets `*location` to the input line of the clean.csv row with the 0-based index `ordinal`.
     * Thread-safe. */
    bool (*locate)(void *context, uint64_t ordinal, struct row_location *location,
                   struct error *error);
    void *context;
};

/* A total given with --expect. */
struct expectation {
    size_t output; /* index of a number output in the rules */
    struct decimal total;
};

struct job {
    const struct rules *rules;
    const struct job_input *inputs; /* in the order in which they are read */
    size_t input_count;
    const struct row_decision *decisions;
    size_t decision_count;
    /* Every row of the "same" and "distinct" decisions of this and earlier deliveries. `location`
     * is unset; see answers.h. */
    const struct row_decision *answers;
    size_t answer_count;
    const struct earlier_delivery *delivered;
    size_t delivered_count;
    /* The published run that this job supersedes, or null. A drop in another delivery never
     * withdraws a clean row of that run. */
    const struct earlier_delivery *superseded;
    /* Optional output array, indexed by delivery number. An element is set to true if that delivery
     * published or dropped a row whose key occurs in `inputs`. */
    bool *matched_deliveries;
    const struct expectation *expectations;
    size_t expectation_count;

    /* The following members affect only performance. Zero selects the default. */
    /* Directory for data that exceeds `memory_budget`; defaults to $TMPDIR. */
    const char *scratch_directory;
    size_t memory_budget;
    size_t block_size;
    size_t threads;
    struct progress progress;
};

/* Replaces `job->inputs` with copies in `arena` whose `cache` is `path_prefix` followed by the
 * input's checksum. Receipts have no checksums for the workspace's cache, so a pass whose result is
 * stored or verified must decode the inputs again. */
void job_redirect_caches(struct job *job, const char *path_prefix, struct arena *arena);

/* Returns the delivery of the source at index `file`, which is not one of the inputs of `job`. */
static inline const struct earlier_delivery *job_get_earlier_delivery(const struct job *job,
                                                                      size_t file)
{
    return &job->delivered[file - job->input_count];
}

#endif
