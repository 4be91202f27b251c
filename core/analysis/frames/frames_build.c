/* From a marker to frames and phases. */
#include <math.h>
#include <string.h>

#include "core/analysis/frames/backlog.h"
#include "core/analysis/frames/step_names.h"
#include "core/analysis/run.h"
#include "core/analysis/zones/zone_ranges.h"

/* Frames are requests if one in this many begins before all the earlier ones have ended. */
enum { OVERLAPPING_ONE_IN = 10 };

/* The marker's ranges on one process's threads. */
struct found_frames {
    const struct scope *windows;
    ARRAY(uint32_t) events;
    uint32_t pid, track;
};

static void find_in_lane(const struct run *run, uint32_t id, const bool *is_marker,
                         struct found_frames *found) {
    const struct lane *lane = trace_lane(run->trace, id);
    for (size_t i = 0; lane_is_measured(lane) && i < lane->count; i++) {
        if (run->marker.zones.count == 1)
            i = lane_find_name(lane, i, lane->count, run->marker.zones.items[0]);
        if (i < lane->count && is_marker[lane->name[i]] && windows_hold(found->windows, lane->start_ns[i]))
            ARRAY_PUSH(found->events, trace_event_of(run->trace, (struct range_ref){id, i}));
    }
}

/* Consumes the tracks of one process, from `*track` on. */
static struct found_frames find_in_process(const struct run *run, const struct scope *windows,
                                           const bool *is_marker, uint32_t *track) {
    const struct trace *trace = run->trace;
    struct found_frames found = {
        .windows = windows, .pid = trace->tracks.items[*track].process->pid, .track = NO_ID};
    size_t most = 0, first_of_most = 0;
    bool has_main = false;
    for (; *track < trace->tracks.count && trace->tracks.items[*track].process->pid == found.pid; ++*track) {
        const struct track *owner = &trace->tracks.items[*track];
        const size_t before = found.events.count;
        for (uint32_t id = owner->first_lane; id < owner->first_lane + owner->lane_count; id++)
            find_in_lane(run, id, is_marker, &found);
        if (found.events.count - before <= most || has_main) continue;
        /* Where the main thread recorded nothing, `is_main` is only a guess. */
        has_main = run->marker.source == MARKER_RANGE && owner->thread.tid == found.pid;
        found.track = *track;
        most = found.events.count - before;
        first_of_most = before;
    }
    /* A detected loop of the main thread is that thread's, though another may use the name. Helper threads
     * that share a name are a pool. */
    if (has_main) {
        memmove(found.events.items, found.events.items + first_of_most, most * sizeof *found.events.items);
        found.events.count = most;
    }
    return found;
}

/* A frame with no successor to end it gets the usual gap. */
static void extend_to_next(struct frames *frames, const struct capture *capture) {
    int64_t *gaps_ns = memory_alloc(frames->count, sizeof *gaps_ns);
    size_t gaps = 0;
    for (size_t i = 0; i < frames->count; i++) {
        if (!frames_has_successor(frames, i)) continue;
        frames->end_ns[i] = MAX(frames->own_end_ns[i], frames->start_ns[i + 1]);
        gaps_ns[gaps++] = frames->end_ns[i] - frames->own_end_ns[i];
    }
    const int64_t gap_ns = select_median(gaps_ns, gaps);
    for (size_t i = 0; i < frames->count; i++) {
        if (frames_has_successor(frames, i)) continue;
        const int64_t room_ns = i + 1 < frames->count   ? frames->start_ns[i + 1] - frames->end_ns[i]
                                : capture->has_duration ? capture->duration_ns - frames->end_ns[i]
                                                        : gap_ns;
        frames->end_ns[i] += CLAMP(room_ns, 0, gap_ns);
    }
    free(gaps_ns);
}

static bool frames_overlap(const struct frames *frames) {
    size_t count = 0;
    int64_t covered_ns = INT64_MIN;
    for (size_t i = 0; i < frames->count; i++) {
        /* A step that only reaches a little into the next is still a step. */
        count += covered_ns > frames->start_ns[i] + span_length(frames_span(frames, i)) / OVERLAPPING_ONE_IN;
        covered_ns = MAX(covered_ns, frames->end_ns[i]);
    }
    return count * OVERLAPPING_ONE_IN > frames->count;
}

/* The least by which the program's numbers rise: it may count samples, or mark only some steps. */
static int64_t stride_of(const struct frames *frames) {
    int64_t stride = INT64_MAX;
    for (size_t i = 1; frames->numbers && i < frames->count; i++)
        stride = MIN(stride, frames->numbers[i] - frames->numbers[i - 1]);
    return stride;
}

