/* Single frames by the states of the loop's thread. The run must have frames. */
#pragma once

#include "tui/panes/pane.h"

/* Whether the capture shows any state but running. */
bool frame_breakdown_is_known(const struct run *run);
/* A chart's column for the frame, `fraction` high. Returns the states in it, one bit each. O(log waits). */
unsigned frame_breakdown_draw_column(struct canvas plot, int x, double fraction, const struct run *run,
                                     size_t frame);
void frame_breakdown_draw_legend(struct canvas line, unsigned parts);
/* Bars for a frame and a usual one, and the figures of their main states, on lines taken off the canvas. */
void frame_breakdown_draw_beside(struct canvas *canvas, const struct run *run, size_t frame, size_t usual);
