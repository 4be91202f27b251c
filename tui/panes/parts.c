#include "tui/panes/parts.h"

#include <math.h>
#include <string.h>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/report/sheets/sheets.h"
#include "core/report/writers/sheet_writer.h"
#include "tui/panes/frame_breakdown.h"
#include "tui/widgets/chart.h"

struct span parts_whole_run(const struct run *run) {
    const struct span events = run->trace->events_span;
    return (struct span){events.start_ns, MAX(events.end_ns, events.start_ns + 1)};
}

/* One loading frame is enough to shade a slice, so that it cannot vanish in a long run. */
static enum phase phase_during(const struct run *run, struct span slice) {
    const struct frames *frames = run_frames(run);
    if (!frames->count) return PHASE_ALL;
    if (slice.end_ns <= frames->startup.end_ns) return PHASE_STARTUP;
    /* Work after the loop, and time between the windows, is as far out of the runtime as the shutdown is. */
    if (slice.start_ns >= frames->epilogue.start_ns ||
        (scope_count(&frames->windows) && !scope_length_ns(&frames->windows, slice)))
        return PHASE_SHUTDOWN;
    for (size_t i = frames_nearest(frames, slice.start_ns);
         frames->whole.loading && i < frames->count && frames->start_ns[i] < slice.end_ns; i++)
        if (frames_is_loading(frames, i) && frames->end_ns[i] > slice.start_ns) return PHASE_LOADING;
    return PHASE_RUNTIME;
}

void parts_draw_phases(struct canvas line, const struct run *run, const struct span *window) {

    const struct span limit = run->limit.kind == LIMIT_NONE ? ALL_TIME : scope_hull(run_scope(run), ALL_TIME);
    for (int x = 0; x < line.width; x++) {
        struct span slice = span_slice(parts_whole_run(run), x, line.width);
        slice.end_ns = MAX(slice.end_ns, slice.start_ns + 1);
        const enum phase phase = phase_during(run, slice);
        const bool in_limit = span_length(span_clip(slice, limit)) > 0,
                   in_window = window && span_length(span_clip(slice, *window)) > 0;
        const bool is_loop = phase == PHASE_RUNTIME || phase == PHASE_ALL;
        if (in_window)
            canvas_put(line, x, 0, BOLD(INK_ACCENT), L'█');
        else
            canvas_put(line, x, 0,
                       STYLE(!in_limit ? INK_QUIET
                             : is_loop ? INK_BAR
                                       : INK_EDGE),
                       phase == PHASE_LOADING ? L'╌'
                       : is_loop              ? L'━'
                                              : L'─');
    }
}

struct style parts_frame_style(const struct run *run, size_t frame) {
    return STYLE(frames_is_loading(run_frames(run), frame) ? INK_EDGE
                 : frames_is_hitch(run_frames(run), frame) ? INK_BAD
                                                           : INK_BAR);
}

static void frames_in_column(const struct frame_chart *chart, int column, int columns, size_t *from,
                             size_t *to) {
    const size_t count = chart->end - chart->first;
    *from = chart->first + count * (size_t)column / (size_t)columns;
    *to = MAX(chart->first + count * ((size_t)column + 1) / (size_t)columns, *from + 1);
}

size_t parts_frame_in_column(const struct run *run, const struct frame_chart *chart, int column,
                             int columns) {
    size_t slowest = 0, to = 0;
    frames_in_column(chart, column, columns, &slowest, &to);
    int64_t slowest_ns = 0;
    for (size_t i = slowest; i < to; i++) {
        if (frames_length_ns(run_frames(run), i) <= slowest_ns) continue;
        slowest_ns = frames_length_ns(run_frames(run), i);
        slowest = i;
    }
    return slowest;
}

static void draw_frame_axis(struct canvas axis, const struct frames *frames,
                            const struct frame_chart *chart) {
    const size_t count = chart->end - chart->first,
                 step = (size_t)round_step_at_least((int64_t)(count * 10 / (size_t)axis.width) + 1);
    const size_t first_number = frames_number(frames, chart->first);
    int free_from = canvas_printf(axis, 0, 0, QUIET, "%zu", first_number) + 2;
    for (size_t offset = step - first_number % step; offset < count; offset += step) {
        const int x = (int)((offset * (size_t)axis.width + count - 1) / count);
        char label[24];
        const int length = snprintf(label, sizeof label, "%zu", frames_number(frames, chart->first + offset));
        if (x >= free_from && x + length <= axis.width) free_from = canvas_text(axis, x, 0, QUIET, label) + 2;
    }
}

