/* Which lines the timeline has room for. Every track that does something in the view has a line or two. The
 * rest of the height goes, in the order of their `need`, to depth, to the ranges that launched a stream's
 * work, to Python stacks, and to a stream's kernels by name. */
#include "tui/panes/timeline/timeline.h"

enum {
    /* What the first line of each sort needs. Each further one needs one or two more. */
    NEED_LAUNCHERS = 1,
    NEED_CALLS = 2,
    NEED_STACK = 2,
    NEED_OTHER_LANE = 4,
    NEED_BUSY = 7,
    NEED_KERNELS = 10,
    NEED_TALLER = 26,
    NEED_GAP = 16,
    NEED_SPARSE = 5,   /* is added for a lane that is nearly empty */
    NEED_NO_NEWS = 12, /* is added for a line that only repeats the one above */
    NEED_IDLE_TRACK = 40,
    NEEDS = 128,

    MOST_KERNEL_LINES = 8,
    /* Where columns are estimated from samples, the chart of a smaller part of the work is mostly noise. */
    LEAST_ESTIMATED_PERCENT = 20,
    LEAST_PERCENT = 2,        /* of the view, below which a lane is nearly empty */
    KERNEL_LINE_COLUMNS = 90, /* a narrower screen has no room for the kernels' names */
    NEAR_TRACKS = 12, /* tracks this far from the cursor's get the lines that are worked out for a view */
    NEAR_ROWS = 1000, /* rows further from the cursor's are taken to hold something, without a look */
};

struct layout {
    const struct timeline *timeline;
    struct span window;
    size_t cursor_row;
    /* Of the track whose lines are being offered. */
    size_t first, end; /* its rows */
    bool leads, is_near;
};

static void offer(const struct layout *layout, struct timeline_line line) {
    line.track = layout->timeline->cache->rows.items[layout->first].track;
    line.leads = layout->leads;
    line.need = MIN(layout->leads || !line.need ? line.need : 2 * line.need + 2, NEEDS - 1);
    ARRAY_PUSH(layout->timeline->cache->lines, line);
}

/* How many blocks of a level can be named. Those that only repeat the block above them are not news. */
static size_t count_named(const struct ancestry *ancestry, uint32_t level, size_t *news) {
    size_t named = *news = 0;
    for (size_t x = 0, end = 0, parent_start = 0, parent_end = level ? 0 : ancestry->count;
         x < ancestry->count; x = end) {
        end = x + 1;
        if (x >= parent_end && ancestry->columns[x].depth >= level)
            parent_end = ancestry_block_end(ancestry, parent_start = x, level - 1);
        if (ancestry->columns[x].depth <= level) continue;
        end = ancestry_block_end(ancestry, x, level);
        if (end - x < TIMELINE_NAMED_CELLS) continue;
        named++;
        *news += x > parent_start || end < parent_end ? MIN(end - x, 3 * (size_t)TIMELINE_NAMED_CELLS) : 0;
    }
    return named;
}

/* The levels that tell most come first. */
static void offer_ancestry(const struct layout *layout, enum row_kind kind, uint32_t lane) {
    const struct timeline *timeline = layout->timeline;
    struct ancestry ancestry = {.count = (size_t)timeline->cache->lanes.width,
                                .start_ns = timeline->state->start_ns,
                                .step_ns = timeline->state->step_ns};
    if (kind == ROW_STACK)
        ancestry_stacks(&ancestry, timeline->trace, lane);
    else
        ancestry_launchers(&ancestry, timeline->cache->skyline, lane);
    const uint32_t id = (uint32_t)ARRAY_PUSH(timeline->cache->ancestries, ancestry);
    size_t news[ANCESTRY_LEVELS];
    uint32_t levels = 0;
    while (levels < ANCESTRY_LEVELS && count_named(&ancestry, levels, &news[levels])) levels++;
    for (uint32_t level = 0; level < levels; level++) {
        int better = 0;
        for (uint32_t other = 0; other < levels; other++)
            better += news[other] > news[level] || (news[other] == news[level] && other > level);
        const int need = kind == ROW_STACK ? NEED_STACK + better : NEED_LAUNCHERS + 2 * better;
        offer(layout, (struct timeline_line){.kind = kind,
                                             .lane = lane,
                                             .ancestry = id,
                                             .level = level,
                                             .need = need + (news[level] || !better ? 0 : NEED_NO_NEWS)});
    }
}

