/* What the gate sees, what it refuses to judge, and how it says so. */
#include <fcntl.h>
#include <sys/stat.h>

#include "tests/support/check.h"
#include "tests/support/gated_runs.h"
#include "tests/support/summaries.h"

#define RUN(name, ...) gated_run_write(&(struct gated_run){.jitter_percent = 1, __VA_ARGS__}, name)
#define BEFORE(...) RUN("before", .seed = 1, .night = 1, __VA_ARGS__)
#define AFTER(...) RUN("after", .seed = 2, .night = 2, __VA_ARGS__)
#define JOB(name, ...) RUN(name, .steps = 40, .ranks_meet = true, __VA_ARGS__)
#define GATE(...) START("--fail-above=5", __VA_ARGS__)
#define assert_gate(status, ...) assert_int_equal(gate_status(GATE(__VA_ARGS__)), status)

/* The reason comes before any figure, in every format. Ends the program. */
static void check_unjudged(struct program *program, const char *reason) {
    static const enum report_format formats[] = {REPORT_TEXT, REPORT_MARKDOWN, REPORT_JSON, REPORT_CSV};
    assert_true(program->loaded);
    struct gate gate = gate_judge(&program->options);
    assert_int_equal(gate.status, STATUS_ERROR);
    assert_contains(gate.reason, reason);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *report = program_report(program, formats[i]), *at = strstr(report, reason);
        size_t lines = 0;
        assert_non_null(at);
        for (; report < at; report++) lines += *report == '\n';
        assert_in_range(lines, 1, 2);
    }
    gate_free(&gate);
    program_end(program);
}

static const char *budgets(const char *lines) {
    char *text = string_printf("[budgets]\n%s\n", lines);
    const char *path = scratch_write_text("budgets.ini", text);
    free(text);
    return path;
}

TEST(the_gpu_sets_the_rate_where_the_host_runs_ahead) {
    const char *before = BEFORE(.steps = 50, .runs_ahead = true),
               *after = AFTER(.steps = 50, .runs_ahead = true, .slowed = SLOWS_KERNEL, .extra_ns = 10 * MS);
    struct program *program = START(summary_of(START(before), "before.json"), after);
    assert_text(program, "comparison.verdict", "slower");
    assert_near(number_at(program, "comparison.before_ms"), 10, 0.1);
    assert_near(number_at(program, "comparison.after_ms"), 20, 0.1);
    assert_text(program, "comparison.cause.kernel", "gemm");
    program_end(program);
}

TEST(a_shared_checkpoint_is_no_noise) {
    assert_gate(STATUS_SLOWER, BEFORE(.steps = 100, .checkpoint_ns = 1000 * MS),
                AFTER(.steps = 100, .checkpoint_ns = 1000 * MS, .slowed = SLOWS_LOAD, .extra_ns = 2 * MS));
    assert_gate(STATUS_DONE, BEFORE(.steps = 100, .checkpoint_ns = 1000 * MS),
                AFTER(.steps = 104, .checkpoint_ns = 1010 * MS));
}

TEST(a_warm_up_is_short) {
    assert_gate(STATUS_SLOWER, BEFORE(.steps = 100),
                AFTER(.steps = 100, .slow_start = 40, .start_ns = 90 * MS));
    assert_gate(STATUS_SLOWER, BEFORE(.steps = 100, .slow_start = 40, .start_ns = 90 * MS),
                AFTER(.steps = 100, .slow_start = 40, .start_ns = 120 * MS));
    assert_gate(STATUS_DONE, BEFORE(.steps = 100),
                AFTER(.steps = 100, .slow_start = 2, .start_ns = 900 * MS));
    assert_gate(STATUS_DONE, BEFORE(.steps = 40, .slow_start = 2, .start_ns = 500 * MS),
                AFTER(.steps = 40, .slow_start = 2, .start_ns = 35 * MS));
}

TEST(gaps_count_under_kits_rules) {
    const char *before = BEFORE(.steps = 60, .is_kit = true),
               *after = AFTER(.steps = 60, .is_kit = true, .slowed = SLOWS_GAP, .extra_ns = 8 * MS / 10);
    assert_gate(STATUS_SLOWER, before, after);
    assert_gate(STATUS_SLOWER, "--statistic=p95", before, after);
}

