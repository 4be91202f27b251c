/* Turns context switches, which are points, into the stretches for which each thread was off the CPU. */
#pragma once

#include "core/base/sort.h"
#include "core/build/builder.h"

NAMED_ARRAY(switches, struct keyed); /* each made by switch_at(), in any order */

static inline struct keyed switch_at(int64_t time_ns, uint64_t thread, bool is_in) {
    return (struct keyed){key_rising(time_ns), thread << 1 | is_in};
}

/* After all other events are in the builder: a thread that recorded nothing else gets no track. Empties the
 * switches. False if the task was cancelled. */
bool scheduling_add_lanes(struct switches *switches, struct trace *trace, struct builder *builder,
                          struct task *task);
