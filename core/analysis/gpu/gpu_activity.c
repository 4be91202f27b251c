#include "core/analysis/gpu/gpu_activity.h"

#include "core/analysis/run.h"
#include "core/base/sort.h"
#include "core/build/records.h"

static bool is_work_of(const struct trace *trace, const bool *tracks, const struct lane *lane,
                       const struct device *device) {
    return lane->kind == LANE_GPU && tracks[lane->track] &&
           trace_track_of(trace, lane)->stream.device == device;
}

static struct device_activity unite(const struct trace *trace, const bool *tracks,
                                    const struct device *device) {
    struct device_activity activity = {.device = device};
    size_t count = 0, most = 0;
    for (const struct lane *lane = trace->lanes.items; lane < trace->lanes.items + trace->lanes.count;
         lane++) {
        if (!is_work_of(trace, tracks, lane, device)) continue;
        count += lane->count;
        if (lane->count > most) activity.pid = trace_track_of(trace, lane)->process->pid;
        most = MAX(most, lane->count);
    }
    struct record *work = memory_alloc_bulk(count, sizeof *work), *next = work;
    for (const struct lane *lane = trace->lanes.items; lane < trace->lanes.items + trace->lanes.count;
         lane++) {
        if (!is_work_of(trace, tracks, lane, device)) continue;
        for (size_t i = 0; i < lane->count; i++)
            *next++ = (struct record){.start_ns = lane->start_ns[i], .end_ns = lane->end_ns[i]};
    }
    records_sort(work, count);
    for (size_t i = 0; i < count; i++)
        scope_add(&activity.busy, (struct span){work[i].start_ns, work[i].end_ns});
    free(work);
    activity.sums_ns = memory_alloc_bulk(scope_count(&activity.busy) + 1, sizeof *activity.sums_ns);
    activity.sums_ns[0] = 0;
    for (size_t i = 0; i < scope_count(&activity.busy); i++)
        activity.sums_ns[i + 1] = activity.sums_ns[i] + span_length(scope_span(&activity.busy, i));
    return activity;
}

static void gpu_activity_build(struct gpu_activity *activity, const struct trace *trace, const bool *tracks) {
    *activity = (struct gpu_activity){0};
    ARRAY(struct keyed) used = {0};
    for (size_t id = 0; id < trace->tracks.count; id++)
        if (trace->tracks.items[id].is_stream && tracks[id])
            ARRAY_PUSH(used, (struct keyed){trace->tracks.items[id].stream.device->id, id});
    sort_keyed(used.items, used.count);
    for (size_t i = 0; i < used.count; i++)
        if (!i || used.items[i].key != used.items[i - 1].key)
            ARRAY_PUSH(activity->devices,
                       unite(trace, tracks, trace->tracks.items[used.items[i].value].stream.device));
    free(used.items);
}

static void gpu_activity_free(struct gpu_activity *activity) {
    for (size_t i = 0; i < activity->devices.count; i++) {
        scope_free(&activity->devices.items[i].busy);
        free(activity->devices.items[i].sums_ns);
    }
    ARRAY_FREE(activity->devices);
}

int64_t device_busy_before_ns(const struct device_activity *device, size_t *cursor, int64_t time_ns) {
    const size_t count = scope_count(&device->busy);
    const size_t at = *cursor = search_ahead(device->busy.end_ns.items, *cursor, count, time_ns + 1);
    return device->sums_ns[at] + (at < count ? MAX(time_ns - device->busy.start_ns.items[at], 0) : 0);
}

int64_t device_busy_ns(const struct device_activity *device, struct span span) {
    size_t cursor = 0;
    const int64_t before_ns = device_busy_before_ns(device, &cursor, span.start_ns);
    return device_busy_before_ns(device, &cursor, span.end_ns) - before_ns;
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

static void *make_activity(const struct run *run, struct job *job) {
    (void)job;
    struct gpu_activity *activity = memory_alloc(1, sizeof *activity);
    gpu_activity_build(activity, run->trace, run_tracks(run));
    return activity;
}

static void release_activity(void *activity) {
    gpu_activity_free(activity);
}

const struct analysis activity_analysis = {
    .needs = NEEDS(TRACKS), .make = make_activity, .release = release_activity};
