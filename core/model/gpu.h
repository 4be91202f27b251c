/* CUDA calls and the GPU work that they launched. The work itself is in the lanes of stream tracks. */
#pragma once

#include "core/base/pool.h"
#include "core/base/units.h"

enum work_kind { WORK_KERNEL, WORK_GRAPH, WORK_COPY, WORK_MEMSET };

/* What a piece of work does. A kernel has one operation for each full name and launch shape. */
struct gpu_operation {
    enum work_kind kind;
    uint32_t name, full_name;   /* symbols */
    uint32_t grid[3], block[3]; /* 0 if not recorded */
};

/* Every piece of work, in columns. An EDGE_LAUNCH leads to each from its call, if that was recorded. */
struct gpu_work {
    uint32_t *operation;
    int64_t *bytes;
    size_t count;
};

struct cuda_call {
    int64_t start_ns, end_ns;
    int64_t gpu_ns; /* of all the work that it launched */
    uint32_t name;  /* a symbol */
    uint32_t track;
    uint32_t zone; /* the innermost that it counts for, or NO_ID */
    uint32_t work_count;
};

/* The launches that count for one thread's ranges, in time order: its own, and on a main thread those that
 * it answers for. A range's GPU time is a difference of two sums. */
struct launched {
    int64_t *time_ns;
    int64_t *sum_ns; /* count + 1 running totals */
    uint32_t *call;
    size_t count;
};

struct gpu {

    ARRAY(struct gpu_operation) operations;
    struct gpu_work work;
    ARRAY(struct cuda_call) calls; /* by track, then start */
};

static inline bool work_moves_bytes(enum work_kind kind) {
    return kind == WORK_COPY || kind == WORK_MEMSET;
}

bool gpu_is_communication(const char *kernel_name);
/* "kernel", "communication", "graph", "copy" or "memset". */
const char *work_kind_name(enum work_kind kind, const char *name);
/* "128×4", leaving out trailing ones; "" if it was not recorded. */
struct figure gpu_shape_text(const uint32_t shape[3]);
void launched_free(struct launched *launched);
void gpu_free(struct gpu *gpu);