static double share_of(const struct layout *layout, uint32_t lane) {
    return ratio(skyline_busy_ns(layout->timeline->cache->skyline, lane, layout->window),
                 span_length(layout->window));
}

static void offer_busy(const struct layout *layout, uint32_t lane) {
    struct timeline_line line = {
        .kind = ROW_BUSY, .lane = lane, .share = share_of(layout, lane), .need = NEED_BUSY};
    if (!layout->leads && 100 * line.share < LEAST_PERCENT) return;
    offer(layout, line);
    line.need = NEED_TALLER;
    if (layout->leads) offer(layout, line);
}

/* They are of use only where the stream's own line cannot tell its kernels apart. */
static void offer_kernels(const struct layout *layout, uint32_t lane) {
    const int columns = layout->timeline->cache->lanes.width;
    if (columns < KERNEL_LINE_COLUMNS || 100 * share_of(layout, lane) < LEAST_PERCENT) return;
    const struct skyline_mix mix = timeline_mix(layout->timeline, lane, layout->window, columns);
    const bool is_crowded =
        mix.parts.count > 1 && (!mix.ranges || mix.ranges > (size_t)columns / TIMELINE_NAMED_CELLS);
    for (size_t i = 0; is_crowded && i < MIN(mix.parts.count, (size_t)MOST_KERNEL_LINES); i++) {
        const struct skyline_part *part = &mix.parts.items[i];
        struct timeline_line line = {.kind = ROW_KERNEL,
                                     .lane = lane,
                                     .name = part->name,
                                     .share = ratio(part->ns, span_length(layout->window)),
                                     .need = NEED_KERNELS + 2 * (int)i};
        if (part->ns < mix.ns / 100 * (mix.ranges ? LEAST_PERCENT : LEAST_ESTIMATED_PERCENT) ||
            line.share < 0.005)
            break;
        offer(layout, line);
        line.need = NEED_TALLER + 1;
        if (layout->leads) offer(layout, line);
    }
    free(mix.parts.items);
}

static bool is_in_view(const struct layout *layout, size_t row) {
    const uint32_t lane = layout->timeline->cache->rows.items[row].lane;
    return lane != NO_ID && (row == layout->cursor_row ||
                             MAX(row, layout->cursor_row) - MIN(row, layout->cursor_row) > NEAR_ROWS ||
                             skyline_best_during(layout->timeline->cache->skyline, lane, layout->window) <
                                 trace_lane(layout->timeline->trace, lane)->count);
}

static const struct lane *lane_of_row(const struct layout *layout, size_t row) {
    const uint32_t lane = layout->timeline->cache->rows.items[row].lane;
    return lane == NO_ID ? NULL : trace_lane(layout->timeline->trace, lane);
}

/* Whether one range fills the view, and so does one inside it. */
static bool is_backdrop(const struct layout *layout, size_t row) {
    enum { FILLS_PERCENT = 80 };
    if (row + 1 == layout->end || !kind_is(lane_of_row(layout, row)->kind, KIND_NESTS) ||
        lane_of_row(layout, row + 1)->kind != lane_of_row(layout, row)->kind ||
        MAX(row, layout->cursor_row) - MIN(row, layout->cursor_row) > NEAR_ROWS)
        return false;
    const struct lane *inner = lane_of_row(layout, row + 1);
    const size_t best = skyline_best_during(
        layout->timeline->cache->skyline, layout->timeline->cache->rows.items[row + 1].lane, layout->window);
    return best < inner->count && span_length(span_clip(lane_span(inner, best), layout->window)) >=
                                      span_length(layout->window) / 100 * FILLS_PERCENT;
}

