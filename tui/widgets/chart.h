/* Bars, columns and labelled blocks. Anything above zero stays visible, however small. */
#pragma once

#include "tui/widgets/grid.h"

void chart_bar(struct canvas canvas, int x, int y, int width, struct style style, double fraction);
/* Rises from the canvas's bottom line. */
void chart_column(struct canvas canvas, int x, struct style style, double fraction);
/* A stretch of a timeline or flame graph. `opens` says that it starts here, and is not cut off. */
void chart_block(struct canvas canvas, int x, int y, int width, struct style style, bool opens,
                 const char *label);

/* Thins the blocks in these cells to a line, but for their labels. */
void chart_hollow(struct canvas canvas, int x, int y, int width);

/* A part of the name: as many of its namespaces are left out as keep it from fitting. Those are
 * in lower case; a class says too much to lose. */
const char *chart_trim_name(const char *name, int cells);
