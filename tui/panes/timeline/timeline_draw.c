/* Paints the timeline: the strip of the whole run, the rulers, and the lanes. */
#include <string.h>

#include "core/base/text.h"
#include "core/diagnose/causes/stragglers.h"
#include "core/model/launches.h"
#include "tui/panes/parts.h"
#include "tui/panes/timeline/timeline.h"
#include "tui/widgets/chart.h"
#include "tui/widgets/states.h"

static void draw_time_ruler(const struct timeline *timeline, struct canvas line) {
    const struct span window = timeline_window(timeline);
    const int label_cells =
        MAX(text_cells(units_moment(window.end_ns, timeline->state->step_ns * 10).text), 8);
    const int64_t tick_ns = round_step_at_least(timeline->state->step_ns * (label_cells + 3));
    for (int64_t at_ns = window.start_ns - window.start_ns % tick_ns; at_ns < window.end_ns;
         at_ns += tick_ns) {
        const int x = timeline_column_at(timeline, at_ns);
        const struct figure label = units_moment(at_ns, tick_ns);
        if (x >= 0)
            canvas_printf(line, x, 0, QUIET, "▏%s",
                          x + text_cells(label.text) < line.width ? label.text : "");
    }
    const struct span marked =
        timeline->state->selecting ? timeline_selection(timeline) : timeline->state->opened;
    if (!span_length(marked)) return;
    const int from = timeline_column_at(timeline, marked.start_ns),
              to = timeline_column_at(timeline, marked.end_ns - 1);
    canvas_restyle(line, from, 0, to + 1 - from, FILLED(INK_SELECTED));
}

static void draw_phase(const struct timeline *timeline, struct canvas line, struct span span,
                       const char *name) {
    const int from = MAX(timeline_column_at(timeline, span.start_ns), 0),
              width = timeline_column_at(timeline, span.end_ns) - from;
    canvas_repeat(line, from, 0, width, STYLE(INK_EDGE), L'░');
    if (width >= text_cells(name) + 4) canvas_printf(line, from + 1, 0, STYLE(INK_EDGE), " %s ", name);
}

/* Requests overlap, so their ruler is a count: a digit a column, and + for ten or more. */
static void draw_in_flight(const struct timeline *timeline, struct canvas line) {
    const struct frames *frames = run_frames(timeline->run);
    const int64_t step_ns = timeline->state->step_ns, start_ns = timeline_window(timeline).start_ns;
    for (int x = 0; x < line.width; x++) {
        const size_t count = frames_in_flight(frames, start_ns + x * step_ns + step_ns / 2);
        const bool is_crowded = (double)count > HITCH_FACTOR * frame_stats_in_flight(&frames->whole);
        if (count)
            canvas_put(line, x, 0, is_crowded ? BOLD(INK_WARNING) : QUIET,
                       count > 9 ? '+' : '0' + (uint32_t)count);
    }
}

/* Frames narrower than a column merge, and take the look of the slowest among them. */
static void draw_frame_ruler(const struct timeline *timeline, struct canvas line) {
    const struct frames *frames = run_frames(timeline->run);
    draw_phase(timeline, line, frames->startup, "startup");
    draw_phase(timeline, line, frames->epilogue, "after the loop");
    draw_phase(timeline, line, frames->shutdown, "shutdown");
    if (frames->overlap) {
        draw_in_flight(timeline, line);
        return;
    }
    const struct span window = timeline_window(timeline);
    /* Like a range, a frame begins in the first column whose middle it covers. */
    const int64_t nudge_ns = (timeline->state->step_ns - 1) / 2;
    for (size_t next = frames_nearest(frames, window.start_ns);
         next < frames->count && frames->start_ns[next] < window.end_ns;) {
        const int x = MAX(timeline_column_at(timeline, frames->start_ns[next] + nudge_ns), 0);
        const size_t first = next,
                     end = search_ahead(frames->start_ns, first + 1, frames->count,
                                        window.start_ns + (x + 1) * timeline->state->step_ns - nudge_ns);
        const size_t frame =
            parts_frame_in_column(timeline->run, &(struct frame_chart){.first = first, .end = end}, 0, 1);
        const int width = timeline_column_at(timeline, frames->end_ns[end - 1] + nudge_ns) - x;
        const bool loads = frames_is_loading(frames, frame);
        const struct style style = loads || frames_is_hitch(frames, frame)
                                       ? BOLD(parts_frame_style(timeline->run, frame).ink)
                                       : PLAIN;
        next = end;
        if (frames->end_ns[end - 1] <= window.start_ns) continue;
        if (width < 2) {
            canvas_put(line, x, 0, style.bold ? style : QUIET,
                       style.bold        ? '!'
                       : end - first > 1 ? L'▒'
                                         : L'▏');
            continue;
        }
        char full[96], number[32];
        snprintf(number, sizeof number, "%zu", frames_number(frames, end - 1));
        snprintf(full, sizeof full, "%s  %s%s", number, units_time(frames_length_ns(frames, end - 1)).text,
                 frames_is_loading(frames, end - 1) ? in_words(timeline->run, " loading") : "");
        canvas_repeat(line, x, 0, width, style.bold ? style : QUIET, loads ? L'▒' : L'─');
        canvas_put(line, x, 0, style, frames->start_ns[end - 1] < window.start_ns ? L'◂' : L'▏');
        if (text_cells(number) < width)
            canvas_printf(canvas_part(line, x + 1, 0, width - 1, 1), 0, 0, style, "%s ",
                          text_cells(full) < width ? full : number);
    }
}