/* The loop breaks off at the end of a window, and where the program's numbers jump. */
static void find_breaks(struct frames *frames, const struct scope *windows) {
    const int64_t stride = stride_of(frames);
    const bool may_jump = frames->numbers && frames->frame_model == FRAME_MODEL_LOOP && !frames->overlap;
    for (size_t i = 0, window = 0; (may_jump || scope_count(windows) > 1) && i + 1 < frames->count; i++) {
        window = search_ahead(windows->end_ns.items, window, scope_count(windows), frames->start_ns[i] + 1);
        const bool leaves =
            window < scope_count(windows) && frames->start_ns[i + 1] >= windows->end_ns.items[window];
        if (!leaves && !(may_jump && frames->numbers[i + 1] - frames->numbers[i] >= 2 * stride)) continue;
        if (!frames->breaks) frames->breaks = memory_zeroed(frames->count, sizeof *frames->breaks);
        frames->breaks[i] = 1;
    }
}

static void find_warm_up(struct frames *frames, const struct query *query) {
    frames->loading_above_ns = query->spike_factor * (double)frames->median_ns;
    if (frames->frame_model != FRAME_MODEL_LOOP || query->spikes_load) return;
    frames->loading_above_ns = INFINITY;
    while (frames_exceeds_usual(frames, frames->warm_up, STALL_FACTOR)) frames->warm_up++;
}

static void make_room(struct frames *frames, size_t count) {
    frames->start_ns = memory_alloc_bulk(count, sizeof *frames->start_ns);
    frames->end_ns = memory_alloc_bulk(count, sizeof *frames->end_ns);
    frames->events = memory_alloc_bulk(count, sizeof *frames->events);
}

static void add_frame(struct frames *frames, struct span span, uint32_t event) {
    frames->start_ns[frames->count] = span.start_ns;
    frames->end_ns[frames->count] = span.end_ns;
    frames->events[frames->count++] = event;
}

static void finish_frames(struct frames *frames, const struct run *run, const struct scope *windows) {
    frames->frame_model = run->frame_model;
    const bool has_steps = run->frame_model == FRAME_MODEL_LOOP;
    frames->overlap = has_steps && frames_overlap(frames);
    frames->numbers = step_numbers_find(frames, run->trace);
    find_breaks(frames, windows);
    frames->own_end_ns = frames->end_ns;
    if (has_steps && !frames->overlap) {
        frames->own_end_ns = memory_copy(frames->end_ns, frames->count, sizeof(int64_t));
        extend_to_next(frames, &run->trace->capture);
        frames->kinds = step_kinds_find(frames, run->trace);
    }
    backlog_find(frames, run->trace);
    frames_measure(frames);
    find_warm_up(frames, run->query);
    frames->whole = frames_describe(frames, &(struct limit){0});
}

/* The end of the last real work that begins after the loop: an evaluation, a learner's update, or kernels. */
static int64_t find_work_end_ns(const struct frames *frames, const struct trace *trace, int64_t loop_end_ns) {
    const struct track *own = &trace->tracks.items[frames->track];
    int64_t end_ns = loop_end_ns;
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++) {
        const struct track *track = trace_track_of(trace, lane);
        const bool is_gpu = lane->kind == LANE_GPU && track->process == own->process;
        if (!is_gpu && (track != own || !lane_is_measured(lane))) continue;
        for (size_t i = lane->count; i-- > 0 && lane->end_ns[i] > end_ns &&
                                     lane->start_ns[i] >= frames->own_end_ns[frames->count - 1];)
            if (is_gpu ? work_computes(trace_operation_at(trace, lane, i)->kind)
                       : known_name_find(EVALUATION_WORDS, trace_label(trace, lane, i)) ||
                             known_name_find(POLICY_UPDATES, trace_label(trace, lane, i)))
                end_ns = lane->end_ns[i];
    }
    return end_ns - loop_end_ns > frames->median_ns ? end_ns : loop_end_ns;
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
    frames->epilogue = (struct span){last_frame_ns, frames->frame_model == FRAME_MODEL_LOOP
                                                        ? find_work_end_ns(frames, trace, last_frame_ns)
                                                        : last_frame_ns};
    frames->shutdown = (struct span){frames->epilogue.end_ns, MAX(last_ns, frames->epilogue.end_ns)};
}

