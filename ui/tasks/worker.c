#include "ui/tasks/worker.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "decide/impact.h"
#include "ui/term/terminal.h"

enum {
    NICE_INCREMENT = 5,
    DEBOUNCE_DELAY_NS = 120000000,
    NS_PER_SECOND = 1000000000,
    PROGRESS_STEPS = 100,
};

struct worker {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t state_changed;
    struct task *queued;
    struct task *running;
    bool shutdown_requested;

    char *workspace_path;
    struct workspace *workspace;
    struct worker_context context;
};

static bool handle_progress(void *context, const char *stage, double ratio)
{
    struct worker *worker = context;
    pthread_mutex_lock(&worker->lock);
    struct task *task = worker->running;
    bool needs_redraw =
        (int)(ratio * PROGRESS_STEPS) != (int)(task->progress_ratio * PROGRESS_STEPS);
    bool should_continue = !task->stop_requested;
    task->stage = stage;
    task->progress_ratio = ratio;
    needs_redraw = needs_redraw && !task->is_debounced;
    pthread_mutex_unlock(&worker->lock);
    if (needs_redraw)
        terminal_interrupt_read();
    return should_continue;
}

static void clear_context(struct worker_context *context)
{
    impact_baseline_free(context->baseline);
    suggestion_context_free(context->suggester);
    run_close(context->run);
    context->baseline = nullptr;
    context->suggester = nullptr;
    context->run = nullptr;
}

static bool prepare_context(struct worker *worker, int64_t run_number, struct error *error)
{
    struct worker_context *context = &worker->context;
    if (!run_number || (context->run && context->run->record->number == run_number))
        return true;
    clear_context(context);
    if (!worker->workspace)
        worker->workspace = workspace_open(worker->workspace_path, error);
    context->run = worker->workspace ? run_open(worker->workspace, run_number, error) : nullptr;
    context->suggester = context->run ? suggestion_context_new(context->run) : nullptr;
    return context->run != nullptr;
}

static void wait_for_debounce(struct worker *worker, const struct task *task)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += DEBOUNCE_DELAY_NS;
    deadline.tv_sec += deadline.tv_nsec / NS_PER_SECOND;
    deadline.tv_nsec %= NS_PER_SECOND;
    while (task->is_debounced && !task->stop_requested &&
           pthread_cond_timedwait(&worker->state_changed, &worker->lock, &deadline) == 0)
        continue;
}

/* Executes `task`. The caller holds `worker->lock`, which is unlocked during execution. */
static void run_task(struct worker *worker, struct task *task)
{
    wait_for_debounce(worker, task);
    bool ok = !task->stop_requested;
    pthread_mutex_unlock(&worker->lock);
    ok = ok && prepare_context(worker, task->run_number, &task->error) &&
         task->execute(task, &worker->context, &task->error);
    pthread_mutex_lock(&worker->lock);
    worker->running = nullptr;
    if (task->release_requested)
        task->release(task);
    else
        task->state = ok ? TASK_DONE : task->stop_requested ? TASK_IDLE : TASK_FAILED;
    terminal_interrupt_read();
}

static void *run_worker(void *context)
{
    struct worker *worker = context;
    /* On Linux, setpriority affects only this thread and the threads it creates, so the UI thread
     * keeps its priority. */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICE_INCREMENT);
    pthread_mutex_lock(&worker->lock);
    while (!worker->shutdown_requested) {
        worker->running = worker->queued;
        worker->queued = nullptr;
        if (worker->running)
            run_task(worker, worker->running);
        else
            pthread_cond_wait(&worker->state_changed, &worker->lock);
    }
    pthread_mutex_unlock(&worker->lock);
    clear_context(&worker->context);
    workspace_close(worker->workspace);
    return nullptr;
}

static void free_worker(struct worker *worker)
{
    free(worker->workspace_path);
    free(worker);
}

struct worker *worker_start(const char *workspace_path, struct error *error)
{
    struct worker *worker = mem_alloc(sizeof *worker);
    *worker = (struct worker){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .state_changed = PTHREAD_COND_INITIALIZER,
                              .workspace_path = mem_strdup(workspace_path),
                              .context.progress = {handle_progress, worker}};
    /* The ncurses handlers for SIGTSTP and SIGWINCH write to the screen, so block both signals in
     * the worker thread. */
    sigset_t blocked_signals;
    sigset_t previous_mask;
    sigemptyset(&blocked_signals);
    sigaddset(&blocked_signals, SIGTSTP);
    sigaddset(&blocked_signals, SIGWINCH);
    pthread_sigmask(SIG_BLOCK, &blocked_signals, &previous_mask);
    int error_code = pthread_create(&worker->thread, nullptr, run_worker, worker);
    pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
    if (!error_code)
        return worker;
    free_worker(worker);
    error_write(error, STATUS_FAILED, "Cannot start a thread: %s.", strerror(error_code));
    return nullptr;
}

void worker_stop(struct worker *worker)
{
    if (!worker)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->shutdown_requested = true;
    pthread_cond_signal(&worker->state_changed);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, nullptr);
    free_worker(worker);
}

static void stop_task(struct worker *worker, struct task *task)
{
    if (!task)
        return;
    task->stop_requested = true;
    if (task == worker->queued) {
        worker->queued = nullptr;
        task->state = TASK_IDLE;
    }
    pthread_cond_signal(&worker->state_changed);
}

void worker_schedule_task(struct worker *worker, struct task *task)
{
    pthread_mutex_lock(&worker->lock);
    if (task->state == TASK_IDLE) {
        stop_task(worker, worker->queued);
        stop_task(worker, worker->running);
        task->state = TASK_BUSY;
        task->stop_requested = false;
        task->stage = nullptr;
        task->progress_ratio = 0;
        worker->queued = task;
    }
    pthread_cond_signal(&worker->state_changed);
    pthread_mutex_unlock(&worker->lock);
}

void worker_schedule_task_immediately(struct worker *worker, struct task *task)
{
    pthread_mutex_lock(&worker->lock);
    task->is_debounced = false;
    pthread_mutex_unlock(&worker->lock);
    worker_schedule_task(worker, task);
}

void worker_cancel_task(struct worker *worker, struct task *task)
{
    pthread_mutex_lock(&worker->lock);
    stop_task(worker, task);
    pthread_mutex_unlock(&worker->lock);
}

void worker_release_task(struct worker *worker, struct task *task)
{
    if (!task)
        return;
    pthread_mutex_lock(&worker->lock);
    stop_task(worker, task);
    task->release_requested = true;
    if (task != worker->running)
        task->release(task);
    pthread_mutex_unlock(&worker->lock);
}

double worker_get_progress(struct worker *worker, const struct task *task, const char **stage)
{
    pthread_mutex_lock(&worker->lock);
    double ratio = task->progress_ratio;
    *stage = task->stage;
    pthread_mutex_unlock(&worker->lock);
    return ratio;
}