/* What a row needs to know to paint a range. */
struct row_painter {
    const struct timeline *timeline;
    uint32_t id;
    const struct lane *lane;
    const struct launched *launched; /* with [first, end): the launches of the cursor's range */
    size_t first, end;
    struct timeline_legend *legend;
};

static bool is_launched_by_cursor(const struct row_painter *row_painter, size_t index) {
    const struct gpu *gpu = &row_painter->timeline->trace->gpu;
    const uint32_t call =
        row_painter->lane->kind == LANE_GPU && row_painter->first < row_painter->end
            ? launch_call_of(row_painter->timeline->trace, (struct range_ref){row_painter->id, index})
            : NO_ID;
    if (call == NO_ID) return false;
    const int64_t time_ns = gpu->calls.items[call].start_ns;
    for (size_t at =
             search_at_least(row_painter->launched->time_ns, row_painter->first, row_painter->end, time_ns);
         at < row_painter->end && row_painter->launched->time_ns[at] == time_ns; at++)
        if (row_painter->launched->call[at] == call) return true;
    return false;
}

static struct style style_of(const struct row_painter *row_painter, size_t index, const char *label) {
    const struct timeline *timeline = row_painter->timeline;
    const uint32_t name = row_painter->lane->name[index];
    if (*timeline->view->filter && filter_accepts(timeline->view->filter, label)) return FILLED(INK_MATCH);
    if (is_launched_by_cursor(row_painter, index))
        return (struct style){.ink = INK_ACCENT, .filled = true, .bold = true};
    if (row_painter->lane->kind == LANE_UNFINISHED) return FILLED(INK_WARNING);
    if (kind_is(row_painter->lane->kind, KIND_API_CALL)) {
        const enum thread_state state =
            timeline_part_of(timeline, (struct range_ref){row_painter->id, index});
        if (state != STATE_RUNNING) return FILLED(state_ink(state));
    }
    if (!timeline->state->nvtx_colors) return FILLED(theme_ink_for_name(label));
    const uint32_t color = lane_names_zones(row_painter->lane) && name < timeline->trace->zone_colors.count
                               ? timeline->trace->zone_colors.items[name]
                               : 0;
    return FILLED(color ? theme_ink_for_argb(color) : INK_QUIET);
}

/* Paints columns [x, x + width), all of which show one range. `room` runs to the next thing in the row. */
static void draw_range(const struct row_painter *row_painter, struct canvas line, struct skyline_hit hit,
                       int x, int width, int room) {
    const struct timeline *timeline = row_painter->timeline;
    const struct lane *lane = row_painter->lane;
    const char *label = trace_label(timeline->trace, lane, hit.range);
    const bool is_cursor =
        timeline->state->cursor.lane == row_painter->id && timeline->state->cursor.index == hit.range;
    const struct style style = is_cursor ? FILLED(INK_SELECTED) : style_of(row_painter, hit.range, label);
    const struct style unfilled = {.ink = style.ink, .filled = style.ink == INK_MATCH};
    if (lane->kind == LANE_MARKS) {
        canvas_put(line, x, 0, style.ink == INK_MATCH ? style : STYLE(INK_ACCENT), L'◆');
        if (room > 4) canvas_fit(line, x + 1, 0, room - 2, QUIET, label);
    } else if (timeline_shades(lane) && span_length(lane_span(lane, hit.range)) < timeline->state->step_ns) {
        for (int at = x; at < x + width; at++)
            canvas_put(line, at, 0, unfilled, timeline_shade_at(timeline, row_painter->id, at));
        row_painter->legend->shades = true;
    } else if (hit.merged) {
        canvas_put(line, x, 0, unfilled, L'▒');
    } else if (span_length(lane_span(lane, hit.range)) < timeline->state->step_ns) {
        /* One range alone, too short for a block of its own, which may straddle two columns. */
        canvas_put(line, x, 0, unfilled, L'▌');
    } else {
        char *flagged = lane->kind == LANE_UNFINISHED ? string_printf("%s (unfinished)", label) : NULL;
        chart_block(line, x, 0, width, style, x > 0 || lane->start_ns[hit.range] >= timeline->state->start_ns,
                    flagged ? flagged : label);
        free(flagged);
    }
}

