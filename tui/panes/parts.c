#include "tui/panes/parts.h"

#include <math.h>
#include <string.h>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/report/sheets/sheets.h"
#include "core/report/tables/tables.h"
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
    static const struct {
        uint32_t symbol;
        uint16_t ink;
    } looks[] = {[PHASE_ALL] = {L'█', INK_BAR},
                 [PHASE_STARTUP] = {L'░', INK_EDGE},
                 [PHASE_LOADING] = {L'▒', INK_WARNING},
                 [PHASE_RUNTIME] = {L'█', INK_BAR},
                 [PHASE_SHUTDOWN] = {L'░', INK_EDGE}};
    const struct span limit = run->limit.kind == LIMIT_NONE ? ALL_TIME : scope_hull(run_scope(run), ALL_TIME);
    for (int x = 0; x < line.width; x++) {
        struct span slice = span_slice(parts_whole_run(run), x, line.width);
        slice.end_ns = MAX(slice.end_ns, slice.start_ns + 1);
        const enum phase phase = phase_during(run, slice);
        const bool in_limit = span_length(span_clip(slice, limit)) > 0,
                   in_window = window && span_length(span_clip(slice, *window)) > 0;
        const uint32_t faint = phase == PHASE_LOADING                         ? L'━'
                               : phase == PHASE_RUNTIME || phase == PHASE_ALL ? L'─'
                                                                              : L'·';
        if (in_window)
            canvas_put(line, x, 0, BOLD(INK_ACCENT), L'█');
        else
            canvas_put(line, x, 0, STYLE(in_limit ? looks[phase].ink : INK_QUIET),
                       window || !in_limit ? faint : looks[phase].symbol);
    }
}

