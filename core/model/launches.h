/* From GPU work to the call that launched it, and back, in O(log n). */
#pragma once

#include "core/model/trace.h"

/* The place in gpu.calls of the call that launched this work; NO_ID if it was not recorded. */
uint32_t launch_call_of(const struct trace *trace, struct range_ref work);
/* The earliest work that a call launched, or NO_RANGE. */
struct range_ref launch_first_work(const struct trace *trace, uint32_t call);
/* The call itself, in its thread's lanes. */
struct range_ref launch_range_of_call(const struct trace *trace, uint32_t call);

/* Whether a call, which began at that time, is among [first, end) of a thread's launches. */
bool launched_holds(const struct launched *launched, size_t first, size_t end, uint32_t call,
                    int64_t time_ns);

/* Walks all the GPU work that has a launch, lane by lane, in O(1) each. Set `trace`. */
struct launch_walk {
    const struct trace *trace;
    size_t next;
    const struct lane *calls, *lane; /* of the call, and of the work */
    size_t call_index, index;        /* of each in its lane */
    struct span work;
    int64_t call_ns;
};

/* The lane that holds an event, which is mostly the one that held the last (or NULL). */
static inline const struct lane *launch_lane_of(const struct trace *trace, const struct lane *last,
                                                uint32_t event) {
    return last && event >= last->first_event && event - last->first_event < last->count
               ? last
               : trace_lane(trace, trace_range_of(trace, event).lane);
}

static inline bool launch_walk_next(struct launch_walk *walk) {
    const struct edges *edges = &walk->trace->edges[EDGE_LAUNCH];
    if (walk->next >= edges->count) return false;
    const struct edge edge = edges->by_to[walk->next++];
    walk->calls = launch_lane_of(walk->trace, walk->calls, edge.from);
    walk->lane = launch_lane_of(walk->trace, walk->lane, edge.to);
    walk->index = edge.to - walk->lane->first_event;
    walk->work = lane_span(walk->lane, walk->index);
    walk->call_index = edge.from - walk->calls->first_event;
    walk->call_ns = walk->calls->start_ns[walk->call_index];
    return true;
}
