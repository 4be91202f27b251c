/* Pane 1: how fast it ran, what is slow and what is odd. */
#include <limits.h>
#include <string.h>

#include "core/analysis/waits/waiting.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/report/sheets/sheets.h"
#include "core/report/tables/tables.h"
#include "tui/panes/distribution.h"
#include "tui/panes/overview_page.h"
#include "tui/panes/parts.h"

struct state {
    struct sheet_place place, evidence;
    /* The finding whose evidence is open; by its text as well, since another scope has other findings. */
    size_t finding_plus_one;
    uint64_t finding_hash;
};
PANE_STATE_FITS(struct state);

struct cache {
    struct sheet_view summary, evidence;
    size_t finding_plus_one;
    struct overview_room room; /* that the summary was made for */
};

static uint64_t hash_of(const struct finding *finding) {
    return hash_bytes(finding->text, strlen(finding->text));
}

/* NULL if none is open, or the query has changed so that it is gone. */
static const struct finding *open_finding(const struct view *view) {
    const struct state *state = view->state;
    const struct findings *findings = run_findings(view->run);
    if (!state->finding_plus_one || state->finding_plus_one > findings->count) return NULL;
    const struct finding *finding = &findings->items[state->finding_plus_one - 1];
    return hash_of(finding) == state->finding_hash ? finding : NULL;
}

static struct sheet_view *page(const struct view *view) {
    struct cache *cache = view->cache;
    const struct state *state = view->state;
    const struct finding *finding = open_finding(view);
    if (!finding) {
        if (!cache->summary.filled) overview_fill(&cache->summary, view->run, cache->room);
        cache->summary.filled = true;
        return &cache->summary;
    }
    if (cache->finding_plus_one != state->finding_plus_one) {
        sheet_view_free(&cache->evidence);
        sheet_add_evidence(&cache->evidence.sheet, view->run, finding);
        cache->finding_plus_one = state->finding_plus_one;
    }
    return &cache->evidence;
}

