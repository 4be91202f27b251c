#include "core/diagnose/causes/frame_causes.h"

#include "core/analysis/stats.h"
#include "core/diagnose/causes/step_table.h"
#include "core/diagnose/kept/kept_causes.h"

struct zone_time {
    struct frame_cause cause;
    int64_t most_self_ns;
};

/* The self time of each zone in one frame. */
struct frame_times {
    uint32_t *places; /* by zone: its place in `zones`, plus one */
    ARRAY(struct zone_time) zones;
};

/* Other requests are no cause of this one's time, and neither is what a pool's other threads do for them. */
static bool serves_another(const struct run *run, struct range_ref own, struct range_ref range) {
    if (own.lane == NO_ID) return false;
    const struct lane *lane = trace_lane(run->trace, range.lane),
                      *own_lane = trace_lane(run->trace, own.lane);
    if (lane->kind == LANE_NESTED) range = trace_ancestor(run->trace, range, own_lane->depth);
    return (own.lane != range.lane || own.index != range.index) &&
           run_is_marker(run, trace_name_of(run->trace, range));
}

static void add_lane(const struct run *run, uint32_t id, size_t index, struct frame_times *times) {
    const struct span frame = frames_span(run_frames(run), index);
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
        if (run_frames(run)->overlap &&
            serves_another(run, frames_range(run_frames(run), run->trace, index), (struct range_ref){id, i}))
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
        if (lane_is_measured(lane) && run_tracks(run)[lane->track]) add_lane(run, id, frame, times);
    }
}

static void free_times(struct frame_times *times) {
    free(times->places);
    free(times->zones.items);
}

/* A zone counts as 0 where it is absent. A long run is sampled at USUAL_FROM_FRAMES evenly spread frames. */
static void find_usual_of_kind(const struct run *run, enum step_kind kind, int64_t *usual_ns) {
    const struct frames *frames = run_frames(run);
    const size_t runtime = kind == STEP_ANY ? frames->whole.runtime : frames->whole.kinds[kind].count,
                 wanted = MIN(runtime, (size_t)USUAL_FROM_FRAMES);
    struct frame_times times = {0};
    struct step_table table = {0};
    for (size_t i = 0, rank = 0, step = 0; step < wanted; i++) {
        if (frames_is_loading(frames, i) || frames_kind(frames, i) != kind ||
            rank++ != step * runtime / wanted)
            continue;
        fill_times(run, i, &times);
        for (const struct zone_time *spent = times.zones.items; spent < ARRAY_END(times.zones); spent++)
            step_table_add(&table, step_table_row(&table, (struct place){.id = spent->cause.zone}),
                           (struct step_time){.step = step, .ns = spent->cause.self_ns});
        step++;
    }

    for (size_t row = 0; row < table.rows.count; row++)
        usual_ns[table.rows.items[row].place.id] =
            step_set_usual((struct step_set){&table, .end = wanted, .by_median = true}, row).ns;
    step_table_free(&table);
    free_times(&times);
}

/* By kind of step, and then by zone. */
static void *find_usual(const struct run *run, struct task *task) {
    (void)task;
    const bool has_kinds = run_frames(run)->kinds != NULL;
    const size_t kinds = has_kinds ? STEP_KIND_COUNT : 1, zones = run_zone_count(run);
    int64_t *usual_ns = memory_zeroed(kinds * zones, sizeof *usual_ns);
    for (size_t kind = has_kinds; kind < kinds; kind++)
        find_usual_of_kind(run, (enum step_kind)kind, usual_ns + kind * zones);
    return usual_ns;
}

const struct analysis usual_self_ns_analysis = {.needs = NEEDS(FRAMES) | NEEDS(TRACKS), .make = find_usual};

void causes_among_zones(const struct run *run, size_t frame, const bool *hidden,
                        struct frame_causes *causes) {
    struct frame_times times = {0};
    struct step_table table = {0};
    const int64_t *usual_ns =
        run_usual_self_ns(run) + (size_t)frames_kind(run_frames(run), frame) * run_zone_count(run);
    fill_times(run, frame, &times);
    for (size_t i = 0; i < times.zones.count; i++) {
        const struct frame_cause *spent = &times.zones.items[i].cause;
        if (!hidden || !hidden[spent->zone])
            step_table_add_pair(&table, (struct place){.id = i}, spent->self_ns, usual_ns[spent->zone]);
    }
    const struct contrast contrast = contrast_of_pairs(&table);
    *causes = (struct frame_causes){0};
    for (size_t i = 0; i < MIN(contrast.count, (size_t)MAX_CAUSES) && place_extra_ns(&contrast.items[i]) > 0;
         i++) {
        struct frame_cause cause = times.zones.items[contrast.items[i].id].cause;
        cause.usual_ns = contrast.items[i].usual_ns;
        cause.extra_ns = place_extra_ns(&contrast.items[i]);
        cause.track = trace_lane(run->trace, cause.range.lane)->track;
        causes->items[causes->count++] = cause;
    }
    free(contrast.items);
    free_times(&times);
}

void causes_of_frame(const struct run *run, size_t frame, struct frame_causes *causes) {
    if (trace_has(run->trace, HAS_LANES))
        causes_among_zones(run, frame, run_hidden(run), causes);
    else
        kept_causes_of_frame(run, frame, causes);
}

const struct frame_cause *causes_chief(const struct run *run, const struct frame_causes *causes) {
    struct place places[MAX_CAUSES];
    for (size_t i = 0; i < causes->count; i++) {
        const struct frame_cause *cause = &causes->items[i];
        const bool is_nested =
            cause->range.lane == NO_ID || trace_lane(run->trace, cause->range.lane)->kind == LANE_NESTED;
        places[i] = (struct place){.is_background = cause->track != run_frames(run)->track || !is_nested,
                                   .ns = cause->extra_ns};
    }
    const struct place *chief = contrast_chief(&(struct contrast){places, causes->count, 0}, OWN_TIMES, 0);
    return chief ? &causes->items[chief - places] : NULL;
}
