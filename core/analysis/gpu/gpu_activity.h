/* When each device was busy, and with what: the union of its work over all its streams. */
#pragma once

#include "core/analysis/run.h"
#include "core/analysis/scope.h"

/* A busy moment counts for the first of these that runs in it. */
enum busy_part { BUSY_COMPUTE, BUSY_COMMUNICATION, BUSY_COPY, BUSY_GRAPHICS, BUSY_PART_COUNT };

/* The slices of the scope in a chart of a device's activity. */
enum { BUSY_CHART_POINTS = 1440 };

extern const char *const BUSY_LABELS[BUSY_PART_COUNT];

/* Stretches of time, with the running totals of their lengths. */
struct coverage {
    struct scope stretches;
    int64_t *sums_ns;
};

struct device_activity {
    const struct device *device;
    uint32_t pid; /* the process with the most work on it */
    struct coverage busy;
    struct coverage
        exposed[BUSY_PART_COUNT]; /* the first is empty: compute is what the others leave of `busy` */
};

struct gpu_activity {
    ARRAY(struct device_activity) devices; /* those with work, by id */
};

static inline enum busy_part busy_part_of(const struct gpu_operation *operation) {
    return work_moves_bytes(operation->kind)           ? BUSY_COPY
           : operation->kind == WORK_GRAPHICS          ? BUSY_GRAPHICS
           : operation->family == FAMILY_COMMUNICATION ? BUSY_COMMUNICATION
                                                       : BUSY_COMPUTE;
}

/* Call once the stretches are all there. */
void coverage_add_up(struct coverage *coverage);
/* Takes the spans, in any order. */
struct coverage coverage_of_spans(struct spans spans);
void coverage_free(struct coverage *coverage);
/* How much of the span is covered. `*cursor` starts at 0; spans whose starts rise then cost O(1) each. */
int64_t coverage_ahead_ns(const struct coverage *coverage, size_t *cursor, struct span span);
/* The same in O(log n). */
int64_t coverage_ns(const struct coverage *coverage, struct span span);
/* Of the busiest device that the process uses; of any device if `pid` is NO_ID or it leads on none. */
int64_t gpu_activity_busy_ns(const struct gpu_activity *activity, uint32_t pid, struct span span);

static inline int64_t device_busy_ns(const struct device_activity *device, struct span span) {
    return coverage_ns(&device->busy, span);
}

/* From its first work to the end of its last. */
static inline struct span device_working_span(const struct device_activity *device) {
    return scope_hull(&device->busy.stretches, ALL_TIME);
}

RUN_RESULT(struct gpu_activity, activity, ACTIVITY)
