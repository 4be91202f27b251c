/* Steps and hot functions from Python samples alone. */
#include <stdio.h>
#include <utime.h>

#include "core/read/source_line.h"
#include "tests/support/check.h"
#include "tests/support/sampled_program.h"

#define MAIN "<module>:90 main:"

static struct sampled_program begin(const char *name, uint64_t seed) {
    return (struct sampled_program){.file = export_create(scratch_path(name)), .seed = seed};
}

static const char *finish(struct sampled_program *program) {
    export_sql(&program->file, "UPDATE ANALYSIS_DETAILS SET duration = %lld",
               (long long)(program->now_ns + MS));
    return export_finish(&program->file);
}

/* Each module is loaded by the same few lines, again and again. */
static void import(struct sampled_program *program, int line, const char *package, int modules) {
    char stack[200];
    for (int i = 0; i < 2 * modules; i++) {
        snprintf(stack, sizeof stack, "<module>:%d %s/__init__.py/<module>:4 %s/load.py/load:%d", line,
                 package, package, 10 + i % 2);
        sampled_spend_about(program, 5 * MS, stack);
    }
}

static void train(struct sampled_program *program, int steps, int64_t forward_ns) {
    for (int step = 0; step < steps; step++) {
        sampled_spend_about(program, 4 * MS, MAIN "11 load:21");
        sampled_spend_about(program, forward_ns, MAIN "12 fit:31 numpy/linalg.py/solve:7");
        sampled_spend_about(program, 3 * MS, MAIN "13");
    }
}

static bool has_problem(struct program *program) {
    return !strcmp(text_at(program, "findings.0.severity"), "problem");
}

TEST(a_loop_is_found_among_start_up_and_evaluation) {
    for (uint64_t seed = 1; seed <= 6; seed++) {
        struct sampled_program made = begin("hidden.sqlite", seed);
        import(&made, 1, "torch", 60);
        sampled_spend(&made, 150 * MS, MAIN "5 prepare:50");
        for (int epoch = 0; epoch < 3; epoch++) {
            train(&made, 20, 13 * MS);
            sampled_spend_about(&made, 90 * MS, MAIN "16 evaluate:60");
        }
        struct program *program = START(finish(&made));
        assert_text(program, "frames.source", "samples");
        assert_text(program, "frames.marker", "loop in main");
        assert_number(program, "frames.count", 60);
        assert_near(number_at(program, "zones.=fit().total_ms"), 60 * 13, 40);
        assert_contains(program_report(program, REPORT_TEXT), "app.py:13");
        assert_false(has_problem(program));
        program_end(program);
    }
}

TEST(lines_in_no_order_are_no_loop) {
    static const int64_t longest_ns[] = {MS / 2, 3 * MS, 10 * MS, 60 * MS};
    for (uint64_t seed = 0; seed < 48; seed++) {
        struct sampled_program made = begin("random.sqlite", seed);
        const int64_t lines = 3 + (int64_t)seed / 4, most_ns = longest_ns[seed % 4];
        char stack[64];
        while (made.now_ns < 1500 * MS) {
            const int line = (int)random_below(&made.seed, lines);
            snprintf(stack, sizeof stack, MAIN "%d task_%c:5", 10 + line, 'a' + line);
            sampled_spend(&made, 1 + random_below(&made.seed, most_ns), stack);
        }
        struct program *program = START(finish(&made));
        assert_not_recorded(program, "frames");
        program_end(program);
    }
}

TEST(turns_that_the_samples_often_miss_are_not_called_hitches) {
    struct sampled_program made = begin("missed.sqlite", 3);
    for (int turn = 0; turn < 540; turn++) {
        sampled_spend_about(&made, turn % 90 < 55 ? 6 * MS / 5 : MS / 50, MAIN "11 prepare:21");
        sampled_spend_about(&made, 8 * MS, MAIN "12 send:31");
    }
    struct program *program = START(finish(&made));
    assert_not_recorded(program, "frames");
    assert_contains(text_at(program, "findings.0.text"), "send");
    program_end(program);
}

TEST(imports_are_start_up_by_module_and_no_loop) {
    struct sampled_program made = begin("imports.sqlite", 1);
    import(&made, 1, "small", 30);
    import(&made, 2, "large", 70);
    sampled_spend(&made, 50 * MS, MAIN "11");
    struct program *program = START(finish(&made));
    assert_not_recorded(program, "frames");
    assert_text(program, "findings.0.code", "long-startup");
    const char *text = text_at(program, "findings.0.text");
    assert_near(strtod(strstr(text, "(large ") + strlen("(large "), NULL), 700, 25);
    assert_near(strtod(strstr(text, ", small ") + strlen(", small "), NULL), 300, 25);
    program_end(program);
}

