/* Seeded random keys and clicks, at any size, on every capture. */

#include "core/base/text.h"
#include "tests/support/captures.h"
#include "tests/support/check.h"
#include "tests/support/planted_job.h"
#include "tests/support/summaries.h"
#include "tui/app/keymap.h"

enum { KEYS = 700, KEYS_A_SIZE = 35 };

static uint64_t seed;

static void check_screen(struct program *program) {
    const char *screen = program_press(program, "");
    assert_lacks(screen, "made-up-secret-4711");
    assert_true(text_is_utf8(screen) && !strpbrk(screen, "\033\r\t\a"));
}

static void press_at_random(struct program *program) {

    for (int i = 0; i < KEYS; i++) {
        const bool tiny = i % (4 * KEYS_A_SIZE) == 0;
        if (i % KEYS_A_SIZE == 0)
            program_view(program, (tiny ? 1 : SMALLEST_WIDTH) + (int)random_below(&seed, i ? 140 : 1),
                         (tiny ? 1 : SMALLEST_HEIGHT) + (int)random_below(&seed, i ? 40 : 1));
        if (i % 16 == 5) {
            app_click(&program->app, &program->grid, (int)random_below(&seed, program->grid.width),
                      (int)random_below(&seed, program->grid.height));
            program_view(program, program->grid.width, program->grid.height);
        }
        /* Without help, random keys spend their time in prompts. */
        const bool is_stuck = program->app.mode != MODE_BROWSING && !random_below(&seed, 3);
        program_press_key(program, is_stuck      ? PRESS_ENTER
                                   : i % 20 == 1 ? '1' + (int)random_below(&seed, PANE_COUNT)
                                                 : program_key_for((uint64_t)random_below(&seed, INT32_MAX)));
        if (i % 4 == 0) check_screen(program);
    }
    program_end(program);
}

static void browse(const char *path, const char *expected) {
    press_at_random(expected ? START(path) : START("--ascii", "--no-color", path));
}

TEST(random_keys_break_nothing) {
    const char *chosen = getenv("KEYS_SEED");
    seed = chosen ? strtoull(chosen, NULL, 10) << 32 : 0;
    captures_visit(browse);
    press_at_random(START(CAPTURE("kit-v1"), CAPTURE("kit-v2")));
    press_at_random(START(CAPTURE("oddities"), CAPTURE("sim")));
    press_at_random(START(CAPTURE("train"), CAPTURE("no-nvtx")));
    press_at_random(START(TRACY("v1"), TRACY("v2-events")));
}

static void browse_summary(const char *path, const char *expected) {
    (void)expected;
    press_at_random(START(summary_of(START(path), "browsed.json")));
}

TEST(random_keys_break_nothing_in_a_summary) {
    captures_visit(browse_summary);
    browse_summary(TRACY("v1"), NULL);
    browse_summary(CAPTURE("faults/wrapper-kernels"), NULL);
    press_at_random(START(summary_of(START(CAPTURE("kit-v1")), "before.json"), CAPTURE("kit-v2")));
    press_at_random(START(CAPTURE("diagnosis/c-limiter"), SUMMARY_V1));
    press_at_random(START(summary_of(START(TRACY("v1")), "before.json"),
                          summary_of(START(TRACY("v2-events")), "after.json")));
}

TEST(random_keys_break_nothing_among_many_files) {
    const char *plain = planted_job_write(&(struct planted_job){PLAIN_JOB}, "plain");
    struct program *halo = START(HALO);
    press_at_random(START(summaries_of(halo, "summaries")));
    press_at_random(halo);
    press_at_random(START(
        plain, planted_job_write(
                   &(struct planted_job){
                       .ranks = 3, .steps = 12, .transfer_ns = MS, .fault = TAKING_TURNS, .late_ns = 9 * MS},
                   "turns")));
    press_at_random(START(SERIES_OF(0, 0, 2 * MS, 0)));
    press_at_random(START("--ranks", TRACY("v1"), CAPTURE("no-nvtx"), CAPTURE("oddities")));
    press_at_random(START("--series", TRACY("v1"), CAPTURE("no-nvtx"), CAPTURE("oddities")));
    press_at_random(START(CAPTURE("faults/straggler-in-one-file")));
    browse_summary(CAPTURE("faults/straggler-in-one-file"), NULL);
}

TEST(the_ascii_look_is_complete) {
    struct program *program = START("--ascii", CAPTURE("sim"), CAPTURE("kit-v2"));
    program_view(program, 120, 40);
    for (const char *key = "12a3aaa4?x5aaaa678mq"; *key; key++) {
        const char *screen = program_press(program, (const char[]){*key, '\0'});
        for (const char *at = screen; *at; at++) assert_in_range(*at, '\n', '~');
        assert_lacks(screen, "??");
    }
    program_end(program);
}

TEST(a_small_terminal_says_so_and_keeps_running) {
    struct program *program = START(CAPTURE("sim"));
    program_view(program, 59, 15);
    assert_contains(program_press(program, ""), "60");
    program_view(program, 60, 15);
    assert_contains(program_press(program, ""), "70.7 fps");
    program_end(program);
}

RUN_TESTS(CASE(random_keys_break_nothing), CASE(random_keys_break_nothing_in_a_summary),
          CASE(random_keys_break_nothing_among_many_files), CASE(the_ascii_look_is_complete),
          CASE(a_small_terminal_says_so_and_keeps_running))