static void draw_lane(struct row_painter *row_painter, struct canvas line, struct skyline_hit *hits) {
    const struct timeline *timeline = row_painter->timeline;
    const struct timeline_state *state = timeline->state;
    const size_t none = row_painter->lane->count;
    skyline_draw(&timeline->cache->skyline, row_painter->id, state->start_ns, state->step_ns,
                 (size_t)line.width, hits);
    int cursor_x = -1;
    for (int x = 0, end = 0; x < line.width; x = end) {
        for (end = x + 1;
             end < line.width && hits[end].range == hits[x].range && !hits[x].merged && !hits[end].merged;)
            end++;
        if (hits[x].range == none) continue;
        int next = end;
        while (next < line.width && hits[next].range == none) next++;
        draw_range(row_painter, line, hits[x], x, end - x, next - x);
        if (cursor_x < 0 && state->cursor.lane == row_painter->id && state->cursor.index == hits[x].range)
            cursor_x = x;
    }
    timeline_dim_off_path(timeline, line, row_painter->lane->track);
    if (state->cursor.lane != row_painter->id) return;
    /* The cursor shows even where a longer neighbour won its column. */
    canvas_put(line,
               cursor_x >= 0 ? cursor_x
                             : timeline_column_at(timeline, timeline_cursor_span(timeline).start_ns),
               0, FILLED(INK_SELECTED), L'▶');
}

/* With its tid, if another thread of the process has its name. The caller frees it. */
static char *label_thread(const struct trace *trace, const struct track *track) {
    for (const struct track *other = trace->tracks.items; other < ARRAY_END(trace->tracks); other++)
        if (!track->thread.is_main && other != track && other->process->pid == track->process->pid &&
            !strcmp(other->name, track->name))
            return string_printf("%s %u", track->name, track->thread.tid);
    return memory_string(track->name);
}

static char *label_stream(const struct stream *stream, bool has_room) {
    if (stream->id == GRAPHICS_STREAM)
        return string_printf(has_room ? "GPU %u graphics" : "GPU %u gfx", stream->device->id);
    return string_printf(has_room ? "GPU %u stream %u" : "GPU %u s%u", stream->device->id, stream->id);
}

static void draw_gutter(const struct timeline *timeline, struct canvas gutter, const struct timeline_row *row,
                        bool opens_track) {
    const struct track *track = &timeline->trace->tracks.items[row->track];
    const uint8_t flags = timeline->view->track_flags[row->track];
    const bool has_cursor = timeline->state->cursor.lane != NO_ID &&
                            trace_lane(timeline->trace, timeline->state->cursor.lane)->track == row->track;
    if (opens_track) {
        char *name = track->is_stream ? label_stream(&track->stream, gutter.width > 16)
                                      : label_thread(timeline->trace, track);
        canvas_put(gutter, 0, 0, STYLE(INK_ACCENT),
                   flags & TRACK_FOLDED   ? L'▸'
                   : flags & TRACK_PINNED ? '*'
                                          : ' ');
        canvas_fit(gutter, 1, 0, gutter.width - 2, BOLD(has_cursor ? INK_ACCENT : INK_PLAIN), name);
        free(name);
        return;
    }
    const struct lane *lane = trace_lane(timeline->trace, row->lane);
    if (lane->kind != LANE_NESTED && lane->kind != LANE_GPU &&
        (lane->kind == LANE_UNFINISHED || row[-1].kind != ROW_LANE ||
         lane->kind != trace_lane(timeline->trace, row[-1].lane)->kind)) {
        canvas_text_right(gutter, gutter.width - 1, 0, QUIET, KINDS[lane->kind].name);
    } else if (lane->kind == LANE_NESTED && lane->depth >= 20 && lane->depth % 5 == 0) {
        canvas_text_right(gutter, gutter.width - 1, 0, QUIET, units_count(lane->depth).text);
    }
}

/* Pinned rows stay while they take at most half of the room. */
static void scroll_to_cursor(const struct timeline *timeline, size_t height) {
    struct timeline_cache *cache = timeline->cache;
    size_t *top = &timeline->state->top;
    const size_t fixed = cache->fixed_rows = 2 * cache->pinned_rows <= height ? cache->pinned_rows : 0;
    const size_t row = timeline_row_of(timeline, timeline->state->cursor.lane),
                 margin = MIN((height - fixed) / 4, 3);
    if (row >= fixed && row < cache->rows.count)
        *top = CLAMP(*top, MAX(row + margin + 1, height) - height, MAX(row - fixed, margin) - margin);
    *top = MIN(*top, MAX(cache->rows.count, height) - height);
}

