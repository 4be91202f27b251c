/* What bounds the GPU, its budget, the names of kernels, physical devices and counters. */
#include <inttypes.h>
#include <string.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/model/kernel_names.h"
#include "tests/support/check.h"
#include "tests/support/gpu_cases.h"
#include "tests/support/summaries.h"

/* Takes the program. */
static void assert_verdict(struct program *program, enum gpu_bound bound, const char *code, enum waste waste,
                           const char *zone) {
    const struct finding *verdict = run_findings(program->study.runs)->items;
    assert_int_equal(verdict->bound, bound);
    assert_string_equal(verdict->code, code);
    assert_int_equal(verdict->grounds->waste, waste);
    assert_string_equal(verdict->zone ? verdict->zone : "", zone);
    assert_text(program, "gpu.bound", BOUND_NAMES[bound]);
    program_end(program);
}

/* One kernel in each step. */
static struct export_file loop_with_kernel(const char *name, int64_t offset_ns, int64_t length_ns) {
    struct export_file file = gpu_loop_create();
    for (int64_t at_ns = offset_ns; at_ns < LOOP_FRAMES * FRAME_NS; at_ns += FRAME_NS)
        gpu_add_kernel(&file, name, at_ns, (struct span){at_ns, at_ns + length_ns});
    return file;
}

static const struct instruction SYNC = {.operation = DO_SYNC}, GEMM = {DO_LAUNCH, "sgemm", .ns = 3 * MS};

TEST(a_busy_gpu_is_bound_by_its_own_work) {
    assert_verdict(START_SCRIPT(GEMM, SYNC), BOUND_COMPUTE, "gpu-busy", WASTE_NONE, "");
    assert_verdict(START_SCRIPT(GEMM, {DO_LAUNCH, "ncclKernel_AllReduce", .ns = 7 * MS}, SYNC),
                   BOUND_COMMUNICATION, "gpu-busy", WASTE_COMMUNICATION, "");
    assert_verdict(START_SCRIPT({DO_PAGEABLE_COPY, "cudaMemcpyAsync", .ns = 7 * MS}, GEMM, SYNC), BOUND_COPY,
                   "gpu-busy", WASTE_PAGEABLE_COPIES, "");
    struct export_file file = loop_with_kernel("sgemm", 9 * MS, MS);
    export_sql(
        &file,
        "CREATE TABLE VULKAN_WORKLOAD AS SELECT start, start + 8000000 AS end, globalTid, 0 AS gpu, "
        "NULL AS textId FROM NVTX_EVENTS; INSERT INTO VULKAN_WORKLOAD SELECT start, end, globalTid, 0, 1 "
        "FROM VULKAN_WORKLOAD");
    assert_verdict(gpu_loop_start(&file), BOUND_GRAPHICS, "gpu-busy", WASTE_NONE, "");
}

TEST(an_idle_gpu_is_bound_by_what_its_thread_does) {
    assert_verdict(START_SCRIPT({DO_WORK, "parse", .ns = 7 * MS}, GEMM, SYNC), BOUND_HOST, "gpu-idle",
                   WASTE_HOST, "parse");
    assert_verdict(START_SCRIPT({DO_WORK, "next_batch", .ns = 7 * MS}, GEMM, SYNC), BOUND_INPUT, "gpu-idle",
                   WASTE_INPUT, "next_batch");
    for (int syncs = 0; syncs < 2; syncs++) {
        struct export_file file = gpu_loop_create();
        loop_add_zone(&file, "optimizer", 0, 8 * MS);
        for (int64_t at_ns = 0; at_ns < LOOP_FRAMES * FRAME_NS; at_ns += 100 * US) {
            gpu_add_kernel(&file, "add", at_ns, (struct span){at_ns + 2 * US, at_ns + 42 * US});
            if (syncs) export_call(&file, "cudaDeviceSynchronize", 0, at_ns + 2 * US, at_ns + 45 * US);
        }
        assert_verdict(gpu_loop_start(&file), syncs ? BOUND_SYNC : BOUND_LAUNCH, "gpu-idle",
                       syncs ? WASTE_SYNCS : WASTE_DISPATCH, "optimizer");
    }
}

