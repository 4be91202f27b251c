/* Finding the loop, measuring its steps, and judging two runs by them. */
#include <inttypes.h>

#include "core/base/text.h"
#include "tests/support/check.h"
#include "tests/support/rule_cases.h"

#define FAULT(name) CAPTURE("faults/" name)

enum { SEEDS = 12, STEPS = 40 };

TEST(small_captures_get_their_loop) {
    static const struct {
        const char *path, *source;
        double count, rate;
    } cases[] = {
        {FAULT("async-kernels"), "range", 20, 100},       {FAULT("async-marker"), "framework", 200, 200},
        {FAULT("sibling-phases"), "sequence", 10, 116.3}, {FAULT("batch-names"), "framework", 120, 95.2},
        {FAULT("mixed-steps"), "range", 250, 225.7},      {FAULT("stalls-after"), "range", 100, 43.9}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program = START(cases[i].path);
        assert_text(program, "frames.rules", "loop");
        assert_text(program, "frames.source", cases[i].source);
        assert_number(program, "frames.runtime", cases[i].count);
        assert_near(number_at(program, "frames.rate"), cases[i].rate, 0.05);
        program_end(program);
    }
}

TEST(a_step_owns_the_kernels_that_it_launched) {
    struct program *loop = START(FAULT("async-kernels")), *kit = START("--rules=kit", FAULT("async-kernels")),
                   *phases = START(FAULT("sibling-phases"));
    assert_number(loop, "gpu.kernels.=solve.total_ms", 76);
    assert_number(loop, "gpu.kernels.=prepare.total_ms", 20);
    assert_near(number_at(loop, "gpu.devices.0.busy_percent"), 48, 0.05);
    assert_number(loop, "frames.mean_ms", 6);
    assert_null(program_json(kit, "gpu.kernels.=solve"));
    assert_number(phases, "zones.=forward #.count", 10);
    assert_number(phases, "zones.=backward #.count", 10);
    assert_text(phases, "gpu.kernels.0.name", "backward_kernel");
    assert_number(phases, "gpu.kernels.0.total_ms", 38);
    program_end(loop);
    program_end(kit);
    program_end(phases);
}

TEST(a_librarys_ranges_are_no_steps) {
    struct program *program = START(FAULT("library-ranges"));
    assert_text(program, "frames.source", "launches");
    assert_number(program, "gpu.kernels.=denoise.count", 900);
    program_end(program);
}

TEST(only_a_steady_loop_has_no_hitches) {
    struct program *uneven = START("tests/captures/faults/not-steady.csv"),
                   *steady = START(FAULT("async-kernels"));
    assert_lacks(program_report(uneven, REPORT_TEXT), "No hitches");
    assert_number(steady, "frames.hitch_count", 0);
    program_end(uneven);
    program_end(steady);
}

TEST(stalls_make_a_run_slower) {
    struct program *program = START("--fail-above=5", FAULT("stalls-before"), FAULT("stalls-after"));
    assert_text(program, "comparison.verdict", "slower");
    assert_text(program, "comparison.cause.zone", "data");
    assert_near(number_at(program, "comparison.change_percent"), 120, 5);
    assert_number(program, "after.frames.loading", 0);
    program_end(program);
}

