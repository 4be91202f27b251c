/* Shapes that stand clear of the noise in a series of times. This is only statistics. */
#pragma once

#include "core/base/base.h"

enum shape_kind {
    SHAPE_SPIKES, /* some frames, now and then or every so many */
    SHAPE_STEP,   /* all from one frame on, or up to it */
    SHAPE_DRIFT,
};

enum role { ROLE_USUAL, ROLE_SLOW, ROLE_NEITHER };

struct sequence_of_times {
    const size_t *frames; /* rising */
    int64_t *ns;
    size_t count;
    int64_t frame_ns;      /* a usual frame's length, against which a shape must be of some size */
    int64_t resolution_ns; /* of the times; 0 if they are exact */
};

/* It owns both arrays, which go by the places in the series. */
struct shape {
    enum shape_kind kind;
    uint8_t *roles;     /* enum role */
    int64_t *excess_ns; /* what the shape adds */
    bool is_falling;    /* the early frames are the slow ones */
    size_t at;          /* where a step's later level begins */
};

/* Finds the plainest shape, and takes its excess off the times, so that another can be sought. */
bool shape_take(struct sequence_of_times *times, struct shape *shape);
void shape_free(struct shape *shape);

/* How the slow frames of some spikes follow each other. */
struct rhythm {
    size_t period; /* 0 if there is none */
    bool is_exact;
    size_t bursts; /* 0 unless they come in runs */
};

struct rhythm shape_rhythm(const struct shape *shape, const size_t *frames, size_t count);
/* The median of the times with this role; 0 if there are none. */
int64_t median_in_role(const int64_t *ns, const uint8_t *roles, size_t count, enum role role);
/* The level at which a drift begins or ends. */
int64_t level_at_edge(const int64_t *ns, size_t count, bool at_end);
