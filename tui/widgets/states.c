#include "tui/widgets/states.h"

/* clang-format off */
static const struct {
    enum ink ink;
    const char *glyph;
} LOOKS[STATE_COUNT] = {
    [STATE_RUNNING]       = {INK_GOOD, "█"},
    [STATE_GPU_WAIT]      = {INK_ACCENT, "▓"},
    [STATE_THREAD_WAIT]   = {INK_WARNING, "▒"},
    [STATE_GIL_WAIT]      = {INK_GIL, "+"},
    [STATE_COMMUNICATION] = {INK_BAR, "~"},
    [STATE_IO]            = {INK_IO, "="},
    [STATE_SLEEP]         = {INK_QUIET, "·"},
    [STATE_PREEMPTED]     = {INK_BAD, "×"},
};
/* clang-format on */

uint16_t state_ink(enum thread_state state) {
    return (uint16_t)LOOKS[state].ink;
}

const char *state_glyph(enum thread_state state) {
    return LOOKS[state].glyph;
}
