#include "core/analysis/torch/memory_use.h"

#include "core/analysis/stacks/source_site.h"
#include "core/base/sort.h"
#include <stdio.h>

/* Growth is judged by the lowest level that each quarter of the steps ends on. */
enum { QUARTERS = 4 };

/* The driver's events have no thread, but lie inside the call that made them. */
static uint32_t allocating_track(const struct trace *trace, const struct allocation *event) {
    for (const struct lane *lane = trace->lanes.items;
         event->track == NO_ID && lane < ARRAY_END(trace->lanes); lane++) {
        if (lane->kind != LANE_CALLS) continue;
        const size_t at = search_at_least(lane->end_ns, 0, lane->count, event->time_ns);
        if (at < lane->count && lane->start_ns[at] <= event->time_ns &&
            trace->gpu.effects[lane->row[at]].role == CALL_ALLOCATION)
            return lane->track;
    }
    return (uint32_t)event->track;
}

/* Operators allocate through others, such as aten::empty, so the outermost of them is the one to name. */
static uint32_t allocating_zone(const struct trace *trace, uint32_t track, int64_t time_ns) {
    uint32_t zone = NO_ID;
    for (struct range_ref range = trace_innermost_at(trace, track, time_ns, NULL); range.lane != NO_ID;
         range = trace_parent(trace, range)) {
        const uint32_t around = trace_lane(trace, range.lane)->name[range.index];
        if (!known_name_find(OPERATOR_ZONES, trace_zone_name(trace, around)))
            return zone == NO_ID ? around : zone;
        zone = around;
    }
    return zone;
}

/* By event below `end`: whether it allocates a block that is still held there. The caller frees it. */
static bool *find_held(const struct memory_pool *pool, size_t end) {
    bool *is_held = memory_zeroed(end + 1, sizeof *is_held);
    struct map last_uses = {0};
    for (size_t i = end; i-- > 0;)
        is_held[i] = map_find_or_add(&last_uses, pool->events.items[i].address, (uint32_t)i) == i &&
                     pool->events.items[i].bytes > 0 && pool->events.items[i].address;
    map_free(&last_uses);
    return is_held;
}

/* Of the blocks that the events [first, end) allocate and do not free. In no order. */
static struct memory_owners find_owners(const struct trace *trace, struct pool *texts,
                                        const struct memory_pool *pool, size_t first, size_t end) {
    struct memory_owners owners = {0};
    struct map places = {0};
    bool *is_held = find_held(pool, end);
    for (size_t i = first; i < end; i++) {
        if (!is_held[i]) continue;
        const int64_t time_ns = pool->events.items[i].time_ns;
        const uint32_t track = allocating_track(trace, &pool->events.items[i]),
                       zone = track == NO_ID ? NO_ID : allocating_zone(trace, track, time_ns),
                       site = track == NO_ID ? NO_ID
                                             : source_site_of(trace, track, (struct span){time_ns, time_ns}),
                       place = map_find_or_add(&places, map_pair(zone, site), (uint32_t)owners.count);
        if (place >= owners.count)
            ARRAY_PUSH(owners, (struct memory_owner){.name = zone == NO_ID ? "(no zone)"
                                                                           : trace_zone_name(trace, zone),
                                                     .source = source_site_text(texts, trace, site),
                                                     .track = track,
                                                     .time_ns = time_ns});
        owners.items[place].bytes = memory_bounded(owners.items[place].bytes + pool->events.items[i].bytes);
        owners.items[place].blocks++;
    }
    free(is_held);
    map_free(&places);
    return owners;
}

/* How many events come before this time. */
static size_t events_before(const struct memory_pool *pool, int64_t time_ns) {
    size_t count = 0;
    SEARCH_FIRST(count, pool->events.count, pool->events.items[count].time_ns >= time_ns);
    return count;
}

/* After so many events. */
static int64_t level_bytes(const struct memory_pool *pool, size_t count) {
    const struct allocation *events = pool->events.items;
    return count ? events[count - 1].total_bytes : MAX(events->total_bytes - events->bytes, 0);
}

/* After how many events the level is first at its highest within the span. */
static size_t peak_in(const struct memory_pool *pool, struct span span) {
    size_t peak = events_before(pool, span.start_ns);
    for (size_t count = peak + 1;
         count <= pool->events.count && pool->events.items[count - 1].time_ns < span.end_ns; count++)
        if (level_bytes(pool, count) > level_bytes(pool, peak)) peak = count;
    return peak;
}

