#include "tui/widgets/states.h"

#include "core/report/sheet.h"

uint16_t state_ink(enum thread_state state) {
    static const uint16_t inks[STATE_COUNT] = {
        [STATE_RUNNING] = INK_GOOD, [STATE_GPU_WAIT] = INK_ACCENT,     [STATE_THREAD_WAIT] = INK_WARNING,
        [STATE_GIL_WAIT] = INK_GIL, [STATE_COMMUNICATION] = INK_RANKS, [STATE_IO] = INK_IO,
        [STATE_SLEEP] = INK_QUIET,  [STATE_PREEMPTED] = INK_BAD};
    return inks[state];
}

const char *state_glyph(enum thread_state state) {
    return STATE_GLYPHS[state];
}
