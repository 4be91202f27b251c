/* Follows waits on the timeline: to what ended one, and along a frame's critical path. */
#include "tui/panes/timeline/timeline.h"

enum thread_state timeline_part_of(const struct timeline *timeline, struct range_ref range) {
    const struct lane *lane = trace_lane(timeline->trace, range.lane);
    const struct waits *waits = &run_states(timeline->run)->tracks[lane->track];
    const struct span span = lane_span(lane, range.index);
    const size_t at = waits_first_after(waits, span.end_ns - 1);
    if (at == waits->count) return STATE_RUNNING;
    /* A call inside another wait takes that one's meaning. */
    const bool is_inside = kind_is(lane->kind, KIND_API_CALL) && waits->start_ns[at] <= span.start_ns;
    return is_inside || waits->event[at] == trace_event_of(timeline->trace, range) ? waits->state[at]
                                                                                   : STATE_RUNNING;
}

/* The longest wait of the state in which the span waits most, or `count`. Of very many, only those around the
 * focus compete. */
static size_t chief_wait(const struct waits *waits, struct span span, int64_t focus_ns) {
    enum { MOST_EITHER_SIDE = 100000 };
    struct breakdown breakdown = waits_breakdown(waits, span);
    breakdown.ns[STATE_RUNNING] = 0;
    const enum thread_state state = breakdown_largest(&breakdown);
    const size_t middle = waits_first_after(waits, CLAMP(focus_ns, span.start_ns, span.end_ns)),
                 end = MIN(middle + MOST_EITHER_SIDE, waits->count);
    size_t chief = waits->count;
    int64_t chief_ns = 0;
    for (size_t at =
             MAX(waits_first_after(waits, span.start_ns), middle - MIN(middle, (size_t)MOST_EITHER_SIDE));
         at < end && waits->start_ns[at] < span.end_ns; at++) {
        const int64_t length_ns = span_length(span_clip(waits_span(waits, at), span));
        if (waits->state[at] != state || length_ns <= chief_ns) continue;
        chief = at;
        chief_ns = length_ns;
    }
    return chief;
}

static void say_why_not(const struct timeline *timeline, enum thread_state state) {
    view_say(timeline->view, state == STATE_SLEEP ? "A sleep ends by itself: nobody kept the thread waiting."
                             : state == STATE_PREEMPTED
                                 ? "The thread was off its CPU, and in no call. The capture does not say why."
                             : state == STATE_IO ? "That is I/O: no thread in the capture is seen to end it."
                             : state == STATE_COMMUNICATION
                                 ? "That waits for another rank, which is not in this capture."
                                 : "The capture does not tell what ended that wait.");
}

/* Holding the GIL and going idle say nothing of the work that was waited for, and noise is not drawn. For
 * those, it is the range that the thread was in. */
static struct range_ref work_behind(const struct timeline *timeline, struct range_ref ender,
                                    struct span wait) {
    const struct lane *lane = trace_lane(timeline->trace, ender.lane);
    const bool is_shown = skyline_rank(timeline->cache->skyline, ender.lane, ender.index) != RANK_HIDDEN;
    if (is_shown && kind_is(lane->kind, KIND_ANNOTATION | KIND_GPU_WORK)) return ender;
    const struct span during =
        kind_is(lane->kind, KIND_API_CALL)
            ? (struct span){wait.start_ns, CLAMP(lane->start_ns[ender.index], wait.start_ns, wait.end_ns)}
            : span_clip(lane_span(lane, ender.index), wait);
    const struct range_ref work = trace_innermost_at(
        timeline->trace, lane->track, during.start_ns + span_length(during) / 2, run_hidden(timeline->run));
    return work.lane != NO_ID ? work : is_shown ? ender : NO_RANGE;
}

/* The view stays as it is if it shows enough of the wait, so that the eye need not find its place again. */
static void go_to_ender(const struct timeline *timeline, struct range_ref ender, struct span wait) {
    enum { LEAST_COLUMNS = 4 };
    const uint32_t track = trace_lane(timeline->trace, ender.lane)->track;
    const struct range_ref work = work_behind(timeline, ender, wait);
    const struct span window = timeline_window(timeline);
    timeline->state->opened = wait;
    if (span_length(span_clip(wait, window)) < LEAST_COLUMNS * timeline->state->step_ns || work.lane == NO_ID)
        timeline_show_span(timeline, track, wait);
    timeline_visit_track(timeline, track);
    if (work.lane != NO_ID) timeline_select(timeline, work);
}

/* The wait of the loop's thread that the cursor's work on another thread ended: its place among that thread's
 * waits, or SIZE_MAX. */
