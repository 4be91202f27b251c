/* Two runs by the contrast of their critical paths: counts, the waterfall, caps, and runs without a loop. */
#include <math.h>

#include "core/command/gate.h"
#include "tests/support/check.h"
#include "tests/support/sampled_program.h"

#define US (MS / 1000)

/* Steps of ten kernels of 100 µs, with a sync after so many of them. */
static const char *write_syncs(const char *name, int64_t sync_every) {
    struct export_file file = export_create(scratch_path(name));
    for (int64_t step = 0, at_ns = MS, id = 1; step < 40; step++) {
        const int64_t start_ns = at_ns;
        for (int64_t kernel = 1, gpu_ns = 0; kernel <= 10; kernel++) {
            at_ns += 60 * US;
            export_call(&file, "cudaLaunchKernel", id, at_ns - 10 * US, at_ns);
            gpu_ns = MAX(gpu_ns, at_ns) + 100 * US;
            export_kernel(&file, "solve", id++, 0, gpu_ns - 100 * US, gpu_ns);
            if (kernel % sync_every) continue;
            export_call(&file, "cudaStreamSynchronize", id++, at_ns + US, gpu_ns + 5 * US);
            at_ns = gpu_ns + 5 * US;
        }
        export_range(&file, "step", start_ns, at_ns);
    }
    return export_finish(&file);
}

static void assert_adds_up(struct program *program) {
    double sum_ms = 0;
    const cJSON *row = NULL;
    cJSON_ArrayForEach(row, program_json(program, "comparison.waterfall")) sum_ms +=
        cJSON_GetObjectItem(row, "delta_ms")->valuedouble;
    assert_true(fabs(sum_ms) > 0);
    assert_near(sum_ms, number_at(program, "comparison.delta_ms"), 0.00001);
}

TEST(fewer_syncs_are_told_by_their_count) {
    struct program *program = START(write_syncs("each.sqlite", 1), write_syncs("once.sqlite", 10));
    assert_text(program, "comparison.verdict", "faster");
    assert_contains(text_at(program, "comparison.cause.text"), "syncs went from 10 to 1 a step");
    assert_near(number_at(program, "comparison.delta_ms"), -9 * 0.065, 0.001);
    assert_adds_up(program);
    assert_contains(program_report(program, REPORT_TEXT), "What holds it back now\n  - The GPU is the limit");
    program_end(program);
}

/* Frames of 16 ms, of which a wait for physics takes so long and a sleep the rest. */
static const char *write_capped(const char *name, int64_t physics_us) {
    struct export_file file = export_create(scratch_path(name));
    uint64_t seed = (uint64_t)physics_us;
    for (int64_t frame = 0; frame < 120; frame++) {
        const int64_t start_ns = MS + frame * 16 * MS,
                      end_ns = start_ns + physics_us * US + random_below(&seed, MS);
        export_range(&file, "frame", start_ns, start_ns + 16 * MS);
        export_range(&file, "physics", start_ns, end_ns);
        export_os_call(&file, "pthread_cond_wait", start_ns + US, end_ns - US);
        export_os_call(&file, "nanosleep", end_ns + US, start_ns + 16 * MS - US);
    }
    return export_finish(&file);
}

TEST(lost_headroom_under_a_cap_is_slower) {
    struct program *program = START(write_capped("light.sqlite", 2000), write_capped("heavy.sqlite", 8000));
    assert_text(program, "comparison.verdict", "slower");
    assert_text(program, "comparison.measure", "work");
    assert_near(number_at(program, "comparison.delta_ms"), 6, 0.1);
    assert_text(program, "comparison.cause.zone", "physics");
    assert_contains(text_at(program, "comparison.waterfall.0.name"), "physics");
    assert_adds_up(program);
    program_end(program);
    program = START(write_capped("light.sqlite", 2000), write_capped("again.sqlite", 2001));
    assert_text(program, "comparison.verdict", "same");
    program_end(program);
}

static const char *write_preempted(const char *name, int64_t lost_ms) {
    struct export_file file = export_create(scratch_path(name));
    export_os_call(&file, "read", 0, MS / 2);
    export_off_cpu(&file, 1, MS / 2);
    for (int64_t step = 0, at_ns = MS; step < 60; step++, at_ns += (10 + lost_ms) * MS) {
        const int64_t half_ns = (5 + step % 2 * lost_ms) * MS,
                      off_ns = at_ns + (step % 2 ? 2 * MS : half_ns + 2 * MS);
        export_range(&file, "step", at_ns, at_ns + (10 + lost_ms) * MS);
        export_range(&file, "forward", at_ns, at_ns + half_ns);
        export_range(&file, "backward", at_ns + half_ns, at_ns + (10 + lost_ms) * MS);
        if (lost_ms) export_off_cpu(&file, off_ns, off_ns + lost_ms * MS);
    }
    return export_finish(&file);
}

TEST(the_load_of_another_program_is_said_first) {
    struct program *program = START(write_preempted("alone.sqlite", 0), write_preempted("crowded.sqlite", 6));
    assert_text(program, "comparison.verdict", "slower");
    assert_ptr_equal(strstr(text_at(program, "comparison.text"), "Another program's load"),
                     text_at(program, "comparison.text"));
    program_end(program);
}

TEST(a_finding_on_the_job_replaces_the_load_as_the_cause) {
    struct program *program = START(write_preempted("alone.sqlite", 0), write_preempted("crowded.sqlite", 6));
    struct finding late = {.code = "straggler", .clause = (char[]){"rank 3 is late"}, .saving_ns = 6 * MS};
    const struct findings none = {0}, found = {.items = &late, .count = 1};
    struct comparison comparison;
    comparison_build(&comparison, program->study.runs, USUAL_THRESHOLD_PERCENT);
    comparison_blame_ranks(&comparison, (const struct findings *[]){&none, &found});
    assert_contains(comparison.sentence, "ank 3 is late");
    assert_null(strstr(comparison.sentence, "Another program's load"));
    comparison_free(&comparison);
    program_end(program);
}

