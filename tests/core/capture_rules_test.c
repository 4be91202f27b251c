/* The rules about the capture, each on both sides of its condition. */
#include <inttypes.h>
#include <sys/stat.h>

#include "core/base/limits.h"
#include "tests/support/check.h"
#include "tests/support/gpu_cases.h"
#include "tests/support/kit_cases.h"
#include "tests/support/rule_cases.h"
#include "tests/support/sampled_program.h"
#include "tests/support/tracy_file.h"

#define REPORT_HEAD "NVIDIA Tegra Profiler Report\n"
#define EVENT_COLUMNS "name,src_file,src_line,ns_since_start,exec_time_ns"

static struct export_file steady_loop(const char *name) {
    struct export_file file = loop_create(name);
    loop_add_frames(&file, KIT_MARKER, LOOP_FRAMES);
    return file;
}

static struct program *report_beside(bool fires) {
    struct export_file file = steady_loop("stale.sqlite");
    scratch_write_text("stale.nsys-rep",
                       fires ? REPORT_HEAD "-52\006Offset" : REPORT_HEAD "-90000000000002\006Offset");
    return START(export_finish(&file));
}

/* The stand-in for nsys copies an export that lies beside it. An old file has the export's name, or none. */
static struct program *newer_tracy(bool fires) {
    const struct buffer contents = tracy_contents(&(struct tracy_plan){.frames = 5});
    if (fires) contents.text[TRACY_MINOR_AT]++;
    const char *path = tracy_pack(scratch_path("run.tracy"), contents.text, contents.length,
                                  (struct tracy_packing){.streams = 1});
    free(contents.text);
    return START(path);
}

static struct program *export_name_taken(bool fires) {
    struct export_file file = steady_loop("nsys.sqlite");
    export_finish(&file);
    const char *nsys =
        scratch_write_text("nsys", "#!/bin/sh\n"
                                   "while [ $# -gt 1 ] && [ \"$1\" != --output ]; do shift; done\n"
                                   "[ \"$1\" != --output ] || cp \"$0.sqlite\" \"$2\"\n");
    assert_int_equal(chmod(nsys, S_IRWXU), 0);
    scratch_write_text(fires ? "taken.sqlite" : "other.sqlite", "old");
    setenv("NVTOP_REPORT_NSYS", nsys, true);
    struct program *program =
        START(scratch_write_text(fires ? "taken.nsys-rep" : "free.nsys-rep", REPORT_HEAD));
    unsetenv("NVTOP_REPORT_NSYS");
    return program;
}

static struct program *start_exported_with(const char *option, const char *value) {
    struct export_file file = steady_loop("part.sqlite");
    export_sql(&file,
               "CREATE TABLE META_DATA_EXPORT (name, value);"
               "INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_PARAM_%s_TO_EXPORT', '%s')",
               option, value);
    return START(export_finish(&file));
}

static struct program *some_times(bool fires) {
    return start_exported_with("TIMES", fires ? "0s/1s" : "");
}

static struct program *some_tables(bool fires) {
    return start_exported_with("TABLES", fires ? "NVTX_EVENTS" : "");
}

static struct program *stackless_samples(bool fires) {
    return START(fires ? CAPTURE("train-no-json") : CAPTURE("train-blobs"));
}

static struct program *short_sampled_steps(bool fires) {
    struct sampled_program made = {.file = loop_create("coarse.sqlite")};
    for (int step = 0; step < 40; step++) {
        sampled_spend(&made, (fires ? 5 : 8) * MS, "main:11");
        sampled_spend(&made, 3 * MS, "main:12");
    }
    return START(export_finish(&made.file));
}

static struct program *traced_nvtx(bool fires) {
    struct export_file file = steady_loop("traced.sqlite");
    loop_add_zone(&file, fires ? "nvtx.nvtx.__enter__" : "contextlib.__enter__", MS, MS);
    return START(export_finish(&file));
}

