#include "tui/panes/distribution.h"

#include <math.h>

#include "core/base/text.h"
#include "tui/widgets/chart.h"

/* Lengths that differ by more than this factor would leave most of a linear axis empty. */
enum { LINEAR_FACTOR = 5 };

static struct style bin_style(const struct run *run, enum step_kind kind, int64_t from_ns) {
    const int64_t usual_ns =
        kind == STEP_ANY ? run_frames(run)->median_ns : run_frames(run)->kind_median_ns[kind];
    const bool mixes_kinds = kind == STEP_ANY && run_splits_kinds(run);
    return STYLE(run->phase == PHASE_LOADING                                                  ? INK_EDGE
                 : from_ns >= HITCH_FACTOR * usual_ns && kind != STEP_PREFILL && !mixes_kinds ? INK_BAD
                                                                                              : INK_BAR);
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

    const struct frame_stats *stats = run_frame_stats(run);
    const bool of_loading = run->phase == PHASE_LOADING;
    const struct bin_scale scale = scale_bins(run, kind, histogram, canvas->width);
    const int64_t least_ns = kind == STEP_ANY ? stats->lengths.min_ns : stats->kinds[kind].lengths.min_ns;
    for (size_t bin = 0; bin < histogram->bin_count + (histogram->above > 0); bin++) {
        if (bin < histogram->bin_count && !histogram->counts[bin]) continue;
        const struct canvas line = canvas_take_top(canvas, 1);
        struct span held = LOADING_LENGTHS;
        if (bin == histogram->bin_count) {
            draw_bin(line, in_words(run, "loading"), histogram->above, scale, STYLE(INK_EDGE), "");
        } else {
            held = (struct span){histogram->edges_ns[bin], histogram->edges_ns[bin + 1]};
            draw_bin(line, units_time(held.start_ns || of_loading ? held.start_ns : least_ns).text,
                     histogram->counts[bin], scale, bin_style(run, kind, held.start_ns),
                     marks_of(run, kind, histogram, bin).text);
        }
        if (cursor->drawn++ != cursor->selected) continue;
        canvas_select(line, 0, true);
        *cursor->link = (struct link){.kind = LINK_FRAME_LENGTHS, .id = kind, .span = held};
    }
}

size_t distribution_draw_rows(struct canvas canvas, const struct run *run, bool logarithmic, size_t selected,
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

/* The canvas's last line is the axis, with the ends of the range and the kind's name. */
static void draw_columns(struct canvas canvas, const struct run *run, enum step_kind kind, bool logarithmic) {
    enum { FEWEST_BINS = 12, BINS_A_ROOT = 3 };
    const struct frame_stats *stats = run_frame_stats(run);
    const struct length_stats *lengths = kind == STEP_ANY ? &stats->lengths : &stats->kinds[kind].lengths;
    const double count = (double)(kind == STEP_ANY ? stats->runtime : stats->kinds[kind].count);
    const struct canvas axis = canvas_take_bottom(&canvas, 1);
    struct histogram histogram;
    histogram_init(&histogram, lengths->min_ns, lengths->max_ns,
                   (size_t)MIN(canvas.width, MAX((int)(BINS_A_ROOT * sqrt(count)), FEWEST_BINS)),
                   logarithmic);
    run_count_frames(run, kind, &histogram);
    const size_t bins = histogram.bin_count, width = (size_t)canvas.width;
    for (size_t x = 0; x < width; x++) {
        const size_t bin = x * bins / width;
        chart_column(canvas, (int)x, bin_style(run, kind, histogram.edges_ns[bin]),
                     ratio(histogram.counts[bin], histogram.tallest));
    }
    const int from = canvas_text(axis, 0, 0, QUIET, units_time(histogram.edges_ns[0]).text),
              to = canvas_text_right(axis, axis.width, 0, QUIET, units_time(histogram.edges_ns[bins]).text);
    const char *name = kind == STEP_ANY ? "" : step_kind_name(kind);
    canvas_text(axis, (from + to - text_cells(name)) / 2, 0, BOLD(INK_PLAIN), name);
}

static bool is_wide(const struct length_stats *lengths) {
    return lengths->max_ns / LINEAR_FACTOR > lengths->min_ns;
}

void distribution_draw_shape(struct canvas canvas, const struct run *run) {
    const struct frame_stats *stats = run_frame_stats(run);
    const struct canvas title = canvas_take_top(&canvas, 1);
    const int kinds = run_splits_kinds(run) ? (int)frame_stats_kind_count(stats) : 0;
    const bool by_kind = kinds && canvas.height >= 2 * kinds;
    const bool logarithmic = is_wide(&stats->lengths) && !by_kind;
    canvas_title(title, 0, "Distribution", logarithmic ? "log scale" : NULL);
    /* One frame has no shape, and loading frames have no figures to scale by. */
    if (stats->runtime < 2 || canvas.width < 4) {
        distribution_draw_rows(canvas, run, false, SIZE_MAX, &(struct link){0});
        return;
    }
    canvas = canvas_part(canvas, 1, 0, canvas.width - 3, canvas.height);
    if (!by_kind) draw_columns(canvas, run, STEP_ANY, logarithmic);
    const int lines = canvas.height / MAX(kinds, 1);
    for (enum step_kind kind = STEP_ANY; by_kind && kind < STEP_KIND_COUNT; kind++)
        if (stats->kinds[kind].count) draw_columns(canvas_take_top(&canvas, lines), run, kind, false);
}
