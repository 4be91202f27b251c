/* Moving the timeline's view and its cursor. */
#include "tui/panes/parts.h"
#include "tui/panes/timeline/timeline.h"

enum { USUAL_COLUMNS = 64 };

static int64_t columns_of(const struct timeline *timeline) {
    return timeline->cache->lanes.width > 0 ? timeline->cache->lanes.width : USUAL_COLUMNS;
}

/* A column's time is one of a fixed series of values, and the view starts on a multiple of it, so panning
 * never changes which ranges share a column. */
static int64_t rung_at_least(int64_t step_ns) {
    static const int64_t tenths[] = {10, 11, 12, 14, 16, 18, 20, 22, 25, 28,
                                     32, 36, 40, 45, 50, 56, 63, 70, 80, 90};
    for (int64_t decade = 1;; decade *= 10)
        for (size_t i = 0; i < COUNT_OF(tenths); i++)
            if (decade * tenths[i] / 10 >= step_ns) return decade * tenths[i] / 10;
}

/* Unfinished ranges reach past the last event, and should be seen to. */
static struct span bounds_of(const struct timeline *timeline) {
    struct span bounds = parts_whole_run(timeline->run);
    if (timeline->trace->capture.losses.unfinished)
        bounds.end_ns = MAX(bounds.end_ns, run_duration_ns(timeline->run));
    return bounds;
}

static void place_view(const struct timeline *timeline, int64_t start_ns) {
    struct timeline_state *state = timeline->state;
    const struct span bounds = bounds_of(timeline);
    const int64_t half_ns = state->step_ns * columns_of(timeline) / 2;
    start_ns = CLAMP(start_ns, bounds.start_ns - half_ns, bounds.end_ns - half_ns);
    state->start_ns = start_ns - (start_ns % state->step_ns + state->step_ns) % state->step_ns;
}

static void apply_fit(const struct timeline *timeline, struct span span) {
    const int64_t columns = columns_of(timeline);
    timeline->state->step_ns = rung_at_least(span_length(span) / MAX(columns - 2, 1) + 1);
    place_view(timeline, span.start_ns - (timeline->state->step_ns * (columns - 1) - span_length(span)) / 2);
}

struct span timeline_window(const struct timeline *timeline) {
    const struct timeline_state *state = timeline->state;
    return (struct span){state->start_ns, state->start_ns + state->step_ns * columns_of(timeline)};
}

int timeline_column_at(const struct timeline *timeline, int64_t time_ns) {
    const struct timeline_state *state = timeline->state;
    return time_ns < state->start_ns ? -1
                                     : (int)MIN((time_ns - state->start_ns) / state->step_ns,
                                                (int64_t)timeline->cache->lanes.width);
}

struct span timeline_column_span(const struct timeline *timeline, int x) {
    const int64_t start_ns = timeline->state->start_ns + x * timeline->state->step_ns;
    return (struct span){start_ns, start_ns + timeline->state->step_ns};
}

struct span timeline_cursor_span(const struct timeline *timeline) {
    const struct timeline_state *state = timeline->state;
    return state->cursor.lane == NO_ID ? (struct span){state->focus_ns, state->focus_ns}
                                       : trace_span_of(timeline->trace, state->cursor);
}

struct span timeline_selection(const struct timeline *timeline) {
    const struct span cursor = timeline_cursor_span(timeline), anchor = timeline->state->anchor;
    const int64_t start_ns = MIN(cursor.start_ns, anchor.start_ns);
    return (struct span){start_ns,
                         MAX(MAX(cursor.end_ns, anchor.end_ns), MAX(cursor.start_ns, anchor.start_ns) + 1)};
}

void timeline_fit(const struct timeline *timeline, struct span span) {
    timeline->state->to_fit = (struct span){span.start_ns, MAX(span.end_ns, span.start_ns + 1)};
    apply_fit(timeline, timeline->state->to_fit);
}

static bool is_in(struct span span, struct span window) {
    return span.start_ns < window.end_ns &&
           (span.end_ns > window.start_ns || span.start_ns >= window.start_ns);
}

/* The range of a lane nearest to the focus. */
static struct range_ref nearest_in(const struct timeline *timeline, uint32_t lane) {
    const size_t index =
        lane == NO_ID ? 0 : skyline_nearest(timeline->cache->skyline, lane, timeline->state->focus_ns);
    return lane == NO_ID || index == trace_lane(timeline->trace, lane)->count
               ? NO_RANGE
               : (struct range_ref){lane, index};
}

