/* The budget, waits, calls and evidence, as a user reaches them by keys. */
#include <inttypes.h>
#include <string.h>

#include "core/diagnose/findings.h"
#include "core/diagnose/words/words.h"
#include "tests/support/check.h"
#include "tests/support/export_file.h"

enum { STEPS = 60, MAIN = 100, WORKER = 101, POLLER = 102, LOADER = 200, MOST_KEYS = 3 };

static const int64_t HANDOVER_NS = 20000;

static void add_os_call(struct export_file *file, const char *name, int64_t start_ns, int64_t end_ns) {
    export_sql(file,
               "INSERT INTO OSRT_API VALUES (%" PRId64 ", %" PRId64 ", 27, %" PRId64 ", NULL, %" PRId64
               ", 0, 0, NULL)",
               start_ns, end_ns, file->thread, export_string(file, name));
}

/* Each step works, and then waits in Gather, in this call; for Produce on a worker, unless `worker_pid` is 0.
 * A poller's long ranges overlap it all. */
static const char *waiting_loop(const char *name, const char *call, int64_t worker_pid) {
    struct export_file file = export_create(scratch_path(name));
    export_sql(&file, "CREATE TABLE OSRT_API (start INTEGER, end INTEGER, eventClass INTEGER, globalTid "
                      "INTEGER, correlationId INTEGER,"
                      " nameId INTEGER, returnValue INTEGER, nestingLevel INTEGER, callchainId INTEGER)");
    int64_t start_ns = MS;
    for (int64_t step = 0; step < STEPS; step++) {
        const int64_t wait_ns = start_ns + 4 * MS, end_ns = wait_ns + 6 * MS + step * 7 % 11 * MS / 10;
        export_on_thread(&file, MAIN, MAIN);
        export_range(&file, "Frame", start_ns, end_ns + 2 * HANDOVER_NS);
        export_range(&file, "Physics", start_ns + HANDOVER_NS, wait_ns - HANDOVER_NS);
        export_range(&file, "Gather", wait_ns - HANDOVER_NS, end_ns + HANDOVER_NS);
        add_os_call(&file, call, wait_ns, end_ns);
        export_on_thread(&file, worker_pid, worker_pid == MAIN ? WORKER : worker_pid);
        if (worker_pid) export_range(&file, "Produce", wait_ns - MS, end_ns - HANDOVER_NS);
        start_ns = end_ns + 3 * HANDOVER_NS;
    }
    export_on_thread(&file, MAIN, POLLER);
    for (int64_t at_ns = MS; at_ns + 97 * MS < start_ns; at_ns += 98 * MS)
        export_range(&file, "Poll", at_ns, at_ns + 97 * MS);
    return export_finish(&file);
}

static struct program *start_small(const char *path) {
    struct program *program = START(path, "--marker", "Frame");
    program_view(program, 80, 24);
    return program;
}

/* Tries every way down the first screen and then deeper. */
static void assert_few_keys_select(struct program *program, const char *selected) {
    for (int downs = 0; downs < MOST_KEYS; downs++) {
        program_press(program, "<Esc><Esc><Esc>1g");
        for (int key = 0; key < MOST_KEYS; key++) {
            const char *screen = program_press(program, key < downs ? "j" : "<Enter>");
            if (strstr(screen, "[4 Timeline]") && strstr(screen, selected)) return;
        }
    }
    fail_msg("%d keys do not reach %s", MOST_KEYS, selected);
}

