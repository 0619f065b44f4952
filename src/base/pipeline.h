/* pipeline.h - fetches items sequentially, processes them in parallel, and finishes them in
 * their original order. */
#ifndef ROWCALL_BASE_PIPELINE_H
#define ROWCALL_BASE_PIPELINE_H

#include "base/error.h"

enum {
    PIPELINE_THREADS_MAX = 8,
    PIPELINE_SLOTS_MAX = PIPELINE_THREADS_MAX + 2,
    PIPELINE_STAGES_MAX = 3,
};

/* An item occupies one of the caller's slots from `fetch_next` until its last ordered stage
 * returns. `worker` is below `thread_count`, and `slot` is below
 * pipeline_count_slots(thread_count). */
struct pipeline {
    void *context;
    size_t thread_count;
    bool has_multiple_items; /* start the threads without waiting for a second item */
    /* Fetches the next item into `slot`. Calls are serialized. Sets `*has_item` to false at the end
     * of the input. */
    bool (*fetch_next)(void *context, size_t worker, size_t slot, bool *has_item,
                       struct error *error);
    /* Optional. Called after `fetch_next` on the same worker, in parallel with other workers. */
    bool (*process)(void *context, size_t worker, size_t slot, struct error *error);
    /* Optional. Each stage receives every item in order; different stages run in parallel. */
    bool (*ordered_stages[PIPELINE_STAGES_MAX])(void *context, size_t slot, struct error *error);
};

/* Returns the number of CPUs that this process may use, at most PIPELINE_THREADS_MAX. */
size_t pipeline_count_cpus(void);

static inline size_t pipeline_limit_threads(size_t max_count)
{
    size_t threads = pipeline_count_cpus();
    return threads < max_count ? threads : max_count;
}

static inline size_t pipeline_count_slots(size_t thread_count)
{
    return thread_count + 2;
}

/* Runs `pipeline` until the input ends or a callback fails, which sets `error`. Worker 0 is the
 * calling thread; the other threads start once there is a second item. */
bool pipeline_run(const struct pipeline *pipeline, struct error *error);

typedef bool pipeline_task(void *context, size_t worker, size_t item, struct error *error);

/* Runs `task` in parallel for item indexes 0 to `count` - 1. On failure, sets `error` from the
 * failed item with the lowest index; later items may already have run. */
bool pipeline_for_each(size_t count, size_t thread_count, pipeline_task *task, void *context,
                       struct error *error);

/* Runs `background` on a new thread while this thread runs `foreground`, and waits for both. If the
 * thread cannot start, runs `background` after `foreground`. */
void pipeline_run_pair(void (*foreground)(void *context), void (*background)(void *context),
                       void *context);

#endif
