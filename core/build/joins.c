#include "core/build/joins.h"

#include "core/base/shares.h"
#include "core/knowledge/knowledge.h"

static void widen(struct span *life, int64_t start_ns, int64_t end_ns) {
    *life = (struct span){MIN(life->start_ns, start_ns), MAX(life->end_ns, end_ns)};
}

/* From the thread's first event or sample to its last. It ends before it starts if there are none. */
static struct span life_of(const struct trace *trace, const struct track *track) {
    struct span life = {INT64_MAX, INT64_MIN};
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (lane->count) widen(&life, lane->start_ns[0], lane->end_ns[lane->count - 1]);
    }
    const struct samples *samples = &track->samples[STACKS_NATIVE];
    if (samples->count) widen(&life, samples->time_ns[0], samples->time_ns[samples->count - 1]);
    return life;
}

/* A join that takes most of the run; else an empty span. */
static struct span long_join_of(const struct trace *trace, const struct track *waiter) {
    const double least_ns = CHIEF_SHARE * (double)span_length(trace->events_span);
    for (uint32_t id = waiter->first_lane; id < waiter->first_lane + waiter->lane_count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        for (size_t i = 0; lane->kind == LANE_OS && i < lane->count; i++)
            if ((double)span_length(lane_span(lane, i)) >= least_ns &&
                known_name_find(JOIN_CALLS, trace_label(trace, lane, i)))
                return lane_span(lane, i);
    }
    return (struct span){0};
}

/* Of the threads that live through nearly all of the join, the one whose end is nearest to the join's. */
static struct track *joined_thread(const struct trace *trace, const struct track *waiter, struct span join) {
    struct track *best = NULL;
    int64_t best_gap_ns = INT64_MAX;
    for (struct track *track = trace->tracks.items; track < ARRAY_END(trace->tracks); track++) {
        if (track == waiter || track->process != waiter->process || track->is_stream ||
            track->thread.is_profilers)
            continue;
        const struct span life = life_of(trace, track);
        const struct span both = {MAX(life.start_ns, join.start_ns), MIN(life.end_ns, join.end_ns)};
        if (both.start_ns > both.end_ns || ratio(span_length(both), span_length(join)) < NEARLY_ALL) continue;
        const int64_t gap_ns = llabs(life.end_ns - join.end_ns);
        if (gap_ns < best_gap_ns) best = track;
        best_gap_ns = MIN(best_gap_ns, gap_ns);
    }
    return best;
}

void joins_find_stand_ins(struct trace *trace) {
    for (const struct process *process = trace->processes.items; process < ARRAY_END(trace->processes);
         process++) {
        if (process->main_track == NO_ID) continue;
        const struct track *waiter = &trace->tracks.items[process->main_track];
        const struct span join = long_join_of(trace, waiter);
        struct track *joined = span_length(join) > 0 ? joined_thread(trace, waiter, join) : NULL;
        if (joined) joined->thread.stands_for_main = true;
    }
}