TEST(three_keys_reach_what_a_step_waits_for) {
    static const struct {
        const char *file, *call;
        int64_t worker_pid;
        const char *row, *selected;
    } cases[] = {
        {"mutex.sqlite", "pthread_mutex_lock", MAIN, "└ lock held by Produce", "▶Produce"},
        {"condition.sqlite", "pthread_cond_wait", MAIN, "└ waits for Produce", "▶Produce"},
        {"loader.sqlite", "sem_wait", LOADER, "└ waits for Produce", "▶Produce"},
        {"fsync.sqlite", "fsync", 0, "└ blocked in fsync", "▶fsync"},
        {"limiter.sqlite", "nanosleep", 0, "└ asleep in nanosleep", "▶nanosleep"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program =
            start_small(waiting_loop(cases[i].file, cases[i].call, cases[i].worker_pid));
        assert_contains(program_press(program, ""), "█ running 38 %");
        assert_few_keys_select(program, cases[i].selected);
        program_view(program, 160, 50);
        const char *path = strstr(program_press(program, "<Esc><Esc><Esc>1g"), "Where a frame goes");
        assert_non_null(path);
        assert_contains(path, cases[i].row);
        assert_lacks(path, "  Poll  ");
        program_end(program);
    }
}

TEST(a_finding_shows_its_saving_advice_and_evidence) {
    struct program *program = start_small(waiting_loop("evidence.sqlite", "fsync", 0));
    struct findings *findings = (struct findings *)run_findings(&program->study.runs[0]);
    findings_free(findings);
    for (int64_t i = 0; i < 2; i++) {
        struct finding finding = {.code = "made",
                                  .severity = SEVERITY_PROBLEM,
                                  .text = memory_string("All of it"),
                                  .headline = memory_string(i ? "Second" : "First"),
                                  .figures = memory_string("Its figures"),
                                  .advice = i ? "Try less." : "Try harder.",
                                  .saving_ns = (6 - i) * MS};
        evidence_heading(&finding.evidence, "The chain", "Time", NULL);
        evidence_add(&finding.evidence, link_to_range(0, 3), "a slow one", "9 ms", NULL);
        ARRAY_PUSH(*findings, finding);
    }
    app_apply(&program->app, query_copy(program->study.query));
    program_view(program, 80, 24);
    char *list = memory_string(program_press(program, "j"));
    assert_contains(list, " 10.56 → 4.56 ms a frame\n  Its figures\n  Try harder.\n▶ Second");
    assert_lacks(list, "Try less.");
    assert_contains(program_press(program, "<Enter>"), "▶ a slow one");
    assert_contains(program->text, "Try less.");
    assert_contains(program_press(program, "<Enter>"), "[4 Timeline]");
    assert_string_equal(program_press(program, "<Esc><Esc>"), list);
    assert_contains(program_report(program, REPORT_MARKDOWN),
                    "- **Second** (-5.00 ms a frame)\n  - Its figures\n  - Try less.");
    free(list);
    program_end(program);
}

TEST(frames_stack_by_state_and_stand_beside_a_usual_one) {
    struct program *program = start_small(waiting_loop("frames.sqlite", "fsync", 0));
    assert_contains(program_press(program, "2"), "Usual ███");
    assert_lacks(program->text, "█ running  = in I/O");
    assert_contains(program_press(program, "C"), "█ running  = in I/O");
    program_end(program);
    program = START("--config", scratch_write_text("team.ini", "[roles]\nrunning = *\n"), CAPTURE("kit-v1"));
    assert_contains(program_press(program, ""), "Running may hide locks, I/O, sleep (--trace=osrt)");
    assert_contains(program_press(program, "2C"), "shows no waits");
    assert_lacks(program_press(program, "3"), "Waiting");
    program_end(program);
}

TEST(zones_and_calls_lead_to_each_other) {
    struct program *program = start_small(waiting_loop("calls.sqlite", "pthread_cond_wait", MAIN));
    assert_contains(program_press(program, "3"), "Self   Waiting");
    assert_contains(program_press(program, "aaa"), "▶ pthread_cond_wait");
    assert_contains(program_press(program, "<Enter>j"), "▶ Gather");
    assert_contains(program_press(program, "<Enter>"), "▶ waits for Produce");
    assert_contains(program->text, "Calls made in it");
    assert_contains(program_press(program, "<Esc><Esc>o"), "▶pthread_cond_wait");
    assert_contains(program_report(program, REPORT_TEXT), "Calls, on all threads");
    assert_contains(program->text, "█ running 4.06 ms  ▒ waiting for a thread");
    program_end(program);
}

TEST(a_capture_without_ranges_shows_what_the_main_thread_did) {
    struct program *program = START(CAPTURE("no-nvtx"));
    program_view(program, 80, 24);
    assert_contains(program_press(program, ""), "asleep 45 %");
    assert_contains(program->text, "▶ python sleeps in clock_nanosleep");
    assert_contains(program_press(program, "jj<Enter>"), "clock_nanosleep (OS)");
    program_end(program);
}

TEST(under_the_rules_of_a_loop_no_pane_speaks_of_frames) {
    static const char *const keys[] = {"", "G", "2C", "3", "<Enter>", "G", "<Esc>a"};
    struct program *program = START(CAPTURE("train"), "--rules", "loop");
    program_view(program, 160, 50);
    for (size_t i = 0; i < COUNT_OF(keys); i++) assert_lacks(program_press(program, keys[i]), "rame");
    program_end(program);
}

RUN_TESTS(CASE(three_keys_reach_what_a_step_waits_for), CASE(a_finding_shows_its_saving_advice_and_evidence),
          CASE(frames_stack_by_state_and_stand_beside_a_usual_one), CASE(zones_and_calls_lead_to_each_other),
          CASE(a_capture_without_ranges_shows_what_the_main_thread_did),
          CASE(under_the_rules_of_a_loop_no_pane_speaks_of_frames))
