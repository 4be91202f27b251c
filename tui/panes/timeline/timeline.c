/* Pane 4: every thread and GPU stream over time. This file answers keys and links. */
#include "tui/panes/timeline/timeline.h"

#include "core/analysis/gpu/gpu_detail.h"
#include "core/analysis/zones/zone_ranges.h"
#include "core/base/text.h"
#include "core/diagnose/causes/frame_causes.h"
#include "core/model/launches.h"
#include "tui/panes/parts.h"

PANE_STATE_FITS(struct timeline_state);

/* A slow frame opens on what made it slow. */
static void show_frame(const struct timeline *timeline, size_t frame, bool with_cause) {
    const struct run *run = timeline->run;
    struct range_ref range = frames_range(run_frames(run), run->trace, frame);
    if (with_cause && frames_exceeds_usual(run_frames(run), frame, HITCH_FACTOR)) {
        struct frame_causes causes;
        causes_of_frame(run, frame, &causes);
        if (causes.count) range = causes_chief(run, &causes)->range;
    }
    timeline_reveal(timeline, range);
    timeline_fit(timeline, frames_span(run_frames(run), frame));
    timeline->state->seen_frame = *timeline->view->frame = frame;
    if (span_length(timeline->state->lit.span))
        timeline->state->lit =
            (struct piece_of_time){frames_span(run_frames(run), frame), run_frames(run)->track};
}

/* The time in scope during which the program's own ranges or its GPU work go on; all of it if it has neither.
 */
static struct span working_time(const struct timeline *timeline) {
    const struct span hull = scope_hull(run_scope(timeline->run), parts_whole_run(timeline->run));
    struct span work = {INT64_MAX, INT64_MIN};
    for (const struct timeline_row *row = timeline->cache->rows.items; row < ARRAY_END(timeline->cache->rows);
         row++) {
        const struct lane *lane = row->lane == NO_ID ? NULL : trace_lane(timeline->trace, row->lane);
        if (lane && (lane_is_measured(lane) || lane->kind == LANE_GPU || lane->kind == LANE_PYTHON))
            work = (struct span){MIN(work.start_ns, lane->start_ns[0]),
                                 MAX(work.end_ns, lane->end_ns[lane->count - 1])};
    }
    return work.start_ns < hull.end_ns && work.end_ns > hull.start_ns ? span_clip(work, hull) : hull;
}

/* Selects the longest range in a span, of the first track that has any. It passes over those around the span.
 */
static void select_longest_in(const struct timeline *timeline, struct span span) {
    struct range_ref longest = NO_RANGE;
    int64_t longest_ns = -1;
    for (const struct timeline_row *row = timeline->cache->rows.items; row < ARRAY_END(timeline->cache->rows);
         row++) {
        if (row->lane == NO_ID) continue;
        if (longest.lane != NO_ID && trace_lane(timeline->trace, longest.lane)->track != row->track) break;
        const struct lane *lane = trace_lane(timeline->trace, row->lane);
        const size_t best = skyline_best_during(timeline->cache->skyline, row->lane, span);
        const int64_t own_ns = best == lane->count ? -1
                               : kind_is(lane->kind, KIND_OPEN_ENDED) || lane->start_ns[best] < span.start_ns
                                   ? 0
                                   : span_length(span_clip(lane_span(lane, best), span));
        if (own_ns > longest_ns) longest = (struct range_ref){row->lane, best};
        longest_ns = MAX(longest_ns, own_ns);
    }
    if (longest.lane == NO_ID) return;
    const struct span seen = span_clip(trace_span_of(timeline->trace, longest), span);
    timeline->state->cursor = longest;
    timeline->state->focus_ns = seen.start_ns + span_length(seen) / 2;
}

