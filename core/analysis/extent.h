/* The part of a run that the query takes in: its tracks, its time and its frames. */
#pragma once

#include "core/analysis/frames/frames.h"

struct extent {
    struct scope scope;
    struct span
        gpu_bounds; /* a GPU is called busy or idle against the part of the scope that is within these */
    int64_t gpu_length_ns; /* of that part */
    int64_t length_ns;     /* for the whole run, from the first event to the last */
    struct frame_stats frame_stats;
    size_t frames; /* that start in scope */
};

/* Whether a thread has this name, glob or tid. */
bool track_matches(const struct track *track, const char *pattern);

/* Whether it is a stream, or a thread that matches one of these; any thread, if there are none. */
bool track_is_named(const struct track *track, const struct pool *patterns);
