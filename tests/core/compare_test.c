/* Verdicts, their causes, and the doubts that go with them. */
#include "tests/support/check.h"

/* Steps of forward passes and one sync, with a data loader between the steps. */
struct loop {
    int64_t steps, forward_calls, forward_ms, loader_ms, kernel_ms, jitter_ms;
    const char *step_name;
};

static const struct loop USUAL = {
    .steps = 40, .forward_calls = 2, .forward_ms = 5, .kernel_ms = 10, .step_name = "step"};

static const char *write_loop(const char *name, struct loop loop) {
    struct export_file file = export_create(scratch_path(name));
    for (int64_t step = 0, at_ns = MS; step < loop.steps; step++) {
        const int64_t start_ns = at_ns;
        for (int64_t call = 0; call < loop.forward_calls; call++, at_ns += loop.forward_ms * MS)
            export_range(&file, "forward", at_ns, at_ns + loop.forward_ms * MS);
        export_call(&file, "cudaLaunchKernel", step * 2 + 1, at_ns - 10, at_ns - 5);
        export_kernel(&file, "gemm", step * 2 + 1, 0, at_ns, at_ns + loop.kernel_ms * MS);
        export_call(&file, "cudaStreamSynchronize", step * 2 + 2, at_ns + 5, at_ns + loop.kernel_ms * MS - 5);
        export_range(&file, "sync", at_ns, at_ns + loop.kernel_ms * MS);
        at_ns += (loop.kernel_ms + (step == 1) * loop.jitter_ms) * MS;
        export_range(&file, loop.step_name, start_ns, at_ns);
        if (loop.loader_ms) export_range(&file, "loader", at_ns, at_ns + loop.loader_ms * MS);
        at_ns += loop.loader_ms * MS;
    }
    return export_finish(&file);
}

static struct program *compare_loops(struct loop before, struct loop after) {
    return START(write_loop("before.sqlite", before), write_loop("after.sqlite", after));
}

TEST(a_new_zone_is_the_cause_and_not_its_parents) {
    struct program *program = START(CAPTURE("kit-v1"), CAPTURE("kit-v2"));
    assert_text(program, "comparison.verdict", "slower");
    assert_text(program, "comparison.basis", "per-frame");
    assert_near(number_at(program, "comparison.change_percent"), 19.8, 0.05);
    assert_text(program, "comparison.cause.zone", "rtUpdatePipeline");
    assert_contains(text_at(program, "comparison.text"), "rose 19.8 %");
    assert_near(number_at(program, "comparison.improvements.=ComputeGraphImpl::execute.delta_ms"), -1, 0.01);
    assert_text(program, "comparison.removed.0.name", "GizmoController update");
    assert_contains(program_report(program, REPORT_CSV), "\nrtUpdatePipeline,new,per-frame,0,3.9");
    program_end(program);
    program = START(CAPTURE("kit-v2"), CAPTURE("kit-v1"));
    assert_text(program, "comparison.verdict", "faster");
    assert_text(program, "comparison.cause.zone", "rtUpdatePipeline");
    program_end(program);
}

TEST(a_parents_total_and_a_hidden_cause_are_told_truly) {
    struct program *program = START(CAPTURE("kit-v1"), CAPTURE("kit-v2"));
    assert_text(program, "comparison.regressions.=RtxHydraEngine::render.how", "slower per call");
    program_end(program);
    program = START("--hide=rtUpdatePipeline", CAPTURE("kit-v1"), CAPTURE("kit-v2"));
    assert_lacks(text_at(program, "comparison.text"), "because");
    assert_contains(text_at(program, "comparison.text"), "in hidden ones");
    program_end(program);
    program = START("--fail-above=25", CAPTURE("kit-v1"), CAPTURE("kit-v2"));
    assert_contains(text_at(program, "comparison.text"), "No change beyond 25 %");
    program_end(program);
}

