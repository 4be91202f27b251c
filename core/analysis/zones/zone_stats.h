/* Each zone's figures within a run's scope. */
#pragma once

#include "core/analysis/run.h"
#include "core/analysis/stats.h"
#include "core/analysis/zones/zone_ranges.h"

RUN_RESULT(struct stats, zones, ZONES)
RUN_RESULT(struct stats, gap_zones, GAP_ZONES) /* of the time between frames */
RUN_RESULT(size_t, hidden_count, HIDDEN_COUNT)

static inline size_t run_hidden_in_scope(const struct run *run) {
    return *run_hidden_count(run);
}

static inline struct zone_walk run_walk_zone(const struct run *run, uint32_t zone) {
    return (struct zone_walk){
        .trace = run->trace, .scope = run_scope(run), .zone = zone, .lacking = ~run_zones(run)[zone].lanes};
}

/* In scope, and not hidden. */
static inline bool run_shows_zone(const struct run *run, uint32_t zone) {
    return run_zones(run)[zone].count && !run_hidden(run)[zone];
}
