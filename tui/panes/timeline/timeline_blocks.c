/* Paints what is on a line of the timeline. A range that is wide enough is a block with its name. A stretch
 * of narrower ones is a band, which is named for what fills it. A cell's height is always how full it is. */
#include <math.h>
#include <string.h>

#include "core/base/text.h"
#include "core/model/launches.h"
#include "tui/panes/timeline/timeline.h"
#include "tui/widgets/chart.h"
#include "tui/widgets/states.h"

enum {
    BAND_CELLS = 10,   /* the least in which a name and its share fit */
    BAND_RANGES = 3,   /* fewer are drawn one by one */
    BAND_GAP_CELLS = 2 /* a longer gap ends a band */
};

struct skyline_mix timeline_mix(const struct timeline *timeline, uint32_t lane, struct span span,
                                int columns) {
    enum { READ_A_COLUMN = 128, SAMPLES_A_COLUMN = 4, LEAST_SAMPLES = 16 };
    return skyline_mix(timeline->cache->skyline, lane, span, (size_t)columns * READ_A_COLUMN,
                       (size_t)MAX(columns * SAMPLES_A_COLUMN, LEAST_SAMPLES));
}

static bool is_sought(const struct timeline *timeline, const char *name) {
    return *timeline->view->filter && filter_accepts(timeline->view->filter, name);
}

static uint16_t ink_of_range(const struct timeline *timeline, struct range_ref range) {
    const struct trace *trace = timeline->trace;
    const struct lane *lane = trace_lane(trace, range.lane);
    const uint32_t name = lane->name[range.index];
    if (lane->kind == LANE_UNFINISHED) return INK_WARNING;
    const enum thread_state state =
        kind_is(lane->kind, KIND_API_CALL) ? timeline_part_of(timeline, range) : STATE_RUNNING;
    if (state != STATE_RUNNING) return state_ink(state);
    if (!timeline->state->nvtx_colors) return theme_ink_for_name(trace_label(trace, lane, range.index));
    const uint32_t color =
        lane_names_zones(lane) && name < trace->zone_colors.count ? trace->zone_colors.items[name] : 0;
    return color ? theme_ink_for_argb(color) : INK_QUIET;
}

static bool is_cursor(const struct timeline *timeline, struct range_ref range) {
    return timeline->state->cursor.lane == range.lane && timeline->state->cursor.index == range.index;
}

/* INK_PLAIN unless the range is the cursor's or a match. */
static uint16_t highlight_of(const struct timeline *timeline, struct range_ref range) {
    const struct trace *trace = timeline->trace;
    const struct lane *lane = trace_lane(trace, range.lane);
    if (is_cursor(timeline, range)) return INK_SELECTED;
    return is_sought(timeline, trace_label(trace, lane, range.index)) ||
                   (lane->kind == LANE_GPU &&
                    is_sought(timeline,
                              trace_symbol(trace, trace_operation_at(trace, lane, range.index)->full_name)))
               ? INK_MATCH
               : INK_PLAIN;
}

/* Columns [x, end) of a line, after which it is empty until `next`. */
struct block {
    int x, end, next;
    uint16_t ink;
    const char *name;
    bool opens; /* its start is in view */
};

/* A name that has no room in its block goes into the space after it. */
static void draw_name_after(struct canvas line, struct block block) {
    const int room = block.next - block.end - 2;
    if (room >= MIN(text_cells(block.name), BAND_CELLS))
        canvas_fit(line, block.end + 1, 0, room, QUIET, chart_trim_name(block.name, room));
}

static void draw_block(struct timeline_painter *painter, struct canvas line, struct block block) {
    const int width = block.end - block.x;
    const char *name = chart_trim_name(block.name, width - 1);
    const bool has_space_after = block.next - block.end - 2 >= text_cells(block.name);
    const bool is_named =
        text_cells(name) < width || width >= (has_space_after ? BAND_CELLS : TIMELINE_NAMED_CELLS);
    chart_block(line, block.x, 0, width, FILLED(block.ink), block.opens, is_named ? name : "");
    if (!is_named && block.opens) draw_name_after(line, block);
    if (width >= BAND_CELLS) painter->edges[block.x] = painter->edges[block.end] = true;
}

static void draw_height(struct timeline_painter *painter, struct canvas line, int x, uint16_t ink,
                        int64_t busy_ns) {
    chart_column(line, x, STYLE(ink), ratio(busy_ns, painter->timeline->state->step_ns));
    painter->legend->heights |= busy_ns > 0;
}

