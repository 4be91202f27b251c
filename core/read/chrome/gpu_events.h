/* PyTorch's kernels, copies and memsets, the calls that launched them, and the devices. */
#pragma once

#include "core/build/draft.h"
#include "core/read/chrome/fields.h"

/* Work waits here until its process is known: its own pid is the device. Zeroed but for `draft`, it is
 * empty. */
struct gpu_events {
    struct draft *draft;
    struct pool operation_keys;
    struct buffer key;
    ARRAY(uint32_t) operations;
    ARRAY(int64_t) bytes;
    ARRAY(uint64_t) streams; /* track keys, of process 0 */
};

void gpu_events_add_work(struct gpu_events *gpu, const struct fields *event, enum work_kind kind,
                         struct span span);
void gpu_events_add_call(const struct gpu_events *gpu, const struct fields *event, uint64_t thread,
                         struct span span);
void gpu_events_add_device(const struct gpu_events *gpu, const struct fields *device);
/* Hands the work to the draft, as that of this process. */
void gpu_events_finish(struct gpu_events *gpu, uint32_t pid);
void gpu_events_free(struct gpu_events *gpu);