/* Ranks that were merged for this view have their numbers for names. */
static char *name_process(const struct timeline *timeline, const struct process *process) {
    const struct job *job = run_job(timeline->run);
    const char *name = process->name ? process->name : "";
    if (timeline->view->collection && timeline->view->collection->shows_several) return memory_string(name);
    for (size_t i = 0; job_is_judged(job) && i < job->peers.count; i++)
        if (job->peers.items[i].rank->pid == process->pid)
            return string_printf("rank %u, process %u %s", job->peers.items[i].number, process->pid, name);
    return string_printf("process %u %s", process->pid, name);
}

static void draw_rows(const struct timeline *timeline, struct canvas canvas, int gutter,
                      struct timeline_legend *legend) {
    const struct timeline_cache *cache = timeline->cache;
    const struct range_ref cursor = timeline->state->cursor;
    struct row_painter row_painter = {
        .timeline = timeline,
        .legend = legend,
        .launched =
            cursor.lane == NO_ID
                ? NULL
                : &trace_track_of(timeline->trace, trace_lane(timeline->trace, cursor.lane))->launched};
    timeline_launches(timeline, &row_painter.first, &row_painter.end);
    struct skyline_hit *hits = memory_alloc((size_t)canvas.width, sizeof *hits);
    scroll_to_cursor(timeline, (size_t)canvas.height);
    for (int y = 0; y < canvas.height; y++) {
        const size_t at = (size_t)y < cache->fixed_rows ? (size_t)y : timeline->state->top + (size_t)y;
        if (at >= cache->rows.count) break;
        const struct timeline_row *row = &cache->rows.items[at];
        if (row->kind == ROW_PROCESS) {
            const struct process *process = timeline->trace->tracks.items[row->track].process;
            char *title = name_process(timeline, process);
            canvas_title(canvas, y, title, NULL);
            free(title);
            continue;
        }
        draw_gutter(timeline, canvas_part(canvas, 0, y, gutter, 1), row,
                    !y || (size_t)y == cache->fixed_rows || row[-1].track != row->track ||
                        row[-1].kind == ROW_PROCESS);
        const struct canvas line = canvas_part(canvas, gutter, y, cache->lanes.width, 1);
        if (row->kind == ROW_STATES) {
            timeline_draw_states(timeline, line, row->track, legend);
            continue;
        }
        row_painter.id = row->lane;
        row_painter.lane = trace_lane(timeline->trace, row->lane);
        draw_lane(&row_painter, line, hits);
    }
    free(hits);
    if (timeline->state->top)
        canvas_text_right(canvas, canvas.width, (int)cache->fixed_rows, BOLD(INK_ACCENT),
                          canvas.grid->ascii ? " ↑" : "↑");
    if (timeline->state->top + (size_t)canvas.height < cache->rows.count)
        canvas_text_right(canvas, canvas.width, canvas.height - 1, BOLD(INK_ACCENT),
                          canvas.grid->ascii ? " ↓" : "↓");
    if (!cache->rows.count)
        canvas_text(canvas, 2, 1, QUIET,
                    "Everything is hidden: x shows the noise, and c the hidden threads.");
}

void timeline_draw(const struct timeline *timeline, struct canvas canvas) {
    const int gutter = canvas.width >= 120 ? 22 : 15, columns = canvas.width - gutter - 1;
    timeline_settle(timeline, columns);
    const struct span window = timeline_window(timeline);
    const struct canvas rulers = canvas_take_top(&canvas, run_frames(timeline->run)->count ? 3 : 2);
    timeline_draw_detail(timeline, canvas_take_bottom(&canvas, TIMELINE_DETAIL_LINES));
    const struct canvas legend_line = canvas_take_bottom(&canvas, timeline->cache->has_legend);
    timeline_draw_counters(timeline, &canvas, gutter, columns);
    timeline->cache->lanes = canvas_part(canvas, gutter, 0, columns, canvas.height);
    canvas_text(rulers, 1, 0, QUIET, "whole run");
    parts_draw_phases(canvas_part(rulers, gutter, 0, columns, 1), timeline->run, &window);
    canvas_printf(rulers, 1, 1, QUIET, "%s wide", units_time(span_length(window)).text);
    draw_time_ruler(timeline, canvas_part(rulers, gutter, 1, columns, 1));
    if (run_frames(timeline->run)->count) {
        canvas_text(rulers, 1, 2, QUIET,
                    timeline->run->has_requests ? "in flight" : in_words(timeline->run, "frames"));
        draw_frame_ruler(timeline, canvas_part(rulers, gutter, 2, columns, 1));
    }
    struct timeline_legend legend = {0};
    draw_rows(timeline, canvas, gutter, &legend);
    timeline_draw_legend(timeline, legend_line, &legend);
}
