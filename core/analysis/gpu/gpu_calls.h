/* The CUDA calls in scope, by name and by the zone that made them, with what the blocking ones cost. */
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
    int64_t blocked_ns; /* in those that blocked */
    uint32_t longest;
    /* Had a blocking call returned at once, its thread would have been ahead by its length, and could have
     * kept the GPU fed for that long. So it costs the GPU's idle time from its return to the next blocking
     * call, up to its own length. */
    int64_t cost_ns;
    int64_t exposed_ns;   /* of the copies that it launched: the time that nothing computed beside them */
    int64_t after_copies; /* syncs that came straight after a pageable copy */
    size_t frames, last_frame; /* allocations: in how many frames there were any, and the last of those */
};

struct gpu_calls {
    ARRAY(struct call_figures) names; /* the most time first, like the sites */
    ARRAY(struct call_site) sites;
    int64_t counts[CALL_ROLE_COUNT];
};

/* `device` is the one that costs are judged by, for the calls of its process; or NULL. O(calls). */
void gpu_calls_build(struct gpu_calls *calls, const struct run *run, const struct device_activity *device,
                     struct task *task);
void gpu_calls_free(struct gpu_calls *calls);
/* O(log stretches). */
bool gpu_call_is_in_scope(const struct run *run, const struct cuda_call *call);

/* Whether the calls mostly wait for work to end. A launch in a full queue leaves the GPU with plenty. */
static inline bool site_waits(const struct call_site *site) {
    return site->role != CALL_LAUNCH && 2 * site->blocked_ns > site->total_ns;
}
