/* The rules about the program, each on both sides of its condition. Frames take 10 ms unless planted. */
#include "tests/support/check.h"
#include "tests/support/gpu_cases.h"
#include "tests/support/kit_cases.h"
#include "tests/support/loop_cases.h"
#include "tests/support/rule_cases.h"
#include "tests/support/torch_trace.h"

/* `count` frames from `first` on take `slow_ns`. Their extra time is in the zone physics, in rebuild(). */
static struct program *start_slow_frames(int first, int count, int64_t slow_ns) {
    struct export_file file = loop_create("slow.sqlite");
    int64_t at_ns = 0;
    for (int i = 0; i < LOOP_FRAMES; i++) {
        const int64_t end_ns = at_ns + (i >= first && i < first + count ? slow_ns : FRAME_NS);
        export_range(&file, KIT_MARKER, at_ns, end_ns);
        export_range(&file, "input", at_ns + MS, at_ns + 3 * MS);
        export_range(&file, "physics", at_ns + 3 * MS, end_ns - MS);
        loop_add_samples(&file, "update", at_ns, at_ns + FRAME_NS - MS);
        loop_add_samples(&file, "rebuild", at_ns + FRAME_NS - MS, end_ns - MS);
        at_ns = end_ns;
    }
    return START(export_finish(&file));
}

static struct program *one_hitch(bool fires) {
    return start_slow_frames(10, 1, fires ? 24 * MS : 20 * MS);
}

static struct program *no_hitch(bool fires) {
    return one_hitch(!fires);
}

static struct program *many_hitches(bool fires) {
    return start_slow_frames(10, fires ? 3 : 2, 30 * MS);
}

static struct program *few_hitches(bool fires) {
    return many_hitches(!fires);
}

static struct program *load_mid_run(bool fires) {
    return start_slow_frames(10, 1, fires ? 51 * MS : 50 * MS);
}

static struct program *load_at_start(bool fires) {
    return start_slow_frames(0, 1, fires ? 51 * MS : 50 * MS);
}

static struct program *gaps(bool fires) {
    struct export_file file = loop_create("gaps.sqlite");
    const int64_t period_ns = FRAME_NS + (fires ? 2 * MS : MS);
    for (int64_t at_ns = 0; at_ns < LOOP_FRAMES * period_ns; at_ns += period_ns) {
        export_range(&file, KIT_MARKER, at_ns, at_ns + FRAME_NS);
        export_range(&file, "save", at_ns + FRAME_NS, at_ns + period_ns);
        loop_add_samples(&file, "update", at_ns, at_ns + FRAME_NS);
        loop_add_samples(&file, "write_log", at_ns + FRAME_NS, at_ns + period_ns);
    }
    return START(export_finish(&file));
}

static struct program *two_processes(bool fires) {
    struct export_file file = loop_create("processes.sqlite");
    const int64_t slower_ns = fires ? 12 * MS : 11 * MS;
    loop_add_frames(&file, KIT_MARKER, LOOP_FRAMES);
    export_on_thread(&file, 200, 200);
    for (int i = 0; i < LOOP_FRAMES; i++) export_range(&file, KIT_MARKER, i * slower_ns, (i + 1) * slower_ns);
    return START(export_finish(&file));
}

/* One kernel at the start of each frame. */
static void add_kernels(struct export_file *file, int device, int64_t length_ns) {
    for (int i = 0; i < LOOP_FRAMES; i++) {
        const int correlation = 1 + device * LOOP_FRAMES + i;
        export_call(file, "cudaLaunchKernel", correlation, i * FRAME_NS, i * FRAME_NS + 1000);
        export_kernel(file, "gemm", correlation, device, i * FRAME_NS, i * FRAME_NS + length_ns);
    }
}

static struct program *idle_gpu(bool fires) {
    return START_SCRIPT({DO_LAUNCH, "gemm", .ns = fires ? 7500 * US : 8100 * US}, {.operation = DO_SYNC},
                        {DO_WORK, "load", .ns = fires ? 2500 * US : 1900 * US});
}

static struct program *busy_gpu(bool fires) {
    return idle_gpu(!fires);
}

static struct program *two_devices(bool fires) {
    struct export_file file = gpu_simulation_create(&(struct simulation){
        .threads = {{.script = {{DO_LAUNCH, "gemm", .ns = 5 * MS},
                                {DO_LAUNCH, "gemm", fires ? 6 * MS : 11 * MS / 2, .id = 1},
                                {.operation = DO_SYNC}}}},
        .steps = LOOP_FRAMES});
    export_sql(&file, "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET deviceId = streamId - 7");
    return gpu_loop_start(&file);
}

static struct program *kit_kernels(bool fires) {
    struct export_file file = loop_create("kernels.sqlite");
    loop_add_frames(&file, KIT_MARKER, LOOP_FRAMES);
    add_kernels(&file, 0, fires ? MS : MS - 1000);
    return START(export_finish(&file));
}