TEST(a_rerun_is_the_same_and_has_no_cause) {
    struct program *program = START(CAPTURE("kit-v1"), CAPTURE("kit-v1-rerun"));
    assert_text(program, "comparison.verdict", "same");
    assert_not_recorded(program, "comparison.cause");
    assert_null(program_json(program, "comparison.notices.=same-file"));
    program_end(program);
    program = START(CAPTURE("kit-v1"), CAPTURE("kit-v1"));
    assert_non_null(program_json(program, "comparison.notices.=same-file"));
    program_end(program);
}

TEST(the_cause_says_how_it_changed) {
    struct loop more = USUAL, slower = USUAL, kernel = USUAL;
    more.forward_calls = 3;
    more.steps = 31;
    slower.forward_ms = 7;
    kernel.kernel_ms = 16;
    const struct {
        struct loop after;
        double percent;
        const char *text;
    } cases[] = {
        {more, 25, "forward is called more often and adds 5.00 ms a step"},
        {slower, 20, "forward is slower per call and adds 4.00 ms a step"},
        {kernel, 30, "kernel gemm went from 10.00 ms to 16.00 ms a step"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program = compare_loops(USUAL, cases[i].after);
        assert_number(program, "comparison.change_percent", cases[i].percent);
        assert_text(program, "comparison.cause.text", cases[i].text);
        program_end(program);
    }
}

TEST(a_slower_loader_between_equal_steps_is_slower) {
    struct loop before = USUAL, after = USUAL;
    before.loader_ms = 1;
    after.loader_ms = 8;
    struct program *program = compare_loops(before, after);
    assert_text(program, "comparison.verdict", "slower");
    assert_text(program, "comparison.measure", "period");
    assert_text(program, "comparison.cause.zone", "loader");
    program_end(program);
}

TEST(a_change_within_the_noise_is_no_verdict) {
    struct loop before = USUAL, after = USUAL;
    before.steps = after.steps = 5;
    after.jitter_ms = 15;
    struct program *program = compare_loops(before, after);
    assert_number(program, "comparison.change_percent", 15);
    assert_text(program, "comparison.verdict", "same");
    assert_contains(text_at(program, "comparison.text"), "given how much steps vary");
    assert_non_null(program_json(program, "comparison.notices.=few-frames"));
    program_end(program);
}

TEST(other_programs_get_no_verdict) {
    struct program *const programs[] = {START(CAPTURE("kit-v1"), CAPTURE("no-nvtx")),
                                        START(CAPTURE("kit-v1"), CAPTURE("train"))};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        assert_text(programs[i], "comparison.verdict", "not-comparable");
        assert_not_recorded(programs[i], "comparison.change_percent");
        assert_not_recorded(programs[i], "comparison.cause");
        program_end(programs[i]);
    }
}

TEST(runs_use_a_marker_that_they_share) {
    struct loop renamed = USUAL;
    renamed.step_name = "iteration";
    struct program *program = compare_loops(USUAL, renamed);
    assert_text(program, "before.frames.marker", "sync");
    assert_text(program, "after.frames.marker", "sync");
    assert_text(program, "comparison.verdict", "same");
    program_end(program);
}

TEST(runs_without_frames_compare_by_their_span) {
    struct loop before = USUAL;
    before.steps = before.forward_calls = 1;
    struct loop after = before;
    after.forward_ms = 20;
    struct program *program = compare_loops(before, after);
    assert_text(program, "comparison.basis", "total");
    assert_number(program, "comparison.change_percent", 100);
    assert_text(program, "comparison.cause.zone", "forward");
    program_end(program);
}

RUN_TESTS(CASE(a_new_zone_is_the_cause_and_not_its_parents),
          CASE(a_parents_total_and_a_hidden_cause_are_told_truly), CASE(a_rerun_is_the_same_and_has_no_cause),
          CASE(the_cause_says_how_it_changed), CASE(a_slower_loader_between_equal_steps_is_slower),
          CASE(a_change_within_the_noise_is_no_verdict), CASE(other_programs_get_no_verdict),
          CASE(runs_use_a_marker_that_they_share), CASE(runs_without_frames_compare_by_their_span))