TEST(the_process_that_became_slower_is_shown) {
    const char *before = BEFORE(.steps = 40, .ranks = 2, .in_one_file = true),
               *after = AFTER(.steps = 40, .ranks = 2, .in_one_file = true, .slowed = SLOWS_LOAD,
                              .slowed_rank = 1, .extra_ns = 5 * MS);
    struct program *program = START(before, after);
    assert_number(program, "after.scope.pid", 501);
    assert_text(program, "comparison.cause.zone", "load");
    program_end(program);
    assert_gate(STATUS_SLOWER, summary_of(START(before), "a.json"), summary_of(START(after), "b.json"));
    assert_gate(STATUS_DONE, "--pid=500", before, after);
}

TEST(a_run_that_is_not_whole_is_not_judged) {
    const char *before = BEFORE(.steps = 60);
    check_unjudged(GATE(before, AFTER(.steps = 5)), "stops after 5 steps");
    check_unjudged(GATE(before, AFTER(.steps = 50, .hang_ns = 8000 * MS)), "goes on for 8.00 s");
    check_unjudged(GATE(before, summary_of(START(AFTER(.steps = 50, .hang_ns = 8000 * MS)), "a.json")),
                   "goes on for 8.00 s");
    assert_gate(STATUS_DONE, before, AFTER(.steps = 45, .hang_ns = 7 * MS));
    before = BEFORE(.steps = 60, .after_loop_ns = 1500 * MS);
    check_unjudged(GATE(before, AFTER(.steps = 60, .after_loop_ns = 1500 * MS)), "after a loop of only");
    assert_gate(STATUS_DONE, "--phase=runtime", before, AFTER(.steps = 60, .after_loop_ns = 1500 * MS));
    check_unjudged(GATE("--marker=step", BEFORE(.steps = 2), AFTER(.steps = 2)), "only 2 steps");
}

TEST(a_run_of_a_set_length_is_slower_and_not_cut_short) {
    assert_gate(STATUS_SLOWER, BEFORE(.steps = 90),
                AFTER(.steps = 30, .slowed = SLOWS_LOAD, .extra_ns = 20 * MS));
}

TEST(noise_that_could_hide_a_regression_is_no_pass) {
    struct gated_run run = {.seed = 3, .steps = 6, .jitter_percent = 60};
    const char *before = gated_run_write(&run, "before");
    run.seed = 6;
    check_unjudged(GATE(before, gated_run_write(&run, "after")), "give or take");
}

TEST(a_job_needs_all_its_ranks_to_the_end) {
    const char *job = JOB("job", .ranks = 4, .night = 1);
    check_unjudged(GATE(job, JOB("next", .ranks = 3, .night = 2)), "is missing");
    check_unjudged(GATE(job, JOB("next", .ranks = 4, .night = 2, .short_rank = 2, .short_steps = 30)),
                   "stops after 30 steps");
    const char *both = JOB("next", .ranks = 4, .night = 2);
    RUN("next/old-rank0.sqlite", .steps = 40, .night = 1);
    check_unjudged(GATE(job, both), "another job");
}

TEST(a_rank_that_stops_is_named_and_skews_no_clock) {
    struct program *program = START(JOB("job", .ranks = 4, .night = 1, .short_rank = 2, .short_steps = 5));
    assert_text(program, "findings.0.code", "rank-stopped");
    assert_number(program, "findings.0.rank", 2);
    assert_null(program_json(program, "findings.=ranks-balanced"));
    assert_null(program_json(program, "notices.=clock-skew"));
    program_end(program);
}

/* Its files' names are `prefix` and a number. */
static const char *write_series(const char *prefix, size_t count, int64_t step_ns, bool has_times) {
    const char *folder = scratch_folder("nights");
    for (size_t i = 0; i < count; i++) {
        char *name = string_printf("nights/%s%zu.sqlite", prefix, i + 1);
        RUN(name, .seed = i, .steps = 20, .night = has_times ? (int)i + 1 : 0, .slowed = SLOWS_LOAD,
            .extra_ns = (int64_t)i * step_ns);
        free(name);
    }
    return folder;
}

TEST(a_series_is_not_fooled_by_its_past) {
    assert_gate(STATUS_SLOWER, write_series("n", 3, 10 * MS, true));
    assert_gate(STATUS_SLOWER, write_series("n", 60, MS / 50, true));
    assert_gate(STATUS_DONE, write_series("n", 60, -MS / 50, true));
}

