/* What bounds the lead device. */
#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/zones/noise.h"

/* Idle time that is spread so thinly over its causes that none has one part in so many of the time has no one
 * cause. */
enum { CAUSE_ONE_IN = 10 };

const char *gpu_bound_name(enum gpu_bound bound) {
    static const char *const names[] = {
        [BOUND_UNKNOWN] = NULL, [BOUND_COMPUTE] = "compute",   [BOUND_COMMUNICATION] = "communication",
        [BOUND_COPY] = "copy",  [BOUND_GRAPHICS] = "graphics", [BOUND_LAUNCH] = "launch",
        [BOUND_SYNC] = "sync",  [BOUND_INPUT] = "input",       [BOUND_HOST] = "host"};
    return names[bound];
}

/* Kit renders through Vulkan, whether or not that was recorded. */
bool gpu_shows_all_work(const struct trace *trace) {
    bool draws = false, shows_drawing = false;
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++) {
        draws |= lane->kind == LANE_VULKAN || lane->kind == LANE_OPENGL;
        shows_drawing |= lane->kind == LANE_GPU && trace_track_of(trace, lane)->stream.id == GRAPHICS_STREAM;
    }
    return !trace_is_kit(trace) && !trace->capture.losses.lost_kernels && (shows_drawing || !draws);
}

void gpu_find_bound(struct gpu_figures *figures) {
    static const enum gpu_bound of_part[BUSY_PART_COUNT] = {BOUND_COMPUTE, BOUND_COMMUNICATION, BOUND_COPY,
                                                            BOUND_GRAPHICS};
    static const enum gpu_bound of_cause[IDLE_OUTSIDE] = {
        [IDLE_LAUNCHING] = BOUND_LAUNCH,    [IDLE_SYNC] = BOUND_SYNC,    [IDLE_INPUT] = BOUND_INPUT,
        [IDLE_RANKS] = BOUND_COMMUNICATION, [IDLE_IN_CALL] = BOUND_HOST, [IDLE_HOST] = BOUND_HOST};
    const struct device_figures *device = &figures->devices.items[figures->lead_device];
    const int64_t *causes_ns = figures->idle.total.ns;
    const int64_t idle_ns = device->idle_ns - causes_ns[IDLE_OUTSIDE], whole_ns = device->busy_ns + idle_ns;
    const bool idles = ratio(device->busy_ns, whole_ns) < LOW_BUSY_SHARE;
    if (!whole_ns || (idles && !figures->load_is_known)) return;
    enum busy_part part = BUSY_COMPUTE;
    const enum idle_cause cause = idle_split_largest(&figures->idle.total, IDLE_OUTSIDE);
    for (enum busy_part other = 0; other < BUSY_PART_COUNT; other++)
        if (device->budget_ns[other] > device->budget_ns[part]) part = other;

    /* Compute and graphics are what the device is for, so any large loss comes before them. */
    const enum busy_part loss =
        device->budget_ns[BUSY_COPY] > device->budget_ns[BUSY_COMMUNICATION] ? BUSY_COPY : BUSY_COMMUNICATION;
    const bool starves = idles && causes_ns[cause] * CAUSE_ONE_IN >= whole_ns;
    if (starves && causes_ns[cause] >= device->budget_ns[loss]) {
        figures->bound = of_cause[cause];
        figures->bound_cause = cause;
    } else {
        figures->bound = of_part[starves ? loss : part];
    }
}