/* One turn of the loop says too little where it is very short, or where the host only queues its work. */
static void show_typical_frame(const struct timeline *timeline) {
    enum { SHORT_FRAMES = 8, QUEUED_FRAMES = 4 };
    const struct frames *frames = run_frames(timeline->run);
    const size_t frame = frames_typical(frames, run_frame_stats(timeline->run));
    const struct span span = frames_span(frames, frame);
    const int64_t length_ns = frames_length_ns(frames, frame);
    show_frame(timeline, frame, false);
    if (2 * span_length(timeline_cursor_span(timeline)) < span_length(span))
        select_longest_in(timeline, span);
    const int64_t least_ns = length_ns > 2 * span_length(span) ? QUEUED_FRAMES * length_ns
                                                               : MIN(SHORT_FRAMES * length_ns, NS_PER_MS / 2);
    if (least_ns > span_length(span))
        timeline_fit(timeline, span_clip((struct span){span.start_ns, span.start_ns + least_ns},
                                         parts_whole_run(timeline->run)));
}

static void show_work(const struct timeline *timeline) {
    const struct span work = working_time(timeline);
    timeline_fit(timeline, work);
    select_longest_in(timeline, work);
}

static size_t longest_frame(const struct frames *frames) {
    size_t longest = 0;
    for (size_t i = 1; i < frames->count; i++)
        if (frames_length_ns(frames, i) >= frames_length_ns(frames, longest)) longest = i;
    return longest;
}

static void show_start(const struct timeline *timeline) {
    const struct run *run = timeline->run;
    const size_t frame = *timeline->view->frame;
    if (frame < run_frames(run)->count)
        show_frame(timeline, frame, true);
    else if (run_frames_in_scope(run) && run->phase == PHASE_LOADING)
        show_frame(timeline, run_frames(run)->warm_up ? 0 : longest_frame(run_frames(run)), true);
    else if (run_frames_in_scope(run))
        show_typical_frame(timeline);
    else
        show_work(timeline);
}

/* False if the user gave up on the index. */
static bool begin(struct timeline *timeline, const struct view *view) {
    struct timeline_state *state = view->state;
    *timeline = (struct timeline){view, view->run, view->run->trace, state, view->cache};
    if (!timeline_prepare(timeline)) return false;
    const bool is_first = !state->started;
    if (is_first)
        *state = (struct timeline_state){.started = true,
                                         .cursor = NO_RANGE,
                                         .ender = NO_RANGE,
                                         .seen_frame = SIZE_MAX,
                                         .nvtx_colors = state->nvtx_colors};
    if (is_first || (*view->frame != state->seen_frame && *view->frame < run_frames(view->run)->count))
        show_start(timeline);
    timeline_prepare(timeline);
    timeline_settle(timeline, 0);
    return true;
}

/* The frame under the cursor becomes the current one, for the other panes and for [ and ]. */
static void share_frame(const struct timeline *timeline) {
    const struct frames *frames = run_frames(timeline->run);
    if (frames->count)
        timeline->state->seen_frame = *timeline->view->frame =
            frames_nearest(frames, timeline->state->focus_ns);
}

static void draw(const struct view *view, struct canvas canvas) {
    struct timeline timeline;
    if (begin(&timeline, view))
        timeline_draw(&timeline, canvas);
    else
        canvas_text(canvas, 2, 1, QUIET, "Cancelled. Any key starts it again.");
}

/* The call that launched the cursor's work, or the first launch in its range; else NO_ID. */
static uint32_t launch_at_cursor(const struct timeline *timeline) {
    const struct lane *lane = trace_lane(timeline->trace, timeline->state->cursor.lane);
    size_t first = 0, end = 0;
    timeline_launches(timeline, &first, &end);
    return lane->kind == LANE_GPU ? launch_call_of(timeline->trace, timeline->state->cursor)
           : first < end          ? trace_track_of(timeline->trace, lane)->launched.call[first]
                                  : NO_ID;
}

