/* The ranges that are open on a thread at one moment, kept from each moment to the next so that a move costs
 * only as much as the ranges that end or begin. */
#pragma once

#include "core/model/trace.h"

/* A range that is open, and what holds of it together with all those outside it. */
struct open_range {
    size_t index;     /* in the lane of its depth */
    struct span span; /* in which they are all open */
    uint32_t zone;    /* the innermost of them that is shown, or NO_ID */
};

/* Zeroed, it is on no track. */
struct nesting {
    const struct track *track;
    const struct lane *lanes; /* by depth */
    size_t lane_count;
    ARRAY(struct open_range) levels; /* those from `depth` on only say where to search from */
    size_t depth;                    /* how many are open */
    size_t kept;                     /* how many of those the last move left as they were */
    int64_t until_ns;                /* when one of them ends, or another begins inside them */
};

/* Follows the track's push/pop ranges, or its start/end ranges where it has no others. */
void nesting_follow(struct nesting *nesting, const struct trace *trace, const struct track *track);
/* In either direction. A range that begins at this moment is never among the kept. `hidden` is optional, by
 * zone, and the same for every move. */
void nesting_move(struct nesting *nesting, int64_t time_ns, const bool *hidden);
void nesting_free(struct nesting *nesting);

static inline uint32_t nesting_zone(const struct nesting *nesting) {
    return nesting->depth ? nesting->levels.items[nesting->depth - 1].zone : NO_ID;
}
