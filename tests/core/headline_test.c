/* Headlines: their words, and how names are shortened to fit them. */
#include "core/base/text.h"
#include "core/diagnose/words/headline.h"
#include "tests/support/basics.h"
#include "tests/support/check.h"

static struct finding finished(const char *format, const char *first, const char *second) {
    struct finding finding = {0};
    headline_add(&finding, format, NAMED(first), NAMED(second));
    finding_finish_words(&finding, memory_string("text"));
    return finding;
}

TEST(a_name_loses_its_brackets_and_packages_before_its_letters) {
    static const struct {
        const char *name, *headline;
    } cases[] = {
        {"nvkernel__Z7diffuseIdEvPKT_P_1...", "diffuse waits for a lock held by streamer"},
        {"Physics", "Physics waits for a lock held by streamer"},
        {"managers.reward_manager.RewardManager.compute (Python)",
         "RewardManager.compute waits for a lock held by streamer"},
        {"omni::graph::exec::unstable::ExecutionController",
         "ExecutionController waits for a lock held by streamer"},
        {"a_very_long_name_for_the_nightly_run.sqlite",
         "a_very_long_nam…run.sqlite waits for a lock held by streamer"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct finding finding = finished("%s waits for a lock held by %s", cases[i].name, "streamer");
        assert_string_equal(finding.headline, cases[i].headline);
        finding_free(&finding);
    }
}

TEST(any_names_fit_and_leave_our_words_whole) {
    static const char *const pieces[] = {"a",  "Zone",     ".",    "::",   " (", ")",
                                         "\1", "\033[31m", "漢字", "\xff", "%s"};
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        struct buffer names[2] = {0};
        for (size_t i = 0; i < COUNT_OF(names); i++)
            for (int64_t left = 1 + random_below(&seed, 60); left > 0; left--)
                buffer_add(&names[i], pieces[random_below(&seed, COUNT_OF(pieces))]);
        struct finding finding = finished("Rank 3: %s waits for %s.", names[0].text, names[1].text);
        assert_in_range(text_cells(finding.headline), 1, HEADLINE_CELLS);
        assert_true(text_is_utf8(finding.headline) && !strpbrk(finding.headline, "\1\033"));
        assert_true(text_starts_with(finding.headline, "Rank 3: ") && text_ends_with(finding.headline, "."));
        assert_contains(finding.headline, " waits for ");
        finding_free(&finding);
        free(names[0].text);
        free(names[1].text);
    }
}

TEST(the_headline_names_the_cause) {
    static const struct {
        const char *file, *headline;
    } cases[] = {
        {CAPTURE("diagnosis/c-mutex"), "A hitch every 30 frames: Scene waits for a lock"},
        {CAPTURE("diagnosis/c-limiter"), "The rate is capped at 30.0 fps"},
        {CAPTURE("diagnosis/py-loader"), "prepare waits for augment on a worker process"},
        {CAPTURE("diagnosis/c-unranged"), "Time between frames, in rebuild_name_table"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program = START(cases[i].file);
        assert_string_equal(text_at(program, "findings.0.headline"), cases[i].headline);
        program_end(program);
    }
}

TEST(a_note_that_repeats_the_top_zone_is_only_in_the_json) {
    struct program *program = START(CAPTURE("diagnosis/c-drift"));
    assert_string_equal(text_at(program, "findings.=heaviest-zone.zone"), "Physics");
    assert_contains(program_report(program, REPORT_TEXT), "Frames get ever slower, in Particles");
    assert_lacks(program->text, "Physics takes the most time");
    program_end(program);
}

RUN_TESTS(CASE(a_name_loses_its_brackets_and_packages_before_its_letters),
          CASE(any_names_fit_and_leave_our_words_whole), CASE(the_headline_names_the_cause),
          CASE(a_note_that_repeats_the_top_zone_is_only_in_the_json))
