/* Steps of loops whose own lines the Python samples seldom land on. */
#include <stdio.h>
#include <utime.h>

#include "tests/support/check.h"
#include "tests/support/sampled_program.h"

#define MAIN "<module>:90 main:"
#define US (MS / 1000)

static struct sampled_program begin(uint64_t seed) {
    struct sampled_program made = {.file = export_create(scratch_path("sparse.sqlite")), .seed = seed};
    sampled_spend(&made, 5 * MS, "<module>:1");
    return made;
}

/* The capture begins at 2000 s. */
static struct sampled_program begin_script(const char *text, time_t changed_s) {
    struct sampled_program made = begin(1);
    made.script = scratch_write_text("app.py", text);
    REQUIRE(utime(made.script, &(struct utimbuf){changed_s, changed_s}) == 0);
    export_sql(&made.file, "CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs, utcTime);"
                           "INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (2000000000000, 'then')");
    return made;
}

static struct program *finish(struct sampled_program *made) {
    sampled_spend(made, 2 * MS, "<module>:99");
    export_sql(&made->file, "UPDATE ANALYSIS_DETAILS SET duration = %lld", (long long)(made->now_ns + MS));
    return START(export_finish(&made->file));
}

static double count_steps(struct sampled_program *made) {
    struct program *program = finish(made);
    const double count =
        cJSON_IsNull(program_json(program, "frames")) ? 0 : number_at(program, "frames.count");
    program_end(program);
    return count;
}

static void call_os(struct sampled_program *made, const char *name, int64_t ns, const char *stack) {
    export_os_call(&made->file, name, made->now_ns, made->now_ns + ns);
    sampled_spend(made, ns, stack);
}

TEST(a_period_is_fitted_to_lines_that_are_seldom_sampled) {
    for (uint64_t seed = 1; seed <= 6; seed++) {
        struct sampled_program made = begin(seed);
        for (int turn = 0; turn < 100; turn++) {
            sampled_spend(&made, 400 * US, MAIN "11 prepare:21");
            sampled_spend_about(&made, 30 * MS, MAIN "12 solve:31");
        }
        struct program *program = finish(&made);
        assert_text(program, "frames.marker", "loop in main");
        assert_near(number_at(program, "frames.count"), 100, 4);
        assert_contains(text_at(program, "findings.0.text"), "About 30.");
        assert_contains(text_at(program, "notices.=coarse-samples.text"), "missed the start or the end");
        program_end(program);
    }
}

TEST(the_fitted_period_follows_turns_that_grow) {
    struct sampled_program made = begin(1);
    for (int64_t turn = 0; turn < 100; turn++) {
        sampled_spend_about(&made, 15 * MS + turn * MS / 2, MAIN "12 solve:31");
        sampled_spend(&made, 600 * US, MAIN "13");
    }
    assert_near(count_steps(&made), 100, 5);
}

TEST(turns_that_begin_too_short_to_follow_are_still_counted) {
    struct sampled_program made = begin(1);
    for (int64_t turn = 0; turn < 300; turn++) {
        sampled_spend_about(&made, MS, MAIN "11 read:21");
        sampled_spend_about(&made, MS + turn * MS / 25, MAIN "12 merge:31");
    }
    assert_near(count_steps(&made), 300, 15);
}

TEST(a_slow_turn_is_not_split_where_turns_are_seldom_missed) {
    struct sampled_program made = begin(1);
    for (int turn = 0; turn < 80; turn++) {
        sampled_spend_about(&made, (turn == 40 ? 200 : turn > 77 ? 31 : 20) * MS, MAIN "12 solve:31");
        sampled_spend(&made, MS, MAIN "13");
    }
    assert_near(count_steps(&made), 80, 1);
}

TEST(sightings_and_calls_at_random_times_are_no_loop) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct sampled_program made = begin(seed);
        while (made.now_ns < 1500 * MS) {
            sampled_spend(&made, MS / 2 + random_below(&made.seed, MS), MAIN "12 solve:31");
            if (!random_below(&made.seed, 20 + 4 * (int64_t)seed)) sampled_spend(&made, MS, MAIN "13");
            if (!random_below(&made.seed, 30)) call_os(&made, "write", 10 * US, MAIN "12 solve:31");
        }
        assert_near(count_steps(&made), 0, 0);
    }
}

TEST(a_write_in_each_turn_counts_the_outer_loop) {
    struct sampled_program made = begin(1);
    for (int turn = 0; turn < 60; turn++) {
        for (int64_t items = 4 + random_below(&made.seed, 3); items; items--) {
            sampled_spend_about(&made, 4 * MS, MAIN "12 render:31");
            sampled_spend_about(&made, 4 * MS, MAIN "12 render:32");
        }
        call_os(&made, "write", 80 * US, MAIN "13");
    }
    struct program *program = finish(&made);
    assert_number(program, "frames.count", 60);
    assert_lacks(program_report(program, REPORT_TEXT), "missed");
    program_end(program);
}

