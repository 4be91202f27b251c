/* Choosing the loop: what marks one frame or step. The code calls either a frame. */
#pragma once

#include "core/analysis/frames/windows.h"
#include "core/base/buffer.h"
#include "core/base/task.h"
#include "core/model/trace.h"

/* In order of trust. */
enum marker_source {
    MARKER_OPTION,
    MARKER_FRAMEWORK,
    MARKER_FRAME_MARKS,
    MARKER_RANGE,
    MARKER_PRESENT,
    MARKER_SEQUENCE,
    MARKER_LAUNCHES,
    MARKER_SAMPLES
};

/* One turn, or iteration, of a loop that has no range around it. */
struct turn {
    struct span span;
    struct range_ref range; /* what to show of it */
};

/* Either zones or turns. Zeroed: there is no loop. */
struct marker {
    char *name; /* the zone's, or the pattern of several; else that of the turns' first range or call */
    enum marker_source source;
    ARRAY(uint32_t) zones;
    ARRAY(struct turn) turns;
    char *reason;    /* why it was chosen; NULL if the user did */
    char *runner_up; /* a name, if another came close */
};

struct marker_request {
    const struct trace *trace;
    uint32_t pid; /* or NO_ID */
    struct task *task;
    const struct scope *windows; /* optional: the only stretches in which to look */
    bool wants_kits;             /* Kit's own frame is the loop wherever it exists */
};

static inline bool request_wants(const struct marker_request *request, const struct track *track) {
    return request->pid == NO_ID || track->process->pid == request->pid;
}

/* The ranges of the lane that has most of the marker's, or its turns: those in the windows, by start. The
 * caller frees them. */
struct spans marker_spans(const struct marker_request *request, const struct marker *marker);
/* The zones with a finished range that have this name, glob or pattern of numbers ("step #"); or the set of
 * marked frames with this name. */
struct marker marker_named(const struct marker_request *request, const char *pattern);
/* A framework's own step; else a detected range, the present call, or a repeating sequence of ranges or
 * launches. */
struct marker marker_detect(const struct marker_request *request);
struct marker marker_copy(const struct marker *marker);
void marker_free(struct marker *marker);
/* For programs: "sequence". */
const char *marker_source_name(enum marker_source source);
/* Whether it is Kit's frame, and not only a part of a longer step. */
bool marker_is_kits(const struct marker *marker);
/* Adds a line for each of the few zone names most like `pattern`. */
void marker_list_nearest(const struct trace *trace, const char *pattern, struct buffer *lines);
