#include "tests/support/torch_trace.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "tests/support/chrome_file.h"

static void add_event(struct torch_trace *trace, const char *category, const char *name, int start_us,
                      int length_us, const char *args) {
    buffer_printf(&trace->events,
                  ",{'ph':'X','cat':'%s','name':'%s','pid':9,'tid':%d,'ts':%d,'dur':%d,'args':{%s}}",
                  category, name, 9 + trace->thread, start_us, length_us, args);
}

void torch_add_range(struct torch_trace *trace, const char *name, int start_us, int length_us,
                     const char *args) {
    add_event(trace, "cpu_op", name, start_us, length_us, args);
}

void torch_add_python(struct torch_trace *trace, const char *name, int start_us, int length_us) {
    add_event(trace, "python_function", name, start_us, length_us, "");
}

void torch_add_steps(struct torch_trace *trace) {
    for (int step = 0; step < LOOP_FRAMES; step++) {
        char *name = string_printf("ProfilerStep#%d", step);
        add_event(trace, "user_annotation", name, step * STEP_US, STEP_US, "");
        free(name);
    }
}

void torch_add_call(struct torch_trace *trace, const char *name, int start_us, int length_us) {
    char *args = string_printf("'correlation':%d", ++trace->launches);
    add_event(trace, "cuda_runtime", name, start_us, length_us, args);
    free(args);
}

void torch_add_work(struct torch_trace *trace, const char *name, int launch_us, int start_us, int length_us,
                    const char *args) {
    const bool is_copy = text_starts_with(name, "Memcpy");
    torch_add_call(trace, is_copy ? "cudaMemcpyAsync" : "cudaLaunchKernel", launch_us, 1);
    char *all = string_printf("'correlation':%d,'device':0,'stream':%d%s%s", trace->launches,
                              7 + trace->stream, *args ? "," : "", args);
    add_event(trace, is_copy ? "gpu_memcpy" : "kernel", name, start_us, length_us, all);
    free(all);
}

void torch_add_memory(struct torch_trace *trace, int time_us, int64_t bytes, int address) {
    trace->total_bytes += bytes;
    buffer_printf(&trace->events,
                  ",{'ph':'i','name':'[memory]','pid':9,'tid':%d,'ts':%d,'args':{'Bytes':%" PRId64
                  ",'Addr':%d,'Total Allocated':%" PRId64 ",'Device Type':1,'Device Id':0}}",
                  9 + trace->thread, time_us, bytes, address, trace->total_bytes);
}

const char *torch_finish(struct torch_trace *trace, const char *name, const char *device, int major) {
    char *text = string_printf(
        "{'deviceProperties':[{'id':0,'name':'%s','numSms':100,'computeMajor':%d,'computeMinor':0,"
        "'maxThreadsPerMultiprocessor':2048,'regsPerMultiprocessor':65536,'sharedMemPerMultiprocessor':"
        "167936}],'traceEvents':[{}%s]}",
        device, major, buffer_text(&trace->events));
    const char *path = chrome_write(name, text);
    free(text);
    free(trace->events.text);
    *trace = (struct torch_trace){0};
    return path;
}

struct kernel {
    const char *name;
    int length_us;
    const char *args; /* optional */
};

/* Each step queues these, which a row without a name ends, and then one that fills the rest of it; and waits.
 */
static struct program *start_kernels(const struct kernel *kernels, int major) {
    struct torch_trace trace = {0};
    torch_add_steps(&trace);
    for (int step_us = 0; step_us < LOOP_FRAMES * STEP_US; step_us += STEP_US) {
        int launch_us = step_us, at_us = step_us + 5;
        for (const struct kernel *kernel = kernels; kernel->name;
             at_us += kernel++->length_us, launch_us += 2)
            torch_add_work(&trace, kernel->name, launch_us, at_us, kernel->length_us,
                           kernel->args ? kernel->args : FULL_GRID);
        torch_add_work(&trace, "solve", launch_us, at_us, step_us + STEP_US - 5 - at_us, FULL_GRID);
        torch_add_call(&trace, "cudaDeviceSynchronize", step_us + 20, STEP_US - 22);
    }
    return START(torch_finish(&trace, "kernels.json", "NVIDIA A100", major));
}

#define START_KERNELS(major, ...) start_kernels((const struct kernel[]){__VA_ARGS__, {0}}, major)

/* A kernel that only works in that layout converts nothing. */
struct program *torch_case_layouts(bool fires) {
    return START_KERNELS(8, {fires ? "nchwToNhwcKernel" : "max_pool_forward_nchw", .length_us = 2000});
}

/* A classifier has a softmax after a product too, but a loss after that. */
struct program *torch_case_attention(bool fires) {
    return START_KERNELS(8, {"hgemm", .length_us = 100}, {"elementwise_kernel", .length_us = 500},
                         {"softmax_warp_forward", .length_us = 1500},
                         {fires ? "hgemm" : "nll_loss_forward", .length_us = 100},
                         {"hgemm", .length_us = 100});
}

/* Compute capability 6 has no tensor cores. */
struct program *torch_case_precision(bool fires) {
    return START_KERNELS(fires ? 8 : 6, {"sgemm_128x64_nn", .length_us = 2000});
}

struct program *torch_case_grid(bool fires) {
    return START_KERNELS(
        8,
        {"scan", 2000, fires ? "'grid':[10,1,1],'block':[256,1,1]" : "'grid':[10,10,1],'block':[256,1,1]"});
}

struct program *torch_case_loader(bool fires) {
    struct torch_trace trace = {0};
    torch_add_steps(&trace);
    for (int step = 0; step < LOOP_FRAMES; step++)
        torch_add_range(&trace, INLINE_LOADER, step * STEP_US + 1, fires ? 6000 : 500, "");
    return START_TORCH(&trace);
}

/* A program may format tracebacks of its own. */
struct program *torch_case_anomaly(bool fires) {
    struct torch_trace trace = {0};
    torch_add_steps(&trace);
    torch_add_python(&trace, "train.py(1): main", 0, LOOP_FRAMES * STEP_US);
    for (int step = 0; step < LOOP_FRAMES; step++)
        torch_add_python(&trace,
                         fires ? "torch/fx/traceback.py(9): format_stack" : "traceback.py(9): format_stack",
                         step * STEP_US + 1, 3000);
    return START_TORCH(&trace);
}

/* A cache that is full after half of the steps is no leak. */
struct program *torch_case_leak(bool fires) {
    struct torch_trace trace = {0};
    torch_add_steps(&trace);
    for (int step = 0; step < LOOP_FRAMES; step++) {
        torch_add_range(&trace, "aten::mul", step * STEP_US + 10, 100, "");
        torch_add_range(&trace, "MulBackward0", step * STEP_US + 200, 100, "");
        torch_add_memory(&trace, step * STEP_US + 20, 1000000, step + 1);
        if (!fires && 2 * step >= LOOP_FRAMES)
            torch_add_memory(&trace, step * STEP_US + 250, -1000000, step + 1);
    }
    return START_TORCH(&trace);
}
