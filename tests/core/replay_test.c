/* Replay against the recording, and against a naive scheduler that runs the changed program too. */
#include "core/diagnose/what_if.h"
#include "tests/support/captures.h"
#include "tests/support/check.h"
#include "tests/support/gpu_cases.h"

/* A script leaves out the members that an instruction has no use for. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

enum { SEEDS = 3, STEPS = 48 };

static void assert_exact(const struct run *run) {
    const struct graph *graph = run_graph(run);
    struct replay replay = replay_make(graph);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        assert_int_equal(replay.timings[i].release_ns, graph->nodes.items[i].release_ns);
        assert_int_equal(replay.timings[i].end_ns, graph->nodes.items[i].end_ns);
    }
    int64_t path_ns = 0, savings_ns = 0;
    for (size_t i = 0; i < run_path(run)->places.count; i++) path_ns += run_path(run)->places.items[i].ns;
    for (size_t i = 0; i < run_findings(run)->count; i++)
        if (run_findings(run)->items[i].change.edits.count)
            savings_ns += run_findings(run)->items[i].saving_ns;
    if (graph->nodes.count) assert_int_equal(replay_run(&replay), graph->whole_ns);
    if (graph->nodes.count) assert_int_equal(path_ns, graph->whole_ns);
    assert_true(savings_ns <= graph->whole_ns);
    replay_free(&replay);
}

static void check_capture(const char *path, const char *expected) {
    (void)expected;
    for (int whole = 0; whole < 2; whole++) {
        struct program *program = START(path, whole ? "--no-marker" : NULL);
        if (program->loaded) assert_exact(program->study.runs);
        if (program->loaded) assert_int_equal(run_graph(program->study.runs)->contradictions, 0);
        program_end(program);
    }
}

TEST(an_unchanged_replay_gives_the_recorded_times_and_savings_add_up) {
    captures_visit(check_capture);
}

struct trial {
    const char *changed;
    double factor;
};

static void assert_predicted(struct simulation simulation, const struct trial *trials, size_t count) {
    static const double ERROR_SHARE = 0.04;
    simulation.steps = STEPS;
    simulation.jitter = 0.15;
    for (simulation.seed = 0; simulation.seed < SEEDS; simulation.seed++) {
        struct program *program = gpu_simulation_start(&simulation);
        const int64_t before_ns = simulate(&simulation, NULL);
        assert_exact(program->study.runs);
        for (const struct trial *trial = trials; trial < trials + count; trial++) {
            struct simulation changed = simulation;
            changed.changed = trial->changed;
            changed.factor = trial->factor;
            struct what_if what_if = {(char *)trial->changed, trial->factor};
            struct prediction prediction;
            assert_true(what_ifs_predict(program->study.runs, &(struct what_ifs){&what_if, 1, 1}, &prediction,
                                         &program->error));
            const double wanted = ratio(simulate(&changed, NULL), before_ns),
                         predicted = ratio(prediction.after.whole_ns, prediction.before->whole_ns);
            free(prediction.after.places.items);
            if (fabs(predicted / wanted - 1) > ERROR_SHARE)
                fail_msg("seed %d, %s=%g: %.3f of the time is left, not %.3f", (int)simulation.seed,
                         trial->changed, trial->factor, wanted, predicted);
        }
        program_end(program);
    }
}

#define ASSERT_PREDICTED(simulation, ...)                                                                    \
    assert_predicted(simulation, (const struct trial[]){__VA_ARGS__},                                        \
                     sizeof((const struct trial[]){__VA_ARGS__}) / sizeof(struct trial))

TEST(the_host_and_two_streams_take_over_from_each_other) {
    const struct simulation program = {.threads = {{.script = {{DO_WORK, "prepare", 2 * MS},
                                                               {DO_LAUNCH, "gemm", MS, 0, 6},
                                                               {DO_LAUNCH, "sort", 4 * MS, 1},
                                                               {DO_WORK, "log", 3 * MS},
                                                               {DO_SYNC},
                                                               {DO_PAGEABLE_COPY, "cudaMemcpyAsync", MS}}}}};
    ASSERT_PREDICTED(program, {"gemm", 0.2}, {"sort", 0}, {"sort", 2}, {"gpu", 0.1}, {"cpu", 0.5}, {"log", 0},
                     {"log", 3}, {"prepare", 0}, {"copies", 0});
}

TEST(a_host_that_runs_ahead_gains_only_with_the_gpu) {
    const struct simulation ahead = {
        .threads = {{.script = {{DO_WORK, "prepare", 3 * MS}, {DO_LAUNCH, "gemm", MS, 0, 8}}}},
        .launch_queue = 12};
    const struct simulation synced = {
        .threads = {{.script = {{DO_WORK, "prepare", 3 * MS}, {DO_LAUNCH, "gemm", MS, 0, 4}, {DO_SYNC}}}}};
    ASSERT_PREDICTED(ahead, {"cpu", 0.1}, {"gpu", 0.6}, {"gpu", 0.1});
    ASSERT_PREDICTED(synced, {"syncs", 0});
}

TEST(the_default_stream_keeps_the_others_in_turn) {
    const struct simulation program = {.threads = {{.script = {{DO_LAUNCH, "left", 3 * MS, 1},
                                                               {DO_LAUNCH, "halo", MS},
                                                               {DO_LAUNCH, "right", 3 * MS, 2},
                                                               {DO_SYNC}}}},
                                       .has_default_stream = true};
    ASSERT_PREDICTED(program, {"left", 0.3}, {"halo", 0}, {"right", 2});
}

TEST(a_worker_that_is_asked_and_awaited) {
    const struct simulation program = {
        .threads = {{.script = {{DO_WORK, "input", MS},
                                {DO_PUT, .ns = 1},
                                {DO_WORK, "draw", 3 * MS},
                                {DO_BEGIN, "gather"},
                                {DO_TAKE, .id = 1},
                                {DO_END},
                                {DO_WORK, "present", MS}}},
                    {.script = {{DO_TAKE}, {DO_WORK, "skin", 7 * MS}, {DO_PUT, .ns = 1, .id = 1}}}}};
    ASSERT_PREDICTED(program, {"skin", 0.7}, {"skin", 0.1}, {"draw", 0}, {"draw", 3}, {"present", 0},
                     {"cpu", 0.5});
}

TEST(a_producer_behind_a_bounded_queue) {
    const struct simulation program = {
        .threads = {{.script = {{DO_BEGIN, "fetch"}, {DO_TAKE}, {DO_END}, {DO_WORK, "train", 4 * MS}}},
                    {.script = {{DO_WORK, "decode", 9 * MS}, {DO_PUT, .ns = 2}}}}};
    ASSERT_PREDICTED(program, {"train", 0.3}, {"decode", 0.7}, {"decode", 0.2});
}

TEST(a_lock_that_a_worker_holds_in_each_step) {
    const struct simulation program = {
        .threads = {{.script = {{DO_PUT, .ns = 1},
                                {DO_WORK, "physics", 2 * MS},
                                {DO_BEGIN, "scene"},
                                {DO_LOCK},
                                {DO_END},
                                {DO_WORK, "cull", MS},
                                {DO_UNLOCK},
                                {DO_WORK, "draw", 3 * MS}}},
                    {.script = {{DO_TAKE}, {DO_LOCK}, {DO_WORK, "commit", 7 * MS}, {DO_UNLOCK}}}}};
    ASSERT_PREDICTED(program, {"commit", 0.5}, {"commit", 0.1}, {"physics", 0.3}, {"draw", 0});
}

/* A worker delivers every 20 ms to a loop that trains for 5 to 9. Every eighth handover comes late, and each
 * is followed by a read that does not wait. */
