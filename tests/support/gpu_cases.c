#include "tests/support/gpu_cases.h"

#include <inttypes.h>

/* No two calls start together, so the time serves as an id. */
static int64_t correlation_at(int64_t time_ns) {
    return time_ns / US + 1;
}

static void add_call(struct export_file *file, const char *name, struct span span) {
    export_call(file, name, correlation_at(span.start_ns), span.start_ns, span.end_ns);
}

struct export_file gpu_loop_create(void) {
    struct export_file file = loop_create("gpu-loop.sqlite");
    export_sql(&file,
               "CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, deviceId, streamId, correlationId, "
               "globalPid, bytes, copyKind, srcKind, dstKind, migrationCause)");
    loop_add_frames(&file, "step", LOOP_FRAMES);
    return file;
}

struct program *gpu_loop_start(struct export_file *file) {
    return START(export_finish(file), "--marker", "step");
}

void gpu_add_kernel(struct export_file *file, const char *name, int64_t launch_ns, struct span work) {
    add_call(file, "cudaLaunchKernel", (struct span){launch_ns, launch_ns + US});
    export_kernel(file, name, correlation_at(launch_ns), 0, work.start_ns, work.end_ns);
}

void gpu_add_copy(struct export_file *file, const char *call, int memory, struct span work) {
    if (call)
        add_call(file, call,
                 memory == PINNED_MEMORY ? (struct span){work.start_ns, work.start_ns + US} : work);
    export_sql(file,
               "INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (%" PRId64 ", %" PRId64 ", 0, 8, %" PRId64
               ", %" PRId64 ", 1000000, %d, %d, %d, NULL)",
               work.start_ns, work.end_ns, call ? correlation_at(work.start_ns) : 0, file->thread >> 24 << 24,
               call ? TO_DEVICE : MIGRATION_TO_DEVICE, memory, DEVICE_MEMORY);
}

/* Each step's kernel takes this long from its start, and a zone of 8 ms waits for the last `wait_ns` of that.
 */
static struct program *start_waiting(int64_t kernel_ns, int64_t wait_ns) {
    struct export_file file = gpu_loop_create();
    loop_add_zone(&file, "readback", 2 * MS, 8 * MS);
    for (int64_t at_ns = 0; at_ns < LOOP_FRAMES * FRAME_NS; at_ns += FRAME_NS) {
        gpu_add_kernel(&file, "gemm", at_ns, (struct span){at_ns, at_ns + kernel_ns});
        add_call(&file, "cudaStreamSynchronize",
                 (struct span){at_ns + kernel_ns - wait_ns, at_ns + kernel_ns});
    }
    return gpu_loop_start(&file);
}

struct program *gpu_case_sync(bool fires) {
    return start_waiting(fires ? 9 * MS : 9900 * US, 1500 * US);
}

struct program *gpu_case_harmless_sync(bool fires) {
    return start_waiting(9900 * US, fires ? 2 * MS : 1999 * US);
}

/* A millisecond of copying, before the kernel or else beside it. */
static struct program *start_copying(const char *call, int memory, bool is_exposed) {
    struct export_file file = gpu_loop_create();
    loop_add_zone(&file, "upload", 0, 2 * MS);
    for (int64_t at_ns = 0; at_ns < LOOP_FRAMES * FRAME_NS; at_ns += FRAME_NS) {
        gpu_add_copy(&file, call, memory, (struct span){at_ns + 2 * US, at_ns + 2 * US + MS});
        gpu_add_kernel(&file, "gemm", at_ns,
                       (struct span){at_ns + (is_exposed ? 2 * US + MS : 0), at_ns + FRAME_NS});
    }
    return gpu_loop_start(&file);
}

struct program *gpu_case_pageable_copy(bool fires) {
    return start_copying("cudaMemcpyAsync", PAGEABLE_MEMORY, fires);
}

struct program *gpu_case_synchronous_copy(bool fires) {
    return start_copying(fires ? "cudaMemcpy" : "cudaMemcpyAsync", PAGEABLE_MEMORY, true);
}

struct program *gpu_case_pinned_copy(bool fires) {
    return start_copying("cudaMemcpyAsync", PINNED_MEMORY, fires);
}

struct program *gpu_case_migration(bool fires) {
    return start_copying(fires ? NULL : "cudaMemcpyAsync", PINNED_MEMORY, false);
}