/* The capture runs on for half a second after the last traced call, or for just less. */
static struct program *lost_hook(bool fires) {
    struct export_file file = loop_create("hook.sqlite");
    export_range(&file, "__main__.setup", MS, 5 * MS);
    loop_add_frames(&file, KIT_MARKER, 50);
    export_sql(&file, "UPDATE ANALYSIS_DETAILS SET duration = %" PRId64, fires ? 505 * MS : 504 * MS);
    return START(export_finish(&file));
}

/* NVIDIA's hook takes "wor" for the start of "work". */
static struct program *unmatched_filter(bool fires) {
    struct export_file file = steady_loop("filter.sqlite");
    export_range(&file, "work.setup", 1, 1000);
    export_sql(
        &file,
        "CREATE TABLE IF NOT EXISTS META_DATA_CAPTURE (name, value);"
        "INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:ENVIRONMENT_VARIABLE', 'NVTX_PROFILE_PYTHON=1'),"
        "('PROCESS_0:ENVIRONMENT_VARIABLE', 'NVTX_PROFILE_INCLUDE=\"work,%s\"')",
        fires ? "word" : "wor");
    return START(export_finish(&file));
}

/* 25,000 calls a second, or 16,667. */
static struct program *flood(bool fires) {
    struct export_file file = steady_loop("flood.sqlite");
    const int64_t period_ns = fires ? 40000 : 60000;
    for (int i = 0; i < 2000; i++)
        export_range(&file, "posixpath.join", i * period_ns + 1, i * period_ns + 1000);
    return START(export_finish(&file));
}

/* The GIL's ranges are not the program's own. */
static struct program *only_gil_ranges(bool fires) {
    struct export_file file = loop_create("bare.sqlite");
    export_range(&file, fires ? GIL_HOLDING : "work", MS, 2 * MS);
    return START(export_finish(&file));
}

static struct program *empty_csv(bool fires) {
    return START(scratch_write_text("empty.csv", fires ? EVENT_COLUMNS ",thread\n"
                                                       : EVENT_COLUMNS ",thread\nwork,a.cpp,1,10,20,1\n"));
}

static struct program *no_marker(bool fires) {
    struct export_file file = loop_create("once.sqlite");
    export_range(&file, "load", 0, FRAME_NS);
    export_range(&file, fires ? "solve" : KIT_MARKER, FRAME_NS, 2 * FRAME_NS);
    return START(export_finish(&file));
}

static struct program *summary(bool fires) {
    return START(fires ? TRACY("v1") : TRACY("v1-events"));
}

static struct program *no_thread_column(bool fires) {
    return START(scratch_write_text("threads.csv", fires ? EVENT_COLUMNS "\nwork,a.cpp,1,10,20\n"
                                                         : EVENT_COLUMNS ",thread\nwork,a.cpp,1,10,20,1\n"));
}

static struct program *kit_without_kernels(bool fires) {
    struct export_file file = steady_loop("kit.sqlite");
    export_call(&file, "cudaLaunchKernel", 1, MS, 2 * MS);
    if (!fires) export_kernel(&file, "gemm", 1, 0, 2 * MS, 3 * MS);
    return START(export_finish(&file));
}

/* Three frames of twenty begin before the last one ends, or two. */
static struct program *overlaps(bool fires) {
    struct export_file file = loop_create("overlaps.sqlite");
    for (int i = 0; i < LOOP_FRAMES; i++) {
        export_on_thread(&file, 100, 100 + i % 2);
        export_range(&file, KIT_MARKER, i * FRAME_NS, (i + 1) * FRAME_NS + (i < (fires ? 3 : 2) ? MS : 0));
    }
    return START(export_finish(&file));
}

static struct program *start_with_range(const char *name, int64_t start_ns, int64_t end_ns) {
    struct export_file file = steady_loop("range.sqlite");
    export_range(&file, name, start_ns, end_ns);
    return START(export_finish(&file));
}