static struct span span_of(const struct timeline *timeline, struct range_ref range) {
    return trace_span_of(timeline->trace, range);
}

/* After its zone or thread was hidden, the cursor goes to the nearest thing above. */
static void rescue_cursor(const struct timeline *timeline) {
    struct timeline_state *state = timeline->state;
    const struct timeline_cache *cache = timeline->cache;
    if (timeline_row_of(timeline, state->cursor.lane) < cache->rows.count &&
        skyline_rank(cache->skyline, state->cursor.lane, state->cursor.index) != RANK_HIDDEN)
        return;
    const uint32_t track =
        state->cursor.lane == NO_ID ? NO_ID : trace_lane(timeline->trace, state->cursor.lane)->track;
    uint32_t lane = NO_ID;
    for (const struct timeline_row *row = cache->rows.items; row && row < ARRAY_END(cache->rows); row++)
        if (lane == NO_ID ||
            (row->track == track && row->lane != NO_ID &&
             (row->lane <= state->cursor.lane || trace_lane(timeline->trace, lane)->track != track)))
            lane = row->lane;
    state->cursor = nearest_in(timeline, lane);
}

void timeline_settle(const struct timeline *timeline, int columns) {
    struct timeline_state *state = timeline->state;
    if (columns > 0) timeline->cache->lanes.width = columns;
    if (span_length(state->to_fit) || !state->step_ns)
        apply_fit(timeline, span_length(state->to_fit) ? state->to_fit : bounds_of(timeline));
    state->step_ns =
        MIN(state->step_ns, rung_at_least(2 * span_length(bounds_of(timeline)) / columns_of(timeline) + 1));
    rescue_cursor(timeline);
}

void timeline_zoom(const struct timeline *timeline, bool in) {
    struct timeline_state *state = timeline->state;
    const struct span window = timeline_window(timeline), bounds = bounds_of(timeline);
    if (!in && span_length(window) * 2 >= span_length(bounds)) {
        timeline_fit(timeline, bounds);
        return;
    }
    const bool focus_in_view = state->focus_ns >= window.start_ns && state->focus_ns < window.end_ns;
    const int64_t pivot_ns = focus_in_view ? state->focus_ns : window.start_ns + span_length(window) / 2;
    const int64_t column = (pivot_ns - window.start_ns) / state->step_ns;
    state->to_fit = (struct span){0, 0};
    state->step_ns = rung_at_least(in ? MAX(state->step_ns * 2 / 5, 1) : state->step_ns * 2);
    /* The pivot drifts to the middle, so that what surrounds it comes into view. */
    place_view(timeline, pivot_ns - (column + columns_of(timeline) / 2) / 2 * state->step_ns);
}

void timeline_pan(const struct timeline *timeline, bool forwards) {
    struct timeline_state *state = timeline->state;
    const int64_t by_ns = MAX(columns_of(timeline) / 4, 1) * state->step_ns, before_ns = state->start_ns;
    state->to_fit = (struct span){0, 0};
    place_view(timeline, state->start_ns + (forwards ? by_ns : -by_ns));
    /* The cursor keeps its place on the screen, and so takes whatever comes under it. */
    state->focus_ns = CLAMP(state->focus_ns + state->start_ns - before_ns, state->start_ns,
                            timeline_window(timeline).end_ns - 1);
    state->cursor = nearest_in(timeline, state->cursor.lane);
}

void timeline_select(const struct timeline *timeline, struct range_ref range) {
    struct timeline_state *state = timeline->state;
    const struct span span = span_of(timeline, range);
    struct span window = timeline_window(timeline);
    const bool fits = span_length(span) < span_length(window);
    if (fits ? span.start_ns < window.start_ns || span.end_ns >= window.end_ns : !is_in(span, window)) {
        state->to_fit = (struct span){0, 0};
        place_view(timeline, span.start_ns - (fits ? (span_length(window) - span_length(span)) / 2
                                                   : span_length(window) / 8));
        window = timeline_window(timeline);
    }
    const struct span seen = span_clip(span, window);
    state->cursor = range;
    state->focus_ns = seen.start_ns + span_length(seen) / 2;
}

