/* How long the loop's thread waited in each frame, by state. */
#pragma once

#include "core/analysis/waits/states.h"

struct frame_waits {
    int64_t *ns[STATE_COUNT]; /* by frame; NULL for running, and for a state in which it never was */
};

RUN_RESULT(struct frame_waits, frame_waits, FRAME_WAITS)

struct breakdown frame_waits_breakdown(const struct run *run, size_t frame);
