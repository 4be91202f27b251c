#include "core/analysis/zones/zone_detail.h"

#include "core/analysis/zones/zone_ranges.h"
#include "core/analysis/zones/zone_stats.h"

void zone_count_lengths(const struct run *run, uint32_t zone, struct histogram *histogram) {
    for (struct zone_walk walk = run_walk_zone(run, zone); zone_walk_next(&walk);)
        histogram_add(histogram, span_length(lane_span(walk.lane, walk.range.index)), 1);
}

/* Leaves out all but one in `stride` of a lane's blocks of ranges. */
static void skip_to_sampled_block(struct zone_walk *walk, size_t stride) {
    enum { BLOCK = 128 };
    const size_t round = BLOCK * stride;
    if (walk->next % round >= BLOCK) walk->next = MIN((walk->next / round + 1) * round, walk->lane->count);
}

void zone_shape_build(struct zone_shape *shape, const struct run *run, uint32_t zone, size_t bins) {
    const struct stats *stats = &run_zones(run)[zone];
    *shape = (struct zone_shape){
        .slowest = NO_RANGE, .busiest_track = NO_ID, .logarithmic = stats->max_ns / 4 > stats->median_ns};
    histogram_init(&shape->lengths, stats->min_ns, stats->max_ns, bins, shape->logarithmic);
    const struct span hull = scope_hull(run_scope(run), run->trace->ranges_span);
    const double points_per_ns = ratio(TREND_POINTS, span_length(hull));
    int64_t totals_ns[TREND_POINTS] = {0}, counts[TREND_POINTS] = {0}, track_ns = 0, busiest_ns = 0;
    uint32_t track = NO_ID;
    const size_t stride = (size_t)stats->count / SHAPE_RANGES + 1;
    int64_t unseen = stats->count, slowest_ns = 0;
    for (struct zone_walk walk = run_walk_zone(run, zone); unseen && zone_walk_next(&walk); unseen--) {
        if (stride > 1) skip_to_sampled_block(&walk, stride);
        const struct span range = lane_span(walk.lane, walk.range.index);
        const size_t point =
            (size_t)MIN((double)(range.start_ns - hull.start_ns) * points_per_ns, TREND_POINTS - 1.0);
        histogram_add(&shape->lengths, span_length(range), 1);
        totals_ns[point] += span_length(range);
        counts[point]++;
        if (span_length(range) > slowest_ns) shape->slowest = walk.range;
        slowest_ns = MAX(slowest_ns, span_length(range));
        shape->thread_count += walk.lane->track != track;
        track_ns = span_length(range) + (walk.lane->track == track ? track_ns : 0);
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
    while (range.lane != NO_ID && run_hidden(run)[trace_name_of(run->trace, range)]);
    return range;
}

/* Ranges arrive in time order within a lane, so each lane's last place is near its next. */
struct relatives_search {
    const struct run *run;
    size_t *places; /* by lane */
    ARRAY(struct range_ref) to_open;
    struct tallies *callees;
};

static size_t seek(struct relatives_search *search, uint32_t id, int64_t time_ns) {
    const struct lane *lane = trace_lane(search->run->trace, id);
    size_t *place = &search->places[id];
    if (*place && lane->end_ns[*place - 1] > time_ns) *place = 0;
    return *place = search_ahead(lane->end_ns, *place, lane->count, time_ns + 1);
}

static uint32_t caller_of(struct relatives_search *search, struct range_ref range) {
    const struct trace *trace = search->run->trace;
    const int64_t start_ns = trace_lane(trace, range.lane)->start_ns[range.index];
    for (uint32_t id = range.lane; trace_lane(trace, id)->kind == LANE_NESTED && trace_lane(trace, id)->depth;
         id--) {
        const uint32_t zone = trace_lane(trace, id - 1)->name[seek(search, id - 1, start_ns)];
        if (!run_hidden(search->run)[zone]) return zone;
    }
    return NO_ID;
}

static void add_callees(struct relatives_search *search, struct range_ref range) {
    const struct trace *trace = search->run->trace;
    ARRAY_PUSH(search->to_open, range);
    for (size_t next = 0; next < search->to_open.count; next++) {
        const struct range_ref parent = search->to_open.items[next];
        const struct lane *lane = trace_lane(trace, parent.lane), *children = trace_child_lane(trace, lane);
        if (!children) continue;
        for (size_t i = seek(search, parent.lane + 1, lane->start_ns[parent.index]);
             i < children->count && children->start_ns[i] < lane->end_ns[parent.index]; i++) {
            if (run_hidden(search->run)[children->name[i]])
                ARRAY_PUSH(search->to_open, (struct range_ref){parent.lane + 1, i});
            else
                tallies_add(search->callees, children->name[i], span_length(lane_span(children, i)));
        }
    }
    search->to_open.count = 0;
}

static void consider_slowest(struct zone_relatives *relatives, const struct trace *trace,
                             struct range_ref range, int64_t length_ns) {
    size_t at = relatives->slowest_count;
    for (; at; at--) {
        const struct range_ref other = relatives->slowest[at - 1];
        if (span_length(trace_span_of(trace, other)) >= length_ns) break;
        if (at < SLOWEST_RANGES) relatives->slowest[at] = other;
    }
    if (at < SLOWEST_RANGES) relatives->slowest[at] = range;
    relatives->slowest_count += relatives->slowest_count < SLOWEST_RANGES;
}

/* Selecting overwrites its values, so it works on a copy. */
static int64_t percentile_of(const int64_t *lengths_ns, size_t count, size_t percent,
                             const struct stats *stats) {
    int64_t *copy = memory_copy(lengths_ns, count, sizeof *copy);
    const int64_t found_ns =
        count ? select_rank(copy, count, count * percent / 100, stats->min_ns, stats->max_ns) : 0;
    free(copy);
    return found_ns;
}

void zone_relatives_build(struct zone_relatives *relatives, const struct run *run, uint32_t zone) {
    *relatives = (struct zone_relatives){0};
    struct relatives_search search = {.run = run,
                                      .places = memory_zeroed(run->trace->lanes.count, sizeof(size_t)),
                                      .callees = &relatives->callees};
    ARRAY(int64_t) lengths_ns = {0};
    for (struct zone_walk walk = run_walk_zone(run, zone); zone_walk_next(&walk);) {
        const int64_t length_ns = span_length(lane_span(walk.lane, walk.range.index));
        tallies_add(&relatives->callers, caller_of(&search, walk.range), length_ns);
        tallies_add(&relatives->threads, walk.lane->track, length_ns);
        add_callees(&search, walk.range);
        consider_slowest(relatives, run->trace, walk.range, length_ns);
        ARRAY_PUSH(lengths_ns, length_ns);
    }
    relatives->p95_ns = percentile_of(lengths_ns.items, lengths_ns.count, 95, &run_zones(run)[zone]);
    relatives->p99_ns = percentile_of(lengths_ns.items, lengths_ns.count, 99, &run_zones(run)[zone]);
    free(lengths_ns.items);
    tallies_sort(&relatives->callers);
    tallies_sort(&relatives->callees);
    tallies_sort(&relatives->threads);
    free(search.places);
    free(search.to_open.items);
}

void zone_relatives_free(struct zone_relatives *relatives) {
    free(relatives->callers.items);
    free(relatives->callees.items);
    free(relatives->threads.items);
    *relatives = (struct zone_relatives){0};
}
