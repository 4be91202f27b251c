/* Plots, which become counters. */
#include <float.h>
#include <math.h>

#include "core/base/limits.h"
#include "core/base/sort.h"
#include "core/model/names.h"
#include "core/read/secrets.h"
#include "core/read/tracy/file.h"

enum plot_type { PLOT_OF_PROGRAM, PLOT_OF_MEMORY, PLOT_OF_CPU_USE, PLOT_OF_POWER, PLOT_TYPE_COUNT };
enum { PLOT_BYTES = 42, POINT_BYTES = 16, MOST_RANKED = 6 };

struct point {
    int64_t time_ns;
    double value;
};

static void read_points(struct tracy_file *file, struct counter *counter) {
    struct tracy_stream *stream = &file->stream;
    ARRAY(struct point) points = {0};
    int64_t clock_ns = 0;
    for (uint64_t left = tracy_count(stream, POINT_BYTES); left && tracy_ok(stream); left--) {
        struct point point = {.time_ns = tracy_next_time(stream, &clock_ns)};
        const uint64_t bits = tracy_number(stream, 8);
        memcpy(&point.value, &bits, sizeof bits);
        if (tracy_check_time(file, point.time_ns) && isfinite(point.value)) ARRAY_PUSH(points, point);
    }
    sort_by_leading_time(points.items, points.count, sizeof *points.items);
    for (size_t i = 0; i < points.count; i++) {
        ARRAY_PUSH(counter->time_ns, points.items[i].time_ns);
        ARRAY_PUSH(counter->values, (float)CLAMP(points.items[i].value, (double)-FLT_MAX, (double)FLT_MAX));
    }
    free(points.items);
}

static void read_plot(struct tracy_file *file) {
    static const char *const units[] = {"", "bytes", "%"};
    struct tracy_stream *stream = &file->stream;
    struct trace *trace = file->draft->trace;
    const uint64_t type = tracy_number(stream, 1), format = tracy_number(stream, 1);
    if (type >= PLOT_TYPE_COUNT) tracy_fail(stream, TRACY_MISFIT, "a plot is of an unknown kind");
    if (file->version >= TRACY_VERSION(0, 8, 3)) tracy_skip(stream, 6); /* how it is drawn */
    const char *name = tracy_literal(file, tracy_number(stream, 8));
    if (type == PLOT_OF_CPU_USE) name = "CPU use of the host";
    tracy_charge(stream, strlen(name));
    tracy_skip(stream, 24); /* its least value, its greatest and their sum */
    const struct secrets none = {0};
    const size_t place = trace->gpu.counters.count;
    struct counter counter = {.name = secrets_mask_text(&none, *name ? name : UNNAMED_ZONE),
                              .unit = format < COUNT_OF(units) ? units[format] : "",
                              .kind = COUNTER_LEVEL,
                              .device = NO_ID,
                              .rank = place < MOST_RANKED ? (int)place : -1};
    read_points(file, &counter);
    if (place < LIMIT_COUNTERS && counter.values.count) {
        ARRAY_PUSH(trace->gpu.counters, counter);
        return;
    }
    trace->capture.losses.plot_rows += counter.values.count;
    counter_free(&counter);
}

void tracy_read_plots(struct tracy_file *file) {
    for (uint64_t left = tracy_count(&file->stream, PLOT_BYTES); left && tracy_ok(&file->stream); left--)
        read_plot(file);
}
