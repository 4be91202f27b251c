/* Names, the marker, phases, scope and noise, on small exports with known answers. */
#include <stdio.h>

#include "tests/support/check.h"

static void add_ms(struct export_file *file, const char *name, int64_t start_ms, int64_t length_ms) {
    export_range(file, name, start_ms * MS, (start_ms + length_ms) * MS);
}

static void add_numbered(struct export_file *file, const char *format, int64_t number, int64_t start_ms,
                         int64_t length_ms) {
    char name[64];
    snprintf(name, sizeof name, format, (int)number);
    add_ms(file, name, start_ms, length_ms);
}

/* Startup from 5 ms; 20 frames from 100 ms on, of 10 ms but for a hitch (the 5th) and a load (the 10th). */
static const char *write_run(void) {
    struct export_file file = export_create(scratch_path("run.sqlite"));
    add_ms(&file, "boot", 5, 50);
    int64_t at_ms = 100;
    for (int frame = 1; frame <= 20; frame++) {
        const int64_t extra_ms = frame == 5 ? 20 : frame == 10 ? 90 : 0;
        export_on_thread(&file, 100, 100);
        add_ms(&file, "App Update", at_ms, 10 + extra_ms);
        add_ms(&file, "Carbonite::tick", at_ms, 9 + extra_ms);
        add_ms(&file, "physics", at_ms, 6);
        add_ms(&file, "script", at_ms + 6, 2 + extra_ms);
        export_on_thread(&file, 100, 101);
        add_ms(&file, "worker", at_ms + 1, 3);
        at_ms += 10 + extra_ms;
    }
    add_ms(&file, "flush", at_ms + 10, 30);
    return export_finish(&file);
}

TEST(phases_divide_the_run) {
    struct program *program = START(write_run());
    assert_number(program, "phases.startup_ms", 95);
    assert_number(program, "phases.loading_ms", 100);
    assert_number(program, "phases.runtime_ms", 210);
    assert_number(program, "phases.shutdown_ms", 40);
    assert_number(program, "frames.p50_ms", 10);
    assert_number(program, "frames.p95_ms", 30);
    assert_near(number_at(program, "frames.fps"), 19000.0 / 210, 1e-3);
    assert_rows(program, "frames.hitches", 1);
    assert_number(program, "frames.hitches.0.frame", 5);
    assert_text(program, "frames.hitches.0.causes.0.zone", "script");
    assert_number(program, "frames.hitches.0.causes.0.extra_ms", 20);
    assert_number(program, "zones.=worker.per_frame_ms", 3);
    assert_not_recorded(program, "zones.=worker.gpu_ms");
    program_end(program);
}

TEST(options_choose_the_scope_and_what_is_listed) {
    static const struct {
        const char *option, *first;
        int zones;
        double total_ms;
    } cases[] = {
        {"--phase=startup", "boot", 1, 50},     {"--phase=loading", "App Update", 4, 100},
        {"--phase=shutdown", "flush", 1, 30},   {"--phase=all", "App Update", 6, 310},
        {"--frames=4:5", "App Update", 4, 40},  {"--range=0:101ms", "boot", 3, 50},
        {"--thread=101", "worker", 1, 57},      {"--spike-factor=20", "App Update", 4, 310},
        {"--show-noise", "App Update", 5, 210}, {"--hide=App*", "physics", 3, 114},
        {"--only=scr*", "script", 1, 58},       {"--sort=self", "physics", 4, 114},
        {"--top=2", "App Update", 2, 210},
    };
    const char *path = write_run();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program = START(cases[i].option, path);
        assert_text(program, "zones.0.name", cases[i].first);
        assert_rows(program, "zones", cases[i].zones);
        assert_number(program, "zones.0.total_ms", cases[i].total_ms);
        program_end(program);
    }
}

TEST(a_part_of_the_run_keeps_its_place_in_the_whole) {
    struct program *program = START("--frames=10:20", write_run());
    assert_contains(text_at(program, "findings.=loading-frames.text"), "mid-run at frame 10");
    program_end(program);
    program = START("--range=1ms:", write_run());
    assert_number(program, "scope.end_ms", 3600000);
    program_end(program);
}

TEST(hiding_a_zone_changes_no_numbers) {
    struct program *program = START(write_run());
    assert_null(program_json(program, "zones.=Carbonite::tick"));
    assert_number(program, "zones.=App Update.self_ms", 19);
    program_end(program);
}

TEST(a_scope_that_does_not_fit_is_refused) {
    const char *path = write_run();
    assert_refused(START("--marker=fysics", path), "\n  physics");
    assert_refused(START("--frames=21", path), "Choose from 1 to 20");
    assert_refused(START("--range=9s:10s", path), "nothing was recorded");
    assert_refused(START("--pid=7", path), "one of: 100");
    assert_refused(START("--thread=render", path), "101");
    assert_refused(START("--stacks=native", path), "--sample");
    assert_refused(START("--phase=runtime", CAPTURE("no-nvtx")), "--marker");
}

