/* Why a frame was slow: the zones whose self time in it most exceeds their usual self time in a frame. */
#pragma once

#include "core/analysis/run.h"

enum { MAX_CAUSES = 32, USUAL_FROM_FRAMES = 501 };

struct frame_cause {
    uint32_t zone;
    int64_t self_ns, usual_ns, extra_ns;
    size_t count;
    struct range_ref range; /* its range with the most self time; NO_RANGE without lanes */
    uint32_t track;         /* of that range */
};

struct frame_causes {
    struct frame_cause items[MAX_CAUSES]; /* by extra time, largest first */
    size_t count;
    bool are_unknown; /* without lanes, only those of the slowest frames are known */
};

/* The zones that are shown and took longer than usual. A range counts only up to the frame's end. */
void causes_of_frame(const struct run *run, size_t frame, struct frame_causes *causes);
/* The same from the events, without the zones in `hidden` (optional). */
void causes_among_zones(const struct run *run, size_t frame, const bool *hidden, struct frame_causes *causes);
/* The one to name, or NULL. */
const struct frame_cause *causes_chief(const struct run *run, const struct frame_causes *causes);

RUN_RESULT(int64_t, usual_self_ns, USUAL) /* by kind of step and zone: its median self time */
