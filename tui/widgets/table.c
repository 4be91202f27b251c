#include "tui/widgets/table.h"

#include "core/base/text.h"
#include "tui/widgets/chart.h"

enum { GAP = 2, MARGIN = 2, NARROWEST_BAR = 6, READABLE_BAR = 16, WIDEST_BAR = 32, NARROWEST_NAME = 4 };

static int room_used(const struct table_layout *layout) {
    int used = MARGIN - GAP + 1;
    for (size_t i = 0; i < layout->count; i++) used += layout->widths[i] ? layout->widths[i] + GAP : 0;
    return used;
}

/* Moves columns of one kind towards their targets, a cell each in turn, while the room says so. */
static void adjust(struct table_layout *layout, enum column_kind kind, const int *targets, int step,
                   int room) {
    int spare = (room - room_used(layout)) * step;
    for (bool moved = true; moved && spare > 0;) {
        moved = false;
        for (size_t i = 0; i < layout->count && spare > 0; i++) {
            if (layout->columns[i].kind != kind || !layout->widths[i] ||
                (targets[i] - layout->widths[i]) * step <= 0)
                continue;
            layout->widths[i] += step;
            spare--;
            moved = true;
        }
    }
}

struct table_layout table_lay_out(const struct column *columns, const int *wanted, size_t count, size_t kept,
                                  int room) {
    struct table_layout layout = {memory_copy(columns, count, sizeof *columns), count,
                                  memory_alloc(count, sizeof(int)), memory_alloc(count, sizeof(int))};
    int *targets = memory_alloc(4 * count, sizeof *targets);
    int *narrowest = targets, *essential = targets + count, *readable_bars = targets + 2 * count,
        *widest_bars = targets + 3 * count;
    for (size_t i = 0; i < count; i++) {
        const int fair = columns[i].drop ? room / 5 : room * 3 / 8;
        layout.widths[i] = !wanted[i]                       ? 0
                           : columns[i].kind == COLUMN_BAR  ? NARROWEST_BAR
                           : columns[i].kind == COLUMN_NAME ? MIN(wanted[i], MAX(fair, NARROWEST_NAME))
                                                            : wanted[i];
        narrowest[i] = NARROWEST_NAME;
        essential[i] = columns[i].drop ? 0 : wanted[i];
        readable_bars[i] = READABLE_BAR;
        widest_bars[i] = WIDEST_BAR;
    }
    while (room_used(&layout) > room) {
        size_t victim = count;
        for (size_t i = 0; i < count; i++)
            if (layout.widths[i] && columns[i].drop && i != kept &&
                (victim == count || columns[i].drop >= columns[victim].drop))
                victim = i;
        if (victim == count) break;
        layout.widths[victim] = 0;
    }
    adjust(&layout, COLUMN_NAME, narrowest, -1, room);
    /* Names that cannot be dropped come first, then enough of a bar to read, and then the other names. */
    adjust(&layout, COLUMN_NAME, essential, 1, room);
    adjust(&layout, COLUMN_BAR, readable_bars, 1, room);
    adjust(&layout, COLUMN_NAME, wanted, 1, room);
    adjust(&layout, COLUMN_BAR, widest_bars, 1, room);
    int x = MARGIN;
    for (size_t i = 0; i < count; i++) {
        layout.x[i] = x;
        x += layout.widths[i] ? layout.widths[i] + GAP : 0;
    }
    free(targets);
    return layout;
}

void table_layout_free(struct table_layout *layout) {
    free(layout->columns);
    free(layout->x);
    free(layout->widths);
}

/* In ASCII the arrow is a letter, so a space parts it from the title. */
void table_draw_head(struct canvas canvas, int y, const struct table_layout *layout, size_t sorted,
                     bool reversed) {
    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = &layout->columns[i];
        const bool is_number = column->kind == COLUMN_NUMBER, has_arrow = i == sorted && layout->widths[i];
        const int gap = has_arrow && canvas.grid->ascii, title_cells = text_cells(column->title),
                  after = layout->x[i] + (is_number ? layout->widths[i] : title_cells + gap);
        if (gap && is_number)
            canvas_text_right(canvas, after - gap, y, BOLD(INK_PLAIN), column->title);
        else
            table_draw_text(canvas, y, layout, i, i == sorted ? BOLD(INK_PLAIN) : QUIET, column->title);
        if (has_arrow) canvas_put(canvas, after, y, BOLD(INK_ACCENT), reversed ? L'▲' : L'▼');
    }
}

void table_draw_text(struct canvas canvas, int y, const struct table_layout *layout, size_t column,
                     struct style style, const char *text) {
    const int x = layout->x[column], width = layout->widths[column];
    if (!width) return;
    if (layout->columns[column].kind == COLUMN_NUMBER)
        canvas_text_right(canvas, x + width, y, style, text);
    else
        canvas_fit(canvas, x, y, width, style, text);
}

void table_draw_bar(struct canvas canvas, int y, const struct table_layout *layout, size_t column,
                    struct style style, double fraction) {
    chart_bar(canvas, layout->x[column], y, layout->widths[column], style, fraction);
}

bool cursor_move(struct cursor *cursor, enum action action, size_t count) {
    const size_t last = count ? count - 1 : 0,
                 step = action == ACT_UP || action == ACT_DOWN ? 1 : MAX(cursor->page, 2) - 1;
    switch (action) {
    case ACT_UP:
    case ACT_PAGE_UP: cursor->row -= MIN(cursor->row, step); return true;
    case ACT_DOWN:
    case ACT_PAGE_DOWN: cursor->row = MIN(cursor->row + step, last); return true;
    case ACT_FIRST: cursor->row = 0; return true;
    case ACT_LAST: cursor->row = last; return true;
    default: return false;
    }
}

void cursor_settle(struct cursor *cursor, size_t count, int height) {
    const size_t page = cursor->page = (size_t)MAX(height, 1);
    cursor->row = MIN(cursor->row, count ? count - 1 : 0);
    cursor->top = MIN(MIN(cursor->top, cursor->row), count - MIN(count, page));
    if (cursor->row >= cursor->top + page) cursor->top = cursor->row + 1 - page;
}

void cursor_mark(struct cursor *cursor, struct canvas canvas, int y, size_t row, bool has_focus) {
    if (row == cursor->row) canvas_select(canvas, y, has_focus);
    if (has_focus)
        canvas_hotspot(canvas,
                       (struct hotspot){.y = y, .width = canvas.width, .target = &cursor->row, .value = row});
}