TEST(starting_four_threads_is_no_loop) {
    struct sampled_program made = begin("threads.sqlite", 1);
    for (int thread = 0; thread < 4; thread++) {
        sampled_spend(&made, 10 * MS, MAIN "11 threading.py/__init__:3");
        sampled_spend(&made, 10 * MS, MAIN "12 threading.py/start:9");
    }
    sampled_spend(&made, 100 * MS, MAIN "14 threading.py/join:9");
    struct program *program = START(finish(&made));
    assert_not_recorded(program, "frames");
    program_end(program);
}

TEST(steps_quicker_than_the_samples_are_said_to_be) {
    static const int64_t steps_ns[] = {MS / 5, MS * 7 / 10, MS * 3 / 2, MS * 17 / 10, 2 * MS, 3 * MS};
    for (size_t i = 0; i < COUNT_OF(steps_ns); i++) {
        const int64_t step_ns = steps_ns[i];
        struct sampled_program made = begin("quick.sqlite", 1);
        while (made.now_ns < 800 * MS) {
            sampled_spend(&made, step_ns * 2 / 3, MAIN "11");
            sampled_spend(&made, step_ns / 3, MAIN "12");
        }
        struct program *program = START(finish(&made));
        assert_not_recorded(program, "frames");
        assert_contains(text_at(program, "notices.=coarse-samples.text"), "main");
        program_end(program);
    }
}

TEST(a_short_line_that_samples_miss_makes_no_hitch) {
    struct sampled_program made = begin("missed.sqlite", 1);
    for (int step = 0; step < 60; step++) {
        sampled_spend_about(&made, 30 * MS, MAIN "11 solve:20");
        sampled_spend(&made, MS * 9 / 10, MAIN "12");
    }
    struct program *program = START(finish(&made));
    assert_near(number_at(program, "frames.count"), 60, 1);
    assert_false(has_problem(program));
    program_end(program);
}

TEST(a_step_of_training_ends_with_the_optimizer) {
    struct sampled_program made = begin("accumulated.sqlite", 1);
    for (int batch = 1; batch <= 80; batch++) {
        sampled_spend_about(&made, 6 * MS, MAIN "11");
        sampled_spend_about(&made, 6 * MS, MAIN "12");
        if (batch % 4 == 0) sampled_spend_about(&made, 4 * MS, MAIN "14 torch/optim/adam.py/step:5");
    }
    struct program *program = START(finish(&made));
    assert_number(program, "frames.count", 20);
    program_end(program);
}

TEST(a_recorded_step_gets_its_parts_from_samples) {
    struct sampled_program made = begin("bare.sqlite", 1);
    for (int step = 0; step < 20; step++) {
        const int64_t start_ns = made.now_ns;
        train(&made, 1, 13 * MS);
        export_range(&made.file, "step", start_ns, made.now_ns);
    }
    struct program *program = START(finish(&made));
    assert_text(program, "frames.marker", "step");
    assert_number(program, "frames.count", 20);
    assert_near(number_at(program, "zones.=fit().total_ms"), 20 * 13, 20);
    program_end(program);
}

TEST(a_share_is_of_the_lines_that_are_named) {
    struct sampled_program made = begin("lines.sqlite", 1);
    sampled_spend(&made, 100 * MS, "<module>:3");
    sampled_hold_gil(&made, 350 * MS, "<module>:7");
    sampled_spend(&made, 350 * MS, "<module>:8");
    sampled_spend(&made, 200 * MS, "<module>:20");
    struct program *program = START(finish(&made));
    assert_contains(text_at(program, "findings.0.text"), "70 % of its time running in <module> (app.py:7-8)");
    program_end(program);
}

TEST(a_servers_work_is_on_its_serving_threads) {
    struct sampled_program made = begin("server.sqlite", 1);
    for (int poll = 0; poll < 40; poll++) {
        sampled_spend(&made, 45 * MS, MAIN "11 socketserver.py/serve_forever:5 selectors.py/select:9");
        sampled_spend(&made, 5 * MS, MAIN "11 socketserver.py/serve_forever:7");
    }
    for (int request = 0; request < 20; request++) {
        export_on_thread(&made.file, 100, 200 + request);
        made.now_ns = made.next_sample_ns = 100 * MS * request;
        sampled_spend(&made, 25 * MS,
                      "threading.py/run:3 handle:30 yaml/loader.py/wrapper:2 yaml/loader.py/load:8");
    }
    struct program *program = START(finish(&made));
    assert_not_recorded(program, "frames");
    assert_contains(text_at(program, "findings.0.text"), "20 serving threads");
    assert_contains(text_at(program, "findings.0.text"), "handle > yaml.load (from app.py:30)");
    program_end(program);
}

