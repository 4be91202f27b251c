#include "tui/widgets/split_bar.h"

#include <math.h>
#include <string.h>

#include "core/base/text.h"
#include "tui/widgets/chart.h"
#include "tui/widgets/states.h"

enum { MARGIN = 2, GAP = 2, SWATCH_CELLS = 2, LEGEND_CELLS = 46 };

void split_bar_cell(struct canvas canvas, int x, int y, enum thread_state look) {
    /* A glyph that is no shade makes a bar only on a background. Idle time is meant to look empty. */
    const bool filled = canvas.grid->color && !strstr("█▓▒·", state_glyph(look));
    canvas_text(canvas, x, y, (struct style){.ink = state_ink(look), .filled = filled}, state_glyph(look));
}

void split_bar_draw(struct canvas line, const struct sheet_cell *segments, size_t count) {
    int x = 0;
    for (size_t i = 0; i < count; i++) {
        const int end = sheet_segment_end(segments, i, line.width);
        for (; x < end; x++) split_bar_cell(line, x, 0, segments[i].look);
    }
}

/* Names the segments that have a cell in a bar of `bar_width`, and wraps to the canvas's width. Returns the
 * lines that it needs, whatever the canvas's height. */
static int split_bar_legend(struct canvas canvas, const struct sheet_cell *segments, size_t count,
                            int bar_width) {
    int x = 0, y = 0;
    for (size_t i = 0; i < count; i++) {
        if (sheet_segment_end(segments, i, bar_width) ==
            (i ? sheet_segment_end(segments, i - 1, bar_width) : 0))
            continue;
        const int cells = SWATCH_CELLS + text_cells(segments[i].text);
        if (x && x + cells > canvas.width) {
            x = 0;
            y++;
        }
        if (y < canvas.height) {
            split_bar_cell(canvas, x, y, segments[i].look);
            canvas_text(canvas, x + SWATCH_CELLS, y, PLAIN, segments[i].text);
        }
        x += cells + GAP;
    }
    return y + 1;
}

void split_bar_column(struct canvas canvas, int x, double fraction, const struct sheet_cell *segments,
                      size_t count) {
    const double height = CLAMP(fraction, 0.0, 1.0) * canvas.height;
    for (int level = 0; count && level < (int)ceil(height); level++) {
        /* A cell goes to the segment that fills most of it. */
        const double top = MIN(level + 1.0, height);
        double start = 0, most = -1;
        enum thread_state look = segments[0].look;
        for (size_t i = 0; i < count; i++) {
            const double end = start + segments[i].fraction * height,
                         filled = MIN(end, top) - MAX(start, (double)level);
            if (filled > most) look = segments[i].look;
            most = MAX(most, filled);
            start = end;
        }
        const struct canvas row = canvas_part(canvas, 0, canvas.height - 1 - level, canvas.width, 1);
        if (top - level < 1)
            chart_column(row, x, STYLE(state_ink(look)), top - level);
        else
            split_bar_cell(row, x, 0, look);
    }
}

struct split_layout {
    int bar_x, bar_width, legend_x, legend_y;
};

/* Bars that follow one another start and end in the same columns, so that they have one scale. */
static struct split_layout lay_out(const struct sheet *sheet, const struct sheet_entry *split, int width) {
    enum { NARROWEST_BAR = 16 };
    int label_cells = 0;
    while (split > sheet->entries.items && split[-1].kind == ENTRY_SPLIT) split--;
    for (; split < ARRAY_END(sheet->entries) && split->kind == ENTRY_SPLIT; split++)
        label_cells = MAX(label_cells, text_cells(sheet_text_at(sheet, split, 0)));
    const int x = MARGIN + label_cells + GAP, room = width - x - 1,
              bar = MIN(room - GAP - LEGEND_CELLS, room / 2);
    return bar >= NARROWEST_BAR ? (struct split_layout){x, bar, x + bar + GAP, 0}
                                : (struct split_layout){x, room, MARGIN, 1};
}

int split_bar_lines(const struct sheet *sheet, const struct sheet_entry *split, int width) {
    const struct split_layout layout = lay_out(sheet, split, width);
    return layout.legend_y + split_bar_legend((struct canvas){.width = width - layout.legend_x},
                                              sheet_segments(sheet, split), split->cell_count - 1,
                                              layout.bar_width);
}

void split_bar_draw_entry(struct canvas canvas, const struct sheet *sheet, const struct sheet_entry *split) {
    const struct split_layout layout = lay_out(sheet, split, canvas.width);
    canvas_text(canvas, MARGIN, 0, BOLD(INK_PLAIN), sheet_text_at(sheet, split, 0));
    split_bar_draw(canvas_part(canvas, layout.bar_x, 0, layout.bar_width, 1), sheet_segments(sheet, split),
                   split->cell_count - 1);
    split_bar_legend(canvas_part(canvas, layout.legend_x, layout.legend_y, canvas.width - layout.legend_x,
                                 canvas.height - layout.legend_y),
                     sheet_segments(sheet, split), split->cell_count - 1, layout.bar_width);
}
