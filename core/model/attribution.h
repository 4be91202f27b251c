/* Ties GPU work to the CUDA calls that launched it, and those calls to the ranges that they count for. */
#pragma once

#include "core/model/builder.h"

/* A CUDA call as a reader finds it. */
struct call_record {
    int64_t start_ns, end_ns;
    uint64_t thread;      /* a track key */
    uint32_t correlation; /* 0 if none */
    uint32_t name;        /* among the GPU's strings */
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
 * each thread's lane of calls. Returns how many are left. */
size_t attribution_announce(struct call_record *calls, size_t count, struct builder *builder);

/* After it: fills gpu.calls, the call of each of gpu.launches, and each thread's launches. work[i] describes
 * launch i. Both arrays are emptied as soon as they are used up. Sorts and sweeps: O(n). */
void attribution_build(struct trace *trace, struct call_records *calls, struct work_records *work);

/* Sets each call's zone; to be called once the zones have their final ids. */
void attribution_name_zones(struct trace *trace);