TEST(a_workers_loop_is_not_the_programs_while_that_is_busy) {
    for (int has_loop = 0; has_loop < 2; has_loop++) {
        struct sampled_program made = begin("worker.sqlite", 1);
        sampled_spend(&made, (has_loop ? 400 : 1200) * MS, MAIN "5 prepare:50");
        if (has_loop) train(&made, 40, 13 * MS);
        export_on_thread(&made.file, 101, 101);
        made.now_ns = made.next_sample_ns = 50 * MS;
        for (int item = 0; item < 60; item++) {
            sampled_spend_about(&made, 8 * MS, "<module>:90 serve:71 fetch:75");
            sampled_spend_about(&made, 12 * MS, "<module>:90 serve:72 decode:80");
        }
        struct program *program = START(finish(&made));
        if (has_loop)
            assert_text(program, "frames.marker", "loop in main");
        else
            assert_not_recorded(program, "frames");
        program_end(program);
    }
}

TEST(two_sampled_runs_are_compared_by_their_parts) {
    struct sampled_program before = begin("before.sqlite", 1), after = begin("after.sqlite", 2);
    train(&before, 40, 13 * MS);
    train(&after, 40, 26 * MS);
    struct program *program = START(finish(&before), finish(&after));
    assert_text(program, "comparison.verdict", "slower");
    assert_contains(text_at(program, "comparison.text"), "linalg.solve() is slower and adds");
    program_end(program);
}

TEST(a_loop_that_one_function_comes_to_fill_is_still_compared) {
    struct sampled_program runs[] = {begin("before.sqlite", 1), begin("after.sqlite", 2)};
    for (size_t step = 0; step < 80; step++) {
        sampled_spend_about(&runs[step % 2], 8 * MS, MAIN "11 read:21");
        sampled_spend_about(&runs[step % 2], 8 * MS, MAIN "11 read:22");
        if (step % 2) sampled_spend_about(&runs[1], 10 * MS, MAIN "12 merge:31");
    }
    struct program *program = START(finish(&runs[0]), finish(&runs[1]));
    assert_text(program, "comparison.verdict", "slower");
    assert_contains(text_at(program, "comparison.text"), "merge()");
    program_end(program);
}

TEST(source_is_shown_only_if_it_is_as_it_was_recorded) {
    const char *path = scratch_write_text("app.py", "def main():\n    connect(password=\"hunter2x\")\n");
    const struct capture capture = {.started_ns = 2000 * NS_PER_S};
    assert_null(source_line_read(&capture, path, 2));
    assert_int_equal(utime(path, &(struct utimbuf){1000, 1000}), 0);
    char *text = source_line_read(&capture, path, 2);
    assert_memory_equal(text, "connect(password=", strlen("connect(password="));
    assert_lacks(text, "hunter2x");
    assert_null(source_line_read(&capture, path, 9));
    free(text);
}

static struct program *start_unmarked(const char *command, const char *more_facts) {
    struct export_file file = export_create(scratch_path("unmarked.sqlite"));
    export_os_call(&file, "read", MS, 2 * MS);
    export_sql(&file,
               "CREATE TABLE IF NOT EXISTS META_DATA_CAPTURE (name, value);"
               "INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:COMMAND', '%s')%s",
               command, more_facts);
    return START(export_finish(&file));
}

TEST(advice_fits_the_language_and_the_flags_that_were_used) {
    struct program *program = start_unmarked("./solver", ", ('PROCESS_0:COLLECT_CUDA_TRACE', 'true')");
    assert_contains(program_report(program, REPORT_TEXT), "nvtxRangePushA");
    assert_lacks(program->text, "pip");
    assert_false(trace_can_record(program->study.runs->trace, RECORD_CUDA));
    assert_false(trace_can_record(program->study.runs->trace, RECORD_OS_CALLS));
    assert_true(trace_can_record(program->study.runs->trace, RECORD_FORKS));
    program_end(program);
    program = start_unmarked("/usr/bin/python3", "");
    assert_contains(program_report(program, REPORT_TEXT), "pip install nvtx");
    program_end(program);
}

