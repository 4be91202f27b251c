#include "core/analysis/zones/zone_place.h"

#include "core/analysis/zones/zone_stats.h"

/* By zone, in one pass; of equals, the one that zone_slowest_range() finds. The caller frees the array. */
static struct range_ref *find_slowest_ranges(const struct run *run) {
    struct range_ref *slowest = memory_alloc(run_zone_count(run), sizeof *slowest);
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) slowest[zone] = NO_RANGE;
    const struct stats *zones = run_zones(run);
    for (uint32_t id = 0; id < run->trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(run->trace, id);
        if (!lane_is_measured(lane) || !run_tracks(run)[lane->track]) continue;
        for (struct scope_walk walk = scope_walk_lane(run_scope(run), lane); scope_walk_next(&walk);)
            for (size_t i = walk.from; i < walk.to; i++)
                if (span_length(lane_span(lane, i)) == zones[lane->name[i]].max_ns &&
                    slowest[lane->name[i]].lane == NO_ID)
                    slowest[lane->name[i]] = (struct range_ref){id, i};
    }
    return slowest;
}

static struct zone_place place_of_range(const struct trace *trace, struct range_ref range,
                                        struct arena *arena) {
    if (range.lane == NO_ID) return (struct zone_place){.track = NO_ID};
    const struct lane *own = trace_lane(trace, range.lane);
    struct zone_place place = {
        .track = own->track,
        .around = arena_zeroed(arena, MIN(own->depth, (uint32_t)MOST_AROUND), sizeof *place.around)};
    while (place.depth < MOST_AROUND && (range = trace_parent(trace, range)).lane != NO_ID)
        place.around[place.depth++] = trace_name_of(trace, range);
    return place;
}

static void *make_zone_places(const struct run *run, struct task *task) {
    (void)task;
    struct zone_places *places = memory_zeroed(1, sizeof *places);
    struct range_ref *slowest = find_slowest_ranges(run);
    places->by_zone = arena_zeroed(&places->arena, run_zone_count(run), sizeof *places->by_zone);
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        places->by_zone[zone] = place_of_range(run->trace, slowest[zone], &places->arena);
    free(slowest);
    return places;
}

static void release_zone_places(void *result) {
    arena_free(&((struct zone_places *)result)->arena);
}

const struct analysis zone_places_analysis = {.needs = NEEDS(TRACKS) | NEEDS(EXTENT) | NEEDS(ZONES),
                                              .make = make_zone_places,
                                              .release = release_zone_places};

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
