/* From a marker to frames and phases. */
#include <math.h>
#include <string.h>

#include "core/analysis/frames/backlog.h"
#include "core/analysis/run.h"
#include "core/analysis/zones/zone_ranges.h"

/* The marker's ranges on one process's threads. */
struct found_frames {
    ARRAY(struct turn) turns;
    uint32_t pid, track;
};

static void find_in_lane(const struct run *run, uint32_t id, const bool *is_marker,
                         struct found_frames *found) {
    const struct lane *lane = trace_lane(run->trace, id);
    for (size_t i = 0; lane_is_measured(lane) && i < lane->count; i++) {
        if (run->marker.zones.count == 1)
            i = lane_find_name(lane, i, lane->count, run->marker.zones.items[0]);
        if (i < lane->count && is_marker[lane->name[i]])
            ARRAY_PUSH(found->turns, (struct turn){lane_span(lane, i), {id, i}});
    }
}

/* Consumes the tracks of one process, from `*track` on. */
static struct found_frames find_in_process(const struct run *run, const bool *is_marker, uint32_t *track) {
    const struct trace *trace = run->trace;
    struct found_frames found = {.pid = trace->tracks.items[*track].process->pid, .track = NO_ID};
    size_t most = 0, first_of_most = 0;
    for (; *track < trace->tracks.count && trace->tracks.items[*track].process->pid == found.pid; ++*track) {
        const struct track *owner = &trace->tracks.items[*track];
        const size_t before = found.turns.count;
        for (uint32_t id = owner->first_lane; id < owner->first_lane + owner->lane_count; id++)
            find_in_lane(run, id, is_marker, &found);
        const bool has_main = found.track != NO_ID && trace->tracks.items[found.track].thread.is_main;
        if (found.turns.count - before <= most || (run->marker.source == MARKER_RANGE && has_main)) continue;
        found.track = *track;
        most = found.turns.count - before;
        first_of_most = before;
    }
    /* A detected loop is one thread's, though another thread may use the name. */
    if (run->marker.source == MARKER_RANGE && most) {
        memmove(found.turns.items, found.turns.items + first_of_most, most * sizeof *found.turns.items);
        found.turns.count = most;
    }
    return found;
}

/* The last frame has no successor to end it, so it gets the usual gap. */
static void extend_to_next(struct frames *frames, const struct capture *capture) {
    const size_t last = frames->count - 1;
    int64_t *gaps_ns = memory_alloc(last, sizeof *gaps_ns);
    for (size_t i = 0; i < last; i++) {
        frames->end_ns[i] = MAX(frames->own_end_ns[i], frames->start_ns[i + 1]);
        gaps_ns[i] = frames->end_ns[i] - frames->own_end_ns[i];
    }
    const int64_t gap_ns = select_median(gaps_ns, last),
                  room_ns = capture->has_duration ? capture->duration_ns - frames->end_ns[last] : gap_ns;
    frames->end_ns[last] += CLAMP(room_ns, 0, gap_ns);
    free(gaps_ns);
}

static void take_frames(struct frames *frames, const struct run *run, const struct turn *turns,
                        size_t count) {
    frames->count = count;
    frames->frame_model = run->frame_model;
    frames->start_ns = memory_alloc(count, sizeof *frames->start_ns);
    frames->end_ns = memory_alloc(count, sizeof *frames->end_ns);
    frames->ranges = memory_alloc(count, sizeof *frames->ranges);
    frames->by_length = memory_alloc(count, sizeof *frames->by_length);
    for (size_t i = 0; i < count; i++) {
        frames->ranges[i] = turns[i].range;
        frames->start_ns[i] = turns[i].span.start_ns;
        frames->end_ns[i] = turns[i].span.end_ns;
    }
    frames->own_end_ns = run->frame_model == FRAME_MODEL_LOOP
                             ? memory_copy(frames->end_ns, count, sizeof(int64_t))
                             : frames->end_ns;
    if (run->frame_model == FRAME_MODEL_LOOP) extend_to_next(frames, &run->trace->capture);
    backlog_find(frames, run->trace);
    frames_sort(frames);
    frames->loading_above_ns = run->query->spike_factor * (double)frames->median_ns;
    if (run->frame_model == FRAME_MODEL_LOOP && !run->query->spikes_load) {
        while (frames_is_loading(frames, frames->warm_up)) frames->warm_up++;
        frames->loading_above_ns = INFINITY;
    }
    frames->whole = frames_describe(frames, &(struct limit){0});
}