/* From work to the call that launched it; from a call or a range to the first work that it launched. */
static void follow_launch(const struct timeline *timeline) {
    const struct trace *trace = timeline->trace;
    const struct lane *lane = trace_lane(trace, timeline->state->cursor.lane);
    const uint32_t call = launch_at_cursor(timeline);
    if (call == NO_ID) {
        view_say(timeline->view, lane->kind == LANE_GPU ? "The call that launched this was not recorded."
                                                        : "This launched no GPU work.");
        return;
    }
    const struct range_ref target =
        lane->kind == LANE_GPU ? launch_range_of_call(trace, call) : launch_first_work(trace, call);
    if (!timeline_wants_track(timeline, trace_lane(trace, target.lane)->track)) {
        view_say(timeline->view, "That is on a thread that is not chosen. Press t to choose it.");
        return;
    }
    view_remember(timeline->view);
    const struct span from = timeline_cursor_span(timeline);
    struct span to = trace_span_of(trace, target);
    timeline_reveal(timeline, target);
    const struct range_ref around = trace_innermost_at(trace, trace_lane(trace, target.lane)->track,
                                                       to.start_ns, run_hidden(timeline->run));
    if (around.lane != NO_ID && span_length(trace_span_of(trace, around)) / 20 < span_length(to)) {
        to = trace_span_of(trace, around);
        timeline_fit(timeline, to);
    }
    /* Both ends stay in view unless the queue between them dwarfs them. */
    const struct span both = {MIN(from.start_ns, to.start_ns), MAX(from.end_ns, to.end_ns)};
    if (span_length(both) / 8 < MAX(span_length(from), span_length(to))) timeline_fit(timeline, both);
}

static void follow_hot_path(const struct timeline *timeline) {
    struct range_ref hot = timeline->state->cursor;
    for (struct range_ref child = trace_longest_child(timeline->trace, hot); child.lane != NO_ID;
         child = trace_longest_child(timeline->trace, child)) {
        if (skyline_rank(timeline->cache->skyline, child.lane, child.index) == RANK_HIDDEN) continue;
        const bool has_moved = hot.lane != timeline->state->cursor.lane;
        if (has_moved && span_length(trace_span_of(timeline->trace, child)) <
                             skyline_self_ns(timeline->cache->skyline, hot))
            break;
        hot = child;
    }
    if (timeline_row_of(timeline, hot.lane) < timeline->cache->rows.count)
        timeline_select(timeline, hot);
    else
        timeline_reveal(timeline, hot);
}

static bool act_on_cursor(const struct timeline *timeline, enum action action) {
    struct timeline_state *state = timeline->state;
    if (state->cursor.lane == NO_ID) return false;
    uint8_t *flags = &timeline->view->track_flags[trace_lane(timeline->trace, state->cursor.lane)->track];
    switch (action) {
    case ACT_FOLD:
    case ACT_PIN:
    case ACT_HIDE_THREAD:
        *flags ^= action == ACT_FOLD ? TRACK_FOLDED : action == ACT_PIN ? TRACK_PINNED : TRACK_HIDDEN;
        timeline->cache->listed = false;
        return true;
    case ACT_SELECT:
        state->selecting = !state->selecting;
        state->anchor = timeline_cursor_span(timeline);
        return true;
    case ACT_FIT:
        if (state->selecting || span_length(timeline_cursor_span(timeline)))
            timeline_fit(timeline,
                         state->selecting ? timeline_selection(timeline) : timeline_cursor_span(timeline));
        else
            timeline_reveal(timeline, state->cursor);
        return true;
    case ACT_LAUNCH: follow_launch(timeline); return true;
    case ACT_WHAT_ENDED: timeline_follow_wait(timeline); return true;
    case ACT_CRITICAL_PATH:
        if (span_length(state->lit.span))
            state->lit = (struct piece_of_time){0};
        else
            timeline_light_path(timeline);
        return true;
    case ACT_HOT_PATH: follow_hot_path(timeline); return true;
    default: return timeline_move(timeline, action);
    }
}

/* The Python lane holds only the innermost function of each sample. */
static bool refer_to_stacks(const struct view *view) {
    const struct stacks *stacks = &view->run->trace->stacks;
    for (uint32_t id = 0; *view->filter && id < stacks->functions.count; id++) {
        if (!filter_accepts(view->filter, stacks_function_name(stacks, id))) continue;
        view_say(view, "Not on the timeline, but %s is in the stacks: search for it in 5.",
                 short_name(stacks_function_name(stacks, id)).text);
        return true;
    }
    return false;
}

