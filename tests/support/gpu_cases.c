#include "tests/support/gpu_cases.h"

#include <inttypes.h>

/* No two calls start together, so the time serves as an id. */
static int64_t correlation_at(int64_t time_ns) {
    return time_ns / US + 1;
}

static void add_call(struct export_file *file, const char *name, struct span span) {
    export_call(file, name, correlation_at(span.start_ns), span.start_ns, span.end_ns);
}

static struct export_file create_with_copies(void) {
    struct export_file file = loop_create("gpu-loop.sqlite");
    export_sql(&file,
               "CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, deviceId, streamId, correlationId, "
               "globalPid, bytes, copyKind, srcKind, dstKind, migrationCause)");
    return file;
}

struct export_file gpu_loop_create(void) {
    struct export_file file = create_with_copies();
    loop_add_frames(&file, "step", LOOP_FRAMES);
    return file;
}

struct export_file gpu_simulation_create(const struct simulation *simulation) {
    struct export_file file = create_with_copies();
    if (simulation->has_default_stream)
        export_sql(&file, "CREATE TABLE TARGET_INFO_CUDA_STREAM (processId, streamId, flag);"
                          "INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (100, 7, 3), (100, 8, 1), (100, 9, 1)");
    simulate(simulation, &file);
    return file;
}

struct program *gpu_simulation_start(const struct simulation *simulation) {
    struct export_file file = gpu_simulation_create(simulation);
    return gpu_loop_start(&file);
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

/* Each of these programs has 9 ms of kernels in a step. Its fault costs a millisecond, or else is hidden
 * beside them. */
#define GEMM                                                                                                 \
    { DO_LAUNCH, "gemm", .ns = 9 * MS }
#define SYNC                                                                                                 \
    { .operation = DO_SYNC }
#define END                                                                                                  \
    { .operation = DO_END }

static struct program *start_fault(struct instruction fault, const char *zone, bool fires) {
    const struct instruction begin = {DO_BEGIN, .name = zone};
    fault.id = !fires;
    return fires ? START_SCRIPT(begin, fault, END, GEMM, SYNC) : START_SCRIPT(GEMM, begin, fault, END, SYNC);
}

struct program *gpu_case_input(bool fires) {
    return start_fault((struct instruction){DO_OS_CALL, "read", .ns = MS}, "next_batch", fires);
}

struct program *gpu_case_default_stream(bool fires) {
    return gpu_simulation_start(
        &(struct simulation){.threads = {{.script = {{DO_LAUNCH, "halo", MS, .id = 1}, GEMM, SYNC}}},
                             .steps = LOOP_FRAMES,
                             .has_default_stream = fires});
}

struct program *gpu_case_sync(bool fires) {
    const struct instruction begin = {DO_BEGIN, .name = "readback"}, work = {DO_WORK, "log", .ns = MS};
    return fires ? START_SCRIPT(GEMM, begin, SYNC, END, work) : START_SCRIPT(GEMM, work, SYNC);
}

struct program *gpu_case_harmless_sync(bool fires) {
    return START_SCRIPT(GEMM, {DO_WORK, "log", .ns = fires ? 7 * MS : 7300 * US},
                        {DO_BEGIN, .name = "readback"}, SYNC, END);
}

struct program *gpu_case_pageable_copy(bool fires) {
    return start_fault((struct instruction){DO_PAGEABLE_COPY, "cudaMemcpyAsync", .ns = MS}, "upload", fires);
}

struct program *gpu_case_synchronous_copy(bool fires) {
    return start_fault((struct instruction){DO_PINNED_COPY, "cudaMemcpy", .ns = MS}, "upload", fires);
}

struct program *gpu_case_pinned_copy(bool fires) {
    return start_fault((struct instruction){DO_PINNED_COPY, "cudaMemcpyAsync", .ns = MS}, "upload", fires);
}

/* A page moves for a millisecond while the kernel runs, on a fault or else by a prefetch. */
struct program *gpu_case_migration(bool fires) {
    struct export_file file = gpu_simulation_create(
        &(struct simulation){.threads = {{.script = {GEMM, SYNC}}}, .steps = LOOP_FRAMES});
    export_sql(&file,
               "INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY SELECT start + 1000000, start + 2000000, 0, 0, 0, "
               "globalPid, 4096, %d, 0, 0, %d FROM CUPTI_ACTIVITY_KIND_KERNEL",
               MIGRATION_TO_DEVICE, fires ? 2 : 1);
    return gpu_loop_start(&file);
}

struct program *gpu_case_communication(bool fires) {
    return START_SCRIPT(GEMM, {DO_LAUNCH, "ncclDevKernel_AllReduce", MS, .id = !fires}, SYNC);
}

struct program *gpu_case_allocation(bool fires) {
    return start_fault((struct instruction){DO_CUDA_CALL, "cudaMalloc", .ns = MS}, "setup", fires);
}

/* A launch takes 4 µs, and a kernel with its lag 3 µs. */
struct program *gpu_case_tiny_kernels(bool fires) {
    return start_fault((struct instruction){DO_LAUNCH, "add", 2 * US, .times = 600}, "update", fires);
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
    add_call(&file, "cudaDeviceSynchronize", (struct span){2 * US, 3000 * MS});
    gpu_add_kernel(&file, "check", second_ns, (struct span){second_ns, second_ns + 1000 * MS});
    return START(export_finish(&file));
}

struct program *gpu_case_lost_work(bool fires) {
    struct export_file file = gpu_simulation_create(
        &(struct simulation){.threads = {{.script = {GEMM, SYNC}}}, .steps = LOOP_FRAMES});
    export_sql(&file, "DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE rowid > %d", LOOP_FRAMES / 2 - fires);
    return gpu_loop_start(&file);
}

/* Each kernel is given to the launch of a later step. */
struct program *gpu_case_contradiction(bool fires) {
    struct export_file file = gpu_simulation_create(
        &(struct simulation){.threads = {{.script = {GEMM, SYNC}}}, .steps = LOOP_FRAMES});
    if (fires) export_sql(&file, "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET correlationId = correlationId + 6");
    return gpu_loop_start(&file);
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
