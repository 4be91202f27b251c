/* Table layout over all widths, the grid's clipping, and what must stay readable where room is tight. */
#include "tests/support/check.h"
#include "tui/widgets/table.h"
#include <inttypes.h>

TEST(columns_fit_and_go_by_priority) {
    static const struct column columns[] = {{"Zone", COLUMN_NAME, 0},  {"Total", COLUMN_NUMBER, 0},
                                            {"", COLUMN_BAR, 2},       {"Self", COLUMN_NUMBER, 1},
                                            {"Max", COLUMN_NUMBER, 3}, {"Min", COLUMN_NUMBER, 4}};
    static const int wanted[] = {70, 8, 1, 8, 8, 8};
    enum { KEPT = 5 };
    for (int room = 30; room <= 300; room++) {
        struct table_layout layout = table_lay_out(columns, wanted, COUNT_OF(columns), KEPT, room);
        int end = 0;
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            if (!layout.widths[i]) continue;
            assert_true(layout.x[i] > end);
            end = layout.x[i] + layout.widths[i];
            if (columns[i].kind == COLUMN_NUMBER) assert_int_equal(layout.widths[i], wanted[i]);
            for (size_t j = 0; i != KEPT && j < COUNT_OF(columns); j++)
                assert_true(layout.widths[j] || columns[j].drop > columns[i].drop);
        }
        assert_true(end < room && layout.widths[0] && layout.widths[1] && layout.widths[KEPT]);
        if (room >= 140) assert_int_equal(layout.widths[0], wanted[0]);
        table_layout_free(&layout);
    }
}

TEST(wide_characters_are_never_cut_in_half) {
    struct grid grid = {0};
    struct buffer line = {0};
    const struct canvas screen = grid_begin(&grid, 8, 1);
    canvas_text(canvas_part(screen, 0, 0, 5, 1), 0, 0, PLAIN, "漢字漢");
    canvas_put(screen, 1, 0, PLAIN, 'x');
    canvas_text(screen, 5, 0, PLAIN, "|");
    grid_add_line(&grid, 0, &line);
    assert_string_equal(line.text, " x字 |");
    free(line.text);
    grid_free(&grid);
}

TEST(ascii_arrows_stand_apart) {
    struct program *program = START("--ascii", CAPTURE("sim"));
    program_view(program, 80, 22);
    assert_contains(program_press(program, "1"), " v\n");
    assert_contains(program_press(program, "3T"), " Total v ");
    program_end(program);
}

TEST(the_users_line_shows_under_a_deep_library) {
    struct export_file file = export_create(scratch_path("deep.sqlite"));
    struct buffer json = {0};
    buffer_add(&json, "{\"Python Periodic Sampling\":{\"Frames\":[");
    for (int depth = 40; depth >= 0; depth--) {
        const int64_t function = export_string(&file, depth ? "_wrapped_call_impl" : "run_step"),
                      source = export_string(
                          &file,
                          depth ? "/lib/python3.12/site-packages/torch/nn/modules/module.py" : "train.py");
        buffer_printf(&json, "{\"Function\":%" PRId64 ",\"File\":%" PRId64 ",\"Line\":%d}%s", function,
                      source, 145 + depth, depth ? "," : "]}}");
    }
    export_sample(&file, MS, json.text);
    struct program *program = START(export_finish(&file));
    assert_lacks(program_press(program, "5H"), "modules/m…");
    assert_contains(program_press(program, "aaaa"), "train.py:145");
    program_end(program);
    free(json.text);
}

TEST(a_row_of_self_time_has_only_its_own_gpu_time) {
    struct export_file file = export_create(scratch_path("nested.sqlite"));
    for (int64_t step = 0, at = MS; step < 10; step++, at += 10 * MS) {
        export_range(&file, "step", at, at + 10 * MS);
        export_range(&file, "forward", at + 5 * MS, at + 9 * MS);
        export_call(&file, "cudaLaunchKernel", 2 * step + 1, at + MS, at + MS + 1000);
        export_kernel(&file, "fill", 2 * step + 1, 0, at + 2 * MS, at + 3 * MS);
        export_call(&file, "cudaLaunchKernel", 2 * step + 2, at + 6 * MS, at + 6 * MS + 1000);
        export_kernel(&file, "gemm", 2 * step + 2, 0, at + 7 * MS, at + 9 * MS);
    }
    struct program *program = START(export_finish(&file));
    program_view(program, 160, 50);
    const char *screen = program_press(program, "");
    assert_contains(screen, "  1.00 ms of GPU work");
    assert_contains(screen, "  2.00 ms of GPU work");
    assert_number(program, "zones.=step.gpu_ms", 30);
    program_end(program);
}

RUN_TESTS(CASE(ascii_arrows_stand_apart), CASE(the_users_line_shows_under_a_deep_library),
          CASE(a_row_of_self_time_has_only_its_own_gpu_time), CASE(columns_fit_and_go_by_priority),
          CASE(wide_characters_are_never_cut_in_half))