/* One lane, as it is being painted. */
struct lane_view {
    struct timeline_painter *painter;
    const struct timeline *timeline;
    struct canvas line;
    uint32_t id;
    const struct lane *lane;
    struct skyline_hit *hits;
    const struct launched *launched; /* with [first, end): the launches whose work is lit */
    size_t first, end;
};

static bool is_empty(const struct lane_view *view, int x) {
    return view->hits[x].range == view->lane->count;
}

static struct span span_at(const struct lane_view *view, int x) {
    return lane_span(view->lane, view->hits[x].range);
}

static int end_of_range(const struct lane_view *view, int x) {
    int end = x + 1;
    while (end < view->line.width && view->hits[end].range == view->hits[x].range) end++;
    return end;
}

static int next_filled(const struct lane_view *view, int x) {
    while (x < view->line.width && is_empty(view, x)) x++;
    return x;
}

static bool is_launched_by_cursor(const struct lane_view *view, struct range_ref work) {
    const struct trace *trace = view->timeline->trace;
    const uint32_t call = view->first < view->end ? launch_call_of(trace, work) : NO_ID;
    if (call == NO_ID) return false;
    return launched_holds(view->launched, view->first, view->end, call,
                          trace->gpu.calls.items[call].start_ns);
}

/* The ink of the range at x, if it is highlighted; else `usual`, unless that is INK_PLAIN. */
static uint16_t ink_at(const struct lane_view *view, int x, uint16_t usual) {
    const struct range_ref range = {view->id, view->hits[x].range};
    const uint16_t highlight = highlight_of(view->timeline, range);
    return highlight != INK_PLAIN               ? highlight
           : is_launched_by_cursor(view, range) ? INK_SELECTED
           : usual != INK_PLAIN                 ? usual
                                                : ink_of_range(view->timeline, range);
}

static int64_t busy_in(const struct lane_view *view, int x, int end) {
    return skyline_busy_ns(view->timeline->cache->skyline, view->id,
                           (struct span){timeline_column_span(view->timeline, x).start_ns,
                                         timeline_column_span(view->timeline, end).start_ns});
}

static bool is_thinner_than_a_column(const struct lane_view *view, int x) {
    return span_length(span_at(view, x)) < view->timeline->state->step_ns;
}

/* Returns the column after the range at x. */
static int draw_range(const struct lane_view *view, int x) {
    const struct range_ref range = {view->id, view->hits[x].range};
    const int end = end_of_range(view, x);
    const char *name = trace_unfolded_name(view->timeline->trace, range);
    char *flagged = view->lane->kind == LANE_UNFINISHED ? string_printf("%s (unfinished)", name) : NULL;
    const struct block block = {x,
                                end,
                                next_filled(view, end),
                                ink_at(view, x, INK_PLAIN),
                                flagged ? flagged : name,
                                x > 0 || span_at(view, x).start_ns >= view->timeline->state->start_ns};
    if (view->lane->kind == LANE_MARKS) {
        canvas_put(view->line, x, 0, block.ink == INK_MATCH ? FILLED(INK_MATCH) : STYLE(block.ink), L'◆');
        draw_name_after(view->line, block);
    } else if (is_thinner_than_a_column(view, x)) {
        for (int at = x; at < end; at++)
            draw_height(view->painter, view->line, at, block.ink, MAX(busy_in(view, at, at + 1), 1));
        if (x && is_empty(view, x - 1) && !view->hits[x].merged && !kind_is(view->lane->kind, KIND_API_CALL))
            draw_name_after(view->line, block);
    } else {
        draw_block(view->painter, view->line, block);
    }
    free(flagged);
    return end;
}

/* Whether less than half of its name would fit. */
static bool is_narrow(const struct lane_view *view, int x) {
    const int width = end_of_range(view, x) - x;
    const char *name =
        chart_trim_name(trace_label(view->timeline->trace, view->lane, view->hits[x].range), 0);
    return width < BAND_CELLS && text_cells(name) >= (width < TIMELINE_NAMED_CELLS ? width : 2 * width);
}

/* The end of the narrow ranges that follow each other from x, under one block of the lines above. */
static int end_of_band(const struct lane_view *view, int x) {
    int end = x;
    for (int next = x; next < view->line.width && next - end <= BAND_GAP_CELLS && is_narrow(view, next);
         next = next_filled(view, end)) {
        for (int at = MAX(end, x + BAND_CELLS); at <= next; at++)
            if (view->painter->edges[at]) return end;
        end = end_of_range(view, next);
    }
    return end;
}

