/* The work of a rank that follows its last step. */
#include "core/analysis/ranks/reduction.h"

/* A process without steps of its own works for all the ranks. */
static bool works_for_rank(const struct reduction *reduction, const struct track *track) {
    const struct frames *frames = run_frames(reduction->run);
    if (reduction_has_track(reduction, track)) return true;
    for (size_t i = 0; i < frames->processes.count; i++)
        if (frames->processes.items[i].pid == track->process->pid) return false;
    return true;
}

/* Of the last range that is no noise, or the last GPU work; INT64_MIN if the lane has neither. */
static int64_t work_end_ns(const struct run *run, const struct lane *lane) {
    size_t count = lane_is_measured(lane) || lane->kind == LANE_GPU ? lane->count : 0;
    while (count && lane_names_zones(lane) && run_hidden(run)[lane->name[count - 1]]) count--;
    return count ? lane->end_ns[count - 1] : INT64_MIN;
}

void reduction_add_overhang(const struct reduction *reduction, const struct frames *frames) {
    const struct trace *trace = reduction->run->trace;
    struct rank *rank = reduction->rank;
    /* An unfinished range that began before the last step did is around the loop, and lasts through the
     * shutdown. */
    const int64_t open_from_ns = rank->has_steps ? ARRAY_LAST(rank->steps).start_ns : INT64_MIN;
    int64_t finished_ns = 0, open_ns = 0;
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++) {
        if (!lane->count || !works_for_rank(reduction, trace_track_of(trace, lane))) continue;
        finished_ns = MAX(finished_ns, work_end_ns(reduction->run, lane));
        if (lane->kind == LANE_UNFINISHED && lane->track == reduction->track &&
            lane->start_ns[lane->count - 1] >= open_from_ns)
            open_ns = MAX(open_ns, lane->end_ns[lane->count - 1]);
    }
    const int64_t done_ns = rank->has_steps ? ARRAY_LAST(rank->steps).start_ns +
                                                  ARRAY_LAST(rank->steps).length_ns + frames->drain_ns
                                            : finished_ns;
    rank->after_loop_ns = MAX(MAX(finished_ns, open_ns) - done_ns, 0);
}