TEST(a_small_problem_comes_after_the_kernel_that_takes_the_time) {
    struct program *program =
        START_SCRIPT({DO_LAUNCH, "sgemm", .ns = 13 * MS}, SYNC, {DO_WORK, "log", .ns = MS});
    assert_text(program, "findings.1.code", "sync-wait");
    assert_text(program, "findings.1.severity", "problem");
    assert_verdict(program, BOUND_COMPUTE, "gpu-busy", WASTE_NONE, "");
}

TEST(communication_on_the_kernels_stream_is_said_to_be) {
    struct program *program = gpu_case_communication(true);
    assert_contains(text_at(program, "findings.=exposed-communication.text"), "shares the kernels' stream");
    program_end(program);
}

TEST(the_queue_delay_is_the_median_over_launches_and_summaries_keep_it) {
    struct export_file file = export_create(scratch_path("queue.sqlite"));
    static const int64_t delays_ms[] = {9, 1, 2, 30, 0};
    for (int i = 0; i < (int)COUNT_OF(delays_ms); i++) {
        const int64_t return_ns = (100 * i + 1) * MS, start_ns = return_ns + delays_ms[i] * MS;
        export_call(&file, "cudaGraphLaunch", i + 1, return_ns - MS, return_ns);
        for (int node = 0; node < 4; node++)
            export_kernel(&file, "node", i + 1, 0, start_ns + node * MS, start_ns + (node + 1) * MS);
    }
    export_call(&file, "cudaLaunchKernel", 10, 500 * MS, 503 * MS);
    export_kernel(&file, "early", 10, 1, 501 * MS, 502 * MS);
    export_kernel(&file, "unlaunched", 11, 2, 501 * MS, 502 * MS);
    struct program *program = START(export_finish(&file), "--phase", "all");
    for (int round = 0; round < 2; round++) {
        if (round) program = START(summary_of(program, "queue.json"));
        assert_number(program, "gpu.devices.0.queue_delay_p50_ms", 2);
        assert_number(program, "gpu.devices.1.queue_delay_p50_ms", 0);
        assert_not_recorded(program, "gpu.devices.2.queue_delay_p50_ms");
    }
    program_end(program);
}

TEST(a_kit_app_is_known_by_its_threads_and_never_idles) {
    struct export_file file = export_create(scratch_path("kit.sqlite"));
    export_sql(&file, "CREATE TABLE ThreadNames AS SELECT %" PRId64 " AS nameId, 1 AS globalTid",
               export_string(&file, "carb.tasking3"));
    gpu_add_kernel(&file, "first", 0, (struct span){0, MS});
    gpu_add_kernel(&file, "second", 900 * MS, (struct span){900 * MS, 901 * MS});
    struct program *program = START(export_finish(&file));
    assert_true(cJSON_IsNull(program_json(program, "gpu.bound")));
    assert_null(program_json(program, "findings.=gpu-idle"));
    assert_null(program_json(program, "findings.=gpu-gap"));
    assert_contains(program_report(program, REPORT_TEXT), "--/app/profilerBackend=nvtx");
    program_end(program);
}

TEST(the_budget_equals_a_plain_loop_and_idle_time_adds_up) {
    enum { SLOTS = 2000, SLOT_NS = LOOP_FRAMES * FRAME_NS / SLOTS, PIECES = 150, IDLE = BUSY_PART_COUNT };
    for (uint64_t round = 0, seed = 0; round < 10; round++) {
        struct export_file file = gpu_loop_create();
        int64_t parts[SLOTS], wanted_ns[IDLE + 1] = {0};
        for (int slot = 0; slot < SLOTS; slot++) parts[slot] = IDLE;
        for (int i = 0; i < PIECES; i++) {
            const int64_t from = random_below(&seed, SLOTS), length = 1 + random_below(&seed, 30),
                          to = MIN(from + length, SLOTS), part = random_below(&seed, BUSY_GRAPHICS);
            const struct span work = {from * SLOT_NS, to * SLOT_NS};
            if (part == BUSY_COPY)
                gpu_add_copy(&file, i % 2 ? "cudaMemcpy" : NULL, PAGEABLE_MEMORY, work);
            else
                gpu_add_kernel(&file, part == BUSY_COMPUTE ? "gemm" : "ncclSend", work.start_ns, work);
            for (int64_t slot = from; slot < to; slot++) parts[slot] = MIN(parts[slot], part);
        }
        for (int slot = 0; slot < SLOTS; slot++) wanted_ns[parts[slot]] += SLOT_NS;
        export_sql(&file, "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET streamId = 10 + rowid");
        struct program *program = gpu_loop_start(&file);
        const struct run *run = &program->study.runs[0];
        const struct gpu_figures *gpu = run_gpu(run);
        for (int part = 0; part < IDLE; part++)
            assert_int_equal(gpu->devices.items[0].budget_ns[part], wanted_ns[part]);
        assert_int_equal(gpu->devices.items[0].idle_ns, wanted_ns[IDLE]);
        assert_int_equal(idle_split_ns(&gpu->idle.total), wanted_ns[IDLE]);
        assert_int_equal(idle_split_ns(&gpu->idle.by_zone[pool_find_text(&run->trace->zones, "step")]),
                         wanted_ns[IDLE]);
        program_end(program);
    }
}

