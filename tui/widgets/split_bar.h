/* One bar in segments that look like a thread's states, and its legend. */
#pragma once

#include "core/report/sheet.h"
#include "tui/widgets/grid.h"

void split_bar_cell(struct canvas canvas, int x, int y, enum thread_state look);
void split_bar_draw(struct canvas line, const struct sheet_cell *segments, size_t count);
/* Rises from the canvas's bottom line to `fraction` of its height, with the first segment lowest. */
void split_bar_column(struct canvas canvas, int x, double fraction, const struct sheet_cell *segments,
                      size_t count);

/* A sheet's split: its label, bar and legend, on one line where they fit. */
int split_bar_lines(const struct sheet *sheet, const struct sheet_entry *split, int width);
void split_bar_draw_entry(struct canvas canvas, const struct sheet *sheet, const struct sheet_entry *split);
