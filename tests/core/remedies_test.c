/* Each remedy is given where the file shows its evidence, and not where it only nearly does. */
#include "core/model/kernel_names.h"
#include "core/model/occupancy.h"
#include "tests/support/check.h"
#include "tests/support/torch_trace.h"

/* Takes the program, and ends it. */
static void check_advice(struct program *program, const char *part, bool is_wanted, int line) {
    check_text(program_report(program, REPORT_JSON), part, is_wanted, __FILE__, line);
    program_end(program);
}

#define assert_advises(program, part, is_wanted) check_advice(program, part, is_wanted, __LINE__)

static struct program *start_bound_by(const char *kernel, const char *args, const char *device, int streams) {
    struct torch_trace trace = {0};
    torch_add_steps(&trace);
    for (int at_us = 0; at_us < LOOP_FRAMES * STEP_US; at_us += STEP_US) {
        for (trace.stream = 0; trace.stream < streams; trace.stream++)
            torch_add_work(&trace, kernel, at_us + 2 * trace.stream, at_us + 10, STEP_US - 20, args);
        torch_add_call(&trace, "cudaDeviceSynchronize", at_us + 20, STEP_US - 22);
    }
    return START(torch_finish(&trace, "bound.json", device, 8));
}

#define ONE_BLOCK "'grid':[1,1,1],'block':[1,1,1]"

TEST(the_kernel_that_bounds_a_run_gets_its_remedy_and_then_the_command) {
    struct program *program = start_bound_by("add", ONE_BLOCK, "NVIDIA A100", 1);
    assert_contains(text_at(program, "findings.0.text"), "with 1 block of 1 thread for 100 SMs");
    assert_contains(text_at(program, "findings.0.advice"), "more blocks");
    assert_text(program, "findings.0.command", "ncu --set full -c 1 -k add PROGRAM");
    assert_near(number_at(program, "findings.0.saving_ms"), 9.88, 0.05);
    assert_null(program_json(program, "findings.=small-grid"));
    program_end(program);
    assert_advises(start_bound_by("add", FULL_GRID, "NVIDIA A100", 1), "Nsight Compute", true);
    assert_advises(start_bound_by("add", FULL_GRID, "AMD Instinct", 1),
                   "rocprof-compute profile -n kernel -k add --", true);
    assert_advises(start_bound_by("a;b", FULL_GRID, "NVIDIA A100", 1), "-k 'a;b' PROGRAM", true);
}

TEST(small_grids_are_no_fault_side_by_side_or_in_a_kernel_that_waits) {
    assert_advises(start_bound_by("add", ONE_BLOCK, "NVIDIA A100", 3), "more blocks", false);
    assert_advises(start_bound_by("spin_kernel", ONE_BLOCK, "NVIDIA A100", 1), "more blocks", false);
}

TEST(fp32_is_blamed_only_where_tensor_cores_lie_idle) {
    assert_advises(start_bound_by("sgemm_nn", FULL_GRID, "NVIDIA A100", 1), "bfloat16", true);
    assert_advises(start_bound_by("sgemm_tf32_nn", FULL_GRID, "NVIDIA A100", 1), "precision", false);
    assert_advises(start_bound_by("sgemm_nn", FULL_GRID, "NVIDIA GeForce GTX 1660", 1), "precision", false);
}

TEST(low_occupancy_is_told_with_its_limit_but_not_of_a_library) {
    const char *heavy = "'grid':[1000,1,1],'block':[128,1,1],'registers per thread':255";
    assert_advises(start_bound_by("solve", heavy, "NVIDIA A100", 1), "at most for its registers", true);
    assert_advises(start_bound_by("hgemm", heavy, "NVIDIA A100", 1), "occupancy of", false);
}