static struct sheet_place *place(const struct view *view) {
    struct state *state = view->state;
    return open_finding(view) ? &state->evidence : &state->place;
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

static void draw_rates(struct canvas line, const struct run *run) {
    const struct frame_stats *stats = run_frame_stats(run);
    if (!stats->runtime) {
        const struct trace *trace = run->trace;
        const int x = canvas_text(line, 1, 0, BOLD(INK_PLAIN),
                                  !trace_has(trace, HAS_EVENTS) ? trace->capture.format->title
                                                                : units_time(run_duration_ns(run)).text) +
                      2;
        if (trace_recorded_ranges(trace) && overview_has_zones(run))
            canvas_printf(line, x, 0, QUIET, "%s over %s",
                          units_counted(trace_recorded_ranges(trace), "range").text,
                          units_time(span_length(trace->ranges_span)).text);
        if (overview_has_zones(run)) return;
        const int end = canvas_text_right(line, line.width - 1, 0, STYLE(INK_WARNING),
                                          trace_has(trace, HAS_RECORDING) ? "no NVTX" : "no ranges");
        if (trace->capture.command) canvas_fit(line, x, 0, end - x - 2, QUIET, trace->capture.command);
        return;
    }
    int x = canvas_printf(line, 1, 0, BOLD(INK_GOOD), in_words(run, "%s fps"),
                          units_rate(frame_stats_headline(stats, run->frame_model)).text) +
            2;
    if (run->frame_model == FRAME_MODEL_KIT && frame_stats_has_gaps(stats))
        x = canvas_printf(line, x, 0, BOLD(INK_WARNING), "true rate %s",
                          units_rate(ratio(NS_PER_S, stats->period_ns)).text) +
            2;
    if (stats->most_in_flight) {
        char in_flight[32];
        snprintf(in_flight, sizeof in_flight, "%.1f", frame_stats_in_flight(stats));
        x = draw_figure(line, x, "in flight", in_flight);
    }
    x = draw_figure(line, x, "mean", units_time(stats->lengths.mean_ns).text);
    if (run_frames_are_estimated(run)) {
        canvas_text(line, x, 0, QUIET, in_words(run, "the samples do not show single frames"));
        return;
    }
    for (enum statistic p = STATISTIC_P50; run_frames(run)->count && p < STATISTIC_COUNT; p++)
        x = draw_figure(line, x, statistic_name(p),
                        beside_mean(line, stats, frame_percentile_ns(run, p)).text);
    if (stats->lengths.max_ns >= 0)
        x = draw_figure(line, x, "max", beside_mean(line, stats, stats->lengths.max_ns).text);
    if (stats->lengths.min_ns >= 0)
        x = draw_figure(line, x, "min", beside_mean(line, stats, stats->lengths.min_ns).text);
    if (!run_frames(run)->count) draw_figure(line, x, "marker", short_name(run->marker.name).text);
}

static void draw_charts(struct canvas canvas, const void *context) {
    const struct run *run = context;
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
    distribution_draw_shape(right, run);
}

/* Bars that are all alike say no more for being tall. */
static int chart_rows(const struct run *run, int height) {
    static const double ALIKE = 1.25;
    enum { FEWEST_ROWS = 5, MOST_ROWS = 10 };
    const struct frame_stats *stats = run_frame_stats(run);
    const bool are_alike = !stats->loading && ratio(stats->lengths.max_ns, stats->lengths.min_ns) <= ALIKE;
    return are_alike ? FEWEST_ROWS : CLAMP(height / 4, FEWEST_ROWS + 2 * run_splits_kinds(run), MOST_ROWS);
}

static void draw(const struct view *view, struct canvas canvas) {
    const struct run *run = view->run;
    struct cache *cache = view->cache;
    const bool roomy = canvas.height >= ROOMY_LINES;
    if (run_frames(run)->count && roomy)
        parts_draw_phases(canvas_part(canvas_take_top(&canvas, 1), 1, 0, canvas.width - 2, 1), run, NULL);
    draw_rates(canvas_take_top(&canvas, 1 + roomy), run);
    const struct overview_room room = {canvas.width - canvas.grid->ascii, canvas.height,
                                       chart_rows(run, canvas.height)};
    if (room.width != cache->room.width || room.height != cache->room.height)
        sheet_view_free(&cache->summary);
    cache->room = room;
    struct sheet_view *shown = page(view);
    shown->picture = (struct sheet_picture){room.chart_lines, draw_charts, run};
    sheet_view_draw(shown, place(view), canvas, view->filter);
}

static bool act(const struct view *view, enum action action) {
    return sheet_view_act(page(view), place(view), action, view->filter);
}

static struct link selected(const struct view *view) {
    return sheet_view_link(page(view), place(view));
}

static struct link subject(const struct view *view) {
    const struct finding *finding = open_finding(view);
    return finding ? (struct link){.kind = LINK_FINDING,
                                   .index = (size_t)(finding - run_findings(view->run)->items)}
                   : NO_LINK;
}

static void open(const struct view *view, struct link link) {
    struct state *state = view->state;
    state->evidence = (struct sheet_place){0};
    state->finding_plus_one = link.kind == LINK_FINDING ? link.index + 1 : 0;
    if (state->finding_plus_one) state->finding_hash = hash_of(&run_findings(view->run)->items[link.index]);
    *view->filter = '\0';
}

/* A finding goes by its code, and by how many with that code come before it. */
static void write_finding(const struct view *view, struct place_words *words) {
    const struct finding *finding = open_finding(view);
    if (!finding) return;
    size_t skipped = 0;
    for (const struct finding *other = run_findings(view->run)->items; other < finding; other++)
        skipped += !strcmp(other->code, finding->code);
    words->bookmark.select = finding->code;
    words_number(words, "skip", skipped, WORDS_ANY);
}

static void read_finding(const struct view *view, struct place_words *words) {
    const struct findings *findings = run_findings(view->run);
    size_t to_skip = words_number(words, "skip", 0, WORDS_ANY);
    for (size_t i = 0; words->bookmark.select && i < findings->count; i++) {
        if (strcmp(findings->items[i].code, words->bookmark.select) != 0 || to_skip--) continue;
        open(view, (struct link){.kind = LINK_FINDING, .index = i});
        words->bookmark.select = NULL;
    }
}

static void list_place(const struct view *view, struct place_words *words) {
    (words->reading ? read_finding : write_finding)(view, words);
    words_sheet(words, page(view), place(view));
}

static void write_report(const struct view *view, FILE *out) {
    struct sheet_view report = {0};
    sheet_add_run(&report.sheet, view->run, view->options);
    parts_write_sheet(view, &report, out);
    sheet_view_free(&report);
}

static void forget(void *memory) {
    struct cache *cache = memory;
    sheet_view_free(&cache->summary);
    sheet_view_free(&cache->evidence);
}

const struct pane overview_pane = {.name = "Overview",
                                   .cache_size = sizeof(struct cache),
                                   .draw = draw,
                                   .act = act,
                                   .selected = selected,
                                   .subject = subject,
                                   .open = open,
                                   .list_place = list_place,
                                   .write = write_report,
                                   .forget = forget};
