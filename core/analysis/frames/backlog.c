#include "core/analysis/frames/backlog.h"

#include "core/model/launches.h"

/* A GPU keeps up with the loop if it ends less than a hundredth of it further behind than it began, and if
 * its lag moves from frame to frame by less than a tenth of a frame. */
enum { BEHIND_ONE_IN = 100, MOVING_ONE_IN = 10 };

#define NO_WORK INT64_MIN

/* Sets when the work that each frame launched ends. Returns how far behind the GPU is as the first begins. */
static int64_t find_work_ends(const struct frames *frames, const struct trace *trace, int64_t *ends_ns) {
    const struct process *process = trace->tracks.items[frames->track].process;
    const int64_t start_ns = frames->start_ns[0];
    int64_t earlier_ns = 0, first_work_ns = INT64_MAX, first_delay_ns = 0;
    for (size_t i = 0; i < frames->count; i++) ends_ns[i] = NO_WORK;
    size_t next = 0;
    for (struct launch_walk walk = {.trace = trace}; launch_walk_next(&walk);) {
        if (trace_track_of(trace, walk.calls)->process != process) continue;
        if (next && walk.call_ns < frames->start_ns[next - 1]) next = 0;
        next = search_ahead(frames->start_ns, next, frames->count, walk.call_ns + 1);
        if (!next) earlier_ns = MAX(earlier_ns, walk.work.end_ns - start_ns);
        if (!next || walk.call_ns >= frames_turn_end_ns(frames, next - 1)) continue;
        ends_ns[next - 1] = MAX(ends_ns[next - 1], walk.work.end_ns);
        if (walk.work.start_ns < first_work_ns) first_delay_ns = walk.work.start_ns - walk.call_ns;
        first_work_ns = MIN(first_work_ns, walk.work.start_ns);
    }
    /* Work from before the recording may be missing, but the first that was recorded had to wait for it. */
    return MAX(earlier_ns, first_delay_ns);
}

/* Sets when each frame is done at the latest: work that outlasts all of a later frame's, such as a copy in
 * the background, does not hold the loop up. Returns the first of those times. */
static int64_t drop_background_work(const struct frames *frames, const int64_t *ends_ns, int64_t *limits_ns) {
    int64_t limit_ns = INT64_MAX;
    for (size_t i = frames->count; i-- > 0;) {
        if (ends_ns[i] != NO_WORK) limit_ns = MIN(limit_ns, MAX(ends_ns[i], frames_turn_end_ns(frames, i)));
        limits_ns[i] = limit_ns;
    }
    return limit_ns;
}

void backlog_find(struct frames *frames, const struct trace *trace) {
    if (!trace->edges[EDGE_LAUNCH].count || frames->overlap) return;
    int64_t *ends_ns = memory_alloc(frames->count, sizeof *ends_ns),
            *queued_ns = memory_alloc(frames->count, sizeof *queued_ns);
    int64_t lag_ns = find_work_ends(frames, trace, ends_ns);
    const int64_t first_done_ns = drop_background_work(frames, ends_ns, queued_ns);
    if (first_done_ns != INT64_MAX) lag_ns = MIN(lag_ns, first_done_ns - frames->start_ns[0]);
    int64_t total_ns = 0, net_ns = 0, moved_ns = 0;
    for (size_t i = 0; i < frames->count; i++) {
        const int64_t end_ns = frames_turn_end_ns(frames, i), length_ns = end_ns - frames->start_ns[i];
        /* A frame that launches nothing leaves the lag as it was, until work that was launched later is done.
         */
        const int64_t limit_ns = queued_ns[i], done_ns = ends_ns[i] != NO_WORK ? limit_ns
                                                         : limit_ns == INT64_MAX
                                                             ? end_ns
                                                             : MIN(end_ns + lag_ns, limit_ns);
        queued_ns[i] = MAX(MAX(done_ns - end_ns, 0) - lag_ns, MIN(1 - length_ns, 0));
        lag_ns = frames->breaks && frames->breaks[i] ? 0 : lag_ns + queued_ns[i];
        total_ns += length_ns;
        net_ns += queued_ns[i];
        moved_ns += llabs(queued_ns[i]);
    }
    free(ends_ns);
    if (net_ns <= total_ns / BEHIND_ONE_IN && moved_ns <= total_ns / MOVING_ONE_IN) {
        free(queued_ns);
        return;
    }
    frames->queued_ns = queued_ns;
    frames->drain_ns = lag_ns;
}
