/* Figures that are right, but would mislead if they were put plainly. */
#include "tests/support/check.h"
#include "tests/support/rule_cases.h"

static struct program *start_profiler_steps(int64_t last_ns) {
    struct export_file file = loop_create("steps.sqlite");
    export_range(&file, "ProfilerStep#4", 0, FRAME_NS);
    export_range(&file, "ProfilerStep#5", FRAME_NS, 2 * FRAME_NS);
    export_range(&file, "ProfilerStep#6", 2 * FRAME_NS, 2 * FRAME_NS + last_ns);
    return START(export_finish(&file));
}

TEST(the_profilers_way_out_is_no_step) {
    struct program *program = start_profiler_steps(MS / 20);
    assert_number(program, "frames.count", 2);
    assert_number(program, "frames.rate", 100);
    program_end(program);
    program = start_profiler_steps(MS);
    assert_number(program, "frames.count", 3);
    program_end(program);
}

TEST(one_slow_launch_is_no_habit_of_the_loop) {
    struct export_file file = loop_create("first.sqlite");
    for (int64_t step = 0, at_ns = 0; step < 3; step++) {
        const int64_t call_ns = step == 1 ? 3 * MS : 5000, end_ns = at_ns + call_ns + MS;
        export_range(&file, "step", at_ns, end_ns);
        export_call(&file, "cudaLaunchKernel", step + 1, at_ns + 1, at_ns + call_ns);
        export_kernel(&file, "gemm", step + 1, 0, at_ns + call_ns, end_ns - 1000);
        at_ns = end_ns;
    }
    struct program *program = START("--marker=step", export_finish(&file));
    assert_contains(text_at(program, "findings.=uneven-frames.text"), "in cudaLaunchKernel");
    program_end(program);
}

static const char *write_loader(const char *name, int64_t decode_ns) {
    struct export_file file = loop_create(name);
    for (int64_t step = 0, at_ns = MS; step < 40; step++) {
        const int64_t ready_ns = at_ns + decode_ns + step % 7 * MS / 10, waits_from_ns = at_ns + 4 * MS;
        export_on_thread(&file, 100, 101);
        export_range(&file, "decode", at_ns, ready_ns);
        export_on_thread(&file, 100, 100);
        export_range(&file, "step", at_ns, MAX(ready_ns, waits_from_ns) + MS / 10);
        export_range(&file, "train", at_ns, waits_from_ns);
        if (ready_ns > waits_from_ns) export_os_call(&file, "sem_wait", waits_from_ns, ready_ns + MS / 50);
        at_ns = MAX(ready_ns, waits_from_ns) + MS / 10;
    }
    return export_finish(&file);
}

TEST(a_worker_that_got_slower_is_told_as_a_wait) {
    struct program *program =
        START("--marker=step", write_loader("before.sqlite", 2 * MS), write_loader("after.sqlite", 12 * MS));
    assert_text(program, "comparison.cause.zone", "decode");
    assert_contains(text_at(program, "comparison.text"), "waits for decode");
    program_end(program);
}

RUN_TESTS(CASE(the_profilers_way_out_is_no_step), CASE(one_slow_launch_is_no_habit_of_the_loop),
          CASE(a_worker_that_got_slower_is_told_as_a_wait))