TEST(a_wrapper_is_named_for_what_it_wraps) {
    static const char *const cases[][3] = {
        {"Kernel2", "void cutlass::Kernel2<my_gemm_kernel>(T1::Params)", "my_gemm_kernel"},
        {"vectorized_elementwise_kernel",
         "void at::native::vectorized_elementwise_kernel<(int)4, at::native::CUDAFunctor_add<float>, X>(int)",
         "add [vectorized]"},
        {"elementwise_kernel",
         "void elementwise_kernel<128, 2, void gpu_kernel_impl<BinaryFunctor<c10::Half, float, float, "
         "<unnamed>::DivFunctor<float>>>(X &)::[lambda(int) (instance 1)]>(int, T3)",
         "Div [strided]"},
        {"cuda_parallel_launch_local_memory",
         "void Kokkos::Impl::cuda_parallel_launch_local_memory<Kokkos::Impl::ParallelFor<Stencil, P>>(T1)",
         "Stencil [Kokkos]"},
        {"forall", "void forall<advect(Grid &)::[lambda(int) (instance 2)]>(T1)", "advect [forall]"},
        {"solve", "void solve<Traits<4>>(int)", NULL},
        {"Kernel", "void Kernel<(int)4, float>(Mesh)", NULL},
        {"Kernel", "Kernel<", NULL},
        {"", "<>", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = kernel_wrapped_name(cases[i][0], cases[i][1]);
        assert_string_equal(name ? name : "(none)", cases[i][2] ? cases[i][2] : "(none)");
        free(name);
    }
    assert_int_equal(family_of("convexHull"), FAMILY_OTHER);
    assert_int_equal(family_of("xmma_implicit_gemm"), FAMILY_CONVOLUTION);
    assert_int_equal(family_of("ncclDevKernel_AllReduce"), FAMILY_COMMUNICATION);
}

TEST(variants_split_a_short_name) {
    struct program *program = START("--phase=all", "tests/captures/faults/wrapper-kernels.sqlite");
    assert_number(program, "gpu.kernels.=Kernel2.total_ms", 50);
    assert_number(program, "gpu.variants.=demo_gemm_nn.total_ms", 30);
    assert_text(program, "gpu.variants.=demo_gemm_nn.short_name", "Kernel2");
    assert_number(program, "gpu.families.=convolution.total_ms", 20);
    assert_contains(text_at(program, "findings.=heaviest-kernel.text"), "attention takes");
    assert_contains(program_press(program, "6a/cutlass<Enter>"), "demo_conv_fprop");
    program_end(program);
}

TEST(processes_that_disagree_about_a_device_get_the_hardwares_ids) {
    struct program *program = START("tests/captures/faults/device-per-process.sqlite");
    assert_text(program, "gpu.devices.1.name", "Demo GPU B");
    assert_number(program, "gpu.devices.0.busy_percent", 45);
    assert_number(program, "gpu.devices.1.busy_percent", 45);
    program_end(program);
    struct export_file file = loop_with_kernel("gemm", 0, MS);
    export_sql(
        &file,
        "CREATE TABLE TARGET_INFO_GPU (id, name); INSERT INTO TARGET_INFO_GPU VALUES (0, 'A'), (1, 'B');"
        "CREATE TABLE TARGET_INFO_CUDA_DEVICE AS SELECT 1 AS gpuId, 0 AS cudaId, 100 AS pid");
    program = gpu_loop_start(&file);
    assert_number(program, "gpu.devices.0.id", 0);
    assert_text(program, "gpu.devices.0.name", "B");
    program_end(program);
}

TEST(counters_have_means_for_the_scope_and_for_a_zone) {
    struct export_file file = loop_with_kernel("gemm", 0, 5 * MS);
    loop_add_zone(&file, "forward", 0, 5 * MS);
    export_sql(
        &file,
        "CREATE TABLE TARGET_INFO_GPU_METRICS (typeId, metricId, metricName);"
        "INSERT INTO TARGET_INFO_GPU_METRICS VALUES (256, 1, 'SMs Active [Throughput %%]'),"
        " (256, 2, 'GPC Clock Frequency [MHz]');"
        "CREATE TABLE GPU_METRICS AS SELECT start + 6000000 AS timestamp, 256 AS typeId, 1 AS metricId,"
        " 0 AS value FROM CUPTI_ACTIVITY_KIND_KERNEL;"
        "INSERT INTO GPU_METRICS SELECT start, 256, 1, 80 FROM CUPTI_ACTIVITY_KIND_KERNEL;"
        "INSERT INTO GPU_METRICS VALUES (5, 256, 2, 2500000000 - 4294967296);"
        "CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS (start, deviceId, bytes, memKind, memoryOperationType);"
        "INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES (50000000, 0, 4096, 2, 1), (0, 0, 4096, 2, 0),"
        " (0, 0, 999, 1, 0);"
        "CREATE TABLE CUDA_UM_GPU_PAGE_FAULT_EVENTS (start, deviceId, numberOfPageFaults);"
        "INSERT INTO CUDA_UM_GPU_PAGE_FAULT_EVENTS VALUES (1, 0, 3), (2, 0, 4)");
    struct program *program = gpu_loop_start(&file);
    assert_number(program, "counters.=SMs Active.mean", 40);
    assert_number(program, "counters.=GPC Clock Frequency.max", 2500);
    assert_number(program, "counters.=Device memory.mean", 1024);
    assert_number(program, "counters.=Device memory.max", 4096);
    assert_number(program, "counters.=GPU page faults.total", 7);
    program_view(program, 120, 60);
    assert_contains(program_press(program, "4"), "SMs Active");
    const char *page = program_press(program, "3/forward<Enter><Enter>");
    assert_contains(page, "GPU work that it launches");
    assert_contains(page, "80 %");
    program_end(program);
}

static const char *write_timed_loop(const char *name, int64_t kernel_ns) {
    struct export_file file = loop_create(name);
    loop_add_frames(&file, "step", LOOP_FRAMES);
    loop_add_zone(&file, "forward", 0, MS);
    for (int64_t at_ns = 0; at_ns < LOOP_FRAMES * FRAME_NS; at_ns += FRAME_NS)
        gpu_add_kernel(&file, "gemm", at_ns, (struct span){at_ns, at_ns + kernel_ns});
    return export_finish(&file);
}

TEST(a_comparison_says_who_launches_the_kernel_that_changed) {
    struct program *program = START("--marker=step", write_timed_loop("before.sqlite", 2 * MS),
                                    write_timed_loop("after.sqlite", 5 * MS));
    const char *table = strstr(program_report(program, REPORT_TEXT), "Who launches gemm");
    assert_non_null(table);
    assert_contains(table, "forward  2.00 ms  5.00 ms  +3.00 ms");
    program_end(program);
}

RUN_TESTS(CASE(the_queue_delay_is_the_median_over_launches_and_summaries_keep_it),
          CASE(a_comparison_says_who_launches_the_kernel_that_changed),
          CASE(a_busy_gpu_is_bound_by_its_own_work),
          CASE(a_small_problem_comes_after_the_kernel_that_takes_the_time),
          CASE(communication_on_the_kernels_stream_is_said_to_be),
          CASE(an_idle_gpu_is_bound_by_what_its_thread_does),
          CASE(a_kit_app_is_known_by_its_threads_and_never_idles),
          CASE(the_budget_equals_a_plain_loop_and_idle_time_adds_up),
          CASE(a_wrapper_is_named_for_what_it_wraps), CASE(variants_split_a_short_name),
          CASE(processes_that_disagree_about_a_device_get_the_hardwares_ids),
          CASE(counters_have_means_for_the_scope_and_for_a_zone))