/* Its columns, without the ends of the blocks on either side. */
static struct span span_of_band(const struct lane_view *view, int x, int end) {
    struct span span = {timeline_column_span(view->timeline, x).start_ns,
                        timeline_column_span(view->timeline, end).start_ns};
    if (x && !is_empty(view, x - 1)) span.start_ns = MAX(span.start_ns, span_at(view, x - 1).end_ns);
    if (end < view->line.width && !is_empty(view, end))
        span.end_ns = MIN(span.end_ns, span_at(view, end).start_ns);
    return span;
}

/* " ×12" for the only name; else the share of the band's time, which is rounded where it is an estimate. */
static struct figure figure_of_part(const struct skyline_mix *mix, size_t part, int64_t band_ns) {
    const double percent = 100 * ratio(mix->parts.items[part].ns, band_ns);
    struct figure figure;
    if (mix->ranges && mix->parts.count == 1)
        snprintf(figure.text, sizeof figure.text, " ×%.30s", units_count(mix->ranges).text);
    else if (percent < 1)
        snprintf(figure.text, sizeof figure.text, " <1 %%");
    else if (mix->ranges)
        snprintf(figure.text, sizeof figure.text, " %.0f %%", MIN(percent, 99));
    else
        snprintf(figure.text, sizeof figure.text, " ~%.0f %%",
                 percent < 10 ? percent : 5 * round(percent / 5));
    return figure;
}

/* "gemm ×12", or "gemm 62 %, add 20 %". A second name must leave a part of the band to be seen. Where there
 * is no room for the figure, a + says that the name stands for many. */
static void name_band(const struct lane_view *view, const struct skyline_mix *mix, int64_t band_ns, int room,
                      struct buffer *label) {
    enum { MOST_NAMES = 3, LEAST_ONE_IN = 10 };
    for (size_t i = 0; i < MIN(mix->parts.count, (size_t)MOST_NAMES); i++) {
        const struct figure figure = figure_of_part(mix, i, band_ns);
        const int left =
            (i ? room * 3 / 4 - text_cells(buffer_text(label)) - 2 : room) - text_cells(figure.text);
        const char *name = chart_trim_name(
            trace_label(view->timeline->trace, view->lane, mix->parts.items[i].example), left);
        if (i && (text_cells(name) > left || mix->parts.items[i].ns < mix->ns / LEAST_ONE_IN)) return;
        const bool has_room = left >= MIN(text_cells(name), BAND_CELLS);
        buffer_add(label, i ? ", " : "");
        text_add_fitted(label, name, has_room ? left : room - 1);
        buffer_add(label, has_room ? figure.text : "+");
    }
}

/* The cursor shows even where a longer neighbour won its column. -1 if it is in another lane. */
static int cursor_column(const struct lane_view *view) {
    if (view->timeline->state->cursor.lane != view->id) return -1;
    for (int x = 0; x < view->line.width; x++)
        if (view->hits[x].range == view->timeline->state->cursor.index) return x;
    return timeline_column_at(view->timeline, timeline_cursor_span(view->timeline).start_ns);
}

/* A band that is mostly full has its name on it, with a background unless those cells are nearly empty. In a
 * sparse one the name would hide too much, so it goes after the band; failing that, onto its start, without a
 * background. */
static void label_band(const struct lane_view *view, const struct skyline_mix *mix, int x, int end,
                       uint16_t ink) {
    const int64_t band_ns = span_length(span_of_band(view, x, end));
    const bool is_full = 2 * mix->ns >= band_ns;
    const int room_after = next_filled(view, end) - end - 2, room = is_full ? end - x - 1 : (end - x) * 2 / 3;
    struct buffer label = {0};
    name_band(view, mix, band_ns, is_full ? room : MAX(room, room_after), &label);
    const int width = text_cells(buffer_text(&label)) + 1;
    if (!is_full && width - 1 <= room_after && room_after >= BAND_CELLS) {
        canvas_text(view->line, end + 1, 0, QUIET, buffer_text(&label));
    } else if (is_full || room > BAND_CELLS) {
        const struct style style = {.ink = ink,
                                    .filled = is_full && 4 * busy_in(view, x, x + width) >=
                                                             width * view->timeline->state->step_ns};
        const int cursor_x = cursor_column(view);
        if (cursor_x > x && cursor_x < x + width && cursor_x + width <= end) x = cursor_x;
        if (style.filled) canvas_put(view->line, x, 0, style, L'▏');
        canvas_text(view->line, x + 1, 0, style, buffer_text(&label));
        for (int at = x; at < x + width; at++)
            if (!is_empty(view, at) && ink_at(view, at, ink) != ink)
                canvas_restyle(view->line, at, 0, 1, FILLED(ink_at(view, at, ink)));
    }
    free(label.text);
}

