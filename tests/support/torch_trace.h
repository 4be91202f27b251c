/* Writes traces as PyTorch's profiler does. Times are microseconds, and `args` is JSON with ' for ". */
#pragma once

#include "core/base/buffer.h"
#include "tests/support/rule_cases.h"

enum { STEP_US = 10000 };

/* Zeroed, it is empty; its events are then on the main thread and on stream 7. */
struct torch_trace {
    struct buffer events;
    int thread; /* 0 is the main one */
    int stream;
    int launches;
    int64_t total_bytes;
};

/* LOOP_FRAMES steps of STEP_US. */
void torch_add_steps(struct torch_trace *trace);
void torch_add_range(struct torch_trace *trace, const char *name, int start_us, int length_us,
                     const char *args);
void torch_add_python(struct torch_trace *trace, const char *name, int start_us, int length_us);
void torch_add_call(struct torch_trace *trace, const char *name, int start_us, int length_us);
/* A launch of 1 µs, and its kernel; or a copy, if the name is a Memcpy's. */
void torch_add_work(struct torch_trace *trace, const char *name, int launch_us, int start_us, int length_us,
                    const char *args);
/* On GPU 0. Negative bytes free the block. */
void torch_add_memory(struct torch_trace *trace, int time_us, int64_t bytes, int address);
/* Returns the path, and empties the trace. Its GPU has 100 SMs like an A100's, and this compute capability.
 */
const char *torch_finish(struct torch_trace *trace, const char *name, const char *device, int major);
#define START_TORCH(trace) START(torch_finish(trace, "torch.json", "NVIDIA A100-SXM4-40GB", 8))

/* Programs with one planted fault each, on either side of a rule's condition. */
struct program *torch_case_layouts(bool fires);
struct program *torch_case_attention(bool fires);
struct program *torch_case_precision(bool fires);
struct program *torch_case_grid(bool fires);
struct program *torch_case_loader(bool fires);
struct program *torch_case_anomaly(bool fires);
struct program *torch_case_leak(bool fires);

/* clang-format off */
#define TORCH_CASES \
    {"layout-conversions", torch_case_layouts, SEVERITY_PROBLEM, .saving_ms = 2}, \
    {"unfused-attention", torch_case_attention, SEVERITY_PROBLEM, .saving_ms = 2}, \
    {"full-precision", torch_case_precision, SEVERITY_NOTE, .saving_ms = 1.5}, \
    {"small-grid", torch_case_grid, SEVERITY_PROBLEM, .saving_ms = 1.8}, \
    {"input-wait", torch_case_loader, SEVERITY_PROBLEM, 6, INLINE_LOADER, .thread = "main thread"}, \
    {"anomaly-detection", torch_case_anomaly, SEVERITY_PROBLEM, 3, .thread = "main thread", "format_stack"}, \
    {"memory-growth", torch_case_leak, .severity = SEVERITY_PROBLEM}
/* clang-format on */

#define INLINE_LOADER "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
#define FULL_GRID "'grid':[1000,1,1],'block':[256,1,1],'registers per thread':32"
