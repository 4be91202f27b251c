/* Two runs' stacks side by side: folded, in the lists of functions, and as a flame graph. */
#include "tests/support/check.h"
#include "tests/support/sampled_program.h"
#include "tests/support/summaries.h"

struct part {
    int samples;
    const char *stack;
};

/* Samples are exactly a millisecond apart, and each step is one range. */
static const char *write_run(const char *name, const char *script, int steps, const struct part *parts) {
    struct sampled_program made = {.file = export_create(scratch_path(name)), .script = script};
    int64_t now_ns = 0;
    for (int step = 0; step < steps; step++) {
        const int64_t start_ns = now_ns;
        for (const struct part *part = parts; part->stack; part++) {
            for (int i = 0; i < part->samples; i++, now_ns += MS) {
                made.now_ns = made.next_sample_ns = now_ns + MS / 2;
                sampled_spend(&made, 1, part->stack);
            }
        }
        export_range(&made.file, "step", start_ns, now_ns);
    }
    return export_finish(&made.file);
}

static const char *write_before(void) {
    return write_run("before.sqlite", "/old/train.py", 40,
                     (const struct part[]){{10, "<module>:9 copy:3"},
                                           {6, "<module>:10 fit:5 /old/net.py/forward:7"},
                                           {2, "<module>:11 log:8"},
                                           {0}});
}

/* Half as many steps, from another folder, under another name, with every line moved. */
static const char *write_after(void) {
    return write_run("after.sqlite", "/new/train_fixed.py", 20,
                     (const struct part[]){{6, "<module>:20 fit:15 /new/net.py/forward:17"},
                                           {5, "<module>:21 log:18"},
                                           {3, "<module>:22 check:19"},
                                           {0}});
}

TEST(folded_stacks_pair_up_for_each_step) {
    struct program *program = START("--marker=step", write_before(), write_after());
    assert_string_equal(program_report(program, REPORT_FOLDED),
                        "<module> (train_fixed.py);fit (train_fixed.py);forward (net.py) 6000000 6000000\n"
                        "<module> (train_fixed.py);copy (train.py) 10000000 0\n"
                        "<module> (train_fixed.py);log (train_fixed.py) 2000000 5000000\n"
                        "<module> (train_fixed.py);check (train_fixed.py) 0 3000000\n");
    program_end(program);
    program = START("--no-marker", write_before(), write_after());
    assert_contains(program_report(program, REPORT_FOLDED), ";forward (net.py) 240000000 120000000\n");
    program_end(program);
}

static void check_lists(struct program *program) {
    assert_rows(program, "comparison.functions", 2);
    assert_number(program, "comparison.functions.=log.delta_ms", 3);
    assert_text(program, "comparison.functions.=log.file", "train_fixed.py");
    assert_number(program, "comparison.functions.=check.before_ms", 0);
    assert_rows(program, "comparison.functions_improved", 2);
    assert_text(program, "comparison.functions_improved.0.name", "copy");
    assert_number(program, "comparison.functions_improved.0.delta_ms", -10);
    assert_number(program, "comparison.functions_improved.=<module>.delta_ms", -4);
    assert_contains(program_report(program, REPORT_TEXT), "Python functions that shrank");
}

TEST(functions_that_shrank_are_listed_from_captures_and_summaries) {
    struct program *program = START("--marker=step", write_before(), write_after());
    check_lists(program);
    program_end(program);
    const char *summary = summary_of(START("--marker=step", write_before()), "before.json");
    program = START(summary, write_after());
    check_lists(program);
    assert_null(program_report(program, REPORT_FOLDED));
    assert_contains(program->error.text, "Use its capture");
    assert_contains(program_press(program, "5aaaaa"), "a summary does not hold");
    program_end(program);
}

TEST(a_few_samples_either_way_are_chance) {
    const struct part before[] = {{12, "<module>:1 f:2"}, {8, "<module>:1 g:2"}, {0}},
                      after[] = {{8, "<module>:1 f:2"}, {12, "<module>:1 g:2"}, {0}};
    struct program *program =
        START(write_run("a.sqlite", NULL, 1, before), write_run("b.sqlite", NULL, 1, after));
    assert_true(cJSON_IsArray(program_json(program, "comparison.functions_improved")));
    assert_rows(program, "comparison.functions", 0);
    assert_rows(program, "comparison.functions_improved", 0);
    assert_contains(program_press(program, "5aaaaaj"), "may be chance");
    assert_lacks(program->text, "-f");
    program_end(program);
}

TEST(a_script_may_import_its_original_and_packages_stay_apart) {
    const struct part before[] = {{4, "<module>:1 fit:2"}, {2, "<module>:1 a/__init__.py/load:2"}, {0}},
                      after[] = {
                          {3, "<module>:1 /app/train.py/fit:2"}, {1, "<module>:1 b/__init__.py/load:2"}, {0}};
    struct program *program = START("--no-marker", write_run("a.sqlite", "/app/train.py", 1, before),
                                    write_run("b.sqlite", "/app/fast.py", 1, after));
    assert_string_equal(program_report(program, REPORT_FOLDED),
                        "<module> (fast.py);fit (train.py) 4000000 3000000\n"
                        "<module> (fast.py);load (a/__init__.py) 2000000 0\n"
                        "<module> (fast.py);load (b/__init__.py) 0 1000000\n");
    program_end(program);
}

TEST(the_flame_graph_shows_what_went_and_what_came) {
    struct program *program = START("--marker=step", write_before(), write_after());
    program_view(program, 120, 30);
    assert_contains(program_press(program, "5aaaaa"), "[diff]");
    assert_contains(program->text, "-copy -10.00 ms");
    assert_contains(program->text, "+log +3.00 ms");
    assert_contains(program->text, "+check");
    assert_contains(program->text, "▏fit ");
    assert_contains(program_press(program, "jl"), "before  10.00 ms  after");
    assert_contains(program->text, "gone");
    assert_contains(program_press(program, "<Enter>"), "no sample of it");
    assert_contains(program_press(program, "b<Enter>"), "▶ copy");
    program_end(program);
    program = START(write_before());
    assert_contains(program_press(program, "5aaaaa"), "[top-down]");
    assert_lacks(program->text, "diff");
    program_end(program);
}

TEST(runs_with_different_kinds_of_stacks_are_refused) {
    struct program *program = START(write_before(), CAPTURE("kit-native-samples"));
    assert_null(program_report(program, REPORT_FOLDED));
    assert_contains(program->error.text, "kit-native-samples.sqlite: it has no Python samples");
    program_end(program);
}

RUN_TESTS(CASE(folded_stacks_pair_up_for_each_step),
          CASE(functions_that_shrank_are_listed_from_captures_and_summaries),
          CASE(a_few_samples_either_way_are_chance),
          CASE(a_script_may_import_its_original_and_packages_stay_apart),
          CASE(the_flame_graph_shows_what_went_and_what_came),
          CASE(runs_with_different_kinds_of_stacks_are_refused))
