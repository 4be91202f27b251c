/* Every rule about ranks, series and files: a case where it fires, and a near miss. */
#include <sys/stat.h>

#include "tests/support/check.h"
#include "tests/support/gated_runs.h"
#include "tests/support/planted_job.h"
#include "tests/support/rule_cases.h"

static struct program *start_job(struct planted_job job) {
    return START(planted_job_write(&job, "job"));
}

#define START_JOB(...) start_job((struct planted_job){__VA_ARGS__})

/* A job of four, with one more file in its folder. */
static struct program *start_with(const char *option, struct planted_job other, int rank, const char *name) {
    const char *folder = planted_job_write(&(struct planted_job){PLAIN_JOB}, "job");
    planted_rank_write(&other, rank, scratch_path(name));
    return START(folder, option);
}

static struct program *one_slow(bool fires) {
    return START_JOB(PLAIN_JOB, .fault = SLOW_RANK, .cause = 2, .late_ns = fires ? 4 * MS : MS / 5);
}

static struct program *slow_node(bool fires) {
    return START_JOB(.ranks = 8, .steps = 30, .transfer_ns = MS, .ranks_a_host = 2,
                     .fault = fires ? SLOW_NODE : TWO_LATE, .cause = 1, .late_ns = 4 * MS);
}

static struct program *taking_turns(bool fires) {
    return START_JOB(PLAIN_JOB, .fault = fires ? TAKING_TURNS : SLOW_RANK, .late_ns = 6 * MS);
}

static struct program *two_steps(bool fires) {
    return START(
        "--marker=step",
        planted_job_write(
            &(struct planted_job){
                .ranks = 6, .steps = fires ? 2 : 12, .transfer_ns = MS, .fault = TWO_LATE, .late_ns = 4 * MS},
            "job"));
}

static struct program *slow_transfer(bool fires) {
    return START_JOB(.ranks = 4, .steps = 30, .transfer_ns = fires ? 5 * MS : 2 * MS);
}

static struct program *lagging(bool fires) {
    return START_JOB(PLAIN_JOB, .never_meets = true, .fault = SLOW_RANK, .cause = 1,
                     .late_ns = fires ? 4 * MS : MS / 10);
}

static struct program *balanced(bool fires) {
    return one_slow(!fires);
}

static struct program *slower_night(bool fires) {
    return START(SERIES_OF(0, 0, 0, fires ? 2 * MS : MS / 4));
}

static struct program *steady_nights(bool fires) {
    return slower_night(!fires);
}

static struct program *faster_night(bool fires) {
    return START(SERIES_OF(2 * MS, 2 * MS, 2 * MS, fires ? 0 : 2 * MS - MS / 4));
}

static struct program *missing(bool fires) {
    return start_with(NULL, (struct planted_job){PLAIN_JOB}, fires ? 5 : 4, "job/more.sqlite");
}

static struct program *doubled(bool fires) {
    return start_with(NULL, (struct planted_job){PLAIN_JOB, .later_ns = 1}, fires ? 3 : 4, "job/more.sqlite");
}

static struct program *counted(bool fires) {
    return START_JOB(PLAIN_JOB, .numbering = fires ? NOWHERE : IN_NAME);
}

static struct program *apart(bool fires) {
    return start_with(NULL, (struct planted_job){PLAIN_JOB, .jitter_ns = fires ? 9 * MS : 0}, 4,
                      "job/more.sqlite");
}

static struct program *unmatched(bool fires) {
    const char *first = scratch_path("first.sqlite"), *second = scratch_path("second.sqlite");
    planted_rank_write(&(struct planted_job){PLAIN_JOB, .jitter_ns = 9 * MS}, 0, first);
    planted_rank_write(&(struct planted_job){PLAIN_JOB, .jitter_ns = 9 * MS, .seed = fires ? 100 : 0}, 1,
                       second);
    return START("--ranks", first, second);
}

static struct program *never_meeting(bool fires) {
    return START_JOB(PLAIN_JOB, .never_meets = fires);
}

static struct program *skewed(bool fires) {
    return START_JOB(PLAIN_JOB, .ranks_a_host = 2, .skew_ns = fires ? 3 * MS : MS / 2);
}

static struct program *unreadable(bool fires) {
    const char *folder = planted_job_write(&(struct planted_job){PLAIN_JOB}, "job");
    scratch_write_text(fires ? "job/more.sqlite" : "job/more.log", "Killed\n");
    return START(folder);
}

static struct program *other_job(bool fires) {
    return start_with(fires ? NULL : "--ranks", (struct planted_job){PLAIN_JOB, .later_ns = A_DAY_NS}, 0,
                      "job/more.sqlite");
}

static struct program *repeated(bool fires) {
    return start_with(NULL, (struct planted_job){PLAIN_JOB}, fires ? 3 : 4, "job/more.sqlite");
}