int parts_draw_frame_chart(struct canvas canvas, const struct run *run, const struct frame_chart *chart) {
    const struct frames *frames = run_frames(run);
    const struct canvas legend = canvas_take_top(&canvas, chart->by_state);
    unsigned parts = 0;
    struct canvas plot =
        canvas_part(canvas, FRAME_CHART_MARGIN, 0, canvas.width - FRAME_CHART_MARGIN - 1, canvas.height);
    const struct canvas axis = canvas_take_bottom(&plot, 1);
    if (chart->first >= chart->end || plot.width < 1 || plot.height < 1) return 0;
    /* Loading frames run off the top instead of flattening the rest. */
    const bool fits_loading =
        chart->logarithmic || run->phase == PHASE_LOADING || !run_frame_stats(run)->runtime;
    int64_t top_ns = 0, least_ns = INT64_MAX;
    for (size_t i = chart->first; i < chart->end; i++) {
        if (fits_loading || !frames_is_loading(frames, i)) top_ns = MAX(top_ns, frames_length_ns(frames, i));
        least_ns = MIN(least_ns, frames_length_ns(frames, i));
    }
    top_ns = MAX(top_ns, least_ns);
    const double floor_ns = (double)least_ns / 2;
    const size_t count = chart->end - chart->first;
    draw_frame_axis(axis, frames, chart);
    for (int x = 0; x < plot.width; x++) {
        size_t from = 0, to = 0, next = 0, unused = 0;
        frames_in_column(chart, x, plot.width, &from, &to);
        frames_in_column(chart, x + 1, plot.width, &next, &unused);
        const size_t frame = parts_frame_in_column(run, chart, x, plot.width);
        const double length_ns = (double)frames_length_ns(frames, frame);
        const bool has_cursor = chart->cursor >= from && chart->cursor < to,
                   selected = from < chart->selected_end && to > chart->selected_first;
        if (selected) canvas_restyle(axis, x, 0, 1, FILLED(INK_SELECTED));
        /* Wide bars get a gap between them. */
        if (count * 3 <= (size_t)plot.width && next != from) continue;
        const struct style style = has_cursor ? BOLD(INK_PLAIN)
                                   : selected ? STYLE(INK_ACCENT)
                                              : parts_frame_style(run, frame);
        const double height = chart->logarithmic ? log(length_ns / floor_ns) / log((double)top_ns / floor_ns)
                                                 : length_ns / (double)top_ns;
        if (chart->by_state)
            parts |= frame_breakdown_draw_column(plot, x, height, run, frame);
        else
            chart_column(plot, x, style, height);
        if (length_ns > (double)top_ns) canvas_put(plot, x, 0, style, L'▲');
        if (has_cursor) canvas_put(axis, x, 0, BOLD(INK_ACCENT), L'▲');
    }
    frame_breakdown_draw_legend(legend, parts);
    canvas_text_right(canvas, FRAME_CHART_MARGIN - 1, 0, QUIET, units_time(top_ns).text);
    const int64_t median_ns =
        run_frame_stats(run)->runtime ? run_frame_stats(run)->lengths.p50_ns : frames->median_ns;
    const double median_height = chart->logarithmic
                                     ? log((double)median_ns / floor_ns) / log((double)top_ns / floor_ns)
                                     : ratio(median_ns, top_ns);
    const int median_y = plot.height - (int)ceil(CLAMP(median_height, 0.001, 1.0) * plot.height);
    if (median_y > 0)
        canvas_text_right(canvas, FRAME_CHART_MARGIN - 1, median_y, QUIET, units_time(median_ns).text);
    return plot.width;
}

void parts_draw_title(struct canvas line, const char *title, const char *const *names, size_t count,
                      size_t current) {
    struct buffer note = {0};
    buffer_add(&note, "a:");
    for (size_t i = 0; i < count; i++) buffer_printf(&note, i == current ? " [%s]" : " %s", names[i]);
    if (text_cells(title) + text_cells(note.text) + 7 > line.width) {
        buffer_clear(&note);
        buffer_printf(&note, "[%s] a: %s", names[current], names[current + 1 < count ? current + 1 : 0]);
    }
    canvas_title(line, 0, title, note.text);
    free(note.text);
}

void parts_write_sheet(const struct view *view, const struct sheet_view *sheet, FILE *out) {
    sheet_write_text(out, &sheet->sheet, view->options->ascii);
}

bool parts_explain_totals(const struct view *view, struct sheet *sheet, const char *what) {
    if (trace_has(view->run->trace, HAS_EVENTS)) return false;
    sheet_heading(sheet, "Not recorded");
    sheet_text(sheet, TONE_PLAIN, "A %s has only totals, so it has no %s. Export every event instead:",
               view->run->trace->capture.format->title, what);
    sheet_code(sheet, view->run->trace->capture.format->events_command);
    return true;
}

bool parts_explain_summary(const struct view *view, struct sheet *sheet, const char *what) {
    if (view->run->trace->capture.summary_of) sheet_heading(sheet, "Not in the summary");
    return sheet_add_needs_capture(sheet, view->run, what);
}

bool parts_explain_no_ranges(const struct view *view, struct sheet *sheet) {
    return parts_add_notice(view, sheet, "no-nvtx") || parts_add_notice(view, sheet, "no-zones") ||
           (!view->run->trace->range_count && parts_add_notice(view, sheet, "partial-export"));
}

bool parts_add_notice(const struct view *view, struct sheet *sheet, const char *code) {
    for (size_t i = 0; i < run_notices(view->run)->count; i++) {
        const struct finding *notice = &run_notices(view->run)->items[i];
        if (strcmp(notice->code, code) != 0) continue;
        sheet_text(sheet, TONE_PLAIN, "%s", notice->text);
        if (notice->fix) sheet_code(sheet, notice->fix);
        return true;
    }
    return false;
}

bool parts_add_recipe(struct sheet *sheet, struct recipe recipe) {
    if (recipe.text) sheet_text(sheet, TONE_PLAIN, "%s", recipe.text);
    if (recipe.code) sheet_code(sheet, recipe.code);
    return recipe.text != NULL;
}
