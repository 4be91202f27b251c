/* A series of runs: their order, the first that was slower, and the gate. */
#include "core/base/text.h"
#include "tests/support/check.h"
#include "tests/support/planted_job.h"
#include "tests/support/summaries.h"

/* Of the last run. Ends the program. */
static enum verdict judge(struct program *program) {
    assert_true(program->loaded);
    const enum verdict verdict = ARRAY_LAST(program->collection.groups[0].trend.points).verdict;
    program_end(program);
    return verdict;
}

TEST(a_folder_is_in_order_of_recording_and_the_first_slower_run_has_its_cause) {
    struct program *program = START(SERIES_OF(0, MS / 10, 0, MS / 10, 0, 2 * MS, 2 * MS, 2 * MS));
    assert_rows(program, "series", 8);
    assert_string_equal(text_base_name(text_at(program, "series.0.file")), "z.sqlite");
    assert_text(program, "first_slower", text_at(program, "series.5.file"));
    assert_text(program, "series.4.verdict", "same");
    assert_text(program, "series.7.verdict", "slower");
    assert_text(program, "series.5.cause.zone", "load");
    assert_contains(text_at(program, "findings.0.text"), "u.sqlite is the first run that is clearly slower");
    assert_contains(text_at(program, "findings.0.text"), "it has stayed slower");
    program_end(program);
}

TEST(a_further_step_up_is_told_too) {
    struct program *program = START(SERIES_OF(0, 0, 0, 2 * MS, 2 * MS, 7 * MS));
    assert_contains(text_at(program, "findings.0.text"),
                    "u.sqlite is slower again, by 41.7 % (12.00 ms to 17.00 ms a step): load");
    assert_contains(text_at(program, "findings.1.text"), "w.sqlite is the first run");
    assert_number(program, "series.5.change_percent", 70);
    program_end(program);
    program = START(SERIES_OF(0, 0, 0, 2 * MS, 2 * MS, 7 * MS, 2 * MS));
    assert_contains(text_at(program, "findings.0.text"), "w.sqlite is the first run");
    assert_text(program, "findings.1.severity", "note");
    program_end(program);
}

TEST(files_stay_in_the_order_given) {
    struct program *program = START(CAPTURE("kit-v2"), CAPTURE("kit-v1"), CAPTURE("kit-v1-rerun"));
    assert_text(program, "series.0.file", CAPTURE("kit-v2"));
    assert_text(program, "series.1.verdict", "faster");
    assert_not_recorded(program, "first_slower");
    program_end(program);
}

TEST(a_change_within_the_noise_of_earlier_runs_is_none) {
    assert_int_equal(judge(START(SERIES_OF(0, 0, 0, 0, 0, 0, MS))), VERDICT_SLOWER);
    assert_int_equal(judge(START(SERIES_OF(0, MS / 2, -MS / 2, MS / 2, -MS / 2, 0, MS))), VERDICT_SAME);
}

TEST(the_gate_judges_the_last_run) {
    assert_int_equal(judge(START("--fail-above=5", SERIES_OF(0, 0, 2 * MS, 0))), VERDICT_SAME);
    assert_int_equal(judge(START("--fail-above=5", SERIES_OF(0, 0, 2 * MS, 2 * MS))), VERDICT_SLOWER);
    assert_int_equal(judge(START("--fail-above=25", SERIES_OF(0, 0, 0, 2 * MS))), VERDICT_SAME);
}

TEST(a_creep_is_caught_though_no_night_shows_it) {
    enum { STEP = MS / 10 };
    assert_int_equal(judge(START(SERIES_OF(0, STEP, 2 * STEP, 3 * STEP, 4 * STEP, 5 * STEP, 6 * STEP,
                                           7 * STEP, 8 * STEP, 9 * STEP, 10 * STEP, 11 * STEP, 12 * STEP))),
                     VERDICT_SLOWER);
}

TEST(summaries_give_the_same_verdicts_and_causes) {
    static const char *const parts[] = {"series.2.verdict", "series.3.verdict", "series.3.cause",
                                        "series.3.change_percent", "series.3.frames"};
    struct program *whole = START(SERIES_OF(0, 0, 0, 2 * MS));
    struct program *stored = START(summaries_of(whole, "summaries"));
    assert_text(stored, "series.3.cause.zone", "load");
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_true(cJSON_Compare(program_json(whole, parts[i]), program_json(stored, parts[i]), true));
    program_end(whole);
    program_end(stored);
}

RUN_TESTS(CASE(a_folder_is_in_order_of_recording_and_the_first_slower_run_has_its_cause),
          CASE(a_further_step_up_is_told_too), CASE(files_stay_in_the_order_given),
          CASE(a_change_within_the_noise_of_earlier_runs_is_none), CASE(the_gate_judges_the_last_run),
          CASE(a_creep_is_caught_though_no_night_shows_it), CASE(summaries_give_the_same_verdicts_and_causes))
