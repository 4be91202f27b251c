/* A summary gives the figures, verdicts and causes that its capture gives. */
#include "core/diagnose/kept/kept_events.h"
#include "core/diagnose/kept/kept_steps.h"
#include "core/diagnose/words/cause_words.h"
#include "core/summary/format.h"
#include "core/summary/summary.h"
#include "tests/support/captures.h"
#include "tests/support/check.h"
#include "tests/support/planted_job.h"
#include "tests/support/planted_loop.h"
#include "tests/support/summaries.h"

enum { USUAL_BYTES = 1 << 20, LONG_RUN_STEPS = 2500 };

/* Ends the program. The caller deletes the report. */
static cJSON *report_of(struct program *program) {
    cJSON *report = cJSON_Parse(program_report(program, REPORT_JSON));
    program_end(program);
    return report;
}

static void assert_same_json(const cJSON *a, const cJSON *b) {
    char *texts[SIDES] = {cJSON_Print(a), cJSON_Print(b)};
    assert_string_equal(texts[0], texts[1]);
    cJSON_free(texts[0]);
    cJSON_free(texts[1]);
}

static void check_reports(struct program *of_capture, struct program *of_summary) {
    cJSON *whole = report_of(of_capture), *stored = report_of(of_summary),
          *notices = cJSON_GetObjectItem(stored, "notices");
    cJSON_DeleteItemFromObject(cJSON_GetObjectItem(whole, "capture"), "file");
    cJSON_DeleteItemFromObject(cJSON_GetObjectItem(stored, "capture"), "file");
    cJSON_DeleteItemFromObject(cJSON_GetObjectItem(stored, "capture"), "summary_of");
    for (int i = 0; i < cJSON_GetArraySize(cJSON_GetObjectItem(whole, "ranks")); i++) {
        cJSON_DeleteItemFromObject(cJSON_GetArrayItem(cJSON_GetObjectItem(whole, "ranks"), i), "file");
        cJSON_DeleteItemFromObject(cJSON_GetArrayItem(cJSON_GetObjectItem(stored, "ranks"), i), "file");
    }
    cJSON_DeleteItemFromArray(notices, cJSON_GetArraySize(notices) - 1);
    assert_same_json(whole, stored);
    cJSON_Delete(whole);
    cJSON_Delete(stored);
}

static void check_capture(const char *path, const char *expected) {
    (void)expected;
    const char *summary = summary_of(START(path), "one.json");
    check_reports(START(path), START(summary));
    const struct buffer text = file_contents(summary);
    assert_in_range(text.length, 1, USUAL_BYTES);
    struct program *again = START(summary), *alone = program_start(1, (const char *const[]){path, NULL});
    assert_string_equal(program_report(again, REPORT_SUMMARY), text.text);
    assert_string_equal(program_report(alone, REPORT_SUMMARY), text.text);
    assert_string_equal(program_report(again, REPORT_CSV), program_report(alone, REPORT_CSV));
    program_end(again);
    program_end(alone);
    free(text.text);
}

TEST(a_summary_reports_what_its_capture_does_and_is_always_the_same) {
    captures_visit(check_capture);
    const char *const others[] = {TRACY("v1"),
                                  TRACY("v2-events"),
                                  TRACY("nan-stddev"),
                                  CAPTURE("diagnosis/py-loader"),
                                  CAPTURE("faults/wrapper-kernels"),
                                  CAPTURE("faults/device-per-process"),
                                  CAPTURE("faults/straggler-in-one-file"),
                                  CAPTURE("faults/late-lag"),
                                  "tests/fuzz/cases/chrome/pytorch"};
    for (size_t i = 0; i < COUNT_OF(others); i++) check_capture(others[i], NULL);
}

TEST(the_choices_that_it_was_made_with_are_adopted) {
    static const char *const options[] = {"--phase=startup",   "--phase=all",        "--frames=10:40",
                                          "--frames=100:",     "--range=1s:2s",      "--range=1s:",
                                          "--rules=loop",      "--spike-factor=1.5", "--no-marker",
                                          "--marker=Present*", "--thread=Main*"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *summary = summary_of(START(options[i], CAPTURE("sim")), "chosen.json");
        check_reports(START(options[i], CAPTURE("sim")), START(summary));
        check_reports(START(options[i], CAPTURE("sim")), START(options[i], summary));
    }
    const char *summary =
        summary_of(START("--frames=10:40", "--rules=loop", CAPTURE("kit-v1")), "chosen.json");
    struct program *program = START(summary, CAPTURE("kit-v2"));
    assert_number(program, "after.scope.last_frame", 40);
    assert_text(program, "after.frames.rules", "loop");
    program_end(program);
}