TEST(a_steady_worker_is_no_cap_and_its_late_handovers_are_its_own) {
    struct export_file file = export_create(scratch_path("worker.sqlite"));
    uint64_t seed = 1;
    for (int64_t step = 0, at_ns = MS; step < 64; step++) {
        const int64_t ready_ns = (step + 1) * 20 * MS, got_ns = ready_ns + (step % 8 == 3 ? 3 * MS : MS / 20),
                      end_ns = got_ns + 5 * MS + random_below(&seed, 4 * MS);
        export_on_thread(&file, 200, 200);
        export_range(&file, "resize", ready_ns - 20 * MS + MS / 100, ready_ns);
        export_on_thread(&file, 100, 100);
        export_range(&file, "step", at_ns, end_ns);
        export_range(&file, "next_batch", at_ns, got_ns + MS / 50);
        export_os_call(&file, "read", at_ns + MS / 100, got_ns);
        export_os_call(&file, "read", got_ns + MS / 200, got_ns + MS / 100);
        export_range(&file, "train", got_ns + MS / 50, end_ns);
        at_ns = end_ns;
    }
    struct program *program = START("--marker=step", "--what-if=resize=0.05", export_finish(&file));
    assert_null(program_json(program, "findings.=rate-capped"));
    assert_near(number_at(program, "what_if.after_ms"), 7.1, 0.4);
    program_end(program);
}