/* False if there is none at x. */
static bool draw_band(const struct lane_view *view, int x, int end) {
    if (end - x < BAND_CELLS || view->lane->kind == LANE_MARKS) return false;
    const struct skyline_mix mix =
        timeline_mix(view->timeline, view->id, span_of_band(view, x, end), end - x);
    if (!mix.parts.count || (mix.ranges && mix.ranges < BAND_RANGES)) {
        free(mix.parts.items);
        return false;
    }
    const uint16_t ink =
        ink_of_range(view->timeline, (struct range_ref){view->id, mix.parts.items[0].example});
    for (int at = x, after = 0; at < end; at = next_filled(view, after)) {
        const bool is_thin = is_thinner_than_a_column(view, at);
        after = is_thin ? at + 1 : end_of_range(view, at);
        if (is_thin || after == at + 1)
            draw_height(view->painter, view->line, at, ink_at(view, at, ink),
                        MAX(busy_in(view, at, after), 1));
        else
            chart_block(view->line, at, 0, after - at, FILLED(ink_at(view, at, ink)), true, "");
    }
    label_band(view, &mix, x, end, ink);
    free(mix.parts.items);
    return true;
}

/* The work of the cursor's range is lit where no line above shows that range; but not that of a whole step,
 * which is all of it. */
static void choose_lit_work(struct lane_view *view) {
    const struct timeline *timeline = view->timeline;
    const struct range_ref cursor = timeline->state->cursor;
    if (view->lane->kind != LANE_GPU || view->painter->shows_launcher || cursor.lane == NO_ID ||
        2 * span_length(timeline_cursor_span(timeline)) > span_length(timeline_window(timeline)))
        return;
    view->launched = &trace_track_of(timeline->trace, trace_lane(timeline->trace, cursor.lane))->launched;
    timeline_launches(timeline, &view->first, &view->end);
}

void timeline_draw_lane(struct timeline_painter *painter, struct canvas line, uint32_t id) {
    const struct timeline *timeline = painter->timeline;
    struct lane_view view = {.painter = painter,
                             .timeline = timeline,
                             .line = line,
                             .id = id,
                             .lane = trace_lane(timeline->trace, id),
                             .hits = memory_alloc((size_t)line.width, sizeof *view.hits)};
    choose_lit_work(&view);
    skyline_draw(timeline->cache->skyline, id, timeline->state->start_ns, timeline->state->step_ns,
                 (size_t)line.width, view.hits);
    for (int x = next_filled(&view, 0); x < line.width; x = next_filled(&view, x)) {
        const int end = end_of_band(&view, x);
        x = draw_band(&view, x, end) ? end : draw_range(&view, x);
    }
    timeline_dim_off_path(timeline, line, view.lane->track);
    canvas_put(line, cursor_column(&view), 0, FILLED(INK_SELECTED), L'▶');
    free(view.hits);
}

static void describe_key(struct timeline_painter *painter, enum row_kind kind, uint32_t key,
                         struct block *block) {
    const struct timeline *timeline = painter->timeline;
    if (kind == ROW_STACK) {
        block->name = stacks_function_name(&timeline->trace->stacks, key);
        block->ink = is_sought(timeline, block->name) ? INK_MATCH
                     : timeline->state->nvtx_colors   ? INK_QUIET
                                                      : theme_ink_for_name(block->name);
        return;
    }
    const struct range_ref range = trace_range_of(timeline->trace, key);
    const uint16_t highlight = highlight_of(timeline, range);
    block->name = trace_unfolded_name(timeline->trace, range);
    block->ink = highlight != INK_PLAIN ? highlight : ink_of_range(timeline, range);
    painter->shows_launcher |= highlight == INK_SELECTED;
}

static struct block block_at(struct timeline_painter *painter, const struct timeline_line *of, int x) {
    const struct ancestry *ancestry = &painter->timeline->cache->ancestries.items[of->ancestry];
    const int end = (int)ancestry_block_end(ancestry, (size_t)x, of->level);
    struct block block = {.x = x, .end = end, .next = end, .opens = x > 0};
    describe_key(painter, of->kind, ancestry->columns[x].keys[of->level], &block);
    return block;
}

/* Narrow blocks that follow each other take the name and the colour of the one that has most columns. Returns
 * how many they are. */
