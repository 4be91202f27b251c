/* Which calls and ranges hold a thread up, by name and by evidence. Steps take 10 ms. */
#include "tests/support/check.h"
#include "tests/support/gpu_cases.h"

#define FOR_EACH_STEP(at_ns) for (int64_t at_ns = 0; (at_ns) < LOOP_FRAMES * FRAME_NS; (at_ns) += FRAME_NS)

static void assert_waits(struct export_file *file, double gpu_ms, double communication_ms) {
    struct program *program = gpu_loop_start(file);
    assert_near(number_at(program, "budget.gpu_wait_ms"), gpu_ms, 0.001);
    if (communication_ms >= 0)
        assert_near(number_at(program, "budget.communication_ms"), communication_ms, 0.001);
    program_end(program);
}

/* A call from 1 to 6 ms of each step, and a kernel that was launched before it. */
static struct export_file loop_with_call(const char *call, int64_t kernel_ns) {
    struct export_file file = gpu_loop_create();
    FOR_EACH_STEP(at_ns) {
        gpu_add_kernel(&file, "gemm", at_ns, (struct span){at_ns, at_ns + kernel_ns});
        export_call(&file, call, 0, at_ns + MS, at_ns + 6 * MS);
    }
    return file;
}

TEST(a_call_blocks_if_pending_work_ends_just_before_it) {
    static const char *const calls[] = {"cudaFree", "cudaMemset_v3020", "cuMemFreeHost", "hipFree",
                                        "hipMemset"};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        struct export_file file = loop_with_call(calls[i], 5980 * US);
        assert_waits(&file, 5, -1);
        file = loop_with_call(calls[i], 2 * MS);
        assert_waits(&file, 0, -1);
        file = loop_with_call(calls[i], 7 * MS);
        assert_waits(&file, 0, -1);
    }
}

TEST(a_sync_blocks_by_its_name) {
    static const char *const calls[] = {"cuCtxSynchronize", "hipDeviceSynchronize", "urQueueFinish"};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        struct export_file file = loop_with_call(calls[i], 2 * MS);
        assert_waits(&file, 5, -1);
    }
}

TEST(a_slow_call_beside_a_busy_queue_does_not_block) {
    struct export_file file = loop_with_call("cudaMalloc", 5980 * US);
    FOR_EACH_STEP(at_ns)
    gpu_add_kernel(&file, "add", at_ns + 10 * US, (struct span){at_ns + 5980 * US, at_ns + 9 * MS});
    assert_waits(&file, 0, -1);
}

TEST(an_implicit_sync_waits_for_the_gpu_but_is_not_counted_as_a_sync) {
    struct export_file file = loop_with_call("cudaMemset", 5980 * US);
    struct program *program = gpu_loop_start(&file);
    assert_near(number_at(program, "path.=gemm.ms"), 6, 0.1);
    assert_number(program, "gpu.blocking_calls.syncs", 0);
    program_end(program);
}

/* Queries of 2 µs from 1 to 2 ms of each step. */
static struct export_file polling_loop(int64_t pitch_ns, int64_t kernel_ns) {
    struct export_file file = gpu_loop_create();
    FOR_EACH_STEP(at_ns) {
        gpu_add_kernel(&file, "gemm", at_ns, (struct span){at_ns, at_ns + kernel_ns});
        for (int64_t ns = MS; ns <= 2 * MS; ns += pitch_ns)
            export_call(&file, "cudaEventQuery", 0, at_ns + ns, at_ns + ns + 2 * US);
    }
    return file;
}

TEST(a_tight_loop_of_queries_is_one_wait) {
    struct export_file file = polling_loop(10 * US, 1995 * US);
    assert_waits(&file, 1.002, -1);
    file = polling_loop(100 * US, 1995 * US);
    assert_waits(&file, 0, -1);
    file = polling_loop(10 * US, 500 * US);
    assert_waits(&file, 0, -1);
}

TEST(mapping_memory_is_allocating) {
    struct export_file file = gpu_loop_create();
    FOR_EACH_STEP(at_ns) {
        export_call(&file, "cuMemCreate", 0, at_ns, at_ns + MS);
        export_call(&file, "hipMemMap", 0, at_ns + MS, at_ns + 1500 * US);
        gpu_add_kernel(&file, "gemm", at_ns + 1500 * US, (struct span){at_ns + 1500 * US, at_ns + FRAME_NS});
    }
    struct program *program = gpu_loop_start(&file);
    assert_near(number_at(program, "findings.=loop-allocations.saving_ms"), 1.5, 0.01);
    program_end(program);
}

/* A range over the first 4 ms of each step, and a collective's kernel until 3 ms after its launch. */
static struct export_file collective_loop(const char *range, int64_t launch_ns) {
    struct export_file file = gpu_loop_create();
    loop_add_zone(&file, range, 0, 4 * MS);
    FOR_EACH_STEP(at_ns)
    gpu_add_kernel(&file, "ncclDevKernel_AllReduce", at_ns + launch_ns,
                   (struct span){at_ns + launch_ns, at_ns + launch_ns + 3 * MS});
    return file;
}

TEST(a_collective_that_is_only_queued_waits_for_nobody) {
    struct export_file file = collective_loop("all_reduce", 10 * US);
    assert_waits(&file, 0, 0);
    file = collective_loop("ncclAllReduce", 5 * MS);
    assert_waits(&file, 0, 0);
    file = collective_loop("gloo:all_reduce", 5 * MS);
    assert_waits(&file, 0, 4);
    file = collective_loop("all_reduce", 10 * US);
    FOR_EACH_STEP(at_ns) export_call(&file, "cudaStreamSynchronize", 0, at_ns + 20 * US, at_ns + 3020 * US);
    assert_waits(&file, 0, 4);
}

TEST(a_zone_called_backward_does_not_excuse_io) {
    struct export_file file = loop_create("fsync.sqlite");
    loop_add_frames(&file, "step", LOOP_FRAMES);
    loop_add_zone(&file, "backward", 4 * MS, 6 * MS);
    FOR_EACH_STEP(at_ns) export_os_call(&file, "fsync", at_ns + 4500 * US, at_ns + 9500 * US);
    struct program *program = gpu_loop_start(&file);
    assert_text(program, "findings.=io-wait.severity", "problem");
    program_end(program);
}

RUN_TESTS(CASE(a_call_blocks_if_pending_work_ends_just_before_it), CASE(a_sync_blocks_by_its_name),
          CASE(a_slow_call_beside_a_busy_queue_does_not_block),
          CASE(an_implicit_sync_waits_for_the_gpu_but_is_not_counted_as_a_sync),
          CASE(a_tight_loop_of_queries_is_one_wait), CASE(mapping_memory_is_allocating),
          CASE(a_collective_that_is_only_queued_waits_for_nobody),
          CASE(a_zone_called_backward_does_not_excuse_io))
