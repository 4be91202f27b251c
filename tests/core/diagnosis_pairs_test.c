/* Two recordings of a seeded loop, of which one has a planted change. */
#include "core/base/text.h"
#include "tests/support/check.h"
#include "tests/support/planted_loop.h"

enum { SEEDS = 4, LONGEST_TEXT = 240 };

static struct planted_loop loop_with(uint64_t seed, struct plant plant) {
    return (struct planted_loop){.seed = seed,
                                 .take = 1,
                                 .steps = 120,
                                 .jitter_kind = (enum jitter)(seed % JITTER_KINDS),
                                 .jitter = 0.05,
                                 .plants = {plant},
                                 .has_decoys = true};
}

/* Against a shorter recording without the change. */
static struct program *start_pair(struct planted_loop *changed, enum verdict way) {
    struct planted_loop plain = *changed;
    plain.take = 0;
    plain.steps -= plain.steps / 4;
    plain.plants[0].size = 0;
    plain.renames = false;
    const char *paths[SIDES] = {planted_write(&plain), planted_write(changed)};
    return START(paths[way == VERDICT_FASTER], paths[way != VERDICT_FASTER]);
}

static bool lists(const struct comparison *comparison, const struct row_list *list, const char *zone) {
    for (size_t i = 0; i < list->count; i++)
        if (!strcmp(comparison->zones.items[list->items[i]].name, zone)) return true;
    return false;
}

static void check_cause(struct planted_loop *loop, const char *cause) {
    for (enum verdict way = VERDICT_SLOWER; way <= VERDICT_FASTER; way++) {
        struct program *program = start_pair(loop, way);
        const struct comparison *comparison = study_comparison(&program->study);
        assert_contains(comparison->sentence, cause);
        assert_int_equal(comparison->verdict, way);
        assert_lacks(comparison->sentence, "tail");
        assert_false(lists(comparison, &comparison->causes, loop->timer_zone.text));
        assert_false(lists(comparison, &comparison->causes, loop->idle_zone.text));
        program_end(program);
    }
}

TEST(a_change_is_followed_to_its_end_either_way) {
    for (enum plant_what what = SLOWER_CALL; what <= FOR_CPU; what++) {
        struct planted_loop loop = loop_with(1 + what, (struct plant){ALWAYS, what, 0.5, 0});
        const struct plant_truth *truth = loop.truths;
        const char *const causes[] = {[SLOWER_CALL] = "per call",
                                      [MORE_CALLS] = "often",
                                      [IN_FUNCTION] = truth->function.text,
                                      [IN_LIBRARY] = PLANTED_LIBRARY,
                                      [IN_COLLECTOR] = "garbage collector",
                                      [OUTSIDE_RANGES] = truth->function.text,
                                      [FOR_LOCK] = truth->far_zone.text,
                                      [FOR_WORKER] = truth->far_zone.text,
                                      [FOR_FILE] = "fsync",
                                      [IN_SLEEP] = "sleeps",
                                      [FOR_RANKS] = "other ranks",
                                      [FOR_GIL] = truth->thread.text,
                                      [FOR_CPU] = "preempted"};
        check_cause(&loop, causes[what]);
    }
}

TEST(a_workers_smaller_zone_is_the_cause_when_it_grew) {
    for (uint64_t seed = 20; seed < 20 + SEEDS; seed++) {
        struct planted_loop loop = loop_with(seed, (struct plant){ALWAYS, FOR_WORKER, 0.4, 0});
        loop.delegated = 1.5;
        check_cause(&loop, loop.truths->far_zone.text);
    }
}

TEST(a_tail_that_moved_alone_is_told_with_its_cause) {
    for (uint64_t seed = 30; seed < 30 + SEEDS; seed++) {
        struct planted_loop loop = loop_with(seed, (struct plant){IN_HITCHES, SLOWER_CALL, 1.2, 3});
        struct program *program = start_pair(&loop, VERDICT_SLOWER);
        assert_contains(study_comparison(&program->study)->sentence, "only the tail is worse");
        assert_contains(study_comparison(&program->study)->sentence, loop.truths->zone);
        program_end(program);
    }
}

TEST(a_percentile_and_a_mended_hitch_have_the_hitchs_cause) {
    struct planted_loop slow = loop_with(1, (struct plant){IN_HITCHES, FOR_LOCK, 3, 8}), plain = slow;
    plain.take = 0;
    plain.plants[0].size = 0;
    const char *paths[SIDES] = {planted_write(&plain), planted_write(&slow)};
    struct program *program = START("--statistic", "p99", paths[0], paths[1]);
    assert_contains(study_comparison(&program->study)->cause_text, slow.truths[0].far_zone.text);
    program_end(program);
    program = START(paths[1], paths[0]);
    assert_contains(study_comparison(&program->study)->cause_text, "in each slow step");
    program_end(program);
}

TEST(a_rename_is_no_change) {
    for (uint64_t seed = 40; seed < 40 + SEEDS; seed++) {
        struct planted_loop loop = loop_with(seed, (struct plant){0});
        loop.renames = true;
        struct program *program = start_pair(&loop, VERDICT_SLOWER);
        assert_text(program, "comparison.verdict", "same");
        assert_contains(study_comparison(&program->study)->sentence, "was only renamed");
        program_end(program);
    }
}

TEST(no_improvement_is_slower_per_call) {
    struct program *program = START(CAPTURE("kit-v2"), CAPTURE("kit-v1"));
    const struct comparison *comparison = study_comparison(&program->study);
    assert_true(comparison->improvements.count > 0);
    for (size_t i = 0; i < comparison->improvements.count; i++) {
        const struct change_row *row = &comparison->zones.items[comparison->improvements.items[i]];
        assert_true(row->time_ns[1] * row->counts[0] <=
                    row->time_ns[0] * row->counts[1] * (1 + comparison->threshold_percent / 100));
    }
    program_end(program);
}

TEST(tasks_that_run_by_the_clock_are_no_causes) {
    struct program *program = START(CAPTURE("kit-v1"), CAPTURE("kit-v2"));
    const struct comparison *comparison = study_comparison(&program->study);
    assert_true(lists(comparison, &comparison->causes, "rtUpdatePipeline"));
    assert_false(lists(comparison, &comparison->causes, "Fabric::syncPrims"));
    assert_false(lists(comparison, &comparison->causes, "SolveIslandTask"));
    program_end(program);
}

TEST(long_names_leave_the_verdict_within_its_length) {
    struct planted_loop loop = loop_with(50, (struct plant){ALWAYS, FOR_LOCK, 0.5, 0});
    loop.has_long_names = true;
    struct program *program = start_pair(&loop, VERDICT_SLOWER);
    assert_in_range(text_cells(study_comparison(&program->study)->sentence), 1, LONGEST_TEXT);
    program_end(program);
}

RUN_TESTS(CASE(a_change_is_followed_to_its_end_either_way),
          CASE(a_workers_smaller_zone_is_the_cause_when_it_grew),
          CASE(a_tail_that_moved_alone_is_told_with_its_cause),
          CASE(a_percentile_and_a_mended_hitch_have_the_hitchs_cause), CASE(a_rename_is_no_change),
          CASE(no_improvement_is_slower_per_call), CASE(tasks_that_run_by_the_clock_are_no_causes),
          CASE(long_names_leave_the_verdict_within_its_length))