static int first_need_of(enum lane_kind kind) {
    return kind == LANE_CALLS                                               ? NEED_CALLS
           : kind == LANE_NESTED || kind == LANE_GPU || kind == LANE_PYTHON ? 1
                                                                            : NEED_OTHER_LANE;
}

/* `earlier` lanes of its kind have been offered. Depth opens around the cursor. */
static int need_of_row(const struct layout *layout, size_t row, int earlier) {
    const size_t cursor = layout->cursor_row;
    const enum lane_kind kind = lane_of_row(layout, row)->kind;
    if (row == cursor) return 0;
    const bool is_sparse =
        layout->is_near && earlier &&
        100 * share_of(layout, layout->timeline->cache->rows.items[row].lane) < LEAST_PERCENT;
    if (cursor < layout->first || cursor >= layout->end || lane_of_row(layout, cursor)->kind != kind)
        return first_need_of(kind) + earlier * (kind == LANE_NESTED ? 1 : 2) + is_sparse * NEED_SPARSE;
    return (int)MIN(row > cursor ? row - cursor : 2 * (cursor - row) - 1, (size_t)NEEDS) +
           (row > cursor + 1 && is_sparse) * NEED_SPARSE;
}

/* Returns whether any lane has something in view. */
static bool offer_lanes(const struct layout *layout, bool with_extras) {
    const struct timeline *timeline = layout->timeline;
    enum lane_kind kind = LANE_KIND_COUNT;
    bool has_anchor = false;
    int earlier = 0;
    for (size_t row = layout->first; row < layout->end; row++) {
        if (!is_in_view(layout, row)) continue;
        const uint32_t id = timeline->cache->rows.items[row].lane;
        const struct lane *lane = lane_of_row(layout, row);
        const bool opens_kind = lane->kind != kind,
                   is_backed = row != layout->cursor_row && is_backdrop(layout, row);
        earlier = opens_kind ? 0 : earlier;
        kind = lane->kind;
        if (with_extras && opens_kind && kind == LANE_GPU) {
            offer_busy(layout, id);
            offer_ancestry(layout, ROW_LAUNCHERS, id);
        }
        if (with_extras && opens_kind && kind == LANE_PYTHON && !timeline->trace->stacks.python_is_traced)
            offer_ancestry(layout, ROW_STACK, id);
        const int need = is_backed ? need_of_row(layout, row, earlier) +
                                         (kind == LANE_NESTED ? NEED_NO_NEWS / 2 : 2 * NEED_NO_NEWS)
                         : has_anchor ? need_of_row(layout, row, earlier++)
                                      : 0;
        offer(layout, (struct timeline_line){.kind = ROW_LANE, .lane = id, .need = need});
        has_anchor |= !is_backed;
    }
    return kind != LANE_KIND_COUNT;
}

/* Returns the least need of its lines. */
static int offer_track(const struct layout *layout) {
    const struct timeline *timeline = layout->timeline;
    struct timeline_cache *cache = timeline->cache;
    const struct timeline_row *head = &cache->rows.items[layout->first];
    const uint8_t flags = timeline->view->track_flags[head->track];
    const bool with_extras = layout->is_near && !(flags & TRACK_FOLDED);
    const size_t before = cache->lines.count;
    if (head->kind == ROW_STATES) offer(layout, (struct timeline_line){.kind = ROW_STATES, .lane = NO_ID});
    if (offer_lanes(layout, with_extras)) {
        if (with_extras && timeline->trace->tracks.items[head->track].is_stream)
            offer_kernels(layout, head->lane);
        return 0;
    }
    cache->lines.count = before;
    offer(layout,
          (struct timeline_line){.kind = head->kind,
                                 .lane = head->lane,
                                 .is_idle = true,
                                 .need = layout->leads || flags & TRACK_PINNED ? 0 : NEED_IDLE_TRACK});
    return ARRAY_LAST(cache->lines).need;
}

