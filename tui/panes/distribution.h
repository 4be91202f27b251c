/* Histograms of the frames' lengths. */
#pragma once

#include "tui/panes/pane.h"

/* A title, and a column for each bin, so that even a few lines show the shape. */
void distribution_draw_shape(struct canvas canvas, const struct run *run);
/* A line for each bin that holds a frame, and one for the loading frames. Row `selected` is marked. Returns
 * the number of rows, and sets `*link` to the frames that the selected row holds. */
size_t distribution_draw_rows(struct canvas canvas, const struct run *run, bool logarithmic, size_t selected,
                              struct link *link);
