/* Statistics of the ranges in a scope, by name. O(ranges), on all the task's threads; the result does not
 * depend on how many there are. */
#pragma once

#include "core/analysis/scope.h"
#include "core/base/sort.h"
#include "core/base/task.h"
#include "core/model/trace.h"

struct stats {
    int64_t count, total_ns, self_ns;
    int64_t lead_self_ns; /* the part of self_ns that is on the lead track */
    int64_t gpu_ns, launches;
    int64_t self_gpu_ns; /* the part of gpu_ns that no child launched */
    int64_t min_ns, max_ns, median_ns;
    double stddev_ns;
    uint64_t lanes; /* the lane_bit() of each lane that has any, so that a search can skip the others */
};

static inline uint64_t lane_bit(uint32_t lane) {
    return UINT64_C(1) << lane % 64;
}

struct stats_request {
    const struct trace *trace;
    const struct scope *scope;
    bool of_gpu_work; /* the lanes of streams, instead of the ranges of threads */
    const uint32_t
        *row_of; /* optional: by a range's row, the result that it counts for, in place of its name */
    size_t row_count;
    uint32_t lead_track; /* or NO_ID */
};

/* `row_count` rows for the caller to free, or NULL if the task was cancelled. */
struct stats *stats_collect(const struct stats_request *request, struct task *task);

/* The sums of the ranges in a span, which need not be made again for a scope that holds it. */
struct span_sums {
    struct span span;
    struct row_sums *tallies; /* by part, then row. NULL if they cannot be reused. */
    size_t part_count;
    bool *recurs; /* by zone: a thread that launches work has it at several depths */
};

/* The request's scope is one span. */
struct span_sums stats_sum_span(const struct stats_request *request, struct task *task);
/* Like stats_collect(). The sums are of the same request, but for a span that this scope holds. */
struct stats *stats_collect_around(const struct stats_request *request, const struct span_sums *known,
                                   struct task *task);
void span_sums_free(struct span_sums *sums);

/* The children's total length. `*cursor` is a place in `children` at or before the first of them, and is
 * left after the last, so that a sweep along a lane costs O(1) a range. */
static inline int64_t children_length_ns(const struct lane *children, size_t *cursor, struct span parent) {
    size_t at = *cursor;
    if (at < children->count && children->start_ns[at] < parent.start_ns)
        at = search_ahead(children->start_ns, at, children->count, parent.start_ns);
    int64_t length_ns = 0;
    for (; at < children->count && children->start_ns[at] < parent.end_ns; at++)
        length_ns += MIN(children->end_ns[at], parent.end_ns) - children->start_ns[at];
    *cursor = at;
    return length_ns;
}

struct launch_total {
    int64_t count, gpu_ns;
};

/* What a range launched. `*cursor` is a place in `launched`, kept in the same way. */
static inline struct launch_total launched_ahead(const struct launched *launched, size_t *cursor,
                                                 struct span range) {
    const size_t first = search_ahead(launched->time_ns, *cursor, launched->count, range.start_ns);
    *cursor = search_ahead(launched->time_ns, first, launched->count, range.end_ns);
    return (struct launch_total){(int64_t)(*cursor - first),
                                 launched->sum_ns[*cursor] - launched->sum_ns[first]};
}

static inline int64_t launched_ahead_ns(const struct launched *launched, size_t *cursor, struct span range) {
    return launched_ahead(launched, cursor, range).gpu_ns;
}

static inline size_t launched_within(const struct launched *launched, struct span span) {
    const size_t first = search_at_least(launched->time_ns, 0, launched->count, span.start_ns);
    return search_at_least(launched->time_ns, first, launched->count, span.end_ns) - first;
}

/* Rounded to the nanosecond; 0 for no items. */
static inline int64_t mean_of(int64_t total, int64_t count) {
    return count ? (total + count / 2) / count : 0;
}
