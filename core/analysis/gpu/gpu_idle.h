/* Why a device idled: what the thread that feeds it was doing meanwhile, and in which zones. */
#pragma once

#include "core/analysis/gpu/gpu_calls.h"

/* Each idle nanosecond has exactly one cause. */
enum idle_cause {
    IDLE_LAUNCHING, /* the next launch came within LAUNCH_GAP_NS, or the thread was inside it */
    IDLE_SYNC,      /* a blocking call had drained the queue */
    IDLE_INPUT,
    IDLE_RANKS,   /* the thread was in MPI or a collective */
    IDLE_IN_CALL, /* in another CUDA call, such as cudaMalloc */
    IDLE_HOST,
    IDLE_OUTSIDE, /* before the device's first work and after its last, in a run without frames */
    IDLE_CAUSE_COUNT
};

/* For programs and for people. */
struct idle_names {
    const char *key, *label;
};

extern const struct idle_names IDLE_CAUSES[IDLE_CAUSE_COUNT];

struct idle_split {
    int64_t ns[IDLE_CAUSE_COUNT];
};

struct gpu_idle {
    uint32_t track; /* the thread that feeds the device, or NO_ID */
    struct idle_split total;
    struct idle_split outside;  /* while that thread had no range open */
    struct idle_split *by_zone; /* while it had the zone open, whatever was open inside it */
    struct span longest[IDLE_CAUSE_COUNT];
};

/* The thread of the device's process that makes or answers for most launches, or NO_ID. */
uint32_t gpu_feeding_track(const struct run *run, const struct device_activity *device);
/* With no idle time yet. */
struct gpu_idle gpu_idle_make(const struct run *run, uint32_t track);
void gpu_idle_free(struct gpu_idle *idle);

/* The idle time of one device in the gaps that lie strictly within a span. */
struct known_idle {
    const struct device_activity *device;
    struct span span;
    struct gpu_idle idle;
    size_t *call_cursors; /* by track: the calls before these ended before the last gap */
};

/* On all the task's threads. The caller must have asked for run_states() and run_tracks(). */
struct known_idle known_idle_make(const struct run *run, const struct device_activity *device,
                                  struct span span, struct task *task);
void known_idle_free(struct known_idle *known);

/* Adds idle gaps to a `gpu_idle`. They must come in order; each costs O(depth) and O(1) for each call in it.
 */
struct idle_sweep;

/* `known` is optional. If it is given, every gap that it covers must be added, and those cost O(1). */
struct idle_sweep *idle_sweep_begin(struct gpu_idle *idle, const struct run *run,
                                    const struct device_activity *device, const struct known_idle *known);
void idle_sweep_add(struct idle_sweep *sweep, struct span gap);
void idle_sweep_end(struct idle_sweep *sweep);

int64_t idle_split_ns(const struct idle_split *split);
enum idle_cause idle_split_largest(const struct idle_split *split);
