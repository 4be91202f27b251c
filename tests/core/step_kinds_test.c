/* The loops of simulators, benchmarks, inference engines and servers; their steps' kinds and numbers. */
#include <inttypes.h>

#include "tests/support/check.h"
#include "tests/support/rule_cases.h"
#include "tests/support/summaries.h"

enum { STEPS = 48, SUBSTEPS = 4, ROLLOUT = 8, MARK = 34, START_END_RANGE = 60 };

#define SUBSTEP "fetchResults::waitForCompletion"
#define LAB_STEP "isaaclab.envs.direct_rl_env.DirectRLEnv.step (Python)"

/* A range that ends exactly with the capture would count as unfinished. */
static const char *finish_at(struct export_file *file, int64_t end_ns) {
    export_sql(file, "UPDATE ANALYSIS_DETAILS SET duration = %" PRId64, end_ns + 3 * MS);
    return export_finish(file);
}

static PRINTF_LIKE(4) void add_range(struct export_file *file, int64_t start_ns, int64_t length_ns,
                                     const char *format, ...) {
    char name[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    export_range(file, name, start_ns, start_ns + length_ns);
}

/* Ends the program, after checking that its summary has the same loop. */
static void end_with_summary(struct program *program) {
    static const char *const keys[] = {"frames", "phases", "scope"};
    char *expected[COUNT_OF(keys)];
    for (size_t i = 0; i < COUNT_OF(keys); i++) expected[i] = cJSON_Print(program_json(program, keys[i]));
    struct program *stored = START(summary_of(program, "loop.json"));
    assert_true(stored->loaded);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        char *found = cJSON_Print(program_json(stored, keys[i]));
        assert_string_equal(found, expected[i]);
        cJSON_free(found);
        cJSON_free(expected[i]);
    }
    program_end(stored);
}

struct lab {
    bool has_python, has_camera;
};

/* Steps of 25 ms. Without a camera Kit updates only as it starts and as it closes. */
static const char *write_lab(struct lab lab) {
    struct export_file file = loop_create("lab.sqlite");
    int64_t now_ns = 0;
    for (; !lab.has_camera && now_ns < 5 * FRAME_NS; now_ns += FRAME_NS)
        export_range(&file, KIT_MARKER, now_ns, now_ns + FRAME_NS);
    for (int step = 0; step < STEPS; step++) {
        if (lab.has_python) export_range(&file, LAB_STEP, now_ns, now_ns + 22 * MS);
        for (int64_t i = 0; i < SUBSTEPS; i++)
            export_range(&file, SUBSTEP, now_ns + (1 + 4 * i) * MS, now_ns + (4 + 4 * i) * MS);
        if (lab.has_camera) export_range(&file, KIT_MARKER, now_ns + 17 * MS, now_ns + 21 * MS);
        now_ns += 25 * MS;
        if (!lab.has_python || step % ROLLOUT != 3) continue;
        export_range(&file, "rsl_rl.algorithms.ppo.PPO.update (Python)", now_ns, now_ns + 200 * MS);
        now_ns += 200 * MS;
    }
    if (!lab.has_camera) export_range(&file, KIT_MARKER, now_ns, now_ns + FRAME_NS);
    return finish_at(&file, now_ns + FRAME_NS);
}

TEST(a_simulators_step_is_the_loop_where_kit_renders_little_or_never) {
    static const struct {
        struct lab lab;
        const char *marker;
    } cases[] = {{{false, false}, SUBSTEP},
                 {{false, true}, KIT_MARKER},
                 {{true, false}, LAB_STEP},
                 {{true, true}, LAB_STEP}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *path = write_lab(cases[i].lab);
        struct program *program = START(path), *kits = START("--rules=kit", path);
        assert_text(program, "frames.marker", cases[i].marker);
        assert_text(program, "frames.rules", "loop");
        assert_number(program, "frames.count", STEPS);
        assert_number(program, "frames.step_p50_ms", 25);
        assert_number(program, "frames.hitch_count", 0);
        if (cases[i].lab.has_python) assert_number(program, "frames.kinds.=update.count", 6);
        assert_text(kits, "frames.marker", KIT_MARKER);
        assert_number(kits, "frames.fps", cases[i].lab.has_camera ? 250 : 100);
        program_end(kits);
        end_with_summary(program);
    }
}

