/* What the GPUs did within a scope, and what the CPU did meanwhile. */
#pragma once

#include "core/analysis/gpu/gpu_idle.h"
#include "core/analysis/run.h"
#include "core/analysis/stats.h"

enum { IDLE_GAPS = 50 };

struct device_figures {
    int64_t busy_ns, idle_ns;
    int64_t budget_ns[BUSY_PART_COUNT]; /* these add up to `busy_ns` */
    int64_t work_ns[BUSY_PART_COUNT];   /* totals of the work in scope, which overlap where streams do */
    struct span longest_gap;            /* between two pieces of its work */
    int64_t queue_delay_ns;             /* the median, from a launch's return to its kernel's start */
    bool has_queue_delay;
};

/* A kernel's launch shape, against its device. Each is 0 if the file does not say. */
struct launch_shape {
    int64_t blocks, threads_per_block;
    double occupancy;
};

/* All the work of one name. */
struct work_figures {
    uint32_t name, short_name;
    enum work_kind kind;
    enum kernel_family family;
    struct stats stats;
    double bytes;
    struct launch_shape shape; /* of a variant: the one with the most time */
    int64_t pageable_ns;
    int64_t fault_count; /* of migrations that the program did not ask for */
};

NAMED_ARRAY(work_list, struct work_figures); /* the most time first */

struct family_figures {
    enum kernel_family family;
    uint32_t heaviest; /* its place among the kernels */
    int64_t count, total_ns;
};

struct idle_gap {
    struct span span;
    size_t device;  /* its place in the activity */
    uint32_t track; /* the thread that feeds the device, or NO_ID */
};

struct gpu_figures {
    ARRAY(struct device_figures) devices;  /* as in the activity */
    struct work_list kernels;              /* by variant, with graph launches */
    struct work_list copies;               /* with memsets */
    ARRAY(struct family_figures) families; /* the most time first */
    int64_t kernels_ns;
    struct gpu_calls calls;
    struct idle_gap gaps[IDLE_GAPS]; /* longest first */
    size_t gap_count;
    size_t lead_device;   /* the place of the one that the lead thread drives */
    struct gpu_idle idle; /* of that one */
    bool load_is_known;   /* false where the capture misses some work, so that idle time means nothing */
};

/* A GPU that is busy for less of the time is held back by something else. */
#define LOW_BUSY_SHARE 0.8

/* gpu_kernels.c */

/* Fills the lists of work and of families, and the devices' `work_ns`. */
void gpu_list_work(struct gpu_figures *figures, const struct run *run, struct task *task);
/* The statistics of the work in scope, for the caller to free, with each operation counting for the row that
 * `rows_of_operations` gives. NULL if the task was cancelled. */
struct stats *gpu_collect_work(const struct run *run, const uint32_t *rows_of_operations, size_t row_count,
                               struct task *task);

/* The heaviest kernel of the heaviest family, or the heaviest of all where no family outweighs it; never a
 * collective. NULL if there is none. */
const struct work_figures *gpu_leading_kernel(const struct gpu_figures *gpu);

/* gpu_queue.c */

/* Sets the devices' queue delays, from the kernels in scope. */
void gpu_measure_queues(struct gpu_figures *figures, const struct run *run);

/* gpu_figures.c */

/* The innermost zone shown that covers at least half of a gap, or NO_ID. It needs the lanes. */
uint32_t gpu_gap_zone(const struct run *run, const struct idle_gap *gap);

RUN_RESULT(bool, work, WORK) /* by row of gpu.work: whether it is in scope */
RUN_RESULT(struct gpu_figures, gpu, GPU)
RUN_RESULT(struct work_list, short_kernels, SHORT_KERNELS) /* the kernels by short name */

RUN_RESULT(uint32_t, idle_zones, IDLE_ZONES)                     /* gpu_gap_zone() of each of the `gaps` */
RUN_RESULT(struct counter_total, counter_totals, COUNTER_TOTALS) /* by counter, over the scope */

static inline struct counter_total gpu_counter_total(const struct run *run, const struct counter *counter) {
    return run_counter_totals(run)[counter - run->trace->gpu.counters.items];
}

static inline bool run_has_gpu_time(const struct run *run) {
    return run_gpu(run)->devices.count && run_gpu_scope_ns(run);
}
