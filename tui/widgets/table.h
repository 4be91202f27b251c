/* Tables: which columns fit and how wide they are, and a cursor over rows. */
#pragma once

#include "core/report/sheet.h"
#include "tui/widgets/action.h"
#include "tui/widgets/grid.h"

struct table_layout {
    struct column *columns;
    size_t count;
    int *x, *widths; /* width 0: dropped */
};

#define NO_COLUMN SIZE_MAX

/* A pure function. `wanted` is each column's full width, or 0 to leave it out; a bar's says only that.
 * Columns are dropped by priority, except `kept`, until the names have a fair part of the room. Column 0 of
 * the screen stays free for the pointer. */
struct table_layout table_lay_out(const struct column *columns, const int *wanted, size_t count, size_t kept,
                                  int room);
void table_layout_free(struct table_layout *layout);
void table_draw_head(struct canvas canvas, int y, const struct table_layout *layout, size_t sorted,
                     bool reversed);
void table_draw_text(struct canvas canvas, int y, const struct table_layout *layout, size_t column,
                     struct style style, const char *text);
void table_draw_bar(struct canvas canvas, int y, const struct table_layout *layout, size_t column,
                    struct style style, double fraction);

struct cursor {
    size_t row, top;
    size_t page; /* rows on the screen when it was last drawn */
};

/* Every row of a filtered list matches, so the next match is the next row. */
static inline enum action match_as_move(enum action action) {
    return action == ACT_NEXT_MATCH ? ACT_DOWN : action == ACT_PREVIOUS_MATCH ? ACT_UP : action;
}

/* False if the action is no move up or down. */
bool cursor_move(struct cursor *cursor, enum action action, size_t count);
/* Keeps the cursor on a row, and that row on the screen. */
void cursor_settle(struct cursor *cursor, size_t count, int height);
/* Marks line `y` if it shows the cursor's row, and lets a click choose it. */
void cursor_mark(struct cursor *cursor, struct canvas canvas, int y, size_t row, bool has_focus);