static size_t end_of_track(const struct timeline_cache *cache, size_t first) {
    size_t end = first + 1;
    while (end < cache->rows.count && cache->rows.items[end].track == cache->rows.items[first].track) end++;
    return end;
}

/* The first thread and the first stream lead, and so does the cursor's track. Where ranks are side by side,
 * each has its own. */
static void offer_tracks(struct layout *layout) {
    const struct timeline *timeline = layout->timeline;
    struct timeline_cache *cache = timeline->cache;
    const bool has_ranks = timeline->view->collection && timeline->view->collection->shows_several;
    size_t before_cursor = 0, title = SIZE_MAX;
    bool has_leader[2] = {false, false}; /* among threads, and among streams */
    for (size_t row = 0; row < cache->rows.count && end_of_track(cache, row) <= layout->cursor_row;
         row = end_of_track(cache, row))
        before_cursor++;
    for (size_t row = 0, place = 0; row < cache->rows.count; row = layout->end, place++) {
        const struct timeline_row *head = &cache->rows.items[row];
        const bool is_stream = timeline->trace->tracks.items[head->track].is_stream;
        if (head->kind == ROW_PROCESS) {
            title =
                ARRAY_PUSH(cache->lines,
                           (struct timeline_line){
                               .kind = ROW_PROCESS, .track = head->track, .lane = NO_ID, .need = NEEDS - 1});
            if (has_ranks) has_leader[0] = has_leader[1] = false;
        }
        layout->first = row + (head->kind == ROW_PROCESS);
        layout->end = end_of_track(cache, row);
        layout->leads = !has_leader[is_stream] || place == before_cursor;
        layout->is_near = MAX(place, before_cursor) - MIN(place, before_cursor) <= NEAR_TRACKS;
        has_leader[is_stream] = true;
        if (place && head->kind != ROW_PROCESS)
            ARRAY_PUSH(
                cache->lines,
                (struct timeline_line){
                    .kind = ROW_GAP, .track = head->track, .lane = NO_ID, .need = NEED_GAP, .leads = true});
        const int need = offer_track(layout);
        if (title != SIZE_MAX) cache->lines.items[title].need = MIN(cache->lines.items[title].need, need);
    }
}

/* Sets how many lines of each need have room. If the tracks that lead would get less than three quarters of
 * the height, they take that and the others scroll; it then returns true. */
static bool share_out(const struct timeline_cache *cache, int height, int *room) {
    int essential = 0, leading = 0;
    for (const struct timeline_line *line = cache->lines.items; line < ARRAY_END(cache->lines); line++) {
        essential += !line->need;
        leading += !line->need && line->leads;
    }
    const int for_all = height - essential, for_leaders = height - height / 4 - leading;
    const bool is_crowded = for_leaders > for_all;
    for (const struct timeline_line *line = cache->lines.items; line < ARRAY_END(cache->lines); line++)
        room[line->need] += !line->need || line->leads || !is_crowded;
    for (int need = 1, left = MAX(MAX(for_all, for_leaders), 0); need < NEEDS; left -= room[need++])
        room[need] = MIN(room[need], left);
    return is_crowded;
}

/* Tracks of one line need no gap between them, and an idle one needs none at all. */
static bool is_useful_gap(const struct timeline_cache *cache, size_t at) {
    const struct timeline_line *line = &cache->lines.items[at];
    return !line[1].is_idle && ((at + 2 < cache->lines.count && line[2].track == line->track) ||
                                (at >= 2 && line[-2].track == line[-1].track && line[-2].kind != ROW_GAP));
}

