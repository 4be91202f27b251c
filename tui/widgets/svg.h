/* A grid as a picture. Bars and rules become shapes, so they are crisp in any font; all else stays text. */
#pragma once

#include <stdio.h>

#include "tui/widgets/grid.h"

/* Writes the first `rows` lines, less the blank ones at their end. The picture has its own dark background,
 * and refers to no other file. */
void svg_write(FILE *out, const struct grid *grid, int rows);
