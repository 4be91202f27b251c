/* What the Overview shows, and in which order. Its first screen holds the findings, the CPU's and the GPU's
 * bars, where a step goes, and the charts, each with as much detail as there is room for. */
#pragma once

#include "core/analysis/run.h"
#include "tui/widgets/sheet_view.h"

/* A pane with this many lines has room to spare. */
enum { ROOMY_LINES = 30 };

struct overview_room {
    int width, height, chart_lines;
};

void overview_fill(struct sheet_view *page, const struct run *run, struct overview_room room);
/* Whether the program has any ranges of its own; the GIL's are the profiler's. */
bool overview_has_zones(const struct run *run);
