/* Every thread's state at every moment, and from it the breakdown of any stretch. It depends on the trace
 * alone.
 */
#pragma once

#include "core/analysis/run.h"
#include "core/analysis/scope.h"
#include "core/base/sort.h"
#include "core/base/task.h"
#include "core/model/trace.h"

/* The parts add up to the stretch. */
struct breakdown {
    int64_t ns[STATE_COUNT];
};

/* One track's waits: sorted, disjoint stretches in which it was not running. Where waiting calls nest, the
 * outermost gives the state. */
struct waits {
    int64_t *start_ns, *end_ns;
    uint32_t *event;         /* the call or range that tells of it; see trace_range_of() */
    uint8_t *state;          /* enum thread_state */
    struct breakdown *marks; /* running totals, one for every WAITS_A_MARK waits */
    size_t count;
};

enum { WAITS_A_MARK = 32 };

struct states {
    struct waits *tracks;
    size_t track_count;
    bool shows[STATE_COUNT]; /* whether the capture could show it; if not, it passes for running */
    bool shows_any_wait;
    /* Whether every wait for a thread was recorded. Traced Python calls show only those made from Python, and
     * recorded locks show no other wait. */
    bool sees_thread_waits;
    const struct scope *recorded; /* of kept events: the only time that they cover; else NULL */
};

/* If the task is cancelled, some tracks have no waits. O(events). */
void states_build(struct states *states, const struct trace *trace, struct task *task);
void states_free(struct states *states);

static inline struct span waits_span(const struct waits *waits, size_t index) {
    return (struct span){waits->start_ns[index], waits->end_ns[index]};
}

/* The first wait that ends after this time, or `count`. */
static inline size_t waits_first_after(const struct waits *waits, int64_t time_ns) {
    return search_at_least(waits->end_ns, 0, waits->count, time_ns + 1);
}

/* Both O(log waits). */
enum thread_state waits_state_at(const struct waits *waits, int64_t time_ns);
struct breakdown waits_breakdown(const struct waits *waits, struct span span);
/* Of the part of the scope that lies within `bounds`. */
struct breakdown waits_breakdown_of_scope(const struct waits *waits, const struct scope *scope,
                                          struct span bounds);
/* Makes the running totals again, after states were changed. */
void waits_mark(struct waits *waits);

/* A sweep along one track's waits, for times that never go back. Set `waits`. */
struct wait_sweep {
    const struct waits *waits;
    size_t at;
    int64_t waited_ns; /* in the waits before `at` */
};

/* All the time waited before this moment. Amortised O(1). */
int64_t wait_sweep_to(struct wait_sweep *sweep, int64_t time_ns);

/* With -1 in the states that the capture cannot show. */
struct breakdown states_mark_unseen(const struct states *states, struct breakdown breakdown);
int64_t breakdown_waiting_ns(const struct breakdown *breakdown);
enum thread_state breakdown_largest(const struct breakdown *breakdown);

/* For programs, and for people: "gpu_wait" and "GPU". */
struct state_names {
    const char *key, *label;
    unsigned shown_by; /* the enum recordable that shows it; 0 for running */
    const char *doing; /* what a thread in it is */
};

extern const struct state_names STATE_NAMES[STATE_COUNT];
/* What we know of the call or range that a wait is, or NULL. */
const struct known_name *wait_meaning(const struct trace *trace, uint32_t event);

RUN_RESULT(struct states, states, STATES)
