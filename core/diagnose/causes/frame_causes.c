#include "core/diagnose/causes/frame_causes.h"

#include "core/summary/summary.h"

struct zone_time {
    struct frame_cause cause;
    int64_t most_self_ns;
};

/* The self time of each zone in one frame. */
struct frame_times {
    uint32_t *places; /* by zone: its place in `zones`, plus one */
    ARRAY(struct zone_time) zones;
};

static void add_lane(const struct run *run, uint32_t id, struct span frame, struct frame_times *times) {
    const struct lane *lane = trace_lane(run->trace, id), *children = trace_child_lane(run->trace, lane);
    size_t i = search_at_least(lane->start_ns, 0, lane->count, frame.start_ns);
    if (i == lane->count || lane->start_ns[i] >= frame.end_ns) return;
    size_t child = children ? search_at_least(children->start_ns, 0, children->count, frame.start_ns) : 0;
    for (; i < lane->count && lane->start_ns[i] < frame.end_ns; i++) {
        const struct span range = span_clip(lane_span(lane, i), frame);
        /* The frame did not wait for a long range that another thread went on with after it. */
        if (lane->track != run_frames(run)->track && lane->end_ns[i] > frame.end_ns &&
            span_length(lane_span(lane, i)) > run_frames(run)->median_ns)
            continue;
        const int64_t self_ns =
            span_length(range) - (children ? children_length_ns(children, &child, range) : 0);
        uint32_t *place = &times->places[lane->name[i]];
        if (!*place)
            *place = (uint32_t)ARRAY_PUSH(times->zones, (struct zone_time){.cause = {.zone = lane->name[i]},
                                                                           .most_self_ns = -1}) +
                     1;
        struct zone_time *spent = &times->zones.items[*place - 1];
        spent->cause.self_ns += self_ns;
        spent->cause.count++;
        if (self_ns > spent->most_self_ns) spent->cause.range = (struct range_ref){id, i};
        spent->most_self_ns = MAX(spent->most_self_ns, self_ns);
    }
}

static void fill_times(const struct run *run, size_t frame, struct frame_times *times) {
    if (!times->places) times->places = memory_zeroed(run_zone_count(run), sizeof *times->places);
    ARRAY_RESERVE(times->zones, 1);
    for (size_t i = 0; i < times->zones.count; i++) times->places[times->zones.items[i].cause.zone] = 0;
    times->zones.count = 0;
    for (uint32_t id = 0; id < run->trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(run->trace, id);
        if (lane_is_measured(lane) && run_tracks(run)[lane->track])
            add_lane(run, id, frames_span(run_frames(run), frame), times);
    }
}

static void free_times(struct frame_times *times) {
    free(times->places);
    free(times->zones.items);
}

/* A zone counts as 0 where it is absent. A long run is sampled at USUAL_FROM_FRAMES evenly spread frames. */
static void *find_usual(const struct run *run, struct task *task) {
    (void)task;
    const struct frames *frames = run_frames(run);
    int64_t *usual_ns = memory_zeroed(run_zone_count(run), sizeof *usual_ns);
    const size_t runtime = frames->whole.runtime, wanted = MIN(runtime, (size_t)USUAL_FROM_FRAMES);
    size_t sampled = 0;
    struct frame_times times = {0};
    ARRAY(struct keyed) spent = {0};
    for (size_t i = 0, rank = 0; sampled < wanted; i++) {
        if (frames_is_loading(frames, i) || rank++ != sampled * runtime / wanted) continue;
        sampled++;
        fill_times(run, i, &times);
        for (size_t at = 0; at < times.zones.count; at++)
            ARRAY_PUSH(spent, (struct keyed){times.zones.items[at].cause.zone,
                                             (uint64_t)times.zones.items[at].cause.self_ns});
    }
    sort_keyed(spent.items, spent.count);
    for (size_t from = 0, count = 0; from < spent.count; from += count) {
        int64_t values[USUAL_FROM_FRAMES];
        for (count = 0; from + count < spent.count && spent.items[from + count].key == spent.items[from].key;
             count++)
            values[count] = (int64_t)spent.items[from + count].value;
        if (2 * count < sampled) continue;
        for (size_t i = count; i < sampled; i++) values[i] = 0;
        usual_ns[spent.items[from].key] = select_median(values, sampled);
    }
    free(spent.items);
    free_times(&times);
    return usual_ns;
}

const struct analysis usual_self_ns_analysis = {.needs = NEEDS(FRAMES) | NEEDS(TRACKS), .make = find_usual};

void causes_among_zones(const struct run *run, size_t frame, const bool *hidden,
                        struct frame_causes *causes) {
    struct frame_times times = {0};
    fill_times(run, frame, &times);
    causes->count = 0;
    causes->are_unknown = false;
    for (size_t i = 0; i < times.zones.count; i++) {
        struct frame_cause cause = times.zones.items[i].cause;
        cause.usual_ns = run_usual_self_ns(run)[cause.zone];
        cause.extra_ns = cause.self_ns - cause.usual_ns;
        if (cause.extra_ns <= 0 || (hidden && hidden[cause.zone])) continue;
        cause.track = trace_lane(run->trace, cause.range.lane)->track;
        size_t at = causes->count;
        for (; at && causes->items[at - 1].extra_ns < cause.extra_ns; at--)
            if (at < MAX_CAUSES) causes->items[at] = causes->items[at - 1];
        if (at < MAX_CAUSES) causes->items[at] = cause;
        causes->count += causes->count < MAX_CAUSES;
    }
    free_times(&times);
}

void causes_of_frame(const struct run *run, size_t frame, struct frame_causes *causes) {
    if (!run->trace->summary) {
        causes_among_zones(run, frame, run_hidden(run), causes);
        return;
    }
    const struct summary_slow_frame *stored = summary_slow_frame(run->trace->summary, frame);
    *causes = (struct frame_causes){.are_unknown = !stored};
    for (size_t i = 0; stored && i < stored->causes.count; i++)
        if (!run_hidden(run)[stored->causes.items[i].zone])
            causes->items[causes->count++] = stored->causes.items[i];
}

const struct frame_cause *causes_chief(const struct run *run, const struct frame_causes *causes) {
    for (size_t i = 0; i < causes->count && causes->items[i].extra_ns >= causes->items[0].extra_ns / 2; i++) {
        const uint32_t lane = causes->items[i].range.lane;
        if (causes->items[i].track == run_frames(run)->track &&
            (lane == NO_ID || trace_lane(run->trace, lane)->kind == LANE_NESTED))
            return &causes->items[i];
    }
    return causes->count ? &causes->items[0] : NULL;
}
