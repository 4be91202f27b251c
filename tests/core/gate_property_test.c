/* The gate's two promises, on seeded runs, jobs and series: it passes no part that is slower by twice the
 * threshold, and it passes nearly every rerun. */
#include "tests/support/check.h"
#include "tests/support/gated_runs.h"

enum input { TWO_RUNS, TWO_PROCESSES, TWO_JOBS, SERIES, SERIES_OF_JOBS, INPUT_COUNT };
enum { NIGHTS = 6, JOB_NIGHTS = 3, TRIALS = 100 };

static struct gated_run draw_program(uint64_t *seed, enum input input) {
    const bool has_ranks = input == TWO_PROCESSES || input == TWO_JOBS || input == SERIES_OF_JOBS;
    struct gated_run run = {.in_one_file = input == TWO_PROCESSES};
    run.steps = 30 + (int)random_below(seed, 40);
    run.ranks = has_ranks ? 2 + (int)random_below(seed, 2) : 1;
    run.jitter_percent = (int)random_below(seed, 9);
    run.is_kit = !random_below(seed, 3);
    run.runs_ahead = !run.is_kit && !random_below(seed, 3);
    run.ranks_meet = has_ranks && !run.runs_ahead && random_below(seed, 2);
    run.checkpoint_ns = run.is_kit || run.runs_ahead ? 0 : random_below(seed, 2) * 300 * MS;
    run.slow_start = run.runs_ahead ? 0 : (int)random_below(seed, 3);
    run.start_ns = 200 * MS;
    return run;
}

/* By a tenth of the mean step, the checkpoint included. */
static void slow_one_part(struct gated_run *run, uint64_t *seed) {
    static const enum slowed_part on_host[] = {SLOWS_LOAD, SLOWS_COMPUTE, SLOWS_GAP, SLOWS_FEW_STEPS};
    run->slowed = run->runs_ahead ? SLOWS_KERNEL : on_host[random_below(seed, COUNT_OF(on_host))];
    run->slowed_rank = (int)random_below(seed, run->ranks);
    run->extra_ns = (10 * MS + run->checkpoint_ns / run->steps) / 10;
}

static enum status try_gate(uint64_t seed, enum input input, bool is_slowed) {
    const int count = input == SERIES ? NIGHTS : input == SERIES_OF_JOBS ? JOB_NIGHTS : SIDES;
    const char *arguments[NIGHTS + 2] = {"--fail-above=5"};
    struct gated_run run = draw_program(&seed, input);
    for (run.night = 1; run.night <= count; run.night++) {
        char *name = string_printf("%s%d", run.ranks > 1 && !run.in_one_file ? "job" : "run", run.night);
        run.seed = (uint64_t)random_below(&seed, INT32_MAX);
        if (is_slowed && run.night == count) slow_one_part(&run, &seed);
        arguments[run.night] = gated_run_write(&run, name);
        free(name);
    }
    return gate_status(program_start(1, arguments));
}

TEST(a_part_that_is_slower_by_twice_the_threshold_never_passes) {
    for (enum input input = 0; input < INPUT_COUNT; input++)
        for (uint64_t seed = 1; seed <= TRIALS; seed++)
            if (try_gate(seed * INPUT_COUNT + input, input, true) == STATUS_DONE)
                fail_msg("input %d, seed %d", (int)input, (int)seed);
}

TEST(other_jitter_passes_98_times_in_100) {
    for (enum input input = 0; input < INPUT_COUNT; input++) {
        int passed = 0;
        for (uint64_t seed = 1; seed <= TRIALS; seed++)
            passed += try_gate(seed * INPUT_COUNT + input, input, false) == STATUS_DONE;
        assert_in_range(passed, 98, TRIALS);
    }
}

RUN_TESTS(CASE(a_part_that_is_slower_by_twice_the_threshold_never_passes),
          CASE(other_jitter_passes_98_times_in_100))
