/* The key counters of one device, as lanes under the timeline's rows. */
#include <string.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/base/text.h"
#include "tui/panes/timeline/timeline.h"
#include "tui/widgets/chart.h"

enum {
    MOST_LINES = 4, /* of one counter */
    MOST_READ = 32  /* of the samples in one column */
};

/* That of the cursor's stream; else the lead device; else the first with a counter. */
static uint32_t shown_device(const struct timeline *timeline) {
    const struct trace *trace = timeline->trace;
    const uint32_t lane = timeline->state->cursor.lane;
    const struct track *track = lane == NO_ID ? NULL : trace_track_of(trace, trace_lane(trace, lane));
    const struct gpu_figures *gpu = run_gpu(timeline->run);
    return track && track->is_stream ? track->stream.device->id
           : gpu->devices.count      ? run_activity(timeline->run)->devices.items[gpu->lead_device].device->id
                                     : trace->gpu.counters.items[0].device;
}

/* Of many samples, some are read: at even times, or for events at even places. */
static double estimate(const struct counter *counter, struct span column, size_t from, size_t to) {
    double sum = 0;
    for (int i = 0; i < MOST_READ; i++) {
        const size_t at =
            counter->kind == COUNTER_LEVEL
                ? search_at_least(counter->time_ns.items, from, to, span_slice(column, i, MOST_READ).end_ns)
                : from + (to - from) * (size_t)(i + 1) / MOST_READ;
        sum += at ? counter->values.items[at - 1] : 0;
    }
    return sum / MOST_READ * (counter->kind == COUNTER_EVENTS ? (double)(to - from) : 1);
}

/* A column between two samples has the one before it. */
static double value_in(const struct counter *counter, struct span column) {
    const size_t next = search_at_least(counter->time_ns.items, 0, counter->time_ns.count, column.start_ns),
                 end = search_ahead(counter->time_ns.items, next, counter->time_ns.count, column.end_ns);
    if (end - next > MOST_READ) return estimate(counter, column, next, end);
    struct counter_total total = {0};
    counter_add_span(&total, counter, column);
    if (counter->kind == COUNTER_EVENTS) return total.sum;
    if (total.weight > 0) return counter_mean(&total);
    return next && next < counter->time_ns.count ? counter->values.items[next - 1] : 0;
}

/* The unit of its figure says "Memory" where there is no room for the word. */
static const char *gutter_name(const char *name, int cells) {
    static const char memory[] = "Memory ";
    return text_cells(name) > cells && text_starts_with(name, memory) ? name + strlen(memory) : name;
}

/* Shares are drawn against 100 %, and the rest against their highest in view. The name and that figure are in
 * the gutter if they fit there, and else at the right end. */
static void draw_counter(const struct timeline *timeline, const struct counter *counter, struct canvas lines,
                         int gutter, int columns) {
    double *values = memory_alloc((size_t)columns, sizeof *values), highest = 0;
    for (int x = 0; x < columns; x++) {
        values[x] = value_in(counter, timeline_column_span(timeline, x));
        highest = MAX(highest, values[x]);
    }
    const struct style style = STYLE(theme_ink_for_name(counter->name));
    const double top = strcmp(counter->unit, "%") ? highest : 100;
    for (int x = 0; highest > 0 && x < columns; x++) chart_column(lines, gutter + x, style, values[x] / top);
    char *peak = string_printf(" max %s", counter_figure(counter, highest).text);
    if (lines.height > 1 || gutter - 2 - text_cells(peak) >= text_cells(counter->name))
        canvas_text_right(lines, gutter - 1, lines.height > 1, QUIET, peak);
    else
        canvas_text_right(lines, gutter + columns, 0, QUIET, peak);
    canvas_fit(lines, 1, 0, gutter - 2, style, gutter_name(counter->name, gutter - 2));
    free(peak);
    free(values);
}

static bool is_shown(const struct counter *counter, uint32_t device) {
    return counter->rank >= 0 && (counter->device == device || counter->device == NO_ID);
}

int timeline_count_counters(const struct timeline *timeline) {
    const struct gpu *gpu = &timeline->trace->gpu;
    const uint32_t device = gpu->counters.count ? shown_device(timeline) : NO_ID;
    int count = 0;
    for (size_t i = 0; i < gpu->counters.count; i++) count += is_shown(&gpu->counters.items[i], device);
    return count;
}

void timeline_draw_counters(const struct timeline *timeline, struct canvas canvas, int gutter, int columns) {
    const struct gpu *gpu = &timeline->trace->gpu;
    const int count = timeline_count_counters(timeline);
    if (!count || columns <= 0) return;
    const uint32_t device = shown_device(timeline);
    const int height = CLAMP(canvas.height / count, 1, MOST_LINES);
    if (canvas.height > count * height) canvas_take_top(&canvas, 1);
    /* The device's come before the host's. */
    for (int of_host = 0; of_host < 2; of_host++)
        for (size_t i = 0; i < gpu->counters.count && canvas.height > 0; i++)
            if (is_shown(&gpu->counters.items[i], device) &&
                (gpu->counters.items[i].device == NO_ID) == of_host)
                draw_counter(timeline, &gpu->counters.items[i], canvas_take_top(&canvas, height), gutter,
                             columns);
}