TEST(a_cap_absorbs_a_gain_but_not_a_loss) {
    const struct simulation program = {
        .threads = {
            {.script = {
                 {DO_WORK, "physics", 8 * MS}, {DO_BEGIN, "present"}, {DO_CAP, .ns = 16 * MS}, {DO_END}}}}};
    ASSERT_PREDICTED(program, {"physics", 0.2}, {"physics", 1.5}, {"physics", 3});
}

TEST(the_next_rank_takes_over_from_the_slowest) {
    const struct simulation program = {
        .threads = {{0, {{DO_WORK, "load", 2 * MS}, {DO_WORK, "solve", 4 * MS}, {DO_MEET}}},
                    {1, {{DO_WORK, "decode", 8 * MS}, {DO_WORK, "solve", 4 * MS}, {DO_MEET}}},
                    {2, {{DO_WORK, "parse", 5 * MS}, {DO_WORK, "solve", 4 * MS}, {DO_MEET}}}}};
    ASSERT_PREDICTED(program, {"load", 0}, {"decode", 0.1}, {"solve", 0.5}, {"parse", 2});
}

TEST(a_long_run_is_predicted_from_some_of_its_steps) {
    struct simulation simulation = {
        .threads = {{.script = {{DO_WORK, "prepare", MS}, {DO_LAUNCH, "add", 100 * US, 0, 30}, {DO_SYNC}}}},
        .steps = 1500,
        .jitter = 0.2};
    struct program *program = gpu_simulation_start(&simulation);
    assert_true(run_graph(program->study.runs)->is_sampled);
    assert_exact(program->study.runs);
    assert_near(number_at(program, "path.=add.ms"), 3, 0.05);
    assert_near(number_at(program, "path.=prepare.ms"), 1, 0.05);
    program_end(program);
}

TEST(a_long_run_without_steps_keeps_a_sync_with_its_kernel) {
    struct simulation simulation = {.threads = {{.script = {{DO_LAUNCH, "add", 2 * US, 0, 20000},
                                                            {DO_SYNC},
                                                            {DO_LAUNCH, "solve", 500 * MS},
                                                            {DO_SYNC},
                                                            {DO_WORK, "save", 100 * MS}}}},
                                    .steps = 3};
    struct export_file file = gpu_simulation_create(&simulation);
    struct program *program = START("--no-marker", export_finish(&file));
    assert_true(run_graph(program->study.runs)->is_sampled);
    assert_exact(program->study.runs);
    assert_near(number_at(program, "path.=solve.ms"), 3 * 500, 15);
    assert_near(number_at(program, "path.=save.ms"), 3 * 100, 15);
    program_end(program);
}

TEST(work_before_its_launch_leaves_the_times_as_they_were) {
    struct program *program = gpu_case_contradiction(true);
    assert_exact(program->study.runs);
    program_end(program);
}