static void find_phases(struct frames *frames, const struct trace *trace) {
    int64_t first_ns = frames->start_ns[0], last_frame_ns = frames_drain(frames).end_ns;
    for (size_t i = 0; i < frames->count; i++) last_frame_ns = MAX(last_frame_ns, frames->end_ns[i]);
    int64_t last_ns = last_frame_ns;
    for (size_t i = 0; i < trace->processes.count; i++)
        if (frames->pid == NO_ID || trace->processes.items[i].pid == frames->pid)
            first_ns = MIN(first_ns, frames->frame_model == FRAME_MODEL_LOOP
                                         ? trace->events_span.start_ns
                                         : trace->processes.items[i].first_row_ns);
    for (size_t i = 0; i < trace->lanes.count; i++) {
        const struct lane *lane = &trace->lanes.items[i];
        if (lane_is_measured(lane) &&
            (frames->pid == NO_ID || trace_track_of(trace, lane)->process->pid == frames->pid))
            last_ns = MAX(last_ns, lane->end_ns[lane->count - 1]);
    }
    /* Kit's recipe goes by the ranges. Any other program starts and stops with whatever it first and last
     * did. */
    if (frames->frame_model == FRAME_MODEL_LOOP) last_ns = MAX(last_ns, trace->events_span.end_ns);
    frames->startup = (struct span){MIN(MAX(first_ns, 0), frames->start_ns[0]), frames->start_ns[0]};
    frames->shutdown = (struct span){last_frame_ns, last_ns};
}

static void free_lists(struct frames *frames) {
    if (frames->own_end_ns != frames->end_ns) free(frames->own_end_ns);
    free(frames->start_ns);
    free(frames->end_ns);
    free(frames->queued_ns);
    free(frames->ranges);
    free(frames->by_length);
}

static void release_frames(void *result) {
    struct frames *frames = result;
    for (size_t i = 0; i < frames->processes.count; i++) {
        if (frames->processes.items[i].own) free_lists(frames->processes.items[i].own);
        free(frames->processes.items[i].own);
    }
    free_lists(frames);
    free(frames->processes.items);
}

/* PyTorch's profiler opens one more step at the last call of step(), and closes it on its way out. */
static bool ends_in_stub(const struct found_frames *found) {
    enum { STUB_ONE_IN = 20 };
    const int64_t last_ns = span_length(ARRAY_LAST(found->turns).span);
    for (size_t i = 0; i + 1 < found->turns.count; i++)
        if (last_ns >= span_length(found->turns.items[i].span) / STUB_ONE_IN) return false;
    return found->turns.count > 1;
}

static void take_ranges(struct frames *frames, const struct run *run) {
    const uint32_t pid = run->chosen_pid;
    bool *is_marker = memory_zeroed(run_zone_count(run), sizeof *is_marker);
    for (size_t i = 0; i < run->marker.zones.count; i++) is_marker[run->marker.zones.items[i]] = true;
    for (uint32_t track = 0; track < run->trace->tracks.count;) {
        struct found_frames found = find_in_process(run, is_marker, &track);
        if (!found.turns.count) continue;
        struct frames *own =
            !frames->count && (pid == NO_ID || pid == found.pid) ? frames : memory_zeroed(1, sizeof *own);
        sort_by_leading_time(found.turns.items, found.turns.count, sizeof(struct turn));
        if (run->marker.source == MARKER_FRAMEWORK && run->frame_model == FRAME_MODEL_LOOP &&
            ends_in_stub(&found))
            found.turns.count--;
        own->track = found.track;
        take_frames(own, run, found.turns.items, found.turns.count);
        ARRAY_PUSH(frames->processes, (struct process_frames){found.pid, own == frames ? NULL : own});
        free(found.turns.items);
    }
    free(is_marker);
    if (frames->processes.count == 1) {
        if (frames->processes.items[0].own) free_lists(frames->processes.items[0].own);
        free(frames->processes.items[0].own);
        ARRAY_FREE(frames->processes);
    }
    if (frames->processes.count && pid == NO_ID) frames->pid = frames->processes.items[0].pid;
}

static void *make_frames(const struct run *run, struct task *task) {
    (void)task;
    struct frames *frames = memory_alloc(1, sizeof *frames);
    *frames = (struct frames){.frame_model = run->frame_model, .track = NO_ID, .pid = run->chosen_pid};
    if (run->marker.zones.count) take_ranges(frames, run);
    if (run->marker.turns.count) {
        frames->track = trace_lane(run->trace, run->marker.turns.items[0].range.lane)->track;
        take_frames(frames, run, run->marker.turns.items, run->marker.turns.count);
    }
    if (frames->count) find_phases(frames, run->trace);
    return frames;
}

const struct analysis frames_analysis = {.inputs = QUERY_MARKER | QUERY_PROCESS | QUERY_FRAME_MODEL,
                                         .make = make_frames,
                                         .release = release_frames};
