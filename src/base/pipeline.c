#include "base/pipeline.h"

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

enum {
    /* Number of sched_yield calls before a worker blocks. Thread wake-up latency exceeds the
     * typical wait time. */
    SPIN_YIELD_COUNT = 200
};

struct thread_pool;

struct worker_thread {
    struct thread_pool *pool;
    size_t worker_index;
    pthread_t handle;
    struct error error;
};

struct pipeline_slot {
    size_t item;         /* the item's number plus 1; 0 if the slot is free */
    size_t worker_index; /* of the worker that fetched the slot's last item */
    bool is_processed;
};

/* Items are numbered from 0. `lock` guards all members. */
struct thread_pool {
    const struct pipeline *pipeline;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_size_t change_count; /* may also be read without the lock */
    size_t slot_count;
    size_t stage_count;
    size_t fetched_count;
    bool is_fetching;
    bool exhausted;
    struct pipeline_slot slots[PIPELINE_SLOTS_MAX];
    size_t stage_item_counts[PIPELINE_STAGES_MAX];
    bool stage_busy[PIPELINE_STAGES_MAX];
    const struct error *failure;
    struct worker_thread threads[PIPELINE_THREADS_MAX];
    size_t started_count;
};

static void *run_worker(void *argument);

size_t pipeline_count_cpus(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    size_t count = (size_t)CPU_COUNT(&allowed);
    return count < PIPELINE_THREADS_MAX ? count : PIPELINE_THREADS_MAX;
}

/* Starts the remaining workers of `pool`. If a thread cannot start, the running workers process
 * every item. */
static void start_workers(struct thread_pool *pool)
{
    while (pool->started_count < pool->pipeline->thread_count) {
        struct worker_thread *thread = &pool->threads[pool->started_count];
        thread->pool = pool;
        thread->worker_index = pool->started_count;
        if (pthread_create(&thread->handle, nullptr, run_worker, thread) != 0)
            return;
        pool->started_count++;
    }
}

static void relock_and_notify_workers(struct worker_thread *thread, bool ok)
{
    struct thread_pool *pool = thread->pool;
    pthread_mutex_lock(&pool->lock);
    if (!ok && !pool->failure)
        pool->failure = &thread->error;
    pool->change_count++;
    pthread_cond_broadcast(&pool->changed);
}

static void wait_for_change(struct thread_pool *pool)
{
    size_t initial_count = pool->change_count;
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < SPIN_YIELD_COUNT && pool->change_count == initial_count; i++)
        sched_yield();
    pthread_mutex_lock(&pool->lock);
    if (pool->change_count == initial_count)
        pthread_cond_wait(&pool->changed, &pool->lock);
}

/* Frees the processed `slot` if its item has passed every stage. */
static void release_finished_slot(const struct thread_pool *pool, struct pipeline_slot *slot)
{
    for (size_t stage = 0; stage < pool->stage_count; stage++)
        if (pool->stage_item_counts[stage] < slot->item)
            return;
    slot->item = 0;
}

/* Runs one stage on its next item. With `is_own_only`, that item must have been processed by
 * `thread`, whose processor still has the item's data in its cache. */
static bool try_run_stage(struct worker_thread *thread, bool is_own_only)
{
    struct thread_pool *pool = thread->pool;
    for (size_t stage = 0; stage < pool->stage_count; stage++) {
        for (size_t index = 0; !pool->stage_busy[stage] && index < pool->slot_count; index++) {
            struct pipeline_slot *slot = &pool->slots[index];
            if (slot->item != pool->stage_item_counts[stage] + 1 || !slot->is_processed ||
                (is_own_only && slot->worker_index != thread->worker_index))
                continue;
            pool->stage_busy[stage] = true;
            pthread_mutex_unlock(&pool->lock);
            relock_and_notify_workers(thread, pool->pipeline->ordered_stages[stage](
                                                  pool->pipeline->context, index, &thread->error));
            pool->stage_busy[stage] = false;
            pool->stage_item_counts[stage]++;
            release_finished_slot(pool, slot);
            return true;
        }
    }
    return false;
}

/* Returns the index of a free slot, preferably one that `thread` used last, or the slot count if
 * none is free. */
static size_t find_free_slot(const struct worker_thread *thread)
{
    const struct thread_pool *pool = thread->pool;
    size_t found = pool->slot_count;
    for (size_t index = 0; index < pool->slot_count; index++) {
        if (pool->slots[index].item)
            continue;
        found = index;
        if (pool->slots[index].worker_index == thread->worker_index)
            break;
    }
    return found;
}

