/* Gives each range of one track a lane, as the ranges arrive in lane order. A zeroed placer is ready. */
#pragma once

#include "core/base/heap.h"

struct placer {
    ARRAY(int64_t) open_ends_ns; /* of the enclosing ranges, outermost first */
    struct heap busy, vacant;
};

/* The range's depth, or NO_ID if it crosses the range in which it starts. Amortised O(1). */
static inline uint32_t placer_nest(struct placer *placer, struct span range) {
    size_t depth = placer->open_ends_ns.count;
    const int64_t *ends_ns = placer->open_ends_ns.items;
    while (depth && ends_ns[depth - 1] <= range.start_ns) depth--;
    placer->open_ends_ns.count = depth;
    if (depth && range.end_ns > ends_ns[depth - 1]) return NO_ID;
    ARRAY_PUSH(placer->open_ends_ns, range.end_ns);
    return (uint32_t)depth;
}

/* The lowest lane in which the range overlaps nothing. O(log lanes). */
uint32_t placer_pack(struct placer *placer, struct span range);
void placer_free(struct placer *placer);
