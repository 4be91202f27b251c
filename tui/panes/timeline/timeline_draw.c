/* Paints the timeline: the strip of the whole run, the rulers, and the lanes. */
#include <string.h>

#include "core/base/text.h"
#include "core/diagnose/causes/stragglers.h"

#include "tui/panes/parts.h"
#include "tui/panes/timeline/timeline.h"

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
            canvas_put(line, x, 0, style.bold ? style : QUIET, style.bold ? '!' : L'▏');
            continue;
        }
        char full[96], number[32];
        snprintf(number, sizeof number, "%zu", frames_number(frames, end - 1));
        snprintf(full, sizeof full, "%s  %s%s", number, units_time(frames_length_ns(frames, end - 1)).text,
                 frames_is_loading(frames, end - 1) ? in_words(timeline->run, " loading") : "");
        canvas_repeat(line, x, 0, width, style.bold ? style : QUIET, loads ? L'━' : L'─');
        canvas_put(line, x, 0, style, frames->start_ns[end - 1] < window.start_ns ? L'◂' : L'▏');
        if (text_cells(number) < width)
            canvas_printf(canvas_part(line, x + 1, 0, width - 1, 1), 0, 0, style, "%s ",
                          text_cells(full) < width ? full : number);
    }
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

/* Returns the column after it. */
static int draw_track_name(const struct timeline *timeline, struct canvas gutter, uint32_t id) {
    const struct track *track = &timeline->trace->tracks.items[id];
    const uint8_t flags = timeline->view->track_flags[id];
    const bool has_cursor = timeline->state->cursor.lane != NO_ID &&
                            trace_lane(timeline->trace, timeline->state->cursor.lane)->track == id;
    char *name = track->is_stream ? label_stream(&track->stream, gutter.width > 16)
                                  : label_thread(timeline->trace, track);
    canvas_put(gutter, 0, 0, STYLE(INK_ACCENT),
               flags & TRACK_FOLDED   ? L'▸'
               : flags & TRACK_PINNED ? '*'
                                      : ' ');
    const int end =
        canvas_fit(gutter, 1, 0, gutter.width - 2, BOLD(has_cursor ? INK_ACCENT : INK_PLAIN), name);
    free(name);
    return end;
}

/* Beside the stream's name, or under it, if there is room. */
static void draw_busy_share(struct canvas gutter, int name_end, double share) {
    char *text =
        share > 0 && share < 0.01 ? memory_string("<1 % busy") : string_printf("%.0f %% busy", 100 * share);
    if (gutter.height > 1 || name_end + 1 + text_cells(text) < gutter.width)
        canvas_text_right(gutter, gutter.width - 1, gutter.height - 1, QUIET, text);
    free(text);
}

/* After its share. A long name takes both lines of a tall chart. */
static void draw_kernel_name(const struct timeline *timeline, struct canvas gutter,
                             const struct timeline_line *line) {
    enum { INDENT = 6 };
    const char *name = trace_symbol(timeline->trace, line->name);
    const struct style style = STYLE(theme_ink_for_name(name));
    const int room = gutter.width - INDENT - 1, last = gutter.height - 1;
    struct buffer clean = {0};
    text_add_clean(&clean, name);
    const size_t first = last && text_cells(name) > room ? text_line_length(buffer_text(&clean), room) : 0;
    canvas_printf(gutter, 0, first ? 0 : last, QUIET, "%3.0f %%", 100 * line->share);
    if (first) canvas_printf(gutter, INDENT, 0, style, "%.*s", (int)first, clean.text);
    canvas_fit(gutter, INDENT, last, room, style, buffer_text(&clean) + first);
    free(clean.text);
}

/* What the first of some like lines says of them; NULL for the others. */
static const char *caption_of(const struct timeline *timeline, const struct timeline_line *line) {
    const struct timeline_line *above = line - 1;
    if (line->kind != ROW_LANE)
        return line->kind == above->kind ? NULL : line->kind == ROW_STACK ? "Python stack" : "launched in";
    const enum lane_kind kind = trace_lane(timeline->trace, line->lane)->kind;
    if (kind == LANE_NESTED || (kind != LANE_UNFINISHED && above->kind == ROW_LANE &&
                                trace_lane(timeline->trace, above->lane)->kind == kind))
        return NULL;
    return above->kind == ROW_STACK ? "innermost" : kind == LANE_GPU ? "work" : KINDS[kind].name;
}