struct style parts_frame_style(const struct run *run, size_t frame) {
    return STYLE(frames_is_loading(run_frames(run), frame) ? INK_WARNING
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

/* " p50/95": the percentiles that fall in a bin. */
static struct figure marks_of(const struct run *run, enum step_kind kind, const struct histogram *histogram,
                              size_t bin) {
    const struct frame_stats *stats = run_frame_stats(run);
    const struct length_stats *lengths = kind == STEP_ANY ? &stats->lengths : &stats->kinds[kind].lengths;
    const struct {
        int percent;
        int64_t ns;
    } percentiles[] = {{50, lengths->p50_ns}, {95, lengths->p95_ns}, {99, lengths->p99_ns}};
    struct figure marks = {""};
    for (size_t i = 0, at = 0; run->phase != PHASE_LOADING && i < COUNT_OF(percentiles); i++)
        if (histogram_bin_of(histogram, percentiles[i].ns) == bin)
            at += (size_t)snprintf(marks.text + at, sizeof marks.text - at, "%s%d", at ? "/" : " p",
                                   percentiles[i].percent);
    return marks;
}

/* Where the bars start, and how many cells a frame gets so that each bar's marks fit after it. */
struct bin_scale {
    int x;
    double cells_a_frame;
};

static struct bin_scale scale_bins(const struct run *run, enum step_kind kind,
                                   const struct histogram *histogram, int width) {
    const int64_t tallest = MAX(histogram->tallest, histogram->above);
    struct bin_scale scale = {.x = 12 + text_cells(units_count((uint64_t)tallest).text)};
    scale.cells_a_frame = ratio(width - scale.x - 1, tallest);
    for (size_t bin = 0; bin < histogram->bin_count; bin++) {
        const int room = width - scale.x - 1 - text_cells(marks_of(run, kind, histogram, bin).text);
        if (histogram->counts[bin])
            scale.cells_a_frame = MIN(scale.cells_a_frame, ratio(MAX(room, 1), histogram->counts[bin]));
    }
    return scale;
}

static void draw_bin(struct canvas row, const char *label, int64_t count, struct bin_scale scale,
                     struct style style, const char *marks) {
    const double cells = scale.cells_a_frame * (double)count;
    canvas_text_right(row, 10, 0, QUIET, label);
    canvas_text_right(row, scale.x - 1, 0, PLAIN, units_count((uint64_t)count).text);
    chart_bar(row, scale.x, 0, row.width, style, cells / MAX(row.width, 1));
    canvas_text(row, scale.x + (int)ceil(cells - 1e-6), 0, BOLD(INK_PLAIN), marks);
}

struct bin_cursor {
    size_t drawn, selected;
    struct link *link; /* gets the selected bin's frames */
};

/* Takes a line from the canvas for each bin that is not empty. */
static void draw_histogram(struct canvas *canvas, const struct run *run, const struct histogram *histogram,
                           enum step_kind kind, struct bin_cursor *cursor) {
    const struct frames *frames = run_frames(run);
    const struct frame_stats *stats = run_frame_stats(run);
    const bool of_loading = run->phase == PHASE_LOADING;
    const struct bin_scale scale = scale_bins(run, kind, histogram, canvas->width);
    const int64_t least_ns = kind == STEP_ANY ? stats->lengths.min_ns : stats->kinds[kind].lengths.min_ns,
                  usual_ns = kind == STEP_ANY ? frames->median_ns : frames->kind_median_ns[kind];
    for (size_t bin = 0; bin < histogram->bin_count + (histogram->above > 0); bin++) {
        if (bin < histogram->bin_count && !histogram->counts[bin]) continue;
        const struct canvas line = canvas_take_top(canvas, 1);
        struct span held = LOADING_LENGTHS;
        if (bin == histogram->bin_count) {
            draw_bin(line, in_words(run, "loading"), histogram->above, scale, STYLE(INK_WARNING), "");
        } else {
            held = (struct span){histogram->edges_ns[bin], histogram->edges_ns[bin + 1]};
            draw_bin(line, units_time(held.start_ns || of_loading ? held.start_ns : least_ns).text,
                     histogram->counts[bin], scale,
                     STYLE(of_loading                                                         ? INK_WARNING
                           : held.start_ns >= HITCH_FACTOR * usual_ns && kind != STEP_PREFILL ? INK_BAD
                                                                                              : INK_BAR),
                     marks_of(run, kind, histogram, bin).text);
        }
        if (cursor->drawn++ != cursor->selected) continue;
        canvas_select(line, 0, true);
        *cursor->link = (struct link){.kind = LINK_FRAME_LENGTHS, .id = kind, .span = held};
    }
}

size_t parts_draw_distribution(struct canvas canvas, const struct run *run, bool logarithmic, size_t selected,
                               struct link *link) {
    const struct frame_stats *stats = run_frame_stats(run);
    struct bin_cursor cursor = {.selected = selected, .link = link};
    struct histogram histogram;
    int kinds_left = run_splits_kinds(run) ? (int)frame_stats_kind_count(stats) : 0;
    if (!kinds_left || canvas.height < 2 * kinds_left) {
        const bool has_loading_row = stats->loading && run->phase != PHASE_LOADING;
        run_frame_histogram(run, STEP_ANY, (size_t)MAX(canvas.height - has_loading_row, 1), logarithmic,
                            &histogram);
        draw_histogram(&canvas, run, &histogram, STEP_ANY, &cursor);
        return cursor.drawn;
    }
    for (enum step_kind kind = STEP_ANY; kind < STEP_KIND_COUNT; kind++) {
        if (!stats->kinds[kind].count) continue;
        const int lines = canvas.height / kinds_left--;
        run_frame_histogram(run, kind, (size_t)MAX(lines - 1, 1), logarithmic, &histogram);
        canvas_text(canvas_take_top(&canvas, 1), 1, 0, BOLD(INK_PLAIN), step_kind_name(kind));
        draw_histogram(&canvas, run, &histogram, kind, &cursor);
    }
    return cursor.drawn;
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
