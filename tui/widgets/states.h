/* How a thread's state looks, the same in every pane. The glyphs differ without colour, and in ASCII too. */
#pragma once

#include "core/knowledge/thread_state.h"
#include "tui/widgets/theme.h"

uint16_t state_ink(enum thread_state state);
/* One cell wide. */
const char *state_glyph(enum thread_state state);
