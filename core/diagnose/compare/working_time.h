/* What is compared of two runs that do not share a loop. */
#pragma once

#include "core/analysis/run.h"

/* From the first range in scope, or without ranges the first GPU work, to the last end of either. With only
 * samples it is the scope's length without the imports. */
RUN_RESULT(int64_t, span_of_work_ns, SPAN_OF_WORK)

struct working_time {
    int64_t work_ns;
    int64_t around_ns; /* the start-up before it, and whatever follows it */
};

/* Not `by_events`, the work is the largest zone's total. */
struct working_time working_time_of(const struct run *run, bool by_events);
/* Where the work lies. Empty if the run has no ranges and no GPU work in scope. It needs the lanes. */
struct span working_span(const struct run *run);

static inline bool run_is_of_runtime(const struct run *run) {
    return run->phase == PHASE_ALL || run->phase == PHASE_RUNTIME;
}
