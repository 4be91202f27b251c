/* Where a thread is in an nn.Module, and which forward operator each backward node belongs to. PyTorch's
 * profiler records a module as a Python call, and nsys as a range that is named for its path. */
#pragma once

#include "core/model/trace.h"

struct module_call {
    struct span span;
    struct range_ref range;
    uint32_t parent; /* the call around it, or NO_ID */
    uint32_t row;    /* for the caller to set */
};

NAMED_ARRAY(module_calls, struct module_call); /* by start, the outer one first */

/* By track. Free them with module_calls_free(). NULL if the trace has none. */
struct module_calls *module_calls_find(const struct trace *trace, struct task *task);
void module_calls_free(struct module_calls *by_track, size_t track_count);
/* The innermost call that is open, or NULL. */
const struct module_call *module_call_at(const struct module_calls *calls, int64_t time_ns);
/* The trace's own, or else those in the names of its ranges; by start. The caller frees the items. */
struct autograd_marks autograd_marks_find(const struct trace *trace, struct task *task);
