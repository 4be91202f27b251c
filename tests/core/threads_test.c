/* The result does not depend on the number of threads, and work can be cancelled at any point. */
#include <stdio.h>

#include "core/collection/load.h"
#include "tests/support/check.h"
#include "tests/support/planted_job.h"

/* Every kind of row, with ties in every list. */
static const char *write_busy_export(int64_t rows) {
    struct export_file file = export_create(scratch_path("busy.sqlite"));
    uint64_t seed = 0;
    char name[160];
    for (int64_t i = 0; i < rows; i++) {
        const int64_t at_ns = 1000 * i;
        export_on_thread(&file, 100, 100);
        if (i % 100 == 0) export_range(&file, "App Update", at_ns, at_ns + 99990);
        export_on_thread(&file, 100, 100 + random_below(&seed, 5));
        file.inline_names = i % 2;
        snprintf(name, sizeof name, "zone %d, op_id = %d", (int)random_below(&seed, 3000), (int)(i % 50));
        export_range(&file, name, at_ns, at_ns + 900);
        export_call(&file, "cudaLaunchKernel", i + 1, at_ns + 10, at_ns + 20);
        export_kernel(&file, i % 3 ? "gemm" : "relu", i + 1, (int)(i % 2), at_ns + 500, at_ns + 800);
        snprintf(name, sizeof name,
                 "{\"Python Periodic Sampling\":{\"Frames\":[{\"Function\":%d,\"File\":200,\"Line\":1}]}}",
                 200 + (int)random_below(&seed, MIN(i, 200) + 1));
        export_sample(&file, at_ns + 5, name);
    }
    return export_finish(&file);
}

static void check_same_reports(const char *path) {
    static const size_t counts[] = {2, 7};
    const char *const arguments[] = {"--top=0", path, NULL};
    struct program *alone = program_start(1, arguments);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct program *shared = program_start(counts[i], arguments);
        assert_string_equal(program_report(shared, REPORT_JSON), program_report(alone, REPORT_JSON));
        assert_string_equal(program_report(shared, REPORT_FOLDED), program_report(alone, REPORT_FOLDED));
        if (!i) assert_string_equal(program_press(shared, "3a"), program_press(alone, "3a"));
        if (!i) assert_string_equal(program_press(shared, "4"), program_press(alone, "4"));
        program_end(shared);
    }
    program_end(alone);
}

TEST(any_number_of_threads_gives_one_result) {
    check_same_reports(CAPTURE("sim"));
    /* Enough for several chunks and slices. */
    check_same_reports(write_busy_export(100000));
}

static bool cancel_later(void *calls_left, const char *stage, double fraction) {
    assert_true(stage && fraction >= 0 && fraction <= 1);
    return --*(int *)calls_left > 0;
}

TEST(a_load_can_be_cancelled_at_any_point) {
    const char *path = write_busy_export(1200);
    int patience = 1;
    for (bool loaded = false; !loaded; patience++) {
        int calls_left = patience;
        struct task task = {.threads = 3, .watch = cancel_later, .context = &calls_left, .stage = "Opening"};
        struct trace trace = {0};
        struct error error;
        loaded = load_file(path, false, &trace, &task, &error);
        assert_true(loaded != task.cancelled);
        trace_free(&trace);
    }
    assert_true(patience > 4);
}

TEST(a_cancelled_query_leaves_the_study_as_it_was) {
    struct program *program = START(CAPTURE("sim"));
    char *before = memory_string(program_report(program, REPORT_JSON));
    struct query query = query_copy(program->study.query);
    query_set_marker(&query, "PhysX simulate");
    int patience = 1;
    for (;; patience++) {
        int calls_left = patience;
        program->task = (struct task){.threads = 3, .watch = cancel_later, .context = &calls_left};
        const bool applied = study_apply(&program->study, &query, &program->error);
        program->task = (struct task){0};
        if (applied) break;
        assert_string_equal(program_report(program, REPORT_JSON), before);
    }
    assert_true(patience > 2);
    assert_text(program, "frames.marker", "PhysX simulate");
    query_free(&query);
    free(before);
    program_end(program);
}

TEST(any_number_of_threads_gives_one_job) {
    const struct planted_job job = {.ranks = 9,
                                    .steps = 20,
                                    .ranks_a_host = 3,
                                    .transfer_ns = MS,
                                    .fault = SLOW_RANK,
                                    .cause = 4,
                                    .late_ns = 5 * MS,
                                    .jitter_ns = MS};
    const char *const arguments[] = {planted_job_write(&job, "job"), NULL};
    struct program *alone = program_start(1, arguments), *shared = program_start(7, arguments);
    assert_number(alone, "findings.0.rank", 4);
    assert_string_equal(program_report(shared, REPORT_JSON), program_report(alone, REPORT_JSON));
    program_end(alone);
    program_end(shared);
}

TEST(a_cancelled_reload_leaves_the_job_as_it_was) {
    struct program *program = START(HALO);
    char *before = memory_string(program_report(program, REPORT_JSON));
    int patience = 1;
    for (bool is_done = false; !is_done; patience *= 2) {
        int calls_left = patience;
        program->task = (struct task){.threads = 3, .watch = cancel_later, .context = &calls_left};
        is_done = collection_refresh(&program->collection, &program->error);
        program->task = (struct task){0};
        assert_string_equal(program_report(program, REPORT_JSON), before);
    }
    assert_true(patience > 2);
    free(before);
    program_end(program);
}

RUN_TESTS(CASE(any_number_of_threads_gives_one_job), CASE(a_cancelled_reload_leaves_the_job_as_it_was),
          CASE(any_number_of_threads_gives_one_result), CASE(a_load_can_be_cancelled_at_any_point),
          CASE(a_cancelled_query_leaves_the_study_as_it_was))
