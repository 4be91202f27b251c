#include "core/base/job.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

enum { WORKER_STACK_BYTES = 1 << 20, WATCH_EVERY_NS = 20000000 };

struct crew {
    struct job *job;
    job_task *task;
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

size_t job_workers(const struct job *job) {
    return CLAMP(job->threads, 1, (size_t)JOB_MAX_THREADS);
}

void job_stage(struct job *job, const char *stage, double from, double to) {
    job->stage = stage;
    job->stage_from = from;
    job->stage_to = to;
    job->fraction = from;
    job_advance(job, 0);
}

bool job_advance(struct job *job, double fraction) {
    job->fraction = MAX(job->fraction, job->stage_from + (job->stage_to - job->stage_from) * fraction);
    return job_continues(job);
}

bool job_continues(struct job *job) {
    if (!job->cancelled && job->watch &&
        !job->watch(job->context, job->stage ? job->stage : "Working", job->fraction))
        job->cancelled = true;
    return !job->cancelled;
}

bool job_continues_on(struct job *job, size_t worker) {
    return worker == 0 ? job_continues(job) : !job->cancelled;
}

static bool watch_outer(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    const struct inner_job *inner = context;
    return job_continues_on(inner->outer, inner->worker);
}

struct job *job_begin_inner(struct inner_job *inner, struct job *outer, size_t worker) {
    *inner = (struct inner_job){{.watch = watch_outer, .context = inner}, outer, worker};
    return &inner->job;
}

static void work(struct crew *crew, size_t worker) {
    for (size_t index = crew->next++; index < crew->count && !crew->job->cancelled; index = crew->next++) {
        if (worker == 0) job_advance(crew->job, (double)index / (double)crew->count);
        crew->task(crew->context, index, worker);
    }
    int_fast64_t unset = 0;
    atomic_compare_exchange_strong(&crew->first_idle_ns, &unset, clock_now_ns());
}

static void *start_worker(void *context) {
    struct crew *crew = context;
    work(crew, ++crew->hired);
    return NULL;
}

static void join_watching(struct job *job, pthread_t thread) {
    for (;;) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + WATCH_EVERY_NS) / NS_PER_S;
        until.tv_nsec = (until.tv_nsec + WATCH_EVERY_NS) % NS_PER_S;
        if (pthread_timedjoin_np(thread, NULL, &until) == 0) return;
        job_continues(job);
    }
}

bool job_run(struct job *job, size_t count, job_task *task, void *context) {
    struct crew crew = {.job = job, .task = task, .context = context, .count = count};
    const int64_t began_ns = clock_now_ns();
    pthread_t threads[JOB_MAX_THREADS];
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
    while (started + 1 < MIN(job_workers(job), count) &&
           pthread_create(&threads[started], &attributes, start_worker, &crew) == 0)
        started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    work(&crew, 0);
    for (size_t i = 0; i < started; i++) join_watching(job, threads[i]);
    if (started) job->parallel_ns += crew.first_idle_ns - began_ns;
    return !job->cancelled;
}

struct sliced_loop {
    job_slice_task *task;
    void *context;
    size_t count;
};

static void run_slice(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct sliced_loop *sliced_loop = context;
    sliced_loop->task(sliced_loop->context, index * JOB_SLICE_ITEMS,
                      MIN((index + 1) * JOB_SLICE_ITEMS, sliced_loop->count));
}

bool job_run_slices(struct job *job, size_t count, job_slice_task *task, void *context) {
    return job_run(job, (count + JOB_SLICE_ITEMS - 1) / JOB_SLICE_ITEMS, run_slice,
                   &(struct sliced_loop){task, context, count});
}
