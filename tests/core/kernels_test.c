/* The names, families and lengths of kernels, and the tools that are advised for them. */
#include "core/model/kernel_names.h"
#include "tests/support/check.h"
#include "tests/support/gpu_cases.h"

TEST(kernels_get_the_short_names_that_nsys_gives) {
    static const char *const names[][2] = {
        {"void at::native::(anonymous namespace)::pool<float, f(int)::{lambda()#1}>(int)", "pool"},
        {"std::enable_if<!(false), void>::type internal::gemvx::kernel<int>(a<b>)", "kernel"},
        {"std::enable_if<(((8)>(0)))&&a::ok<float>::value, void>::type a::norm<float, 8>(float*)", "norm"},
        {"std::enable_if<((4)<(9)), void>::type rope<4>(float*)", "rope"},
        {"ncclKernel_AllReduce(ncclDevComm*)", "ncclKernel_AllReduce"},
        {"Cijk_Ailk [clone .kd]", "Cijk_Ailk [clone .kd]"},
        {"(odd)", "(odd)"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t length = 0;
        const char *name = kernel_short_name(names[i][0], &length);
        assert_int_equal(length, strlen(names[i][1]));
        assert_memory_equal(name, names[i][1], length);
    }
}

TEST(families_know_other_makers_and_other_collectives) {
    static const struct {
        const char *name, *full_name;
        enum kernel_family family;
    } kernels[] = {
        {"Cijk_Alik_Bljk_BBS", "", FAMILY_MATMUL},
        {"igemm_wrw_gtcx2_nhwc", "", FAMILY_CONVOLUTION},
        {"cross_device_reduce_1stage", "", FAMILY_COMMUNICATION},
        {"multimem_all_reduce_kernel", "", FAMILY_COMMUNICATION},
        {"triton_poi_fused_add_all_reduce_3", "", FAMILY_REDUCTION},
        {"dispatch", "void deep_ep::internode_ll::dispatch<true, 7168>(void*)", FAMILY_COMMUNICATION},
        {"combine", "void deep_ep::intranode::combine<8>(void*)", FAMILY_COMMUNICATION},
        {"get_dispatch_layout", "void deep_ep::layout::get_dispatch_layout<256>(long*)", FAMILY_OTHER},
        {"dispatch", "void app::dispatch(deep_ep::Config)", FAMILY_OTHER}};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        char *variant = kernel_wrapped_name(kernels[i].name, kernels[i].full_name);
        assert_int_equal(family_of(variant ? variant : kernels[i].name), kernels[i].family);
        free(variant);
    }
}

TEST(the_next_tool_is_the_makers_own) {
    static const char *const tools[][2] = {{"cuLaunchKernel", "Nsight Compute"},
                                           {"hipExtModuleLaunchKernel", "ROCm Compute Profiler"},
                                           {"urEnqueueKernelLaunch", "VTune"},
                                           {"runFunction", "the device's maker"}};
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        struct export_file file = gpu_loop_create();
        for (int64_t step = 0; step < LOOP_FRAMES; step++) {
            export_call(&file, tools[i][0], step + 1, step * FRAME_NS, step * FRAME_NS + US);
            export_kernel(&file, "gemm", step + 1, 0, step * FRAME_NS, (step + 1) * FRAME_NS);
        }
        struct program *program = gpu_loop_start(&file);
        assert_contains(text_at(program, "findings.=gpu-busy.advice"), tools[i][1]);
        program_end(program);
    }
}

TEST(an_overlong_kernel_counts_at_its_usual_length) {
    struct program *program = gpu_case_overlong_kernel(true);
    assert_number(program, "gpu.devices.0.busy_percent", 50);
    assert_number(program, "zones.=step.gpu_ms", 5 * LOOP_FRAMES);
    program_end(program);
}

/* In each of `steps`, a kernel of 8 ms runs beside two of 2 ms. */
static void assert_overlaps_are_kept(int64_t steps, bool in_one_graph) {
    struct export_file file = gpu_loop_create();
    for (int64_t step = 0; step < steps; step++) {
        for (int64_t i = 0; i < 3; i++) {
            const int64_t at_ns = step * FRAME_NS + 2 * i * MS, id = 3 * step + 1 + (in_one_graph ? 0 : i);
            if (!i || !in_one_graph) export_call(&file, "cudaGraphLaunch", id, at_ns, at_ns + US);
            export_kernel(&file, i ? "add" : "gemm", id, 0, at_ns, at_ns + (i ? 2 : 8) * MS);
        }
    }
    struct program *program = gpu_loop_start(&file);
    assert_number(program, "gpu.devices.0.compute_ms", 12 * (double)steps);
    assert_number(program, "gpu.devices.0.compute_union_ms", 8 * (double)steps);
    program_end(program);
}

TEST(a_graphs_nodes_and_merged_queues_may_overlap) {
    assert_overlaps_are_kept(1, true);
    assert_overlaps_are_kept(LOOP_FRAMES, false);
}

TEST(a_zone_nested_in_itself_counts_its_kernels_once) {
    struct export_file file = gpu_loop_create();
    loop_add_zone(&file, "arange", MS, 6 * MS);
    loop_add_zone(&file, "helper", 2 * MS, 4 * MS);
    loop_add_zone(&file, "arange", 3 * MS, 2 * MS);
    for (int64_t at_ns = 4 * MS; at_ns < LOOP_FRAMES * FRAME_NS; at_ns += FRAME_NS)
        gpu_add_kernel(&file, "fill", at_ns, (struct span){at_ns, at_ns + MS});
    struct program *program = gpu_loop_start(&file);
    assert_number(program, "zones.=arange.gpu_ms", LOOP_FRAMES);
    assert_number(program, "zones.=helper.gpu_ms", LOOP_FRAMES);
    program_end(program);
}

RUN_TESTS(CASE(kernels_get_the_short_names_that_nsys_gives),
          CASE(families_know_other_makers_and_other_collectives), CASE(the_next_tool_is_the_makers_own),
          CASE(an_overlong_kernel_counts_at_its_usual_length),
          CASE(a_graphs_nodes_and_merged_queues_may_overlap),
          CASE(a_zone_nested_in_itself_counts_its_kernels_once))
