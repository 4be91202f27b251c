/* Table layout over all widths, and the grid's clipping. */
#include "tests/support/check.h"
#include "tui/widgets/table.h"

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

RUN_TESTS(CASE(columns_fit_and_go_by_priority), CASE(wide_characters_are_never_cut_in_half))
