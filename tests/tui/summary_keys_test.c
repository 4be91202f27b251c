/* The panes of a summary file. */
#include "tests/support/check.h"
#include "tests/support/summaries.h"

/* Without the first line, which names the file, and the last, which offers fewer keys for a summary. */
static const char *body_of(struct program *program, const char *keys) {
    program_press(program, keys);
    *strrchr(program->text, '\n') = '\0';
    *strrchr(program->text, '\n') = '\0';
    return strchr(program->text, '\n');
}

TEST(the_panes_show_what_the_capture_shows) {
    static const char *const paths[] = {CAPTURE("diagnosis/c-mutex"), CAPTURE("faults/async-kernels")};
    static const char *const keys[] = {"1", "2", "<Down>", "6", "a", "a", "a"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct program *whole = START(paths[i]), *stored = START(summary_of(START(paths[i]), "shown.json"));
        program_view(whole, 100, 24);
        program_view(stored, 100, 24);
        for (size_t at = 0; at < COUNT_OF(keys); at++)
            assert_string_equal(body_of(stored, keys[at]), body_of(whole, keys[at]));
        program_end(whole);
        program_end(stored);
    }
}

TEST(what_needs_the_events_says_so_and_names_the_capture) {
    static const char *const keys[] = {"4",  "5", "3<Enter>", "3a", "2<Enter><Enter>",
                                       "2G", "m", "t",        "p",  "7a"};
    const char *summary = summary_of(START(CAPTURE("sim")), "sim.json");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct program *program = START(summary);
        program_view(program, 120, 40);
        assert_contains(program_press(program, keys[i]), "sim.sqlite");
        program_end(program);
    }
}

RUN_TESTS(CASE(the_panes_show_what_the_capture_shows),
          CASE(what_needs_the_events_says_so_and_names_the_capture))
