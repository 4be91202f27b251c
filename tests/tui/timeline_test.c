/* What the timeline shows of streams, stacks and counters, and how it spends its lines. */
#include "tests/support/check.h"
#include "tests/support/torch_trace.h"

enum { KERNELS = 300, KERNEL_US = 10, DEPTH = 30 };

/* The line of the screen that holds some text. It lasts until the next call. */
static const char *line_with(const char *screen, const char *text) {
    static char line[1024];
    assert_contains(screen, text);
    const char *at = strstr(screen, text);
    while (at > screen && at[-1] != '\n') at--;
    snprintf(line, sizeof line, "%.*s", (int)strcspn(at, "\n"), at);
    return line;
}

static int column_of(const char *screen, const char *text) {
    const char *line = line_with(screen, text);
    int column = 0;
    for (const char *at = line; at < strstr(line, text); at++) column += (*at & 0xc0) != 0x80;
    return column;
}

/* Each step queues 3 ms of short kernels in forward, of which two in three are a gemm, and one long kernel in
 * backward. The GPU runs them 2 ms late. The forward range is `depth` deep. */
static struct program *start_training(int depth, int width, int height) {
    struct torch_trace trace = {0};
    torch_add_steps(&trace);
    for (int step = 0; step < LOOP_FRAMES; step++) {
        const int at_us = step * STEP_US;
        torch_add_range(&trace, "forward", at_us + 100, 2000, "");
        for (int level = 1; level < depth; level++)
            torch_add_range(&trace, level + 1 < depth ? "layer" : "core", at_us + 100 + level,
                            2000 - 2 * level, "");
        for (int i = 0; i < KERNELS; i++)
            torch_add_work(&trace, i % 3 ? "void cutlass::gemm<float, 128>(float*)" : "relu",
                           at_us + 200 + 5 * i, at_us + 2200 + i * KERNEL_US, KERNEL_US, "");
        torch_add_range(&trace, "backward", at_us + 2200, 2000, "");
        torch_add_work(&trace, "wgrad", at_us + 2300, at_us + 5200, 4000, "");
    }
    struct program *program = START_TORCH(&trace);
    program_view(program, width, height);
    program_press(program, "4");
    return program;
}

TEST(ranges_are_projected_onto_the_stream_that_ran_their_work) {
    struct program *program = start_training(1, 160, 50);
    const char *stream = strstr(program->text, "GPU 0 stream 7");
    assert_contains(stream, "launched in");
    assert_int_equal(column_of(stream, "▏forward"), column_of(stream, "▏gemm"));
    assert_int_equal(column_of(stream, "▏backward"), column_of(stream, "▏wgrad"));
    assert_true(strstr(stream, "▏forward") < strstr(stream, "▏gemm"));
    assert_true(column_of(stream, "▏forward") > column_of(program->text, "▏forward") + 20);
    program_end(program);
}

TEST(the_backward_pass_of_an_old_pytorch_is_in_its_step) {
    struct torch_trace trace = {0};
    torch_add_steps(&trace);
    trace.thread = 1;
    for (int step = 0; step < LOOP_FRAMES; step++) {
        torch_add_range(&trace, "AddmmBackward", step * STEP_US + 2000, 100, "");
        torch_add_work(&trace, "dgrad", step * STEP_US + 2010, step * STEP_US + 2100, 5000, "");
    }
    struct program *program = START_TORCH(&trace);
    program_view(program, 160, 50);
    assert_contains(program_press(program, "4"), "GPU 5.00 ms in 1 launch");
    assert_contains(line_with(program->text, "launched in"), "▏ProfilerStep#");
    program_end(program);
}

TEST(merged_kernels_are_named_for_what_fills_them) {
    struct program *program = start_training(1, 160, 50);
    assert_contains(line_with(program->text, "▏gemm 6"), " %, relu 33 %");
    assert_contains(program->text, "% wgrad");
    assert_contains(program->text, "% relu");
    assert_contains(program->text, "% busy");
    assert_contains(program_press(program, "0"), "▏wgrad 40 %, gemm 20 %");
    program_end(program);
}