static const char *write_script(const char *name, int64_t import_ms, int64_t parse_ms) {
    struct sampled_program made = {.file = export_create(scratch_path(name)), .seed = 1};
    sampled_spend(&made, import_ms * MS, "<module>:1 heavy/__init__.py/<module>:4");
    sampled_spend(&made, parse_ms * MS, "<module>:9 parse:20");
    sampled_spend(&made, 200 * MS, "<module>:10 write:30");
    export_sql(&made.file, "UPDATE ANALYSIS_DETAILS SET duration = %lld", (long long)(made.now_ns + MS));
    return export_finish(&made.file);
}

TEST(scripts_are_compared_without_the_imports_that_they_share) {
    struct program *program = START(write_script("a.sqlite", 1000, 200), write_script("b.sqlite", 1200, 600));
    assert_text(program, "comparison.verdict", "slower");
    assert_near(number_at(program, "comparison.change_percent"), 100, 2);
    assert_text(program, "comparison.cause.function", "parse");
    assert_contains(program_report(program, REPORT_TEXT), "assumes that both did the same work");
    assert_adds_up(program);
    program_end(program);
    program = START(write_script("a.sqlite", 1000, 200), write_script("b.sqlite", 1200, 200));
    assert_text(program, "comparison.verdict", "same");
    program_end(program);
    program = START(write_script("a.sqlite", 2000, 200), write_script("b.sqlite", 100, 200));
    assert_text(program, "comparison.verdict", "faster");
    assert_near(number_at(program, "comparison.delta_ms"), -1900, 10);
    assert_contains(text_at(program, "comparison.cause.text"), "imports");
    program_end(program);
}

/* A sum by one kernel for each element, or by one for all. */
static const char *write_sum(const char *name, int64_t launches) {
    struct export_file file = export_create(scratch_path(name));
    for (int64_t i = 0; i < launches; i++) {
        export_call(&file, "cudaLaunchKernel", i + 1, MS + i * 20 * US, MS + i * 20 * US + 15 * US);
        export_kernel(&file, "add", i + 1, 0, MS + i * 20 * US + 15 * US, MS + i * 20 * US + 17 * US);
    }
    return export_finish(&file);
}

TEST(a_fix_that_removes_the_loop_is_judged_by_the_working_time) {
    struct program *program = START(write_sum("each.sqlite", 1000), write_sum("all.sqlite", 1));
    assert_text(program, "comparison.verdict", "faster");
    assert_text(program, "comparison.basis", "total");
    assert_contains(text_at(program, "comparison.cause.text"), "launches went from 1,000 to 1");
    assert_adds_up(program);
    program_end(program);
}

TEST(other_programs_lead_the_findings_only_if_their_load_is_heavy) {
    for (int is_heavy = 0; is_heavy < 2; is_heavy++) {
        struct program *program = START(write_preempted("crowded.sqlite", is_heavy ? 8 : 2));
        assert_text(program, "findings.=cpu-starved.severity", "problem");
        assert_int_equal(!strcmp(text_at(program, "findings.0.code"), "cpu-starved"), is_heavy);
        program_end(program);
    }
}

/* The work of 20 steps is done in one of them, or else spread out at half the cost. */
static const char *write_bursts(const char *name, bool is_spread) {
    struct export_file file = export_create(scratch_path(name));
    for (int64_t step = 0, at_ns = MS; step < 400; step++) {
        const int64_t plan_ns = is_spread         ? 2 * MS
                                : step % 20 == 10 ? 80 * MS
                                                  : MS / 100,
                      end_ns = at_ns + 5 * MS + plan_ns;
        export_range(&file, "step", at_ns, end_ns);
        export_range(&file, "plan", at_ns, at_ns + plan_ns);
        at_ns = end_ns;
    }
    return export_finish(&file);
}

TEST(a_gain_that_costs_the_usual_step_says_so) {
    struct program *program =
        START(write_bursts("bursts.sqlite", false), write_bursts("spread.sqlite", true));
    assert_text(program, "comparison.verdict", "faster");
    assert_contains(text_at(program, "comparison.text"), "the median rose from 5.01 ms to 7.00 ms");
    program_end(program);
}

TEST(the_gate_does_not_judge_what_another_program_slowed) {
    const char *alone = write_preempted("alone.sqlite", 0), *crowded = write_preempted("crowded.sqlite", 6);
    for (int swaps = 0; swaps < 2; swaps++) {
        struct program *program = START("--fail-above=5", swaps ? crowded : alone, swaps ? alone : crowded);
        struct gate gate = gate_judge(&program->options);
        assert_int_equal(gate.status, STATUS_ERROR);
        assert_contains(gate.reason, "quiet machine");
        gate_free(&gate);
        program_end(program);
    }
}

RUN_TESTS(CASE(fewer_syncs_are_told_by_their_count), CASE(lost_headroom_under_a_cap_is_slower),
          CASE(the_load_of_another_program_is_said_first),
          CASE(a_finding_on_the_job_replaces_the_load_as_the_cause),
          CASE(scripts_are_compared_without_the_imports_that_they_share),
          CASE(a_fix_that_removes_the_loop_is_judged_by_the_working_time),
          CASE(other_programs_lead_the_findings_only_if_their_load_is_heavy),
          CASE(a_gain_that_costs_the_usual_step_says_so),
          CASE(the_gate_does_not_judge_what_another_program_slowed))
