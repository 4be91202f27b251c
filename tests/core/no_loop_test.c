/* Programs without a loop or ranges: whose work is explained, and what a what-if can say of it. */
#include "tests/support/check.h"
#include "tests/support/rule_cases.h"
#include <math.h>

enum { TURNS = 50, TURN_MS = 20, RUN_MS = TURNS * TURN_MS };

/* Two workers take turns under one lock, for 10 ms each, while the main thread joins them for so long. */
static struct program *start_joining(int64_t join_ns, const char *what_if) {
    struct export_file file = loop_create("joining.sqlite");
    export_os_call(&file, "pthread_join", RUN_MS * MS - join_ns, RUN_MS * MS);
    for (int64_t worker = 0; worker < 2; worker++) {
        export_on_thread(&file, 100, 101 + worker);
        for (int64_t turn = 0; turn < TURNS; turn++) {
            const int64_t waits_ns = (turn * TURN_MS + worker * TURN_MS / 2) * MS,
                          works_ns = (turn * TURN_MS + (1 - worker) * TURN_MS / 2) * MS;
            export_os_call(&file, "pthread_mutex_lock", waits_ns, waits_ns + TURN_MS / 2 * MS);
            for (int64_t at_ns = MS / 2; at_ns < TURN_MS / 2 * MS; at_ns += MS)
                export_native_sample(&file, works_ns + at_ns, "resample(image const&)", "app", "work");
        }
    }
    return START("--no-marker", "--what-if", what_if, export_finish(&file));
}

TEST(a_main_thread_that_only_joins_is_explained_by_its_worker) {
    struct program *program = start_joining(RUN_MS * MS, "pthread_mutex_lock=0");
    assert_text(program, "findings.0.code", "thread-wait");
    assert_text(program, "findings.0.severity", "problem");
    assert_contains(text_at(program, "findings.0.text"), "waits for a lock");
    assert_in_range(llround(cJSON_GetNumberValue(program_json(program, "what_if.saving_percent"))), 48, 52);
    program_end(program);
}

TEST(a_main_thread_that_works_for_half_the_run_keeps_the_lead) {
    struct program *program = start_joining(RUN_MS * MS / 2, "cpu=1");
    const struct run *run = &program->study.runs[0];
    assert_true(run->trace->tracks.items[run_lead_track(run)].thread.is_main);
    program_end(program);
}

TEST(a_what_if_takes_a_function_without_its_parameters) {
    struct program *program = start_joining(RUN_MS * MS, "resample=0.5");
    assert_in_range(llround(cJSON_GetNumberValue(program_json(program, "what_if.saving_percent"))), 40, 52);
    assert_lacks(program_report(program, REPORT_TEXT), "That may be wrong");
    program_end(program);
}

TEST(a_what_if_on_work_that_was_not_replayed_says_so) {
    struct program *program = start_joining(MS, "resample=0");
    assert_contains(program_report(program, REPORT_TEXT), "That may be wrong: resample was not seen");
    program_end(program);
}

/* A read every 300 µs cuts the thread's time into pieces that are shorter than the sampling interval. */
TEST(pieces_between_samples_go_to_the_function_around_them) {
    struct export_file file = loop_create("pieces.sqlite");
    loop_add_samples(&file, "parse", 0, 300 * MS);
    for (int64_t at_ns = 0; at_ns < 300 * MS; at_ns += 300000)
        export_os_call(&file, "read", at_ns, at_ns + 15000);
    struct program *program = START("--no-marker", export_finish(&file));
    assert_text(program, "path.0.name", "parse");
    assert_in_range(llround(cJSON_GetNumberValue(program_json(program, "path.0.percent"))), 93, 96);
    program_end(program);
}

RUN_TESTS(CASE(a_main_thread_that_only_joins_is_explained_by_its_worker),
          CASE(a_main_thread_that_works_for_half_the_run_keeps_the_lead),
          CASE(a_what_if_takes_a_function_without_its_parameters),
          CASE(a_what_if_on_work_that_was_not_replayed_says_so),
          CASE(pieces_between_samples_go_to_the_function_around_them))
