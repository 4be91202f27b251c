/* One zone looked at closely. Both functions read the zone's ranges in scope once. */
#pragma once

#include "core/analysis/run.h"
#include "core/analysis/tally.h"

enum { TREND_POINTS = 64, SLOWEST_RANGES = 20, SHAPE_RANGES = 100000 };

/* Cheap enough to follow the cursor: past SHAPE_RANGES ranges, it is of a sample spread evenly over them. */
struct zone_shape {
    struct histogram lengths;
    bool logarithmic, sampled;
    double
        trend[TREND_POINTS]; /* the zone's mean length in each slice of the scope, as a part of the largest */
    struct range_ref slowest;
    size_t thread_count;
    uint32_t busiest_track;
};

void zone_shape_build(struct zone_shape *shape, const struct run *run, uint32_t zone, size_t bins);
/* Adds the zone's lengths to a histogram with any edges. */
void zone_count_lengths(const struct run *run, uint32_t zone, struct histogram *histogram);

/* Hidden zones are looked through: their children count as the callees, and their parent as the caller. */
struct zone_relatives {
    struct tallies callers, callees, threads; /* the caller of a range at the top is NO_ID */
    struct range_ref slowest[SLOWEST_RANGES];
    size_t slowest_count;
    int64_t p95_ns, p99_ns; /* of its own lengths, by the same ranks as the frames' */
};

void zone_relatives_build(struct zone_relatives *relatives, const struct run *run, uint32_t zone);
void zone_relatives_free(struct zone_relatives *relatives);

/* The nearest range around this one that is not hidden. */
struct range_ref zone_shown_parent(const struct run *run, struct range_ref range);