static bool try_process_next_item(struct worker_thread *thread)
{
    struct thread_pool *pool = thread->pool;
    const struct pipeline *pipeline = pool->pipeline;
    size_t slot = find_free_slot(thread);
    if (pool->is_fetching || pool->exhausted || slot == pool->slot_count)
        return false;
    bool has_item = true;
    pool->is_fetching = true;
    pthread_mutex_unlock(&pool->lock);
    relock_and_notify_workers(thread, pipeline->fetch_next(pipeline->context, thread->worker_index,
                                                           slot, &has_item, &thread->error));
    pool->is_fetching = false;
    pool->exhausted = !has_item;
    if (!has_item || pool->failure)
        return true;
    pool->slots[slot] = (struct pipeline_slot){++pool->fetched_count, thread->worker_index, false};
    if (pool->fetched_count == (pipeline->has_multiple_items ? 1 : 2))
        start_workers(pool);
    if (pipeline->process) {
        pthread_mutex_unlock(&pool->lock);
        relock_and_notify_workers(thread, pipeline->process(pipeline->context, thread->worker_index,
                                                            slot, &thread->error));
    }
    pool->slots[slot].is_processed = true;
    release_finished_slot(pool, &pool->slots[slot]);
    return true;
}

static bool is_pipeline_finished(const struct thread_pool *pool)
{
    for (size_t stage = 0; stage < pool->stage_count; stage++)
        if (pool->stage_item_counts[stage] < pool->fetched_count)
            return false;
    return pool->exhausted;
}

static void *run_worker(void *argument)
{
    struct worker_thread *thread = argument;
    struct thread_pool *pool = thread->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->failure && !is_pipeline_finished(pool))
        if (!try_run_stage(thread, true) && !try_process_next_item(thread) &&
            !try_run_stage(thread, false))
            wait_for_change(pool);
    pthread_mutex_unlock(&pool->lock);
    return nullptr;
}

bool pipeline_run(const struct pipeline *pipeline, struct error *error)
{
    assert(pipeline->thread_count >= 1 && pipeline->thread_count <= PIPELINE_THREADS_MAX);
    struct thread_pool pool = {.pipeline = pipeline,
                               .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                               .changed = PTHREAD_COND_INITIALIZER,
                               .slot_count = pipeline_count_slots(pipeline->thread_count),
                               .started_count = 1};
    while (pool.stage_count < PIPELINE_STAGES_MAX && pipeline->ordered_stages[pool.stage_count])
        pool.stage_count++;
    pool.threads[0].pool = &pool;
    run_worker(&pool.threads[0]);
    for (size_t i = 1; i < pool.started_count; i++)
        pthread_join(pool.threads[i].handle, nullptr);
    if (pool.failure)
        *error = *pool.failure;
    return !pool.failure;
}

struct for_each_state {
    size_t count;
    pipeline_task *task;
    void *context;
    size_t next;
    struct {
        size_t item;
        bool ok;
        struct error error;
    } slots[PIPELINE_SLOTS_MAX];
};

static bool fetch_next_index(void *context, size_t, size_t slot, bool *has_item, struct error *)
{
    struct for_each_state *state = context;
    state->slots[slot].item = state->next;
    *has_item = state->next++ < state->count;
    return true;
}

static bool run_item_task(void *context, size_t worker, size_t slot, struct error *)
{
    struct for_each_state *state = context;
    state->slots[slot].ok =
        state->task(state->context, worker, state->slots[slot].item, &state->slots[slot].error);
    return true;
}

static bool report_item_result(void *context, size_t slot, struct error *error)
{
    const struct for_each_state *state = context;
    if (!state->slots[slot].ok)
        *error = state->slots[slot].error;
    return state->slots[slot].ok;
}

bool pipeline_for_each(size_t count, size_t thread_count, pipeline_task *task, void *context,
                       struct error *error)
{
    struct for_each_state state = {.count = count, .task = task, .context = context};
    return !count ||
           pipeline_run(
               &(struct pipeline){.context = &state,
                                  .thread_count = thread_count < count ? thread_count : count,
                                  .has_multiple_items = count > 1,
                                  .fetch_next = fetch_next_index,
                                  .process = run_item_task,
                                  .ordered_stages = {report_item_result}},
               error);
}

struct async_call {
    void (*run)(void *context);
    void *context;
};

static void *run_async_call(void *argument)
{
    const struct async_call *call = argument;
    call->run(call->context);
    return nullptr;
}

void pipeline_run_pair(void (*foreground)(void *context), void (*background)(void *context),
                       void *context)
{
    struct async_call call = {background, context};
    pthread_t thread;
    bool started = pthread_create(&thread, nullptr, run_async_call, &call) == 0;
    foreground(context);
    if (started)
        pthread_join(thread, nullptr);
    else
        background(context);
}
