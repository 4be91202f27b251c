/* Finding the ranges of one zone. There is no index by zone: a lane's names are read at memory speed. */
#pragma once

#include "core/analysis/scope.h"
#include "core/model/trace.h"

/* The first index in [from, to) with this name, else `to`. */
size_t lane_find_name(const struct lane *lane, size_t from, size_t to, uint32_t name);

/* Walks a zone's finished ranges that are in scope, lane by lane. Set the first three members, and the fourth
 * if known. */
struct zone_walk {
    const struct trace *trace;
    const struct scope *scope;
    uint32_t zone;
    uint64_t lacking; /* the lane_bit() of lanes that are without it */

    const struct lane *lane;
    struct range_ref range;
    size_t next, stretch;
};

bool zone_walk_next(struct zone_walk *walk);

/* NO_RANGE if the zone has no range in scope. */
struct range_ref zone_slowest_range(const struct trace *trace, const struct scope *scope, uint32_t zone);
