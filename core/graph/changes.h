/* The changes that can be made to a run's graph. The caller frees each. */
#pragma once

#include "core/graph/replay.h"

/* Sets the shares of a node that go, and returns whether any do. */
typedef bool node_choice(const void *context, const struct node *node, struct edit *edit);

struct change change_of_choice(const struct graph *graph, node_choice *choice, const void *context);

/* What --what-if calls NAME: the zones, functions, calls, kernels and families that have this name or match
 * this glob; and "gpu", "cpu", "copies", "communication", "syncs" or "input". False if the capture has no
 * such thing. */
bool change_of_name(const struct run *run, const char *name, struct change *change);

/* Takes out these zones, with all inside them. `chosen` is by zone. */
struct change change_of_zones(const struct run *run, const bool *chosen);

/* By how much a frame is longer than it need be. */
struct excess {
    size_t frame;
    int64_t ns;
};

NAMED_ARRAY(excesses, struct excess);

/* A part of the lead thread's time. */
struct subject {
    bool has_zone;
    uint32_t zone;           /* NO_ID: outside any */
    enum thread_state state; /* STATE_COUNT: any */
};
#define ANY_SUBJECT ((struct subject){.state = STATE_COUNT})

/* Takes the excess out of those of the frames, which rise, that the graph has. `*size_ns` gets how much that
 * is, on the scale of graph->whole_ns. */
struct change change_of_excess(const struct run *run, const struct graph *graph, const struct excess *excess,
                               size_t count, struct subject place, int64_t *size_ns);
