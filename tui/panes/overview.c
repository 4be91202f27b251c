/* Pane 1: how fast it ran, what is slow and what is odd. */
#include <string.h>

#include "core/analysis/zones/noise.h"
#include "core/base/text.h"
#include "core/report/sheets/sheets.h"
#include "core/report/tables/tables.h"
#include "tui/panes/parts.h"

enum { ZONES_LISTED = 12, KERNELS_LISTED = 6, THREADS_LISTED = 12 };

struct state {
    struct sheet_place place;
};
PANE_STATE_FITS(struct state);

static void add_zones(struct sheet *sheet, const struct run *run) {
    const size_t frames = run_frames_to_average(run);
    static const struct column columns[] = {
        {"", COLUMN_NAME, 0},   {"", COLUMN_NUMBER, 0}, {"", COLUMN_NUMBER, 1}, {"", COLUMN_BAR, 2},
        {"", COLUMN_NUMBER, 4}, {"", COLUMN_NUMBER, 3}, {"", COLUMN_NAME, 5}};
    const bool by_self = zone_column_exists(run, ZONE_SELF);
    struct zone_list zones =
        zone_list_make(run, &(struct zone_order){.column = by_self ? ZONE_SELF : ZONE_TOTAL});
    int64_t whole_ns = !frames   ? 0
                       : by_self ? run_scope_ns(run)
                                 : run_frame_stats(run)->lengths.total_ns,
            largest_ns = 0;
    /* Without frames, shares are of all threads' time together. */
    for (size_t i = 0; !frames && i < zones.count; i++) whole_ns += run_zones(run)[zones.items[i]].self_ns;
    if (zones.count)
        sheet_heading(sheet, "Where %s goes (%s time)", frames ? in_words(run, "a frame") : "the time",
                      by_self ? "self" : "total");
    sheet_table(sheet, columns, COUNT_OF(columns));
    for (size_t i = 0; i < MIN(zones.count, (size_t)ZONES_LISTED); i++) {
        const struct stats *stats = &run_zones(run)[zones.items[i]];
        const int64_t time_ns = by_self ? stats->self_ns : stats->total_ns;
        const char *meaning = kit_zone_meaning(run_zone_name(run, zones.items[i]));
        const bool elsewhere = run_frames(run)->count && stats->lead_self_ns < stats->self_ns / 2;
        largest_ns = MAX(largest_ns, time_ns);
        sheet_row(sheet, TONE_PLAIN, (struct link){.kind = LINK_ZONE, .id = zones.items[i]});
        sheet_cell(sheet, run_zone_name(run, zones.items[i]));
        sheet_time(sheet, mean_of(time_ns, (int64_t)MAX(frames, 1)));
        sheet_cell(sheet, whole_ns ? units_share(ratio(time_ns, whole_ns)).text : "");
        sheet_bar(sheet, ratio(time_ns, largest_ns));
        sheet_cell(sheet, elsewhere ? "other threads" : units_counted((uint64_t)stats->count, "call").text);
        sheet_cellf(sheet, stats->gpu_ns ? "GPU %s" : "%.0s",
                    units_time(mean_of(stats->gpu_ns, (int64_t)MAX(frames, 1))).text);
        /* The rest of a meaning is for the Zones pane. */
        const char *note = meaning ? meaning : "";
        sheet_cellf(sheet, "%.*s", (int)strcspn(note, ";"), note);
    }
    free(zones.items);
}

/* A warning's fix is shown at once, unless the GPU's work makes the page useful without it. */
static void add_notices(struct sheet *sheet, const struct run *run, bool warnings) {
    for (size_t i = 0; i < run_notices(run)->count; i++) {
        const struct finding *notice = &run_notices(run)->items[i];
        if ((tone_alarms(notice->tone)) != warnings || notice->tone == TONE_QUIET) continue;
        sheet_bullet(sheet, notice->tone, notice->link, notice->text);
        if (notice->fix && !run_has_gpu_work(run)) sheet_code(sheet, notice->fix);
    }
}

static struct sheet_view *page(const struct view *view) {
    struct sheet_view *shown = view->cache;
    const struct run *run = view->run;
    struct sheet *sheet = &shown->sheet;
    if (shown->filled) return shown;
    shown->filled = true;
    sheet_heading(sheet, "Findings");
    sheet_add_findings(sheet, run_findings(run), false);
    add_notices(sheet, run, true);
    add_notices(sheet, run, false);
    if (sheet->entries.count == 1)
        sheet_text(sheet, TONE_QUIET,
                   "Nothing starts in this scope. Press p for another phase, or c to clear the selection.");
    if (run_frames(run)->processes.count) {
        sheet_heading(sheet, "%s", in_words(run, "Frames by process"));
        sheet_add_process_frames(sheet, run);
    }
    add_zones(sheet, run);
    if (run_has_gpu_work(run)) {
        sheet_add_devices(sheet, run);
        sheet_add_kernels(sheet, run, KERNELS_LISTED, ZONE_TOTAL, NULL);
    }
    if (run_has_frame_stats(run)) {
        sheet_heading(sheet, "The loop");
        sheet_add_marker(sheet, run);
    }
    sheet_add_threads(sheet, run, THREADS_LISTED);
    for (size_t i = 0; i < run_notices(run)->count; i++)
        if (run_notices(run)->items[i].tone == TONE_QUIET)
            sheet_text(sheet, TONE_QUIET, "%s", run_notices(run)->items[i].text);
    return shown;
}

