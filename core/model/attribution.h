/* Ties GPU work to the CUDA calls that launched it, and those calls to the ranges that they count for. */
#pragma once

#include "core/model/trace.h"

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

/* Fills gpu.calls, the call of each of gpu.launches, and each thread's launches. work[i] describes launch i.
 * The trace has its lanes, and a track for every call's thread. Reorders `calls`. Sorts and sweeps: O(n). */
void attribution_build(struct trace *trace, struct call_record *calls, size_t call_count,
                       const struct work_record *work);

/* Sets each call's zone; to be called once the zones have their final ids. */
void attribution_name_zones(struct trace *trace);
