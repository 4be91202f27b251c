#include "core/analysis/zones/zone_ranges.h"

#include "core/analysis/stats.h"

size_t lane_find_name(const struct lane *lane, size_t from, size_t to, uint32_t name) {
    enum { BLOCK = 32 };
    const uint32_t *names = lane->name;
    if (from < to && names[from] == name) return from;
    /* Whole blocks, without a branch inside, so that the compiler compares several names at once. */
    for (; from + BLOCK <= to; from += BLOCK) {
        uint32_t found = 0;
        for (size_t i = 0; i < BLOCK; i++) found |= names[from + i] == name ? UINT32_MAX : 0;
        if (found) break;
    }
    while (from < to && names[from] != name) from++;
    return from;
}

bool zone_walk_next(struct zone_walk *walk) {
    const struct scope *scope = walk->scope;
    for (; walk->range.lane < walk->trace->lanes.count; walk->range.lane++, walk->next = walk->stretch = 0) {
        const struct lane *lane = walk->lane = trace_lane(walk->trace, walk->range.lane);
        if (!lane_is_measured(lane) || !scope->tracks[lane->track] ||
            walk->lacking & lane_bit(walk->range.lane))
            continue;
        while ((walk->range.index = lane_find_name(lane, walk->next, lane->count, walk->zone)) <
               lane->count) {
            const int64_t start_ns = lane->start_ns[walk->range.index];
            walk->stretch =
                search_ahead(scope->end_ns.items, walk->stretch, scope_count(scope), start_ns + 1);
            if (walk->stretch == scope_count(scope)) break;
            walk->next = walk->range.index + 1;
            if (scope->start_ns.items[walk->stretch] <= start_ns) return true;
            walk->next =
                search_ahead(lane->start_ns, walk->next, lane->count, scope->start_ns.items[walk->stretch]);
        }
    }
    return false;
}

struct range_ref zone_slowest_range(const struct trace *trace, const struct scope *scope, uint32_t zone) {
    struct range_ref slowest = NO_RANGE;
    int64_t slowest_ns = 0;
    for (struct zone_walk walk = {.trace = trace, .scope = scope, .zone = zone}; zone_walk_next(&walk);) {
        const int64_t length_ns = span_length(lane_span(walk.lane, walk.range.index));
        if (length_ns > slowest_ns) slowest = walk.range;
        slowest_ns = MAX(slowest_ns, length_ns);
    }
    return slowest;
}
