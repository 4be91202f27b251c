/* Long work: how many threads it may use, how far it is, and whether the user gave up on it. */
#pragma once

#include <stdatomic.h>

#include "core/base/base.h"

enum { JOB_MAX_THREADS = 64, JOB_SLICE_ITEMS = 1 << 16 };

struct job {
    size_t threads; /* 0 counts as 1 */
    /* Optional. Called often, and only on the thread that started the work. Returns false to cancel. */
    bool (*watch)(void *context, const char *stage, double fraction);
    void *context;

    const char *stage;
    double stage_from, stage_to, fraction;
    atomic_bool cancelled;
    int64_t parallel_ns; /* time during which more than one thread had work */
};

typedef void job_task(void *context, size_t index, size_t worker);
typedef void job_slice_task(void *context, size_t from, size_t to);

/* Names what happens next, and which part of the whole bar it fills. */
void job_stage(struct job *job, const char *stage, double from, double to);
/* Reports progress through the stage, from the starting thread; it never goes back. False once cancelled. */
bool job_advance(struct job *job, double fraction);
/* The same, for work that cannot tell how far it is. */
bool job_continues(struct job *job);
/* The same for a loop that calls it at each step, with a count of items or bytes that rises. It asks only
 * after each JOB_SLICE_ITEMS of them. `*asked_at` starts at 0. */
static inline bool job_continues_at(struct job *job, size_t done, size_t *asked_at) {
    if (done - *asked_at < JOB_SLICE_ITEMS) return true;
    *asked_at = done;
    return job_continues(job);
}

/* Runs tasks 0 to count - 1, handed out in that order. Worker 0 is the calling thread, and no worker
 * reaches job_workers(). False if cancelled, in which case some tasks have not run. */
bool job_run(struct job *job, size_t count, job_task *task, void *context);
/* The same for a loop over `count` items, cut into parts of JOB_SLICE_ITEMS. */
bool job_run_slices(struct job *job, size_t count, job_slice_task *task, void *context);
size_t job_workers(const struct job *job);
/* job_continues() for a task, on whichever thread it runs. */
bool job_continues_on(struct job *job, size_t worker);

/* A job of one thread for a long task to hand on, which is cancelled when the task's own job is. */
struct inner_job {
    struct job job;
    struct job *outer;
    size_t worker;
};

struct job *job_begin_inner(struct inner_job *inner, struct job *outer, size_t worker);

/* Monotonic. */
int64_t clock_now_ns(void);
