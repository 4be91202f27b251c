/* When each device was busy: the union of its work over all its streams. */
#pragma once

#include "core/analysis/scope.h"
#include "core/model/trace.h"

struct device_activity {
    const struct device *device;
    uint32_t pid;      /* the process with the most work on it */
    struct scope busy; /* stretches only */
    int64_t *sums_ns;  /* running totals of their lengths */
};

struct gpu_activity {
    ARRAY(struct device_activity) devices; /* those with work, by id */
};

/* Busy time before `time_ns`. `*cursor` starts at 0; rising times then cost O(1) each. */
int64_t device_busy_before_ns(const struct device_activity *device, size_t *cursor, int64_t time_ns);
int64_t device_busy_ns(const struct device_activity *device, struct span span);
/* Of the busiest device that the process uses; of any device if `pid` is NO_ID or it leads on none. */
int64_t gpu_activity_busy_ns(const struct gpu_activity *activity, uint32_t pid, struct span span);