void timeline_reveal(const struct timeline *timeline, struct range_ref range) {
    enum { SMALLEST_PART_OF_A_FRAME = 8, CONTEXT_OF_AN_INSTANT_NS = 50000 };
    const struct frames *frames = run_frames(timeline->run);
    const struct span span = span_of(timeline, range);
    const size_t frame = frames_at(frames, span.start_ns);
    const int64_t margin_ns = span_length(span) ? span_length(span) : CONTEXT_OF_AN_INSTANT_NS;
    timeline_visit_track(timeline, trace_lane(timeline->trace, range.lane)->track);
    const bool fills_frame = frame < frames->count && span.end_ns <= frames->end_ns[frame] &&
                             span_length(span) >= frames_length_ns(frames, frame) / SMALLEST_PART_OF_A_FRAME;
    timeline_fit(timeline, fills_frame
                               ? frames_span(frames, frame)
                               : span_clip((struct span){span.start_ns - margin_ns, span.end_ns + margin_ns},
                                           bounds_of(timeline)));
    timeline->state->cursor = range;
    timeline->state->focus_ns = span.start_ns + span_length(span) / 2;
}

void timeline_show_span(const struct timeline *timeline, uint32_t track, struct span span) {
    struct timeline_state *state = timeline->state;
    const struct timeline_cache *cache = timeline->cache;
    state->focus_ns = span.start_ns + span_length(span) / 2;
    state->cursor = NO_RANGE;
    double best = -1;
    if (track != NO_ID) timeline_visit_track(timeline, track);
    for (size_t row = 0; row < cache->rows.count; row++) {
        if (track == NO_ID) track = cache->rows.items[row].track;
        const struct range_ref range = cache->rows.items[row].track == track
                                           ? nearest_in(timeline, cache->rows.items[row].lane)
                                           : NO_RANGE;
        if (range.lane == NO_ID) continue;
        /* Overlap over union: 1 for the very span. */
        const int64_t overlap_ns = span_length(span_clip(span_of(timeline, range), span));
        const double likeness =
            ratio(overlap_ns, span_length(span) + span_length(span_of(timeline, range)) - overlap_ns);
        if (likeness > best) state->cursor = range;
        best = MAX(best, likeness);
    }
    timeline_fit(timeline,
                 (struct span){span.start_ns - span_length(span) / 4, span.end_ns + span_length(span) / 4});
}

/* Down enters only the cursor's own children; other lanes of its thread that it passes have nothing here. */
static bool is_landing(const struct timeline *timeline, struct range_ref range) {
    const struct lane *from = trace_lane(timeline->trace, timeline->state->cursor.lane),
                      *to = trace_lane(timeline->trace, range.lane);
    const bool descends = from->kind == LANE_NESTED && to->kind == LANE_NESTED && from->track == to->track &&
                          to->depth > from->depth;
    return is_in(span_of(timeline, range), timeline_window(timeline)) &&
           (!descends || is_in(span_of(timeline, range), timeline_cursor_span(timeline)));
}

/* Passes at least `rows` rows, or to another thread if that is 0. Prefers a range in view; where there is
 * none, pans to the first that it met. */
static void move_across(const struct timeline *timeline, bool down, size_t rows) {
    struct timeline_state *state = timeline->state;
    const struct timeline_cache *cache = timeline->cache;
    const size_t from = timeline_row_of(timeline, state->cursor.lane),
                 room = down ? cache->rows.count - 1 - from : from;
    struct range_ref first = NO_RANGE, landing = NO_RANGE;
    for (size_t distance = MAX(MIN(rows, room), 1); distance <= room; distance++) {
        const struct timeline_row *row = &cache->rows.items[down ? from + distance : from - distance];
        if (!rows && row->track == cache->rows.items[from].track) continue;
        /* Going up to another thread lands on its first lane. */
        if (landing.lane != NO_ID &&
            (down || rows || row->track != trace_lane(timeline->trace, landing.lane)->track))
            break;
        const struct range_ref range = nearest_in(timeline, row->lane);
        if (range.lane == NO_ID) continue;
        if (is_landing(timeline, range)) landing = range;
        if (first.lane == NO_ID && row->track != cache->rows.items[from].track) first = range;
    }
    if (landing.lane != NO_ID) {
        const struct span span = span_of(timeline, landing);
        const struct span seen = span_clip(span, timeline_window(timeline));
        state->cursor = landing;
        if (state->focus_ns < span.start_ns || state->focus_ns >= span.end_ns)
            state->focus_ns = seen.start_ns + span_length(seen) / 2;
    } else if (first.lane != NO_ID) {
        timeline_select(timeline, first);
    }
}

