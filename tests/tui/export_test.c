/* What leaves the viewer: pictures of its views, and samples as CSV. */
#include <unistd.h>

#include "core/base/text.h"
#include "tests/support/check.h"
#include "tests/support/chrome_file.h"
#include "tests/support/summaries.h"
#include "tui/widgets/chart.h"
#include "tui/widgets/svg.h"

static size_t count_of(const char *text, const char *part) {
    size_t count = 0;
    for (text = strstr(text, part); text; text = strstr(text + 1, part)) count++;
    return count;
}

static void assert_not_written(struct program *program, enum report_format format, const char *why) {
    assert_null(program_report(program, format));
    assert_contains(program->error.text, why);
    assert_string_equal(program->text, "");
    program_end(program);
}

TEST(bars_are_shapes_and_words_keep_their_columns) {
    struct grid grid = {.color = true};
    const struct canvas canvas = grid_begin(&grid, 20, 3);
    char *text = NULL;
    size_t length = 0;
    chart_bar(canvas, 2, 0, 10, STYLE(INK_EXACT + 196), 0.35);
    canvas_text(canvas, 1, 1, FILLED(INK_EXACT + 21), "a 名  b");
    FILE *out = open_memstream(&text, &length);
    svg_write(out, &grid, grid.height);
    fclose(out);
    assert_contains(text, "viewBox=\"0 0 176 48\"");
    assert_contains(text, "<rect x=\"16\" y=\"0\" width=\"24\" height=\"16\" fill=\"#ff0000\"/>");
    assert_contains(text, "<rect x=\"40\" y=\"0\" width=\"4\" height=\"16\" fill=\"#ff0000\"/>");
    assert_contains(text, "<rect x=\"8\" y=\"16\" width=\"56\" height=\"16\" fill=\"#0000ff\"/>");
    assert_contains(text, "<text x=\"8\" y=\"28\" textLength=\"32\" fill=\"#ffffff\">a 名</text>");
    assert_contains(text, "<text x=\"56\" y=\"28\" textLength=\"8\" fill=\"#ffffff\">b</text>");
    free(text);
    grid_free(&grid);
}

TEST(names_stay_text_in_a_picture) {
    struct program *program =
        START("--pane=zones", chrome_write("odd.json", "[{'ph':'X','pid':1,'tid':1,'ts':0,'dur':9000,'name':"
                                                       "'<b>&]]>\\u001b\\uffff\xff</text>'}]"));
    const char *picture = program_report(program, REPORT_SVG);
    assert_contains(picture, "&lt;b&gt;&amp;]]&gt;\\e\xef\xbf\xbd");
    assert_true(text_is_utf8(picture));
    assert_int_equal(count_of(picture, "<text "), count_of(picture, "</text>"));
    assert_int_equal(count_of(picture, "<"), count_of(picture, ">"));
    program_end(program);
}

TEST(a_picture_shows_what_the_flags_choose) {
    struct program *program = START("--format=svg", "--size=120x20", "--pane=zones", "--filter=physx",
                                    "--frames=10:19", CAPTURE("sim"));
    const char *picture = program_report(program, REPORT_SVG);
    assert_contains(picture, "viewBox=\"0 0 976 336\"");
    assert_contains(picture, "PhysX simulate<");
    assert_contains(picture, "[frames 10-19]");
    assert_lacks(picture, "RtxHydra");
    assert_lacks(picture, ">quit<");
    program_end(program);
    program = START(CAPTURE("kit-v1"), CAPTURE("kit-v2"));
    assert_contains(program_report(program, REPORT_SVG), "slower");
    program_end(program);
}

TEST(a_picture_of_something_else_is_an_error) {
    assert_not_written(START("--pane=zones:pie", CAPTURE("sim")), REPORT_SVG, "has no pie");
    assert_not_written(START("--select=absent", CAPTURE("sim")), REPORT_SVG, "has no absent");
    assert_not_written(START("--at=9min", CAPTURE("sim")), REPORT_SVG, "outside the capture");
    assert_not_written(START("--what-if=absent=0", CAPTURE("sim")), REPORT_SVG, "absent");
    assert_refused(START("--size=80x24", CAPTURE("sim")), "--format svg");
    assert_refused(START("--format=svg", "--size=80", CAPTURE("sim")), "160x50");
}

TEST(every_pane_writes_a_new_picture) {
    struct program *program = START(CAPTURE("sim"));
    const char *mine = scratch_write_text("sim-zones.svg", "mine"), *next = scratch_path("sim-zones-2.svg");
    for (int pane = '1'; pane <= '9'; pane++) {
        program_press(program, (const char[]){(char)pane, 'w', '\0'});
        assert_contains(program->app.message, "Wrote ");
    }
    const struct buffer kept = file_contents(mine), written = file_contents(next);
    assert_string_equal(kept.text, "mine");
    assert_contains(written.text, ">PhysX simulate<");
    assert_int_not_equal(access("sim-zones.svg", F_OK), 0);
    free(kept.text);
    free(written.text);
    program_end(program);
}

TEST(csv_has_a_row_for_each_level_of_each_sample) {
    static const char *const cases[][2] = {{"--stacks=python", CAPTURE("train")},
                                           {"--stacks=native", CAPTURE("faults/leaf-only-samples")},
                                           {"--stacks=waits", CAPTURE("diagnosis/c-mutex")}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program = START("--format=csv", cases[i][0], cases[i][1]);
        const char *table = program_report(program, REPORT_CSV);
        const struct profile *profile = run_profile(program->study.runs);
        size_t rows = 0;
        for (size_t at = 0; at < profile->samples.count; at++) {
            const uint32_t stack = profile_sample(profile, at)->stack;
            rows += stack == NO_ID;
            for (uint32_t level = stack; level != NO_ID; rows++)
                level = profile->trace->stacks.levels.items[level].caller;
        }
        assert_true(text_starts_with(table, "sample,time_ms,thread,pid,tid,depth,function,file,line,call,"));
        assert_true(rows > 0);
        assert_int_equal(count_of(table, "\n"), rows + 1);
        if (!i) assert_contains(table, "\n1,388.354611,python,8204,8217,3,loader,/app/train.py,46,,,\n");
        program_end(program);
    }
}

TEST(csv_of_samples_refuses_what_it_cannot_honour) {
    const char *train = CAPTURE("train");
    assert_refused(START("--format=csv", "--stacks=python", "--top=5", train), "no --top");
    assert_refused(START("--format=csv", "--stacks=python", "--what-if=cpu=0.5", train), "no --what-if");
    assert_refused(START("--format=csv", "--stacks=cuda", train), "no cuda stacks");
    assert_not_written(START("--stacks=python", train, train), REPORT_CSV, "one file");
    assert_not_written(START("--stacks=python", summary_of(START(train), "train.json")), REPORT_CSV,
                       "whole stacks");
    struct program *program = START("--config", scratch_write_text("team.ini", "stacks = python\n"), train);
    assert_true(text_starts_with(program_report(program, REPORT_CSV), "name,count,"));
    program_end(program);
}

RUN_TESTS(CASE(bars_are_shapes_and_words_keep_their_columns), CASE(names_stay_text_in_a_picture),
          CASE(a_picture_shows_what_the_flags_choose), CASE(a_picture_of_something_else_is_an_error),
          CASE(every_pane_writes_a_new_picture), CASE(csv_has_a_row_for_each_level_of_each_sample),
          CASE(csv_of_samples_refuses_what_it_cannot_honour))
