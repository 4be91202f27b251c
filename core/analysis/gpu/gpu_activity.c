#include "core/analysis/gpu/gpu_activity.h"

#include "core/analysis/run.h"
#include "core/base/heap.h"
#include "core/base/sort.h"

const char *const BUSY_LABELS[BUSY_PART_COUNT] = {"compute", "communication", "copies", "graphics"};

static bool is_work_of(const struct trace *trace, const bool *tracks, const struct lane *lane,
                       const struct device *device) {
    return lane->kind == LANE_GPU && tracks[lane->track] &&
           trace_track_of(trace, lane)->stream.device == device;
}

void coverage_add_up(struct coverage *coverage) {
    const size_t count = scope_count(&coverage->stretches);
    coverage->sums_ns = memory_alloc_bulk(count + 1, sizeof *coverage->sums_ns);
    coverage->sums_ns[0] = 0;
    for (size_t i = 0; i < count; i++)
        coverage->sums_ns[i + 1] = coverage->sums_ns[i] + span_length(scope_span(&coverage->stretches, i));
}

struct coverage coverage_of_spans(struct spans spans) {
    struct coverage coverage = {.stretches = scope_of_spans(spans)};
    coverage_add_up(&coverage);
    return coverage;
}

void coverage_free(struct coverage *coverage) {
    scope_free(&coverage->stretches);
    free(coverage->sums_ns);
}

/* Takes the work of the lanes in order of start. Between two starts, each part runs until its latest end. */
static void sweep(struct device_activity *activity, const struct trace *trace, struct heap *lanes) {
    size_t *taken = memory_zeroed(trace->lanes.count, sizeof *taken);
    int64_t until_ns[BUSY_PART_COUNT];
    for (enum busy_part part = 0; part < BUSY_PART_COUNT; part++) until_ns[part] = INT64_MIN;
    while (lanes->count) {
        const uint32_t id = heap_pop(lanes);
        const struct lane *lane = trace_lane(trace, id);
        const struct span work = lane_span(lane, taken[id]);
        const enum busy_part own = busy_part_of(trace_operation_at(trace, lane, taken[id]++));
        if (taken[id] < lane->count) heap_push(lanes, lane->start_ns[taken[id]], id);
        scope_add(&activity->busy.stretches, work);
        until_ns[own] = MAX(until_ns[own], work.end_ns);
        const int64_t next_ns = lanes->count ? lanes->items[0].due : INT64_MAX;
        int64_t from_ns = MAX(work.start_ns, until_ns[BUSY_COMPUTE]);
        for (enum busy_part part = BUSY_COMPUTE + 1; part < BUSY_PART_COUNT; part++) {
            const int64_t to_ns = MIN(until_ns[part], next_ns);
            if (to_ns > from_ns) scope_add(&activity->exposed[part].stretches, (struct span){from_ns, to_ns});
            from_ns = MAX(from_ns, to_ns);
        }
    }
    free(taken);
}

static struct device_activity unite(const struct trace *trace, const bool *tracks,
                                    const struct device *device) {
    struct device_activity activity = {.device = device};
    struct heap lanes = {0};
    size_t most = 0;
    for (uint32_t id = 0; id < trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (!is_work_of(trace, tracks, lane, device)) continue;
        heap_push(&lanes, lane->start_ns[0], id);
        if (lane->count > most) activity.pid = trace_track_of(trace, lane)->process->pid;
        most = MAX(most, lane->count);
    }
    sweep(&activity, trace, &lanes);
    free(lanes.items);
    coverage_add_up(&activity.busy);
    for (enum busy_part part = 0; part < BUSY_PART_COUNT; part++) coverage_add_up(&activity.exposed[part]);
    return activity;
}

static void release_activity(void *result) {
    struct gpu_activity *activity = result;
    for (size_t i = 0; i < activity->devices.count; i++) {
        coverage_free(&activity->devices.items[i].busy);
        for (enum busy_part part = 0; part < BUSY_PART_COUNT; part++)
            coverage_free(&activity->devices.items[i].exposed[part]);
    }
    ARRAY_FREE(activity->devices);
}

static int64_t covered_before_ns(const struct coverage *coverage, size_t *cursor, int64_t time_ns) {
    const struct scope *stretches = &coverage->stretches;
    const size_t count = scope_count(stretches);
    const size_t at = *cursor = search_ahead(stretches->end_ns.items, *cursor, count, time_ns + 1);
    return coverage->sums_ns[at] + (at < count ? MAX(time_ns - stretches->start_ns.items[at], 0) : 0);
}

int64_t coverage_ahead_ns(const struct coverage *coverage, size_t *cursor, struct span span) {
    const int64_t before_ns = covered_before_ns(coverage, cursor, span.start_ns);
    size_t further = *cursor;
    return covered_before_ns(coverage, &further, span.end_ns) - before_ns;
}

int64_t coverage_ns(const struct coverage *coverage, struct span span) {
    size_t cursor = 0;
    return coverage_ahead_ns(coverage, &cursor, span);
}

int64_t gpu_activity_busy_ns(const struct gpu_activity *activity, uint32_t pid, struct span span) {
    int64_t own_ns = -1, any_ns = 0;
    for (size_t i = 0; i < activity->devices.count; i++) {
        const int64_t busy_ns = device_busy_ns(&activity->devices.items[i], span);
        any_ns = MAX(any_ns, busy_ns);
        if (activity->devices.items[i].pid == pid) own_ns = MAX(own_ns, busy_ns);
    }
    return own_ns >= 0 ? own_ns : any_ns;
}

static void *make_activity(const struct run *run, struct task *task) {
    (void)task;
    const struct trace *trace = run->trace;
    struct gpu_activity *activity = memory_zeroed(1, sizeof *activity);
    struct map seen = {0};
    for (uint32_t id = 0; id < trace->tracks.count; id++) {
        const struct track *track = &trace->tracks.items[id];
        if (track->is_stream && run_tracks(run)[id] &&
            map_find_or_add(&seen, track->stream.device->id, id) == id)
            ARRAY_PUSH(activity->devices, unite(trace, run_tracks(run), track->stream.device));
    }
    map_free(&seen);
    ARRAY_SORT(activity->devices, item, item->device->id);
    return activity;
}

const struct analysis activity_analysis = {
    .needs = NEEDS(TRACKS), .make = make_activity, .release = release_activity};