TEST(zones_can_be_hidden_sorted_and_listed) {
    static const char *const options[] = {"--hide=App*", "--only=*render*", "--show-noise", "--sort=max",
                                          "--top=3"};
    const char *summary = summary_of(START(CAPTURE("sim")), "sim.json");
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        struct program *whole = START(options[i], CAPTURE("sim")), *stored = START(options[i], summary);
        assert_same_json(program_json(whole, "zones"), program_json(stored, "zones"));
        program_end(whole);
        program_end(stored);
    }
}

static cJSON *comparison_of(const char *option, const char *before, const char *after) {
    cJSON *report = report_of(START(option, before, after)),
          *comparison = cJSON_DetachItemFromObject(report, "comparison");
    cJSON_Delete(report);
    return comparison;
}

/* The verdict's sentence must have `words`. */
static void check_pair(const char *before, const char *after, const char *words, size_t statistics) {
    static const char *const options[] = {"--statistic=mean", "--statistic=p95", "--statistic=p50",
                                          "--statistic=p99"};
    const char *befores[] = {before, summary_of(START(before), "before.json")},
               *afters[] = {after, summary_of(START(after), "after.json")};
    for (size_t i = 0; i < statistics; i++) {
        cJSON *whole = comparison_of(options[i], before, after);
        if (!i) assert_contains(cJSON_GetObjectItem(whole, "text")->valuestring, words);
        for (size_t mix = 1; mix < 4; mix++) {
            cJSON *stored = comparison_of(options[i], befores[mix % 2], afters[mix / 2]);
            assert_same_json(whole, stored);
            cJSON_Delete(stored);
        }
        cJSON_Delete(whole);
    }
}

TEST(recorded_pairs_compare_alike) {
    check_pair(CAPTURE("kit-v1"), CAPTURE("kit-v2"), "rtUpdatePipeline", STATISTIC_COUNT);
    check_pair(CAPTURE("kit-v2"), CAPTURE("kit-v1-rerun"), "rtUpdatePipeline", STATISTIC_COUNT);
    check_pair(CAPTURE("faults/stalls-before"), CAPTURE("faults/stalls-after"), "", STATISTIC_COUNT);
    check_pair(CAPTURE("diagnosis/c-limiter"), CAPTURE("diagnosis/c-mutex"), "", STATISTIC_COUNT);
    check_pair(CAPTURE("diagnosis/c-drift"), CAPTURE("diagnosis/c-unranged"), "", 1);
    check_pair(TRACY("v1"), TRACY("v2"), "likely", 1);
    check_pair(TRACY("v1-events"), TRACY("v2-events"), "rtUpdatePipeline", STATISTIC_COUNT);
}

static const char *write_counted_steps(const char *name, int steps, int64_t length_ns) {
    struct export_file file = export_create(scratch_path(name));
    for (int i = 0; i < steps; i++) {
        char *step = string_printf("ProfilerStep#%d", i + 5);
        export_range(&file, step, i * length_ns, (i + 1) * length_ns - i);
        export_range(&file, "forward", i * length_ns + MS, (i + 1) * length_ns - MS);
        free(step);
    }
    return export_finish(&file);
}

TEST(names_fold_in_a_summary_as_they_do_beside_it) {
    const char *many = write_counted_steps("many.sqlite", 40, 10 * MS);
    check_pair(many, write_counted_steps("one.sqlite", 1, 20 * MS), "forward", 1);
    check_pair(write_counted_steps("two.sqlite", 2, 20 * MS), many, "forward", 1);
}

static size_t count_kept_steps(const char *path) {
    struct program *program = START(path);
    struct span_set span_set = span_set_of_kept_step_lengths(program->study.runs, ANY_LENGTH);
    const size_t count = span_set.pieces.count;
    span_set_free(&span_set);
    program_end(program);
    return count;
}