static struct program *start_with_first_row(const char *assignment) {
    struct export_file file = steady_loop("row.sqlite");
    export_sql(&file, "UPDATE NVTX_EVENTS SET %s WHERE rowid = 1", assignment);
    return START(export_finish(&file));
}

static struct program *damaged_time(bool fires) {
    return start_with_first_row(fires ? "start = 'soon'" : "start = 5");
}

static struct program *unknown_name(bool fires) {
    return start_with_first_row(fires ? "textId = 9999" : "textId = 9999, text = 'inline'");
}

static struct program *cut_sample(bool fires) {
    struct export_file file = steady_loop("sample.sqlite");
    loop_add_samples(&file, "update", 0, MS);
    export_sample(&file, 2 * MS,
                  fires ? "{\"Python Periodic Sampling\":{\"Frames\":["
                        : "{\"Python Periodic Sampling\":{\"Frames\":[]}}");
    return START(export_finish(&file));
}

static struct program *open_range(bool fires) {
    return start_with_range("save", LOOP_FRAMES * FRAME_NS, fires ? -1 : NS_PER_S);
}

static struct program *empty_range(bool fires) {
    return start_with_range("blink", MS, fires ? MS : MS + 1);
}

static struct program *long_name(bool fires) {
    char name[LIMIT_NAME_BYTES + 2] = "";
    memset(name, 'n', LIMIT_NAME_BYTES + fires);
    return start_with_range(name, MS, 2 * MS);
}

static struct program *unlaunched_kernel(bool fires) {
    struct export_file file = steady_loop("launch.sqlite");
    export_call(&file, "cudaLaunchKernel", 1, MS, 2 * MS);
    export_kernel(&file, "gemm", fires ? 2 : 1, 0, 2 * MS, 3 * MS);
    return START(export_finish(&file));
}

static struct program *plots(bool fires) {
    return START(fires ? TRACY("v1-events-with-plots") : TRACY("v1-events"));
}

/* A loader's iterator waits for workers, one of which recorded a range, or none. */
static struct program *silent_workers(bool fires) {
    struct export_file file = steady_loop("workers.sqlite");
    loop_add_zone(&file, "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", MS, MS);
    export_on_thread(&file, 200, 200);
    if (!fires) export_range(&file, "decode", MS, 2 * MS);
    return START(export_finish(&file));
}

/* Two samples of the whole machine, each two deep: one of the program, and one of this process. */
static struct program *start_with_second_sample(int64_t pid) {
    struct export_file file = steady_loop("native.sqlite");
    const int64_t own = file.thread, symbol = export_string(&file, "work");
    export_on_thread(&file, pid, pid);
    export_sql(&file,
               "CREATE TABLE META_DATA_CAPTURE (name, value);"
               "INSERT INTO META_DATA_CAPTURE VALUES ('PERF_OPTIONS:COLLECTION_MODE', 'SystemWide');"
               "CREATE TABLE COMPOSITE_EVENTS (id, start, globalTid, cpuCycles);"
               "CREATE TABLE SAMPLING_CALLCHAINS (id, symbol, module, stackDepth);"
               "INSERT INTO COMPOSITE_EVENTS VALUES (0, 1000, %" PRId64 ", 1), (1, 2000, %" PRId64 ", 1)",
               own, file.thread);
    for (int level = 0; level < 4; level++)
        export_sql(&file, "INSERT INTO SAMPLING_CALLCHAINS VALUES (%d, %" PRId64 ", NULL, %d)", level / 2,
                   symbol, level % 2);
    return START(export_finish(&file));
}

static struct program *leaf_only(bool fires) {
    return fires ? START(CAPTURE("faults/leaf-only-samples")) : start_with_second_sample(100);
}

static struct program *other_programs(bool fires) {
    return start_with_second_sample(fires ? 900 : 100);
}

static struct program *start_with_events(const char *before, const char *after) {
    char *text = string_printf("%s[{\"ph\":\"X\",\"name\":\"a\",\"ts\":1,\"dur\":5}%s", before, after);
    const char *path = scratch_write_text("trace.json", text);
    free(text);
    return START(path);
}

