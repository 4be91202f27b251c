/* What a message says is true, and what it tells the user to run can work. */
#include "tests/support/check.h"

static struct export_file export_by(const char *version) {
    struct export_file file = export_create(scratch_path("advice.sqlite"));
    export_sql(&file,
               "CREATE TABLE META_DATA_EXPORT (name, value); CREATE TABLE META_DATA_CAPTURE (name, value);"
               "INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_PRODUCT_VERSION', '%s')",
               version);
    export_range(&file, "work", 0, 10 * MS);
    return file;
}

static struct export_file cut_by(const char *version) {
    struct export_file file = export_by(version);
    export_sql(&file, "INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_PARAM_TIMES_TO_EXPORT', '[0,9]')");
    return file;
}

TEST(stacks_that_were_recorded_need_only_another_export) {
    assert_refused(START("--stacks=python", CAPTURE("train-no-json")),
                   "Export again with --include-json true.\n  nsys export --type sqlite --include-json true "
                   "--force-overwrite true -o tests/captures/train-no-json.sqlite "
                   "tests/captures/train-no-json.nsys-rep");
    assert_refused(START("--stacks=python", CAPTURE("kit-v1"), CAPTURE("train-no-json")),
                   "train-no-json.sqlite: its Python samples");
    assert_refused(START("--stacks=cuda", CAPTURE("train-no-json")), "To record them");
    assert_refused(START("--stacks=python", CAPTURE("kit-v1")), "To record them");

    struct export_file file = export_by("2025.6.3.0");
    export_event(&file, 75, "Python Backtrace on CUDA", 0, -1);
    export_event(&file, 34, NULL, MS, -1);
    assert_refused(START("--stacks=cuda", export_finish(&file)), "Export again");
    assert_refused(START("--stacks=python", file.path), "To record them");
}

TEST(a_cut_export_still_tells_of_its_python_samples) {
    struct program *program = START(CAPTURE("faults/cut-without-json"));
    assert_contains(text_at(program, "notices.=python-json-missing.text"),
                    "398 Python samples were recorded");
    program_end(program);
    assert_refused(START("--stacks=python", CAPTURE("faults/cut-without-json")), "Export again");
}

