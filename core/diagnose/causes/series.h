/* How each place's time varies from frame to frame, in all the runtime frames in scope or a sample of them.
 */
#pragma once

#include "core/diagnose/causes/span_set.h"

/* A zone's self time; or, as they strike in any zone, all the waits for the GIL or for a CPU. */
struct place {
    uint32_t zone;
    enum thread_state part; /* STATE_COUNT for a zone */
    size_t parent;          /* an earlier place, or SIZE_MAX */
    int64_t *ns;            /* by sampled frame */
};

struct series {
    ARRAY(size_t) frames;       /* rising; some runs of consecutive frames, and the rare long ones */
    ARRAY(double) weights;      /* how many frames each of those stands for */
    ARRAY(struct place) places; /* the first stands for the whole frame, and has no time of its own */
};

struct series series_make(const struct run *run);
void series_free(struct series *series);
/* Whether time in this state belongs to the thread and not to the zone that it struck. */
bool state_strikes_anywhere(const struct run *run, enum thread_state part);
