/* Long work: how many threads it may use, how far it is, and whether the user gave up on it. */
#pragma once

#include <stdatomic.h>

#include "core/base/base.h"

enum { TASK_MAX_THREADS = 64, TASK_SLICE_ITEMS = 1 << 16 };

struct task {
    size_t threads; /* 0 counts as 1 */
    /* Optional. Called often, and only on the thread that started the work. Returns false to cancel. */
    bool (*watch)(void *context, const char *stage, double fraction);
    /* Optional. Given a capture that holds a part of the one being loaded, on that thread too. The file may
     * be removed once this returns. */
    void (*preview)(void *context, const char *file);
    void *context;

    const char *stage;
    double stage_from, stage_to, fraction;
    atomic_bool cancelled;
    int64_t parallel_ns; /* time during which more than one thread had work */
};

typedef void task_item_function(void *context, size_t index, size_t worker);
typedef void task_slice_function(void *context, size_t from, size_t to);

/* Names what happens next, and which part of the whole bar it fills. */
void task_stage(struct task *task, const char *stage, double from, double to);
/* Reports progress through the stage, from the starting thread; it never goes back. False once cancelled. */
bool task_advance(struct task *task, double fraction);
/* The same, for work that cannot tell how far it is. */
bool task_continues(struct task *task);
/* The same for a loop that calls it at each step, with a count of items or bytes that rises. It asks only
 * after each TASK_SLICE_ITEMS of them. `*asked_at` starts at 0. */
static inline bool task_continues_at(struct task *task, size_t done, size_t *asked_at) {
    if (done - *asked_at < TASK_SLICE_ITEMS) return true;
    *asked_at = done;
    return task_continues(task);
}

/* Runs items 0 to count - 1, handed out in that order. Worker 0 is the calling thread, and no worker
 * reaches task_workers(). False if cancelled, in which case some items have not run. */
bool task_run(struct task *task, size_t count, task_item_function *function, void *context);
/* The same for a loop over `count` items, cut into parts of TASK_SLICE_ITEMS. */
bool task_run_slices(struct task *task, size_t count, task_slice_function *function, void *context);
size_t task_workers(const struct task *task);
/* task_continues() for an item of task_run(), on whichever thread it runs. */
bool task_continues_on(struct task *task, size_t worker);

/* A single-threaded task that a long item of task_run() can pass to what it calls. It is cancelled when the
 * outer task is. */
struct inner_task {
    struct task task;
    struct task *outer;
    size_t worker;
};

struct task *task_begin_inner(struct inner_task *inner, struct task *outer, size_t worker);

/* Monotonic. */
int64_t clock_now_ns(void);