TEST(a_loader_without_workers_does_not_wait_for_them) {
    for (int has_workers = 0; has_workers < 2; has_workers++) {
        struct export_file file = export_create(scratch_path("loader.sqlite"));
        for (int64_t at_ns = 0; at_ns < 400 * MS; at_ns += 20 * MS) {
            export_range(&file, "step", at_ns, at_ns + 20 * MS);
            export_range(&file,
                         has_workers ? "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"
                                     : "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__",
                         at_ns, at_ns + 15 * MS);
            export_os_call(&file, "read", at_ns + MS, at_ns + 14 * MS);
        }
        struct program *program = START(export_finish(&file));
        assert_contains(text_at(program, "findings.0.text"),
                        has_workers ? "waits for its workers" : "DataLoader (read)");
        program_end(program);
    }
}

TEST(a_line_deep_in_a_library_that_misses_many_turns_does_not_merge_them) {
    for (uint64_t seed = 1; seed <= 8; seed++) {
        struct sampled_program made = begin("patchy.sqlite", seed);
        for (int step = 0; step < 100; step++) {
            sampled_spend_about(&made, 6 * MS, MAIN "11 load:21");
            sampled_spend_about(&made, 10 * MS, MAIN "12 fit:31");
            const bool is_seen = random_below(&made.seed, 100) < 60;
            sampled_spend(&made, 2 * MS, is_seen ? MAIN "13 lib/opt.py/step:5" : MAIN "13 lib/opt.py/step:9");
            sampled_spend(&made, 2 * MS, MAIN "13 lib/opt.py/step:9");
        }
        struct program *program = START(finish(&made));
        assert_number(program, "frames.count", 100);
        program_end(program);
    }
}

static const char *write_optimizer(const char *name, int log_line) {
    struct sampled_program made = begin(name, (uint64_t)log_line);
    char log[32];
    snprintf(log, sizeof log, MAIN "%d", log_line);
    for (int step = 0; step < 40; step++) {
        sampled_spend_about(&made, 10 * MS, MAIN "11 load:21");
        sampled_spend_about(&made, 30 * MS, MAIN "12 torch/optim/adam.py/step:7");
        if (step % 10 == 5) sampled_spend(&made, MS, log);
    }
    return finish(&made);
}

TEST(a_librarys_call_is_named_once_and_as_the_user_would) {
    const char *path = write_optimizer("adam.sqlite", 13);
    struct program *program = START(path);
    assert_contains(text_at(program, "findings.0.headline"), "adam.step() takes 7");
    assert_lacks(text_at(program, "findings.0.text"), ", in step");
    assert_contains(text_at(program, "findings.0.text"), "app.py:12");
    assert_contains(text_at(program, "findings.0.advice"), "fused=True");
    program_end(program);
    static const char *const names[] = {"adam.step=0", "torch.step=0", "app.py:12=0", "/app/app.py:12=0"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        program = START("--what-if", names[i], path);
        assert_near(number_at(program, "what_if.saving_ms"), 30, 1.5);
        program_end(program);
    }
    program = START("--what-if", "pp.py:12=0", path);
    assert_null(program_report(program, REPORT_TEXT));
    program_end(program);
}

TEST(lines_with_a_few_samples_are_not_called_renamed) {
    struct program *program =
        START(write_optimizer("before.sqlite", 13), write_optimizer("after.sqlite", 14));
    assert_int_equal(study_comparison(&program->study)->renamed.count, 0);
    program_end(program);
}

TEST(a_worker_is_judged_while_it_exists_and_not_by_its_waits_for_the_sampler) {
    struct sampled_program made = begin("worker.sqlite", 1);
    export_on_thread(&made.file, 100, 100);
    export_os_call(&made.file, "waitpid", 0, 4000 * MS);
    export_on_thread(&made.file, 200, 200);
    made.now_ns = made.next_sample_ns = 2000 * MS;
    sampled_spend(&made, 300 * MS, MAIN "11 work:4");
    export_sql(&made.file,
               "INSERT INTO OSRT_API (start, end, globalTid, nameId) SELECT start - 20000, start + 20000, "
               "globalTid, %lld FROM NVTX_EVENTS",
               (long long)export_string(&made.file, "pthread_cond_wait"));
    export_os_call(&made.file, "clock_nanosleep", made.now_ns + MS, made.now_ns + 700 * MS);
    sampled_spend(&made, 700 * MS, MAIN "11 work:5");
    made.now_ns = 4000 * MS;
    struct program *program = START("--pid=200", finish(&made));
    assert_near(number_at(program, "budget.running_ms"), 300, 20);
    assert_contains(text_at(program, "findings.=heaviest-function.text"), "work is running in 30 %");
    program_end(program);
}

#define JOB "threading.py/_bootstrap:9 concurrent/futures/thread.py/run:58 job:"

