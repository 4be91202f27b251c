#include "core/analysis/waits/waiting.h"

#include "core/analysis/run.h"
#include "core/analysis/zones/zone_stats.h"

/* Frames are whole even where the last one reaches past the last event. */
static struct span bounds_of(const struct run *run) {
    struct span bounds = run->trace->events_span;
    if (run_frames(run)->count) bounds.end_ns = MAX(bounds.end_ns, run_frames(run)->epilogue.start_ns);
    return bounds;
}

static void *make_breakdown(const struct run *run, struct task *task) {
    (void)task;
    struct loop_breakdown breakdown = {.track = run_lead_track(run)};
    if (breakdown.track != NO_ID)
        breakdown.breakdown = waits_breakdown_of_scope(&run_states(run)->tracks[breakdown.track],
                                                       run_scope(run), bounds_of(run));
    breakdown.total_ns = breakdown.breakdown.ns[STATE_RUNNING] + breakdown_waiting_ns(&breakdown.breakdown);
    return memory_copy(&breakdown, 1, sizeof breakdown);
}

const struct analysis breakdown_analysis = {
    .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) | NEEDS(STATES), .make = make_breakdown};

struct waiting_totals {
    const struct trace *trace;
    const struct states *states;
    const struct scope *scope;
    uint32_t lead;
    struct zone_waiting *by_worker[TASK_MAX_THREADS];
};

static int64_t waited_in(struct wait_sweep *sweep, struct span span) {
    const int64_t before_ns = wait_sweep_to(sweep, span.start_ns);
    return wait_sweep_to(sweep, span.end_ns) - before_ns;
}

static void add_up_lane(void *context, size_t id, size_t worker) {
    struct waiting_totals *totals = context;
    const struct lane *lane = trace_lane(totals->trace, (uint32_t)id),
                      *children = trace_child_lane(totals->trace, lane);
    struct wait_sweep own = {.waits = &totals->states->tracks[lane->track]}, inner = own;
    if (!own.waits->count || !lane_is_measured(lane) || !totals->scope->tracks[lane->track]) return;
    if (!totals->by_worker[worker])
        totals->by_worker[worker] =
            memory_zeroed(pool_count(&totals->trace->zones), sizeof(struct zone_waiting));
    size_t child = 0;
    for (struct scope_walk walk = scope_walk_lane(totals->scope, lane); scope_walk_next(&walk);) {
        for (size_t i = walk.from; i < walk.to; i++) {
            int64_t waited_ns = waited_in(&own, lane_span(lane, i));
            if (!waited_ns) continue;
            if (children) child = search_ahead(children->start_ns, child, children->count, lane->start_ns[i]);
            for (; children && child < children->count && children->start_ns[child] < lane->end_ns[i];
                 child++)
                waited_ns -= waited_in(&inner, lane_span(children, child));
            totals->by_worker[worker][lane->name[i]].ns += waited_ns;
            totals->by_worker[worker][lane->name[i]].lead_ns += lane->track == totals->lead ? waited_ns : 0;
        }
    }
}

static void *make_zone_waiting(const struct run *run, struct task *task) {
    struct waiting_totals totals = {
        .trace = run->trace, .states = run_states(run), .scope = run_scope(run), .lead = run_lead_track(run)};
    struct zone_waiting *zones = memory_zeroed(run_zone_count(run), sizeof *zones);
    if (totals.states->shows_any_wait) task_run(task, run->trace->lanes.count, add_up_lane, &totals);
    for (size_t worker = 0; worker < TASK_MAX_THREADS; worker++) {
        for (uint32_t zone = 0; totals.by_worker[worker] && zone < run_zone_count(run); zone++) {
            zones[zone].ns += totals.by_worker[worker][zone].ns;
            zones[zone].lead_ns += totals.by_worker[worker][zone].lead_ns;
        }
        free(totals.by_worker[worker]);
    }
    return zones;
}

const struct analysis zone_waiting_analysis = {.stage = "Adding up waits",
                                               .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) |
                                                        NEEDS(STATES),
                                               .make = make_zone_waiting};

static void *make_calls(const struct run *run, struct task *task) {
    const struct trace *trace = run->trace;
    struct tallies *calls = memory_zeroed(1, sizeof *calls);
    ARRAY_RESERVE(*calls, 1);
    for (uint32_t id = 0; id < trace->lanes.count && task_continues(task); id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (!kind_is(lane->kind, KIND_API_CALL) || !run_scope(run)->tracks[lane->track]) continue;
        for (struct scope_walk walk = scope_walk_lane(run_scope(run), lane); scope_walk_next(&walk);) {
            for (size_t i = walk.from; i < walk.to; i++)
                tallies_add_event(calls, lane->name[i], trace, (struct range_ref){id, i});
        }
    }
    tallies_sort(calls);
    return calls;
}

const struct analysis calls_analysis = {.needs = NEEDS(EXTENT), .make = make_calls, .release = release_array};
