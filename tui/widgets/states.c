#include "tui/widgets/states.h"

/* clang-format off */
static const struct {
    enum ink ink;
    const char *glyph;
} LOOKS[PART_COUNT] = {
    [PART_RUNNING]       = {INK_GOOD, "█"},
    [PART_GPU_WAIT]      = {INK_ACCENT, "▓"},
    [PART_THREAD_WAIT]   = {INK_WARNING, "▒"},
    [PART_GIL_WAIT]      = {INK_GIL, "+"},
    [PART_COMMUNICATION] = {INK_BAR, "~"},
    [PART_IO]            = {INK_IO, "="},
    [PART_SLEEP]         = {INK_QUIET, "·"},
    [PART_PREEMPTED]     = {INK_BAD, "×"},
};
/* clang-format on */

uint16_t part_ink(enum budget_part part) {
    return (uint16_t)LOOKS[part].ink;
}

const char *part_glyph(enum budget_part part) {
    return LOOKS[part].glyph;
}
