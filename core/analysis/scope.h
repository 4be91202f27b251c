/* The part of a run that counts: some stretches of time, on some tracks. A range or sample is in scope if it
 * starts in one of the stretches. A scope owns its stretches and borrows its tracks. */
#pragma once

#include "core/base/limits.h"
#include "core/base/memory.h"
#include "core/model/trace.h"

#define ALL_TIME ((struct span){-2 * LIMIT_TIME_NS, 2 * LIMIT_TIME_NS})

NAMED_ARRAY(spans, struct span);

struct scope {
    ARRAY(int64_t) start_ns;
    ARRAY(int64_t) end_ns; /* sorted and disjoint */
    const bool *tracks;
};

/* Stretches must come in order of start; those that touch are joined, and empty ones left out. */
void scope_add(struct scope *scope, struct span span);
void scope_free(struct scope *scope);
/* Takes the spans, in any order. */
struct scope scope_of_spans(struct spans spans);
/* Whether a stretch holds this moment. O(log stretches). */
bool scope_holds(const struct scope *scope, int64_t time_ns);

static inline size_t scope_count(const struct scope *scope) {
    return scope->start_ns.count;
}

static inline struct span span_clip(struct span span, struct span bounds) {
    const int64_t start_ns = MAX(span.start_ns, bounds.start_ns), end_ns = MIN(span.end_ns, bounds.end_ns);
    return (struct span){start_ns, MAX(start_ns, end_ns)};
}

static inline struct span scope_span(const struct scope *scope, size_t index) {
    return (struct span){scope->start_ns.items[index], scope->end_ns.items[index]};
}

/* How much of `bounds` is in scope. */
int64_t scope_length_ns(const struct scope *scope, struct span bounds);
/* From the first stretch to the last, within `bounds`. */
struct span scope_hull(const struct scope *scope, struct span bounds);

/* Finds the runs [from, to) of a sorted array of times that are in scope, in O(runs * log). Set `scope`,
 * `times_ns` and `end`, and `to` if the walk should not begin at 0. */
struct scope_walk {
    const struct scope *scope;
    const int64_t *times_ns;
    size_t from, to, end;
    size_t stretch; /* the one that holds the run */
};

bool scope_walk_next(struct scope_walk *walk);
/* How many of these sorted times are in scope. */
size_t scope_count_times(const struct scope *scope, const int64_t *times_ns, size_t count);

/* Over the events of a lane, by their starts. */
static inline struct scope_walk scope_walk_lane(const struct scope *scope, const struct lane *lane) {
    return (struct scope_walk){.scope = scope, .times_ns = lane->start_ns, .end = lane->count};
}
