/* CUDA calls and the GPU work that they launched. The work itself is in the lanes of stream tracks. */
#pragma once

#include "core/base/units.h"
#include "core/knowledge/knowledge.h"
#include "core/model/counter.h"
#include "core/model/tensors.h"

enum work_kind { WORK_KERNEL, WORK_GRAPH, WORK_COPY, WORK_MEMSET, WORK_GRAPHICS };

/* The stream on which a device's graphics work is shown. */
enum { GRAPHICS_STREAM = 0xffffff };

enum copy_trait {
    COPY_PAGEABLE = 1 << 0, /* from or to host memory that is not pinned */
    COPY_UPLOAD = 1 << 1,
    COPY_WITHIN_DEVICE = 1 << 2,
    COPY_MIGRATION = 1 << 3, /* of managed memory */
    COPY_PREFETCH = 1 << 4,  /* a migration that the program asked for */
    COPY_DOWNLOAD = 1 << 5,
    COPY_BETWEEN_DEVICES =
        1 << 6, /* peer to peer; one that goes through the host is a download and an upload */

};

/* What a piece of work does. A kernel has one operation for each full name and launch shape. */
struct gpu_operation {
    enum work_kind kind;
    uint32_t name, full_name;         /* symbols */
    uint32_t grid[3], block[3];       /* 0 if not recorded */
    uint32_t registers, shared_bytes; /* of a thread, and of a block; 0 if not recorded */
    unsigned traits;                  /* of a copy: enum copy_trait */
    struct collective_size collective;
    /* A reader leaves these two to draft_finish(). */
    uint32_t variant; /* a symbol: a wrapper is named for what it wraps. Each has one short name. */
    enum kernel_family family;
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

/* What a call does to its thread. */
enum call_role {
    CALL_LAUNCH, /* queues work, and returns */
    CALL_OTHER,
    CALL_SYNC,
    CALL_PAGEABLE_COPY,    /* asks to be asynchronous, but the memory is not pinned */
    CALL_SYNCHRONOUS_COPY, /* other than the small uploads and the copies within a device that the driver
                              queues */
    CALL_IMPLICIT_SYNC,    /* was seen to wait for work, although its name does not say so */
    CALL_POLL,             /* one of a loop of queries that was seen to do so */
    CALL_ALLOCATION,
    CALL_ROLE_COUNT
};

struct call_effect {
    uint8_t role; /* enum call_role */
    bool blocks;  /* the thread waited for the GPU in it, as an allocation or a launch may too */
};

/* The launches that count for one thread's ranges, in time order: its own, and on a main thread those of the
 * helper threads that work for it. A range's GPU time is a difference of two sums. */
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
    struct call_effect *effects;   /* by call */
    ARRAY(struct counter) counters;
};

static inline struct span call_span(const struct cuda_call *call) {
    return (struct span){call->start_ns, call->end_ns};
}

static inline bool role_always_blocks(enum call_role role) {
    return role >= CALL_SYNC && role <= CALL_POLL;
}

/* Whether the thread had no time for other work between two calls. */
static inline bool call_follows_closely(const struct cuda_call *last, const struct cuda_call *call) {
    enum { LOOP_GAP_NS = 20000 }; /* ample for one turn of an empty Python loop under a profiler */
    return call->track == last->track && call->start_ns - last->end_ns <= LOOP_GAP_NS;
}

/* Whether a call and the one before it are in one loop of queries, which is a single wait. */
static inline bool gpu_poll_continues(const struct gpu *gpu, uint32_t call) {
    return call && gpu->effects[call].role == CALL_POLL && gpu->effects[call - 1].role == CALL_POLL &&
           call_follows_closely(&gpu->calls.items[call - 1], &gpu->calls.items[call]);
}

static inline bool work_moves_bytes(enum work_kind kind) {
    return kind == WORK_COPY || kind == WORK_MEMSET;
}

static inline bool work_computes(enum work_kind kind) {
    return kind == WORK_KERNEL || kind == WORK_GRAPH;
}

/* Whether any kernel is a collective's. */
bool gpu_communicates(const struct gpu *gpu);
/* "kernel", "communication", "graph", "copy", "memset" or "graphics". */
const char *work_kind_name(enum work_kind kind, const char *name);
/* "128×4", leaving out trailing ones; "" if it was not recorded. */
struct figure gpu_shape_text(const uint32_t shape[3]);
void launched_free(struct launched *launched);
void gpu_free(struct gpu *gpu);