TEST(without_schemas_bare_marks_are_samples_only_if_python_was_sampled) {
    const struct {
        const char *sampled, *domain;
        bool are_samples;
    } cases[] = {{"true", NULL, true}, {"false", NULL, false}, {"true", "mine", false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct export_file file = cut_by("2024.2.1.0");
        export_sql(&file,
                   "INSERT INTO META_DATA_CAPTURE VALUES "
                   "('PYTHON_BACKTRACE_SAMPLING_OPTIONS:COLLECT_SAMPLES', '%s')",
                   cases[i].sampled);
        if (cases[i].domain) export_event(&file, 75, cases[i].domain, 0, -1);
        export_event(&file, 34, NULL, MS, -1);
        struct program *program = START(export_finish(&file));
        assert_int_equal(program_json(program, "notices.=python-json-missing") != NULL, cases[i].are_samples);
        program_end(program);
    }
}

TEST(an_old_exporter_is_not_given_a_flag_that_it_refuses) {
    const struct {
        const char *version, *command;
    } cases[] = {{"2024.4.1.0", "nsys export --type sqlite --force-overwrite"},
                 {"", "nsys export --type sqlite --force-overwrite"},
                 {"2024.5.1.0", "nsys export --type sqlite --include-json true --force-overwrite"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct export_file file = cut_by(cases[i].version);
        struct program *program = START(export_finish(&file));
        assert_contains(program_report(program, REPORT_TEXT), cases[i].command);
        program_end(program);
    }
    struct program *program = START(CAPTURE("train-nsys2023"));
    assert_contains(program_report(program, REPORT_TEXT), "/path/to/newer/nsys export");
    assert_null(program_report(program, REPORT_FOLDED));
    assert_contains(program->error.text, "(2024.5 or later).\n  /path/to/newer/nsys export");
    program_end(program);
}

TEST(an_empty_table_is_not_called_recorded) {
    struct export_file file = export_by("2025.6.3.0");
    export_sql(&file, "CREATE TABLE OPENMP_API (start); CREATE TABLE NIC_METRICS (timestamp);"
                      "INSERT INTO NIC_METRICS VALUES (1)");
    struct program *program = START(export_finish(&file));
    program_view(program, 100, 60);
    assert_contains(program_press(program, "7"), "not read by this program: NIC_METRICS.");
    program_end(program);
}

TEST(gpu_zones_are_not_blamed_on_an_old_tracy) {
    struct program *program = START("tests/captures/faults/tracy-gpu.csv");
    assert_contains(program_report(program, REPORT_TEXT), "These are GPU zones");
    assert_lacks(program_report(program, REPORT_TEXT), "Tracy 0.10");
    program_end(program);
}

TEST(unfinished_ranges_are_called_drawn_only_if_they_are) {
    for (int count = 64; count <= 65; count++) {
        struct export_file file = export_by("2025.6.3.0");
        for (int i = 0; i < count; i++) export_range(&file, "open", (20 + i) * MS, -1);
        struct program *program = START(export_finish(&file));
        assert_contains(text_at(program, "notices.=unfinished-ranges.text"),
                        count == 64 ? "drawn on the timeline" : "draws 64 of them");
        program_end(program);
    }
}

TEST(markdown_mentions_and_links_nothing) {
    static const char *const cases[][2] = {
        {"ask @alice now", "| ask `@alice` now |"},
        {"(@org/team)", "| `(@org/team)` |"},
        {"#12, gh-13 and a/b#14", "| `#12`, `gh-13` and `a/b#14` |"},
        {"https://example.com/a_b www.example.com", "| `https://example.com/a_b` `www.example.com` |"},
        {"hot :fire:", "| hot `:fire:` |"},
        {"at a5c3785ed8", "| at `a5c3785ed8` |"},
        {"`@a`|@b\\@c", "| \\``@a`\\`\\|`@b`\\\\`@c` |"},
        {"aten::mm a @ b high-5 C#", "| aten::mm a @ b high-5 C# |"}};
    struct export_file file = export_by("2025.6.3.0");
    for (int64_t i = 0; i < (int64_t)COUNT_OF(cases); i++)
        export_range(&file, cases[i][0], (i + 1) * 10 * MS, (i + 2) * 10 * MS);
    struct program *program = START("--top=0", export_finish(&file));
    const char *report = program_report(program, REPORT_MARKDOWN);
    for (size_t i = 0; i < COUNT_OF(cases); i++) assert_contains(report, cases[i][1]);
    program_end(program);
}

TEST(windows_is_not_told_of_flags_that_only_linux_has) {
    static const char *const flags[] = {"osrt", "--trace=mpi", "--cudabacktrace", "--samples-per-backtrace"};
    for (int on_windows = 0; on_windows < 2; on_windows++) {
        struct export_file file = export_create(scratch_path("system.sqlite"));
        export_sql(&file,
                   "CREATE TABLE TARGET_INFO_SYSTEM_ENV AS SELECT 'OsDescription' AS name, '%s' AS value",
                   on_windows ? "Windows 10.0.26200" : "Ubuntu 24.04");
        export_call(&file, "cudaLaunchKernel", 1, 0, 1000);
        export_kernel(&file, "gemm", 1, 0, 0, MS);
        export_call(&file, "cudaLaunchKernel", 2, 9 * MS, 9 * MS + 1000);
        export_kernel(&file, "gemm", 2, 0, 9 * MS, 10 * MS);
        struct program *program = START(export_finish(&file));
        struct buffer shown = {0};
        buffer_add(&shown, program_report(program, REPORT_TEXT));
        program_view(program, 200, 100);
        for (char pane[] = "1"; *pane <= '9'; ++*pane) buffer_add(&shown, program_press(program, pane));
        for (size_t i = 0; i < COUNT_OF(flags); i++)
            check_text(shown.text, flags[i], !on_windows, __FILE__, __LINE__);
        free(shown.text);
        program_end(program);
    }
}

/* Three slow steps have one cause, and only `count` of them take over twice the median. */
static struct program *start_with_hitches(int count) {
    struct export_file file = export_create(scratch_path("hitches.sqlite"));
    int64_t at_ns = 0;
    for (int step = 0, slow = 0; step < 60; step++) {
        const int64_t length_ns = step != 7 && step != 20 && step != 51 ? 10 * MS
                                  : slow++ < count                      ? 22 * MS
                                                                        : 19 * MS;
        export_range(&file, "step", at_ns, at_ns + length_ns);
        export_range(&file, "update", at_ns + 5 * MS, at_ns + length_ns);
        at_ns += length_ns;
    }
    return START(export_finish(&file));
}

TEST(only_hitches_are_counted_as_hitches) {
    for (int count = 2; count <= 3; count++) {
        struct program *program = start_with_hitches(count);
        assert_number(program, "frames.hitch_count", count);
        assert_contains(text_at(program, "findings.=hitches.text"),
                        count == 3 ? "3 hitches" : "3 slow steps");
        program_end(program);
    }
}

RUN_TESTS(CASE(windows_is_not_told_of_flags_that_only_linux_has), CASE(only_hitches_are_counted_as_hitches),
          CASE(stacks_that_were_recorded_need_only_another_export),
          CASE(a_cut_export_still_tells_of_its_python_samples),
          CASE(without_schemas_bare_marks_are_samples_only_if_python_was_sampled),
          CASE(an_old_exporter_is_not_given_a_flag_that_it_refuses),
          CASE(an_empty_table_is_not_called_recorded), CASE(gpu_zones_are_not_blamed_on_an_old_tracy),
          CASE(unfinished_ranges_are_called_drawn_only_if_they_are),
          CASE(markdown_mentions_and_links_nothing))