/* In each step, each of two workers fetches for 30 ms and resizes for 10. With a lock it first waits for 60.
 */
static const char *write_pool(bool has_lock) {
    struct sampled_program made = begin("pool.sqlite", 1);
    const int64_t queue_ns = has_lock ? 60 * MS : 0, busy_ns = queue_ns + 40 * MS, step_ns = busy_ns + 4 * MS;
    for (int thread = 100; thread < 103; thread++) {
        export_on_thread(&made.file, 100, thread);
        made.now_ns = made.next_sample_ns = MS;
        for (int step = 0; step < 30; step++) {
            const int64_t at_ns = made.now_ns;
            if (thread == 100) {
                export_os_call(&made.file, "sem_wait", at_ns, at_ns + busy_ns);
                sampled_spend(&made, busy_ns, MAIN "11 concurrent/futures/_base.py/result:9");
                sampled_spend(&made, step_ns - busy_ns, MAIN "12 save:40");
                continue;
            }
            if (has_lock) export_os_call(&made.file, "sem_wait", at_ns, at_ns + queue_ns);
            sampled_spend(&made, queue_ns, JOB "25 get:18");
            export_os_call(&made.file, "recv", made.now_ns, made.now_ns + 30 * MS);
            sampled_spend(&made, 30 * MS, JOB "25 get:20 fetch:11");
            sampled_spend(&made, 10 * MS, JOB "26 resize:31");
            export_os_call(&made.file, "sem_wait", made.now_ns, at_ns + step_ns);
            sampled_spend(&made, step_ns - busy_ns,
                          "threading.py/_bootstrap:9 concurrent/futures/thread.py/run:50");
        }
    }
    return finish(&made);
}

static double saving_of(const char *path, const char *what_if) {
    struct program *program = START("--what-if", what_if, path);
    const double saving_ms = number_at(program, "what_if.saving_ms");
    program_end(program);
    return saving_ms;
}

TEST(a_wait_for_an_executor_is_for_what_its_threads_do) {
    const char *path = write_pool(false);
    struct program *program = START(path);
    assert_text(program, "findings.0.function", "fetch");
    program_end(program);
    assert_near(saving_of(path, "fetch=0.5"), 15, 1.5);
    assert_near(saving_of(path, "resize=0"), 10, 1.5);
}

TEST(an_executor_that_queues_at_a_lock_gains_only_under_that_lock) {
    const char *path = write_pool(true);
    struct program *program = START(path);
    assert_contains(text_at(program, "findings.0.text"), "wait for a lock (app.py:18)");
    assert_contains(text_at(program, "findings.0.advice"), "outside the lock");
    program_end(program);
    assert_near(saving_of(path, "resize=0"), 0, 1);
    assert_near(saving_of(path, "fetch=0.5"), 50, 3);
    assert_near(saving_of(path, "app.py:18=0"), 60, 3);
}

RUN_TESTS(CASE(a_loop_is_found_among_start_up_and_evaluation), CASE(lines_in_no_order_are_no_loop),
          CASE(imports_are_start_up_by_module_and_no_loop), CASE(starting_four_threads_is_no_loop),
          CASE(steps_quicker_than_the_samples_are_said_to_be),
          CASE(turns_that_the_samples_often_miss_are_not_called_hitches),
          CASE(a_short_line_that_samples_miss_makes_no_hitch),
          CASE(a_step_of_training_ends_with_the_optimizer), CASE(a_recorded_step_gets_its_parts_from_samples),
          CASE(a_share_is_of_the_lines_that_are_named), CASE(a_servers_work_is_on_its_serving_threads),
          CASE(two_sampled_runs_are_compared_by_their_parts),
          CASE(a_loop_that_one_function_comes_to_fill_is_still_compared),
          CASE(source_is_shown_only_if_it_is_as_it_was_recorded),
          CASE(advice_fits_the_language_and_the_flags_that_were_used),
          CASE(a_loader_without_workers_does_not_wait_for_them),
          CASE(a_workers_loop_is_not_the_programs_while_that_is_busy),
          CASE(a_line_deep_in_a_library_that_misses_many_turns_does_not_merge_them),
          CASE(a_librarys_call_is_named_once_and_as_the_user_would),
          CASE(lines_with_a_few_samples_are_not_called_renamed),
          CASE(a_worker_is_judged_while_it_exists_and_not_by_its_waits_for_the_sampler),
          CASE(a_wait_for_an_executor_is_for_what_its_threads_do),
          CASE(an_executor_that_queues_at_a_lock_gains_only_under_that_lock))