TEST(a_cycle_is_cut_and_the_times_stay) {
    struct graph graph = {.whole_ns = 10};
    ARRAY_PUSH(graph.stretches, (struct stretch){.span = {0, 10}, .weight = 1});
    for (uint32_t track = 0; track < 2; track++) {
        graph_begin_strand(&graph, graph.stretches.items, track, NO_ID);
        graph_add_node(&graph, graph.stretches.items, (struct node){.end_ns = 10});
    }
    for (uint32_t node = 0; node < 2; node++)
        graph_add_dependency(&graph, (struct dependency){5, !node, node, BY_SYNC});
    graph_finish(&graph);
    struct replay replay = replay_make(&graph);
    assert_int_equal(graph.contradictions, 1);
    assert_true(replay.timings[0].end_ns == 10 && replay.timings[1].end_ns == 10);
    replay_free(&replay);
    graph_free(&graph);
}

static const char *write_training(void) {
    struct export_file file = gpu_simulation_create(&(struct simulation){
        .threads = {{.script = {{DO_WORK, "next_batch", 6 * MS}, {DO_LAUNCH, "sgemm", 4 * MS}, {DO_SYNC}}}},
        .steps = 20});
    return export_finish(&file);
}

TEST(changes_stack_and_every_format_answers) {
    struct program *program = START("--what-if=input=0.5", "--what-if", "matmul = 0", write_training());
    assert_near(number_at(program, "what_if.after_ms"), 3, 0.02);
    assert_near(number_at(program, "what_if.saving_percent"), 70, 0.2);
    assert_text(program, "what_if.bound", "next_batch");
    assert_number(program, "what_if.changes.=input.factor", 0.5);
    assert_contains(program_report(program, REPORT_TEXT),
                    "If input took half as long and matmul took no time");
    assert_contains(program_report(program, REPORT_MARKDOWN), "## What if");
    assert_contains(program_report(program, REPORT_CSV),
                    "before_ms,after_ms,saving_ms,saving_percent,bound\n");
    assert_contains(program_report(program, REPORT_FOLDED), "next_batch 30");
    assert_null(program_report(program, REPORT_SUMMARY));
    program_end(program);
}

TEST(a_finding_or_a_glob_is_a_name_and_an_unknown_one_is_an_error) {
    const char *path = write_training();
    struct program *program = START("--what-if=gpu-idle=0", "--what-if=s*mm=0.5", path);
    assert_near(number_at(program, "what_if.after_ms"), 2, 0.02);
    program_end(program);
    program = START("--what-if=forward=0", path);
    assert_null(program_report(program, REPORT_JSON));
    assert_contains(program->error.text, "nothing in it is called \"forward\"");
    program_end(program);
    static const char *const wrong[] = {
        "--what-if=gpu",     "--what-if==1",      "--what-if=gpu=",   "--what-if=gpu=-1",
        "--what-if=gpu=0,5", "--what-if=gpu=nan", "--what-if=gpu=50%"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) assert_refused(START(wrong[i], path), "takes NAME=FACTOR");
}

TEST(a_summary_keeps_the_path_and_needs_its_capture_for_a_what_if) {
    struct program *program = START(write_training());
    const char *summary = scratch_write_text("training.json", program_report(program, REPORT_SUMMARY));
    program_end(program);
    program = START(summary);
    assert_near(number_at(program, "path.=sgemm.ms"), 4, 0.01);
    assert_text(program, "gpu.bound", "input");
    program_end(program);
    program = START("--what-if=gpu=0.5", summary);
    assert_null(program_report(program, REPORT_TEXT));
    assert_contains(program->error.text, "It needs the capture");
    program_end(program);
}

/* The worker starts with the step, and the loop waits for it once it has drawn. */
static const char *write_helped(const char *name, int64_t skin_ns, int calls) {
    struct simulation simulation = {.threads = {{.script = {{DO_PUT, .ns = 1},
                                                            {DO_WORK, "draw", 3 * MS},
                                                            {DO_BEGIN, "gather"},
                                                            {DO_TAKE, .id = 1},
                                                            {DO_END},
                                                            {DO_WORK, "present", MS}}},
                                                {.script = {{DO_TAKE}}}},
                                    .steps = STEPS,
                                    .jitter = 0.1};
    for (int i = 1; i <= calls; i++)
        simulation.threads[1].script[i] = (struct instruction){DO_WORK, "skin", skin_ns / calls};
    simulation.threads[1].script[calls + 1] = (struct instruction){DO_PUT, .ns = 1, .id = 1};
    struct export_file file = gpu_simulation_create(&simulation);
    const char *path = scratch_path(name);
    REQUIRE(rename(export_finish(&file), path) == 0);
    return path;
}