TEST(sightings_after_every_so_many_calls_count_the_outer_loop) {
    struct sampled_program made = begin(1);
    for (int turn = 0; turn < 50; turn++) {
        for (int item = 0; item < 12; item++) {
            call_os(&made, "fsync", 2 * MS + random_below(&made.seed, 2 * MS), MAIN "12 store:31");
            sampled_spend(&made, 300 * US, MAIN "12 store:31");
        }
        sampled_spend(&made, 120 * US, MAIN "13");
    }
    assert_near(count_steps(&made), 50, 0);
}

TEST(a_pause_after_every_so_many_calls_counts_the_scripts_outer_loop) {
    struct sampled_program made =
        begin_script("for page in pages:\n    for row in page:\n        send(row)\n", 1000);
    for (int item = 0; item < 40 * 8; item++) {
        call_os(&made, "nanosleep", 5 * MS, "<module>:3");
        sampled_spend_about(&made, (item % 8 == 7 ? 30 : 20) * US, "<module>:3");
    }
    assert_near(count_steps(&made), 40, 0);
}

/* Fifty turns of which three are sighted, under this head. Its last line is the fourth. */
static double count_stated(const char *head, time_t changed_s) {
    char text[200];
    snprintf(text, sizeof text, "%s\n    solve()\n    print()\n", head);
    struct sampled_program made = begin_script(text, changed_s);
    for (int turn = 0; turn < 50; turn++) {
        sampled_spend_about(&made, 20 * MS, "<module>:5");
        if (turn == 6 || turn == 17 || turn == 41) sampled_spend(&made, MS, "<module>:6");
    }
    return count_steps(&made);
}

TEST(the_script_gives_the_count_only_where_it_is_certain) {
    assert_near(count_stated("\n\n\nfor i in range(50):", 1000), 50, 0);
    assert_near(count_stated("\n\n\nfor i in range(50):", 3000), 0, 0);
    assert_near(count_stated("\n\n\nfor i in range(runs):", 1000), 0, 0);
}

static struct sampled_program begin_unsighted(const char *text, const char *stack) {
    struct sampled_program made = begin_script(text, 1000);
    sampled_spend(&made, 1000 * MS, stack);
    return made;
}

static double count_unsighted(const char *text, const char *stack) {
    struct sampled_program made = begin_unsighted(text, stack);
    return count_steps(&made);
}

TEST(a_counted_loop_that_ran_once_needs_no_sighting) {
    assert_near(count_unsighted("\nfor i in range(50):\n  solve()\n", "<module>:3"), 50, 0);
    assert_near(count_unsighted("\nx = [solve(i)\n  for i in range(50)]\n", "<module>:2 solve:9"), 50, 0);
    assert_near(count_unsighted("def f(n):\n  for i in range(n):\n    g()\nf(5)\nf(50)\n", "<module>:5 f:3"),
                50, 0);
    assert_near(count_unsighted("def g():\n  for i in range(50):\n    yield h()\nfor x in g():\n  pass\n",
                                "<module>:4 g:3"),
                50, 0);
}

TEST(the_script_makes_no_steps_of_what_may_not_be_its_turns) {
    assert_near(count_unsighted("\nfor i in range(50):\n  pass\n", "<module>:2"), 0, 0);
    assert_near(
        count_unsighted("def f(x):\n  for i in range(50):\n    g()\nmax(a, key=f)\n", "<module>:4 f:3"), 0,
        0);
    assert_near(count_unsighted("\ntry:\n  for i in range(50):\n    g()\nexcept E:\n  pass\n", "<module>:4"),
                0, 0);
    struct sampled_program made = begin_unsighted("\nfor i in range(50):\n  solve()\n", "<module>:3");
    export_sql(&made.file,
               "CREATE TABLE ProcessStreams (globalPid, filenameId, contentId);"
               "INSERT INTO ProcessStreams VALUES (100 << 24, -1, %d)",
               (int)export_string(&made.file, "Traceback (most recent call last):\nKeyboardInterrupt\n"));
    assert_near(count_steps(&made), 0, 0);
}

TEST(a_loop_with_the_last_sample_is_whole_only_if_python_shut_down) {
    for (int exits = 0; exits < 2; exits++) {
        struct sampled_program made = begin_unsighted("\nfor i in range(50):\n  solve()\n", "<module>:3");
        export_os_call(&made.file, exits ? "sigaction" : "read", made.now_ns + MS, made.now_ns + 2 * MS);
        export_sql(&made.file, "UPDATE ANALYSIS_DETAILS SET duration = %lld",
                   (long long)(made.now_ns + 3 * MS));
        struct program *program = START(export_finish(&made.file));
        assert_int_equal(cJSON_IsNull(program_json(program, "frames")), !exits);
        program_end(program);
    }
}

TEST(the_samples_overrule_the_script) {
    static const char *const scripts[] = {"\nfor i in range(20):\n  solve()\n  log()\n",
                                          "\nfor i in range(300):\n  solve()\n  log()\n"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        struct sampled_program made = begin_script(scripts[i], 1000);
        for (int turn = 0; turn < 100; turn++) {
            sampled_spend_about(&made, 30 * MS, "<module>:3");
            sampled_spend(&made, 500 * US, "<module>:4");
        }
        assert_near(count_steps(&made), 100, 4);
    }
}

