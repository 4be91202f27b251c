/* The key counters of one device, as lanes under the timeline's rows. */
#include <string.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "tui/panes/timeline/timeline.h"
#include "tui/widgets/chart.h"

/* They take at most one line in so many. */
enum { LINES_ONE_IN = 4, MOST_LANES = 10 };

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

/* A column between two samples has the one before it. */
static double value_in(const struct counter *counter, struct span column) {
    struct counter_total total = {0};
    counter_add_span(&total, counter, column);
    if (counter->kind == COUNTER_EVENTS) return total.sum;
    if (total.weight > 0) return counter_mean(&total);
    const size_t next = search_at_least(counter->time_ns.items, 0, counter->time_ns.count, column.start_ns);
    return next && next < counter->time_ns.count ? counter->values.items[next - 1] : 0;
}

/* Shares are drawn against 100 %, and the rest against their highest in view. That is at the right end. */
static void draw_counter(const struct timeline *timeline, const struct counter *counter, struct canvas line,
                         int gutter, int columns) {
    const struct timeline_state *state = timeline->state;
    double *values = memory_alloc((size_t)columns, sizeof *values), highest = 0;
    for (int x = 0; x < columns; x++) {
        const int64_t start_ns = state->start_ns + x * state->step_ns;
        values[x] = value_in(counter, (struct span){start_ns, start_ns + state->step_ns});
        highest = MAX(highest, values[x]);
    }
    const bool is_share = !strcmp(counter->unit, "%");
    canvas_fit(line, 1, 0, gutter - 2, QUIET, counter->name);
    for (int x = 0; highest > 0 && x < columns; x++)
        chart_column(line, gutter + x, STYLE(INK_ACCENT), MIN(values[x] / (is_share ? 100 : highest), 1));
    if (!is_share && highest > 0)
        canvas_text_right(line, gutter + columns, 0, QUIET, counter_figure(counter, highest).text);
    free(values);
}

void timeline_draw_counters(const struct timeline *timeline, struct canvas *canvas, int gutter, int columns) {
    const struct gpu *gpu = &timeline->trace->gpu;
    if (!gpu->counters.count || columns <= 0) return;
    const uint32_t device = shown_device(timeline);
    const struct counter *shown[MOST_LANES];
    int count = 0;
    for (size_t i = 0; i < gpu->counters.count && count < MIN(canvas->height / LINES_ONE_IN, MOST_LANES);
         i++) {
        const struct counter *counter = &gpu->counters.items[i];
        if (counter->rank >= 0 && (counter->device == device || counter->device == NO_ID))
            shown[count++] = counter;
    }
    const struct canvas lines = canvas_take_bottom(canvas, count);
    for (int y = 0; y < count; y++)
        draw_counter(timeline, shown[y], canvas_part(lines, 0, y, lines.width, 1), gutter, columns);
}
