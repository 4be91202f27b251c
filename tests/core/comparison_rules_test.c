/* The reasons to doubt a comparison, each on both sides of its condition. */
#include <inttypes.h>

#include "tests/support/check.h"
#include "tests/support/rule_cases.h"
#include "tests/support/summaries.h"

enum { ENOUGH_FRAMES = 30 };

#define HOUR_NS (3600 * NS_PER_S)

/* An hour's recording, with a row in each table of facts. `change` is SQL, or "". */
static const char *write_run(const char *name, int64_t started_ns, const char *change) {
    struct export_file file = loop_create(name);
    loop_add_frames(&file, KIT_MARKER, ENOUGH_FRAMES);
    export_sql(&file,
               "CREATE TABLE TARGET_INFO_SESSION_START_TIME AS SELECT %" PRId64 " AS utcEpochNs;"
               "CREATE TABLE TARGET_INFO_GPU AS SELECT 0 AS id, 'NVIDIA A' AS name, 1000 AS totalMemory;"
               "CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);"
               "INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('CpuDescription', 'A'), ('Hostname', 'A');"
               "CREATE TABLE META_DATA_CAPTURE (name, value);"
               "INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:COMMAND', 'app'); %s",
               started_ns, change);
    return export_finish(&file);
}

static struct program *start_pair(int64_t later_ns, const char *change) {
    return START(write_run("before.sqlite", HOUR_NS, ""),
                 write_run("after.sqlite", HOUR_NS + later_ns, change));
}

static struct program *start_changed(const char *change) {
    return start_pair(2 * HOUR_NS, change);
}

/* Without a time of recording, only the file itself can tell. */
static struct program *one_file(bool fires) {
    const char *path = write_run("before.sqlite", 0, "");
    return START(path, fires ? path : write_run("after.sqlite", 0, ""));
}

static struct program *one_recording(bool fires) {
    return start_pair(fires ? 0 : 1, "");
}

static struct program *recorded_at_once(bool fires) {
    return start_pair(fires ? HOUR_NS / 2 - 1 : HOUR_NS / 2, "");
}

static struct program *named_as_ranks(bool fires) {
    return START(write_run("run1-rank0.sqlite", 0, ""),
                 write_run(fires ? "run1-rank1.sqlite" : "run2-rank0.sqlite", 0, ""));
}

static struct program *other_gpu(bool fires) {
    return start_changed(fires ? "UPDATE TARGET_INFO_GPU SET name = 'NVIDIA B'"
                               : "UPDATE TARGET_INFO_GPU SET totalMemory = 999");
}

static struct program *other_cpu(bool fires) {
    return start_changed(fires ? "UPDATE TARGET_INFO_SYSTEM_ENV SET value = 'B' WHERE name = 'CpuDescription'"
                               : "UPDATE TARGET_INFO_SYSTEM_ENV SET value = 'B' WHERE name = 'Hostname'");
}

static struct program *other_command(bool fires) {
    return start_changed(fires ? "INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:ARGUMENT_0', '--fast')"
                               : "INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:WORKING_DIR', 'fast')");
}

/* One frame moves to another process, or to another thread. */
static struct program *more_processes(bool fires) {
    return start_changed(fires ? "UPDATE NVTX_EVENTS SET globalTid = globalTid + (1 << 24) WHERE rowid = 1"
                               : "UPDATE NVTX_EVENTS SET globalTid = globalTid + 1 WHERE rowid = 1");
}

static struct program *other_profiler(bool fires) {
    return START(fires ? write_run("before.sqlite", 0, "") : TRACY("v1"), TRACY("v2-events"));
}

static struct program *summary_of_runtime(bool fires) {
    return START(fires ? TRACY("v1") : TRACY("v1-events"),
                 summary_of(START(TRACY("v2-events")), "after.json"));
}

static struct program *one_frame_short(bool fires) {
    return start_changed(fires ? "DELETE FROM NVTX_EVENTS WHERE rowid = 1" : "");
}

static struct program *cut_short(bool fires) {
    return start_changed(fires ? "DELETE FROM NVTX_EVENTS WHERE rowid > 14"
                               : "DELETE FROM NVTX_EVENTS WHERE rowid > 15");
}

static const struct rule_case CASES[] = {
    {"partly-judged", .start = cut_short},
    {"same-file", .start = one_file},
    {"same-file", .start = one_recording},
    {"ranks-of-one-job", .start = recorded_at_once},
    {"ranks-of-one-job", .start = named_as_ranks},
    {"gpu-differs", .start = other_gpu},
    {"cpu-differs", .start = other_cpu},
    {"command-differs", .start = other_command},
    {"process-count-differs", .start = more_processes},
    {"profiler-differs", .start = other_profiler},
    {"phase-differs", .start = summary_of_runtime},
    {"few-frames", .start = one_frame_short},
};

TEST(each_rule_fires_on_its_case_and_not_on_a_near_miss) {
    assert_int_equal(rule_cases_count_wrong(CASES, COUNT_OF(CASES), ABOUT_COMPARISON), 0);
}

TEST(every_rule_about_a_comparison_has_a_case) {
    assert_int_equal(rule_cases_count_missing(CASES, COUNT_OF(CASES), ABOUT_COMPARISON), 0);
}

RUN_TESTS(CASE(each_rule_fires_on_its_case_and_not_on_a_near_miss),
          CASE(every_rule_about_a_comparison_has_a_case))