static void draw_gutter(const struct timeline *timeline, struct canvas gutter,
                        const struct timeline_line *line, bool opens_track) {
    if (opens_track) {
        const int end = draw_track_name(timeline, gutter, line->track);
        if (line->kind == ROW_BUSY) draw_busy_share(gutter, end, line->share);
    } else if (line->kind == ROW_KERNEL) {
        draw_kernel_name(timeline, gutter, line);
    } else {
        const char *caption = caption_of(timeline, line);
        char *more =
            string_printf(caption ? "%s +%zu" : "%s+%zu deeper", caption ? caption : "", line->left_out);
        canvas_text_right(gutter, gutter.width - 1, 0, QUIET, line->left_out ? more : caption ? caption : "");
        free(more);
    }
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

static void draw_line(struct timeline_painter *painter, struct canvas cells,
                      const struct timeline_line *line) {
    switch (line->kind) {
    case ROW_LANE: timeline_draw_lane(painter, cells, line->lane); break;
    case ROW_STATES: timeline_draw_states(painter->timeline, cells, line->track, painter->legend); break;
    case ROW_LAUNCHERS:
    case ROW_STACK: timeline_draw_ancestry(painter, cells, line); break;
    case ROW_BUSY:
    case ROW_KERNEL: timeline_draw_busy(painter, cells, line); break;
    case ROW_PROCESS:
    case ROW_GAP: break;
    }
}

static int height_at(const struct timeline *timeline, int y) {
    const struct timeline_line *line = timeline_line_at(timeline, y),
                               *next = timeline_line_at(timeline, y + 1);
    return 1 + ((line->kind == ROW_BUSY || line->kind == ROW_KERNEL) && next && next->kind == line->kind &&
                next->lane == line->lane && next->name == line->name);
}

static void draw_lines(const struct timeline *timeline, struct canvas canvas, int gutter,
                       struct timeline_legend *legend) {
    const struct timeline_cache *cache = timeline->cache;
    struct timeline_painter painter = {.timeline = timeline,
                                       .legend = legend,
                                       .edges = memory_zeroed((size_t)cache->lanes.width + 1, sizeof(bool))};
    for (int y = 0, height = 1; timeline_line_at(timeline, y); y += height) {
        const struct timeline_line *line = timeline_line_at(timeline, y),
                                   *above = timeline_line_at(timeline, y - 1);
        height = height_at(timeline, y);
        if (line->kind == ROW_GAP) continue;
        if (line->kind == ROW_PROCESS) {
            char *title = name_process(timeline, timeline->trace->tracks.items[line->track].process);
            canvas_title(canvas, y, title, NULL);
            free(title);
            continue;
        }
        const bool opens_track =
            !above || above->track != line->track || above->kind == ROW_PROCESS || above->kind == ROW_GAP;
        if (opens_track) timeline_reset_painter(&painter);
        draw_gutter(timeline, canvas_part(canvas, 0, y, gutter, height), line, opens_track);
        draw_line(&painter, canvas_part(canvas, gutter, y, cache->lanes.width, height), line);
    }
    timeline_reset_painter(&painter);
    free(painter.edges);
    if (timeline->state->top)
        canvas_text_right(canvas, canvas.width, (int)cache->fixed_lines, BOLD(INK_ACCENT),
                          canvas.grid->ascii ? " ↑" : "↑");
    if (timeline->state->top + (size_t)canvas.height < cache->lines.count)
        canvas_text_right(canvas, canvas.width, canvas.height - 1, BOLD(INK_ACCENT),
                          canvas.grid->ascii ? " ↓" : "↓");
    if (!cache->rows.count)
        canvas_text(canvas, 2, 1, QUIET,
                    "Everything is hidden: x shows the noise, and c the hidden threads.");
}

static void draw_rulers(const struct timeline *timeline, struct canvas rulers, int gutter, int columns) {
    const struct span window = timeline_window(timeline);
    canvas_text(rulers, 1, 0, QUIET, "whole run");
    parts_draw_phases(canvas_part(rulers, gutter, 0, columns, 1), timeline->run, &window);
    canvas_printf(rulers, 1, 1, QUIET, "%s wide", units_time(span_length(window)).text);
    draw_time_ruler(timeline, canvas_part(rulers, gutter, 1, columns, 1));
    if (!run_frames(timeline->run)->count) return;
    canvas_text(rulers, 1, 2, QUIET,
                timeline->run->has_requests ? "in flight" : in_words(timeline->run, "frames"));
    draw_frame_ruler(timeline, canvas_part(rulers, gutter, 2, columns, 1));
}

/* Counters are sure of one line in eight, and get what the tracks leave. */
void timeline_draw(const struct timeline *timeline, struct canvas canvas) {
    const int gutter = canvas.width >= 150   ? 29
                       : canvas.width >= 120 ? 22
                                             : 15,
              columns = MAX(canvas.width - gutter - 1, 1);
    timeline_settle(timeline, columns);
    draw_rulers(timeline, canvas_take_top(&canvas, run_frames(timeline->run)->count ? 3 : 2), gutter,
                columns);
    const struct canvas detail = canvas_take_bottom(&canvas, TIMELINE_DETAIL_LINES),
                        legend_line = canvas_take_bottom(&canvas, 1);
    const int height = canvas.height - MIN(timeline_count_counters(timeline), canvas.height / 8);
    timeline_lay_out(timeline, height);
    const struct canvas tracks =
        canvas_take_top(&canvas, (int)MIN(MAX(timeline->cache->lines.count, 2), (size_t)height));
    timeline->cache->lanes = canvas_part(tracks, gutter, 0, columns, tracks.height);
    struct timeline_legend legend = {0};
    draw_lines(timeline, tracks, gutter, &legend);
    timeline_draw_counters(timeline, canvas, gutter, columns);
    timeline_draw_legend(timeline, legend_line, &legend);
    timeline_draw_detail(timeline, detail);
}
