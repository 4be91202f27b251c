/* The work of a rank that its steps on the host do not cover: what the GPU still has to do when each ends,
 * and what follows the last. */
#include "core/analysis/ranks/reduction.h"
#include "core/model/launches.h"

/* A GPU that falls behind by less than one part in this many of the loop keeps up with it. */
enum { BEHIND_ONE_IN = 100 };

static int64_t end_of(struct step step) {
    return step.start_ns + step.length_ns;
}

/* Sets when the work that was launched in each step ends. Returns how far behind the GPU is as the first
 * begins. */
static int64_t find_work_ends(const struct reduction *reduction, int64_t *ends_ns) {
    const struct trace *trace = reduction->run->trace;
    const struct rank *rank = reduction->rank;
    const int64_t start_ns = rank->steps.items[0].start_ns;
    int64_t behind_ns = 0, first_work_ns = INT64_MAX, first_delay_ns = 0;
    size_t cursor = 0;
    for (struct launch_walk walk = {.trace = trace}; launch_walk_next(&walk);) {
        if (!reduction_has_track(reduction, trace_track_of(trace, walk.lane))) continue;
        const uint32_t step = rank_step_at(rank, &cursor, walk.call_ns);
        if (walk.call_ns < start_ns) behind_ns = MAX(behind_ns, walk.work.end_ns - start_ns);
        if (step == NO_ID) continue;
        ends_ns[step] = MAX(ends_ns[step], walk.work.end_ns);
        if (walk.work.start_ns < first_work_ns) first_delay_ns = walk.work.start_ns - walk.call_ns;
        first_work_ns = MIN(first_work_ns, walk.work.start_ns);
    }
    /* Work from before the recording may be missing, but the first that was recorded had to wait for it. */
    return MAX(behind_ns, first_delay_ns);
}

/* Returns when the last step's work ends. */
static int64_t add_queued(const struct reduction *reduction) {
    struct rank *rank = reduction->rank;
    int64_t *ends_ns = memory_zeroed(rank->steps.count, sizeof *ends_ns);
    int64_t behind_ns = find_work_ends(reduction, ends_ns),
            done_ns = rank->steps.items[0].start_ns + behind_ns;
    for (size_t i = 0; i < rank->steps.count; i++) {
        struct step *step = &rank->steps.items[i];
        done_ns = MAX(MAX(done_ns, ends_ns[i]), end_of(*step));
        step->queued_ns = done_ns - end_of(*step) - behind_ns;
        behind_ns += step->queued_ns;
    }
    const struct step total = rank_total(rank);
    for (size_t i = 0; total.queued_ns <= total.length_ns / BEHIND_ONE_IN && i < rank->steps.count; i++)
        rank->steps.items[i].queued_ns = 0;
    free(ends_ns);
    return done_ns;
}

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

void reduction_add_overhang(const struct reduction *reduction) {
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
    const int64_t done_ns = rank->has_steps ? add_queued(reduction) : finished_ns;
    rank->after_loop_ns = MAX(MAX(finished_ns, open_ns) - done_ns, 0);
}
