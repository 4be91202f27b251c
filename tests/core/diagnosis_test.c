/* Seeded loops with planted faults: each must be named, and a healthy loop must raise no alarm. */
#include "core/base/text.h"
#include "core/diagnose/grounds.h"
#include "tests/support/check.h"
#include "tests/support/planted_loop.h"

enum { LONGEST_TEXT = 240, SEEDS = 2 };

static struct planted_loop loop_of(uint64_t seed) {
    uint64_t dice = seed << 40;
    struct planted_loop loop = {.seed = seed, .has_decoys = true};
    loop.steps = 80 + (int)random_below(&dice, 80);
    loop.jitter_kind = (enum jitter)random_below(&dice, JITTER_KINDS);
    loop.jitter = 0.02 + 0.001 * (double)random_below(&dice, 60);
    return loop;
}

static size_t count_problems(const struct findings *findings) {
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++) count += findings->items[i].severity == SEVERITY_PROBLEM;
    return count;
}

static bool says_when(const struct finding *finding, const struct plant *plant) {
    const struct pattern *pattern = finding->grounds->pattern;
    if (plant->when == ALWAYS || !pattern) return plant->when == ALWAYS;
    return plant->when == EVERY_NTH
               ? pattern->rhythm.period == (size_t)plant->number && pattern->rhythm.is_exact
           : plant->when == FROM_STEP
               ? pattern->kind == SHAPE_STEP && pattern->first_frame + 1 == (size_t)plant->number
           : plant->when == GROWING
               ? pattern->kind == SHAPE_DRIFT && !pattern->is_falling
               : plant->when != IN_HITCHES || pattern->hitch_count == (size_t)plant->number;
}

static bool is(const char *text, const char *wanted) {
    return text && !strcmp(text, wanted);
}

static bool says_what(const struct run *run, const struct finding *finding, const struct plant *plant,
                      const struct plant_truth *truth) {
    const struct cause *cause = finding->grounds->cause;
    if (!cause) return plant->what == IN_COLLECTOR && is(finding->code, "garbage-collection");
    const bool in_zone = cause_has_zone(run, cause, truth->zone),
               at_far_end =
                   is(finding->thread, truth->thread.text) && is(finding->zone, truth->far_zone.text);
    switch (plant->what) {
    case SLOWER_CALL: return in_zone;
    case MORE_CALLS: return in_zone && place_ran_more_often(&cause->place);
    case IN_FUNCTION: return in_zone && is(finding->function, truth->function.text);
    case IN_LIBRARY: return in_zone && is(cause->hot_function.library, PLANTED_LIBRARY);
    case IN_COLLECTOR: return cause->hot_function.is_collector;
    case OUTSIDE_RANGES: return !finding->zone && is(finding->function, truth->function.text);
    case FOR_LOCK: return cause->chain.is_lock && at_far_end;
    case FOR_WORKER: return in_zone && at_far_end;
    case FOR_FILE: return in_zone && (is(cause->calls[0], "fsync") || is(cause->calls[1], "fsync"));
    case IN_SLEEP: return in_zone && finding->state == STATE_SLEEP;
    case FOR_RANKS: return in_zone && finding->waits_for_ranks;
    case FOR_GIL: return finding->state == STATE_GIL_WAIT && is(finding->thread, truth->thread.text);
    default: return finding->state == STATE_PREEMPTED && cause->place.is_anywhere;
    }
}

static bool is_found(const struct run *run, const struct plant *plant, const struct plant_truth *truth) {
    static const double SAVING_WITHIN = 0.3;
    const struct findings *findings = run_findings(run);
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        if (finding->severity == SEVERITY_PROBLEM && says_when(finding, plant) &&
            says_what(run, finding, plant, truth) &&
            fabs(ratio(finding->saving_ns, MS) / truth->saving_ms - 1) <= SAVING_WITHIN)
            return true;
    }
    return false;
}

static void print_findings(const struct planted_loop *loop, const struct findings *findings) {
    print_error("seed %d, %d steps:\n", (int)loop->seed, loop->steps);
    for (size_t i = 0; i < PLANTS && loop->plants[i].when; i++)
        print_error("  planted when %d (%d), what %d, in %s: %.3f ms\n", loop->plants[i].when,
                    loop->plants[i].number, loop->plants[i].what, loop->truths[i].zone,
                    loop->truths[i].saving_ms);
    for (size_t i = 0; i < MIN(count_problems(findings) + 1, findings->count); i++)
        print_error("  %s, %.3f ms: %s\n",
                    findings->items[i].severity == SEVERITY_PROBLEM ? "problem" : "note",
                    ratio(findings->items[i].saving_ns, MS), findings->items[i].text);
}