static struct program *gil_wait(bool fires) {
    struct export_file file = loop_create("gil.sqlite");
    loop_add_frames(&file, KIT_MARKER, LOOP_FRAMES);
    loop_add_zone(&file, GIL_WAITING, MS, fires ? MS / 2 : MS / 2 - 1000);
    loop_add_zone(&file, GIL_HOLDING, 2 * MS, 7 * MS);
    return START(export_finish(&file));
}

static struct program *only_samples(bool fires) {
    struct export_file file = loop_create("samples.sqlite");
    loop_add_samples(&file, "parse", 0, 3 * MS);
    loop_add_samples(&file, "solve", 3 * MS, 10 * MS);
    if (!fires) export_range(&file, "work", 0, 10 * MS);
    return START(export_finish(&file));
}

static struct program *only_calls(bool fires) {
    struct export_file file = loop_create("calls.sqlite");
    export_os_call(&file, "ioctl", 0, 1000);
    export_os_call(&file, "ioctl", 900 * MS, 900 * MS + 1000);
    if (!fires) export_range(&file, "work", 0, 10 * MS);
    return START(export_finish(&file));
}

static struct program *only_zones(bool fires) {
    return only_samples(!fires);
}

/* A saving is the planted extra time, shared over the runtime frames. */
static const struct rule_case CASES[] = {
    {"hitches", one_hitch, SEVERITY_PROBLEM, 14.0 / LOOP_FRAMES, "physics", MAIN_THREAD, "rebuild"},
    {"hitches", few_hitches, SEVERITY_PROBLEM, 2 * 20.0 / LOOP_FRAMES, "physics", MAIN_THREAD, "rebuild"},
    {"uneven-frames", many_hitches, SEVERITY_PROBLEM, 3 * 20.0 / LOOP_FRAMES, "physics", MAIN_THREAD,
     "rebuild"},
    {"frame-gaps", gaps, SEVERITY_PROBLEM, 2, "save", MAIN_THREAD, "write_log"},
    {"loading-frames", load_mid_run, SEVERITY_PROBLEM, 41.0 / (LOOP_FRAMES - 1), "physics", MAIN_THREAD,
     "rebuild"},
    {"loading-frames", load_at_start, SEVERITY_NOTE, 0, "physics", MAIN_THREAD, "rebuild"},
    {"process-lags", two_processes, SEVERITY_PROBLEM, .saving_ms = 2},
    {"gpu-idle", idle_gpu, SEVERITY_PROBLEM, 2.5, "load", .thread = MAIN_THREAD},
    {"gpu-busy", .start = busy_gpu},
    GPU_COST_CASES,
    TORCH_CASES,
    {"device-lags", two_devices, SEVERITY_PROBLEM, .saving_ms = 1},
    {"heaviest-kernel", .start = kit_kernels},
    {"gil-wait", gil_wait, SEVERITY_PROBLEM, 0.5, .thread = MAIN_THREAD},
    {"steady-frames", no_hitch, .zone = "physics", MAIN_THREAD, "update"},
    LOOP_CASES,
    KIT_FINDING_CASES,
    {"heaviest-zone", only_zones, .zone = "work"},
    {"heaviest-function", only_samples, .thread = MAIN_THREAD, "solve"},
    {"no-cause-seen", .start = only_calls},
};

TEST(each_rule_fires_on_its_case_and_not_on_a_near_miss) {
    assert_int_equal(rule_cases_count_wrong(CASES, COUNT_OF(CASES), ABOUT_PROGRAM), 0);
}

TEST(every_rule_about_the_program_has_a_case) {
    assert_int_equal(rule_cases_count_missing(CASES, COUNT_OF(CASES), ABOUT_PROGRAM), 0);
}

/* Otherwise one rule's case could pass for another's. */
TEST(no_two_rules_share_a_code) {
    for (const struct rule *rule = RULES; rule->code; rule++)
        for (const struct rule *earlier = RULES; earlier < rule; earlier++)
            assert_string_not_equal(earlier->code, rule->code);
}

/* A wait of 40 µs after each sample, as the sampler takes the GIL. */
TEST(the_samplers_own_cost_is_no_problem) {
    struct export_file file = loop_create("sampler.sqlite");
    loop_add_frames(&file, KIT_MARKER, LOOP_FRAMES);
    loop_add_samples(&file, "update", 0, LOOP_FRAMES * FRAME_NS);
    for (int64_t at_ns = 0; at_ns < LOOP_FRAMES * FRAME_NS; at_ns += MS / 2)
        export_range(&file, GIL_WAITING, at_ns + 1000, at_ns + 41000);
    struct program *program = START(export_finish(&file));
    const char *report = program_report(program, REPORT_JSON);
    assert_contains(report, "Python sampler takes the GIL");
    assert_null(strstr(report, "\"problem\""));
    program_end(program);
}

RUN_TESTS(CASE(the_samplers_own_cost_is_no_problem), CASE(each_rule_fires_on_its_case_and_not_on_a_near_miss),
          CASE(every_rule_about_the_program_has_a_case), CASE(no_two_rules_share_a_code))