TEST(a_kit_app_that_sleeps_under_its_cap_keeps_kits_figures) {
    struct export_file file = loop_create("capped.sqlite");
    loop_add_frames(&file, "App Main loop", LOOP_FRAMES);
    loop_add_zone(&file, KIT_MARKER, 0, 2 * MS);
    struct program *program = START(export_finish(&file));
    assert_text(program, "frames.rules", "kit");
    assert_number(program, "frames.fps", 500);
    program_end(program);
}

/* Twice over: 30 idle frames of 2 ms, and then 10 of 20 ms between two marks. */
static const char *write_benchmark(const char *marker, const char *from, const char *to) {
    struct export_file file = loop_create("benchmark.sqlite");
    int64_t now_ns = 0;
    for (int i = 0; i < 80; i++) {
        const int64_t length_ns = i % 40 < 30 ? 2 * MS : 20 * MS;
        if (i % 40 == 30) export_event(&file, MARK, from, now_ns, -1);
        export_range(&file, marker, now_ns, now_ns + length_ns);
        now_ns += length_ns;
        if (i % 40 == 39) export_event(&file, MARK, to, now_ns, -1);
    }
    return finish_at(&file, now_ns);
}

TEST(only_what_a_benchmark_measures_counts) {
    const char *path = write_benchmark(KIT_MARKER, "[command_macro][Measurement] Start - A",
                                       "[command_macro][Measurement] End - A");
    struct program *program = START(path), *all = START("--between=all", path),
                   *kits = START("--rules=kit", path);
    assert_number(program, "frames.count", 20);
    assert_number(program, "frames.rate", 50);
    assert_number(program, "phases.startup_ms", 60);
    assert_text(program, "scope.text", "runtime between the marks");
    assert_number(all, "frames.count", 80);
    assert_number(kits, "frames.count", 80);
    program_end(all);
    program_end(kits);
    end_with_summary(program);
}

TEST(any_two_marks_bound_the_run) {
    const char *path = write_benchmark("step", "go: now", "done");
    struct program *steps = START("--between=go*..done", path),
                   *bare = START("--between=go*..done", "--no-marker", path),
                   *rest = START("--between=done..", path), *wrong = START("--between=go*..dome", path);
    assert_number(steps, "frames.rate", 50);
    assert_number(steps, "frames.step_max_ms", 20);
    assert_number(bare, "scope.length_ms", 400);
    assert_number(bare, "zones.=step.count", 20);
    assert_number(rest, "frames.count", 40);
    assert_false(wrong->loaded);
    assert_contains(wrong->error.text, "nothing lies between the marks");
    program_end(bare);
    program_end(rest);
    program_end(wrong);
    end_with_summary(steps);
}

static void add_engine_step(struct export_file *file, int engine, int step, int prompts, int64_t now_ns) {
    if (engine == 0)
        add_range(file, now_ns, MS, "execute_context_%d(%d)_generation_%d(%d)", prompts, 90 * prompts, step,
                  step);
    if (engine == 1) add_range(file, now_ns, MS, "execute_new_%d_cached_%d", prompts, step % 3);
    if (engine == 2) add_range(file, now_ns, MS, "step[%s bs=%d]", prompts ? "EXTEND" : "DECODE", step % 5);
    if (engine == 3)
        add_range(file, now_ns, MS, "[Executor] _forward_step %d: %d ctx reqs, 7 gen reqs", step, prompts);
}

/* Decodes of 4 ms; the first step and every eighth is a prefill of 40 ms or more. */
static const char *write_engine(int engine) {
    struct export_file file = loop_create("engine.sqlite");
    int64_t now_ns = 0;
    for (int step = 0; step < STEPS; step++) {
        const int prompts = step % 8 ? 0 : step ? 1 : 10;
        add_engine_step(&file, engine, step, prompts, now_ns);
        for (int64_t layer = 0; layer < 8; layer++)
            export_range(&file, "attention", now_ns + layer * MS / 8, now_ns + (layer + 1) * MS / 8);
        now_ns += prompts ? 40 * MS * prompts : 4 * MS;
    }
    return finish_at(&file, now_ns);
}