TEST(runs_too_long_to_keep_whole_compare_alike_and_rightly) {
    static const struct plant plants[] = {{ALWAYS, IN_FUNCTION, 0.5, 0},
                                          {ALWAYS, FOR_WORKER, 0.5, 0},
                                          {AT_RANDOM, FOR_LOCK, 3, 15},
                                          {IN_HITCHES, FOR_FILE, 30, 9},
                                          {ALWAYS, FOR_GIL, 0.5, 0}};
    for (size_t i = 0; i < COUNT_OF(plants); i++) {
        struct planted_loop changed = {.seed = 1 + i,
                                       .take = 1,
                                       .steps = LONG_RUN_STEPS,
                                       .jitter = 0.05,
                                       .plants = {plants[i]},
                                       .has_decoys = true},
                            plain = changed;
        plain.take = 0;
        plain.plants[0].size = 0;
        const char *before = planted_write(&plain), *after = planted_write(&changed);
        const struct plant_truth *truth = changed.truths;
        const char *const causes[] = {truth->function.text, truth->far_zone.text, truth->far_zone.text,
                                      "fsync", "GIL"};
        assert_in_range(count_kept_steps(after), 8, LONG_RUN_STEPS / 2);
        check_pair(before, after, causes[i], 2);
    }
}

/* In the slowest steps this rank only waits for another's checkpoint. */
TEST(the_steps_in_which_a_rank_is_late_are_kept_though_others_are_slower) {
    const struct planted_job job = {.ranks = 2,
                                    .steps = 1500,
                                    .parts = 60,
                                    .transfer_ns = MS,
                                    .checkpoint_ns = 8 * MS,
                                    .fault = SLOW_RANK,
                                    .cause = 1,
                                    .first_step = 700,
                                    .end_step = 712,
                                    .late_ns = 4 * MS};
    const char *path = scratch_path("late.sqlite");
    planted_rank_write(&job, job.cause, path);
    struct program *program = START(path);
    struct kept_step_list kept = kept_steps_choose(program->study.runs);
    assert_in_range(kept.count, 1, job.steps * 2 / 3);
    ARRAY_KEEP(kept, step, step->frame >= (size_t)job.first_step && step->frame < (size_t)job.end_step);
    assert_int_equal(kept.count, job.end_step - job.first_step);
    free(kept.items);
    program_end(program);
}

TEST(chosen_frames_of_a_summary_have_a_cause) {
    struct program *program = START(SUMMARY_V1);
    const struct run *run = program->study.runs;
    size_t count = 0, *worst = frames_hitches(run_frames(run), run_frame_stats(run), 1, &count);
    struct span_set slow = span_set_of_frames(run, worst, count),
                    usual =
                        span_set_of_lengths(run, (struct span){0, HITCH_FACTOR * run_frames(run)->median_ns});
    struct cause cause = cause_find(&slow, &usual, ANY_SUBJECT);
    struct buffer text = {0};
    cause_add_clause(&text, slow.run, &cause);
    assert_contains(text.text, "Scene waits for a lock that streamer holds in CommitTiles");
    free(text.text);
    free(worst);
    cause_free(&cause);
    span_set_free(&slow);
    span_set_free(&usual);
    program_end(program);
}

TEST(the_lightest_zones_are_left_out_and_that_is_said) {
    enum { ZONES = SUMMARY_MOST_ZONES + 500 };
    struct export_file file = export_create(scratch_path("zones.sqlite"));
    for (int i = 0; i < ZONES; i++)
        export_range(
            &file,
            (const char[]){(char)('a' + i % 26), (char)('a' + i / 26 % 26), (char)('a' + i / 676), '\0'},
            i * MS, i * MS + 100 * (i + 1));
    const char *path = export_finish(&file), *summary = summary_of(START("--no-marker", path), "zones.json");
    struct program *whole = START("--top=30", "--no-marker", path), *stored = START("--top=30", summary);
    assert_same_json(program_json(whole, "zones"), program_json(stored, "zones"));
    assert_int_equal(run_zone_count(stored->study.runs), SUMMARY_MOST_ZONES);
    assert_contains(text_at(stored, "notices.=summary-zones.text"),
                    "3,000 zones with the most time, of 3,500");
    program_end(whole);
    program_end(stored);
}

RUN_TESTS(CASE(a_summary_reports_what_its_capture_does_and_is_always_the_same),
          CASE(the_choices_that_it_was_made_with_are_adopted), CASE(zones_can_be_hidden_sorted_and_listed),
          CASE(recorded_pairs_compare_alike), CASE(names_fold_in_a_summary_as_they_do_beside_it),
          CASE(runs_too_long_to_keep_whole_compare_alike_and_rightly),
          CASE(chosen_frames_of_a_summary_have_a_cause),
          CASE(the_lightest_zones_are_left_out_and_that_is_said),
          CASE(the_steps_in_which_a_rank_is_late_are_kept_though_others_are_slower))