static struct program *open_list(bool fires) {
    return start_with_events("", fires ? "," : "]");
}

static struct program *overflow(bool fires) {
    return start_with_events("{\"traceEvents\":", fires ? "],\"viztracer_metadata\":{\"overflow\":true}}"
                                                        : "],\"viztracer_metadata\":{\"overflow\":false}}");
}

static struct program *unknown_event(bool fires) {
    return start_with_events("", fires ? ",{\"ph\":\"O\",\"ts\":1}]" : ",{\"ph\":\"s\",\"ts\":1},{}]");
}

static struct program *damaged_event(bool fires) {
    return start_with_events("",
                             fires ? ",{\"ph\":\"i\",\"ts\":\"soon\"}]" : ",{\"ph\":\"i\",\"ts\":\"2\"}]");
}

static struct program *stray_end(bool fires) {
    return start_with_events("", fires ? ",{\"ph\":\"E\",\"ts\":9}]"
                                       : ",{\"ph\":\"E\",\"ts\":9},{\"ph\":\"B\",\"ts\":8}]");
}

static struct program *invalid_json(bool fires) {
    return start_with_events("", fires ? ",]" : "]");
}

static const struct rule_case CASES[] = {
    {"trace-left-open", .start = open_list},
    {"trace-overflowed", .start = overflow},
    {"unknown-events", .start = unknown_event},
    {"damaged-events", .start = damaged_event},
    {"mended-json", .start = invalid_json},
    {"stray-ends", .start = stray_end},
    {"stale-export", .start = report_beside},
    {"unknown-layout", .start = newer_tracy},
    {"temporary-export", .start = export_name_taken},
    {"partial-export", .start = some_times},
    {"partial-export", .start = some_tables},
    {"python-json-missing", .start = stackless_samples},
    {"python-hook-traces-nvtx", .start = traced_nvtx},
    {"python-filter-unmatched", .start = unmatched_filter},
    {"python-hook-lost", .start = lost_hook},
    {"python-flood", .start = flood},
    {"no-nvtx", .start = only_gil_ranges},
    KIT_NOTICE_CASES,
    {"no-zones", .start = empty_csv},
    {"no-frames", .start = no_marker},
    {"silent-workers", .start = silent_workers},
    {"coarse-samples", .start = short_sampled_steps},
    {"leaf-only-samples", .start = leaf_only},
    {"other-programs", .start = other_programs},
    {"tracy-summary", .start = summary},
    {"no-threads", .start = no_thread_column},
    {"kit-no-kernels", .start = kit_without_kernels},
    {"overlapping-frames", .start = overlaps},
    {"damaged-rows", .start = damaged_time},
    {"unknown-names", .start = unknown_name},
    {"bad-samples", .start = cut_sample},
    {"unfinished-ranges", .start = open_range},
    {"empty-ranges", .start = empty_range},
    {"long-names", .start = long_name},
    {"missing-launches", .start = unlaunched_kernel},
    {"lost-kernels", .start = gpu_case_lost_kernels},
    {"lost-kernels", .start = gpu_case_first_kernels_lost},
    {"contradictions", .start = gpu_case_contradiction},
    {"overlong-kernels", .start = gpu_case_overlong_kernel},
    {"plot-rows", .start = plots},
};

TEST(each_rule_fires_on_its_case_and_not_on_a_near_miss) {
    assert_int_equal(rule_cases_count_wrong(CASES, COUNT_OF(CASES), ABOUT_CAPTURE), 0);
}

TEST(every_rule_about_the_capture_has_a_case) {
    assert_int_equal(rule_cases_count_missing(CASES, COUNT_OF(CASES), ABOUT_CAPTURE), 0);
}

RUN_TESTS(CASE(each_rule_fires_on_its_case_and_not_on_a_near_miss),
          CASE(every_rule_about_the_capture_has_a_case))
