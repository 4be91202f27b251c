/* Cause and effect between two events, searchable from either end. An event is one range of one lane; see
 * trace_event_of(). */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum edge_type {
    EDGE_LAUNCH, /* from a call to the GPU work that it started */
    /* These two exist only where the file names the stream, event or device that was waited for. The work may
     * have ended long before the wait began, or up to 20 µs after it by a clock that is off. */
    EDGE_SYNC,    /* from the last work of a stream to a call that could not return before it ended */
    EDGE_EVENT,   /* from such work to the first that another stream was given after being told to wait for it
                   */
    EDGE_RELEASE, /* from the holding of a lock to a wait that its end let go on */
    EDGE_TYPE_COUNT
};

struct edge {
    uint32_t from, to;
};

/* The edges of one type, in two orders. Zeroed: none. */
struct edges {
    struct edge *by_from, *by_to;
    size_t count;
};

/* A part of one of those orders. */
struct edge_list {
    const struct edge *items;
    size_t count;
};

/* Takes ownership of `items`, which may be in any order. O(n). */
struct edges edges_make(struct edge *items, size_t count);
/* O(log n). */
struct edge_list edges_from(const struct edges *edges, uint32_t event);
struct edge_list edges_to(const struct edges *edges, uint32_t event);
void edges_free(struct edges *edges);
