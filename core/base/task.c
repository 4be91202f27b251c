#include "core/base/task.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

enum { WORKER_STACK_BYTES = 1 << 20, WATCH_EVERY_NS = 20000000 };

struct crew {
    struct task *task;
    task_item_function *function;
    void *context;
    size_t count;
    atomic_size_t next, hired;
    atomic_int_fast64_t first_idle_ns;
};

int64_t clock_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

size_t task_workers(const struct task *task) {
    return CLAMP(task->threads, 1, (size_t)TASK_MAX_THREADS);
}

void task_stage(struct task *task, const char *stage, double from, double to) {
    task->stage = stage;
    task->stage_from = from;
    task->stage_to = to;
    task->fraction = from;
    task_advance(task, 0);
}

bool task_advance(struct task *task, double fraction) {
    task->fraction = MAX(task->fraction, task->stage_from + (task->stage_to - task->stage_from) * fraction);
    return task_continues(task);
}

bool task_continues(struct task *task) {
    if (!task->cancelled && task->watch &&
        !task->watch(task->context, task->stage ? task->stage : "Working", task->fraction))
        task->cancelled = true;
    return !task->cancelled;
}

bool task_continues_on(struct task *task, size_t worker) {
    return worker == 0 ? task_continues(task) : !task->cancelled;
}

static bool watch_outer(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    const struct inner_task *inner = context;
    return task_continues_on(inner->outer, inner->worker);
}

struct task *task_begin_inner(struct inner_task *inner, struct task *outer, size_t worker) {
    *inner = (struct inner_task){{.watch = watch_outer, .context = inner}, outer, worker};
    return &inner->task;
}

static void work(struct crew *crew, size_t worker) {
    for (size_t index = crew->next++; index < crew->count && !crew->task->cancelled; index = crew->next++) {
        if (worker == 0) task_advance(crew->task, (double)index / (double)crew->count);
        crew->function(crew->context, index, worker);
    }
    int_fast64_t unset = 0;
    atomic_compare_exchange_strong(&crew->first_idle_ns, &unset, clock_now_ns());
}

static void *start_worker(void *context) {
    struct crew *crew = context;
    work(crew, ++crew->hired);
    return NULL;
}

static void join_watching(struct task *task, pthread_t thread) {
    for (;;) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + WATCH_EVERY_NS) / NS_PER_S;
        until.tv_nsec = (until.tv_nsec + WATCH_EVERY_NS) % NS_PER_S;
        if (pthread_timedjoin_np(thread, NULL, &until) == 0) return;
        task_continues(task);
    }
}

bool task_run(struct task *task, size_t count, task_item_function *function, void *context) {
    struct crew crew = {.task = task, .function = function, .context = context, .count = count};
    const int64_t began_ns = clock_now_ns();
    pthread_t threads[TASK_MAX_THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    /* Workers inherit this mask, so that signals from outside reach the starting thread. A fault belongs to
     * the thread that made it, and would skip its handler if it were blocked. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    /* A thread that cannot start is no error: the others do its share. */
    size_t started = 0;
    while (started + 1 < MIN(task_workers(task), count) &&
           pthread_create(&threads[started], &attributes, start_worker, &crew) == 0)
        started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    work(&crew, 0);
    for (size_t i = 0; i < started; i++) join_watching(task, threads[i]);
    if (started) task->parallel_ns += crew.first_idle_ns - began_ns;
    return !task->cancelled;
}

struct sliced_loop {
    task_slice_function *function;
    void *context;
    size_t count;
};

static void run_slice(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct sliced_loop *sliced_loop = context;
    sliced_loop->function(sliced_loop->context, index * TASK_SLICE_ITEMS,
                          MIN((index + 1) * TASK_SLICE_ITEMS, sliced_loop->count));
}

bool task_run_slices(struct task *task, size_t count, task_slice_function *function, void *context) {
    return task_run(task, (count + TASK_SLICE_ITEMS - 1) / TASK_SLICE_ITEMS, run_slice,
                    &(struct sliced_loop){function, context, count});
}