TEST(an_engines_prefills_and_decodes_have_their_own_figures) {
    for (int engine = 0; engine < 4; engine++) {
        struct program *program = START(write_engine(engine));
        assert_text(program, "frames.source", "framework");
        assert_number(program, "frames.runtime", STEPS);
        assert_number(program, "frames.hitch_count", 0);
        assert_number(program, "frames.kinds.=prefill.count", 6);
        assert_number(program, "frames.kinds.=prefill.mean_ms", 100);
        assert_number(program, "frames.kinds.=decode.p99_ms", 4);
        assert_contains(text_at(program, "findings.=varying-frames.text"), "6 prefill steps");
        end_with_summary(program);
    }
}

TEST(each_kind_has_a_histogram_that_lists_its_steps) {
    struct program *program = START(write_engine(2));
    assert_contains(program_press(program, "2"), " decode");
    assert_contains(program_press(program, "a<Enter>"), "5 steps, 40.00 ms");
    program_end(program);
}

TEST(steps_inside_an_evaluation_are_of_their_own_kind) {
    struct export_file file = loop_create("evaluation.sqlite");
    loop_add_frames(&file, "batch", STEPS);
    export_range(&file, "test_training", 0, STEPS * FRAME_NS);
    export_range(&file, "validation", 20 * FRAME_NS, 26 * FRAME_NS);
    struct program *program = START(finish_at(&file, STEPS * FRAME_NS));
    assert_number(program, "frames.kinds.=evaluation.count", 6);
    assert_number(program, "frames.kinds.=training.count", STEPS - 6);
    program_end(program);
}

TEST(only_what_follows_the_last_work_is_shutdown) {
    struct export_file file = loop_create("epilogue.sqlite");
    loop_add_frames(&file, "step", LOOP_FRAMES);
    export_range(&file, "Evaluate", 200 * MS, 300 * MS);
    export_range(&file, "close files", 300 * MS, 330 * MS);
    struct program *program = START(finish_at(&file, 330 * MS));
    assert_number(program, "phases.after_loop_ms", 100);
    assert_number(program, "phases.shutdown_ms", 30);
    end_with_summary(program);
}

enum serving { ON_EVENT_LOOP, ON_POOL, THREAD_EACH };

struct server {
    enum serving serving;
    int64_t period_ns, latency_ns;
    uint64_t seed;
    struct span requests[STEPS * 2];
};

static const char *write_server(const char *name, struct server *server) {
    struct export_file file = loop_create(name);
    int64_t end_ns = 0;
    for (int64_t i = 0; i < (int64_t)COUNT_OF(server->requests); i++) {
        const int64_t start_ns = i * server->period_ns;
        server->requests[i] =
            (struct span){start_ns, start_ns + server->latency_ns + random_below(&server->seed, 4 * MS)};
        if (server->serving != ON_EVENT_LOOP)
            export_on_thread(&file, 100, 101 + (server->serving == ON_POOL ? i % 8 : i));
        if (server->serving == ON_EVENT_LOOP)
            export_event(&file, START_END_RANGE, "serve", start_ns, server->requests[i].end_ns);
        else
            export_range(&file, "serve", start_ns, server->requests[i].end_ns);
        end_ns = MAX(end_ns, server->requests[i].end_ns);
    }
    return finish_at(&file, end_ns);
}

TEST(requests_are_counted_by_the_clock) {
    for (enum serving serving = ON_EVENT_LOOP; serving <= THREAD_EACH; serving++) {
        struct server server = {serving, 2 * MS, 6 * MS, .seed = serving + 1};
        struct program *program = START(write_server("server.sqlite", &server));
        int64_t most = 0, end_ns = 0, total_ns = 0;
        for (size_t i = 0; i < COUNT_OF(server.requests); i++) {
            int64_t open = 0;
            for (size_t j = 0; j <= i; j++) open += server.requests[j].end_ns > server.requests[i].start_ns;
            assert_int_equal(frames_in_flight(run_frames(program->study.runs), server.requests[i].start_ns),
                             open);
            most = MAX(most, open);
            end_ns = MAX(end_ns, server.requests[i].end_ns);
            total_ns += span_length(server.requests[i]);
        }
        assert_near(number_at(program, "frames.rate"), 2 * STEPS * ratio(NS_PER_S, end_ns), 0.001);
        assert_near(number_at(program, "frames.step_mean_ms"), ratio(total_ns, 2 * MS * STEPS), 0.001);
        assert_near(number_at(program, "frames.mean_in_flight"), ratio(total_ns, end_ns), 0.001);
        assert_near(number_at(program, "phases.runtime_ms"), ratio(end_ns, MS), 0.001);
        assert_number(program, "frames.max_in_flight", (double)most);
        assert_contains(program_press(program, ""), "requests/s");
        end_with_summary(program);
    }
}

