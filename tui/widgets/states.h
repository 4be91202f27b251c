/* How a thread's state looks, the same in every pane. The glyphs differ without colour, and in ASCII too. */
#pragma once

#include "core/knowledge/parts.h"
#include "tui/widgets/theme.h"

uint16_t part_ink(enum budget_part part);
/* One cell wide. */
const char *part_glyph(enum budget_part part);