/* Each plant makes one problem, the costlier first, and nothing else does. */
static bool is_diagnosed(struct planted_loop loop) {
    struct program *program = planted_start(&loop);
    const struct findings *findings = run_findings(program->study.runs);
    size_t planted = 0;
    bool is_right = true;
    for (; planted < PLANTS && loop.plants[planted].when; planted++)
        is_right &= is_found(program->study.runs, &loop.plants[planted], &loop.truths[planted]);
    is_right &= count_problems(findings) == planted;
    if (is_right && planted == PLANTS && findings->items[1].severity == SEVERITY_PROBLEM)
        is_right = findings->items[0].saving_ns >= findings->items[1].saving_ns;
    if (!is_right) print_findings(&loop, findings);
    program_end(program);
    return is_right;
}

static size_t count_missed(const struct plant plants[PLANTS], uint64_t first_seed, size_t seeds) {
    size_t missed = 0;
    for (uint64_t seed = first_seed; seed < first_seed + seeds; seed++) {
        struct planted_loop loop = loop_of(seed);
        memcpy(loop.plants, plants, sizeof loop.plants);
        missed += !is_diagnosed(loop);
    }
    return missed;
}

TEST(each_cause_is_named_at_each_timing) {
    static const struct plant timings[] = {{IN_HITCHES, .size = 2.5, .number = 5},
                                           {EVERY_NTH, .size = 1.6, .number = 11},
                                           {EVERY_NTH, .size = 0.6, .number = 3},
                                           {AT_RANDOM, .size = 0.7, .number = 3},
                                           {GROWING, .size = 0.9},
                                           {FROM_STEP, .size = 0.6, .number = 47},
                                           {ALWAYS, .size = 0.5}};
    size_t missed = 0;
    for (size_t i = 0; i < COUNT_OF(timings); i++) {
        /* Steady work in a zone is no fault. */
        for (enum plant_what what = timings[i].when == ALWAYS ? IN_COLLECTOR : SLOWER_CALL; what <= FOR_CPU;
             what++) {
            struct plant plants[PLANTS] = {timings[i]};
            plants[0].what = what;
            missed += count_missed(plants, 100 * (i + 1) + what, 1);
        }
    }
    assert_int_equal(missed, 0);
}

TEST(two_causes_come_apart) {
    static const struct plant pairs[][PLANTS] = {
        {{GROWING, SLOWER_CALL, 0.5, 0}, {IN_HITCHES, FOR_LOCK, 3, 4}},
        {{EVERY_NTH, FOR_FILE, 2, 10}, {FROM_STEP, IN_FUNCTION, 0.4, 33}},
        {{EVERY_NTH, SLOWER_CALL, 0.8, 4}, {EVERY_NTH, FOR_LOCK, 2, 7}},
        {{ALWAYS, FOR_WORKER, 0.4, 0}, {IN_HITCHES, IN_COLLECTOR, 3, 6}},
        {{ALWAYS, FOR_FILE, 0.2, 0}, {ALWAYS, FOR_GIL, 0.5, 0}},
        {{ALWAYS, OUTSIDE_RANGES, 0.5, 0}, {EVERY_NTH, MORE_CALLS, 2.5, 9}},
        {{GROWING, FOR_WORKER, 0.8, 0}, {FROM_STEP, SLOWER_CALL, 0.5, 40}},
        {{GROWING, SLOWER_CALL, 0.8, 0}, {GROWING, FOR_FILE, 0.4, 0}},
        {{FROM_STEP, SLOWER_CALL, 0.5, 25}, {FROM_STEP, FOR_FILE, 0.6, 35}},
    };
    size_t missed = 0;
    for (size_t i = 0; i < COUNT_OF(pairs); i++) missed += count_missed(pairs[i], 1000 + 10 * i, SEEDS);
    assert_int_equal(missed, 0);
}