/* Returns the column after it, or `x` if it does not fit. */
static int draw_figure(struct canvas line, int x, const char *label, const char *value) {
    if (x + text_cells(label) + text_cells(value) + 1 >= line.width) return x;
    return canvas_text(line, canvas_text(line, x, 0, QUIET, label) + 1, 0, PLAIN, value) + 2;
}

/* In tight room a time loses its unit if that is the mean's. */
static struct figure beside_mean(struct canvas line, const struct frame_stats *stats, int64_t time_ns) {
    struct figure figure = units_time(time_ns);
    char *unit = strchr(figure.text, ' ');
    if (line.width < 110 && unit && text_ends_with(units_time(stats->lengths.mean_ns).text, unit))
        *unit = '\0';
    return figure;
}

static void draw_headline(struct canvas line, const struct run *run) {
    const struct frame_stats *stats = run_frame_stats(run);
    if (!stats->runtime) {
        const struct trace *trace = run->trace;
        const int x = canvas_text(line, 1, 0, BOLD(INK_PLAIN),
                                  !trace_has(trace, HAS_EVENTS) ? trace->capture.format->title
                                                                : units_time(run_duration_ns(run)).text) +
                      2;
        if (trace->range_count)
            canvas_printf(line, x, 0, QUIET, "%s over %s", units_counted(trace->range_count, "range").text,
                          units_time(span_length(trace->ranges_span)).text);
        else if (trace->capture.command)
            canvas_fit(line, x, 0, line.width - x - 1, QUIET, trace->capture.command);
        return;
    }
    int x = canvas_printf(line, 1, 0, BOLD(INK_GOOD), in_words(run, "%s fps"),
                          units_rate(frame_stats_headline(stats, run->rules)).text) +
            2;
    if (run->rules == RULES_KIT && frame_stats_has_gaps(stats))
        x = canvas_printf(line, x, 0, BOLD(INK_WARNING), "true rate %s",
                          units_rate(ratio(NS_PER_S, stats->period_ns)).text) +
            2;
    x = draw_figure(line, x, "mean", units_time(stats->lengths.mean_ns).text);
    const struct table table = frame_stats_table(run);
    for (const struct column_def *column = NULL;
         run_frames(run)->count && (column = next_percentile(column));)
        x = draw_figure(line, x, column->title,
                        beside_mean(line, stats, table_value(&table, column, 0, NULL).integer).text);
    if (stats->lengths.max_ns >= 0)
        x = draw_figure(line, x, "max", beside_mean(line, stats, stats->lengths.max_ns).text);
    if (stats->lengths.min_ns >= 0)
        x = draw_figure(line, x, "min", beside_mean(line, stats, stats->lengths.min_ns).text);
    if (!run_frames(run)->count) draw_figure(line, x, "marker", run->marker.name);
}

static void draw_charts(struct canvas canvas, const struct run *run) {
    struct canvas right = canvas_take_right(&canvas, CLAMP(canvas.width / 3, 28, 50));
    char *note = string_printf("marker: %s%s", short_name(run->marker.name).text,
                               run->marker.source == MARKER_SEQUENCE                     ? ", …"
                               : run->marker.source == MARKER_RANGE && canvas.width > 70 ? " (detected)"
                                                                                         : "");
    canvas_title(canvas_take_top(&canvas, 1), 0, in_words(run, "Frame time"), note);
    free(note);
    parts_draw_frame_chart(canvas, run,
                           &(struct frame_chart){.first = run_frame_stats(run)->first,
                                                 .end = run_frame_stats(run)->end,
                                                 .cursor = SIZE_MAX});
    canvas_title(canvas_take_top(&right, 1), 0, "Distribution", NULL);
    struct span unused;
    parts_draw_distribution(right, run, false, SIZE_MAX, &unused);
}

static void draw(const struct view *view, struct canvas canvas) {
    const struct run *run = view->run;
    const bool roomy = canvas.height >= 30;
    if (run_frames(run)->count)
        parts_draw_phases(canvas_part(canvas_take_top(&canvas, 1 + roomy), 1, 0, canvas.width - 2, 1), run,
                          NULL);
    draw_headline(canvas_take_top(&canvas, 1 + roomy), run);
    if (run_frames(run)->count && run_frame_stats(run)->end > run_frame_stats(run)->first)
        draw_charts(canvas_take_top(&canvas, CLAMP(canvas.height * 3 / 8, 4, 15)), run);
    canvas_take_top(&canvas, roomy && run_frames(run)->count);
    sheet_view_draw(page(view), &((struct state *)view->state)->place, canvas, view->filter);
}

static bool act(const struct view *view, enum action action) {
    return sheet_view_act(page(view), &((struct state *)view->state)->place, action, view->filter);
}

static struct link selected(const struct view *view) {
    return sheet_view_link(page(view), &((struct state *)view->state)->place);
}

static void write_report(const struct view *view, FILE *out) {
    struct sheet_view report = {0};
    sheet_add_run(&report.sheet, view->run, view->options);
    parts_write_sheet(view, &report, out);
    sheet_view_free(&report);
}

static void forget(void *cache) {
    sheet_view_free(cache);
}

const struct pane overview_pane = {.name = "Overview",
                                   .cache_size = sizeof(struct sheet_view),
                                   .draw = draw,
                                   .act = act,
                                   .selected = selected,
                                   .write = write_report,
                                   .forget = forget};
