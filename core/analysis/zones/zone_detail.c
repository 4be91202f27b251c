#include "core/analysis/zones/zone_detail.h"

#include "core/analysis/zones/zone_ranges.h"

static struct call_walk calls_of(const struct run *run, uint32_t zone) {
    return (struct call_walk){
        .trace = run->trace, .scope = &run->scope, .zone = zone, .lacking = ~run->zones[zone].lanes};
}

void zone_count_lengths(const struct run *run, uint32_t zone, struct histogram *histogram) {
    for (struct call_walk walk = calls_of(run, zone); call_walk_next(&walk);)
        histogram_add(histogram, span_length(lane_span(walk.lane, walk.call.index)), 1);
}

/* Leaves out all but one in `stride` of a lane's blocks of ranges. */
static void skip_to_sampled_block(struct call_walk *walk, size_t stride) {
    enum { BLOCK = 128 };
    const size_t round = BLOCK * stride;
    if (walk->next % round >= BLOCK) walk->next = MIN((walk->next / round + 1) * round, walk->lane->count);
}

void zone_shape_build(struct zone_shape *shape, const struct run *run, uint32_t zone, size_t bins) {
    const struct stats *stats = &run->zones[zone];
    *shape = (struct zone_shape){
        .slowest = NO_RANGE, .busiest_track = NO_ID, .logarithmic = stats->max_ns / 4 > stats->median_ns};
    histogram_init(&shape->lengths, stats->min_ns, stats->max_ns, bins, shape->logarithmic);
    const struct span hull = scope_hull(&run->scope, run->trace->ranges_span);
    const double points_per_ns = ratio(TREND_POINTS, span_length(hull));
    int64_t totals_ns[TREND_POINTS] = {0}, counts[TREND_POINTS] = {0}, track_ns = 0, busiest_ns = 0;
    uint32_t track = NO_ID;
    const size_t stride = (size_t)stats->count / SHAPE_CALLS + 1;
    int64_t unseen = stats->count, slowest_ns = 0;
    for (struct call_walk walk = calls_of(run, zone); unseen && call_walk_next(&walk); unseen--) {
        if (stride > 1) skip_to_sampled_block(&walk, stride);
        const struct span call = lane_span(walk.lane, walk.call.index);
        const size_t point =
            (size_t)MIN((double)(call.start_ns - hull.start_ns) * points_per_ns, TREND_POINTS - 1.0);
        histogram_add(&shape->lengths, span_length(call), 1);
        totals_ns[point] += span_length(call);
        counts[point]++;
        if (span_length(call) > slowest_ns) shape->slowest = walk.call;
        slowest_ns = MAX(slowest_ns, span_length(call));
        shape->thread_count += walk.lane->track != track;
        track_ns = span_length(call) + (walk.lane->track == track ? track_ns : 0);
        track = walk.lane->track;
        if (track_ns > busiest_ns) shape->busiest_track = track;
        busiest_ns = MAX(busiest_ns, track_ns);
    }
    shape->sampled = unseen > 0;
    if (slowest_ns < stats->max_ns) histogram_add(&shape->lengths, stats->max_ns, 1);
    double largest = 1;
    for (size_t i = 0; i < TREND_POINTS; i++) largest = MAX(largest, ratio(totals_ns[i], counts[i]));
    for (size_t i = 0; i < TREND_POINTS; i++) shape->trend[i] = ratio(totals_ns[i], counts[i]) / largest;
}

struct range_ref zone_shown_parent(const struct run *run, struct range_ref range) {
    do range = trace_parent(run->trace, range);
    while (range.lane != NO_ID && run->hidden[trace_lane(run->trace, range.lane)->name[range.index]]);
    return range;
}

void zone_describe_path(const struct run *run, struct range_ref range, struct buffer *out) {
    enum { MOST_STEPS = 8 };
    const char *names[MOST_STEPS];
    size_t count = 0;
    for (; range.lane != NO_ID && count < MOST_STEPS; range = zone_shown_parent(run, range)) {
        const struct lane *lane = trace_lane(run->trace, range.lane);
        names[count++] = run_zone_name(run, lane->name[range.index]);
        if (run_is_marker(run, lane->name[range.index])) range.lane = NO_ID;
        if (range.lane == NO_ID) break;
    }
    if (range.lane != NO_ID) buffer_add(out, "… > ");
    while (count--) buffer_printf(out, "%s%s", names[count], count ? " > " : "");
}

struct sharing {
    struct zone_shares *shares;
    struct map places;
};