TEST(small_effects_are_found_just_over_the_threshold) {
    static const struct plant small[][PLANTS] = {{{GROWING, SLOWER_CALL, 0.16, 0}},
                                                 {{FROM_STEP, FOR_FILE, 0.1, 20}},
                                                 {{EVERY_NTH, SLOWER_CALL, 0.2, 3}},
                                                 {{ALWAYS, FOR_WORKER, 0.07, 0}}};
    size_t missed = 0;
    for (size_t i = 0; i < COUNT_OF(small); i++) missed += count_missed(small[i], 2000 + 10 * i, SEEDS);
    assert_int_equal(missed, 0);
}

TEST(work_that_a_limiter_absorbs_is_no_problem) {
    for (enum plant_when when = IN_HITCHES; when <= FROM_STEP; when++) {
        struct planted_loop loop = loop_of(3000 + when);
        loop.plants[0] = (struct plant){when, SLOWER_CALL, 0.6, when == FROM_STEP ? 40 : 4};
        loop.cap = 2;
        struct program *program = planted_start(&loop);
        const struct findings *findings = run_findings(program->study.runs);
        if (count_problems(findings)) print_findings(&loop, findings);
        assert_int_equal(count_problems(findings), 0);
        assert_string_equal(findings->items->code, "rate-capped");
        program_end(program);
    }
}

TEST(a_workers_smaller_zone_is_named_when_it_grew) {
    for (enum plant_when when = IN_HITCHES; when <= FROM_STEP; when++) {
        struct planted_loop loop = loop_of(4000 + when);
        loop.plants[0] =
            (struct plant){when, FOR_WORKER, when == IN_HITCHES ? 4 : 1, when == FROM_STEP ? 40 : 4};
        loop.delegated = 1.5;
        struct program *program = planted_start(&loop);
        const struct findings *findings = run_findings(program->study.runs);
        const bool found = is_found(program->study.runs, loop.plants, loop.truths);
        if (!found) print_findings(&loop, findings);
        assert_true(found);
        program_end(program);
    }
}

TEST(at_most_two_of_two_hundred_healthy_loops_get_a_problem) {
    size_t alarms = 0;
    for (uint64_t seed = 5000; seed < 5200; seed++) {
        uint64_t dice = seed << 44;
        struct planted_loop loop = loop_of(seed);
        loop.steps = (int)lround(20 * pow(20, (double)random_below(&dice, 101) / 100));
        loop.jitter = 0.01 * (double)(2 + random_below(&dice, 29));
        alarms += !is_diagnosed(loop);
    }
    print_message("%zu of 200 healthy loops get a problem\n", alarms);
    assert_in_range(alarms, 0, 2);
}

TEST(long_names_leave_a_text_within_its_length) {
    for (enum plant_what what = SLOWER_CALL; what <= FOR_CPU; what++) {
        struct planted_loop loop = {.seed = 6000 + what,
                                    .steps = 30,
                                    .has_long_names = true,
                                    .plants = {{EVERY_NTH, what, 2, 5}, {ALWAYS, FOR_LOCK, 0.3, 0}}};
        struct program *program = planted_start(&loop);
        const struct findings *findings = run_findings(program->study.runs);
        assert_true(count_problems(findings) > 0);
        for (size_t i = 0; i < findings->count; i++)
            assert_in_range(text_cells(findings->items[i].text), 1, LONGEST_TEXT);
        program_end(program);
    }
}

TEST(a_long_run_has_its_true_period_step_and_count) {
    static const struct plant plants[][PLANTS] = {
        {{EVERY_NTH, SLOWER_CALL, 3, 500}, {FROM_STEP, FOR_FILE, 0.3, 12345}},
        {{EVERY_NTH, FOR_FILE, 0.8, 250}, {IN_HITCHES, SLOWER_CALL, 3, 777}},
    };
    size_t missed = 0;
    for (size_t i = 0; i < COUNT_OF(plants); i++)
        missed += !is_diagnosed((struct planted_loop){
            .seed = 7000 + i, .steps = 30000, .jitter = 0.04, .plants = {plants[i][0], plants[i][1]}});
    assert_int_equal(missed, 0);
}

RUN_TESTS(CASE(each_cause_is_named_at_each_timing), CASE(two_causes_come_apart),
          CASE(small_effects_are_found_just_over_the_threshold),
          CASE(work_that_a_limiter_absorbs_is_no_problem), CASE(a_workers_smaller_zone_is_named_when_it_grew),
          CASE(at_most_two_of_two_hundred_healthy_loops_get_a_problem),
          CASE(long_names_leave_a_text_within_its_length),
          CASE(a_long_run_has_its_true_period_step_and_count))
