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

bool launch_walk_next(struct launch_walk *walk);
