/* When the loop is slower than it usually is, and why. Each zone is searched on its own, innermost first, so
 * that two causes at once come apart, and a small one is not lost in the noise of the rest. */
#pragma once

#include "core/analysis/run.h"
#include "core/diagnose/causes/cause.h"
#include "core/diagnose/causes/shapes.h"
#include "core/graph/changes.h"

struct pattern {
    enum shape_kind kind;
    bool is_falling;
    bool is_clear; /* false: hitches that are only the tail of the frames' jitter */
    struct rhythm rhythm;
    size_t slow_count, hitch_count;
    bool is_estimate; /* those two come from a sample */
    size_t first_frame, last_frame, worst_frame,
        usual_frame;        /* a step begins at the first, or ends at the last */
    int64_t extra_ns;       /* in a slow frame */
    int64_t from_ns, to_ns; /* of a drift: the place's time at the two ends */
    int64_t cost_ns;        /* a frame, over the run */
    struct excesses excess; /* of each frame that was searched */
    bool is_spread;         /* no one place holds most of it, and the cause is only the largest */
    uint32_t around;        /* the zone that holds it, or NO_ID */
    struct cause cause;
};

NAMED_ARRAY(patterns, struct pattern); /* the most costly first */

RUN_RESULT(struct patterns, patterns, PATTERNS)
