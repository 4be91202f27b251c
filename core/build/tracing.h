/* Makes stacks of Python calls that were traced, each with its start and end, instead of sampled. */
#pragma once

#include "core/base/task.h"
#include "core/model/trace.h"

/* What the ranges with one row say of Python. With neither id, they leave the stack as it is around them. */
struct traced_call {
    uint32_t function, line; /* they are calls of this function; or NO_ID */
    uint32_t stack;          /* or they were made from this whole stack; or NO_ID */
};

NAMED_ARRAY(traced_calls, struct traced_call);

/* After builder_finish(): gives the ranges their stacks, and samples those at a steady rate for the analyses
 * that ask what a thread was doing at a moment. `calls` is by row. O(ranges). False if cancelled. */
bool tracing_add_stacks(struct trace *trace, const struct traced_calls *calls, struct task *task);