struct program *gpu_case_communication(bool fires) {
    struct export_file file = gpu_loop_create();
    for (int64_t at_ns = 0; at_ns < LOOP_FRAMES * FRAME_NS; at_ns += FRAME_NS) {
        gpu_add_kernel(&file, "gemm", at_ns, (struct span){at_ns, at_ns + (fires ? 9 * MS : FRAME_NS)});
        gpu_add_kernel(&file, "ncclDevKernel_AllReduce", at_ns + MS,
                       (struct span){at_ns + 8 * MS, at_ns + FRAME_NS});
    }
    return gpu_loop_start(&file);
}

/* In every step, or else for as long in all in two of them. */
struct program *gpu_case_allocation(bool fires) {
    struct export_file file = gpu_loop_create();
    loop_add_zone(&file, "setup", 0, MS);
    for (int64_t step = 0; step < LOOP_FRAMES; step++) {
        const int64_t at_ns = step * FRAME_NS, ready_ns = at_ns + (fires ? MS : step < 2 ? 9 * MS : 0);
        if (ready_ns > at_ns) add_call(&file, "cudaMalloc", (struct span){at_ns, ready_ns});
        gpu_add_kernel(&file, "gemm", ready_ns, (struct span){ready_ns, at_ns + FRAME_NS});
    }
    return gpu_loop_start(&file);
}

/* As much idle time between many short kernels, or else a few longer ones. */
struct program *gpu_case_tiny_kernels(bool fires) {
    const int64_t pitch_ns = fires ? 10 * US : 100 * US;
    struct export_file file = gpu_loop_create();
    loop_add_zone(&file, "update", 0, MS);
    for (int64_t at_ns = 0; at_ns < LOOP_FRAMES * FRAME_NS; at_ns += FRAME_NS) {
        for (int64_t start_ns = at_ns; start_ns < at_ns + MS; start_ns += pitch_ns)
            gpu_add_kernel(&file, "add", start_ns, (struct span){start_ns, start_ns + pitch_ns * 2 / 5});
        gpu_add_kernel(&file, "gemm", at_ns + MS, (struct span){at_ns + MS, at_ns + FRAME_NS});
    }
    return gpu_loop_start(&file);
}

struct program *gpu_case_slow_call(bool fires) {
    struct export_file file = loop_create("call.sqlite");
    export_range(&file, "exp", 0, 100 * MS);
    add_call(&file, "cudaFree", (struct span){0, (fires ? 51 : 50) * MS});
    return START(export_finish(&file));
}

struct program *gpu_case_gap(bool fires) {
    struct export_file file = loop_create("gap.sqlite");
    const int64_t second_ns = (fires ? 3500 : 3499) * MS;
    gpu_add_kernel(&file, "solve", 0, (struct span){0, 3000 * MS});
    gpu_add_kernel(&file, "check", second_ns, (struct span){second_ns, second_ns + 1000 * MS});
    return START(export_finish(&file));
}

/* The capture may stop before the last few kernels have run. */
struct program *gpu_case_lost_kernels(bool fires) {
    struct export_file file = gpu_loop_create();
    for (int64_t at_ns = 0; at_ns < LOOP_FRAMES * FRAME_NS; at_ns += FRAME_NS)
        gpu_add_kernel(&file, "gemm", at_ns, (struct span){at_ns, at_ns + FRAME_NS});
    export_sql(&file, "DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE start >= %" PRId64,
               (fires ? 14 : 15) * FRAME_NS);
    return gpu_loop_start(&file);
}

struct program *gpu_case_first_kernels_lost(bool fires) {
    struct export_file file = gpu_loop_create();
    for (int64_t at_ns = 0; at_ns < LOOP_FRAMES * FRAME_NS; at_ns += FRAME_NS)
        gpu_add_kernel(&file, "gemm", at_ns, (struct span){at_ns, at_ns + FRAME_NS});
    export_sql(&file, "DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE start < %" PRId64,
               (fires ? 2 : 1) * FRAME_NS);
    return gpu_loop_start(&file);
}

/* Each step has 5 ms of kernels. One of them is recorded as a second long, or else overlaps the next one. */
struct program *gpu_case_overlong_kernel(bool fires) {
    struct export_file file = gpu_loop_create();
    for (int64_t at_ns = 0; at_ns < LOOP_FRAMES * FRAME_NS; at_ns += FRAME_NS) {
        const int64_t length_ns = at_ns != 3 * FRAME_NS ? MS : fires ? 1000 * MS : 3 * MS;
        gpu_add_kernel(&file, "attention", at_ns, (struct span){at_ns, at_ns + length_ns});
        gpu_add_kernel(&file, "gemm", at_ns + MS, (struct span){at_ns + 2 * MS, at_ns + 6 * MS});
    }
    return gpu_loop_start(&file);
}