TEST(the_statistic_chooses_what_is_judged) {
    static const char *const cases[][2] = {
        {"mean", "slower"}, {"p50", "same"}, {"p95", "slower"}, {"p99", "slower"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program =
            START("--statistic", cases[i][0], FAULT("stalls-before"), FAULT("stalls-after"));
        assert_text(program, "comparison.statistic", cases[i][0]);
        assert_text(program, "comparison.verdict", cases[i][1]);
        program_end(program);
    }
}

struct stalling_loop {
    const char *marker;
    int first_slow, slow_every; /* 0 for never */
    int64_t extra_ns;           /* in "save" */
};

static const char *write_stalling_loop(const char *name, struct stalling_loop loop) {
    enum { FRAMES = 200 };
    struct export_file file = loop_create(name);
    int64_t now_ns = 0;
    for (int i = 0; i < FRAMES; i++) {
        const bool is_slow = loop.slow_every && i % loop.slow_every == loop.first_slow;
        const int64_t end_ns = now_ns + FRAME_NS + (is_slow ? loop.extra_ns : 0);
        export_range(&file, loop.marker, now_ns, end_ns);
        export_range(&file, "simulate", now_ns + MS, now_ns + 8 * MS);
        export_range(&file, "save", now_ns + 8 * MS, end_ns - MS);
        now_ns = end_ns;
    }
    return export_finish(&file);
}

TEST(a_worse_tail_is_told_with_its_cause) {
    struct program *program =
        START(write_stalling_loop("level.sqlite", (struct stalling_loop){.marker = "step"}),
              write_stalling_loop("tail.sqlite", (struct stalling_loop){"step", 9, 40, FRAME_NS}));
    assert_text(program, "comparison.verdict", "same");
    assert_contains(text_at(program, "comparison.text"), "p99");
    assert_contains(text_at(program, "comparison.text"), "save");
    program_end(program);
}

TEST(loading_that_grew_makes_a_kit_run_slower) {
    for (int much = 0; much < 2; much++) {
        const struct stalling_loop loading = {KIT_MARKER, 50, 200, (much ? 50 : 5) * FRAME_NS};
        struct program *program =
            START(write_stalling_loop("level.sqlite", (struct stalling_loop){.marker = KIT_MARKER}),
                  write_stalling_loop("loading.sqlite", loading));
        assert_number(program, "after.frames.loading", 1);
        assert_text(program, "comparison.verdict", much ? "slower" : "same");
        program_end(program);
    }
}

TEST(a_loop_that_draws_has_frames_and_others_have_steps) {
    static const char *const cases[][2] = {
        {"step", "a step"}, {"RenderFrame", "a frame"}, {KIT_MARKER, "a frame"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program =
            START("--rules=loop",
                  write_stalling_loop("words.sqlite", (struct stalling_loop){.marker = cases[i][0]}));
        assert_string_equal(in_words(program->study.runs, "a frame"), cases[i][1]);
        program_end(program);
    }
}

TEST(loading_in_mid_run_is_no_part_of_a_percentile) {
    const struct stalling_loop level = {.marker = KIT_MARKER}, loading = {KIT_MARKER, 25, 50, 10 * FRAME_NS};
    struct program *program = START("--statistic=p99", write_stalling_loop("level.sqlite", level),
                                    write_stalling_loop("loading.sqlite", loading));
    assert_number(program, "after.frames.loading", 4);
    assert_text(program, "comparison.verdict", "same");
    program_end(program);
}

TEST(one_more_of_a_few_hitches_is_noise_but_longer_checkpoints_are_not) {
    static const struct {
        struct stalling_loop before, after;
        const char *verdict;
    } cases[] = {{{"step", 10, 70, 20 * FRAME_NS}, {"step", 25, 50, 20 * FRAME_NS}, "same"},
                 {{"step", 10, 25, 20 * FRAME_NS}, {"step", 20, 25, 26 * FRAME_NS}, "slower"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program =
            START("--fail-above=5", write_stalling_loop("before.sqlite", cases[i].before),
                  write_stalling_loop("after.sqlite", cases[i].after));
        assert_true(number_at(program, "comparison.change_percent") > 5);
        assert_text(program, "comparison.verdict", cases[i].verdict);
        program_end(program);
    }
}

TEST(the_rules_say_which_slow_steps_are_left_out) {
    static const struct {
        const char *marker, *option, *frame_model, *word;
        double loading, stalls;
    } cases[] = {{"step", "--top=0", "loop", "steps/s", 1, 3},
                 {"step", "--rules=kit", "kit", "fps", 4, 0},
                 {KIT_MARKER, "--top=0", "kit", "fps", 4, 0},
                 {KIT_MARKER, "--rules=loop", "loop", "warm-up", 1, 3},
                 {"RenderFrame", "--top=0", "loop", "fps", 1, 3},
                 {"step", "--spike-factor=5", "loop", "steps/s", 4, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct stalling_loop loop = {cases[i].marker, 0, 50, 10 * FRAME_NS};
        struct program *program = START(cases[i].option, write_stalling_loop("rules.sqlite", loop));
        assert_text(program, "frames.rules", cases[i].frame_model);
        assert_number(program, "frames.loading", cases[i].loading);
        assert_number(program, "frames.hitch_count", cases[i].stalls);
        assert_contains(program_report(program, REPORT_TEXT), cases[i].word);
        program_end(program);
    }
}

TEST(no_marker_asks_for_no_loop) {
    struct program *program = START("--no-marker", FAULT("async-kernels"));
    assert_not_recorded(program, "frames");
    assert_text(program, "budget.basis", "total");
    assert_null(program_json(program, "notices.=no-frames"));
    program_end(program);
    assert_refused(START("--no-marker", "--marker=step", FAULT("async-kernels")), "contradict");
}

TEST(two_runs_get_a_marker_that_both_have) {
    const char *paths[2];
    for (int side = 0; side < 2; side++) {
        struct export_file file = loop_create(side ? "after.sqlite" : "before.sqlite");
        loop_add_frames(&file, side ? "new_step" : "old_step", LOOP_FRAMES);
        loop_add_zone(&file, "update", MS / 2, 9 * MS);
        loop_add_zone(&file, "solve", MS, 2 * MS);
        paths[side] = export_finish(&file);
    }
    struct program *program = START(paths[0], paths[1]);
    assert_text(program, "before.frames.marker", "update");
    assert_text(program, "after.frames.marker", "update");
    program_end(program);
}

TEST(notices_speak_of_steps) {
    struct export_file file = loop_create("overlaps.sqlite");
    for (int i = 0; i < LOOP_FRAMES; i++) {
        export_on_thread(&file, 100, 100 + i % 2);
        export_range(&file, "request", i * FRAME_NS, (i + 1) * FRAME_NS + MS);
    }
    struct program *program = START("--marker=request", export_finish(&file));
    assert_contains(text_at(program, "notices.=overlapping-frames.text"), "Steps overlap");
    assert_lacks(text_at(program, "notices.=overlapping-frames.text"), "frame");
    program_end(program);
}

/* Writes one thing after another, as sibling ranges or as launches. */
struct script {
    struct export_file file;
    bool as_launches;
    uint64_t seed;
    int64_t now_ns, correlation;
};

static struct script script_begin(bool as_launches, uint64_t seed) {
    return (struct script){
        .file = loop_create("script.sqlite"), .as_launches = as_launches, .seed = seed << 32};
}

static void script_add(struct script *script, const char *family, int64_t member) {
    char *name = string_printf("%s_%c", family, (char)('a' + member));
    const int64_t start_ns = script->now_ns, end_ns = start_ns + MS + random_below(&script->seed, MS);
    if (script->as_launches) {
        export_call(&script->file, "cudaLaunchKernel", ++script->correlation, start_ns, start_ns + MS / 100);
        export_kernel(&script->file, name, script->correlation, 0, start_ns + MS / 50, end_ns);
    } else {
        export_range(&script->file, name, start_ns, end_ns);
    }
    script->now_ns = end_ns + MS / 100;
    free(name);
}

static void script_add_random(struct script *script, const char *family, int64_t members, int count) {
    for (int i = 0; i < count; i++) script_add(script, family, random_below(&script->seed, members));
}

static void script_add_step(struct script *script, int64_t length, bool is_odd) {
    for (int64_t i = 0; i < length; i++) {
        script_add(script, "phase", i);
        if (is_odd && i == 1) script_add(script, "log", 0);
    }
    if (script->as_launches)
        export_call(&script->file, "cudaDeviceSynchronize", ++script->correlation, script->now_ns - MS / 2,
                    script->now_ns - 1);
}

static struct program *script_start(struct script *script) {
    export_sql(&script->file, "UPDATE ANALYSIS_DETAILS SET duration = %" PRId64, script->now_ns);
    return START(export_finish(&script->file));
}

TEST(no_period_is_no_loop) {
    for (uint64_t seed = 0; seed < 4 * (uint64_t)SEEDS; seed++) {
        struct script script = script_begin(seed % 2, seed);
        script_add_random(&script, "task", 3 + random_below(&script.seed, 20),
                          30 + (int)random_below(&script.seed, 300));
        struct program *program = script_start(&script);
        if (!cJSON_IsNull(program_json(program, "frames")))
            fail_msg("seed %d: %s: %s", (int)seed, text_at(program, "frames.marker"),
                     text_at(program, "frames.reason"));
        program_end(program);
    }
}

TEST(a_period_is_found_among_other_work) {
    for (uint64_t seed = 0; seed < 2 * (uint64_t)SEEDS; seed++) {
        struct script script = script_begin(seed % 2, seed);
        const int64_t length = 3 + random_below(&script.seed, 8), odd = random_below(&script.seed, 13);
        script_add_random(&script, "setup", 9, 25);
        const int64_t first_ns = script.now_ns;
        for (int step = 0; step < STEPS; step++) {
            script_add_step(&script, length, step % 13 == odd);
            for (int i = 0; step == STEPS / 2 && i < 15; i++) script_add(&script, "evaluate", i % 3);
        }
        script_add_random(&script, "teardown", 4, 5);
        struct program *program = script_start(&script);
        assert_text(program, "frames.source", script.as_launches ? "launches" : "sequence");
        assert_number(program, "frames.count", STEPS);
        assert_int_equal(run_frames(program->study.runs)->start_ns[0], first_ns);
        program_end(program);
    }
}

/* A loader's last call finds no batch, and then a test pass with batches of its own follows. */
TEST(a_last_step_that_is_cut_short_takes_nothing_from_what_follows) {
    for (int nested = 0; nested < 2; nested++) {
        struct script script = script_begin(false, 1);
        for (int step = 0; step < STEPS; step++) script_add_step(&script, 2, false);
        script_add(&script, "phase", 0);
        const int64_t end_ns = script.now_ns;
        script.now_ns += 30 * MS;
        script_add(&script, nested ? "phase" : "save", 1);
        if (nested) export_range(&script.file, "train", 0, end_ns);
        if (nested) export_range(&script.file, "test", end_ns, script.now_ns);
        struct program *program = script_start(&script);
        assert_number(program, "frames.count", STEPS + 1);
        assert_number(program, "frames.hitch_count", 0);
        program_end(program);
    }
}

TEST(the_layers_of_one_forward_pass_are_no_steps) {
    for (int is_named = 0; is_named < 2; is_named++) {
        struct script script = script_begin(true, 1);
        for (int layer = 0; layer < STEPS; layer++) {
            const int64_t start_ns = script.now_ns;
            script_add_step(&script, 4, false);
            if (is_named) export_range(&script.file, "decoder layer", start_ns, script.now_ns);
        }
        struct program *program = script_start(&script);
        if (is_named)
            assert_not_recorded(program, "frames");
        else
            assert_text(program, "frames.source", "launches");
        program_end(program);
    }
}

TEST(launches_at_start_up_and_at_exit_are_no_loop) {
    struct script script = script_begin(true, 1);
    for (int step = 0; step < STEPS; step++) {
        if (step == STEPS - 2) script.now_ns += 60 * NS_PER_S;
        script_add_step(&script, 3, false);
    }
    struct program *program = script_start(&script);
    assert_not_recorded(program, "frames");
    program_end(program);
}

/* The host queues every kernel at once, or as many as the queue holds, and waits only at the end. */
static struct program *start_queued_kernels(int devices, int64_t queue_length) {
    struct script script = script_begin(true, 1);
    for (int64_t i = 0; i < STEPS * devices; i++) {
        const int64_t step = i / devices, call_ns = MAX(step - queue_length, 0) * FRAME_NS + i * 1000;
        export_call(&script.file, "cudaLaunchKernel", ++script.correlation, call_ns, call_ns + 500);
        export_kernel(&script.file, "relax", script.correlation, (int)(i % devices), MS + step * FRAME_NS,
                      MS + (step + 1) * FRAME_NS);
    }
    script.now_ns = STEPS * FRAME_NS + 2 * MS;
    export_call(&script.file, "cudaDeviceSynchronize", ++script.correlation,
                MAX(STEPS - queue_length, 0) * FRAME_NS + MS, script.now_ns);
    return script_start(&script);
}

TEST(the_gpu_sets_the_rate_of_a_host_that_runs_ahead) {
    for (int devices = 1; devices <= 4; devices += 3) {
        for (int64_t queue_length = 8; queue_length <= STEPS; queue_length *= 5) {
            struct program *program = start_queued_kernels(devices, queue_length);
            assert_text(program, "frames.source", "launches");
            assert_number(program, "frames.count", STEPS);
            assert_near(number_at(program, "frames.rate"), 100, 1);
            assert_number(program, "frames.hitch_count", 0);
            program_end(program);
        }
    }
}

TEST(a_present_ends_a_frame) {
    struct export_file file = loop_create("presents.sqlite");
    export_sql(&file, "CREATE TABLE VULKAN_API (start, end, globalTid, nameId)");
    for (int64_t i = 0; i <= STEPS; i++)
        export_sql(&file,
                   "INSERT INTO VULKAN_API VALUES (%" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64 ")",
                   i * FRAME_NS, i * FRAME_NS + MS, file.thread, export_string(&file, "vkQueuePresentKHR"));
    struct program *program = START(export_finish(&file));
    assert_text(program, "frames.source", "present");
    assert_number(program, "frames.count", STEPS);
    assert_number(program, "budget.gpu_wait_ms", 1);
    assert_contains(program_report(program, REPORT_TEXT), "100.0 fps");
    program_end(program);
}

TEST(repeating_mpi_calls_are_steps) {
    struct export_file file = loop_create("mpi.sqlite");
    export_sql(&file, "CREATE TABLE MPI_COLLECTIVES_EVENTS (start, end, globalTid, textId)");
    for (int64_t i = 0; i < 2 * (STEPS + 1); i++)
        export_sql(&file,
                   "INSERT INTO MPI_COLLECTIVES_EVENTS VALUES (%" PRId64 ", %" PRId64 ", %" PRId64
                   ", %" PRId64 ")",
                   i * FRAME_NS / 2, i * FRAME_NS / 2 + MS, file.thread,
                   export_string(&file, i % 2 ? "MPI_Allreduce" : "MPI_Bcast"));
    struct program *program = START(export_finish(&file));
    assert_text(program, "frames.source", "sequence");
    assert_number(program, "frames.count", STEPS);
    assert_number(program, "budget.communication_ms", 2);
    program_end(program);
}

TEST(a_last_call_in_raw_clock_time_ends_with_the_capture) {
    struct export_file file = loop_create("raw.sqlite");
    export_sql(&file,
               "UPDATE ANALYSIS_DETAILS SET duration = 10000000, startTime = 5000000000000;"
               "CREATE TABLE MPI_COLLECTIVES_EVENTS (start, end, globalTid, textId);"
               "INSERT INTO MPI_COLLECTIVES_EVENTS VALUES (5000007000000, 5000007000000, %" PRId64
               ", %" PRId64 ")",
               file.thread, export_string(&file, "MPI_Allreduce"));
    struct program *program = START(export_finish(&file));
    assert_number(program, "calls.=MPI_Allreduce.total_ms", 3);
    program_end(program);
}

RUN_TESTS(CASE(repeating_mpi_calls_are_steps), CASE(a_last_call_in_raw_clock_time_ends_with_the_capture),
          CASE(the_gpu_sets_the_rate_of_a_host_that_runs_ahead), CASE(a_present_ends_a_frame),
          CASE(small_captures_get_their_loop), CASE(a_step_owns_the_kernels_that_it_launched),
          CASE(a_librarys_ranges_are_no_steps), CASE(only_a_steady_loop_has_no_hitches),
          CASE(stalls_make_a_run_slower), CASE(the_statistic_chooses_what_is_judged),
          CASE(a_worse_tail_is_told_with_its_cause), CASE(loading_that_grew_makes_a_kit_run_slower),
          CASE(the_rules_say_which_slow_steps_are_left_out), CASE(no_marker_asks_for_no_loop),
          CASE(two_runs_get_a_marker_that_both_have), CASE(notices_speak_of_steps),
          CASE(no_period_is_no_loop), CASE(a_period_is_found_among_other_work),
          CASE(a_last_step_that_is_cut_short_takes_nothing_from_what_follows),
          CASE(launches_at_start_up_and_at_exit_are_no_loop),
          CASE(a_loop_that_draws_has_frames_and_others_have_steps),
          CASE(loading_in_mid_run_is_no_part_of_a_percentile),
          CASE(one_more_of_a_few_hitches_is_noise_but_longer_checkpoints_are_not),
          CASE(the_layers_of_one_forward_pass_are_no_steps))