static void find_peak(struct memory_use *use, const struct run *run, struct pool *texts,
                      const struct memory_pool *pool) {
    const struct scope *scope = run_scope(run);
    size_t peak = events_before(pool, use->span.start_ns);
    for (size_t i = 0; i < scope_count(scope); i++) {
        const size_t own = peak_in(pool, scope_span(scope, i));
        if (level_bytes(pool, own) > level_bytes(pool, peak)) peak = own;
    }
    use->peak_bytes = level_bytes(pool, peak);
    use->peak_ns = MAX(peak ? pool->events.items[peak - 1].time_ns : 0, use->span.start_ns);
    use->owners = find_owners(run->trace, texts, pool, 0, peak);
    int64_t rest_bytes = use->peak_bytes;
    for (size_t i = 0; i < use->owners.count && rest_bytes > 0; i++) rest_bytes -= use->owners.items[i].bytes;
    if (rest_bytes > 0)
        ARRAY_PUSH(use->owners,
                   (struct memory_owner){.name = pool->events.items->address ? "(before the recording)"
                                                                             : "(not recorded)",
                                         .bytes = rest_bytes,
                                         .track = NO_ID});
    ARRAY_SORT(use->owners, item, key_falling(item->bytes));
}

struct floor {
    int64_t bytes;
    size_t step, events;
};

/* A cache that fills up rises ever less, so the last rise must be at least half of the one before it. */
static void find_growth(struct memory_use *use, const struct run *run, struct pool *texts,
                        const struct memory_pool *pool) {
    const struct frames *frames = run_frames(run);
    const struct frame_stats *stats = run_frame_stats(run);
    if (!frames->count || !run_covers_runtime(run) || run->has_requests || stats->runtime < QUARTERS) return;
    struct floor floors[QUARTERS] = {0};
    size_t step = 0, events = 0;
    for (size_t frame = stats->first; frame < stats->end && step < stats->runtime; frame++) {
        if (frames_is_loading(frames, frame)) continue;
        struct floor *floor = &floors[step++ * QUARTERS / stats->runtime];
        events = events_before(pool, frames_span(frames, frame).end_ns);
        if (!floor->step || level_bytes(pool, events) < floor->bytes)
            *floor = (struct floor){level_bytes(pool, events), step, events};
    }
    double rises[QUARTERS] = {0};
    for (size_t i = 1; i < QUARTERS; i++)
        rises[i] =
            ratio(floors[i].bytes - floors[i - 1].bytes, (int64_t)(floors[i].step - floors[i - 1].step));
    use->has_growth = true;
    use->growth_bytes =
        (int64_t)ratio(floors[3].bytes - floors[1].bytes, (int64_t)(floors[3].step - floors[1].step));
    use->grows_steadily = rises[1] > 0 && rises[2] > 0 && 2 * rises[3] >= rises[2];
    if (!use->grows_steadily) return;
    use->keepers = find_owners(run->trace, texts, pool, floors[1].events, events);
    ARRAY_SORT(use->keepers, item, key_falling(item->bytes));
}

static void *make_memory(const struct run *run, struct task *task) {
    const struct trace *trace = run->trace;
    struct memory_uses *uses = memory_zeroed(1, sizeof *uses);
    for (const struct memory_pool *pool = trace->memory.items;
         pool < ARRAY_END(trace->memory) && task_continues(task); pool++) {
        const struct span recorded = {MIN(trace->events_span.start_ns, pool->events.items->time_ns),
                                      MAX(trace->events_span.end_ns, ARRAY_LAST(pool->events).time_ns + 1)};
        struct memory_use use = {.device = pool->device,
                                 .is_drivers = pool->is_drivers,
                                 .span = scope_hull(run_scope(run), recorded)};
        if (span_length(use.span) <= 0) continue;
        find_peak(&use, run, &uses->texts, pool);
        find_growth(&use, run, &uses->texts, pool);
        use.curve_bytes = memory_alloc(MEMORY_CURVE_POINTS, sizeof *use.curve_bytes);
        for (int i = 0; i < MEMORY_CURVE_POINTS; i++)
            use.curve_bytes[i] =
                MAX(level_bytes(pool, peak_in(pool, span_slice(use.span, i, MEMORY_CURVE_POINTS))), 0);
        ARRAY_PUSH(uses->pools, use);
    }
    ARRAY_SORT(uses->pools, item, item->device);
    return uses;
}

static void release_memory(void *result) {
    struct memory_uses *uses = result;
    for (const struct memory_use *use = uses->pools.items; use < ARRAY_END(uses->pools); use++) {
        free(use->owners.items);
        free(use->keepers.items);
        free(use->curve_bytes);
    }
    free(uses->pools.items);
    pool_free(&uses->texts);
}

const struct analysis memory_analysis = {.stage = "Following memory",
                                         .needs = NEEDS(FRAMES) | NEEDS(EXTENT),
                                         .make = make_memory,
                                         .release = release_memory};

struct figure memory_device_name(const struct memory_use *use) {
    struct figure name = {"CPU"};
    if (use->device != NO_ID) snprintf(name.text, sizeof name.text, "GPU %u", use->device);
    return name;
}