static bool act_on_view(const struct timeline *timeline, enum action action) {
    const struct view *view = timeline->view;
    switch (action) {
    case ACT_ZOOM_IN:
    case ACT_ZOOM_OUT: timeline_zoom(timeline, action == ACT_ZOOM_IN); return true;
    case ACT_ZOOM_ALL: timeline_fit(timeline, parts_whole_run(timeline->run)); return true;
    case ACT_PAN_LEFT:
    case ACT_PAN_RIGHT: timeline_pan(timeline, action == ACT_PAN_RIGHT); return true;
    case ACT_CLICK: timeline_click(timeline, view->click_x, view->click_y); return true;
    case ACT_FILTERED:
    case ACT_NEXT_MATCH:
    case ACT_PREVIOUS_MATCH: return timeline_find(timeline, action) || refer_to_stacks(view);
    case ACT_COLORS:
        timeline->state->nvtx_colors = !timeline->state->nvtx_colors;
        view_say(view, timeline->state->nvtx_colors ? "NVTX colours; ranges without one are grey."
                                                    : "Colours by name.");
        return true;
    default: return act_on_cursor(timeline, action);
    }
}

static bool act(const struct view *view, enum action action) {
    struct timeline timeline;
    if (!begin(&timeline, view)) return false;
    struct timeline_state *state = timeline.state;
    if (action == ACT_FRAME_CHOSEN) {
        show_frame(&timeline, *view->frame, false);
        return true;
    }
    if (action == ACT_CLEAR) {
        for (size_t id = 0; id < timeline.trace->tracks.count; id++)
            view->track_flags[id] &= (uint8_t) ~(TRACK_HIDDEN | TRACK_VISITED);
        timeline.cache->listed = false;
        state->opened = state->lit.span = (struct span){0, 0};
    }
    if (state->selecting && (action == ACT_OPEN || action == ACT_BACK || action == ACT_CLEAR)) {
        state->selecting = false;
        if (action == ACT_OPEN)
            view_limit(view, (struct limit){.kind = LIMIT_TIME, .span = timeline_selection(&timeline)});
        return true;
    }
    const bool handled = act_on_view(&timeline, action);
    if (handled) share_frame(&timeline);
    return handled;
}

/* Whether Enter leads anywhere from a range: a call needs a zone around it, or stacks. */
static bool leads_on(const struct timeline *timeline, struct range_ref range) {
    const struct lane *lane = trace_lane(timeline->trace, range.lane);
    if (!kind_is(lane->kind, KIND_API_CALL))
        return lane->kind == LANE_GPU || lane->kind == LANE_PYTHON || lane->kind == LANE_TRACED ||
               lane_is_measured(lane);
    return timeline->run->source == STACKS_PYTHON || lane_call_chain(lane, range.index) != NO_ID ||
           (lane->kind == LANE_CALLS && timeline->trace->stacks.sample_counts[STACKS_CUDA]) ||
           trace_innermost_at(timeline->trace, lane->track, lane->start_ns[range.index],
                              run_hidden(timeline->run))
                   .lane != NO_ID;
}

static bool offers(const struct view *view, enum action action) {
    struct timeline timeline;
    if (!begin(&timeline, view)) return false;
    const struct range_ref cursor = timeline.state->cursor;
    if (cursor.lane == NO_ID) return action == ACT_NOISE || action == ACT_THREADS;
    const struct lane *lane = trace_lane(timeline.trace, cursor.lane);
    switch (action) {
    case ACT_OPEN: return timeline.state->selecting || leads_on(&timeline, cursor);
    case ACT_WHAT_IF:
        return !timeline.state->selecting && !kind_is(lane->kind, KIND_INSTANT | KIND_OPEN_ENDED);
    case ACT_FIT: return timeline.state->selecting;
    case ACT_WHAT_ENDED: return timeline_can_follow_wait(&timeline);
    case ACT_CRITICAL_PATH: return run_states(view->run)->shows_any_wait || run_has_gpu_work(view->run);
    case ACT_LAUNCH: return launch_at_cursor(&timeline) != NO_ID;
    case ACT_HIDE_ZONE: return !timeline.state->selecting && lane_names_zones(lane);
    case ACT_NEXT_THREAD:
    case ACT_PIN: return timeline.cache->rows.items[0].track != ARRAY_LAST(timeline.cache->rows).track;
    default: return true;
    }
}