static const char *write_epochs(void) {
    struct export_file file = export_create(scratch_path("epochs.sqlite"));
    for (int64_t epoch = 0; epoch < 3; epoch++) {
        add_numbered(&file, "epoch %d", epoch, epoch * 400, 390);
        for (int64_t step = 0; step < 12; step++) {
            const int64_t at_ms = epoch * 400 + step * 32;
            add_numbered(&file, "step %d", step, at_ms, 31);
            for (int64_t layer = 0; layer < 3; layer++)
                add_numbered(&file, "layer %d", layer, at_ms + layer * 3, 2);
            add_numbered(&file, "aten::mm, seq = %d, op_id = 4", epoch * 12 + step, at_ms + 20, 1);
        }
    }
    return export_finish(&file);
}

TEST(counters_fold_and_steps_beat_epochs) {
    struct program *program = START("--phase=all", write_epochs());
    assert_text(program, "frames.marker", "step #");
    assert_number(program, "frames.count", 36);
    assert_number(program, "zones.=epoch #.count", 3);
    assert_number(program, "zones.=layer 2.count", 36);
    assert_number(program, "zones.=aten::mm.count", 36);
    program_end(program);
    program = START("--raw-names", "--top=0", "--marker=step *", write_epochs());
    assert_number(program, "frames.count", 36);
    assert_number(program, "zones.=aten::mm, seq = 35, op_id = 4.count", 1);
    program_end(program);
}

TEST(many_turns_inside_a_few_are_the_steps) {
    static const struct {
        const char *outer, *inner;
        int64_t outer_count, inner_count;
        bool is_inner;
    } cases[] = {{"epoch", "optimize", 12, 4, true},
                 {"fold", "solve", 4, 30, true},
                 {"round", "step", 12, 12, true},
                 {"round", "solve", 12, 12, false},
                 {"step", "solve", 4, 30, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct export_file file = export_create(scratch_path("nested.sqlite"));
        const int64_t inner_count = cases[i].inner_count, outer_ms = 10 * inner_count + 2;
        for (int64_t outer = 0; outer < cases[i].outer_count; outer++) {
            add_ms(&file, cases[i].outer, outer * outer_ms, outer_ms);
            for (int64_t inner = 0; inner < inner_count; inner++)
                add_ms(&file, cases[i].inner, outer * outer_ms + 1 + 10 * inner, 9);
        }
        struct program *program = START(export_finish(&file));
        assert_text(program, "frames.marker", cases[i].is_inner ? cases[i].inner : cases[i].outer);
        program_end(program);
    }
}

TEST(frames_are_never_invented) {
    struct export_file file = export_create(scratch_path("sparse.sqlite"));
    add_ms(&file, "main", 0, 1000);
    for (int64_t i = 0; i < 10; i++) add_ms(&file, "poll", i * 100, 1);
    for (int64_t i = 0; i < 10; i++) add_ms(&file, "aten::conv", i * 100 + 2, 95);
    struct program *program = START(export_finish(&file));
    assert_not_recorded(program, "frames");
    assert_text(program, "scope.phase", "all");
    assert_contains(text_at(program, "notices.=no-frames.text"), "--marker");
    program_end(program);
}

TEST(gaps_between_frames_are_explained) {
    struct export_file file = export_create(scratch_path("gaps.sqlite"));
    for (int64_t i = 0; i < 10; i++) {
        add_ms(&file, "train_step", i * 25, 20);
        add_ms(&file, "load_batch", i * 25 + 20, 4);
    }
    struct program *program = START(export_finish(&file));
    assert_number(program, "frames.period_ms", 25);
    assert_contains(text_at(program, "findings.=frame-gaps.text"),
                    "5.00 ms a step, 20 % of the loop, is outside train_step: load_batch takes 4.00 ms");
    program_end(program);
}

static const char *write_two_loops(int64_t second_pid) {
    struct export_file file = export_create(scratch_path("two.sqlite"));
    for (int64_t i = 0; i < 20; i++) {
        export_on_thread(&file, i % 2 ? second_pid : 100, i % 2 ? 200 : 100);
        add_ms(&file, "App Update", i * 10, i % 2 ? 19 : 15);
    }
    return export_finish(&file);
}

TEST(processes_are_covered_one_at_a_time) {
    struct program *program = START(write_two_loops(200));
    assert_number(program, "frames.mean_ms", 15);
    assert_number(program, "frames.processes.1.mean_ms", 19);
    assert_contains(text_at(program, "findings.=process-lags.text"), "Process 200");
    assert_null(program_json(program, "notices.=overlapping-frames"));
    program_end(program);
    program = START("--pid=200", write_two_loops(200));
    assert_number(program, "zones.=App Update.total_ms", 190);
    program_end(program);
}

TEST(frames_on_two_threads_get_a_notice) {
    struct program *program = START(write_two_loops(100));
    assert_contains(text_at(program, "notices.=overlapping-frames.text"), "100.0 a second");
    program_end(program);
}

RUN_TESTS(CASE(phases_divide_the_run), CASE(options_choose_the_scope_and_what_is_listed),
          CASE(a_part_of_the_run_keeps_its_place_in_the_whole), CASE(hiding_a_zone_changes_no_numbers),
          CASE(a_scope_that_does_not_fit_is_refused), CASE(counters_fold_and_steps_beat_epochs),
          CASE(frames_are_never_invented), CASE(gaps_between_frames_are_explained),
          CASE(processes_are_covered_one_at_a_time), CASE(frames_on_two_threads_get_a_notice),
          CASE(many_turns_inside_a_few_are_the_steps))
