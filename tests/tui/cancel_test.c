/* The user gives up while a pane is at work. What was cut short is not shown, and the next key makes it
 * again. */
#include "tests/support/check.h"
#include "tests/support/rule_cases.h"

#define CANCELLED "Cancelled"
#define UNBOUND_KEY "~"

/* Gaps, samples and kernels, so that every pane has work to do. */
static const char *write_run(const char *name, int64_t frame_ns) {
    struct export_file file = loop_create(name);
    for (int i = 0; i < LOOP_FRAMES; i++) {
        const int64_t at_ns = i * (frame_ns + 3 * MS);
        export_range(&file, KIT_MARKER, at_ns, at_ns + frame_ns);
        export_range(&file, "physics", at_ns + MS, at_ns + frame_ns - MS);
        export_range(&file, "save", at_ns + frame_ns, at_ns + frame_ns + 2 * MS);
        export_call(&file, "cudaLaunchKernel", i + 1, at_ns + MS, at_ns + 2 * MS);
        export_kernel(&file, "gemm", i + 1, 0, at_ns + 2 * MS, at_ns + 5 * MS);
        loop_add_samples(&file, "update", at_ns, at_ns + MS);
    }
    return export_finish(&file);
}

static bool count_down(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return --*(int *)context != 0;
}

/* One thread, so that the job asks equally often each time. With no keys, nothing is drawn yet. */
static struct program *start_at(const char *const *files, const char *keys) {
    struct program *program = program_start(1, files);
    if (*keys) program_press(program, keys);
    return program;
}

/* After `keys`, the work that `last` starts is cancelled at ever later points, until it finishes. */
static void check_cancelling(const char *const *files, const char *keys, const char *last) {
    struct program *whole = start_at(files, keys);
    const char *wanted = program_press(whole, last);
    assert_lacks(wanted, CANCELLED);
    bool cancelled = true;
    for (int at = 1; cancelled; at += 1 + at / 6) {
        struct program *program = start_at(files, keys);
        int countdown = at;
        program->task.watch = count_down;
        program->task.context = &countdown;
        const char *screen = program_press(program, last);
        program->task.watch = NULL;
        cancelled = countdown <= 0;
        assert_true(cancelled || at > 1);
        if (!strstr(screen, CANCELLED)) assert_string_equal(screen, wanted);
        assert_string_equal(program_press(program, UNBOUND_KEY), wanted);
        program_end(program);
    }
    program_end(whole);
}

TEST(one_run_shows_nothing_that_was_cut_short) {
    const char *const files[] = {write_run("run.sqlite", FRAME_NS), NULL};
    check_cancelling(files, "", "");
    check_cancelling(files, "1", "4");
    check_cancelling(files, "3", "o");
    check_cancelling(files, "6", "<Enter>");
}

/* Each stream is long enough to be given up within it, and ends in a secret. */
static const char *write_output(void) {
    struct export_file file = loop_create("output.sqlite");
    export_range(&file, "work", 0, MS);
    export_sql(&file, "CREATE TABLE ProcessStreams (globalPid, filenameId, contentId)");
    for (int pid = 100; pid < 103; pid++) {
        struct buffer text = {0};
        while (text.length < TASK_SLICE_ITEMS * 3 / 2)
            buffer_printf(&text, "10 %%\r100 %% of rank %d\n", pid);
        buffer_add(&text, "password = swordfish\n");
        export_sql(&file, "INSERT INTO ProcessStreams VALUES (%d << 24, -1, %lld)", pid,
                   (long long)export_string(&file, text.text));
        free(text.text);
    }
    return export_finish(&file);
}

TEST(the_output_is_read_on_from_where_it_was_given_up) {
    check_cancelling((const char *const[]){write_output(), NULL}, "1", "7");
}

TEST(output_that_was_given_up_is_whole_and_masked_in_the_end) {
    const char *const files[] = {write_output(), NULL};
    for (int at = 1, countdown = 0; countdown <= 0; at++) {
        struct program *program = program_start(1, files);
        const struct capture *capture = &program->collection.held_traces.traces->capture;
        countdown = at;
        const struct output *output =
            capture_output(capture, &(struct task){.watch = count_down, .context = &countdown});
        assert_true(countdown > 0 || output->count < 3);
        output = capture_output(capture, &(struct task){0});
        assert_int_equal(output->count, 3);
        for (size_t i = 0; i < output->count; i++) assert_contains(output->streams[i].text, "password = ***");
        program_end(program);
    }
}

TEST(a_comparison_shows_nothing_that_was_cut_short) {
    const char *const files[] = {write_run("before.sqlite", FRAME_NS), write_run("after.sqlite", 12 * MS),
                                 NULL};
    check_cancelling(files, "", "");
    check_cancelling(files, "8", "b1");
    check_cancelling(files, "1", "b");
}

RUN_TESTS(CASE(one_run_shows_nothing_that_was_cut_short),
          CASE(the_output_is_read_on_from_where_it_was_given_up),
          CASE(output_that_was_given_up_is_whole_and_masked_in_the_end),
          CASE(a_comparison_shows_nothing_that_was_cut_short))
