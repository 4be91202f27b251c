/* Ties GPU work to the CUDA calls that launched it. Both steps return false if the task was cancelled. */
#pragma once

#include "core/build/builder.h"

/* A CUDA call as a reader finds it. */
struct call_record {
    int64_t start_ns, end_ns;
    uint64_t thread;      /* a track key */
    uint32_t correlation; /* 0 if none */
    uint32_t name;        /* among the symbols */
};

/* What ties a piece of work to its call. */
struct work_record {
    int64_t start_ns, length_ns;
    uint32_t pid; /* NO_ID if not recorded */
    uint32_t correlation;
};

NAMED_ARRAY(call_records, struct call_record);
NAMED_ARRAY(work_records, struct work_record);

/* Before builder_finish(): sorts the calls by thread and start, drops the rows that repeat a call, and adds
 * each thread's lane of calls. */
bool correlation_add_lanes(struct call_records *calls, struct builder *builder, struct task *task);
/* After it: fills gpu.calls, and the launch edges; record i describes row i of gpu.work. Empties both
 * arrays. A sort and a sweep: O(n). */
bool correlation_match(struct trace *trace, const struct builder *builder, struct call_records *calls,
                       struct work_records *work, struct task *task);
