#include "core/analysis/thread_use.h"

static struct thread_use measure_thread(const struct run *run, uint32_t thread) {
    const struct track *track = &run->trace->tracks.items[thread];
    struct thread_use use = {0};
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        const struct lane *lane = trace_lane(run->trace, id);
        if (lane->kind == LANE_CALLS)
            use.calls += scope_count_times(run_scope(run), lane->start_ns, lane->count);
        int64_t lane_ns = 0;
        for (struct scope_walk walk = scope_walk_lane(run_scope(run), lane);
             lane_is_measured(lane) && scope_walk_next(&walk);) {
            use.ranges += walk.to - walk.from;
            /* Outer lanes hold the inner, so the first with a range in scope is enough. */
            for (size_t i = walk.from; !use.covered_ns && i < walk.to; i++)
                lane_ns += span_length(lane_span(lane, i));
        }
        use.covered_ns += lane_ns;
    }
    if (run->source != STACK_SOURCE_COUNT)
        use.samples = scope_count_times(run_scope(run), track->samples[run->source].time_ns,
                                        track->samples[run->source].count);
    return use;
}

static void *make_thread_use(const struct run *run, struct task *task) {
    (void)task;
    struct thread_use *uses = memory_alloc(run->trace->tracks.count, sizeof *uses);
    for (uint32_t id = 0; id < run->trace->tracks.count; id++) uses[id] = measure_thread(run, id);
    return uses;
}

const struct analysis thread_use_analysis = {
    .inputs = QUERY_SOURCE, .needs = NEEDS(EXTENT), .make = make_thread_use};