/* Gaps between some tracks and not others would suggest groups, so it is all or none. */
static void choose_gaps(struct timeline_cache *cache, int height) {
    struct timeline_line *lines = cache->lines.items;
    int needed = 0;
    for (size_t i = 0; i < cache->lines.count; i++) {
        if (lines[i].kind == ROW_GAP && !is_useful_gap(cache, i)) lines[i].need = NEEDS;
        needed += lines[i].need <= NEED_GAP;
    }
    size_t kept = 0;
    for (size_t i = 0; i < cache->lines.count; i++)
        if (lines[i].kind != ROW_GAP || (needed <= height && lines[i].need < NEEDS)) lines[kept++] = lines[i];
    cache->lines.count = kept;
}

static void keep_what_fits(const struct timeline *timeline, int height) {
    struct timeline_cache *cache = timeline->cache;
    int room[NEEDS] = {0};
    const bool is_crowded = share_out(cache, height, room);
    size_t kept = 0;
    cache->idle_tracks = 0;
    for (size_t i = 0; i < cache->lines.count; i++) {
        const struct timeline_line line = cache->lines.items[i];
        struct timeline_line *last = kept ? &cache->lines.items[kept - 1] : NULL;
        if ((!line.need || line.leads || !is_crowded) && room[line.need]-- > 0)
            cache->lines.items[kept++] = line;
        else if (line.kind == ROW_LANE && last && last->kind == ROW_LANE && last->track == line.track &&
                 trace_lane(timeline->trace, last->lane)->kind ==
                     trace_lane(timeline->trace, line.lane)->kind)
            last->left_out++;
        else
            cache->idle_tracks += line.is_idle;
    }
    cache->lines.count = kept;
}

/* Pinned lines stay while they take at most half of the room. */
static void scroll_to_cursor(const struct timeline *timeline, size_t height) {
    struct timeline_cache *cache = timeline->cache;
    const struct timeline_line *lines = cache->lines.items;
    size_t *top = &timeline->state->top, pinned = 0, at = 0;
    while (pinned < cache->lines.count && timeline->view->track_flags[lines[pinned].track] & TRACK_PINNED)
        pinned++;
    while (at < cache->lines.count &&
           (lines[at].kind != ROW_LANE || lines[at].lane != timeline->state->cursor.lane))
        at++;
    const size_t fixed = cache->fixed_lines = 2 * pinned <= height ? pinned : 0,
                 margin = MIN((height - fixed) / 4, 3);
    if (at >= fixed && at < cache->lines.count)
        *top = CLAMP(*top, MAX(at + margin + 1, height) - height, MAX(at - fixed, margin) - margin);
    *top = MIN(*top, MAX(cache->lines.count, height) - height);
}

void timeline_forget_layout(struct timeline_cache *cache) {
    for (size_t i = 0; i < cache->ancestries.count; i++) free(cache->ancestries.items[i].columns);
    ARRAY_FREE(cache->ancestries);
    ARRAY_FREE(cache->lines);
}

void timeline_lay_out(const struct timeline *timeline, int height) {
    timeline_forget_layout(timeline->cache);
    if (height <= 0 || timeline->cache->lanes.width <= 0) return;
    offer_tracks(&(struct layout){.timeline = timeline,
                                  .window = timeline_window(timeline),
                                  .cursor_row = timeline_row_of(timeline, timeline->state->cursor.lane)});
    choose_gaps(timeline->cache, height);
    keep_what_fits(timeline, height);
    scroll_to_cursor(timeline, (size_t)height);
}

const struct timeline_line *timeline_line_at(const struct timeline *timeline, int y) {
    const struct timeline_cache *cache = timeline->cache;
    const size_t at = (size_t)y < cache->fixed_lines ? (size_t)y : timeline->state->top + (size_t)y;
    return y >= 0 && y < cache->lanes.height && at < cache->lines.count ? &cache->lines.items[at] : NULL;
}