TEST(depth_gives_way_to_the_gpu_and_opens_at_the_cursor) {
    struct program *program = start_training(DEPTH, 80, 24);
    assert_contains(program->text, "▏wgrad");
    assert_contains(program->text, " deeper");
    assert_lacks(program->text, "core");
    assert_contains(program_press(program, "/core<Enter>"), "▶core");
    assert_contains(program->text, "GPU 0 s7");
    program_view(program, 160, 70);
    assert_lacks(program_press(program, "c"), " deeper");
    program_end(program);
}

TEST(a_kernel_has_its_short_name_and_is_found_by_its_full_one) {
    struct program *program = start_training(1, 160, 50);
    assert_contains(program_press(program, "/cutlass::<Enter>"), "\n gemm ─");
    assert_contains(program->text, "void cutlass::gemm<float, 128>(float*)");
    program_end(program);
}

TEST(the_bar_offers_only_keys_that_lead_somewhere) {
    struct program *program = start_training(1, 200, 50);
    assert_contains(program->text, "u launch");
    assert_contains(program->text, "d hide");
    assert_lacks(program->text, "e ended by");
    assert_lacks(program_press(program, "/wgrad<Enter>"), "d hide");
    program_end(program);
    program = START(CAPTURE("sim"));
    program_view(program, 200, 50);
    assert_lacks(program_press(program, "4"), "u launch");
    program_end(program);
}

TEST(spare_lines_show_python_stacks) {
    struct program *program = START(CAPTURE("sim"));
    program_view(program, 160, 50);
    const char *stack = strstr(program_press(program, "4:31<Enter>"), "Python stack");
    assert_contains(stack, "log_episode");
    assert_true(strstr(stack, "on_update") < strstr(stack, "log_episode"));
    assert_true(strstr(stack, "log_episode") < strstr(stack, "innermost"));
    program_end(program);
}

TEST(a_counter_grows_into_spare_lines) {
    struct torch_trace trace = {0};
    torch_add_steps(&trace);
    torch_add_work(&trace, "fill", 10, 20, 5, "");
    torch_add_memory(&trace, 0, 2000000, 1);
    torch_add_memory(&trace, LOOP_FRAMES * STEP_US, 1000, 2);
    struct program *program = START_TORCH(&trace);
    program_view(program, 160, 50);
    assert_contains(line_with(program_press(program, "4"), "Memory allocated"), "████");
    const char *below = line_with(program->text, "max 2");
    assert_contains(below, "████");
    assert_lacks(below, "Memory allocated");
    program_end(program);
}

TEST(without_a_loop_it_opens_on_all_the_work) {
    struct torch_trace trace = {0};
    torch_add_range(&trace, "prepare", 0, 9, "");
    torch_add_range(&trace, "solve", 100, 26000000, "");
    torch_add_range(&trace, "report", 26000200, 9, "");
    struct program *program = START_TORCH(&trace);
    assert_contains(program_press(program, "4"), "▶solve");
    assert_contains(program->text, " s wide");
    program_end(program);
}

RUN_TESTS(CASE(ranges_are_projected_onto_the_stream_that_ran_their_work),
          CASE(the_backward_pass_of_an_old_pytorch_is_in_its_step),
          CASE(merged_kernels_are_named_for_what_fills_them),
          CASE(depth_gives_way_to_the_gpu_and_opens_at_the_cursor),
          CASE(a_kernel_has_its_short_name_and_is_found_by_its_full_one),
          CASE(the_bar_offers_only_keys_that_lead_somewhere), CASE(spare_lines_show_python_stacks),
          CASE(a_counter_grows_into_spare_lines), CASE(without_a_loop_it_opens_on_all_the_work))
