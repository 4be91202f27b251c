#include "core/analysis/zones/zone_place.h"

#include "core/analysis/zones/zone_ranges.h"
#include "core/summary/summary.h"

struct zone_place zone_place_of_range(const struct trace *trace, struct range_ref range) {
    if (range.lane == NO_ID) return (struct zone_place){.track = NO_ID};
    struct zone_place place = {.track = trace_lane(trace, range.lane)->track};
    while (place.depth < MOST_AROUND && (range = trace_parent(trace, range)).lane != NO_ID)
        place.around[place.depth++] = trace_lane(trace, range.lane)->name[range.index];
    return place;
}

struct zone_place zone_place_of(const struct run *run, uint32_t zone) {
    if (!run->trace->summary)
        return zone_place_of_range(run->trace, zone_slowest_range(run->trace, run_scope(run), zone));
    const struct summary_zone *stored = &run->trace->summary->zones.items[zone];
    struct zone_place place = {.track = stored->track};
    for (; place.depth < stored->depth; place.depth++)
        place.around[place.depth] = stored->around[place.depth];
    return place;
}

uint32_t zone_place_parent(const struct run *run, const struct zone_place *place) {
    for (uint32_t i = 0; i < place->depth; i++)
        if (!run_hidden(run)[place->around[i]]) return place->around[i];
    return NO_ID;
}

void zone_place_describe(const struct run *run, const struct zone_place *place, struct buffer *out) {
    enum { MOST_STEPS = 8 };
    uint32_t steps[MOST_STEPS + 1];
    size_t count = 0;
    for (uint32_t i = 0;
         i < place->depth && count <= MOST_STEPS && !(count && run_is_marker(run, steps[count - 1])); i++)
        if (!run_hidden(run)[place->around[i]]) steps[count++] = place->around[i];
    if (count > MOST_STEPS) buffer_add(out, "… > ");
    for (count = MIN(count, (size_t)MOST_STEPS); count--;)
        buffer_printf(out, "%s%s", run_zone_name(run, steps[count]), count ? " > " : "");
}
