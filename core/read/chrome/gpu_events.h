/* Kernels, copies and memsets, the calls that launched them, and the devices. */
#pragma once

#include "core/read/chrome/origins.h"
#include "core/read/chrome/sources.h"

/* Work waits here until its process is known: its own pid is the device. Zeroed but for `draft`, it is
 * empty. */
struct gpu_events {
    struct draft *draft;
    struct pool operation_keys;
    struct buffer key;
    ARRAY(uint32_t) operations;
    ARRAY(int64_t) bytes;
    ARRAY(uint64_t) streams; /* track keys, with the source in place of the process */
    struct origins origins;
};

void gpu_events_add_work(struct gpu_events *gpu, const struct fields *event, enum work_kind kind,
                         uint32_t source, struct span span);
void gpu_events_add_call(const struct gpu_events *gpu, const struct fields *event, uint64_t thread,
                         struct span span);
/* Until gpu_events_finish(), its records have the source in place of the process. */
void gpu_events_add_sync(const struct gpu_events *gpu, const struct fields *event, uint32_t source);
void gpu_events_add_operator(struct gpu_events *gpu, const struct fields *event, uint64_t thread,
                             int64_t start_ns);
void gpu_events_add_device(const struct gpu_events *gpu, const struct fields *device);
/* Hands the work to the draft, as that of its source's process. The draft's times count from `zero_ns` by
 * now. */
void gpu_events_finish(struct gpu_events *gpu, const struct sources *sources, int64_t zero_ns);
void gpu_events_free(struct gpu_events *gpu);
