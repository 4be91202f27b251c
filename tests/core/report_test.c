/* Names stay text in every format, and the formats keep their shape. */
#include "core/base/text.h"
#include "tests/support/check.h"

static struct program *start_with_name(const char *name) {
    struct export_file file = export_create(scratch_path("names.sqlite"));
    export_range(&file, name, 0, 2 * MS);
    return START(export_finish(&file));
}

TEST(no_control_byte_reaches_any_format) {
    struct program *program = start_with_name("a\033]0;title\a\r\n\xff%n");
    for (enum report_format format = REPORT_TEXT; format <= REPORT_CSV; format++) {
        const char *report = program_report(program, format);
        assert_true(text_is_utf8(report));
        assert_null(strpbrk(report, "\033\a\r"));
        assert_contains(report, "%n");
    }
    program_end(program);
}

TEST(a_csv_cell_cannot_become_a_formula) {
    static const char *const cases[][2] = {{"=1+1", "\n\"'=1+1\",1,2,"},
                                           {" @x", "\n\"' @x\",1,2,"},
                                           {"a,\"b\"", "\n\"a,\"\"b\"\"\",1,2,"},
                                           {"plain", "\nplain,1,2,2,2,2,2,2,0,,,,\n"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program = start_with_name(cases[i][0]);
        assert_contains(program_report(program, REPORT_CSV), cases[i][1]);
        assert_contains(program->text, "name,count,total_ms,self_ms,mean_ms,median_ms,min_ms,max_ms,stddev_"
                                       "ms,per_frame_ms,gpu_ms,waiting_ms,running_ms\n");
        program_end(program);
    }
}

TEST(markdown_tables_keep_their_shape) {
    struct program *program = start_with_name("a|b\\|<img src=x>[l](u)`*");
    const char *report = program_report(program, REPORT_MARKDOWN);
    size_t bars = 0, bars_above = 0, rows = 0;
    for (const char *at = report; *at; at++) {
        if (*at == '\\')
            at++;
        else if (*at == '|')
            bars++;
        else if (*at == '<')
            assert_false(text_starts_with(at, "<img"));
        if (*at != '\n') continue;
        if (bars && bars_above) assert_int_equal(bars, bars_above);
        rows += bars > 0;
        bars_above = bars;
        bars = 0;
    }
    assert_true(rows >= 3);
    assert_lacks(report, "[l](u)");
    program_end(program);
}

TEST(ascii_reports_have_none_of_our_symbols) {
    struct program *const programs[] = {START("--ascii", CAPTURE("sim")),
                                        START("--ascii", CAPTURE("kit-v1"), CAPTURE("kit-v2"))};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        for (const char *at = program_report(programs[i], REPORT_TEXT); *at; at++)
            assert_in_range(*at, '\n', '~');
        program_end(programs[i]);
    }
}

TEST(the_text_report_leads_with_the_frame_rate) {
    struct program *program = START(CAPTURE("kit-v1"));
    assert_contains(program_report(program, REPORT_TEXT),
                    "82.1 fps: mean 12.18 ms, p50 11.83 ms, p95 12.40 ms");
    assert_null(program_report(program, REPORT_FOLDED));
    assert_contains(program->error.text, "--python-sampling");
    program_end(program);
}

RUN_TESTS(CASE(no_control_byte_reaches_any_format), CASE(a_csv_cell_cannot_become_a_formula),
          CASE(markdown_tables_keep_their_shape), CASE(ascii_reports_have_none_of_our_symbols),
          CASE(the_text_report_leads_with_the_frame_rate))
