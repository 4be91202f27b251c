/* Where a zone runs: the thread of its slowest range in scope, and the zones around that range. */
#pragma once

#include "core/analysis/run.h"
#include "core/base/arena.h"

enum { MOST_AROUND = 64 };

struct zone_place {
    uint32_t track; /* NO_ID if the zone has no range in scope */
    uint32_t depth;
    uint32_t *around; /* the innermost first, hidden or not */
};

struct zone_places {
    struct zone_place *by_zone;
    struct arena arena;
};

RUN_RESULT(struct zone_places, zone_places, ZONE_PLACES)

static inline struct zone_place zone_place_of(const struct run *run, uint32_t zone) {
    return run_zone_places(run)->by_zone[zone];
}

/* The nearest zone around it that is not hidden, or NO_ID. */
uint32_t zone_place_parent(const struct run *run, const struct zone_place *place);
/* Adds "outer > inner": the zones around it from the marker inwards, without the hidden ones. */
void zone_place_describe(const struct run *run, const struct zone_place *place, struct buffer *out);