TEST(modification_times_put_no_series_in_order) {
    const char *folder = write_series("n", 10, MS / 2, false);
    char *oldest = string_printf("%s/n1.sqlite", folder);
    assert_int_equal(utimensat(AT_FDCWD, oldest, (const struct timespec[]){{0}, {.tv_sec = INT32_MAX}}, 0),
                     0);
    free(oldest);
    assert_gate(STATUS_SLOWER, folder);
    RUN("nights/c0ffee.sqlite", .steps = 20);
    check_unjudged(GATE(folder), "Neither these files");
}

TEST(a_damaged_or_empty_run_is_no_log) {
    static const char trace[] = "[{\"ph\":\"X\",\"name\":\"a\",\"pid\":1,\"tid\":1,\"ts\":1,\"dur\":5000}]";
    const char *folder = scratch_folder("commits");
    scratch_write_text("commits/1.json", trace);
    scratch_write_text("commits/2.json", trace);
    scratch_write_text("commits/args.json", "{\"batch\": 32}");
    scratch_write_text("commits/run.log", "");
    assert_gate(STATUS_DONE, folder);
    scratch_write_text("commits/beef.json", "");
    check_unjudged(GATE(folder), "cannot be used");
    scratch_write_text("commits/beef.json", "{\"traceEvents\": [{\"ph\": \"X\", \"na");
    check_unjudged(GATE(folder), "cannot be used");
}

TEST(a_budget_holds_in_every_phase) {
    const char *run = AFTER(.steps = 40, .after_loop_ns = 100 * MS, .slow_start = 1, .start_ns = 500 * MS);
#define CHECK(lines, ...) START("--check-budgets", "--config", budgets(lines), __VA_ARGS__)
    assert_int_equal(gate_status(CHECK("evaluate = 50ms total", run)), STATUS_SLOWER);
    assert_int_equal(gate_status(CHECK("evaluate = 150ms max\ncompute = 9ms max\ne* = 1s total", run)),
                     STATUS_DONE);
    assert_int_equal(gate_status(CHECK("evaluate = 50ms total", "--phase=runtime", run)), STATUS_DONE);
    assert_int_equal(gate_status(CHECK("evaluate = 50ms", run)), STATUS_ERROR);
    assert_int_equal(gate_status(CHECK("evaluate = 50ms total", summary_of(START(run), "a.json"))),
                     STATUS_ERROR);
}

TEST(a_budget_holds_on_every_rank) {
    for (int in_one_file = 0; in_one_file < 2; in_one_file++) {
        const char *job =
            RUN(in_one_file ? "file" : "job", .steps = 20, .night = 1, .ranks = 3, .in_one_file = in_one_file,
                .slowed = SLOWS_LOAD, .slowed_rank = 2, .extra_ns = MS);
        struct program *program = CHECK("load = 2.5ms", job);
        assert_near(number_at(program, "zone_budgets.0.measured_ms"), 3, 0.05);
        assert_contains(text_at(program, "zone_budgets.0.text"),
                        in_one_file ? "in process 502" : "on rank 2");
        assert_int_equal(gate_status(program), STATUS_SLOWER);
        assert_int_equal(gate_status(CHECK("load = 3.5ms", job)), STATUS_DONE);
    }
    check_unjudged(CHECK("load = 1s", JOB("job", .ranks = 3, .night = 1, .short_rank = 1, .short_steps = 9)),
                   "stops after 9 steps");
}

RUN_TESTS(CASE(the_gpu_sets_the_rate_where_the_host_runs_ahead), CASE(a_shared_checkpoint_is_no_noise),
          CASE(a_warm_up_is_short), CASE(gaps_count_under_kits_rules),
          CASE(the_process_that_became_slower_is_shown), CASE(a_run_that_is_not_whole_is_not_judged),
          CASE(a_run_of_a_set_length_is_slower_and_not_cut_short),
          CASE(noise_that_could_hide_a_regression_is_no_pass), CASE(a_job_needs_all_its_ranks_to_the_end),
          CASE(a_rank_that_stops_is_named_and_skews_no_clock), CASE(a_series_is_not_fooled_by_its_past),
          CASE(modification_times_put_no_series_in_order), CASE(a_damaged_or_empty_run_is_no_log),
          CASE(a_budget_holds_in_every_phase), CASE(a_budget_holds_on_every_rank))
