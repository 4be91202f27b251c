/* The causes of the worst hitches, and of the slowest few runtime frames and loading frames. They are all
 * that a trace without lanes knows of single frames' causes. */
#pragma once

#include "core/diagnose/causes/frame_causes.h"

struct slow_frame {
    size_t frame;
    ARRAY(struct frame_cause) causes; /* of hidden zones too; MAX_CAUSES at most */
};

NAMED_ARRAY(slow_frames, struct slow_frame);

RUN_RESULT(struct slow_frames, kept_causes, KEPT_CAUSES)

/* Those of the zones that are shown. Sets `are_unknown` for a frame that is not among the kept. */
void kept_causes_of_frame(const struct run *run, size_t frame, struct frame_causes *causes);