TEST(sightings_inside_a_called_function_place_the_turns) {
    struct sampled_program made =
        begin_script("def step():\n  prepare()\n  solve()\nfor i in range(20):\n  step()\n", 1000);
    for (int turn = 0; turn < 20; turn++) {
        if (turn == 10 || turn == 11) sampled_spend(&made, MS, "<module>:5 step:2");
        sampled_spend(&made, (turn == 10 ? 58 : 50) * MS, "<module>:5 step:3");
    }
    struct program *program = finish(&made);
    assert_number(program, "frames.count", 20);
    assert_contains(text_at(program, "notices.=coarse-samples.text"), "19 steps");
    program_end(program);
}

TEST(a_checkpoint_in_every_tenth_turn_is_not_the_loop) {
    struct sampled_program made =
        begin_script("\nfor i in range(120):\n    work()\n    if i % 10 == 0:\n        save()\n", 1000);
    for (int turn = 0; turn < 120; turn++) {
        sampled_spend_about(&made, 6 * MS, "<module>:3 work:11");
        sampled_spend_about(&made, 6 * MS, "<module>:3 work:12");
        if (turn % 10 == 0) sampled_spend_about(&made, 8 * MS, "<module>:5 save:21");
    }
    assert_near(count_steps(&made), 120, 1);
}

static struct program *start_with_gil_waits(bool has_second_thread) {
    struct sampled_program made = begin(1);
    for (int turn = 0; turn < 40; turn++) {
        sampled_spend_about(&made, 5 * MS, MAIN "11 load:21");
        call_os(&made, "pthread_cond_wait", 8 * MS, MAIN "12 solve:31");
        for (int sample = 0; sample < 12; sample++) {
            for (int64_t at_ns = 0; at_ns < 200 * US; at_ns += 100 * US)
                export_off_cpu(&made.file, made.now_ns + at_ns, made.now_ns + at_ns + 80 * US);
            sampled_spend(&made, MS, MAIN "12 solve:31");
        }
    }
    export_sql(
        &made.file,
        "UPDATE OSRT_API SET callchainId = 1; CREATE TABLE OSRT_CALLCHAINS (id, stackDepth, symbol, module);"
        "INSERT INTO OSRT_CALLCHAINS VALUES (1, 0, %d, NULL), (1, 1, %d, NULL)",
        (int)export_string(&made.file, "pthread_cond_wait"), (int)export_string(&made.file, "drop_gil"));
    if (has_second_thread) export_on_thread(&made.file, 100, 101);
    return finish(&made);
}

TEST(what_the_sampler_takes_from_a_lone_thread_is_no_cause) {
    struct program *program = start_with_gil_waits(false);
    assert_contains(text_at(program, "findings.0.text"), "solve()");
    assert_lacks(program_report(program, REPORT_TEXT), "waits for another thread");
    assert_lacks(program->text, "is preempted");
    program_end(program);
    program = start_with_gil_waits(true);
    assert_contains(program_report(program, REPORT_TEXT), "waits for another thread");
    program_end(program);
}

TEST(steps_that_were_not_seen_have_only_a_mean) {
    struct sampled_program made = begin_unsighted("\nfor i in range(50):\n  solve()\n", "<module>:3");
    struct program *program = finish(&made);
    assert_near(number_at(program, "frames.mean_ms"), 20, 1);
    assert_true(cJSON_IsNull(program_json(program, "frames.p95_ms")));
    assert_true(cJSON_IsNull(program_json(program, "frames.step_max_ms")));
    assert_lacks(program_report(program, REPORT_TEXT), "p95");
    assert_lacks(program_press(program, ""), "p95");
    assert_lacks(program->text, "Distribution");
    program_end(program);
}

RUN_TESTS(CASE(steps_that_were_not_seen_have_only_a_mean),
          CASE(a_period_is_fitted_to_lines_that_are_seldom_sampled),
          CASE(the_fitted_period_follows_turns_that_grow),
          CASE(turns_that_begin_too_short_to_follow_are_still_counted),
          CASE(a_slow_turn_is_not_split_where_turns_are_seldom_missed),
          CASE(sightings_and_calls_at_random_times_are_no_loop),
          CASE(a_write_in_each_turn_counts_the_outer_loop),
          CASE(sightings_after_every_so_many_calls_count_the_outer_loop),
          CASE(a_pause_after_every_so_many_calls_counts_the_scripts_outer_loop),
          CASE(the_script_gives_the_count_only_where_it_is_certain),
          CASE(a_counted_loop_that_ran_once_needs_no_sighting),
          CASE(the_script_makes_no_steps_of_what_may_not_be_its_turns),
          CASE(a_loop_with_the_last_sample_is_whole_only_if_python_shut_down),
          CASE(the_samples_overrule_the_script), CASE(sightings_inside_a_called_function_place_the_turns),
          CASE(a_checkpoint_in_every_tenth_turn_is_not_the_loop),
          CASE(what_the_sampler_takes_from_a_lone_thread_is_no_cause))