TEST(a_server_is_slower_if_its_latency_grows_or_its_rate_falls) {
    const char *before = write_server("before.sqlite", &(struct server){ON_POOL, 2 * MS, 6 * MS, .seed = 1});
    static const struct {
        int64_t period_ns, latency_ns;
        const char *verdict;
    } cases[] = {{2 * MS, 6 * MS, "same"},
                 {2 * MS, 9 * MS, "slower"},
                 {3 * MS, 6 * MS, "slower"},
                 {3 * MS, 4 * MS, "slower"},
                 {2 * MS, 4 * MS, "faster"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program =
            START(before, write_server("after.sqlite", &(struct server){ON_POOL, cases[i].period_ns,
                                                                        cases[i].latency_ns, .seed = 2}));
        assert_text(program, "comparison.verdict", cases[i].verdict);
        program_end(program);
    }
}

/* Steps 100 to 119 and 150 to 169 are recorded, and 110 is slow. */
static const char *write_numbered_steps(void) {
    struct export_file file = loop_create("numbered.sqlite");
    int64_t now_ns = 0;
    for (int number = 100; number < 170; number++) {
        const int64_t length_ns = number == 110 ? 3 * FRAME_NS : FRAME_NS;
        if (number < 120 || number >= 150) add_range(&file, now_ns, length_ns, "ProfilerStep#%d", number);
        now_ns += length_ns;
    }
    return finish_at(&file, now_ns);
}

TEST(a_jump_in_the_programs_numbers_is_no_stall) {
    struct program *program = START(write_numbered_steps());
    assert_number(program, "frames.hitch_count", 1);
    assert_number(program, "frames.hitches.0.frame", 11);
    assert_number(program, "frames.hitches.0.number", 110);
    assert_number(program, "phases.runtime_ms", 420);
    assert_number(program, "scope.length_ms", 420);
    end_with_summary(program);
}

TEST(a_step_is_shown_and_reached_by_the_programs_number) {
    struct program *program = START(write_numbered_steps());
    assert_contains(program_press(program, "2"), "Step 110: 30.00 ms");
    assert_contains(program_press(program, ":151<Enter>"), "Step 151: 10.00 ms");
    assert_contains(program_press(program, ":130<Enter>"), "Step 130 was not recorded");
    assert_contains(program_press(program, ":5<Enter>"), "they run from 100 to 169");
    program_end(program);
}

TEST(what_repeats_in_an_import_is_no_loop) {
    struct export_file file = loop_create("import.sqlite");
    export_range(&file, "tables.<module>", 0, STEPS * FRAME_NS);
    loop_add_frames(&file, "compile", STEPS);
    export_range(&file, "main", STEPS * FRAME_NS, 3 * FRAME_NS * STEPS);
    struct program *program = START(finish_at(&file, 3 * FRAME_NS * STEPS));
    assert_not_recorded(program, "frames");
    program_end(program);
}

RUN_TESTS(CASE(a_simulators_step_is_the_loop_where_kit_renders_little_or_never),
          CASE(a_kit_app_that_sleeps_under_its_cap_keeps_kits_figures),
          CASE(only_what_a_benchmark_measures_counts), CASE(any_two_marks_bound_the_run),
          CASE(an_engines_prefills_and_decodes_have_their_own_figures),
          CASE(each_kind_has_a_histogram_that_lists_its_steps),
          CASE(steps_inside_an_evaluation_are_of_their_own_kind),
          CASE(only_what_follows_the_last_work_is_shutdown), CASE(requests_are_counted_by_the_clock),
          CASE(a_server_is_slower_if_its_latency_grows_or_its_rate_falls),
          CASE(a_jump_in_the_programs_numbers_is_no_stall),
          CASE(a_step_is_shown_and_reached_by_the_programs_number),
          CASE(what_repeats_in_an_import_is_no_loop))
