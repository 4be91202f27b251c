/* The kinds of event that a lane can hold. Code asks what a kind is like, through its flags; it names a kind
 * only to make one, or to fetch what only that kind has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/knowledge/knowledge.h"

enum lane_kind {
    LANE_NESTED,     /* push/pop ranges of one depth; their children are in the next lane */
    LANE_CROSSING,   /* push/pop ranges that outlive the range in which they start */
    LANE_FREE,       /* start/end ranges */
    LANE_UNFINISHED, /* ranges of either sort that never ended */
    LANE_GIL,
    LANE_MARKS,  /* instants, and ranges of no length */
    LANE_PYTHON, /* runs of periodic samples in one function; a row is the first of them */
    LANE_TRACED, /* Python calls of one depth, each with its own start and end */
    LANE_CALLS,  /* a row is one of gpu.calls */
    LANE_GPU,    /* a row is one of gpu.work */
    LANE_OS,     /* a row is the stack from which it was called, or NO_ID */
    LANE_MPI,
    LANE_VULKAN,
    LANE_OPENGL,
    LANE_OFF_CPU,    /* from each switch out to the next switch in */
    LANE_FRAMES,     /* that the program marked, under the name of their set */
    LANE_LOCK_WAITS, /* named for the lock; a row is shared with the hold that was waited for */
    LANE_LOCK_HOLDS, /* only those that another thread waited for */
    LANE_KIND_COUNT
};

enum kind_flag {
    KIND_ZONE = 1 << 0,     /* its names are the trace's zones; otherwise they are its symbols */
    KIND_MEASURED = 1 << 1, /* counts in its zone's statistics */
    KIND_NESTS = 1 << 2,    /* placed by depth; otherwise packed into the first lane with room */
    KIND_ANNOTATION =
        1 << 3, /* a stretch that the program marked itself, and that the calls in it count for */
    KIND_OPEN_ENDED = 1 << 4, /* its end is only where the drawing stops */
    KIND_INSTANT = 1 << 5,
    KIND_SAMPLED = 1 << 6, /* inferred from samples, so its length says nothing of how busy a thread is */
    KIND_API_CALL = 1 << 7,
    KIND_GPU_WORK = 1 << 8,
    KIND_UNDRAWN = 1 << 9, /* only tells the thread's state, and is no part of what the thread did */
};

struct kind {
    const char *name;
    int place; /* a track lists its lanes by this, and then by depth */
    unsigned flags;
    uint32_t most_lanes;  /* on one track, beyond which events are left out; 0 for no such bound */
    enum name_role waits; /* optional: in which of these events a thread waits, and for what */
    const char *api;      /* of a call: its name for programs */
};

extern const struct kind KINDS[LANE_KIND_COUNT];

/* Whether the kind has any of these flags. */
static inline bool kind_is(enum lane_kind kind, unsigned flags) {
    return (KINDS[kind].flags & flags) != 0;
}