TEST(occupancy_follows_the_scarcest_resource) {
    const struct device_limits a100 = {108, 64, 32, 65536, 167936, .major = 8};
    const struct {
        uint32_t threads, registers, shared_bytes;
        enum occupancy_limit limit;
        double warps;
    } cases[] = {{256, 32, 0, LIMITED_BY_NOTHING, 64},
                 {256, 33, 0, LIMITED_BY_REGISTERS, 48},
                 {32, 16, 0, LIMITED_BY_BLOCK_SIZE, 32},
                 {128, 32, 49152, LIMITED_BY_SHARED_MEMORY, 12},
                 {128, 0, 0, LIMITED_BY_NOTHING, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct occupancy found =
            occupancy_of(&(struct gpu_operation){.block = {cases[i].threads, 1, 1},
                                                 .registers = cases[i].registers,
                                                 .shared_bytes = cases[i].shared_bytes},
                         &a100);
        assert_near(found.share, cases[i].warps / 64, 1e-9);
        assert_int_equal(found.limit, cases[i].limit);
    }
}

TEST(kernels_that_are_called_kernel_go_by_their_namespaces) {
    const char *cases[][2] = {{"void lib::gemm::kernel<lib::wgrad::Traits<int>>(P)", "wgrad::kernel"},
                              {"void internal::gemvx::kernel<int, a::b>(P)", "gemvx::kernel"},
                              {"void fluid::kernel(float*)", "fluid::kernel"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = kernel_wrapped_name("kernel", cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
    assert_null(kernel_wrapped_name("kernel", "kernel(float*)"));
}

/* Each step uploads, computes and downloads. */
static struct program *start_copies(const char *download_args) {
    struct torch_trace trace = {0};
    torch_add_steps(&trace);
    for (int at_us = 0; at_us < LOOP_FRAMES * STEP_US; at_us += STEP_US) {
        torch_add_work(&trace, "Memcpy HtoD (Pinned -> Device)", at_us, at_us + 10, 4000, "'bytes':4000000");
        torch_add_work(&trace, "solve", at_us + 2, at_us + 4010, 1000, FULL_GRID);
        torch_add_work(&trace, "Memcpy DtoH (Device -> Pinned)", at_us + 4, at_us + 5010, 4980,
                       download_args);
        torch_add_call(&trace, "cudaDeviceSynchronize", at_us + 20, STEP_US - 22);
    }
    return START_TORCH(&trace);
}

TEST(data_that_goes_up_and_down_is_to_stay_on_the_gpu) {
    assert_advises(start_copies("'bytes':4000000"), "downloads as much as it uploads", true);
    assert_advises(start_copies("'bytes':1000"), "downloads as much as it uploads", false);
}

/* Each step waits for a kernel in this zone, and then works while the GPU idles. */
static struct program *start_sync_in(const char *zone) {
    struct torch_trace trace = {0};
    torch_add_steps(&trace);
    torch_add_python(&trace, "train.py(12): train", 0, LOOP_FRAMES * STEP_US);
    for (int at_us = 0; at_us < LOOP_FRAMES * STEP_US; at_us += STEP_US) {
        torch_add_work(&trace, "solve", at_us, at_us + 5, 6000, FULL_GRID);
        torch_add_range(&trace, zone, at_us + 10, 6000, "");
        torch_add_call(&trace, "cudaStreamSynchronize", at_us + 11, 5997);
    }
    return START_TORCH(&trace);
}

TEST(a_wait_for_a_value_is_named_with_its_line) {
    assert_advises(start_sync_in("aten::item"), "That is .item()", true);
    assert_advises(start_sync_in("aten::item"), "in aten::item, from train (train.py:12)", true);
    assert_advises(start_sync_in("aten::nonzero"), "x[mask]", true);
    assert_advises(start_sync_in("aten::copy_"), ".item()", false);
}

static struct program *start_broadcast_in(const char *zone) {
    struct torch_trace trace = {0};
    torch_add_steps(&trace);
    for (int at_us = 0; at_us < LOOP_FRAMES * STEP_US; at_us += STEP_US) {
        torch_add_range(&trace, zone, at_us + 1, 10, "");
        torch_add_work(&trace, "ncclDevKernel_Broadcast_RING_LL", at_us + 2, at_us + 10, 3000, "");
        torch_add_work(&trace, "solve", at_us + 12, at_us + 3010, 6980, FULL_GRID);
        torch_add_call(&trace, "cudaDeviceSynchronize", at_us + 20, STEP_US - 22);
    }
    return START_TORCH(&trace);
}

TEST(only_ddps_own_broadcasts_are_of_buffers) {
    assert_advises(start_broadcast_in("DistributedDataParallel.forward"), "broadcast_buffers=False", true);
    assert_advises(start_broadcast_in("share_seed"), "broadcast_buffers", false);
}

/* The tenth step stalls in this zone, and from then on the compiled code has this number. */
static struct program *start_stall_in(const char *zone, int compilation) {
    struct torch_trace trace = {0};
    for (int step = 0, at_us = 0; step < LOOP_FRAMES; step++) {
        const int stall_us = step == 9 ? 8 * STEP_US : 0;
        char *name = string_printf("ProfilerStep#%d", step),
             *region = string_printf("Torch-Compiled Region: 0/%d", step < 9 ? 0 : compilation);
        torch_add_range(&trace, name, at_us, STEP_US + stall_us, "");
        if (stall_us) torch_add_range(&trace, zone, at_us + 1, stall_us, "");
        torch_add_range(&trace, region, at_us + stall_us + 2, STEP_US - 3, "");
        at_us += STEP_US + stall_us;
        free(name);
        free(region);
    }
    return START_TORCH(&trace);
}

TEST(a_recompile_needs_the_compiler_and_a_later_compilation) {
    assert_advises(start_stall_in("build_guards (dynamo_timed)", 1), "torch.compile recompiles", true);
    assert_advises(start_stall_in("build_guards (dynamo_timed)", 0), "recompiles", false);
    assert_advises(start_stall_in("save_checkpoint", 1), "recompiles", false);
}

static struct program *start_loading_in(const char *zone) {
    struct torch_trace trace = {0};
    torch_add_steps(&trace);
    for (int at_us = 0; at_us < LOOP_FRAMES * STEP_US; at_us += STEP_US) {
        torch_add_range(&trace, zone, at_us + 1, 8000, "");
        torch_add_work(&trace, "solve", at_us + 8010, at_us + 8015, 1000, FULL_GRID);
    }
    return START_TORCH(&trace);
}

TEST(a_slow_loader_is_told_whether_it_has_workers) {
    assert_advises(start_loading_in(INLINE_LOADER), "has no workers", true);
    assert_advises(start_loading_in("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"),
                   "raise num_workers", true);
    assert_advises(start_loading_in("next_batch"), "num_workers", false);
}

RUN_TESTS(CASE(the_kernel_that_bounds_a_run_gets_its_remedy_and_then_the_command),
          CASE(small_grids_are_no_fault_side_by_side_or_in_a_kernel_that_waits),
          CASE(fp32_is_blamed_only_where_tensor_cores_lie_idle),
          CASE(low_occupancy_is_told_with_its_limit_but_not_of_a_library),
          CASE(occupancy_follows_the_scarcest_resource),
          CASE(kernels_that_are_called_kernel_go_by_their_namespaces),
          CASE(data_that_goes_up_and_down_is_to_stay_on_the_gpu),
          CASE(a_wait_for_a_value_is_named_with_its_line), CASE(only_ddps_own_broadcasts_are_of_buffers),
          CASE(a_recompile_needs_the_compiler_and_a_later_compilation),
          CASE(a_slow_loader_is_told_whether_it_has_workers))