static void add_share(struct sharing *sharing, uint32_t id, int64_t length_ns) {
    const uint32_t place = map_find_or_add(&sharing->places, id, (uint32_t)sharing->shares->count);
    if (place >= sharing->shares->count) ARRAY_PUSH(*sharing->shares, (struct zone_share){.id = id});
    sharing->shares->items[place].count++;
    sharing->shares->items[place].total_ns += length_ns;
}

static int compare_shares(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct zone_share *a = left, *b = right;
    return a->total_ns != b->total_ns ? ORDER(b->total_ns, a->total_ns) : ORDER(a->id, b->id);
}

static void finish_shares(struct sharing *sharing) {
    sort_with(sharing->shares->items, sharing->shares->count, sizeof(struct zone_share), compare_shares,
              NULL);
    map_free(&sharing->places);
}

/* Calls arrive in time order within a lane, so each lane's last place is near its next. */
struct exploring {
    const struct run *run;
    size_t *places; /* by lane */
    ARRAY(struct range_ref) to_open;
    struct sharing callers, callees, threads;
};

static size_t seek(struct exploring *exploring, uint32_t id, int64_t time_ns) {
    const struct lane *lane = trace_lane(exploring->run->trace, id);
    size_t *place = &exploring->places[id];
    if (*place && lane->end_ns[*place - 1] > time_ns) *place = 0;
    return *place = search_ahead(lane->end_ns, *place, lane->count, time_ns + 1);
}

static uint32_t caller_of(struct exploring *exploring, struct range_ref call) {
    const struct trace *trace = exploring->run->trace;
    const int64_t start_ns = trace_lane(trace, call.lane)->start_ns[call.index];
    for (uint32_t id = call.lane; trace_lane(trace, id)->kind == LANE_NESTED && trace_lane(trace, id)->depth;
         id--) {
        const uint32_t zone = trace_lane(trace, id - 1)->name[seek(exploring, id - 1, start_ns)];
        if (!exploring->run->hidden[zone]) return zone;
    }
    return NO_ID;
}

static void add_callees(struct exploring *exploring, struct range_ref call) {
    const struct trace *trace = exploring->run->trace;
    ARRAY_PUSH(exploring->to_open, call);
    for (size_t next = 0; next < exploring->to_open.count; next++) {
        const struct range_ref parent = exploring->to_open.items[next];
        const struct lane *lane = trace_lane(trace, parent.lane), *children = trace_child_lane(trace, lane);
        if (!children) continue;
        for (size_t i = seek(exploring, parent.lane + 1, lane->start_ns[parent.index]);
             i < children->count && children->start_ns[i] < lane->end_ns[parent.index]; i++) {
            if (exploring->run->hidden[children->name[i]])
                ARRAY_PUSH(exploring->to_open, (struct range_ref){parent.lane + 1, i});
            else
                add_share(&exploring->callees, children->name[i], span_length(lane_span(children, i)));
        }
    }
    exploring->to_open.count = 0;
}

static void consider_slowest(struct zone_relatives *relatives, const struct trace *trace,
                             struct range_ref call, int64_t length_ns) {
    size_t at = relatives->slowest_count;
    for (; at; at--) {
        const struct range_ref other = relatives->slowest[at - 1];
        if (span_length(lane_span(trace_lane(trace, other.lane), other.index)) >= length_ns) break;
        if (at < SLOWEST_CALLS) relatives->slowest[at] = other;
    }
    if (at < SLOWEST_CALLS) relatives->slowest[at] = call;
    relatives->slowest_count += relatives->slowest_count < SLOWEST_CALLS;
}

void zone_relatives_build(struct zone_relatives *relatives, const struct run *run, uint32_t zone) {
    *relatives = (struct zone_relatives){0};
    struct exploring exploring = {.run = run,
                                  .places = memory_zeroed(run->trace->lanes.count, sizeof(size_t)),
                                  .callers = {.shares = &relatives->callers},
                                  .callees = {.shares = &relatives->callees},
                                  .threads = {.shares = &relatives->threads}};
    for (struct call_walk walk = calls_of(run, zone); call_walk_next(&walk);) {
        const int64_t length_ns = span_length(lane_span(walk.lane, walk.call.index));
        add_share(&exploring.callers, caller_of(&exploring, walk.call), length_ns);
        add_share(&exploring.threads, walk.lane->track, length_ns);
        add_callees(&exploring, walk.call);
        consider_slowest(relatives, run->trace, walk.call, length_ns);
    }
    finish_shares(&exploring.callers);
    finish_shares(&exploring.callees);
    finish_shares(&exploring.threads);
    free(exploring.places);
    free(exploring.to_open.items);
}

void zone_relatives_free(struct zone_relatives *relatives) {
    free(relatives->callers.items);
    free(relatives->callees.items);
    free(relatives->threads.items);
    *relatives = (struct zone_relatives){0};
}
