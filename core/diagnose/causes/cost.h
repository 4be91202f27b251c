/* What a change to the graph is about: how much time, in which calls, GPU work and zone. */
#pragma once

#include "core/graph/replay.h"

/* Times and counts are for one step, or without steps for the scope. */
struct cost_part {
    double count;
    int64_t ns;
    const char *name; /* of those with the most time, or NULL if there are none; it belongs to the trace */
    double name_count;
    int64_t name_ns;
    uint32_t longest; /* the node with the most time among those */
};

struct cost {
    int64_t ns;
    struct cost_part calls, work; /* calls and waits on threads; kernels and copies */
    uint32_t zone;                /* the narrowest that holds half of it, or else a fair part; or NO_ID */
    double zone_share, unzoned_share;
    uint32_t longest; /* a node, or NO_ID */
};

struct cost cost_of_change(const struct run *run, const struct replay *replay, const struct change *change);

/* Whether the chief copy goes from one GPU to another: one call then makes a download and an upload. */
bool copies_through_host(const struct run *run, const struct cost *cost);