static struct link selected(const struct view *view) {
    struct timeline timeline;
    if (!begin(&timeline, view) || timeline.state->cursor.lane == NO_ID) return NO_LINK;
    if (timeline.state->selecting)
        return (struct link){.kind = LINK_TIME, .id = NO_ID, .span = timeline_selection(&timeline)};
    return (struct link){
        .kind = LINK_RANGE, .id = timeline.state->cursor.lane, .index = timeline.state->cursor.index};
}

static struct range_ref slowest_of(const struct view *view, struct link link) {
    if (link.kind == LINK_ZONE) return zone_slowest_range(view->run->trace, run_scope(view->run), link.id);
    struct kernel_origins origins = kernel_origins_find(view->run, link.id);
    const struct range_ref slowest = origins.slowest;
    kernel_origins_free(&origins);
    return slowest;
}

static void open(const struct view *view, struct link link) {
    struct timeline timeline;
    *view->filter = '\0';
    if (!begin(&timeline, view)) return;
    timeline.state->selecting = false;
    timeline.state->lit = (struct piece_of_time){0};
    timeline.state->opened = link.kind == LINK_TIME ? link.span : (struct span){0, 0};
    if (link.kind == LINK_FRAME) {
        show_frame(&timeline, link.index, true);
        return;
    }
    const struct range_ref range = link.kind == LINK_RANGE ? (struct range_ref){link.id, link.index}
                                   : link.kind == LINK_ZONE || link.kind == LINK_KERNEL
                                       ? slowest_of(view, link)
                                       : NO_RANGE;
    if (range.lane != NO_ID) timeline_reveal(&timeline, range);
    if (link.kind == LINK_TIME) {
        /* A moment is shown at the present zoom. */
        const int64_t reach_ns =
            span_length(link.span) ? 0 : span_length(timeline_window(&timeline)) * 5 / 16;
        timeline_show_span(&timeline, link.id,
                           (struct span){link.span.start_ns - reach_ns, link.span.end_ns + reach_ns});
    }
    share_frame(&timeline);
}

static void list_place(const struct view *view, struct place_words *words) {
    struct timeline timeline;
    const int64_t at_ns = words->bookmark.at_ns;
    if (words->reading && words->bookmark.has_time)
        open(view, (struct link){.kind = LINK_TIME, .id = NO_ID, .span = {at_ns, at_ns}});
    if (begin(&timeline, view)) timeline_list_place(&timeline, words);
}

static void change_run(const struct view *view, const struct run *from) {
    (void)from;
    struct timeline_state *state = view->state;
    *state = (struct timeline_state){.nvtx_colors = state->nvtx_colors};
}

static bool explain(const struct view *view, struct sheet *sheet) {
    if (view->run->trace->lanes.count) return false;
    if (parts_explain_totals(view, sheet, "timeline") ||
        parts_explain_summary(view, sheet, "the events that a timeline draws"))
        return true;
    sheet_heading(sheet, "Nothing to draw");
    parts_explain_no_ranges(view, sheet);
    return true;
}

static void write_ranges(const struct view *view, FILE *out) {
    struct timeline timeline;
    if (!begin(&timeline, view)) return;
    ARRAY(uint32_t) lanes = {0};
    for (size_t row = 0; row < timeline.cache->rows.count; row++)
        if (timeline.cache->rows.items[row].lane != NO_ID)
            ARRAY_PUSH(lanes, timeline.cache->rows.items[row].lane);
    report_write_ranges_csv(out, view->run, lanes.items, lanes.count, timeline_window(&timeline));
    free(lanes.items);
}

static void forget(void *memory) {
    struct timeline_cache *cache = memory;
    skyline_free(&cache->searched);
    timeline_forget_layout(cache);
    free(cache->rows.items);
    free(cache->path.items);
}

const struct pane timeline_pane = {.name = "Timeline",
                                   .cache_size = sizeof(struct timeline_cache),
                                   .explain = explain,
                                   .draw = draw,
                                   .act = act,
                                   .offers = offers,
                                   .selected = selected,
                                   .open = open,
                                   .list_place = list_place,
                                   .change_run = change_run,
                                   .write = write_ranges,
                                   .file_type = "csv",
                                   .forget = forget};
