/* What the GPUs did within a scope, going by when the work ran, and what the CPU did meanwhile. */
#pragma once

#include "core/analysis/gpu/gpu_activity.h"
#include "core/analysis/stats.h"

struct run;

enum { IDLE_GAPS = 50 };

struct device_summary {
    int64_t busy_ns;
    int64_t compute_ns, communication_ns, copy_ns; /* totals, which overlap where streams do */
};

/* All the work of one short name. */
struct work_summary {
    uint32_t name;
    enum work_kind kind;
    struct stats stats;
    double bytes;
};

struct idle_gap {
    struct span span;
    size_t device;  /* its place in the activity */
    uint32_t track; /* the thread that drives the device, or NO_ID */
};

/* All the CUDA calls of one name. */
struct call_summary {
    uint32_t name;
    int64_t count, total_ns;
    uint32_t longest; /* a call */
};

/* Time that a zone spent in one kind of call that waits for the GPU. */
struct zone_wait {
    uint32_t zone, name;
    int64_t total_ns;
};

struct gpu_summary {
    ARRAY(struct device_summary) devices; /* as in the activity */
    ARRAY(struct work_summary) kernels;   /* with graph launches; the most time first, like the next three */
    ARRAY(struct work_summary) copies;    /* with memsets */
    ARRAY(struct call_summary) calls;
    ARRAY(struct zone_wait) waits;
    int64_t kernels_ns;
    struct idle_gap gaps[IDLE_GAPS]; /* longest first */
    size_t gap_count;
    size_t lead_device;       /* the place of the one that the lead thread drives */
    int64_t *idle_in_zone_ns; /* by zone: that device's idle time while the zone was open on that thread */
    int64_t idle_outside_ns;  /* and while none was that starts in scope */
};

/* The innermost zone shown that covers at least half of the gap, or NO_ID. */
uint32_t gpu_gap_zone(const struct run *run, const struct idle_gap *gap);

/* One short name's work, split up. */
struct kernel_detail {
    struct stats *by_operation;
    int64_t *by_zone_ns; /* by launching zone; one more for work launched outside any */
    int64_t *by_zone_count;
    struct range_ref slowest;
};

bool kernel_detail_build(struct kernel_detail *detail, const struct run *run, uint32_t name, struct job *job);
void kernel_detail_free(struct kernel_detail *detail);