static void free_lists(struct frames *frames) {
    if (frames->own_end_ns != frames->end_ns) free(frames->own_end_ns);
    free(frames->start_ns);
    free(frames->end_ns);
    free(frames->queued_ns);
    free(frames->kinds);
    free(frames->numbers);
    free(frames->breaks);
    free(frames->sorted_ends_ns);
    free(frames->events);
}

static void release_frames(void *result) {
    struct frames *frames = result;
    for (size_t i = 0; i < frames->processes.count; i++) {
        if (frames->processes.items[i].own) free_lists(frames->processes.items[i].own);
        free(frames->processes.items[i].own);
    }
    free_lists(frames);
    free(frames->processes.items);
    scope_free(&frames->windows);
}

/* PyTorch's profiler opens one more step at the last call of step(), and closes it on its way out. */
static bool ends_in_stub(const struct frames *frames) {
    enum { STUB_ONE_IN = 20 };
    const int64_t last_ns = span_length(frames_span(frames, frames->count - 1));
    for (size_t i = 0; i + 1 < frames->count; i++)
        if (last_ns >= span_length(frames_span(frames, i)) / STUB_ONE_IN) return false;
    return frames->count > 1;
}

static struct span span_of_event(const struct trace *trace, uint32_t event) {
    return trace_span_of(trace, trace_range_of(trace, event));
}

/* Frees what was found. */
static void take_found(struct frames *frames, const struct run *run, struct found_frames found) {
    ARRAY_SORT(found.events, event, key_rising(span_of_event(run->trace, *event).start_ns));
    make_room(frames, found.events.count);
    for (const uint32_t *event = found.events.items; event < ARRAY_END(found.events); event++)
        add_frame(frames, span_of_event(run->trace, *event), *event);
    free(found.events.items);
    if (known_name_find(FRAMEWORK_STEPS, run->marker.name) && run->marker.source == MARKER_FRAMEWORK &&
        run->frame_model == FRAME_MODEL_LOOP && ends_in_stub(frames))
        frames->count--;
    frames->track = found.track;
    finish_frames(frames, run, found.windows);
}

static void take_ranges(struct frames *frames, const struct run *run) {
    const uint32_t pid = run->chosen_pid;
    bool *is_marker = memory_zeroed(run_zone_count(run), sizeof *is_marker);
    for (size_t i = 0; i < run->marker.zones.count; i++) is_marker[run->marker.zones.items[i]] = true;
    for (uint32_t track = 0; track < run->trace->tracks.count;) {
        const struct found_frames found = find_in_process(run, &frames->windows, is_marker, &track);
        if (!found.events.count) continue;
        struct frames *own =
            !frames->count && (pid == NO_ID || pid == found.pid) ? frames : memory_zeroed(1, sizeof *own);
        take_found(own, run, found);
        ARRAY_PUSH(frames->processes, (struct process_frames){found.pid, own == frames ? NULL : own});
    }
    free(is_marker);
    if (frames->processes.count == 1) {
        if (frames->processes.items[0].own) free_lists(frames->processes.items[0].own);
        free(frames->processes.items[0].own);
        ARRAY_FREE(frames->processes);
    }
    if (frames->processes.count && pid == NO_ID) frames->pid = frames->processes.items[0].pid;
}

static void take_turns(struct frames *frames, const struct run *run) {
    make_room(frames, run->marker.turns.count);
    for (const struct turn *turn = run->marker.turns.items; turn < ARRAY_END(run->marker.turns); turn++)
        if (windows_hold(&frames->windows, turn->span.start_ns))
            add_frame(frames, turn->span,
                      turn->range.lane == NO_ID ? NO_ID : trace_event_of(run->trace, turn->range));
    if (!frames->count) return;
    frames->track = trace_lane(run->trace, run->marker.turns.items[0].range.lane)->track;
    finish_frames(frames, run, &frames->windows);
}

static void *make_frames(const struct run *run, struct task *task) {
    (void)task;
    struct frames *frames = memory_alloc(1, sizeof *frames);
    *frames = (struct frames){.frame_model = run->frame_model,
                              .track = NO_ID,
                              .pid = run->chosen_pid,
                              .windows = windows_find(run->trace, run->query)};
    if (run->marker.zones.count) take_ranges(frames, run);
    if (run->marker.turns.count) take_turns(frames, run);
    if (frames->count) find_phases(frames, run->trace);
    return frames;
}

const struct analysis frames_analysis = {.inputs = QUERY_MARKER | QUERY_PROCESS | QUERY_FRAME_MODEL,
                                         .make = make_frames,
                                         .release = release_frames};
