/* The CUDA calls in scope, by name and by the zone that made them. */
#pragma once

#include "core/analysis/gpu/gpu_activity.h"
#include "core/base/task.h"

struct run;

/* Even an interpreter under a profiler gets from one launch to the next in this time. In a longer gap it did
 * something else. */
enum { LAUNCH_GAP_NS = 200000 };

/* All the CUDA calls of one name. */
struct call_figures {
    uint32_t name;
    int64_t count, total_ns, longest_ns;
    uint32_t site; /* the place of its largest */
};

/* Those of one name and role that one zone made itself. */
struct call_site {
    uint32_t zone; /* NO_ID outside any */
    uint32_t name;
    enum call_role role;
    int64_t count, total_ns;
    uint32_t longest;
};

struct gpu_calls {
    ARRAY(struct call_figures) names; /* the most time first, like the sites */
    ARRAY(struct call_site) sites;
    int64_t counts[CALL_ROLE_COUNT];
};

/* O(calls). */
void gpu_calls_build(struct gpu_calls *calls, const struct run *run, struct task *task);
void gpu_calls_free(struct gpu_calls *calls);
/* O(log stretches). */
bool gpu_call_is_in_scope(const struct run *run, const struct cuda_call *call);