TEST(a_workers_time_lies_under_what_the_loop_did_meanwhile) {
    const char *slow = write_helped("slow.sqlite", 7 * MS, 1);
    struct program *program = START(slow);
    const struct run *run = program->study.runs;
    int64_t ns[PLACE_TIE_COUNT] = {0};
    for (const struct path_place *place = run_path(run)->places.items;
         place < ARRAY_END(run_path(run)->places); place++) {
        if (strcmp(path_place_name(run, place), "skin") != 0 || place->ns < MS) continue;
        assert_string_equal(run_zone_name(run, place->loop_zone),
                            place->tie == TIE_ALONGSIDE ? "draw" : "gather");
        ns[place->tie] += place->ns;
    }
    assert_near(ratio(ns[TIE_ALONGSIDE], MS), 3, 0.2);
    assert_near(ratio(ns[TIE_WAITS_FOR], MS), 4, 0.2);
    program_end(program);
    program = START(write_helped("quick.sqlite", 2 * MS, 1), slow);
    assert_contains(text_at(program, "comparison.waterfall.0.name"), "waits for skin");
    assert_null(program_json(program, "comparison.waterfall.=draw"));
    assert_near(number_at(program, "comparison.waterfall.0.delta_ms"), 4, 0.2);
    program_end(program);
}

TEST(a_wait_for_many_calls_leads_to_them_all) {
    struct program *program = START(write_helped("many.sqlite", 24 * MS, 8));
    assert_int_equal(run_findings(program->study.runs)->items[0].link.kind, LINK_TIME);
    program_view(program, 100, 30);
    assert_contains(program_press(program, "<Enter>"), " calls ");
    assert_contains(program_press(program, "i"), "half as long");
    program_end(program);
}

TEST(a_what_if_on_requests_gives_no_rate) {
    struct export_file file = export_create(scratch_path("requests.sqlite"));
    for (int64_t i = 0; i < 90; i++) {
        export_on_thread(&file, 100, 101 + i % 3);
        export_range(&file, "request", i * 10 * MS, i * 10 * MS + 25 * MS);
        export_range(&file, "infer", i * 10 * MS + MS, i * 10 * MS + 21 * MS);
    }
    struct program *program = START("--marker=request", "--what-if=infer=0.5", export_finish(&file));
    assert_contains(program_report(program, REPORT_TEXT), "in place of");
    assert_lacks(program->text, "requests/s, from");
    program_end(program);
}

RUN_TESTS(CASE(an_unchanged_replay_gives_the_recorded_times_and_savings_add_up),
          CASE(the_host_and_two_streams_take_over_from_each_other),
          CASE(a_host_that_runs_ahead_gains_only_with_the_gpu),
          CASE(the_default_stream_keeps_the_others_in_turn), CASE(a_worker_that_is_asked_and_awaited),
          CASE(a_producer_behind_a_bounded_queue), CASE(a_lock_that_a_worker_holds_in_each_step),
          CASE(a_steady_worker_is_no_cap_and_its_late_handovers_are_its_own),
          CASE(a_cap_absorbs_a_gain_but_not_a_loss), CASE(the_next_rank_takes_over_from_the_slowest),
          CASE(a_long_run_is_predicted_from_some_of_its_steps),
          CASE(work_before_its_launch_leaves_the_times_as_they_were), CASE(a_cycle_is_cut_and_the_times_stay),
          CASE(changes_stack_and_every_format_answers),
          CASE(a_finding_or_a_glob_is_a_name_and_an_unknown_one_is_an_error),
          CASE(a_summary_keeps_the_path_and_needs_its_capture_for_a_what_if),
          CASE(a_long_run_without_steps_keeps_a_sync_with_its_kernel),
          CASE(a_workers_time_lies_under_what_the_loop_did_meanwhile),
          CASE(a_wait_for_many_calls_leads_to_them_all), CASE(a_what_if_on_requests_gives_no_rate))