/* The report has kit-v1's session id, and the stand-in for nsys exports it as that. */
static struct program *export_beside(bool fires) {
    const char *nsys =
        scratch_write_text("nsys", "#!/bin/sh\n[ \"$2\" = --help ] || cp \"$0.sqlite\" export.sqlite\n");
    const struct buffer own = file_contents(CAPTURE("kit-v1")),
                        beside = file_contents(fires ? CAPTURE("sim") : CAPTURE("kit-v1"));
    scratch_write("nsys.sqlite", own.text, own.length);
    REQUIRE(chmod(nsys, S_IRWXU) == 0 && setenv("NVTOP_REPORT_NSYS", nsys, true) == 0);
    struct program *program =
        START("--series", scratch_write("run.sqlite", beside.text, beside.length),
              scratch_write_text("run.nsys-rep",
                                 "NVIDIA Tegra Profiler Report 13128c8e-4c91-4b0e-82d8-2cbfe55e8527"),
              CAPTURE("kit-v1-rerun"), CAPTURE("kit-v2"));
    unsetenv("NVTOP_REPORT_NSYS");
    free(own.text);
    free(beside.text);
    return program;
}

static struct program *odd_run(bool fires) {
    return START("--series", CAPTURE("kit-v1"), CAPTURE("kit-v1-rerun"),
                 fires ? CAPTURE("no-nvtx") : CAPTURE("kit-v2"));
}

static struct program *stopping(bool fires) {
    return START(gated_run_write(
        &(struct gated_run){.steps = 40, .ranks = 3, .night = 1, .short_steps = fires ? 30 : 38}, "job"));
}

static struct program *unordered(bool fires) {
    const char *folder = scratch_folder("nights");
    gated_run_write(&(struct gated_run){.steps = 10}, "nights/a1.sqlite");
    gated_run_write(&(struct gated_run){.steps = 10}, fires ? "nights/b1.sqlite" : "nights/a2.sqlite");
    return START(folder);
}

static const struct rule_case ON_RANKS[] = {
    {"rank-stopped", stopping, .severity = SEVERITY_PROBLEM},
    {"straggler", one_slow, SEVERITY_PROBLEM, 4, .zone = "compute", .thread = "main thread"},
    {"slow-host", slow_node, SEVERITY_PROBLEM, 4, .zone = "compute", .thread = "main thread"},
    {"moving-straggler", taking_turns, SEVERITY_PROBLEM, 2, .zone = "compute", .thread = "main thread"},
    {"rank-waits-least", two_steps, SEVERITY_PROBLEM, .saving_ms = 4},
    {"slow-communication", slow_transfer, SEVERITY_PROBLEM, .saving_ms = 5},
    {"rank-lags", lagging, SEVERITY_PROBLEM, .saving_ms = 4},
    {"ranks-balanced", .start = balanced},
};

static const struct rule_case ON_SERIES[] = {
    {"run-slower", slower_night, SEVERITY_PROBLEM, 2, .zone = "load"},
    {"series-steady", .start = steady_nights},
    {"run-faster", faster_night, .zone = "load"},
};

static const struct rule_case ON_JOBS[] = {
    {"ranks-missing", .start = missing},
    {"ranks-doubled", .start = doubled},
    {"ranks-counted", .start = counted},
    {"ranks-apart", .start = apart},
    {"collectives-unmatched", .start = unmatched},
    {"no-collectives", .start = never_meeting},
    {"clock-skew", .start = skewed},
};

static const struct rule_case ON_FILES[] = {
    {"unreadable-file", .start = unreadable}, {"other-job", .start = other_job},
    {"repeated-file", .start = repeated},     {"runs-unordered", .start = unordered},
    {"other-export", .start = export_beside}, {"runs-not-comparable", .start = odd_run},
};

static const struct {
    const struct rule_case *cases;
    size_t count;
    enum rule_subject subject;
} SUBJECTS[] = {{ON_RANKS, COUNT_OF(ON_RANKS), ABOUT_RANKS},
                {ON_SERIES, COUNT_OF(ON_SERIES), ABOUT_SERIES},
                {ON_JOBS, COUNT_OF(ON_JOBS), ABOUT_JOB},
                {ON_FILES, COUNT_OF(ON_FILES), ABOUT_FILES}};

TEST(each_rule_fires_on_its_case_and_not_on_a_near_miss) {
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT_OF(SUBJECTS); i++)
        wrong += rule_cases_count_wrong(SUBJECTS[i].cases, SUBJECTS[i].count, SUBJECTS[i].subject);
    assert_int_equal(wrong, 0);
}

TEST(every_rule_has_a_case) {
    for (size_t i = 0; i < COUNT_OF(SUBJECTS); i++)
        assert_int_equal(rule_cases_count_missing(SUBJECTS[i].cases, SUBJECTS[i].count, SUBJECTS[i].subject),
                         0);
}

RUN_TESTS(CASE(each_rule_fires_on_its_case_and_not_on_a_near_miss), CASE(every_rule_has_a_case))