bool timeline_move(const struct timeline *timeline, enum action action) {
    const struct range_ref cursor = timeline->state->cursor;
    const struct skyline *skyline = timeline->cache->skyline;
    if (cursor.lane == NO_ID) return false;
    const size_t count = trace_lane(timeline->trace, cursor.lane)->count,
                 page = (size_t)MAX(timeline->cache->lanes.height - 1, 1);
    size_t index = count;
    switch (action) {
    case ACT_RIGHT: index = skyline_next(skyline, cursor.lane, cursor.index + 1, RANK_SHOWN); break;
    case ACT_LEFT: index = skyline_previous(skyline, cursor.lane, cursor.index, RANK_SHOWN); break;
    case ACT_FIRST: index = skyline_next(skyline, cursor.lane, 0, RANK_SHOWN); break;
    case ACT_LAST: index = skyline_previous(skyline, cursor.lane, count, RANK_SHOWN); break;
    case ACT_UP:
    case ACT_DOWN: move_across(timeline, action == ACT_DOWN, 1); break;
    case ACT_PAGE_UP:
    case ACT_PAGE_DOWN: move_across(timeline, action == ACT_PAGE_DOWN, page); break;
    case ACT_PREVIOUS_THREAD:
    case ACT_NEXT_THREAD: move_across(timeline, action == ACT_NEXT_THREAD, 0); break;
    default: return false;
    }
    if (index < count) timeline_select(timeline, (struct range_ref){cursor.lane, index});
    return true;
}

/* Matches go by start, then by lane. Returns the first after (or the last before) that place in the order. */
static struct range_ref match_beyond(const struct timeline *timeline, int64_t time_ns, uint32_t at_lane,
                                     bool forwards) {
    struct range_ref best = NO_RANGE;
    int64_t best_ns = 0;
    for (uint32_t id = 0; id < timeline->trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(timeline->trace, id);
        if (!timeline_wants_track(timeline, lane->track) || kind_is(lane->kind, KIND_UNDRAWN) ||
            run_hides_track(timeline->run, lane->track) ||
            timeline->view->track_flags[lane->track] & TRACK_HIDDEN)
            continue;
        const size_t split = search_at_least(lane->start_ns, 0, lane->count,
                                             time_ns + (forwards ? id <= at_lane : id < at_lane));
        const size_t index =
            (forwards ? skyline_next : skyline_previous)(timeline->cache->skyline, id, split, RANK_MATCH);
        if (index == lane->count || (best.lane != NO_ID && (lane->start_ns[index] < best_ns) != forwards))
            continue;
        best = (struct range_ref){id, index};
        best_ns = lane->start_ns[index];
    }
    return best;
}

bool timeline_find(const struct timeline *timeline, enum action action) {
    const bool forwards = action != ACT_PREVIOUS_MATCH, is_new = action == ACT_FILTERED;
    const int64_t from_ns =
        is_new ? timeline_window(timeline).start_ns - 1 : timeline_cursor_span(timeline).start_ns;
    struct range_ref match =
        match_beyond(timeline, from_ns, is_new ? NO_ID : timeline->state->cursor.lane, forwards);
    if (match.lane == NO_ID)
        match = match_beyond(timeline, forwards ? ALL_TIME.start_ns : ALL_TIME.end_ns, 0, forwards);
    if (match.lane == NO_ID) return false;
    if (timeline_row_of(timeline, match.lane) < timeline->cache->rows.count &&
        span_length(span_of(timeline, match)) <= span_length(timeline_window(timeline)))
        timeline_select(timeline, match);
    else
        timeline_reveal(timeline, match);
    return true;
}

/* A click on a projected range selects the range itself. */
void timeline_click(const struct timeline *timeline, int x, int y) {
    const struct timeline_cache *cache = timeline->cache;
    const struct timeline_line *line = timeline_line_at(timeline, y - cache->lanes.y);
    x -= cache->lanes.x;
    if (x < 0 || x >= cache->lanes.width || !line || line->lane == NO_ID) return;
    if (line->kind == ROW_LAUNCHERS) {
        const struct ancestry_column *column = &cache->ancestries.items[line->ancestry].columns[x];
        if (column->depth <= line->level) return;
        const struct range_ref range = trace_range_of(timeline->trace, column->keys[line->level]);
        if (timeline_row_of(timeline, range.lane) < cache->rows.count) timeline_select(timeline, range);
        return;
    }
    const int64_t from_ns = timeline_column_span(timeline, x).start_ns;
    struct skyline_hit hit;
    skyline_draw(cache->skyline, line->lane, from_ns, timeline->state->step_ns, 1, &hit);
    if (hit.range == trace_lane(timeline->trace, line->lane)->count) return;
    timeline->state->cursor = (struct range_ref){line->lane, hit.range};
    timeline->state->focus_ns = MAX(from_ns, timeline_cursor_span(timeline).start_ns);
}