static size_t draw_narrow_blocks(struct timeline_painter *painter, struct canvas line,
                                 const struct block *blocks, size_t count) {
    size_t run = 0, chief = 0;
    while (run < count && blocks[run].end - blocks[run].x < TIMELINE_NAMED_CELLS &&
           blocks[run].ink != INK_MATCH && blocks[run].ink != INK_SELECTED &&
           (!run || (blocks[run].x == blocks[run - 1].end && !painter->edges[blocks[run].x])))
        run++;
    if (!run || blocks[run - 1].end - blocks[0].x < BAND_CELLS) return 0;
    for (int most = 0, i = 0; i < (int)run; i++) {
        int cells = 0;
        for (size_t other = 0; other < run; other++)
            cells += blocks[other].name == blocks[i].name ? blocks[other].end - blocks[other].x : 0;
        chief = cells > most ? (size_t)i : chief;
        most = MAX(most, cells);
    }
    struct buffer label = {0};
    const int width = blocks[run - 1].end - blocks[0].x;
    text_add_fitted(&label, chart_trim_name(blocks[chief].name, width - 2), width - 2);
    buffer_add(&label, "+");
    chart_block(line, blocks[0].x, 0, width, FILLED(blocks[chief].ink), blocks[0].opens, buffer_text(&label));
    free(label.text);
    return run;
}

/* Where the stream rests for some columns, a range that spans them thins to a line. */
static void draw_rests(struct canvas line, const struct ancestry *ancestry) {
    enum { LEAST_CELLS = 4 };
    for (int x = 0, end = 0; x < line.width; x = end + 1) {
        for (end = x; end < line.width && ancestry->columns[end].is_idle;) end++;
        if (end - x >= LEAST_CELLS) chart_hollow(line, x, 0, end - x);
    }
}

void timeline_draw_ancestry(struct timeline_painter *painter, struct canvas line,
                            const struct timeline_line *of) {
    const struct ancestry *ancestry = &painter->timeline->cache->ancestries.items[of->ancestry];
    ARRAY(struct block) blocks = {0};
    for (int x = 0; x < line.width; x++) {
        if (ancestry->columns[x].depth <= of->level) continue;
        ARRAY_PUSH(blocks, block_at(painter, of, x));
        x = ARRAY_LAST(blocks).end - 1;
    }
    for (size_t i = 0, drawn = 0; i < blocks.count; i += MAX(drawn, 1)) {
        drawn = draw_narrow_blocks(painter, line, blocks.items + i, blocks.count - i);
        if (!drawn) draw_block(painter, line, blocks.items[i]);
    }
    free(blocks.items);
    draw_rests(line, ancestry);
    timeline_dim_off_path(painter->timeline, line, of->track);
}

static int64_t time_in_name_ns(struct timeline_painter *painter, const struct timeline_line *of, int x) {
    if ((size_t)x == painter->mixes.count)
        ARRAY_PUSH(painter->mixes,
                   timeline_mix(painter->timeline, of->lane, timeline_column_span(painter->timeline, x), 1));
    const struct skyline_mix *mix = &painter->mixes.items[x];
    for (size_t i = 0; i < mix->parts.count; i++)
        if (mix->parts.items[i].name == of->name) return mix->parts.items[i].ns;
    return 0;
}

void timeline_reset_painter(struct timeline_painter *painter) {
    for (size_t x = 0; x < painter->mixes.count; x++) free(painter->mixes.items[x].parts.items);
    ARRAY_FREE(painter->mixes);
    memset(painter->edges, 0, ((size_t)painter->timeline->cache->lanes.width + 1) * sizeof *painter->edges);
    painter->shows_launcher = false;
}

void timeline_draw_busy(struct timeline_painter *painter, struct canvas line,
                        const struct timeline_line *of) {
    const struct timeline *timeline = painter->timeline;
    const char *name = of->kind == ROW_KERNEL ? trace_symbol(timeline->trace, of->name) : NULL;
    const uint16_t ink = !name                       ? state_ink(STATE_RUNNING)
                         : is_sought(timeline, name) ? INK_MATCH
                                                     : theme_ink_for_name(name);
    for (int x = 0; x < line.width; x++) {
        const struct span column = timeline_column_span(timeline, x);
        draw_height(painter, line, x, ink,
                    name ? time_in_name_ns(painter, of, x)
                         : skyline_busy_ns(timeline->cache->skyline, of->lane, column));
    }
    timeline_dim_off_path(timeline, line, of->track);
}