static size_t find_waiter(const struct timeline *timeline, uint32_t track) {
    const struct run *run = timeline->run;
    const uint32_t lead = run_lead_track(run);
    const struct span span = timeline_cursor_span(timeline);
    if (lead == NO_ID || lead == track || !timeline_wants_track(timeline, lead) ||
        breakdown_largest((struct breakdown[]){waits_breakdown(&run_states(run)->tracks[track], span)}) !=
            STATE_RUNNING)
        return SIZE_MAX;
    const struct waits *waits = &run_states(run)->tracks[lead];
    const size_t at = chief_wait(waits, span, span.end_ns);
    const struct range_ref ender =
        at == waits->count ? NO_RANGE : chain_what_ended(run, lead, waits->start_ns[at]);
    if (ender.lane == NO_ID || trace_lane(run->trace, ender.lane)->track != track) return SIZE_MAX;
    const struct range_ref call = trace_range_of(run->trace, waits->event[at]);
    return skyline_rank(timeline->cache->skyline, call.lane, call.index) == RANK_HIDDEN ||
                   kind_is(trace_lane(run->trace, call.lane)->kind, KIND_UNDRAWN)
               ? SIZE_MAX
               : at;
}

static bool go_to_waiter(const struct timeline *timeline, uint32_t track) {
    const size_t at = find_waiter(timeline, track);
    if (at == SIZE_MAX) return false;
    const uint32_t lead = run_lead_track(timeline->run);
    const struct waits *waits = &run_states(timeline->run)->tracks[lead];
    view_remember(timeline->view);
    timeline_visit_track(timeline, lead);
    timeline_select(timeline, trace_range_of(timeline->trace, waits->event[at]));
    view_say(timeline->view, "This waited for that, for %s. e goes back.",
             units_time(span_length(waits_span(waits, at))).text);
    return true;
}

static bool is_on_ender(const struct timeline_state *state) {
    return state->cursor.lane == state->ender.lane && state->cursor.index == state->ender.index;
}

bool timeline_can_follow_wait(const struct timeline *timeline) {
    const uint32_t track = trace_lane(timeline->trace, timeline->state->cursor.lane)->track;
    if (is_on_ender(timeline->state) || find_waiter(timeline, track) != SIZE_MAX) return true;
    const struct waits *waits = &run_states(timeline->run)->tracks[track];
    const size_t at = chief_wait(waits, timeline_cursor_span(timeline), timeline->state->focus_ns);
    return at < waits->count && chain_what_ended(timeline->run, track, waits->start_ns[at]).lane != NO_ID;
}

void timeline_follow_wait(const struct timeline *timeline) {
    struct timeline_state *state = timeline->state;
    const struct range_ref cursor = state->cursor;
    if (is_on_ender(state)) {
        timeline_visit_track(timeline, trace_lane(timeline->trace, state->waiter.lane)->track);
        timeline_select(timeline, state->waiter);
        state->ender = NO_RANGE;
        state->opened = (struct span){0, 0};
        return;
    }
    const uint32_t track = trace_lane(timeline->trace, cursor.lane)->track;
    if (go_to_waiter(timeline, track)) return;
    const struct waits *waits = &run_states(timeline->run)->tracks[track];
    const size_t at = chief_wait(waits, timeline_cursor_span(timeline), state->focus_ns);
    if (at == waits->count) {
        view_say(timeline->view, run_states(timeline->run)->sees_thread_waits ? "There is no wait in this."
                                 : !trace_can_record(timeline->trace, RECORD_OS_CALLS)
                                     ? "No wait was recorded in this."
                                     : "No wait was recorded in this. Those for threads need " NSYS_OS_CALLS
                                       ".");
        return;
    }
    const struct span wait = waits_span(waits, at);
    const struct range_ref ender = chain_what_ended(timeline->run, track, wait.start_ns);
    if (ender.lane == NO_ID) {
        say_why_not(timeline, waits->state[at]);
        return;
    }
    if (!timeline_wants_track(timeline, trace_lane(timeline->trace, ender.lane)->track)) {
        view_say(timeline->view, "That is on a thread that is not chosen. Press t to choose it.");
        return;
    }
    view_remember(timeline->view);
    go_to_ender(timeline, ender, wait);
    state->waiter = cursor;
    state->ender = state->cursor;
    view_say(timeline->view, "This kept %s waiting%s for %s. e goes back.",
             short_name(timeline->trace->tracks.items[track].name).text,
             waits->state[at] == STATE_GIL_WAIT ? " on the GIL" : "", units_time(span_length(wait)).text);
}

void timeline_light_path(const struct timeline *timeline) {
    struct timeline_state *state = timeline->state;
    const struct frames *frames = run_frames(timeline->run);
    const size_t frame = frames_at(frames, state->focus_ns);
    state->lit = frame < frames->count
                     ? (struct piece_of_time){frames_span(frames, frame), frames->track}
                     : (struct piece_of_time){timeline_cursor_span(timeline),
                                              trace_lane(timeline->trace, state->cursor.lane)->track};
    if (span_length(state->lit.span))
        timeline_fit(timeline, state->lit.span);
    else
        view_say(timeline->view, "An instant has no path. Move to a range.");
}

const struct pieces *timeline_path(const struct timeline *timeline) {
    struct timeline_cache *cache = timeline->cache;
    const struct piece_of_time lit = timeline->state->lit, known = cache->path_of;
    if (!span_length(lit.span)) return NULL;
    if (lit.track != known.track || lit.span.start_ns != known.span.start_ns ||
        lit.span.end_ns != known.span.end_ns) {
        free(cache->path.items);
        cache->path = path_through(timeline->run, lit.track, lit.span);
        cache->path_of = lit;
    }
    return &cache->path;
}
