/* A scan of a list, which Python lets its sampler see only on a later line. */
#include <utime.h>

#include "tests/support/check.h"
#include "tests/support/sampled_program.h"

#define ONE_TEST                                                                                             \
    "def is_new(key):\n  return key not in seen\ndef tidy(key):\n  return key.lower()\n"                     \
    "for key in keys:\n  if is_new(key):\n    tidy(key)\n"

/* It is recorded at 2000 s. */
static struct sampled_program begin(const char *script, time_t written_s) {
    struct sampled_program made = {.file = export_create(scratch_path("late.sqlite")),
                                   .script = scratch_write_text("app.py", script)};
    REQUIRE(utime(made.script, &(struct utimbuf){written_s, written_s}) == 0);
    export_sql(&made.file, "CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs, utcTime);"
                           "INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (2000000000000, 'then')");
    return made;
}

static void assert_stack(const char *script, const char *sampled, const char *native, const char *shown) {
    struct sampled_program made = begin(script, 1000);
    sampled_spend(&made, 200 * MS, sampled);
    for (int64_t at_ns = MS; at_ns < made.now_ns; at_ns += 2 * MS)
        export_native_sample(&made.file, at_ns, native, "python3", "main");
    export_sql(&made.file, "UPDATE ANALYSIS_DETAILS SET duration = %lld", (long long)made.now_ns);
    struct program *program = START(export_finish(&made.file));
    assert_contains(text_at(program, "findings.0.text"), shown);
    assert_int_equal(strstr(text_at(program, "findings.0.advice"), "a set") != NULL,
                     !strcmp(native, "list_contains"));
    program_view(program, 80, 24);
    assert_contains(program_press(program, "<Enter>"),
                    strstr(shown, "is_new") ? "return key not in seen" : "return key.lower()");
    program_end(program);
}

TEST(the_samples_move_to_the_only_test_that_can_be_the_scan) {
    assert_stack(ONE_TEST, "<module>:7", "list_contains", "is_new (app.py:2)");
    assert_stack(ONE_TEST, "<module>:7 tidy:3", "list_contains", "is_new (app.py:2)");
    assert_stack(ONE_TEST, "<module>:-1", "list_contains", "is_new (app.py:2)");
}

TEST(they_stay_without_a_scan_or_with_two_tests) {
    assert_stack(ONE_TEST, "<module>:7 tidy:4", "unicode_lower", "tidy (app.py:4)");
    assert_stack(ONE_TEST "  ok = key in good\n", "<module>:7 tidy:4", "list_contains", "tidy (app.py:4)");
}

TEST(a_script_that_was_edited_since_gets_no_counts) {
    for (int is_edited = 0; is_edited < 2; is_edited++) {
        struct sampled_program made = begin(ONE_TEST, is_edited ? 3000 : 1000);
        sampled_spend(&made, 200 * MS, "<module>:7 tidy:4");
        struct program *program = START(export_finish(&made.file));
        program_view(program, 160, 40);
        assert_contains(program_press(program, "5"), is_edited ? "lines may have moved" : "samples per line");
        program_end(program);
    }
}

RUN_TESTS(CASE(the_samples_move_to_the_only_test_that_can_be_the_scan),
          CASE(they_stay_without_a_scan_or_with_two_tests),
          CASE(a_script_that_was_edited_since_gets_no_counts))
